"""An environment is read from its table only where its code is known to follow the table."""

import functools
from fractions import Fraction
from types import MethodType, SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.spaces import Discrete

from symudrl import InputError, Recursion, from_gymnasium

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")
LAKE = {"desc": ["SG"], "is_slippery": False}


def objective(env, goal=1, **more):
    return Recursion(from_gymnasium(env, horizon=1, goal=goal, **more)).objective(0).at()


def corridor(first, action=0):
    """Three cells; one action stays, and the other moves on."""
    return {
        s: {action: [(1.0, s, 0, False)], action + 1: [(1.0, min(s + 1, first + 2), 0, False)]}
        for s in range(first, first + 3)
    }


class Corridor(gymnasium.Env):
    def __init__(self, first, start, action=0):
        self.observation_space = Discrete(3, start=first)
        self.action_space = Discrete(2, start=action)
        self.P, self.initial_state_distrib = corridor(first, action), start


def test_a_subclass_that_keeps_the_dynamics():
    class Small(FrozenLakeEnv):
        def __init__(self):
            super().__init__(**LAKE)

        def render(self):
            return "SG"

    assert (
        objective(Small()) == objective(gymnasium.wrappers.TimeLimit(Small(), 5)) == Fraction(1, 4)
    )


@pytest.mark.parametrize("name", ["step", "reset"])
@pytest.mark.parametrize("where", ["subclass", "instance", "method", "class", "other lake"])
def test_other_code_is_refused_and_the_table_alone_is_not(name, where, monkeypatch):
    @functools.wraps(getattr(FrozenLakeEnv, name))
    def own(*_, **__):
        return 1

    env = type("Lake", (FrozenLakeEnv,), {name: own} if where == "subclass" else {})(**LAKE)
    if where == "class":
        monkeypatch.setattr(FrozenLakeEnv, name, own)
    elif where != "subclass":
        other = getattr(FrozenLakeEnv(), name)
        setattr(env, name, {"instance": own, "method": MethodType(own, env)}.get(where, other))
    with pytest.raises(InputError, match=f"Lake has its own `{name}`.* pass it alone"):
        objective(env)
    assert objective(env.unwrapped.P, start=env.unwrapped.initial_state_distrib) == Fraction(1, 4)


def test_a_patched_wrapper_and_a_changing_table_are_refused():
    env = gymnasium.make("FrozenLake-v1")
    env.step = lambda action: env.env.step(0)
    with pytest.raises(InputError, match="the wrapper TimeLimit"):
        objective(env)
    table = property(lambda self: FrozenLakeEnv().P, lambda self, _: None)
    with pytest.raises(InputError, match="computes `P` anew"):
        objective(type("Windy", (FrozenLakeEnv,), {"P": table})())


@pytest.mark.parametrize("first", [0, 1, -1, 7])
@pytest.mark.parametrize("action", [0, 1, -1])
def test_spaces_that_start_anywhere(first, action):
    for start in [0, 1, 0], np.array([0, 1.0, 0]), {first + 1: 1.0, first: 0}, first + 1:
        env = Corridor(first, start, action)
        bare = SimpleNamespace(P=env.P, initial_state_distrib=start)
        found = [objective(x, first + 2) for x in (env, bare)]
        assert [*found, objective(env.P, first + 2, start=start)] == [Fraction(1, 2)] * 3
    task = from_gymnasium(env, horizon=1)
    assert [*map(str, task.actions)] == [str(action), str(action + 1)]


def test_the_keys_of_a_dictionary_are_states():
    env = FrozenLakeEnv(**LAKE)
    env.initial_state_distrib = {1: 0.25, 0: 0.75}
    assert objective(env) == Fraction(7, 16)
    assert objective(env, start=0) == Fraction(1, 4)


def test_an_inherited_reset_takes_the_index_for_the_state():
    env = FrozenLakeEnv(**LAKE)
    vars(env).update(vars(Corridor(1, [0, 1, 0])))
    assert env.reset(seed=0)[0] == 1
    assert objective(env, 1) == Fraction(1, 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"action_space": Discrete(2, start=1)}, "action space runs from 1 to 2"),
        ({"action_space": Discrete(1)}, "has the actions 0, 1"),
        ({"observation_space": Discrete(3)}, "has the states 3"),
        ({"initial_state_distrib": [0, 1, 0, 0]}, "expected 3 probabilities, not 4"),
        ({"initial_state_distrib": np.eye(3)}, "expected a vector"),
        ({"initial_state_distrib": {0: 1}}, "unknown state"),
        ({"initial_state_distrib": {1.5: 1}}, "whole number"),
        ({"initial_state_distrib": {1: 1, "1": 1}}, "twice"),
        ({"initial_state_distrib": None}, "initial_state_distrib: expected a number"),
        ({"P": {1: {0: [(1, 1.5, 0, False)]}}}, "expected P"),
    ],
)
def test_parts_that_disagree(change, cause):
    env = Corridor(1, [1, 0, 0])
    vars(env).update(change)
    with pytest.raises(InputError, match=cause):
        objective(env)


def test_a_table_needs_a_start():
    with pytest.raises(InputError, match="give start="):
        objective(corridor(0))
