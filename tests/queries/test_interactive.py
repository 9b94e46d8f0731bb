"""Answers and quantities in the hands of Python, NumPy and SymPy."""

import math
import operator
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq

from symudrl import (
    Enclosure,
    InputError,
    Recursion,
    Undecided,
    alpha,
    f_map,
    h_map,
    load,
    same_value,
    z_map,
)

RUN = Recursion(load("boundary-a"))
J = RUN.objective(2)
WIDE = RUN.objective(10).enclose(alpha="1/10", digits=6)


def drawn(rng):
    """An enclosure, and some numbers in it."""
    size = fmpq(10) ** rng.randint(-8, 3)
    low = size * fmpq(rng.randint(-999, 999), 97)
    found = Enclosure(low, low + size * fmpq(rng.randint(0, 9), 7), rng.randint(0, 12))
    low, high = found.ends
    return found, [low, high, (2 * low + high) / 3]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv"])
def test_arithmetic_rounds_outward(name):
    rng, operation = random.Random(name), getattr(operator, name)
    for _ in range(200):
        (a, xs), (b, ys) = drawn(rng), drawn(rng)
        if name == "truediv" and 0 in b:
            with pytest.raises((Undecided, InputError)):
                a / b
            continue
        for x, y in zip(xs * 3, sorted(ys * 3)):
            exact = operation(x, y)
            assert exact in operation(a, b)
            assert exact in operation(a, y)
            assert exact in operation(Fraction(str(x)), b)


def test_powers_and_signs_enclose():
    rng = random.Random(0)
    for _ in range(200):
        (a, xs), power = drawn(rng), rng.randint(-3, 4)
        for x in xs + [fmpq(0)] * (0 in a):
            assert -x in -a and abs(x) in abs(a)
            assert (power < 0 and 0 in a) or x**power in a**power


def test_a_tiny_factor_keeps_the_digits():
    assert (WIDE * "1e-40" * 10**40).width < 2 * WIDE.width


@pytest.mark.parametrize("half", [0.5, Fraction(1, 2), sympy.Rational(1, 2), np.float64(0.5)])
def test_any_number_leaves_an_enclosure_enclosed(half):
    tight = J.enclose(alpha="1/10")
    assert J.at(alpha="1/10") / 2 in half * tight
    assert isinstance(half - tight, Enclosure)
    assert half > tight and not tight >= half


def test_comparisons_and_roundings_never_guess():
    assert max(WIDE, WIDE + 1, "1/4") == WIDE + 1
    assert (round(WIDE, 5), round(WIDE), math.ceil(WIDE), int(-WIDE)) == (0.4875, 0, 1, 0)
    assert (f"{WIDE:.2%}", f"{WIDE:.7f}") == ("48.75%", repr(WIDE))
    near_one = Enclosure(1 - fmpq(1, 10**20), fmpq(1), 20)
    for ask in (
        lambda: WIDE < "0.48749905",
        lambda: WIDE <= WIDE,
        lambda: round(WIDE, 7),
        lambda: float(WIDE),
        lambda: math.floor(near_one),
    ):
        with pytest.raises(Undecided):
            ask()


def test_a_narrow_enclosure_is_a_float_but_never_a_sympy_number():
    tight = J.enclose(alpha="1/10")
    assert abs(float(tight) - float(J.at(alpha="1/10"))) < 1e-15
    with pytest.raises(sympy.SympifyError, match="lower"):
        sympy.sqrt(tight)


def test_sympy_on_the_left_of_an_equation_is_told_to_swap_sides():
    with pytest.raises(sympy.SympifyError, match="put it on the left"):
        _ = alpha == J


def test_tables_as_arrays():
    policy = RUN.policy(1)
    table = policy.at(alpha="1/10")
    floats, exact = np.array(table), table.to_numpy(dtype=object)
    assert floats.size == len(table)
    for key, value in table.items():
        index = tuple(table.labels(axis).index(x) for axis, x in zip(table.axes, key))
        assert (exact[index], floats[index]) == (value, float(value))
    assert np.abs(policy.enclose(alpha="1/10").to_numpy() - floats).max() < 1e-15
    assert np.isnan(RUN.optimal_mass(1, base={"alpha": 0}).at(alpha=0).to_numpy()).any()
    with pytest.raises(InputError, match="not a number"):
        policy.formula().to_numpy()
    with pytest.raises(Undecided):
        policy.enclose(alpha="1/10", digits=3).to_numpy()


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (float, ".enclose("),
        (round, ".at("),
        (lambda x: f"{x:.3f}", ".at("),
        (lambda x: x(0.1), ".at("),
        (lambda x: x[0], "run.objective(0)"),
        (lambda x: x.subs(alpha, 0), ".at("),
        (lambda x: x.evalf(), ".enclose("),
        (lambda x: x.lower, ".enclose("),
        (lambda x: max(x, x + 1), "maximum"),
        (lambda x: sympy.limit(x, alpha, 0), ".limit()"),
        (lambda x: sympy.series(x, alpha), ".series()"),
        (lambda x: sympy.diff(x, alpha), ".formula()"),
        (sympy.simplify, ".formula()"),
        (lambda x: np.array([x, x], dtype=float), ".at("),
        (lambda x: np.array(RUN.policy(1)), ".at("),
        (lambda x: 2 * RUN.policy(1), "entries"),
        (lambda x: RUN.policy(1).to_numpy(), ".at("),
    ],
)
def test_a_quantity_says_what_to_ask(use, advice):
    with pytest.raises((TypeError, AttributeError, ValueError)) as caught:
        use(J)
    assert advice in f"{caught.value} {caught.value.__cause__}"


def test_quantities_still_combine_with_sympy_and_numpy():
    total = sum([alpha * J, sympy.Rational(1, 2) * J, np.array([J, J]).sum()])
    assert total.at(alpha=0) == sympy.Rational(5, 2) * J.at(alpha=0)


def test_lazy_tables_and_maps_pickle():
    table = RUN.visitation(1, horizon=1)
    assert pickle.loads(pickle.dumps(table)).formula() == table.formula()
    for own in f_map("1/4"), h_map("1/100", 2), z_map("1/4", "1/10", "1/2"):
        copy = pickle.loads(pickle.dumps(own))
        assert (copy(alpha), copy.fixed_points()) == (own(alpha), own.fixed_points())


def test_the_note_on_the_fallback_follows_the_rule():
    assert "no segment matches" in str(RUN.policy(1).at(alpha=0))
    other = str(Recursion(RUN.task, rule="policy*action_value").policy(1).at(alpha=0))
    assert "every weight is 0" in other and "no segment" not in other


def test_an_entry_equals_only_what_it_hashes_like():
    entry = load("bandit").substitute(alpha="1/4").mdp.transitions[0][0][0]
    for same in Fraction(3, 4), fmpq(3, 4), 0.75, Decimal("0.75"):
        assert entry == same and hash(entry) == hash(same)
    assert entry != 1 and entry != math.inf
    for spelling in "3/4", 0.1, 1 - alpha:
        with pytest.raises(TypeError, match="same_value"):
            assert entry == spelling
    assert same_value(entry, "3/4") and not same_value(entry, 1 - alpha)
