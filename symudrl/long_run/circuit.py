"""One step of the recursion, written down as a circuit of sums of products and quotients.

The step is run in `Recorder`, a number system whose scalars are the numbers of nodes. Equal gates
are built once, and a sum of sums is one sum. So two entries of the next policy that get the same
node are the same function: x·y + z and z + y·x are one node. That finds the symmetries of the
start, and proves them. Stored certificates depend on the order in which nodes are numbered.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from operator import add, mul
from typing import NamedTuple, TypeVar, cast

from flint import arb, fmpq

from symudrl.errors import Rejected
from symudrl.long_run.problem import Problem
from symudrl.models.commands import Triple
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.systems.base import System, Vector, require_number
from symudrl.numbers.systems.patterns import Pattern
from symudrl.runtime.budget import require_within
from symudrl.udrl.inputs import GraphInputs
from symudrl.udrl.step import Fit, Flow, Step

MOST_PRODUCTS = 2_000_000
# The number of the node that would be zero.
NOTHING = -1

Entry = TypeVar("Entry")
BallOrFraction = TypeVar("BallOrFraction", bound=arb | fmpq)


class Sum(NamedTuple):
    """The gate Σ left[k] · right[k], whose operands are numbers of nodes."""

    left: tuple[int, ...]
    right: tuple[int, ...]


class Share(NamedTuple):
    """The gate top / (top + rest), whose operands are numbers of nodes."""

    top: int
    rest: int


class Division(NamedTuple):
    top: int
    bottom: int


Gate = Sum | Share | Division
# A node is a constant, a gate, or None for a variable.
Node = fmpq | Gate | None


def operands(gate: Gate) -> Sum:
    return gate if isinstance(gate, Sum) else Sum((gate[0],), (gate[1],))


def renumbered(node: Node, new: Callable[[int], int]) -> Node:
    """Copy a node, with `new(k)` in the place of each operand k."""
    if isinstance(node, Sum):
        return Sum(tuple(map(new, node.left)), tuple(map(new, node.right)))
    return type(node)(*map(new, node)) if isinstance(node, tuple) else node


class _Sums(list[int]):
    """Nodes, with the pairs of a weight and an entry whose products they add up."""

    def __init__(self) -> None:
        self.terms: list[list[tuple[int, int]]] = []


class Recorder(System[int]):
    """A scalar is a node's number. The first nodes are the variables, and no node is ever zero."""

    zero = NOTHING

    def __init__(self, values: Values, variables: int) -> None:
        super().__init__(values)
        self.nodes: list[Node] = [None] * variables
        self._numbers: dict[tuple[type, fmpq | Gate], int] = {}
        self.built = 0
        self.one = self.constant(fmpq(1))

    def _node(self, definition: fmpq | Gate) -> int:
        node = self._numbers.setdefault((type(definition), definition), len(self.nodes))
        if node == len(self.nodes):
            self.nodes.append(definition)
        return node

    def constant(self, value: fmpq) -> int:
        return self._node(value) if value else NOTHING

    def embed(self, function: RationalFunction) -> int:
        return self.constant(require_number(function))

    def is_zero(self, scalar: int) -> bool:
        return scalar == NOTHING

    def _sum(self, pairs: Iterable[tuple[int, int]]) -> int:
        terms = sorted([(a, b) if a < b else (b, a) for a, b in pairs if a >= 0 and b >= 0])
        if not terms:
            return NOTHING
        self.built += len(terms)
        if self.built > MOST_PRODUCTS:
            require_within(self.built, MOST_PRODUCTS, "or more products in one step")
        return self._node(Sum(*zip(*terms)))

    def dot(self, left: Vector[int], right: Vector[int]) -> int:
        return self._sum(zip(left, right))

    def total(self, row: Vector[int]) -> int:
        pairs: list[tuple[int, int]] = []
        for node in row:
            gate = None if node == NOTHING else self.nodes[node]
            pairs += zip(*gate) if isinstance(gate, Sum) else [(node, self.one)]
        return self._sum(pairs)

    def apply(self, pattern: Pattern, weights: Vector[int], vector: Vector[int]) -> Vector[int]:
        """Multiply by a sparse matrix. Weights that are sums are expanded, so equal flows meet."""
        sums = _Sums()
        for span in pattern.spans:
            terms = []
            for k, column in zip(pattern.weights[span], pattern.columns[span]):
                if isinstance(weights, _Sums):
                    terms += [(x, self._sum([(y, vector[column])])) for x, y in weights.terms[k]]
                else:
                    terms.append((weights[k], vector[column]))
            sums.append(self._sum(terms))
            sums.terms.append(terms)
        return sums

    def sums(self, left: Vector[int], right: Vector[int]) -> Vector[int]:
        return [*map(self.total, zip(left, right))]

    def products(self, left: Vector[int], right: Vector[int]) -> Vector[int]:
        return [self._sum([pair]) for pair in zip(left, right)]

    def divide(self, top: int, bottom: int) -> int:
        return self.one if top == bottom else self._node(Division(top, bottom))

    def shares(self, row: Vector[int]) -> Vector[int] | None:
        if all(node == NOTHING for node in row):
            return None

        def share(k: int) -> int:
            rest = self._sum((node, self.one) for j, node in enumerate(row) if j != k)
            return self.one if rest == NOTHING else self._node(Share(row[k], rest))

        return [NOTHING if top == NOTHING else share(k) for k, top in enumerate(row)]


class Variable(NamedTuple):
    number: int


Labels = Mapping[Triple, tuple[Variable | fmpq, ...]]
# The counts of a buffer are one more row beside the policy's, under this key that is no command.
BUFFER = -1, 0, 0


class Circuit:
    """The nodes that some roots need, variables first. `numbers` maps old numbers to new ones."""

    def __init__(self, nodes: Sequence[Node], variables: int, roots: Iterable[int]) -> None:
        needed = {*range(variables), *roots} - {NOTHING}
        for node in reversed(range(len(nodes))):
            if node in needed and isinstance(gate := nodes[node], tuple):
                needed.update(*operands(gate))
        self.numbers = {node: k for k, node in enumerate(sorted(needed))}
        self.nodes = [renumbered(nodes[k], self.numbers.__getitem__) for k in self.numbers]
        self.constants = {k: x for k, x in enumerate(self.nodes) if isinstance(x, fmpq)}
        self.gates = [(k, x) for k, x in enumerate(self.nodes) if isinstance(x, tuple)]
        self.variables = variables
        self.products = sum(len(x.left) for x in self.nodes if isinstance(x, Sum))

    def add_constant(self, value: fmpq) -> int:
        """Give a constant a node after all others, so that they keep their numbers."""
        self.constants[len(self.nodes)] = value
        self.nodes.append(value)
        return len(self.nodes) - 1

    def values(
        self,
        variables: Sequence[Entry],
        number: Callable[[fmpq], Entry],
        ratio: Callable[[bool, Entry, Entry], Entry],
    ) -> list[Entry]:
        """Compute every node. `ratio(is_share, top, other)` gives a `Share` or a `Division`."""
        nodes = [*variables, *[number(fmpq(0))] * (len(self.nodes) - len(variables))]
        for node, constant in self.constants.items():
            nodes[node] = number(constant)
        get = nodes.__getitem__
        for node, gate in self.gates:
            if not isinstance(gate, Sum):
                nodes[node] = ratio(isinstance(gate, Share), get(gate[0]), get(gate[1]))
            elif len(gate.left) == 1:
                nodes[node] = mul(get(gate.left[0]), get(gate.right[0]))
            else:
                nodes[node] = reduce(add, map(mul, map(get, gate.left), map(get, gate.right)))
        return nodes


class RecordedStep(Circuit):
    """The step from a policy of constants and variables. The first nodes are the variables.

    `image` is the next policy, and the next buffer if one is kept. Each entry is a constant, or the
    number of a node. `fallback` holds the commands at which every weight is zero.
    """

    def __init__(self, problem: Problem, labels: Labels, variables: int) -> None:
        self.problem, graph = problem, problem.plan.dynamics.occurring
        recorder = Recorder(problem.values, variables)
        rows = {
            key: [x.number if isinstance(x, Variable) else recorder.constant(x) for x in row]
            for key, row in labels.items()
        }
        before = Fit([x for key in graph.triples for x in rows[key]], buffer=rows.get(BUFFER))
        inputs = GraphInputs(recorder, graph)
        flow = Flow(inputs, before.policy)
        fit = Step(problem.algorithm, problem.plan.counting(graph), inputs)(flow, before)
        self.built, self.fallback = recorder.built, {graph.triples[k] for k in fit.fallback}
        after = {command: fit.policy[graph.span(command)] for command in problem.commands}
        after |= {BUFFER: fit.buffer} if fit.buffer else {}
        fixed = {node: _constant(recorder.nodes, node) for row in after.values() for node in row}
        moving = [node for node, value in fixed.items() if value is None]
        super().__init__(recorder.nodes, variables, [*moving, flow.objective])
        new = self.numbers
        self.objective = new.get(flow.objective)
        image = {node: new[node] if value is None else value for node, value in fixed.items()}
        self.image: dict[Triple, tuple[int | fmpq, ...]] = {
            key: tuple(map(image.__getitem__, row)) for key, row in after.items()
        }


class RationalMap:
    """The map from a circuit's variables to `outputs`, which are numbers of its nodes.

    An output may be given as a constant, which is then added to the circuit.
    """

    def __init__(self, circuit: Circuit, outputs: Sequence[int | fmpq]) -> None:
        self.circuit = circuit
        self.outputs = [x if isinstance(x, int) else circuit.add_constant(x) for x in outputs]

    def __call__(
        self, variables: Sequence[BallOrFraction], number: Callable[[fmpq], BallOrFraction]
    ) -> list[BallOrFraction]:
        nodes = self.circuit.values(variables, number, positive_ratio)
        return [nodes[x] for x in self.outputs]


def map_to(outputs: Sequence[int | fmpq], nodes: Sequence[Node], variables: int) -> RationalMap:
    """Give these outputs a circuit without the gates, and so the divisions, that none needs."""
    circuit = Circuit(nodes, variables, (x for x in outputs if isinstance(x, int)))
    return RationalMap(circuit, [circuit.numbers[x] if isinstance(x, int) else x for x in outputs])


def positive_ratio(is_share: bool, top: BallOrFraction, other: BallOrFraction) -> BallOrFraction:
    """Compute top/(top + other) or top/other, if the denominator is certainly positive."""
    # Fractions have all the operations that are used here.
    x, y = cast(arb, top), cast(arb, other)
    if is_share and x > 0 and (total := 1 + y / x) > 0:
        # Each ball occurs once, which keeps the result narrow.
        return cast(BallOrFraction, 1 / total)
    if not (bottom := x + y if is_share else y) > 0:
        raise Rejected("a denominator cannot be told from zero")
    return cast(BallOrFraction, x / bottom)


def _constant(nodes: Sequence[Node], node: int) -> fmpq | None:
    """Give the value of a node that is a constant, or ε's mixture of one, and else None."""
    if node == NOTHING:
        return fmpq(0)
    if not isinstance(gate := nodes[node], Sum):
        return gate if isinstance(gate, fmpq) else None
    factors = [[nodes[k] for k in side] for side in gate]
    left, right = ([x for x in side if isinstance(x, fmpq)] for side in factors)
    is_constant = len(left) == len(right) == len(gate.left)
    return sum(map(mul, left, right), fmpq(0)) if is_constant else None
