"""The commands of a task and the moves between them, numbered once for every number system."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, count
from typing import NamedTuple

from flint import fmpq

from symudrl.models.commands import Layers, Triple, reachable
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.patterns import FixedIndices, Pattern

# The states of each goal, among the commands of one horizon.
StatesByGoal = tuple[tuple[int, tuple[int, ...]], ...]


class Choice(NamedTuple):
    """An action, or several with the same row. `share` is its part of the uniform policy."""

    actions: tuple[int, ...]
    moves: Mapping[int, RationalFunction]
    share: RationalFunction


def entries_of(task: Task) -> set[RationalFunction]:
    """Return the distinct probabilities in the kernel λ and in the initial commands μ̄."""
    moves = {p for rows in task.mdp.kernel for row in rows for p in row.values()}
    return moves.union(task.starts.values())


class Dynamics:
    """A task without the entries in `vanishing`. `merge` may group a state's actions."""

    def __init__(
        self,
        task: Task,
        vanishing: Collection[RationalFunction] = (),
        merge: Callable[[int], Iterable[Sequence[int]]] | None = None,
    ) -> None:
        self.task, self._vanishing, self._merge = task, vanishing, merge
        self._choices: dict[int, list[Choice]] = {}
        self.starts = {x: p for x, p in task.starts.items() if not vanishing or p not in vanishing}

    def choices(self, state: int) -> list[Choice]:
        if state not in self._choices:
            available, rows = self.task.mdp.available[state], self.task.mdp.kernel[state]
            self._choices[state] = [
                Choice(
                    tuple(actions),
                    {t: p for t, p in rows[actions[0]].items() if p not in self._vanishing},
                    RationalFunction.constant(fmpq(len(actions), len(available))),
                )
                for actions in (self._merge(state) if self._merge else ([a] for a in available))
            ]
        return self._choices[state]

    def successors(self, state: int) -> set[int]:
        return {target for choice in self.choices(state) for target in choice.moves}

    @cached_property
    def occurring(self) -> CommandGraph:
        """The commands that can occur. Only they feed back into the recursion."""
        return CommandGraph(self, self.starts)


class Commands:
    """Commands in order. A policy on them is a vector, with a run of choices for each."""

    def __init__(self, dynamics: Dynamics, triples: Sequence[Triple]) -> None:
        self.dynamics, self.triples = dynamics, triples
        self._states = [state for state, _, _ in triples]
        counts = {state: len(dynamics.choices(state)) for state in set(self._states)}
        sizes = [*map(counts.__getitem__, self._states)]
        self.rows = Pattern(sizes, range(sum(sizes)))

    @cached_property
    def index(self) -> dict[Triple, int]:
        return dict(zip(self.triples, count()))

    def span(self, triple: Triple) -> slice:
        return self.rows.spans[self.index[triple]]

    @cached_property
    def shares(self) -> tuple[list[RationalFunction], list[int]]:
        """The distinct entries of the uniform policy, and the number of each choice's entry."""
        numbers: dict[RationalFunction, int] = {}
        by_state = {
            state: [numbers.setdefault(x.share, len(numbers)) for x in self.dynamics.choices(state)]
            for state in set(self._states)
        }
        return [*numbers], FixedIndices(
            chain.from_iterable(map(by_state.__getitem__, self._states))
        )


class _Layer(NamedTuple):
    """Some states: how many choices each has, how many moves each choice has, and the moves."""

    counts: list[int]
    sizes: list[int]
    kernel: list[RationalFunction]
    targets: list[int]

    @staticmethod
    def of(dynamics: Dynamics, states: Iterable[int]) -> _Layer:
        choices = [*map(dynamics.choices, states)]
        rows = [choice.moves for of_state in choices for choice in of_state]
        kernel, targets = [p for x in rows for p in x.values()], [t for x in rows for t in x]
        return _Layer([*map(len, choices)], [*map(len, rows)], kernel, targets)


class Stage:
    """The commands (state, goal) with some number of steps left, and their moves to those below.

    A move is a choice and a next state. An edge is a command and a next state.
    """

    def __init__(self, dynamics: Dynamics, here: StatesByGoal, below: StatesByGoal) -> None:
        self.commands = [(state, goal) for goal, states in here for state in states]
        self.below = [(state, goal) for goal, states in below for state in states]
        numbers = count()
        positions = {goal: dict(zip(states, numbers)) for goal, states in below}
        # For each move: its probability λ, and the number of the command that it enters.
        self.kernel: list[RationalFunction] = []
        self.targets: list[int] = []
        # For each goal: the number of its choices, and of its moves.
        self.layer_sizes: list[int] = []
        sizes, counts, by_goal = list[int](), list[int](), list[int]()
        # Most goals have the same states, and so the same moves.
        known = {states: _Layer.of(dynamics, states) for states in {states for _, states in here}}
        for goal, states in here:
            layer = known[states]
            counts += layer.counts
            sizes += layer.sizes
            self.kernel += layer.kernel
            self.targets += map(positions[goal].__getitem__, layer.targets)
            self.layer_sizes.append(len(layer.sizes))
            by_goal.append(len(layer.targets))
        moves, choices_here = range(len(self.targets)), range(len(sizes))
        self.choices = Pattern(counts, choices_here, choices_here)
        self.moves = Pattern(sizes, self.targets, moves)
        self.by_goal = Pattern(by_goal, moves)

    @cached_property
    def _edges(self) -> tuple[list[int], Sequence[int], Sequence[int]]:
        """The edge of each move, and the two ends of each edge."""
        edges: dict[tuple[int, int], int] = {}
        owners = map(self.choices.rows.__getitem__, self.moves.rows)
        numbers = [edges.setdefault(edge, len(edges)) for edge in zip(owners, self.targets)]
        sources, targets = zip(*edges)
        return numbers, sources, targets

    @cached_property
    def along(self) -> Pattern:
        """For each edge, the choices that may take it, weighted by λ."""
        numbers, sources, _ = self._edges
        return Pattern.grouping(len(sources), numbers, self.moves.rows, self.moves.weights)

    @cached_property
    def edges(self) -> Pattern:
        """The edges out of each command."""
        _, sources, targets = self._edges
        return Pattern.grouping(len(self.commands), sources, targets, range(len(sources)))

    @cached_property
    def arrivals(self) -> Pattern:
        """The edges into each command below."""
        _, sources, targets = self._edges
        return Pattern.grouping(len(self.below), targets, sources, range(len(sources)))


class CommandGraph(Commands):
    """The commands that some policy reaches from the seeds, by rising horizon.

    `stages[h - 1]` holds those with the horizon h.
    """

    def __init__(self, dynamics: Dynamics, seeds: Iterable[Triple]) -> None:
        self.layers: Layers = reachable(seeds, dynamics.successors)
        by_horizon: dict[int, list[tuple[int, tuple[int, ...]]]] = {}
        for (horizon, goal), states in self.layers.items():
            by_horizon.setdefault(horizon, []).append((goal, states))
        slices = [tuple(by_horizon[horizon]) for horizon in range(1, len(by_horizon) + 1)]
        last = {
            states: tuple(sorted({t for state in states for t in dynamics.successors(state)}))
            for states in {states for _, states in slices[0]}
        }
        ends = tuple((goal, last[states]) for goal, states in slices[0])
        # Most horizons hold the same commands, and share a stage.
        pairs = [*zip(slices, [ends, *slices])]
        built = {pair: Stage(dynamics, *pair) for pair in set(pairs)}
        self.stages = [built[pair] for pair in pairs]
        super().__init__(
            dynamics, [(s, h, g) for h, x in enumerate(self.stages, 1) for s, g in x.commands]
        )
        offsets = [*accumulate((len(stage.moves) for stage in self.stages), initial=0)]
        # Each stage's part of a policy.
        self.parts = [*map(slice, offsets, offsets[1:])]

    @cached_property
    def by_layer(self) -> Pattern:
        """The runs of a policy that share a horizon and a goal."""
        return Pattern([k for stage in self.stages for k in stage.layer_sizes], self.rows.columns)

    @cached_property
    def successes(self) -> list[int]:
        """The numbers of the commands with no step left whose state is in their goal."""
        goal_of = self.dynamics.task.goal_of
        return [k for k, (s, goal) in enumerate(self.stages[0].below) if goal_of[s] == goal]
