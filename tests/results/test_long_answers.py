"""Answers with more digits than Python agrees to print."""

import pickle
import sys
from contextlib import nullcontext
from fractions import Fraction

import pytest
import sympy

from symudrl import (
    InputError,
    Quantity,
    Recursion,
    alpha,
    load,
    load_result,
    maximum,
    save_result,
    to_latex,
)
from symudrl.errors import any_length
from symudrl.results import sympy_internals

HUGE, ZEROS = 10**5000, "0" * 4900
RUN, X = Recursion(load("boundary-a")), Quantity.of(alpha)
ANSWERS = {
    "integer": lambda: Quantity.of(-HUGE).at(),
    "fraction": lambda: Quantity.of(Fraction(1, HUGE)).at(),
    "monomial": lambda: (X / HUGE).formula(),
    "polynomial": lambda: (1 - HUGE * X).formula(),
    "power": lambda: (1 / (X + HUGE)).formula(),
    "quotient": lambda: ((X - HUGE) / (X + 1)).formula(),
    "series": lambda: (HUGE / (X + 1)).series(2),
    "series elsewhere": lambda: (HUGE / (X + 1)).series(2, point="1/2"),
    "pieces": lambda: maximum(X, Fraction(1, HUGE)).formula(),
    "pieces with a root": lambda: maximum(X**2, Fraction(HUGE + 1, 2 * HUGE)).formula(),
    "table": lambda: RUN.value(0, 0).at(alpha=Fraction(1, HUGE)),
}


@pytest.fixture(autouse=True)
def the_limit_stays():
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(4300)
    yield
    after = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(before)
    assert after == 4300


@pytest.mark.parametrize("kind", ANSWERS)
@pytest.mark.slow
def test_they_print_pickle_and_save(kind, tmp_path):
    answer = ANSWERS[kind]()
    copy = pickle.loads(pickle.dumps(answer))
    # SymPy multiplies c·(alpha − 1/2) out when it unpickles.
    assert copy == (answer.doit() if kind == "series elsewhere" else answer)
    for shown in str, repr, format, to_latex:
        assert ZEROS in shown(answer) and ZEROS in shown(copy)
    for suffix in ".tex", ".csv", ".json":
        save_result(answer, path := tmp_path / f"answer{suffix}")
        assert ZEROS in path.read_text()
    assert load_result(path) == answer


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        ("integer", sympy.Integer(-HUGE)),
        ("fraction", sympy.Rational(1, HUGE)),
        ("polynomial", 1 - HUGE * alpha),
    ],
    ids=range(3),
)
def test_they_are_sympy_objects_like_any_other(kind, own):
    answer = ANSWERS[kind]()
    assert (answer == own, own == answer, answer != own) == (True, True, False)
    assert (
        answer in {own}
        and answer - own == 0
        and (answer * alpha).expand() == (own * alpha).expand()
    )
    assert answer.subs(alpha, 1) == own.subs(alpha, 1) < 1
    for shown in sympy.latex, sympy.srepr, lambda x: sympy.pretty(x, wrap_line=False):
        assert ZEROS in shown(answer)


def test_what_sympy_learns_of_one_is_not_taken_for_another():
    below, above = (Quantity.of(x).at() for x in (-HUGE - 7, HUGE + 8))
    assert (below.is_negative, below.is_odd, above.is_negative, above.is_odd) == (
        True,
        True,
        False,
        False,
    )
    assert sympy.Integer(123456789012).is_positive


def test_roots_and_regions_print():
    region = (Fraction(HUGE + 1, 2 * HUGE) > X**2).where()
    assert ZEROS in str(region.to_sympy())
    (root,) = (1 / (X**2 - Fraction(HUGE + 1, 2 * HUGE))).excluded_points()
    assert ZEROS in str(root) and ZEROS in sympy.latex(root)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: Recursion(HUGE),
        lambda: RUN.policy(1, HUGE),
        lambda: RUN.objective([HUGE]),
        lambda: RUN.objective(1).at(HUGE),
        lambda: RUN.objective(1).at(alpha=[HUGE]),
        lambda: RUN.objective(1).at({HUGE: 0}),
        lambda: RUN.objective(sympy.Integer(-HUGE)),
        lambda: RUN.policy(1)[HUGE],
    ],
)
def test_a_long_number_in_bad_input(ask):
    with pytest.raises(InputError) as caught:
        ask()
    assert len(str(caught.value)) < 400


@pytest.mark.parametrize("shown", [str, repr, sympy.latex, sympy.srepr, sympy.pretty])
@pytest.mark.parametrize("kind", ["integer", "fraction", "monomial", "polynomial", "quotient"])
def test_flint_prints_the_digits_that_python_would(kind, shown, monkeypatch):
    """Python takes quadratic time. With its limit left in place, any use of it would raise."""
    answer = ANSWERS[kind]()
    with any_length():
        expected = shown(answer.plain)
    monkeypatch.setattr(sympy_internals, "any_length", nullcontext)
    assert shown(answer) == expected
