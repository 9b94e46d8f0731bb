"""Where in the step's tables the counts of each command stand. No probability occurs here.

The step adds up the products F_h · A_h (see step.py) in a table. Its entry in the row (s, a) and
the column (l, e) is the expected number of segments that start in the state s with the action a,
take l steps and end in the goal e. That is the count of a at the command (s, l, e). With two
actions, two goals and the horizon 2, the rows of one state are:

                 l = 1           l = 2
              e = 0   e = 1   e = 0   e = 1
    (s, a_0)    .       .       x       .         the cells x are the counts
    (s, a_1)    .       .       x       .         at the command (s, 2, 0)

So counting has three parts, which are planned once and serve every step and number system:

1. `Pools` says which sums are wanted. Commands that look alike to the policy share one sum.
2. `Tables` says in which rows and columns the segments of each member of a pool stand.
3. `Counting` lists those cells, so that no others are computed, and how they add up to the pools.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, count, repeat

from symudrl.models.commands import Triple
from symudrl.numbers.systems.patterns import Cells, FixedIndices, Pattern
from symudrl.runtime.budget import require_within
from symudrl.udrl.algorithm import Algorithm, Segments
from symudrl.udrl.dynamics import CommandGraph, Commands, Stage

MOST_COUNTS = 30_000_000
# In place of a goal: the sum over all goals. The marginal at (s, l) is the count at (s, l, this).
ALL_GOALS = -1


def _runs(starts: Iterable[int], sizes: Iterable[int]) -> Iterator[int]:
    return chain.from_iterable(range(start, start + size) for start, size in zip(starts, sizes))


class Looks:
    """An algorithm's view, with a number for each look, as the view's fractions hash slowly."""

    def __init__(self, algorithm: Algorithm, graph: CommandGraph) -> None:
        view, goal_of = algorithm.view, algorithm.task.goal_of
        numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
        self._place = cache(lambda state, horizon: numbers[view.place(state, horizon)])
        state_in, goals = dict(zip(goal_of, count())), range(len(algorithm.task.goals))

        @cache
        def goals_from(here: int) -> tuple[dict[int, int], dict[int, int]]:
            """Return the look of each goal from the states in the goal `here`, and the converse."""
            looks = {goal: numbers[view.goal_from(state_in[here], goal)] for goal in goals}
            looks[ALL_GOALS] = ALL_GOALS
            return looks, dict(zip(looks.values(), looks))

        self._goals_from = lambda state: goals_from(goal_of[state] if view.goal else goal_of[0])
        # For each look of a place: where segments start, and which goal has each look from there.
        self._starts: dict[int, list[tuple[int, int, dict[int, int]]]] = {}
        for state, longest in {state: horizon for state, horizon, _ in graph.triples}.items():
            _, goal_with = self._goals_from(state)
            for length in range(1, longest + 1):
                start = state, length, goal_with
                self._starts.setdefault(self._place(state, length), []).append(start)

    def of(self, command: Triple) -> tuple[int, int]:
        state, horizon, goal = command
        look_of, _ = self._goals_from(state)
        return self._place(state, horizon), look_of[goal]

    def alike(self, command: Triple) -> list[Triple]:
        """List the commands that look like this one, and at which a segment can start."""
        place, look = self.of(command)
        starts = self._starts.get(place, ())
        return [
            (s, length, goal_with[look]) for s, length, goal_with in starts if look in goal_with
        ]


class Pools:
    """The distinct sums that give the counts at some commands, and then their marginals.

    The counts of the command `members[i]` go to the pool `pool_of[i]`. The pool k has `sizes[k]`
    choices. With the pools' choices laid end to end, `to_commands` picks those of the commands.
    """

    def __init__(
        self, algorithm: Algorithm, graph: CommandGraph, wanted: Commands, marginals: bool
    ) -> None:
        commands, sizes = wanted.triples, wanted.rows.sizes
        self.to_commands: Sequence[int] = range(sum(sizes))
        if marginals:
            commands = [*commands, *((s, h, ALL_GOALS) for s, h, _ in commands)]
            sizes = [*sizes, *sizes]
        view = Looks(algorithm, graph) if algorithm.views else None
        if marginals or view:
            looks: Sequence[Hashable] = [*map(view.of, commands)] if view else commands
            size_of = dict(zip(looks, sizes))
            start_of = dict(zip(size_of, accumulate(size_of.values(), initial=0)))
            self.to_commands = FixedIndices(_runs(map(start_of.__getitem__, looks), sizes))
            # From here on, one command stands for each pool.
            commands, sizes = [*dict(zip(looks, commands)).values()], [*size_of.values()]
        self.sizes, self.members = sizes, commands
        self.pool_of: Sequence[int] = range(len(commands))
        if view:
            alike = [*map(view.alike, commands)]
            self.members = [*chain.from_iterable(alike)]
            self.pool_of = [pool for pool, members in enumerate(alike) for _ in members]


class Tables:
    """The rows and columns of the tables. `stages[t]` lists the stages that add to the table t.

    A_h has a block of `width` columns for each length at which a segment may end, shortest first.
    If a segment may end anywhere, block l is the length l at every h, so all stages add to one
    table. Otherwise a block's length depends on h, and each stage has a table to itself.

    If a segment may end in any goal, a block has a column for each of the wanted `ends`, and the
    commanded goals share their rows. Otherwise a block is one column, and each goal has its rows.
    """

    def __init__(self, segments: Segments, graph: CommandGraph, ends: Iterable[int]) -> None:
        self._graph, self.any_goal, stages = graph, segments.any_goal, graph.stages
        self._goals = sorted({goal for _, goal in graph.layers})
        # The numbers of steps that may be left of an episode when a segment ends.
        self._lefts = [*filter(segments.may_end, range(len(stages)))]
        self._is_single = len(self._lefts) == len(stages)
        self.stages = [stages] if self._is_single else [[stage] for stage in stages]
        self.column_of = {end: column for column, end in enumerate(sorted(ends))}
        self.width = len(self.column_of) if self.any_goal else 1
        rows_of = cache(self._rows)
        # For each table, the first row of each (state, goal), and the number of rows.
        self.first_rows, self.heights = zip(*(rows_of(frozenset(x)) for x in self.stages))

    def row_key(self, state: int, goal: int) -> tuple[int, int]:
        return state, ALL_GOALS if self.any_goal else goal

    def _rows(self, stages: frozenset[Stage]) -> tuple[dict[tuple[int, int], int], int]:
        keys = sorted({self.row_key(*command) for stage in stages for command in stage.commands})
        sizes = (len(self._graph.dynamics.choices(state)) for state, _ in keys)
        *first_rows, height = accumulate(sizes, initial=0)
        return dict(zip(keys, first_rows)), height

    def columns(self, horizon: int) -> int:
        """Return the number of columns of A_h."""
        return self.width * bisect_left(self._lefts, horizon)

    def _blocks_of(self, length: int) -> list[tuple[int, int]]:
        """Return the table and the first column of each block of segments of this length."""
        if self._is_single:
            return [(0, (length - 1) * self.width)] if length <= len(self._graph.stages) else []
        # A segment that leaves `left` steps starts at h = length + left. After its block stand
        # those of the longer segments, which leave fewer.
        return [
            (length + left - 1, self.columns(length + left) - (longer + 1) * self.width)
            for longer, left in enumerate(self._lefts)
            if length + left <= len(self._graph.stages)
        ]

    def places(self, pools: Pools) -> Iterator[tuple[int, int, int, int]]:
        """Yield the pool, table, first row and column of each run of cells that a member has."""
        blocks_of, goals, column = cache(self._blocks_of), [ALL_GOALS], 0
        for pool, (state, length, end) in zip(pools.pool_of, pools.members):
            if self.any_goal:
                column = self.column_of[end]
            else:
                goals = self._goals if end == ALL_GOALS else [end]
            for table, first_column in blocks_of(length):
                for goal in goals:
                    if (row := self.first_rows[table].get((state, goal))) is not None:
                        yield pool, table, row, first_column + column


class Counting:
    """The plan for the counts at some commands, and for their marginals if those are wanted.

    `cells[t]` lists the cells of the table t that are needed. With the cells of all tables laid
    end to end, `pooling` adds them up to the pools' choices, from which `to_commands` picks.
    """

    def __init__(
        self, algorithm: Algorithm, graph: CommandGraph, wanted: Commands, marginals: bool
    ) -> None:
        pools, stages = Pools(algorithm, graph, wanted, marginals), graph.stages
        self.tables = Tables(algorithm.segments, graph, {end for _, _, end in pools.members})
        self.graph, self.width, self.to_commands = graph, self.tables.width, pools.to_commands
        columns = [self.tables.columns(horizon) for horizon in range(1, len(stages) + 1)]
        require_within(columns[-1] * max(self.tables.heights), MOST_COUNTS, "counts")
        # For the cost guard: about how many operations a step takes, and the flow's share of them.
        self.operations = sum(5 * len(x.kernel) * (k + 2) // 4 for x, k in zip(stages, columns))
        for_counts = sum(len(stage.moves) * k for stage, k in zip(stages[1:], columns))
        self.flow_share = len(graph.rows.columns) / max(for_counts, len(graph.rows.columns))
        self.cells = [Cells() for _ in self.tables.stages]
        self.pooling = self._list_cells(pools)
        self._moves: dict[Stage, Pattern] = {}

    def _list_cells(self, pools: Pools) -> Pattern:
        """Fill `cells` with a run for each place of each member, and return `pooling`."""
        # Slices of one list share their integers, which saves memory.
        row_numbers = [*range(max(self.tables.heights))]
        # For each run: its pool, its table, and its start among the cells of that table.
        run_pools, run_tables, run_starts = list[int](), list[int](), list[int]()
        for pool, table, row, column in self.tables.places(pools):
            cells, size = self.cells[table], pools.sizes[pool]
            run_pools.append(pool)
            run_tables.append(table)
            run_starts.append(len(cells.rows))
            cells.rows += row_numbers[row : row + size]
            cells.columns += [column] * size
        offsets = [*accumulate(map(len, self.cells), initial=0)]
        if run_pools == [*range(len(pools.sizes))] and run_tables == sorted(run_tables):
            # Each pool is one run, and the runs are in order, so there is nothing to add.
            return Pattern([1] * offsets[-1], range(offsets[-1]))
        runs: list[list[int]] = [[] for _ in pools.sizes]
        for pool, table, start in zip(run_pools, run_tables, run_starts):
            runs[pool].append(offsets[table] + start)
        # The choice a of a pool is the sum of the cell a of each of its runs.
        terms = (k + a for starts, n in zip(runs, pools.sizes) for a in range(n) for k in starts)
        sizes = chain.from_iterable(map(repeat, map(len, runs), pools.sizes))
        return Pattern([*sizes], FixedIndices(terms))

    def moves_by_row(self, table: int, stage: Stage) -> Pattern:
        """Return the pattern of F_h: the stage's moves, by the table's row to which they add."""
        if stage not in self._moves:
            tables, moves = self.tables, stage.moves
            starts = (tables.first_rows[table][tables.row_key(*x)] for x in stage.commands)
            row_of_choice = [*_runs(starts, stage.choices.sizes)]
            rows, height = map(row_of_choice.__getitem__, moves.rows), tables.heights[table]
            self._moves[stage] = Pattern.grouping(height, rows, stage.targets, moves.weights)
        return self._moves[stage]

    def ending(self, stage: Stage) -> list[list[int]]:
        """List, for each command below a stage, the columns of a segment that ends in its state."""
        goal_of, column_of = self.graph.dynamics.task.goal_of, self.tables.column_of
        if not self.tables.any_goal:
            return [[0] if goal_of[state] == goal else [] for state, goal in stage.below]
        return [
            [column_of[end] for end in (ALL_GOALS, goal_of[state]) if end in column_of]
            for state, _ in stage.below
        ]
