"""Why J_n jumps.

Along a parameter, the limit is set beside the value, with the denominators that vanish at the
point. Around a kernel without parameters, random rays are tried for two with different limits.
"""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import cast

from flint import fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief
from symudrl.evaluation.evaluators import supports
from symudrl.evaluation.expression import Expression, Source, has_long_run, leaf
from symudrl.evaluation.limits import Limit, SeriesTerm
from symudrl.evaluation.requests import At, Enclose, Formula, Request
from symudrl.models.commands import ByCommand, Command, Triple
from symudrl.models.distributions import collected
from symudrl.models.environment import PAID
from symudrl.models.labels import Label, text_of
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.parsing import to_count, to_function
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.piecewise import Piecewise
from symudrl.queries.notation import phrase
from symudrl.queries.recursion import Recursion, iteration, recursion_of
from symudrl.results import typeset
from symudrl.results.conversion import Infinite, to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact
from symudrl.runtime.budget import metered, report_progress
from symudrl.runtime.escaping import escape_math

# Digits to which the limits along rays are compared.
DIGITS = 30
ROWS_SHOWN = 12
COMMANDS_SHOWN = 10
# Digits at which two numbers are compared before they are computed exactly.
GLANCE = 20

Side = SeriesTerm | Piecewise | Infinite | Algebraic


class Explanation(ABC):
    """A report on J_n that prints as a headline, some named answers, and their reasons."""

    answers: tuple[object, ...]

    @abstractmethod
    def headline(self) -> str: ...

    @abstractmethod
    def _names(self) -> list[str]: ...

    @abstractmethod
    def reasons(self) -> list[str]: ...

    def __repr__(self) -> str:
        sides = [f"{name}: {x}" for name, x in zip(self._names(), self.answers)]
        return "\n".join([self.headline(), *sides, *self.reasons()])

    def _repr_latex_(self) -> str | None:
        sides = zip(self._names(), map(typeset.math_of, self.answers))
        lines = [rf"\text{{{name}: }} {x}" for name, x in sides]
        title = phrase(self.headline())
        return typeset.displayed(*lines, *map(escape_math, self.reasons()), above=title)


@dataclass(frozen=True, repr=False)
class Rays(Explanation):
    """A proof that J_n is discontinuous at a kernel. Each task in `rays` is that kernel at α = 0.

    There are two rays with different limits, or one whose limit is not the value.
    """

    n: int
    rays: tuple[Task, ...]
    answers: tuple[SeriesTerm | Infinite, ...]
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
            if len(rows) > ROWS_SHOWN:
                lines.append(f"  and {len(rows) - ROWS_SHOWN:,} more rows")
        return lines


def _ray(task: Task, rng: random.Random, orders: tuple[int, ...]) -> Task:
    """Let each row leak a mass of α^k to a few states, with k drawn from `orders`; 0 is no leak."""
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


def _limit(run: Recursion, n: int, digits: int | None) -> SeriesTerm | Infinite:
    with metered():
        (limit,) = Limit([], digits=digits).answer(run.objective(n).expression()).values
    assert not isinstance(limit, Algebraic), "only the long run can be irrational"
    return limit


def _enclosed(run: Recursion, n: int) -> Enclosure:
    limit = _limit(run, n, DIGITS)
    assert isinstance(limit, Enclosure), "a probability does not diverge"
    return limit


def differing_rays(run: Recursion, n: int, count: int, seed: object, digits: int | None) -> Rays:
    """Try random rays until two enclosures are disjoint. Report exact limits if affordable."""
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

    def reported(along: Recursion) -> SeriesTerm | Infinite:
        try:
            return _limit(along, n, digits)
        except TooLarge:
            return _limit(along, n, DIGITS)

    return Rays(n, tuple(x.task for x in chosen), tuple(map(reported, [run, *chosen])))


@dataclass(frozen=True, repr=False)
class Continuity(Explanation):
    """J_n along one path. With free parameters, the limit and the value are functions of them.

    `vanishing` maps each command whose denominator is zero at the point, but not close to it, to
    the first iterate that falls back there. `policy_parts` and `objective_parts` are the first
    iterates whose limit is not their value, or None if there is none up to `last`. That is n, or
    in the long run an iterate by which the zeros of the policy have settled.
    """

    n: float
    path: str
    answers: tuple[Side, Side]
    jumps: bool
    vanishing: Mapping[Command, int]
    policy_parts: int | None
    objective_parts: int | None
    last: int
    is_default: bool = True

    @property
    def limit(self) -> Exact | Enclosure:
        """The limit of J_n along the path."""
        return to_sympy(self.answers[0])

    @property
    def value(self) -> Exact | Enclosure:
        """J_n at the point itself."""
        return to_sympy(self.answers[1])

    def headline(self) -> str:
        return f"J_{self.n} {'jumps' if self.jumps else 'does not jump'} {self.path}"

    def _names(self) -> list[str]:
        return ["limit", "value"]

    def reasons(self) -> list[str]:
        if not self.vanishing:
            return ["No denominator vanishes at the point alone."]
        lines = ["Denominators that vanish at the point, but not close to it:"]
        how = "falls back" if self.is_default else "falls back, or its rule divides 0 by 0"
        for command, k in [*self.vanishing.items()][:COMMANDS_SHOWN]:
            state, horizon, goal = map(text_of, command)
            lines.append(f"  state {state}, horizon {horizon}, goal {goal}: pi_{k} {how}")
        if (hidden := len(self.vanishing) - COMMANDS_SHOWN) > 0:
            lines.append(f"  and {hidden:,} more")
        for name, first in ("policy", self.policy_parts), ("objective", self.objective_parts):
            when = f"agree up to n = {self.last}" if first is None else f"first part at n = {first}"
            lines.append(f"The limit and the value of the {name} {when}.")
        return lines


def continuity(
    run: Recursion | Task,
    n: object,
    parameter: object = None,
    point: object = None,
    side: object = None,
    *,
    digits: int | None = None,
    rays: object = 40,
    seed: object = 0,
    values: Given = None,
    **named: object,
) -> Continuity | Rays:
    """Explain J_n of a recursion or a task close to a point, with the arguments of `limit`.

    The result has the `limit`, the `value`, whether J_n `jumps`, and the commands whose
    denominators are `vanishing`. For a kernel without parameters, so many `rays` are drawn from
    `seed` and tried, for two with different `limits`. Along a parameter, n may be `oo`.

    >>> report = continuity(load("boundary-a"), 2)
    >>> report.jumps, report.limit, report.value
    (True, 9/19, 7/16)
    """
    run, n = recursion_of(run), iteration(n)
    limit = Limit([values, named], parameter, point, side)
    names_a_path = values or named or (parameter, point, side) != (None, None, None)
    # A parameter that is declared but unused moves nothing, and says nothing of the kernel.
    if run.algorithm.names or (run.parameters and names_a_path):
        return _LimitAndValue(run, limit).explained(n, digits)
    if names_a_path:
        raise InputError("the model has no parameter to move or to give a value to")
    if not isinstance(n, int):
        raise InputError("rays are tried at a finite n only; for the long run, give a parameter")
    return differing_rays(run, n, to_count(rays, "rays", 1), seed, digits)


class _LimitAndValue:
    """It compares quantities in the limit along a path with their values at its end, `point`."""

    def __init__(self, run: Recursion, limit: Limit) -> None:
        self.run, self.limit = run, limit
        self.path = limit.path(run.objective(0).expression())
        approach = self.path.approach
        arrived: Values = {approach.name: to_function(approach.point)}
        try:
            self.point = {
                **arrived,
                **{k: x.substitute(arrived) for k, x in self.path.values.items()},
            }
        except ZeroDivisionError:
            raise InputError(f"a value divides by zero at the end of {brief(approach)}") from None

    def both(
        self, expression: Expression, digits: int | None
    ) -> tuple[list[tuple[Side, Side]], str]:
        """Give the limit and the value of each root, and the words that say which limit it is."""
        given = [self.point]
        if digits is not None:
            at: Request[Side] = Enclose(given, digits)
        else:
            at = Formula(given) if self.path.free else At(given)
        with metered():
            limits = replace(self.limit, digits=digits).answer(expression)
        with metered():
            return list(zip(limits.values, at.answer(expression).values)), limits.question

    def differ(self, expression: Expression) -> bool:
        if not self.path.free and any(_are_apart(*x) for x in self.both(expression, GLANCE)[0]):
            return True
        try:
            return any(_function(x) != _function(y) for x, y in self.both(expression, None)[0])
        except Refusal:
            if self.path.free or not has_long_run(expression):
                raise
            raise Undecided(
                f"the long run's limit {self.path} agrees with its value to {GLANCE} digits, and "
                "their exact values are out of reach. That is not a proof of continuity"
            ) from None

    def vanishing(self, n: int) -> tuple[list[Triple], dict[Triple, int]]:
        """List the commands that occur near the point, and when each divides by 0 at it alone."""
        points = self.path.values, self.point
        near, there = (supports(values).recent(self.run.iterates) for values in points)
        triples, first_zero = sorted(near.orbit.commands.triples), dict[Triple, int]()
        for k in range(1, n + 1):
            marks = zip(near[k].fallbacks(triples), there[k].fallbacks(triples))
            zeros = zip(near[k].singular(triples), there[k].singular(triples))
            for triple, (close, at_point), (shared, divisions) in zip(triples, marks, zeros):
                if at_point > close or divisions - shared:
                    first_zero.setdefault(triple, k)
        return triples, first_zero

    def settled(self) -> int:
        """Give an iterate by which the zeros have recurred, close to the point and at it."""
        ends = self.path.values, self.point
        return max(sum(supports(x).recent(self.run.iterates).orbit.cycle()) for x in ends) + 1

    def explained(self, n: float, digits: int | None) -> Continuity:
        run = self.run
        (answers,), path = self.both(run.objective(n).expression(), digits)
        last = n if isinstance(n, int) else self.settled()
        triples, vanishing = self.vanishing(last)
        actions = range(len(run.task.actions))

        def policy(k: int) -> Expression:
            source = Source(run.iterates, "policy", k)
            return Expression([leaf(source, (*x, a)) for x in triples for a in actions])

        def objective(k: float) -> Expression:
            return run.objective(k).expression()

        def first(expression: Callable[[int], Expression], start: int | None) -> int | None:
            for k in range(last + 1 if start is None else start, last + 1):
                report_progress("comparing", k, last)
                if self.differ(expression(k)):
                    return k
            return None

        # Until a denominator vanishes, every iterate is a composition of continuous functions.
        policy_parts = first(policy, min(vanishing.values(), default=None))
        objective_parts = first(objective, policy_parts)
        jumps = (objective_parts is not None or n != last) and self.differ(objective(n))
        commands = ByCommand((run.task.coordinates.command(x), k) for x, k in vanishing.items())
        return Continuity(
            n,
            path,
            answers,
            jumps,
            # It is typed for any key that spells a command, and holds commands.
            cast("Mapping[Command, int]", commands),
            policy_parts,
            objective_parts,
            last,
            run.algorithm.rule.is_default,
        )


def _are_apart(x: Side, y: Side) -> bool:
    return isinstance(x, Enclosure) and isinstance(y, Enclosure) and x.is_apart_from(y)


def _function(answer: object) -> RationalFunction | Algebraic:
    if isinstance(answer, Algebraic):
        return answer
    return answer.pieces[0] if isinstance(answer, Piecewise) else to_function(answer)
