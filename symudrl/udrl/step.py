"""The step from π_n to π_(n+1), for every algorithm and every number system.

Let w_h be the chance that an episode visits each command (s, h, g), and R_h[(s,g), (l,e)] the
chance that the l steps after it end in the goal e. The counts of Štrupl et al., Lemma 3, are then:

    w_h    = μ̄_h + w_(h+1) · (π_(h+1) λ)
    F_h    = w_h · π_h · λ                         the flow along each move
    A_h    = [ends here | R_(h−1)]                 where a segment ends, from the state entered
    R_h    = (π_h λ) · A_h
    counts = Σ_h F_h · A_h                         summed over the commanded goals

A length discount γ multiplies F_h, and π_h λ in R_h, so that a segment of l steps counts γ^l.
The view pools the counts, and a buffer that keeps the share d of the past adds them up, as
C_(n+1) = d · C_n + counts. The rule makes weights of that, and equation 4.1 normalises the weights.

For example, let the horizon be 1, with one first state in which a_0 reaches the goal e with
probability 3/4 and a_1 with 1/4. Under the uniform π_0 the counts at e are 3/8 and 1/8, so π_1
plays a_0 with probability 3/4 when it is told to reach e.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Generic

from symudrl.errors import InputError, brief, place
from symudrl.numbers.functions import ONE, ZERO
from symudrl.numbers.growth import lengthening
from symudrl.numbers.systems.base import Field, Matrix, Product, T, Vector
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.counting import Counting
from symudrl.udrl.dynamics import Stage
from symudrl.udrl.inputs import GraphInputs, Inputs
from symudrl.udrl.rules import (
    Coefficient,
    Exponential,
    NamedRow,
    Operation,
    Power,
    Term,
    Total,
    text_of,
)
from symudrl.udrl.schedules import Coefficients


@dataclass(frozen=True)
class ValueVectors(Generic[T]):
    """V for each command of a graph, and Q for each choice (equation 2.1)."""

    values: Vector[T]
    action_values: Vector[T]


def _induction(
    inputs: GraphInputs[T], choose: Callable[[Stage, slice, Vector[T]], Vector[T]]
) -> ValueVectors[T]:
    """Compute Q_h = λ · V_(h−1) and V_h = choose(Q_h), from V_0 = 1 in the goal and else 0."""
    system, graph = inputs.system, inputs.commands
    won = set(graph.successes)
    values = [system.vector(ONE if k in won else ZERO for k in range(len(graph.stages[0].below)))]
    action_values = []
    sizes = [len(stage.kernel) for stage in graph.stages]
    for stage, part in lengthening(zip(graph.stages, graph.parts), sizes):
        action_values.append(system.apply(stage.moves, inputs.kernel(stage), values[-1]))
        values.append(choose(stage, part, action_values[-1]))
    return ValueVectors(system.join(values[1:]), system.join(action_values))


def policy_values(inputs: GraphInputs[T], policy: Vector[T]) -> ValueVectors[T]:
    """Compute V and Q under a policy, where V_h = Σ_a π_h · Q_h."""
    system = inputs.system
    policy = system.align(inputs.commands.by_layer, policy)
    return _induction(inputs, lambda stage, part, q: system.apply(stage.choices, policy[part], q))


def optimal_values(inputs: GraphInputs[T], field: Field[T]) -> ValueVectors[T]:
    """Compute V* and Q*, where V*_h is the largest Q*_h of a command."""
    return _induction(
        inputs, lambda stage, _, q: [reduce(field.maximum, q[x]) for x in stage.choices.spans]
    )


class Flow(Generic[T]):
    """How episodes move under a policy on the commands that can occur.

    `visits[h - 1]` is w_h, and `chain[h - 1]` is π_h λ.
    """

    def __init__(self, inputs: GraphInputs[T], policy: Vector[T]) -> None:
        self.inputs, system, graph = inputs, inputs.system, inputs.commands
        self.policy = system.align(graph.by_layer, policy)
        self.chain = inputs.chain(self.policy)
        self.visits: list[Vector[T]] = []
        arrived: Vector[T] = inputs.repeated(ZERO, len(graph.stages[-1].commands))
        stages = [*zip(graph.stages, self.chain, inputs.issued)][::-1]
        for stage, chain, issued in lengthening(stages, [len(x.kernel) for x, _, _ in stages]):
            w = system.sums(issued, arrived)
            arrived = system.apply(stage.arrivals, chain, w)
            self.visits.append(w)
        self.visits.reverse()
        self._final = arrived

    @cached_property
    def objective(self) -> T:
        """J (equation 2.2): the mass that ends in its goal."""
        system = self.inputs.system
        return system.total(system.take(self._final, self.inputs.commands.successes))

    @cached_property
    def values(self) -> ValueVectors[T]:
        return policy_values(self.inputs, self.policy)


@dataclass(frozen=True)
class Fit(Generic[T]):
    """A policy on some commands, which are numbered here, and the buffer that it was fitted to.

    `fallback` holds those at which every weight was zero. `singular` holds those at which a divisor
    of the rule was, each with the number of that division. `buffer` is C_n for each choice, and
    then its marginals if the rule reads them. It is None if it is empty, or if none is kept.
    """

    policy: Vector[T]
    fallback: frozenset[int] = frozenset()
    singular: frozenset[tuple[int, int]] = frozenset()
    buffer: Vector[T] | None = None

    @property
    def state(self) -> tuple[Vector[T], Vector[T]]:
        """All that the next step reads."""
        return self.policy, self.buffer or []


class Weights(Generic[T]):
    """The weights that a rule gives, at all commands at once.

    `rows` gives each named row but `update`. `singular` collects the divisors that are zero.
    """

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
            case NamedRow("update"):
                shares, empty = system.normalise(runs, self._rows("counts"), inputs.uniform)
                self.singular += [(len(self._known), command) for command in empty]
                return shares
            case NamedRow(name):
                return self._rows(name)
            case Coefficient(function):
                return inputs.constant(function)
            case Total(operand):
                return system.take(system.totals(runs, self.of(operand)), runs.rows)
            case Exponential(operand):
                return [*map(system.exp, self.of(operand))]
            case Power(base, exponent):
                root = self.of(Power(base, exponent // 2) if exponent > 3 else base)
                square = system.products(root, root)
                return system.products(square, self.of(base)) if exponent % 2 else square
            case Operation("+", left, right):
                return system.sums(self.of(left), self.of(right))
            case Operation("*", left, right):
                return system.products(self.of(left), self.of(right))
            case Operation("/", left, Coefficient(number)) if not number.names and number != ZERO:
                return system.products(self.of(left), inputs.constant(ONE / number))
        return self._quotient(term)

    def _quotient(self, term: Operation) -> Vector[T]:
        """Divide entry by entry, where 0/0 is 0 and any other division by 0 is an error."""
        system, commands = self._inputs.system, self._inputs.commands
        tops = self.of(term.left)
        quotients, zeros = system.quotients(tops, self.of(term.right))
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
        return quotients


def update(
    coefficients: Coefficients, inputs: Inputs[T], rows: Callable[[str], Vector[T]]
) -> Fit[T]:
    """Compute (1 − ε) · weights / Σ weights + ε/|A| (equation 4.1, and section 8).

    Where all weights are 0, the row is uniform.
    """
    system, epsilon, evaluator = inputs.system, coefficients.epsilon, Weights(inputs, rows)
    with nullcontext() if coefficients.n is None else place(f"at n = {coefficients.n}"):
        weights = evaluator.of(coefficients.rule.term)
    policy, fallback = system.normalise(inputs.commands.rows, weights, inputs.uniform)
    if not system.is_zero(system.convert(epsilon)):
        kept = system.products(inputs.constant(ONE - epsilon), policy)
        policy = system.sums(kept, inputs.uniform_times(epsilon))
    return Fit(policy, frozenset(fallback), frozenset(evaluator.singular))


class Step(Generic[T]):
    """The step at the commands of `inputs`, from a flow on those that can occur."""

    def __init__(self, algorithm: Algorithm, plan: Counting, inputs: Inputs[T]) -> None:
        self.algorithm, self.plan, self.inputs = algorithm, plan, inputs
        self._endings: dict[Stage, Matrix[T]] = {}

    def endings(self, stage: Stage) -> Matrix[T]:
        """Return "ends here": for each command below the stage, a 1 at the goal of its state."""
        if stage not in self._endings:
            columns = self.plan.ending(stage)
            self._endings[stage] = self.inputs.system.indicator(columns, self.plan.width)
        return self._endings[stage]

    def counts(self, flow: Flow[T]) -> Vector[T]:
        """Compute num = Σ_h F_h · A_h (Lemma 3), pooled, for each choice, then any marginals."""
        system, plan, factors = flow.inputs.system, self.plan, self._factors(flow)
        tables = []
        for k, (stages, cells) in enumerate(zip(plan.tables.stages, plan.cells)):
            terms = (Product(plan.moves_by_row(k, x), F, A) for x, (F, A) in zip(stages, factors))
            tables.append(system.sum_of_products(terms, cells))
        return system.take(system.totals(plan.pooling, system.join(tables)), plan.to_commands)

    def _factors(self, flow: Flow[T]) -> Iterator[tuple[Vector[T], Matrix[T]]]:
        """Yield F_h and A_h for h = 1, 2, …, so that only one R_h is held at a time."""
        inputs, system, graph = flow.inputs, flow.inputs.system, flow.inputs.commands
        R: Matrix[T] = system.indicator([()] * len(graph.stages[0].below), 0)
        for h, (stage, part) in enumerate(zip(graph.stages, graph.parts), 1):
            w = system.take(flow.visits[h - 1], stage.choices.rows)
            w_pi = system.take(system.products(w, flow.policy[part]), stage.moves.rows)
            ends_here = self.algorithm.segments.may_end(h - 1)
            A = system.beside(self.endings(stage), R, self.plan.width) if ends_here else R
            F = system.products(w_pi, inputs.kernel(stage))
            yield inputs.scaled(self.algorithm.length_discount, F), A
            chain = inputs.scaled(self.algorithm.length_discount, flow.chain[h - 1])
            R = system.product(Product(stage.edges, chain, A))

    def __call__(self, flow: Flow[T], before: Fit[T], n: int | None = None) -> Fit[T]:
        """Compute π_n. `before` matters only with memory, and n only under a schedule."""
        inputs, size, policy = self.inputs, len(self.inputs.commands.rows.columns), before.policy
        rows: dict[str, Vector[T]] = {"policy": policy}
        coefficients, buffer = self.algorithm.coefficients(n), None
        # The constants of a schedule serve one step alone, and must not pile up.
        constants = inputs if coefficients.n is None else Inputs(inputs.system, inputs.commands)
        if not self.algorithm.rule.rows.isdisjoint(["counts", "update", "marginal"]):
            buffer = self.counts(flow)
            if before.buffer is not None:
                kept = constants.scaled(coefficients.buffer, before.buffer)
                buffer = inputs.system.sums(kept, buffer)
            rows |= {"counts": buffer[:size], "marginal": buffer[size:]}
        if self.algorithm.rule.uses_values:
            assert isinstance(inputs, GraphInputs)
            values = flow.values if inputs is flow.inputs else policy_values(inputs, policy)
            by_choice = inputs.system.take(values.values, inputs.commands.rows.rows)
            rows |= {"action_value": values.action_values, "value": by_choice}
        fit = update(coefficients, constants, rows.__getitem__)
        return replace(fit, buffer=buffer) if self.algorithm.has_buffer else fit
