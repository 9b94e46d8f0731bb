"""Results in files: exact JSON that loads again, LaTeX and CSV."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from numbers import Rational
from pathlib import Path
from typing import TYPE_CHECKING

from flint import fmpq, fmpz, fmpz_poly

from symudrl.errors import InputError, brief, brief_repr, place
from symudrl.formats import documents
from symudrl.formats.answers import Answer, Scalar, answer_of, fields_of, is_formula
from symudrl.models.labels import text_of
from symudrl.models.reading import entries, members
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import parameter_name, to_function, to_rational
from symudrl.numbers.polynomials import ring
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.numbers.systems.germs import Approach
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.results.conversion import Expansion, Infinite, to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact
from symudrl.results.tables import Table, excluded_note, key_texts
from symudrl.results.typeset import math_of
from symudrl.runtime.budget import metered
from symudrl.runtime.escaping import escape_cell, escape_latex
from symudrl.runtime.layout import latex_table
from symudrl.udrl.views import VIEWS

if TYPE_CHECKING:
    from sympy import Expr

SUFFIXES = (".json", ".tex", ".csv")
# Other commands print JSON with a "value" too, which alone would mislead.
KEYS = (
    "value", "lower", "upper", "terms", "parameter", "point", "order", "pieces", "breaks",
    "entries", "axes", "fallback", "note", "excluded", "quantity", "model", "segments", "epsilon",
    "initial", "rule", *VIEWS, "changes", "proof", "method", "rate",
)  # fmt: skip


def save_result(
    result: object, path: str | os.PathLike[str], excluded: Iterable[object] | None = None
) -> None:
    """Write an answer or a table of answers as JSON, LaTeX or CSV, by the file's ending.

    A table knows its excluded points. For one formula, give `excluded=J.excluded_points()`.
    """
    answer = _from_sympy(result)
    write(answer, Path(path), _excluded(answer, excluded), {})


def _excluded(answer: object, given: Iterable[object] | None) -> Sequence[str] | None:
    """Return the excluded points as equations, or None if those of a formula are not known."""
    if given is None:
        return answer.excluded if isinstance(answer, Table) else None if is_formula(answer) else []
    names = sorted(to_sympy(answer).free_symbols, key=str) if is_formula(answer) else []

    def text(point: object) -> str:
        if hasattr(point, "lhs") and hasattr(point, "rhs"):
            return f"{point.lhs} = {point.rhs}"
        if len(names) != 1:
            raise InputError("an excluded number needs a formula in one parameter; give equations")
        return f"{names[0]} = {point}"

    return [*map(text, members(given, "J.excluded_points()"))]


def write(
    answer: object, path: Path, excluded: Sequence[str] | None, question: Mapping[str, object]
) -> None:
    """Write the answer by the file's ending. In JSON, the fields of `question` describe it."""
    suffix = documents.suffix_of(path, SUFFIXES)
    if suffix == ".csv":
        documents.write_csv(path, _cells(answer, excluded))
    elif suffix == ".tex":
        documents.write_text(path, _latex(answer, excluded))
    else:
        document = fields_of(answer) | ({"excluded": excluded} if excluded else {})
        documents.write_text(path, documents.render(document | dict(question), suffix))


def load_result(
    path: str | os.PathLike[str],
) -> Exact | Enclosure | Table | dict[int, Exact | Enclosure]:
    """Read what `save_result` wrote as JSON, or what a question printed with `--json`.

    Gives what the question gave: a SymPy expression, an `Enclosure`, a `Table`, or the enclosed
    terms of a series by power.

    >>> save_result(Recursion(load("boundary-a")).objective(2).limit(), "limit.json")
    >>> load_result("limit.json")
    9/19
    """
    with place(str(path)), metered():
        document = documents.parse(documents.read_text(Path(path)), ".json")
        for key, _ in entries(document, '{ "value": "9/19" }'):
            if str(key).strip().lower() not in KEYS:
                raise InputError(
                    f"has the key {brief(key)!r}, so it is not the answer to a question"
                )
        answer = answer_of(document)
        if isinstance(answer, dict):
            return {power: to_sympy(x) for power, x in answer.items()}
        result: Exact | Enclosure | Table = to_sympy(answer)
        return result


def to_latex(result: object, excluded: Iterable[object] | None = None) -> str:
    """Return a table as a `tabular`, and a single answer as inline mathematics.

    `excluded` is as for `save_result`.
    """
    answer = _from_sympy(result)
    return _latex(answer, _excluded(answer, excluded))


def _latex(answer: object, excluded: Sequence[str] | None) -> str:
    notes = excluded_note(excluded)
    if not isinstance(answer, Table):
        remarks = [f"% {x}" if excluded is None else f"({escape_latex(x)})" for x in notes]
        return " ".join([f"${math_of(answer)}$", *remarks]) + "\n"
    header, rows = answer.grid(lambda x: f"${math_of(x)}$", escape_latex)
    title = " ".join(escape_latex(answer.title).split())
    if any(answer.marks):
        notes = [answer.fallback_note, *notes]
    return f"% {title}\n" + latex_table([*map(escape_latex, header)], rows, notes=notes)


def _cells(answer: object, excluded: Sequence[str] | None) -> Iterable[list[str]]:
    axes: Sequence[str] = ()
    keys: Iterable[list[str]] = [[]]
    answers: Collection[object] = [answer]
    if isinstance(answer, dict):
        axes, keys, answers = ["power"], ([text_of(k)] for k in answer), answer.values()
    elif isinstance(answer, Table):
        axes, keys, answers = answer.axes, key_texts(answer), answer.answers
    marks = answer.marks if isinstance(answer, Table) and any(answer.marks) else []
    is_enclosed = any(isinstance(x, Enclosure) for x in answers)
    header = [*axes, "lower", "upper"] if is_enclosed else [*axes, "value"]
    if marks:
        header.append("fallback")
    exclusion = []
    if excluded is None or excluded:
        header.append("excluded")
        exclusion = ["not given" if excluded is None else escape_cell("; ".join(excluded))]
    yield header
    escaped = cache(escape_cell)
    for k, (key, x) in enumerate(zip(keys, answers)):
        cells = [*x.decimals] if isinstance(x, Enclosure) else [escape_cell(str(x))]
        if is_enclosed and not isinstance(x, Enclosure):
            cells *= 2
        if marks:
            cells.append(str(marks[k]).lower())
        yield [*map(escaped, key), *cells, *exclusion]


def _from_sympy(result: object) -> Answer:
    """Return a result, as users hold it, in the form in which it was computed."""
    import sympy

    if isinstance(result, Enclosure | Expansion | Infinite | Piecewise | RationalFunction | Table):
        return result
    if isinstance(result, dict) and result and all(type(power) is int for power in result):
        return {power: _term(x) for power, x in result.items()}
    if isinstance(result, Rational | fmpq) and not isinstance(result, bool):
        return to_rational(result)
    if not isinstance(result, sympy.Expr):
        raise _no_result(result)
    try:
        if result in (sympy.oo, -sympy.oo):
            return Infinite(1 if result > 0 else -1)
        if isinstance(result, sympy.CRootOf) and result.is_real:
            return _point(result)
        if isinstance(result, sympy.Piecewise):
            return _piecewise(result)
        return _expansion(result) if result.getO() else _function(result)
    except (sympy.PolynomialError, sympy.CoercionFailed, AttributeError, ValueError):
        raise _no_result(result) from None


def _term(coefficient: object) -> Scalar:
    if not isinstance(answer := _from_sympy(coefficient), fmpq | RationalFunction | Enclosure):
        raise _no_result(coefficient)
    return answer


def _no_result(given: object) -> InputError:
    return InputError(
        "expected what at, formula, limit, series or enclose gives, not " + brief_repr(given)
    )


def _function(expression: Expr) -> fmpq | RationalFunction:
    import sympy

    if expression.is_Rational:
        return to_rational(expression)
    if expression.has(sympy.Float):
        raise ValueError
    symbols = sorted(expression.free_symbols, key=lambda symbol: parameter_name(symbol.name))
    context = ring(parameter_name(symbol.name) for symbol in symbols)
    parts = (sympy.Poly(x, *symbols, domain="ZZ") for x in expression.as_numer_denom())
    terms = ({powers: fmpz(int(c)) for powers, c in part.terms()} for part in parts)
    return RationalFunction(*map(context.from_dict, terms))


def _point(number: Expr) -> Algebraic:
    if number.is_Rational:
        return Algebraic.of(to_rational(number))
    polynomial = fmpz_poly([int(c) for c in reversed(number.poly.all_coeffs())])
    return all_real_roots(polynomial)[int(number.index)]


def _piecewise(expression: Expr) -> Piecewise:
    *conditions, last = (condition for _, condition in expression.args)
    (symbol,) = {condition.lhs for condition in conditions}
    if last != True or any(condition.rel_op != "<=" for condition in conditions):  # noqa: E712
        raise ValueError
    pieces = tuple(to_function(_function(piece)) for piece, _ in expression.args)
    return Piecewise(pieces, tuple(_point(x.rhs) for x in conditions), parameter_name(symbol.name))


def _expansion(expression: Expr) -> Expansion:
    remainder = expression.getO()
    (symbol,), (point,) = remainder.variables, remainder.point
    approach = Approach(parameter_name(symbol.name), to_rational(point), 1)
    top, bottom = approach.expand(to_function(_function(expression.removeO())))
    ((pole, divisor),) = bottom.items()
    _, order = remainder.expr.subs(symbol, symbol + point).as_coeff_exponent(symbol)
    terms = {k - pole: top[k] / divisor for k in sorted(top)}
    return Expansion(approach, terms, int(order))
