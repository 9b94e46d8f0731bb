"""Small tasks whose long runs need each kind of proof."""

from symudrl import (
    MDP,
    Task,
)
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.problem import Problem
from symudrl.numbers.parsing import to_function


def task(rows, horizon, commands, terminal=()):
    kernel = {state: dict(enumerate(own)) for state, own in rows.items()}
    return Task(MDP(kernel, list(terminal)), horizon, commands=commands)


# The better action avoids state 1, whose counts then have a common factor that dies.
AVOIDED = task(
    {
        0: [{0: "1/2", 1: "1/3", 2: "1/6"}, {0: 1}],
        1: [{0: "1/5", 2: "4/5"}, {2: 1}],
        2: [{2: 1}, {0: "2/5", 1: "1/5", 2: "2/5"}],
    },
    2,
    [(2, 2, 2)],
)
# Here a denominator is a sum of dying variables that does not cancel.
RACING = task(
    {
        0: [{1: 1}, {0: "3/7", 1: "4/7"}, {0: "1/2", 2: "1/2"}],
        1: [{1: 1}, {2: 1}, {0: "1/8", 1: "1/2", 2: "3/8"}],
        2: [{2: 1}, {0: 1}, {0: "1/3", 1: "1/3", 2: "1/3"}],
    },
    2,
    [(2, 2, 0), (0, 2, 2)],
)
# Two paths are equally good in the end, but not on the way there.
TIED = task(
    {
        "s": [{"a": 1}, {"b": 1}],
        "a": [{"win": 1}, {"win": "1/2", "lose": "1/2"}],
        "b": [{"win": 1}, {"win": "1/4", "lose": "3/4"}, {"win": "1/3", "lose": "2/3"}],
    },
    2,
    [("s", 2, "win")],
    ["win", "lose"],
)


def arms(chances, share):
    rows = {"s": [{"x": p, "y": f"1 - {p}"} for p in chances]}
    return task(rows, 1, {("s", 1, "x"): share, ("s", 1, "y"): f"1 - {share}"}, "xy")


# The maximum is at a vertex where the gradient vanishes, so the error falls like 1/n.
SLOW = arms(["3/4", "1/4"], "3/4")
# A whole segment of mixtures has the likeliest means.
SEGMENT = arms(["9/10", "1/2", "1/5"], "2/5")


def reduced(run, **values):
    point = {name: to_function(x) for name, x in values.items()}
    return Reduction(Problem(run.algorithm, point, True))
