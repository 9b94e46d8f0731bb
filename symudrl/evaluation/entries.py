"""Read policies, counts and values by command and action off the vectors of an orbit.

A recursion has one `Iterates`, which caches its work. At given parameters, a `Plan` lays out the
commands that can occur, and an `Orbit` computes π_0, π_1, … by that plan in one number system. An
`Iterate` answers questions about one π_n of an orbit, and `Recent` keeps the last three of those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple

from symudrl.errors import InputError
from symudrl.evaluation.expression import Position
from symudrl.models.commands import Triple
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.base import Field, System, T, Vector
from symudrl.numbers.systems.rationals import Rationals
from symudrl.numbers.systems.supports import Support, Supports
from symudrl.runtime.caches import Cache
from symudrl.runtime.precision import exclusively
from symudrl.udrl.algorithm import Algorithm, Segments
from symudrl.udrl.dynamics import CommandGraph
from symudrl.udrl.inputs import GraphInputs
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.plans import Plan, Plans
from symudrl.udrl.step import ValueVectors, optimal_values, policy_values

# Once questions come one by one, up to so many commands are answered together.
MOST_AT_ONCE = 20_000


def command_of(position: Position) -> Triple:
    return position[0], position[1], position[2]


def commands_of(positions: Iterable[Position]) -> list[Triple]:
    return [*map(command_of, positions)]


class PolicyRow(NamedTuple, Generic[T]):
    """The row π_n(· | command). `singular` numbers the rule's divisions that were by zero here."""

    entries: Vector[T]
    is_fallback: bool
    singular: frozenset[int]


def _by_action(
    plan: Plan, system: System[T], rows: Iterable[Vector[T]], positions: Sequence[Position]
) -> list[T]:
    """Pick from each row the action that its position names, or 0 if the state lacks it."""
    mdp = plan.algorithm.task.mdp
    if not mdp.has_own_actions:
        return [row[position[3]] for row, position in zip(rows, positions)]
    by_action = (dict(zip(mdp.available[x[0]], row)) for row, x in zip(rows, positions))
    return [row.get(position[3], system.zero) for row, position in zip(by_action, positions)]


class ValueSolver(Generic[T]):
    """V and Q by backward induction, which `solve` runs on the commands that are asked for."""

    def __init__(
        self, plan: Plan, system: System[T], solve: Callable[[CommandGraph], ValueVectors[T]]
    ) -> None:
        self._plan, self._system, self._solve = plan, system, solve
        self._known: dict[Triple, tuple[T, Vector[T]]] = {}

    @exclusively()
    def rows(self, commands: Sequence[Triple]) -> list[tuple[T, Vector[T]]]:
        if missing := set(commands).difference(self._known):
            graph = self._plan.graph(missing)
            solved = self._solve(graph)
            by_command = map(solved.action_values.__getitem__, graph.rows.spans)
            self._known.update(zip(graph.triples, zip(solved.values, by_command)))
        return [self._known[command] for command in commands]

    def entries(self, kind: str, positions: Sequence[Position]) -> list[T]:
        system, starts = self._system, self._plan.dynamics.starts
        if kind == "objective":
            values = [value for value, _ in self.rows([*starts])]
            return [system.dot(system.vector(starts.values()), values)] * len(positions)
        rows = self.rows(commands_of(positions))
        if kind == "value":
            return [value for value, _ in rows]
        return _by_action(self._plan, system, (row for _, row in rows), positions)


def optimal(plan: Plan, field: Field[T]) -> ValueSolver[T]:
    return ValueSolver(plan, field, lambda graph: optimal_values(GraphInputs(field, graph), field))


class Iterate(Generic[T]):
    """π_n, and what has been derived from it so far."""

    def __init__(self, orbit: Orbit[T], n: int) -> None:
        self.orbit, self.n = orbit, n
        self._rows: dict[Triple, PolicyRow[T]] = {}
        self._counts: dict[Triple, Vector[T]] = {}

    def _widened(self, commands: set[Triple]) -> set[Triple]:
        """Add every command of the same goals, as one step serves them all."""
        task, goals = self.orbit.algorithm.task, {goal for _, _, goal in commands}
        if len(task.states) * task.horizon * len(goals) > MOST_AT_ONCE:
            return commands
        horizons = range(1, task.horizon + 1)
        return {(s, h, g) for s in range(len(task.states)) for h in horizons for g in goals}

    @exclusively()
    def rows(self, commands: Sequence[Triple]) -> list[PolicyRow[T]]:
        orbit, missing = self.orbit, set(commands).difference(self._rows)
        others = missing.difference(orbit.commands.index)
        if others and self._rows and self.n and orbit.algorithm.rule.is_default:
            others = self._widened(others).difference(orbit.commands.index)
        for wanted in filter(None, [missing - others, others]):
            covering = orbit.covering(wanted)
            fit, singular = covering[self.n], dict[int, frozenset[int]]()
            for division, k in fit.singular:
                singular[k] = singular.get(k, frozenset()) | {division}
            for command in wanted:
                k = covering.commands.index[command]
                entries = fit.policy[covering.commands.rows.spans[k]]
                zeros = singular.get(k, frozenset())
                self._rows[command] = PolicyRow(entries, k in fit.fallback, zeros)
        return [self._rows[command] for command in commands]

    def counts(self, commands: Sequence[Triple]) -> list[Vector[T]]:
        """Return num under π_n, from which π_(n+1) is made, as a row for each command."""
        if missing := set(commands).difference(self._counts):
            covering = self.orbit.covering(self._widened(missing) if self._counts else missing)
            covering.require_time_for(1)
            counts = covering.step.counts(self.orbit.flow(self.n))
            rows = map(counts.__getitem__, covering.commands.rows.spans)
            self._counts.update(zip(covering.commands.triples, rows))
        return [self._counts[command] for command in commands]

    @cached_property
    def _values(self) -> ValueSolver[T]:
        system = self.orbit.system

        def solve(graph: CommandGraph) -> ValueVectors[T]:
            policy = system.join(row.entries for row in self.rows(graph.triples))
            return policy_values(GraphInputs(system, graph), policy)

        return ValueSolver(self.orbit.plan, system, solve)

    def entries(self, kind: str, positions: Sequence[Position]) -> list[T]:
        orbit, system = self.orbit, self.orbit.system
        if kind == "objective":
            return [orbit.flow(self.n).objective] * len(positions)
        if kind in ("value", "action_value"):
            return self._values.entries(kind, positions)
        commands = commands_of(positions)
        if kind == "visits":
            visits, index = system.join(orbit.flow(self.n).visits), orbit.commands.index
            return [visits[index[x]] if x in index else system.zero for x in commands]
        if kind == "denominator":
            return [*map(system.total, self.counts(commands))]
        rows = (
            [x.entries for x in self.rows(commands)] if kind == "policy" else self.counts(commands)
        )
        return _by_action(orbit.plan, system, rows, positions)


class Recent(Generic[T]):
    """An orbit, with its last few iterates that were read."""

    def __init__(self, orbit: Orbit[T]) -> None:
        self.orbit = orbit
        self._iterates: Cache[int, Iterate[T]] = Cache(3)

    def __getitem__(self, n: int) -> Iterate[T]:
        return self._iterates.keep(n, lambda: Iterate(self.orbit, n))


class BasePoint:
    """A task at fixed parameters, whose critical states and optimal actions O are asked for."""

    def __init__(self, task: Task, segments: Segments, values: Values) -> None:
        for name in sorted(task.names):
            if name not in values or values[name].names:
                raise InputError(
                    f'the base point needs a number for {name}, as in base={{"{name}": 0}} or '
                    f"--base {name}=0"
                )
        self.task, self.values = task, values
        uniform = Policy(None, task.coordinates, task.parameters)
        self._plan = Plans(Algorithm(task, segments, uniform)).at(values)
        self._optimal = optimal(self._plan, Rationals(values))

    @cached_property
    def critical(self) -> list[Triple]:
        # A positive policy visits every command that can occur.
        orbit = Orbit(self._plan, Supports(self.values))
        visited = sorted(orbit.commands.triples)
        rows = Iterate(orbit, 0).counts(visited)
        return [triple for triple, row in zip(visited, rows) if Support.POSITIVE in row]

    def optimal(self, triple: Triple) -> list[int]:
        """List the actions that attain V* at this command."""
        ((best, row),) = self._optimal.rows([triple])
        return [a for a, value in zip(self.task.mdp.available[triple[0]], row) if value == best]
