"""Proved cycles, forgeries of them, and orbits that oscillate with no proved cycle."""

import json
from fractions import Fraction

import pytest
from forgeries import forged, saved

from symudrl import (
    MDP,
    InputError,
    Recursion,
    Rejected,
    Task,
    TooLarge,
    Undecided,
    Verdict,
    certify,
    check_certificate,
    load,
    oo,
    plot,
    prove,
)
from symudrl.cli.main import main
from symudrl.evaluation.long_run import proof
from symudrl.formats.fingerprints import of_expressions
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.checker import Proof, check
from symudrl.long_run.check.contraction import Contraction
from symudrl.long_run.search.ellipsoid import FloatOrbit, ellipsoid
from symudrl.runtime.precision import working_precision

# From a separate implementation, by n mod 9.
KNOWN = """0.045086583022 0.721323435263 0.905596744442 0.426305825762 0.052509599878
0.005582193172 0.001047884727 0.000709159910 0.002467839833"""
# This rule overshoots, so that the bandit's policy alternates.
CONTRARY = "1/(policy*policy*policy + counts + 1/100)"
CLOSE = Fraction(1, 10**11)


@pytest.fixture(scope="module")
def nine():
    return Recursion(load("nine-cycle"))


def choice(run, n=oo, action="a"):
    return run.policy(n, 0, 2, 2, action)


def test_the_nine_values(nine):
    certificate = certify(nine)
    assert (certificate.method, certificate.period, certificate.rate) == ("cycle", 9, None)
    assert "lim J_n" not in repr(certificate) + certificate._repr_html_()
    for j, value in enumerate(KNOWN.split()):
        assert f"{choice(nine).at_phase(j, 9).enclose():.12f}" == value
    assert repr(choice(nine).accumulation(digits=12)) == "[0.0007091599095, 0.9055967444417]"


def test_a_limit_has_the_period_1_and_is_that_of_every_phase():
    run = Recursion(load("boundary-a"))
    assert certify(run, alpha="1/10").period == 1
    assert run.objective(oo).at_phase(2, 5).at(alpha="1/10") == Fraction(39, 80)


@pytest.mark.parametrize("kind", ["policy", "action_value", "visits", "numerator"])
def test_every_table_is_that_of_late_iterates(nine, kind):
    """The commands that cannot occur are among them, and are one step behind."""
    for key, value in getattr(nine, kind)(9 * 130 + 2).enclose(digits=30).items():
        limit = getattr(nine, kind)(oo, *key).at_phase(2, 9).enclose(digits=30)
        assert abs(limit.lower - value.lower) <= value.upper / 10**8 + Fraction(1, 10**29)


def test_no_limit_is_said_only_where_phases_differ(nine):
    for question in choice(nine).enclose, choice(nine).fixed_at().at, nine.policy(oo).enclose:
        with pytest.raises(Undecided, match=r"period 9, and .* has no limit"):
            question()
    with pytest.raises(Undecided, match="has no limit"):
        # All its phases agree to more digits than these.
        nine.objective(oo).enclose(digits=3)
    for alike in choice(nine) + choice(nine, action="b"), 1 + choice(nine) / 10**60:
        with pytest.raises(Undecided, match="period 9, and the quantity is not shown to be the"):
            alike.enclose()
    with pytest.raises(Undecided, match="only enclosed"):
        choice(nine).at_phase(1, 9).at()
    with pytest.raises(Undecided, match="has no limit"):
        choice(nine).at_phase(1, 3).enclose()
    assert nine.policy(oo, 1, 1, 2, "a").at() == Fraction(1, 2)
    assert "1/2" in nine.policy(oo, 1, 1, 2, "a").enclose()


def test_expressions_go_phase_by_phase(nine):
    assert (choice(nine) + choice(nine, action="b")).accumulation(digits=12).width < CLOSE
    twin = choice(Recursion(load("nine-cycle")))
    assert (choice(nine) / twin).accumulation(digits=12).width < CLOSE
    other = Recursion(load("bandit"), rule=CONTRARY).objective(oo)
    both = (choice(nine) + other).accumulation(alpha="1/10", digits=12)
    apart = choice(nine).accumulation(digits=12) + other.accumulation(alpha="1/10", digits=12)
    # The periods 9 and 2 have no common factor, so any two phases meet.
    assert abs(both.lower - apart.lower) + abs(both.upper - apart.upper) < CLOSE
    # Phases 1, 4 and 7 are left, and a term that has a limit is the same beside each of them.
    third = (choice(nine).at_phase(1, 3) - twin.at_phase(7, 9)).accumulation(digits=12)
    assert 0 in third and f"{float(third.upper):.5f}" == "0.72061"


def test_a_phase_is_a_residue_of_n_itself(nine):
    """Along n = 1 mod 9 the limit is 0.7213, but every ninth of the n = 1 mod 3 gives 0.0525."""
    third = choice(nine).at_phase(1, 3)
    for phased in third, third - choice(nine):
        with pytest.raises(InputError, match="has a phase already"):
            phased.at_phase(1, 9)
    # At equal n this is 0.
    gap = third - choice(nine).at_phase(1, 6)
    with pytest.raises(Undecided, match="is not shown to be the same"):
        gap.enclose()
    with pytest.raises(Undecided, match="cannot be taken at equal n"):
        gap.accumulation()


def test_a_cycle_of_merged_actions_says_nothing_of_their_split(nine):
    rows = {s: {a: nine.task.mdp.kernel[s][k] for k, a in enumerate("ab")} for s in range(3)}
    rows[0]["twin"] = rows[0]["a"]
    starts = nine.task.starts
    uneven = {"a": "1/8", "twin": "3/8", "b": "1/2"}
    run = Recursion(
        Task(MDP(rows), 2, commands=dict(starts)),
        initial=lambda state, *_: uneven if state == 0 else {"a": "1/2", "b": "1/2"},
    )
    with pytest.raises(Undecided, match="π_n, with equal actions merged, is proved to fall"):
        run.objective(oo).enclose()


def test_prove_on_a_cycle(nine):
    assert prove(choice(nine) > 0).verdict is Verdict.UNDECIDED
    assert prove(choice(nine).at_phase(2, 9) > "9/10").verdict is Verdict.PROVED
    assert prove(choice(nine).at_phase(1, 9) > "9/10").verdict is Verdict.REFUTED
    assert prove(nine.policy(oo, 1, 1, 2, "a") > 1).verdict is Verdict.REFUTED


def test_the_advice_on_a_cycle_can_be_followed(nine, capsys):
    third = choice(nine).at_phase(1, 3)
    with pytest.raises(Undecided, match=r"Give each term one phase, as in `at_phase\(j, 9\)`"):
        third.enclose()
    with pytest.raises(Undecided, match=r"only enclosed. Ask `enclose`. The liminf"):
        choice(nine).at_phase(1, 9).at()
    other = Recursion(load("bandit"), rule=CONTRARY).objective(oo)
    with pytest.raises(Undecided, match=r"at_phase\(j, 18\)"):
        (choice(nine) + other).enclose(alpha="1/10")
    with pytest.raises(Undecided, match="each one's range"):
        nine.policy(oo, 0, 2).enclose()
    assert prove(choice(nine) > 0).details["next_step"].startswith("Try a finite n")
    assert main(["enclose", "nine-cycle", "-n", "inf"]) == 3
    assert "here, --json" in capsys.readouterr().err


def test_phases_have_fingerprints_of_their_own(nine):
    quantities = choice(nine), choice(nine).at_phase(0, 9), choice(nine).at_phase(1, 9)
    assert len({of_expressions([x.expression()]) for x in quantities}) == 3


@pytest.mark.parametrize(("n", "phase", "period"), [(oo, 9, 9), (oo, -1, 9), (oo, 0, 0), (3, 0, 2)])
def test_bad_phases(nine, n, phase, period):
    with pytest.raises(InputError):
        choice(nine, n).at_phase(phase, period)


@pytest.mark.slow
def test_a_plot_marks_the_phases(tmp_path):
    J = Recursion(load("bandit"), rule=CONTRARY).objective(oo)
    traces = plot(J, over="[1/10, 1/5]", points=2, band=False).traces
    assert [(x.kind, len(x.points)) for x in traces] == [("phase", 2)] * 2
    plot(J.at_phase(1, 2), over="[1/10, 1/5]", points=2, band=False).save(tmp_path / "phase.svg")


def test_a_certificate_of_a_cycle_and_its_forgeries(nine, tmp_path):
    document, run = saved(nine, tmp_path), Recursion(load("nine-cycle"))
    assert check_certificate(tmp_path / "proof.json", run) == certify(nine)
    assert choice(run).at_phase(2, 9).enclose(budget=1e-3) > "9/10"
    one_end = dict.fromkeys(["lower", "upper"], document["objective"]["lower"])
    for change in [*({"period": k} for k in ("0", "1", "3", "18")), {"objective": one_end}]:
        with pytest.raises(Rejected):
            check_certificate(forged(document, tmp_path, **change), run)
    with pytest.raises(TooLarge):
        check_certificate(forged(document, tmp_path, period=str(10**9)), run)


@pytest.mark.slow
@working_precision(256)
def test_a_true_contraction_of_another_period_or_phase_is_rejected(nine):
    reduction = proof(nine.iterates, {}).tail.reduction
    twice = ellipsoid(FloatOrbit(chart := Chart(reduction, period=18)), cautious=False)
    Contraction(chart, twice)
    with pytest.raises(Rejected, match="phases 0 and 9 are not told apart"):
        check(reduction, Proof("cycle", ellipsoid=twice, period=18))
    chart = Chart(reduction, period=9)
    chart.delay += 1
    later = ellipsoid(FloatOrbit(chart), cautious=True)
    Contraction(chart, later)
    with pytest.raises(Rejected, match="not shown to enter"):
        check(reduction, Proof("cycle", ellipsoid=later, period=9))


def test_the_command_line_saves_and_checks_a_cycle(tmp_path, capsys):
    path = str(tmp_path / "proof.json")
    assert main(["enclose", "nine-cycle", "-n", "inf", "--certificate", path, "--json"]) == 3
    refused = json.loads(capsys.readouterr().out)
    assert main(["check", "nine-cycle", path, "--json"]) == 0
    for said in refused, json.loads(capsys.readouterr().out):
        assert (said["period"], "liminf_at_least" in said, "lower" in said) == ("9", True, False)


def test_lasting_swings_are_reported_as_an_observation():
    with pytest.raises(Undecided, match=r"oscillates.*not proved.*118 steps.*0.584 and 0.917") as e:
        certify(load("learn-and-forget"))
    assert "budget" not in str(e.value)


@pytest.mark.slow
def test_a_slow_spiral_needs_only_a_larger_budget():
    run = Recursion(load("learn-and-forget"), epsilon="1/80")
    with pytest.raises(Undecided, match=r"may yet settle.*raise the budget"):
        certify(run, budget=0.02)
    assert certify(run, budget=0.2).period == 1


def test_a_cycle_that_needs_a_larger_budget_says_so():
    with pytest.raises(Undecided, match="raise the budget"):
        certify(load("nine-cycle"), budget=0.001)


def test_swings_are_reported_although_a_denominator_underflows():
    """Beside `learn-and-forget`, the branch through state 5 starves."""
    kernel = {
        0: {"a": {1: 1}, "b": {2: 1}},
        1: {"a": {0: "2/5", 1: "3/5"}, "b": {0: "1/20", 2: "19/20"}},
        2: {"a": {0: 1}, "b": {0: "1/50", 1: "49/50"}},
        3: {"a": {4: 1}, "b": {5: 1}},
        4: {"a": {6: 1}, "b": {6: "1/2", 7: "1/2"}},
        5: {"a": {6: "1/2", 7: "1/2"}, "b": {6: "1/4", 7: "3/4"}},
        **{s: {"a": {s: 1}, "b": {s: 1}} for s in (6, 7)},
    }
    sizes = {(1, 2, 0): 4, (1, 2, 1): 28, (0, 2, 1): 11, (0, 3, 1): 2, (1, 3, 0): 15, (3, 2, 6): 1}
    task = Task(MDP(kernel), 3, commands={x: Fraction(k, 61) for x, k in sizes.items()})
    with pytest.raises(Undecided, match=r"oscillates.*118 steps"):
        certify(task, budget=0.1)
