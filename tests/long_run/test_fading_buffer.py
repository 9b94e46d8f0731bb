"""The long run and the late iterates under a replay buffer that fades."""

import pytest
from flint import arb, fmpq
from long_run_tasks import reduced
from random_tasks import random_algorithm

from symudrl import (
    InputError,
    Recursion,
    Rejected,
    Undecided,
    certify,
    check_certificate,
    load,
    offline,
    oo,
)
from symudrl.long_run.circuit import positive_ratio
from symudrl.runtime.precision import working_precision

PLAYED = [{"observations": [0, end], "actions": [end]} for end in (0, 1, 1)]


def from_data(episodes):
    run = offline(load("bandit"), data=episodes).run
    return run.on(run.task, buffer="1/2")


def test_the_limit_on_the_walk_is_that_without_a_buffer():
    limit = Recursion(load("cycle"), buffer="1/2").objective(oo).enclose(alpha="1/10", digits=24)
    assert limit.decimals[0].startswith("0.714729222635780966026")


@pytest.mark.parametrize("seed", range(16))
def test_the_recorded_step_follows_the_orbit(seed):
    run = from_data(PLAYED) if seed < 1 else random_algorithm(seed)
    try:
        run = run.on(run.task, initial=run.algorithm.initial.given(), buffer="2/3")
        reduction = reduced(run, alpha="1/3")
    except InputError:
        reduction = reduced(run := Recursion(load("bandit"), buffer=f"1/{seed}"), alpha="1/3")
    with working_precision(400):
        variables = reduction.step(reduction.entry(arb), arb)
        objective = reduction.step.circuit.objective
        nodes = reduction.step.circuit.values(variables, arb, positive_ratio)
        value = fmpq(0) if objective is None else nodes[objective]
    expected = run.objective(reduction.start + 1).enclose(alpha="1/3", digits=15)
    assert abs(float(value) - float(expected)) < 1e-14


@pytest.mark.parametrize(
    "run",
    [
        Recursion(load("boundary-a"), buffer="1/2"),
        Recursion(load("bandit"), "diagonal", buffer="1/3"),
        Recursion(load("boundary-a"), epsilon="1/10", buffer="1/2", rule="counts + marginal"),
        from_data(PLAYED),
    ],
)
def test_the_limit_is_where_the_orbit_goes(run):
    limit, late = (run.objective(n).enclose(alpha="1/4", digits=12) for n in (oo, 1500))
    assert abs(float(limit) - float(late)) < 1e-11


def test_a_certificate_is_tied_to_its_buffer_and_its_data(tmp_path):
    certify(Recursion(load("cycle"), buffer="1/2"), alpha="1/10").save(path := tmp_path / "a.json")
    symbolic = Recursion(load("cycle"), buffer="d")
    assert check_certificate(path, symbolic, alpha="1/10", d="1/2").period == 1
    for other in 0, "1/3":
        with pytest.raises(Rejected, match="another model"):
            check_certificate(path, Recursion(load("cycle"), buffer=other))
    certify(from_data(PLAYED), alpha="1/4").save(path)
    assert check_certificate(path, from_data(PLAYED)).period == 1
    with pytest.raises(Rejected, match="another model"):
        check_certificate(path, from_data([*PLAYED, PLAYED[1]]))


def test_counts_above_one_leave_the_bounds_true():
    """Without a proof of convergence only the box is left, and the buffer does not lie in it."""
    run = Recursion(load("cycle"), buffer="99/100", rule="counts + 5")
    with pytest.raises(Undecided):
        run.objective(oo).enclose(alpha="1/10", budget=0.001)
    bounds = run.objective(oo).accumulation(alpha="1/10", budget=0.001)
    assert run.objective(40).enclose(alpha="1/10").lower in bounds
