"""One step of an algorithm, with the counts of data in place of the expected ones."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from flint import fmpq

from symudrl.datasets.cells import has_keys
from symudrl.datasets.counts import Counts, require_few
from symudrl.datasets.episodes import EpisodeReader
from symudrl.datasets.lists import known_steps, listed_episodes
from symudrl.datasets.moves import Moves
from symudrl.datasets.tables import listing_unread, table_of
from symudrl.datasets.walks import Walker
from symudrl.errors import InputError, place
from symudrl.evaluation.evaluators import exact
from symudrl.evaluation.expression import Iterates, Source
from symudrl.formats.repairs import Repairs
from symudrl.models.commands import Triple
from symudrl.models.policy import FixedRows, Named
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.rationals import Rationals
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import Commands, Dynamics
from symudrl.udrl.inputs import Inputs
from symudrl.udrl.step import update

FittedRow = dict[str, RationalFunction]


def _counted(algorithm: Algorithm, data: object, repairs: Repairs) -> Counts:
    """Read the data, check each step against the task, and count the segments."""
    task, source = algorithm.task, Path(data) if isinstance(data, str | os.PathLike) else data
    with place(str(source) if isinstance(source, Path) else "data"), ExitStack() as stack:
        moves = Moves(task, repairs)
        walker = Walker(moves, needs_goals=not algorithm.segments.any_goal)
        if isinstance(source, Path) or has_keys(source):
            unread = stack.enter_context(listing_unread("columns", repairs))
            table = stack.enter_context(table_of(source, unread))
            episodes, steps = iter(EpisodeReader(table, moves)), table.size
        else:
            unread = stack.enter_context(listing_unread("fields", repairs))
            episodes, steps = listed_episodes(data, moves, unread), known_steps(data)
        require_few(steps, task)
        counts = Counts(algorithm, walker.walks(episodes), steps)
        if not counts.steps:
            raise InputError("there is no step")
    for note in walker.notes():
        repairs.note(note)
    return counts


def _require_numbers(algorithm: Algorithm) -> None:
    """Refuse weights that have parameters, whose zeros would need excluding row by row."""
    rule = algorithm.rule
    if rule.has_exp:
        raise InputError("rule: a policy that is fitted to data is a table of fractions, so no exp")
    if algorithm.length_discount.names:
        raise InputError("length_discount: a policy that is fitted to data needs a number here")
    names = algorithm.coefficients(0).rule.names
    names |= algorithm.initial.names if rule.has_memory else set()
    if names := names | (algorithm.task.names if rule.uses_values else set()):
        raise InputError(
            f"rule: a policy that is fitted to data is a table of numbers, and these weights "
            f"depend on {', '.join(sorted(names))}; put a number in the rule, or use "
            "task.substitute"
        )


class FittedRows(FixedRows):
    """It computes the rows of the fitted policy as they are asked for.

    The rule sees the counts divided by the number of episodes, since the recursion's numerator is
    an expected count in one episode.
    """

    def __init__(self, iterates: Iterates, counts: Counts) -> None:
        self._iterates, self._counts = iterates, counts
        self._task, self._rule = iterates.algorithm.task, iterates.algorithm.rule
        self._dynamics, self._rows = Dynamics(self._task), dict[Triple, FittedRow]()
        self._distinct: dict[tuple[object, ...], FittedRow] = {}
        self._fit([*self._task.occurring()])

    def row(self, state: Named, horizon: int, goal: Named) -> FittedRow:
        command = s, _, g = self._task.coordinates.triple((state.text, horizon, goal.text))
        if command not in self._rows:
            # A quotient may fail at a command that nobody asked for.
            horizons = [horizon] if self._rule.divides else range(1, self._task.horizon + 1)
            self._fit([(s, h, g) for h in horizons])
        return self._rows[command]

    def _fit(self, triples: Sequence[Triple]) -> None:
        task, commands = self._task, Commands(self._dynamics, triples)

        def rows(name: str) -> list[fmpq]:
            if name in ("counts", "marginal"):
                return self._counts.means(triples, every_end=name == "marginal")
            positions = [(*x, a) for x in triples for a in task.mdp.available[x[0]]]
            return exact({}).leaves(Source(self._iterates, name, 0), positions)

        coefficients = self._iterates.algorithm.coefficients(0)
        policy = update(coefficients, Inputs(Rationals({}), commands), rows).policy
        for triple, span in zip(triples, commands.rows.spans):
            actions, entries = task.mdp.available[triple[0]], policy[span]
            # Hashing a fraction is slow, and printing it is not.
            if (key := (actions, *map(str, entries))) not in self._distinct:
                pairs = zip(actions, map(RationalFunction.constant, entries))
                self._distinct[key] = {task.actions.texts[action]: p for action, p in pairs}
            self._rows[triple] = self._distinct[key]


def fitted(iterates: Iterates, data: object) -> tuple[Task, Counts]:
    """Return the task with the fitted policy as its π_0, and the data's counts.

    A rule that uses a policy or its values takes them from the π_0 of the algorithm's task.
    """
    task, repairs = iterates.algorithm.task, Repairs()
    _require_numbers(iterates.algorithm)
    counts = _counted(iterates.algorithm, data, repairs)
    changes = [*task.changes, *repairs.report()]
    return task.replace(initial=FittedRows(iterates, counts), changes=changes), counts
