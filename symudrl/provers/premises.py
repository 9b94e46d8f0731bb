"""What narrows a proof on a box: ranges of the parameters, and premises."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from itertools import pairwise
from operator import attrgetter

from symudrl.errors import InputError, brief, brief_repr, place
from symudrl.evaluation.expression import Expression, constant
from symudrl.numbers.box import Box
from symudrl.numbers.functions import Values
from symudrl.provers.statements import read_statement
from symudrl.queries.relations import Relation
from symudrl.results.regions import Span

EXPECTED = 'a relation such as "a + b <= 1"'
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def read_ranges(given: Mapping[object, object], box: Box, values: Values) -> dict[str, Span]:
    spans: dict[str, Span] = {}
    for key, ends in given.items():
        with place("on"):
            name = box.name(key)
            with place(name):
                if name in values or name in spans:
                    raise InputError(f"already has a {'value' if name in values else 'range'}")
                spans[name] = Span.read(ends, box[name])
    return spans


def read_premises(given: object, box: Box) -> list[Relation]:
    """Read relations, text such as "0 < a <= b", SymPy's relations, or nested lists of them."""
    with place("premises"):
        premises = [*_relations(given)]
        for premise in premises:
            # A recursion declares its own parameters. Any other new name is likely a slip.
            box &= premise.difference.box
        for premise in premises:
            if premise.every_n:
                raise InputError(f"{brief(premise.text)} is for every n, which a premise cannot be")
            for name in sorted(Expression([premise.difference]).names):
                box.name(name)
    return premises


def _relations(given: object) -> Iterator[Relation]:
    kinds: tuple[type[object], ...] = (Relation, str)
    # Whoever holds a relation of SymPy's has imported it, which otherwise takes half a second.
    if sympy := sys.modules.get("sympy"):
        kinds += (sympy.Rel,)
    for premise in read_statement(given, kinds, EXPECTED, reads_floats=True):
        if isinstance(premise, Relation):
            yield premise
        elif not isinstance(premise, str):
            yield _relation(*attrgetter("lhs", "rel_op", "rhs")(premise))
        elif len(parts := re.split(r"([<>=!]=|[<>])", premise)) > 1:
            sides = pairwise(part.strip() for part in parts[::2])
            yield from (_relation(x, symbol, y) for (x, y), symbol in zip(sides, parts[1::2]))
        else:
            raise InputError(f"expected {EXPECTED}, not {brief_repr(premise)}")


def _relation(left: object, symbol: str, right: object) -> Relation:
    sides = constant(left), constant(right)
    texts = [brief(text if x.cancelled else x.function) for x, text in zip(sides, (left, right))]
    return Relation(sides[0], symbol, sides[1], f" {symbol} ".join(texts))


def opposite(premise: Relation) -> Relation:
    return Relation(premise.left, OPPOSITES[premise.symbol], premise.right, premise.text)
