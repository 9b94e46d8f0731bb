"""Leaves at n = ∞ as fractions or algebraic numbers, where those are proved.

Many digits of the limit propose a number field and a point in it, such as a root of 48x² − 24x + 1.
The proof of convergence then checks exactly that this point is its fixed point. Where the
fixed points form a continuum, the *face* on which some probabilities are 0, a leaf is exact only if
it is constant there. `long_run` explains tails, splits and the bounds by induction.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from flint import arb, fmpq

from symudrl.errors import Refusal, Rejected, TooLarge, Undecided
from symudrl.evaluation import long_run
from symudrl.evaluation.evaluators import FieldEvaluator, exact
from symudrl.evaluation.expression import Expression, Position, Source
from symudrl.long_run.check.checker import Repetition
from symudrl.long_run.check.induction import Diagonal
from symudrl.long_run.check.skew import Skew
from symudrl.long_run.check.tail import IsolatedTail, Tail
from symudrl.long_run.convergence import Convergence
from symudrl.models.commands import Triple
from symudrl.numbers.functions import Values
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.algebraics import Algebraics, Residue
from symudrl.numbers.systems.balls import Balls
from symudrl.runtime.budget import meter, metered
from symudrl.runtime.precision import exclusively, working_precision

# The precision and the highest degree of each guess, and the budget that it takes.
GUESSES = ((384, 4, 0), (1536, 8, 0), (4096, 12, 1), (16384, 24, 10))
# The share of the budget for showing that a quantity is the same at all limits of a continuum.
GLANCE = 0.1

LimitRows = Mapping[Triple, Sequence[Residue]]


class NoExactForm(Undecided):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"the limit exists, but no exact form of it is proved: {reason}; ask `enclose`"
        )


def _isolated(tail: Tail) -> IsolatedTail:
    assert isinstance(tail, IsolatedTail)
    return tail


def _solved(proofs: Sequence[Convergence], values: Values) -> tuple[Algebraics, list[LimitRows]]:
    """Find one number field that holds all these limits, and the limits in it."""
    from symudrl.long_run.search.algebraic import number_field

    for bits, degree, _ in (x for x in GUESSES if x[2] <= meter().budget):
        with working_precision(bits):
            for proof in proofs:
                proof.sharpen(follow=False)
            parts = [_isolated(proof.tail).coordinates() for proof in proofs]
            balls = [x for part in parts for x in part]
            if not all(x.rad() < arb(2) ** -(bits // 2) for x in balls):
                raise NoExactForm("it is not told apart from other fixed points")
            guess = number_field(balls, degree)
        if guess is not None:
            field = Algebraics(values, guess[0])
            entries = map(field.residue, guess[1])
            points = [[next(entries) for _ in part] for part in parts]
            with suppress(Rejected, ZeroDivisionError):
                return field, [_isolated(x.tail).exactly(y, field) for x, y in zip(proofs, points)]
    raise NoExactForm(f"no fraction or algebraic number of degree {degree} or less was found")


class ExactLimits(FieldEvaluator[Residue]):
    """Evaluates one expression at a point, in a field that holds the limits of all its orbits."""

    field: Algebraics

    @exclusively()
    def __init__(self, expression: Expression, values: Values) -> None:
        self._proofs: dict[Source, Convergence] = {}
        self._bounds: dict[Source, long_run.Ends] = {}
        for source, nodes in expression.sources.items():
            if source.is_long_run:
                kind, positions = source.kind, [node.position for node in nodes]
                proof = long_run.proof_for(source, positions, values)
                if not long_run.needs_limit_policy(proof.tail, kind):
                    self._bounds[source] = long_run.by_induction(proof, kind, positions)
                elif kind in long_run.BY_INDUCTION:
                    with suppress(Refusal):
                        self._bounds[source] = long_run.by_induction(proof.box, kind, positions)
                if source not in self._bounds:
                    self._proofs[source] = proof
        isolated = [x for x in self._proofs.values() if isinstance(x.tail, IsolatedTail)]
        distinct = [*{x.tail.reduction: x for x in isolated}.values()]
        field, limits = _solved(distinct, values)
        self._limits = {x.tail.reduction: limit for x, limit in zip(distinct, limits)}
        super().__init__(field, "exact limits")

    def fallbacks(self, source: Source, positions: Sequence[Position]) -> list[bool]:
        return exact(self.field.values).fallbacks(source, positions)

    @exclusively()
    def leaves(self, source: Source, positions: Sequence[Position]) -> list[Residue]:
        field = self.field
        if not source.is_long_run:
            return [*map(field.number, exact(field.values).leaves(source, positions))]
        if source in self._bounds:
            return [field.number(low) for low, _ in self._bounds[source]]
        tail = self._proofs[source].tail
        if isinstance(tail, Diagonal) and tail.ties & long_run.splits(tail, source, positions):
            raise NoExactForm("it depends on the split between tied actions")
        if source.kind != "objective":
            # An exact zero that is only a limit must not pass for a reason to fall back. Balls
            # tell the two apart, and refuse wherever a denominator may tend to zero.
            with working_precision(128):
                balls = Balls(tail.problem.values, 128)
                long_run.at_rest(source, positions, balls, tail.problem, tail.policy())
        if isinstance(tail, Skew):
            return [*map(field.number, _on_the_face(tail, source, positions))]
        if isinstance(tail, Repetition | Diagonal):
            limit: LimitRows = {x: [*map(field.number, row)] for x, row in tail.fractions().items()}
        else:
            limit = self._limits[tail.reduction]
        return long_run.at_rest(source, positions, field, tail.problem, limit)

    def numbers(self, expression: Expression) -> list[fmpq | Algebraic]:
        return [*map(self.field.export, expression.evaluate(self))]


def _on_the_face(tail: Skew, source: Source, positions: Sequence[Position]) -> list[fmpq]:
    """Return the leaves if they are the same wherever on its face the orbit ends."""
    with suppress(TooLarge), metered(GLANCE * meter().budget):
        for steps in range(1, tail.face.delay + tail.problem.task.horizon + 2):
            limit = tail.functions(steps)
            leaves = long_run.at_rest(source, positions, tail.ratios, tail.problem, limit)
            numbers = [x for function in leaves if (x := function.constant()) is not None]
            if len(numbers) == len(leaves):
                return numbers
    raise NoExactForm("it is not shown to be the same wherever on its face the orbit ends")
