"""Proofs on a box where rules or quantities divide by zero, or points are irrational."""

import pytest
from sympy import Rational

from symudrl import MDP, InputError, Recursion, Task, Verdict, load, prove

OPEN = {"a": "(0,1)", "b": "(0,1)"}


def task(first="a", a=(0, 1)):
    arms = {0: {0: first, 1: f"1-({first})"}, 1: {0: "b", 1: "1-b"}}
    mdp = MDP({0: arms, 1: {0: {1: 1}, 1: {1: 1}}}, parameters={"a": a, "b": (0, 1)})
    return Task(mdp, 1, commands=[(0, 1, 0)])


RUN = Recursion(task())
J = RUN.objective
INVERSE = Recursion(task(), rule="policy/counts").objective


@pytest.mark.parametrize(
    "premises",
    ["0 < b < a", "a+b > 3/2", [INVERSE(1) > 0, "0 < b < a"], ["0 < b < a", INVERSE(1) > 0]],
)
def test_premises_exclude_the_faces_where_a_rule_divides_by_zero(premises):
    assert prove(INVERSE(1) <= 1, premises=premises).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    ("premises", "point"),
    [
        ("7*a == 2", "a = 2/7, b = 0"),
        ("2*a**2 == 1", "a = .* with b = 0"),
        (INVERSE(1) > 0, "a = "),
    ],
)
def test_a_rule_that_divides_by_zero_names_the_point(premises, point):
    with pytest.raises(InputError, match=f"at {point}.*divides a positive weight by 0"):
        prove(INVERSE(1) <= 1, premises=premises)


def test_a_rational_point_of_a_curve_refutes():
    point = prove(J(1) != "5/7", on=OPEN).witness.point
    a, b = point["a"], point["b"]
    assert a.is_Rational and b.is_Rational
    assert (a**2 + b**2) / (a + b) == Rational(5, 7)


def test_premises_may_be_met_at_irrational_points_only():
    assert prove(J(1) > 0, premises=J(1) == "5/7", on=OPEN).verdict is Verdict.PROVED
    for premises in "a**2 == 1/2", ["a**2 == 1/2", "b**2 == 1/3"]:
        assert prove(J(1) <= 1, premises=premises).verdict is Verdict.PROVED


def test_one_coordinate_of_a_witness_may_be_irrational():
    played = RUN.policy(1, 0, 1, 0, 1) > 0
    for relation in J(1) >= "7/10", played, played.for_every_n():
        found = prove(relation, premises="a**2 == 1/2")
        assert (2 * found.witness.point["a"] ** 2).equals(1)
    found = prove(J(1) >= "7/10", premises=["a**2 == 1/2", "b**2 == 1/3"])
    assert found.verdict is Verdict.UNDECIDED
    assert "several irrational coordinates" in found.text


@pytest.mark.parametrize("values", [{}, {"b": "1/2"}, {"a": 0, "b": "1/2"}])
def test_a_division_by_zero_refutes_for_every_n(values):
    relations = [(J(0) >= 0).for_every_n(), (1 / RUN.policy(1, 0, 1, 0, 0) > 0).for_every_n()]
    found = prove(relations, **values)
    assert found.witness.point["a"] == 0
    assert "divides by zero" in found.text


@pytest.mark.parametrize("right", ["c", Recursion(task(), epsilon="e").objective(1) + 1])
def test_a_saved_witness_declares_all_its_parameters(tmp_path, right):
    witness = prove(J(1) >= right).witness
    witness.save(tmp_path / "witness.toml")
    again = Recursion(load(tmp_path / "witness.toml")).objective(1)
    assert again.at(**witness.point) < 1


def test_a_premise_may_bring_a_recursion_with_its_own_parameter():
    other = Recursion(task(), epsilon="e").objective(1)
    assert prove(J(1) > 0, premises=[other > 0, "e < 1/2"]).verdict is Verdict.PROVED


def test_constants_need_their_sign_only_in_the_ranges_asked():
    relation = (Recursion(task("(a+1)/3", (-1, 2))).objective(1) * "a" > 0).for_every_n()
    for values in {}, {"b": "1/2"}:
        assert prove(relation, on={"a": "(0, 2]"}, **values).verdict is Verdict.PROVED
        assert prove(relation, on={"a": "[0, 2]"}, **values).witness.point["a"] == 0
        assert prove(relation, a=1, **values).verdict is Verdict.PROVED
        for narrowed in {}, {"a": -1}, {"on": {"a": "[-1/2, 1]"}}:
            with pytest.raises(InputError, match="is negative"):
                prove(relation, **narrowed, **values)


def test_the_point_is_named_with_one_free_parameter_too():
    for relation in INVERSE(1) <= 1, (INVERSE(1) >= 0).for_every_n():
        with pytest.raises(InputError, match=r"at a = 0: rule: .*divides a positive weight by 0"):
            prove(relation, b="1/2")
