"""A task as a statement sees it: with unknown entries under the step, or with a witness's numbers
under the naive implementation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product

from flint import fmpq

from symudrl.errors import InputError, brief_repr
from symudrl.evaluation.recheck import in_fractions
from symudrl.models.commands import Triple
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.polynomials import Polynomial, Polynomials, Simplices
from symudrl.provers.identities.comparisons import SampleRows
from symudrl.reference.recursion import Reference
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.counting import Counting
from symudrl.udrl.dynamics import Choice, Dynamics
from symudrl.udrl.inputs import GraphInputs
from symudrl.udrl.step import Fit, Flow, Step

# The keys of the distributions.
KERNEL, POLICY, ISSUED, PARAMETER = "kernel", "policy", ("issued",), "parameter"


class PolynomialTask(ABC):
    """Every kernel λ, every μ̄ and every policy π at once, as `prove_identity` hands them over.

    States, actions and goals are numbered from 0. `states` and `goals` are ranges, `horizon` is N,
    `goal_of[s]` is ρ(s), and `commands` lists every (state, horizon, goal). `epsilon` and the
    methods' results are each a `Polynomial`.
    """

    def __init__(
        self, algorithm: Algorithm, space: Simplices, rows: Mapping[Hashable, Sequence[Polynomial]]
    ) -> None:
        self._algorithm, self._space, self._rows, task = algorithm, space, rows, algorithm.task
        self.states, self.goals = range(len(task.states)), range(len(task.goals))
        triples = [*task.coordinates.triples()]
        # A task holds its goals in the order in which they first occur, and not by their numbers.
        self._positions = {goal: task.goals.position(goal) for goal in self.goals}
        numbers = {position: goal for goal, position in self._positions.items()}
        self.horizon, self.goal_of = task.horizon, tuple(map(numbers.__getitem__, task.goal_of))
        self.commands = sorted((s, h, numbers[g]) for s, h, g in triples)
        self._policy = {x: rows[POLICY, algorithm.view.of(x)] for x in triples}
        self._issued = dict(zip(triples, rows[ISSUED]))
        self._parameters = {name: rows[PARAMETER, name][0] for name in algorithm.names}
        self.epsilon = Polynomials(space, self._parameters).convert(
            algorithm.coefficients().epsilon
        )

    def actions(self, state: int) -> range:
        """The actions that the state has."""
        return range(len(self._algorithm.task.mdp.available[self._state(state)]))

    def total(self, terms: Iterable[object]) -> Polynomial:
        """The sum of the terms, faster than `sum`, and a polynomial even if there are none."""
        return self._space.total(terms)

    def kernel(self, state: int, action: int, successor: int) -> Polynomial:
        """λ(successor | state, action)."""
        return self._rows[KERNEL, state, self._action(state, action)][self._state(successor)]

    def issued(self, state: int, horizon: int, goal: int) -> Polynomial:
        """μ̄: the chance that an episode starts with this command."""
        return self._issued[self._command(state, horizon, goal)]

    def policy(self, state: int, horizon: int, goal: int, action: int) -> Polynomial:
        """π(action | command)."""
        return self._policy[self._command(state, horizon, goal)][self._action(state, action)]

    def next_policy(self, state: int, horizon: int, goal: int, action: int) -> Polynomial:
        """The policy after one step. It is a quotient, undefined where the fallback would apply."""
        return self._of_choice("next_policy", state, horizon, goal, action)

    def value(self, state: int, horizon: int, goal: int) -> Polynomial:
        """V under π."""
        return self._quantity("value", self._command(state, horizon, goal))

    def action_value(self, state: int, horizon: int, goal: int, action: int) -> Polynomial:
        """Q under π."""
        return self._of_choice("action_value", state, horizon, goal, action)

    def visits(self, state: int, horizon: int, goal: int) -> Polynomial:
        """The chance that an episode passes through the command."""
        return self._quantity("visits", self._command(state, horizon, goal))

    def numerator(self, state: int, horizon: int, goal: int, action: int) -> Polynomial:
        """num: the expected number of counted segments that match, with this first action."""
        return self._of_choice("numerator", state, horizon, goal, action)

    def denominator(self, state: int, horizon: int, goal: int) -> Polynomial:
        """den: num summed over the actions."""
        return self.total(self.numerator(state, horizon, goal, a) for a in self.actions(state))

    @abstractmethod
    def objective(self) -> Polynomial:
        """J under π."""

    @abstractmethod
    def _quantity(self, name: str, command: Triple, action: int = 0) -> Polynomial:
        """Compute what the public method `name` gives at this command and action."""

    def _of_choice(self, name: str, state: int, horizon: int, goal: int, action: int) -> Polynomial:
        return self._quantity(
            name, self._command(state, horizon, goal), self._action(state, action)
        )

    def _state(self, state: int) -> int:
        if not (isinstance(state, int) and state in self.states):
            raise InputError(f"{self} has no state {brief_repr(state)}; loop over `states`")
        return state

    def _action(self, state: int, action: int) -> int:
        if not (isinstance(action, int) and action in self.actions(state)):
            raise InputError(f"{self} has no action {brief_repr(action)}; loop over `actions`")
        return action

    def _command(self, state: int, horizon: int, goal: int) -> Triple:
        command = self._state(state), horizon, goal
        if not (isinstance(horizon, int) and isinstance(goal, int) and command in self._issued):
            raise InputError(f"{self} has no command {brief_repr(command)}; loop over `commands`")
        return state, horizon, self._positions[goal]

    def __repr__(self) -> str:
        counts = [len(self.actions(state)) for state in self.states]
        return f"<task with N = {self.horizon}, ρ = {[*self.goal_of]} and actions {counts}>"


def uniform_task(counts: Sequence[int], horizon: int, goal_of: Sequence[int]) -> Task:
    """Build a task with so many actions in each state, in which every move and command occurs."""
    row = dict.fromkeys(range(len(counts)), Fraction(1, len(counts)))
    kernel = {state: dict.fromkeys(range(count), row) for state, count in enumerate(counts)}
    return Task(MDP(kernel), horizon, dict(enumerate(goal_of)))


def _entry(*position: object) -> RationalFunction:
    # No parameter of a user's has a dot in its name.
    return RationalFunction.variable(".".join(map(str, position)))


class _NamedDynamics(Dynamics):
    """The moves of a task, with a name for each entry of λ and of μ̄."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.starts = {x: _entry("m", *x) for x in task.starts}
        self._named = [
            [
                x._replace(moves={t: _entry("p", state, a, t) for t in x.moves})
                for a, x in enumerate(Dynamics.choices(self, state))
            ]
            for state in range(len(task.states))
        ]

    def choices(self, state: int) -> list[Choice]:
        return self._named[state]


class _Step(Step[Polynomial]):
    """A step for one flow. It keeps the counts, which a statement may ask for too."""

    _counts: Sequence[Polynomial] | None = None

    def counts(self, flow: Flow[Polynomial]) -> Sequence[Polynomial]:
        if self._counts is None:
            self._counts = super().counts(flow)
        return self._counts


class SymbolicTask(PolynomialTask):
    """Runs the step on a `uniform_task`, with a variable in place of each entry."""

    def __init__(self, algorithm: Algorithm) -> None:
        task = algorithm.task
        counts, commands = [*map(len, task.mdp.available)], [*task.coordinates.triples()]
        # Sums to 1 are used in this order. From the end of an episode, they cancel the most.
        sizes: dict[Hashable, int] = {
            (KERNEL, s, a): len(counts) for s, count in enumerate(counts) for a in range(count)
        }
        for x in sorted(commands, key=lambda x: x[1]):
            sizes[POLICY, algorithm.view.of(x)] = counts[x[0]]
        sizes |= {ISSUED: len(commands)} | {(PARAMETER, x): 2 for x in sorted(algorithm.names)}
        self.space = Simplices(sizes)
        super().__init__(algorithm, self.space, self.space.rows)

    @cached_property
    def _inputs(self) -> GraphInputs[Polynomial]:
        dynamics = _NamedDynamics(self._algorithm.task)
        entries = [(dynamics.starts[x], p) for x, p in self._issued.items()]
        for s, t in product(self.states, repeat=2):
            entries += [
                (x.moves[t], self.kernel(s, a, t)) for a, x in enumerate(dynamics.choices(s))
            ]
        names = self._parameters | {entry.names[0]: p for entry, p in entries}
        return GraphInputs(Polynomials(self._space, names), dynamics.occurring)

    @cached_property
    def _flow(self) -> Flow[Polynomial]:
        return Flow(
            self._inputs, [p for x in self._inputs.commands.triples for p in self._policy[x]]
        )

    @cached_property
    def _step(self) -> Step[Polynomial]:
        algorithm, graph = self._algorithm, self._inputs.commands
        plan = Counting(algorithm, graph, graph, "marginal" in algorithm.rule.rows)
        return _Step(algorithm, plan, self._inputs)

    @cached_property
    def _fitted(self) -> Sequence[Polynomial]:
        return self._step(self._flow, Fit(self._flow.policy)).policy

    def objective(self) -> Polynomial:
        return self._flow.objective

    def _quantity(self, name: str, command: Triple, action: int = 0) -> Polynomial:
        graph, (state, horizon, goal) = self._inputs.commands, command
        if name == "value":
            return self._flow.values.values[graph.index[command]]
        if name == "visits":
            position = graph.stages[horizon - 1].commands.index((state, goal))
            return self._flow.visits[horizon - 1][position]
        choice = int(graph.span(command).start) + action
        if name == "action_value":
            return self._flow.values.action_values[choice]
        return (self._step.counts(self._flow) if name == "numerator" else self._fitted)[choice]


def task_at(algorithm: Algorithm, point: SampleRows) -> Task:
    """Build the ordinary task at a point of `SymbolicTask`, with the point's policy as π_0."""
    task = algorithm.task
    commands = [*task.coordinates.triples()]
    kernel = {
        state: {a: dict(enumerate(point[KERNEL, state, a])) for a in actions}
        for state, actions in enumerate(task.mdp.available)
    }
    named = [(s, h, task.goals[g]) for s, h, g in commands]
    policy = {
        y: dict(enumerate(point[POLICY, algorithm.view.of(x)])) for x, y in zip(commands, named)
    }
    issued = {x: p for x, p in zip(named, point[ISSUED]) if p}
    return Task(MDP(kernel), task.horizon, task.goal_map, issued, policy)


def parameters_at(algorithm: Algorithm, point: SampleRows) -> dict[str, fmpq]:
    return {name: point[PARAMETER, name][0] for name in sorted(algorithm.names)}


class NaiveTask(PolynomialTask):
    """Runs the naive implementation on the task that `task_at` builds for the point."""

    def __init__(self, algorithm: Algorithm, point: SampleRows) -> None:
        space, values = Simplices({}), parameters_at(algorithm, point)
        super().__init__(algorithm, space, {k: [*map(space.number, x)] for k, x in point.items()})
        field = in_fractions({name: RationalFunction.constant(x) for name, x in values.items()})
        self._naive = Reference(algorithm, field.convert, max)

    def objective(self) -> Polynomial:
        return self._space.number(self._naive.objective(0))

    def _quantity(self, name: str, command: Triple, action: int = 0) -> Polynomial:
        naive, number = self._naive, self._space.number
        if name == "visits":
            return number(naive.visits(0).get(command, 0))
        if name == "numerator":
            return number(naive.numerator(0, command, action))
        if name != "next_policy":
            return number(naive.value(0, command, action if name == "action_value" else None))
        try:
            return number(naive.policy(1, command)[action])
        except ZeroDivisionError:
            return number(1) / 0
