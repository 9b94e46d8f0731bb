"""The statements of a file in Cassandra's POMDP format, with their lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from symudrl.errors import InputError, brief

# A keyword includes its colon, and no keyword can follow a colon. So a state may be named R.
GRAMMAR = r"""
start: statement*
statement: HEADER (word word*)? -> header
         | TABLE NAME (":" NAME)* word* -> table
?word: NUMBERS | NAME
HEADER.3: /(discount|values|states|actions|observations|start([ \t]+(in|ex)clude)?)\s*:/i
TABLE.3: /[TOR]\s*:/i
NUMBERS.2: /[-+.\d][^\s:#]*([ \t]+[-+.\d][^\s:#]*)*/
NAME: /[^\s:#]+/
%ignore /\s+/
%ignore /#[^\n]*/
"""


class Word(NamedTuple):
    text: str
    line: int


class Statement(NamedTuple):
    """`T: a : s 0.5 0.5` has the keyword "t", the fields a and s, and two words."""

    keyword: str
    line: int
    fields: list[Word]
    words: list[Word]


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr", keep_all_tokens=True)


def statements(text: str) -> Iterator[Statement]:
    from lark import UnexpectedInput

    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        line = error.line if error.line > 0 else text.count("\n") + 1
        near = brief(text.split("\n", line)[line - 1].strip())
        raise InputError(
            f"line {line}: cannot read {near!r}; a statement starts with discount:, values:, "
            "states:, actions:, observations:, start:, T:, O: or R:"
        ) from None
    for node in tree.children:
        head, *rest = node.children
        count = 2 * rest.count(":") + 1 if node.data == "table" else 0
        fields = [Word(str(token), token.line) for token in rest[:count:2]]
        words = [Word(text, token.line) for token in rest[count:] for text in token.split()]
        yield Statement(re.sub(r"\s+", " ", head[:-1].strip().lower()), head.line, fields, words)
