from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from proofs_check.support.lean import PROJECT
from symudrl import check_claims

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from symudrl.sweeps.workers import Cluster


def figures(
    folder: Path,
    numbers: Sequence[int] | None,
    executor: Executor | Cluster | None,
    jobs: int | None,
) -> Iterator[Path]:
    # Imported late, so that --help is quick.
    from proofs_check.figures.drawing import draw

    return draw(folder, numbers, executor, jobs)


def main() -> int:
    return check_claims("proofs_check", figures=figures, parallel=True, lean_project=PROJECT)


if __name__ == "__main__":
    sys.exit(main())
