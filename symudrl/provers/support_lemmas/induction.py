"""The induction on n: its steps, who decides them, and what follows if one fails."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from symudrl.errors import Refusal, Undecided
from symudrl.numbers.functions import ONE
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence
from symudrl.provers.scopes import Shape
from symudrl.provers.support_lemmas import first_order
from symudrl.provers.support_lemmas.confirmation import NaiveReading, task_of
from symudrl.provers.support_lemmas.encoding import Encoding
from symudrl.provers.support_lemmas.formulas import (
    EVERYTHING,
    Atom,
    Inclusion,
    Index,
    Not,
    atoms,
    has_n,
    kernels,
)
from symudrl.provers.support_lemmas.setting import Setting
from symudrl.provers.verdicts import Recheck
from symudrl.provers.witness import Witness
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import meter, metered, require_within

MOST_PRODUCTS = 3_000_000
# A counterexample is sought for n below this.
ITERATES = 4
# Of the solver's budget. A first-order proof comes at once, or else hardly ever.
FIRST_ORDER_SHARE = 0.1

Inclusions = tuple[Inclusion, ...]


def encoding_of(shape: Shape, setting: Setting) -> Encoding:
    products = shape.states**4 * shape.actions * shape.horizon**2
    require_within(products + (shape.states * shape.actions) ** 2, MOST_PRODUCTS, "gates")
    return _encoding(shape, setting, threading.get_ident())


@lru_cache(maxsize=48)
def _encoding(shape: Shape, setting: Setting, thread: int) -> Encoding:
    """A circuit grows with each question, so no two threads share one."""
    return Encoding(shape, setting)


def _rising(shape: Shape) -> list[Shape]:
    """From one state to the whole shape, so that an example is small and found quickly."""
    steps = (
        x for k in range(1, max(shape) + 1) for x in [(k, k, k), (k + 1, k, k), (k + 1, k + 1, k)]
    )
    return [*dict.fromkeys(Shape(*map(min, sizes, shape)) for sizes in steps)]


def _offsets(inclusion: Inclusion) -> set[int]:
    return {x.index.steps for x in atoms([inclusion]) if x.index.start == "n"}


def _follows(
    entails: Callable[[Inclusions, Inclusion], bool], premises: Inclusions, goal: Inclusion
) -> bool:
    """Where premises speak of π_(n+1), first try it as any policy at all, which needs no step."""
    if _offsets(goal) == {1} and any(_offsets(x) == {1} for x in premises):
        kept = tuple(x.at(Index("n", -1)) for x in premises if _offsets(x) <= {1})
        if entails(kept, goal.at(Index("n", -1))):
            return True
    return entails(premises, goal)


class Example(NamedTuple):
    """A task that meets the premises. If `is_vacuous`, every smaller side is empty for n = 0."""

    naive: NaiveReading
    is_vacuous: bool


@dataclass(frozen=True)
class Induction:
    """`steps` follow from the invariant, each with the help of those before it."""

    setting: Setting
    statement: Inclusions
    given: Inclusions
    invariant: Inclusions
    steps: Inclusions

    def obligations(self) -> Iterator[tuple[str, Inclusions, Inclusion]]:
        """Each in words, with its premises and its goal."""
        for goal in self.invariant:
            yield f"{goal.text} for n = 0", self.given, goal.at(Index("0"))
        known = self.given + self.invariant
        for goal in self.steps:
            yield f"the step {goal.text}", known, goal
            known += (goal,)
        # Steps about later iterates serve the statement alone, so that lemmas share this query.
        now = self.given + self.invariant + tuple(x for x in self.steps if _offsets(x) <= {0})
        for goal in self.invariant:
            yield f"the passage of {goal.text} from n to n + 1", now, goal.at(Index("n", 1))
        for goal in self.statement:
            if goal not in known:
                yield f"{goal.text} from the invariant", known, goal

    def gap(self, shape: Shape) -> str:
        """In words, the first obligation that fails on this shape, if one does."""
        encoding = encoding_of(shape, self.setting)
        failed = (x[0] for x in self.obligations() if not _follows(encoding.entails, *x[1:]))
        return next((f"SAT does not give {text}" for text in failed), "")

    def holds_for_every_size(self) -> bool:
        if not first_order.has_wording(self.setting):
            return False

        def entails(premises: Inclusions, goal: Inclusion) -> bool:
            with suppress(Refusal), metered(meter().budget * FIRST_ORDER_SHARE):
                return first_order.entails(self.setting, premises, goal)
            return False

        return all(_follows(entails, *x[1:]) for x in self.obligations())

    def require_defined(self, shape: Shape) -> None:
        """Every iterate is π_0, or the successor of some policy."""
        encoding, every = encoding_of(shape, self.setting), self.statement + self.given
        stepping = (x for x in atoms(every) if x.index.steps or x.index.start == "n")
        for kernel in sorted({x.kernel for x in stepping}) if self.setting.rule.divides else ():
            faults = (Atom("fault", kernel, x) for x in (Index("0"), Index("n", 1)))
            if not all(encoding.entails(self.given, Inclusion(x, Not(EVERYTHING))) for x in faults):
                raise Undecided("the rule is not shown never to divide a positive weight by 0")

    def example(self, shape: Shape) -> Example:
        """A small task that meets the premises, if possible one that is not vacuous."""
        lefts = [x.at(Index("0")).at_rest() for x in self.statement]
        for wanted in lefts, []:
            for small in _rising(shape):
                encoding = encoding_of(small, self.setting)
                gates, granted = encoding.gates, encoding.granted(self.given, lefts)
                met = (encoding.is_met(x.left, h) for x in wanted for h in encoding.horizons)
                true = gates.solve(gates.every([granted, gates.some(met)]) if wanted else granted)
                if true is not None:
                    with_run = "run" in kernels([*self.given, *lefts])
                    naive = NaiveReading(task_of(encoding, true, with_run), self.setting)
                    naive.confirm(self.given)
                    return Example(naive, is_vacuous=not wanted)
        raise Undecided(f"no task of at most {shape} meets the premises")

    def spot_checks(self, example: Example) -> Iterator[Recheck]:
        """Test the statement on the example, for the first iterates."""
        for n in range(ITERATES if has_n(self.statement) else 1):
            for inclusion in self.statement:
                yield example.naive.recheck(inclusion.at(Index("0", n)).at_rest())

    def counterexample(self, shape: Shape) -> Evidence | None:
        """From π_0 on, so it is a real one."""
        for small in _rising(shape):
            encoding = encoding_of(small, self.setting)
            gates, granted = encoding.gates, encoding.granted(self.given, self.statement)
            for n in range(ITERATES if has_n(self.statement) else 1):
                for inclusion in self.statement:
                    goal = inclusion.at(Index("0", n)).at_rest()
                    doubt = gates.every([granted, encoding.fails(goal)])
                    if (true := gates.solve(doubt)) is not None:
                        when = f" for n = {n}" * has_n([inclusion])
                        return self._refutation(encoding, gates.thinned(doubt, true), goal, when)
        return None

    def _refutation(
        self, encoding: Encoding, true: list[int], goal: Inclusion, when: str
    ) -> Evidence:
        with_run = "run" in kernels(self.given + self.statement)
        task = task_of(encoding, true, with_run)
        naive = NaiveReading(task, self.setting)
        naive.confirm(self.given)
        verdicts.confirm(recheck := naive.recheck(goal))
        failure = f"{goal.text} fails{when} at {naive.failure(goal)}."
        failure += " The base kernel is at alpha = 0, and the run at alpha = 1." * with_run
        point = {"alpha": to_sympy(ONE)} if with_run else {}
        witness = Witness(point, task, self.setting.algorithm(task).settings(), failure)
        shape = Shape(len(task.states), len(task.actions), task.horizon)
        text = (
            f"{failure} SAT found the task, of {shape}, on {self.setting.segments} segments, and "
            "the naive implementation confirms it."
        )
        return verdicts.refutation(text, method="SAT", recheck=recheck, witness=witness)
