"""Turn what users type into rational functions. Text is parsed, never evaluated.

Python's own parser does not serve: it rejects `3α/4`, `lambda` and integers of more than 4,300
digits, rounds decimals, and binds `^` more loosely than `+`.
"""

from __future__ import annotations

import numbers
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from flint import fmpq, fmpz

from symudrl.errors import InputError, TooLarge, brief, brief_repr, full_text
from symudrl.numbers.floats import exact_text
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.polynomials import product_bits, ring
from symudrl.runtime.budget import RAISE_IT, meter, metered

if TYPE_CHECKING:
    from sympy import Basic

MOST_BITS = 2**22
HIGHEST_DEGREE = 1000
DEEPEST_NESTING = 100

Parsed = TypeVar("Parsed")

_SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_VULGAR = "¼-¾⅐-⅞"
_SIGNS = str.maketrans("−–×·⋅÷⁄∕", "--***///")
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NAME = rf"[^\W\d{_SUPERSCRIPTS}{_VULGAR}][^\W{_SUPERSCRIPTS}{_VULGAR}]*"
_TOKEN = re.compile(
    # Without the first pattern, 0x10 would be the product of 0 and x10.
    r"(?P<radix>0[xXoObB][0-9A-Fa-f]+\b)"
    rf"|(?P<number>(?:{_DIGITS}\.?(?:{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?)"
    rf"|(?P<vulgar>[{_VULGAR}])|(?P<name>{_NAME})|(?P<superscript>[{_SUPERSCRIPTS}]+)"
    r"|(?P<sign>\*\*|[-+*/^()%])|(?P<other>\S)"
)
_NOT_NUMBERS = {"nan", "inf", "infinity", "oo", "true", "false", "none", "null"}


def parameter_name(name: object) -> str:
    """The ASCII spelling of a parameter: `α` is `alpha`, `ε` and `ϵ` are `epsilon`."""
    text = full_text(name).strip()
    spelled = "".join(map(_spell, unicodedata.normalize("NFKC", text)))
    if not (re.fullmatch(_NAME, text) and spelled.isascii()) or spelled.lower() in _NOT_NUMBERS:
        raise InputError(f"{brief(text)!r} is neither a finite number nor a parameter's name")
    return spelled


def _spell(letter: str) -> str:
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(letter, ""))
    if not greek:
        return letter
    word = greek[2].lower().replace("lamda", "lambda")
    return word if greek[1] == "SMALL" else word.capitalize()


def to_function(value: object) -> RationalFunction:
    """Any exact input as a rational function. A float means its `repr`, so 0.1 is 1/10."""
    if isinstance(value, RationalFunction):
        return value
    if isinstance(value, str):
        return _parse(value)
    if isinstance(value, fmpq | fmpz):
        return RationalFunction.constant(value)
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return RationalFunction.constant(fmpq(int(value.numerator), int(value.denominator)))
    if type(value).__module__.startswith("sympy."):
        return _from_sympy(value)
    if isinstance(value, Decimal):
        return _parse(str(value))
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return _parse(exact_text(value))
    raise InputError(f"expected a number or an expression, not {brief_repr(value)}")


def divisors_of(value: object) -> tuple[RationalFunction, ...]:
    """The polynomials by which an expression divides as it is written, before any cancels.

    The expression is undefined exactly where one of them is 0. `to_function` must accept it.
    """
    written: Iterable[RationalFunction] = ()
    if isinstance(value, str):
        written = _parse_within(value, meter().budget)[1]
    elif isinstance(value, RationalFunction):
        written = [RationalFunction.polynomial(value.denominator)] if value.names else []
    elif type(value).__module__.startswith("sympy."):
        written = _sympy_divisors(value)
    tops = (RationalFunction.polynomial(x.numerator) for x in written if x.names)
    return tuple(dict.fromkeys(top for top in tops if top.names))


def same_value(first: object, second: object) -> bool:
    """Whether two numbers or expressions are the same function, however each is spelled.

    Either may be a model's entry, text, a number or a SymPy expression.

    >>> same_value(load("bandit").mdp.transitions[0][0][0], "1 - alpha")
    True
    """
    return to_function(first) == to_function(second)


def to_rational(value: object) -> fmpq:
    # The commonest numbers need no detour through polynomials.
    if type(value) is int or type(value) is Fraction:
        return fmpq(value.numerator, value.denominator)
    function = to_function(value)
    if function.names:
        raise InputError(f"expected a number, not {brief(function)}")
    return function.rational()


def to_count(value: object, what: str, least: int = 0) -> int:
    """Read a whole number of at least `least`, however it is spelled."""
    try:
        number = to_rational(value)
    except InputError:
        number = None
    if number is None or number.q != 1 or number < least:
        shown = brief_repr(value) if number is None else brief(number)
        raise InputError(f"{what} must be a whole number, at least {least}, not {shown}")
    if number > 10**15:
        raise TooLarge(f"{what} is {brief(number)}, and the limit is 10^15")
    return int(number.p)


def _from_sympy(expression: Basic) -> RationalFunction:
    if getattr(expression, "is_Symbol", False):
        return RationalFunction.variable(parameter_name(expression.name))
    if getattr(expression, "is_Float", False):
        # A SymPy float of machine precision came from a Python float, and means the same.
        return _parse(exact_text(float(expression)) if expression._prec <= 53 else str(expression))
    if getattr(expression, "is_Pow", False):
        return _power(to_function(expression.base), to_function(expression.exp))
    if getattr(expression, "is_Add", False) or getattr(expression, "is_Mul", False):
        result, *rest = map(to_function, expression.args)
        for part in rest:
            result = _apply("+" if expression.is_Add else "*", result, part)
        return result
    raise InputError(f"{brief(expression)} is not a rational function with rational coefficients")


def _sympy_divisors(expression: Basic) -> Iterator[RationalFunction]:
    if expression.is_Pow and to_rational(expression.exp) < 0:
        yield to_function(expression.base)
    for part in expression.args:
        yield from _sympy_divisors(part)


def _too_large() -> TooLarge:
    return TooLarge(
        f"the expression is too large: the limits are {MOST_BITS:,} bits and degree "
        f"{HIGHEST_DEGREE:,}. `enclose` and `limit` need their inputs exactly too, so "
        f"simplify it or {RAISE_IT}"
    )


def _apply(sign: str, left: RationalFunction, right: RationalFunction) -> RationalFunction:
    context, budget = ring(left.names + right.names), meter().budget
    (a, b), (c, d) = left.over(context), right.over(context)
    products = [(a, c), (b, d)] if sign == "*" else [(a, d), (b, c), (b, d)]
    for x, y in products:
        degree = int(x.total_degree() + y.total_degree())
        if product_bits(x, y) > MOST_BITS * budget or degree > HIGHEST_DEGREE * budget:
            raise _too_large()
    if sign == "/":
        if right.is_zero():
            raise InputError("division by zero")
        return left / right
    return left * right if sign == "*" else left + right if sign == "+" else left - right


def _power(base: RationalFunction, exponent: RationalFunction) -> RationalFunction:
    if exponent.names or exponent.rational().q != 1:
        raise InputError(
            f"the exponent {brief(exponent)} is not a whole number; only rational functions "
            "are allowed, so no roots"
        )
    count = exponent.rational().p
    if count.bit_length() > 64:
        raise _too_large()
    result = ONE
    for bit in f"{abs(int(count)):b}":
        result = _apply("*", result, result)
        if bit == "1":
            result = _apply("*", result, base)
    return result if count >= 0 else _apply("/", ONE, result)


def _decimal(text: str) -> RationalFunction:
    mantissa, _, exponent = text.replace("_", "").lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    shift = fmpz(exponent.lstrip("+") or "0") - len(fraction)
    if (len(mantissa) + abs(int(shift))) * 10 > 3 * MOST_BITS * meter().budget:
        raise _too_large()
    return RationalFunction.constant(fmpz(whole + fraction) * fmpq(10) ** int(shift))


def _parse(text: str) -> RationalFunction:
    return _parse_within(text, meter().budget)[0]


@lru_cache(maxsize=4096)
def _parse_within(text: str, budget: float) -> tuple[RationalFunction, list[RationalFunction]]:
    """The function that the text spells, and everything by which it divides."""
    try:
        with metered(budget):
            parser = _Functions(text)
            return parser.expression(), parser.divisors
    except (InputError, TooLarge) as error:
        error.cause = f"in {brief(text)!r}, {error.cause}"
        raise


class Token(NamedTuple):
    kind: str
    text: str
    column: int


class Parser(ABC, Generic[Parsed]):
    """Recursive descent over: sum of products of signed powers of atoms.

    A subclass says what the terms are. `place` is the token at which an error was found.
    """

    def __init__(self, text: str) -> None:
        matches = _TOKEN.finditer(text.translate(_SIGNS))
        tokens = [Token(m.lastgroup or "", m[0], m.start() + 1) for m in matches]
        self.tokens = [Token("end", "", len(text) + 1), *reversed(tokens)]
        self.place, self._depth = self.tokens[-1], 0

    @abstractmethod
    def constant(self, function: RationalFunction) -> Parsed: ...

    @abstractmethod
    def combine(self, sign: str, left: Parsed, right: Parsed) -> Parsed:
        """`sign` is one of + - * / ^."""

    def name(self, text: str) -> Parsed:
        if self.tokens[-1].text == "(":
            raise InputError(
                f"{brief(text)}(…) is a function call; only + - * / and whole powers are "
                "allowed (for a product, write *)"
            )
        return self.constant(RationalFunction.variable(parameter_name(text)))

    def _take(self, *signs: str) -> Token | None:
        return self.tokens.pop() if self.tokens[-1].text in signs else None

    def _combined(self, token: Token, sign: str, left: Parsed, right: Parsed) -> Parsed:
        self.place = token
        return self.combine(sign, left, right)

    def _unexpected(self) -> InputError:
        self.place = token = self.tokens[-1]
        if token.kind == "end":
            return InputError("the expression ends too soon")
        hint = "; write decimals with a point" if token.text == "," else ""
        return InputError(f"{brief(token.text)!r} is unexpected{hint}")

    def expression(self) -> Parsed:
        result = self._sum()
        if self.tokens[-1].kind != "end":
            raise self._unexpected()
        return result

    def _sum(self) -> Parsed:
        result = self._product()
        while token := self._take("+", "-"):
            result = self._combined(token, token.text, result, self._product())
        return result

    def _product(self) -> Parsed:
        result, sign = self._signed(), ""
        while True:
            self.place = token = self.tokens[-1]
            if token.kind == "name" or token.text == "(":
                if sign == "/":
                    raise InputError("a product after a division is ambiguous; add * or brackets")
                sign = "*"
            elif self._take("*", "/"):
                sign = token.text
            else:
                return result
            result = self._combined(token, sign, result, self._signed())

    def _signed(self) -> Parsed:
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise TooLarge(f"the nesting is deeper than {DEEPEST_NESTING}")
        if token := self._take("+", "-"):
            result = self._signed()
            if token.text == "-":
                result = self._combined(token, "-", self.constant(ZERO), result)
        else:
            result = self.atom()
            if token := self._take("**", "^"):
                result = self._combined(token, "^", result, self._signed())
            elif self.tokens[-1].kind == "superscript":
                token = self.tokens.pop()
                exponent = _parse(unicodedata.normalize("NFKC", token.text))
                result = self._combined(token, "^", result, self.constant(exponent))
        self._depth -= 1
        return result

    def atom(self) -> Parsed:
        if self._take("("):
            result = self._sum()
            if not self._take(")"):
                raise self._unexpected()
            return result
        if self.tokens[-1].kind not in ("number", "vulgar", "name"):
            raise self._unexpected()
        kind, text, _ = self.place = self.tokens.pop()
        if kind == "vulgar":
            return self.constant(_parse(unicodedata.normalize("NFKC", text)))
        if kind == "number":
            number = _decimal(text)
            return self.constant(number / _decimal("100") if self._take("%") else number)
        return self.name(text)


def arithmetic(sign: str, left: RationalFunction, right: RationalFunction) -> RationalFunction:
    """Apply one of + - * / ^, within the limits on the size of an expression."""
    return _power(left, right) if sign == "^" else _apply(sign, left, right)


class _Functions(Parser[RationalFunction]):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.divisors: list[RationalFunction] = []

    def constant(self, function: RationalFunction) -> RationalFunction:
        return function

    def combine(
        self, sign: str, left: RationalFunction, right: RationalFunction
    ) -> RationalFunction:
        if sign == "/":
            self.divisors.append(right)
        elif sign == "^" and not right.names and right.rational() < 0:
            self.divisors.append(left)
        return -right if sign == "-" and left.is_zero() else arithmetic(sign, left, right)
