"""Transforms compose, and a task with returns says nothing past what was built."""

import pickle
from pathlib import Path

import pytest
from random_tasks import random_run
from sympy import Rational

from symudrl import (
    MDP,
    Environment,
    InputError,
    Recursion,
    Task,
    from_gymnasium,
    gcsl,
    load,
    save,
    with_history,
    with_noise,
)


def reloaded(task, folder):
    save(task, folder / "task.toml")
    return load(folder / "task.toml")


@pytest.mark.filterwarnings("ignore::symudrl.ImportChange")
def test_an_imported_task_follows_its_horizon(tmp_path):
    short, long = (from_gymnasium("FrozenLake-v1", horizon=n, goal=15) for n in (6, 12))
    assert Recursion(short.replace(horizon=12)).optimal_objective().at() == Rational(12133, 177147)
    assert reloaded(short, tmp_path).replace(horizon=12) == long
    assert long.replace(horizon=6) == short


def test_a_horizon_that_was_written_out_stays():
    task = load("bandit").replace(horizon=3)
    assert {command.horizon for command in task.commands} == {1}
    assert "no command is longer than 1" in repr(task)


TRANSFORMS = [
    lambda task: with_noise(task, "states", "beta"),
    lambda task: with_noise(task, "actions", "gamma"),
    lambda task: with_history(task, 2),
    lambda task: task.substitute(alpha="1/3"),
    lambda task: task.replace(horizon=task.horizon + 1),
]


@pytest.mark.parametrize("seed", range(40))
def test_transforms_commute(seed, tmp_path):
    run = random_run(seed, longest=2)
    task = run.task.replace(initial=run.algorithm.initial.given())
    first, second = [(x, y) for k, x in enumerate(TRANSFORMS) for y in TRANSFORMS[:k]][seed % 10]
    found = []
    for result in first(second(task)), second(reloaded(first(task), tmp_path)):
        point = dict.fromkeys(result.parameters, "1/3")
        found.append([Recursion(result).objective(n).at(point) for n in range(3)])
    assert found[0] == found[1]


def test_noise_after_a_history_leaves_terminal_states_alone():
    task = Task(MDP({"s": {"a": {"won": 1}}}, ["won"]), 3, commands=[("s", 3, "won")])
    noisy = with_noise(with_history(task, 2), "states")
    assert Recursion(noisy).objective(0).at(alpha=1) == Rational(7, 8)
    assert set(noisy.mdp.terminal) == {"won", "s>won", "won>won"}


def test_full_episodes_stay_full():
    assert (
        gcsl(load("cycle")).task.replace(horizon=9) == gcsl(load("cycle").replace(horizon=9)).task
    )


def counter(horizon=2):
    return Environment({"s": {"a": [(1, "s", 1)]}}, "s").task(horizon, returns=[horizon])


@pytest.mark.parametrize(
    "copy", [lambda task, folder: pickle.loads(pickle.dumps(with_noise(task))), reloaded]
)
def test_nothing_is_said_past_what_was_built(copy, tmp_path):
    task, past = copy(counter(), tmp_path), (("s", 1), 2, 2)
    run, point = Recursion(task), dict.fromkeys(task.parameters, 0)
    for ask in [
        lambda: run.value(0, *past),
        lambda: run.action_value(0, *past).at(point),
        lambda: run.optimal_value(("s", 2)).at(point),
        lambda: run.optimal_actions(*past, point),
        lambda: run.optimal_mass(0, *past, base=point),
        lambda: run.trajectories(0, past, values=point),
        lambda: task.replace(commands=[past]),
        lambda: task.replace(commands=None),
        lambda: Task(task.mdp, 3, task.goal_map, [(("s", 0), 3, 2)]),
        lambda: with_history(task, 2).replace(commands=[("s,0>s,1", 2, 2)]),
    ]:
        with pytest.raises(InputError, match="goes past what was built"):
            ask()


def test_tables_hold_what_a_longer_task_says():
    table, longer = Recursion(counter()).value(0).at(), Recursion(counter(6))
    assert len(table) == 9
    assert all(longer.value(0, *command).at() == value for command, value in table.items())


def test_a_stored_task_without_a_frontier_gets_one():
    assert load(Path(__file__).parents[1] / "stored/returns.toml").mdp.frontier == ["s,3/2", "s,2"]


def test_noise_on_states_is_refused_where_it_has_no_meaning():
    once = with_history(load("cycle"), 2)
    with pytest.raises(InputError, match="add the noise before the history"):
        with_noise(with_history(once, 2), "states", "beta")
    with pytest.raises(InputError, match="give them again"):
        once.replace(mdp=with_noise(once.mdp, "states", "beta"))
    with pytest.raises(InputError, match="would change the return"):
        with_noise(counter().mdp, "states")
    with pytest.raises(InputError, match="build the task again"):
        counter().replace(horizon=1)
