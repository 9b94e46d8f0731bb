"""Prove relations between quantities at a point, on an interval, or on a box of parameters."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from operator import attrgetter

from symudrl.errors import InputError, Refusal, Undecided, brief, brief_repr, place
from symudrl.evaluation.comparisons import at_point, cut, sign_chart
from symudrl.evaluation.evaluators import free_names
from symudrl.evaluation.exclusions import vanishing_points
from symudrl.evaluation.expression import Expression, constant, has_long_run
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.box import Box, as_values
from symudrl.numbers.functions import Values
from symudrl.provers import verdicts
from symudrl.provers.boxes import guesses
from symudrl.provers.boxes.prover import BoxProver
from symudrl.provers.evidence import Evidence
from symudrl.provers.failures import (
    AT_A_POINT,
    Failure,
    first_failure,
    long_run_recheck,
    long_run_trust,
    relations_in,
    with_value,
)
from symudrl.provers.rechecks import spot_checks
from symudrl.provers.scopes import Scope
from symudrl.provers.statements import read_ranges, read_statement
from symudrl.provers.supports import support_expression
from symudrl.provers.verdicts import FLINT, Z3, written_proof
from symudrl.queries.relations import Relation
from symudrl.results.regions import Region, Span, number_text
from symudrl.runtime.budget import meter, metered
from symudrl.sweeps.workers import Cluster, Workers

# The share of the budget that a formula gets before the range is cut into pieces.
FORMULA_FIRST = 0.1
BY_FORMULA, BY_PIECES = "root isolation", "subdivision"
IN_A_GAP = "Leave that out with `on`, or ask at single points, where `prove` uses more digits."
LONG_RUN_ON_A_RANGE = "Narrow the ranges with `on`, or give values to some parameters."
LONG_RUN_AT_A_POINT = "Try a finite n, or bound each side with `accumulation`."
LONG_RUN_WITH_PREMISES = "At no horizon is the long run proved under `premises`; leave them out."
BY_SUPPORTS = "following the supports until they repeat"

A_PREMISE = 'a relation such as "a + b <= 1"'
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def prove(
    relations: Relation | Iterable[object],
    on: object = None,
    *,
    premises: object = (),
    label: str = "",
    executor: Executor | Cluster | None = None,
    jobs: int | None = None,
    values: Given = None,
    budget: float | None = None,
    **named: object,
) -> Evidence:
    """Decide a relation, or a list of them, for all values of the free parameters, ends included.

    `on` narrows their ranges, as in {"alpha": "(0, 1/2]"}; for one parameter, the range alone will
    do. `premises` are relations, or text such as "a + b <= 1", that the points must meet. Other
    parameters get values by name, or in `values`; if none is left free, the relations are decided
    at that point. `label` opens the text, and `budget` allows so many times the usual work.

    Where one parameter is free and the formula is long, or n is `oo`, the range is cut into pieces.
    They go to `jobs` processes or to an `executor`, if one is given.

    Gives `Evidence` that is proved, refuted or undecided. A refutation has a witness, and the naive
    implementation has confirmed it.

    >>> J = Recursion(load("bandit")).objective
    >>> prove(J(1) >= J(0), on="[0, 1/2]")
    proved: J_1 >= J_0, for every alpha in [0, 1/2], by root isolation.
    >>> prove(J(1) > J(0)).witness.point
    {'alpha': 1/2}
    >>> J = Recursion(generic_task(states=2, actions=2, horizon=1)).objective
    >>> prove(J(2) >= J(1)).verdict
    <Verdict.REFUTED: 'refuted'>
    """
    listed, workers = relations_in(relations), Workers(executor, jobs)
    if not listed:
        raise InputError("there is no relation to prove")
    expression = Expression([relation.difference for relation in listed])
    assumed = _read_premises(premises, expression.box)
    whole = Expression([x.difference for x in (*listed, *assumed)]) if assumed else expression
    listed, assumed = ([_within(x, whole.box) for x in group] for group in (listed, assumed))
    fixed = assignment(whole.box, values, named)
    names = free_names(whole.names, fixed)
    # Relations that use no parameter may still declare one, which a range can then be for.
    unfixed = whole.box.without(fixed)
    narrowed = read_ranges(on, whole.box, names or unfixed, fixed)
    ranges = {x: narrowed.get(x) or Span.read(None, ends) for x, ends in unfixed.items()}
    goal = _Goal(listed, assumed, fixed, {name: ranges[name] for name in names})
    idle = {name: span for name, span in ranges.items() if name not in names}

    def attempt() -> Evidence:
        with metered(budget):
            if assumed or len(names) > 1:
                return _on_a_box(goal, idle)
            return _on_a_span(goal, workers) if names else _at_a_point(goal)

    for_long_run = LONG_RUN_ON_A_RANGE if names else LONG_RUN_AT_A_POINT
    for_long_run = LONG_RUN_WITH_PREMISES if assumed else for_long_run
    next_step = for_long_run if has_long_run(whole) else ""
    return verdicts.decide(attempt, str(goal), label, prover="prove", next_step=next_step)


@dataclass(frozen=True)
class _Goal:
    """The relations, for the points of the `spans` that meet the premises, at these `values`."""

    relations: Sequence[Relation]
    premises: Sequence[Relation]
    values: Values
    spans: dict[str, Span]

    def __str__(self) -> str:
        first, *others = self.relations
        return f"{first} and {len(others)} more" if others else str(first)

    def proof(self, method: str, *trusts: str) -> Evidence:
        ranges = {name: str(span) for name, span in self.spans.items()}
        values = {name: brief(value) for name, value in self.values.items()}
        scope = Scope(ranges, values, tuple(premise.text for premise in self.premises))
        expression = Expression([x.difference for x in (*self.relations, *self.premises)])
        if any(relation.every_n for relation in self.relations):
            trusts += (written_proof("boxes"),)
        rechecks = spot_checks(self.relations, self.values, self.spans, self.premises)
        if BY_FORMULA in method and has_long_run(expression):
            trusts += (written_proof("horizon-one"),)
            ((name, span),) = self.spans.items()
            inside = at_point(self.values, name, span.sample())
            rechecks = chain(rechecks, (long_run_recheck(x, inside) for x in self.relations))
        return verdicts.proof(
            ", ".join(filter(None, [str(self), str(scope), f"by {method}."])),
            method=method,
            trusts=[FLINT, *trusts, *long_run_trust(expression)],
            scope=scope,
            rechecks=rechecks,
        )


def _within(relation: Relation, box: Box) -> Relation:
    """Give the relation the common box, so that alone it still knows every parameter's range."""
    if relation.difference.box == box:
        return relation
    left, right = (replace(side, box=box) for side in (relation.left, relation.right))
    return replace(relation, left=left, right=right)


def _read_premises(given: object, box: Box) -> list[Relation]:
    """Read relations, text such as "0 < a <= b", SymPy's relations, or nested lists of them."""
    with place("premises"):
        premises = [*_premises_in(given)]
        for premise in premises:
            # A recursion declares its own parameters. Any other new name is likely a slip.
            box &= premise.difference.box
        for premise in premises:
            if premise.every_n:
                raise InputError(f"{brief(premise.text)} is for every n, which a premise cannot be")
            for name in sorted(Expression([premise.difference]).names):
                box.name(name)
    return premises


def _premises_in(given: object) -> Iterator[Relation]:
    kinds: tuple[type[object], ...] = (Relation, str)
    # Whoever holds a relation of SymPy's has imported it, which otherwise takes half a second.
    if sympy := sys.modules.get("sympy"):
        kinds += (sympy.Rel,)
    for premise in read_statement(given, kinds, A_PREMISE, reads_floats=True):
        if isinstance(premise, Relation):
            yield premise
        elif not isinstance(premise, str):
            yield _premise(*attrgetter("lhs", "rel_op", "rhs")(premise))
        elif len(parts := re.split(r"([<>=!]=|[<>])", premise)) > 1:
            sides = pairwise(part.strip() for part in parts[::2])
            yield from (_premise(x, symbol, y) for (x, y), symbol in zip(sides, parts[1::2]))
        else:
            raise InputError(f"expected {A_PREMISE}, not {brief_repr(premise)}")


def _premise(left: object, symbol: str, right: object) -> Relation:
    sides = constant(left), constant(right)
    texts = [brief(text if x.cancelled else x.function) for x, text in zip(sides, (left, right))]
    return Relation(sides[0], symbol, sides[1], f" {symbol} ".join(texts))


def _method(relations: Sequence[Relation], usual: str) -> str:
    methods = {BY_SUPPORTS if x.every_n else usual for x in relations}
    return " and ".join(sorted(methods))


def _at_a_point(goal: _Goal) -> Evidence:
    method = _method(goal.relations, AT_A_POINT)
    if failure := first_failure(goal.relations, goal.values):
        return failure.refutation(method)
    return goal.proof(method, written_proof("error-bounds"))


def _by_formula(
    relations: Sequence[Relation], values: Values, name: str, span: Span, share: float
) -> Evidence | list[Relation]:
    """Give a refutation, or else the relations that this share of the budget does not decide."""
    too_long = []
    for relation in relations:
        try:
            with metered(share * meter().budget):
                chart = list(sign_chart(Expression([relation.difference]), values, name, span))
        except Refusal:
            too_long.append(relation)
            continue
        if failing := [(cell.sample(), sign) for cell, sign in chart if not relation.admits(sign)]:
            point, sign = min(failing, key=lambda x: (not x[0].is_rational, x[0].low.height_bits()))
            region = Region(cell for cell, sign in chart if relation.admits(sign))
            holds = "It holds nowhere" if region.is_empty else f"It holds for {name} in {region}"
            failure = Failure(relation, *with_value(values, name, point), sign is None)
            return failure.refutation(BY_FORMULA, f"{holds}.", {"holds_on": str(region)})
    return too_long


def _on_a_span(goal: _Goal, workers: Workers) -> Evidence:
    """Try formulas on a share of the budget, and follow the supports for relations about every n.

    Subdivide for what is left, and give formulas the whole budget if gaps remain.
    """
    ((name, span),), values = goal.spans.items(), goal.values
    at_fixed_n = [x for x in goal.relations if not x.every_n]
    if isinstance(too_long := _by_formula(at_fixed_n, values, name, span, FORMULA_FIRST), Evidence):
        return too_long
    if for_every_n := [relation for relation in goal.relations if relation.every_n]:
        # Supports change only where an input, a constant or a divisor vanishes.
        within = Box({name: (span.low.low, span.high.high)})
        zeros = vanishing_points(support_expression(for_every_n, values, within), values)
        for point in (cell.sample() for cell in cut(span, zeros)):
            with place(f"at {name} = {number_text(point)}"):
                failure = first_failure(for_every_n, *with_value(values, name, point), within)
            if failure:
                return failure.refutation(BY_SUPPORTS)
    sources = Expression([x.difference for x in too_long]).sources
    options = (x.iterates.algorithm.beyond_one_map for x in sources if x.n is not None)
    if option := next(filter(None, options), None):
        if isinstance(too_long := _by_formula(too_long, values, name, span, 1), Evidence):
            return too_long
        if too_long:
            raise Undecided(
                f"no formula is within reach, and a range cannot be cut into pieces with {option}; "
                "ask at points"
            )
    if too_long:
        # NumPy takes a while to load.
        from symudrl.provers.intervals.cover import Cover

        cover = Cover(too_long, values, name, span, workers)
        if cover.failure:
            return cover.failure.refutation(BY_PIECES)
        if not cover.gaps:
            method = (
                BY_PIECES if len(too_long) == len(at_fixed_n) else f"{BY_FORMULA} and {BY_PIECES}"
            )
            pages = written_proof("intervals"), written_proof("error-bounds")
            return goal.proof(_method(goal.relations, method), *pages)
        if isinstance(still_open := _by_formula(too_long, values, name, span, 1), Evidence):
            return still_open
        if still_open:
            gaps = cover.undecided()
            rest = "" if gaps == Region([span]) else f" It holds on the rest of {span}."
            text = f"{goal}: not decided for every {name}. {cover.reasons()}{rest}"
            return verdicts.undecided(text, {"undecided_on": str(gaps), "next_step": IN_A_GAP})
    return goal.proof(_method(goal.relations, BY_FORMULA))


def _on_a_box(goal: _Goal, idle: Mapping[str, Span]) -> Evidence:
    """Decide the goal on a box. `idle` parameters do not matter, and only complete a witness."""
    prover = BoxProver(goal.spans, goal.values, goal.premises, guesses)
    if goal.premises and not prover.has_a_point():
        assuming = " and ".join(x.text for x in goal.premises)
        raise InputError(f"no point of the box meets the premises of {goal}: {assuming}")
    if failure := prover.failure(goal.relations):
        for premise in goal.premises:
            # The naive implementation confirms a premise by confirming that its opposite fails.
            opposite = replace(premise, symbol=OPPOSITES[premise.symbol])
            Failure(opposite, failure.values, failure.irrational).confirm()
        rest = as_values({name: span.sample().low for name, span in idle.items()})
        return replace(failure, idle=rest).refutation("a search of the box")
    solvers = [Z3] if prover.inequalities.has_asked_z3 else []
    return goal.proof(", and by ".join(sorted(prover.methods)), *solvers, written_proof("boxes"))
