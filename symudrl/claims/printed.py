"""Compare the numbers that a paper prints with computed ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from flint import fmpq

from symudrl.claims.evidence import Evidence, Verdict
from symudrl.errors import InputError, place, unknown
from symudrl.numbers.budget import metered
from symudrl.numbers.parsing import to_rational
from symudrl.queries import recheck
from symudrl.queries.expression import Expression
from symudrl.queries.limits import Limit
from symudrl.queries.quantity import Quantity
from symudrl.queries.requests import At, point_of

LIMIT_ARGUMENTS = ("parameter", "point", "side")


def printed(
    label: str, paper: Any, computed: Any, question: str = "at", **arguments: Any
) -> Evidence:
    """Whether `computed`, asked `at` or `limit` with these arguments, gives what `paper` prints.

    Several numbers may be compared at once: "1/2, 1/4, 1/4" with a list or a table of quantities.
    """
    if question not in ("at", "limit"):
        raise unknown("question", question, ["at", "limit"])
    texts = [x.strip() for x in paper.split(",")] if isinstance(paper, str) else _listed(paper)
    expression = Expression([Quantity.of(x).node for x in _listed(computed)])
    if len(texts) != len(expression.roots) or not texts:
        raise InputError(f"{label}: {len(texts)} numbers for {len(expression.roots)} quantities")
    with place(label), metered():
        expected = [to_rational(text) for text in texts]
        if question == "at":
            found = At([arguments]).answer(expression).values
        else:
            options = [arguments.pop(name, None) for name in LIMIT_ARGUMENTS]
            request = Limit([arguments], *options)
            found = request.answer(expression).values
    details = {
        "quantity": label,
        "paper": ", ".join(map(str, texts)),
        "computed": ", ".join(map(str, found)),
    }
    text = "{quantity}: the paper prints {paper}; computed {computed}".format(**details)
    if found == expected:
        return Evidence(Verdict.REPRODUCED, text, details)
    if question == "at" or not expression.box:
        again: list[Any] = recheck.at(expression, point_of(expression, [arguments]))
    else:
        again = recheck.limit(expression, request.path(expression))
    if again != [
        recheck.fraction(x) if isinstance(x, fmpq) else x.sign * float("inf") for x in found
    ]:
        raise recheck.Disagreement(label)
    return Evidence(Verdict.REFUTED, f"{text}, and the naive implementation agrees", details)


def _listed(items: Any) -> list[Any]:
    if isinstance(items, Mapping):
        return list(items.values())
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
