"""Labelled tables of answers, and sets of commands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from functools import cache, cached_property, partial
from itertools import compress, groupby, islice
from math import prod
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

from flint import fmpq

from symudrl.errors import InputError, WrongKind, brief, brief_repr, unknown
from symudrl.models.commands import Command, Coordinates, Triple
from symudrl.models.labels import Label
from symudrl.models.policy import WrittenRule
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_function
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.results import typeset
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.vectors import Enclosures
from symudrl.runtime.budget import require_within
from symudrl.runtime.escaping import escape_math
from symudrl.runtime.layout import aligned
from symudrl.runtime.sequences import Grid
from symudrl.udrl.rules import Rule

if TYPE_CHECKING:
    import numpy as np
    import typing_extensions
    from numpy.typing import DTypeLike, NDArray

    # A bare `Table` holds answers of any kind.
    Entry = typing_extensions.TypeVar("Entry", covariant=True, default=object)
else:
    Entry = TypeVar("Entry", covariant=True)

Positions = tuple[int, ...]
Member = TypeVar("Member")
ROWS_SHOWN = 60
FALLBACK_NOTE = "* the uniform fallback: no segment matches this command"
RULE_FALLBACK_NOTE = "* the uniform fallback: every weight is 0 at this command"
MOST_CELLS = 50_000_000


def fallback_note(rule: Rule) -> str:
    return FALLBACK_NOTE if rule.is_default else RULE_FALLBACK_NOTE


# The shape of a key depends on the axes, which a type checker does not know.
class Labelled(Mapping[Any, Entry]):
    """Keys are tuples of labels along `axes`, or single labels if there is one axis."""

    def __init__(
        self,
        title: str,
        coordinates: Coordinates,
        axes: tuple[str, ...],
        positions: Callable[[], Iterable[Positions]],
    ) -> None:
        self.title, self.coordinates, self.axes = title, coordinates, axes
        self._listing = positions

    @cached_property
    def _listed(self) -> Sequence[Positions]:
        return listed if isinstance(listed := self._listing(), Grid) else [*listed]

    @cached_property
    def positions(self) -> dict[Positions, int]:
        """The index of each entry, by the positions of its labels."""
        return {position: index for index, position in enumerate(self._listed)}

    def labels(self, axis: str) -> list[Label]:
        """The labels along one of `axes`, in the order that `to_numpy` uses."""
        if axis not in self.axes:
            raise unknown("axis", str(axis), self.axes)
        return [self.coordinates.label(axis, k) for k in self.coordinates.positions(axis)]

    def _entry(self, position: Positions) -> Entry:
        raise NotImplementedError

    def _key(self, position: Positions) -> Label:
        labels = tuple(map(self.coordinates.label, self.axes, position))
        return labels if len(labels) > 1 else labels[0]

    def _position(self, key: object) -> Positions:
        labels = key if len(self.axes) > 1 else (key,)
        if not isinstance(labels, tuple) or len(labels) != len(self.axes):
            raise InputError(f"expected ({', '.join(self.axes)}), not {brief_repr(key)}")
        position = tuple(map(self.coordinates.position, self.axes, labels))
        # A grid has an entry for all labels.
        if not (isinstance(self._listed, Grid) or position in self.positions):
            raise InputError(f"{self.title} has no entry at {brief(key)}")
        return position

    def __getitem__(self, key: object) -> Entry:
        return self._entry(self._position(key))

    def __contains__(self, key: object) -> bool:
        try:
            self._position(key)
        except InputError:
            return False
        return True

    def __iter__(self) -> Iterator[Any]:
        return map(self._key, self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    if not TYPE_CHECKING:

        def _refuse_arithmetic(self, other: object) -> NoReturn:
            raise WrongKind(
                "tables do not combine; combine their entries, or the arrays from .at(…).to_numpy()"
            )

        __add__ = __sub__ = __mul__ = __truediv__ = _refuse_arithmetic
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _refuse_arithmetic


class Table(Labelled[Entry]):
    """Answers by label, as a mapping: `table[state, horizon, goal, action]`.

    A key has a label for each of `axes`, and is a single label if there is one axis. `fallback`
    lists the keys whose policy is the uniform fallback. `excluded` lists where formulas are not
    shown to hold, and is None if that is not known.

    >>> Recursion(load("boundary-a")).policy(1).formula()[0, 1, 0, 0]
    (4*alpha - 4)/(alpha - 6)
    """

    def __init__(
        self,
        like: Labelled[object],
        title: str,
        answers: Sequence[object],
        marks: Sequence[bool],
        excluded: Sequence[str] | None,
        fallback_note: str = FALLBACK_NOTE,
    ) -> None:
        super().__init__(title, like.coordinates, like.axes, partial(copy, like._listed))
        self.answers, self.marks, self.excluded = answers, marks, excluded
        self.fallback_note = fallback_note

    def as_policy(self) -> list[WrittenRule]:
        """The rules that make this table the initial policy of a recursion."""
        if self.axes != (*Command._fields, "action"):
            raise InputError("expected a whole policy, as from run.policy(n).at(…)")
        if self.excluded is None:
            raise InputError("these formulas were stored without their excluded points; ask again")
        rows: dict[Positions, dict[str, object]] = {}
        for position, answer in zip(self._listed, self.answers):
            if isinstance(answer, Piecewise) and not answer.breaks:
                answer = answer.pieces[0]
            action = self.coordinates.actions.texts[position[3]]
            rows.setdefault(position[:3], {})[action] = answer
        rules = [
            WrittenRule(
                zip(self.axes, map(self.coordinates.text_of, self.axes, triple)), actions=row
            )
            for triple, row in rows.items()
        ]
        return [*rules, WrittenRule(excluded=[*map(polynomial_of, self.excluded)])]

    @overload
    def to_numpy(self) -> NDArray[np.float64]: ...
    @overload
    def to_numpy(self, dtype: DTypeLike) -> np.ndarray: ...
    def to_numpy(self, dtype: DTypeLike = float) -> np.ndarray:
        """An array with one dimension for each of `axes`, ordered as `labels(axis)`.

        Floats are rounded, and are NaN where there is no entry. With `dtype=object` the answers
        stay as they are, and None stands for no entry.

        >>> Recursion(load("bandit")).policy(0, 0, 1, 0).at(alpha=0).to_numpy()
        array([0.5, 0.5])
        """
        import numpy as np

        if (kind := np.dtype(dtype).kind) not in "fO":
            raise InputError(f"a table becomes floats or objects, not {np.dtype(dtype)}")
        ranges = [self.coordinates.positions(axis) for axis in self.axes]
        require_within(prod(map(len, ranges)), MOST_CELLS, "cells in one array")
        entries: Iterable[object] = map(to_sympy if kind == "O" else _float, self.answers)
        if kind == "f" and isinstance(self.answers, Enclosures):
            entries = self.answers.floats()
        flat, shape = np.fromiter(entries, dtype, len(self)), [*map(len, ranges)]
        if isinstance(self._listed, Grid):
            return flat.reshape(shape)
        array = np.full(shape, None if kind == "O" else np.nan, dtype)
        indices = np.array(self._listed, int).reshape(-1, len(shape)) - [x.start for x in ranges]
        array[tuple(indices.T)] = flat
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return self.to_numpy(float if dtype is None else dtype)

    def notes(self) -> list[str]:
        """What a reader of the entries must know."""
        return ([self.fallback_note] if any(self.marks) else []) + excluded_note(self.excluded)

    def _entry(self, position: Positions) -> Entry:
        listed = self._listed
        index = listed.index_of(position) if isinstance(listed, Grid) else self.positions[position]
        entry: Entry = to_sympy(self.answers[index])
        return entry

    @property
    def fallback(self) -> list[Label]:
        """The keys whose policy is the uniform fallback."""
        return [*map(self._key, compress(self._listed, self.marks))]

    def grid(
        self, text: Callable[[object], str] = str, label: Callable[[str], str] = str
    ) -> tuple[list[str], Iterator[list[str]]]:
        """A header and rows of text. The actions, if they vary with more, stand side by side."""
        across = len(self.axes) > 1 and self.axes[-1] == "action"
        axes = self.axes[:-1] if across else self.axes

        def rows() -> Iterator[list[str]]:
            entries = zip(self._listed, self.answers, self.marks)
            for first, group in groupby(entries, lambda x: x[0][: len(axes)]):
                # An action that a state lacks may have no entry.
                cells = ["-"] * (len(self.coordinates.actions) if across else 1)
                for position, answer, is_marked in group:
                    mark = "*" if is_marked else ""
                    cells[position[-1] if across else 0] = text(answer) + mark
                yield [*map(label, map(self.coordinates.text_of, axes, first)), *cells]

        columns = [f"action {a}" for a in self.coordinates.actions.texts] if across else ["value"]
        return [*axes, *columns], rows()

    def _text(self, most: int | None) -> str:
        header, rows = self.grid()
        text = [line.rstrip() for line in aligned([header, *islice(rows, most)], widest=40)]
        return "\n".join([self.title, *text, *self._footer(rows)])

    def _footer(self, hidden: Iterator[list[str]]) -> list[str]:
        more = [f"… print() shows all {len(self):,} entries"] if next(hidden, None) else []
        return more + self.notes()

    def __str__(self) -> str:
        return self._text(None)

    def __repr__(self) -> str:
        return self._text(ROWS_SHOWN)

    def _repr_latex_(self) -> str | None:
        header, rows = self.grid(typeset.math_of, escape_math)
        lines = [[*map(escape_math, header)], *islice(rows, ROWS_SHOWN)]
        body = typeset.array(lines, has_header=True)
        return typeset.displayed(body, *map(escape_math, self._footer(rows)), above=self.title)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return len(self) == len(other) and all(k in self and self[k] == other[k] for k in other)


def key_texts(table: Table) -> Iterator[list[str]]:
    """Yield the texts of the labels in each key, in order."""
    text_of = cache(table.coordinates.text_of)
    return ([*map(text_of, table.axes, position)] for position in table._listed)


def _float(answer: object) -> float:
    if isinstance(answer, fmpq):
        return int(answer.p) / int(answer.q)
    if isinstance(answer, Enclosure):
        return float(answer)
    if not getattr(number := to_sympy(answer), "is_number", False):
        raise InputError(
            f"{brief(answer)} is not a number; ask `at` or `enclose`, or use to_numpy(dtype=object)"
        )
    return float(number)


class CommandSet(Set[Command]):
    """Commands (state, horizon, goal), in order. Membership follows the labels' text."""

    def __init__(self, coordinates: Coordinates, triples: Iterable[Triple]) -> None:
        self._coordinates = coordinates
        self.triples = dict.fromkeys(sorted(triples))

    @classmethod
    def _from_iterable(cls, commands: Iterable[Member]) -> frozenset[Member]:
        return frozenset(commands)

    def __contains__(self, command: object) -> bool:
        try:
            return self._coordinates.triple(command) in self.triples
        except InputError:
            return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Set) and len(self) == len(other) and self >= other

    def __iter__(self) -> Iterator[Command]:
        return map(self._coordinates.command, self.triples)

    def __len__(self) -> int:
        return len(self.triples)

    def __repr__(self) -> str:
        shown = [repr(tuple(command)) for command in islice(self, ROWS_SHOWN)]
        return "{" + ", ".join([*shown, "…"] if len(self) > ROWS_SHOWN else shown) + "}"


def polynomial_of(text: str) -> RationalFunction:
    """Read an excluded point, such as "alpha = 0", as a polynomial that vanishes there."""
    if root := re.fullmatch(r"(\w+) = CRootOf\((.*), \d+\)", text):
        return to_function(root[2]).substitute({"x": to_function(root[1])})
    left, _, right = text.partition("=")
    return to_function(left) - to_function(right)


def excluded_note(excluded: Sequence[str] | None) -> list[str]:
    if excluded is None:
        return ["a formula holds only off its excluded points, which were not given"]
    return [f"excluded: {', '.join(excluded)}"] if excluded else []
