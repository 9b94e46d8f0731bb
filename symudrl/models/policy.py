"""Policies π(a | s, h, g) that users give: as rules, as a table or as a function."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import product
from typing import NamedTuple, Protocol, runtime_checkable

from flint import fmpq

from symudrl.errors import InputError, TooLarge, Undecided, brief, place
from symudrl.models.commands import MOST_COMMANDS, Command, Coordinates, Triple, three
from symudrl.models.distributions import Distribution, Validator, names_in, substituted
from symudrl.models.labels import Label, Labels, as_given
from symudrl.models.reading import fields, members
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.parsing import to_function
from symudrl.runtime.budget import RAISE_IT, meter
from symudrl.runtime.plurals import counted

# A command in which None stands for every value.
Selector = tuple[int | None, ...]
WrittenRule = dict[str, object]
_ROW = '{ left = "1/4", right = "3/4" }'


class Named(NamedTuple):
    """A label as the user gave it, with its text."""

    label: Label
    text: str


# A state and a goal, with the horizons at which the policy is wanted.
Wanted = tuple[Named, Iterable[int], Named]


class FixedRows(ABC):
    """Rows by command that are the same whenever they are asked for."""

    @abstractmethod
    def row(self, state: Named, horizon: int, goal: Named) -> object: ...

    def covering(self, wanted: Iterable[Wanted]) -> FixedRows:
        """The same policy, with a row for each of these commands too."""
        return self


class RecordedCall(FixedRows):
    """What a function returned, or raised. An error counts only where its row is needed."""

    def __init__(self, function: Callable[[Label, int, Label], object]) -> None:
        self._function = function
        self._rows: dict[tuple[str, str], dict[int, object]] = {}
        self._labels: dict[tuple[str, str], tuple[Label, Label]] = {}
        self._distinct: dict[object, object] = {}

    def _asked(self, state: Label, horizon: int, goal: Label) -> object:
        try:
            row = self._function(state, horizon, goal)
        except Exception as error:
            return error
        return self._copied(row)

    def _copied(self, row: object) -> object:
        """Equal rows are kept once. Types count, as 0.1 and Fraction(0.1) are read differently."""
        if isinstance(row, str) or not (isinstance(row, Sized) and isinstance(row, Iterable)):
            return row
        copy = dict(row) if isinstance(row, Mapping) else tuple(row)
        parts = (*copy, *copy.values()) if isinstance(copy, dict) else copy
        try:
            return self._distinct.setdefault((type(copy), *parts, *map(type, parts)), copy)
        except TypeError:
            return copy

    def covering(self, wanted: Iterable[Wanted]) -> RecordedCall:
        larger = self
        for state, horizons, goal in wanted:
            known = larger._rows.get(pair := (state.text, goal.text), {})
            if missing := [horizon for horizon in horizons if horizon not in known]:
                larger = self._unchanged() if larger is self else larger
                larger._labels.setdefault(pair, (state.label, goal.label))
                larger._rows.setdefault(pair, {}).update(
                    (h, larger._asked(state.label, h, goal.label)) for h in missing
                )
        return larger

    def _unchanged(self) -> RecordedCall:
        """A copy that may ask the function more, once it has given its old answers again."""
        copy = RecordedCall(self._function)
        for pair, (state, goal) in self._labels.items():
            for horizon, row in self._rows[pair].items():
                if not isinstance(row, Exception) and copy._asked(state, horizon, goal) != row:
                    raise InputError(
                        f"the function has changed since it was given, at state {brief(pair[0])}, "
                        f"horizon {horizon}, goal {brief(pair[1])}, and there are new commands "
                        "to ask it for; give `initial` again"
                    )
        copy._labels = dict(self._labels)
        copy._rows = {pair: dict(rows) for pair, rows in self._rows.items()}
        return copy

    def row(self, state: Named, horizon: int, goal: Named) -> object:
        rows = self._rows.get((state.text, goal.text), {})
        if horizon not in rows:
            raise TooLarge(
                "the task has so many commands that the function was asked only for those that "
                f"can occur; give a table, or, where the function is given, {RAISE_IT}"
            )
        if isinstance(row := rows[horizon], Exception):
            raise row
        return row


@runtime_checkable
class AnswerTable(Protocol):
    """A table of answers, as a question about a whole policy gives."""

    axes: tuple[str, ...]

    def as_policy(self) -> list[WrittenRule]: ...


@dataclass(frozen=True)
class Function:
    """A function for π_0 as transforms have left it.

    `origins` maps a new state to the one that it acts as, and `fixed` lists values to put in.
    """

    rows: FixedRows
    origins: Mapping[str, Named] | None = None
    fixed: tuple[Values, ...] = ()

    def origin(self, state: Named) -> Named:
        return self.origins.get(state.text, state) if self.origins else state


def _named(labels: Labels, position: int) -> Named:
    return Named(as_given(labels[position]), labels.texts[position])


class Policy:
    """Uniform wherever no rule applies. Of two rules that apply, the more specific one wins.

    A function is asked for every command at once. Its rows are checked at once for the commands
    in `needed`, so that its errors and parameters are known, and elsewhere when they are used.
    `excluded` holds the polynomials at whose zeros a policy that is a formula does not hold.
    """

    def __init__(
        self, given: object, coordinates: Coordinates, box: Box, needed: Iterable[Triple] = ()
    ) -> None:
        self._coordinates, self._validator = coordinates, Validator(box)
        self._rules: dict[Selector, Distribution] = {}
        self._function: Function | None = None
        self.excluded: list[RationalFunction] = []
        if isinstance(given, Function | FixedRows) or callable(given):
            needed = list(needed)
            self._function = self._asked(given, needed)
        elif not (given is None or (isinstance(given, str) and given.lower() == "uniform")):
            for where, selector, row in self._listed(given):
                with place(where):
                    self._add(selector, row)
        self._masks = sorted({tuple(x is not None for x in p) for p in self._rules}, key=sum)
        self._tells_apart = any(any(mask[1:]) for mask in self._masks)
        self._require_unambiguous()
        for triple in needed if self._function or (self._rules and coordinates.available) else ():
            self.row(triple)
        self.parameters = self._validator.box
        # A row that has yet to be checked may hold any declared parameter, but no new one.
        self._validator.close()
        used = names_in([*self._rules.values(), dict(enumerate(self.excluded))])
        self.names = frozenset(self.parameters) if self._function else used

    def _asked(
        self, given: Function | FixedRows | Callable[..., object], needed: list[Triple]
    ) -> Function:
        if not isinstance(given, Function):
            given = Function(given if isinstance(given, FixedRows) else RecordedCall(given))
        states, goals = self._coordinates.states, self._coordinates.goals
        horizons = self._coordinates.positions("horizon")

        def wanted() -> Iterator[Wanted]:
            if len(states) * len(horizons) * len(goals) <= MOST_COMMANDS * meter().budget:
                for s, g in product(range(len(states)), range(len(goals))):
                    yield given.origin(_named(states, s)), horizons, _named(goals, g)
            else:
                for s, h, g in needed:
                    yield given.origin(_named(states, s)), [h], _named(goals, g)

        return replace(given, rows=given.rows.covering(wanted()))

    def _listed(self, given: object) -> Iterator[tuple[str, object, object]]:
        if isinstance(given, AnswerTable):
            given = given.as_policy()
        if not isinstance(given, Mapping):
            for number, rule in enumerate(members(given, f"[{{ actions = {_ROW} }}]"), 1):
                with place(f"rule {number}"):
                    if isinstance(rule, Mapping) and [*map(str.lower, rule)] == ["excluded"]:
                        self._exclude(*rule.values())
                        continue
                    named = fields(rule, ["actions"], Command._fields)
                yield f"rule {number}", [*map(named.get, Command._fields)], named["actions"]
        elif given and not any(map(_is_row, given.values())):
            yield "actions", (None, None, None), given
        else:
            yield from ((brief(key), key, row) for key, row in given.items())

    def _exclude(self, polynomials: object) -> None:
        for polynomial in map(to_function, members(polynomials, '["alpha", "1 - alpha"]')):
            self._validator.admit(polynomial)
            self._validator.box.require_declared(polynomial)
            if polynomial.names or polynomial.is_zero():
                self.excluded.append(polynomial)
        self.require_valid(RationalFunction.is_zero)

    def require_valid(self, vanishes: Callable[[RationalFunction], bool]) -> None:
        """Refuse a point at which π_0 is a formula that does not hold."""
        for polynomial in filter(vanishes, self.excluded):
            where = f"where {brief(polynomial)} = 0" if polynomial.names else "at this point"
            raise Undecided(
                f"the initial policy is a formula that is excluded {where}; give the policy that "
                "`at` answers there"
            )

    def _add(self, given: object, row: object) -> None:
        selector = tuple(
            None if value is None else self._coordinates.position(axis, value)
            for axis, value in zip(Command._fields, three(given))
        )
        if selector in self._rules:
            raise InputError("an earlier rule is for the same commands")
        self._rules[selector] = self._checked(row)

    def _checked(self, row: object, fixed: Iterable[Values] = ()) -> Distribution:
        actions = self._coordinates.actions
        if isinstance(row, Sized) and not isinstance(row, Mapping | str):
            if len(row) != len(actions):
                raise InputError(f"expected {len(actions)} probabilities, not {len(row)}")
            row = dict(zip(actions.texts, members(row, "[0.25, 0.75]")))
        table = actions.by_position(row, _ROW)
        if fixed:
            table = {**reduce(substituted, fixed, {a: to_function(p) for a, p in table.items()})}
        return self._validator.distribution(table, lambda action: brief(actions.texts[action]))

    def _require_unambiguous(self) -> None:
        """Where neither of two overlapping rules is more specific, a third must settle it."""
        groups: dict[tuple[bool, ...], list[Selector]] = {mask: [] for mask in self._masks}
        for selector in self._rules:
            groups[tuple(x is not None for x in selector)].append(selector)
        for first, second in product(self._masks, repeat=2):
            shared = tuple(map(min, first, second))
            if first >= second or shared in (first, second):
                continue
            partners: dict[Selector, list[Selector]] = {}
            for selector in groups[second]:
                partners.setdefault(_masked(selector, shared), []).append(selector)
            for one in groups[first]:
                for other in partners.get(_masked(one, shared), ()):
                    both = tuple(y if x is None else x for x, y in zip(one, other))
                    if both not in self._rules and self._rules[one] != self._rules[other]:
                        where = ", ".join(f"{k} {brief(v)}" for k, v in self._where(both).items())
                        raise InputError(f"two rules disagree at {where}; add a rule for it")

    def key(self, triple: Triple) -> tuple[int, ...]:
        """Commands with equal keys have the same state and the same row."""
        return triple if self._function or self._tells_apart else triple[:1]

    def row(self, triple: Triple) -> Distribution:
        row = self._given_row(triple)
        if self._coordinates.available:
            with place(self._coordinates.text(triple)):
                for action in row:
                    self._coordinates.require_action(triple[0], action)
        return row

    def _given_row(self, triple: Triple) -> Distribution:
        if function := self._function:
            if triple not in self._rules:
                (s, horizon, g), coordinates = triple, self._coordinates
                state, goal = _named(coordinates.states, s), _named(coordinates.goals, g)
                with place(coordinates.text(triple)):
                    given = function.rows.row(function.origin(state), horizon, goal)
                    self._rules[triple] = self._checked(given, function.fixed)
            return self._rules[triple]
        for mask in reversed(self._masks):
            if row := self._rules.get(_masked(triple, mask)):
                return row
        return _uniform(self._coordinates.actions_at(triple[0]))

    @property
    def is_uniform(self) -> bool:
        """Whether nothing but the default was given."""
        return not (self._function or self._rules)

    def _where(self, selector: Selector) -> WrittenRule:
        pairs = zip(Command._fields, selector)
        return {
            axis: x if axis == "horizon" else self._coordinates.text_of(axis, x)
            for axis, x in pairs
            if x is not None
        }

    def rules(self, fixed: Values | None = None) -> list[WrittenRule]:
        """The policy in the shape of a model file, with any values in. A function is tabulated."""
        rules, actions = self._rules, self._coordinates.actions.texts
        if self._function:
            rules = {triple: self.row(triple) for triple in self._coordinates.triples()}
        listed = [
            self._where(selector)
            | {"actions": {actions[a]: p for a, p in substituted(row, fixed or {}).items()}}
            for selector, row in rules.items()
        ]
        excluded = [polynomial.substitute(fixed or {}) for polynomial in self.excluded]
        return [*listed, {"excluded": excluded}] if excluded else listed

    def given(self) -> object:
        """Return the `initial` that builds this policy again, for the same or a larger task."""
        return self._function or self.rules()

    def substituted(self, fixed: Values) -> object:
        """Return the `initial` that builds this policy with these parameters fixed."""
        if function := self._function:
            return replace(function, fixed=(*function.fixed, fixed))
        return self.rules(fixed)

    def inherited(self, origins: Mapping[str, int]) -> object:
        """Return the `initial` for new states, each of which acts as its origin among the old."""
        states = self._coordinates.states
        if function := self._function:
            named = {new: function.origin(_named(states, old)) for new, old in origins.items()}
            return replace(function, origins=named)
        heirs: dict[object, list[str]] = {}
        for new, old in origins.items():
            heirs.setdefault(states.texts[old], []).append(new)
        rules: list[WrittenRule] = []
        for rule in self.rules():
            if "state" in rule:
                rules += [rule | {"state": state} for state in heirs.get(rule["state"], [])]
            else:
                rules.append(rule)
        return rules

    def __reduce__(self) -> tuple[object, ...]:
        return Policy, (self.rules(), self._coordinates, self.parameters)

    def __str__(self) -> str:
        if self._function:
            return "a function"
        if list(self._rules) == [(None, None, None)]:
            actions, (row,) = self._coordinates.actions.texts, self._rules.values()
            return brief(", ".join(f"{actions[a]}: {p}" for a, p in row.items()))
        # Stored sweeps and certificates hold this text, and have no comma in the number.
        rules = counted(len(self._rules), "rule", separator="")
        return f"a table of {rules}" if self._rules else "uniform"


@lru_cache(maxsize=256)
def _uniform(actions: Sequence[int]) -> Distribution:
    return dict.fromkeys(actions, RationalFunction.constant(fmpq(1, len(actions))))


def _is_row(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str)


def _masked(selector: Selector, mask: tuple[bool, ...]) -> Selector:
    return tuple(x if kept else None for x, kept in zip(selector, mask))
