"""Answers as JSON fields and back. Numbers are text, so that nothing rounds or limits them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import groupby

from flint import fmpq, fmpz, fmpz_mpoly, fmpz_poly

from symudrl.errors import InputError, brief, place, unknown
from symudrl.models.commands import Coordinates
from symudrl.models.labels import Labels, spelled
from symudrl.models.reading import entries, members
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import parameter_name, to_count, to_function
from symudrl.numbers.polynomials import dense, ring
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.numbers.systems.germs import Approach
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.queries.tables import AXES
from symudrl.results.conversion import Expansion, Infinite
from symudrl.results.enclosure import Enclosure
from symudrl.results.tables import FALLBACK_NOTE, Labelled, Table, key_texts
from symudrl.runtime.budget import require_within

HIGHEST_DEGREE = 1_000_000
_FACTOR = r"(?:[0-9]++|[A-Za-z_]\w*+(?:\*\*[0-9]{1,9})?+)"
_TERM = rf"{_FACTOR}(?:\*{_FACTOR})*+"
_SUM = rf"-?{_TERM}(?: [-+] {_TERM})*+"
_QUOTIENT = re.compile(rf"(\({_SUM}\)|-?{_TERM})/(\({_SUM}\)|[0-9]+)|{_SUM}", re.ASCII)

# Answers as they are computed, before they become SymPy's. A series may be its terms by power.
Scalar = fmpq | RationalFunction | Enclosure
Answer = Scalar | Algebraic | Infinite | Piecewise | Expansion | Table | dict[int, Scalar]


def is_formula(answer: object) -> bool:
    if isinstance(answer, Piecewise):
        return bool(answer.breaks) or is_formula(answer.pieces[0])
    return isinstance(answer, RationalFunction) and bool(answer.names)


def fields_of(answer: object) -> dict[str, object]:
    """Return the JSON fields of an answer, such as {"value": "9/19"}."""
    if isinstance(answer, Enclosure):
        return dict(zip(["lower", "upper"], answer.decimals))
    if isinstance(answer, Table):
        listed = [
            dict(zip(answer.axes, key)) | fields_of(x) | ({"fallback": True} if is_fallback else {})
            for key, x, is_fallback in zip(key_texts(answer), answer.answers, answer.marks)
        ]
        whole: dict[str, object] = {
            "entries": listed,
            "axes": [*answer.axes],
            "quantity": answer.title,
        }
        is_known = answer.excluded is not None and any(map(is_formula, answer.answers))
        if answer.fallback_note != FALLBACK_NOTE:
            whole["note"] = answer.fallback_note
        return whole | ({"excluded": answer.excluded} if answer.excluded or is_known else {})
    if isinstance(answer, Mapping):
        return {"terms": [{"power": str(k), **fields_of(c)} for k, c in answer.items()]}
    more: dict[str, object] = {}
    if isinstance(answer, Expansion):
        where = answer.approach.name, answer.approach.point, answer.order
        more = fields_of(answer.coefficients)
        more |= dict(zip(["parameter", "point", "order"], map(str, where)))
    elif isinstance(answer, Piecewise) and answer.breaks:
        breaks = [
            {"polynomial": str(x.polynomial).replace("^", "**"), "root": str(x.index())}
            for x in answer.breaks
        ]
        more = {"parameter": answer.name, "pieces": [*map(str, answer.pieces)], "breaks": breaks}
    return {"value": str(answer)} | more


def answer_of(given: object) -> Answer:
    """Invert `fields_of`. Other keys describe the question, and are passed over."""
    document = {str(key).strip().lower(): x for key, x in entries(given, '{ "value": "9/19" }')}

    def part(key: str) -> object:
        if key not in document:
            raise InputError(f"the key {key!r} is missing")
        return document[key]

    if "entries" in document:
        listed, title = members(document["entries"], "[…]"), document.get("quantity") or ""
        table = _table(part("axes"), listed, title, document.get("excluded"))
        table.fallback_note = str(document.get("note", FALLBACK_NOTE))
        return table
    if "lower" in document or "upper" in document:
        return enclosure_of(part("lower"), part("upper"))
    if "terms" in document:
        terms = {_power(term): _coefficient(term) for term in members(document["terms"], "[…]")}
        if "order" not in document:
            return terms
        approach = Approach(parameter_name(part("parameter")), number_of(part("point")), 1)
        return Expansion(approach, terms, _power({"power": document["order"]}))
    if "pieces" in document:
        pieces = tuple(map(_function, members(document["pieces"], "[…]")))
        breaks = tuple(map(_root, members(part("breaks"), "[…]")))
        if len(pieces) != len(breaks) + 1 or list(breaks) != sorted(set(breaks)):
            raise InputError("expected rising breaks, one between each two pieces")
        return Piecewise(pieces, breaks, parameter_name(part("parameter")))
    if (text := str(part("value")).strip()) in ("oo", "-oo"):
        return Infinite(-1 if text[0] == "-" else 1)
    if named := re.fullmatch(r"CRootOf\(([^,]+), ([0-9]+)\)", text):
        root = _root({"polynomial": named[1], "root": named[2]})
        return root.low if root.is_rational else root
    function = _function(document["value"])
    return function if function.names else function.rational()


def _coefficient(term: object) -> Scalar:
    if not isinstance(answer := answer_of(term), fmpq | RationalFunction | Enclosure):
        raise InputError(f"expected a number or a formula as a term, not {brief(answer)}")
    return answer


def _polynomial(text: str, names: list[str]) -> fmpz_mpoly:
    terms: dict[tuple[int, ...], fmpz] = {}
    for term in text.strip("()").replace(" - ", " + -").split(" + "):
        coefficient, powers = fmpz(-1 if term[0] == "-" else 1), dict.fromkeys(names, 0)
        for factor in term.lstrip("-").replace("**", "^").split("*"):
            if factor.isdigit():
                coefficient *= fmpz(factor)
            else:
                name, _, power = factor.partition("^")
                powers[name] += int(power or 1)
        require_within(sum(powers.values()), HIGHEST_DEGREE, "as the degree of a term")
        key = tuple(powers.values())
        terms[key] = terms.get(key, 0) + coefficient
    return ring(names).from_dict(terms)


def _function(text: object) -> RationalFunction:
    """Read a quotient of expanded polynomials, which may be longer than a model's expressions."""
    if not (isinstance(text, str) and (match := _QUOTIENT.fullmatch(text))):
        return to_function(text)
    names = sorted(set(re.findall(r"[A-Za-z_]\w*", text)))
    if len(names) > 20 or names != [*map(parameter_name, names)]:
        return to_function(text)
    try:
        numerator, denominator = match[1] or text, match[2] or "1"
        return RationalFunction(_polynomial(numerator, names), _polynomial(denominator, names))
    except ZeroDivisionError:
        raise InputError(f"{brief(text)} divides by zero") from None


def number_of(text: object) -> fmpq:
    if (function := _function(text)).names:
        raise InputError(f"expected a number, not {brief(text)}")
    return function.rational()


def _power(term: object) -> int:
    power = number_of(dict(entries(term, '{ "power": "0", … }')).get("power"))
    require_within(to_count(abs(power), "a power"), HIGHEST_DEGREE, "as a power")
    return int(power.p)


def enclosure_of(*ends: object) -> Enclosure:
    low, high = map(number_of, ends)
    places = max(len(str(end).strip().partition(".")[2]) for end in ends)
    if low > high or (enclosure := Enclosure(low, high, places)).ends != (low, high):
        raise InputError("expected decimals, with lower ≤ upper")
    return enclosure


def _root(given: object) -> Algebraic:
    document = dict(entries(given, '{ "polynomial": "2*x - 1", "root": "0" }'))
    function = _function(document.get("polynomial"))
    polynomial = dense(function.numerator) if function.names == ("x",) else fmpz_poly([1])
    roots, index = all_real_roots(polynomial), to_count(document.get("root"), "the root's index")
    if index >= len(roots):
        raise InputError(f"{brief(function)} has no real root number {index}")
    return roots[index]


def _table(given: object, listed: list[object], title: object, stated: object) -> Table:
    axes = tuple(map(str, members(given, '["state", "goal"]')))
    for axis in set(axes) - set(AXES):
        raise unknown("axis", axis, AXES)
    rows, answers = [dict(entries(entry, "{ … }")) for entry in listed], []
    if not axes or any(axis not in row for row in rows for axis in axes):
        raise InputError("every entry needs a label on every axis")
    for number, row in enumerate(rows, 1):
        with place(f"entry {number}"):
            answers.append(answer_of(row))

    def labels(axis: str) -> Labels:
        return Labels(axis, {spelled(row[axis]): None for row in rows if axis in axes})

    horizon = max((to_count(x, "a horizon", 1) for x in labels("horizon")), default=1)
    coordinates = Coordinates(labels("state"), horizon, labels("goal"), labels("action"))
    positions = [tuple(coordinates.position(axis, row[axis]) for axis in axes) for row in rows]
    like: Labelled[object] = Labelled("", coordinates, axes, positions.copy)
    rows_in_order = [first for first, _ in groupby(position[:-1] for position in positions)]
    is_scattered = axes[-1] == "action" and len(set(rows_in_order)) < len(rows_in_order)
    if len(like.positions) < len(rows) or is_scattered:
        raise InputError("an entry is repeated or out of order")
    excluded = None if stated is None else [*map(str, members(stated, '["alpha = 0"]'))]
    marks = [row.get("fallback") is True for row in rows]
    is_unknown = excluded is None and any(map(is_formula, answers))
    return Table(like, str(title), answers, marks, None if is_unknown else excluded or [])
