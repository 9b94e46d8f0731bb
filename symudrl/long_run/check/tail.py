"""What a checked certificate says about the long run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from flint import arb, fmpq

from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.problem import Limits
from symudrl.models.commands import Triple
from symudrl.numbers.systems.algebraics import Algebraics, Residue

# V by command, and Q by command and choice.
ValueTables = tuple[dict[Triple, fmpq], dict[Triple, list[fmpq]]]


class Tail(ABC):
    """What a checked proof shows about all late iterates. Its balls need `working_precision`.

    With a `rate`, π_n converges, with an error that is O(r^n) for every r > rate; so a rate of 1
    says only that it converges. Without one, only its accumulation points are enclosed.
    """

    rate: fmpq | None
    # The iterates that were computed to prove it.
    steps: int
    # More than 1 only if π_n is shown to fall onto a cycle of so many points.
    period = 1

    def __init__(self, reduction: Reduction) -> None:
        self.reduction, self.problem = reduction, reduction.problem

    @abstractmethod
    def policy(self) -> dict[Triple, list[arb]]:
        """Enclose every accumulation point of π_n, by choice, on the commands that can occur."""

    def objective(self) -> tuple[fmpq, fmpq] | tuple[arb, arb]:
        """Give a lower bound on liminf J_n and an upper bound on limsup J_n."""
        if self.reduction.step.circuit.objective is None:
            return fmpq(0), fmpq(0)
        return (ball := self._value(self.policy())), ball

    def _value(self, policy: dict[Triple, list[arb]]) -> arb:
        """Enclose J under every policy within these balls."""
        return self.reduction.objective(self.reduction.variables(policy), arb)[0]


class FollowedTail(Tail):
    """A tail that encloses the limit more narrowly the further the orbit is followed."""

    @abstractmethod
    def width(self) -> arb:
        """Estimate the width of the enclosure. That only says how far to go."""


class IsolatedTail(Tail):
    """A tail whose limit solves equations, and can be told from their other solutions."""

    @abstractmethod
    def coordinates(self) -> list[arb]:
        """Enclose the unknowns of the equations at the limit."""

    @abstractmethod
    def exactly(self, point: Sequence[Residue], field: Algebraics) -> dict[Triple, list[Residue]]:
        """Give the limit of π_n if these are shown to be its coordinates, or raise Rejected."""


class InducedTail(Tail):
    """A tail whose values are found exactly, by backward induction."""

    @abstractmethod
    def limits(self, command: Triple) -> Limits: ...

    def values(self, triples: Iterable[Triple]) -> tuple[ValueTables, ValueTables]:
        """Give a lower bound on the liminf of V and Q, and an upper bound on their limsup."""
        listed = list(triples)
        least, most = (self.problem.extreme_values(listed, self.limits, x) for x in (False, True))
        return least, most

    def objective(self) -> tuple[fmpq, fmpq]:
        (least, _), (most, _) = self.values(self.problem.starts)
        return self.problem.objective(least), self.problem.objective(most)
