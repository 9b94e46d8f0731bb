"""Decide the sign of a sum of rational functions on an open box, under conditions on signs."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, product
from typing import NamedTuple

from flint import fmpq, fmpq_poly, fmpz_mpoly

from symudrl.errors import TooLarge, Undecided
from symudrl.numbers.bernstein import Point, evident_sign
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.polynomials import dense, factors_of, variables
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.numbers.signs import negative_point, roots_in, sign, sign_inside
from symudrl.provers.boxes.sums import Sum, number
from symudrl.runtime.budget import WORK, Exhausted, Meter, meter, metered
from symudrl.solver import questions as solver

NONNEGATIVE, POSITIVE, NEGATIVE = frozenset([0, 1]), frozenset([1]), frozenset([-1])
ZERO_ONLY, NONZERO = frozenset([0]), frozenset([-1, 1])
SAMPLES = 60
# Lines are drawn through the points that cut all ranges alike, into at most so many parts.
MOST_PARTS = 12
# The share of the budget for z3's first attempt, before subdivision.
GLANCE = 0.03
# In units of work: a step of splitting, for each term; a short query; a subdivision that fails.
SPLIT_WORK, QUERY_WORK, SUBDIVISION_WORK = 2e5, 1e7, 1e9


class Condition(NamedTuple):
    """The function has one of these signs."""

    function: Sum
    signs: frozenset[int]

    def negated(self) -> Condition:
        return Condition(self.function, frozenset([-1, 0, 1]) - self.signs)

    def holds_at(self, point: Point) -> bool:
        return sign(self.function.at(point)) in self.signs

    def holds_at_root(self, root: Algebraic) -> bool:
        """For a function of one parameter."""
        whole = self.function.whole
        top, bottom = (root.sign_of(dense(x)) for x in (whole.numerator, whole.denominator))
        return bottom != 0 and top * bottom in self.signs


class Example(NamedTuple):
    """Rational coordinates, and at most one that is not."""

    point: Point
    free: tuple[str, Algebraic] | None = None


class Unconfirmed(Undecided):
    """z3 says that there is a point, and no `Example` of one was found."""


FALSE = Condition(Sum(), frozenset())
Given = tuple[Condition, ...]


class Factored(NamedTuple):
    """A function has the sign of side · Π odd · Π even², where none of `poles` is 0."""

    side: int
    odd: list[fmpz_mpoly]
    even: list[fmpz_mpoly]
    poles: list[fmpz_mpoly]


def inner_points(box: Box, names: Iterable[str], count: int) -> Iterator[Point]:
    """The centre, and then seeded points with growing denominators, some of them near faces."""
    rng, listed = random.Random(0), sorted(names)
    for k in range(count):
        size = 2 + k // 2
        shares = [fmpq(j, size) for j in range(1, size)]
        shares += [fmpq(1, size**2), 1 - fmpq(1, size**2)] * (size // 2 * (k % 2))
        yield {x: box[x][0] + (box[x][1] - box[x][0]) * rng.choice(shares) for x in listed}


def _fails(goal: Condition, given: Given, point: Point) -> bool:
    with suppress(ZeroDivisionError):
        return all(x.holds_at(point) for x in given) and not goal.holds_at(point)
    return False


def _names(conditions: Iterable[Condition]) -> frozenset[str]:
    return frozenset(name for x in conditions for name in x.function.names)


def _connected(names: Iterable[str], links: Sequence[Iterable[str]]) -> set[str]:
    reached = set(names)
    while more := {x for link in links if not reached.isdisjoint(link) for x in link} - reached:
        reached |= more
    return reached


def _linear_parameter(function: Sum, given: Given) -> str | None:
    """One in which the function is linear, and on which nothing else depends."""
    free = set(function.names - _names(given))
    for term in function.terms:
        free -= {*variables(term.denominator)}
        degrees = zip(term.numerator.context().names(), term.numerator.degrees())
        free -= {name for name, degree in degrees if degree > 1}
    # The one in most terms takes most others with it.
    return max(sorted(free), key=lambda x: sum(x in y.names for y in function.terms), default=None)


class Inequalities:
    """Statements are about the points of the open box at which all their terms are defined."""

    def __init__(self, box: Box, allowance: Meter) -> None:
        self.box, self._allowance = box, allowance
        self.has_asked_z3 = False
        self._doubts: dict[tuple[Condition, Given], Point | None] = {}
        self._factored: dict[RationalFunction, Factored] = {}
        self._refused: dict[tuple[Condition, Given, float], Undecided] = {}

    def counterexample(self, goal: Condition, given: Given) -> Example | None:
        """A point that meets the conditions and not the goal; None proves there is none.

        It has the parameters that occur in them.
        """
        if (guess := self._doubt(goal, given)) is None:
            return None
        samples = [*inner_points(self.box, _names([goal, *given]), SAMPLES)]
        for point in chain(self._near(guess, samples[:8]), samples):
            if _fails(goal, given, point):
                return Example(point)
        if (found := self._solve(goal, given, 1)) is None:
            return None
        if _fails(goal, given, found):
            return Example(found)
        shares = sorted({fmpq(p, q) for q in range(2, MOST_PARTS + 1) for p in range(1, q)})
        ranges = [(x, *self.box[x]) for x in found]
        even = ({x: low + (high - low) * t for x, low, high in ranges} for t in shares)
        first = None
        for example in self._on_lines((goal.negated(), *given), [*even, *samples, found]):
            if example.free is None:
                return example
            first = first or example
        if first is None:
            raise Unconfirmed(
                "z3 reports a failure at a point with several irrational coordinates. Only a point "
                "with at most one can be confirmed, and the search for one found none"
            )
        return first

    def _on_lines(self, conditions: Given, points: Sequence[Point]) -> Iterator[Example]:
        """Zeros of conditions that meet them all, on lines along the axes through the points."""
        names = sorted(_names(x for x in conditions if 0 in x.signs))
        for point, name in product(points, names):
            self._allowance.spend(SPLIT_WORK * len(conditions))
            rest = {x: value for x, value in point.items() if x != name}
            fixed = {x: RationalFunction.constant(value) for x, value in rest.items()}
            try:
                line = [Condition(x.function.substitute(fixed), x.signs) for x in conditions]
            except ZeroDivisionError:
                continue
            low, high = map(Algebraic.of, self.box[name])
            tops = (x.function.whole.numerator for x in line if 0 in x.signs)
            for root in (root for top in tops for root in roots_in(top, self.box)):
                if low < root < high and all(x.holds_at_root(root) for x in line):
                    rational = Example(rest | {name: root.low})
                    yield rational if root.is_rational else Example(rest, (name, root))

    def _near(self, guess: Point, samples: Sequence[Point]) -> Iterator[Point]:
        """A guess may lack parameters, and may lie on a face."""
        for sample in samples:
            inner = {x: v for x, v in guess.items() if self.box[x][0] < v < self.box[x][1]}
            for bits in 2, 4, 8, 16, 64:
                moved = {x: v + (sample[x] - v) / 2**bits for x, v in guess.items()}
                yield sample | moved | inner

    def factored(self, function: RationalFunction) -> Factored:
        """Without the factors whose sign is evident."""
        if function not in self._factored:
            side, odd, even, poles = 1, [], [], []
            for is_pole, part in enumerate([function.numerator, function.denominator]):
                self._allowance.spend(1e4 * len(part) * math.log2(2 + len(part)))
                side *= sign(fmpq(part.leading_coefficient())) if part else 0
                for factor, power in factors_of(part):
                    if (own := self._sign(factor)) is not None:
                        side *= own**power
                        continue
                    odd += [factor] * (power % 2)
                    even += [factor] * (not is_pole and power % 2 == 0)
                    poles += [factor] * is_pole
            self._factored[function] = Factored(side, odd, even, poles)
        return self._factored[function]

    def _sign(self, factor: fmpz_mpoly) -> int | None:
        if len(variables(factor)) == 1:
            return sign_inside(RationalFunction.polynomial(factor), self.box)
        return evident_sign(factor, self.box)

    def evident_signs(self, function: RationalFunction) -> set[int]:
        """Signs among which are all that it takes."""
        side, odd, even, _ = self.factored(function)
        return {-1, 0, 1} if odd else {side, 0} if even else {side}

    def _doubt(self, goal: Condition, given: Given) -> Point | None:
        """None if the goal is proved. Otherwise a guess at where it fails, which may be empty."""
        links = [x.function.names for x in given]
        relevant = _connected(goal.function.names, links)
        given = tuple(x for x in given if x.function.names & relevant)
        if (goal, given) not in self._doubts:
            self._allowance.spend(SPLIT_WORK * (1 + len(goal.function.terms)))
            self._doubts[goal, given] = self._new_doubt(goal, given)
        return self._doubts[goal, given]

    def _first_doubt(self, goals: Iterable[Condition], given: Given) -> Point | None:
        return next((x for goal in goals if (x := self._doubt(goal, given)) is not None), None)

    def _new_doubt(self, goal: Condition, given: Given) -> Point | None:
        function, signs = goal
        if not function.names:
            return None if goal.holds_at({}) else {}
        if signs == ZERO_ONLY:
            return self._first_doubt(
                (Condition(x, NONNEGATIVE) for x in (function, -function)), given
            )
        if signs != NONZERO and -1 in signs:
            return self._doubt(Condition(-function, frozenset(-x for x in signs)), given)
        if signs == NONNEGATIVE and (name := _linear_parameter(function, given)):
            for end in self.box[name]:
                there = function.substitute({name: RationalFunction.constant(end)})
                if (guess := self._doubt(Condition(there, signs), given)) is not None:
                    return guess | {name: end}
            return None
        if signs == NONNEGATIVE and self._is_shown_in_parts(function, given):
            return None
        for point in inner_points(self.box, _names([goal, *given]), SAMPLES):
            if _fails(goal, given, point):
                return point
        try:
            with self._allowance.part(0):
                return self._doubt_of_whole(goal, given)
        except TooLarge:
            return {}

    def _is_shown_in_parts(self, function: Sum, given: Given) -> bool:
        """Parts without a common parameter are bounded one by one, by what samples suggest."""
        links: list[Iterable[str]] = [x.names for x in function.terms]
        groups: dict[frozenset[str], list[RationalFunction]] = {}
        for term in function.terms:
            groups.setdefault(frozenset(_connected(term.names, links)), []).append(term)
        slack = Sum(groups.pop(frozenset(), [])).at({})
        if len(groups) < 2:
            return False
        parts = [*map(Sum, groups.values())]
        floors = [min(self._sampled(part, given), default=fmpq(0)) for part in parts]
        alone = (Condition(part, NONNEGATIVE) for part in parts)
        if min(slack, *floors) >= 0 and self._first_doubt(alone, given) is None:
            return True
        slack = sum(floors, slack)
        goals = (
            Condition(part - number(floor - slack / len(parts)), NONNEGATIVE)
            for part, floor in zip(parts, floors)
        )
        return slack >= 0 and self._first_doubt(goals, given) is None

    def _sampled(self, function: Sum, given: Given) -> Iterator[fmpq]:
        rng, names = random.Random(0), sorted(function.names)
        own = [x for x in given if x.function.names <= function.names]
        corners = ({x: rng.choice(self.box[x]) for x in names} for _ in range(SAMPLES))
        for point in chain(inner_points(self.box, names, SAMPLES), corners):
            with suppress(ZeroDivisionError):
                if all(x.holds_at(point) for x in own):
                    yield function.at(point)

    def _doubt_of_whole(self, goal: Condition, given: Given) -> Point | None:
        if self.evident_signs(goal.function.whole) <= goal.signs:
            return None
        with suppress(_Unanswered):
            return self._attempt(goal, given, GLANCE)
        if self._is_shown_by_subdivision(goal):
            return None
        with suppress(_Unanswered):
            return self._attempt(goal, given, 1)
        return {}

    def _attempt(self, goal: Condition, given: Given, share: float) -> Point | None:
        try:
            return self._solve(goal, given, share)
        except Exhausted:
            raise
        except Undecided:
            raise _Unanswered from None

    def _is_shown_by_subdivision(self, goal: Condition) -> bool:
        """Factor by factor, each with the sign that it has at the centre."""
        side, odd, even, _ = self.factored(goal.function.whole)
        for factor in map(RationalFunction.polynomial, odd + even * (0 not in goal.signs)):
            self._allowance.spend(SUBDIVISION_WORK)
            own = sign(Sum([factor]).at(next(inner_points(self.box, factor.names, 1))))
            if not (own and self._keeps_its_sign(factor if own > 0 else -factor, goal.signs)):
                return False
            side *= own if factor.numerator in odd else 1
        return side in goal.signs

    def _keeps_its_sign(self, factor: RationalFunction, signs: frozenset[int]) -> bool:
        with suppress(Undecided):
            if 0 in signs:
                return negative_point(factor, self.box) is None
            return sign_inside(factor, self.box) == 1
        return False

    def _solve(self, goal: Condition, given: Given, share: float) -> Point | None:
        """By nlsat. An irrational value is replaced by a rational that is close to it."""
        if refusal := self._refused.get((goal, given, share)):
            raise refusal
        self._allowance.spend(QUERY_WORK)
        self.has_asked_z3 = True
        query = solver.Query("QF_NRA")
        symbols = {name: query.variable() for name in sorted(_names([goal, *given]))}
        facts = [
            solver.apply("<", solver.number(self.box[x][0]), symbol, solver.number(self.box[x][1]))
            for x, symbol in symbols.items()
        ]
        facts += (self._fact(x, symbols) for x in (goal.negated(), *given))
        try:
            with metered(share * meter().budget):
                model = query.solve(facts)
        except Undecided as refusal:
            self._refused[goal, given, share] = refusal
            self._allowance.spend(share * WORK * meter().budget)
            raise
        return None if model is None else {x: _rational(model[v]) for x, v in symbols.items()}

    def _fact(self, condition: Condition, symbols: dict[str, solver.Term]) -> solver.Term:
        side, odd, even, poles = self.factored(condition.function.whole)
        zero = solver.number(0)
        factors = [_term(x, symbols) for x in (*odd, *even, *even)]
        whole = solver.apply("*", solver.number(side), solver.number(1), *factors)
        cases = (solver.apply("<=>"[x + 1], whole, zero) for x in sorted(condition.signs))
        defined = (solver.apply("distinct", _term(x, symbols), zero) for x in poles)
        return solver.every([solver.some(cases), *defined])


class _Unanswered(Exception):
    pass


def _term(polynomial: fmpz_mpoly, symbols: dict[str, solver.Term]) -> solver.Term:
    names = polynomial.context().names()

    def monomial(powers: Sequence[int], coefficient: fmpq) -> solver.Term:
        factors = [symbols[x] for x, k in zip(names, powers) for _ in range(k)]
        return solver.apply("*", solver.number(coefficient), solver.number(1), *factors)

    terms = (monomial([*map(int, powers)], fmpq(c)) for powers, c in polynomial.terms())
    return solver.apply("+", solver.number(0), *terms)


def _rational(value: solver.Value) -> fmpq:
    if not isinstance(value, solver.Root):
        return fmpq(value)
    root = all_real_roots(fmpq_poly(value.coefficients).numer())[value.below]
    root.narrow(fmpq(1, 2**64))
    return root.low
