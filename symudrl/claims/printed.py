"""Compare the numbers that a paper prints with computed ones."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place, unknown
from symudrl.evaluation import recheck
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.limits import Limit
from symudrl.evaluation.requests import At, point_of
from symudrl.models.reading import one_or_many
from symudrl.numbers.parsing import to_rational
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence
from symudrl.provers.failures import AT_A_POINT, first_failure
from symudrl.provers.rechecks import spot_checks
from symudrl.provers.verdicts import Recheck
from symudrl.queries.quantity import Quantity
from symudrl.results.conversion import Infinite
from symudrl.runtime.budget import metered

LIMIT_ARGUMENTS = ("parameter", "point", "side")


def printed(
    label: str, paper: object, computed: object, question: str = "at", **arguments: object
) -> Evidence:
    """Whether `computed`, asked `at`, `limit` or `enclose`, gives the number that `paper` prints.

    Several numbers may be compared at once: "1/2, 1/4, 1/4" with a list or a table of quantities.
    With `enclose`, the paper's are decimals that may be off by less than one in the last place.

    `label` names the number, and `arguments` are those of the question. Gives `Evidence` that is
    reproduced, or refuted once the naive implementation has confirmed the computed number.

    >>> printed("J_2", "9/19", Recursion(load("boundary-a")).objective(2), "limit")
    reproduced: J_2: the paper prints 9/19; computed 9/19
    """
    if question not in ("at", "limit", "enclose"):
        raise unknown("question", question, ["at", "limit", "enclose"])
    texts = [x.strip() for x in paper.split(",")] if isinstance(paper, str) else _listed(paper)
    quantities = [Quantity.of(x) for x in _listed(computed)]
    if len(texts) != len(quantities) or not texts:
        raise InputError(f"{label}: {len(texts)} numbers for {len(quantities)} quantities")
    with place(label), metered():
        compare = _rounded if question == "enclose" else partial(_exact, question == "limit")
        computed, agrees, rechecks = compare(texts, quantities, arguments)
    details = {
        "quantity": label,
        "paper": ", ".join(map(str, texts)),
        "computed": ", ".join(map(str, computed)),
    }
    text = "{quantity}: the paper prints {paper}; computed {computed}".format(**details)
    if agrees:
        return verdicts.reproduction(text, rechecks=rechecks, details=details)
    text += ", and the naive implementation agrees"
    return verdicts.refutation(text, method=AT_A_POINT, recheck=rechecks[0], details=details)


class _Comparison(NamedTuple):
    """The computed numbers, whether they are the paper's, and the naive implementation's word."""

    computed: Sequence[object]
    agrees: bool
    rechecks: list[Recheck]


def _exact(
    is_limit: bool,
    texts: Sequence[object],
    quantities: list[Quantity],
    arguments: dict[str, object],
) -> _Comparison:
    expression = Expression([quantity.node for quantity in quantities])
    path = [arguments.pop(name, None) for name in LIMIT_ARGUMENTS if is_limit]
    request = Limit([arguments], *path) if is_limit else At([arguments])
    answers = request.answer(expression).values
    numbers = [x for x in answers if isinstance(x, fmpq | Infinite)]
    if len(numbers) < len(answers):
        raise InputError("give a value to every parameter that does not move")
    if numbers == [to_rational(text) for text in texts]:
        if is_limit:
            return _Comparison(answers, True, [])
        equations = [quantity == text for quantity, text in zip(quantities, texts)]
        return _Comparison(
            answers, True, [*spot_checks(equations, point_of(expression, [arguments]))]
        )
    expected = [recheck.fraction(x) if isinstance(x, fmpq) else x.sign * math.inf for x in numbers]
    is_confirmed = recheck.answers(request, expression) == expected
    return _Comparison(answers, False, [Recheck.of_failure(brief(answers), is_confirmed)])


def _rounded(
    texts: Sequence[object], quantities: list[Quantity], arguments: dict[str, object]
) -> _Comparison:
    answers, relations = [], []
    for text, quantity in zip(texts, quantities):
        if not (isinstance(text, str) and (match := re.fullmatch(r"[-−+]?\d*\.(\d+)", text))):
            raise InputError(f'expected a decimal in quotes, as in "0.540", not {brief_repr(text)}')
        answers.append(quantity.enclose(arguments, digits=len(match[1]) + 2))
        relations.append(abs(quantity - text) < fmpq(1, 10) ** len(match[1]))
    values = point_of(Expression([quantity.node for quantity in quantities]), [arguments])
    if failure := first_failure(relations, values):
        return _Comparison(answers, False, [failure.recheck])
    return _Comparison(answers, True, [*spot_checks(relations, values)])


def _listed(items: object) -> list[object]:
    return list(items.values() if isinstance(items, Mapping) else one_or_many(items))
