"""A condition on states, such as `state >= 14` or `won & !late`. It is never run as code."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from numbers import Real

from lark import Lark, Token, UnexpectedInput
from lark.visitors import Transformer_NonRecursive, VisitError

from symudrl.errors import InputError, TooLarge, brief, brief_repr, unknown
from symudrl.models.labels import Labels, as_given, text_of

MOST_CHARACTERS = 2000
# A value for each state.
Column = Sequence[object]

# PRISM's spellings and Python's. In both, a comparison binds more tightly than a negation.
_GRAMMAR = r"""
?start: either
?either: both | either ("|" | "||" | "or"i) both
?both: negation | both ("&" | "&&" | "and"i) negation
?negation: comparison | ("!" | "not"i) negation -> negated
?comparison: sum (RELATION sum)*
?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: signed | product TIMES signed -> arithmetic
?signed: atom | MINUS signed -> negative
?atom: NUMBER -> number | NAME -> name | QUOTED -> quoted | "(" either ")"
     | atom "[" NUMBER "]" -> part
RELATION.2: "<=" | ">=" | "==" | "!=" | "<" | ">" | "="
PLUS: "+"
MINUS: "-"
TIMES: "*" | "//" | "%"
NUMBER: /[0-9]+(\.[0-9]+)?/
NAME: /[^\W\d]\w*/
QUOTED: /"[^"]*"/
%ignore /\s+/
"""
_OPERATIONS: dict[str, Callable[..., object]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv,
    "%": operator.mod,
}  # fmt: skip


class Namesakes(list[object]):
    """A variable's values, where a label has its name. Alone, the name could mean either."""

    def __init__(self, name: str, values: Column, label: Column) -> None:
        super().__init__(values)
        self.name, self.label = name, label

    def ambiguity(self) -> InputError:
        name, value = brief(self.name), "true" if isinstance(self[0], bool) else "1"
        return InputError(
            f'{name} is both a label and a variable; write "{name}" in double quotes for the '
            f"label, or compare the variable, as in {name}={value}"
        )


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _truths(column: Column) -> list[bool]:
    if isinstance(column, Namesakes):
        raise column.ambiguity()
    for value in column:
        if not isinstance(value, bool):
            raise InputError(f"expected something true or false, not {brief_repr(value)}")
    return [*map(bool, column)]


def _applied(sign: str, left: object, right: object) -> object:
    are_numbers = isinstance(left, Real) and isinstance(right, Real)
    if sign in ("=", "==", "!="):
        are_equal = bool(left == right if are_numbers else text_of(left) == text_of(right))
        return not are_equal if sign == "!=" else are_equal
    if not are_numbers:
        raise InputError(f"{sign} needs numbers, not {brief_repr(left)} and {brief_repr(right)}")
    if sign in ("//", "%") and not right:
        raise InputError("division by zero")
    outcome = _OPERATIONS[sign](left, right)
    return bool(outcome) if sign[0] in "<>" else outcome


class _Columns(Transformer_NonRecursive[Token, Column]):
    def __init__(self, states: Labels, names: Mapping[str, Column]) -> None:
        super().__init__()
        self._states, self._names = states, {"state": [*map(as_given, states)], **names}

    def _constant(self, value: object) -> Column:
        return [value] * len(self._states)

    def number(self, parts: list[Token]) -> Column:
        return self._constant(Fraction(parts[0]) if "." in parts[0] else int(parts[0]))

    def name(self, parts: Sequence[str]) -> Column:
        if (name := str(parts[0])) in self._names:
            return self._names[name]
        if name in self._states:
            return self._constant(name)
        if name.lower() in ("true", "false"):
            return self._constant(name.lower() == "true")
        raise unknown("name", name, self._names)

    def quoted(self, parts: list[Token]) -> Column:
        column = self.name([parts[0][1:-1]])
        return column.label if isinstance(column, Namesakes) else column

    def part(self, parts: tuple[Column, Token]) -> Column:
        column, index = [], parts[1]
        for value in parts[0]:
            if not (isinstance(value, tuple) and index.isdigit() and int(index) < len(value)):
                raise InputError(f"{brief_repr(value)} has no part [{brief(index)}]")
            column.append(value[int(index)])
        return column

    def negative(self, parts: tuple[Token, Column]) -> Column:
        return [_applied("-", 0, x) for x in parts[1]]

    def arithmetic(self, parts: tuple[Column, Token, Column]) -> Column:
        return [_applied(str(parts[1]), x, y) for x, y in zip(parts[0], parts[2])]

    def comparison(self, parts: list[Column]) -> Column:
        links = zip(parts[::2], parts[1::2], parts[2::2])
        each = ([_applied(str(sign), x, y) for x, y in zip(a, b)] for a, sign, b in links)
        return [*map(all, zip(*each))]

    def negated(self, parts: list[Column]) -> Column:
        return [not x for x in _truths(parts[0])]

    def both(self, parts: list[Column]) -> Column:
        return [*map(all, zip(*map(_truths, parts)))]

    def either(self, parts: list[Column]) -> Column:
        return [*map(any, zip(*map(_truths, parts)))]


def satisfying(text: str, states: Labels, names: Mapping[str, Column]) -> set[int]:
    """The positions of the states at which the condition holds."""
    if len(text) > MOST_CHARACTERS:
        raise TooLarge(f"a condition may have {MOST_CHARACTERS:,} characters, and no more")
    try:
        column = _Columns(states, names).transform(_parser().parse(text))
    except UnexpectedInput as error:
        raise InputError(
            f"cannot read the condition {brief(text)!r} at column {error.column}; write one such "
            'as "state >= 14 & state != 20"'
        ) from None
    except VisitError as error:
        raise error.orig_exc from None
    return {k for k, holds in enumerate(_truths(column)) if holds}
