"""Asking quantities: arithmetic, limits, refusals, caching and results."""

import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy
from sympy import Rational, oo

from symudrl import (
    MDP,
    InputError,
    Quantity,
    Recursion,
    Task,
    TooLarge,
    Undecided,
    alpha,
    budget,
    epsilon,
    load,
    maximum,
    minimum,
)
from symudrl.runtime.budget import watching
from symudrl.udrl import orbit


@pytest.fixture
def run():
    return Recursion(load("boundary-a"))


def coin(probability, parameters=None):
    """Action 0 wins with this probability; action 1 never does."""
    rows = {0: {"win": probability, "lose": f"1 - ({probability})"}, 1: {"lose": 1}}
    return Task(
        MDP({"start": rows}, ["win", "lose"], parameters), 1, commands=[("start", 1, "win")]
    )


def steps_of(job):
    steps = []
    with watching(lambda activity, done, total: steps.append(done)):
        job()
    return steps


def test_showing_or_combining_a_quantity_computes_nothing():
    run = Recursion(load("grid"))
    shown = [repr(x) for x in (run, run.objective(10**6) - 1, run.policy(10**6), run.visitation(9))]
    assert "J_1000000" in shown[1]
    assert not run.iterates.kept


@pytest.mark.parametrize(
    "spelling", ["1/10", "0.1", 0.1, "1e-1", "10%", Fraction(1, 10), Rational(1, 10)]
)
def test_every_spelling_of_a_value_is_exact(spelling):
    assert Recursion(load("bandit")).objective(1).at(α=spelling) == Rational(41, 50)


def test_arithmetic_with_numbers_and_symbols_on_either_side(run):
    J = run.objective(1)
    combined = (Rational(1, 2) - J) * alpha / 3 + abs(-J) ** 2 + Fraction(1, 7) / J
    x = J.at(alpha="1/3")
    assert combined.at({alpha: "1/3"}) == (Rational(1, 2) - x) / 9 + x**2 + 1 / (7 * x)
    assert combined.formula().subs(alpha, Rational(1, 3)) == combined.at(alpha="1/3")
    assert combined.at(alpha="1/3") in combined.enclose(alpha="1/3", digits=40)


def test_a_quantity_has_no_truth_value(run):
    with pytest.raises(TypeError):
        bool(run.objective(1))
    with pytest.raises(TypeError):
        assert run.objective(2) == Rational(9, 19)


def test_a_difference_that_cancels_gets_more_terms(run):
    quotient = (run.objective(2) - Rational(9, 19)) / alpha
    assert quotient.limit() == Rational(-2327, 12996)
    assert Rational(-2327, 12996) in quotient.limit(digits=30)
    assert (quotient / alpha).limit() == -oo
    assert (quotient / alpha).limit(digits=5) == -oo


def test_a_difference_that_always_cancels_needs_the_formula(run):
    zero = run.objective(2) - Recursion(run.task, "trailing").objective(2)
    assert (zero / alpha**40).limit() == 0
    assert ((zero + alpha**30) / alpha**30).series(2) == 1 + sympy.O(alpha**2)
    for ask in Quantity.limit, Quantity.formula, lambda x: x.enclose(alpha="1/3"):
        with pytest.raises(InputError, match="divides by zero"):
            ask(1 / zero)


def test_a_zero_is_never_guessed():
    first, second = (Recursion(load("boundary-a")).objective(60) for _ in range(2))
    with budget(0.02):
        with pytest.raises(Undecided):
            ((first - second) / alpha).limit(digits=10)
        with pytest.raises(Undecided):
            (1 / (first - second)).enclose(alpha="1/3")


def test_an_interior_point_where_an_input_vanishes():
    objective = Recursion(coin("(2α - 1)^2")).policy(1, "start", 1, "win", 0)
    assert objective.excluded_points() == [0, Rational(1, 2), 1]
    assert objective.limit(point="1/2", side="-") == objective.limit(alpha="1/2") == 1
    assert objective.at(alpha="1/2") == Rational(1, 2)
    (root,) = Recursion(coin("(2α^2 - 1)^2")).objective(1).excluded_points()[1:-1]
    assert sympy.minimal_polynomial(root, alpha) == 2 * alpha**2 - 1
    assert root > 0


def test_limits_with_several_parameters():
    J = Recursion(load("bandit"), epsilon=epsilon).objective(1)
    assert sympy.expand(J.limit()) == 1 - epsilon / 2
    assert J.limit("epsilon", alpha="1/10") == Rational(41, 50)
    assert J.series(2, epsilon="4*alpha") == 1 - 4 * alpha + sympy.O(alpha**2)
    with pytest.raises(InputError, match="which parameter"):
        J.limit(alpha="1/10")
    with pytest.raises(InputError, match="outside"):
        J.limit(epsilon="-alpha")
    with pytest.raises(InputError, match="epsilon needs a value"):
        J.limit(digits=5)


def test_a_limit_is_refused_where_a_free_parameter_may_switch_it():
    task = coin("α*(2t - 1)^2", {"alpha": [0, 1], "t": [0, 1]})
    with pytest.raises(Undecided, match="free parameters"):
        Recursion(task).objective(1).limit()


def test_optimal_values_are_piecewise():
    run = Recursion(load("bandit"))
    best = run.optimal_objective()
    assert best.formula() == sympy.Piecewise((1 - alpha, alpha <= Rational(1, 2)), (alpha, True))
    assert best.series(2, point="1/2", side="-").removeO().expand() == 1 - alpha
    assert run.optimal_actions(0, 1, 0, alpha="1/2") == (0, 1)
    assert run.optimal_actions(0, 1, 0, alpha="0.5000000000000000000001") == (1,)
    two = MDP(
        {0: {0: {1: "p", 2: "1-p"}, 1: {1: "q", 2: "1-q"}}}, [1, 2], {"p": [0, 1], "q": [0, 1]}
    )
    with pytest.raises(Undecided, match="piecewise"):
        Recursion(Task(two, 1)).optimal_objective().formula()


def test_extremes_and_sums_of_tables(run):
    row = run.policy(1, 0, 1, 0)
    assert (minimum(row).limit(), maximum(row).limit(), row.sum().formula()) == (
        0,
        Rational(2, 3),
        1,
    )
    assert Recursion(load("grid")).visitation(1).sum().at(alpha="1/3") == 1


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda run: run.objective(1).at(), "alpha needs a value"),
        (lambda run: run.objective(1).at(alpha=2), r"outside \[0, 1\]"),
        (lambda run: run.objective(1).at(alpah=0), "did you mean 'alpha'"),
        (lambda run: run.objective(1).at("1/10"), "by name"),
        (lambda run: run.objective(1).limit(side="-"), "outside"),
        (lambda run: run.objective(1).limit(point=1, side="+"), "outside"),
        (lambda run: run.objective(1).enclose(alpha=0, digits=-1), "whole number"),
        (lambda run: run.objective(-1), "whole number"),
        (lambda run: run.objective(1.5), "whole number"),
        (lambda run: run.policy(1, state=7), "unknown state '7'"),
        (lambda run: run.policy(1, horizon=2), "exceeds"),
        (lambda run: run.critical_states(), "base point needs a number"),
        (lambda run: Recursion(run.task, "diag"), "did you mean 'diagonal'"),
        (lambda run: Recursion(run.task, epsilon=2), "epsilon: 2 lies outside"),
    ],
)
def test_bad_requests(run, ask, message):
    with pytest.raises(InputError, match=message):
        ask(run)


@pytest.mark.parametrize("ask", [Quantity.formula, Quantity.limit, lambda x: x.at(alpha="1/10")])
def test_an_explosion_is_refused_with_the_alternatives(run, ask):
    with budget(0.05), pytest.raises(TooLarge, match=r"`enclose`.*`limit`.*budget"):
        ask(run.objective(40))


def test_the_budget_can_be_raised(run):
    with pytest.raises(TooLarge):
        run.objective(14).at(alpha="1/10", budget=1e-6)
    assert run.objective(14).at(alpha="1/10", budget=1) in run.objective(14).enclose(alpha="1/10")


def test_an_endless_request_is_refused_unless_the_orbit_stops():
    run = Recursion(load("cycle"))
    assert run.objective(10**12).limit() == Rational(23, 24)
    with pytest.raises(TooLarge):
        run.objective(10**12).enclose(alpha="1/10")
    with pytest.raises(TooLarge):
        Recursion(load("cycle").replace(horizon=10**12)).objective(1).limit()


def test_earlier_iterates_are_kept_even_after_an_interruption(run):
    def interrupt(activity, done, total):
        if done == 30:
            raise KeyboardInterrupt

    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        run.objective(50).enclose(alpha="1/10")
    assert steps_of(lambda: run.objective(50).enclose(alpha="1/10")) == list(range(30, 50))
    assert steps_of(lambda: run.value(7).enclose(alpha="1/10")) == []


def test_a_thinned_cache_gives_the_same_answers(run, monkeypatch):
    expected = [Recursion(run.task).objective(n).at(alpha=0) for n in (200, 77, 199)]
    monkeypatch.setattr(orbit, "MOST_CACHED_ENTRIES", 60)
    assert [run.objective(n).at(alpha=0) for n in (200, 77, 199)] == expected
    (kept,) = run.iterates.kept.values()
    assert len(kept.orbit._fits) < 15


def test_enclosures(run):
    exact = run.objective(3).at(alpha="1/10")
    box = run.objective(3).enclose(alpha="1/10", digits=60)
    assert box.lower < exact < box.upper
    assert box.upper - box.lower <= Rational(1, 10**60)
    with mpmath.workdps(100):
        low, high = (mpmath.mpf(end) for end in box.to_mpmath()._mpi_)
        assert low < mpmath.mpf(exact.p) / exact.q < high < low + mpmath.mpf(10) ** -59
    assert (run.objective(1) * 10**80).enclose(alpha="1/3", digits=5).width <= Rational(1, 10**5)
    assert str((-run.objective(1)).enclose(alpha=0, digits=2)) == "[-0.417, -0.416]"


def test_a_long_result_prints():
    value = Recursion(load("cycle")).objective(5).at(alpha="1/10")
    assert len(str(value)) > 2 * 4300


def test_tables_by_label(run):
    table = run.policy(1, state="0", horizon=1).at(alpha=0)
    assert table[0, 0] == table["0", " 0 "] == Rational(2, 3)
    assert table.fallback == [(2, 0), (2, 1), (2, 2)]
    assert run.policy(1, 0, 1).limit().fallback == []
    assert "2     1/3*      1/3*      1/3*" in str(table)
    assert run.value(2, 0, 1).limit() == {0: Rational(18, 19), 1: Rational(4, 5), 2: 0}
    assert Recursion(load("grid")).value(0, horizon=1, goal=(0, 0)).at(alpha=0)[0, 1] == Rational(
        1, 4
    )


def test_a_recursion_pickles_after_use(run):
    expected = run.objective(2).limit()
    assert pickle.loads(pickle.dumps(run.objective(2))).limit() == expected


@pytest.mark.parametrize(
    "factor",
    [
        "α/(α + (2e - 1)^2)",
        "(2e - 1)^2/(α + (2e - 1)^2)",
        "1/(2e - 1)^2",
        "(α^9 + α^10)/(α^9*(α + (2e - 1)^2))",
    ],
)
def test_a_divisor_within_an_expression_may_switch_a_limit_too(factor):
    objective = Recursion(load("bandit"), epsilon="e").objective(1)
    for ask in Quantity.limit, Quantity.series:
        with pytest.raises(Undecided, match="free parameters"):
            ask(objective * factor)
    assert (objective * "α/(α + (2e - 1)^2)").limit(e="1/2") == Rational(3, 4)


def test_an_irrational_limit_cannot_be_fixed():
    limit = Recursion(load("boundary-a")).objective(oo).fixed_at(alpha=0)
    with pytest.raises(Undecided, match="at alpha = 0 is the irrational CRootOf"):
        limit.at()


def test_a_parameter_that_no_task_declares_can_be_fixed():
    square = Quantity.of("alpha**2")
    assert square.fixed_at(alpha="1/2").at() == square.in_limit(alpha="1/2").at() == Rational(1, 4)
    scaled = Recursion(load("bandit")).objective(0) * "beta"
    assert scaled.fixed_at(alpha=0, beta="1/3").at() == Rational(1, 6)
    with pytest.raises(InputError, match="unknown parameter 'beta'"):
        square.fixed_at(beta=0)
