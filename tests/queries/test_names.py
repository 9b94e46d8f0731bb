"""A name says what was computed. tests/stored/sweep-brackets.jsonl is of commit 2fdb2f3."""

import random
import shutil
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

from symudrl import InputError, Math, Quantity, Recursion, load, plot, sweep
from symudrl.display.labels import setting

RUN = Recursion(load("bandit"))
J, BEST = RUN.objective(1), RUN.optimal_objective()
FEW = {"points": 2, "over": ("1/10", "1/5")}


def test_the_text_of_a_quantity_has_its_value():
    rng, alpha = random.Random(0), sympy.Rational(1, 7)
    leaves = [J, *map(Quantity.of, ["1/2", -3, "-2/3", "2*alpha", "-alpha", "1/(1 + alpha)"])]

    def drawn(depth):
        if not depth:
            return rng.choice(leaves)
        x, y = drawn(depth - 1), rng.choice(leaves)
        return rng.choice([-x, x**2, x**-1, x * y, x / y, y / x, x + 11, 11 - x])

    known = {"J_1": J.at(alpha=alpha), "alpha": alpha}
    for _ in range(150):
        quantity = J + drawn(3)
        assert sympy.sympify(str(quantity.text), known) == quantity.at(alpha=alpha), quantity.text


def test_words_do_not_run_on():
    assert (BEST**2).text == "(J*)**2"
    assert (J.in_limit() ** 2).text == "(lim J_1)**2"
    assert (J.fixed_at(alpha="1/10") / 2).text == "((J_1 at alpha = 1/10) / 2)"
    assert setting((J.in_limit() - J).text)["text"] == r"$(\lim\,J_{1})-J_{1}$"
    assert (J.named("a + b") * J.named(3)).text == "((a + b) * 3)"


def test_a_released_sweep_resumes_under_the_right_name(tmp_path):
    path = Path(shutil.copy(Path(__file__).parents[1] / "stored/sweep-brackets.jsonl", tmp_path))

    def swept(of, alpha=("1/10",)):
        return sweep(RUN, path, n=1, alpha=[*alpha], digits=6, jobs=1, of=of)

    assert "(-J_1**2 / 2*alpha)" in path.read_text()
    found = swept(lambda run, n: (-run.objective(n)) ** 2 / "2*alpha", ["1/10", "1/5"])
    assert (found.reused, found.computed) == (1, 1)
    assert {row.quantity for row in found} == {"((-J_1)**2 / (2*alpha))"}
    assert Fraction("3.362") in next(iter(found)).enclosure
    found.save(tmp_path / "table.tex")
    assert r"$((-J_{1})^{2} / (2\cdot \alpha))$" in (tmp_path / "table.tex").read_text()
    # The file spells this one in the same way, and it is another quantity.
    with pytest.raises(InputError, match="holds other quantities"):
        swept(lambda run, n: -(run.objective(n) ** 2) / "2*alpha")


def labels(picture):
    return [*dict.fromkeys(trace.label for trace in picture.traces)]


def test_two_curves_of_one_name_are_told_apart():
    other = Recursion(load("bandit"), epsilon="1/2").objective(1)
    picture = plot(J, color="red", **FEW).add(other, color="blue")
    assert labels(picture) == ["J_1", "J_1 (2)"]
    assert [line.get_color() for line in picture.figure().axes[0].lines] == ["red", "blue"]


def test_the_axis_is_named_only_after_all_its_sequences():
    given = {"n": range(3), "alpha": "1/10"}
    picture = plot(RUN.objective, **given).add(RUN.objective, n=range(3), alpha="1/5")
    assert (picture.y_label, labels(picture)) == ("J_n", ["J_n", "J_n (2)"])
    assert picture.add(lambda n: BEST - RUN.objective(n), **given).y_label == ""
    both = {"J": RUN.objective, "gap": lambda n: BEST - RUN.objective(n)}
    assert plot(both, y_label="J_n", **given).y_label == "J_n"


def test_a_sequence_is_not_named_after_its_last_term():
    picture = plot(lambda n: RUN.objective(2 * n), n=range(3), alpha="1/10")
    assert picture.y_label == "J_0, …, J_4"
    assert picture.figure().axes[0].get_ylabel() == r"$J_{0},\,\ldots,\,J_{4}$"
    picture = plot(lambda n: n * RUN.objective(n), n=range(3), alpha="1/10")
    assert picture.y_label == "(0 * J_0), …, (2 * J_2)"


def test_a_table_keeps_its_label():
    table = RUN.policy(1, 0, 1, 0)
    assert labels(plot(table, label="mine", **FEW))[0].startswith("mine: pi_1(state=0")
    legend = plot(table, label=Math(r"at $\beta$"), **FEW).figure().axes[0].get_legend()
    assert legend.get_texts()[0].get_text().startswith(r"at $\beta$: $\pi_{1}(")
