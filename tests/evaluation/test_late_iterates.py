"""Late iterates from the midpoints are those that a rising precision gives."""

import pytest
from random_tasks import random_algorithm

from symudrl import InputError, Recursion, load
from symudrl.evaluation import late_iterates


def answers(run, n):
    tables = run.policy(n), run.value(n), run.visits(n)
    entries = [x for table in tables for x in table.enclose(alpha="1/3", digits=20).values()]
    return [run.objective(n).enclose(alpha="1/3", digits=20), *entries]


@pytest.fixture
def always(monkeypatch):
    """Prefer the midpoints at any cost, and list the iterates that they gave."""
    served, variables = [], late_iterates.LateOrbit._variables
    monkeypatch.setattr(late_iterates, "LEAST_STEPS", 1)
    monkeypatch.setattr(late_iterates, "STAGE", 1e12)
    monkeypatch.setattr(
        late_iterates.LateOrbit, "_variables", lambda *x: served.append(x[1]) or variables(*x)
    )
    return served


@pytest.mark.parametrize("seed", range(20))
def test_random_rules_and_views(seed, request):
    try:
        expected = answers(random_algorithm(seed), 9)
    except InputError:
        seed, expected = seed + 100, answers(random_algorithm(seed + 100), 9)
    request.getfixturevalue("always")
    for late, rising in zip(answers(random_algorithm(seed), 9), expected, strict=True):
        assert late.lower <= rising.upper and rising.lower <= late.upper


@pytest.mark.parametrize("share", ["1/2", 1])
def test_a_buffer(share, request):
    expected = answers(Recursion(load("cycle"), buffer=share), 9)
    served = request.getfixturevalue("always")
    late = answers(Recursion(load("cycle"), buffer=share), 9)
    assert served and not any(x.is_apart_from(y) for x, y in zip(late, expected, strict=True))


def test_iterates_in_any_order_and_merged_actions(always, monkeypatch):
    monkeypatch.setattr(late_iterates, "MOST_KEPT_BITS", 100_000)
    run, steps = Recursion(load("odt-grid"), "trailing"), [12, 11, 5, 13]
    late = [run.objective(n).enclose(alpha="1/10", digits=20) for n in steps]
    assert len(always) == len(steps)
    monkeypatch.undo()
    assert late == [run.objective(n).enclose(alpha="1/10", digits=20) for n in steps]


def test_known_values_where_nothing_contracts():
    run = Recursion(load("learn-and-forget"))
    assert run.objective(5000).enclose(digits=15).decimals[0].startswith("0.72182365287956")
    assert run.objective(1000).enclose(digits=15).decimals[0].startswith("0.76293598047089")


def test_another_system_takes_over_where_bits_are_really_lost(always):
    run = Recursion(load("learn-and-forget"), rule="counts**2")
    late = run.objective(80).enclose(digits=15)
    assert always
    assert abs(float(late) - float(run.objective(30).enclose())) < 1e-9


def test_a_request_within_another_disturbs_neither(always, monkeypatch):
    def ask(run, n):
        return run.objective(n).enclose(alpha="1/10", digits=20)

    def interrupt(_, done, total):
        if (done, total) == (10, last):
            inner.append(ask(run, 20))

    run, inner, alone = Recursion(load("cycle")), [], Recursion(load("cycle"))
    expected, last = [ask(alone, 30), ask(alone, 20)], always[0]
    monkeypatch.setattr(late_iterates, "report_progress", interrupt)
    assert [ask(run, 30), *inner] == expected
