"""Storm's DRN files, to which Storm exports any PRISM or JANI model."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import SupportsIndex, TypedDict, Unpack, overload

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place, unknown
from symudrl.formats.documents import read_text
from symudrl.formats.repairs import Repairs
from symudrl.importers.drn_syntax import Action, Document, State, parse
from symudrl.importers.environments import Commands, Outcomes, environment_of, finished, listing
from symudrl.models.conditions import Namesakes
from symudrl.models.environment import MOST_TRANSITIONS, Environment
from symudrl.models.goal_sets import GoalSet, chosen, is_one_state
from symudrl.models.labels import Label, Labels, spelled
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.parsing import parameter_name, to_function
from symudrl.runtime.budget import require_within

SUFFIXES = (".drn",)
# Storm prints so many digits of a double. Up to this denominator, one decimal in 2,000 is the
# rounding of a fraction by chance.
DIGITS, LARGEST_DENOMINATOR = 10, 4096
_DECIMAL = re.compile(r"[-+]?[0-9]{0,20}\.[0-9]{1,30}([eE][-+]?[0-9]{1,2})?")
_VARIABLE = re.compile(r"(!?)\s*([^\W\d]\w*)(?:\s*=\s*(-?[0-9]{1,99}(?:/[1-9][0-9]{0,99})?))?")


class Reading(TypedDict, total=False):
    """The arguments of `from_drn` that say how the file is read."""

    start: object
    reward: object
    parameters: Given
    drop_observations: bool


class Arguments(Reading, Commands, total=False):
    """Those that make a task."""


@overload
def from_drn(
    path: str | os.PathLike[str], *, horizon: None = None, **named: Unpack[Reading]
) -> Environment: ...
@overload
def from_drn(
    path: str | os.PathLike[str], *, horizon: SupportsIndex | str, **named: Unpack[Arguments]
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
    """The task of an MDP or a Markov chain in Storm's DRN format, with parameters or without.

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
        file = _File(str(path), parse(read_text(Path(path))), start, parameters, drop_observations)
        is_paid = horizon is None or any(
            commands.get(x) is not None for x in ("returns", "discount")
        )
        parts, commands["goal"] = file.read(commands.get("goal"), reward, is_paid)
        found = environment_of(*parts, kind=_Labelled if horizon is None else Environment)
        if isinstance(found, _Labelled):
            found.file = file
        return finished(found, horizon, commands)


@dataclass(frozen=True)
class _File:
    path: str
    document: Document
    start: object
    parameters: Given
    drop_observations: bool

    def read(
        self, goal: object, reward: object, is_paid: bool
    ) -> tuple[tuple[Repairs, Outcomes, Mapping[Label, object], list[Label], Box], object]:
        """The parts of the environment in which the goal absorbs, and the goal in its terms."""
        document, repairs = self.document, Repairs()
        if document.kind == "POMDP":
            if not self.drop_observations:
                raise InputError(
                    "this is a POMDP, and a task's policy sees the state; to let it, ask for "
                    "drop_observations=True or --drop-observations"
                )
            repairs.note("the observations are dropped, and the policy sees the state")
        states, names = Labels("state", document.states), _names(document)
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


def _names(document: Document) -> dict[str, list[object]]:
    """Each variable's value at each state, and whether the state has each label."""
    states = [*document.states.values()]
    labels = dict.fromkeys(label for state in states for label in state.labels)
    valuations = [
        {
            found[2]: spelled(found[3]) if found[3] else not found[1]
            for part in state.valuation.strip().strip("[]").split("&")
            if (found := _VARIABLE.fullmatch(part.strip()))
        }
        for state in states
    ]
    variables = {name: value for own in valuations for name, value in own.items()}
    require_within((len(labels) + len(variables)) * len(states), 50 * MOST_TRANSITIONS, "labels")
    columns: dict[str, list[object]] = {}
    for name, value in variables.items() if all(state.valuation for state in states) else ():
        # Some versions of Storm leave out the name of a truth value that is true.
        if isinstance(value, bool) or all(name in own for own in valuations):
            columns[name] = [own.get(name, True) for own in valuations]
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
    """The file's numbers and expressions. Most repeat, so each is read once."""

    def __init__(self, document: Document, repairs: Repairs) -> None:
        self._document, self._repairs = document, repairs
        self.declared, self.used = [*map(parameter_name, document.parameters)], set[str]()
        self._known: dict[str, tuple[RationalFunction, RationalFunction]] = {}
        self._rows: dict[tuple[str, ...], list[RationalFunction]] = {}

    def _read(self, text: str, line: int) -> tuple[RationalFunction, RationalFunction]:
        """As it is printed, and as it was before Storm rounded it, if that shows."""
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
        simple = Fraction(decimal).limit_denominator(
            LARGEST_DENOMINATOR // (1 + abs(int(decimal))) or 1
        )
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

    def row(self, action: Action) -> list[RationalFunction]:
        if (texts := tuple(text for _, _, text in action.moves)) not in self._rows:
            printed, meant = zip(*(self._read(text, line) for line, _, text in action.moves))
            # Where only the printed numbers sum to 1, they are what was meant.
            is_printed = sum(meant, ZERO) != ONE and sum(printed, ZERO) == ONE
            self._rows[texts] = [*printed] if is_printed else [*map(self._noted, texts)]
            self.used.update(name for function in printed for name in function.names)
        return self._rows[texts]

    def reward(self, part: State | Action, column: int | None) -> fmpq:
        if column is None or not part.rewards:
            return fmpq(0)
        if (printed := self._read(part.rewards[column], part.line)[0]).names:
            raise InputError(
                f"line {part.line}: the reward {brief(printed)} has a parameter, and only "
                "probabilities may; give it a value before the export"
            )
        return self._noted(part.rewards[column]).rational()


def _outcomes(
    document: Document, ends: set[Label], numbers: _Numbers, column: int | None, repairs: Repairs
) -> Outcomes:
    every = [action for state in document.states.values() for action in state.actions]
    require_within(sum(len(action.moves) for action in every), MOST_TRANSITIONS, "transitions")
    rows = len(document.states) * len({action.name for action in every})
    require_within(rows, 10 * MOST_TRANSITIONS, "pairs of a state and an action")
    outcomes: Outcomes = {}
    moving, renamed, spell = [], [], cache(spelled)
    for index, state in document.states.items():
        if index in ends:
            moving += [index] * any(t != index for x in state.actions for _, t, _ in x.moves)
            continue
        own = outcomes[index] = {}
        for k, action in enumerate(state.actions):
            with place(f"line {action.line}"):
                name = spell(action.name) if action.name else k
            renamed += [index] * (name in own)
            while name in own:
                name = f"{name}#{k}"
            reward = numbers.reward(state, column) + numbers.reward(action, column)
            own[name] = [(p, t, reward) for p, (_, t, _) in zip(numbers.row(action), action.moves)]
    if moving:
        repairs.note(f"the goal is made absorbing, in {listing(moving)}")
    if renamed:
        where = listing(dict.fromkeys(renamed))
        repairs.note(f"an action's name repeats in {where}, and gets its position, as in a#1")
    return outcomes


def _start(
    given: object,
    document: Document,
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
