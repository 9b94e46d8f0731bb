"""Corollaries 27, 33 and 36 against values from independent prototypes."""

import json

import pytest
from sympy import Rational

from symudrl import InputError, Recursion, bounds, h_map, load, z_map
from symudrl.cli.main import main


def close(found, digits):
    value, expected = getattr(found, "lower", found), Rational(digits)
    return abs(value - expected) <= abs(expected) / 10**18


def bound(model, corollary, delta, epsilon=0, **options):
    run = Recursion(load(model), epsilon=epsilon, **options)
    return bounds(run, alpha=Rational(delta) / 2, digits=40)[corollary]


@pytest.mark.parametrize(
    ("delta", "policy", "error"),
    [("1/100", "98/99", "697/19800"), ("1/10", "8/9", "67/180"), ("0", "1", "0")],
)
def test_rational_bounds_are_exact(delta, policy, error):
    found = bound("bandit", 27, delta)
    assert (found["policy"], found["objective_error"]) == (Rational(policy), Rational(error))


@pytest.mark.parametrize(
    ("model", "corollary", "epsilon", "delta", "policy", "largest"),
    [
        ("cycle", 27, 0, "1e-6", "0.98772254788082411484", "3.9781786071342840698e-6"),
        ("grid", 27, 0, "1e-5", "0.92156401296816191533", "2.0761244533620073613e-5"),
        ("bandit", 33, 0, "1/10", "0.87309070733573224218", "0.20204102886728760721"),
        ("bandit", 36, "1/10", "1/100", "0.73942357640078799702", "0.038049824224622675765"),
        ("cycle", 36, "1/10", "1e-18", "0.94940447779221440873", "3.0705705308610267189e-17"),
        (
            "odt-grid-tied",
            36,
            "1/10",
            "1e-10",
            "0.91682804180484764407",
            "9.3786407642857417044e-10",
        ),
    ],
)
def test_values_and_reach(model, corollary, epsilon, delta, policy, largest):
    found = bound(model, corollary, delta, epsilon)
    assert close(found["policy"], policy)
    assert close(found.largest_delta, largest)
    assert bound(model, corollary, found.largest_delta.lower, epsilon).applies
    assert not bound(model, corollary, found.largest_delta.upper, epsilon).applies


def test_a_rational_reach_is_exact_and_not_attained():
    found = bound("bandit", 27, "1/2")
    assert (found.failed_premise, found.largest_delta) == ("γ_1 < 1", Rational(1, 2))
    with pytest.raises(InputError, match="does not apply"):
        found["policy"]


def test_corollary_33_depends_on_the_initial_policy():
    found = bound("odt-grid", 33, "1/1000")
    assert found.failed_premise == "π_0(O) > x_l"
    assert close(found.largest_delta, "2.2887974048928462973e-6")
    run = Recursion(load("odt-grid"))

    def good(*command):
        best = run.optimal_actions(*command, alpha=0)[0]
        return {action: "0.97" if action == best else "0.01" for action in run.task.actions}

    found = bound("odt-grid", 33, "1/1000", initial=good)
    assert close(found["x_l"], "0.67053753796683924657")
    assert close(found["objective_error"], "0.095527454625629095387")
    assert close(found.largest_delta, "0.0024305885956220646040")


@pytest.mark.parametrize(
    ("model", "corollary", "options", "premise"),
    [
        ("odt-grid", 27, {}, "initial command"),
        ("grid", 33, {}, "one optimal action"),
        ("bandit", 36, {}, "0 < ε < 1"),
        ("bandit", 27, {"epsilon": "1/10"}, "ε = 0"),
        ("bandit", 27, {"initial": {0: 1}}, "π_0 > 0"),
    ],
)
def test_the_premise_that_fails_is_named(model, corollary, options, premise):
    found = bound(model, corollary, "1e-30", **options)
    assert premise in found.failed_premise
    assert found.largest_delta is None


def test_the_base_and_the_radius():
    run = Recursion(load("boundary-a"))
    assert "deterministic" in bounds(run, alpha="1/10", base={"alpha": 0})[27].failed_premise
    run = Recursion(load("bandit"))
    assert bounds(run, alpha="0.99").delta == Rational(1, 50)
    assert bounds(run, alpha=0, delta="1/10")[27]["policy"] == Rational(8, 9)
    with pytest.raises(InputError, match="below the distance"):
        bounds(run, alpha="1/10", delta="1/10")


def test_a_long_horizon_is_enclosed():
    found = bounds(Recursion(load("cycle").replace(horizon=60)), alpha="1e-12")[27]
    assert 0 < found["policy"].lower < 1


def test_fixed_points():
    lower, upper = h_map("27/512", 2).fixed_points(25)
    assert close(lower, "0.46070432390070783879") and close(upper, "0.93561171644075300831")
    assert (h_map("1/4", 1).fixed_points(), h_map("1/3", 1).fixed_points()) == (
        [Rational(1, 2)],
        [],
    )
    assert close(z_map("2/5", "3/10", "1/4").fixed_points(25)[0], "0.44275722320827671340")


def test_the_command(capsys):
    assert main(["bounds", "bandit", "--set", "alpha=1/20", "-n", "3", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["bounds"][0]["policy"] == {"value": "8/9"}
    assert found["bounds"][2]["failed_premise"] == "0 < ε < 1"
    assert Rational(found["certified"][0]["objective"]["upper"]) >= Rational(181, 200)
