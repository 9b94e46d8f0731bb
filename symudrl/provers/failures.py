"""Find the first of some relations that fails at a point, and have the naive code confirm it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from flint import fmpq

from symudrl.errors import Refusal
from symudrl.evaluation.comparisons import at_point, is_small, sign_there, signs_at
from symudrl.evaluation.evaluators import OnlyEnclosed, exact
from symudrl.evaluation.expression import Expression, has_long_run
from symudrl.evaluation.recheck import interval_sign
from symudrl.evaluation.requests import Enclose, values_text
from symudrl.numbers.box import Box
from symudrl.numbers.functions import Values
from symudrl.numbers.roots import Algebraic, Irrational
from symudrl.numbers.systems.base import Imprecise
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.rechecks import naive_sign
from symudrl.provers.statements import read_statement
from symudrl.provers.supports import first_lapse
from symudrl.provers.verdicts import FLINT, Recheck, written_proof
from symudrl.queries.relations import Relation
from symudrl.results.conversion import to_sympy
from symudrl.results.regions import number_text
from symudrl.runtime.budget import metered

LONGEST_SHOWN = 60
# A longer fraction is hard to compare by eye.
LONGEST_PLAIN = 10
AT_A_POINT = "exact or ball arithmetic"
CHECKERS_WORD = "(shown exactly, and rechecked only in intervals)"


def long_run_trust(expression: Expression) -> list[str]:
    """List what both implementations rest on in the long run, whose limit has a certificate."""
    is_long_run = any(map(has_long_run, (expression, *expression.inner())))
    return [FLINT, written_proof("long-run")] if is_long_run else []


def long_run_recheck(relation: Relation, values: Values) -> Recheck:
    """Test a relation in intervals, on the limit that a proof of convergence gives at one point."""
    difference, holds = Expression([relation.difference]), None
    if has_long_run(difference):
        with suppress(Imprecise, Refusal), metered():
            holds = relation.admits(interval_sign(difference, values, 80))
    return Recheck(f"{relation} {values_text(values)}", holds)


def relations_in(statement: object) -> list[Relation]:
    return [*read_statement(statement, Relation, "a relation between quantities")]


@dataclass(frozen=True)
class Failure:
    """A relation that fails at `values`, and at the `irrational` value if there is one.

    With `is_undefined`, it fails because a side divides by zero. `idle` completes the witness
    with values for parameters on which the relation does not depend.
    """

    relation: Relation
    values: Values
    irrational: Irrational | None = None
    is_undefined: bool = False
    idle: Values = field(default_factory=dict)

    @cached_property
    def recheck(self) -> Recheck:
        """Ask the naive implementation, which must also agree on why it fails."""
        try:
            sign = naive_sign(Expression([self.relation.difference]), self.values, self.irrational)
        except (Imprecise, OnlyEnclosed):
            return Recheck(str(self), None)
        is_alike = (sign is None) == self.is_undefined
        return Recheck.of_failure(self.relation.text, is_alike and not self.relation.admits(sign))

    def confirm(self) -> None:
        verdicts.confirm(self.recheck)

    def refutation(
        self, method: str, more: str = "", details: Mapping[str, str] | None = None
    ) -> Evidence:
        """Give the evidence of this failure, whose text ends in `more`."""
        self.confirm()
        witness, sentences = self.witness(), [str(self)]
        if witness.task and CHECKERS_WORD not in sentences[0]:
            sentences.append("The naive implementation agrees.")
        return verdicts.refutation(
            " ".join([*sentences, more]).strip(),
            method=method,
            recheck=self.recheck,
            witness=witness,
            trusts=long_run_trust(Expression([self.relation.difference])),
            details=details,
        )

    def witness(self) -> Witness:
        sides = Expression([self.relation.left, self.relation.right])
        fixed = {name: x for question in sides.questions for name, x in question.values}
        point = {name: to_sympy(x) for name, x in {**self.idle, **fixed, **self.values}.items()}
        if self.irrational:
            name, root = self.irrational[0], to_sympy(self.irrational[1])
            point = {key: x.subs(name, root) for key, x in point.items()} | {name: root}
        if not (recursions := sides.recursions()):
            return Witness(point)
        algorithm, box = recursions[0].algorithm, recursions[0].box & sides.box
        task = algorithm.task.starting_from(algorithm.initial, box)
        return Witness(point, task, algorithm.settings(), str(self))

    def _sides(self) -> str:
        difference = Expression([self.relation.difference])
        if self.is_undefined and has_long_run(difference):
            return f"it divides by zero {CHECKERS_WORD}"
        if self.is_undefined:
            return "it divides by zero"
        sides = Expression([self.relation.left, self.relation.right])
        if is_small(sides, self.values):
            numbers = sides.evaluate(exact(self.values))
            if max(len(str(x)) for x in numbers) <= LONGEST_SHOWN:
                return "the sides are {} and {}".format(*map(_with_decimal, numbers))
        if has_long_run(difference) and signs_at(difference, self.values)[0] == 0:
            return f"the sides are equal {CHECKERS_WORD}"
        for digits in 12, 40, 600:
            left, right = Enclose([self.values], digits).answer(sides).values
            if left.is_apart_from(right):
                return f"the sides are in {left} and {right}"
        is_tie = signs_at(difference, self.values)[0] == 0
        return "the sides are equal" if is_tie else "the sides differ, by less than 10^-599"

    def __str__(self) -> str:
        fails = f"{self.relation.text} fails {where_text(self.values, self.irrational)}".strip()
        if not self.irrational:
            return f"{fails}: {self._sides()}."
        return f"{fails}: it divides by zero." if self.is_undefined else f"{fails}."


def where_text(values: Values, irrational: Irrational | None) -> str:
    if irrational is None:
        return values_text(values)
    name, root = irrational
    return f"at {name} = {number_text(root)} {values_text(values, 'with')}".strip()


def with_value(values: Values, name: str, point: Algebraic) -> tuple[Values, Irrational | None]:
    """Add a rational value to the others, or keep an irrational one apart."""
    return (at_point(values, name, point), None) if point.is_rational else (values, (name, point))


def _with_decimal(number: object) -> str:
    if isinstance(number, fmpq) and number.q != 1 and len(str(number)) > LONGEST_PLAIN:
        return f"{number} ≈ {float(number):.6g}"
    return str(number)


def sign_at(relation: Relation, values: Values, irrational: Irrational | None) -> int | None:
    """Give the sign of left − right at a point, or None if it divides by zero."""
    return _signs_at(Expression([relation.difference]), values, irrational)[0]


def _signs_at(
    expression: Expression, values: Values, irrational: Irrational | None
) -> Sequence[int | None]:
    if irrational is None:
        return signs_at(expression, values)
    each = (Expression([root], expression.box) for root in expression.roots)
    return [sign_there(x, values, *irrational) for x in each]


def first_failure(
    relations: Sequence[Relation],
    values: Values,
    irrational: Irrational | None = None,
    within: Box | None = None,
) -> Failure | None:
    if now := [relation for relation in relations if not relation.every_n]:
        box = Expression([relation.difference for relation in relations]).box
        signs = _signs_at(Expression([x.difference for x in now], box), values, irrational)
        for relation, sign in zip(now, signs):
            if not relation.admits(sign):
                return Failure(relation, values, irrational, sign is None)
    always = [relation for relation in relations if relation.every_n]
    point = irrational[1] if irrational else None
    if always and (lapse := first_lapse(always, values, within or Box(), point)):
        shifted, sign = lapse
        return Failure(shifted, values, irrational, sign is None)
    return None
