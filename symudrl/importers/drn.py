"""Storm's DRN files, to which Storm exports any PRISM or JANI model."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import SupportsIndex, TypedDict, Unpack, overload

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place, unknown
from symudrl.formats.documents import read_text
from symudrl.formats.repairs import Repairs
from symudrl.importers.environments import (
    Commands,
    Outcomes,
    environment_of,
    finished,
    listing,
    reveal_state,
)
from symudrl.models.environment import MOST_TRANSITIONS, Environment
from symudrl.models.goal_sets import GoalSet, chosen, is_one_state
from symudrl.models.labels import Label, Labels, spelled
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.parsing import parameter_name, to_count, to_function
from symudrl.runtime.budget import require_within

SUFFIXES = (".drn",)
# Storm prints so many digits of a double. Up to this denominator, one decimal in 2,000 is the
# rounding of a fraction by chance.
DIGITS, LARGEST_DENOMINATOR = 10, 4096
_DECIMAL = re.compile(r"[-+]?[0-9]{0,20}\.[0-9]{1,30}([eE][-+]?[0-9]{1,2})?")
_VARIABLE = re.compile(r"(!?)\s*([^\W\d]\w*)(?:\s*=\s*(-?[0-9]{1,99}(?:/[1-9][0-9]{0,99})?))?")
MOST_LINES = 4_000_000
NO_NAME = "__nolabel__"
NO_INTERVALS = "an interval is no probability; write a parameter, and give it that range"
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


class DrnOptions(TypedDict, total=False):
    """The arguments of `from_drn` that say how the file is read."""

    start: object
    reward: object
    parameters: Given
    drop_observations: bool


class DrnTask(DrnOptions, Commands, total=False):
    """The arguments of `from_drn` that make a task."""


@overload
def from_drn(
    path: str | os.PathLike[str], *, horizon: None = None, **named: Unpack[DrnOptions]
) -> Environment: ...
@overload
def from_drn(
    path: str | os.PathLike[str], *, horizon: SupportsIndex | str, **named: Unpack[DrnTask]
) -> Task: ...
def from_drn(
    path: str | os.PathLike[str],
    *,
    horizon: object = None,
    start: object = None,
    reward: object = None,
    parameters: Given = None,
    drop_observations: bool = False,
    **commands: Unpack[Commands],
) -> Task | Environment:
    """Return the task of an MDP or a Markov chain in Storm's DRN format, parametric or not.

    A file whose name ends in .gz, .xz or .bz2 is unpacked.

    `goal` is as for `Environment.task`, and may also be a label of the file, or a condition on its
    labels and variables. Its states are made absorbing, so J* is the greatest probability of
    reaching them within `horizon` steps. `start` is by default the label "init". `reward` names the
    reward model for `returns` or `discount`. `parameters` gives ranges other than [0, 1]. Without a
    horizon, it gives the `Environment`, whose `task` reads a goal in the same way.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a file, not {brief_repr(path)}")
    with place(str(path)):
        file = _File(str(path), _parse(read_text(Path(path))), start, parameters, drop_observations)
        has_rewards = any(commands.get(key) is not None for key in ("returns", "discount"))
        is_paid = horizon is None or has_rewards
        parts, commands["goal"] = file.read(commands.get("goal"), reward, is_paid)
        environment = environment_of(*parts, kind=_Labelled if horizon is None else Environment)
        if isinstance(environment, _Labelled):
            environment.file = file
        return finished(environment, horizon, commands)


@dataclass(slots=True)
class _Action:
    line: int
    name: str
    rewards: list[str]
    # The line, the next state and the probability.
    moves: list[tuple[int, int, str]] = field(default_factory=list)


@dataclass(slots=True)
class _State:
    line: int
    rewards: list[str]
    labels: list[str]
    valuation: str = ""
    actions: list[_Action] = field(default_factory=list)


@dataclass
class _Document:
    kind: str
    is_rounded: bool
    parameters: list[str]
    placeholders: dict[str, str]
    reward_names: list[str]
    states: dict[int, _State]


def _parse(text: str) -> _Document:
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
        raise InputError(NO_INTERVALS)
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
    return _Document(kind, is_rounded, parameters, placeholders, names, states)


def _header(lines: list[str]) -> tuple[dict[str, list[str]], int]:
    """Return the lines under each key, and the number of the line `@model`."""
    header: dict[str, list[str]] = {}
    section: list[str] = []
    for number, line in enumerate(lines, 1):
        if match := _KEY.fullmatch(line.strip()):
            if (key := match[1].lower()) not in KEYS:
                raise InputError(f"line {number}: {unknown('key', key, KEYS)}")
            if key == "model":
                return header, number
            if key in header:
                raise InputError(f"line {number}: @{key} is given twice")
            section = header[key] = []
            line = match[2].strip()
        if (kept := line.partition("//")[0]).strip():
            section.append(kept)
    raise InputError("there is no line @model, so this is not a whole DRN file")


def _listed(text: str | None) -> list[str]:
    return [part.strip() for part in text.split(",")] if text and text.strip() else []


def _action_name(words: str) -> str:
    """Return the name of a choice, or "" if it has none. Labels after a number are the name."""
    if numbered := _NUMBERED.fullmatch(words):
        words = numbered[1]
    name = " ".join(quoted or bare for quoted, bare in _LABEL.findall(words))
    return "" if name.lower() == NO_NAME else name


def _states(lines: list[str], first: int) -> dict[int, _State]:
    states: dict[int, _State] = {}
    state: _State | None = None
    action: _Action | None = None
    for number, whole in enumerate(lines[first:], first + 1):
        line, _, comment = whole.partition("//")
        target, colon, value = (line := line.strip()).partition(":")
        if action and colon and (target := target.rstrip()).isdecimal() and len(target) < 19:
            if "[" in value:
                raise InputError(f"line {number}: {NO_INTERVALS}")
            action.moves.append((number, int(target), value.strip()))
        elif state and (match := _ACTION.fullmatch(line)):
            name = _action_name(f"{match[1]} {match[3] or ''}".strip())
            state.actions.append(action := _Action(number, name, _listed(match[2])))
        elif (match := _STATE.fullmatch(line)) and len(match[1]) < 19:
            index, words = int(match[1]), _LABEL.findall(match[5])
            if index in states or any(bare.startswith(("[", "{")) for _, bare in words):
                cause = "is listed twice" if index in states else "has a stray bracket"
                raise InputError(f"line {number}: state {match[1]} {cause}")
            labels = [quoted or bare for quoted, bare in words]
            state = states[index] = _State(number, _listed(match[3]), labels)
            action = None
        elif line:
            wanted = "`1 : 0.5`" if action else "`action 0`" if state else "`state 0 init`"
            raise InputError(
                f"line {number}: expected a line such as {wanted}, not {brief(line)!r}"
            )
        if state and not action and comment.lstrip().startswith("["):
            state.valuation = comment
    return dict(sorted(states.items()))


def _require_whole(states: dict[int, _State]) -> None:
    for index, state in states.items():
        if not state.actions:
            raise InputError(f"line {state.line}: state {index} has no action")
        for action in state.actions:
            if not action.moves:
                raise InputError(f"line {action.line}: the action has no transition")
            for line, target, _ in action.moves:
                if target not in states:
                    raise InputError(f"line {line}: there is no state {target}")


def _reward_names(text: str, states: dict[int, _State]) -> list[str]:
    """Return the reward models' names. Storm ends each with a space, even an empty one."""
    parts: list[_State | _Action] = [*states.values()]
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


@dataclass(frozen=True)
class _File:
    path: str
    document: _Document
    start: object
    parameters: Given
    drop_observations: bool

    def read(
        self, goal: object, reward: object, is_paid: bool
    ) -> tuple[tuple[Repairs, Outcomes, Mapping[Label, object], list[Label], Box], object]:
        """Return the arguments of `environment_of`, with the goal absorbing, and that goal."""
        document, repairs = self.document, Repairs()
        if document.kind == "POMDP":
            reveal_state(self.drop_observations, repairs)
        states, names = Labels("state", document.states), _goal_names(document)
        ends: list[Label] = []
        if goal is not None:
            with place("goal"):
                ends = [states[k] for k in sorted(chosen(goal, states, names))]
                if len(ends) == len(states):
                    raise InputError("every state is in it")
            if not is_one_state(goal, states):
                is_label = isinstance(goal, str) and goal.strip() in names
                goal = GoalSet(str(goal).strip() if is_label else "goal", tuple(ends))
        with place("reward"):
            if reward is not None and not is_paid:
                raise InputError("it plays a part only with returns or discount")
            column = _reward_model(document.reward_names, reward) if is_paid else None
        if is_paid and column is None:
            repairs.note("the file has no reward model, so every reward is 0")
        numbers = _Numbers(document, repairs)
        outcomes = _outcomes(document, set(ends), numbers, column, repairs)
        with place("start"):
            begin = _start(self.start, document, states, names, repairs)
        with place("parameters"):
            box = Box(self.parameters)
            for name in sorted(box.keys() - numbers.declared):
                raise unknown("parameter", name, numbers.declared)
        box = box.including(x for x in numbers.declared if x in numbers.used)
        return (repairs, outcomes, begin, ends, box), goal


class _Labelled(Environment):
    """It keeps its file, so that a goal means in `task` what it does in `from_drn`."""

    file: _File

    def task(
        self,
        horizon: object,
        *,
        goal: object = None,
        returns: object = None,
        discount: object = None,
    ) -> Task:
        if goal is None or returns is not None or discount is not None:
            return super().task(horizon, goal=goal, returns=returns, discount=discount)
        with place(self.file.path):
            parts, goal = self.file.read(goal, None, is_paid=False)
            return environment_of(*parts).task(horizon, goal=goal)


def _goal_names(document: _Document) -> dict[str, list[object]]:
    """Return the value of each variable and label at each state, for a condition to use."""
    from symudrl.models.conditions import Namesakes

    states = [*document.states.values()]
    labels = dict.fromkeys(label for state in states for label in state.labels)
    valuations = [
        {
            match[2]: spelled(match[3]) if match[3] else not match[1]
            for part in state.valuation.strip().strip("[]").split("&")
            if (match := _VARIABLE.fullmatch(part.strip()))
        }
        for state in states
    ]
    variables = {name: value for valuation in valuations for name, value in valuation.items()}
    require_within((len(labels) + len(variables)) * len(states), 50 * MOST_TRANSITIONS, "labels")
    columns: dict[str, list[object]] = {}
    for name, value in variables.items() if all(state.valuation for state in states) else ():
        # Some versions of Storm leave out the name of a truth value that is true.
        if isinstance(value, bool) or all(name in valuation for valuation in valuations):
            columns[name] = [valuation.get(name, True) for valuation in valuations]
    for label in labels:
        has: list[object] = [label in state.labels for state in states]
        values = columns.get(label, [*document.states] if label == "state" else has)
        is_same = all(x is y for x, y in zip(values, has))
        columns[label] = has if is_same else Namesakes(label, values, has)
    return columns


def _reward_model(names: list[str], given: object) -> int | None:
    if given is None and len(names) > 1:
        raise InputError(
            f"the file has the reward models {listing(map(repr, names))}; name one, with reward= "
            "or --reward"
        )
    if given is None:
        return 0 if names else None
    if (name := str(given).strip()) not in names:
        raise unknown("reward model", name, names)
    return names.index(name)


class _Numbers:
    """It reads the file's numbers and expressions. Most repeat, so each is read once."""

    def __init__(self, document: _Document, repairs: Repairs) -> None:
        self._document, self._repairs = document, repairs
        self.declared, self.used = [*map(parameter_name, document.parameters)], set[str]()
        self._known: dict[str, tuple[RationalFunction, RationalFunction]] = {}
        self._rows: dict[tuple[str, ...], list[RationalFunction]] = {}

    def _read(self, text: str, line: int) -> tuple[RationalFunction, RationalFunction]:
        """Return the number as it is printed, and as it was before Storm rounded it."""
        if text not in self._known:
            with place(f"line {line}"):
                if text.startswith("$") and text not in self._document.placeholders:
                    raise InputError(f"the placeholder {brief(text)} is not under @placeholders")
                printed = to_function(self._document.placeholders.get(text, text))
                for name in set(printed.names).difference(self.declared):
                    raise InputError(f"{brief(name)} is not under @parameters")
            simple = self._unrounded(text) if self._document.is_rounded else None
            self._known[text] = printed, printed if simple is None else to_function(simple)
        return self._known[text]

    def _unrounded(self, text: str) -> Fraction | None:
        if not _DECIMAL.fullmatch(text):
            return None
        decimal = Decimal(text)
        if (digits := len("".join(map(str, decimal.as_tuple().digits)).rstrip("0"))) < DIGITS - 2:
            return None
        largest = LARGEST_DENOMINATOR // (1 + abs(int(decimal)))
        simple = Fraction(decimal).limit_denominator(max(largest, 1))
        if Context(max(digits, DIGITS)).divide(simple.numerator, simple.denominator) == decimal:
            return simple
        self._repairs.note(
            "the file holds rounded doubles; Storm writes exact numbers with --exact"
        )
        return None

    def _noted(self, text: str) -> RationalFunction:
        printed, meant = self._known[text]
        if meant != printed:
            self._repairs.note(f"{text} is read as {meant}")
        return meant

    def row(self, action: _Action) -> list[RationalFunction]:
        if (texts := tuple(text for _, _, text in action.moves)) not in self._rows:
            printed, meant = zip(*(self._read(text, line) for line, _, text in action.moves))
            # Where only the printed numbers sum to 1, they are what was meant.
            is_printed = sum(meant, ZERO) != ONE and sum(printed, ZERO) == ONE
            self._rows[texts] = [*printed] if is_printed else [*map(self._noted, texts)]
            self.used.update(name for function in printed for name in function.names)
        return self._rows[texts]

    def reward(self, part: _State | _Action, column: int | None) -> fmpq:
        if column is None or not part.rewards:
            return fmpq(0)
        if (printed := self._read(part.rewards[column], part.line)[0]).names:
            raise InputError(
                f"line {part.line}: the reward {brief(printed)} has a parameter, and only "
                "probabilities may; give it a value before the export"
            )
        return self._noted(part.rewards[column]).rational()


def _outcomes(
    document: _Document, ends: set[Label], numbers: _Numbers, column: int | None, repairs: Repairs
) -> Outcomes:
    every = [action for state in document.states.values() for action in state.actions]
    require_within(sum(len(action.moves) for action in every), MOST_TRANSITIONS, "transitions")
    rows = len(document.states) * len({action.name for action in every})
    require_within(rows, 10 * MOST_TRANSITIONS, "pairs of a state and an action")
    outcomes: Outcomes = {}
    moving, renamed, spell = [], [], cache(spelled)
    for index, state in document.states.items():
        if index in ends:
            if any(t != index for x in state.actions for _, t, _ in x.moves):
                moving.append(index)
            continue
        by_action = outcomes[index] = {}
        for k, action in enumerate(state.actions):
            with place(f"line {action.line}"):
                name = spell(action.name) if action.name else k
            while name in by_action:
                renamed.append(index)
                name = f"{name}#{k}"
            reward = numbers.reward(state, column) + numbers.reward(action, column)
            moves = zip(numbers.row(action), action.moves)
            by_action[name] = [(p, t, reward) for p, (_, t, _) in moves]
    if moving:
        repairs.note(f"the goal is made absorbing, in {listing(moving)}")
    if renamed:
        where = listing(dict.fromkeys(renamed))
        repairs.note(f"an action's name repeats in {where}, and gets its position, as in a#1")
    return outcomes


def _start(
    given: object,
    document: _Document,
    states: Labels,
    names: Mapping[str, list[object]],
    repairs: Repairs,
) -> Mapping[Label, object]:
    if isinstance(given, Mapping):
        return dict(given)
    if given is None:
        initial = [index for index, state in document.states.items() if "init" in state.labels]
        if not initial:
            raise InputError("no state has the label init; give start= or --start")
        given = GoalSet("init", tuple(initial))
    starts = [states[k] for k in sorted(chosen(given, states, names))]
    if len(starts) > 1:
        repairs.note(f"the start is uniform over {listing(starts)}")
    return dict.fromkeys(starts, fmpq(1, len(starts)))
