"""One-sided limits of the long run, as the fixed point of the step on leading terms.

Near the point, each entry of π_n is a power of the distance times a number u. At the point itself
the step is a rational map of these u. A tube of length 0 follows their orbit into a trap. A trap is
strict, so it also holds the orbits close to the point, whose limits tend to its one fixed point.
Newton's method proposes digits of that, and their residual bounds the error.
docs/proofs/intervals.md has the proof.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_poly

from symudrl.errors import Rejected
from symudrl.evaluation.entries import Iterate, commands_of
from symudrl.evaluation.evaluators import OnlyEnclosed
from symudrl.evaluation.expression import Expression, Iterates, Position, Source
from symudrl.evaluation.germs import SeriesEvaluator
from symudrl.long_run.circuit import NOTHING, RationalMap
from symudrl.long_run.problem import can_merge
from symudrl.long_run.search.floats import Newton
from symudrl.long_run.tubes.circuits import Disc
from symudrl.long_run.tubes.orbits import NotTrapped, sections
from symudrl.long_run.tubes.recording import PolicyPattern, Reading, Recording
from symudrl.models.commands import Triple
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.balls import norm_bound
from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.germs import Approach, Germ, Germs
from symudrl.numbers.systems.taylor import Models, exactly
from symudrl.runtime.precision import working_bits, working_precision

# How little the tube must move before a trap is sought.
AIM = 1e-9
# The 2/(1 − θ) of Lemma 3.
AMPLIFICATION = 2**23
# A residual is measured in the trap's half-widths, of which the least is 2^-440.
SPARE_BITS = 512
NOT_TRAPPED = (
    "no tube reaches the point, as the leading terms of π_n are not shown to contract there within "
    "the steps allowed"
)
NOT_BOUNDED = (
    "no tube reaches the point, as a denominator tends to 0 there or rounding errors grow too fast"
)
NEARBY = "`band` or `enclose` nearby"
# These do not tell apart actions that have the same row.
OF_STATES = ("objective", "value", "visits", "denominator")


def recording_for(iterates: Iterates, expression: Expression, values: Values) -> Recording:
    """Give the circuits of a recursion, with the commands and actions that the expression needs."""
    algorithm, others = iterates.algorithm, set[Triple]()
    asked = {k: x for k, x in expression.sources.items() if k.iterates is iterates and k.n}
    for source, leaves in asked.items():
        if algorithm.rule.has_memory and source.kind in ("policy", "value", "action_value"):
            commands = commands_of(x.position for x in leaves)
            others.update(commands)
            if source.kind != "policy" or algorithm.rule.uses_values:
                others.update(iterates.plans.at(values).graph(commands).triples)
    merged = can_merge(algorithm) and all(source.kind in OF_STATES for source in asked)
    return Recording(algorithm, values, others, merged)


def reading_of(
    recording: Recording, pattern: PolicyPattern | None, kind: str, positions: Sequence[Position]
) -> Reading:
    """Give the circuit that reads these leaves off the iterate after one of this pattern."""
    return recording.reading(
        pattern, (kind, *positions), lambda orbit, n: Iterate(orbit, n).entries(kind, positions)
    )


def fixed_point(step: RationalMap, trap: Models, guess: Sequence[fmpq]) -> list[arb]:
    """Enclose the fixed point in a trap of length 0, by the residual of a guess in it (Lemma 3)."""
    shape, point = arb_mat(trap.terms[:, 1:, 0].tolist()), [*map(arb, guess)]

    def distance(other: Sequence[arb]) -> arb:
        offsets = shape.solve(arb_mat([[x - y] for x, y in zip(point, other)]), nonstop=True)
        return norm_bound(offsets.entries()).upper()

    if not distance([*map(arb, trap.terms[:, 0, 0].tolist())]) <= 1:
        raise Imprecise
    error = AMPLIFICATION * distance(step(point, arb))
    return [x + arb(0, (error * norm_bound(row)).upper()) for x, row in zip(point, shape.tolist())]


class EndOfTube:
    """A trap for the leading terms of one recursion, at one side of a point."""

    @np.errstate(all="ignore")
    def __init__(self, recording: Recording, approach: Approach) -> None:
        distance = fmpq_poly([-approach.point, 1]) * approach.side
        self._recording, self._disc = recording, Disc(approach.point, fmpq(0), distance)
        try:
            self._trap = sections(recording, self._disc, [math.inf], AIM)[math.inf]
        except NotTrapped:
            raise OnlyEnclosed(NOT_TRAPPED, NEARBY) from None
        except Imprecise:
            raise OnlyEnclosed(NOT_BOUNDED, NEARBY) from None
        orders, circuit = self._trap.orders, self._trap.step
        assert circuit is not None
        _, self.step = circuit.at_centre(self._disc, orders, caps=orders)
        self._limits: dict[int, list[arb]] = {}

    def _limit(self, bits: int) -> list[arb]:
        """Enclose the limit of each variable's u."""
        if bits not in self._limits and len(trap := self._trap.models):
            centre = [*map(exactly, trap.terms[:, 0, 0])]
            guess = Newton.near(self.step, self.step.circuit.products, centre).refined(centre, bits)
            self._limits[bits] = fixed_point(self.step, trap, guess)
        return self._limits.get(bits, [])

    @np.errstate(all="ignore")
    def leaves(
        self, kind: str, positions: Sequence[Position], field: Germs[arb]
    ) -> list[Germ[arb]]:
        """Give the first term of each leaf, whose coefficient may be 0."""
        reading = reading_of(self._recording, self._trap.pattern, kind, positions)
        orders, read = reading.circuit.at_centre(self._disc, self._trap.orders)
        try:
            with working_precision(bits := working_bits() + SPARE_BITS):
                terms = read(self._limit(bits), arb)
        except Rejected:
            raise OnlyEnclosed(NOT_BOUNDED, NEARBY) from None
        germs = [field.germ(order, [term]) for order, term in zip(orders, terms)]
        return [field.zero if k == NOTHING else germs[k] for k in reading.places]


class TubeEvaluator(SeriesEvaluator[arb]):
    """Evaluates in germs, of which a leaf of the long run has the first term alone."""

    def __init__(self, field: Germs[arb], bits: int, ends: Mapping[Iterates, EndOfTube]) -> None:
        super().__init__(field, bits)
        self._ends = ends

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Germ[arb]]:
        if not source.is_long_run:
            return super().leaves(source, positions)
        return self._ends[source.iterates].leaves(source.kind, positions, self.field)


def ends_of_tubes(
    expression: Expression, values: Values, approach: Approach
) -> dict[Iterates, EndOfTube]:
    """Trap the leading terms of each recursion whose long run the expression needs, or refuse."""
    needed = dict.fromkeys(x.iterates for x in expression.sources if x.is_long_run)
    return {x: EndOfTube(recording_for(x, expression, values), approach) for x in needed}
