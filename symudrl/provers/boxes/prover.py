"""Look for a failure of relations on a box of parameters, or prove that there is none.

docs/proving.md gives the argument.
"""

from __future__ import annotations

import math
import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, product

from flint import fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief, place
from symudrl.evaluation.evaluators import free_names
from symudrl.evaluation.exclusions import inputs_of
from symudrl.evaluation.expression import Expression, combined, constant
from symudrl.evaluation.recheck import Disagreement
from symudrl.evaluation.requests import values_text
from symudrl.numbers.bernstein import Point
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.provers.boxes.cases import Piece, obligations
from symudrl.provers.boxes.faces import (
    HIGH,
    INSIDE,
    LOW,
    Continuity,
    Face,
    Faces,
    Lattice,
    SupportsOnFaces,
)
from symudrl.provers.boxes.inequalities import (
    NONZERO,
    Condition,
    Inequalities,
    Unconfirmed,
    inner_points,
)
from symudrl.provers.boxes.sums import Sum
from symudrl.provers.failures import Failure, first_failure, signs_of
from symudrl.provers.rechecks import Free
from symudrl.provers.supports import support_expression
from symudrl.queries.relations import SIGNS, Relation
from symudrl.results.regions import Span, number_text
from symudrl.runtime.budget import WORK, Exhausted, Meter, meter, metered, report_progress

# Of each kind: corners, points on other faces, and points inside.
SAMPLES = 16
SAMPLED_OPERATIONS = 2e7
# Python's stack must hold a call for each parameter.
MOST_PARAMETERS = 150
# With more parameters, a strict inequality is first tried as a weak one with this margin.
FEW_PARAMETERS, MARGIN = 4, fmpq(1, 2**20)
# In units of work: a run of the recursion on short formulas, and one case of its maxima.
RUN_WORK, CASE_WORK = 3e6, 3e6


def _constants(point: Point) -> dict[str, RationalFunction]:
    return {name: RationalFunction.constant(value) for name, value in point.items()}


def _is_about_supports(relation: Relation, values: Values, box: Box) -> bool:
    try:
        support_expression([relation], values, box)
    except (InputError, Undecided):
        if relation.every_n:
            raise
        return False
    return True


def _with_margins(relation: Relation) -> Iterator[Relation]:
    """Weak inequalities, each of which implies this strict one."""
    for side in SIGNS[relation.symbol]:
        shifted = combined("+", relation.right, constant(RationalFunction.constant(side * MARGIN)))
        yield Relation(relation.left, ">=" if side > 0 else "<=", shifted, relation.text)


class BoxProver:
    """For the points of the `spans` that meet the premises. The other parameters have `values`."""

    def __init__(
        self, spans: Mapping[str, Span], values: Values, premises: Sequence[Relation]
    ) -> None:
        if len(spans) > MOST_PARAMETERS:
            raise Undecided(
                f"{len(spans)} parameters are free, and at most {MOST_PARAMETERS} may be"
            )
        self._box = Box({name: (x.low.low, x.high.high) for name, x in spans.items()})
        self._whole, self._premises = Piece(values), premises
        self._assumed = Expression([x.difference for x in premises])
        self._ends = {
            name: {side: end.low for side, end in ((LOW, x.low), (HIGH, x.high)) if end in x}
            for name, x in spans.items()
        }
        self._allowance = Meter.allowing(3 * WORK)
        self._signs = Inequalities(self._box, self._allowance)
        self._lattice = lattice = Lattice(self._box)
        self._allowed = lattice.common(
            lattice.where(name, [INSIDE, *ends]) for name, ends in self._ends.items()
        )
        self._supports, self._continuity = (
            SupportsOnFaces(values, lattice),
            Continuity(values, lattice),
        )
        one = constant(ONE, self._assumed.box)
        self._never = Relation(one, "<", one, "1 < 1")
        self.methods: set[str] = set()

    @property
    def has_asked_z3(self) -> bool:
        return self._signs.has_asked_z3

    def has_a_point(self) -> bool:
        """Whether some point meets the premises. z3's word will do, as no proof rests on it."""
        never = self._never
        try:
            found = self._sampled([never]) or self._on_faces(never, self._inner(), self._allowed)
        except Unconfirmed:
            return True
        return found is not None

    def failure(self, relations: Sequence[Relation]) -> Failure | None:
        """None proves that there is none."""
        kinds = [_is_about_supports(x, self._whole.values, self._box) for x in relations]
        if found := self._sampled(relations):
            return found
        refusals: list[Refusal] = []
        for relation, is_about_supports in zip(relations, kinds):
            try:
                if found := (self._of_supports if is_about_supports else self._of_values)(relation):
                    return found
            except Refusal as refusal:
                refusals.append(refusal)
        for refused in refusals:
            raise refused
        return None

    # Points.

    def _points(self) -> Iterator[Point]:
        rng, inner = random.Random(0), [*inner_points(self._box, self._box, 2 * SAMPLES)]
        ends = {x: [*own.values()] or [inner[0][x]] for x, own in self._ends.items()}
        if math.prod(map(len, ends.values())) <= SAMPLES:
            corners = [dict(zip(ends, own)) for own in product(*ends.values())]
        else:
            corners = [{x: rng.choice(own) for x, own in ends.items()} for _ in range(SAMPLES)]
        on_faces = [
            {x: rng.choice([point[x], rng.choice(own)]) for x, own in ends.items()}
            for point in inner[:SAMPLES]
        ]
        points = chain.from_iterable(zip(corners * SAMPLES, inner[1::2], on_faces))
        return iter({tuple(x[name] for name in ends): x for x in points}.values())

    def _sampled(self, relations: Sequence[Relation]) -> Failure | None:
        left = SAMPLED_OPERATIONS * meter().budget
        expression = Expression([x.difference for x in relations])
        operations = len(expression.nodes) + sum(x.operations for x in expression.sources)
        for point in self._points():
            with suppress(Refusal), metered():
                if found := self._at(relations, self._whole, point):
                    return found
            if (left := left - operations) < 0:
                break
        return None

    def _at(
        self, relations: Sequence[Relation], piece: Piece, point: Point, free: Free | None = None
    ) -> Failure | None:
        """From the recursion at this very point. Parameters that it lacks do not matter."""
        centre = next(inner_points(self._box, self._box.without(piece.values), 1))
        rational = {x: v for x, v in (centre | point).items() if not free or x != free[0]}
        found = piece.restricted(_constants(rational)).values
        values = {x: found[x] for x in (*self._whole.values, *self._box) if x in found}
        where = values_text(values)
        if free:
            where = f"at {free[0]} = {number_text(free[1])} {values_text(values, 'with')}".strip()
        with place(where):
            if self._meets_premises(values, free):
                return first_failure(relations, values, free, self._box)
        return None

    def _meets_premises(self, values: Values, free: Free | None) -> bool:
        """An error in one counts only at a point that no other excludes."""
        errors = []
        for premise in self._premises:
            try:
                if not premise.admits(*signs_of(Expression([premise.difference]), values, free)):
                    return False
            except InputError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return True

    # Faces.

    def _inner(self) -> Faces:
        """The faces on which only parameters of the premises are at an end."""
        bound = free_names(self._assumed.names, self._whole.values)
        inside = (self._lattice.where(name, [INSIDE]) for name in self._box.without(bound))
        return self._allowed * self._lattice.common(inside)

    def _of_supports(self, relation: Relation) -> Failure | None:
        with self._allowance.part(RUN_WORK):
            suspects = self._allowed * self._supports.lapses(relation)
        self.methods.add(
            f"following the supports on all faces{' until they repeat' * relation.every_n}"
        )
        return self._on_faces(relation, suspects, suspects, by_supports=True)

    def _of_values(self, relation: Relation) -> Failure | None:
        faces = doubtful = self._allowed
        if relation.admits(0):
            with suppress(TooLarge), self._allowance.part(RUN_WORK):
                breaks = faces * ~self._continuity.of(Expression([relation.difference]))
                faces, doubtful = breaks + self._inner(), faces if self._premises else breaks
        elif len(self._box) > FEW_PARAMETERS:
            for stronger in _with_margins(relation):
                with suppress(Refusal):
                    if not (self._sampled([stronger]) or self._of_values(stronger)):
                        return None
        if found := self._on_faces(relation, faces, doubtful):
            return found
        how = "on every face" if faces is self._allowed else "and continuity"
        self.methods.add(f"the signs of formulas {how}")
        return None

    def _on_faces(
        self, relation: Relation, faces: Faces, doubtful: Faces, by_supports: bool = False
    ) -> Failure | None:
        """On `doubtful` faces, the surfaces where inputs vanish get their own runs too."""
        expression = Expression([relation.difference, *self._assumed.roots])
        constants = {
            RationalFunction.polynomial(part)
            for x in (*expression.constants, *expression.divisors)
            for part in (x.numerator, x.denominator)
        }
        inputs = sorted(inputs_of(expression) | (constants if by_supports else set()), key=str)
        seen: set[Hashable] = set()
        unsettled: list[str] = []
        pending: list[Piece] = []
        for count, face in enumerate(faces):
            report_progress("faces", count, 3 ** len(self._box))
            pending.append(self._whole.restricted(_constants(face)))
            is_doubtful = doubtful.meets(face)
            while pending:
                piece = pending.pop()
                entries = [x.substitute(piece.values) for x in (*inputs, *constants)]
                # Faces that differ in parameters which have dropped out are alike.
                key = piece.within, is_doubtful, *entries
                try:
                    self._allowance.spend(RUN_WORK / 100 * len(entries))
                    if key in seen:
                        continue
                    seen.add(key)
                    surfaces = self._surfaces(entries[: len(inputs)])
                    if found := self._on_piece(relation, piece, surfaces, by_supports):
                        return found
                    if is_doubtful:
                        pending += self._pieces_on(piece, surfaces)
                except Refusal as refusal:
                    if isinstance(refusal, Unconfirmed) and relation is self._never:
                        raise
                    unsettled.append(f"{_where(face)}, {refusal}")
                    if isinstance(refusal, Exhausted | TooLarge):
                        raise Undecided(unsettled[0]) from None
        if unsettled:
            raise Undecided(unsettled[0])
        return None

    def _surfaces(self, entries: Sequence[RationalFunction]) -> list[RationalFunction]:
        """The factors of inputs that may vanish in the open box."""
        factors = (self._signs.factored(entry) for entry in entries if entry.names)
        found = {RationalFunction.polynomial(f) for x in factors for f in (*x.odd, *x.even)}
        return sorted(found, key=str)

    def _pieces_on(self, piece: Piece, surfaces: Sequence[RationalFunction]) -> Iterator[Piece]:
        for surface in surfaces:
            # It is left out only if it is shown to miss the piece.
            with suppress(Undecided):
                missed = Condition(Sum([surface]), NONZERO)
                if self._signs.counterexample(missed, piece.within) is None:
                    continue
            yield piece.on_surface(surface, self._signs)

    def _on_piece(
        self,
        relation: Relation,
        piece: Piece,
        surfaces: Sequence[RationalFunction],
        by_supports: bool,
    ) -> Failure | None:
        """Off the surfaces. There the supports are the same everywhere, so one point tells."""
        regular = (*piece.within, *(Condition(Sum([x]), NONZERO) for x in surfaces))
        stated = None if by_supports else relation
        with self._allowance.part(RUN_WORK):
            for goal, given, error in obligations(
                stated, self._premises, piece.values, self._signs
            ):
                self._allowance.spend(CASE_WORK)
                try:
                    example = self._signs.counterexample(goal, given + regular)
                except Unconfirmed:
                    if error:
                        raise Undecided(
                            f"at an irrational point that z3 reports, {error}"
                        ) from None
                    raise
                if example is not None:
                    found = self._at([relation], piece, *example)
                    if found or (by_supports and not error):
                        return found
                    raise error or Disagreement(brief(relation.text))
        return None


def _where(face: Face) -> str:
    return values_text(_constants(face), "on the face") or "inside the box"
