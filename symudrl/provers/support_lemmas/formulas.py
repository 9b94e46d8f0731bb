"""Sets of choices (state, horizon, goal, action) as formulas, which each method reads in its way.

No formula can name a state, a goal or an action. The solver's use of symmetry rests on that.
A `LemmaSetting` says which tasks and which algorithm the formulas are about.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.udrl.algorithm import SEGMENTS, Algorithm
from symudrl.udrl.rules import Rule

KernelName = Literal["base", "run", "limit"]


@dataclass(frozen=True)
class Index:
    """The policy that is so many steps after π_0 or π_n, or the uniform one."""

    start: Literal["0", "n", "uniform"]
    steps: int = 0

    def __str__(self) -> str:
        if self.start == "0":
            return str(self.steps)
        return f"{self.start}+{self.steps}" if self.steps else self.start


UNIFORM = Index("uniform")


@dataclass(frozen=True)
class Atom:
    """The choices at which a quantity is positive. With `segments`, it counts in that space."""

    name: str
    kernel: KernelName = "base"
    index: Index = UNIFORM
    segments: str | None = None


@dataclass(frozen=True)
class Horizon:
    horizon: int


@dataclass(frozen=True)
class Every:
    operands: tuple[SetFormula, ...]


@dataclass(frozen=True)
class Not:
    operand: SetFormula


@dataclass(frozen=True)
class SomeAction:
    operand: SetFormula


@dataclass(frozen=True)
class LeadingTo:
    """The choices that may enter a command of which some choice is in the operand."""

    operand: SetFormula
    kernel: KernelName


SetFormula = Atom | Horizon | Every | Not | SomeAction | LeadingTo
EVERYTHING = Every(())


@dataclass(frozen=True)
class Inclusion:
    left: SetFormula
    right: SetFormula
    text: str = field(default="", compare=False)

    @property
    def failures(self) -> SetFormula:
        return Every((self.left, Not(self.right)))

    @property
    def direction(self) -> int:
        """The direction of the induction on h: −1 for visits, and else 1. Either is sound."""
        names = {x.name for x in parts(self.right) if isinstance(x, Atom)}
        return -1 if names == {"visits"} else 1

    def at(self, index: Index, at_rest: bool = False) -> Inclusion:
        """Put `index` in place of n. With `at_rest`, read each limit as the recursion on λ_0."""

        def moved(part: SetFormula) -> SetFormula:
            if at_rest and isinstance(part, Atom | LeadingTo) and part.kernel == "limit":
                part = replace(part, kernel="base")
            if isinstance(part, Atom) and part.index.start == "n":
                return replace(part, index=Index(index.start, index.steps + part.index.steps))
            if isinstance(part, Every):
                return Every(tuple(map(moved, part.operands)))
            if isinstance(part, Atom | Horizon):
                return part
            return replace(part, operand=moved(part.operand))

        return Inclusion(moved(self.left), moved(self.right), self.text)


def union(left: SetFormula, right: SetFormula) -> SetFormula:
    return Not(Every((Not(left), Not(right))))


def parts(formula: SetFormula) -> Iterator[SetFormula]:
    yield formula
    if isinstance(formula, Every):
        yield from (part for operand in formula.operands for part in parts(operand))
    elif not isinstance(formula, Atom | Horizon):
        yield from parts(formula.operand)


def depth(formula: SetFormula) -> int:
    if isinstance(formula, Every):
        return 1 + max(map(depth, formula.operands), default=0)
    return 1 if isinstance(formula, Atom | Horizon) else 1 + depth(formula.operand)


def atoms(inclusions: Iterable[Inclusion]) -> list[Atom]:
    return [x for each in inclusions for x in parts(each.failures) if isinstance(x, Atom)]


def kernels(inclusions: Iterable[Inclusion]) -> set[KernelName]:
    formulas = (x for each in inclusions for x in parts(each.failures))
    return {x.kernel for x in formulas if isinstance(x, Atom | LeadingTo)}


def has_n(inclusions: Iterable[Inclusion]) -> bool:
    return any(atom.index.start == "n" for atom in atoms(inclusions))


@dataclass(frozen=True)
class LemmaSetting:
    """`base` and `initial` are as for `Family`. `near` says that λ keeps the support of λ_0."""

    segments: str
    epsilon: RationalFunction
    rule: Rule
    views: tuple[str, ...]
    base: str
    near: bool
    initial: str

    def algorithm(
        self, task: Task, segments: str | None = None, initial: Policy | None = None
    ) -> Algorithm:
        """Build the algorithm, or with `segments` one that only gives the counts of that space."""
        if segments:
            return Algorithm(task, SEGMENTS[segments], task.initial)
        parts = initial or task.initial, self.epsilon, self.views, self.rule
        return Algorithm(task, SEGMENTS[self.segments], *parts)

    @property
    def pools_initial(self) -> bool:
        """Whether π_0 must be equal on pooled commands, as a rule with memory requires."""
        return bool(self.views) and self.rule.has_memory
