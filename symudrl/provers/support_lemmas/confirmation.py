"""A solver's model as an ordinary task, and the naive implementation's word on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache, partial

from symudrl.evaluation.recheck import Disagreement, in_fractions
from symudrl.models.commands import Triple
from symudrl.models.mdp import MDP
from symudrl.models.policy import Policy
from symudrl.models.task import Task
from symudrl.numbers.functions import ONE, ZERO
from symudrl.provers.support_lemmas.encoding import Encoding
from symudrl.provers.support_lemmas.formulas import UNIFORM, Atom, Inclusion, Index, Kernel
from symudrl.provers.support_lemmas.reading import Choice, Reading
from symudrl.provers.support_lemmas.setting import Setting
from symudrl.provers.verdicts import Recheck
from symudrl.reference.recursion import Reference
from symudrl.solver.gates import FALSE, TRUE, Bit


def _evenly(members: Iterable[int]) -> dict[int, Fraction]:
    listed = [*members]
    return {x: Fraction(1, len(listed)) for x in listed}


def task_of(encoding: Encoding, inputs: Iterable[Bit], with_run: bool) -> Task:
    """Every law is uniform on its support. With λ, the kernel is λ_0 at α = 0 and λ at α = 1."""
    first = encoding.members(Atom("policy", "base", Index("0")))
    true = encoding.gates.truths(inputs)
    own = {
        state: actions
        for state in encoding.states
        if (actions := [a for a in encoding.actions if encoding.has_action(state, a) in true])
    }

    def law(kernel: Kernel, state: int, action: int) -> dict[int, Fraction]:
        return _evenly(t for t in own if encoding.moves(kernel, state, action, t) in true)

    def row(state: int, action: int) -> dict[int, str]:
        base, run = law("base", state, action), law("run" if with_run else "base", state, action)
        return {t: f"(1 - alpha)*{base.get(t, 0)} + alpha*{run.get(t, 0)}" for t in base | run}

    mdp = MDP({s: {a: row(s, a) for a in own[s]} for s in own}, parameters={"alpha": (0, 1)})
    rows = (
        (x, _evenly(a for a in encoding.actions if first[x, a] in true))
        for x in encoding.graph.triples
    )
    task = Task(
        mdp,
        sum(encoding.has_horizon(h) in true for h in encoding.horizons),
        {s: g for s in own for g in encoding.goals if encoding.goal_of(s, g) in true},
        [x for x in encoding.graph.triples if encoding.issued(x) in true],
        {x: first_row for x, first_row in rows if 0 < len(first_row) < len(own.get(x[0], ()))},
    )
    return task if with_run else task.substitute(alpha=0)


class NaiveReading(Reading):
    """The bits are constants, from exact fractions."""

    def __init__(self, task: Task, setting: Setting) -> None:
        super().__init__(len(task.states), task.horizon, len(task.goals), len(task.actions))
        self.task, self._setting, self._naive = task, setting, cache(self._new_naive)

    def _new_naive(
        self, kernel: Kernel, is_uniform: bool, segments: str | None = None, n: int = 0
    ) -> Reference[Fraction]:
        """With `segments`, one that stays at π_n."""
        task, number = self.task, in_fractions({"alpha": ONE if kernel == "run" else ZERO}).convert
        if segments:
            fixed = partial(self._naive(kernel, is_uniform).policy, n)
            return Reference(self._setting.algorithm(task, segments), number, max, fixed)
        initial = Policy(None, task.coordinates, task.parameters) if is_uniform else None
        return Reference(self._setting.algorithm(task, initial=initial), number, max)

    def has(self, command: Triple, action: int) -> Bit:
        return TRUE if action in self.task.mdp.available[command[0]] else FALSE

    def moves(self, kernel: Kernel, state: int, action: int, target: int) -> Bit:
        return TRUE if target in dict(self._naive(kernel, True).moves(state, action)) else FALSE

    def atom(self, atom: Atom) -> dict[Choice, Bit]:
        assert atom.index.start != "n" and atom.kernel != "limit"
        n, is_uniform = atom.index.steps, atom.index == UNIFORM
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

    def confirm(self, premises: Sequence[Inclusion]) -> None:
        for premise in premises:
            if self.holds(premise) != TRUE:
                raise Disagreement(premise.text)

    def recheck(self, inclusion: Inclusion) -> Recheck:
        return Recheck(inclusion.text, self.holds(inclusion) == TRUE)

    def failure(self, inclusion: Inclusion) -> str:
        """The first choice at which it fails, in words."""
        failing = (x for x, bit in self.members(inclusion.failures).items() if bit == TRUE)
        command, action = next(failing)
        return f"{self.task.coordinates.text(command)}, action {self.task.actions.texts[action]}"
