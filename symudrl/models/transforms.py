"""Tasks made from other tasks."""

from __future__ import annotations

from functools import cache
from typing import Any

from flint import fmpq

from symudrl.errors import InputError, place, unknown
from symudrl.models.distributions import collected
from symudrl.models.environment import PAID
from symudrl.models.labels import Label, Labels
from symudrl.models.mdp import MDP
from symudrl.models.policy import Policy
from symudrl.models.task import Task, require_task
from symudrl.numbers.budget import require_within
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import parameter_name, to_count

MOST_REMEMBERED = 500_000
MOST_NOISY_TRANSITIONS = 2_000_000
KINDS_OF_NOISE = ("actions", "states")


def with_history(task: Task, length: Any) -> Task:
    """The task whose states are the last `length` states visited, as a transformer sees them.

    A history is labelled oldest first, as in "a>b>c", and is shorter early in an episode. Its
    goal and its initial policy are those of its last state.
    """
    require_task(task)
    length = to_count(length, "the length of a history", 1)
    histories: list[tuple[int, ...]] = [(state,) for state in range(len(task.states))]
    remembered = 0
    for history in histories:
        if len(history) < length:
            successors = task.mdp.successors[history[-1]]
            histories += [(*history, state) for state in successors]
            remembered += len(successors) * (len(history) + 1)
            require_within(remembered, MOST_REMEMBERED, "or more states within histories")
    with place('histories join the labels of states with ">"'):
        names = Labels("state", (">".join(task.states[s] for s in own) for own in histories))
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
    initial = _carried(task.initial, last)
    return task.replace(mdp=mdp, goals=goals, commands=task.commands, initial=initial)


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


def with_fixed_horizon(task: Task) -> Task:
    """The task in which every initial command has the full horizon."""
    if all(horizon == task.horizon for _, horizon, _ in require_task(task).starts):
        return task
    pairs = (((x.state, task.horizon, x.goal), p) for x, p in task.commands.items())
    return task.replace(commands=collected(pairs))


def with_noise(model: Any, kind: str = "actions", parameter: Any = "alpha") -> Any:
    """The task or MDP in which each step goes astray with probability `parameter`.

    It then takes a uniformly random action if `kind` is "actions", and jumps to a uniformly
    random state if it is "states". Terminal states stay absorbing.
    """
    if not isinstance(model, MDP):
        holds_rewards = require_task(model).returns or PAID in model.states
        if holds_rewards and str(kind).strip().lower() == "states":
            raise InputError("a jump to a random state would change the return; use noisy actions")
        mdp = model.mdp.with_parameters(model.parameters)
        return model.replace(mdp=with_noise(mdp, kind, parameter))
    if (kind := str(kind).strip().lower()) not in KINDS_OF_NOISE:
        raise unknown("kind of noise", kind, KINDS_OF_NOISE)
    if (name := parameter_name(parameter)) in model.parameters:
        raise InputError(f'the model already has {name}; name another, as in parameter="beta"')
    noise, states, actions = RationalFunction.variable(name), model.states, model.actions
    reached = len(states) ** 2 if kind == "states" else sum(map(len, model.successors))
    require_within(reached * len(actions), MOST_NOISY_TRANSITIONS, "transitions")
    share = noise * RationalFunction.constant(fmpq(1, len(states if kind == "states" else actions)))
    kept, strayed = cache((ONE - noise).__mul__), cache(share.__mul__)
    table = {}
    for state, rows in model.transitions.items():
        if kind == "states":
            astray = dict.fromkeys(map(str, states), share)
        else:
            astray = collected((t, strayed(p)) for row in rows.values() for t, p in row.items())
        table[state] = {
            action: collected([*((t, kept(p)) for t, p in row.items()), *astray.items()])
            for action, row in rows.items()
        }
    return MDP(table, model.terminal, model.parameters.including([name]))
