"""The step on all faces of a box at once: where each number is positive, and where continuous."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic

from symudrl.evaluation.entries import Induction, Recent, optimal
from symudrl.evaluation.evaluators import FieldEvaluator, OnlyEnclosed
from symudrl.evaluation.expression import Binary, Constant, Expression, Position, Source
from symudrl.evaluation.iterates import Iterates
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.signs import may_vanish
from symudrl.numbers.systems.base import Field, System, T, Vector
from symudrl.numbers.systems.patterns import Pattern
from symudrl.provers.boxes.faces import Faces, Lattice
from symudrl.provers.supports import iterates_until_repeat, support_expression
from symudrl.udrl.orbit import Orbit

if TYPE_CHECKING:
    from symudrl.queries.relations import Relation


class Positivity(Field[Faces]):
    """A non-negative number as the set where it is positive. `undefined` collects where one is not
    defined at all."""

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
        """Where it tends to 0, and so does its product with the other."""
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
        safe = (x.positive * x.continuous for x in bottoms)
        return [
            Regularity(x.positive, x.continuous * own, x.bounded * own)
            for x, own in zip(tops, safe)
        ], []

    def normalise(
        self, rows: Pattern, weights: Vector[Regularity], default: Vector[Regularity]
    ) -> tuple[Vector[Regularity], list[int]]:
        signs, totals = self.signs, (self.total(weights[span]) for span in rows.spans)
        positive, _ = signs.normalise(
            rows, [x.positive for x in weights], [x.positive for x in default]
        )
        safe = [
            x.positive * x.continuous if k > 1 else signs.one for x, k in zip(totals, rows.sizes)
        ]
        return [Regularity(x, safe[row], signs.one) for x, row in zip(positive, rows.rows)], []


class Orbits(Generic[T]):
    """One for each recursion. Their numbers belong to one lattice, so no other question may share
    them."""

    def __init__(self, system: System[T], signs: Positivity) -> None:
        self._system, self._signs = system, signs
        self._kept: dict[Iterates, Recent[T]] = {}

    def __getitem__(self, iterates: Iterates) -> Recent[T]:
        if iterates not in self._kept:
            signs = self._signs
            self._kept[iterates] = Recent(Orbit(iterates.plans.at(signs.values), self._system))
            signs.undefined += ~signs.lattice.common(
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

    def optimal(self, iterates: Iterates) -> Induction[Faces]:
        return optimal(iterates.plans.at(self.field.values), self.field)

    def lapses(self, relation: Relation) -> Faces:
        """Where a comparison with 0 fails or is undefined, at its own iterates or at later ones."""
        signs = self.field
        expression = support_expression([relation], signs.values, signs.lattice.box)
        side = 1 if expression.roots[0] is relation.left else -1
        failing = signs.zero
        for steps in range(iterates_until_repeat(expression, self) if relation.every_n else 1):
            (positive,) = expression.shifted(steps).evaluate(self)
            failing += signs.zero if relation.admits(side) else positive
            failing += signs.zero if relation.admits(0) else ~positive
        return failing + signs.undefined


class Continuity:
    def __init__(self, values: Values, lattice: Lattice) -> None:
        self._lattice, self._signs = lattice, Positivity(values, lattice)
        self._system = Regularities(self._signs)
        self._orbits = Orbits(self._system, self._signs)

    def of(self, expression: Expression) -> Faces:
        """Points at which the quantities are certainly defined and continuous."""
        lattice = self._lattice
        if self._may_be_undefined(expression):
            return lattice.nothing
        found = lattice.common(
            number.continuous
            for source, leaves in expression.sources.items()
            for number in self._numbers(source, [leaf.position for leaf in leaves])
        )
        return found * ~self._signs.undefined

    def _may_be_undefined(self, expression: Expression) -> bool:
        """Whether it divides by a quantity, or by a polynomial that may vanish in the box."""
        quotients = (x for x in expression.nodes if isinstance(x, Binary) and x.sign == "/")
        divisors = (x.substitute(self._signs.values) for x in expression.divisors)
        return any(not isinstance(x.right, Constant) for x in quotients) or any(
            x.is_zero() or may_vanish(x.numerator, self._lattice.box) for x in divisors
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
