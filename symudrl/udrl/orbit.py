"""The iterates π_0, π_1, … of one algorithm in one number system."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from itertools import count
from typing import Generic

from symudrl.errors import Undecided
from symudrl.models.commands import Triple
from symudrl.numbers.growth import STEPS_TO_SETTLE, as_share, next_iteration
from symudrl.numbers.systems.base import System, T, Vector
from symudrl.runtime.budget import report_progress, require_within
from symudrl.runtime.caches import Cache
from symudrl.runtime.precision import exclusively
from symudrl.udrl.dynamics import CommandGraph, Commands
from symudrl.udrl.inputs import GraphInputs, Inputs
from symudrl.udrl.plans import Plan
from symudrl.udrl.step import Fit, Flow, Step

MOST_OPERATIONS = 1e10
MOST_CACHED_ENTRIES = 1_000_000


class Orbit(Generic[T]):
    """The iterates on the commands that can occur, or on others, driven by the orbit `main`.

    Iterates are kept as soon as they are complete, so an interruption loses at most one. Threads
    that share an orbit must read it `exclusively`.
    """

    def __init__(
        self,
        plan: Plan,
        system: System[T],
        commands: Commands | None = None,
        main: Orbit[T] | None = None,
    ) -> None:
        self.plan, self.algorithm, self.system, self._main = plan, plan.algorithm, system, main
        self.algorithm.initial.require_valid(lambda p: system.is_zero(system.convert(p)))
        self.commands = commands or plan.dynamics.occurring
        self.inputs: Inputs[T] = (
            GraphInputs(system, self.commands)
            if isinstance(self.commands, CommandGraph)
            else Inputs(system, self.commands)
        )
        self._fits: dict[int, Fit[T]] = {}
        self._flows: Cache[int, Flow[T]] = Cache(2)
        self._aside: Cache[Commands, Orbit[T]] = Cache(4)
        self._stride = 1
        self._fixed_from: int | None = None

    @cached_property
    def step(self) -> Step[T]:
        return Step(self.algorithm, self.plan.counting(self.commands), self.inputs)

    def aside(self, commands: Commands) -> Orbit[T]:
        """Return the orbit of the same iterates on other commands."""
        return self._aside.keep(commands, lambda: Orbit(self.plan, self.system, commands, self))

    def covering(self, triples: Collection[Triple]) -> Orbit[T]:
        """Return an orbit of the same iterates that holds these commands and what they need."""
        if all(map(self.commands.index.__contains__, triples)):
            return self
        is_closed = self.algorithm.rule.uses_values
        return self.aside(self.plan.graph(triples) if is_closed else self.plan.commands(triples))

    def flow(self, n: int) -> Flow[T]:
        if self._main:
            return self._main.flow(n)
        n = n if self._fixed_from is None else min(n, self._fixed_from)
        inputs = self.inputs
        assert isinstance(inputs, GraphInputs)
        return self._flows.keep(n, lambda: Flow(inputs, self[n].policy))

    def require_time_for(self, steps: int) -> None:
        operations = self.step.plan.operations * steps * self.system.weight
        require_within(operations, MOST_OPERATIONS, "operations")

    def __getitem__(self, target: int) -> Fit[T]:
        if self._fixed_from is not None:
            target = min(target, self._fixed_from)
        if target in self._fits:
            return self._fits[target]
        if target and self._main and not self.algorithm.has_memory:
            self.require_time_for(1)
            return self._keep(target, self.step(self.flow(target - 1), Fit([]), target))
        if 0 not in self._fits:
            policy = self.inputs.policy(self.algorithm.initial)
            self._fits[0] = Fit(policy, buffer=self.inputs.first_buffer(self.algorithm))
        start = max(n for n in self._fits if n <= target)
        if target > start + 1:
            # A schedule that has run out of its range is reported before the work, and not after.
            self.algorithm.coefficients(target)
        fit, works = self._fits[start], list[float]()
        for n in range(start + 1, target + 1):
            left, previous = target - n + 1, fit
            may_settle = self.system.is_exact and n - start <= STEPS_TO_SETTLE
            self.require_time_for(1 if may_settle else left)
            report_progress("iterating", n - 1, target)
            with next_iteration(works, n, left):
                fit = self._keep(n, self._after(n - 1, previous))
            if self.system.is_exact and fit.state == previous.state and self._steps_repeat_from(n):
                self._fixed_from = n
                break
        return fit

    def _after(self, n: int, fit: Fit[T]) -> Fit[T]:
        if self._main:
            return self.step(self.flow(n), fit, n + 1)
        assert isinstance(self.inputs, GraphInputs)
        with self.system.tapered(fit.policy):
            # The flow takes a product for each edge, and the counts one for each move and column.
            with as_share(self.step.plan.flow_share):
                flow = self._flows.get(n) or Flow(self.inputs, fit.policy)
            return self.step(flow, fit, n + 1)

    def _steps_repeat_from(self, n: int) -> bool:
        """Whether every later step is the same map as the one that gave π_n."""
        if self.algorithm.schedule:
            return False
        main = self._main
        return main is None or (main._fixed_from is not None and main._fixed_from <= n)

    def _keep(self, n: int, fit: Fit[T]) -> Fit[T]:
        """Past the limit, keep every second iterate, then every fourth, and always the newest."""
        self._fits[n] = fit
        entries = sum(map(len, fit.state)) * self.system.size
        if len(self._fits) > 3 + MOST_CACHED_ENTRIES / entries:
            if sum(k % self._stride == 0 for k in self._fits) * entries > MOST_CACHED_ENTRIES / 2:
                self._stride *= 2
            kept = {n, n - 1, self._fixed_from}
            self._fits = {k: x for k, x in self._fits.items() if k % self._stride == 0 or k in kept}
        return fit

    @exclusively()
    def cycle(self, triples: Sequence[Triple] = ()) -> tuple[int, int]:
        """Return the first iterate that recurs, also at these commands, and its period.

        The number system must tell only which numbers are zero, as that of supports does.
        """
        orbits, seen = [self], dict[Hashable, int]()
        if self.algorithm.has_memory and triples:
            orbits.append(self.aside(self.plan.graph(triples)))
        schedule = self.algorithm.schedule
        for n in count(schedule.steady_from() if schedule else 0):
            self.require_time_for(n)
            state = tuple(tuple(vector) for x in orbits for vector in x[n].state)
            if (first := seen.setdefault(state, n)) < n:
                break
        return first, n - first


class RestingOrbit(Orbit[T]):
    """An orbit that stays at the last of these policies, as the limit of an orbit does."""

    def __init__(self, plan: Plan, system: System[T], *policies: Vector[T]) -> None:
        super().__init__(plan, system)
        self._fits, self._fixed_from = dict(enumerate(map(Fit, policies))), len(policies) - 1

    def aside(self, commands: Commands) -> Orbit[T]:
        if self.algorithm.has_memory:
            raise Undecided(
                "this needs the policy at a command that cannot occur. Under a rule that uses the "
                "policy or its values, or a buffer, the limit is proved only at those that can"
            )
        return super().aside(commands)
