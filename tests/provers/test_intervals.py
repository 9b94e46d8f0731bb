"""Taylor models, tubes, and the proofs and bands that rest on them."""

import csv
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pexpect
import pytest
from flint import fmpq, fmpq_mat, fmpq_poly
from random_tasks import everything, optimal, random_algorithm, random_run, together

from symudrl import (
    MDP,
    InputError,
    Recursion,
    Refusal,
    Task,
    Undecided,
    Verdict,
    alpha,
    band,
    epsilon,
    load,
    maximum,
    oo,
    plot,
    prove,
)
from symudrl.evaluation.requests import Enclose
from symudrl.long_run.tubes import ellipsoids, orbits
from symudrl.long_run.tubes.search import around
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems import taylor
from symudrl.numbers.systems.taylor import Models, exactly
from symudrl.provers import relations
from symudrl.provers.intervals.cover import Cover
from symudrl.provers.intervals.enclosures import Attempts, Enclosures
from symudrl.provers.intervals.pieces import Piece, simplest
from symudrl.results.regions import Span
from symudrl.runtime.budget import watching
from symudrl.sweeps.workers import Workers

PROVED, REFUTED, UNDECIDED = Verdict.PROVED, Verdict.REFUTED, Verdict.UNDECIDED
CYCLE = Recursion(load("cycle")).objective
PIECES = ["(0, 1/64]", "[1/5, 1/4]", "[31/64, 1/2)", "(1/2, 33/64]", "[2/3, 7/10]", "[63/64, 1)"]


@pytest.fixture(autouse=True)
def short_glance(monkeypatch):
    monkeypatch.setattr(relations, "FORMULA_FIRST", 0.002)


def span_of(text):
    return Span.read(text, (fmpq(0), fmpq(1)))


def cover(relation, on):
    """Without the formula, however short it is."""
    return Cover([relation], {}, "alpha", span_of(on), Workers())


# The arithmetic, against fractions.


def random_model(rng, symbols, length):
    """Some have no remainder, or no powers of t, so that no error hides behind another."""
    terms = np.array([[[rng.uniform(-1, 1) for _ in range(length)] for _ in range(1 + symbols)]])
    terms *= (rng.choice([0, 0.2]) ** np.arange(length)) * rng.choice([1, 1e-9, 1e9])
    terms[:, 1:] *= 0.02
    terms[0, 0, 0] = 4 * np.abs(terms).max()
    return Models.of(terms, np.array([rng.choice([0, 1e-3]) * terms[0, 0, 0]]))


def centre(model, t, e):
    return sum(x * fmpq_poly([*map(exactly, row)])(t) for x, row in zip([1, *e], model.terms[0]))


def arithmetic_errors():
    rng, errors = random.Random(0), 0
    for _ in range(150):
        e = rng.choice([[], [fmpq(3, 5), fmpq(-4, 5)]])
        t = rng.choice([fmpq(1), fmpq(-1), fmpq(rng.randint(-9, 9), 9)])
        x, y = (random_model(rng, len(e), 3) for _ in range(2))
        a, b = (centre(z, t, e) + rng.choice([-1, 1]) * exactly(z.remainders[0]) for z in (x, y))
        for model, value in (x + y, a + b), (x * y, a * b), (x.reciprocals(), 1 / a):
            low, high = model.bounds(t, fmpq(1))
            is_near = abs(value - centre(model, t, e)) <= exactly(model.remainders[0])
            errors += not (is_near and low <= value <= high)
    return errors


def test_models_hold_the_exact_results():
    assert arithmetic_errors() == 0


@pytest.mark.parametrize("term", ["_truncation", "_second_order", "_rounding"])
def test_each_term_of_the_remainder_is_needed(term, monkeypatch):
    monkeypatch.setattr(taylor, term, lambda *_: 0)
    assert arithmetic_errors() > 0


def test_underflow_is_counted():
    tiny = Models.rounded([fmpq_poly([fmpq(1, 2**700)])], 1)
    low, high = (tiny * tiny).bounds(fmpq(0), fmpq(0))
    assert low <= fmpq(1, 2**1400) <= high


def test_an_ellipsoid_that_covers_holds_the_sum():
    rng = np.random.default_rng(0)
    for size in [1, 2, 3, 5] * 5:
        scales = 10.0 ** rng.integers(-30, 3, size)
        parts = [scales[:, None] * rng.normal(size=(size, size)) * 0.1**k for k in range(3)]
        shape = around(parts, scales)
        assert ellipsoids.covers(shape, parts, scales)
        assert not ellipsoids.covers(shape * 0.999, parts, scales)
        # The point of the sum that is farthest in a random direction.
        direction, point = rng.normal(size=size) / scales, fmpq_mat(size, 1)
        for part in parts:
            e = part.T @ direction / np.linalg.norm(part.T @ direction) * (1 - 1e-15)
            point += exact_matrix(part) * exact_matrix(e[:, None])
        assert sum(x * x for x in exact_matrix(shape).solve(point).entries()) < 1


def exact_matrix(array):
    return fmpq_mat([[*map(exactly, row)] for row in array])


def test_the_simplest_rational():
    assert [simplest(fmpq(a, 100), fmpq(b, 100)) for a, b in [(30, 34), (-75, -70), (7, 7)]] == [
        fmpq(1, 3),
        fmpq(-3, 4),
        fmpq(7, 100),
    ]


# Enclosures on a piece, against certified values at its points.


def compared(quantities, text, rng, points=2):
    """How many values were compared, and how many of them lie outside their enclosures."""
    expression, piece = together(quantities), Piece(span_of(text))
    with np.errstate(all="ignore"):
        numbers = Attempts(Enclosures(expression, {}), piece).whole(range(len(quantities)))
    if numbers is None:
        return 0, 0
    count = outside = 0
    inner = [piece.ends[0] + piece.width * fmpq(rng.randint(1, 96), 97) for _ in range(points - 1)]
    for x in [piece.ends[piece.span.has_high], *inner]:
        try:
            truth = Enclose([{"alpha": RationalFunction.constant(x)}], 25).answer(expression).values
        except Undecided:
            continue
        for number, value in zip(numbers, truth):
            low, high = number.bounds(x, x)
            count, outside = count + 1, outside + (high < value.ends[0] or value.ends[1] < low)
    return count, outside


def random_comparisons(make, seeds, iterates):
    shown = 0
    for seed in seeds:
        rng, run = random.Random(seed), make(seed)
        n = rng.choice(iterates)
        if n == oo:
            quantities = [run.objective(n), *run.visits(n).values()]
        else:
            quantities = [*everything(run, n), run.optimal_objective() * 0 + run.objective(0)]
        try:
            count, outside = compared(quantities, rng.choice(PIECES), rng)
        except InputError as error:
            assert "divides a positive weight by 0" in str(error)
            continue
        assert outside == 0, seed
        shown += count > 0
    return shown


@pytest.mark.parametrize("make", [random_run, random_algorithm])
def test_enclosures_hold_every_quantity(make):
    assert random_comparisons(make, range(18), [0, 1, 2, 3, 7]) >= 12


@pytest.mark.parametrize("make", [random_run, random_algorithm])
def test_enclosures_hold_late_iterates_and_limits(make, monkeypatch):
    monkeypatch.setattr(orbits, "MOST_STEPS", 60)
    assert random_comparisons(make, range(100, 112), [40, oo]) >= 4


def test_a_dropped_remainder_is_caught(monkeypatch):
    case = [CYCLE(2)], "[1/20, 1/5]", random.Random(0)
    assert compared(*case) == (2, 0)
    monkeypatch.setattr(taylor, "_truncation", lambda *_: 0)
    assert compared(*case)[1] > 0


def test_a_tube_that_is_taken_for_a_trap_is_caught(monkeypatch):
    run = Recursion(load("bandit"), rule="(9*policy + update)/10")
    case = [run.objective(oo)], "[1/10, 1/5]", random.Random(0)
    assert compared(*case) == (2, 0)
    monkeypatch.setattr(orbits, "_trap", lambda disc, step, here, *_: here)
    assert compared(*case)[1] > 0


def test_an_orbit_that_lingers_is_not_trapped():
    """It starts 10^-7 from a fixed point that repels, and leaves after some 20 steps."""
    mdp = MDP({"s": {a: {"s": "1 - alpha", "t": "alpha"} for a in "ab"}, "t": {"a": {"t": 1}}},
              parameters={"alpha": [0, 1]})  # fmt: skip

    def initial(state, horizon, goal):
        return {"a": "1/2 + 1e-7", "b": "1/2 - 1e-7"} if state == "s" else {"a": 1}

    run = Recursion(Task(mdp, 1), initial=initial, rule="counts**2")
    assert prove(run.policy(10, "s", 1, "t", "a") < "0.51", on="[1/4, 1/2]").verdict is PROVED
    for n in 60, oo:
        assert prove(run.policy(n, "s", 1, "t", "a") > "0.99", on="[1/4, 3/10]").verdict is PROVED


def test_inputs_that_are_equal_at_the_centre_only_are_kept_apart():
    rows = {"a": {0: "alpha", 1: "1 - alpha"}, "b": {0: "1/4", 1: "3/4"}}
    run = Recursion(Task(MDP({0: rows, 1: rows}, parameters={"alpha": [0, 1]}), 2))
    quantities = [*run.policy(3).values()]
    assert compared(quantities, "[1/5, 3/10]", random.Random(0)) == (2 * len(quantities), 0)


def test_extremes_and_quotients():
    J = Recursion(load("boundary-a")).objective
    quantities = [abs(J(2) - J(1) - alpha / 9), maximum(J(3), "1/2 - alpha/3") / (J(1) + alpha)]
    for text in "(0, 1/16]", "[1/10, 1/5]":
        assert compared(quantities, text, random.Random(0), 8) == (16, 0)


# Verdicts.


@pytest.mark.parametrize("n", [4, 40, 10**9, oo])
def test_the_cycle_is_proved(n):
    found = prove(CYCLE(n) > "1/2", on=("1/10", "1/5"))
    assert (found.verdict, found.text.endswith("by subdivision.")) == (PROVED, True)


@pytest.mark.parametrize("n", [4, oo])
def test_the_cycle_is_refuted(n):
    found = prove(CYCLE(n) > "0.6", on=("1/10", "1/5"))
    assert (found.verdict, str(found.witness.point)) == (REFUTED, "{'alpha': 1/5}")
    assert "The naive implementation agrees" in found.text


def test_a_piece_that_ends_at_zero():
    assert prove(CYCLE(4) > "1/2", on="(0, 1/10]").verdict is PROVED


def test_a_narrow_failure_is_found():
    dip = fmpq(1, 10**10) / ((alpha - fmpq(137, 1000)) ** 2 * 1000 + fmpq(1, 10**10))
    found = cover(Recursion(load("bandit")).objective(30) > dip, "[1/10, 1/5]").failure
    assert abs(found.values["alpha"].rational() - fmpq(137, 1000)) < fmpq(1, 10**6)


def test_the_point_where_an_input_vanishes_is_run_by_itself():
    relation = Recursion(load("boundary-a")).objective(2) > "0.45"
    found = cover(relation, "(0, 1/10]")
    assert (found.failure, found.gaps) == (None, [])
    assert cover(relation, "[0, 1/10]").failure.values["alpha"].is_zero()


@pytest.mark.parametrize("share", ["(3*alpha - 1)**2/4", "(2*alpha**2 - 1)**2"])
def test_an_input_that_vanishes_inside(share):
    rows = {"a": {0: f"1 - {share}", 1: share}, "b": {0: f"1 - {share}/3", 1: f"{share}/3"}}
    run = Recursion(Task(MDP({0: rows, 1: {"a": {1: 1}}}, parameters={"alpha": [0, 1]}), 1))
    entry = run.policy(1, 0, 1, 1, "a")
    found = cover(entry > "0.4", "[1/4, 3/4]")
    assert (found.failure, found.gaps) == (None, [])
    assert (entry > "0.7").where("[1/4, 3/4]").spans[0].has_high is False
    failure = cover(entry > "0.7", "[1/4, 3/4]").failure
    assert not failure.irrational or (
        share.startswith("(2") and not failure.irrational[1].is_rational
    )
    assert failure.irrational or str(failure.values["alpha"]) == "1/3"


def test_sides_that_meet_at_an_end_or_touch_inside():
    J = Recursion(load("boundary-a")).objective(2)
    bandit = Recursion(load("bandit")).objective(3)
    for relation, on in [
        (J < "9/19", "(0, 1/100]"),
        ((J - "9/19") / alpha < "-1/10", "(0, 1/100]"),
        (bandit >= "1/2", "[1/3, 5/7]"),
        (bandit < 1, "(0, 1)"),
    ]:
        found = cover(relation, on)
        assert (found.failure, found.gaps) == (None, [])
    assert str(cover(bandit > "1/2", "[1/3, 5/7]").failure.values["alpha"]) == "1/2"
    assert cover(J < "9/19 - alpha/5", "(0, 1/100]").failure is not None
    assert cover(J < "9/19 - 1e-9", "(0, 1/100]").failure is not None


def test_a_division_by_zero_refutes():
    J = Recursion(load("bandit")).objective
    failure = cover(1 / (J(3) - "1/2") > 0, "[1/3, 5/7]").failure
    assert (failure.is_undefined, str(failure.values["alpha"])) == (True, "1/2")
    found = prove(1 / (CYCLE(4) * 0) > 0, on="[1/10, 1/5]", budget=0.05)
    assert (found.verdict, "it divides by zero" in found.text) == (REFUTED, True)


def test_subdivision_agrees_with_the_formula():
    decided = 0
    for seed in range(16):
        rng, run = random.Random(seed), random_run(seed, 2)
        left, right = rng.choice(everything(run, 2)), rng.choice(optimal(run))
        relation = left + f"{rng.randint(1, 9)}/11" > right - alpha / 7
        found = cover(relation, "[0, 1]")
        if found.failure or not found.gaps:
            decided += 1
            assert (found.failure is None) == (str(relation.where()) == "[0, 1]"), seed
    assert decided >= 15


def test_what_is_not_decided_is_named(monkeypatch):
    """J_oo has a kink at 20/29, where its fixed point stops contracting. Only tubes are tried."""
    monkeypatch.setattr("symudrl.evaluation.pieces.why_not_em", lambda *_: "tubes are tested")
    J = Recursion(load("boundary-a")).objective(oo)
    found = prove(J > "1/4", on="[1/2, 9/10]", budget=0.1)
    assert found.verdict is UNDECIDED
    gap = span_of(found.details["undecided_on"])
    assert Algebraic.of(fmpq(20, 29)) in gap and gap.high.low - gap.low.low < fmpq(1, 5)
    assert f"On {gap}, the orbits are not shown to contract" in found.text


def test_work_that_runs_out_proves_nothing():
    found = prove(CYCLE(40) > "1/2", on="[1/10, 1/5]", budget=1e-3)
    assert (found.verdict, found.details["undecided_on"]) == (UNDECIDED, "[1/10, 1/5]")
    assert "raise the budget" in found.text


def test_two_recursions_and_a_second_parameter():
    task = load("cycle")
    mixed = Recursion(task, epsilon="epsilon").objective(oo)
    found = prove([mixed < CYCLE(oo), CYCLE(5) > mixed], on="[1/10, 1/8]", epsilon="alpha")
    assert found.verdict is PROVED


def test_every_executor_gives_the_same(monkeypatch):
    # At horizon 1, root isolation would answer first.
    monkeypatch.setattr("symudrl.evaluation.comparisons.has_pieces", lambda *_: False)
    J = Recursion(load("boundary-a")).objective

    def answers(**where):
        found = band(J(oo), ("1/10", "1/2"), width="1/300", **where)
        pieces = [(str(x), y.ends) for x, y in found.pieces]
        return pieces, repr(prove(J(oo) > "0.44", on="[1/10, 1/2]", **where))

    with ThreadPoolExecutor(3) as threads:
        assert answers() == answers(executor=threads) == answers(jobs=2)


# Bands.


def test_a_band_covers_its_range_within_its_width():
    J, seen = Recursion(load("cycle"), epsilon="1/10").objective(oo), []
    with watching(lambda *report: seen.append(report)):
        found = band(J, ("1/50", "2/5"), width="1/100")
    assert seen[0] == ("covering the range of alpha, in %", 0, 100)
    assert found.gaps.is_empty and found.width * 100 <= 1
    spans = [piece.where.spans[0] for piece in found.pieces]
    assert all(x.high == y.low for x, y in pairwise(spans))
    assert repr(found) == "<Band for alpha in [1/50, 2/5]>"
    for x in "1/50", "17/131", "2/5":
        assert J.enclose(alpha=x) in found.at(x)


def test_a_band_holds_the_known_limit_and_a_jump():
    J = Recursion(load("boundary-a")).objective
    for where, values in band(J(oo), "(0, 1/2]", width="1e-3").pieces:
        assert all((4 - x) / 8 in values for x in where.ends()[0] if x)
    found = band(J(2), (0, "1/10"), width="1e-3")
    assert ("7/16" in found.at(0), "9/19" in found.at("1e-30")) == (True, True)


def test_a_divisor_that_dies_out_is_cancelled():
    J = Recursion(load("boundary-a"), rule="policy*counts/marginal").objective(oo)
    found = band(J, "(0, 2/5]", width="1/100")
    assert found.gaps.is_empty and found.width * 100 <= 1
    for x in "1e-9", "1/7", "2/5":
        assert J.enclose(alpha=x) in found.at(x)


def test_a_band_has_a_gap_at_a_pole():
    found = band(1 / Recursion(load("bandit")).objective(1) / alpha, width=1, budget=0.01)
    assert 0 in found.gaps
    with pytest.raises(Refusal, match="gap at 0"):
        found.at(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width: expected at least"),
        ({"alpha": "1/2"}, "one free parameter"),
        ({"jobs": 0}, "jobs"),
        ({"executor": "pool"}, "expected an executor"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(InputError, match=message):
        band(CYCLE(2), **options)


def test_a_plot_of_the_long_run_has_a_band(tmp_path):
    J = Recursion(load("bandit")).objective
    picture = plot(J(oo), over=("1/10", "2/5"), points=3)
    picture.save(tmp_path / "band.csv")
    with open(tmp_path / "band.csv", encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "band"]
    assert (rows[0]["x_exact"], rows[-1]["x_exact"]) == ("1/10", "2/5")
    for row in rows:
        x, low, high = (float(row[key]) for key in ("x", "lower", "upper"))
        assert low <= x * x + (1 - x) ** 2 <= high <= low + 1 / 200
    legend = picture.figure().axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == [r"$J_{\infty}$", "proven band"]
    assert plot(J(oo), over=("1/10", "2/5"), points=2, band=False).bands == []
    assert 0 < plot(J(2), points=2, band="1/10").bands[0][1].width * 10 <= 1


@pytest.mark.parametrize(
    ("prefix", "prompt"), [("", r"In \[\d+\]:"), ("sys.modules['IPython'] = None; ", ">>> ")]
)
def test_the_repl_shows_progress(prefix, prompt, tmp_path):
    start = (
        f"import sys; {prefix}from symudrl.display import terminal; terminal.PATIENCE = 0; "
        "from symudrl.cli.main import main; sys.exit(main())"
    )
    environment = os.environ | {"IPYTHONDIR": str(tmp_path), "TERM": "xterm", "NO_COLOR": "1"}
    environment["IPY_TEST_SIMPLE_PROMPT"] = "1"
    arguments = ["-c", start, "repl", "bandit"]
    session = pexpect.spawn(sys.executable, arguments, env=environment, encoding="utf-8")
    session.expect(prompt, timeout=120)
    session.sendline('band(run.objective(oo), ("1/10", "1/5"))')
    session.expect_exact("covering the range of alpha", timeout=120)
    session.expect_exact("<Band for alpha in [1/10, 1/5]>", timeout=120)
    # The bar's line was erased before the answer came.
    assert "covering" not in session.before.rpartition("\x1b[2K")[2]
    session.sendline("exit()")
    session.expect(pexpect.EOF, timeout=120)


@pytest.mark.parametrize("n", [1, 60, oo])
def test_a_pole_that_a_substitution_cancels_is_found(n):
    J = Recursion(load("cycle"), epsilon=epsilon).objective
    scaled = J(n) * ((7 * epsilon - 1) / (7 * alpha - 1))
    evidence = prove(scaled > "1/10", on=("1/10", "1/5"), epsilon="alpha")
    assert evidence.verdict is Verdict.REFUTED
    assert str(evidence.witness.point["alpha"]) == "1/7"


def test_supports_prove_nothing_at_a_pole_that_a_substitution_cancels():
    J = Recursion(load("bandit"), epsilon=epsilon).objective(1)
    scaled = J * ((7 * epsilon - 1) / (7 * alpha - 1))
    given = {"on": {"alpha": ("1/10", "1/5")}, "epsilon": "alpha"}
    evidence = prove(scaled + "beta" > 0, **given)
    assert evidence.verdict is Verdict.REFUTED
    assert str(evidence.witness.point["alpha"]) == "1/7"
    for quantity in scaled, scaled + "beta":
        evidence = prove((quantity > 0).for_every_n(), **given)
        assert evidence.verdict is Verdict.REFUTED
        assert str(evidence.witness.point["alpha"]) == "1/7"


@pytest.mark.parametrize("n", [60, oo])
def test_a_pole_refutes_however_long_the_recursion(n):
    J = Recursion(load("cycle"), epsilon="1/10").objective(n)
    for quantity in J * (1 / (7 * alpha - 1) ** 2), J / (7 * alpha - 1) ** 2:
        evidence = prove(quantity > 0, on=("1/10", "1/5"))
        assert evidence.verdict is Verdict.REFUTED
        assert str(evidence.witness.point["alpha"]) == "1/7"


def test_a_bound_may_change_sign_at_an_irrational_point():
    J = Recursion(load("cycle"), epsilon="1/10").objective(oo)
    assert prove((1 - 50 * alpha**2) / 2 < J, on=("1/10", "1/5")).verdict is Verdict.PROVED
    assert prove(J * (1 - 50 * alpha**2) > 0, on=("1/10", "1/5")).verdict is Verdict.REFUTED


def test_a_long_run_without_parameters_is_rechecked_beside_one_with_some():
    J = Recursion(load("bandit")).objective(1)
    mdp = MDP({"s": {"a": {"won": 1}}}, terminal=["won"])
    fixed = Recursion(Task(mdp, horizon=1, commands=[("s", 1, "won")])).objective(oo)
    assert prove(fixed < J, alpha="1/10").verdict is Verdict.REFUTED
    assert prove([fixed > 2, (J > 0).for_every_n()], alpha=0).verdict is Verdict.REFUTED
