"""Jobs with many commands, and the command line's own cost: python benchmarks/commands.py"""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from common import MOVES, report, seconds, side_by_side

from symudrl import MDP, Recursion, Task, from_gymnasium, odt, save, with_noise
from symudrl.cli.main import main


def cliff(return_to_go: bool) -> None:
    with warnings.catch_warnings(action="ignore"):
        task = from_gymnasium("CliffWalking-v1", horizon=15, returns="all")
    odt(task, return_to_go=return_to_go).objective(3).enclose(digits=10)


def noisy_grid(side: int, horizon: int) -> Task:
    cells = [(row, column) for row in range(side) for column in range(side)]

    def transition(cell: tuple[int, int], action: int) -> dict[tuple[int, int], int]:
        target = cell[0] + MOVES[action][0], cell[1] + MOVES[action][1]
        return {target if target in cells else cell: 1}

    return with_noise(Task(MDP.from_function(cells, range(4), transition), horizon))


def critical(model: Path) -> None:
    with redirect_stdout(io.StringIO()):
        assert main(["critical", str(model), "--base", "alpha=0"]) == 0


def fresh_process(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 5)


if __name__ == "__main__":
    first, pooled, plain = (seconds(partial(cliff, x)) for x in (True, True, False))
    measured = f"{pooled:.2f} s, {first:.2f} s the first time, and {plain:.2f} s without it"
    report("odt with the return to go on CliffWalking, J_3", measured, "1.5 s", pooled <= 1.5)

    grid = noisy_grid(5, 8)
    with tempfile.TemporaryDirectory() as folder:
        save(grid, model := Path(folder, "grid.toml"))
        shell, floor = side_by_side(
            lambda: critical(model), lambda: Recursion(grid).critical_states(alpha=0), 5
        )
    measured = f"{shell:.2f} s, {shell / floor:.1f} times critical_states ({floor:.2f} s)"
    report("symudrl critical on a 5×5 grid", measured, "1.5 times", shell <= 1.5 * floor)

    limit = fresh_process("-m", "symudrl", "limit", "boundary-a", "-n", "2")
    floor = fresh_process("-c", "import flint, rich.console")
    measured = f"{limit:.2f} s, and {floor:.2f} s to import FLINT and rich alone"
    report("symudrl limit boundary-a -n 2, a fresh process", measured, "0.3 s", limit <= 0.3)
