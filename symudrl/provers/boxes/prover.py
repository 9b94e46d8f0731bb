"""Find a point of a box at which a relation fails, or prove that there is none.

The recursion is run at a few guessed points first, which can only refute. Then the closed box is
taken as the union of its open faces, and each relation is treated in three steps.

1. One run on sets of faces (`faces.py`) leaves out those that need no look. A comparison with 0
   is read off the supports. A weak inequality carries over from the inside by continuity.
2. On each other face, the recursion is run in rational functions (`cases.py`). The formulas are
   true except on surfaces where an input vanishes, so each of those gets a run of its own.
3. The signs of the formulas are decided (`inequalities.py`). Where one is wrong, the recursion is
   run at that very point, and gives the failure.

If two arms win with probabilities ab and a(1 − b), the first has the share b in π_1. On the face
a = 0 its share is 1/2, and that face's own run finds that. docs/proofs/boxes.md has the argument.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

from flint import fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief, place
from symudrl.evaluation.evaluators import free_names
from symudrl.evaluation.exclusions import inputs_of
from symudrl.evaluation.expression import Expression, combined, constant
from symudrl.evaluation.recheck import Disagreement
from symudrl.evaluation.requests import values_text
from symudrl.numbers.box import Box, Point, as_values
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.roots import Algebraic, Irrational
from symudrl.provers.boxes.cases import Stratum, obligations
from symudrl.provers.boxes.conditions import NONZERO, Addends, Condition
from symudrl.provers.boxes.faces import (
    HIGH,
    INSIDE,
    LOW,
    FaceContinuity,
    Faces,
    Lattice,
    SupportsOnFaces,
)
from symudrl.provers.boxes.inequalities import Guesser, Inequalities, Proved, Unconfirmed
from symudrl.provers.failures import Failure, first_failure, sign_at, where_text
from symudrl.provers.supports import support_expression
from symudrl.queries.relations import SIGNS, Relation
from symudrl.results.regions import Span
from symudrl.runtime.budget import WORK, Exhausted, Meter, meter, metered, report_progress

# A proof may take as much work as three ordinary requests.
MOST_WORK = 3 * WORK
# The guessed points may take so many of the step's operations together.
GUESSED_OPERATIONS = 2e7
# Python's stack must hold a call for each parameter.
MOST_PARAMETERS = 150
# With more parameters, a strict inequality is first tried as a weak one with this margin.
FEW_PARAMETERS, MARGIN = 4, fmpq(1, 2**20)
# In units of work: a run of the recursion on short formulas, and one case of its maxima.
RUN_WORK, CASE_WORK = 3e6, 3e6


class BoxProver:
    """Decides relations at the points of the `spans` that meet the premises.

    The other parameters have `values`. `methods` collects the words for how each was proved.
    """

    def __init__(
        self,
        spans: Mapping[str, Span],
        values: Values,
        premises: Sequence[Relation],
        guesser: Guesser,
    ) -> None:
        if len(spans) > MOST_PARAMETERS:
            raise Undecided(
                f"{len(spans)} parameters are free, and at most {MOST_PARAMETERS} may be; "
                "give values to the others"
            )
        self._spans, self._values, self._premises, self._guesser = spans, values, premises, guesser
        self._box = Box({name: (x.low.low, x.high.high) for name, x in spans.items()})
        self._assumed = Expression([x.difference for x in premises])
        self._closed_ends = {
            name: {side: end.low for side, end in ((LOW, x.low), (HIGH, x.high)) if end in x}
            for name, x in spans.items()
        }
        self._lattice = lattice = Lattice(self._box)
        self._all_faces = lattice.intersection(
            lattice.where(name, [INSIDE, *sides]) for name, sides in self._closed_ends.items()
        )
        self._supports = SupportsOnFaces(values, lattice)
        self._continuity = FaceContinuity(values, lattice)
        self._work = Meter.allowing(MOST_WORK)
        self.inequalities = Inequalities(self._box, self._work, guesser)
        one = constant(ONE, self._assumed.box)
        self._falsehood = Relation(one, "<", one, "1 < 1")
        self.methods: set[str] = set()

    def has_a_point(self) -> bool:
        """Whether some point meets the premises, which is a point at which 1 < 1 fails."""
        with suppress(Unconfirmed):
            return bool(
                self._failure_at_guesses([self._falsehood])
                or self._failure_on_faces(self._falsehood, self._inner_faces(), self._all_faces)
            )
        # z3's word will do, as no proof rests on it.
        return True

    def failure(self, relations: Sequence[Relation]) -> Failure | None:
        """Find a failure. If there is none, the relations hold; if that is not shown, refuse."""
        methods = [
            self._failure_by_supports if self._is_about_supports(x) else self._failure_by_formulas
            for x in relations
        ]
        if failure := self._failure_at_guesses(relations):
            return failure
        refusals = []
        for relation, method in zip(relations, methods):
            try:
                if failure := method(relation):
                    return failure
            except Refusal as refusal:
                # A later relation may still be refuted.
                refusals.append(refusal)
        if refusals:
            raise refusals[0]
        return None

    def _is_about_supports(self, relation: Relation) -> bool:
        # Where formulas can take over, a large budget must not prolong this look.
        budget = meter().budget if relation.every_n else min(1, meter().budget)
        try:
            with metered(budget):
                support_expression([relation], self._values, self._box)
        except (InputError, Refusal):
            if relation.every_n:
                raise
            return False
        return True

    # Single points.

    def _failure_at_guesses(self, relations: Sequence[Relation]) -> Failure | None:
        work = Meter.allowing(GUESSED_OPERATIONS)
        expression = Expression([x.difference for x in relations])
        operations = len(expression.nodes) + sum(x.operations for x in expression.sources)
        ends = {name: [*sides.values()] for name, sides in self._closed_ends.items()}
        with suppress(Exhausted):
            for point in self._guesser.first_points(self._box, ends):
                if all(Algebraic.of(point[name]) in span for name, span in self._spans.items()):
                    with suppress(Refusal), metered():
                        if failure := self._failure_at(relations, Stratum(self._values), point):
                            return failure
                work.spend(operations)
        return None

    def _failure_at(
        self,
        relations: Sequence[Relation],
        stratum: Stratum,
        point: Point,
        irrational: Irrational | None = None,
    ) -> Failure | None:
        """Run the recursion at one point. Parameters that it lacks do not matter."""
        point = self._box.without(stratum.values).centre() | point
        if irrational:
            del point[irrational[0]]
        fixed = stratum.restricted(as_values(point)).values
        values = {name: fixed[name] for name in (*self._values, *self._box) if name in fixed}
        with place(where_text(values, irrational)):
            if self._meets_premises(values, irrational):
                return first_failure(relations, values, irrational, self._box)
        return None

    def _meets_premises(self, values: Values, irrational: Irrational | None) -> bool:
        """An error in one premise counts only at a point that no other excludes."""
        errors = []
        for premise in self._premises:
            try:
                if not premise.admits(sign_at(premise, values, irrational)):
                    return False
            except InputError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        return True

    # Step 1: which faces need a look.

    def _failure_by_supports(self, relation: Relation) -> Failure | None:
        with self._work.part(RUN_WORK):
            suspects = self._all_faces * self._supports.failing_faces(relation)
        until = " until they repeat" if relation.every_n else ""
        self.methods.add(f"following the supports on all faces{until}")
        return self._failure_on_faces(relation, suspects, suspects, by_supports=True)

    def _failure_by_formulas(self, relation: Relation) -> Failure | None:
        faces = with_surfaces = self._all_faces
        if relation.admits(0):
            with suppress(TooLarge), self._work.part(RUN_WORK):
                may_jump = faces * ~self._continuity.of(Expression([relation.difference]))
                faces = may_jump + self._inner_faces()
                # The points that meet premises may all lie on a surface.
                with_surfaces = self._all_faces if self._premises else may_jump
        elif len(self._box) > FEW_PARAMETERS and self._holds_with_a_margin(relation):
            return None
        if failure := self._failure_on_faces(relation, faces, with_surfaces):
            return failure
        how = "on every face" if faces is self._all_faces else "and continuity"
        self.methods.add(f"the signs of formulas {how}")
        return None

    def _holds_with_a_margin(self, strict: Relation) -> bool:
        """Show x > y by x ≥ y + MARGIN, and x < y likewise, since continuity then helps."""
        for side in SIGNS[strict.symbol]:
            bound = combined("+", strict.right, constant(RationalFunction.constant(side * MARGIN)))
            weak = Relation(strict.left, ">=" if side > 0 else "<=", bound, strict.text)
            with suppress(Refusal):
                if not (self._failure_at_guesses([weak]) or self._failure_by_formulas(weak)):
                    return True
        return False

    def _inner_faces(self) -> Faces:
        """Give the faces on which only parameters of the premises are at an end."""
        others = self._box.without(free_names(self._assumed.names, self._values))
        inside = (self._lattice.where(name, [INSIDE]) for name in others)
        return self._all_faces * self._lattice.intersection(inside)

    # Steps 2 and 3: a run on each of them.

    def _failure_on_faces(
        self, relation: Relation, faces: Faces, with_surfaces: Faces, by_supports: bool = False
    ) -> Failure | None:
        """Search each of the `faces`, and also its surfaces if it is among `with_surfaces`."""
        expression = Expression([relation.difference, *self._assumed.roots])
        constants = {
            RationalFunction.polynomial(part)
            for x in (*expression.constants, *expression.divisors)
            for part in (x.numerator, x.denominator)
        }
        # Supports also change where a constant vanishes.
        inputs = sorted(inputs_of(expression) | (constants if by_supports else set()), key=str)
        seen: set[Hashable] = set()
        unsettled: list[str] = []
        for count, face in enumerate(faces):
            report_progress("faces", count, 3 ** len(self._box))
            pending = [Stratum(self._values).restricted(as_values(face))]
            needs_surfaces = with_surfaces.meets(face)
            while pending:
                stratum = pending.pop()
                entries = [x.substitute(stratum.values) for x in (*inputs, *constants)]
                try:
                    self._work.spend(RUN_WORK / 100 * len(entries))
                    # Faces that differ only in parameters which have dropped out are alike.
                    if (likeness := (stratum.conditions, needs_surfaces, *entries)) in seen:
                        continue
                    seen.add(likeness)
                    surfaces = self._surfaces(entries[: len(inputs)])
                    if failure := self._failure_off(surfaces, stratum, relation, by_supports):
                        return failure
                    if needs_surfaces:
                        pending += self._strata_on(surfaces, stratum)
                except Refusal as refusal:
                    if isinstance(refusal, Unconfirmed) and relation is self._falsehood:
                        raise
                    where = values_text(as_values(face), "on the face") or "inside the box"
                    unsettled.append(f"{where}, {refusal}")
                    # While work is left, another face may still refute the relation.
                    if isinstance(refusal, Exhausted | TooLarge):
                        raise Undecided(unsettled[0]) from None
        if unsettled:
            raise Undecided(unsettled[0])
        return None

    def _surfaces(self, inputs: Sequence[RationalFunction]) -> list[RationalFunction]:
        """List the factors of the inputs that may vanish in the open box."""
        factored = (self.inequalities.factored(x) for x in inputs if x.names)
        factors = {RationalFunction.polynomial(f) for x in factored for f in (*x.odd, *x.even)}
        return sorted(factors, key=str)

    def _strata_on(
        self, surfaces: Sequence[RationalFunction], stratum: Stratum
    ) -> Iterator[Stratum]:
        """Give the part of the stratum on each surface that is not shown to miss it."""
        for surface in surfaces:
            with suppress(Undecided):
                misses = Condition(Addends([surface]), NONZERO)
                if isinstance(self.inequalities.decide(misses, stratum.conditions), Proved):
                    continue
            yield stratum.on_surface(surface, self.inequalities)

    def _failure_off(
        self,
        surfaces: Sequence[RationalFunction],
        stratum: Stratum,
        relation: Relation,
        by_supports: bool,
    ) -> Failure | None:
        """Search the points of a stratum that lie on none of the surfaces.

        These all have the same supports. So `by_supports`, any one that meets the premises tells.
        """
        regular = (*stratum.conditions, *(Condition(Addends([x]), NONZERO) for x in surfaces))
        stated = None if by_supports else relation
        with self._work.part(RUN_WORK):
            for goal, given, error in obligations(
                stated, self._premises, stratum.values, self.inequalities
            ):
                self._work.spend(CASE_WORK)
                try:
                    answer = self.inequalities.decide(goal, given + regular)
                except Unconfirmed:
                    if error:
                        cause = f"at an irrational point that z3 reports, {error}"
                        raise Undecided(f"{cause}; exclude such points by a premise") from None
                    raise
                if not isinstance(answer, Proved):
                    failure = self._failure_at([relation], stratum, *answer)
                    if failure or (by_supports and not error):
                        return failure
                    raise error or Disagreement(brief(relation.text))
        return None
