"""Exports that a model checker can read, whether it computes in doubles or exactly."""

import re
from fractions import Fraction

import pytest
from storm_checks import by_storm

from symudrl import MDP, Recursion, Task, load, to_prism


def coin(p, *names):
    mdp = MDP({0: {0: {0: f"1 - {p}", 1: p}}}, [1], dict.fromkeys(names, (0, 1)))
    return Task(mdp, 1, commands=[(0, 1, 1)])


def test_long_fractions_fit_doubles_and_stay_exact(tmp_path):
    run = Recursion(load("cycle"))
    text = to_prism(run, 4, alpha="1/10")
    rows = [re.findall(r"\(([\d.]+)\)/\(([\d.]+)\) :", line) for line in text.splitlines()]
    assert max(len(top) for row in rows for top, _ in row) > 900
    for row in filter(None, rows):
        assert sum(float(p) / float(q) for p, q in row) == pytest.approx(1, abs=1e-12)
        assert sum(Fraction(p) / Fraction(q) for p, q in row) == 1
    assert by_storm(text, tmp_path) == str(run.objective(4).at(alpha="1/10"))


def test_coefficients_of_very_different_sizes(tmp_path):
    text = to_prism(coin("p/10^700", "p"))
    assert max(map(float, re.findall(r"\d+\.\d+", text))) < 1e300
    assert re.findall(r"p|\d{2,}", by_storm(text, tmp_path)) in (
        ["p", str(10**700)],
        [str(10**700), "p"],
    )


@pytest.mark.parametrize(
    ("names", "spelled"),
    [
        (["exactlyOneOf"], ["exactlyOneOf_"]),
        (["atLeastOneOf", "atMostOneOf"], ["atLeastOneOf_", "atMostOneOf_"]),
        (["Pmaxmin"], ["Pmaxmin_"]),
        (["__x", "p__x"], ["p__x_", "p__x"]),
        (["endmodule", "x_endmodules"], ["end_module", "x_end_modules"]),
        (["s", "s_"], ["s__", "s_"]),
    ],
)
def test_reserved_names(names, spelled, tmp_path):
    text = to_prism(coin("*".join(names), *names))
    assert f"// {spelled[0]} is {names[0]}." in text
    assert set(re.findall(r"[A-Za-z_]+", by_storm(text, tmp_path))) == set(spelled)
