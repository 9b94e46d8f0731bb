"""Tasks made from other tasks: with episodes of one length, with noise, or on histories."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import TypeVar

from flint import fmpq

from symudrl.errors import InputError, place, unknown
from symudrl.models.commands import EVERY, FULL
from symudrl.models.distributions import collected
from symudrl.models.environment import PAID
from symudrl.models.labels import History, Label, Labels
from symudrl.models.mdp import MDP
from symudrl.models.task import DerivedGoals, Task, require_task
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import parameter_name, to_count
from symudrl.runtime.budget import require_within

MOST_NOISY_TRANSITIONS = 2_000_000
MOST_REMEMBERED = 500_000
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
        if kind == "states" and (origin := remembered(model)):
            return history_mdp(_noisy(origin[0], kind, parameter), origin[1])[0]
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


def history_mdp(mdp: MDP, length: int) -> tuple[MDP, list[int]]:
    """The MDP on histories of up to this length, and the last state of each."""
    histories: list[tuple[int, ...]] = [(state,) for state in range(len(mdp.states))]
    size = 0
    for history in histories:
        if len(history) < length:
            successors = mdp.successors[history[-1]]
            histories += [(*history, state) for state in successors]
            size += len(successors) * (len(history) + 1)
            require_within(size, MOST_REMEMBERED, "or more states within histories")
    with place('histories join the labels of states with ">"'):
        names = Labels("state", (History.of([mdp.states[s] for s in path]) for path in histories))
    text, last = dict(zip(histories, names.texts)), [history[-1] for history in histories]
    transitions = {
        name: {
            action: {text[(*history, state)[-length:]]: p for state, p in row.items()}
            for action, row in zip(mdp.actions, mdp.kernel[history[-1]])
            if row
        }
        for name, history in zip(names, histories)
    }
    terminal, frontier = (
        [name for name, state in zip(names, last) if mdp.states.texts[state] in ends]
        for ends in (mdp.terminal, mdp.frontier)
    )
    return MDP(transitions, terminal, mdp.parameters, frontier, mdp.actions), last


def remembered(mdp: MDP) -> tuple[MDP, int] | None:
    """The MDP and the length whose histories these are, if the labels say so."""
    histories = [tuple(text.split(">")) for text in mdp.states.texts]
    length = max(map(len, histories))
    single = Labels("state", (x for x, history in zip(mdp.states, histories) if len(history) == 1))
    if length == 1 or not all(state in single for history in histories for state in history):
        return None
    table: dict[Label, object] = {}
    for history, rows in zip(histories, mdp.kernel):
        if any(histories[t][:-1] != history[1 - length :] for row in rows for t in row):
            raise _not_histories()
        moves = (collected((histories[t][-1], p) for t, p in row.items()) for row in rows)
        by_action = {action: row for action, row in zip(mdp.actions, moves) if row}
        if table.setdefault(single[single.position(history[-1])], by_action) != by_action:
            raise _not_histories()
    terminal, frontier = ([x for x in single if x in ends] for ends in (mdp.terminal, mdp.frontier))
    listed = {state: table[state] for state in single}
    return MDP(listed, terminal, mdp.parameters, frontier, mdp.actions), length


def _not_histories() -> InputError:
    return InputError(
        "the states are labelled as histories, but do not move as the histories of one MDP do; add "
        "the noise before the history"
    )


def inheriting(task: Task, mdp: MDP, origins: Mapping[str, int]) -> Task:
    """The task on new states, each with the goal and π_0 of the old state that is its origin."""
    goals = DerivedGoals((new, task.goals[task.goal_of[x]]) for new, x in origins.items())
    every = product(task.states.texts, [EVERY], task.goals.texts)
    commands = task.written_commands or list(every)
    initial = task.initial.inherited(origins)
    return task.replace(mdp=mdp, goals=goals, commands=commands, initial=initial)


def on_more_histories(task: Task, mdp: MDP) -> Task:
    """The task on an MDP with further histories, which take after their last state."""
    old = task.states
    last = {text: old.position(text.rpartition(">")[2]) for text in mdp.states.texts}
    origins = last | {text: k for k, text in enumerate(old.texts)}
    if any(task.goal_of[origins[text]] != task.goal_of[x] for text, x in last.items()):
        raise InputError(
            "the goals depend on more than the last state, so new histories have none; add the "
            "noise before the history"
        )
    return inheriting(task, mdp, origins)


def with_history(task: Task, length: object) -> Task:
    """The task whose states are the last `length` states visited, as a transformer sees them.

    A history is labelled oldest first, as in "a>b>c", and is shorter early in an episode. Its
    goal and its initial policy are those of its last state, and it is terminal if that one is.
    """
    kernel = require_task(task).mdp.with_parameters(task.parameters)
    mdp, last = history_mdp(kernel, to_count(length, "the length of a history", 1))
    return inheriting(task, mdp, dict(zip(mdp.states.texts, last)))
