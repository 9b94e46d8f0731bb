import sys
from typing import Any

from symudrl import check_claims


def figures(*arguments: Any) -> Any:
    # Imported late, so that --help is quick.
    from proofs_check.figures.drawing import draw

    return draw(*arguments)


def main() -> int:
    return check_claims("proofs_check", figures=figures)


if __name__ == "__main__":
    sys.exit(main())
