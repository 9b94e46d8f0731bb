"""Decide comparisons of polynomials in unknown distributions, or find a point where one fails.

An identity holds if the difference of its sides expands to 0, once each distribution's sum is 1.
An inequality holds if that difference has non-negative coefficients (`polya.py`), perhaps apart
from squares. So p·q ≤ 1/4 on p + q = 1, since 1/4 − p·q = (p − 1/2)². Otherwise seeded points are
tried.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from symudrl.errors import InputError, Undecided, brief
from symudrl.numbers.systems.polynomials import (
    FEW_TERMS,
    Comparison,
    Form,
    Polynomial,
    Simplices,
    members,
    value_at,
)
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence
from symudrl.provers.identities.polya import is_evident, is_nonnegative
from symudrl.provers.scopes import Scope
from symudrl.provers.statements import read_statement
from symudrl.provers.verdicts import FLINT, Recheck, written_proof
from symudrl.runtime.budget import RAISE_IT, meter
from symudrl.runtime.plurals import counted

TRIALS = 200
# A proof is tested on its first comparisons, until their sides have had so many terms.
SPOT_TERMS = 3000
DEFINED = "no divisor is 0"
HOLDS = {"==": eq, "<=": le, "<": lt, ">=": ge, ">": gt}

SampleRows = dict[Hashable, list[fmpq]]
Sides = tuple[fmpq, fmpq]


def _comparisons_in(statement: object) -> Iterator[Comparison]:
    return read_statement(statement, Comparison, "a comparison of polynomials")


def _sides_at(comparison: Comparison, point: SampleRows) -> Sides | None:
    """Return the values of both sides, or None if one of them is undefined."""
    space = comparison.left.space
    entries = [p for key in space.keys for p in point[key]] or [fmpq(0)]
    left, right = value_at(comparison.left, entries), value_at(comparison.right, entries)
    return None if left is None or right is None else (left, right)


def _spots(space: Simplices) -> Iterator[SampleRows]:
    """Give an inner point, and the corners at which each row has its first or its last entry."""
    for weigh in (lambda k, size: k + 1), (lambda k, size: k == 0), (lambda k, size: k == size - 1):
        rows = ([int(weigh(k, len(span))) for k in range(len(span))] for span in space.spans)
        yield {key: [fmpq(x, sum(row)) for x in row] for key, row in zip(space.keys, rows)}


def _rechecks(proved: list[Comparison], on_numbers: object, point: SampleRows) -> Iterator[Recheck]:
    """Test the comparisons that are defined at the point against those from its numbers."""
    for number, (comparison, again) in enumerate(zip(proved, _comparisons_in(on_numbers)), 1):
        if sides := _sides_at(comparison, point):
            holds = sides == _sides_at(again, point) and HOLDS[again.symbol](*sides)
            yield Recheck(again.text or f"comparison {number}", holds)


class FailedComparison(NamedTuple):
    """A point at which a comparison fails, and whether it fails on the plain numbers too."""

    text: str
    point: SampleRows
    recheck: Recheck


class Comparer:
    """Decides comparisons, and counts how. One that is left open hides no later failure."""

    def __init__(self) -> None:
        self._identities = self._inequalities = 0
        self._has_quotients = self._has_squares = False
        self._first_undecided = ""
        self._rechecks: list[Recheck] = []
        # All statements share one allowance, so the small tasks that come first get the tests.
        self._terms_to_test = SPOT_TERMS

    def first_failure(
        self,
        given: object,
        space: Simplices,
        on_numbers: Callable[[SampleRows], object],
        where: str = "",
    ) -> FailedComparison | None:
        """Decide each comparison, count those that are proved, and return the first that fails.

        `on_numbers` makes the statement again from a point's plain numbers, as a second opinion.
        """
        to_test = []
        for number, comparison in enumerate(_comparisons_in(given)):
            left, right = comparison.left, comparison.right
            if self._terms_to_test > 0:
                to_test.append(comparison)
                self._terms_to_test -= 1 + len(left.top) + len(right.top)
            text = comparison.text or f"Comparison {number + 1}"
            if self._is_proved(comparison, text):
                self._identities += comparison.symbol == "=="
                self._inequalities += comparison.symbol != "=="
                self._has_quotients |= not (left.bottom.is_one() and right.bottom.is_one())
            elif counterexample := _counterexample(comparison):
                point, sides = counterexample
                again = next(islice(_comparisons_in(on_numbers(point)), number, None), None)
                agrees = again is not None and _sides_at(again, point) == sides
                failure = f"{text} fails: the sides are {brief(sides[0])} and {brief(sides[1])}."
                return FailedComparison(failure, point, Recheck.of_failure(text, agrees))
            else:
                self._first_undecided = self._first_undecided or f"{text}{where}"
        if to_test and not self._first_undecided:
            for point in _spots(space):
                self._rechecks += _rechecks(to_test, on_numbers(point), point)
        return None

    def proof(self, claimed: str, scope: Scope, *trusts: str) -> Evidence:
        """Give the evidence that all comparisons hold, unless one was left open."""
        if self._first_undecided:
            cause = "its coefficients do not show it, and no counterexample was found"
            raise Undecided(f"{self._first_undecided}: {cause}; {RAISE_IT}")
        methods = {}
        if self._identities:
            methods["expanding"] = counted(self._identities, "identity", "identities")
        if self._inequalities:
            method = "non-negative coefficients" + (" and squares" if self._has_squares else "")
            methods[method] = counted(self._inequalities, "inequality", "inequalities")
        if not methods:
            raise InputError("the statement gives no comparison to prove")
        if self._has_quotients:
            claimed += f", wherever {DEFINED}"
            scope = replace(scope, premises=(*scope.premises, DEFINED))
        return verdicts.proof(
            f"{claimed}: {', and '.join(f'{what} by {how}' for how, what in methods.items())}.",
            method=" and ".join(methods),
            trusts=[FLINT, written_proof("identities"), *trusts],
            scope=scope,
            rechecks=self._rechecks,
        )

    def _is_proved(self, comparison: Comparison, text: str) -> bool:
        """Try in turn squares, expansion, the hint from `using`, coefficients and factors."""
        large, small, symbol = comparison.left, comparison.right, comparison.symbol
        if "<" in symbol:
            large, small = small, large
        space, rows = large.space, large.rows | small.rows
        if not all(_is_somewhere_defined(side) for side in (large, small)):
            raise InputError(f"{text} divides by something that is always 0, so it says nothing")
        strictly = "=" not in symbol
        if large.form is Form.SQUARES and symbol != "==" and not small.rows:
            bound = value_at(small, [fmpq(0)] * space.size)
            if bound is not None and (bound < 0 if strictly else bound <= 0):
                self._has_squares = True
                return True
        top, bottom = _difference(large, small)
        if symbol == "==":
            return space.reduced(top, rows).is_zero()
        is_shown = partial(_is_shown_nonnegative, space)
        # From here on, `top` has the sign of the difference.
        if not (min(large.form, small.form) is Form.PLAIN or is_shown(bottom, rows)):
            top = -top if is_shown(-bottom, rows) else space.product(top, bottom)
        if (slack := comparison.slack) is not None and slack.bottom.is_one():
            rest = space.reduced(top - slack.top, rows | slack.rows)
            slack_is_nonnegative = slack.form > Form.ANY or is_shown(slack.top, slack.rows)
            if slack_is_nonnegative and is_shown(rest, rows | slack.rows, strictly):
                self._has_squares |= slack.form is Form.SQUARES
                return True
        if is_shown(top, rows, strictly):
            return True
        if not strictly and _is_square_times_nonnegative(space, top, rows):
            self._has_squares = True
            return True
        return False


def _is_square_times_nonnegative(space: Simplices, polynomial: fmpq_mpoly, rows: int) -> bool:
    for candidate in polynomial, space.reduced(polynomial, rows):
        if 1 < len(candidate) <= FEW_TERMS:
            content, factors = candidate.factor_squarefree()
            rest = math.prod((x for x, power in factors if power % 2), start=content * space.unit)
            if any(power > 1 for _, power in factors) and _is_shown_nonnegative(space, rest, rows):
                return True
    return False


def _is_somewhere_defined(side: Polynomial) -> bool:
    divisor = side.bottom if side.form is Form.PLAIN else side.space.reduced(side.bottom, side.rows)
    return not divisor.is_zero()


def _difference(left: Polynomial, right: Polynomial) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """Return left − right as a fraction, over one of the divisors if the other divides it."""
    space, a, b, c, d = left.space, left.top, left.bottom, right.top, right.bottom
    if b is d or b == d:
        return a - c, b
    if len(b) < len(d):
        top, bottom = _difference(right, left)
        return -top, bottom
    factor, remainder = divmod(b, d)
    if remainder.is_zero():
        return a - space.product(c, factor), b
    return space.product(a, d) - space.product(c, b), space.product(b, d)


def _is_shown_nonnegative(
    space: Simplices, polynomial: fmpq_mpoly, rows: int, strictly: bool = False
) -> bool:
    if is_evident(polynomial, strictly):
        return True
    reduced = space.reduced(polynomial, rows)
    shorter = min(reduced, polynomial, key=len)
    return is_evident(reduced, strictly) or is_nonnegative(shorter, space.spans, strictly)


def _counterexample(comparison: Comparison) -> tuple[SampleRows, Sides] | None:
    """Try the centre, and then seeded points with ever longer fractions, on faces too."""
    left, right, rng = comparison.left, comparison.right, random.Random(0)
    space, moving = left.space, set(members(left.rows | right.rows))
    for trial in range(max(1, int(min(TRIALS * meter().budget, 1e6)))):
        point: SampleRows = {}
        for row, (key, span) in enumerate(zip(space.keys, space.spans)):
            weights = [1] * len(span)
            if trial and row in moving:
                weights = [rng.randint(1, 2 + trial) if trial % 2 else 0 for _ in span]
                weights[rng.randrange(len(span))] += 1 if trial % 4 < 3 else trial**2
            point[key] = [fmpq(weight, sum(weights)) for weight in weights]
        if (sides := _sides_at(comparison, point)) and not HOLDS[comparison.symbol](*sides):
            return point, sides
    return None
