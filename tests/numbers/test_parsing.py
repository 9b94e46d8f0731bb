"""Expressions and signs on a box."""

import random
from fractions import Fraction

import pytest
import sympy
from flint import fmpq, fmpz_poly

from symudrl import InputError, TooLarge
from symudrl.numbers.box import Box
from symudrl.numbers.parsing import to_function
from symudrl.numbers.polynomials import ring
from symudrl.numbers.roots import all_real_roots, real_roots
from symudrl.numbers.signs import require_nonnegative
from symudrl.results.conversion import to_sympy

BOX = Box({"a": [0, 1], "b": [0, 1], "d": [0, 1]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 − α²", "1 - alpha**2"),
        ("3α/4", "3*alpha/4"),
        ("1 - a^2 + 1", "2 - a**2"),
        ("-2^2", "-4"),
        ("2^3^2", "512"),
        ("2**-1", "1/2"),
        ("(1-a)(1+a)", "1 - a**2"),
        ("½", "1/2"),
        (".5e-1", "1/20"),
        ("0.30000000000000004", "7500000000000001/25000000000000000"),
        ("1/(2 - a)", "1/(2 - a)"),
        ("007", "7"),
    ],
)
def test_spellings(text, expected):
    assert str(to_function(text)) == expected
    assert to_function(expected) == to_function(text)


@pytest.mark.parametrize(
    "text",
    [
        "exp(a)",
        "__import__('os')",
        "a**0.5",
        "2^a",
        "1/0",
        "0,5",
        "1/2a",
        "nan",
        "",
        "1 2",
        "0x10",
        "a.b",
        True,
        None,
    ],
)
def test_bad_expressions(text):
    with pytest.raises(InputError):
        to_function(text)


@pytest.mark.parametrize(
    "text", ["9**9**9**9", "1e999999999", "(1+a)^100000", "(" * 500 + "1", "-" * 500 + "1"]
)
def test_huge_expressions_are_refused(text):
    with pytest.raises(TooLarge):
        to_function(text)


def test_integers_of_any_length():
    assert to_function("1" + "0" * 5000) == to_function("10^5000")


@pytest.mark.parametrize(
    "text", ["(2a-1)^2", "a*b", "1 - a*b", "(a-b)^2", "a + b - a*b", "a/(1+b)", "d + (a-b)^2"]
)
def test_non_negative_entries(text):
    assert require_nonnegative(to_function(text), BOX) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(3a-1)^2 - 10^-30", "negative at a ="),
        ("1 - a - b", "negative at a = 1, b = 1"),
        ("(a-1/2)^2 + (b-1/2)^2 - 1/10000", "negative at"),
        ("1/(2a^2-1)^2", "pole"),
        ("a/(a+b)", "pole"),
        ("c", "unknown parameter"),
    ],
)
def test_bad_entries(text, message):
    with pytest.raises(InputError, match=message):
        require_nonnegative(to_function(text), BOX)


@pytest.mark.parametrize("seed", range(20))
def test_roots_match_sympy(seed):
    rng, polynomial = random.Random(seed), fmpz_poly([1])
    for _ in range(3):
        factor = fmpz_poly(
            [rng.randint(-4, 4) for _ in range(rng.randint(1, 3))] + [rng.randint(1, 5)]
        )
        polynomial *= factor ** rng.randint(1, 2)
    known = sympy.Poly([int(c) for c in reversed(polynomial.coeffs())], sympy.Symbol("x"))
    expected = sorted({x for x in known.real_roots() if -1 <= x <= 1})
    found = [to_sympy(root) for root in real_roots(polynomial, fmpq(-1), fmpq(1))]
    assert [x.evalf(25) for x in found] == [x.evalf(25) for x in expected]


def test_narrowing_gives_what_bisection_does():
    rng = random.Random(0)
    for _ in range(100):
        polynomial = fmpz_poly([rng.randint(-99, 99) for _ in range(6)] + [1])
        for fast, slow in zip(all_real_roots(polynomial), all_real_roots(polynomial)):
            fast.narrow(width := fmpq(1, rng.choice([2, 10]) ** rng.randint(0, 40)))
            while slow.high - slow.low > width:
                slow.bisect()
            assert (fast.low, fast.high) == (slow.low, slow.high)


def test_no_real_root_lies_beyond_the_bound():
    rng = random.Random(0)
    for _ in range(500):
        sizes = (2 ** rng.randint(0, 12) - rng.randint(0, 1) for _ in range(rng.randint(0, 5)))
        polynomial = fmpz_poly([*(rng.choice([-1, 1]) * x for x in sizes), 2 ** rng.randint(0, 12)])
        assert all_real_roots(polynomial) == real_roots(polynomial, fmpq(-(2**14)), fmpq(2**14))


@pytest.mark.parametrize("seed", range(40))
def test_formulas_are_in_sympy_s_own_canonical_form(seed):
    rng, (a, b) = random.Random(seed), sympy.symbols("a b")

    def polynomial():
        powers = [(rng.randint(0, 3), rng.randint(0, seed % 3)) for _ in range(rng.randint(1, 8))]
        return sum(rng.choice([1, 1, -1, 2, 3]) * a**i * b**j for i, j in powers) or 1

    function = to_function(polynomial()) / to_function(polynomial())
    top, bottom = (sympy.parse_expr(str(x).replace("^", "**")) for x in function.over(ring("ab")))
    assert to_sympy(function) == top / bottom


@pytest.mark.parametrize("top", [0, 1, -1, 3**200, -(3**200), 2**61 - 1])
@pytest.mark.parametrize("bottom", [1, 7**90, 2**61 - 1])
def test_a_constant_hashes_like_its_fraction(top, bottom):
    assert hash(to_function(Fraction(top, bottom))) == hash(Fraction(top, bottom))
