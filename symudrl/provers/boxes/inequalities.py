"""Decide the sign of a sum of rational functions on an open box, under conditions on signs.

A goal F ≥ 0 is first reduced to smaller ones:

1. If F is linear in a parameter on which no condition depends, it is least at an end of that one.
2. If F is a sum of parts without a common parameter, each part is bounded by itself.

What is left, like any other goal, is put over one denominator and factored. The signs of the
factors may settle it. If not, z3 gets a short try, then subdivision, and then z3 a long one.

On the unit square, 1 − ab² ≥ 0 becomes 1 ≥ 0 and 1 − b² ≥ 0 by step 1, and neither factor of
(1 − b)(1 + b) has a root inside. docs/proofs/boxes.md says why each step is sound.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, product
from typing import NamedTuple, Protocol

from flint import fmpq, fmpz_mpoly

from symudrl.errors import TooLarge, Undecided
from symudrl.numbers.bernstein import evident_sign
from symudrl.numbers.box import Box, Point, as_values
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.polynomials import factors_of, variables
from symudrl.numbers.roots import Algebraic, Irrational
from symudrl.numbers.signs import (
    ANY_SIGN,
    negative_point,
    nonlinear_names,
    roots_in,
    sign,
    sign_at_centre,
    sign_inside,
)
from symudrl.provers.boxes.conditions import NONNEGATIVE, NONZERO, Addends, Condition, Conditions
from symudrl.runtime.budget import WORK, Exhausted, Meter, meter, metered
from symudrl.solver import questions as solver

# The share of the budget for z3's first attempt, before subdivision.
GLANCE = 0.03
# In units of work: a step of splitting, for each term; a short query; a subdivision that fails.
SPLIT_WORK, QUERY_WORK, SUBDIVISION_WORK = 2e5, 1e7, 1e9


class Guesser(Protocol):
    """What the checkers ask of `guesses.py`. They believe none of its answers."""

    def first_points(
        self, box: Box, closed_ends: Mapping[str, Sequence[fmpq]]
    ) -> Iterable[Point]: ...
    def inner_points(self, box: Box, names: Iterable[str]) -> Iterable[Point]: ...
    def points_near(self, box: Box, names: Iterable[str], suspect: Point) -> Iterable[Point]: ...
    def diagonal_points(self, box: Box, names: Iterable[str]) -> Iterable[Point]: ...
    def least_value(self, box: Box, function: Addends, given: Conditions) -> fmpq: ...


class Proved:
    """The goal holds wherever the conditions do."""


@dataclass(frozen=True)
class Suspect:
    """The goal may fail at or near this point, which may lack parameters or lie on a face."""

    point: Point


class Unknown:
    """There is neither a proof nor a point to suspect."""


Attempt = Proved | Suspect | Unknown


class InnerPoint(NamedTuple):
    """A point of the open box, of whose coordinates at most one is irrational."""

    point: Point
    irrational: Irrational | None = None


class Unconfirmed(Undecided):
    """z3 says that the goal fails somewhere, and no `InnerPoint` of that was found."""


class Factored(NamedTuple):
    """A function has the sign of side · Π odd · Π even², where none of `poles` is 0."""

    side: int
    odd: list[fmpz_mpoly]
    even: list[fmpz_mpoly]
    poles: list[fmpz_mpoly]


class Inequalities:
    """Decides goals at the points of the open box at which all their terms are defined."""

    def __init__(self, box: Box, work: Meter, guesser: Guesser) -> None:
        self.box, self._work, self._guesser = box, work, guesser
        self.has_asked_z3 = False
        self._attempts: dict[tuple[Condition, Conditions], Attempt] = {}
        self._factored: dict[RationalFunction, Factored] = {}
        self._refused: dict[tuple[Condition, Conditions, float], Undecided] = {}

    def decide(self, goal: Condition, given: Conditions) -> Proved | InnerPoint:
        """Prove the goal under the conditions, or give a point that meets them and not the goal."""
        failing = (goal.negated(), *given)
        box, names = self.box, _names(failing)
        match self._try_to_prove(goal, given):
            case Proved():
                return Proved()
            case Suspect(suspect):
                nearby = self._guesser.points_near(box, names, suspect)
            case Unknown():
                nearby = []
        samples = [*self._guesser.inner_points(box, names)]
        for point in chain(nearby, samples):
            if self._meets(point, failing):
                return InnerPoint(point)
        # So far, conditions on other parameters were left out. They may contradict each other.
        if isinstance(answer := self._ask_z3(goal, given, share=1), Proved):
            return answer
        if self._meets(answer.point, failing):
            return InnerPoint(answer.point)
        bases = [*self._guesser.diagonal_points(box, names), *samples, answer.point]
        return self._example_on_lines(failing, bases)

    # Examples.

    def _meets(self, point: Point, conditions: Conditions) -> bool:
        with suppress(ZeroDivisionError):
            return all(x.holds_at(point) for x in conditions) and self.box.is_inside(point)
        return False

    def _example_on_lines(self, conditions: Conditions, bases: Sequence[Point]) -> InnerPoint:
        """Search the lines along the axes through the bases. A rational example is preferred."""
        irrational = []
        for base, name in product(bases, sorted(_names(x for x in conditions if 0 in x.signs))):
            self._work.spend(SPLIT_WORK * len(conditions))
            others = {x: value for x, value in base.items() if x != name}
            for root in self._zeros_on_line(conditions, name, others):
                if root.is_rational:
                    return InnerPoint(others | {name: root.low})
                irrational.append(InnerPoint(others, (name, root)))
        if irrational:
            return irrational[0]
        raise Unconfirmed(
            "z3 reports a failure at a point with several irrational coordinates. Only a point "
            "with at most one can be confirmed, and the search for one found none"
        )

    def _zeros_on_line(
        self, conditions: Conditions, name: str, others: Point
    ) -> Iterator[Algebraic]:
        """Give the inner values of `name` at which all conditions hold, and one with equality."""
        try:
            line = [x.substitute(as_values(others)) for x in conditions]
        except ZeroDivisionError:
            return
        low, high = map(Algebraic.of, self.box[name])
        tops = (x.function.whole.numerator for x in line if 0 in x.signs)
        for root in (root for top in tops for root in roots_in(top, self.box)):
            is_inside = low < root < high and self.box.is_inside(others)
            if is_inside and all(x.holds_at_root(root) for x in line):
                yield root

    # Reductions to smaller goals.

    def _try_to_prove(self, goal: Condition, given: Conditions) -> Attempt:
        """Use only the conditions that a chain of common parameters links to the goal."""
        linked = _connected(goal.function.names, [x.function.names for x in given])
        given = tuple(x for x in given if x.function.names & linked)
        if (goal, given) not in self._attempts:
            self._work.spend(SPLIT_WORK * (1 + len(goal.function.terms)))
            self._attempts[goal, given] = self._reduce(goal, given)
        return self._attempts[goal, given]

    def _all_nonnegative(self, functions: Iterable[Addends], given: Conditions) -> Attempt:
        attempts = (self._try_to_prove(Condition(x, NONNEGATIVE), given) for x in functions)
        return next((x for x in attempts if not isinstance(x, Proved)), Proved())

    def _reduce(self, goal: Condition, given: Conditions) -> Attempt:
        function, signs = goal
        if not function.names:
            return Proved() if goal.holds_at({}) else Unknown()
        if signs == {0}:
            return self._all_nonnegative([function, -function], given)
        if signs != NONZERO and -1 in signs:
            return self._try_to_prove(Condition(-function, frozenset(-x for x in signs)), given)
        if signs == NONNEGATIVE:
            if name := _linear_parameter(function, given):
                return self._nonnegative_at_ends(function, name, given)
            if self._is_nonnegative_in_parts(function, given):
                return Proved()
        failing = (goal.negated(), *given)
        for point in self._guesser.inner_points(self.box, _names(failing)):
            if self._meets(point, failing):
                return Suspect(point)
        with suppress(TooLarge), self._work.part():
            return self._try_as_a_whole(goal, given)
        return Unknown()

    def _nonnegative_at_ends(self, function: Addends, name: str, given: Conditions) -> Attempt:
        for end in self.box[name]:
            match self._all_nonnegative([function.substitute(as_values({name: end}))], given):
                case Suspect(point):
                    return Suspect(point | {name: end})
                case Unknown():
                    return Suspect({name: end})
        return Proved()

    def _is_nonnegative_in_parts(self, function: Addends, given: Conditions) -> bool:
        """Show c + Σ F_i ≥ 0, for parts F_i without a common parameter, by F_i ≥ m_i for each i.

        The m_i are 0, or else the guessed minima, lowered alike until c + Σ m_i = 0.
        """
        links = [term.names for term in function.terms]
        groups: dict[frozenset[str], list[RationalFunction]] = {}
        for term in function.terms:
            groups.setdefault(_connected(term.names, links), []).append(term)
        constant = Addends(groups.pop(frozenset(), [])).at({})
        if len(groups) < 2:
            return False
        parts = [*map(Addends, groups.values())]
        minima = [self._guesser.least_value(self.box, part, given) for part in parts]
        if min(constant, *minima) >= 0 and isinstance(self._all_nonnegative(parts, given), Proved):
            return True
        slack = sum(minima, constant) / len(parts)
        margins = (part - Addends.constant(least - slack) for part, least in zip(parts, minima))
        return slack >= 0 and isinstance(self._all_nonnegative(margins, given), Proved)

    # Goals over one denominator.

    def _try_as_a_whole(self, goal: Condition, given: Conditions) -> Attempt:
        if self.evident_signs(goal.function.whole) <= goal.signs:
            return Proved()
        if not isinstance(glance := self._try_z3(goal, given, GLANCE), Unknown):
            return glance
        if self._is_shown_by_subdivision(goal):
            return Proved()
        return self._try_z3(goal, given, share=1)

    def factored(self, function: RationalFunction) -> Factored:
        """Factor a function. A factor whose sign on the open box is evident goes into `side`."""
        if function not in self._factored:
            side, odd, even, poles = 1, [], [], []
            for part, is_pole in (function.numerator, False), (function.denominator, True):
                self._work.spend(1e4 * len(part) * math.log2(2 + len(part)))
                side *= sign(fmpq(part.leading_coefficient())) if part else 0
                for factor, power in factors_of(part):
                    if (known := self._evident_sign(factor)) is not None:
                        side *= known**power
                        continue
                    if is_pole:
                        poles.append(factor)
                    if power % 2:
                        odd.append(factor)
                    elif not is_pole:
                        even.append(factor)
            self._factored[function] = Factored(side, odd, even, poles)
        return self._factored[function]

    def _evident_sign(self, factor: fmpz_mpoly) -> int | None:
        if len(variables(factor)) == 1:
            return sign_inside(RationalFunction.polynomial(factor), self.box)
        return evident_sign(factor, self.box)

    def evident_signs(self, function: RationalFunction) -> frozenset[int]:
        """Give the signs that the factors of a function do not rule out."""
        side, odd, even, _ = self.factored(function)
        return ANY_SIGN if odd else frozenset([side, 0] if even else [side])

    def _is_shown_by_subdivision(self, goal: Condition) -> bool:
        """Show that each factor keeps the sign that it has at the centre, and multiply those."""
        side, odd, even, _ = self.factored(goal.function.whole)
        may_vanish = 0 in goal.signs
        for factor in odd if may_vanish else odd + even:
            # A small budget also cuts the subdivision short.
            self._work.spend(SUBDIVISION_WORK * min(1, meter().budget))
            central = sign_at_centre(factor, self.box)
            if not central or not self._stays_positive(factor * central, may_vanish):
                return False
            if factor in odd:
                side *= central
        return side in goal.signs

    def _stays_positive(self, factor: fmpz_mpoly, may_vanish: bool) -> bool:
        function = RationalFunction.polynomial(factor)
        if not may_vanish:
            return sign_inside(function, self.box) == 1
        with suppress(Undecided):
            return negative_point(function, self.box) is None
        return False

    # z3.

    def _try_z3(self, goal: Condition, given: Conditions, share: float) -> Attempt:
        try:
            return self._ask_z3(goal, given, share)
        except Exhausted:
            raise
        except Undecided:
            return Unknown()

    def _ask_z3(self, goal: Condition, given: Conditions, share: float) -> Proved | Suspect:
        """Ask nlsat for a failure, on a share of the budget. Irrational values are rounded."""
        if refusal := self._refused.get((goal, given, share)):
            raise refusal
        self._work.spend(QUERY_WORK)
        self.has_asked_z3 = True
        query, failing = solver.Query("QF_NRA"), (goal.negated(), *given)
        symbols = {name: query.variable() for name in sorted(_names(failing))}
        facts = [
            solver.apply("<", solver.number(self.box[x][0]), symbol, solver.number(self.box[x][1]))
            for x, symbol in symbols.items()
        ]
        facts += (self._fact(condition, symbols) for condition in failing)
        try:
            with metered(share * meter().budget):
                model = query.solve(facts)
        except Undecided as refusal:
            self._refused[goal, given, share] = refusal
            self._work.spend(share * WORK * meter().budget)
            raise
        if model is None:
            return Proved()
        return Suspect({name: _rounded(model[symbol]) for name, symbol in symbols.items()})

    def _fact(self, condition: Condition, symbols: dict[str, solver.SmtTerm]) -> solver.SmtTerm:
        side, odd, even, poles = self.factored(condition.function.whole)
        zero = solver.number(0)
        whole = _product(side, [_term(x, symbols) for x in (*odd, *even, *even)])
        cases = (solver.apply("<=>"[x + 1], whole, zero) for x in sorted(condition.signs))
        defined = (solver.apply("distinct", _term(x, symbols), zero) for x in poles)
        return solver.every([solver.some(cases), *defined])


def _product(coefficient: fmpq | int, factors: Sequence[solver.SmtTerm]) -> solver.SmtTerm:
    return solver.apply("*", solver.number(coefficient), solver.number(1), *factors)


def _term(polynomial: fmpz_mpoly, symbols: dict[str, solver.SmtTerm]) -> solver.SmtTerm:
    names = polynomial.context().names()
    monomials = (
        _product(fmpq(c), [symbols[x] for x, k in zip(names, powers) for _ in range(int(k))])
        for powers, c in polynomial.terms()
    )
    return solver.apply("+", solver.number(0), *monomials)


def _rounded(value: solver.Value) -> fmpq:
    if not isinstance(value, Algebraic):
        return fmpq(value)
    value.narrow(fmpq(1, 2**64))
    return value.low


def _names(conditions: Iterable[Condition]) -> frozenset[str]:
    return frozenset(name for x in conditions for name in x.function.names)


def _connected(names: Iterable[str], links: Sequence[Iterable[str]]) -> frozenset[str]:
    """Close a set of names under adding each link that shares a name with it."""
    reached = frozenset(names)
    while more := {x for link in links if not reached.isdisjoint(link) for x in link} - reached:
        reached |= more
    return reached


def _linear_parameter(function: Addends, given: Conditions) -> str | None:
    """Choose a parameter in which each term is linear, and on which no condition depends."""
    linear = function.names.difference(_names(given), *map(nonlinear_names, function.terms))
    # The one in most terms takes most others with it.
    return max(
        sorted(linear), key=lambda x: sum(x in y.names for y in function.terms), default=None
    )
