"""Relations, scalar lemmas and the search."""

from fractions import Fraction

import pytest
import sympy
from random_tasks import random_run
from sympy import Eq, Rational, sqrt, symbols

from symudrl import (
    MDP,
    Family,
    InputError,
    Quantity,
    Recursion,
    Task,
    Verdict,
    alpha,
    budget,
    load,
    prove,
    prove_scalar,
    search,
)
from symudrl.claims.search import counterexamples
from symudrl.evaluation.recheck import Disagreement

x, y = symbols("x y")
PROVED, REFUTED, UNDECIDED = Verdict.PROVED, Verdict.REFUTED, Verdict.UNDECIDED


def winning_choice(probability):
    """π_1 of the only action that can win: 1, or the fallback 1/2 where it cannot."""
    rows = {0: {"win": probability, "lose": f"1 - ({probability})"}, 1: {"lose": 1}}
    task = Task(MDP({"s": rows}, ["win", "lose"]), 1, commands=[("s", 1, "win")])
    return Recursion(task).policy(1, "s", 1, "win", 0)


@pytest.mark.parametrize("seed", range(500, 530))
def test_regions_agree_with_the_recursion_at_sample_points(seed):
    run = random_run(seed, longest=2)
    left, right = run.objective(2), [run.objective(1), run.optimal_objective(), "1/2"][seed % 3]
    for relation in left < right, left >= right, left == right:
        region = relation.where()
        for point in (Fraction(k, 12) for k in range(13)):
            assert (point in region) == relation.at(alpha=point)


def test_excluded_points_are_run_separately():
    assert str((winning_choice("(2α - 1)^2") == 1).where()) == "[0, 1/2) ∪ (1/2, 1]"
    choice = winning_choice("(2α^2 - 1)^2")
    assert (choice == "1/2").where().to_sympy().args[0].equals(sqrt(2) / 2)
    assert sqrt(2) / 2 in (choice == "1/2").where() and sqrt(3) / 2 not in (choice < 1).where()
    found = prove(choice == 1)
    assert found.verdict is REFUTED
    assert found.witness.point["alpha"].equals(sqrt(2) / 2)
    assert prove(choice >= "1/2").verdict is PROVED
    assert prove((choice - "1/2" > 0), on=(0, "0.7")).verdict is PROVED


def test_a_failure_between_two_close_roots_is_found():
    found = prove(Quantity.of("(3α - 1)^2") >= "10^-60")
    assert 0 < abs(found.witness.point["alpha"] - Rational(1, 3)) < Rational(1, 10**30)


def test_a_relation_fails_where_it_divides_by_zero():
    ratio = Recursion(load("bandit")).objective(1) / (2 * alpha - 1) ** 2
    assert str((ratio > 0).where()) == "[0, 1/2) ∪ (1/2, 1]"
    assert "divides by zero" in prove(ratio > 0).text
    assert "divides by zero" in prove([ratio * 0 + 1 > 0, ratio > 0], alpha="1/2").text


def test_a_witness_keeps_the_ranges_and_the_point_of_a_fixed_quantity():
    run = Recursion(load("boundary-a"), epsilon="e/4", parameters={"e": [0, 3]})
    witness = prove(run.objective(2).fixed_at(alpha="1/10", e=2) > "2/5").witness
    assert witness.options() == "--segments all --epsilon e/4 --set alpha=1/10 --set e=2"
    assert witness.task.parameters == run.parameters


def test_intervals_and_their_ends():
    run = Recursion(load("boundary-a"))
    relation = run.objective(2) > "7/16"
    for interval in "(0, 1/10]", sympy.Interval.Lopen(0, Rational(1, 10)):
        assert prove(relation, on=interval).verdict is PROVED
    assert prove(relation, on=(0, 0.1)).verdict is REFUTED
    ((low, high),) = (run.objective(3) < run.objective(2)).where().ends(30)
    assert not (run.objective(3) < run.objective(2)).at(alpha=low.lower)
    assert (run.objective(3) < run.objective(2)).at(alpha=low.upper)
    assert high.width <= Rational(1, 10**30)
    with pytest.raises(InputError, match="within"):
        prove(relation, on=(0, 2))
    with pytest.raises(InputError, match="all but one"):
        (Recursion(run.task, epsilon="e").objective(1) > 0).where()


def test_what_cannot_be_decided_says_so():
    first = Recursion(load("boundary-a")).objective(60)
    second = Recursion(load("boundary-a"), "trailing").objective(60)
    with budget(0.02):
        assert prove(first == second, alpha="1/3").verdict is UNDECIDED
        assert prove(first >= second, on="[1/4, 1/3]").verdict is UNDECIDED
    assert prove(first == second + "10^-40", alpha="1/3").verdict is REFUTED


@pytest.mark.parametrize("seed", range(600, 630))
def test_statements_for_every_n_agree_with_a_long_orbit(seed):
    run, point = random_run(seed), ["0", "1/2", "1"][seed % 3]
    orbit = [run.policy(n).enclose(alpha=point, digits=400).answers for n in range(1, 7)]
    for index, quantity in list(enumerate(run.policy(1).values()))[::5]:
        always = all(boxes[index].ends[1] > 0 for boxes in orbit)
        assert prove((quantity > 0).for_every_n(), alpha=point).verdict is (
            PROVED if always else REFUTED
        )


def test_for_every_n_needs_a_statement_about_supports():
    objective = Recursion(load("bandit")).objective(1)
    for relation in objective > "1/4", 1 - objective > 0, objective * -1 < 0:
        with pytest.raises(InputError):
            prove(relation.for_every_n())


@pytest.mark.parametrize(
    ("goal", "premises", "verdict"),
    [
        (sqrt(x * y) <= (x + y) / 2, [x >= 0, y >= 0], PROVED),
        (sqrt(x) >= 0, [], REFUTED),
        (y / x * y >= 0, [x >= 0], REFUTED),
        (sympy.Ne(x**3 - 3 * x, 1), [x > 0], REFUTED),
        (sympy.Max(x, y) >= abs(x - y) / 2 + (x + y) / 2, [], PROVED),
        (x > 0, [sympy.Implies(x > 0, 1 / x > 1), x >= 0], REFUTED),
        (x >= 0, (x < 0) | (sqrt(x) > 1), REFUTED),
        (sympy.Implies(x > 0, sqrt(x) > 0), [], PROVED),
        (sympy.Equivalent(1 / x > 0, x > 0), [], REFUTED),
        (symbols("p", positive=True) + x > 0, x >= 0, PROVED),
        (Eq(x ** Rational(1, 3), 2), Eq(x, 8), PROVED),
    ],
)
def test_scalar_lemmas(goal, premises, verdict):
    assert prove_scalar(goal, premises).verdict is verdict


@pytest.mark.parametrize(
    ("goal", "premises", "message"),
    [
        (x > 5, [x > 1, x < 0], "contradict"),
        (x == y, [], "Eq"),
        (0.7 * x + 0.1 * x < 0.8 * x, [x > 0], "floats"),
        (sympy.Max(sqrt(x), 1) > 0, [], "already reduced"),
        ("x > 0", [], "SymPy relation"),
        (sympy.exp(x) > x, [], "cannot be decided"),
        (symbols("k", integer=True) ** 2 >= symbols("k", integer=True), [], "reals"),
    ],
)
def test_bad_scalar_lemmas(goal, premises, message):
    with pytest.raises(InputError, match=message):
        prove_scalar(goal, premises)


def test_the_solver_has_a_resource_limit():
    assert prove_scalar(x**4 + y**4 >= x**3 * y + x * y**3, budget=1e-6).verdict is UNDECIDED
    assert prove_scalar(x**4 + y**4 >= x**3 * y + x * y**3).verdict is PROVED


def test_a_wrong_model_is_caught(monkeypatch):
    monkeypatch.setattr("symudrl.provers.scalars.smt._number", lambda value: Rational(7))
    with pytest.raises(Disagreement):
        prove_scalar(x > 0)


def test_a_witness_is_small_and_fails_again_from_its_file(tmp_path):
    found = search(lambda i: i.run.objective(2) >= i.run.objective(1), Family(segments="all"))
    found.witness.save(tmp_path / "w.toml")
    run = Recursion(load(tmp_path / "w.toml"), **found.witness.settings)
    assert (run.objective(2) < run.objective(1)).at(found.witness.point)
    assert (len(run.task.states), len(run.task.actions)) == (2, 2)


def test_instances_that_miss_the_premises_are_no_evidence():
    def statement(i, horizon):
        i.require(i.task.horizon == horizon)
        return i.run.objective(1) <= 1

    found = search(lambda i: statement(i, 3), instances=5)
    assert (found.verdict, found.details["instances"]) == (Verdict.CHECKED, "5")
    assert int(found.details["missed"]) > 0
    assert search(lambda i: statement(i, 9), instances=1).verdict is UNDECIDED
    assert search(lambda i: [], instances=1).verdict is UNDECIDED
    with pytest.raises(InputError, match="expected a relation"):
        search(lambda i: True)


def test_families_meet_what_they_promise():
    def statement(i):
        assert all(command in i.task.commands for command in i.critical)
        assert all(len(row) == 1 for rows in i.base.task.mdp.kernel for row in rows)
        return i.run.policy(0).min() > 0

    token = counterexamples.effort.set(2)
    found = search(statement, Family(cover=True), instances=10)
    counterexamples.effort.reset(token)
    assert (found.verdict, found.details["instances"]) == (Verdict.CHECKED, "20")


@pytest.mark.parametrize("on", [10**5000, (0, 10**5000), (0, 1, 10**5000)], ids=range(3))
def test_a_bad_interval_with_a_long_number_is_named(on):
    with pytest.raises(InputError, match="expected an interval"):
        prove(Recursion(load("bandit")).objective(1) > 0, on=on)
