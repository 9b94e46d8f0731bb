"""A fixed policy's J as a rational function, beside Storm: python benchmarks/storm.py"""

from __future__ import annotations

import tempfile
import warnings
from pathlib import Path
from typing import Any

import gymnasium
import stormpy
import sympy
from common import report, seconds, side_by_side

from symudrl import ImportChange, Recursion, from_gymnasium, to_prism, with_noise

# Left, down, right, up. Under the uniform policy, α would cancel.
POLICY = {0: "1/10", 1: "4/10", 2: "3/10", 3: "2/10"}


def compare(size: int, horizon: int, folder: Path) -> None:
    ice = gymnasium.make("FrozenLake-v1", map_name=f"{size}x{size}", is_slippery=False)
    task = with_noise(from_gymnasium(ice, horizon=horizon, goal=size * size - 1))
    (path := folder / "lake.prism").write_text(to_prism(Recursion(task, initial=POLICY)))
    program = stormpy.parse_prism_program(str(path))
    asked = stormpy.parse_properties('P=? [F "success"]', program)

    def build() -> Any:
        return stormpy.build_model[stormpy.RationalFunction](program, asked)

    answers = {}

    def check(model: Any) -> None:
        found = stormpy.model_checking(model, asked[0], only_initial_states=True)
        answers["theirs"] = found[model.initial_states[0]]

    def ours() -> None:
        answers["ours"] = Recursion(task, initial=POLICY).objective(0).formula()

    slow, fast = side_by_side(lambda: check(build()), ours, 9 if size == 4 else 3)
    built = build()
    assert (
        sympy.expand(sympy.sympify(str(answers["theirs"]).replace("^", "**")) - answers["ours"])
        == 0
    )
    measured = (
        f"{fast:.3f} s, {slow / fast:.1f} times faster than Storm's {slow:.3f} s, "
        f"of which {seconds(lambda: check(built), 3):.3f} s come after it has built the chain"
    )
    report(f"{size}×{size} lake, horizon {horizon}", measured, "faster", fast < slow)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ImportChange)
    with tempfile.TemporaryDirectory() as scratch:
        for lake in (4, 20), (8, 100):
            compare(*lake, Path(scratch))
