"""Titles are typeset as mathematics in a notebook, and users' labels stay text."""

from symudrl import Recursion, continuity, epsilon, load
from symudrl.queries.notation import at_labels


def test_the_title_of_a_table_is_mathematics():
    table = Recursion(load("boundary-a")).policy(1, state=0).at(alpha="1/10")
    assert table.title == "pi_1(state=0) at alpha = 1/10"
    assert r"\pi_{1}( \text{state=0} ) \ \text{at}\  \alpha = 1/10" in table._repr_latex_()


def test_the_path_of_a_limit_is_mathematics():
    table = Recursion(load("boundary-a"), epsilon=epsilon).value(1).limit(epsilon="1/10")
    title = r"V_{1} \ \text{as}\  \alpha \to  0+, \ \text{with}\  \varepsilon = 1/10"
    assert title in table._repr_latex_()


def test_the_headline_of_a_finding_is_mathematics():
    shown = continuity(Recursion(load("boundary-a")), 2)._repr_latex_()
    assert r"J_{2} \ \text{jumps as}\  \alpha \to  0+" in shown


def test_a_label_in_a_title_is_escaped():
    title = at_labels("V_1", [("state", r"pi_1$\alpha")]).latex()
    assert title == r"V_{1}( \text{state=pi} \_ \text{1} \$ \backslash \text{alpha} )"
