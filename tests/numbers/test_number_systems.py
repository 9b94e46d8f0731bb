"""Every number system against the trajectory enumerator, and against the others."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
from flint import fmpq
from random_tasks import (
    SEGMENTS,
    dense_task,
    everything,
    optimal,
    random_algorithm,
    random_run,
    together,
)

from symudrl import MDP, InputError, Recursion, Task, alpha, load
from symudrl.evaluation import costs, precision, recheck
from symudrl.evaluation.exclusions import exclusions
from symudrl.evaluation.germs import InfinitesimalEvaluator, LeadingEvaluator
from symudrl.evaluation.limits import Limit, Series
from symudrl.evaluation.requests import At, Enclose, Formula
from symudrl.numbers.parsing import to_function
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import value_at
from symudrl.numbers.systems import rationals
from symudrl.numbers.systems.germs import Germs
from symudrl.numbers.systems.rationals import Rationals

SIDES = [(0, "+"), (0, "+"), (1, "-"), ("1/2", "-"), ("1/2", "+")]
POINTS = ["0", "1/3", "1/2", "1"]


def enumerated(expression, point):
    naive = recheck.Naive(Fraction, {"alpha": Fraction(point)}, max)
    return [fmpq(x.numerator, x.denominator) for x in expression.evaluate(naive)]


@pytest.mark.parametrize("seed", range(90))
def test_fractions_balls_and_supports_match_the_enumerator(seed):
    run, point = random_run(seed), POINTS[seed % 4]
    expression = together([x for n in range(3) for x in everything(run, n)] + optimal(run))
    expected = enumerated(expression, point)
    assert At([{"alpha": point}]).answer(expression).values == expected
    boxes = Enclose([{"alpha": point}], 25).answer(expression).values
    assert all(x in box for x, box in zip(expected, boxes, strict=True))
    assert all(box.ends[1] - box.ends[0] <= fmpq(1, 10**25) for box in boxes)
    table = run.denominator(1)
    unseen = {x for x, d in zip(table, enumerated(table.expression(), point)) if d == 0}
    assert run.fallback(2, alpha=point) == unseen
    assert {key[:3] for key in run.policy(2).enclose(alpha=point).fallback} == unseen


@pytest.mark.parametrize("seed", range(30))
def test_the_counts_are_those_of_listed_trajectories(seed):
    run, point, counts = random_run(seed), POINTS[seed % 4], Counter()
    goal_of = run.task.goal_map
    for states, actions, goal, probability in run.trajectories(1, alpha=point):
        for begin, end in combinations(range(len(states)), 2):
            is_trailing = end == len(actions)
            kept = [True, is_trailing, is_trailing and goal_of[states[end]] == goal]
            if kept[SEGMENTS.index(run.segments)]:
                counts[states[begin], end - begin, goal_of[states[end]], actions[begin]] += (
                    probability
                )
    assert {key: x for key, x in run.numerator(1).at(alpha=point).items() if x} == counts


@pytest.mark.parametrize("seed", range(100, 145))
def test_formulas_match_the_enumerator_off_their_excluded_points(seed):
    run = random_run(seed)
    expression = together(everything(run, 1) + run.policy(2).values() + optimal(run))
    formulas = Formula([]).answer(expression).values
    excluded = exclusions(expression, []).points
    for point in POINTS:
        x = Algebraic.of(fmpq(point))
        if x not in excluded:
            values = [value_at(formula.right_of(x), {"alpha": x.low}) for formula in formulas]
            assert values == enumerated(expression, point)
    assert Algebraic.of(fmpq(1, 3)) not in excluded


@pytest.mark.parametrize("seed", range(200, 245))
def test_limits_and_series_are_those_of_the_formula(seed):
    run = random_run(seed, longest=2)
    point, side = SIDES[seed % 5]
    expression = together(everything(run, 2) + optimal(run))
    request = Limit([], "alpha", point, side)
    approach = request.path(expression).approach
    nearby = Algebraic.of(approach.point + fmpq(approach.side, 10**30))
    germs = Germs({}, approach, 3, Rationals({}), None)
    expected = [germs.embed(f.right_of(nearby)) for f in Formula([]).answer(expression).values]
    limits = [germ.coefficient(0) for germ in expected]
    assert request.answer(expression).values == limits
    boxes = Limit([], "alpha", point, side, 20).answer(expression).values
    assert all(x in box for x, box in zip(limits, boxes, strict=True))
    found = Series([], "alpha", point, side, None, 3).answer(expression).values
    for series, germ in zip(found, expected, strict=True):
        assert series.coefficients == {k: germ.coefficient(k) * approach.side**k for k in range(3)}


@pytest.mark.parametrize("seed", range(300, 312))
def test_limits_match_the_enumerator_over_sympy(seed):
    run = random_run(seed, longest=2)
    expression = together([*run.policy(1).values(), run.objective(1), run.optimal_objective()])
    request = Limit([])
    expected = recheck.limit(expression, request.path(expression))
    assert [*map(recheck.fraction, request.answer(expression).values)] == expected


@pytest.mark.parametrize("seed", range(400, 412))
def test_a_symbolic_epsilon_specialises(seed):
    task = random_run(seed, longest=2).task
    formulas = Formula([]).answer(Recursion(task, epsilon="e").policy(2).expression()).values
    point = {"alpha": to_function("1/3"), "e": to_function("1/5")}
    expected = enumerated(Recursion(task, epsilon="1/5").policy(2).expression(), "1/3")
    assert [f.pieces[0].substitute(point).rational() for f in formulas] == expected


@pytest.mark.parametrize("segments", ["all", "trailing", "diagonal"])
def test_batches_and_blocks_of_any_size_give_the_same_step(segments, monkeypatch):
    task = load("cycle").replace(horizon=4)
    expected = enumerated(Recursion(task, segments).policy(2).expression(), "1/3")
    monkeypatch.setattr("symudrl.numbers.systems.base.ENTRIES_IN_A_BATCH", 20)
    monkeypatch.setattr("symudrl.numbers.systems.patterns.BLOCK", 2)
    table = Recursion(task, segments).policy(2)
    assert table.at(alpha="1/3").answers == expected
    assert all(x in box for x, box in zip(expected, table.enclose(alpha="1/3").answers))


@pytest.fixture
def dense_products(monkeypatch):
    """The stacks that fractions have multiplied as matrices."""
    stacks, multiply = [], Rationals.dense_product
    monkeypatch.setattr(Rationals, "dense_product", lambda *x: stacks.append(x) or multiply(*x))
    return stacks


@pytest.mark.parametrize("seed", range(500, 524))
def test_fractions_in_blocks_match_the_enumerator(seed, dense_products, monkeypatch):
    for name in "TERMS_IN_A_JOB", "TERMS_IN_A_BLOCK", "TERMS_IN_AN_ENTRY", "DENSITY":
        monkeypatch.setattr(rationals, name, 0)
    monkeypatch.setattr("symudrl.numbers.systems.patterns.BLOCK", [1, 32][seed // 4 % 2])
    run, point = random_run(seed), POINTS[seed % 4]
    expression = together([*everything(run, 1), run.objective(2), *optimal(run)])
    assert At([{"alpha": point}]).answer(expression).values == enumerated(expression, point)
    assert dense_products


def test_only_large_dense_tasks_take_blocks(dense_products):
    Recursion(dense_task(3, 2)).objective(2).at()
    assert not dense_products
    objective = Recursion(dense_task(7, 2)).objective(1)
    assert [objective.at()] == enumerated(objective.expression(), 0)
    assert dense_products


@pytest.fixture
def in_limbs(monkeypatch):
    """Small tasks take the way of large ones."""

    def cheapest(expression, values, bits, failed, overhead):
        return None if "limbs" in failed else costs.LimbsEvaluator(values, bits // 64 + 2)

    monkeypatch.setattr(costs, "cheapest", cheapest)


@pytest.mark.parametrize("seed", range(600, 640))
def test_leading_terms_in_limbs_are_the_exact_ones(seed, in_limbs):
    run = random_run(seed, longest=2) if seed % 2 else random_algorithm(seed, 2, depth=1)
    expression, path = together(everything(run, 2)), ([], "alpha", *SIDES[seed % 5])
    try:
        exact = Limit(*path).answer(expression)
    except InputError:
        with pytest.raises(InputError, match="divides a positive weight by 0"):
            Limit(*path, 20).answer(expression)
        return
    boxes = Limit(*path, 20).answer(expression)
    assert isinstance(boxes.evaluator, InfinitesimalEvaluator)
    assert all(x in box for x, box in zip(exact.values, boxes.values, strict=True))
    # A limit of 0 hides the order and the coefficient.
    with precision.working_precision(boxes.evaluator.bits):
        for ours, germ in zip(*(expression.evaluate(x.evaluator) for x in (boxes, exact))):
            assert ours.order == germ.order
            assert all(ball.contains(x) for ball, x in zip(ours.terms, germ.terms, strict=True))


@pytest.mark.parametrize("seed", range(300, 306))
def test_leading_terms_in_limbs_match_the_enumerator(seed, in_limbs):
    run, request = random_run(seed, longest=2), Limit([], digits=20)
    expression = together([*run.policy(1).values(), run.objective(1)])
    expected = recheck.limit(expression, request.path(expression))
    assert all(x in box for x, box in zip(expected, request.answer(expression).values, strict=True))


@pytest.mark.parametrize(
    ("chance", "n", "evaluator"),
    [
        (Fraction(1, 4), 20, InfinitesimalEvaluator),
        (Fraction(1, 4), 31, LeadingEvaluator),
        (alpha / 2, 20, InfinitesimalEvaluator),
        (alpha / 2, 31, LeadingEvaluator),
    ],
)
def test_a_coefficient_is_never_taken_for_an_order(chance, n, evaluator, in_limbs):
    """The odds of the bad action are (2 · chance)^(2^(n+1) − 2), which is x itself near n = 31."""
    rows = {"good": {"won": "1/2", "lost": "1/2"}, "bad": {"won": chance, "lost": 1 - chance}}
    mdp = MDP({"start": rows}, ["won", "lost"], parameters={"alpha": [0, 1]})
    run = Recursion(Task(mdp, 1, commands=[("start", 1, "won")]), rule="counts**2")
    expression = run.policy(n, "start", 1, "won", "bad").expression()
    chosen = Limit([], "alpha", digits=10).answer(expression).evaluator
    (germ,) = expression.evaluate(chosen)
    assert type(chosen) is evaluator
    assert germ.order == (0 if isinstance(chance, Fraction) else 2 ** (n + 1) - 2)


def test_what_a_start_excludes_may_be_negative_at_the_point(in_limbs):
    runs = (Recursion(load("cycle"), initial=x) for x in (None, [{"excluded": ["2*alpha - 1"]}]))
    plain, excluding = (run.objective(2).limit(digits=10) for run in runs)
    assert plain == excluding
