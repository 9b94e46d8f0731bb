"""The numberings that the orbits of one algorithm share, whatever their number system."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import mul

from symudrl.models.commands import Triple
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.counting import Counting
from symudrl.udrl.dynamics import CommandGraph, Commands, Dynamics, entries_of

MOST_KEPT = 8


def _in_order(triples: Iterable[Triple]) -> tuple[Triple, ...]:
    return tuple(sorted(dict.fromkeys(triples)))


class Plan:
    """The commands and countings for all points at which the same entries of the task vanish."""

    def __init__(self, algorithm: Algorithm, dynamics: Dynamics) -> None:
        self.algorithm, self.dynamics = algorithm, dynamics
        self.counting = lru_cache(MOST_KEPT)(self._counting)
        self._commands = lru_cache(MOST_KEPT)(self._new_commands)

    def _counting(self, commands: Commands) -> Counting:
        marginals = "marginal" in self.algorithm.rule.rows
        return Counting(self.algorithm, self.dynamics.occurring, commands, marginals)

    def _new_commands(self, triples: tuple[Triple, ...], closed: bool) -> Commands:
        if closed:
            return CommandGraph(self.dynamics, triples)
        return Commands(self.dynamics, triples)

    @cached_property
    def _moves_by_stage(self) -> list[int]:
        return [len(stage.kernel) for stage in self.dynamics.occurring.stages]

    def moves(self, steps: int) -> int:
        """Count the moves of all the flows that J takes after so many steps."""
        return (steps + 1) * sum(self._moves_by_stage)

    def operations(self, steps: int) -> int:
        """Estimate the products that J takes after so many steps, without planning the counts."""
        graph, segments = self.dynamics.occurring, self.algorithm.segments
        if not segments.any_goal:
            goals = 1
        elif self.algorithm.view.goal:
            # Segments that end in any goal may look like those that are commanded.
            goals = len(self.algorithm.task.goals)
        else:
            goals = len({goal for _, goal in graph.layers})
        lengths = accumulate(map(segments.may_end, range(len(graph.stages))))
        return self.moves(steps) + steps * goals * sum(map(mul, self._moves_by_stage, lengths))

    def commands(self, triples: Iterable[Triple]) -> Commands:
        """Number these commands in rising order, which is quickest if they come in that order."""
        return self._commands(_in_order(triples), False)

    def graph(self, triples: Iterable[Triple]) -> CommandGraph:
        """Return a graph that holds these commands and all that they lead to."""
        wanted, starts = _in_order(triples), self.dynamics.starts
        if len(wanted) == len(starts) and all(map(starts.__contains__, wanted)):
            return self.dynamics.occurring
        graph = self._commands(wanted, True)
        assert isinstance(graph, CommandGraph)
        return graph


class Plans:
    """The plans of one algorithm. `at` finds the one for given values of the parameters."""

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self._plan = lru_cache(MOST_KEPT)(self._new_plan)

    @cached_property
    def _entries(self) -> set[RationalFunction]:
        task = self._algorithm.task
        return {p for p in entries_of(task) if p.names} if task.names else set()

    def _new_plan(self, vanishing: frozenset[RationalFunction]) -> Plan:
        return Plan(self._algorithm, Dynamics(self._algorithm.task, vanishing))

    def at(self, values: Values) -> Plan:
        entries = self._entries if values else ()
        return self._plan(frozenset(p for p in entries if p.substitute(values).is_zero()))
