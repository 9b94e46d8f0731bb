"""Read the path of a one-sided limit: which parameter moves, to which point and from which side."""

from __future__ import annotations

from dataclasses import dataclass

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place
from symudrl.evaluation.evaluators import free_names
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.requests import Assigned, values_text
from symudrl.numbers.assignments import read_values, require_defined, resolved
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.parsing import to_rational
from symudrl.numbers.signs import require_between
from symudrl.numbers.systems.base import System
from symudrl.numbers.systems.germs import Approach, C, Germs, NearbyFormulas

SIDES = {"+": 1, "right": 1, "above": 1, "1": 1, "-": -1, "left": -1, "below": -1, "-1": -1}


@dataclass(frozen=True)
class LimitPath:
    """The way to a limit: one parameter moves, and the others have `values` or stay `free`."""

    approach: Approach
    values: Values
    free: Box

    def __str__(self) -> str:
        free = f"for every {self.free}, ends excluded" if self.free else ""
        parts = f"as {self.approach}", values_text(self.values, "with"), free
        return ", ".join(filter(None, parts))

    def germs(self, length: int, base: System[C]) -> Germs[C]:
        return Germs(self.values, self.approach, length, base, self.free)


@dataclass(frozen=True)
class Nearby:
    """A question that is asked along a path."""

    given: Assigned
    parameter: object = None
    point: object = None
    side: object = None
    digits: object = None

    def path(self, expression: Expression) -> LimitPath:
        box = expression.box
        values = read_values(box, *self.given)
        name = self._moving_name(expression, values)
        point = self.point
        if name in values:
            if point is not None:
                raise InputError(f"{name} is given both a value and a point to approach")
            point = values.pop(name)
        with place(name):
            approach = self._approach(name, fmpq(0) if point is None else to_rational(point), box)
        written, values = values, resolved(values)
        for other, value in values.items():
            with place(other):
                _require_inside(value, other, approach, box)
                if {*written[other].names} - {name, *values}:
                    require_defined(written[other], values, box)
        free = [x for x in free_names(expression.names, values) if x != name]
        return LimitPath(approach, values, Box({x: box[x] for x in free}))

    def _moving_name(self, expression: Expression, values: Values) -> str:
        box = expression.box
        if self.parameter is not None:
            return box.name(self.parameter)
        candidates = sorted(expression.names or box)
        name = candidates[0] if len(candidates) == 1 else "alpha"
        others = [x for x in free_names(expression.names, values) if x != name]
        if name not in candidates or (name in values and others):
            example = (others or candidates or ["alpha"])[0]
            raise InputError(
                f'say which parameter moves, as in parameter="{example}" or --parameter {example}'
            )
        return name

    def _approach(self, name: str, point: fmpq, box: Box) -> Approach:
        low, high = box[name]
        if self.side is None:
            side = -1 if point == high else 1
        elif (side := SIDES.get(str(self.side).strip().lower().replace("−", "-"), 0)) == 0:
            raise InputError(f'the side is "+" or "-", not {brief_repr(self.side)}')
        approach = Approach(name, point, side)
        if not (low <= point < high if side > 0 else low < point <= high):
            raise InputError(f"{brief(approach)} lies outside [{low}, {high}]")
        return approach


def _require_inside(value: RationalFunction, name: str, approach: Approach, box: Box) -> None:
    """Require a parameter's value to lie in its range, at least close to the point approached."""
    low, high = box[name]
    if value.names != (approach.name,):
        require_between(value, low, high, box)
        return
    nearby = NearbyFormulas({}, approach, Box())
    margins = value - RationalFunction.constant(low), RationalFunction.constant(high) - value
    if min(map(nearby.sign, margins)) < 0:
        raise InputError(f"{brief(value)} lies outside [{low}, {high}] as {approach}")
