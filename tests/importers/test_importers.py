"""Gymnasium's own environments, arrays and Cassandra files as tasks."""

import json
import sys
from fractions import Fraction

import gymnasium
import numpy as np
import pytest

from symudrl import (
    ImportChange,
    InputError,
    Recursion,
    alpha,
    from_arrays,
    from_cassandra,
    from_gymnasium,
    load,
    same_value,
    save,
    with_noise,
)
from symudrl.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")
TAXI = next(name for name in gymnasium.registry if name.startswith("Taxi"))
THIRD = Fraction(1, 3)


class Table:
    def __init__(self, table, start):
        self.P, self.initial_state_distrib = table, start


def test_both_thirds_of_the_lake_are_a_third():
    with pytest.warns(ImportChange, match="0.33333333333333337 is read as 1/3"):
        task = from_gymnasium(gymnasium.make("FrozenLake-v1"), horizon=20, goal=15)
    assert task.mdp.transitions["0"]["0"] == {"0": 2 * THIRD, "4": THIRD}
    assert task.commands == {("0", 20, "15"): 1}
    box = Recursion(task).objective(5).enclose(digits=22)
    assert box.decimals[0].startswith("0.07953453288076746522")


def test_explicit_zeros_are_not_transitions():
    sure, plain = (
        from_gymnasium(gymnasium.make("FrozenLake-v1", **options), horizon=6, goal=15)
        for options in ({"success_rate": 1.0}, {"is_slippery": False})
    )
    assert sure == plain
    assert any("probability 0" in change for change in sure.changes)


def test_a_repeated_successor_keeps_each_reward():
    task = from_gymnasium("CliffWalkingSlippery-v1", horizon=1, returns="all")
    row = task.mdp.transitions["36,0"]["0"]
    assert row == {"36,-1": THIRD, "24,-1": THIRD, "36,-100": THIRD}


@pytest.mark.parametrize(("name", "end"), [("CliffWalking-v1", 47), (TAXI, 0)])
def test_states_in_which_episodes_end_absorb(name, end):
    env = gymnasium.make(name)
    assert any(t != end for row in env.unwrapped.P[end].values() for _, t, _, _ in row)
    task = from_gymnasium(env, horizon=15, goal=end)
    assert end in task.mdp.terminal
    assert any("absorbing" in change for change in task.changes)


def test_the_cliff_is_reached_early_and_kept():
    optimum = [
        Recursion(from_gymnasium("CliffWalking-v1", horizon=h, goal=47)).optimal_objective().at()
        for h in (12, 13, 14)
    ]
    assert optimum == [0, 1, 1]


def test_the_start_is_the_environments():
    task = from_gymnasium(TAXI, horizon=2, goal=0)
    starts = gymnasium.make(TAXI).unwrapped.initial_state_distrib
    assert {int(x.state) for x in task.commands} == {*np.flatnonzero(starts)}
    assert set(task.commands.values()) == {Fraction(1, 300)}


def test_a_state_that_only_sometimes_ends_the_episode():
    table = {0: {0: [(0.5, 1, 1, True), (0.5, 1, 1, False)]}, 1: {0: [(1.0, 0, 5, False)]}}
    env = Table(table, [1, 0])
    assert Recursion(from_gymnasium(env, horizon=2, goal=1)).objective(0).at() == Fraction(1, 2)
    assert from_gymnasium(env, horizon=2, returns="all").goals == ("0", "1", "6")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gymnasium.make(TAXI, fickle_passenger=True), "fickle"),
        (lambda: gymnasium.make("Blackjack-v1"), "no table"),
        (
            lambda: gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs),
            "wrapper",
        ),
        (lambda: "os:FrozenLake-v1", "unknown environment"),
        (lambda: Table({0: {0: [(0.9, 0, 0, False)]}}, [1]), "state 0, action 0: .* 9/10"),
        (lambda: Table({0: {0: [(2, 0, 0, False), (-1, 0, 0, False)]}}, [1]), "negative"),
    ],
)
def test_what_the_table_does_not_describe_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        from_gymnasium(make(), horizon=2, goal=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 0, 1)])
def test_any_order_of_axes_gives_the_same_task(order, dtype):
    counts = np.random.default_rng(0).integers(0, 4, (3, 3, 3)) + np.eye(3, dtype=int)
    kernel = (counts / counts.sum(2, keepdims=True)).astype(dtype)
    axes = [("state", "action", "next")[k] for k in order]
    task = from_arrays(kernel.transpose(order), axes=axes, start=0, horizon=2, goal=1)
    for (s, a, t), count in np.ndenumerate(counts):
        row = task.mdp.transitions[str(s)][str(a)]
        assert row.get(str(t), 0) == Fraction(int(count), int(counts[s, a].sum()))


def test_rewards_on_some_axes_and_a_mask():
    task = from_arrays(
        [[["1 - alpha", "alpha"], [0, 1]], [[1, 0], [1, 0]]],
        axes="state, action, next",
        rewards=[2, 0.5],
        reward_axes="action",
        terminal=np.array([False, True]),
        states=["on", "off"],
        start=[1.0, 0.0],
        horizon=1,
        returns=[2],
    )
    assert Recursion(task).expected_return(0, 2).formula() == Fraction(5, 4)
    assert "episodes end in off" in task.changes[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"axes": "state action"}, "does not have the axes"),
        ({"axes": "state action state"}, "named twice"),
        ({"axes": "state next action"}, "two for states"),
        ({"rewards": [1]}, "go together"),
        ({"rewards": [1, 2], "reward_axes": "action"}, "2 entries, not 1"),
        ({"start": [1]}, "2 probabilities"),
        ({"goal": 7}, "unknown state"),
        ({"returns": [1]}, "only one of"),
    ],
)
def test_bad_arrays(change, cause):
    given = {"axes": "state action next", "start": 0, "horizon": 1, "goal": 1} | change
    with pytest.raises(InputError, match=cause):
        from_arrays(np.full((2, 1, 2), 0.5), **given)


def test_observations_are_dropped_only_on_request(tmp_path):
    with pytest.raises(InputError, match="drop_observations"):
        from_cassandra(load("tiger"), horizon=2)
    task = from_cassandra(load("tiger"), horizon=2, returns="all", drop_observations=True)
    assert any("observations are dropped" in change for change in task.changes)
    save(task, tmp_path / "t.toml")
    assert load(tmp_path / "t.toml") == task
    assert Recursion(load(tmp_path / "t.toml")).expected_return(0, 2).at() == 1


@pytest.mark.parametrize(("kind", "astray"), [("actions", alpha / 2), ("states", 2 * alpha / 3)])
def test_noise(kind, astray):
    kernel = [[[0, 1, 0], [0, 0, 1]], [[0, 1, 0]] * 2, [[0, 0, 1]] * 2]
    task = from_arrays(kernel, axes="state action next", terminal=[1, 2], horizon=1, goal=1)
    noisy = with_noise(task, kind)
    assert same_value(noisy.mdp.transitions["0"]["0"]["1"], 1 - astray)
    assert noisy.substitute(alpha=0) == task
    with pytest.raises(InputError, match="already has alpha"):
        with_noise(noisy)


def test_the_command_line_imports(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("m.npz", transitions=[[[1, 0], [0, 1]], [[1 / 3, 2 / 3], [0, 1]]], rewards=[0, 3])
    (tmp_path / "m.MDP").write_text(
        "states: 2\nactions: 2\nstart: 0\nT: 0 identity\nT: 1\n0.333333 0.666666\n0 "
        "1\nR: 1 : * : * 3"
    )
    for model in "m.npz --axes action,state,next --reward-axes action --start 0", "m.MDP":
        for asked, value in (
            ("--goal 1", "1/3"),
            ("--returns 3 --of expected-return --goal 3", "3/2"),
        ):
            assert main(f"at {model} --horizon 1 {asked} -n 0 --json".split()) == 0
            out, err = capsys.readouterr()
            assert json.loads(out)["value"] == value
            assert json.loads(out)["changes"][0] in err
    np.save("objects.npy", np.array([{}], dtype=object))
    for line, cause in [
        ("at m.npz --horizon 1", "--axes"),
        ("at m.MDP", "--horizon"),
        ("at tiger --horizon 1", "--drop-observations"),
        ("at bandit --returns all", "does not apply"),
        ("at objects.npy --axes state,action,next --horizon 1", "cannot be read as a .npy file"),
    ]:
        assert main([*line.split(), "-n", "1"]) == 2
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("module", "line", "extra"),
    [
        ("gymnasium", "at gym:Taxi-v3 --horizon 1 -n 0", "gym"),
        ("distributed", "sweep bandit -n 1 --out x.jsonl --scheduler tcp://127.0.0.1:1", "cluster"),
    ],
)
def test_a_missing_extra_gets_one_line(module, line, extra, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, module, None)
    assert main(line.split()) == 2
    assert (
        capsys.readouterr().err == f'symudrl: this needs {module}: pip install "symudrl[{extra}]"\n'
    )


@pytest.mark.parametrize("commands", [{"returns": "all"}, {"discount": "1/2"}])
def test_a_random_jump_may_not_make_rewards(commands):
    with pytest.raises(InputError, match="would change the return"):
        with_noise(from_gymnasium("FrozenLake-v1", horizon=1, **commands), "states")


def test_a_switch_of_an_environment_is_never_text(capsys):
    line = "at gym:FrozenLake-v1 --horizon 6 --goal 15 --of optimal-objective --env is_slippery="
    assert main((line + "No").split()) == 0
    assert capsys.readouterr().out.endswith("J*\n1\n")
    assert main((line + "flase").split()) == 2
