"""Jumps, their causes, and the search for rays."""

import json

import pytest
from random_tasks import random_run
from sympy import Rational, Symbol, simplify

from symudrl import InputError, Recursion, Undecided, continuity, load, oo
from symudrl.cli.main import main


def test_example_1():
    found = continuity(load("boundary-a"), 3)
    assert (found.limit, found.value, found.jumps) == (Rational(319, 647), Rational(59, 132), True)
    assert found.vanishing == {("0", 1, "2"): 1}
    assert (found.policy_parts, found.objective_parts) == (1, 2)
    assert not continuity(load("boundary-a"), 1).jumps


def test_the_long_run_prints_its_root_and_says_which_limit_it_has():
    assert "value: CRootOf(48*x**2 - 24*x + 1, 1)" in str(continuity(load("boundary-a"), oo))
    assert "common limit of liminf and limsup" in continuity(load("cycle"), oo).headline()


@pytest.mark.slow
def test_digits_do_not_show_that_the_long_run_is_continuous():
    with pytest.raises(Undecided, match=r"agrees with its value to 20 digits.*not a proof"):
        continuity(Recursion(load("cycle"), epsilon="1/10"), oo, digits=8)


def test_the_policy_jumps_at_a_deterministic_kernel_and_the_objective_does_not():
    found = continuity(load("deterministic-a"), 3)
    assert (found.jumps, found.policy_parts, found.objective_parts) == (False, 1, None)


def test_a_late_iterate_in_digits():
    found = continuity(load("boundary-a"), 60, digits=8)
    assert found.jumps
    assert found.limit.is_apart_from(found.value)
    assert not continuity(load("cycle"), 60, point="1/10", digits=8).jumps


def test_the_limit_as_a_function_of_the_direction():
    t = Symbol("t")
    assert simplify(continuity(load("boundary-rays"), 2).limit - (9 + 12 * t) / (20 + 24 * t)) == 0
    assert continuity(load("boundary-rays"), 2, t="1/4").limit == Rational(6, 13)


@pytest.mark.parametrize("seed", range(45))
def test_the_first_parting_on_random_tasks(seed):
    run, (point, side) = random_run(seed, 2), [(0, "+"), ("1/2", "-"), (1, "-")][seed // 15]
    found = continuity(run, 2, "alpha", point, side)
    parted = [
        n
        for n in range(3)
        if run.objective(n).limit("alpha", point, side) != run.objective(n).at(alpha=point)
    ]
    assert (found.objective_parts, found.jumps) == (min(parted, default=None), 2 in parted)


def test_rays_are_found_saved_and_true(tmp_path, capsys):
    line = f"continuity boundary-a -n 2 --set alpha=0 --search --json --witnesses {tmp_path}"
    assert main(line.split()) == 0
    limits = [ray["limit"] for ray in json.loads(capsys.readouterr().out)["rays"]]
    rays = [load(tmp_path / f"ray-{k}.toml") for k in (1, 2)]
    assert [str(Recursion(ray).objective(2).formula().subs("alpha", 0)) for ray in rays] == limits
    assert limits[0] != limits[1]
    assert all(x.substitute(alpha=0) == load("boundary-a").substitute(alpha=0) for x in rays)


def test_finding_no_rays_is_undecided():
    with pytest.raises(Undecided, match="not a proof of continuity"):
        continuity(load("bandit").substitute(alpha=0), 2, rays=8)


def test_no_ray_changes_the_return():
    with pytest.raises(InputError, match="belong to no environment"):
        continuity(load("gamble"), 1)


def test_a_parameter_that_nothing_uses_does_not_hide_a_discontinuous_kernel():
    run = Recursion(load("boundary-a"))
    assert "is discontinuous" in str(continuity(run.on(run.task.substitute(alpha=0)), 2))
