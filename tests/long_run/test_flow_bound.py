"""The flow lemma, the bound that follows from it, and the long run at a deterministic kernel."""

from fractions import Fraction

import pytest
from sympy import Rational

from symudrl import MDP, Family, Recursion, Refusal, Task, Undecided, alpha, bounds, load, oo
from symudrl.long_run import flow
from symudrl.long_run.problem import Problem
from symudrl.numbers.parsing import to_function

FAMILY = Family(epsilon=[0, 0, "1/50"], noise=["1/100", "1/1000", "1/20"], initial="any")


def instance(seed):
    return FAMILY.instance(FAMILY.sketch("flow", seed))


@pytest.mark.parametrize("seed", range(60))
def test_the_lemma_with_the_computed_constant(seed):
    i = instance(seed).replace(epsilon=0, noise="1/3")
    point, base = {"alpha": i.noise}, i.base.task
    updated = Recursion(base, initial=i.run.policy(1).at(point))
    problem = Problem(i.run.algorithm, {"alpha": to_function(i.noise)}, True)
    strays = flow._Flow(problem, lambda s, a: next(iter(base.mdp.kernel[s][a]))).strays
    for k, goal in enumerate(base.goals):
        lost = sum(
            Rational(str(p)) * i.run.value(0, *x).at(point) * (1 - updated.value(0, *x).at())
            for x, p in base.commands.items()
            if x.goal == goal
        )
        assert lost <= Rational(str(strays(k)))


def test_the_bound_is_below_late_iterates():
    applied = close = 0
    for i in map(instance, range(100, 190)):
        if (found := bounds(i.run, alpha=i.noise).flow).applies:
            late = min(i.run.objective(n).enclose(alpha=i.noise).upper for n in (60, 40, 20))
            assert found["objective"] <= late
            applied, close = applied + 1, close + bool(found["objective"] > late * Fraction(9, 10))
    assert applied > 40 and close > 20


def test_known_bounds():
    run = Recursion(load("odt-grid-tied"), "trailing")
    found = [bounds(run, alpha=x, digits=3).flow["objective"] for x in ("1/1000", "1/100", "1/10")]
    assert found == [Rational(x) for x in ("0.994", "0.947", "0.537")]


def test_undecided_answers_use_it():
    J = Recursion(load("grid")).objective(oo)
    assert J.accumulation(alpha="1/10000", budget=0.05).lower > Rational(3, 4)
    with pytest.raises(Undecided, match=r"lie in \[0\.75"):
        J.enclose(alpha="1/10000", budget=0.05)


def test_the_limit_at_a_deterministic_kernel():
    run = Recursion(load("grid"), epsilon=alpha**2)
    assert run.objective(oo).limit() == Rational(97, 128)
    assert "97/128" in run.objective(oo).limit(digits=9)
    assert (run.objective(oo) - run.objective(0)).limit() > 0
    with pytest.raises(Refusal):
        ((run.objective(oo) - "97/128") / alpha).limit()


def trapped():
    rows = {"s": {"a": {"win": 1}, "b": {"lose": "1 - alpha", "win": "alpha"}}}
    return Task(MDP(rows, ["win", "lose"]), 1, commands=[("s", 1, "win")], initial={"b": 1})


@pytest.mark.parametrize(
    ("run", "premise"),
    [
        (Recursion(load("boundary-a")), "deterministic at the point"),
        (Recursion(load("bandit"), epsilon="1/10"), "ε to be 0"),
        (Recursion(load("bandit"), epsilon="e"), "a value for e"),
        (Recursion(load("bandit"), rule="counts**2"), "no other rule"),
        (Recursion(load("cycle"), ignore_horizon=True), "sees the horizon"),
        (Recursion(trapped()), "π_0 to have a chance"),
    ],
)
def test_the_limit_refuses_where_a_premise_fails(run, premise, monkeypatch):
    # At horizon 1, the exact limit would answer first.
    monkeypatch.setattr("symudrl.evaluation.limits.has_pieces", lambda *_: False)
    with pytest.raises(Refusal, match=premise):
        run.objective(oo).limit()


@pytest.mark.parametrize(("segments", "limit"), [("all", 0), ("trailing", 0), ("diagonal", 1)])
def test_the_starved_branch(segments, limit):
    choice = Recursion(load("starved-branch"), segments).policy(oo, "ledge", 1, "win", "a")
    assert 1 in choice.enclose(alpha=0)
    assert limit in choice.enclose(alpha="1/10")
