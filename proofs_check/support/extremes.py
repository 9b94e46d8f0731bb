"""Tasks built so that a bound is nearly attained, or a premise is needed.

Seeded tasks seldom show either. In most of these, rival commands keep choosing "stay" where a
critical command needs "go", and now and then meet its goal by accident.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache

from proofs_check.support.notation import FEW, SMALL
from symudrl import (
    MDP,
    Evidence,
    Family,
    Instance,
    Relation,
    Task,
    cross_check,
    load,
    prove,
    search,
)

Rows = dict[str, dict[str, int | str]]
Statement = Callable[[Instance], Iterable[Relation]]
SPACES = "all", "trailing", "diagonal"
BUILT = "tasks with N ≤ 3 that are built to strain the bounds"
BUILT_AND_SEEDED = f"{BUILT}, and {SMALL}"
NOISE, RARE = Fraction(1, 10**7), Fraction(1, 10**12)
HALF, SCARCE = Fraction(1, 2), Fraction(1, 100)


def _into(state: str) -> Rows:
    return {"go": {state: 1}, "stay": {state: 1}}


def _noisy(successor: str, accident: str) -> dict[str, int | str]:
    return {successor: "1 - alpha", accident: "alpha"}


def _task(
    kernel: dict[str, Rows], commands: dict[tuple[str, int, str], Fraction], start: Fraction
) -> Task:
    """π_0 goes with the probability `start` if it is asked for the goal, and else hardly ever."""

    def policy(state: str, horizon: int, goal: str) -> dict[str, Fraction]:
        going = start if goal == "goal" else RARE
        return {"go": going, "stay": 1 - going}

    mdp = MDP(kernel, parameters={"alpha": (0, 1)})
    return Task(mdp, max(h for _, h, _ in commands), commands=commands, initial=policy)


def crowded(horizon: int) -> Task:
    """A hopeless rival is at the gate N times, so v is about μ̄/N for the one critical state."""
    gate: Rows = {"go": {"goal": 1}, "stay": _noisy("gate", "goal")}
    kernel = {"gate": gate, "goal": _into("goal"), "away": _into("away")}
    commands = {("gate", 1, "goal"): SCARCE, ("gate", horizon, "away"): 1 - SCARCE}
    return _task(kernel, commands, HALF)


def ladder(
    horizon: int,
    start: Fraction,
    weight: Fraction = SCARCE,
    rivals: Sequence[str] = ("pit",),
    covered: bool = False,
) -> Task:
    """Only going at each of N rungs meets the goal, and the lowest rung asks for it with `weight`.

    To stay is to fall into the rung's own pit. Each rung issues a command for each kind of state
    among the `rivals`. If `covered`, every critical state is an initial command.
    """
    kernel = {"goal": _into("goal"), "lost": _into("lost")}
    asked, crowd = [], []
    for left in range(horizon, 0, -1):
        rung, pit = f"rung {left}", f"pit {left}"
        above = f"rung {left - 1}" if left > 1 else "goal"
        kernel[rung] = {"go": _noisy(above, "lost"), "stay": _noisy(pit, "goal")}
        kernel[pit] = {"go": {"lost": 1}, "stay": _noisy(pit, "goal")}
        goals = {"pit": pit, "rung": rung, "lost": "lost"}
        crowd += [(rung, left, goals[kind]) for kind in rivals]
        if covered or left == horizon:
            asked.append((rung, left, "goal"))
        if covered and "pit" in rivals:
            asked += [(pit, later, pit) for later in range(1, left)]
    commands = dict.fromkeys(asked, weight)
    commands |= {x: (1 - weight * len(asked)) / len(crowd) for x in crowd}
    return _task(kernel, commands, start)


def starved() -> Task:
    """π_0 is all but optimal, yet of two tied branches it hardly takes the one to the ledge."""

    def policy(state: str, horizon: int, goal: str) -> dict[str, Fraction]:
        first = RARE if goal == "lose" else 1 - RARE
        return {"a": first, "b": 1 - first}

    return load("starved-branch").replace(initial=policy)


TASKS: dict[str, Callable[[], Task]] = {
    "one rung": lambda: ladder(1, HALF),
    "one rung with weak rivals": lambda: ladder(1, HALF, 1 - SCARCE, ["lost", "rung"]),
    "one rung alone": lambda: ladder(1, HALF, Fraction(1), []),
    "one rung alone, from a bad start": lambda: ladder(1, RARE, Fraction(1), []),
    "two rungs": lambda: ladder(2, Fraction(1, 10)),
    "two rungs, from a bad start": lambda: ladder(2, RARE),
    "two covered rungs": lambda: ladder(2, HALF, covered=True),
    "three covered rungs alone": lambda: ladder(3, HALF, Fraction(1, 3), [], covered=True),
    "the crowded gate": lambda: crowded(3),
    "the starved branch": starved,
}


@cache
def built(name: str, segments: str = "all", epsilon: Fraction = Fraction(0)) -> Instance:
    """Claims share these instances, and so their orbits."""
    return Instance(TASKS[name](), segments, epsilon, NOISE)


def on_built_tasks(
    statement: Statement, spaces: Sequence[str] = SPACES, epsilon: Fraction = Fraction(0)
) -> Evidence:
    """As in a search, a task for which the statement gives no relation misses its premises."""
    relations = [
        relation.named(f"On {name}, with {space} segments, {relation.text}")
        for name in TASKS
        for space in spaces
        for relation in statement(built(name, space, epsilon))
    ]
    return cross_check(prove(relations, alpha=NOISE))


def on_built_and_seeded(statement: Statement, family: Family) -> Iterator[Evidence]:
    """The built tasks take the family's segment spaces, and its greatest ε."""
    yield on_built_tasks(statement, family.segments, max(family.epsilon))
    yield search(statement, family, instances=FEW)
