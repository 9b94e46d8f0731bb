"""Decide comparisons of polynomials in unknown distributions, or find a point where one fails."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from flint import fmpq, fmpq_mpoly

from symudrl.errors import InputError, Undecided, brief, brief_repr
from symudrl.numbers.parsing import to_count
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
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.identities.polya import is_evident, is_nonnegative
from symudrl.provers.scopes import Scope, counted, metered_by_effort
from symudrl.provers.statements import read_statement
from symudrl.provers.verdicts import FLINT, Recheck, written_proof
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import RAISE_IT, meter

TRIALS = 200
# A proof is tested on its first comparisons, until their sides have had so many terms.
SPOT_TERMS = 3000
BY_POINTS = "a search of seeded points"
DEFINED = "no divisor is 0"
# The budget of polynomials is one of memory, which no effort adds to the machine.
MOST_EFFORT = 2
HOLDS = {
    "==": operator.eq,
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}

Point = dict[Hashable, list[fmpq]]


def comparisons_in(statement: object) -> Iterator[Comparison]:
    """The comparisons of a statement, as `read_statement` finds them."""
    return read_statement(statement, Comparison, "a comparison of polynomials")


Sides = tuple[fmpq, fmpq]


def sides_at(comparison: Comparison, point: Point) -> Sides | None:
    """The values of both sides, or None if one of them is undefined."""
    space = comparison.left.space
    entries = [p for key in space.keys for p in point[key]] or [fmpq(0)]
    left, right = value_at(comparison.left, entries), value_at(comparison.right, entries)
    return None if left is None or right is None else (left, right)


def _spots(space: Simplices) -> Iterator[Point]:
    """An inner point, and the two corners at which each row has its first or its last entry."""
    for weigh in (lambda k, size: k + 1), (lambda k, size: k == 0), (lambda k, size: k == size - 1):
        rows = ([int(weigh(k, len(span))) for k in range(len(span))] for span in space.spans)
        yield {key: [fmpq(x, sum(row)) for x in row] for key, row in zip(space.keys, rows)}


@dataclass(frozen=True)
class FailedComparison:
    """The comparison with this number, counted from 0, fails at the point."""

    number: int
    text: str
    point: Point
    sides: Sides

    def recheck(self, on_numbers: object) -> Recheck:
        """It is confirmed if the statement, made from the point's numbers, has the same sides."""
        again = next(islice(comparisons_in(on_numbers), self.number, None), None)
        is_confirmed = again is not None and sides_at(again, self.point) == self.sides
        return Recheck.of_failure(self.text, is_confirmed)

    def __str__(self) -> str:
        return "{} fails: the sides are {} and {}.".format(self.text, *map(brief, self.sides))


class Tally:
    """Decides comparisons, and counts how. One that is left open hides no later failure."""

    def __init__(self) -> None:
        self.identities = self.inequalities = 0
        self.has_quotients = self.has_squares = False
        self.first_undecided: str | None = None
        # The first comparisons of the last statement, for `spot_checks`. All statements share one
        # allowance of terms, so the small tasks that come first get the tests.
        self._kept: list[Comparison] = []
        self._terms_left = SPOT_TERMS

    def first_failure(self, given: object, where: str = "") -> FailedComparison | None:
        """Decide each comparison, count those that are proved, and return the first that fails."""
        self._kept = []
        for number, comparison in enumerate(comparisons_in(given)):
            if self._terms_left > 0:
                self._kept.append(comparison)
                self._terms_left -= 1 + len(comparison.left.top) + len(comparison.right.top)
            text = comparison.text or f"Comparison {number + 1}"
            if self._is_proved(comparison, text):
                is_identity = comparison.symbol == "=="
                self.identities += is_identity
                self.inequalities += not is_identity
                sides = comparison.left, comparison.right
                self.has_quotients |= not all(x.bottom.is_one() for x in sides)
            elif found := _counterexample(comparison):
                return FailedComparison(number, text, *found)
            else:
                self.first_undecided = self.first_undecided or f"{text}{where}"
        return None

    def spot_checks(self, space: Simplices, on_numbers: Callable[[Point], object]) -> list[Recheck]:
        """Test the last statement where it is defined, by making it again from plain numbers."""
        rechecks = []
        for point in _spots(space) if self._kept and not self.first_undecided else ():
            pairs = zip(self._kept, comparisons_in(on_numbers(point)))
            for number, (comparison, again) in enumerate(pairs, 1):
                if sides := sides_at(comparison, point):
                    holds = sides == sides_at(again, point) and HOLDS[again.symbol](*sides)
                    rechecks.append(Recheck(again.text or f"comparison {number}", holds))
        return rechecks

    def proof(
        self, claimed: str, scope: Scope, rechecks: Iterable[Recheck], *trusts: str
    ) -> Evidence:
        """The evidence that all comparisons hold, unless one was left open."""
        if self.first_undecided:
            raise Undecided(
                f"{self.first_undecided}: its coefficients do not show it, and no counterexample "
                f"was found. Give a hint with `using`, or {RAISE_IT}"
            )
        methods = {}
        if self.identities:
            methods["expanding"] = counted(self.identities, "identity", "identities")
        if self.inequalities:
            method = "non-negative coefficients" + (" and squares" if self.has_squares else "")
            methods[method] = counted(self.inequalities, "inequality", "inequalities")
        if not methods:
            raise InputError("the statement gives no comparison to prove")
        if self.has_quotients:
            claimed += f", wherever {DEFINED}"
            scope = replace(scope, premises=(*scope.premises, DEFINED))
        return verdicts.proof(
            f"{claimed}: {', and '.join(f'{what} by {how}' for how, what in methods.items())}.",
            method=" and ".join(methods),
            trusts=[FLINT, written_proof("identities"), *trusts],
            scope=scope,
            rechecks=rechecks,
        )

    def _is_proved(self, comparison: Comparison, text: str) -> bool:
        """Try in turn a sum of squares against a constant, expansion for an identity, the hint
        from `using`, the signs of the coefficients, and square factors."""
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
                self.has_squares = True
                return True
        top, bottom = _difference(large, small)
        if symbol == "==":
            return space.reduced(top, rows).is_zero()
        is_plain = min(large.form, small.form) is Form.PLAIN
        if not (is_plain or _is_shown_nonnegative(space, bottom, rows, False)):
            top = (
                -top
                if _is_shown_nonnegative(space, -bottom, rows, False)
                else space.product(top, bottom)
            )
        if (slack := comparison.slack) is not None and slack.bottom.is_one():
            rest = space.reduced(top - slack.top, rows | slack.rows)
            slack_is_nonnegative = slack.form > Form.ANY or _is_shown_nonnegative(
                space, slack.top, slack.rows, False
            )
            if slack_is_nonnegative and _is_shown_nonnegative(
                space, rest, rows | slack.rows, strictly
            ):
                self.has_squares |= slack.form is Form.SQUARES
                return True
        if _is_shown_nonnegative(space, top, rows, strictly):
            return True
        if not strictly and _is_a_square_times_more(space, top, rows):
            self.has_squares = True
            return True
        return False


def _is_a_square_times_more(space: Simplices, polynomial: fmpq_mpoly, rows: int) -> bool:
    """Whether it has square factors, without which its coefficients show it non-negative."""
    for candidate in polynomial, space.reduced(polynomial, rows):
        if 1 < len(candidate) <= FEW_TERMS:
            content, factors = candidate.factor_squarefree()
            rest = math.prod((x for x, power in factors if power % 2), start=content * space.unit)
            if any(power > 1 for _, power in factors) and _is_shown_nonnegative(
                space, rest, rows, False
            ):
                return True
    return False


def _is_somewhere_defined(side: Polynomial) -> bool:
    return not (
        side.bottom if side.form is Form.PLAIN else side.space.reduced(side.bottom, side.rows)
    ).is_zero()


def _difference(left: Polynomial, right: Polynomial) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """The two parts of left − right, with no product of long divisors if one divides the other."""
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
    space: Simplices, polynomial: fmpq_mpoly, rows: int, strictly: bool
) -> bool:
    if is_evident(polynomial, strictly):
        return True
    reduced = space.reduced(polynomial, rows)
    shorter = min(reduced, polynomial, key=len)
    return is_evident(reduced, strictly) or is_nonnegative(shorter, space.spans, strictly)


def _counterexample(comparison: Comparison) -> tuple[Point, Sides] | None:
    """From the centre, then from seeded points with ever longer fractions, on faces too."""
    left, right, rng = comparison.left, comparison.right, random.Random(0)
    space, moving = left.space, set(members(left.rows | right.rows))
    for trial in range(max(1, int(min(TRIALS * meter().budget, 1e6)))):
        point: Point = {}
        for row, (key, span) in enumerate(zip(space.keys, space.spans)):
            weights = [1] * len(span)
            if trial and row in moving:
                weights = [rng.randint(1, 2 + trial) if trial % 2 else 0 for _ in span]
                weights[rng.randrange(len(span))] += 1 if trial % 4 < 3 else trial**2
            point[key] = [fmpq(weight, sum(weights)) for weight in weights]
        if (sides := sides_at(comparison, point)) and not HOLDS[comparison.symbol](*sides):
            return point, sides
    return None


def prove_polynomial(
    statement: Callable[[Mapping[Hashable, list[Polynomial]]], object],
    distributions: Mapping[Hashable, int],
    *,
    label: str = "",
    budget: float | None = None,
) -> Evidence:
    """Decide comparisons for all values of some distributions, each given with its size.

    `statement` gets a list of `Polynomial` for each, and gives comparisons. A number in [0, 1] is
    an entry of a distribution of size 2. `label` goes before the text, and `budget` allows so many
    times the usual work. The verdict is proved, refuted at a rational point, or undecided.

    >>> prove_polynomial(lambda x: x["p"][0] * x["p"][1] < "1/3", {"p": 2}).verdict
    <Verdict.PROVED: 'proved'>
    """
    if not callable(statement):
        raise InputError(f"expected a function of the distributions, not {brief_repr(statement)}")
    if not isinstance(distributions, Mapping) or not distributions:
        raise InputError('expected the size of each distribution, as in {"p": 3}')
    sizes = {key: to_count(k, f"the size of {brief(key)}", 1) for key, k in distributions.items()}
    with metered_by_effort(budget, MOST_EFFORT):
        return verdicts.decide(lambda: _decide(statement, Simplices(sizes)), label=label)


def _decide(
    statement: Callable[[Mapping[Hashable, list[Polynomial]]], object], space: Simplices
) -> Evidence:
    def on_numbers(point: Point) -> object:
        numbers = Simplices({})
        return statement({key: [*map(numbers.number, row)] for key, row in point.items()})

    tally = Tally()
    if (failure := tally.first_failure(statement(space.rows))) is None:
        rechecks = tally.spot_checks(space, on_numbers)
        return tally.proof("Holds for all values of the distributions", Scope(), rechecks)
    point = {
        f"{key}[{k}]": to_sympy(p) for key, row in failure.point.items() for k, p in enumerate(row)
    }
    return verdicts.refutation(
        f"{failure} The statement gives the same on the witness's fractions.",
        method=BY_POINTS,
        recheck=failure.recheck(on_numbers(failure.point)),
        witness=Witness(point, failure=str(failure)),
        trusts=[FLINT],
    )
