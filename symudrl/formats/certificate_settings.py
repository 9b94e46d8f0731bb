"""Hold what a certificate says in words to the problem that it proves something about.

The same problem has many descriptions: ε may be a number or a parameter, and π_0 a table or a
function. So it is their meaning at the point that is compared.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from flint import fmpq

from symudrl.errors import InputError, Rejected, brief, place
from symudrl.long_run.problem import Problem
from symudrl.models.reading import fields
from symudrl.numbers.functions import Values
from symudrl.numbers.parsing import to_function
from symudrl.udrl.algorithm import VIEWS
from symudrl.udrl.rules import Rule

# Descriptions that give no probability, and the row that was shortened to fit a line.
_WITHOUT_NUMBERS = re.compile(r"a function|a table of (1 rule|(?!1 )[1-9][0-9]* rules)")
_SHORTENED = re.compile(r".{59}….{20}", re.DOTALL)
_ENTRY = re.compile(r"(.*?): ([^:,]+)(?:, |\Z)", re.DOTALL)


def require_true(given: object, own: Mapping[str, str], values: Values, problem: Problem) -> None:
    """`own` are the settings of the recursion at hand, and `values` those of the certificate."""
    with place("settings"):
        said = fields(given, ["segments", "epsilon", "initial"], ["rule", *VIEWS])
        if not all(isinstance(text, str) for text in said.values()):
            raise InputError("expected text")
    for key in "segments", "rule", *VIEWS, "epsilon", "initial":
        default = str(Rule()) if key == "rule" else "no"
        text = str(said.get(key, default))
        if text == own.get(key, default):
            continue
        if key == "epsilon" and _number(text, values) == problem.epsilon:
            continue
        if key == "initial" and _fits_the_start(text, values, problem):
            continue
        raise Rejected(
            f"its settings say {key}: {brief(text)}, and its proof is for {own.get(key, default)}"
        )


def _number(text: str, values: Values) -> fmpq | None:
    try:
        function = to_function(text).substitute(values)
    except (InputError, ZeroDivisionError):
        return None
    return None if function.names else function.rational()


def _fits_the_start(text: str, values: Values, problem: Problem) -> bool:
    if _WITHOUT_NUMBERS.fullmatch(text) or _SHORTENED.fullmatch(text):
        return True
    rows, names = _rows(problem), problem.task.actions.texts
    if text == "uniform":
        return all(
            len({p for own in problem.initial(x) for p in own}) == 1 for x in problem.commands
        )
    said: dict[str, fmpq] = {}
    while entry := _ENTRY.match(text):
        if entry[1] in said or (p := _number(entry[2], values)) is None:
            return False
        said[entry[1]], text = p, text[entry.end() :]
    if text or len(rows) > 1:
        return False
    (row,) = rows
    if said.keys() <= set(names):
        return row == tuple(said.get(name, 0) for name in names)
    # The same model may have other labels.
    return sorted(filter(None, row)) == sorted(filter(None, said.values()))


def _rows(problem: Problem) -> set[tuple[fmpq, ...]]:
    """The rows of π_0, by action, at the commands that can occur."""
    rows = set()
    for command in problem.commands:
        actions = (action for own, _ in problem.choices(command[0]) for action in own)
        shares = (p for own in problem.initial(command) for p in own)
        row = dict(zip(actions, shares))
        rows.add(tuple(row.get(a, fmpq(0)) for a in range(len(problem.task.actions))))
    return rows
