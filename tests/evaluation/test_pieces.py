"""The long run at horizon 1 as a function of a parameter."""

import json
import random

import pytest
import sympy
from flint import fmpq
from sympy import Rational

from symudrl import (
    MDP,
    InputError,
    Recursion,
    Refusal,
    Task,
    Undecided,
    Verdict,
    alpha,
    continuity,
    load,
    maximum,
    oo,
    prove,
)
from symudrl.cli.main import main
from symudrl.errors import Rejected
from symudrl.evaluation.recheck import Disagreement
from symudrl.long_run.search import elimination
from symudrl.numbers.parsing import to_function
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.branches import Branches
from symudrl.provers import relations

RUN = Recursion(load("boundary-a"))
J = RUN.objective(oo)
MIXED = Recursion(load("boundary-a"), epsilon="1/10").objective(oo)


def one_step(rows, goals, **options):
    kernel = {0: {a: dict(enumerate(row.split(","))) for a, row in enumerate(rows)}}
    return Recursion(Task(MDP(kernel, [1, 2]), 1, commands=[(0, 1, g) for g in goals]), **options)


def test_the_formula_of_example_1():
    (low, condition), (high, _) = J.formula().args
    assert (low, condition) == ((4 - alpha) / 8, alpha <= Rational(20, 29))
    assert sympy.cancel(high - (5 * alpha + 4) * (9 * alpha - 4) / (8 * (13 * alpha - 4))) == 0
    assert J.excluded_points() == [0, 1]
    with pytest.raises(Undecided, match="algebraic function, but no rational one"):
        MIXED.formula()


def test_the_limit_is_not_the_value():
    report = continuity(RUN, oo)
    assert (report.jumps, report.limit) == (True, Rational(1, 2))
    assert abs(report.value - 0.454124145231932) < 1e-14
    assert (len(report.vanishing), report.policy_parts, report.objective_parts) == (1, 1, 2)
    assert abs(MIXED.limit().evalf(30) - Rational("0.469742965145337114360")) < 1e-20
    assert "0.469742965145337114360" in MIXED.limit(digits=18)
    assert MIXED.limit(digits=5000) in MIXED.limit(digits=18)
    assert not continuity(load("bandit"), oo).jumps
    with pytest.raises(InputError, match="finite n only"):
        continuity(load("bandit").substitute({"alpha": to_function(0)}), oo)


def test_an_action_that_is_never_tried_stays_out():
    run = one_step(["1, 0", "alpha, 1 - alpha"], [0], initial={1: 1})
    assert (run.objective(oo).formula(), run.objective(oo).at(alpha=0)) == (alpha, 1)


def test_a_fallback_in_the_first_step_brings_every_action_in():
    run = one_step(["0, 1", "alpha, 1 - alpha", "alpha/2, 1 - alpha/2"], [0], initial={0: 1})
    assert run.objective(oo).formula() == alpha


def test_series_on_either_side_of_a_break_and_at_a_pole():
    slopes = [J.series(2, point="20/29", side=side).removeO().diff(alpha) for side in "-+"]
    assert slopes == [Rational(-1, 8), Rational(127, 144)]
    assert (J / alpha).series(1).removeO() == 1 / (2 * alpha) - Rational(1, 8)
    assert (-J / alpha).limit() == -oo


def test_an_irrational_series_fits_the_value_close_by():
    terms, close = MIXED.series(3, digits=20), Rational(1, 10**4)
    total = sum(float(term.lower) * close**k for k, term in terms.items())
    assert abs(total - float(MIXED.enclose(alpha=close).lower)) < 1e-13
    with pytest.raises(Undecided, match="ask with `digits`"):
        MIXED.series(2)


def test_a_square_root_has_a_limit_and_no_series():
    objective = one_step(["1, 0", "1/2, 1/2"], [0, 1], epsilon="alpha").objective(oo)
    assert objective.limit() == Rational(1, 2)
    with pytest.raises(Undecided, match="no power series"):
        objective.series(1)


def test_zero_over_zero_does_not_cancel_in_a_limit():
    field = Branches({}, "x", fmpq(1, 100), {})
    root = field.adjoin(to_function("t^2 - 1 - x").numerator, "t", fmpq(1))
    quotient = (root - to_function("1 - x")) / (root - to_function("1 - 2*x"))
    assert field.limit(quotient, fmpq(0)) == Algebraic.of(fmpq(3, 5))


@pytest.mark.parametrize("coefficient", ["100*x - 1", "x"])
def test_a_generator_may_not_depend_on_another(coefficient):
    field = Branches({}, "x", fmpq(1, 100), {})
    root = field.adjoin(to_function("t^2 - 2 - x").numerator, "t", fmpq(1))
    equation = to_function("t^2 - 3") - to_function(coefficient) * root
    with pytest.raises(Rejected, match="by one root"):
        field.adjoin(equation.numerator, "t", fmpq(2))


def test_a_pole_at_the_sample_is_not_a_pole_all_the_way():
    # The first sample above 0 is 9/1009.
    objective = Recursion(load("boundary-a"), epsilon="gamma").objective(oo)
    quantity = J + objective.fixed_at(alpha=0, gamma=1) * "gamma"
    assert quantity.limit(gamma="alpha/(1009*alpha - 9)^2") == Rational(1, 2)


def test_a_limit_that_is_too_large_for_a_glance_is_still_found():
    assert prove(J.in_limit() > "9/20").verdict is Verdict.PROVED


def test_two_recursions_and_optimal_values():
    assert str((MIXED > J).where("[1/2, 1]")) == "(0.645237693043…, 0.721804283875…)"
    assert str((RUN.optimal_objective() > J).where()) == "{0} ∪ (1/2, 1]"


def test_regions_have_exact_ends():
    assert str((J > "9/20").where()) == "[0, 2/5) ∪ (0.732954361850…, 1]"
    assert str((maximum(J, "9/20") == J).where("[1/2, 1]")) == "[0.732954361850…, 1]"
    # Here the sign is the same on both sides of an irrational zero.
    gap = MIXED - "9/20"
    assert str((gap * gap == 0).where("(0, 1/2]")) == "{0.176665764921…}"
    # Another branch crosses the level at some points, and this one does not.
    assert str((gap > 0).where()) == "(0, 0.176665764921…) ∪ (0.740021568250…, 1]"


def test_a_proof_minds_the_point_at_which_an_input_vanishes():
    evidence = prove(J - (4 - alpha) / 8 == 0, on="(0, 20/29]")
    assert evidence.verdict is Verdict.PROVED
    assert any("horizon-one" in x for x in evidence.trusts)
    assert prove(J - (4 - alpha) / 8 == 0, on="[0, 20/29]").witness.point == {"alpha": 0}
    assert prove(1 / (J - "9/20") != 0, on="[1/4, 1/2]").witness.point == {"alpha": Rational(2, 5)}
    # The second implementation cannot follow the long run at an irrational point.
    assert prove(J != "9/20", on="[1/2, 1]").verdict is Verdict.UNDECIDED


def test_the_gate_stops_a_wrong_chart(monkeypatch):
    monkeypatch.setattr(relations, "sign_chart", lambda *_: [])
    with pytest.raises(Disagreement):
        prove(J > "1/2", on="[1/10, 1/2]")


@pytest.mark.parametrize("guess", ["0, 1, 0", "0, 0, 1", "2, -1, 0", "2, 0, 0", "1/2, 1/2, 0"])
def test_a_wrong_guess_is_no_answer(monkeypatch, guess):
    monkeypatch.setattr(elimination, "maximiser", lambda *_: [*map(to_function, guess.split(","))])
    with pytest.raises(Undecided, match="the guess"):
        J.limit()


def test_where_the_maximiser_is_not_unique_the_value_is_not_a_limit():
    # At alpha = 1 the third action is a mixture of the others, and the long run jumps.
    objective = one_step(["1, 0", "0, 1", "alpha/2, alpha/2, 1 - alpha"], [0, 1]).objective(oo)
    assert (objective.formula(), objective.at(alpha="9/10")) == (1, 1)
    assert str((objective == 1).where("(0, 1]")) == "(0, 1)"
    with pytest.raises(Undecided, match="many maxima"):
        one_step(["1, 0", "0, 1", "alpha, 1 - alpha"], [0, 1]).objective(oo).formula()


def test_an_irrational_jump_is_excluded():
    rows = ["1/2, 0, 1/2", "0, 1/2, 1/2", "alpha^2/2, alpha^2/2, 1 - alpha^2"]
    objective = one_step(rows, [0, 1]).objective(oo)
    _, jump, _ = objective.excluded_points()
    assert sympy.minimal_polynomial(jump, alpha) == 2 * alpha**2 - 1
    values = [objective.formula().subs(alpha, Rational(x)) for x in ("7/10", "3/4")]
    assert values == [Rational(1, 2), Rational(9, 32)]
    with pytest.raises(Undecided, match="may jump"):
        (objective > "2/5").where()


@pytest.mark.parametrize("epsilon", [0, "1/10"])
def test_tied_actions_share_their_limit_as_they_do_at_a_point(epsilon):
    initial = {(0, 1, 0): {0: "alpha/2", 1: "1/4", 2: "3/4 - alpha/2"}}
    rows = ["1/2, 1/2, 0", "1/2, 0, 1/2", "alpha/4, 1 - alpha/4"]
    entry = one_step(rows, [0], initial=initial, epsilon=epsilon).policy(oo, 0, 1, 0, 0)
    assert abs(entry.limit(point="1/3") - float(entry.enclose(alpha="1/3").lower)) < 1e-12


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "counts*counts"},
        {"segments": "diagonal"},
        {"ignore_horizon": True},
        {"buffer": "1/2"},
        {"epsilon": "1/(n + 1)"},
        {"length_discount": "1/2"},
    ],
)
def test_other_algorithms_have_no_formula(options):
    with pytest.raises(Refusal):
        Recursion(load("boundary-a"), **options).objective(oo).formula()


def test_commands_that_are_not_issued_and_large_tasks_are_refused():
    with pytest.raises(Undecided, match="commands that are issued"):
        RUN.value(oo, 0, 1, 1).formula()
    rows = [f"alpha/{k}, 1/{k + 1}, 1 - alpha/{k} - 1/{k + 1}" for k in range(2, 14)]
    with pytest.raises(Refusal, match="solutions of the conditions"):
        one_step(rows, [0, 1], epsilon="1/10").objective(oo).formula()


@pytest.mark.parametrize("seed", range(10))
def test_random_tasks_agree_with_the_proofs_at_points(seed):
    rng = random.Random(seed)

    def row():
        share, (first, second, third) = Rational(rng.randint(0, 4), 5), rng.sample(range(3), 3)
        return {first: (1 - alpha) * (1 - share), second: share, third: alpha * (1 - share)}

    mdp = MDP({state: {action: row() for action in range(2)} for state in range(3)})
    commands = [(s, 1, g) for s in range(1 + seed % 2) for g in rng.sample(range(3), 2 + s)]
    run = Recursion(Task(mdp, 1, commands=commands), epsilon="1/10" if seed % 4 == 2 else 0)
    quantity = run.objective(oo) + run.policy(oo, *commands[0], 0) * run.value(oo, *commands[-1])
    point = Rational(rng.randint(1, 22), 23)
    value = quantity.enclose(alpha=point, digits=12)
    assert not quantity.limit(point=point, digits=12).is_apart_from(value)
    if seed % 4 == 0:
        assert quantity.formula().subs(alpha, point) in value


def test_the_command_line(capsys):
    def ask(line):
        assert main(f"{line} boundary-a -n inf --json".split()) == 0
        return json.loads(capsys.readouterr().out)

    assert ask("formula")["excluded"] == ["alpha = 0", "alpha = 1"]
    assert ask("limit")["value"] == "1/2"
    assert ask("series")["value"] == "1/2 - 1/8*alpha + O(alpha**3)"
    assert ask("continuity")["jumps"] is True
