"""Tasks made from other tasks."""

from __future__ import annotations

from typing import Any

from symudrl.models.labels import Label, Labels
from symudrl.models.mdp import MDP
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.budget import require_within
from symudrl.numbers.parsing import to_count

MOST_REMEMBERED = 500_000


def with_history(task: Task, length: Any) -> Task:
    """The task whose states are the last `length` states visited, as a transformer sees them.

    A history is labelled oldest first, as in "a>b>c", and is shorter early in an episode. Its
    goal and its initial policy are those of its last state.
    """
    length = to_count(length, "the length of a history", 1)
    histories: list[tuple[int, ...]] = [(state,) for state in range(len(task.states))]
    remembered = 0
    for history in histories:
        if len(history) < length:
            successors = task.mdp.successors[history[-1]]
            histories += [(*history, state) for state in successors]
            remembered += len(successors) * (len(history) + 1)
            require_within(remembered, MOST_REMEMBERED, "or more states within histories")
    names = Labels("state", (">".join(task.states[s] for s in history) for history in histories))
    name = dict(zip(histories, names))
    transitions = {
        name[history]: {
            action: {name[(*history, state)[-length:]]: p for state, p in row.items()}
            for action, row in zip(task.actions, task.mdp.kernel[history[-1]])
        }
        for history in histories
    }
    last = {name[history]: task.states[history[-1]] for history in histories}
    goals = {name[history]: task.goals[task.goal_of[history[-1]]] for history in histories}
    mdp = MDP(transitions, parameters=task.parameters)
    return Task(mdp, task.horizon, goals, task.commands, _carried(task.initial, last))


def _carried(policy: Policy, origin: dict[Label, Label]) -> Any:
    """The policy for new states, each of which acts as the old state that is its origin."""
    if function := policy.function:
        return lambda state, horizon, goal: function(origin[state], horizon, goal)
    heirs: dict[str, list[str]] = {}
    for new, old in origin.items():
        heirs.setdefault(old, []).append(new)
    rules: list[dict[str, Any]] = []
    for rule in policy.rules():
        rules += [rule | {"state": s} for s in heirs[rule["state"]]] if "state" in rule else [rule]
    return rules
