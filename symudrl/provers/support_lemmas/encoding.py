"""Every task up to a shape as the inputs of one circuit, through which the step itself runs.

The step sees the full task of that shape, in which each state is its own goal. Bits stand for the
entries of its kernel, of μ̄ and of π_0, and a matrix of bits for the goal map. An `Interpretation`
says which choices are in a formula, given the bits of its atoms.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property, partial
from itertools import combinations, pairwise, product

from symudrl.models.commands import Triple
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.base import Matrix, Product, Vector
from symudrl.numbers.systems.patterns import Pattern
from symudrl.provers.scopes import Shape
from symudrl.provers.support_lemmas import formulas
from symudrl.provers.support_lemmas.formulas import Atom, Inclusion, Index, KernelName, SetFormula
from symudrl.solver.gates import FALSE, TRUE, Bit, Gates, Literals
from symudrl.udrl.counting import Counting
from symudrl.udrl.dynamics import CommandGraph, Dynamics, Stage
from symudrl.udrl.inputs import GraphInputs
from symudrl.udrl.step import Fit, Flow, Step, optimal_values, policy_values

CommandAction = tuple[Triple, int]
# The bit of a kernel's entry, from the state, the action and the next state.
MoveBit = Callable[[int, int, int], Bit]


class Interpretation(ABC):
    """Gives each formula a bit at each choice. It means nothing at a choice the task lacks."""

    def __init__(self, states: int, horizon: int, goals: int, actions: int) -> None:
        self.gates, self.states, self.actions = Gates(), range(states), range(actions)
        self.horizons, self.goals = range(1, horizon + 1), range(goals)
        self.table = cache(self._table)

    @abstractmethod
    def has(self, command: Triple, action: int) -> Bit: ...

    @abstractmethod
    def moves(self, kernel: KernelName, state: int, action: int, target: int) -> Bit: ...

    @abstractmethod
    def atom(self, atom: Atom) -> dict[CommandAction, Bit]: ...

    def choices(self) -> Iterator[CommandAction]:
        return product(product(self.states, self.horizons, self.goals), self.actions)

    def _table(self, formula: SetFormula) -> dict[CommandAction, Bit]:
        every, some = self.gates.every, self.gates.some
        match formula:
            case Atom():
                return self.atom(formula)
            case formulas.Horizon(horizon):
                return {x: TRUE if x[0][1] == horizon else FALSE for x in self.choices()}
            case formulas.Every(operands):
                tables = [*map(self.table, operands)]
                return {x: every(table[x] for table in tables) for x in self.choices()}
            case formulas.Not(operand):
                return {x: -bit for x, bit in self.table(operand).items()}
            case formulas.SomeAction(operand):
                members = self.members(operand)
                return {x: some(members[x[0], a] for a in self.actions) for x in self.choices()}
            case formulas.LeadingTo(operand, kernel):
                ahead = self.table(formulas.SomeAction(operand))
                return {
                    ((s, h, g), a): some(
                        every([self.moves(kernel, s, a, t), ahead[(t, h - 1, g), 0]])
                        for t in self.states
                        if h > 1
                    )
                    for (s, h, g), a in self.choices()
                }

    def members(self, formula: SetFormula) -> dict[CommandAction, Bit]:
        """Return the formula's bits, made false at the choices that the task does not have."""
        table = self.table(formula)
        return {x: self.gates.every([has, table[x]]) for x, has in self._present.items()}

    @cached_property
    def _present(self) -> dict[CommandAction, Bit]:
        return {x: self.has(*x) for x in self.choices()}

    def holds(self, inclusion: Inclusion) -> Bit:
        return -self.gates.some(self.members(inclusion.failures).values())


class BitInputs(GraphInputs[Bit]):
    """The step's inputs as bits. `moves` is the kernel, and `last` replaces it at horizon 1."""

    def __init__(self, task: Encoding, graph: CommandGraph, moves: MoveBit, last: MoveBit) -> None:
        super().__init__(task.system, graph)
        self._task, self._moves, self._last = task, moves, last
        self.issued = [
            [task.issued((s, h, g)) for s, g in stage.commands]
            for h, stage in enumerate(graph.stages, 1)
        ]

    def kernel(self, stage: Stage) -> Vector[Bit]:
        entry = self._last if stage is self.commands.stages[0] else self._moves
        origins = [(s, a) for s, _ in stage.commands for a in self._task.actions]
        ends = zip(stage.moves.rows, stage.targets)
        return self._kept(stage, lambda: [entry(*origins[k], stage.below[t][0]) for k, t in ends])

    def uniform_times(self, mass: RationalFunction) -> Vector[Bit]:
        return self.system.products(super().uniform_times(mass), self._task.available)


class BitStep(Step[Bit]):
    def __init__(self, task: Encoding, segments: str | None, inputs: BitInputs) -> None:
        algorithm = task.setting.algorithm(task.full, segments)
        plan = Counting(algorithm, task.graph, task.graph, "marginal" in algorithm.rule.rows)
        super().__init__(algorithm, plan, inputs)
        self._task = task

    def endings(self, stage: Stage) -> Matrix[Bit]:
        """Return the step's matrix of endings, carried from states to goals by the bits of ρ."""
        task, place = self._task, {command: k for k, command in enumerate(stage.below)}
        entries = [(s, g, end) for s, g in stage.below for end in task.goals]
        columns = [place[end, g] for _, g, end in entries]
        pattern = Pattern([len(task.goals)] * len(place), columns, range(len(entries)))
        weights = [task.goal_of(s, end) for s, _, end in entries]
        return task.system.product(Product(pattern, weights, super().endings(stage)))


class Encoding(Interpretation):
    """The inputs that satisfy `is_task` are the supports of the tasks of at most this shape."""

    def __init__(self, shape: Shape, setting: formulas.LemmaSetting) -> None:
        super().__init__(shape.states, shape.horizon, shape.states, shape.actions)
        self.setting = setting
        row = dict.fromkeys(self.states, f"1/{shape.states}")
        kernel = {state: dict.fromkeys(self.actions, row) for state in self.states}
        self.full = Task(MDP(kernel), shape.horizon)
        self.graph = Dynamics(self.full).occurring
        self._choices = [*product(self.graph.triples, self.actions)]
        self.available = [self.has_action(command[0], action) for command, action in self._choices]
        self.system = Literals(self.gates, self.available)
        self._steps, self._flow = cache(self._stepped), cache(self._new_flow)
        self._step, self.is_task = cache(self._new_step), cache(self._is_task)

    # The task.

    def has_action(self, state: int, action: int) -> Bit:
        return self.gates.input("action", state, action)

    def has_state(self, state: int) -> Bit:
        return self.gates.some(self.has_action(state, a) for a in self.actions)

    def has_horizon(self, horizon: int) -> Bit:
        return self.gates.input("horizon", horizon) if horizon > 1 else TRUE

    def goal_of(self, state: int, goal: int) -> Bit:
        return self.gates.input("goal", state, goal)

    def issued(self, command: Triple) -> Bit:
        return self.gates.input("issued", command)

    def moves(self, kernel: KernelName, state: int, action: int, target: int) -> Bit:
        return self.gates.input("run" if kernel == "run" else "base", state, action, target)

    def has(self, command: Triple, action: int) -> Bit:
        state, horizon, goal = command
        has_goal = self.gates.some(self.goal_of(s, goal) for s in self.states)
        return self.gates.every(
            [self.has_action(state, action), self.has_horizon(horizon), has_goal]
        )

    def _is_task(self, with_run: bool) -> Bit:
        return self.gates.every(map(self.gates.some, self._clauses(with_run)))

    def _clauses(self, with_run: bool) -> Iterator[Sequence[Bit]]:
        def law(exists: Bit, row: Sequence[Bit], is_certain: bool) -> Iterator[Sequence[Bit]]:
            yield [-exists, *row]
            yield from ([-x, exists] for x in row)
            yield from ([-x, -y] for x, y in combinations(row, 2) if is_certain)

        setting, present = self.setting, [*map(self.has_state, self.states)]
        for s in self.states:
            yield from law(present[s], [self.goal_of(s, g) for g in self.goals], True)
        yield from ([self.has_horizon(h), -self.has_horizon(k)] for h, k in pairwise(self.horizons))
        yield [*map(self.issued, self.graph.triples)]
        for x in self.graph.triples:
            yield [-self.issued(x), *(self.has(x, a) for a in self.actions)]
        for s, a in product(self.states, self.actions):
            exists = self.has_action(s, a)
            base = [self.moves("base", s, a, t) for t in self.states]
            yield from law(exists, base, setting.base == "deterministic")
            yield from ([-x, y] for x, y in zip(base, present))
            if setting.base == "positive":
                yield from ([-exists, -y, x] for x, y in zip(base, present))
            if with_run:
                run = [self.moves("run", s, a, t) for t in self.states]
                yield from law(exists, run, False)
                yield from ([-x, y] for x, y in zip(run, present))
                yield from ([-x, y] for x, y in zip(base, run) if setting.near)

    # Its policies.

    def _any_policy(self, *name: Hashable, is_pooled: bool = False) -> Vector[Bit]:
        places = ((s, 0 if is_pooled else h, g, a) for (s, h, g), a in self._choices)
        weights = [self.gates.input(*name, place) for place in places]
        return self.system.normalise(self.graph.rows, weights, self.available)[0]

    def policy(self, kernel: KernelName, index: Index) -> Vector[Bit]:
        """Give the support of a policy. That of π_n is free, and only an invariant binds it."""
        if index.steps:
            return self._steps(kernel, Index(index.start, index.steps - 1))[0]
        if index.start == "n":
            return self._any_policy("policy", kernel)
        if index == formulas.UNIFORM or self.setting.initial == "positive":
            return self.available
        return self._any_policy("initial", is_pooled=self.setting.pools_initial)

    def _stepped(self, kernel: KernelName, index: Index) -> tuple[Vector[Bit], Vector[Bit]]:
        """Return the next policy, and where the rule divides a positive weight by 0 on the way."""
        step = self._step(kernel, None)
        if kernel == "limit":
            # Where every weight tends to 0, the row may tend to anything.
            step = self._new_step(kernel, None)
            step.inputs.uniform = self._vector(Atom("fallback", kernel, index))
        flow = self._flow(kernel, index)
        self.system.faults = [FALSE] * len(self.available)
        return step(flow, Fit(flow.policy)).policy, self.system.faults

    def _new_flow(self, kernel: KernelName, index: Index) -> Flow[Bit]:
        moves = partial(self.moves, kernel)
        return Flow(BitInputs(self, self.graph, moves, moves), self.policy(kernel, index))

    def _new_step(self, kernel: KernelName, segments: str | None) -> BitStep:
        return BitStep(self, segments, self._scoring(kernel, self.goal_of))

    @cached_property
    def _scored_graph(self) -> CommandGraph:
        """The graph, with a last stage that no other horizon shares."""
        graph = copy(self.graph)
        graph.stages = [copy(graph.stages[0]), *graph.stages[1:]]
        return graph

    def _scoring(self, kernel: KernelName, scores: Callable[[int, int], Bit]) -> BitInputs:
        """Build the inputs for the chance that the last state scores for the commanded goal."""
        moves = partial(self.moves, kernel)

        def last(state: int, action: int, goal: int) -> Bit:
            row = [moves(state, action, t) for t in self.states]
            return self.system.dot(row, [scores(t, goal) for t in self.states])

        return BitInputs(self, self._scored_graph, moves, last)

    # Its quantities.

    def atom(self, atom: Atom) -> dict[CommandAction, Bit]:
        return dict(zip(self._choices, self._vector(atom)))

    def _vector(self, atom: Atom) -> Vector[Bit]:
        system, kernel, rows = self.system, atom.kernel, self.graph.rows
        match atom.name:
            case "issued":
                return [self.issued(command) for command, _ in self._choices]
            case "policy":
                return self.policy(kernel, atom.index)
            case "fallback":
                return self._any_policy("fallback", atom.index)
            case "fault":
                return self._steps(kernel, atom.index)[1]
            case "visits":
                return system.take(system.join(self._flow(kernel, atom.index).visits), rows.rows)
            case "numerator" | "marginal":
                both = self._step(kernel, atom.segments).counts(self._flow(kernel, atom.index))
                return (
                    both[: len(self.available)]
                    if atom.name == "numerator"
                    else both[len(self.available) :]
                )
            case "optimal_action_value":
                return optimal_values(self._scoring(kernel, self.goal_of), system).action_values
            case "optimal":
                # Q* is 0 or 1 at a deterministic kernel, and where V* = 0 every action attains it.
                wins = self._vector(Atom("optimal_action_value"))
                return system.normalise(rows, wins, self.available)[0]
        assert atom.name in ("value", "action_value", "miss", "action_miss")
        sign = -1 if atom.name.endswith("miss") else 1
        inputs = self._scoring(kernel, lambda state, goal: sign * self.goal_of(state, goal))
        solved = policy_values(inputs, self.policy(kernel, atom.index))
        is_by_action = atom.name.startswith("action")
        return solved.action_values if is_by_action else system.take(solved.values, rows.rows)

    # Questions.

    def is_met(self, formula: SetFormula, horizon: int) -> Bit:
        """Read the formula at state 0, goal 0 and action 0, which by symmetry stand for all."""
        return self.members(formula)[(0, horizon, 0), 0]

    def fails(self, inclusion: Inclusion) -> Bit:
        """State that it fails at some horizon, and at none before it in the induction's order."""
        members, first_failures = self.members(inclusion.failures), list[Bit]()
        # To assume it of counts elsewhere costs more clauses than it saves.
        if any(x.name == "numerator" or x.index.steps for x in formulas.atoms([inclusion])):
            return self.gates.some(self.is_met(inclusion.failures, h) for h in self.horizons)
        so_far = TRUE
        for horizon in self.horizons[:: inclusion.direction]:
            first_failures.append(
                self.gates.every([so_far, self.is_met(inclusion.failures, horizon)])
            )
            layer = (-bit for ((_, h, _), _), bit in members.items() if h == horizon)
            so_far = self.gates.every([so_far, *layer])
        return self.gates.some(first_failures)

    def granted(self, premises: Sequence[Inclusion], about: Sequence[Inclusion] = ()) -> Bit:
        """State that the inputs are a task that meets the premises, with a λ if one is named."""
        is_task = self.is_task("run" in formulas.kernels([*premises, *about]))
        return self.gates.every([is_task, *map(self.holds, premises)])

    def entails(self, premises: Sequence[Inclusion], goal: Inclusion) -> bool:
        doubt = self.gates.every([self.granted(premises, [goal]), self.fails(goal)])
        return self.gates.solve(doubt) is None
