"""The initial commands μ̄ as users write them. A horizon may follow the task's N."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq

from symudrl.errors import InputError, brief, place
from symudrl.models.commands import MOST_COMMANDS, Command, Coordinates, Triple, three
from symudrl.models.distributions import Validator, collected
from symudrl.models.reading import fields, members
from symudrl.numbers.functions import RationalFunction
from symudrl.runtime.budget import require_within

# The task's own horizon, and every horizon up to it with an equal share.
FULL, EVERY = "N", "all"

Issued = Mapping[tuple[int, int | str, int], RationalFunction]
Written = tuple[str, int | str, str]


def read_commands(given: object, coordinates: Coordinates, validator: Validator) -> Issued:
    def text(key: tuple[int, int | str, int]) -> str:
        state, goal = coordinates.states.texts[key[0]], coordinates.goals.texts[key[2]]
        return f"state {brief(state)}, horizon {key[1]}, goal {brief(goal)}"

    if isinstance(given, Mapping) and all(isinstance(key, tuple) for key in given):
        listed: list[object] = [(*key, value) for key, value in given.items()]
    else:
        listed = members(given, "[{ state = 0, horizon = 1, goal = 0 }], or [[commands]]")
    table: dict[tuple[int, int | str, int], object] = {}
    for number, item in enumerate(listed, 1):
        with place(f"command {number}"):
            probability = None
            if isinstance(item, Mapping):
                found = fields(item, Command._fields, ["probability"])
                item, probability = [*map(found.get, Command._fields)], found.get("probability")
            elif isinstance(item, tuple | list) and len(item) == 4:
                *item, probability = item
            state, horizon, goal = three(item)
            word = {FULL.lower(): FULL, EVERY: EVERY}.get(str(horizon).strip().lower())
            key = (
                coordinates.states.position(state),
                word or coordinates.position("horizon", horizon),
                coordinates.goals.position(goal),
            )
            if key in table:
                raise InputError(f"{text(key)} is listed twice")
            table[key] = probability
    if not table:
        raise InputError("there is no command; leave the key out to have them all")
    if all(value is None for value in table.values()):
        table = dict.fromkeys(table, RationalFunction.constant(fmpq(1, len(table))))
    for number, value in enumerate(table.values(), 1):
        if value is None:
            raise InputError(f"command {number} has no probability; give all of them, or none")
    return validator.distribution(table, text)


def starts_of(issued: Issued, longest: int) -> dict[Triple, RationalFunction]:
    """μ̄ on a task whose horizon is `longest`."""
    spread = [(s, g, p) for (s, h, g), p in issued.items() if h == EVERY]
    require_within(len(spread) * longest, MOST_COMMANDS, "commands")
    shares = {p: p * RationalFunction.constant(fmpq(1, longest)) for *_, p in spread}
    pairs = [((s, h, g), shares[p]) for s, g, p in spread for h in range(1, longest + 1)]
    pairs.sort(key=lambda pair: pair[0])
    for (s, h, g), p in issued.items():
        if h != EVERY:
            pairs.append(((s, h if isinstance(h, int) else longest, g), p))
    return collected(pairs)
