"""Digests that tell whether stored work belongs to a recursion or a quantity.

Users' files hold digests of the very words below. They look like Python, but are spelled out here
so that no class or module gives its name to them. They must not change.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from symudrl.evaluation.expression import (
    Answered,
    Binary,
    Constant,
    Expression,
    Leaf,
    Node,
    Question,
)
from symudrl.formats.model_files import to_document
from symudrl.models.task import Task
from symudrl.numbers.parsing import same_value, to_rational
from symudrl.udrl.algorithm import Algorithm

# Every trial of a search may refer to the same large task.
_algorithm_digests: WeakKeyDictionary[Algorithm, str] = WeakKeyDictionary()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def checksum(document: Mapping[str, object]) -> str:
    """Return a digest of all but the key "checksum". A change of layout or order keeps it."""
    rest = {key: value for key, value in document.items() if key != "checksum"}
    return digest(json.dumps(rest, sort_keys=True))


def described(task: Task) -> dict[str, object]:
    """Return all of a task that its numbers depend on, however it was written down."""
    document = to_document(task)
    document.pop("frontier", None)
    if task.written_commands:
        states, goals = task.states.texts, task.goals.texts
        document["commands"] = [
            {"state": states[s], "horizon": h, "goal": goals[g], "probability": str(p)}
            for (s, h, g), p in task.starts.items()
        ]
    document["terminal"] = task.states.texts[len(task.mdp.transitions) :]
    return {key: value for key, value in document.items() if value}


def of_expressions(expressions: list[Expression]) -> str:
    """Return a digest of all that the values of these expressions depend on."""
    return digest([*map(_expression_text, expressions)])


def _of_algorithm(algorithm: Algorithm) -> str:
    if algorithm not in _algorithm_digests:
        parts = described(algorithm.task), algorithm.settings(), algorithm.initial.rules()
        _algorithm_digests[algorithm] = digest(*parts)
    return _algorithm_digests[algorithm]


def _expression_text(expression: Expression) -> str:
    index = {node: k for k, node in enumerate(expression.nodes)}
    nodes = ", ".join(_node_text(node, index) for node in expression.nodes)
    ranges = ", ".join(f"{name} in [{low}, {high}]" for name, (low, high) in expression.box.items())
    return f"([{nodes}], {[index[root] for root in expression.roots]}, {ranges})"


def _node_text(node: Node, index: Mapping[Node, int]) -> str:
    if isinstance(node, Leaf):
        algorithm, kind, n = node.source.iterates.algorithm, node.source.kind, node.source.n
        when = repr(n if node.source.period == 1 else (n, node.source.phase, node.source.period))
        return f"('leaf', ('{_of_algorithm(algorithm)}', ['{kind}', {when}], {node.position}))"
    if isinstance(node, Binary):
        return f"('{node.sign}', ({index[node.left]}, {index[node.right]}))"
    if isinstance(node, Answered):
        inner = _expression_text(Expression([node.inner]))
        return f"('settled', ({_question_text(node.question)}, {inner!r}))"
    assert isinstance(node, Constant)
    # Where a divisor that has cancelled is 0, the constant is undefined.
    return f"('constant', ({node.function},{','.join(map(str, node.cancelled))}))"


def _question_text(question: Question) -> str:
    pairs = [f"('{name}', {value})" for name, value in question.values]
    values = f"({pairs[0]},)" if len(pairs) == 1 else f"({', '.join(pairs)})"
    if question.path is None:
        return f"Question(values={values}, path=None)"
    parameter, point, side = question.path
    # SymPy prints fewer digits of a float than it holds.
    if point is not None and not same_value(str(point), point):
        point = to_rational(point)
    return f"Question(values={values}, path={parameter, point, side})"
