"""The ledger's checks fail when a premise is dropped, or a constant is tightened past the truth."""

from fractions import Fraction
from itertools import accumulate, product

import pytest

from proofs_check import (
    eudrl_6_continuity as continuity,
    eudrl_appendix_d_estimates as lemmas,
    rewards_3_regret,
    rewards_4_widths,
)
from proofs_check.support import corollaries, extremes, notation
from proofs_check.support.extremes import HALF, NOISE, RARE, ladder, starved
from symudrl import Instance, Verdict, claims_of, load, prove

CLAIMS = {claim.id.partition("/")[2]: claim for claim in claims_of("proofs_check")}


def refuted_on_an_instance(name, **arguments):
    """A refutation of a scalar lemma alone would not show that the instances test anything."""
    outcome = CLAIMS[name].run(**arguments)
    assert not outcome.error
    return any(x.verdict is Verdict.REFUTED and "SymPy" not in x.text for x in outcome.evidence)


@pytest.mark.parametrize("name", ["theorem-16.1", "theorem-16.2", "corollary-19"])
@pytest.mark.parametrize("spaces", ["all", ["trailing", "diagonal"]])
def test_continuity_needs_a_positive_start(name, spaces):
    family = continuity.DISTURBED.but(initial="any", segments=spaces, horizon=2)
    assert refuted_on_an_instance(name, family=family)


def test_the_objective_itself_jumps_from_a_start_with_zeros():
    family = continuity.DISTURBED.but(initial="any")
    assert refuted_on_an_instance("corollary-18", first=len(continuity.ITERATES), family=family)


@pytest.mark.parametrize("space", ["all", "trailing"])
def test_continuity_needs_a_deterministic_kernel(space):
    i = Instance(load("boundary-a"), space, 0, 0)
    for relations in [
        continuity.policies_converge(i, relative=True),
        continuity.values_converge(i, on_critical=True),
        continuity.objective_nears_the_optimum(i, [2]),
    ]:
        assert prove(relations).verdict is Verdict.REFUTED


@pytest.mark.parametrize("name", ["theorem-25", "theorem-26"])
def test_every_critical_state_must_be_an_initial_command(name):
    assert refuted_on_an_instance(name, covered=False)


# A corollary, a task that misses one premise, and one with the same constants that meets them all.
WITHOUT_A_PREMISE = {
    "27, with a critical state that is not initial": (
        27,
        ladder(2, RARE),
        ladder(2, HALF, covered=True),
    ),
    "27, from a start with a zero": (27, ladder(1, 0, 1, []), ladder(1, HALF, 1, [])),
    "33, from a start below x_l": (33, ladder(2, RARE), ladder(2, HALF)),
    "33, with a tie": (33, starved(), ladder(2, HALF, HALF, [], covered=True)),
}
KINDS = {27: ["policy", "action_value", "value", "objective"], 33: ["policy", "value", "objective"]}


@pytest.mark.parametrize("case", WITHOUT_A_PREMISE)
def test_a_corollary_needs_its_premise(case, monkeypatch):
    number, task, twin = WITHOUT_A_PREMISE[case]
    bound = corollaries.bound_of(Instance(twin, "all", 0, NOISE), number)
    assert bound.applies
    assert not corollaries.bound_of(Instance(task, "all", 0, NOISE), number).applies
    monkeypatch.setattr(extremes, "TASKS", {case: lambda: task})
    monkeypatch.setattr(corollaries, "bound_of", lambda instance, number: bound)
    for kind in KINDS[number]:
        # A tie starves one command while J stays high, and at N = 1 no policy enters Q.
        spared = (kind == "objective" and "tie" in case) or (
            kind == "action_value" and "zero" in case
        )
        is_refuted = corollaries.in_the_limit(number, kind, "1").verdict is Verdict.REFUTED
        assert is_refuted != spared, kind


def test_corollary_36_needs_its_regularisation(monkeypatch):
    task = ladder(2, RARE, weight=HALF)
    bound = corollaries.bound_of(Instance(task, "all", HALF, NOISE), 36)
    monkeypatch.setattr(extremes, "TASKS", {"36, with ε = 0": lambda: task})
    monkeypatch.setattr(corollaries, "bound_of", lambda instance, number: bound)
    monkeypatch.setitem(corollaries.EPSILON, 36, Fraction(0))
    assert all(refuted_on_an_instance(f"corollary-36.{point}") for point in (1, 2, 3, 4))


@pytest.mark.parametrize("name", ["lemma-22:repaired", "theorem-25"])
def test_the_constant_of_lemma_22_needs_a_factor_that_grows_with_the_horizon(name):
    assert refuted_on_an_instance(name, divisor=lambda task: min(task.horizon, 2))


def test_trailing_and_diagonal_segments_do_without_that_factor_as_the_scope_says():
    assert CLAIMS["theorem-26"].run(divisor=lambda task: 1).verdict is Verdict.CHECKED
    assert "does not test the factor" in CLAIMS["theorem-26"].scope


@pytest.mark.parametrize(
    "factor",
    [
        lambda i: notation.least_start(i.task),
        lambda i: (i.epsilon / len(i.task.actions)) ** i.task.horizon,
        lambda i: (1 - i.distance / 2) ** i.task.horizon,
    ],
)
def test_lemma_42_needs_its_other_factors(factor, monkeypatch):
    monkeypatch.setattr(lemmas, "least_share", lambda i: notation.least_share(i) / factor(i))
    assert refuted_on_an_instance("lemma-42")


@pytest.mark.parametrize("weights", [("0.49", "1/2", "1"), ("1/2", "1/2", "0.99")])
def test_each_term_of_lemma_21_is_needed(weights):
    assert refuted_on_an_instance("lemma-21", weights=weights)


@pytest.mark.parametrize("name", ["lemma-41", "lemma-47"])
def test_the_value_needs_each_factor_of_its_power(name):
    assert refuted_on_an_instance(name, less=1)


# The other points of the corollaries are tightened by their own wrong variants.
@pytest.mark.parametrize(
    ("name", "scale"),
    [
        *((f"theorem-{k}", "99/100") for k in (25, 26, 31, 32)),
        ("proposition-a.15:repaired", "1/4"),
        *((f"proposition-a.{k}", "1/10") for k in (18, 20, 21)),
    ],
)
def test_a_tighter_bound_fails(name, scale):
    assert refuted_on_an_instance(name, scale=scale)


@pytest.mark.parametrize("name", ["proposition-a.18", "proposition-a.20", "proposition-a.21"])
def test_confidence_sets_must_shrink(name, monkeypatch):
    monkeypatch.setattr(rewards_4_widths, "confidence_set", lambda own, *_: range(len(own)))
    assert refuted_on_an_instance(name)


def test_the_sampled_sum_must_be_bounded():
    assert refuted_on_an_instance("proposition-a.15:repaired", new_only=False)


@pytest.mark.parametrize("times", [[0], [0, 1, 2, 3], [1, 4, 5], [2, 3, 6]])
def test_the_chance_of_no_sample_matches_a_list_of_all_lengths(times):
    samples = [{end - 1 for end in accumulate(x)} for x in product((1, 2, 3), repeat=7)]
    assert dict(rewards_3_regret.unsampled(times)) == {
        n: Fraction(sum(own.isdisjoint(times[:k]) for own in samples), len(samples))
        for k, n in enumerate(times)
    }
