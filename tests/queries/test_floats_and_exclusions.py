"""Floats that stand for fractions, formulas with their excluded points, and identities."""

import csv
import pickle
import random

import numpy as np
import pytest
from sympy import Rational

from symudrl import (
    MDP,
    InputError,
    Recursion,
    Steps,
    Task,
    Undecided,
    Verdict,
    alpha,
    load,
    load_result,
    oo,
    printed,
    prove,
    save,
    save_result,
    to_latex,
)
from symudrl.cli.main import main
from symudrl.numbers.parsing import to_rational

BANDIT = Recursion(load("bandit"))
J = BANDIT.objective(1)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: prove(J == "5/9", alpha=1 / 3),
        lambda: prove(J > 0, on=(0, 1 / 3)),
        lambda: J == 1 / 3,
        lambda: J + alpha * (1 / 3),
        lambda: J.at(alpha=1 - 2 / 3),
        lambda: J.at(alpha=np.float32(1 / 3)),
        lambda: J.limit(point=1 / 3),
        lambda: J.fixed_at(alpha=1 / 3),
        lambda: printed("J", "5/9", J, alpha=1 / 3),
        lambda: BANDIT.task.substitute(alpha=1 / 3),
        lambda: Recursion(BANDIT.task, epsilon=1 / 3),
        lambda: MDP({0: {0: {0: 1 / 3, 1: 1 - 1 / 3}}}, [1]),
    ],
)
def test_a_rounded_fraction_is_refused_with_both_spellings(ask):
    with pytest.raises(InputError, match=r'write "1/3", or "0\.3333333\d+"'):
        ask()


def test_other_floats_mean_their_decimal():
    rng = random.Random(0)
    for x in [0.1, 0.3333, 1e-20, 2.0**-30, 1e22, *(rng.random() * 10 for _ in range(2000))]:
        assert to_rational(x) == to_rational(repr(x))
    assert prove(J == "5/9", alpha="1/3").verdict is Verdict.PROVED


def test_digits_take_any_float():
    assert 5 / 9 in J.enclose(alpha=1 / 3, digits=10)
    assert Steps(0, 1 / 3, 2)[1] == to_rational(repr(1 / 3))


RUN = Recursion(load("boundary-a"))


def copies(table, folder):
    save_result(table, folder / "table.json")
    task = RUN.task.replace(initial=table)
    save(task, folder / "task.toml")
    yield Recursion(RUN.task, initial=load_result(folder / "table.json"))
    yield pickle.loads(pickle.dumps(Recursion(task)))
    yield Recursion(load(folder / "task.toml"))


def test_a_formula_as_initial_policy_keeps_its_excluded_points(tmp_path):
    for run in copies(RUN.policy(1).formula(), tmp_path):
        later = run.objective(1)
        assert later.limit() == Rational(9, 19)
        assert later.at(alpha="1/10") == RUN.objective(2).at(alpha="1/10")
        assert run.objective(0).excluded_points() == [0, 1]
        assert prove(later > "7/16", on="[0, 1/10]").verdict is Verdict.UNDECIDED
        for ask in later.at, later.enclose, run.objective(oo).enclose:
            with pytest.raises(Undecided, match="formula that is excluded"):
                ask(alpha=0)
    with pytest.raises(Undecided, match="formula that is excluded"):
        run.task.substitute(alpha=0)


def test_a_limit_with_a_free_parameter_holds_on_the_open_range():
    run = Recursion(load("boundary-rays"))
    assert run.policy(1).limit().excluded == ["t = 0", "t = 1"]


def test_exports_name_the_excluded_points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    single, where = RUN.objective(2), "alpha = 0, alpha = 1"
    assert where in to_latex(RUN.policy(1).formula())
    assert where in to_latex(single.formula(), single.excluded_points())
    assert "excluded points" in to_latex(single.formula())
    save_result(RUN.policy(1).formula(), "table.csv")
    for name in "one.csv", "one.tex":
        assert main(["formula", "boundary-a", "-n", "2", "--save", name]) == 0
    assert where in (tmp_path / "one.tex").read_text()
    for name in "table.csv", "one.csv":
        rows = csv.DictReader((tmp_path / name).read_text().splitlines())
        assert {row["excluded"] for row in rows} == {"alpha = 0; alpha = 1"}


def test_identities_need_no_numbers():
    first, second = (Recursion(load("cycle")).objective(40) for _ in range(2))
    assert prove(first == first).verdict is Verdict.PROVED
    assert prove(first + alpha <= alpha + second, alpha="1/10").verdict is Verdict.PROVED
    assert prove(J < J).verdict is Verdict.REFUTED
    assert prove(J / alpha == J / alpha).verdict is Verdict.REFUTED
    other = Recursion(BANDIT.task, initial={0: "1/4", 1: "3/4"})
    assert prove(other.objective(1) == J).verdict is Verdict.REFUTED


def test_probabilities_are_enclosed_within_0_and_1():
    limit = RUN.policy(oo, 0, 1, 0, 1).enclose(alpha="1/10", digits=4)
    assert (limit.lower, limit.upper) == (0, Rational(1, 10**5))
    sure = Recursion(Task(MDP({0: {a: {1: 1} for a in range(3)}}, [1]), 1, commands=[(0, 1, 1)]))
    for quantity in sure.objective(1), sure.optimal_mass(1).min():
        assert quantity.enclose().upper == 1
        assert (1 - quantity).enclose().lower == 0
        assert (quantity - 1).enclose().upper == 0
    assert 2 in (sure.objective(1) + sure.objective(2)).enclose()
