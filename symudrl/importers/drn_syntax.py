"""The lines of a file in Storm's explicit format, DRN. Numbers stay text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from symudrl.errors import InputError, brief, unknown
from symudrl.numbers.parsing import to_count
from symudrl.runtime.budget import require_within

MOST_LINES = 4_000_000
NO_NAME = "__nolabel__"
KEYS = (
    "type", "value_type", "parameters", "placeholders", "reward_models", "nr_states", "nr_choices",
    "model",
)  # fmt: skip
_KEY = re.compile(r"@\s*(\w*)\s*:?(.*)")
_STATE = re.compile(
    r"state\s+([0-9]+)(?!\w)\s*(\{[^}]*\})?\s*(?:\[([^]]*)\])?\s*(\{[^}]*\})?(.*)", re.IGNORECASE
)
_ACTION = re.compile(r"action\s+([^[]+)(?:\[([^]]*)\]([^][]*))?", re.IGNORECASE)
_NUMBERED = re.compile(r"[0-9]+\s+(.*)")
_LABEL = re.compile(r'"([^"]*)"|(\S+)')


@dataclass(slots=True)
class Action:
    line: int
    name: str
    rewards: list[str]
    # The line, the next state and the probability.
    moves: list[tuple[int, int, str]] = field(default_factory=list)


@dataclass(slots=True)
class State:
    line: int
    rewards: list[str]
    labels: list[str]
    valuation: str = ""
    actions: list[Action] = field(default_factory=list)


@dataclass
class Document:
    kind: str
    is_rounded: bool
    parameters: list[str]
    placeholders: dict[str, str]
    reward_names: list[str]
    states: dict[int, State]


def parse(text: str) -> Document:
    require_within(text.count("\n"), MOST_LINES, "lines")
    lines = text.split("\n")
    header, first = _header(lines)

    def word(key: str) -> str:
        return " ".join(header.get(key, ())).strip().lower()

    kind, values = word("type").upper(), word("value_type")
    if kind not in ("MDP", "DTMC", "POMDP"):
        raise InputError(
            f"@type is {brief(kind) or 'missing'}; only an MDP, a DTMC or a POMDP has one agent "
            "and steps to count"
        )
    if "interval" in values:
        raise _intervals()
    states = _states(lines, first)
    sizes = len(states), sum(len(state.actions) for state in states.values())
    for key, size in zip(["nr_states", "nr_choices"], sizes):
        if (key in header or key == "nr_states") and to_count(word(key), f"@{key}", 1) != size:
            raise InputError(
                f"@{key} is {brief(word(key))}, but the file has {size:,}; is it cut short?"
            )
    _require_whole(states)
    placeholders: dict[str, str] = {}
    for name, _, value in (x.partition(":") for x in header.get("placeholders", ())):
        if placeholders.setdefault(name.strip(), value.strip()) != value.strip():
            raise InputError(f"the placeholder {brief(name.strip())} is given twice")
    parameters = " ".join(header.get("parameters", ())).replace(",", " ").split()
    names = _reward_names(" ".join(header.get("reward_models", ())), states)
    is_rounded = values == "double" or not (values or parameters)
    return Document(kind, is_rounded, parameters, placeholders, names, states)


def _intervals() -> InputError:
    return InputError("an interval is no probability; write a parameter, and give it that range")


def _header(lines: list[str]) -> tuple[dict[str, list[str]], int]:
    """The lines under each key, and the number of the line `@model`."""
    header: dict[str, list[str]] = {}
    own: list[str] = []
    for number, line in enumerate(lines, 1):
        if found := _KEY.fullmatch(line.strip()):
            if (key := found[1].lower()) not in KEYS:
                raise InputError(f"line {number}: {unknown('key', key, KEYS)}")
            if key == "model":
                return header, number
            if key in header:
                raise InputError(f"line {number}: @{key} is given twice")
            own = header[key] = []
            line = found[2].strip()
        if (kept := line.partition("//")[0]).strip():
            own.append(kept)
    raise InputError("there is no line @model, so this is not a whole DRN file")


def _listed(text: str | None) -> list[str]:
    return [part.strip() for part in text.split(",")] if text and text.strip() else []


def _action_name(words: str) -> str:
    """Return the name of a choice, or "" if it has none. Labels after a number are the name."""
    if numbered := _NUMBERED.fullmatch(words):
        words = numbered[1]
    name = " ".join(quoted or bare for quoted, bare in _LABEL.findall(words))
    return "" if name.lower() == NO_NAME else name


def _states(lines: list[str], first: int) -> dict[int, State]:
    states: dict[int, State] = {}
    state: State | None = None
    action: Action | None = None
    for number, whole in enumerate(lines[first:], first + 1):
        line, _, comment = whole.partition("//")
        target, colon, value = (line := line.strip()).partition(":")
        if action and colon and (target := target.rstrip()).isdecimal() and len(target) < 19:
            if "[" in value:
                raise InputError(f"line {number}: {_intervals()}")
            action.moves.append((number, int(target), value.strip()))
        elif state and (found := _ACTION.fullmatch(line)):
            name = _action_name(f"{found[1]} {found[3] or ''}".strip())
            state.actions.append(action := Action(number, name, _listed(found[2])))
        elif (found := _STATE.fullmatch(line)) and len(found[1]) < 19:
            labels = [x or y for x, y in _LABEL.findall(found[5])]
            if int(found[1]) in states or any(
                y[:1] in "[{" for _, y in _LABEL.findall(found[5]) if y
            ):
                cause = "is listed twice" if int(found[1]) in states else "has a stray bracket"
                raise InputError(f"line {number}: state {found[1]} {cause}")
            state = states[int(found[1])] = State(number, _listed(found[3]), labels)
            action = None
        elif line:
            wanted = "`1 : 0.5`" if action else "`action 0`" if state else "`state 0 init`"
            raise InputError(
                f"line {number}: expected a line such as {wanted}, not {brief(line)!r}"
            )
        if state and not action and comment.lstrip().startswith("["):
            state.valuation = comment
    return dict(sorted(states.items()))


def _require_whole(states: dict[int, State]) -> None:
    for index, state in states.items():
        if not state.actions:
            raise InputError(f"line {state.line}: state {index} has no action")
        for action in state.actions:
            if not action.moves:
                raise InputError(f"line {action.line}: the action has no transition")
            for line, target, _ in action.moves:
                if target not in states:
                    raise InputError(f"line {line}: there is no state {target}")


def _reward_names(text: str, states: dict[int, State]) -> list[str]:
    """Storm ends each name with a space, so a model without a name is a space alone."""
    parts: list[State | Action] = [*states.values()]
    parts += (action for state in states.values() for action in state.actions)
    paying = [part for part in parts if part.rewards]
    count = len(paying[0].rewards) if paying else len(text.split())
    readings = text.split(), text.removesuffix(" ").split(" "), text.split(" ")
    names = next((x for x in readings if len(x) == count), readings[0])
    for part in paying:
        if len(part.rewards) != len(names):
            raise InputError(
                f"line {part.line}: there are {len(part.rewards)} rewards, and @reward_models "
                f"names {len(names)}; commas part them, so write decimals with a point"
            )
    return names
