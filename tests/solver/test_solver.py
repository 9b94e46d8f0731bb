"""Every question to z3 ends, and only a limit reads as undecided."""

import math
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
from flint import fmpq
from sympy import Abs, Eq, Max, Min, Ne, Rational, primorial, sin, sqrt, symbols

from symudrl import InputError, Undecided, Verdict, budget, prove_scalar
from symudrl.instrumental import linear_program
from symudrl.solver import questions as solver
from symudrl.solver.questions import Query, apply, number, some

a, b, c, d = symbols("a b c d", positive=True)
x, y = symbols("x y")
NESBITT = a / (b + c) + b / (c + d) + c / (d + a) + d / (a + b) >= 2
EASY = x**4 + y**4 >= x**3 * y + x * y**3
HUGE = 10**5000
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def pigeons(count, holes):
    query = Query("QF_FD")
    sits = [[query.variable("Bool") for _ in range(holes)] for _ in range(count)]
    pairs = (pair for hole in zip(*sits) for pair in combinations(hole, 2))
    apart = (apply("not", apply("and", *pair)) for pair in pairs)
    return sits, query.solve([*map(some, sits), *apart])


def test_time_ends_what_the_count_of_steps_misses(monkeypatch):
    monkeypatch.setattr(solver, "STEPS", 10**12)
    found = prove_scalar(NESBITT, budget=0.1)
    assert found.verdict is Verdict.UNDECIDED
    assert "limit on time" in found.text
    assert prove_scalar(EASY).verdict is Verdict.PROVED


def test_memory_is_limited():
    query = Query("QF_FD")
    variables = [query.variable("Bool") for _ in range(400_000)]
    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(Undecided, match="limit on memory"),
    ):
        patch.setattr(solver, "MEGABYTES", 1)
        query.solve([some(variables)])
    assert prove_scalar(EASY).verdict is Verdict.PROVED


@pytest.mark.parametrize("factor", [1e-9, 5e-324])
def test_a_tiny_budget_is_a_limit(factor):
    assert "limit on steps" in prove_scalar(EASY, budget=factor).text
    with budget(factor), pytest.raises(Undecided, match="limit on steps"):
        linear_program([1, 1], [[1, 2], [2, 1]], [1, 1])


@pytest.mark.parametrize("factor", [2**32 / solver.STEPS, 1e308, math.inf, 10**400], ids=range(4))
def test_a_huge_budget_does_not_overflow(factor):
    assert prove_scalar(EASY, budget=factor).verdict is Verdict.PROVED
    with budget(factor):
        assert linear_program([1, 1], [[1, 2], [2, 1]], [1, 1])[0] == Rational(2, 3)


@posix
@pytest.mark.parametrize(
    "ask", [lambda: prove_scalar(NESBITT), lambda: linear_program([1], [[1]], [1])]
)
def test_ctrl_c_interrupts_and_ends_the_process(ask, monkeypatch):
    # This stands in for a z3 that is at work: it takes the query, and then presses Ctrl-C.
    script = f"import os, sys; input(); os.kill({os.getpid()}, {signal.SIGINT:d}); input()"
    busy = subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    monkeypatch.setattr(solver, "_idle", [busy])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ask()
    finally:
        signal.signal(signal.SIGINT, before)
    assert busy.returncode == -signal.SIGKILL
    assert not solver._idle


def test_a_process_that_dies_decides_nothing(monkeypatch):
    process = solver._take()
    monkeypatch.setattr(solver, "_take", lambda: process)
    threading.Timer(0.2, process.kill).start()
    assert "ended without an answer" in prove_scalar(NESBITT).text


def test_one_process_serves_many_queries_and_ends_with_its_input():
    prove_scalar(EASY)
    process = solver._idle[-1]
    prove_scalar(x > 0)
    assert solver._idle[-1] is process
    process.stdin.close()
    assert process.wait() == 0
    assert prove_scalar(EASY).verdict is Verdict.PROVED


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda k: linear_program([1], [[1]], [k])[0], range(30))
    assert list(found) == list(range(30))


@posix
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_leaves_its_parents_process_alone():
    prove_scalar(EASY)
    process = solver._idle[-1]
    if not (child := os.fork()):
        status = 1
        try:
            status = int(linear_program([1], [[1]], [3])[0] != 3 or solver._idle[-1] is process)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert process.poll() is None


def test_satisfiability():
    sits, values = pigeons(4, 4)
    assert [sum(values[v] for v in line) for line in (*sits, *zip(*sits))] == [1] * 8
    assert pigeons(5, 4)[1] is None


def test_a_malformed_query_is_a_bug_and_no_answer():
    query = Query("QF_LRA")
    with pytest.raises(RuntimeError, match="could not run"):
        query.solve([apply("<", query.variable(), "missing")])
    assert query.solve([apply("=", "x0", number(fmpq(-HUGE, 3)))]) == {"x0": fmpq(-HUGE, 3)}


@pytest.mark.parametrize(
    ("term", "value"),
    [(Abs(x), 3), (Max(x, y, -5), 2), (Min(x, y, 1), -3), (x**-3, Rational(-1, 27)), (x - y, -5)],
)
def test_each_operation_means_what_it_does_in_sympy(term, value):
    point = [Eq(x, -3), Eq(y, 2)]
    assert prove_scalar(Eq(term, value), point).verdict is Verdict.PROVED
    assert prove_scalar(Ne(term, value), point).witness.point == {"x": -3, "y": 2}


@pytest.mark.parametrize("side", [1, -1])
def test_an_irrational_witness_is_the_right_root(side):
    found = prove_scalar(side * x < 0, Eq(x**2, 2))
    assert found.witness.point == {"x": side * sqrt(2)}


@pytest.fixture
def usual_limit_on_digits():
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(4300)
    yield
    sys.set_int_max_str_digits(before)


@pytest.mark.parametrize(
    ("goal", "premises", "verdict"),
    [
        (lambda: x < HUGE, [], Verdict.REFUTED),
        (lambda: x > 0, [x > HUGE], Verdict.PROVED),
        (lambda: x / HUGE + y**2 > Rational(1, HUGE), [x > 1], Verdict.PROVED),
        # SymPy factors what is under a root. These 5,000 digits have small primes only, each once.
        (lambda: x + y * sqrt(primorial(1400)) > 0, [], Verdict.REFUTED),
    ],
    ids=range(4),
)
@pytest.mark.slow
def test_long_numbers(goal, premises, verdict, usual_limit_on_digits):
    found = prove_scalar(goal(), premises)
    assert found.verdict is verdict
    assert len(found.text) < 1000


@pytest.mark.parametrize(
    "ask",
    [
        lambda: prove_scalar(sin(x + HUGE) > 0),
        lambda: prove_scalar(x / 2.0 < HUGE),
        lambda: prove_scalar(HUGE),
        lambda: prove_scalar(x + HUGE),
        lambda: prove_scalar((x > HUGE) ^ (y > 0)),
        lambda: prove_scalar(x < HUGE, [x > 1, x < 0]),
        lambda: prove_scalar(x > 0, budget=-HUGE),
    ],
)
def test_long_numbers_in_bad_input(ask, usual_limit_on_digits):
    with pytest.raises(InputError):
        ask()
