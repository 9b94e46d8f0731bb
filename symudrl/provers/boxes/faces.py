"""Sets of the open faces of a box, as decision diagrams.

On a face, each parameter is at its low end, strictly inside, or at its high end. A box has 3^d
faces, but the set on which an entry vanishes is described by a few parameters.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import reduce

from flint import fmpq, fmpz_mpoly

from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.polynomials import factors_of, variables
from symudrl.numbers.signs import may_vanish
from symudrl.provers.boxes.coefficients import homogenised
from symudrl.runtime.budget import require_within

LOW, INSIDE, HIGH = range(3)
MOST_OPERATIONS = 600_000
LAST_LEVEL = 10**9

# The parameters that are at an end.
Face = dict[str, fmpq]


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

    def meets(self, face: Face) -> bool:
        """Whether it may hold some point of the face."""
        rest = self
        for level, (name, (low, _)) in enumerate(self.lattice.box.items()):
            side = INSIDE if name not in face else LOW if face[name] == low else HIGH
            rest = rest.cases(level)[side]
        return not rest.is_zero()

    def __iter__(self) -> Iterator[Face]:
        """Each face of which it may hold some point."""
        axes = [*self.lattice.box.items()]
        pending = [(self, 0, Face())]
        while pending:
            rest, level, face = pending.pop()
            if rest.is_zero():
                continue
            if level == len(axes):
                yield face
                continue
            (name, (low, high)), parts = axes[level], rest.cases(level)
            for side, own in (HIGH, {name: high}), (LOW, {name: low}), (INSIDE, {}):
                pending.append((parts[side], level + 1, face | own))


class Lattice:
    """The sets of one box.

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
        """`then` within `test`, and `otherwise` outside it."""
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

    def common(self, sets: Iterator[Faces]) -> Faces:
        return reduce(Faces.__mul__, sets, self.everything)

    def nonzero(self, function: RationalFunction) -> Faces:
        """Where a function without poles is not 0."""
        if function.is_zero():
            return self.nothing
        return self.common(self._nonzero(factor) for factor, _ in factors_of(function.numerator))

    def _nonzero(self, factor: fmpz_mpoly) -> Faces:
        if (form := homogenised(factor, self.box)) is None:
            if not may_vanish(factor, self.box):
                return self.everything
            return self.where(RationalFunction.polynomial(factor), [INSIDE, HIGH])
        # Terms of one sign cannot cancel, and each vanishes on whole faces.
        axes, used = [*zip(factor.context().names(), factor.degrees())], variables(factor)
        terms = (
            self.common(
                self.where(name, [INSIDE, *[LOW] * (k == 0), *[HIGH] * (k == degree)])
                for (name, degree), k in zip(axes, map(int, powers))
                if name in used
            )
            for powers in form.monoms()
        )
        return sum(terms, self.nothing)
