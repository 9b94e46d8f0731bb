"""The orbit of midpoints holds the true orbit, and a bound that is made too small is caught."""

from functools import cache
from itertools import islice

import numpy as np
import pytest
from flint import arb, arb_mat
from long_run_tasks import reduced
from random_tasks import random_algorithm

from symudrl import InputError, Recursion, Refusal, Rejected, load
from symudrl.long_run.check import midpoints
from symudrl.long_run.check.contraction import jacobian
from symudrl.long_run.check.limb_step import LimbStep
from symudrl.long_run.check.midpoints import Drift, Stretch
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.slopes import Slopes
from symudrl.long_run.search.floats import Passages
from symudrl.runtime.precision import working_precision

STEPS = {"counts": 128, "counts**2": 16}


def contains_the_orbit(reduction, steps):
    orbits = (Passage(steps, *x).orbit(reduction) for x in [(192, True), (400 + 12 * steps, False)])
    with working_precision(400):
        return all(x.contains(y) for pair in zip(*orbits, strict=True) for x, y in zip(*pair))


@pytest.mark.parametrize("seed", range(24))
def test_midpoints_hold_what_balls_find_under_random_rules_and_views(seed):
    try:
        reduction = reduced(random_algorithm(seed), alpha="1/3")
    except (Refusal, InputError):
        reduction = None
    if not (reduction and reduction.size):
        reduction = reduced(Recursion(load("cycle")), alpha=f"1/{seed + 3}")
    assert contains_the_orbit(reduction, 8)


@cache
def unsettled(rule):
    """The reduction, its Jacobians in Arb, and the worst error that they allow after each step."""
    reduction = reduced(Recursion(load("learn-and-forget"), rule=rule))
    size, jacobians, worst = reduction.size, [], []
    products = np.eye(size)
    for point in reduction.orbit(STEPS[rule] - 1, 1200):
        with working_precision(300):
            image, slopes = reduction.step(point, arb), jacobian(reduction.step, point, point)
            rows = [[x * point[i] / image[i] for x in row] for i, row in enumerate(slopes)]
        jacobians.append(arb_mat(rows))
        # A block of columns for each step so far, which holds what has become of its error.
        products = np.hstack([np.array(rows, float) @ products, np.eye(size)])
        worst.append(abs(products).sum(axis=1))
    return reduction, jacobians, worst


def drifting(reduction):
    step = LimbStep(reduction.step, 3)
    with working_precision(300):
        point, drift = step.rounded(reduction.entry(arb)), Drift(Slopes(step))
    while True:
        point = step(point)
        drift.step()
        yield drift


def bounds_the_worst_case(rule):
    reduction, _, worst = unsettled(rule)
    pairs = zip(worst, drifting(reduction))
    return all((errors <= drift.errors() * (1 + 1e-9)).all() for errors, drift in pairs)


@pytest.mark.parametrize("longest", [1, 4, 64])
@pytest.mark.parametrize("rule", STEPS)
def test_the_bound_is_above_the_worst_case(rule, longest, monkeypatch):
    monkeypatch.setattr(midpoints, "LONGEST_STRETCH", longest)
    assert bounds_the_worst_case(rule)
    assert contains_the_orbit(unsettled(rule)[0], STEPS[rule])


def altered(method, change):
    return lambda *arguments: change(method(*arguments), *arguments)


def shrink_the_bounds(_, slopes, matrix, bounds):
    bounds /= 4


def shrink_the_matrix(_, slopes, matrix, bounds):
    matrix *= 0.9


FAULTS = {
    "a stretch forgets its first error": (Stretch, "after", lambda _, stretch: stretch.added),
    "a stretch ends too low": (Stretch, "after", lambda errors, _: errors * 0.9),
    "a join forgets": (Stretch, "then", lambda x, _, later: x._replace(added=later.added)),
    "weights are too small without signs": (Slopes, "apply", shrink_the_bounds),
    "weights are too small with signs": (Slopes, "apply", shrink_the_matrix),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("rule", STEPS)
def test_a_bound_that_is_too_small_is_caught(rule, fault, monkeypatch):
    owner, name, change = FAULTS[fault]
    monkeypatch.setattr(midpoints, "LONGEST_STRETCH", 2)
    monkeypatch.setattr(owner, name, altered(getattr(owner, name), change))
    assert not bounds_the_worst_case(rule)


@pytest.mark.parametrize("rule", STEPS)
def test_a_rounding_that_is_charged_too_little_is_caught(rule, monkeypatch):
    monkeypatch.setattr(midpoints, "Bounded", altered(midpoints.Bounded, charge_less))
    assert not contains_the_orbit(unsettled(rule)[0], 4)


def charge_less(bounded, stored, error):
    return type(bounded)(stored, error >> 16)


@pytest.mark.parametrize("rule", STEPS)
def test_the_matrix_of_a_stretch_is_off_by_less_than_its_noise(rule):
    reduction, jacobians, _ = unsettled(rule)
    size, gaps = reduction.size, []
    product = arb_mat(np.eye(size).tolist())
    for k, (slopes, drift) in enumerate(zip(jacobians[:8], drifting(reduction)), 1):
        with working_precision(300):
            product = slopes * product
            errors = product - arb_mat(drift._matrix[:, :size].tolist())
        assert drift._steps == k
        gaps.append((abs(np.array(errors.tolist(), float)).sum(axis=1) / drift.noise()).max())
    assert 1e-4 < max(gaps) <= 1


def test_the_loss_stays_small_where_nothing_contracts():
    (late,) = islice(midpoints.orbit(unsettled("counts")[0], 192), 3000, 3001)
    with working_precision(192):
        assert late[0].rel_accuracy_bits() > 120


def test_an_orbit_that_really_loses_a_bit_at_each_step_is_given_up():
    with pytest.raises(Rejected, match=r"no longer hold|too small"):
        [*islice(midpoints.orbit(unsettled("counts**2")[0], 192), 200)]


def test_no_search_proposes_midpoints_if_nothing_may_be_compiled(monkeypatch):
    passages = Passages(reduced(Recursion(load("cycle")), alpha="1/1000"))
    assert passages.cheapest(20_000, 64).midpoints
    monkeypatch.setattr("symudrl.long_run.check.passage.MAY_COMPILE", False)
    assert not passages.cheapest(20_000, 64).midpoints
