"""A request that is far too large ends after a small part of its budget. Work is counted."""

from fractions import Fraction

import gymnasium
import pytest
from random_tasks import dense_task

from symudrl import Recursion, TooLarge, Verdict, band, from_gymnasium, load, prove, with_noise
from symudrl.evaluation.requests import At
from symudrl.long_run.tubes.circuits import TaylorCircuit
from symudrl.runtime.budget import WORK, meter, metered


def share_spent(quantity, alpha, budget):
    with metered(budget):
        with pytest.raises(TooLarge, match="explode"):
            At([{"alpha": alpha}]).answer(quantity.expression())
        return meter().spent / (budget * WORK)


@pytest.mark.parametrize("kind", ["objective", "value"])
def test_numbers_that_explode_along_an_episode(kind):
    lake = gymnasium.make("FrozenLake-v1", map_name="8x8", is_slippery=False)
    run = Recursion(with_noise(from_gymnasium(lake, horizon=21, goal=63)))
    quantity = run.objective(2) if kind == "objective" else run.value(2, 0, 21, 63)
    assert share_spent(quantity, "1/10", 0.1) < 0.5


def test_dense_blocks_are_paid_for_before_they_are_multiplied():
    with metered(0.02), pytest.raises(TooLarge):
        Recursion(dense_task(10, 3)).objective(2).at()


def test_numbers_that_grow_slowly_for_very_many_steps():
    assert share_spent(Recursion(load("boundary-a")).objective(10**7), 0, 1) < 0.01


def test_an_iterate_beyond_reach_is_trapped_like_the_limit(monkeypatch):
    steps, step = iter(range(5000)), TaylorCircuit.__call__

    def counted(*arguments, **named):
        assert next(steps, None) is not None
        return step(*arguments, **named)

    monkeypatch.setattr(TaylorCircuit, "__call__", counted)
    late = Recursion(load("boundary-a")).objective(10**9)
    assert prove(late > "1/3", on=("1/10", "1/5")).verdict is Verdict.PROVED
    assert prove(late > "1/2", on=("1/10", "1/5")).verdict is Verdict.UNDECIDED
    # Here the limit is (4 − α)/8.
    assert Fraction(27, 56) in band(late, ("1/10", "1/5")).at("1/7")
