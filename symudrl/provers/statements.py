"""The one reader of what users hand to a prover or to a claim.

A statement is one item, or any nesting of lists and generators of items. What a generator returns
counts like what it yields. Anything that Python or SymPy has already decided or rounded is refused,
since no prover can vouch for what it was.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from functools import wraps
from typing import ParamSpec, TypeVar

from symudrl.errors import InputError, WrongKind, brief, brief_repr, full_text, place, unknown
from symudrl.numbers.box import Range
from symudrl.numbers.parsing import parameter_name
from symudrl.results.regions import Span

DEEPEST_NESTING = 100

Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")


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


def read_ranges(
    on: object, declared: Mapping[str, Range], free: Collection[str], fixed: Collection[str] = ()
) -> dict[str, Span]:
    """Read `on`: a table of ranges by name, or one range if only one parameter is `free`.

    Each lies within its `declared` range. A parameter that is `fixed` has a value instead.
    """
    spans: dict[str, Span] = {}
    with place("on"):
        if not isinstance(on, Mapping | None):
            if len(free) != 1:
                hint = f'; name each range, as in {{"{min(free)}": (0, "1/2")}}' if free else ""
                raise InputError(f"an interval needs one free parameter{hint}")
            on = dict.fromkeys(free, on)
        for key, ends in (on or {}).items():
            # A symbol of SymPy's may have a name that no parameter of a model can have.
            name = str(key) if full_text(key) in declared else parameter_name(key)
            if name not in declared:
                raise unknown("parameter", name, declared)
            with place(name):
                if name in fixed or name in spans:
                    raise InputError(f"already has a {'value' if name in fixed else 'range'}")
                if ends is not None:
                    spans[name] = Span.read(ends, declared[name])
    return spans


def refusing(**instead: str) -> Callable[[Callable[Arguments, Item]], Callable[Arguments, Item]]:
    """Have a prover answer a keyword that only other provers honour with what to do `instead`."""

    def decorate(prover: Callable[Arguments, Item]) -> Callable[Arguments, Item]:
        @wraps(prover)
        def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Item:
            for keyword in (x for x in instead if x in keywords):
                raise WrongKind(f"{prover.__name__} takes no `{keyword}`; {instead[keyword]}")
            return prover(*arguments, **keywords)

        return guarded

    return decorate
