"""The long run at horizon 1 as a function of one parameter, which is algebraic on pieces.

An expression is evaluated in `Branches` at a sample, with the limit policy guessed and verified.
That holds on the *piece* between the nearest cuts. Further samples cover a range, or come close
enough to a point. A question passes a *reader*, which makes its own comparisons in the same field,
so that the piece ends where its answer may change. docs/proofs/horizon-one.md has the proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise, starmap
from typing import Generic, TypeVar

from flint import fmpq, fmpz_poly

from symudrl.errors import Rejected, Undecided
from symudrl.evaluation.entries import Iterate, ValueSolver, commands_of, optimal
from symudrl.evaluation.evaluators import FormulaEvaluator, free_names, step_inputs
from symudrl.evaluation.expression import Expression, Iterates, Position, Source
from symudrl.long_run.check.horizon_one import likelihoods, why_not_em
from symudrl.long_run.check.moving_mixture import MovingLikelihood
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.problem import Problem
from symudrl.models.commands import Triple
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.polynomials import dense
from symudrl.numbers.roots import Algebraic, rational_between, real_roots
from symudrl.numbers.systems.branches import Branches, Factors
from symudrl.numbers.systems.germs import Approach
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.results.regions import Span, number_text
from symudrl.runtime.budget import charge
from symudrl.runtime.precision import exclusively
from symudrl.udrl.orbit import RestingOrbit

Read = TypeVar("Read")
Reader = Callable[[Branches, RationalFunction], Read]
# The coefficient of each power, or the sign of one that is infinite, after which there are no more.
Terms = dict[int, Algebraic | int]

# Where samples lie within an interval. Tasks are seldom special at such fractions.
ACROSS = (fmpq(47, 101), fmpq(17, 103), fmpq(89, 107))
CLOSE = (fmpq(1, 101), fmpq(1, 1009), fmpq(1, 100_003))
# The work on short numbers for each entry of a policy at one sample, which `charge` does not see.
WORK_OF_AN_ENTRY = 5e6


def has_pieces(expression: Expression, values: Values) -> bool:
    """Say whether one parameter is free, and there are long runs, all of EM at horizon 1."""
    runs = {x.iterates.algorithm for x in expression.sources if x.is_long_run}
    if not runs or len(free_names(expression.names, values)) != 1:
        return False
    return not any(why_not_em(run, run.task.starts) for run in runs)


class PieceEvaluator(FormulaEvaluator[RationalFunction]):
    """Evaluates near one sample. Its orbits of finite length are the usual formulas."""

    field: Branches

    def __init__(self, field: Branches) -> None:
        super().__init__(field)
        self.likelihoods: list[MovingLikelihood] = []
        self._limits: dict[Iterates, dict[Triple, list[RationalFunction]]] = {}

    def optimal(self, iterates: Iterates) -> ValueSolver[RationalFunction]:
        # Which action is best depends on the sample, so this must not be cached.
        return optimal(iterates.plans.at(self.field.values), self.field)

    @exclusively()
    def leaves(self, source: Source, positions: Sequence[Position]) -> list[RationalFunction]:
        if not source.is_long_run:
            return super().leaves(source, positions)
        field, iterates = self.field, source.iterates
        starts = [x for x, p in iterates.algorithm.task.starts.items() if field.convert(p) != 0]
        if source.kind != "objective" and not {*commands_of(positions)} <= {*starts}:
            raise Undecided(
                "as a function of a parameter, the long run is known only at commands that are "
                "issued; ask `enclose` at a point"
            )
        if iterates not in self._limits:
            try:
                self._limits[iterates] = self._limit_policy(iterates, sorted(starts))
            except ZeroDivisionError:
                # This says nothing about the quantity, which may well be defined.
                raise Rejected("the guess divides by zero") from None
        plan = iterates.plans.at(field.values)
        available = iterates.algorithm.task.mdp.available
        # A command that the values give no weight may have any row.
        rows = (
            self._limits[iterates].get(x) or [field.zero] * len(available[x[0]])
            for x in plan.dynamics.occurring.triples
        )
        at_rest = RestingOrbit(plan, field, field.join(rows))
        return Iterate(at_rest, 1).entries(source.kind, positions)

    def _limit_policy(
        self, iterates: Iterates, starts: list[Triple]
    ) -> dict[Triple, list[RationalFunction]]:
        """Guess each state's maximiser from its digits at the sample, and verify it."""
        from symudrl.long_run.search.elimination import maximiser
        from symudrl.long_run.search.proposals import mixture

        field, algorithm = self.field, iterates.algorithm
        policy: dict[Triple, list[RationalFunction]] = {}
        available, first = algorithm.task.mdp.available, Source(iterates, "policy", 1)
        charge(WORK_OF_AN_ENTRY * sum(len(available[x[0]]) for x in starts))
        sample = {field.name: RationalFunction.constant(field.sample)}
        point = {name: x.substitute(sample) for name, x in field.values.items()} | sample
        there = likelihoods(Reduction(Problem(algorithm, iterates.relevant(point), merged=False)))
        bits = 64 + 4 * field.sample.height_bits()
        for (state, commands), fixed in zip(groupby(starts, lambda x: x[0]), there):
            rows = {x: self.leaves(first, [(*x, a) for a in available[state]]) for x in commands}
            self.likelihoods.append(moving := MovingLikelihood(algorithm, field, rows))
            masses = dict(zip((available[state][k] for k in fixed.support), mixture(fixed, bits)))
            digits = [sum((masses.get(a, fmpq(0)) for a in x), fmpq(0)) for x in moving.choices]
            policy |= moving.limit_policy(maximiser(moving, digits, bits))
        return policy


@dataclass(frozen=True)
class Piece(Generic[Read]):
    """An open interval, and what was read off each root there, or None if it divides by zero."""

    span: Span
    evaluator: PieceEvaluator
    outcome: list[Read] | None

    @property
    def answers(self) -> list[Read]:
        if self.outcome is None:
            raise ZeroDivisionError
        return self.outcome

    def reaches(self, end: Algebraic) -> bool:
        """Whether the values are shown to be continuous at this end, from both sides."""
        if any(map(end.is_root_of, self.evaluator.field.poles)):
            return False
        return all(likelihood.stays_unique(end) for likelihood in self.evaluator.likelihoods)


# The sign on the piece, and a polynomial that is 0 at an end where the function tends to 0.
_SignedPiece = Piece[tuple[int, fmpz_poly]]


class Pieces:
    """The pieces of an expression that `has_pieces`."""

    def __init__(self, expression: Expression, values: Values) -> None:
        self.expression, self.values = expression, values
        (self.name,) = free_names(expression.names, values)
        self.range = Span.read(None, expression.box[self.name])
        self._inputs = [dense(x.numerator) for x in step_inputs(expression, values)]
        self._factors = Factors()
        self._roots = cache(lambda x: real_roots(fmpz_poly([*x]), *expression.box[self.name]))

    def _zeros(self, polynomials: Iterable[fmpz_poly]) -> set[Algebraic]:
        return {root for x in polynomials for root in self._roots(tuple(x.coeffs()))}

    def _around(self, sample: fmpq, within: Span, read: Reader[Read]) -> Piece[Read]:
        field = Branches(self.values, self.name, sample, self._factors)
        # The step divides too, by what can vanish only with an input.
        field.poles += self._inputs
        try:
            roots = self.expression.evaluate(evaluator := PieceEvaluator(field))
        except ZeroDivisionError:
            outcome = None
        else:
            outcome = [read(field, x) for x in roots]
        if (middle := Algebraic.of(sample)) in (cuts := self._zeros(field.cuts)):
            raise Rejected("the sample is the end of a piece")
        low = max([within.low, *(x for x in cuts if x < middle)])
        high = min([within.high, *(x for x in cuts if x > middle)])
        return Piece(Span(low, high, False, False), evaluator, outcome)

    def _within(self, span: Span, shares: Sequence[fmpq], read: Reader[Read]) -> Piece[Read]:
        """Give a piece around the first of some samples that is not rejected."""
        # Isolate irrational ends well enough that most of the span lies between their intervals.
        inner = rational_between(span.low, span.high)
        for end in span.low, span.high:
            while end.high - end.low > abs(end.low - inner) / 4:
                end.bisect()
        for share in shares:
            sample = span.low.high + share * (span.high.low - span.low.high)
            try:
                return self._around(_short(sample, span), span, read)
            except Rejected as rejection:
                cause = rejection
        where = f"{self.name} in {Span(span.low, span.high, False, False)}"
        raise Undecided(
            f"the long run is not found as a function of {where}: {cause}; ask `enclose` at a point"
        )

    def _gaps(self, span: Span) -> list[Span]:
        """Cut the span where an input vanishes, as the zeros of the policy may change there."""
        inner = (x for x in self._zeros(self._inputs) if span.low < x < span.high)
        return [*starmap(Span, pairwise([span.low, *sorted(inner), span.high]))]

    def cover(self, span: Span, read: Reader[Read]) -> list[Piece[Read]]:
        """List pieces that leave out only their ends, in order."""
        pieces, gaps = list[Piece[Read]](), self._gaps(span)
        while gaps:
            pieces.append(piece := self._within(gap := gaps.pop(), ACROSS, read))
            sides = Span(gap.low, piece.span.low), Span(piece.span.high, gap.high)
            gaps += [x for x in sides if x.low < x.high]
        return sorted(pieces, key=lambda piece: piece.span.low)

    def beside(self, point: Algebraic, side: int, read: Reader[Read]) -> Piece[Read]:
        """Give a piece that ends at the point, above it if `side` is 1 and below it if −1."""
        if side > 0:
            far = self._gaps(Span(point, self.range.high))[0].high
        else:
            far = self._gaps(Span(self.range.low, point))[-1].low
        shares = [x if side > 0 else 1 - x for x in CLOSE]
        while True:
            piece = self._within(Span(min(point, far), max(point, far)), shares, read)
            if (far := piece.span.low if side > 0 else piece.span.high) == point:
                return piece

    def series(self, approach: Approach, order: int) -> tuple[PieceEvaluator, list[Terms]]:
        """Give each root's terms up to and with this order. For the order 0, that is its limit."""
        offset = RationalFunction.variable(self.name) - RationalFunction.constant(approach.point)

        def taylor(field: Branches, function: RationalFunction) -> Terms:
            """Multiply a pole away, and then take the limits of the derivatives."""
            power = 0
            while isinstance(term := field.limit(function, approach.point), int) and order:
                function, power = function * offset, power - 1
            terms = {power: term}
            while power < order and not isinstance(term, int):
                function = field.derivative(function) / RationalFunction.constant(len(terms))
                terms[power := power + 1] = term = field.limit(function, approach.point)
            return terms

        piece = self.beside(Algebraic.of(approach.point), approach.side, taylor)
        return piece.evaluator, piece.answers

    def formulas(self) -> list[Piecewise]:
        def formula(field: Branches, function: RationalFunction) -> RationalFunction:
            if (rational := field.rational(function)) is None:
                raise Undecided(
                    f"near {self.name} = {float(field.sample):.3g} the long run is an algebraic "
                    "function, but no rational one; ask `limit`, `series`, `where` or `at`"
                )
            return rational

        pieces = self.cover(self.range, formula)
        breaks = [piece.span.low for piece in pieces[1:]]
        by_root = zip(*(piece.answers for piece in pieces))
        return [Piecewise.merged(functions, breaks, self.name) for functions in by_root]

    def excluded(self) -> list[Algebraic]:
        """List the points at which the values are not shown to be continuous."""
        pieces = self.cover(self.range, lambda field, function: None)
        if any(piece.outcome is None for piece in pieces):
            raise ZeroDivisionError
        ends = [(end, x) for x in pieces for end in (x.span.low, x.span.high)]
        return sorted({end for end, _ in ends} - {end for end, x in ends if x.reaches(end)})

    def chart(
        self, span: Span, sign_at: Callable[[Algebraic], int | None]
    ) -> Iterator[tuple[Span, int | None]]:
        """Yield each cell of the span with the sign of the one root; `sign_at` serves fractions."""
        pieces = self.cover(span, lambda field, x: (field.sign(x), field.crossings(x)))

        def sign_at_end(end: Algebraic, nearby: Sequence[_SignedPiece]) -> int | None:
            signs = [piece.answers[0][0] for piece in nearby]
            for piece in (x for x in nearby if x.reaches(end)):
                ((sign, crossings),) = piece.answers
                if not sign or not end.is_root_of(crossings):
                    return sign
                if -sign in signs:
                    # It is continuous, and changes its sign.
                    return 0
                # The polynomial may vanish for another branch than this one.
                side = 1 if end == piece.span.low else -1
                closest = self.beside(end, side, lambda field, x: field.tends_to_zero(x, end))
                return 0 if closest.answers[0] else sign
            if end.is_rational:
                return sign_at(end)
            raise Undecided(
                f"at the irrational {self.name} = {number_text(end)} the long run may jump, or a "
                "divisor vanish, so its value is not known; leave that point out with `on`"
            )

        for k, piece in enumerate(pieces):
            if (end := piece.span.low) in span:
                yield Span(end, end), sign_at_end(end, pieces[max(0, k - 1) : k + 1])
            yield piece.span, piece.answers[0][0]
        if span.has_high:
            yield Span(span.high, span.high), sign_at_end(span.high, pieces[-1:])


def _short(sample: fmpq, span: Span) -> fmpq:
    """Round a sample to few digits, by far less than its distance from the ends."""
    scale = 1009
    while scale * min(sample - span.low.high, span.high.low - sample) < 8:
        scale *= 7
    return fmpq((sample * scale).floor(), scale)
