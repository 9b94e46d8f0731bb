"""Search around a kernel for two rays along which J_n has different limits."""

from __future__ import annotations

import random
from dataclasses import dataclass

from flint import fmpq

from symudrl.analyses.explanations import Explanation
from symudrl.errors import InputError, TooLarge, Undecided
from symudrl.evaluation.limits import Limit, Term
from symudrl.models.distributions import collected
from symudrl.models.environment import PAID
from symudrl.models.labels import Label, text_of
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import to_function
from symudrl.numbers.roots import Algebraic
from symudrl.queries.recursion import Recursion
from symudrl.results.conversion import Infinite, to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact
from symudrl.runtime.budget import metered, report_progress

DIGITS = 30
ROWS_SHOWN = 12


@dataclass(frozen=True, repr=False)
class Rays(Explanation):
    """A proof that J_n is discontinuous at a kernel. Each task in `rays` is that kernel at α = 0.

    There are two rays with different limits, or one whose limit is not the value.
    """

    n: int
    rays: tuple[Task, ...]
    answers: tuple[Term | Infinite, ...]
    jumps: bool = True

    @property
    def limits(self) -> list[Exact | Enclosure]:
        """The limit of J_n along each ray."""
        return [to_sympy(x) for x in self.answers[1:]]

    @property
    def value(self) -> Exact | Enclosure:
        """J_n at the kernel itself."""
        return to_sympy(self.answers[0])

    def headline(self) -> str:
        return f"J_{self.n} is discontinuous at this kernel"

    def _names(self) -> list[str]:
        return ["value", *(f"limit along ray {k}" for k in range(1, len(self.answers)))]

    def reasons(self) -> list[str]:
        lines = []
        for number, ray in enumerate(self.rays, 1):
            rows = [
                f"  {text_of(state)}, {text_of(action)}: "
                + ", ".join(f"{text_of(t)} = {p}" for t, p in row.items())
                for state, by_action in ray.mdp.transitions.items()
                for action, row in by_action.items()
                if any(p.names for p in row.values())
            ]
            lines += [f"Ray {number}, as alpha -> 0+:", *rows[:ROWS_SHOWN]]
            lines += [f"  and {len(rows) - ROWS_SHOWN:,} more rows"] * (len(rows) > ROWS_SHOWN)
        return lines


def _ray(task: Task, rng: random.Random, orders: tuple[int, ...]) -> Task:
    """Each row leaks to a few states, at one of these orders in α; order 0 is not at all."""
    states = task.states

    def leaking(row: dict[Label, RationalFunction]) -> dict[Label, RationalFunction]:
        if not (order := rng.choice(orders)):
            return row
        targets = rng.sample(states.objects, rng.randint(1, min(3, len(states))))
        weights, share = [rng.randint(1, 3) for _ in targets], to_function(f"alpha^{order}")
        leak = ((t, share * to_function(fmpq(w, sum(weights)))) for t, w in zip(targets, weights))
        return collected([*((t, (ONE - share) * p) for t, p in row.items()), *leak])

    table = {
        state: rows if state in task.mdp.terminal else {a: leaking(x) for a, x in rows.items()}
        for state, rows in task.mdp.transitions.items()
    }
    return task.replace(mdp=MDP(table, task.mdp.terminal, {"alpha": (0, 1)}, actions=task.actions))


def _limit(run: Recursion, n: int, digits: int | None) -> Term | Infinite:
    with metered():
        (found,) = Limit([], digits=digits).answer(run.objective(n).expression()).values
    assert not isinstance(found, Algebraic), "only the long run can be irrational"
    return found


def _enclosed(run: Recursion, n: int) -> Enclosure:
    limit = _limit(run, n, DIGITS)
    assert isinstance(limit, Enclosure), "a probability does not diverge"
    return limit


def differing_rays(run: Recursion, n: int, count: int, seed: object, digits: int | None) -> Rays:
    """Disjoint enclosures decide. The limits that are reported are exact if they can be."""
    if run.task.returns or PAID in run.task.states:
        raise InputError(
            "a ray to a random state would change the return, and belong to no environment; give "
            "the task a parameter, as with_noise does"
        )
    task = run.task.starting_from(run.algorithm.initial, run.parameters)
    value, tried = _enclosed(run, n), list[tuple[Recursion, Enclosure]]()
    chosen: list[Recursion] = []
    for index in range(count):
        report_progress("trying rays", index, count)
        orders = [(1,), (1,), (0, 1), (0, 1, 2)][index % 4]
        along = run.on(_ray(task, random.Random(f"{seed}/{index}"), orders))
        limit = _enclosed(along, n)
        if other := next((x for x, known in tried if known.is_apart_from(limit)), None):
            chosen = [other, along]
            break
        if not chosen and limit.is_apart_from(value):
            chosen = [along]
        tried = tried or [(along, limit)]
    if not chosen:
        raise Undecided(
            f"along {count} rays, the limits of J_{n} agree with its value to {DIGITS} digits. "
            "That is not a proof of continuity"
        )

    def reported(along: Recursion) -> Term | Infinite:
        try:
            return _limit(along, n, digits)
        except TooLarge:
            return _limit(along, n, DIGITS)

    return Rays(n, tuple(x.task for x in chosen), tuple(map(reported, [run, *chosen])))
