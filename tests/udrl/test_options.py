"""A buffer, schedules, a length discount and exp: their values, and all that must refuse them."""

import pickle
import shlex
from fractions import Fraction

import pytest
import sympy
from flint import fmpq
from random_tasks import OPTIONS, everything, random_algorithm, random_run, together, with_options
from sympy import Rational, oo

from symudrl import (
    AnyTask,
    Family,
    InputError,
    Recursion,
    Refusal,
    Rejected,
    TooLarge,
    Undecided,
    Verdict,
    bounds,
    certify,
    check_certificate,
    continuity,
    gcsl,
    load,
    offline,
    plot,
    prove,
    prove_identity,
    prove_supports,
    search,
    sweep,
    to_lean,
)
from symudrl.cli.main import main
from symudrl.evaluation import recheck
from symudrl.evaluation.costs import DoublesEvaluator, LimbsEvaluator
from symudrl.evaluation.evaluators import BallEvaluator, supports
from symudrl.evaluation.exclusions import exclusions
from symudrl.evaluation.germs import InfinitesimalEvaluator, germs
from symudrl.evaluation.limits import Limit
from symudrl.evaluation.requests import At, Formula
from symudrl.numbers.parsing import to_function
from symudrl.numbers.systems.balls import Balls
from symudrl.runtime.precision import working_precision

SOFTMAX = "counts*exp(2*action_value)"
EACH = {
    "buffer": {"buffer": "1/2"},
    "schedule": {"epsilon": "1/(n + 1)"},
    "length discount": {"length_discount": "1/2"},
    "other rule": {"rule": SOFTMAX},
}
TENTH = Rational(1, 10)


def is_near(enclosure, digits):
    return abs(enclosure.lower - Rational(digits)) < Rational(2, 10 ** len(digits[2:]))


@pytest.mark.parametrize(
    ("options", "limit", "value", "late"),
    [
        ({"buffer": 1}, "14/31", "3/7", "0.714429605591035773566"),
        ({"buffer": "1/2"}, "23/50", "19/44", "0.714728785473246085550"),
        ({"epsilon": "1/(n + 1)"}, "143/372", "31/84", "0.694078410550966759929"),
    ],
)
def test_known_values(options, limit, value, late):
    J = Recursion(load("boundary-a"), **options).objective(2)
    assert (J.limit(), J.at(alpha=0)) == (Rational(limit), Rational(value))
    report = continuity(Recursion(load("boundary-a"), **options), 2)
    assert (report.jumps, report.limit, report.value) == (True, J.limit(), J.at(alpha=0))
    J = Recursion(load("cycle"), **options).objective(20)
    assert is_near(J.enclose(alpha=TENTH, digits=25), late)


def test_known_values_of_weighted_gcsl():
    J = Recursion(load("boundary-a"), rule=SOFTMAX).objective(2)
    assert is_near(J.limit(digits=15), "0.495598654736")
    assert is_near(J.enclose(alpha=0, digits=15), "0.482275162114")
    J = Recursion(load("cycle"), rule=SOFTMAX).objective(20)
    assert is_near(J.enclose(alpha=TENTH, digits=25), "0.796335157120602691760")
    J = Recursion(load("cycle"), ignore_horizon=True, length_discount="1/2").objective(20)
    assert is_near(J.enclose(alpha=TENTH, digits=25), "0.665505185502766350630")


def drawn(seed, longest=2):
    """Each option alone and then all together, on plain tasks or with rules, views, own actions."""
    run = random_algorithm(seed, longest, 0) if seed % 2 else random_run(seed, longest)
    return with_options(run, seed, [*([name] for name in OPTIONS), OPTIONS][seed % 5])


def in_fractions(expression, point):
    naive = recheck.Naive(Fraction, {"alpha": Fraction(point)}, max)
    return [fmpq(x.numerator, x.denominator) for x in expression.evaluate(naive)]


@pytest.mark.parametrize("seed", range(30))
def test_each_system_at_a_point_matches_the_reference(seed):
    run, point = drawn(seed), ["0", "1/3", "1"][seed % 3]
    expression, values = together(everything(run, 2 + seed % 2)), {"alpha": to_function(point)}
    try:
        expected = in_fractions(expression, point)
    except ZeroDivisionError:
        with pytest.raises(InputError, match="divides a positive weight"):
            At([values]).answer(expression)
        return
    assert At([values]).answer(expression).values == expected
    assert [bool(x.value) for x in expression.evaluate(supports(values))] == [*map(bool, expected)]
    for evaluator in BallEvaluator(values, 99), DoublesEvaluator(values), LimbsEvaluator(values, 1):
        with working_precision(evaluator.bits):
            balls = expression.evaluate(evaluator)
        with working_precision(300):
            assert all(x.overlaps(type(x)(y)) and x.rad() < 1e-6 for x, y in zip(balls, expected))


@pytest.mark.parametrize("seed", range(100, 115))
def test_formulas_and_limits_match_the_reference(seed):
    run = drawn(seed, longest=1 + (seed % 5 == 1))
    expression = together([run.objective(2), *run.policy(2).values()])
    formulas = [x.pieces[0] for x in Formula([]).answer(expression).values]
    excluded = [str(x) for x in exclusions(expression, []).points]
    for point in {"0", "1/2", "2/7", "1"}.difference(excluded):
        at = {"alpha": to_function(point)}
        assert [x.substitute(at).rational() for x in formulas] == in_fractions(expression, point)
    path = Limit([]).path(expression)
    limits = [x.substitute({"alpha": to_function(0)}).rational() for x in formulas]
    assert Limit([]).answer(expression).values == limits
    with working_precision(128):
        leading = expression.evaluate(InfinitesimalEvaluator(path.germs(1, Balls({}, 128)), 128))
    with working_precision(300):
        balls = (germ.coefficient(0) for germ in leading)
        assert all(x.overlaps(type(x)(y)) for x, y in zip(balls, limits))


@pytest.mark.parametrize("seed", range(10))
def test_exp_matches_the_reference_in_intervals(seed):
    run = drawn(seed)
    rule = f"({run.rule})*exp({['2*update', 'sum(counts)/n + marginal'][seed % 2]})"
    J = run.on(run.task, rule=rule).objective(3) + run.on(run.task, rule=rule).policy(2).max()
    box, values = J.enclose(alpha="1/3", digits=12), {"alpha": to_function("1/3")}
    for bound, side in (box.lower - TENTH**15, 1), (box.upper + TENTH**15, -1):
        assert recheck.interval_sign((J - bound).expression(), values, 120) == side


def test_the_series_of_exp():
    run = Recursion(load("bandit"), rule="exp(3*action_value)")
    alpha = sympy.Symbol("alpha")
    entry, share = run.policy(1, 0, 1, 0, 0), 1 / (1 + sympy.exp(6 * alpha - 3))
    value, slope = share.subs(alpha, 0), share.diff(alpha).subs(alpha, 0)
    curvature = share.diff(alpha, 2).subs(alpha, 0) / 2
    terms = Limit([]).path(entry.expression()).germs(3, Balls({}, 80))
    with working_precision(80):
        (germ,) = entry.expression().evaluate(germs(terms, 80))
    assert [*map(float, germ.terms)] == pytest.approx([*map(float, (value, slope, curvature))])
    with pytest.raises(Undecided, match="grows without bound"):
        Recursion(load("bandit"), rule="exp(1/action_value)").objective(1).limit(digits=5)


def test_exp_has_no_exact_answers():
    run = Recursion(load("boundary-a"), rule=SOFTMAX)
    J = run.objective(2)
    for question in J.formula, J.limit, lambda: J.at(alpha=0), lambda: J.series(2):
        with pytest.raises(TooLarge, match="exp has no exact values"):
            question()
    assert prove(J > "12/25", alpha=0).verdict is Verdict.PROVED
    assert "naive implementation agrees" in str(prove(J > "49/100", alpha=0))
    assert "with exp" in str(evidence := prove(J > "1/4"))
    assert evidence.verdict is Verdict.UNDECIDED
    assert Recursion(run.task, rule=sympy.E * sympy.Symbol("counts")).rule == "counts*exp(1)"


@pytest.mark.parametrize(
    ("options", "last", "cause"),
    [
        ({"epsilon": "1 - n/3"}, 3, "epsilon at n = 4: -1/3 lies outside"),
        ({"epsilon": "1/(n - 3)**2"}, 2, "epsilon at n = 3: .* divides by zero"),
        ({"epsilon": "alpha/(alpha + (n - 2)**2)"}, 1, "epsilon at n = 2: .* pole at alpha = 0"),
        ({"buffer": "n/2"}, 2, "buffer at n = 3: 3/2 lies outside"),
        ({"rule": "counts + (2 - n)*policy"}, 2, "rule at n = 3: -1 is negative"),
        ({"rule": "counts/(n - 2)**2"}, 1, "divides a positive weight by 0"),
    ],
)
def test_a_schedule_holds_as_far_as_it_is_valid(options, last, cause):
    J = Recursion(load("bandit"), **options).objective
    J(last).at(alpha=TENTH)
    for question in J(last + 1).limit, lambda: prove(J(last + 1) == J(last + 1), alpha=TENTH):
        with pytest.raises(InputError, match=cause):
            question()


def test_an_orbit_that_pauses_goes_on():
    # π_1 = π_2 at alpha = 0, and then ε changes.
    J = Recursion(load("bandit"), epsilon="(n - 1)*(n - 2)/n**2").objective
    assert J(3).at(alpha=0) == Rational(8, 9)
    # π_1 = π_2, but the buffer grows against the constant.
    run = Recursion(load("bandit"), rule="counts + policy", buffer=1)
    assert (
        run.objective(4).at(alpha=0)
        == recheck.answers(At([{"alpha": 0}]), run.objective(4).expression())[0]
    )


def test_excluded_points_follow_the_schedule():
    J = Recursion(load("bandit"), epsilon="(alpha - 1/n)**2").objective
    assert "1/3" not in map(str, exclusions(J(2).expression(), []).points)
    assert "1/3" in map(str, exclusions(J(3).expression(), []).points)


def test_for_every_n():
    def is_explored(**options):
        wrong = Recursion(load("bandit"), **options).policy(1, 0, 1, 0, 1)
        return prove((wrong > 0).for_every_n(), alpha=0)

    assert is_explored(epsilon="1/(n + 1)").verdict is Verdict.PROVED
    assert "8 iterations later" in str(is_explored(epsilon="(n - 9)**2/(n + 9)**2"))
    assert is_explored(epsilon="(alpha + 1)/(n + 1)").verdict is Verdict.UNDECIDED
    with pytest.raises(InputError, match="at n = 10"):
        is_explored(epsilon="n/9")


@pytest.mark.parametrize("options", [{"buffer": "1/2"}, {"epsilon": "1/(n + 1)"}])
def test_pieces_give_way(options):
    J = Recursion(load("cycle"), **options).objective
    evidence = prove(J(30) > "1/10", on="[1/20, 1/10]", budget=0.01)
    assert evidence.verdict is Verdict.UNDECIDED and "pieces" in str(evidence)
    J = Recursion(load("boundary-a"), **options).objective
    assert prove(J(2) > "1/4").verdict is Verdict.PROVED
    assert prove(J(2) > "44/100").verdict is Verdict.REFUTED


@pytest.mark.parametrize("option", EACH)
def test_theorems_about_eudrl_refuse(option):
    run = Recursion(load("bandit"), **EACH[option])
    found = bounds(run, alpha="1/100")
    assert all(option in x.failed_premise for x in [*found.values(), found.flow])
    with pytest.raises(InputError, match=option):
        to_lean(run, 1, alpha=0)
    with pytest.raises(Refusal):
        run.objective(oo).limit()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"buffer": 1}, "full buffer"), (EACH["schedule"], "schedule"), (EACH["other rule"], "exp")],
)
def test_the_long_run_says_why_it_refuses(options, cause):
    run = Recursion(load("cycle"), **options)
    J = run.objective(oo)
    for question in J.enclose, J.accumulation, J.at, lambda **point: certify(run, **point):
        with pytest.raises(Undecided, match=cause):
            question(alpha=TENTH)


def test_provers_of_one_step_refuse():
    with pytest.raises(InputError, match="number of the iterate"):
        prove_identity(lambda task: task.objective() >= 0, shape=(1, 1, 1), epsilon="1/n")
    policy = AnyTask().run.policy(1)
    for rule, cause in ("counts + policy/n", "number of the iterate"), (SOFTMAX, "exp"):
        with pytest.raises(InputError, match=cause):
            prove_supports(policy <= policy, rule=rule)
    with pytest.raises(InputError, match="length_discount: n stands for"):
        Recursion(load("bandit"), length_discount="1/n")


@pytest.mark.slow
def test_a_length_discount_has_a_long_run(tmp_path):
    runs = [gcsl(load("cycle"), ignore_horizon=True, length_discount=x) for x in ("1/2", 1, "d")]
    certificate = certify(runs[0], alpha=TENTH)
    assert not certificate.objective.is_apart_from(runs[0].objective(300).enclose(alpha=TENTH))
    certificate.save(path := tmp_path / "proof.json")
    check_certificate(path, runs[2], alpha=TENTH, d="1/2")
    with pytest.raises(Rejected, match="another model"):
        check_certificate(path, runs[1])


def test_options_tell_recursions_apart(tmp_path):
    runs = [Recursion(load("bandit"), **options) for options in [{}, *EACH.values()]]
    for run in runs:
        copy = pickle.loads(pickle.dumps(run)).on(run.task)
        assert [x.algorithm.is_same_as(copy.algorithm) for x in runs] == [x is run for x in runs]
    sweep(runs[0], tmp_path / "rows.jsonl", n=2, alpha=[0], jobs=1)
    for run in runs[1:]:
        with pytest.raises(InputError, match="kind of recursion"):
            sweep(run, tmp_path / "rows.jsonl", n=2, alpha=[0], jobs=1)


def test_a_witness_replays_on_the_command_line(tmp_path, capsys):
    options = {"buffer": "1/2", "epsilon": "1/(n + 1)", "length_discount": "1/3"}

    def stays(i):
        J = i.run.on(i.task, ignore_horizon=True, **options).objective
        return J(2) == J(1)

    witness = search(stays, Family(horizon=2, rule="counts + marginal/n")).witness
    witness.save(path := tmp_path / "witness.toml")
    assert main(["at", str(path), "-n", "2", *shlex.split(witness.options())]) == 0
    given = {key: witness.settings[key] for key in ("segments", "rule")}
    run = Recursion(witness.task, ignore_horizon=True, **given, **options)
    assert str(run.objective(2).at(witness.point)) in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(6))
def test_data_in_proportion_start_the_buffer_as_a_first_step_does(seed):
    rule = ["counts", "counts**2 + marginal"][seed % 2]
    options = {"ignore_horizon": seed % 3 > 0, "length_discount": "1/2", "buffer": "2/3"}
    task = gcsl(load("cycle").substitute(alpha=0)).task
    run = Recursion(task, ["all", "trailing"][seed > 3], rule=rule, **options)
    paths = run.trajectories(0)
    least = min(x.probability for x in paths)
    data = [
        {"observations": x.states, "actions": x.actions}
        for x in paths
        for _ in range(int(x.probability / least))
    ]
    trained = offline(task, data=data, segments=run.segments, rule=rule, **options)
    later = pickle.loads(pickle.dumps(trained.run)).policy(1)
    assert [*later.at().values()] == [*run.policy(2).at().values()]
    assert [*later.at().values()] == recheck.answers(At([]), later.expression())


def test_a_buffer_keeps_its_data_or_refuses():
    played = [{"observations": [0, end], "actions": [end]} for end in (0, 1, 1)]
    runs = [offline(load("bandit"), data=x).run for x in (played, played * 2, played[:2])]
    runs = [run.on(run.task, buffer=1) for run in runs]
    empty = Recursion(runs[0].task, "trailing", buffer=1)
    assert len({run.objective(1).at(alpha=TENTH) for run in [*runs, empty]}) == 3
    assert not runs[0].algorithm.is_same_as(runs[2].algorithm)
    with pytest.raises(InputError, match="counted for another"):
        runs[0].on(runs[0].task, segments="all")


def test_a_schedule_that_runs_out_is_reported_before_the_work():
    late = Recursion(load("cycle"), epsilon="1 - n/2000").objective(3000)
    with pytest.raises(InputError, match="epsilon at n = 3000: -1/2 lies outside"):
        late.enclose(alpha="1/10")


def test_a_division_by_zero_names_the_step_of_a_schedule():
    bandit = load("bandit")
    with pytest.raises(InputError, match="at n = 2: rule: counts/0 divides"):
        Recursion(bandit, rule="counts/(n - 2)**2").objective(3).at(alpha=0)
    played = [{"observations": [0, 0], "actions": [0]}]
    with pytest.raises(InputError, match="at n = 0: rule: policy/0 divides"):
        offline(bandit, data=played, rule="counts + policy/n").objective().at(alpha=0)


def test_for_every_n_says_that_a_value_does_not_fix_a_schedule():
    positive = Recursion(load("bandit"), epsilon="e/n").objective(1) > 0
    evidence = prove(positive.for_every_n(), e="1/2")
    assert evidence.verdict is Verdict.UNDECIDED
    assert "even one that is given a value" in evidence.text


def test_a_witness_has_no_options_if_its_buffer_starts_from_episodes(tmp_path):
    played = [{"observations": [0, end], "actions": [a]} for a, end in [(0, 0), (1, 0), (1, 1)]]
    J = offline(load("bandit"), data=played, buffer=1).run.objective(2)
    assert J.at(alpha="1/10") == Rational(1192180037, 1609619000)
    witness = prove(J >= 1, alpha="1/10").witness
    with pytest.raises(InputError, match="starts from recorded episodes"):
        witness.options()
    witness.save(path := tmp_path / "witness.toml")
    assert "starts from recorded episodes" in path.read_text()
    assert load(path) == witness.task


def test_the_long_run_of_a_fading_buffer_is_plotted_without_a_band():
    pytest.importorskip("matplotlib")
    J = Recursion(load("bandit"), buffer="1/2").objective(oo)
    drawn = plot(J, over=("1/10", "1/5"), points=2)
    ((_, band),) = drawn.bands
    assert len(drawn.traces[0].points) == 2
    assert not band.pieces
    assert "3/20" in band.gaps
    assert "with a buffer" in band.reasons
    with pytest.raises(Undecided, match="with a buffer"):
        plot(J, over=("1/10", "1/5"), points=2, band=True)
    with pytest.raises(Undecided, match="with a buffer"):
        plot(Recursion(load("bandit"), buffer=1).objective(oo), points=2)
