"""The circuits of one recursion, for all values of the parameter at which no input vanishes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cached_property

from symudrl.errors import Undecided
from symudrl.long_run.circuit import NOTHING
from symudrl.long_run.problem import plan_at
from symudrl.long_run.tubes.circuits import FunctionRecorder, TaylorCircuit
from symudrl.models.commands import Triple
from symudrl.numbers.functions import ZERO, Values
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import Commands
from symudrl.udrl.orbit import Orbit
from symudrl.udrl.plans import Plan
from symudrl.udrl.step import Fit

# For each entry of a policy: the number of its variable, or NOTHING, or CERTAIN for 1.
PolicyPattern = tuple[int, ...]
CERTAIN = -2
# The nodes of what is asked of an orbit's iterate.
Reader = Callable[[Orbit[int], int], Sequence[int]]


class _Resumed(Orbit[int]):
    """An orbit whose iterate 0 has these rows."""

    def __init__(
        self,
        plan: Plan,
        recorder: FunctionRecorder,
        rows: Mapping[Triple, Sequence[int]],
        commands: Commands | None = None,
        main: Orbit[int] | None = None,
    ) -> None:
        super().__init__(plan, recorder, commands, main)
        self._recorder, self._rows = recorder, rows

    def aside(self, commands: Commands) -> Orbit[int]:
        return _Resumed(self.plan, self._recorder, self._rows, commands, self)

    def __getitem__(self, target: int) -> Fit[int]:
        if not self._fits and (self._main is None or self.algorithm.rule.has_memory):
            self._fits[0] = Fit(
                [x for command in self.commands.triples for x in self._rows[command]]
            )
        return super().__getitem__(target)


class Reading:
    """A circuit for some nodes. `places` says which output each is, or NOTHING for a zero."""

    def __init__(self, recorder: FunctionRecorder, nodes: Sequence[int]) -> None:
        distinct = {x: k for k, x in enumerate(dict.fromkeys(x for x in nodes if x != NOTHING))}
        self.circuit = TaylorCircuit(recorder, [*distinct])
        self.places = [distinct.get(node, NOTHING) for node in nodes]


class Recording:
    """The circuits of π_0 and of the step, each recorded once for each pattern of the policy.

    `others` are commands that cannot occur, but whose policy a rule with memory must carry. With
    `merged`, actions with the same row are one choice.
    """

    def __init__(
        self, algorithm: Algorithm, values: Values, others: Collection[Triple], merged: bool
    ) -> None:
        if option := algorithm.beyond_one_map:
            raise Undecided(f"a range cannot be cut into pieces with {option}; ask at points")
        self.algorithm, self.values, self._others, self._merged = algorithm, values, others, merged
        self._steps: dict[tuple[PolicyPattern, bool], tuple[PolicyPattern, TaylorCircuit]] = {}
        self._readings: dict[tuple[PolicyPattern | None, Hashable], Reading] = {}

    def __getstate__(self) -> dict[str, object]:
        # Workers get the circuits. A plan does not pickle, and is seldom needed again.
        return {name: x for name, x in vars(self).items() if name != "_plan"}

    @cached_property
    def _plan(self) -> Plan:
        return plan_at(self.algorithm, self.values, self._merged)

    @cached_property
    def _commands(self) -> list[Triple]:
        return [*dict.fromkeys([*self._plan.dynamics.occurring.triples, *sorted(self._others)])]

    @cached_property
    def start(self) -> tuple[PolicyPattern, TaylorCircuit]:
        """The pattern of π_0, and the circuit that gives its variables."""
        recorder, nodes = FunctionRecorder(self.values, 0), []
        for command in self._commands:
            row = self.algorithm.initial.row(command)
            for choice in self._plan.dynamics.choices(command[0]):
                mass = sum((row.get(action, ZERO) for action in choice.actions), ZERO)
                nodes.append(recorder.convert(mass))
        return _pattern_and_circuit(recorder, nodes, nodes)

    def _orbit(self, pattern: PolicyPattern) -> tuple[FunctionRecorder, Orbit[int]]:
        recorder = FunctionRecorder(self.values, max(0, max(pattern) + 1))
        nodes = (recorder.one if x == CERTAIN else x for x in pattern)
        choices = self._plan.dynamics.choices
        rows = {x: [next(nodes) for _ in choices(x[0])] for x in self._commands}
        return recorder, _Resumed(self._plan, recorder, rows)

    def step(self, pattern: PolicyPattern, refining: bool) -> tuple[PolicyPattern, TaylorCircuit]:
        """Give the pattern of the next policy, and the circuit that computes its variables.

        With `refining`, variables that are apart stay so. Then the patterns cannot go round.
        """
        if (pattern, refining) not in self._steps:
            recorder, orbit = self._orbit(pattern)
            nodes = [*orbit[1].policy]
            if others := self._commands[len(orbit.commands.triples) :]:
                aside = orbit.covering(others)
                nodes += [
                    x for command in others for x in aside[1].policy[aside.commands.span(command)]
                ]
            keys = [*zip(nodes, pattern)] if refining else nodes
            self._steps[pattern, refining] = _pattern_and_circuit(recorder, nodes, keys)
        return self._steps[pattern, refining]

    def reading(self, pattern: PolicyPattern | None, key: Hashable, read: Reader) -> Reading:
        """Give the circuit that reads the iterate after one of this pattern, or else π_0."""
        if (pattern, key) not in self._readings:
            if pattern is None:
                recorder = FunctionRecorder(self.values, 0)
                nodes = read(Orbit(plan_at(self.algorithm, self.values, False), recorder), 0)
            else:
                recorder, orbit = self._orbit(pattern)
                nodes = read(orbit, 1)
            self._readings[pattern, key] = Reading(recorder, nodes)
        return self._readings[pattern, key]


def _pattern_and_circuit(
    recorder: FunctionRecorder, nodes: Sequence[int], keys: Sequence[Hashable]
) -> tuple[PolicyPattern, TaylorCircuit]:
    """Build a pattern and its circuit. Entries with one key, and so one node, share a variable."""
    fixed = {NOTHING: NOTHING, recorder.one: CERTAIN}
    outputs = {key: node for key, node in zip(keys, nodes) if node not in fixed}
    numbers = {key: k for k, key in enumerate(outputs)}
    pattern = tuple(
        fixed[node] if node in fixed else numbers[key] for key, node in zip(keys, nodes)
    )
    return pattern, TaylorCircuit(recorder, [*outputs.values()])
