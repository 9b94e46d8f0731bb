"""Tasks made from other tasks: with noise, or with episodes of one length."""

from __future__ import annotations

from functools import cache
from typing import TypeVar

from flint import fmpq

from symudrl.errors import InputError, unknown
from symudrl.models.distributions import collected
from symudrl.models.environment import PAID
from symudrl.models.histories import history_mdp, on_more_histories, remembered
from symudrl.models.issued import FULL
from symudrl.models.mdp import MDP
from symudrl.models.task import Task, require_task
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import parameter_name
from symudrl.runtime.budget import require_within

MOST_NOISY_TRANSITIONS = 2_000_000
KINDS_OF_NOISE = ("actions", "states")
_HOLDS_REWARDS = "a jump to a random state would change the return; use noisy actions"

Model = TypeVar("Model", Task, MDP)


def with_fixed_horizon(task: Task) -> Task:
    """The task in which every initial command has the full horizon."""
    if all(horizon == task.horizon for _, horizon, _ in require_task(task).starts):
        return task
    states, goals = task.states.texts, task.goals.texts
    pairs = (((states[s], FULL, goals[g]), p) for (s, _, g), p in task.starts.items())
    return task.replace(commands=collected(pairs))


def with_noise(model: Model, kind: str = "actions", parameter: object = "alpha") -> Model:
    """The task or MDP in which each step goes astray with probability `parameter`.

    It then takes a uniformly random action of its own if `kind` is "actions", and jumps to a
    uniformly random state if it is "states". Terminal states stay as they are.
    """
    if (kind := str(kind).strip().lower()) not in KINDS_OF_NOISE:
        raise unknown("kind of noise", kind, KINDS_OF_NOISE)
    if isinstance(model, MDP):
        if kind == "states" and (model.frontier or PAID in model.states):
            raise InputError(_HOLDS_REWARDS)
        # A jump leads to a state, which the history then remembers.
        if kind == "states" and (found := remembered(model)):
            return history_mdp(_noisy(found[0], kind, parameter), found[1])[0]
        return _noisy(model, kind, parameter)
    if require_task(model).returns and kind == "states":
        raise InputError(_HOLDS_REWARDS)
    mdp = with_noise(model.mdp.with_parameters(model.parameters), kind, parameter)
    return model.replace(mdp=mdp) if mdp.states == model.states else on_more_histories(model, mdp)


def _noisy(mdp: MDP, kind: str, parameter: object) -> MDP:
    if (name := parameter_name(parameter)) in mdp.parameters:
        raise InputError(f'the model already has {name}; name another, as in parameter="beta"')
    noise, states, actions = RationalFunction.variable(name), mdp.states, mdp.actions
    reached = len(states) ** 2 if kind == "states" else sum(map(len, mdp.successors))
    require_within(reached * len(actions), MOST_NOISY_TRANSITIONS, "transitions")
    kept = cache((ONE - noise).__mul__)

    @cache
    def strayed(probability: RationalFunction, choices: int) -> RationalFunction:
        return noise * probability * RationalFunction.constant(fmpq(1, choices))

    table = mdp.transitions
    for state, rows in table.items():
        if state in mdp.terminal:
            continue
        if kind == "states":
            astray = dict.fromkeys(states, strayed(ONE, len(states)))
        else:
            moves = (move for row in rows.values() for move in row.items())
            astray = collected((t, strayed(p, len(rows))) for t, p in moves)
        for action, row in rows.items():
            rows[action] = collected([*((t, kept(p)) for t, p in row.items()), *astray.items()])
    return mdp.with_rows(table, mdp.parameters.including([name]))
