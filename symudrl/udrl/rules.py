"""An update rule: how the rows at a command become a weight for each action.

A rule is parsed, never evaluated. It does not subtract rows, so the step still cannot cancel.
"""

from __future__ import annotations

import difflib
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from symudrl.errors import InputError, SymudrlError, TooLarge, brief, brief_repr
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.parsing import Parser, arithmetic, parameter_name, to_function
from symudrl.numbers.signs import require_between, require_nonnegative

ROWS = ("policy", "counts", "update", "marginal", "action_value", "value")
# Symbols of the papers and names of other quantities, which would silently become parameters.
SYMBOLS = {
    "pi": "policy",
    "num": "counts",
    "numerator": "counts",
    "den": "sum(counts)",
    "denominator": "sum(counts)",
    "visits": "marginal",
    "visitation": "marginal",
    "q": "action_value",
    "reward": "action_value",
    "v": "value",
    "advantage": "action_value/value",
    "uniform": "1/sum(1)",
}
# In a schedule, this is the number of the iterate that is being made.
ITERATE = "n"
# Names of what changes during a run. As new parameters they would silently be constants.
VARYING = {
    ITERATE: "the number of the iterate, which cannot be used here",
    "iteration": "the number of the iterate, which is written n",
    "N": "the task's horizon, which must be written as a number",
    **{x: f"the command's {x}, which cannot be used here" for x in ("state", "horizon", "goal")},
    "action": "the action, which cannot be used here",
    **dict.fromkeys([*ROWS, "visits"], "a row, which differs between commands"),
}
MOST_TOKENS = 400
HIGHEST_POWER = 1000


@dataclass(frozen=True)
class NamedRow:
    name: str


@dataclass(frozen=True)
class Coefficient:
    function: RationalFunction


@dataclass(frozen=True)
class Total:
    """The sum over a state's actions."""

    operand: Term


@dataclass(frozen=True)
class Operation:
    """`sign` is +, * or /."""

    sign: str
    left: Term
    right: Term


@dataclass(frozen=True)
class Power:
    base: Term
    exponent: int


@dataclass(frozen=True)
class Exponential:
    operand: Term


Term = NamedRow | Coefficient | Total | Operation | Power | Exponential
FUNCTIONS: dict[str, Callable[[Term], Term]] = {"sum": Total, "exp": Exponential}


@dataclass(frozen=True)
class Rule:
    term: Term = NamedRow("counts")

    @cached_property
    def rows(self) -> frozenset[str]:
        return frozenset(part.name for part in _parts(self.term) if isinstance(part, NamedRow))

    @cached_property
    def coefficients(self) -> list[RationalFunction]:
        return [part.function for part in _parts(self.term) if isinstance(part, Coefficient)]

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for function in self.coefficients for name in function.names)

    @property
    def is_default(self) -> bool:
        return self.term == NamedRow("counts")

    @property
    def divides(self) -> bool:
        """Whether it has a divisor that may be zero."""
        quotients = (x for x in _parts(self.term) if isinstance(x, Operation) and x.sign == "/")
        return any(
            not isinstance(x.right, Coefficient) or x.right.function.names for x in quotients
        )

    @cached_property
    def has_exp(self) -> bool:
        return any(isinstance(part, Exponential) for part in _parts(self.term))

    @property
    def uses_values(self) -> bool:
        return not self.rows.isdisjoint(["action_value", "value"])

    @property
    def has_memory(self) -> bool:
        """Whether the next row at a command depends on this policy at commands that never occur."""
        return self.uses_values or "policy" in self.rows

    def degree(self, horizon: int) -> int:
        """By at most this factor, a weight's relative error exceeds that of the policy.

        Under exp it is an estimate, as errors grow there by the size of the argument.
        """

        def of(term: Term) -> int:
            match term:
                case NamedRow(name):
                    return {"policy": 1, "update": 2 * horizon}.get(name, horizon)
                case Total(operand):
                    return of(operand)
                case Exponential(operand):
                    numbers = (x.rational() for x in Rule(operand).coefficients if not x.names)
                    return of(operand) * math.prod(max(1, int(x.ceil())) for x in numbers)
                case Power(base, exponent):
                    return exponent * of(base)
                case Operation(sign, left, right):
                    return max(of(left), of(right)) if sign == "+" else of(left) + of(right)
            return 0

        return max(1, of(self.term))

    def substitute(self, values: Values) -> Rule:
        return Rule(_substituted(self.term, values))

    def __str__(self) -> str:
        return text_of(self.term)


def _parts(term: Term) -> Iterator[Term]:
    yield term
    match term:
        case Total(operand) | Exponential(operand) | Power(operand, _):
            yield from _parts(operand)
        case Operation(_, left, right):
            yield from _parts(left)
            yield from _parts(right)


def _substituted(term: Term, values: Values) -> Term:
    match term:
        case Coefficient(function):
            return Coefficient(function.substitute(values))
        case Total(operand) | Exponential(operand):
            return type(term)(_substituted(operand, values))
        case Power(base, exponent):
            return Power(_substituted(base, values), exponent)
        case Operation(sign, left, right):
            return Operation(sign, _substituted(left, values), _substituted(right, values))
    return term


def text_of(term: Term, binding: int = 0) -> str:
    """Write a term, in brackets if it binds less tightly than `binding`.

    A sum has the tightness 0, a product 1, a power 2 and a name 3.
    """
    match term:
        case NamedRow(name):
            tightness, text = 3, name
        case Coefficient(function):
            text = str(function)
            tightness = 3 if text.isidentifier() or text.isdigit() else 0 if " " in text else 1
        case Total(operand):
            tightness, text = 3, f"sum({text_of(operand)})"
        case Exponential(operand):
            tightness, text = 3, f"exp({text_of(operand)})"
        case Power(base, exponent):
            tightness, text = 2, f"{text_of(base, 3)}**{exponent}"
        case Operation(sign, left, right):
            tightness = 0 if sign == "+" else 1
            symbol = " + " if sign == "+" else sign
            text = text_of(left, tightness) + symbol + text_of(right, tightness + 1)
    return f"({text})" if tightness < binding else text


def with_new_parameters(box: Box, names: Sequence[str]) -> Box:
    """Give the range [0, 1] to each new name in ε or a rule, unless it means something else."""
    for name in names:
        if name not in box and (meaning := VARYING.get(name) or VARYING.get(name.lower())):
            raise InputError(
                f"{name} stands for {meaning}. To make it a constant parameter, declare "
                f'parameters={{"{name}": [0, 1]}} or --declare {name}=0:1'
            )
    return box.including(names)


def is_schedule(names: Collection[str], box: Box) -> bool:
    """Whether these names hold the number of the iterate. A declared `n` is a parameter."""
    return ITERATE in names and ITERATE not in box


def read_share(given: object, box: Box, may_vary: bool = True) -> tuple[RationalFunction, Box]:
    """Read a number in [0, 1], such as ε. If it depends on n, `Schedule` checks it instead."""
    share = to_function(given)
    varies = may_vary and is_schedule(share.names, box)
    box = with_new_parameters(box, [x for x in share.names if not (varies and x == ITERATE)])
    if not varies:
        require_between(share, fmpq(0), fmpq(1), box)
    return share, box


class _RuleParser(Parser[Term]):
    def __init__(self, text: str, box: Box, may_vary: bool) -> None:
        super().__init__(text)
        self.declared = self.box = box
        self._may_vary = may_vary

    def constant(self, function: RationalFunction) -> Term:
        return Coefficient(function)

    def name(self, text: str) -> Term:
        word = text.lower()
        if word in FUNCTIONS and self.tokens[-1].text == "(":
            return FUNCTIONS[word](self.weight(self.atom()))
        if self.tokens[-1].text == "(":
            raise InputError(
                f"{brief(text)}(…) is a function call, and only sum(…) and exp(…) are allowed (for "
                "a product, write *)"
            )
        is_declared = parameter_name(text) in self.declared
        if word in ROWS and not is_declared:
            return NamedRow(word)
        if text in ROWS:
            raise InputError(f"{text} is both a row and a parameter; rename the parameter")
        near = SYMBOLS.get(parameter_name(word)) or "".join(
            difflib.get_close_matches(word, [*ROWS, "sum"], 1, 0.78)
        )
        if near and not is_declared:
            raise InputError(
                f"unknown name {text!r}; did you mean {near}? (For a parameter of this name, "
                f'declare parameters={{"{text}": [0, 1]}})'
            )
        if not (self._may_vary and parameter_name(text) == ITERATE):
            self.box = with_new_parameters(self.box, [parameter_name(text)])
        return super().name(text)

    def weight(self, term: Term) -> Term:
        if isinstance(term, Coefficient) and not is_schedule(term.function.names, self.box):
            require_nonnegative(term.function, self.box)
        return term

    def combine(self, sign: str, left: Term, right: Term) -> Term:
        if isinstance(left, Coefficient) and isinstance(right, Coefficient):
            return Coefficient(arithmetic(sign, left.function, right.function))
        if sign == "-":
            raise InputError(
                "rows cannot be subtracted: a weight could be negative, and leading terms could "
                "cancel in a limit. Subtract within a coefficient, as in (1 - eta)*policy"
            )
        if sign == "^":
            return self._power(left, right)
        if sign == "/" and isinstance(right, Coefficient) and right.function.is_zero():
            raise InputError("division by zero")
        return Operation(sign, self.weight(left), self.weight(right))

    def _power(self, base: Term, exponent: Term) -> Term:
        number = exponent.function if isinstance(exponent, Coefficient) else None
        if number is None or number.names or number.rational().q > 1:
            raise InputError(f"the exponent {brief(text_of(exponent))} is not a whole number")
        count = int(number.rational().p)
        if abs(count) * Rule(base).degree(1) > HIGHEST_POWER:
            raise TooLarge(f"a rule's powers may reach {HIGHEST_POWER:,}, and no more")
        if count == 0:
            return Coefficient(ONE)
        power = Power(base, abs(count)) if abs(count) > 1 else base
        return power if count > 0 else Operation("/", Coefficient(ONE), power)


def read_rule(given: object, box: Box, may_vary: bool = False) -> tuple[Rule, Box]:
    """Read text or a SymPy expression. A new name joins the box, with the range [0, 1].

    If the rule `may_vary`, an undeclared `n` stays out of the box, as the number of the iterate.
    """
    if isinstance(given, Rule):
        given = str(given)
    elif type(given).__module__.startswith("sympy."):
        given = _sympy_text(given)
    if not isinstance(given, str):
        hint = "; a function cannot be printed, stored or certified" if callable(given) else ""
        raise InputError(f'expected text such as "counts**2", not {brief_repr(given)}{hint}')
    parser = _RuleParser(given, box, may_vary)
    if len(parser.tokens) > MOST_TOKENS:
        raise TooLarge(f"a rule may have {MOST_TOKENS} names, numbers and signs, and no more")
    try:
        rule = Rule(parser.weight(parser.expression()))
    except SymudrlError as error:
        error.places.insert(0, f"in {brief(given)!r}, at column {parser.place.column}")
        raise
    if rule.names and not rule.rows:
        raise InputError(f"{brief(given)!r} uses none of {', '.join(ROWS)}")
    return rule, box.including(sorted(rule.names - {ITERATE}))


def _sympy_text(expression: object) -> object:
    import sympy

    if not isinstance(expression, sympy.Expr):
        return expression
    exact = {x: sympy.Rational(str(to_function(x))) for x in expression.atoms(sympy.Float)}
    # SymPy prints exp(1) as E, which would be read as a parameter.
    return str(expression.xreplace(exact | {sympy.E: sympy.Symbol("exp(1)")}))
