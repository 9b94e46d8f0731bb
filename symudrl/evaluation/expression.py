"""Expressions whose leaves are entries of a recursion, and their evaluation.

`J_2 - 1/2` is a `Binary` node over a `Leaf` and a `Constant`. An `Evaluator` supplies the leaves in
its number system, all those of one `Source` in one call, and its field does the arithmetic.
"""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Protocol, TypeVar, cast

from flint import fmpq

from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.parsing import divisors_of, to_function
from symudrl.runtime.caches import Cache
from symudrl.runtime.sequences import mapped
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.plans import Plans

T = TypeVar("T")
# The state, the horizon, the goal and the action, as far as a kind of leaf has them.
Position = tuple[int, ...]
_NO_BOX = Box()
MOST_ORBITS = 16
Kept = TypeVar("Kept")
# The bits of precision, or 0, and then whatever tells one computation from another.
Key = tuple[int, Hashable]


class Iterates:
    """All that has been computed of one algorithm, in each number system that has been used."""

    def __init__(self, algorithm: Algorithm, box: Box) -> None:
        self.algorithm, self.box = algorithm, box
        self.names, self.plans = algorithm.names, Plans(algorithm)
        self.kept: Cache[Key, object] = Cache(MOST_ORBITS)

    def relevant(self, values: Values) -> dict[str, RationalFunction]:
        """Keep the values of the parameters that this recursion uses, sorted by name."""
        return {name: values[name] for name in sorted(self.names) if name in values}

    def keep(self, key: Key, build: Callable[[], Kept]) -> Kept:
        """Return what is cached under this key, and build it if there is nothing."""
        return cast(Kept, self.kept.keep(key, build))

    def __reduce__(self) -> tuple[object, ...]:
        # FLINT's types do not pickle, and orbits can be computed again.
        return Iterates, (self.algorithm, self.box)


class Source(NamedTuple):
    """A family of leaves, such as the values under π_n.

    `kind` names a method of `Recursion`: objective, policy, value, action_value, visits, numerator
    or denominator. `n` is None for optimal values, and infinite for the long run, which is
    taken along the iterates `phase` + t · `period`. That matters only where there is no limit.
    """

    iterates: Iterates
    kind: str
    n: float | None
    phase: int = 0
    period: int = 1

    @property
    def is_long_run(self) -> bool:
        return self.n == math.inf

    @property
    def is_probability(self) -> bool:
        """Whether the leaves are at most 1. None is ever negative."""
        return self.kind not in ("numerator", "denominator")

    @property
    def operations(self) -> int:
        """Estimate the operations of a run at one point. The long run counts as 1,000 steps."""
        plan = self.iterates.plans.at({})
        steps = 1000 if self.is_long_run else int(self.n or 0) + 1
        return steps * plan.counting(plan.dynamics.occurring).operations


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Node:
    """A part of an expression. Its value may depend on the `names`, whose ranges are in `box`."""

    box: Box
    names: frozenset[str]


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Leaf(Node):
    source: Source
    position: Position


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Constant(Node):
    """A function of the parameters, which is undefined where one of its `divisors` is 0."""

    function: RationalFunction
    divisors: tuple[RationalFunction, ...] = ()

    @property
    def cancelled(self) -> list[RationalFunction]:
        """List the divisors that were written, and that its denominator no longer shows."""
        denominator = RationalFunction.polynomial(self.function.denominator)
        return [x for x in self.divisors if not (denominator / x).denominator.is_constant()]


@dataclass(frozen=True)
class Question(ABC):
    """What `fixed_at` or `in_limit` asks. Equal questions are asked together.

    `path` holds the parameter, the point and the side of a limit, and is None for a value.
    """

    values: tuple[tuple[str, RationalFunction], ...]
    path: tuple[object, object, object] | None = None

    @abstractmethod
    def numbers(self, inner: Expression) -> list[fmpq]:
        """Return the exact answer for each root of the inner expression."""


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Answered(Node):
    """The exact answer to a question about another node, as a constant."""

    question: Question
    inner: Node


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Binary(Node):
    """An operation on two nodes, whose `sign` is +, -, *, / or max."""

    sign: str
    left: Node
    right: Node


def leaf(source: Source, position: Position) -> Leaf:
    iterates = source.iterates
    names = iterates.algorithm.task.names if source.n is None else iterates.names
    return Leaf(iterates.box, names, source, position)


def constant(value: object, box: Box = _NO_BOX) -> Constant:
    """Read a number or a function of the parameters, with every division written in it."""
    function, divisors = to_function(value), divisors_of(value)
    names = frozenset(function.names).union(*(divisor.names for divisor in divisors))
    return Constant(box, names, function, divisors)


def answered(question: Question, node: Node) -> Node:
    return Answered(node.box, frozenset(), question, node)


def combined(sign: str, left: Node, right: Node) -> Node:
    names = left.names if right.names <= left.names else left.names | right.names
    return Binary(left.box & right.box, names, sign, left, right)


class Operations(Protocol[T]):
    """The operations that need a field. Its scalars add and subtract by themselves."""

    def convert(self, function: RationalFunction) -> T: ...
    def multiply(self, left: T, right: T) -> T: ...
    def divide(self, top: T, bottom: T) -> T: ...
    def maximum(self, left: T, right: T) -> T: ...


class Evaluator(Protocol[T]):
    @property
    def field(self) -> Operations[T]: ...

    def leaves(self, source: Source, positions: Sequence[Position]) -> list[T]: ...

    def answers(self, question: Question, inner: Expression) -> list[T]: ...


class _Link(NamedTuple):
    """An operation on two earlier nodes of a list."""

    sign: str
    left: int
    right: int


class Expression:
    """Several nodes that are evaluated together, so that they share their leaves' work.

    `divisors` is the one account of the poles that do not depend on a recursion. It lists each
    polynomial in the parameters by which a root divides, before any value is put in, so that no
    pole can cancel. Every evaluation divides by each, and every prover looks at their zeros.
    """

    def __init__(self, roots: Sequence[Node], box: Box = _NO_BOX) -> None:
        self.roots = roots
        self.nodes: Sequence[Node] = list(_operands_first(roots))
        self.names = frozenset[str]().union(*{root.names for root in roots})
        for root in roots:
            box &= root.box
        self.box = box.including(sorted(self.names))
        sources: dict[Source, list[Leaf]] = {}
        self.questions: dict[Question, list[Answered]] = {}
        self.constants: list[RationalFunction] = []
        divisors: list[RationalFunction] = []
        for node in self.nodes:
            if isinstance(node, Leaf):
                sources.setdefault(node.source, []).append(node)
            elif isinstance(node, Answered):
                self.questions.setdefault(node.question, []).append(node)
            elif isinstance(node, Constant):
                self.constants.append(node.function)
                divisors += node.divisors
            elif isinstance(node, Binary) and node.sign == "/" and isinstance(node.right, Constant):
                divisors.append(RationalFunction.polynomial(node.right.function.numerator))
        self.sources: Mapping[Source, Sequence[Leaf]] = sources
        self.divisors = [x for x in dict.fromkeys(divisors) if x.names or x.is_zero()]

    def inner(self) -> Iterator[Expression]:
        """Yield the expressions about which a question is asked within this one, at any depth."""
        for nodes in self.questions.values():
            yield (asked := Expression([node.inner for node in nodes]))
            yield from asked.inner()

    def recursions(self) -> list[Iterates]:
        """List every recursion that is used, also within inner questions."""
        return [*dict.fromkeys(x.iterates for part in (self, *self.inner()) for x in part.sources)]

    def shifted(self, steps: int) -> Expression:
        """Return the same expression with n + `steps` in place of each n."""
        return self._moved(lambda x: x if x.n is None else x._replace(n=x.n + steps))

    def at_phase(self, phase: int, period: int) -> Expression:
        """Return the same expression with `phase` + t · `period` in place of each long run's t."""

        def thinned(x: Source) -> Source:
            later = x._replace(phase=x.phase + x.period * phase, period=x.period * period)
            return later if x.is_long_run else x

        return self._moved(thinned)

    def _moved(self, move: Callable[[Source], Source]) -> Expression:
        moved: dict[Node, Node] = {}
        for node in self.nodes:
            if isinstance(node, Leaf):
                moved[node] = leaf(move(node.source), node.position)
            elif isinstance(node, Binary):
                operands = (moved.get(x, x) for x in (node.left, node.right))
                moved[node] = combined(node.sign, *operands)
        return Expression([moved.get(root, root) for root in self.roots], self.box)

    def __reduce__(self) -> tuple[object, ...]:
        """List the nodes, which refer back by index, as a deep tree does not pickle."""
        index = {node: k for k, node in enumerate(self.nodes)}

        def flat(node: Node) -> Node | _Link | tuple[Question, Expression]:
            if isinstance(node, Binary):
                return _Link(node.sign, index[node.left], index[node.right])
            return (node.question, Expression([node.inner])) if isinstance(node, Answered) else node

        return _rebuilt, ([*map(flat, self.nodes)], [index[x] for x in self.roots], self.box)

    def evaluate(self, evaluator: Evaluator[T]) -> list[T]:
        """Return the value of each root, or raise ZeroDivisionError if one is undefined."""
        field = evaluator.field
        for divisor in self.divisors:
            field.divide(field.convert(ONE), field.convert(divisor))
        known: dict[Node, T] = {}
        # The latest iterate comes first: if it is out of reach, that shows soonest.
        for source in sorted(self.sources, key=lambda source: -(source.n or 0)):
            leaves = self.sources[source]
            known.update(zip(leaves, evaluator.leaves(source, [x.position for x in leaves])))
        for question, nodes in self.questions.items():
            inner = Expression([node.inner for node in nodes])
            known.update(zip(nodes, evaluator.answers(question, inner)))
        operations: dict[str, Callable[[T, T], T]] = {
            "+": operator.add,
            "-": operator.sub,
            "*": field.multiply,
            "/": field.divide,
            "max": field.maximum,
        }
        for node in self.nodes:
            if isinstance(node, Constant):
                known[node] = field.convert(node.function)
            elif isinstance(node, Binary):
                known[node] = operations[node.sign](known[node.left], known[node.right])
        return [known[root] for root in self.roots]


class Leaves(Expression):
    """Distinct entries of one source, as in a table. A node is made only if it is looked at."""

    def __init__(self, source: Source, positions: Sequence[Position]) -> None:
        leaves = mapped(cache(partial(leaf, source)), positions)
        super().__init__(leaves[:1])
        self.source, self.positions = source, positions
        self.roots, self.nodes, self.sources = leaves, leaves, {source: leaves}

    def evaluate(self, evaluator: Evaluator[T]) -> list[T]:
        return evaluator.leaves(self.source, self.positions)


def has_long_run(expression: Expression) -> bool:
    return any(source.is_long_run for source in expression.sources)


def _rebuilt(
    listed: list[Node | _Link | tuple[Question, Expression]], roots: list[int], box: Box
) -> Expression:
    nodes: list[Node] = []
    for item in listed:
        if isinstance(item, _Link):
            nodes.append(combined(item.sign, nodes[item.left], nodes[item.right]))
        else:
            nodes.append(item if isinstance(item, Node) else answered(item[0], *item[1].roots))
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
            if isinstance(node, Binary):
                pending += [(node, True), (node.left, False), (node.right, False)]
            else:
                yield node
