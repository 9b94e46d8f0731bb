"""The optimal return, beside a backward induction in fractions."""

import json
import random
from fractions import Fraction

import numpy as np
import pytest
from random_tasks import weights

from symudrl import (
    Environment,
    InputError,
    TooLarge,
    Verdict,
    from_arrays,
    from_gymnasium,
    load,
    optimal_return,
    prove,
    with_noise,
)
from symudrl.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")


def induction(table, start, horizon, discount):
    values = {}
    for _ in range(horizon):
        values = {
            state: max(
                sum(p * (r + discount * values.get(t, 0)) for p, t, r in row)
                for row in rows.values()
            )
            for state, rows in table.items()
        }
    return sum(p * values.get(state, 0) for state, p in start.items())


@pytest.mark.parametrize("seed", [*range(12), 27])
def test_random_environments(seed):
    rng = random.Random(seed)
    rewards = rng.choice([[-3, -1], [2, 5], [-2, 0, Fraction(7, 3)], [4], [0]])
    table = {
        state: {
            action: [(p, t % 4, rng.choice(rewards)) for t, p in weights(rng, range(8)).items()]
            for action in rng.sample("abc", rng.randint(1, 3))
        }
        for state in range(3)
    }
    start, horizon = weights(rng, range(4)), rng.randint(1, 4)
    environment = Environment(table, start, terminal=[3])
    for discount in 1, Fraction(2, 3), 0:
        expected = induction(table, start, horizon, discount)
        assert optimal_return(environment, horizon, discount).at() == expected
        assert optimal_return(environment, horizon, "gamma").at(gamma=discount) == expected
    task = environment.task(horizon, returns="all")
    assert optimal_return(task).at() == induction(table, start, horizon, 1)
    assert optimal_return(task, 1).at() == induction(table, start, 1, 1)


def test_taxi():
    assert optimal_return("Taxi-v4", 20).at() == Fraction(793, 100)


def test_every_question_serves():
    bet = [("alpha", "out", 3), ("1 - alpha", "out", -1)]
    environment = Environment({"s": {"bet": bet, "fold": [(1, "out", 0)]}}, "s", ["out"])
    best = optimal_return(environment, 3)
    assert (best.limit(), best.at(alpha="1/2"), best.limit(point=1)) == (0, 1, 3)
    assert best.formula().subs("alpha", Fraction(3, 4)) == 2
    assert 1 in best.enclose(alpha="1/2", digits=20)
    assert prove(best >= 0).verdict is Verdict.PROVED
    assert prove(best > 0).verdict is Verdict.REFUTED


def test_importers_give_the_environment_without_a_horizon():
    kernel, options = [[[0, 1]], [[1, 0]]], {"axes": "state action next", "start": 0}
    environment = from_arrays(kernel, rewards=[-1, 5], reward_axes="state", **options)
    assert optimal_return(environment, 3).at() == 3
    assert optimal_return(from_gymnasium("CliffWalking-v1", start=35), 9).at() == -1
    with pytest.raises(InputError, match="goal needs a horizon"):
        from_arrays(kernel, goal=1, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((load("bandit"),), "holds no rewards"),
        (("CliffWalking-v1",), "the horizon must be"),
        (("CliffWalking-v1", 2, 2), r"discount: 2 lies outside \[0, 1\]"),
        (({0: {}}, 2), "no start"),
        ((3, 2), "has no table"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        optimal_return(*arguments)


def test_limits():
    counter = Environment({0: {"add": [(1, 0, 1)]}}, 0)
    with pytest.raises(InputError, match="past what was built"):
        optimal_return(counter.task(2, returns="all"), 3)
    with pytest.raises(TooLarge, match="steps"):
        optimal_return(counter, 10**9)


def test_the_command_line(tmp_path, capsys):
    kernel, rewards = [[[0, 1], [1, 0]], [[0, 1], [0, 1]]], [[-4, -1], [0, 2]]
    np.savez(tmp_path / "a.npz", transitions=kernel, rewards=rewards)
    axes = {"axes": "state,action,next", "reward_axes": "state,action"}
    common = ["at", str(tmp_path / "a.npz"), "--axes", axes["axes"], "--start", "0", "--json"]
    common += ["--reward-axes", "state,action", "--horizon", "4", "--of", "optimal-return"]
    task = from_arrays(kernel, rewards=rewards, start=0, horizon=4, returns="all", **axes)
    noisy = optimal_return(with_noise(task)).at(alpha="1/3")
    for more, value in [
        ([], "2"),
        (["--discount", "1/2"], "-15/8"),
        (["--noise", "actions", "--set", "alpha=1/3"], str(noisy)),
    ]:
        assert not main([*common, *more])
        assert json.loads(capsys.readouterr().out)["value"] == value
    assert main([*common, "--goal", "1"]) == main([*common, "--noise", "states"]) == 2
    assert not main(["at", "gamble", "--of", "optimal-return"])
    assert capsys.readouterr().out.split()[-1] == "1"
