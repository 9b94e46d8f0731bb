"""Input that could be read in two ways is refused, or is read the same way on every route."""

import pickle
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from symudrl import (
    Environment,
    InputError,
    Recursion,
    from_arrays,
    from_drn,
    from_gymnasium,
    offline,
)

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")

RING = Environment({k: {"go": [(1, 1 - k, 0)], "stay": [(1, k, 0)]} for k in (0, 1)}, 0)
HEADER = "episode,state,action,next_state"


@pytest.fixture
def fit(tmp_path):
    def fitted(rows, horizon=4):
        (path := tmp_path / "steps.csv").write_text(rows.replace(" ", "\n"))
        found = offline(RING.task(horizon, goal=1), data=path)
        return found.episodes, found.steps

    return fitted


@pytest.mark.parametrize("horizon", [1, 9])
@pytest.mark.parametrize("flag", ["terminated", "truncated", "done"])
def test_rows_after_a_flag_are_refused_within_the_horizon_and_past_it(fit, flag, horizon):
    rows = f"{HEADER},{flag} " + "a,0,stay,0,0 " * 4 + "a,0,stay,0,True a,0,go,1,0"
    with pytest.raises(InputError, match="line 7: episode a goes on after line 6 closed it"):
        fit(rows, horizon)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f"{HEADER} a,0,stay,0 {HEADER} a,0,go,1", "line 4: .* header on line 3"),
        ("s,a,next,done 0,stay,0,0 s,a,next,done 0,go,1,1", "line 4: .* header on line 3"),
        ("s,a,done 0,stay,1 0,go,0 1,,", "line 2: .* its last state is unknown"),
        ("ep,s,a 1,0,go 1,1,go 1,0,go 1,1, 1,0,go 1,1,", "line 6: .* line 5 closed"),
        ("ep,t,s,a,next " + "".join(f"1,{t},0,stay,0 " for t in (0, 1, 2, 0)), "line 5: step"),
    ],
)
def test_joined_logs_are_refused(fit, rows, message):
    with pytest.raises(InputError, match=message):
        fit(rows, 1)


def test_what_is_plain_is_read(fit):
    assert fit(f"{HEADER} a,0,stay,0 {HEADER} b,0,go,1") == (2, 2)
    assert fit(f"{HEADER},t a,0,stay,0,0 {HEADER},t a,0,go,1,1") == (1, 2)
    assert fit("ep,s,a,truncated 1,0,go,1 1,1,,NA 2,0,go,1 2,1,,1") == (2, 2)


@pytest.mark.parametrize("key", ["terminations", "truncations"])
@pytest.mark.parametrize("flags", [np.array([False, True, False]), ["False", "True", "False"]])
def test_a_flag_within_a_listed_episode_is_refused(key, flags):
    episode = {"observations": [0] * 4, "actions": ["stay"] * 3, key: flags}
    for given in episode, SimpleNamespace(**episode):
        with pytest.raises(InputError, match=f"episode 0: step 2: .* step 1 closed it with {key}"):
            offline(RING.task(1, goal=1), data=[given])


@pytest.mark.parametrize("goal", [np.array([0, 0, 1, 1]), [0, 0, 0, 1], "0,0,1,1"])
def test_a_mask_of_numbers_is_no_goal(goal, drn):
    table = {k: {0: [(1, k, 0, False)]} for k in range(4)}
    for build in (
        lambda: from_arrays([np.eye(4)], axes="action state next", start=0, horizon=1, goal=goal),
        lambda: from_gymnasium(table, start=0, horizon=1, goal=goal),
        lambda: from_drn(drn, horizon=1, goal=goal),
        lambda: from_drn(drn, start=goal),
    ):
        with pytest.raises(InputError, match="a state is listed twice"):
            build()


def test_a_mask_of_two_states_is_no_goal():
    with pytest.raises(InputError, match="no mask of 0 and 1"):
        RING.task(1, goal=[0, 1])


@pytest.fixture
def drn(tmp_path):
    (path := tmp_path / "model.drn").write_text(
        "@type: MDP\n@parameters\n\n@reward_models\n\n@nr_states\n3\n@model\n"
        "state 0 init\n//[!done & a & !same & init=0]\naction go\n1 : 1/3\n2 : 2/3\n"
        "state 1 done same state\n//[!done & a & same & init=1]\naction go\n0 : 1\n"
        "state 2\n//[done & a & !same & init=1]\naction go\n2 : 1\n"
    )
    return path


@pytest.mark.parametrize("goal", [1, [1], "same", '"done" & a', lambda state: state == 1])
def test_both_routes_from_a_drn_file_give_one_task(drn, goal):
    direct = from_drn(drn, horizon=2, goal=goal)
    later = pickle.loads(pickle.dumps(from_drn(drn))).task(2, goal=goal)
    assert later == direct
    assert later.changes == direct.changes == ("the goal is made absorbing, in 1",)
    assert Recursion(later).objective(0).at() == Fraction(1, 3)


def test_a_label_hides_no_variable(drn):
    def thirds(goal):
        return 3 * Recursion(from_drn(drn, horizon=1, goal=goal)).objective(0).at()

    goals = '"done"', "done=true & a", "same & a", "state=2", '"state"', ["same", '"done"']
    assert [*map(thirds, goals)] == [1, 2, 1, 2, 1, 1]
    for goal in "done", "done & a", "!(done)", ["done"]:
        with pytest.raises(InputError, match=r'"done" in double quotes .* done=true'):
            thirds(goal)
