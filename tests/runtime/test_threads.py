"""Threads that share a recursion get the answers that each would get alone."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from flint import fmpq, fmpz_poly

from symudrl import Enclosure, Recursion, certify, load, oo, prove
from symudrl.evaluation.requests import Enclose
from symudrl.numbers.roots import Algebraic

QUESTIONS = [
    lambda run, n, x: run.objective(n).at(alpha=x),
    lambda run, n, x: run.objective(9 * n).enclose(alpha=x, digits=10 * n + 5),
    lambda run, n, x: run.policy(n).at(alpha=x).values(),
    lambda run, n, x: run.policy(n).enclose(alpha=x, digits=20).marks,
    lambda run, n, x: run.value(n % 3).formula().values(),
    lambda run, n, x: run.objective(n).limit(),
    lambda run, n, x: run.objective(n).series(2),
    lambda run, n, x: run.optimal_value().formula().values(),
    lambda run, n, x: run.fallback(n, alpha=x),
    lambda run, n, x: run.objective(oo).enclose(alpha="1/3", digits=10 * n + 5),
    lambda run, n, x: certify(run, alpha="1/3", digits=10 * n + 5).objective,
    lambda run, n, x: prove(run.objective(n % 3) > "2/5").verdict,
]


@pytest.fixture
def pool():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as threads:
        yield threads
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("rule", ["counts", "(policy + update)/2"])
def test_threads_that_share_a_recursion_get_the_right_answers(rule, pool, monkeypatch):
    monkeypatch.setattr("symudrl.evaluation.expression.MOST_ORBITS", 4)
    rng, fresh = random.Random(0), partial(Recursion, load("boundary-a"), "all", "1/10", rule=rule)
    asked = [(ask, rng.randrange(5), f"{rng.randrange(4)}/7") for ask in QUESTIONS * 12]
    rng.shuffle(asked)
    shared = fresh()
    futures = [pool.submit(ask, shared, n, x) for ask, n, x in asked]
    for future, (ask, n, x) in zip(futures, asked):
        answer, alone = future.result(), ask(fresh(), n, x)
        if isinstance(answer, Enclosure):
            assert not answer.is_apart_from(alone)
            assert answer.width * 10 ** (10 * n + 5) <= 1
        else:
            assert str(answer) == str(alone)


def test_fallbacks_are_marked_after_their_orbit_has_left_the_cache():
    run = Recursion(load("boundary-a"))
    expression = run.policy(2).expression()
    answers = Enclose([{"alpha": 0}], 20).answer(expression)
    run.iterates.kept.clear()
    assert answers.fallbacks(expression) == list(run.policy(2).at(alpha=0).marks)


def test_a_root_that_threads_narrow_stays_in_its_interval(pool):
    for square in 2, 3, 5, 6, 7:
        root = Algebraic(fmpz_poly([-square, 0, 1]), fmpq(1), fmpq(3))
        list(pool.map(lambda _, root=root: [root.bisect() for _ in range(500)], range(4)))
        assert root.low**2 < square < root.high**2
        assert root.high - root.low == fmpq(2, 2**2000)
