"""Run the step on all open faces of a box at once: where is a number positive, and continuous?

On a face, each parameter is at its low end, strictly inside, or at its high end. A box has 3^d
faces, but the set on which an input vanishes is described by a few parameters, so sets of faces are
kept as decision diagrams. The step never subtracts. So a sum is positive on the union of the sets
of its terms, and a product on their intersection: on the unit square, a(1 − b) + b is positive on
({a ≠ 0} ∩ {b ≠ 1}) ∪ {b ≠ 0}. docs/proofs/boxes.md has the rules for continuity.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Generic

from flint import fmpz_mpoly

from symudrl.evaluation.entries import Recent, ValueSolver, optimal
from symudrl.evaluation.evaluators import FieldEvaluator, OnlyEnclosed
from symudrl.evaluation.expression import Binary, Constant, Expression, Iterates, Position, Source
from symudrl.numbers.bernstein import form_of_one_sign
from symudrl.numbers.box import Box, Point
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import factors_of
from symudrl.numbers.signs import may_vanish_at_a_glance
from symudrl.numbers.systems.base import Field, System, T, Vector
from symudrl.numbers.systems.patterns import Pattern
from symudrl.provers.supports import iterates_until_repeat, support_expression
from symudrl.queries.relations import Relation
from symudrl.runtime.budget import require_within
from symudrl.udrl.orbit import Orbit

LOW, INSIDE, HIGH = range(3)
MOST_OPERATIONS = 600_000
LAST_LEVEL = 10**9


class Faces:
    """A set of faces: `+` is union, `*` intersection and `~` complement. Equal sets are one object.

    `parts` holds what is left of it in each of the three cases of the axis number `level`.
    """

    __slots__ = ("lattice", "level", "parts")

    def __init__(self, lattice: Lattice, level: int, parts: tuple[Faces, ...]) -> None:
        self.lattice, self.level, self.parts = lattice, level, parts

    def __add__(self, other: Faces) -> Faces:
        return self.lattice.choose(self, self.lattice.everything, other)

    def __mul__(self, other: Faces) -> Faces:
        return self.lattice.choose(self, other, self.lattice.nothing)

    def __invert__(self) -> Faces:
        return self.lattice.choose(self, self.lattice.nothing, self.lattice.everything)

    def is_zero(self) -> bool:
        return self is self.lattice.nothing

    def cases(self, level: int) -> tuple[Faces, ...]:
        return self.parts if level == self.level else (self,) * 3

    def meets(self, face: Point) -> bool:
        """Whether it may hold some point of the face."""
        rest = self
        for level, (name, (low, _)) in enumerate(self.lattice.box.items()):
            side = INSIDE if name not in face else LOW if face[name] == low else HIGH
            rest = rest.cases(level)[side]
        return not rest.is_zero()

    def __iter__(self) -> Iterator[Point]:
        """Give each face of which it may hold some point, by the parameters that are at an end."""
        axes = [*self.lattice.box.items()]
        pending = [(self, 0, Point())]
        while pending:
            rest, level, face = pending.pop()
            if rest.is_zero():
                continue
            if level == len(axes):
                yield face
                continue
            (name, (low, high)), parts = axes[level], rest.cases(level)
            for side, end in (HIGH, {name: high}), (LOW, {name: low}), (INSIDE, {}):
                pending.append((parts[side], level + 1, face | end))


class Lattice:
    """Makes the sets of faces of one box.

    A polynomial whose zeros are not known to be whole faces gets an axis of its own, after those of
    the parameters. It is `LOW` at the zeros.
    """

    def __init__(self, box: Box) -> None:
        self.box = box
        self.nothing, self.everything = Faces(self, LAST_LEVEL, ()), Faces(self, LAST_LEVEL, ())
        self._levels: dict[str | RationalFunction, int] = {x: k for k, x in enumerate(box)}
        self._nodes: dict[tuple[int, tuple[Faces, ...]], Faces] = {}
        self._chosen: dict[tuple[Faces, Faces, Faces], Faces] = {}

    def _node(self, level: int, parts: tuple[Faces, ...]) -> Faces:
        if parts[LOW] is parts[INSIDE] is parts[HIGH]:
            return parts[LOW]
        return self._nodes.setdefault((level, parts), Faces(self, level, parts))

    def choose(self, test: Faces, then: Faces, otherwise: Faces) -> Faces:
        """Give the set that is `then` within `test`, and `otherwise` outside it."""
        if test is self.everything or then is otherwise:
            return then
        if test is self.nothing:
            return otherwise
        if then is self.everything and otherwise is self.nothing:
            return test
        if (key := (test, then, otherwise)) not in self._chosen:
            if len(self._chosen) % 1024 == 0:
                require_within(len(self._chosen), MOST_OPERATIONS, "or more steps on sets of faces")
            level = min(test.level, then.level, otherwise.level)
            parts = map(self.choose, test.cases(level), then.cases(level), otherwise.cases(level))
            self._chosen[key] = self._node(level, tuple(parts))
        return self._chosen[key]

    def where(self, axis: str | RationalFunction, sides: Collection[int]) -> Faces:
        parts = (self.everything if side in sides else self.nothing for side in range(3))
        return self._node(self._levels.setdefault(axis, len(self._levels)), tuple(parts))

    def intersection(self, sets: Iterator[Faces]) -> Faces:
        return reduce(Faces.__mul__, sets, self.everything)

    def nonzero(self, function: RationalFunction) -> Faces:
        """Give the set where a function without poles is not 0."""
        if function.is_zero():
            return self.nothing
        return self.intersection(self._nonzero(x) for x, _ in factors_of(function.numerator))

    def _nonzero(self, factor: fmpz_mpoly) -> Faces:
        if (form := form_of_one_sign(factor, self.box)) is None:
            if not may_vanish_at_a_glance(factor, self.box):
                return self.everything
            return self.where(RationalFunction.polynomial(factor), [INSIDE, HIGH])
        # Terms of one sign cannot cancel, and each vanishes on whole faces.
        axes = [*zip(factor.context().names(), factor.degrees())]
        terms = (
            self.intersection(
                self.where(name, _positive_sides(k, int(degree)))
                for (name, degree), k in zip(axes, map(int, powers))
                if degree > 0
            )
            for powers in form.monoms()
        )
        return sum(terms, self.nothing)


def _positive_sides(k: int, degree: int) -> list[int]:
    """List where (x − low)^k (high − x)^(degree − k) is positive, for a degree of at least 1."""
    return [INSIDE, LOW] if k == 0 else [INSIDE, HIGH] if k == degree else [INSIDE]


class Positivity(Field[Faces]):
    """A non-negative number is the set where it is positive. `undefined` collects the poles."""

    weight = 50

    def __init__(self, values: Values, lattice: Lattice) -> None:
        super().__init__(values)
        self.lattice, self.zero, self.one = lattice, lattice.nothing, lattice.everything
        self.undefined = lattice.nothing

    def embed(self, function: RationalFunction) -> Faces:
        return self.lattice.nonzero(function)

    def divide(self, top: Faces, bottom: Faces) -> Faces:
        self.undefined += ~bottom
        return top

    def maximum(self, left: Faces, right: Faces) -> Faces:
        return left + right

    def quotients(
        self, tops: Vector[Faces], bottoms: Vector[Faces]
    ) -> tuple[Vector[Faces], list[int]]:
        self.undefined += self.total([top * ~bottom for top, bottom in zip(tops, bottoms)])
        return tops, []

    def normalise(
        self, rows: Pattern, weights: Vector[Faces], default: Vector[Faces]
    ) -> tuple[Vector[Faces], list[int]]:
        fallback = [~self.total(weights[span]) for span in rows.spans]
        return self.sums(weights, self.products(self.take(fallback, rows.rows), default)), []


@dataclass(frozen=True)
class Regularity:
    """Exactly where a non-negative number is `positive`, and points at which it is certainly
    `continuous`, and near which it is certainly `bounded`, as a function on the closed box."""

    positive: Faces
    continuous: Faces
    bounded: Faces

    def __add__(self, other: Regularity) -> Regularity:
        both = self.continuous * other.continuous
        return Regularity(self.positive + other.positive, both, self.bounded * other.bounded)

    def __mul__(self, other: Regularity) -> Regularity:
        continuous = self.continuous * other.continuous + self._damps(other) + other._damps(self)
        return Regularity(self.positive * other.positive, continuous, self.bounded * other.bounded)

    def _damps(self, other: Regularity) -> Faces:
        """Give the points where it tends to 0, and so does its product with the other."""
        return self.continuous * ~self.positive * other.bounded

    def is_zero(self) -> bool:
        return self.positive.is_zero()


class Regularities(System[Regularity]):
    weight = 200

    def __init__(self, signs: Positivity) -> None:
        super().__init__(signs.values)
        self.signs = signs
        self.zero, self.one = (Regularity(x, signs.one, signs.one) for x in (signs.zero, signs.one))

    def embed(self, function: RationalFunction) -> Regularity:
        return Regularity(self.signs.embed(function), self.signs.one, self.signs.one)

    def quotients(
        self, tops: Vector[Regularity], bottoms: Vector[Regularity]
    ) -> tuple[Vector[Regularity], list[int]]:
        self.signs.quotients([x.positive for x in tops], [x.positive for x in bottoms])
        away_from_zero = (x.positive * x.continuous for x in bottoms)
        return [
            Regularity(x.positive, x.continuous * safe, x.bounded * safe)
            for x, safe in zip(tops, away_from_zero)
        ], []

    def normalise(
        self, rows: Pattern, weights: Vector[Regularity], default: Vector[Regularity]
    ) -> tuple[Vector[Regularity], list[int]]:
        signs, totals = self.signs, (self.total(weights[span]) for span in rows.spans)
        positive, _ = signs.normalise(
            rows, [x.positive for x in weights], [x.positive for x in default]
        )
        # A row with one entry is constant.
        continuous = [
            x.positive * x.continuous if k > 1 else signs.one for x, k in zip(totals, rows.sizes)
        ]
        return [Regularity(x, continuous[k], signs.one) for x, k in zip(positive, rows.rows)], []


class Orbits(Generic[T]):
    """An orbit for each recursion. Its sets belong to one lattice, so it cannot be shared."""

    def __init__(self, system: System[T], signs: Positivity) -> None:
        self._system, self._signs = system, signs
        self._kept: dict[Iterates, Recent[T]] = {}

    def __getitem__(self, iterates: Iterates) -> Recent[T]:
        if iterates not in self._kept:
            signs = self._signs
            self._kept[iterates] = Recent(Orbit(iterates.plans.at(signs.values), self._system))
            signs.undefined += ~signs.lattice.intersection(
                map(signs.convert, iterates.algorithm.initial.excluded)
            )
        return self._kept[iterates]


class SupportsOnFaces(FieldEvaluator[Faces]):
    field: Positivity

    def __init__(self, values: Values, lattice: Lattice) -> None:
        super().__init__(Positivity(values, lattice), "faces")
        self._orbits = Orbits(self.field, self.field)

    def recent(self, iterates: Iterates) -> Recent[Faces]:
        return self._orbits[iterates]

    def optimal(self, iterates: Iterates) -> ValueSolver[Faces]:
        return optimal(iterates.plans.at(self.field.values), self.field)

    def failing_faces(self, relation: Relation) -> Faces:
        """Give the set where a comparison with 0 fails or is undefined, at any of its iterates."""
        signs = self.field
        expression = support_expression([relation], signs.values, signs.lattice.box)
        side = 1 if expression.roots[0] is relation.left else -1
        failing = signs.zero
        for steps in range(iterates_until_repeat(expression, self) if relation.every_n else 1):
            (positive,) = expression.shifted(steps).evaluate(self)
            failing += signs.zero if relation.admits(side) else positive
            failing += signs.zero if relation.admits(0) else ~positive
        return failing + signs.undefined


class FaceContinuity:
    def __init__(self, values: Values, lattice: Lattice) -> None:
        self._lattice, self._signs = lattice, Positivity(values, lattice)
        self._system = Regularities(self._signs)
        self._orbits = Orbits(self._system, self._signs)

    def of(self, expression: Expression) -> Faces:
        """Give points at which the quantities are certainly defined and continuous."""
        lattice = self._lattice
        if self._may_be_undefined(expression):
            return lattice.nothing
        continuous = lattice.intersection(
            number.continuous
            for source, leaves in expression.sources.items()
            for number in self._numbers(source, [leaf.position for leaf in leaves])
        )
        return continuous * ~self._signs.undefined

    def _may_be_undefined(self, expression: Expression) -> bool:
        """Whether it divides by a quantity, or by a polynomial that may vanish in the box."""
        quotients = (x for x in expression.nodes if isinstance(x, Binary) and x.sign == "/")
        divisors = (x.substitute(self._signs.values) for x in expression.divisors)
        return any(not isinstance(x.right, Constant) for x in quotients) or any(
            x.is_zero() or may_vanish_at_a_glance(x.numerator, self._lattice.box) for x in divisors
        )

    def _numbers(self, source: Source, positions: Sequence[Position]) -> Vector[Regularity]:
        # Optimal values are sums, products and maxima of the inputs.
        if source.n is None:
            return []
        if not isinstance(source.n, int):
            raise OnlyEnclosed
        iterate = self._orbits[source.iterates][source.n]
        if source.kind != "objective":
            return iterate.entries(source.kind, positions)
        # The terms of J = Σ μ̄ V each depend on few parameters, and their sum on all.
        starts = iterate.orbit.plan.dynamics.starts
        values = iterate.entries("value", [*starts])
        return self._system.products(self._system.vector(starts.values()), values)
