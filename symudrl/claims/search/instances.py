"""Families of small tasks, each with a ray of kernels that starts at a base kernel λ_0."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

from symudrl.claims.search import sketches
from symudrl.claims.search.sketches import Sketch
from symudrl.errors import InputError, place, unknown
from symudrl.evaluation.recheck import fraction
from symudrl.models.commands import Command
from symudrl.models.labels import Label
from symudrl.models.mdp import MDP
from symudrl.models.reading import one_or_many
from symudrl.models.task import Task
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import to_count, to_function, to_rational
from symudrl.provers.failures import relations_in
from symudrl.queries.quantity import Quantity, kernel_distance
from symudrl.queries.recursion import Recursion
from symudrl.queries.relations import Relation
from symudrl.results.tables import CommandSet
from symudrl.runtime.plurals import counted
from symudrl.udrl.rules import read_rule


class Unmet(Exception):
    """An instance misses a premise, and so is no evidence."""


class Instance:
    """One task of a search, as its statement gets it.

    `run` is the recursion on `task`, with these `segments`, `epsilon` and `rule`. It has the
    parameter alpha, and relations are checked at alpha = `noise`.
    """

    def __init__(
        self, task: Task, segments: str, epsilon: object, noise: object, rule: object = "counts"
    ) -> None:
        self.task, self.segments, self.rule = task, segments, rule
        self.epsilon, self.noise = fraction(to_rational(epsilon)), fraction(to_rational(noise))
        self.run = Recursion(task, segments, epsilon, rule=rule)

    @cached_property
    def base(self) -> Recursion:
        """The same recursion on λ_0, the kernel at alpha = 0."""
        return Recursion(self.task.substitute(alpha=0), self.segments, self.epsilon, rule=self.rule)

    @cached_property
    def critical(self) -> CommandSet:
        """The critical states of λ_0."""
        return self.base.critical_states()

    def optimal(self, command: Sequence[Label]) -> tuple[Label, ...]:
        """O(command) under λ_0."""
        state, horizon, goal = command
        return self.base.optimal_actions(state, horizon, goal)

    def mass(self, n: int, command: Command) -> Quantity:
        """π_n(O(command) | command) along the ray."""
        return self.run.optimal_mass(n, *command, base=self.base.task)

    @cached_property
    def distance(self) -> Quantity:
        """δ between the ray and λ_0."""
        return kernel_distance(self.task, self.base.task)

    def require(self, premise: object) -> None:
        """Set this instance aside unless the premise holds.

        It is a truth value, or a relation, or a list or a generator of relations. Any other
        collection holds if it is not empty.
        """
        is_statement = isinstance(premise, Relation | Iterator) or (
            isinstance(premise, list | tuple) and any(isinstance(x, Relation) for x in premise)
        )
        if is_statement:
            premise = all(x.at(self.point([x])) for x in relations_in(premise))
        if not premise:
            raise Unmet

    def point(self, relations: Sequence[Relation]) -> dict[str, RationalFunction]:
        """The values at which these relations are checked."""
        nodes = [relation.difference for relation in relations]
        moves = any("alpha" in node.box or "alpha" in node.names for node in nodes)
        return {"alpha": to_function(self.noise)} if moves else {}

    def replace(self, **changes: object) -> Instance:
        """With other `segments`, `epsilon`, `noise` or `rule`, or other parts of the task."""
        segments, *others = [
            changes.pop(key, getattr(self, key)) for key in ("segments", "epsilon", "noise", "rule")
        ]
        return Instance(
            self.task.replace(**changes) if changes else self.task, str(segments), *others
        )

    def __repr__(self) -> str:
        task = self.task
        counts = {"state": task.states, "action": task.actions, "initial command": task.starts}
        sizes = ", ".join(counted(len(x), noun) for noun, x in counts.items())
        regularised = f", ε = {self.epsilon}" if self.epsilon else ""
        regularised += "" if self.run.algorithm.rule.is_default else f", the rule {self.run.rule}"
        return f"{sizes}, horizon {task.horizon}, {self.segments} segments{regularised}"


def _options(given: object) -> tuple[object, ...]:
    if not (options := tuple(one_or_many(given))):
        raise InputError("a family needs at least one choice for each of its parts")
    return options


def _sizes(given: object, name: str) -> tuple[int, ...]:
    sizes = tuple(to_count(size, name, 1) for size in _options(given))
    if max(sizes) > 20:
        raise InputError(f"a family's tasks are small: {name} is at most 20")
    return sizes


def _rates(given: object, name: str) -> tuple[Fraction, ...]:
    rates = tuple(fraction(to_rational(x)) for x in _options(given))
    if not all(0 <= rate <= 1 for rate in rates):
        raise InputError(f"{name} lies outside [0, 1]")
    return rates


@dataclass(frozen=True, init=False)
class Family:
    """The small tasks from which `search` draws, each with a ray of kernels from a base kernel.

    `states`, `actions`, `horizon`, `segments`, `epsilon` and `noise` (the α at which relations are
    checked) are each one value, or a list of values to draw from. `base` is "deterministic",
    "positive" or "any"; `initial` is "positive", "any" or "uniform". With `cover`, every critical
    state is also an initial command. `adjust` then turns each instance into one that meets further
    premises. `rule` is as for `Recursion`, but has no parameter.

    >>> Family(states=[2, 3], rule="(policy + update)/2").but(horizon=1).horizon
    (1,)
    """

    states: tuple[int, ...]
    actions: tuple[int, ...]
    horizon: tuple[int, ...]
    segments: tuple[str, ...]
    epsilon: tuple[Fraction, ...]
    noise: tuple[Fraction, ...]
    base: str
    initial: str
    cover: bool
    adjust: Callable[[Instance], Instance] | None
    rule: str

    def __init__(
        self,
        states: object = (2, 3, 3, 4),
        actions: object = (2, 2, 3),
        horizon: object = (1, 2, 2, 3),
        segments: object = ("all", "trailing", "diagonal"),
        epsilon: object = 0,
        noise: object = ("1/10", "1/100", "1/2"),
        base: str = "deterministic",
        initial: str = "positive",
        cover: bool = False,
        adjust: Callable[[Instance], Instance] | None = None,
        rule: object = "counts",
    ) -> None:
        for name, given, known in ("base", base, "deterministic"), ("initial", initial, "uniform"):
            if given not in (choices := [known, "positive", "any"]):
                raise unknown(f"kind of {name}", str(given), choices)
        with place("rule"):
            update, box = read_rule(rule, Box(), may_vary=True)
            if box:
                raise InputError(f"a search needs a number in place of {', '.join(box)}")
        vars(self).update(
            states=_sizes(states, "states"),
            actions=_sizes(actions, "actions"),
            horizon=_sizes(horizon, "horizon"),
            segments=tuple(map(str, _options(segments))),
            epsilon=_rates(epsilon, "epsilon"),
            noise=_rates(noise, "noise"),
            base=base,
            initial=initial,
            cover=cover,
            adjust=adjust,
            rule=str(update),
        )

    def but(self, **changes: object) -> Family:
        """The same family with other values for some of its arguments."""
        make: Callable[..., Family] = type(self)  # The fields are named as the arguments are.
        return make(**vars(self) | changes)

    def sketch(self, seed: object, index: int) -> Sketch:
        """The draw with this index under this seed, as plain data."""
        rng = random.Random(f"{seed}/{index}")
        states, actions, horizon = map(rng.choice, (self.states, self.actions, self.horizon))
        drawn = sketches.draw(rng, states, actions, horizon, self.base, self.initial)
        segments = self.segments[index % len(self.segments)]
        return replace(
            drawn, segments=segments, epsilon=rng.choice(self.epsilon), noise=rng.choice(self.noise)
        )

    def smaller(self, sketch: Sketch) -> Iterator[Sketch]:
        """Simpler sketches, no smaller than the family's least sizes."""
        first = {name: getattr(self, name)[0] for name in ("segments", "epsilon", "noise")}
        yield from (replace(sketch, **{k: v}) for k, v in first.items() if getattr(sketch, k) != v)
        least = min(self.states), min(self.actions), min(self.horizon)
        for x in sketches.smaller(sketch):
            if all(size >= k for size, k in zip((len(x.rows), len(x.rows[0]), x.horizon), least)):
                yield x

    def instance(self, sketch: Sketch) -> Instance:
        """The instance that a sketch describes."""
        built = _built(sketch, self.cover, self.rule)
        return self.adjust(built) if self.adjust else built


@lru_cache(maxsize=4096)
def _entry(start: Fraction, leak: Fraction, order: int) -> RationalFunction:
    share = to_function(f"alpha^{order}" if order else 0)
    return (ONE - share) * to_function(start) + share * to_function(leak)


def _shares(weights: Sequence[int]) -> list[Fraction]:
    return [Fraction(weight, sum(weights)) for weight in weights]


# Claims draw the same instances, and then share their orbits.
@lru_cache(maxsize=600)
def _built(sketch: Sketch, cover: bool, rule: str) -> Instance:
    weights = dict(sketch.commands)
    if cover:
        plain = _built(sketch, False, rule)
        weights = {
            (to_count(s, "a state"), h, to_count(g, "a goal")): 1 for s, h, g in plain.critical
        } | weights
        return plain.replace(commands=dict(zip(weights, _shares([*weights.values()]))))
    transitions = {
        state: {
            action: {
                t: _entry(p, q, row.order)
                for t, (p, q) in enumerate(zip(_shares(row.start), _shares(row.leak)))
            }
            for action, row in enumerate(rows)
        }
        for state, rows in enumerate(sketch.rows)
    }
    task = Task(
        MDP(transitions, parameters={"alpha": (0, 1)}),
        sketch.horizon,
        dict(enumerate(sketch.goals)),
        dict(zip(weights, _shares([*weights.values()]))),
        {triple: _shares(row) for triple, row in sketch.initial},
    )
    return Instance(task, sketch.segments, sketch.epsilon, sketch.noise, rule)
