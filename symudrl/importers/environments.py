"""What importers share: tables of floats become an exact environment, with each change told."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypedDict, TypeVar

from flint import fmpq

from symudrl.errors import InputError, brief, place
from symudrl.formats.repairs import Repairs
from symudrl.models.distributions import collected
from symudrl.models.environment import Environment
from symudrl.models.labels import Label
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_function

# (probability, next state, reward)
Outcome = tuple[object, Label, object]
Outcomes = dict[Label, dict[Label, list[Outcome]]]
Key = TypeVar("Key", bound=Hashable)


class Commands(TypedDict, total=False):
    """The arguments of `Environment.task` that say what is commanded."""

    goal: object
    returns: object
    discount: object


def _distribution(
    repairs: Repairs, pairs: Iterable[tuple[Key, object]], where: str
) -> Mapping[Key, RationalFunction]:
    listed = list(pairs)
    with place(where):
        meant = repairs.probabilities([p for _, p in listed])
    exact = [(key, p) for (key, _), p in zip(listed, meant)]
    if any(p.names for _, p in exact):
        return collected(exact)
    # Each on its own first, so that a negative entry cannot hide in a sum.
    row = repairs.row({k: p.rational() for k, (_, p) in enumerate(exact)}, where)
    return collected((exact[k][0], to_function(p)) for k, p in row.items())


def environment_of(
    repairs: Repairs,
    outcomes: Outcomes,
    start: Mapping[Key, object],
    terminal: Iterable[Label] = (),
    parameters: Given = None,
    goals: object = None,
    actions: Iterable[Label] | None = None,
    kind: type[Environment] = Environment,
) -> Environment:
    """Return the exact environment of these outcomes, and warn of all changes in `repairs`."""

    def row(state: Label, action: Label) -> list[tuple[RationalFunction, Label, fmpq]]:
        where = f"state {brief(state)}, action {brief(action)}"
        with place(where):
            pairs = [((t, repairs.number(r)), p) for p, t, r in outcomes[state][action]]
        return [(p, *key) for key, p in _distribution(repairs, pairs, where).items()]

    table = {
        state: {action: row(state, action) for action in outcomes[state]} for state in outcomes
    }
    begin = _distribution(repairs, start.items(), "the start")
    return kind(table, begin, terminal, parameters, goals, repairs.report(), actions)


def finished(environment: Environment, horizon: object, commands: Commands) -> Task | Environment:
    """Return the task, or without a horizon the environment."""
    if horizon is not None:
        return environment.task(horizon, **commands)
    for name in (name for name, given in commands.items() if given is not None):
        raise InputError(f"{name} needs a horizon")
    return environment


def listing(items: Iterable[object]) -> str:
    texts = [brief(item) for item in items]
    return ", ".join(texts[:8]) + (f" and {len(texts) - 8:,} more" if len(texts) > 8 else "")


def reveal_state(drop_observations: bool, repairs: Repairs) -> None:
    if not drop_observations:
        raise InputError(
            "this is a POMDP, and a task's policy sees the state; to let it, ask for "
            "drop_observations=True or --drop-observations"
        )
    repairs.note("the observations are dropped, and the policy sees the state")
