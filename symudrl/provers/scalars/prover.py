"""Prove statements about real numbers, written in SymPy, with z3's decision procedure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import sympy
from flint import fmpq
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symudrl.errors import InputError, brief
from symudrl.evaluation.recheck import Disagreement
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.scalars import smt
from symudrl.provers.scalars.smt import SympyPoint, conditions, text_of
from symudrl.provers.scopes import Scope
from symudrl.provers.statements import read_ranges
from symudrl.provers.verdicts import SYMPY, Z3, Recheck
from symudrl.queries.relations import SIGNS
from symudrl.results.conversion import to_sympy
from symudrl.results.regions import Span
from symudrl.runtime.budget import metered

# The ends of a range lie within these. A wider one is a premise.
WIDEST = fmpq(-(10**18)), fmpq(10**18)


def prove_scalar(
    goal: object,
    premises: object = (),
    *,
    on: object = None,
    label: str = "",
    budget: float | None = None,
) -> Evidence:
    """Decide whether the goal is defined and true for all real values that meet the premises.

    Both are SymPy relations, or And, Or, Not, Implies and Equivalent of them, or lists. `on` gives
    ranges to unknowns, as for `prove`: {"x": "(0, 1/2]"}, or the range alone if there is only one.
    `label` opens the text in the goal's place, and `budget` allows so many times the usual work.

    Gives `Evidence` that is proved, refuted or undecided. SymPy confirms each refutation, and
    premises that contradict one another are an error.

    >>> from sympy import symbols
    >>> x, g = symbols("x g")
    >>> prove_scalar(x / (x + g) < 1, [x >= 0, g > 0])
    proved: x/(g + x) < 1, for all g, x that meet the premises, by z3.
    """
    goals, given = conditions(goal), conditions(premises)
    if not goals:
        raise InputError("there is no goal to prove")
    subject = label or brief(" and ".join(map(text_of, goals)), 200)
    unknowns = {str(x): x for part in (*goals, *given) for x in part.free_symbols}
    spans = read_ranges(on, dict.fromkeys(sorted(unknowns), WIDEST), unknowns)
    ranges = {unknowns[name]: span for name, span in spans.items()}
    with metered(budget):
        attempt = partial(_decide, goals, given, ranges, subject)
        return verdicts.decide(attempt, subject, prover="prove_scalar")


def within(symbol: Symbol, span: Span) -> Iterator[Boolean]:
    """Give the two premises that say that an unknown lies in its range."""
    yield sympy.Rel(symbol, to_sympy(span.low.low), ">=" if span.has_low else ">", evaluate=False)
    yield sympy.Rel(symbol, to_sympy(span.high.low), "<=" if span.has_high else "<", evaluate=False)


def _decide(
    goals: Sequence[Boolean], given: Sequence[Boolean], ranges: dict[Symbol, Span], subject: str
) -> Evidence:
    ends = [end for symbol, span in ranges.items() for end in within(symbol, span)]
    narrowed = f"{subject} and the ranges of `on`" if ranges else subject
    solver = CheckedSolver([*given, *ends], goals, narrowed)
    for goal in goals:
        if (point := solver.counterexample(goal)) is not None:
            return solver.refutation(subject, goal, point)
    spans = {str(x): str(ranges.get(x, "ℝ")) for x in solver.example}
    premises = tuple(text_of(x) for x in solver.premises if x not in ends)
    reach = f", for all {', '.join(spans)} that meet the premises" if spans else ""
    if ranges:
        reach += ", with " + " and ".join(f"{x} in {span}" for x, span in ranges.items())
    return verdicts.proof(
        f"{subject}{reach}, by z3.",
        method="z3",
        trusts=[Z3, SYMPY],
        scope=Scope(spans, premises=premises),
        rechecks=solver.spot_checks(goals),
        details={"premises": " and ".join(premises), "example": _text(solver.example)},
    )


class CheckedSolver:
    """Premises that z3 has shown to have an `example`, and whose models SymPy checks again."""

    def __init__(self, premises: Sequence[Boolean], goals: Sequence[Boolean], subject: str) -> None:
        self._translation = smt.Translation(premises, goals)
        self.premises = self._translation.premises
        if (example := self._translation.example()) is None:
            raise InputError(f"the premises of {subject} contradict one another")
        self.example = self._meeting_the_premises(example)

    def _meeting_the_premises(self, point: SympyPoint) -> SympyPoint:
        if not _hold(self.premises, point):
            raise Disagreement(f"the premises {_text(point)}")
        return point

    def counterexample(self, goal: Boolean) -> SympyPoint | None:
        """Find a point that meets the premises, at which z3 finds the goal false or undefined."""
        point = self._translation.counterexample(goal)
        return None if point is None else self._meeting_the_premises(point)

    def recheck(self, goal: Boolean, point: SympyPoint) -> Recheck:
        holds = _hold([goal], point)
        # Printing is slow, and a goal that holds is named only if z3 has refuted it.
        return Recheck(f"{'a goal' if holds else text_of(goal)} {_text(point)}", holds)

    def refutation(self, subject: str, goal: Boolean, point: SympyPoint) -> Evidence:
        """Give the evidence that the goal fails at this point, once SymPy has confirmed that."""
        text, recheck = failure_text(subject, goal, point), self.recheck(goal, point)
        witness = Witness({str(symbol): value for symbol, value in point.items()})
        return verdicts.refutation(
            f"{text} SymPy agrees.", method="z3", recheck=recheck, witness=witness, trusts=[SYMPY]
        )

    def spot_checks(self, goals: Sequence[Boolean]) -> Iterator[Recheck]:
        """Test the goals at the example, and where all unknowns are 0 or all are 1."""
        ends = (dict.fromkeys(self.example, sympy.Integer(end)) for end in (0, 1))
        for point in self.example, *(x for x in ends if _hold(self.premises, x)):
            yield from (self.recheck(goal, point) for goal in goals)


def failure_text(subject: str, goal: Boolean, point: SympyPoint) -> str:
    how = "is false" if _cases(goal, point)[1] else "is undefined"
    return f"{subject} {how} {_text(point)}".strip() + "."


def _text(point: SympyPoint) -> str:
    pairs = (f"{name} = {brief(text_of(value), 200)}" for name, value in point.items())
    return f"at {', '.join(pairs)}" if point else ""


def value_at(expression: Expr, point: SympyPoint) -> Expr:
    """Evaluate an expression at a point, and with it each part that `Unfolded` held back."""
    value = expression.xreplace(point)
    return value.doit() if value.has(sympy.UnevaluatedExpr) else value


def _exact_sign(number: Expr) -> int:
    if not number.is_Rational:
        try:
            number = number.evalf(30, strict=True)
        except sympy.PrecisionExhausted:
            if sympy.minimal_polynomial(number, x := sympy.Dummy()) == x:
                return 0
            number = number.evalf(30, maxn=100_000, strict=True)
    return int(bool(number > 0)) - int(bool(number < 0))


def is_defined(condition: Boolean | Expr, point: SympyPoint) -> bool:
    """Whether it neither divides by zero nor takes a root of a negative number at the point."""
    for part in sympy.postorder_traversal(condition):
        if isinstance(part, sympy.Pow) and (part.exp < 0 or not part.exp.is_Integer):
            side = _exact_sign(value_at(part.base, point))
            if (side == 0 and part.exp < 0) or (side < 0 and not part.exp.is_Integer):
                return False
    return True


def _cases(condition: Boolean, point: SympyPoint) -> tuple[bool, bool]:
    """Whether it is true, and whether it is false, without z3. If undefined, it is neither."""
    if condition.func in smt.CONNECTIVES:
        return smt.connected(condition.func, (_cases(x, point) for x in condition.args), all, any)
    if not is_defined(condition, point):
        return False, False
    difference = value_at(condition.lhs, point) - value_at(condition.rhs, point)
    holds = _exact_sign(difference) in SIGNS[condition.rel_op]
    return holds, not holds


def _hold(conditions: Iterable[Boolean], point: SympyPoint) -> bool:
    return all(_cases(condition, point)[0] for condition in conditions)
