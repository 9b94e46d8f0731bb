"""One step of the recursion as a program of sums of products.

Each entry of the policy is a constant or a variable, and several may be the same variable. Equal
sums are built once, so two entries of the next policy that get the same node are the same
function. That finds the symmetries of the start, and proves them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import mul
from typing import Any, NamedTuple

from flint import fmpq

from symudrl.long_run.problem import Problem
from symudrl.models.commands import Triple
from symudrl.numbers.budget import require_within

MOST_PRODUCTS = 1_000_000

# A node is a position in the list of values; None stands for zero.
Node = Any
Pairs = Iterable[tuple[Node, Node]]


class Variable(NamedTuple):
    number: int


class Ratio(NamedTuple):
    """floor + (1 − ε) · top / (top + rest)."""

    top: int
    rest: int
    floor: fmpq


Labels = Mapping[Triple, tuple[Variable | fmpq, ...]]


class Circuit:
    """`image` is the next policy. `fallback` holds the commands that no segment matches."""

    def __init__(self, problem: Problem, labels: Labels, variables: int) -> None:
        self.problem, self.size, self.built = problem, variables, 0
        self.constants: dict[fmpq, int] = {}
        self._sums: dict[tuple[tuple[int, int], ...], int] = {}
        self._one = self._node(fmpq(1))
        self._policy = {command: [*map(self._node, row)] for command, row in labels.items()}
        self._moves = {
            state: [{t: self._node(p) for t, p in row.items()} for _, row in problem.choices(state)]
            for state in sorted({state for state, _, _ in labels})
        }
        flows = self._flows()
        self.objective = self._sum(
            (flow, self._one)
            for (_, horizon, goal), by_choice in flows.items()
            for row in by_choice
            for target, flow in row.items()
            if horizon == 1 and problem.task.goal_of[target] == goal
        )
        numerators = self._numerators(flows)
        self.fallback = {x for x, row in numerators.items() if row.count(None) == len(row)}
        self.image = {x: self._updated(x, row) for x, row in numerators.items()}
        self.sums: list[Any] = [(node, *zip(*pairs)) for pairs, node in self._sums.items()]
        self.products = sum(map(len, self._sums))
        del self._sums, self._policy

    def _node(self, entry: Variable | fmpq) -> Node:
        if isinstance(entry, Variable):
            return entry.number
        return self._interned(self.constants, entry) if entry else None

    def _interned(self, table: dict[Any, int], key: Any) -> int:
        node = table.setdefault(key, self.size)
        self.size += node == self.size
        return node

    def _sum(self, pairs: Pairs) -> Node:
        terms = sorted([(a, b) if a < b else (b, a) for a, b in pairs if None not in (a, b)])
        self.built += len(terms)
        return self._interned(self._sums, tuple(terms)) if terms else None

    def _flows(self) -> dict[Triple, list[dict[int, Node]]]:
        """w(s,h,g) · π(a|s,h,g) · λ(t|s,a), by command, choice and t."""
        entering: dict[Triple, list[tuple[Node, Node]]] = defaultdict(list)
        flows = {}
        for command in self.problem.commands:
            state, horizon, goal = command
            issued = self._node(self.problem.starts.get(command, fmpq(0)))
            visits = self._sum([(issued, self._one), *entering.pop(command, ())])
            chosen = [self._sum([(visits, p)]) for p in self._policy[command]]
            flows[command] = [
                {t: self._sum([(weight, p)]) for t, p in row.items()}
                for weight, row in zip(chosen, self._moves[state])
            ]
            for weight, row in zip(chosen, self._moves[state]):
                for target, p in row.items():
                    entering[target, horizon - 1, goal].append((weight, p))
            require_within(self.built, MOST_PRODUCTS, "or more products in one step")
        return flows

    def _numerators(
        self, flows: Mapping[Triple, list[dict[int, Node]]]
    ) -> dict[Triple, list[Node]]:
        problem, segments = self.problem, self.problem.algorithm.segments
        ends = {goal for _, goal in problem.layers}
        # The chance of each (length, end goal) of a segment that starts at a command.
        reach: dict[Triple, dict[tuple[int, int], Node]] = {}

        def ahead(state: int, horizon: int, goal: int) -> dict[tuple[int, int], Node]:
            end = problem.task.goal_of[state]
            may_end = segments == "all" or horizon == 0
            counts = end == goal if segments == "diagonal" else end in ends
            here = {(0, end): self._one} if may_end and counts else {}
            return here | reach.get((state, horizon, goal), {})

        def matched(state: int, length: int, end: int) -> Triple:
            return state, 0 if problem.algorithm.ignores_horizon else length, end

        terms: dict[Triple, list[list[tuple[Node, Node]]]] = {
            matched(*x): [[] for _ in self._moves[x[0]]] for x in problem.commands
        }
        for command in reversed(problem.commands):
            state, horizon, goal = command
            moves, onward = self._moves[state], defaultdict(list)
            for target in sorted({t for row in moves for t in row}):
                chain = self._sum(
                    (p, row.get(target)) for p, row in zip(self._policy[command], moves)
                )
                own = [(k, row[target]) for k, row in enumerate(flows[command]) if target in row]
                for (length, end), node in ahead(target, horizon - 1, goal).items():
                    onward[length + 1, end].append((chain, node))
                    if found := terms.get(matched(state, length + 1, end)):
                        self.built += len(own)
                        for k, flow in own:
                            found[k].append((flow, node))
            if (horizon + 1, goal) in problem.layers:
                reach[command] = {key: self._sum(pairs) for key, pairs in onward.items()}
            require_within(self.built, MOST_PRODUCTS, "or more products in one step")
        rows = {key: [*map(self._sum, row)] for key, row in terms.items()}
        return {command: rows[matched(*command)] for command in problem.commands}

    def _updated(self, command: Triple, numerators: list[Node]) -> tuple[Ratio | fmpq, ...]:
        uniform, epsilon = self.problem.uniform(command[0]), self.problem.epsilon
        if command in self.fallback:
            return tuple(uniform)
        row: list[Ratio | fmpq] = []
        for k, top in enumerate(numerators):
            rest = self._sum((x, self._one) for j, x in enumerate(numerators) if j != k)
            floor = epsilon * uniform[k]
            if top is None or rest is None:
                row.append(floor if top is None else floor + 1 - epsilon)
            else:
                row.append(Ratio(top, rest, floor))
        return tuple(row)

    def values(self, variables: Sequence[Any], number: Callable[[fmpq], Any]) -> list[Any]:
        """Every node, in the arithmetic of `number`."""
        found = [*variables, *[None] * (self.size - len(variables))]
        for constant, node in self.constants.items():
            found[node] = number(constant)
        get = found.__getitem__
        for node, left, right in self.sums:
            terms = map(mul, map(get, left), map(get, right))
            found[node] = sum(terms, next(terms))
        return found
