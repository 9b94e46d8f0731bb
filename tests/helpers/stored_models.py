"""The models from which the files in tests/stored were written."""

from symudrl import (
    MDP,
    Environment,
    Task,
    alpha,
)


def walk():
    def moves(state, action):
        return {state: 1} if action == "stay" else {state + 1: 1 - alpha, state: alpha}

    mdp = MDP.from_function(range(4), ["stay", "step"], moves, terminal=[3])
    initial = {(0, None, None): {"stay": "1/4", "step": "3/4"}}
    return Task(mdp, 4, goals={3: "end"}, commands={(0, 4, "end"): 1}, initial=initial)


def paying():
    rows = {"a": [("1/2", "s", 1), ("1/2", "end", 0)], "b": [(1, "s", "1/2")]}
    return Environment({"s": rows}, "s", ["end"])
