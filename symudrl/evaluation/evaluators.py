"""Evaluators, which run orbits in one number system and do the arithmetic on leaves in a field."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from flint import arb, fmpq

from symudrl.errors import TooLarge
from symudrl.evaluation import long_run
from symudrl.evaluation.entries import Recent, ValueSolver, commands_of, optimal
from symudrl.evaluation.expression import Expression, Iterates, Position, Question, Source
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.balls import Balls
from symudrl.numbers.systems.base import Field, System, T
from symudrl.numbers.systems.quotients import Quotient, Quotients
from symudrl.numbers.systems.rationals import Rationals
from symudrl.numbers.systems.supports import Support, Supports
from symudrl.runtime.precision import exclusively, working_precision
from symudrl.udrl.orbit import Orbit

NO_FORMULA = "the long run has no formula here"
# The scalars of the orbits, which may differ from those of the field.
S = TypeVar("S")


class OnlyEnclosed(TooLarge):
    """A method does not reach a leaf at n = ∞."""

    def __init__(self, cause: str = NO_FORMULA, instead: str = "`enclose` at a point") -> None:
        super().__init__(f"{cause}; ask {instead}")


def free_names(names: frozenset[str], values: Values) -> list[str]:
    """List the parameters that are left once the values are put in."""
    return sorted({x for name in names for x in (values[name].names if name in values else [name])})


def last_iterate(expression: Expression, iterates: Iterates) -> float:
    return max(x.n or 0 for x in expression.sources if x.iterates is iterates)


def step_inputs(expression: Expression, values: Values) -> list[RationalFunction]:
    """List the inputs whose zeros change the supports. Before the first step, none does."""
    inputs: set[RationalFunction] = set()
    for source in expression.sources:
        inputs.update(source.iterates.algorithm.initial.excluded if source.n is not None else ())
    asked = {(x.iterates, x.kind not in ("objective", "visits")) for x in expression.sources if x.n}
    for iterates, elsewhere in asked:
        inputs |= iterates.algorithm.inputs(elsewhere, last_iterate(expression, iterates))
    return sorted({p for x in inputs if (p := x.substitute(values)).names}, key=str)


class OrbitEvaluator(ABC, Generic[T, S]):
    """Reads leaves off an orbit in `system`, and lifts them into `field`.

    `kind` tells its orbits from those of other evaluators in a recursion's cache.
    """

    def __init__(self, field: Field[T], kind: Hashable, bits: int = 0) -> None:
        self.field, self.kind, self.bits = field, kind, bits

    @abstractmethod
    def system(self, iterates: Iterates) -> System[S]: ...

    @abstractmethod
    def lift(self, scalar: S, system: System[S]) -> T: ...

    def _family(self, iterates: Iterates) -> Hashable:
        return self.kind, *iterates.relevant(self.field.values).items()

    @exclusively()
    def precision_held(self, iterates: Iterates) -> int:
        """Return the highest precision of a cached orbit of this kind, or 0 if there is none."""
        family = self._family(iterates)
        return max((bits for bits, kind in iterates.kept if kind == family), default=0)

    def new_orbit(self, iterates: Iterates) -> Orbit[S]:
        return Orbit(iterates.plans.at(self.field.values), self.system(iterates))

    def recent(self, iterates: Iterates) -> Recent[S]:
        key = self.bits, self._family(iterates)
        return iterates.keep(key, lambda: Recent(self.new_orbit(iterates)))

    def optimal(self, iterates: Iterates) -> ValueSolver[T]:
        field = self.field
        kind = "optimal", type(field), self._family(iterates), repr(getattr(field, "box", ""))
        return iterates.keep(
            (self.bits, kind), lambda: optimal(iterates.plans.at(field.values), field)
        )

    @exclusively()
    def leaves(self, source: Source, positions: Sequence[Position]) -> list[T]:
        if source.n is None:
            return self.optimal(source.iterates).entries(source.kind, positions)
        if not isinstance(source.n, int):
            raise OnlyEnclosed
        iterate = self.recent(source.iterates)[source.n]
        return [self.lift(x, iterate.orbit.system) for x in iterate.entries(source.kind, positions)]

    def answers(self, question: Question, inner: Expression) -> list[T]:
        return [self.field.convert(RationalFunction.constant(x)) for x in question.numbers(inner)]

    def fallbacks(self, source: Source, positions: Sequence[Position]) -> list[bool]:
        recent = self.recent(source.iterates)
        if isinstance(source.n, int):
            # Another thread may have pushed these rows out of the cache since they were read.
            with working_precision(max(64, self.bits)):
                return recent[source.n].fallbacks(positions)
        # The zeros have settled, and with them the commands that fall back.
        zeros = supports(self.field.values)
        first, _ = zeros.recent(source.iterates).orbit.cycle(commands_of(positions))
        return zeros.fallbacks(source._replace(n=first + 1), positions)


class FieldEvaluator(OrbitEvaluator[T, T]):
    """Runs orbits in the field itself."""

    def system(self, iterates: Iterates) -> System[T]:
        return self.field

    def lift(self, scalar: T, system: System[T]) -> T:
        return scalar


def exact(values: Values) -> FieldEvaluator[fmpq]:
    return FieldEvaluator(Rationals(values), "rationals")


def supports(values: Values, point: Algebraic | None = None) -> FieldEvaluator[Support]:
    return FieldEvaluator(Supports(values, point), ("supports", str(point)))


class BallEvaluator(FieldEvaluator[arb]):
    """Runs orbits in balls. With `accumulating`, a leaf at n = ∞ spans its liminf and limsup."""

    name = "balls"

    def __init__(self, values: Values, bits: int, accumulating: bool = False) -> None:
        super().__init__(Balls(values, bits), self.name, bits)
        self.accumulating = accumulating

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[arb]:
        if not source.is_long_run:
            return super().leaves(source, positions)
        return long_run.leaves(source, positions, self.field, self.accumulating)

    @exclusively()
    def vector(self, source: Source, positions: Sequence[Position]) -> Sequence[arb]:
        """Return the leaves as the orbit holds them, which may be as one `Bounded` array."""
        if not isinstance(source.n, int):
            return self.leaves(source, positions)
        return self.recent(source.iterates)[source.n].vector(source.kind, positions)


class FormulaEvaluator(OrbitEvaluator[T, Quotient]):
    def __init__(self, field: Field[T]) -> None:
        super().__init__(field, "formulas")

    def system(self, iterates: Iterates) -> Quotients:
        return Quotients(self.field.values, free_names(iterates.names, self.field.values))

    def lift(self, scalar: Quotient, system: System[Quotient]) -> T:
        assert isinstance(system, Quotients)
        return self.field.embed(system.export(scalar))

    def _is_at_a_point(self, source: Source) -> bool:
        return not (source.n is None or free_names(source.iterates.names, self.field.values))

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[T]:
        if not self._is_at_a_point(source):
            return super().leaves(source, positions)
        numbers = exact(self.field.values).leaves(source, positions)
        return [self.field.embed(RationalFunction.constant(x)) for x in numbers]

    def fallbacks(self, source: Source, positions: Sequence[Position]) -> list[bool]:
        if self._is_at_a_point(source):
            return exact(self.field.values).fallbacks(source, positions)
        return super().fallbacks(source, positions)
