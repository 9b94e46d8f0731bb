"""For each kind of question: the system that runs orbits, and the field that combines leaves."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from symudrl.errors import TooLarge
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.balls import Balls
from symudrl.numbers.systems.base import Field, Scalar, System
from symudrl.numbers.systems.germs import Germ, Germs, InputGerms, NearbyFormulas
from symudrl.numbers.systems.piecewise import Formulas
from symudrl.numbers.systems.quotients import Quotients
from symudrl.numbers.systems.rationals import Rationals
from symudrl.numbers.systems.supports import Supports
from symudrl.queries import long_run
from symudrl.queries.engine import Engine
from symudrl.queries.entries import Positions, entries_of, policy_rows, values_of
from symudrl.queries.expression import Expression, Source
from symudrl.udrl.dynamics import Dynamics
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.values import OptimalValues


class OnlyEnclosed(TooLarge):
    def __init__(self, *_: Any) -> None:
        super().__init__(
            "the long run has no exact form, and does not commute with limits in a parameter; "
            "ask `enclose` at a point"
        )


def relevant(values: Values, engine: Engine) -> dict[str, RationalFunction]:
    return {name: values[name] for name in sorted(engine.names) if name in values}


def free_names(names: frozenset[str], values: Values) -> list[str]:
    """The parameters that are left once the values are in."""
    return sorted({x for name in names for x in (values[name].names if name in values else [name])})


class OrbitEvaluator:
    """Runs orbits in the field itself. `kind` tells its orbits from those of other evaluators."""

    def __init__(self, field: Field, kind: Hashable, bits: int = 0) -> None:
        self.field, self.kind, self.bits = field, kind, bits

    def system(self, engine: Engine) -> System:
        return self.field

    def lift(self, scalar: Scalar, system: System) -> Scalar:
        return scalar

    def key(self, engine: Engine) -> tuple[Hashable, ...]:
        return self.bits, self.kind, *relevant(self.field.values, engine).items()

    def precision_held(self, engine: Engine) -> int:
        """The highest precision at which the engine has an orbit of this kind, or 0."""
        family = self.key(engine)[1:]
        return max((key[0] for key in engine.kept if key[1:] == family), default=0)

    def orbit(self, engine: Engine) -> Orbit:
        return engine.keep(self.key(engine), lambda: Orbit(engine.algorithm, self.system(engine)))

    def optimal(self, engine: Engine) -> OptimalValues:
        key = "optimal", type(self.field), self.key(engine), repr(getattr(self.field, "box", ""))
        return engine.keep(key, lambda: OptimalValues(Dynamics(engine.algorithm.task, self.field)))

    def leaves(self, source: Source, positions: Positions) -> list[Scalar]:
        if source.n is None:
            optimal = self.optimal(source.engine)
            if source.kind == "objective":
                return [optimal.objective()] * len(positions)
            return values_of(optimal, source.kind, positions)
        if math.isinf(source.n):
            raise OnlyEnclosed
        orbit = self.orbit(source.engine)
        scalars = entries_of(orbit[source.n], source.kind, positions)
        return [self.lift(scalar, orbit.system) for scalar in scalars]

    def settle(self, question: Any, inner: Expression) -> list[Scalar]:
        return [self.field.convert(RationalFunction.constant(x)) for x in question.numbers(inner)]

    def fallbacks(self, source: Source, positions: Positions) -> list[bool]:
        orbit = self.orbit(source.engine)
        return [row is orbit.uniform for row in policy_rows(orbit[source.n or 0], positions)]


def exact(values: Values) -> OrbitEvaluator:
    return OrbitEvaluator(Rationals(values), "rationals")


def supports(values: Values, point: Algebraic | None = None) -> OrbitEvaluator:
    return OrbitEvaluator(Supports(values, point), ("supports", str(point)))


class BallEvaluator(OrbitEvaluator):
    """With `accumulating`, a long run that may not converge gives wide balls, and no refusal."""

    def __init__(self, values: Values, bits: int, accumulating: bool = False) -> None:
        super().__init__(Balls(values, bits), "balls", bits)
        self.accumulating = accumulating

    def leaves(self, source: Source, positions: Positions) -> list[Scalar]:
        if source.n != long_run.FOREVER:
            return super().leaves(source, positions)
        values = relevant(self.field.values, source.engine)
        return long_run.leaves(
            source, positions, self.orbit(source.engine), values, self.accumulating
        )

    def fallbacks(self, source: Source, positions: Positions) -> list[bool]:
        if source.n == long_run.FOREVER:
            # The zeros have settled, and with them the commands that fall back.
            settled = supports(self.field.values)
            first, _ = settled.orbit(source.engine).cycle()
            return settled.fallbacks(source._replace(n=first + 1), positions)
        return super().fallbacks(source, positions)


class FormulaEvaluator(OrbitEvaluator):
    def __init__(self, field: Formulas | NearbyFormulas) -> None:
        super().__init__(field, "formulas")

    def system(self, engine: Engine) -> System:
        names = free_names(engine.names, self.field.values)
        return Quotients(self.field.values, names) if names else Rationals(self.field.values)

    def lift(self, scalar: Scalar, system: System) -> Scalar:
        if isinstance(system, Rationals):
            return self.field.embed(RationalFunction.constant(scalar))
        return self.field.embed(system.export(scalar))


class GermEvaluator(OrbitEvaluator):
    field: Germs

    def __init__(self, field: Germs, bits: int = 0) -> None:
        kind = "germs", field.approach, field.length, type(field.base), repr(field.box)
        super().__init__(field, kind, bits)

    def system(self, engine: Engine) -> System:
        germs = self.field
        return InputGerms(germs.values, germs.approach, germs.length, germs.base, germs.box)

    def lift(self, scalar: Germ, system: System) -> Germ:
        return Germ(self.field, scalar.order, scalar.terms)
