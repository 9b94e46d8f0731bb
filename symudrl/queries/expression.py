"""Expressions whose leaves are entries of a recursion, and their evaluation."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Field, Scalar
from symudrl.queries.engine import Engine

_NO_BOX = Box()
BINARY = frozenset(["+", "-", "*", "/", "max"])


class Source(NamedTuple):
    """A family of leaves, such as the values under π_n.

    `n` is None for optimal values, and infinite for the long run.
    """

    engine: Engine
    kind: str
    n: Any


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Node:
    """A leaf holds (source, positions), a constant a function, and an operation two nodes.

    A settled node holds a question and another node, whose answer to it is a constant.
    """

    operation: str
    operands: tuple[Any, ...]
    box: Box
    names: frozenset[str]


def leaf(source: Source, positions: tuple[int, ...]) -> Node:
    engine = source.engine
    names = engine.algorithm.task.names if source.n is None else engine.names
    return Node("leaf", (source, positions), engine.box, names)


def constant(function: RationalFunction, box: Box = _NO_BOX) -> Node:
    return Node("constant", (function,), box, frozenset(function.names))


def settled(question: Any, node: Node) -> Node:
    return Node("settled", (question, node), node.box, frozenset())


def combined(operation: str, left: Node, right: Node) -> Node:
    names = left.names if right.names <= left.names else left.names | right.names
    return Node(operation, (left, right), left.box & right.box, names)


class Evaluator(Protocol):
    @property
    def field(self) -> Field: ...

    def leaves(self, source: Source, positions: Sequence[tuple[int, ...]]) -> list[Scalar]: ...

    def settle(self, question: Any, inner: Expression) -> list[Scalar]: ...


class Expression:
    """Several nodes that are evaluated together, so that they share their leaves' work."""

    def __init__(self, roots: Sequence[Node], box: Box = _NO_BOX) -> None:
        self.roots = roots
        self.nodes = list(_operands_first(roots))
        self.names = frozenset[str]().union(*{root.names for root in roots})
        for root in roots:
            box &= root.box
        self.box = box.including(sorted(self.names))
        self.sources: dict[Source, list[Node]] = {}
        self.questions: dict[Any, list[Node]] = {}
        for node in self.nodes:
            if node.operation == "leaf":
                self.sources.setdefault(node.operands[0], []).append(node)
            elif node.operation == "settled":
                self.questions.setdefault(node.operands[0], []).append(node)

    def engines(self) -> list[Engine]:
        """Every engine that is used, in order."""
        found = [source.engine for source in self.sources]
        for nodes in self.questions.values():
            found += Expression([node.operands[1] for node in nodes]).engines()
        return list(dict.fromkeys(found))

    def shifted(self, steps: int) -> Expression:
        """The same expression, so many iterations later."""
        moved: dict[Node, Node] = {}
        for node in self.nodes:
            if node.operation == "leaf" and (source := node.operands[0]).n is not None:
                moved[node] = leaf(source._replace(n=source.n + steps), node.operands[1])
            elif node.operation in BINARY:
                moved[node] = combined(node.operation, *map(moved.__getitem__, node.operands))
            else:
                moved[node] = node
        return Expression([moved[root] for root in self.roots], self.box)

    def flattened(self) -> tuple[Any, ...]:
        """The nodes as a list that refers back by index, as a deep tree does not pickle."""
        index = {node: k for k, node in enumerate(self.nodes)}

        def operands(node: Node) -> tuple[Any, ...]:
            if node.operation == "settled":
                return node.operands[0], Expression([node.operands[1]])
            if node.operation in BINARY:
                return index[node.operands[0]], index[node.operands[1]]
            return node.operands

        listed = [(node.operation, operands(node)) for node in self.nodes]
        return listed, [index[root] for root in self.roots], self.box

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, self.flattened()

    def evaluate(self, evaluator: Evaluator) -> list[Scalar]:
        field = evaluator.field
        known: dict[Node, Scalar] = {}
        # The latest iterate comes first: if it is out of reach, that shows soonest.
        for source in sorted(self.sources, key=lambda source: -(source.n or 0)):
            nodes = self.sources[source]
            known.update(zip(nodes, evaluator.leaves(source, [x.operands[1] for x in nodes])))
        for question, nodes in self.questions.items():
            inner = Expression([node.operands[1] for node in nodes])
            known.update(zip(nodes, evaluator.settle(question, inner)))
        operations = {
            "+": operator.add,
            "-": operator.sub,
            "*": field.multiply,
            "/": field.divide,
            "max": field.maximum,
        }
        for node in self.nodes:
            if node.operation == "constant":
                known[node] = field.convert(node.operands[0])
            elif node.operation in BINARY:
                left, right = node.operands
                known[node] = operations[node.operation](known[left], known[right])
        return [known[root] for root in self.roots]


def _rebuilt(listed: list[tuple[str, Any]], roots: list[int], box: Box) -> Expression:
    nodes: list[Node] = []
    for operation, operands in listed:
        if operation in BINARY:
            nodes.append(combined(operation, *map(nodes.__getitem__, operands)))
        elif operation == "settled":
            nodes.append(settled(operands[0], *operands[1].roots))
        else:
            nodes.append(leaf(*operands) if operation == "leaf" else constant(operands[0], box))
    return Expression([nodes[k] for k in roots], box)


def _operands_first(roots: Sequence[Node]) -> Iterator[Node]:
    # No recursion: a sum over a large table is a very deep tree.
    seen: set[Node] = set()
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            yield node
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            if node.operation in BINARY:
                pending += [(operand, False) for operand in node.operands]
