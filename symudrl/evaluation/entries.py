"""Read policies, counts and values by command and action off the vectors of an orbit.

A recursion has one `Iterates`, which caches its work. At given parameters, a `Plan` lays out the
commands that can occur, and an `Orbit` computes π_0, π_1, … by that plan in one number system. An
`Iterate` answers questions about one π_n of an orbit, and `Recent` keeps the last three of those.
Entries are picked by the system's `take`, so a vector that is an array stays one. A `BasePoint`
reads the critical states and the optimal actions in the same way.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, chain, filterfalse, product, repeat
from typing import Generic

from flint import fmpq

from symudrl.errors import InputError, TooLarge
from symudrl.evaluation.expression import Position
from symudrl.models.commands import Triple
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import ZERO, Values
from symudrl.numbers.systems.base import Field, System, T, Vector
from symudrl.numbers.systems.rationals import Rationals
from symudrl.numbers.systems.supports import Support, Supports
from symudrl.runtime.budget import metered
from symudrl.runtime.caches import Cache
from symudrl.runtime.precision import exclusively
from symudrl.runtime.sequences import Grid
from symudrl.udrl.algorithm import Algorithm, Segments
from symudrl.udrl.dynamics import CommandGraph, Commands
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


def _by_command(positions: Sequence[Position]) -> tuple[list[Triple], Iterable[Sequence[int]]]:
    """Group the positions in their order, as commands and the actions that are asked at each."""
    if not isinstance(positions, Grid):
        return commands_of(positions), (position[3:] for position in positions)
    states, horizons, goals, *actions = positions.ranges
    return [*product(states, horizons, goals)], repeat(tuple(*actions))


class Rows(Generic[T]):
    """Vectors with a row for each of some commands. `starts` counts as if they were end to end."""

    def __init__(self, plan: Plan, system: System[T]) -> None:
        self._dynamics, self._mdp, self._system = plan.dynamics, plan.algorithm.task.mdp, system
        self._vectors: list[Vector[T]] = []
        self._offsets = [0]
        self.starts: dict[Triple, int] = {}

    def add(self, commands: Iterable[Triple], sizes: Iterable[int], vector: Vector[T]) -> None:
        # If this is interrupted, the next call replaces a vector that has no offset yet.
        offset = self._offsets[-1]
        self._vectors[len(self._offsets) - 1 :] = [vector]
        self._offsets.append(offset + len(vector))
        self.starts.update(zip(commands, accumulate(sizes, initial=offset)))

    def missing(self, commands: Iterable[Triple]) -> list[Triple]:
        return [*filterfalse(self.starts.__contains__, commands)]

    def _holding(self, commands: Sequence[Triple]) -> tuple[Vector[T], list[int]]:
        """Return one vector that holds the rows of these commands, and where each starts in it."""
        starts = [*map(self.starts.__getitem__, commands)]
        first = bisect_right(self._offsets, min(starts, default=0)) - 1
        vectors = self._vectors[first : bisect_right(self._offsets, max(starts, default=0))]
        if offset := self._offsets[first]:
            starts = [start - offset for start in starts]
        return vectors[0] if len(vectors) == 1 else self._system.join(vectors), starts

    def firsts(self, commands: Sequence[Triple]) -> Vector[T]:
        return self._system.take(*self._holding(commands))

    def whole(self, commands: Sequence[Triple]) -> Vector[T]:
        """Join the rows, each of which has an entry for every choice of its state."""
        (vector, starts), choices = self._holding(commands), self._dynamics.choices
        rows = (range(k, k + len(choices(state))) for k, (state, _, _) in zip(starts, commands))
        return self._system.take(vector, [*chain.from_iterable(rows)])

    def by_action(self, commands: Sequence[Triple], actions: Iterable[Sequence[int]]) -> Vector[T]:
        """Pick from each row the actions that are asked, and 0 for one that the state lacks.

        Each action must be a choice of its own, as it is unless the plan merges them.
        """
        system, (vector, starts) = self._system, self._holding(commands)
        if not self._mdp.has_own_actions:
            return system.take(vector, [k + a for k, asked in zip(starts, actions) for a in asked])
        rows, end = (self._mdp.available[state] for state, _, _ in commands), len(vector)
        places = [
            start + row.index(action) if action in row else end
            for start, row, asked in zip(starts, rows, actions)
            for action in asked
        ]
        return _take_or_zero(system, vector, places)


def _take_or_zero(system: System[T], vector: Vector[T], places: list[int]) -> Vector[T]:
    """Take these entries, where the place after the last stands for 0."""
    if len(vector) in places:
        vector = system.join([vector, system.vector([ZERO])])
    return system.take(vector, places)


class ValueSolver(Generic[T]):
    """V and Q by backward induction, which `solve` runs on the commands that are asked for."""

    def __init__(
        self, plan: Plan, system: System[T], solve: Callable[[CommandGraph], ValueVectors[T]]
    ) -> None:
        self._plan, self._system, self._solve = plan, system, solve
        self._values, self._action_values = Rows(plan, system), Rows(plan, system)

    @exclusively()
    def vector(self, kind: str, positions: Sequence[Position]) -> Vector[T]:
        system, starts = self._system, self._plan.dynamics.starts
        if kind == "objective":
            values = self.vector("value", [*starts])
            return [system.dot(system.vector(starts.values()), values)] * len(positions)
        commands, actions = _by_command(positions)
        if missing := self._values.missing(commands):
            graph = self._plan.graph(missing)
            solved = self._solve(graph)
            self._action_values.add(graph.triples, graph.rows.sizes, solved.action_values)
            self._values.add(graph.triples, repeat(1), solved.values)
        if kind == "value":
            return self._values.firsts(commands)
        return self._action_values.by_action(commands, actions)

    def entries(self, kind: str, positions: Sequence[Position]) -> list[T]:
        return [*self.vector(kind, positions)]


def optimal(plan: Plan, field: Field[T]) -> ValueSolver[T]:
    return ValueSolver(plan, field, lambda graph: optimal_values(GraphInputs(field, graph), field))


class Iterate(Generic[T]):
    """π_n, and what has been derived from it so far."""

    def __init__(self, orbit: Orbit[T], n: int) -> None:
        self.orbit, self.n = orbit, n
        self._policy, self._counts = Rows(orbit.plan, orbit.system), Rows(orbit.plan, orbit.system)
        self._fallback: set[Triple] = set()
        self._singular: dict[Triple, set[int]] = {}

    def _widened(self, commands: list[Triple]) -> list[Triple]:
        """Add every command of the same goals, as one step serves them all."""
        task, goals = self.orbit.algorithm.task, {goal for _, _, goal in commands}
        if len(task.states) * task.horizon * len(goals) > MOST_AT_ONCE:
            return commands
        horizons = range(1, task.horizon + 1)
        return [*product(range(len(task.states)), horizons, goals)]

    @exclusively()
    def _policy_at(self, commands: Sequence[Triple]) -> Rows[T]:
        orbit, missing = self.orbit, self._policy.missing(commands)
        occurs = orbit.commands.index.__contains__
        occurring, others = [*filter(occurs, missing)], [*filterfalse(occurs, missing)]
        if others and self._policy.starts and self.n and orbit.algorithm.rule.is_default:
            others = [*filterfalse(occurs, self._widened(others))]
        for wanted in filter(None, [occurring, others]):
            covering = orbit.covering(wanted)
            fit, triples = covering[self.n], covering.commands.triples
            self._fallback.update(map(triples.__getitem__, fit.fallback))
            for division, k in fit.singular:
                self._singular.setdefault(triples[k], set()).add(division)
            self._policy.add(triples, covering.commands.rows.sizes, fit.policy)
        return self._policy

    def fallbacks(self, positions: Sequence[Position]) -> list[bool]:
        """Say for each entry of π_n, or each command, whether the uniform fallback gave it."""
        commands, actions = _by_command(positions)
        self._policy_at(commands)
        marks = map(self._fallback.__contains__, commands)
        return [mark for mark, asked in zip(marks, actions) for _ in asked or [0]]

    def singular(self, commands: Sequence[Triple]) -> list[set[int]]:
        """Number, for each command, the rule's divisions that were by zero there."""
        self._policy_at(commands)
        return [self._singular.get(command, set()) for command in commands]

    def _counts_at(self, commands: Sequence[Triple]) -> Rows[T]:
        """Return num under π_n, from which π_(n+1) is made."""
        if missing := self._counts.missing(commands):
            wanted = self._widened(missing) if self._counts.starts else missing
            covering = self.orbit.covering(wanted)
            covering.require_time_for(1)
            counts = covering.step.counts(self.orbit.flow(self.n))
            self._counts.add(covering.commands.triples, covering.commands.rows.sizes, counts)
        return self._counts

    @cached_property
    def _values(self) -> ValueSolver[T]:
        system = self.orbit.system

        def solve(graph: CommandGraph) -> ValueVectors[T]:
            policy = self._policy_at(graph.triples).whole(graph.triples)
            return policy_values(GraphInputs(system, graph), policy)

        return ValueSolver(self.orbit.plan, system, solve)

    @exclusively()
    def vector(self, kind: str, positions: Sequence[Position]) -> Vector[T]:
        orbit, system = self.orbit, self.orbit.system
        if kind == "objective":
            return [orbit.flow(self.n).objective] * len(positions)
        if kind in ("value", "action_value"):
            return self._values.vector(kind, positions)
        commands, actions = _by_command(positions)
        if kind == "visits":
            visits, index = system.join(orbit.flow(self.n).visits), orbit.commands.index
            return _take_or_zero(system, visits, [*map(index.get, commands, repeat(len(visits)))])
        if kind == "denominator":
            counts = self._counts_at(commands).whole(commands)
            return system.totals(Commands(orbit.plan.dynamics, commands).rows, counts)
        rows = self._policy_at(commands) if kind == "policy" else self._counts_at(commands)
        return rows.by_action(commands, actions)

    def entries(self, kind: str, positions: Sequence[Position]) -> list[T]:
        return [*self.vector(kind, positions)]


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
        self._unsolved: list[Triple] = []

    @cached_property
    def critical(self) -> list[Triple]:
        # A positive policy visits every command that can occur.
        orbit = Orbit(self._plan, Supports(self.values))
        visited = sorted(orbit.commands.triples)
        totals = Iterate(orbit, 0).vector("denominator", visited)
        # Whoever lists them asks about them next, and one induction from the starts serves all.
        self._unsolved = [*self._plan.dynamics.starts]
        return [triple for triple, total in zip(visited, totals) if total is Support.POSITIVE]

    def optimal(self, triple: Triple) -> list[int]:
        """List the actions that attain V* at this command."""
        starts, self._unsolved = self._unsolved, []
        if starts:
            # This command alone may be within the budget even if they are not.
            with suppress(TooLarge), metered():
                self._optimal.vector("value", starts)
        return self.optimal_at_each([triple])[0]

    def optimal_at_each(self, triples: Sequence[Triple]) -> list[list[int]]:
        available = self.task.mdp.available
        positions = [(*triple, action) for triple in triples for action in available[triple[0]]]
        values = iter(self._optimal.vector("action_value", positions))
        rows = (dict(zip(available[state], values)) for state, _, _ in triples)
        return [_greatest(row) for row in rows]


def _greatest(row: Mapping[int, fmpq]) -> list[int]:
    best = max(row.values())
    return [action for action, value in row.items() if value == best]
