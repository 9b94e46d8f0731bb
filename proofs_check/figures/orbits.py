"""Figures 3, 4 and 13: the first iterates, from seeded initial policies."""

from __future__ import annotations

from typing import TYPE_CHECKING

from proofs_check.figures.panels import against_delta, against_n
from proofs_check.figures.sweeper import Sweeper
from symudrl import Math, Plot, Recursion, Steps, load, oo, plot, random_policy

if TYPE_CHECKING:
    from symudrl.display.panels import Panels
    from symudrl.sweeps.rows import Row

CYCLE_DELTAS = 0, "0.05", "0.25", "0.5"
BANDIT_DELTAS = 0, "0.1", "0.2", "0.4"


def cycle_policies(sweeper: Sweeper) -> Panels:
    rows = sweeper.rows(
        "cycle-mass", Recursion(load("cycle")), CYCLE_DELTAS, range(16), seeds=range(4)
    )
    return against_n("Walk on three states, four starts", rows, CYCLE_DELTAS)


def cycle_objectives(sweeper: Sweeper) -> Panels:
    task = load("cycle")
    run = Recursion(task)
    rows = sweeper.rows("cycle", run, CYCLE_DELTAS, range(16), Recursion.objective, seeds=range(4))
    starts = {
        f"seed {k}": Recursion(task, initial=random_policy(task, k)).objective for k in (0, 1)
    }
    zoom: Plot = plot(
        starts | {"uniform start": run.objective},
        n=range(2, 21),
        alpha="1/8",
        title=Math("Closer, at $δ = 0.25$"),
    )
    limit = run.objective(oo).enclose(alpha="1/8", digits=10)
    zoom.add_points("its proved limit", [(2, limit), (20, limit)], "level")
    return against_n("Walk on three states, four starts", rows, CYCLE_DELTAS, "$J_n$") | zoom


def bandit_rows(sweeper: Sweeper) -> list[Row]:
    run, iterates = Recursion(load("bandit")), [*range(21), 100, oo]
    return sweeper.rows("bandit", run, Steps(0, "1/2", 26), iterates, seeds=range(3))


def bandit_policies(sweeper: Sweeper) -> Panels:
    rows = bandit_rows(sweeper)
    first = against_n("Bandit, three starts", rows, BANDIT_DELTAS)
    return first | against_delta(Math("The same, against $δ$"), rows, [1, 3, 20])
