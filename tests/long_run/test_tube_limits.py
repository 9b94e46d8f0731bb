"""One-sided limits of the long run, against the proofs at points close by."""

import random

import numpy as np
import pytest
from flint import arb, fmpq
from random_tasks import random_algorithm, random_run

from symudrl import MDP, InputError, Recursion, Refusal, Task, alpha, load, oo, prove
from symudrl.evaluation.tube_limits import fixed_point
from symudrl.long_run.search.floats import Newton
from symudrl.long_run.tubes import orbits
from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.taylor import Models

NORMALISED = "policy*counts/marginal"
NEAR = fmpq(1, 10**14)


def agrees(quantity, point, side):
    """The long run moves by O(distance), so it is within 10^-9 of its limit so close by."""
    limit = quantity.limit("alpha", point, "+" if side > 0 else "-", digits=12)
    nearby = quantity.enclose(alpha=point + side * NEAR, digits=12, budget=0.05)
    return abs(limit.ends[0] - nearby.ends[0]) < fmpq(1, 10**9)


def test_the_limit_is_not_the_value(monkeypatch):
    # At horizon 1, the exact limit would answer first.
    monkeypatch.setattr("symudrl.evaluation.limits.has_pieces", lambda *_: False)
    J = Recursion(load("boundary-a"), epsilon="1/10").objective(oo)
    assert str(J.limit(digits=20)).startswith("[0.469742965145337114360,")
    assert str(J.enclose(alpha=0, digits=20)).startswith("[0.42963381929681124924")
    assert J.limit(digits=300) in J.limit(digits=20)


@pytest.mark.parametrize(
    ("model", "options", "point", "side"),
    [
        ("cycle", {"epsilon": "1/10"}, 0, 1),
        ("cycle", {"epsilon": "1/10"}, fmpq(1, 3), -1),
        ("boundary-a", {"rule": NORMALISED}, 0, 1),
        ("boundary-a", {"rule": "counts**2", "epsilon": "1/10 + alpha/2"}, 1, -1),
    ],
)
def test_either_side_of_any_point_under_any_rule(model, options, point, side):
    assert agrees(Recursion(load(model), **options).objective(oo), point, side)


@pytest.mark.slow
@pytest.mark.parametrize("make", [random_run, random_algorithm])
def test_random_limits_agree_with_points_close_by(make, monkeypatch):
    monkeypatch.setattr(orbits, "MOST_STEPS", 100)
    shown = 0
    for seed in range(14):
        rng, run = random.Random(seed), make(seed)
        quantity = run.objective(oo) + rng.choice([*run.visits(oo).values()]) + alpha
        try:
            assert agrees(quantity, *rng.choice([(0, 1), (1, -1), (fmpq(1, 2), 1)])), seed
            shown += 1
        except (Refusal, InputError):
            continue
    assert shown >= 6


def test_orders_and_finite_iterates_combine():
    run = Recursion(load("boundary-a"), epsilon="1/10", rule="counts**2")
    J = run.objective
    assert (J(oo) / alpha).limit(digits=3) == oo
    assert agrees(J(oo) - J(2) * J(1), 0, 1)
    with pytest.raises(Refusal, match="cannot be told from 0"):
        ((J(oo) - J(oo) * 1) / alpha).limit(digits=3)
    with pytest.raises(Refusal, match="`limit` with `digits`"):
        J(oo).limit()


@pytest.mark.parametrize("buffer", [0, "1/2"])
def test_refusals_point_to_tubes_only_where_those_can_answer(buffer):
    plain, run = (Recursion(load("cycle"), epsilon="1/10", buffer=x) for x in (0, buffer))
    for J in run.objective(oo), plain.objective(oo) - run.objective(oo):
        for question in (J > 0).where, J.series, J.limit:
            with pytest.raises(Refusal, match="`enclose` at a point") as refusal:
                question()
            for advice in "`prove`", "`limit` with `digits`":
                assert (advice in str(refusal.value)) == (not buffer)


def test_premises_are_refused_at_horizon_one_too():
    text = prove(Recursion(load("bandit")).objective(oo) >= "1/2", premises="alpha <= 1/4").text
    assert "At no horizon" in text and "horizon 1" not in text


def test_limits_that_do_not_commute_are_refused():
    """Each π_n tends to 1/2 with alpha, but at each alpha to 1 with n."""
    mdp = MDP({"s": {a: {"t": 1} for a in "ab"}}, terminal=["t"], parameters={"alpha": [0, "1/4"]})
    task = Task(mdp, 1, commands=[("s", 1, "t")])
    run = Recursion(task, initial={"a": "1/2 + alpha", "b": "1/2 - alpha"}, rule="counts**2")
    assert "1/2" in run.policy(9, "s", 1, "t", "a").limit(digits=9)
    entry = run.policy(oo, "s", 1, "t", "a")
    assert 1 in entry.enclose(alpha="1e-6") and 1 in entry.limit(point="1/8", digits=30)
    with pytest.raises(Refusal, match="no tube reaches the point"):
        entry.limit(digits=3)


def test_a_poor_guess_gives_no_wrong_digits(monkeypatch):
    monkeypatch.setattr(Newton, "refined", lambda self, centre, bits: centre)
    with pytest.raises(Refusal):
        Recursion(load("boundary-a"), epsilon="1/10", rule="counts**2").objective(oo).limit(
            digits=20
        )


def test_a_fixed_point_outside_the_trap_is_not_taken():
    def square(point, number):
        return [point[0] * point[0]]

    trap = Models.of(np.array([[[0.0], [0.5]]]), np.zeros(1))
    assert fixed_point(square, trap, [fmpq(1, 10**9)])[0].contains(arb(0))
    with pytest.raises(Imprecise):
        fixed_point(square, trap, [fmpq(1)])
