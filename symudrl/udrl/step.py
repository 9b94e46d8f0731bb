"""The step from π_n to π_(n+1), for every algorithm and every number system.

With w the visits, and R_h[(s,g), (l,e)] the chance that the l steps after the command (s,h,g) end
in the goal e, the counts are those of Štrupl et al., Lemma 3:

    w_h    = μ̄_h + w_(h+1) · (π_(h+1) λ)
    F_h    = w_h · π_h · λ                         the flow along each move
    A_h    = [ends here | R_(h−1)]                 where a segment ends, from the state entered
    R_h    = (π_h λ) · A_h
    counts = Σ_h F_h · A_h                         summed over the commanded goals

The view pools them, the rule makes weights of them, and equation 4.1 normalises the weights.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Generic

from symudrl.errors import InputError, brief
from symudrl.numbers.functions import ONE, ZERO
from symudrl.numbers.growth import lengthening
from symudrl.numbers.systems.base import Field, Matrix, Product, T, Vector
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.counting import Counting
from symudrl.udrl.dynamics import Stage
from symudrl.udrl.inputs import Endings, GraphInputs, Inputs
from symudrl.udrl.rules import Coefficient, Operation, Power, Row, Term, Total, text_of


@dataclass(frozen=True)
class Values(Generic[T]):
    """V for each command of a graph, and Q for each choice."""

    values: Vector[T]
    action_values: Vector[T]


def _induction(
    inputs: GraphInputs[T], choose: Callable[[Stage, slice, Vector[T]], Vector[T]]
) -> Values[T]:
    system, graph = inputs.system, inputs.commands
    won = set(graph.successes)
    values = [system.vector(ONE if k in won else ZERO for k in range(len(graph.stages[0].below)))]
    action_values = []
    sizes = [len(stage.kernel) for stage in graph.stages]
    for stage, part in lengthening(zip(graph.stages, graph.parts), sizes):
        action_values.append(system.apply(stage.moves, inputs.kernel(stage), values[-1]))
        values.append(choose(stage, part, action_values[-1]))
    return Values(system.join(values[1:]), system.join(action_values))


def policy_values(inputs: GraphInputs[T], policy: Vector[T]) -> Values[T]:
    system = inputs.system
    policy = system.align(inputs.commands.by_layer, policy)
    return _induction(inputs, lambda stage, part, q: system.apply(stage.choices, policy[part], q))


def optimal_values(inputs: GraphInputs[T], field: Field[T]) -> Values[T]:
    """V* and Q*."""
    return _induction(
        inputs, lambda stage, _, q: [reduce(field.maximum, q[x]) for x in stage.choices.spans]
    )


class Flow(Generic[T]):
    """How trajectories move under a policy on the commands that can occur. Lists are by stage."""

    def __init__(self, inputs: GraphInputs[T], policy: Vector[T]) -> None:
        self.inputs, system, graph = inputs, inputs.system, inputs.commands
        self.policy = system.align(graph.by_layer, policy)
        self.chain = inputs.chain(self.policy)
        self.visits: list[Vector[T]] = []
        arrived: Vector[T] = inputs.repeated(ZERO, len(graph.stages[-1].commands))
        stages = [*zip(graph.stages, self.chain, inputs.issued)][::-1]
        for stage, chain, issued in lengthening(stages, [len(x.kernel) for x, _, _ in stages]):
            self.visits.append(system.sums(issued, arrived))
            arrived = system.apply(stage.arrivals, chain, self.visits[-1])
        self.visits.reverse()
        self._final = arrived

    @cached_property
    def objective(self) -> T:
        """J (equation 2.2): the mass that ends in its goal."""
        system = self.inputs.system
        return system.total(system.take(self._final, self.inputs.commands.successes))

    @cached_property
    def values(self) -> Values[T]:
        return policy_values(self.inputs, self.policy)

    def counts(self, algorithm: Algorithm, plan: Counting, endings: Endings[T]) -> Vector[T]:
        """num (Lemma 3), pooled by the view, for each choice of the commands of the plan."""
        system, factors = self.inputs.system, self._factors(algorithm, plan, endings)
        tables = []
        for k, (stages, cells) in enumerate(zip(plan.tables, plan.cells)):
            terms = (Product(plan.by_row(k, x), *pair) for x, pair in zip(stages, factors))
            tables.append(system.sum_of_products(terms, cells))
        return system.take(system.totals(plan.pooling, system.join(tables)), plan.spread)

    def _factors(
        self, algorithm: Algorithm, plan: Counting, endings: Endings[T]
    ) -> Iterator[tuple[Vector[T], Matrix[T]]]:
        """F_h and A_h, for one h after another."""
        inputs, system, graph = self.inputs, self.inputs.system, self.inputs.commands
        reach: Matrix[T] = system.indicator([()] * len(graph.stages[0].below), 0)
        for left, (stage, part) in enumerate(zip(graph.stages, graph.parts)):
            visits = system.take(self.visits[left], stage.choices.rows)
            chosen = system.take(system.products(visits, self.policy[part]), stage.moves.rows)
            ends_here = algorithm.segments.may_end(left)
            ahead = system.beside(endings[stage], reach, plan.width) if ends_here else reach
            yield system.products(chosen, inputs.kernel(stage)), ahead
            reach = system.product(Product(stage.edges, self.chain[left], ahead))


@dataclass(frozen=True)
class Fit(Generic[T]):
    """A policy on some commands, which are numbered here.

    `fallback` holds those at which every weight was zero. `singular` holds those at which a divisor
    of the rule was, each with the number of that division.
    """

    policy: Vector[T]
    fallback: frozenset[int] = frozenset()
    singular: frozenset[tuple[int, int]] = frozenset()


class Weights(Generic[T]):
    """`rows` gives each named row but `update`. `singular` collects the divisors that are zero."""

    def __init__(self, inputs: Inputs[T], rows: Callable[[str], Vector[T]]) -> None:
        self._inputs, self._rows = inputs, rows
        self._known: dict[Term, Vector[T]] = {}
        self.singular: list[tuple[int, int]] = []

    def of(self, term: Term) -> Vector[T]:
        if term not in self._known:
            self._known[term] = self._computed(term)
        return self._known[term]

    def _computed(self, term: Term) -> Vector[T]:
        inputs, system, runs = self._inputs, self._inputs.system, self._inputs.commands.rows
        match term:
            case Row("update"):
                shares, empty = system.normalise(runs, self._rows("counts"), inputs.uniform)
                self.singular += [(len(self._known), command) for command in empty]
                return shares
            case Row(name):
                return self._rows(name)
            case Coefficient(function):
                return inputs.constant(function)
            case Total(operand):
                return system.take(system.totals(runs, self.of(operand)), runs.rows)
            case Power(base, exponent):
                root = self.of(Power(base, exponent // 2) if exponent > 3 else base)
                square = system.products(root, root)
                return system.products(square, self.of(base)) if exponent % 2 else square
            case Operation("+", left, right):
                return system.sums(self.of(left), self.of(right))
            case Operation("*", left, right):
                return system.products(self.of(left), self.of(right))
            case Operation("/", left, Coefficient(number)) if not number.names:
                return system.products(self.of(left), inputs.constant(ONE / number))
        return self._quotient(term)

    def _quotient(self, term: Operation) -> Vector[T]:
        """0/0 is 0."""
        system, commands = self._inputs.system, self._inputs.commands
        tops = self.of(term.left)
        found, zeros = system.quotients(tops, self.of(term.right))
        for k in zeros:
            command = commands.rows.rows[k]
            if not system.is_zero(tops[k]):
                coordinates, triple = commands.dynamics.task.coordinates, commands.triples[command]
                choice = commands.dynamics.choices(triple[0])[k - commands.span(triple).start]
                action = coordinates.actions.texts[choice.actions[0]]
                raise InputError(
                    f"rule: {brief(text_of(term))} divides a positive weight by 0 at "
                    f"{coordinates.text(triple)}, action {action}"
                )
        self.singular += [(len(self._known), commands.rows.rows[k]) for k in zeros]
        return found


def update(algorithm: Algorithm, inputs: Inputs[T], rows: Callable[[str], Vector[T]]) -> Fit[T]:
    """(1 − ε) · weights / Σ weights + ε / |A|; uniform where the sum is 0 (4.1, and section 8)."""
    system, epsilon, weights = inputs.system, algorithm.epsilon, Weights(inputs, rows)
    found = weights.of(algorithm.rule.term)
    policy, fallback = system.normalise(inputs.commands.rows, found, inputs.uniform)
    if not system.is_zero(system.convert(epsilon)):
        kept = system.products(inputs.constant(ONE - epsilon), policy)
        policy = system.sums(kept, inputs.spread(epsilon))
    return Fit(policy, frozenset(fallback), frozenset(weights.singular))


class Step(Generic[T]):
    """The step at the commands of `inputs`, from a flow on those that can occur."""

    def __init__(self, algorithm: Algorithm, plan: Counting, inputs: Inputs[T]) -> None:
        self.algorithm, self.plan, self.inputs = algorithm, plan, inputs
        self._endings = Endings(inputs.system, plan)

    def counts(self, flow: Flow[T]) -> Vector[T]:
        return flow.counts(self.algorithm, self.plan, self._endings)

    def __call__(self, flow: Flow[T], policy: Vector[T]) -> Fit[T]:
        """`policy` is π_n at these commands. It is read only if the rule has memory."""
        inputs, size = self.inputs, len(self.inputs.commands.rows.columns)
        rows: dict[str, Vector[T]] = {"policy": policy}
        if not self.algorithm.rule.rows.isdisjoint(["counts", "update", "marginal"]):
            both = self.counts(flow)
            rows |= {"counts": both[:size], "marginal": both[size:]}
        if self.algorithm.rule.uses_values:
            assert isinstance(inputs, GraphInputs)
            values = flow.values if inputs is flow.inputs else policy_values(inputs, policy)
            spread = inputs.system.take(values.values, inputs.commands.rows.rows)
            rows |= {"action_value": values.action_values, "value": spread}
        return update(self.algorithm, inputs, rows.__getitem__)
