"""The inputs of the step as vectors of one number system, each converted once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Generic

from symudrl.models.policy import Policy
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.systems.base import System, T, Vector
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.dynamics import CommandGraph, Commands, Stage


class Inputs(Generic[T]):
    """The vectors that have an entry for each choice of some commands, as a policy has."""

    def __init__(self, system: System[T], commands: Commands) -> None:
        self.system, self.commands = system, commands
        self._vectors: dict[Hashable, Vector[T]] = {}

    def _kept(self, key: Hashable, build: Callable[[], Vector[T]]) -> Vector[T]:
        if key not in self._vectors:
            self._vectors[key] = build()
        return self._vectors[key]

    @cached_property
    def uniform(self) -> Vector[T]:
        return self.uniform_times(ONE)

    def constant(self, function: RationalFunction) -> Vector[T]:
        return self._kept_repeated(function, len(self.commands.rows.columns))

    def _kept_repeated(self, function: RationalFunction, times: int) -> Vector[T]:
        return self._kept((function, times), lambda: self.repeated(function, times))

    def scaled(self, factor: RationalFunction, vector: Vector[T]) -> Vector[T]:
        if factor == ONE:
            return vector
        return self.system.products(self._kept_repeated(factor, len(vector)), vector)

    def repeated(self, function: RationalFunction, times: int) -> Vector[T]:
        return self.system.take(self.system.vector([function]), [0] * times)

    def uniform_times(self, mass: RationalFunction) -> Vector[T]:
        """Return mass/|A| for each action, where A holds the actions of its state."""
        shares, places = self.commands.shares
        each = (mass * share for share in shares)
        return self._kept((mass,), lambda: self.system.take(self.system.vector(each), places))

    def policy(self, given: Policy) -> Vector[T]:
        if given.is_uniform:
            return self.uniform
        choices, key_of = self.commands.dynamics.choices, given.key
        first: dict[Hashable, int] = {}
        entries: list[RationalFunction] = []
        places: list[int] = []
        for triple, size in zip(self.commands.triples, self.commands.rows.sizes):
            start = first.setdefault(key_of(triple), len(entries))
            if start == len(entries):
                row = given.row(triple)
                entries += [row.get(choice.actions[0], ZERO) for choice in choices(triple[0])]
            places += range(start, start + size)
        return self.system.take(self.system.vector(entries), places)

    def first_buffer(self, algorithm: Algorithm) -> Vector[T] | None:
        """Return C_0 as a `Fit` holds it, or None if it is empty."""
        if not (recorded := algorithm.recorded):
            return None
        means = recorded.means(self.commands.triples)
        if "marginal" in algorithm.rule.rows:
            means += recorded.means(self.commands.triples, every_end=True)
        return self.system.vector(map(RationalFunction.constant, means))


class GraphInputs(Inputs[T]):
    """The same for commands that hold all their successors, with λ and μ̄ as vectors too."""

    commands: CommandGraph

    def __init__(self, system: System[T], graph: CommandGraph) -> None:
        super().__init__(system, graph)

    def kernel(self, stage: Stage) -> Vector[T]:
        """Return the probability λ of each move of the stage."""
        system = self.system
        return self._kept(stage, lambda: system.align(stage.by_goal, system.vector(stage.kernel)))

    def chain(self, policy: Vector[T]) -> list[Vector[T]]:
        """Compute π_h λ for each edge of each stage."""
        chains: list[Vector[T]] = []
        previous = None
        for stage, part in zip(self.commands.stages, self.commands.parts):
            rows = policy[part]
            # A first policy is often the same at every horizon.
            if previous != (stage, rows):
                chain = self.system.apply(stage.along, self.kernel(stage), rows)
            chains.append(chain)
            previous = stage, rows
        return chains

    @cached_property
    def issued(self) -> list[Vector[T]]:
        """For each stage, the probability μ̄ that an episode starts with each of its commands."""
        starts = self.commands.dynamics.starts
        horizons = {horizon for _, horizon, _ in starts}
        return [
            self.system.vector(starts.get((s, horizon, g), ZERO) for s, g in stage.commands)
            if horizon in horizons
            else self.repeated(ZERO, len(stage.commands))
            for horizon, stage in enumerate(self.commands.stages, 1)
        ]
