"""Policies π(a | s, h, g) that users give: as rules, as a table or as a function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import product
from typing import Any

from flint import fmpq

from symudrl.errors import InputError, brief, place
from symudrl.models.commands import Command, Coordinates, Triple, three
from symudrl.models.distributions import Distribution, Validator, names_in
from symudrl.models.labels import fields, members
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction

# A command in which None stands for every value.
Pattern = tuple[int | None, ...]
_ROW = '{ left = "1/4", right = "3/4" }'


class Policy:
    """Uniform wherever no rule applies. Of two rules that apply, the more specific one wins.

    A function is called once for each command: at once for those in `needed`, so that its
    errors and parameters are known, and for the others when they are asked for.
    """

    def __init__(
        self, given: Any, coordinates: Coordinates, box: Box, needed: Iterable[Triple] = ()
    ) -> None:
        self._coordinates, self._validator = coordinates, Validator(box)
        share = RationalFunction.constant(fmpq(1, len(coordinates.actions)))
        self._uniform = dict.fromkeys(range(len(coordinates.actions)), share)
        self.function = cache(given) if callable(given) else None
        self._rules: dict[Pattern, Distribution] = {}
        if self.function:
            for triple in needed:
                self.row(triple)
        elif not (given is None or (isinstance(given, str) and given.lower() == "uniform")):
            for where, pattern, row in self._listed(given):
                with place(where):
                    self._add(pattern, row)
        self._masks = sorted({tuple(x is not None for x in p) for p in self._rules}, key=sum)
        self._require_unambiguous()
        self.parameters = self._validator.box
        # What a function has yet to return may hold any declared parameter, but no new one.
        self._validator.close()
        self.names = frozenset(self.parameters) if self.function else names_in(self._rules.values())

    def _listed(self, given: Any) -> Iterable[tuple[str, Any, Any]]:
        if not isinstance(given, Mapping):
            rules = members(given, f"[{{ actions = {_ROW} }}]")
            for number, rule in enumerate(rules, 1):
                with place(f"rule {number}"):
                    found = fields(rule, ["actions"], Command._fields)
                yield f"rule {number}", [*map(found.get, Command._fields)], found["actions"]
            return
        if hasattr(given, "axes"):
            if given.axes != (*Command._fields, "action"):
                raise InputError("expected a whole policy, as from run.policy(n).at(…)")
            nested: dict[Any, dict[Any, Any]] = {}
            for key, value in given.items():
                nested.setdefault(key[:3], {})[key[3]] = value
            given = nested
        if given and not any(map(_is_row, given.values())):
            yield "actions", (None, None, None), given
        else:
            yield from ((brief(key), key, row) for key, row in given.items())

    def _add(self, given: Any, row: Any) -> None:
        pattern = tuple(
            None if value is None else self._coordinates.position(axis, value)
            for axis, value in zip(Command._fields, three(given))
        )
        if pattern in self._rules:
            raise InputError("an earlier rule is for the same commands")
        self._rules[pattern] = self._checked(row)

    def _checked(self, row: Any) -> Distribution:
        actions = self._coordinates.actions
        if _is_row(row) and not isinstance(row, Mapping):
            if len(row) != len(actions):
                raise InputError(f"expected {len(actions)} probabilities, not {len(row)}")
            row = dict(zip(actions, row))
        table = actions.by_position(row, _ROW)
        return self._validator.distribution(table, lambda action: brief(actions[action]))

    def _require_unambiguous(self) -> None:
        """Where neither of two overlapping rules is more specific, a third must settle it."""
        groups: dict[tuple[bool, ...], list[Pattern]] = {mask: [] for mask in self._masks}
        for pattern in self._rules:
            groups[tuple(x is not None for x in pattern)].append(pattern)
        for first, second in product(self._masks, repeat=2):
            shared = tuple(map(min, first, second))
            if first >= second or shared in (first, second):
                continue
            partners: dict[Pattern, list[Pattern]] = {}
            for pattern in groups[second]:
                partners.setdefault(_masked(pattern, shared), []).append(pattern)
            for one in groups[first]:
                for other in partners.get(_masked(one, shared), ()):
                    both = tuple(y if x is None else x for x, y in zip(one, other))
                    if both not in self._rules and self._rules[one] != self._rules[other]:
                        where = ", ".join(f"{k} {brief(v)}" for k, v in self._named(both).items())
                        raise InputError(f"two rules disagree at {where}; add a rule for it")

    def row(self, triple: Triple) -> Distribution:
        if self.function:
            if triple not in self._rules:
                with place(self._coordinates.text(triple)):
                    given = self.function(*self._coordinates.command(triple))
                    self._rules[triple] = self._checked(given)
            return self._rules[triple]
        for mask in reversed(self._masks):
            if row := self._rules.get(_masked(triple, mask)):
                return row
        return self._uniform

    @property
    def is_uniform(self) -> bool:
        """Whether nothing but the default was given."""
        return not (self.function or self._rules)

    def _named(self, pattern: Pattern) -> dict[str, Any]:
        pairs = zip(Command._fields, pattern)
        return {axis: self._coordinates.label(axis, x) for axis, x in pairs if x is not None}

    def rules(self) -> list[dict[str, Any]]:
        """The policy in the shape of a model file. A function is tabulated."""
        rules = self._rules
        if self.function:
            rules = {triple: self.row(triple) for triple in self._coordinates.triples()}
        actions = self._coordinates.actions
        return [
            self._named(pattern) | {"actions": {actions[a]: p for a, p in row.items()}}
            for pattern, row in rules.items()
        ]

    def given(self) -> Any:
        """What builds this policy again, for the same or a larger task."""
        return self.function or self.rules()

    def rebuilt(self, change: Callable[[Any], Any]) -> Any:
        """The same with every row, a table by action, changed."""
        if not self.function:
            return [rule | {"actions": change(rule["actions"])} for rule in self.rules()]
        coordinates = self._coordinates

        def function(*command: Any) -> Any:
            row = self.row(coordinates.triple(command))
            return change({coordinates.actions[a]: p for a, p in row.items()})

        return function

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.rules(), self._coordinates, self.parameters)

    def __str__(self) -> str:
        if self.function:
            return "a function"
        if list(self._rules) == [(None, None, None)]:
            return brief(", ".join(f"{a}: {p}" for a, p in self.rules()[0]["actions"].items()))
        count = len(self._rules)
        return f"a table of {count} rule{'s' * (count > 1)}" if count else "uniform"


def _is_row(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _masked(pattern: Pattern, mask: tuple[bool, ...]) -> Pattern:
    return tuple(x if kept else None for x, kept in zip(pattern, mask))
