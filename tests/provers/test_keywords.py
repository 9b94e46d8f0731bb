"""The keywords that the provers share, and what they advise when they reach no proof."""

import pytest
from sympy import symbols

from symudrl import (
    AnyTask,
    InputError,
    Quantity,
    Recursion,
    Verdict,
    cross_check,
    load,
    prove,
    prove_identity,
    prove_polynomial,
    prove_row,
    prove_scalar,
    prove_supports,
    sample,
    search,
)
from symudrl.provers.verdicts import NEXT_STEPS

x, y, EPSILON = symbols("x y epsilon")
ANY, J = AnyTask(), Recursion(load("boundary-a")).objective


def exploration_is_kept(row):
    return row.update(row.numbers("c"))[0] > 0


@pytest.mark.parametrize(
    ("on", "verdict"),
    [
        ("(0, 1)", "proved"),
        ({"x": "(0, 1/2]"}, "proved"),
        ({x: ("1/4", "1/2")}, "proved"),
        ("[0, 1)", "refuted"),
        ("(0, 1]", "refuted"),
        (None, "refuted"),
    ],
)
def test_a_scalar_range_has_the_ends_that_it_names(on, verdict):
    assert prove_scalar(x**2 < x, on=on).verdict is Verdict(verdict)


def test_a_scalar_proof_states_its_ranges():
    evidence = prove_scalar(x * y > 0, premises=y > 0, on={"x": "(0, 7]"})
    assert evidence.scope.ranges == {"x": "(0, 7]", "y": "ℝ"}
    assert evidence.scope.premises == ("y > 0",)
    assert evidence.text.endswith("that meet the premises, with x in (0, 7], by z3.")


@pytest.mark.parametrize(
    ("on", "cause"),
    [
        ({"z": (0, 1)}, "unknown parameter"),
        ((0, 1), "one free parameter"),
        ({"x": 3}, "inter"),
        ({"x": (-1, 2), x: (1, 2)}, "already has a range"),
        ({"x": (1, 0)}, "rises"),
    ],
)
def test_a_range_that_fits_no_unknown_is_refused(on, cause):
    with pytest.raises(InputError, match=cause):
        prove_scalar(x < y, on=on)


@pytest.mark.parametrize(
    ("narrowing", "stated"),
    [
        ({"on": {"ε": "(0, 1]"}}, "for every epsilon in (0, 1]"),
        ({"premises": EPSILON > 0}, "given epsilon > 0"),
    ],
)
def test_a_row_takes_premises_and_ranges_and_states_them(narrowing, stated):
    assert prove_row(exploration_is_kept, actions=2).verdict is Verdict.REFUTED
    evidence = prove_row(exploration_is_kept, actions=2, **narrowing)
    assert evidence.verdict is Verdict.BOUNDED
    assert str(evidence.scope) == f"up to 2 actions, {stated}"
    assert stated in evidence.text


def test_a_range_without_a_name_is_for_one_unknown_at_every_size():
    evidence = prove_row(lambda row: row.number("c") > 0, states=2, on="(0, 1]")
    assert evidence.scope.ranges == {"c": "(0, 1]"}
    for on, cause in ("(0, 1]", "name each range"), ({"c1": "(0, 1]"}, "no unknown c1"):
        with pytest.raises(InputError, match=f"^With 2 states: .*{cause}"):
            prove_row(lambda row: row.number(f"c{row.size}") > 0, states=2, on=on)


@pytest.mark.parametrize("keyword", ["premises", "on"])
@pytest.mark.parametrize(
    ("prover", "pointer"),
    [
        (prove_polynomial, "prove_scalar"),
        (prove_identity, "generic_task"),
        (search, "require|Family"),
        (sample, "draw"),
    ],
)
def test_a_keyword_that_cannot_be_honoured_is_refused_with_a_pointer(prover, pointer, keyword):
    with pytest.raises(InputError, match=f"takes no `{keyword}`.*({pointer})"):
        prover(lambda _: [], **{keyword: x > 0})


def test_supports_have_no_range():
    with pytest.raises(InputError, match="for_every_n"):
        prove_supports(ANY.critical <= ANY.commands, on="(0, 1]")


@pytest.mark.parametrize(
    "call",
    [
        lambda: prove(J(1) > 2, premises="alpha > 1/2", on="[0, 1/2]"),
        lambda: prove(J(1) > 2, premises="alpha > 1/2", alpha=0),
        lambda: prove(J(1) > 2, premises="1 < 0"),
        lambda: prove_scalar(x > 2, premises=x > 1, on="[0, 1]"),
        lambda: prove_scalar(x > 2, premises=y < y - x**2),
        lambda: prove_row(exploration_is_kept, actions=2, premises=EPSILON <= 0, on={"ε": "(0,1]"}),
    ],
)
def test_premises_that_nothing_meets_are_an_error(call):
    with pytest.raises(InputError, match=r"contradict|no point"):
        call()


@pytest.mark.parametrize(
    ("narrowing", "cause"),
    [
        ({"premises": True}, "already decided"),
        ({"premises": EPSILON > 1}, "contradict"),
        ({"on": {"epsilon": (0, 2)}}, "within"),
        ({"on": {"eps": (0, 1)}}, "did you mean"),
        ({"on": "(0, 1]"}, "name each range"),
        ({"premises": symbols("c_1") > 0}, "no unknown c_1"),
    ],
)
def test_a_row_refuses_premises_and_ranges_that_make_no_sense(narrowing, cause):
    with pytest.raises(InputError, match=cause):
        prove_row(exploration_is_kept, actions=2, **narrowing)


@pytest.mark.parametrize(
    ("prover", "statement", "options"),
    [
        (prove, J(60) == J(60) + 0 * J(1) * J(59), {"alpha": "1/7", "budget": 1e-6}),
        (prove_scalar, x**5000 >= 0, {}),
        (prove_row, exploration_is_kept, {"actions": 1000}),
        (prove_polynomial, lambda d: d["p"][0] ** 10**9 >= 0, {"distributions": {"p": 2}}),
        (prove_identity, lambda task: [], {"shape": (50, 50, 50)}),
        (prove_supports, ANY.critical <= ANY.commands, {"shape": (50, 50, 50)}),
        (search, lambda instance: [], {"instances": 1}),
        (sample, lambda random: [], {"instances": 1}),
    ],
    ids=NEXT_STEPS,
)
def test_an_undecided_answer_has_its_label_and_the_next_step(prover, statement, options):
    evidence = prover(statement, label="Lemma 1", **options)
    assert evidence.verdict is Verdict.UNDECIDED
    assert evidence.text.startswith("Lemma 1")
    assert evidence.details["next_step"] == NEXT_STEPS[prover.__name__]
    assert evidence.text.endswith(evidence.details["next_step"])


def test_samples_name_the_provers_and_keep_their_text():
    evidence = sample(lambda random: Quantity.of(1) > 0, instances=2)
    assert "prove_identity" in evidence.details["next_step"]
    assert evidence.text == "Holds exactly on 2 seeded instances, in 2 relations."
    assert str(evidence) == f"checked: {evidence.text}"
    assert repr(evidence) == f"{evidence} {evidence.details['next_step']}"
    assert repr(cross_check(evidence)).endswith(evidence.text)


def test_a_premise_outside_a_range_is_not_said_to_contradict_itself():
    with pytest.raises(InputError, match="premises of x > 0 and the ranges of `on` contradict"):
        prove_scalar(x > 0, x > 2, on=(0, 1))


def test_a_label_cannot_drive_the_terminal():
    evidence = prove(J(0) > 0, alpha=0, label="a\x1b[2K\r")
    assert repr(evidence).startswith(r"proved: a\x1b[2K\r. J_0 > 0")


def test_supports_name_their_premises_as_the_other_provers_do():
    with pytest.raises(InputError, match="write `premises`"):
        prove_supports(ANY.critical <= ANY.commands, given=[])
