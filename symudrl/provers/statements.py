"""The one reader of what users hand to a prover or to a claim.

A statement is one item, or any nesting of lists and generators of items. What a generator returns
counts like what it yields. Anything that Python or SymPy has already decided or rounded is refused,
since no prover can vouch for what it was.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import TypeVar

from symudrl.errors import InputError, brief, brief_repr

DEEPEST_NESTING = 100

Item = TypeVar("Item")


def read_statement(
    statement: object,
    kind: type[Item] | tuple[type[Item], ...],
    expected: str,
    *,
    reads_floats: bool = False,
    allows_folded: bool = False,
) -> Iterator[Item]:
    """Give each item of this `kind` in turn. `expected` describes one, for the error message.

    A caller that `reads_floats` takes each float of SymPy's as the decimal that it prints as.
    One that `allows_folded` conditions must find out for itself what they were.
    """

    def items(part: object, depth: int) -> Iterator[Item]:
        if type(part).__module__.startswith("sympy."):
            _refuse_decided_or_rounded(part, reads_floats, allows_folded)
        if isinstance(part, kind):
            yield part
        elif isinstance(part, Iterable) and not isinstance(part, str | bytes | Mapping):
            if depth == DEEPEST_NESTING:
                raise InputError(f"the statement is nested more than {DEEPEST_NESTING} lists deep")
            for inner in _yielded_and_returned(part):
                yield from items(inner, depth + 1)
        elif isinstance(part, bool):
            raise InputError(
                f"expected {expected}, not {part}: Python has already decided this comparison. "
                "In SymPy, write an equation as Eq(a, b), since == compares forms"
            )
        else:
            raise InputError(f"expected {expected}, not {brief_repr(part)}")

    return items(statement, 0)


def _yielded_and_returned(parts: Iterable[object]) -> Iterator[object]:
    if not isinstance(parts, Generator):
        yield from parts
    elif (returned := (yield from parts)) is not None:
        yield returned


def _refuse_decided_or_rounded(condition: object, reads_floats: bool, allows_folded: bool) -> None:
    import sympy

    if not allows_folded and (condition is sympy.true or condition is sympy.false):
        raise InputError(
            f"SymPy has already reduced a condition to {condition}; keep it with evaluate=False, "
            "as in Ge(a, b, evaluate=False)"
        )
    if not reads_floats and isinstance(condition, sympy.Basic) and condition.has(sympy.Float):
        raise InputError(f"SymPy rounds the floats in {brief(condition)}; write Rational(1, 10)")
