"""Probability distributions whose entries are rational functions on a box."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from flint import fmpq

from symudrl.errors import InputError, SymudrlError, brief, place
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.parsing import to_function
from symudrl.numbers.signs import require_nonnegative

Key = TypeVar("Key")
# Entries that are identically zero are left out.
Distribution = Mapping[int, RationalFunction]


class Validator:
    """Checks the distributions of one model. Most entries repeat, so each is checked once."""

    def __init__(self, box: Box) -> None:
        self.box = box
        # A model that declares no parameters may still use alpha, in [0, 1].
        self._implicit = not box
        self._entries: set[RationalFunction] = set()
        self._sums: set[tuple[RationalFunction, ...]] = set()

    def close(self) -> None:
        """Admit no further parameter."""
        self._implicit = False

    def admit(self, function: RationalFunction) -> None:
        if self._implicit and "alpha" in function.names:
            self.box = self.box.including(["alpha"])

    def entry(self, value: object) -> RationalFunction:
        function = to_function(value)
        if function not in self._entries:
            self.admit(function)
            require_nonnegative(function, self.box)
            self._entries.add(function)
        return function

    def distribution(
        self, table: Mapping[Key, object], name: Callable[[Key], str]
    ) -> dict[Key, RationalFunction]:
        result = {}
        for key, value in table.items():
            try:
                function = self.entry(value)
            except SymudrlError:
                # To name every key beforehand would cost more than the check.
                with place(name(key)):
                    raise
            if not function.is_zero():
                result[key] = function
        if (terms := tuple(result.values())) not in self._sums:
            # Numbers add far more quickly as fractions than as functions.
            counted = Counter(terms).items()
            number = sum((term.rational() * k for term, k in counted if not term.names), fmpq(0))
            multiples = (term * RationalFunction.constant(k) for term, k in counted if term.names)
            total = sum(multiples, RationalFunction.constant(number))
            if total != ONE:
                hint = ""
                if not total.names and abs(total.rational() - 1) * 50 < 1:
                    hint = '; decimals are exact, so write a third as "1/3"'
                raise InputError(f"the probabilities sum to {brief(total)}, not 1{hint}")
            self._sums.add(terms)
        return result


def substituted(row: Mapping[Key, RationalFunction], values: Values) -> dict[Key, RationalFunction]:
    pairs = ((key, entry.substitute(values)) for key, entry in row.items())
    return {key: entry for key, entry in pairs if not entry.is_zero()}


def names_in(rows: Iterable[Mapping[Key, RationalFunction]]) -> frozenset[str]:
    return frozenset(name for row in rows for entry in row.values() for name in entry.names)


def collected(pairs: Iterable[tuple[Key, RationalFunction]]) -> dict[Key, RationalFunction]:
    """Add up the probabilities of equal keys, and leave out the zeros."""
    sums: dict[Key, RationalFunction] = {}
    for key, probability in pairs:
        if not probability.is_zero():
            sums[key] = sums[key] + probability if key in sums else probability
    return sums
