"""The step in doubles and limbs, against fractions and Arb, and the choice between them."""

import signal
import subprocess
import sys
import threading
from concurrent import futures
from fractions import Fraction

import pytest
from flint import fmpq
from floating_checks import fraction, holds
from random_tasks import everything, random_algorithm, random_run, together

from symudrl import MDP, InputError, Recursion, Task, TooLarge, load, prove, sweep
from symudrl.evaluation import costs
from symudrl.evaluation.costs import DoublesEvaluator, LimbsEvaluator
from symudrl.evaluation.evaluators import BallEvaluator, exact
from symudrl.numbers.parsing import to_function
from symudrl.numbers.systems import bounded, limb_loops, limbs
from symudrl.numbers.systems.doubles import Doubles
from symudrl.numbers.systems.patterns import Pattern
from symudrl.runtime.budget import watching
from symudrl.runtime.precision import working_precision
from symudrl.udrl import orbit

TINY = Fraction(1, 10**400)


def evaluators(values):
    return [DoublesEvaluator(values), LimbsEvaluator(values, 1), LimbsEvaluator(values, 3)]


def balls(expression, evaluator):
    with working_precision(evaluator.bits):
        return expression.evaluate(evaluator)


def used(run):
    return [family[0] for _, family in run.iterates.kept]


@pytest.fixture
def eager(monkeypatch):
    """Small tasks take the way of large ones."""
    monkeypatch.setattr(costs, "LIMBS_START", 0)
    monkeypatch.setattr(costs, "DOUBLES_START", 0)


@pytest.mark.parametrize("seed", range(45))
def test_every_entry_encloses_the_fraction(seed):
    run = random_algorithm(seed, depth=1) if seed < 33 else random_run(seed)
    values = {"alpha": to_function(["0", "1/3", "1/2", "1"][seed % 4])}
    expression = together([*everything(run, seed % 2), *run.policy(2).values(), run.objective(2)])
    try:
        expected = expression.evaluate(exact(values))
    except InputError:
        for evaluator in evaluators(values):
            with pytest.raises(InputError, match="divides a positive weight by 0"):
                balls(expression, evaluator)
        return
    source = max((x for x in expression.sources if x.kind == "policy"), key=lambda x: x.n)
    positions = [leaf.position for leaf in expression.sources[source]]
    for evaluator in evaluators(values):
        assert holds(balls(expression, evaluator), expected)
        assert evaluator.fallbacks(source, positions) == exact(values).fallbacks(source, positions)


@pytest.mark.parametrize("seed", range(12))
def test_long_orbits_with_tiny_probabilities_enclose_arb(seed):
    run = random_run(seed) if seed % 2 else Recursion(random_run(seed).task, rule="counts**2")
    values = {"alpha": to_function([TINY, "1/7", 1 - TINY][seed % 3])}
    expression = together(everything(run, 30))
    found = balls(expression, LimbsEvaluator(values, 4))
    with working_precision(2000):
        for ours, arbs in zip(found, expression.evaluate(BallEvaluator(values, 2000))):
            assert ours.contains(arbs) and ours.is_zero() == arbs.is_zero()
            assert ours.rel_accuracy_bits() > 100


def test_a_bound_that_is_too_small_is_caught_in_a_whole_step(monkeypatch):
    values = {"alpha": to_function("1/7")}

    def is_sound():
        expression = Recursion(load("cycle")).policy(2).expression()
        expected = expression.evaluate(exact(values))
        return holds(balls(expression, DoublesEvaluator(values)), expected)

    assert is_sound()
    monkeypatch.setattr(Doubles, "unit", Doubles.unit >> 16)
    assert not is_sound()


def test_later_steps_carry_fewer_limbs():
    run = Recursion(load("grid"))
    box = run.objective(40).enclose(alpha="1/10", digits=30)
    assert str(box).startswith("[0.54383721837533479273285535121")
    (kept,) = run.iterates.kept.values()
    assert [kept.orbit[n].policy.stored.limbs for n in (1, 40)] == [4, 3]
    assert fraction(kept.orbit[40].policy[0].rad()) < fmpq(1, 10**30)


def test_the_cheapest_system_is_chosen():
    def chosen(model, n, digits):
        run = Recursion(load(model))
        run.objective(n).enclose(alpha="1/10", digits=digits)
        return used(run)

    assert chosen("boundary-a", 2, 6) == ["balls"]
    assert chosen("grid", 2, 6) == chosen("grid", 10, 100) == ["limbs"]
    assert chosen("grid", 1, 400) == ["balls"]


def test_a_large_task_with_few_digits_goes_to_doubles(monkeypatch):
    ring = MDP.from_function(range(40), [1, 2], lambda s, a: {(s + a) % 40: "9/10", s: "1/10"})
    run = Recursion(Task(ring, 8))
    expression = run.objective(3).expression()
    assert costs.cheapest(expression, {}, 54).name == "limbs"
    monkeypatch.setattr(costs, "MAY_COMPILE", False)
    box = run.objective(3).enclose(digits=6)
    assert used(run) == ["doubles"] and box.width <= Fraction(1, 10**6)
    monkeypatch.undo()
    assert not box.is_apart_from(run.objective(3).enclose(digits=30))


def test_the_budget_follows_the_system_and_covers_its_memory(eager, monkeypatch):
    def ask(digits, **options):
        return Recursion(load("grid")).objective(2).enclose(alpha="1/10", digits=digits, **options)

    monkeypatch.setattr(orbit, "MOST_OPERATIONS", 10_000)
    box = ask(6)
    with pytest.raises(TooLarge, match="operations"):
        ask(400)
    monkeypatch.setattr(bounded, "MOST_MEGABYTES", 0.01)
    with pytest.raises(TooLarge, match="MB or more for one matrix"):
        ask(6)
    assert ask(6, budget=2).ends == box.ends


def test_underflow_falls_back(eager):
    run = Recursion(load("cycle"))
    for point in Fraction(1, 10**200), TINY:
        assert run.objective(1).at(alpha=point) in run.objective(1).enclose(alpha=point, digits=6)
    assert [x for x in used(run) if x != "rationals"] == ["doubles", "limbs"] * 2


def test_exponents_that_double_fall_back_to_arb(eager):
    """The odds of the worse action are squared in each step, so J tends to that of the better."""
    rows = {"good": {"won": "3/4", "lost": "1/4"}, "bad": {"won": "1/4", "lost": "3/4"}}
    task = Task(MDP({"start": rows}, ["won", "lost"]), 1, commands=[("start", 1, "won")])
    run = Recursion(task, rule="counts**2")
    box = run.objective(70).enclose(digits=20)
    assert Fraction(3, 4) in box and box.width <= Fraction(1, 10**20)
    assert used(run) == ["limbs", "balls"]


def test_a_difference_that_cancels_gets_more_bits(eager):
    run = Recursion(load("cycle"))
    ratio = run.objective(1) / (run.objective(2) - run.objective(2) + Fraction(1, 10**40))
    assert ratio.at(alpha="1/10") in ratio.enclose(alpha="1/10", digits=3)
    assert {"doubles", "limbs"} <= set(used(run))


def test_a_proof_at_a_point_uses_the_choice():
    run = Recursion(load("grid").substitute(alpha="1/10"))
    assert str(prove(run.objective(30) > "1/2").verdict) == "proved"
    assert "limbs" in used(run)


def test_a_loop_over_n_stays_linear():
    run, steps = Recursion(load("grid")), []
    with watching(lambda activity, done, total: steps.append(done)):
        for n in range(40):
            run.objective(n).enclose(alpha="1/10", digits=10)
    assert 39 <= len(steps) < 120


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_stops_a_product_between_its_pieces(monkeypatch):
    accumulate, calls, handled = limb_loops.sparse_product(2), [], threading.Event()

    def interrupting(*job):
        calls.append(job[-1])
        if job[-1] == 5:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if job[-1] >= 5:
            handled.wait(30)
        return accumulate(*job)

    class Pool(futures.ThreadPoolExecutor):
        def shutdown(self, **options):
            super().shutdown(wait=False, **options)
            handled.set()
            super().shutdown()

    monkeypatch.setattr(futures, "ThreadPoolExecutor", Pool)
    monkeypatch.setattr(limbs, "threads", lambda: 2)
    monkeypatch.setattr(limb_loops, "sparse_product", lambda _: interrupting)
    monkeypatch.setattr(limbs, "PIECE", 10_000)
    one, size = limbs.Limbs(2).rounded([fmpq(1)]), 500
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            one.product(Pattern([20] * size, [0] * 20 * size), one.blank(5000).vacancies(), 5000)
    finally:
        signal.signal(signal.SIGINT, before)
    assert 5 <= len(calls) <= 4 + limbs.threads()


def test_numba_starts_once_the_jobs_add_up(monkeypatch):
    def chosen(model, n):
        expression = Recursion(load(model)).objective(n).expression()
        return costs.cheapest(expression, {"alpha": to_function("1/10")}, 100).name

    monkeypatch.setattr(costs, "_unpaid_start", costs.NUMBA_START)
    assert {chosen("boundary-a", 2) for _ in range(5)} == {"balls"}
    assert costs._unpaid_start == costs.NUMBA_START
    assert [chosen("grid", 40) for _ in range(3)] == ["balls", "limbs", "limbs"]
    assert [chosen("grid", 2), chosen("boundary-a", 2)] == ["limbs", "balls"]
    monkeypatch.setattr(costs, "_unpaid_start", costs.NUMBA_START)
    assert chosen("grid", 200) == "limbs"


def test_a_sweep_chooses_the_same_system_in_a_fresh_process(monkeypatch, tmp_path):
    cheapest, names = costs.cheapest, []

    def recording(*job):
        evaluator = cheapest(*job)
        names.append(evaluator.name)
        return evaluator

    monkeypatch.setattr(costs, "cheapest", recording)
    for unpaid in costs.NUMBA_START, 0:
        monkeypatch.setattr(costs, "_unpaid_start", unpaid)
        sweep(load("grid"), tmp_path / f"{unpaid}.jsonl", n=[2], alpha=["1/10"], jobs=1)
    assert names == ["limbs", "limbs"]


def test_a_lowered_budget_allows_the_same_in_a_fresh_process(monkeypatch):
    monkeypatch.setattr(costs, "_unpaid_start", costs.NUMBA_START)
    run = Recursion(load("grid"))
    run.objective(40).enclose(alpha="1/10", digits=6, budget=2e-4)
    assert used(run) == ["limbs"]


def test_small_jobs_import_neither_numba_nor_numpy():
    program = """
import sys
from symudrl.cli.main import main
main("limit boundary-a -n 2".split())
main("enclose grid -n 3 --set alpha=1/10 --digits 6".split())
assert not {"numba", "numpy"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    box = Recursion(load("grid")).objective(3).enclose(alpha="1/10", digits=6)
    assert str(box) in done.stdout
