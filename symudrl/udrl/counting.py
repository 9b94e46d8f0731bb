"""Which entries of the step's products are the counts of which command. No number occurs here.

The step sums products into tables. A table has a row for each state and choice, and a column for
each length and end goal. If a segment must end in the commanded goal, the goal is part of the row.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, count, repeat

from symudrl.models.commands import Triple
from symudrl.numbers.systems.patterns import Cells, Pattern, Positions
from symudrl.runtime.budget import require_within
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import CommandGraph, Commands, Stage

MOST_COUNTS = 30_000_000
# In place of an end goal: all of them together.
EVERY_END = -1

# The first row of each (state, goal); the goal is EVERY_END unless it is part of the row.
Rows = dict[tuple[int, int], int]


def _runs(starts: Iterable[int], sizes: Iterable[int]) -> Iterator[int]:
    return chain.from_iterable(range(start, start + size) for start, size in zip(starts, sizes))


class Pools:
    """For a command, the commands that look like it and at which a segment can start."""

    def __init__(self, algorithm: Algorithm, graph: CommandGraph) -> None:
        self._view, self._goals = algorithm.view, range(len(algorithm.task.goals))
        self._places: dict[Hashable, list[tuple[int, int]]] = {}
        self._seen: dict[int, dict[Hashable, int]] = {}
        longest = {state: horizon for state, horizon, _ in graph.triples}
        for state, most in longest.items():
            for horizon in range(1, most + 1):
                self._places.setdefault(self._view.place(state, horizon), []).append(
                    (state, horizon)
                )

    def members(self, command: Triple) -> Iterator[Triple]:
        (state, horizon, goal), sees = command, self._view.goal
        for other, length in self._places.get(self._view.place(state, horizon), ()):
            if not sees or goal == EVERY_END:
                yield other, length, goal
                continue
            if other not in self._seen:
                self._seen[other] = {sees(other, end): end for end in self._goals}
            if (end := self._seen[other].get(sees(state, goal))) is not None:
                yield other, length, end


class Counting:
    """The plan for the counts at some commands, and for their marginals if those are wanted."""

    def __init__(
        self, algorithm: Algorithm, graph: CommandGraph, wanted: Commands, marginals: bool
    ) -> None:
        self.graph, self._segments = graph, algorithm.segments
        stages, view = graph.stages, algorithm.view
        self._lefts = [*filter(self._segments.may_end, range(len(stages)))]
        # If a segment may end anywhere, a longer horizon only adds columns, and one table serves.
        self._is_one_table = len(self._lefts) == len(stages)
        self.tables = [stages] if self._is_one_table else [[stage] for stage in stages]
        known = {stage: self._rows([stage]) for stage in set(stages) if not self._is_one_table}
        self._rows_of = [known.get(table[0]) or self._rows(table) for table in self.tables]
        self._patterns: dict[Stage, Pattern] = {}
        # The marginals follow the counts. Commands with the same key share a pool.
        asked, sizes = wanted.triples, wanted.rows.sizes
        if marginals:
            asked, sizes = [*asked, *((s, h, EVERY_END) for s, h, _ in asked)], [*sizes] * 2
        keys: Sequence[Hashable] = asked
        if algorithm.views:
            keys = [(view.place(*x[:2]),) if x[2] == EVERY_END else view.of(x) for x in asked]
        # Each pool's commands, one pool after another, and the number of the pool of each.
        members = asked
        pools: Iterable[int] = count()
        # From the pools' choices to the commands'.
        self.spread: Sequence[int] = range(sum(sizes))
        if marginals or algorithm.views:
            size_of, members = dict(zip(keys, sizes)), [*dict(zip(keys, asked)).values()]
            first = dict(zip(size_of, accumulate(size_of.values(), initial=0)))
            self.spread = Positions(_runs(map(first.__getitem__, keys), sizes))
            sizes = [*size_of.values()]
        if algorithm.views:
            alike = [[*x] for x in map(Pools(algorithm, graph).members, members)]
            members, pools = [*chain.from_iterable(alike)], Pattern([*map(len, alike)], ()).rows
        ends = {goal for _, _, goal in members}
        self._ends = {end: column for column, end in enumerate(sorted(ends))}
        self.width = len(ends) if self._segments.any_goal else 1
        widths = [self.width * bisect_left(self._lefts, h) for h in range(1, len(stages) + 1)]
        self.operations = sum(5 * len(x.kernel) * (k + 2) // 4 for x, k in zip(stages, widths))
        long = sum(len(stage.moves) * width for stage, width in zip(stages[1:], widths))
        self.flow_share = len(graph.rows.columns) / max(long, len(graph.rows.columns))
        require_within(widths[-1] * max(map(self._height, self._rows_of)), MOST_COUNTS, "counts")
        self.cells = [Cells() for _ in self.tables]
        # From the cells of all tables to the pools' choices.
        self.pooling = self._pooling(zip(pools, members), sizes)

    def _key(self, state: int, goal: int) -> tuple[int, int]:
        return state, EVERY_END if self._segments.any_goal else goal

    def _rows(self, stages: Sequence[Stage]) -> Rows:
        keys = sorted({self._key(*command) for stage in set(stages) for command in stage.commands})
        sizes = (len(self.graph.dynamics.choices(state)) for state, _ in keys)
        return dict(zip(keys, accumulate(sizes, initial=0)))

    def _height(self, rows: Rows) -> int:
        (state, _), first = next(reversed(rows.items()))
        return first + len(self.graph.dynamics.choices(state))

    def _blocks(self, length: int) -> list[tuple[int, int]]:
        """The table and the first column of each block that counts segments of this length."""
        lefts = self._lefts[: bisect_left(self._lefts, len(self.graph.stages) - length + 1)]
        if self._is_one_table:
            return [(0, (length - 1) * self.width)] if lefts else []
        return [
            (length + left - 1, (bisect_left(self._lefts, length + left) - 1 - k) * self.width)
            for k, left in enumerate(lefts)
        ]

    def _pooling(self, members: Iterable[tuple[int, Triple]], sizes: Sequence[int]) -> Pattern:
        """Each member adds runs of cells to its pool: a cell for each choice, down one column."""
        blocks, any_goal = cache(self._blocks), self._segments.any_goal
        goals = sorted({goal for _, goal in self.graph.layers})
        # Slices of one list share their integers.
        numbers = [*range(max(map(self._height, self._rows_of)))]
        pools, tables, starts = list[int](), list[int](), list[int]()
        for pool, (state, length, end) in members:
            size, column = sizes[pool], self._ends[end] if any_goal else 0
            for table, first in blocks(length):
                for goal in (EVERY_END,) if any_goal else goals if end == EVERY_END else (end,):
                    if (row := self._rows_of[table].get((state, goal))) is not None:
                        cells = self.cells[table]
                        pools.append(pool)
                        tables.append(table)
                        starts.append(len(cells.rows))
                        cells.rows += numbers[row : row + size]
                        cells.columns += [first + column] * size
        offsets = [*accumulate(map(len, self.cells), initial=0)]
        if pools == [*range(len(sizes))] and tables == sorted(tables):
            return Pattern([1] * offsets[-1], range(offsets[-1]))
        runs: list[list[int]] = [[] for _ in sizes]
        for pool, table, start in zip(pools, tables, starts):
            runs[pool].append(offsets[table] + start)
        return Pattern(
            [*chain.from_iterable(map(repeat, map(len, runs), sizes))],
            Positions(k + a for own, size in zip(runs, sizes) for a in range(size) for k in own),
        )

    def by_row(self, table: int, stage: Stage) -> Pattern:
        """The moves of a stage, by the row of the table to which they add."""
        if stage not in self._patterns:
            first, sizes = self._rows_of[table], stage.choices.sizes
            starts = (first[self._key(*command)] for command in stage.commands)
            rows = [*_runs(starts, sizes)]
            of_moves, height = map(rows.__getitem__, stage.moves.rows), self._height(first)
            pattern = Pattern.grouping(height, of_moves, stage.targets, stage.moves.weights)
            self._patterns[stage] = pattern
        return self._patterns[stage]

    def ending(self, stage: Stage) -> list[list[int]]:
        """For each command below a stage, the columns of a segment that ends in its state."""
        goal_of = self.graph.dynamics.task.goal_of
        if not self._segments.any_goal:
            return [[0] if goal_of[state] == goal else [] for state, goal in stage.below]
        return [
            [self._ends[end] for end in (EVERY_END, goal_of[state]) if end in self._ends]
            for state, _ in stage.below
        ]
