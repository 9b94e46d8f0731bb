"""Limits in n: closed forms, long orbits of the recursion itself, and several fixed points."""

import json
from contextlib import suppress
from fractions import Fraction

import pytest
from random_tasks import everything, random_run, together

from symudrl import (
    MDP,
    Recursion,
    Refusal,
    Task,
    Undecided,
    Verdict,
    budget,
    certify,
    load,
    oo,
    prove,
    random_policy,
)
from symudrl.cli.main import main
from symudrl.evaluation.requests import Enclose
from symudrl.long_run.check import reduction

POINTS = ["1/3", "0", "1/10", "1/2", "1"]


def limit(model, noise, digits=30, **settings):
    return Recursion(load(model), **settings).objective(oo).enclose(alpha=noise, digits=digits)


@pytest.mark.parametrize(
    ("model", "noise", "settings", "value"),
    [
        ("bandit", "1/10", {}, "41/50"),
        ("bandit", "1/10", {"epsilon": "1/10"}, "197/250"),
        ("bandit", "1/10", {"initial": {0: "9/10", 1: "1/10"}}, "41/50"),
        ("bandit", "1/10", {"segments": "diagonal"}, "9/10"),
        ("bandit", "1/2", {}, "1/2"),
        ("cycle", "0", {}, "23/24"),
        ("cycle", "1/2", {}, "1/3"),
        ("cycle", "1/10", {"epsilon": 1}, "1/3"),
        ("odt-grid", "1/10", {"segments": "trailing"}, "0.6561"),
    ],
)
def test_closed_forms(model, noise, settings, value):
    box = limit(model, noise, **settings)
    assert value in box
    assert box.width <= Fraction(1, 10**30)


@pytest.mark.parametrize(
    ("model", "epsilon", "digits"),
    [
        ("cycle", 0, "0.71472922263578096602630320990"),
        ("cycle", "1/10", "0.67167766193621299362367058250"),
        ("grid", "1/10", "0.49316777834237984531425773145"),
    ],
)
def test_known_values(model, epsilon, digits):
    assert all(end.startswith(digits) for end in limit(model, "1/10", epsilon=epsilon).decimals)


def test_more_digits_refine_the_same_proof():
    J = Recursion(load("cycle")).objective(oo)
    coarse, fine = (J.enclose(alpha="1/100", digits=k) for k in (5, 400))
    assert fine in coarse
    assert fine.width <= Fraction(1, 10**400)


def is_near(run, point, n, bounds):
    """The slack is the orbit's own move since n/2, up to 1/1000, so no claimed rate widens it."""
    before, late = (
        Enclose([point], 20).answer(together(everything(run, k))).values for k in (n // 2, n)
    )
    for k, box in bounds.items():
        slack = 1e-15 + min(abs(late[k].lower - before[k].lower), 1e-3)
        if max(box.lower - late[k].upper, late[k].lower - box.upper) > slack:
            return False
    return True


@pytest.mark.parametrize("seed", range(120))
@pytest.mark.slow
def test_long_orbits_approach_the_limit_or_stay_within_the_bounds(seed, monkeypatch):
    """The orbit comes from the recursion's own step, which the proof does not use."""
    run, point = random_run(seed), {"alpha": POINTS[seed % 5]}
    if seed % 4 == 3:
        run = run.on(run.task, initial=run.algorithm.initial.given(), ignore_horizon=True)
    if seed % 7 == 0:
        monkeypatch.setattr(reduction, "FREE_STEPS", 0)
    bounds = {}
    with budget(0.003):
        for k, quantity in enumerate(everything(run, oo)):
            with suppress(Undecided):
                bounds[k] = quantity.accumulation(point, digits=20)
    assert any(box.width < 1e-15 for box in bounds.values())
    n = next((n for n in (250, 1000, 4000) if is_near(run, point, n, bounds)), None)
    assert n is not None
    shifted = {k: box + "1/400" for k, box in bounds.items()}
    assert not is_near(run, point, n, shifted)


def test_most_random_tasks_are_proved():
    methods = set()
    proved = 0
    for seed in range(60):
        try:
            methods.add(certify(random_run(seed), alpha=POINTS[seed % 5], budget=0.003).method)
            proved += 1
        except Undecided:
            pass
    assert proved >= 50
    assert methods >= {"repetition", "diagonal", "contraction"}


def test_each_start_gets_its_own_attracting_fixed_point():
    rows = {
        0: {0: {0: 1}, 1: {0: "1/2", 1: "1/2"}},
        1: {0: {0: "2/3", 1: "1/3"}, 1: {0: "3/4", 1: "1/4"}},
    }
    task = Task(MDP(rows), 2, commands=[(0, 2, 0)])
    for share, digits in ("1/100", "0.629842640"), ("99/100", "0.997011065"):
        run = Recursion(task, epsilon="1/500", initial={0: share, 1: f"1 - {share}"})
        assert certify(run).method == "contraction"
        box = run.objective(oo).enclose(digits=12)
        assert box.decimals[0].startswith(digits)
        assert not box.is_apart_from(run.objective(600).enclose(digits=12))


def test_a_start_on_a_repelling_fixed_point_stays_there():
    assert "1/2" in limit("bandit", "1/10", initial={0: 1})
    assert "41/50" in limit("bandit", "1/10", initial={0: "1 - 1e-30", 1: "1e-30"})


def test_a_symmetric_start_stays_on_a_saddle():
    rows = {
        0: {0: {1: 1}, 1: {2: 1}},
        1: {0: {0: "3/5", 2: "2/5"}, 1: {0: 1}},
        2: {0: {0: 1}, 1: {0: "3/5", 1: "2/5"}},
    }
    task = Task(MDP(rows), 3, commands=[(0, 3, 0)])
    on, near, nearer = (
        Recursion(task, epsilon="1/500", initial={0: f"1/2 + {d}", 1: f"1/2 - {d}"}).objective
        for d in (0, "1/10", "1e-40")
    )
    assert not on(oo).enclose(digits=9).is_apart_from(on(300).enclose(digits=9))
    assert on(oo).enclose().upper < 0.25 < 0.39 < near(oo).enclose().lower
    # This start takes 100,000 steps to leave, and no proof may put it on the saddle.
    assert nearer(oo).accumulation().upper > 0.39


def test_actions_with_equal_rows_are_merged():
    task = load("cycle")
    run = Recursion(task, initial=random_policy(task, 0))
    assert "1/3" in run.objective(oo).enclose(alpha="1/2")
    assert not certify(run, alpha="1/2").each_action
    with pytest.raises(Undecided):
        run.policy(oo, 0, 1, 0, 0).enclose(alpha="1/2", budget=0.01)


def test_values_on_a_deterministic_kernel_need_no_limit_of_the_policy():
    task = load("cycle")
    run = Recursion(task, initial=random_policy(task, 0))
    with budget(0.01):
        found = certify(run, alpha=0)
        assert (found.method, found.rate, "23/24" in found.objective) == ("box", None, True)
        assert 1 in run.value(oo, 0, 8, 1).enclose(alpha=0)


def test_the_diagonal_recursion_splits_its_ties():
    rows = {
        "s": {0: {"a": 1}, 1: {"b": 1}},
        "a": {0: {"win": 1}, 1: {"win": "1/2", "lose": "1/2"}},
        "b": {0: {"win": 1}, 1: {"win": "1/4", "lose": "3/4"}},
    }
    run = Recursion(Task(MDP(rows, ["win", "lose"]), 2, commands=[("s", 2, "win")]), "diagonal")
    split, late = (run.policy(n, "s", 2, "win", 0).enclose(digits=25) for n in (oo, 200))
    assert not split.is_apart_from(late)
    assert "3/5" not in split
    assert certify(run).rate == Fraction(1, 2)


def test_a_long_orbit_is_never_a_limit(capsys):
    line = "enclose grid -n inf --set alpha=1/10000 --budget 0.2 --json"
    assert main(line.split()) == 3
    report = json.loads(capsys.readouterr().out)
    assert set(report) == {"undecided", "liminf_at_least", "limsup_at_most"}
    late = Recursion(load("grid")).objective(30).enclose(alpha="1/10000")
    assert Fraction(report["liminf_at_least"]) < late.lower < Fraction(report["limsup_at_most"])
    J = Recursion(load("cycle")).objective(oo)
    for question in J.formula, J.series:
        with pytest.raises(Refusal, match="ask `enclose`"):
            question()


def test_a_refutation_at_the_limit_is_confirmed():
    J = Recursion(load("cycle")).objective
    assert prove(J(oo) > J(20), alpha="1/10").verdict is Verdict.PROVED
    assert prove(J(oo) < J(20), alpha="1/10").verdict is Verdict.REFUTED


def test_bounds_show_the_limit_or_why_there_is_none(capsys):
    assert main(["bounds", "cycle", "--set", "alpha=1/10", "--json"]) == 0
    _, long_run = json.loads(capsys.readouterr().out)["certified"]
    assert (long_run["iterate"], long_run["objective"]["lower"]) == ("oo", "0.7147292226357")
    assert main(["bounds", "grid", "--set", "alpha=1/10000", "--budget", "0.2"]) == 0
    assert "At n = oo, convergence is not proved" in capsys.readouterr().out


def test_an_orbit_that_is_faster_than_the_slowest_direction_is_followed_far_enough():
    rows = {0: {0: {0: "1/2", 1: "1/2"}, 1: {1: 1}}, 1: {0: {1: 1}, 1: {0: "1/2", 1: "1/2"}}}
    task = Task(MDP(rows), 2, commands=[(0, 2, 1), (0, 1, 1)])
    run = Recursion(task, "diagonal", "1/100")
    found = certify(run, digits=20)
    assert found.method == "contraction"
    assert not found.objective.is_apart_from(run.objective(400).enclose(digits=20))
