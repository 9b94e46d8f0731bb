"""Cancelled ratios, skew contraction, horizon 1 and midpoints, and forgeries of each."""

import json
from fractions import Fraction

import pytest
from flint import arb, fmpq, fmpq_mat
from forgeries import forged, saved
from long_run_tasks import AVOIDED, RACING, SEGMENT, SLOW, TIED, reduced, task

from symudrl import (
    InputError,
    Recursion,
    Rejected,
    certify,
    check_certificate,
    load,
    oo,
)
from symudrl.long_run.check.checker import Proof, check
from symudrl.long_run.check.horizon_one import likelihoods
from symudrl.long_run.check.skew import _overshoot
from symudrl.long_run.search.proposals import mixture
from symudrl.runtime.precision import working_precision


@pytest.mark.parametrize(
    ("model", "settings", "method", "chart"),
    [
        (AVOIDED, {}, "contraction", "cancelled"),
        (RACING, {}, "contraction", "cancelled 9/8 2/8 1/8"),
        (TIED, {}, "skew", "plain"),
        (TIED, {"rule": "(policy + update)/2"}, "skew", "plain"),
        (TIED, {"ignore_horizon": True}, "skew", "plain"),
        (SEGMENT, {}, "horizon-1", None),
    ],
)
def test_the_limit_is_where_the_orbit_goes(model, settings, method, chart, tmp_path):
    document, run = saved(Recursion(model, **settings), tmp_path), Recursion(model, **settings)
    assert (document["version"], document["method"], document.get("chart")) == ("2", method, chart)
    check_certificate(tmp_path / "proof.json", run)
    for command in model.starts:
        state, horizon, goal = (model.states[command[0]], command[1], model.goals[command[2]])
        late, limit = (run.policy(n, state, horizon, goal, 0).enclose(digits=40) for n in (300, oo))
        assert abs(late.lower - limit.lower) < Fraction(1, 10**9)
    high = Fraction(document["objective"]["lower"]) - Fraction(1, 10**20)
    false = {"lower": "0.0", "upper": f"0.{int(high * 10**25):025}"}
    with pytest.raises(Rejected, match="and claims"):
        check_certificate(forged(document, tmp_path, objective=false), run)


def test_tied_paths_on_the_grid():
    box = Recursion(load("odt-grid-tied"), "trailing").objective(oo).enclose(alpha=0.1, digits=20)
    assert "0.71685" in box
    assert box.width <= Fraction(1, 10**20)


def test_a_skew_contraction_agrees_with_the_diagonal_method():
    """Only winning segments count here, so the two recursions are one."""
    skew, diagonal = (
        Recursion(TIED, segments).policy(oo, "s", 2, "win", 0).enclose(digits=60)
        for segments in ("trailing", "diagonal")
    )
    assert not skew.is_apart_from(diagonal)
    # The odds of the paths telescope to those of their best actions under π_0, 1/2 to 1/3.
    assert "3/5" in skew


@pytest.mark.parametrize("bits", [64, 2048])
def test_a_skew_contraction_bounds_products_of_different_matrices(bits):
    """Every member's square has a norm of at most 0.98, but two members multiply to more."""
    entry = fmpq(7, 10)
    first, second = (fmpq_mat([[entry, x], [-x, -entry]]) for x in (entry, -entry))
    product = first * second
    assert (product.det(), product[0, 0] + product[1, 1]) == (0, fmpq(49, 25))
    with working_precision(bits), pytest.raises(Rejected, match="not shown to contract"):
        either = arb(0, entry)
        _overshoot([[arb(entry), either], [either, arb(-entry)]], [0, 1], fmpq(999, 1000))


def moved(document, source, target):
    first, *rest = document[source].split()
    return {source: " ".join(rest), target: f"{document[target]} {first}"}


@pytest.mark.parametrize(
    ("model", "change", "cause"),
    [
        (AVOIDED, lambda d: {"chart": "plain"}, "denominator"),
        (AVOIDED, lambda d: {"chart": "cancelled 0/0"}, "no quotient"),
        (AVOIDED, lambda d: {"chart": "cancelled 0/99"}, "no quotient"),
        (AVOIDED, lambda d: {"steps": "2"}, "not shown to enter"),
        (RACING, lambda d: {"chart": "cancelled"}, "denominator"),
        (RACING, lambda d: {"chart": "cancelled 8/9 2/8 1/8"}, "denominator|contract|centre"),
        (TIED, lambda d: {"steps": "10"}, "not shown to have slowed"),
        (TIED, lambda d: {"radius": "900"}, "not shown to have slowed"),
        (TIED, lambda d: {"radius": "0"}, "denominator|contract"),
        (TIED, lambda d: {"rate": "1/3"}, "not shown to contract"),
        (TIED, lambda d: {"rate": "1"}, "not between"),
        (TIED, lambda d: {"delay": "0"}, "does not stand still"),
        (TIED, lambda d: {"delay": "99"}, "delay"),
        (TIED, lambda d: {"neutral": ""}, "not shown to contract"),
        (TIED, lambda d: {"dying": ""}, "does not stand still"),
        (TIED, lambda d: moved(d, "dying", "neutral"), "does not stand still"),
        (TIED, lambda d: moved(d, "neutral", "dying"), "denominator is zero"),
        (TIED, lambda d: {"dying": d["dying"] + " 99"}, "does not split"),
        (TIED, lambda d: {"dying": f"{d['dying']} {d['neutral']}"}, "does not split"),
        (SLOW, lambda d: {"mixtures": [["1/10", "9/10"]]}, "far from the maximum"),
        (SLOW, lambda d: {"mixtures": [["999", "1"]]}, "and claims"),
        (SLOW, lambda d: {"mixtures": [["2", "-1"]]}, "positive weights"),
        (SLOW, lambda d: {"mixtures": []}, "a mixture for each"),
        (SLOW, lambda d: {"rate": "99/100"}, "proves the rate 1"),
        (SEGMENT, lambda d: {"steps": "3"}, "and claims"),
    ],
)
def test_forgeries_fail_by_the_mathematics(model, change, cause, tmp_path):
    certify(model, budget=0.03).save(tmp_path / "proof.json")
    document = json.loads((tmp_path / "proof.json").read_text())
    with pytest.raises(Rejected, match=cause):
        check_certificate(forged(document, tmp_path, **change(document)), model)


def test_a_face_that_the_step_leaves_is_rejected(tmp_path):
    document, run = saved(Recursion(TIED), tmp_path), Recursion(TIED, epsilon="1/1000")
    claims = {"model": reduced(run).problem.digest, "settings": run.settings()}
    with pytest.raises(Rejected, match="into itself"):
        check_certificate(forged(document, tmp_path, **claims), run)


@pytest.mark.parametrize("change", [{"orbit": "floats"}, {"chart": "cancelled 1"}, {"dying": "x"}])
def test_malformed_keys_are_bad_input(change, tmp_path):
    with pytest.raises(InputError):
        check_certificate(forged(saved(Recursion(TIED), tmp_path), tmp_path, **change), TIED)


def test_horizon_one_reaches_a_limit_that_the_orbit_only_creeps_to():
    J = Recursion(SLOW).objective
    found = certify(SLOW, digits=60, budget=0.03)
    assert (found.method, found.rate, "5/8" in found.objective) == ("horizon-1", 1, True)
    gaps = [J(n).enclose().lower - Fraction(5, 8) for n in (200, 400)]
    assert 1.9 < gaps[0] / gaps[1] < 2.1


@pytest.mark.parametrize(
    "run",
    [
        Recursion(SLOW, rule="counts**2"),
        Recursion(SLOW, ignore_horizon=True),
        Recursion(SLOW, "diagonal"),
        Recursion(TIED),
    ],
)
def test_horizon_one_refuses_what_is_not_em(run):
    with pytest.raises(Rejected, match=r"not eUDRL's own|above 1"):
        check(reduced(run), Proof("horizon-1", mixtures=[[fmpq(999), fmpq(1)]]))


@pytest.mark.parametrize("epsilon", [0, "1/7", 1])
@pytest.mark.parametrize("initial", [None, {0: "1/3", 2: "2/3"}])
def test_horizon_one_with_epsilon_and_a_goal_that_falls_back(epsilon, initial):
    rows = {"s": [{"x": "9/10", "y": "1/10"}, {"x": "1/2", "y": "1/2"}, {"y": 1}]}
    model = task(rows, 1, [("s", 1, goal) for goal in "xys"], "xy")
    run = Recursion(model, epsilon=epsilon, initial=initial)
    reduction = reduced(run)
    proof = Proof("horizon-1", mixtures=[mixture(x, 60) for x in likelihoods(reduction)])
    with working_precision(80):
        limit, _ = check(reduction, proof).objective()
    assert limit.rad() < 1e-15
    assert abs(float(limit) - float(run.objective(100).enclose())) < 1e-14


def test_a_long_transient_at_one_precision(tmp_path):
    document = saved(Recursion(load("cycle")), tmp_path, alpha="1/100")
    short = {"version": "2", "chart": "plain", "bits": "160"}
    found = check_certificate(forged(document, tmp_path, **short, orbit="midpoints"), load("cycle"))
    assert found.steps > 200
    with pytest.raises(Rejected, match=r"not shown to enter|denominator"):
        check_certificate(forged(document, tmp_path, **short, orbit="balls"), load("cycle"))
    for change, cause in (
        ({"bits": "64"}, "no longer hold"),
        ({"steps": "99"}, "not shown to enter"),
    ):
        forgery = forged(document, tmp_path, **short | change, orbit="midpoints")
        with pytest.raises(Rejected, match=cause):
            check_certificate(forgery, load("cycle"))
