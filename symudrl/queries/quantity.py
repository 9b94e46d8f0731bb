"""A number that depends on the parameters, and is computed only when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial, reduce
from typing import TYPE_CHECKING, NoReturn

from symudrl.errors import InputError, WrongKind, brief, brief_repr
from symudrl.evaluation.expression import (
    Expression,
    Node,
    answered,
    combined,
    constant,
    has_long_run,
)
from symudrl.evaluation.limits import RationalQuestion
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given, read_values
from symudrl.numbers.functions import ZERO, RationalFunction
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.queries import notation
from symudrl.queries.askable import AnyRequest, Askable
from symudrl.queries.notation import Binding, applied, composed, joined, operand, typeset, word
from symudrl.queries.relations import Relation
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact, ExactRational


class Quantity(Askable[ExactRational, Enclosure, Exact, dict[int, Enclosure]]):
    """A number that depends on the parameters, and is computed only when it is asked.

    Ask it `at`, `formula`, `limit`, `series` or `enclose`. It combines with numbers, expressions
    in the parameters and other quantities by `+ - * /`, whole powers and `abs`. Comparing it
    gives a `Relation`.

    >>> J = Recursion(load("boundary-a")).objective(2)
    >>> ((J - "9/19") / alpha).limit()
    -2327/12996
    """

    # NumPy's scalars must leave arithmetic with a quantity to it.
    __array_ufunc__ = None

    def __init__(self, node: Node, text: str) -> None:
        self.node, self.text = node, text

    @staticmethod
    def of(value: object) -> Quantity:
        """A number, or an expression in the parameters, as a quantity."""
        if isinstance(value, Quantity):
            return value
        node = constant(value)
        name = notation.polynomials(brief(node.function))
        # Lowest terms would hide a division, at whose zeros the quantity is undefined.
        for divisor in (notation.polynomials(brief(x)) for x in node.cancelled):
            name = joined(joined(name, "*", divisor), "/", divisor)
        return Quantity(node, name)

    def named(self, text: str) -> Quantity:
        """The same quantity, shown as `text`. A lone symbol such as J_2 or R* is typeset."""
        text = text if isinstance(text, str) else str(text)
        return Quantity(self.node, typeset(text) if notation.SYMBOL.fullmatch(text) else text)

    def fixed_at(self, values: Given = None, /, **named: object) -> Quantity:
        """What `at` would answer, as a constant quantity."""
        point = read_values(self.expression().box, values, named)
        question = RationalQuestion(tuple(point.items()))
        where = f" {question}", typeset(str(question)).pieces
        name = composed(operand(self.text, Binding.POWER), where, binding=Binding.SUM)
        return Quantity(answered(question, self.node), name)

    def in_limit(
        self, parameter: object = None, point: object = None, side: object = None, **named: object
    ) -> Quantity:
        """What `limit` would answer, as a constant quantity."""
        others = read_values(self.expression().box, named)
        question = RationalQuestion(tuple(others.items()), (parameter, point, side))
        parts = word("lim ", r"\lim\,"), operand(self.text, Binding.POWER)
        return Quantity(answered(question, self.node), composed(*parts, binding=Binding.SUM))

    def at_phase(self, phase: object, period: object) -> Quantity:
        """The long run along the iterates n ≡ `phase` mod `period`, for an orbit that cycles.

        >>> choice = Recursion(load("nine-cycle")).policy(oo, 0, 2, 2, "a")
        >>> choice.at_phase(2, 9).enclose(digits=3)
        [0.9055, 0.9056]
        """
        j, k = to_count(phase, "the phase"), to_count(period, "the period", 1)
        if j >= k:
            raise InputError(f"the phase must be below the period {brief(k)}, not {brief(j)}")
        if not has_long_run(expression := self.expression()):
            raise InputError(f"only the long run has phases; put oo for n in {brief(self.text)}")
        if any(source.period > 1 for source in expression.sources):
            raise InputError(f"{brief(self.text)} has a phase already; give each term one phase")
        residue, modulus = brief(j), brief(k)
        where = word(
            f" at n = {residue} mod {modulus}",
            rf"|_{{n\equiv {residue}\ \mathrm{{mod}}\ {modulus}}}",
        )
        name = composed(operand(self.text, Binding.POWER), where, binding=Binding.SUM)
        return Quantity(expression.at_phase(j, k).roots[0], name)

    def expression(self) -> Expression:
        """The graph of operations that a question evaluates."""
        return Expression([self.node])

    def _result(self, request: AnyRequest) -> object:
        return to_sympy(request.answer(self.expression()).values[0])

    def _with(self, operation: str, other: object) -> Quantity:
        other = Quantity.of(other)
        if operation == "max":
            text = brief(f"max({self.text}, {other.text})", 120)
            name = applied(text, "max", self.text, other.text)
        else:
            name = joined(self.text, operation, other.text)
        return Quantity(combined(operation, self.node, other.node), name)

    def __add__(self, other: object) -> Quantity:
        return self._with("+", other)

    def __sub__(self, other: object) -> Quantity:
        return self._with("-", other)

    def __mul__(self, other: object) -> Quantity:
        return self._with("*", other)

    def __truediv__(self, other: object) -> Quantity:
        return self._with("/", other)

    def __radd__(self, other: object) -> Quantity:
        return Quantity.of(other) + self

    def __rsub__(self, other: object) -> Quantity:
        return Quantity.of(other) - self

    def __rmul__(self, other: object) -> Quantity:
        return Quantity.of(other) * self

    def __rtruediv__(self, other: object) -> Quantity:
        return Quantity.of(other) / self

    def __neg__(self) -> Quantity:
        parts = word("-"), operand(self.text, Binding.POWER, Binding.PRODUCT)
        return (0 - self).named(composed(*parts, binding=Binding.SUM, plain=Binding.POWER))

    def __abs__(self) -> Quantity:
        return maximum(self, -self).named(composed(word("|"), operand(self.text), word("|")))

    def __pow__(self, exponent: object) -> Quantity:
        power = to_rational(exponent)
        if power.q != 1 or abs(power) > 10**6:
            raise InputError(f"the exponent {brief(power)} is not a whole number within ±10^6")
        result = self if power else 0 * self + 1
        for bit in f"{abs(int(power.p)):b}"[1:]:
            result = result * result * self if bit == "1" else result * result
        parts = operand(self.text, Binding.ATOM), word(f"**{power}", f"^{{{power}}}")
        return (result if power >= 0 else 1 / result).named(composed(*parts, binding=Binding.POWER))

    if not TYPE_CHECKING:
        # Python would otherwise iterate by index.
        __iter__ = None

        def __call__(self, *arguments: object, **named: object) -> NoReturn:
            raise WrongKind(
                f'{self.text} is one quantity, and not a function; ask .at(alpha="1/10") for its '
                "value. A function of n is one such as run.objective"
            )

        def __getitem__(self, key: object) -> NoReturn:
            raise WrongKind(
                f"{self.text} is one quantity, and has no entries; leave coordinates out for a "
                "table, and ask the recursion for another iterate, as in run.objective(0)"
            )

    def __bool__(self) -> NoReturn:
        raise TypeError("a quantity has no truth value; ask for `at`, `limit` or `enclose` first")

    def _related(self, symbol: str, other: object) -> Relation:
        other = Quantity.of(other)
        return Relation(self.node, symbol, other.node, f"{self.text} {symbol} {other.text}")

    def __lt__(self, other: object) -> Relation:
        return self._related("<", other)

    def __le__(self, other: object) -> Relation:
        return self._related("<=", other)

    def __gt__(self, other: object) -> Relation:
        return self._related(">", other)

    def __ge__(self, other: object) -> Relation:
        return self._related(">=", other)

    def __eq__(self, other: object) -> Relation:  # type: ignore[override]
        return self._related("==", other)

    def __ne__(self, other: object) -> Relation:  # type: ignore[override]
        return self._related("!=", other)

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<Quantity {self.text}: ask at, formula, limit, series or enclose>"


def _quantities(arguments: tuple[object, ...]) -> list[Quantity]:
    items = arguments[0] if len(arguments) == 1 else None
    if isinstance(items, Iterable) and not isinstance(items, str):
        arguments = tuple(items.values() if isinstance(items, Mapping) else items)
    if not arguments:
        raise InputError("there is nothing to take an extreme of")
    return [Quantity.of(argument) for argument in arguments]


def maximum(*arguments: object) -> Quantity:
    """The greatest of some quantities, or of a list or table of them."""
    return reduce(lambda x, y: x._with("max", y), _quantities(arguments))


def minimum(*arguments: object) -> Quantity:
    """The least of some quantities, or of a list or table of them."""
    quantities = _quantities(arguments)
    text = brief(f"min({', '.join(x.text for x in quantities[:20])})", 120)
    shown = [x.text for x in quantities[:4]] + ([typeset("…")] if len(quantities) > 4 else [])
    name, zero = applied(text, "min", *shown), Quantity.of(0).node
    negated = (combined("-", zero, x.node) for x in quantities)
    return Quantity(combined("-", zero, reduce(partial(combined, "max"), negated)), name)


def kernel_distance(first: Task | MDP, second: Task | MDP) -> Quantity:
    """The largest Σ_s' |λ(s'|s,a) − λ'(s'|s,a)| over states and actions, matched by label."""
    for model in first, second:
        if not isinstance(model, Task | MDP):
            raise InputError(f"expected a Task or an MDP, not {brief_repr(model)}")
    one, other = (model.mdp if isinstance(model, Task) else model for model in (first, second))
    if any(
        {*x.texts} != {*y.texts}
        for x, y in [(one.states, other.states), (one.actions, other.actions)]
    ):
        raise InputError("the two kernels have different states or actions")
    box = first.parameters & second.parameters
    states = [one.states.position(state) for state in other.states]
    actions = [one.actions.position(action) for action in other.actions]
    # Most rows differ alike, so each pattern of differences is kept once.
    patterns: dict[tuple[RationalFunction, ...], None] = {}
    for state, rows in zip(states, other.kernel):
        for action, row in zip(actions, rows):
            if bool(row) != bool(one.kernel[state][action]):
                raise InputError(
                    f"the state {brief(one.states.texts[state])} has different actions in the two"
                )
            gaps = dict(one.kernel[state][action])
            for target, p in row.items():
                gaps[states[target]] = gaps.get(states[target], ZERO) - p
            patterns[tuple(gap for gap in gaps.values() if not gap.is_zero())] = None
    zero = Quantity(constant(ZERO, box), "0")
    sums = [sum((abs(Quantity.of(gap)) for gap in pattern), zero) for pattern in patterns]
    return maximum(sums).named(typeset("delta"))
