"""The induction on n: its steps, who decides them, and what follows if one fails.

The invariant must hold for n = 0, pass from any π_n to π_(n+1), and give the statement. SAT decides
each of these up to a shape, and first-order logic may for every size. If one fails, SAT looks for a
counterexample among the first iterates, and the naive implementation must confirm it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial

from symudrl.errors import Refusal, Undecided
from symudrl.evaluation.recheck import Disagreement, in_fractions
from symudrl.models.commands import Triple
from symudrl.models.mdp import MDP
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import ONE, ZERO
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.scopes import Shape
from symudrl.provers.support_lemmas import first_order, formulas
from symudrl.provers.support_lemmas.encoding import CommandAction, Encoding, Interpretation
from symudrl.provers.support_lemmas.formulas import Atom, Inclusion, Index, KernelName, has_n
from symudrl.provers.verdicts import Recheck
from symudrl.reference.recursion import Reference
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import meter, metered, require_within
from symudrl.solver.gates import FALSE, TRUE, Bit

MOST_PRODUCTS = 3_000_000
# A counterexample is sought for n below this.
ITERATES = 4
# Of the solver's budget. A first-order proof comes at once, or else hardly ever.
FIRST_ORDER_SHARE = 0.1

Inclusions = tuple[Inclusion, ...]


def _evenly(members: Iterable[int]) -> dict[int, Fraction]:
    listed = [*members]
    return {x: Fraction(1, len(listed)) for x in listed}


def task_of(encoding: Encoding, inputs: Iterable[Bit], with_run: bool) -> Task:
    """Build a task whose laws are uniform on these supports. A run has λ_0 at α = 0, and λ at 1."""
    first = encoding.members(Atom("policy", "base", Index("0")))
    true = encoding.gates.truths(inputs)
    actions_of = {
        state: actions
        for state in encoding.states
        if (actions := [a for a in encoding.actions if encoding.has_action(state, a) in true])
    }

    def law(kernel: KernelName, state: int, action: int) -> dict[int, Fraction]:
        return _evenly(t for t in actions_of if encoding.moves(kernel, state, action, t) in true)

    def row(state: int, action: int) -> dict[int, str]:
        base, run = law("base", state, action), law("run" if with_run else "base", state, action)
        return {t: f"(1 - alpha)*{base.get(t, 0)} + alpha*{run.get(t, 0)}" for t in base | run}

    mdp = MDP(
        {s: {a: row(s, a) for a in actions_of[s]} for s in actions_of}, parameters={"alpha": (0, 1)}
    )
    rows = (
        (x, _evenly(a for a in encoding.actions if first[x, a] in true))
        for x in encoding.graph.triples
    )
    task = Task(
        mdp,
        sum(encoding.has_horizon(h) in true for h in encoding.horizons),
        {s: g for s in actions_of for g in encoding.goals if encoding.goal_of(s, g) in true},
        [x for x in encoding.graph.triples if encoding.issued(x) in true],
        {
            x: first_row
            for x, first_row in rows
            if 0 < len(first_row) < len(actions_of.get(x[0], ()))
        },
    )
    return task if with_run else task.substitute(alpha=0)


class NaiveInterpretation(Interpretation):
    """The bits of one task, as constants from the naive implementation's exact fractions."""

    def __init__(self, task: Task, setting: formulas.LemmaSetting) -> None:
        super().__init__(len(task.states), task.horizon, len(task.goals), len(task.actions))
        self.task, self._setting, self._naive = task, setting, cache(self._new_naive)

    def _new_naive(
        self, kernel: KernelName, is_uniform: bool, segments: str | None = None, n: int = 0
    ) -> Reference[Fraction]:
        """Build the naive recursion, or with `segments` one that stays at π_n."""
        task, number = self.task, in_fractions({"alpha": ONE if kernel == "run" else ZERO}).convert
        if segments:
            fixed = partial(self._naive(kernel, is_uniform).policy, n)
            return Reference(self._setting.algorithm(task, segments), number, max, fixed)
        initial = Policy(None, task.coordinates, task.parameters) if is_uniform else None
        return Reference(self._setting.algorithm(task, initial=initial), number, max)

    def has(self, command: Triple, action: int) -> Bit:
        return TRUE if action in self.task.mdp.available[command[0]] else FALSE

    def moves(self, kernel: KernelName, state: int, action: int, target: int) -> Bit:
        return TRUE if target in dict(self._naive(kernel, True).moves(state, action)) else FALSE

    def atom(self, atom: Atom) -> dict[CommandAction, Bit]:
        assert atom.index.start != "n" and atom.kernel != "limit"
        n, is_uniform = atom.index.steps, atom.index == formulas.UNIFORM
        naive = self._naive(atom.kernel, is_uniform)
        counting = (
            self._naive(atom.kernel, is_uniform, atom.segments, n) if atom.segments else naive
        )
        quantities: dict[str, Callable[[Triple, int], object]] = {
            "issued": lambda x, a: x in self.task.starts,
            "policy": lambda x, a: naive.policy(n, x)[a],
            "visits": lambda x, a: naive.visits(n).get(x),
            "numerator": lambda x, a: counting.numerator(n, x, a),
            "value": lambda x, a: naive.value(n, x),
            "action_value": lambda x, a: naive.value(n, x, a),
            "miss": lambda x, a: 1 - naive.value(n, x),
            "action_miss": lambda x, a: 1 - naive.value(n, x, a),
            "optimal_action_value": naive.optimal_value,
            "optimal": lambda x, a: naive.optimal_value(x, a) == naive.optimal_value(x),
        }
        read = quantities[atom.name]
        return {x: TRUE if self.has(*x) == TRUE and read(*x) else FALSE for x in self.choices()}

    def recheck(self, inclusion: Inclusion) -> Recheck:
        return Recheck(inclusion.text, self.holds(inclusion) == TRUE)

    def failing_choice(self, inclusion: Inclusion) -> str:
        failing = (x for x, bit in self.members(inclusion.failures).items() if bit == TRUE)
        command, action = next(failing)
        return f"{self.task.coordinates.text(command)}, action {self.task.actions.texts[action]}"


def encoding_of(shape: Shape, setting: formulas.LemmaSetting) -> Encoding:
    products = shape.states**4 * shape.actions * shape.horizon**2
    require_within(products + (shape.states * shape.actions) ** 2, MOST_PRODUCTS, "gates")
    return _encoding(shape, setting, threading.get_ident())


@lru_cache(maxsize=48)
def _encoding(shape: Shape, setting: formulas.LemmaSetting, thread: int) -> Encoding:
    """Keep one circuit for each thread, since a circuit grows with each question."""
    return Encoding(shape, setting)


def _shapes_up_to(shape: Shape) -> list[Shape]:
    steps = (
        x for k in range(1, max(shape) + 1) for x in [(k, k, k), (k + 1, k, k), (k + 1, k + 1, k)]
    )
    return [*dict.fromkeys(Shape(*map(min, sizes, shape)) for sizes in steps)]


def _offsets(inclusion: Inclusion) -> set[int]:
    return {x.index.steps for x in formulas.atoms([inclusion]) if x.index.start == "n"}


def _follows(
    entails: Callable[[Inclusions, Inclusion], bool], premises: Inclusions, goal: Inclusion
) -> bool:
    """Try to derive the goal. If it is about π_(n+1), first try that as any policy at all."""
    if _offsets(goal) == {1} and any(_offsets(x) == {1} for x in premises):
        kept = tuple(x.at(Index("n", -1)) for x in premises if _offsets(x) <= {1})
        if entails(kept, goal.at(Index("n", -1))):
            return True
    return entails(premises, goal)


@dataclass(frozen=True)
class Induction:
    """A proof by induction on n. Each of `steps` follows from the invariant and earlier ones."""

    setting: formulas.LemmaSetting
    statement: Inclusions
    given: Inclusions
    invariant: Inclusions
    steps: Inclusions

    @property
    def has_run(self) -> bool:
        return "run" in formulas.kernels(self.given + self.statement)

    def obligations(self) -> Iterator[tuple[str, Inclusions, Inclusion]]:
        """Give each thing that must be shown: in words, with its premises, and as a goal."""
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

    def gap(self, shape: Shape) -> str | None:
        """Name the first obligation that SAT does not show on this shape, or return None."""
        encoding = encoding_of(shape, self.setting)
        failed = (x[0] for x in self.obligations() if not _follows(encoding.entails, *x[1:]))
        return next((f"SAT does not give {text}" for text in failed), None)

    def holds_for_every_size(self) -> bool:
        if self.setting.views or self.setting.rule.divides:
            # Pools and the check on divisors have no wording in first-order logic.
            return False

        def entails(premises: Inclusions, goal: Inclusion) -> bool:
            with suppress(Refusal), metered(meter().budget * FIRST_ORDER_SHARE):
                return first_order.entails(self.setting, premises, goal)
            return False

        return all(_follows(entails, *x[1:]) for x in self.obligations())

    def require_defined(self, shape: Shape) -> None:
        """Show that the rule never divides by 0: at π_0, nor at the successor of any policy."""
        encoding, every = encoding_of(shape, self.setting), self.statement + self.given
        stepping = (x for x in formulas.atoms(every) if x.index.steps or x.index.start == "n")
        for kernel in sorted({x.kernel for x in stepping}) if self.setting.rule.divides else ():
            faults = (Atom("fault", kernel, x) for x in (Index("0"), Index("n", 1)))
            if not all(
                encoding.entails(self.given, Inclusion(x, formulas.Not(formulas.EVERYTHING)))
                for x in faults
            ):
                raise Undecided("the rule is not shown never to divide a positive weight by 0")

    def example(self, shape: Shape) -> tuple[NaiveInterpretation, bool]:
        """Find a small task that meets the premises, and say if it is vacuous.

        That is a last resort, and means that every smaller side is empty for n = 0.
        """
        lefts = [x.at(Index("0"), at_rest=True) for x in self.statement]
        for wanted in lefts, []:
            for small in _shapes_up_to(shape):
                encoding = encoding_of(small, self.setting)
                gates, granted = encoding.gates, encoding.granted(self.given, lefts)
                met = (encoding.is_met(x.left, h) for x in wanted for h in encoding.horizons)
                true = gates.solve(gates.every([granted, gates.some(met)]) if wanted else granted)
                if true is not None:
                    return self._naive_task(encoding, true), not wanted
        raise Undecided(f"no task of at most {shape} meets the premises, and perhaps none does")

    def _naive_task(self, encoding: Encoding, true: list[Bit]) -> NaiveInterpretation:
        """Build the task of the solver's model, and confirm that it meets the premises."""
        naive = NaiveInterpretation(task_of(encoding, true, self.has_run), self.setting)
        for premise in self.given:
            if naive.holds(premise) != TRUE:
                raise Disagreement(premise.text)
        return naive

    def first_iterates(self) -> Iterator[tuple[Inclusion, str]]:
        """Give the statement for the first few n, each with the words that name its n."""
        for n in range(ITERATES if has_n(self.statement) else 1):
            for x in self.statement:
                yield x.at(Index("0", n), at_rest=True), f" for n = {n}" if has_n([x]) else ""

    def counterexample(self, shape: Shape) -> Evidence | None:
        """Look for a refutation among the real iterates, which start from π_0."""
        for small in _shapes_up_to(shape):
            encoding = encoding_of(small, self.setting)
            gates, granted = encoding.gates, encoding.granted(self.given, self.statement)
            for goal, when in self.first_iterates():
                fails = gates.every([granted, encoding.fails(goal)])
                if (true := gates.solve(fails)) is not None:
                    naive = self._naive_task(encoding, gates.thinned(fails, true))
                    return self._refutation(naive, goal, when)
        return None

    def _refutation(self, naive: NaiveInterpretation, goal: Inclusion, when: str) -> Evidence:
        verdicts.confirm(recheck := naive.recheck(goal))
        task, failure = naive.task, f"{goal.text} fails{when} at {naive.failing_choice(goal)}."
        if self.has_run:
            failure += " The base kernel is at alpha = 0, and the run at alpha = 1."
        point = {"alpha": to_sympy(ONE)} if self.has_run else {}
        witness = Witness(point, task, self.setting.algorithm(task).settings(), failure)
        shape = Shape(len(task.states), len(task.actions), task.horizon)
        text = (
            f"{failure} SAT found the task, of {shape}, on {self.setting.segments} segments, and "
            "the naive implementation confirms it."
        )
        return verdicts.refutation(text, method="SAT", recheck=recheck, witness=witness)
