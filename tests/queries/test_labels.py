"""Functions get the user's own objects, and nothing changes a recursion once it is built."""

import enum
import pickle
from fractions import Fraction

import pytest
from sympy import Rational

from symudrl import (
    MDP,
    POMDP,
    Environment,
    ImportChange,
    InputError,
    Recursion,
    Task,
    TooLarge,
    budget,
    from_cassandra,
    from_gymnasium,
    gcsl,
    load,
    odt,
    offline,
    save,
    with_history,
    with_noise,
)
from symudrl.instrumental import STOP, instrumental_state


class Room(enum.Enum):
    HALL = 1
    CELL = 2


def moving(first, second):
    rows = {"go": {second: 1}, "stay": {first: 1}}
    return MDP({first: rows}, [second])


PAIRS = [(0, 10), ((0, 1), (2, 3)), (0.1, 2.5), (Fraction(1, 2), 3), tuple(Room), ("0", "x")]
TRANSFORMS = {
    "none": lambda task: task,
    "noise": lambda task: with_noise(task, "states"),
    "substitute": lambda task: with_noise(task).substitute(alpha=0),
    "replace": lambda task: task.replace(horizon=3),
    "one state": lambda task: with_history(task, 1),
    "fixed horizon": lambda task: gcsl(task).task,
    "pickle": lambda task: pickle.loads(pickle.dumps(task)),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_functions_get_the_objects_that_were_given(pair, transform):
    seen = []
    task = TRANSFORMS[transform](Task(moving(*pair), 2, goals=lambda s: seen.append(s) or s))
    Recursion(task, initial=lambda s, h, g: seen.extend([s, g]) or {"go": 1})
    assert {(type(x), x) for x in seen} == {(type(x), x) for x in pair}


@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_a_policy_on_states_stays_one_under_a_history(pair):
    task = Task(moving(*pair), 2, commands=[(pair[0], 2, pair[1])])

    def initial(state, horizon, goal):
        return {"go": 1} if state in {pair[0]} and horizon == 1 else {"stay": 1}

    assert odt(task, 2, initial=initial).objective(0).at() == 1
    assert offline(task, initial, context=3).run.objective(0).at() == 1
    assert with_history(task, 2).states[2].states == (pair[0], pair[0])


def test_returns_are_numbers_and_their_states_are_pairs():
    task = Environment({(0, 1): {"a": [(1, (0, 1), "1/2")]}}, (0, 1)).task(2, returns="all")
    assert [*task.states] == [((0, 1), 0), ((0, 1), Fraction(1, 2)), ((0, 1), 1)]
    assert [*task.goals] == [0, Fraction(1, 2), 1]


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_labels_from_a_file_are_what_they_spell(tmp_path, suffix):
    texts = ["-3", "1/2", "2,0", "a,1/3", "007", "2/4", "0.5", "a, b", "2,0>2,1"]
    save(Task(MDP({"x": {"1": {"x": 1}}}, texts), 1, {"x": "7"}), path := tmp_path / f"m.{suffix}")
    task = load(path)
    spelled = [-3, Fraction(1, 2), (2, 0), ("a", Fraction(1, 3)), *texts[4:]]
    assert [(type(x), x) for x in task.states[1:]] == [(type(x), x) for x in spelled]
    assert (task.actions[0], task.goals[0]) == (1, 7)


def test_labels_are_still_found_by_their_text():
    task = load("grid")
    assert "2,0" in task.states and task.states.index("0,1") == 1
    assert task.goal_map["2,0"] == (2, 0)
    assert task.commands["0,0", 1, "0,1"] == task.commands[(0, 0), 1, (0, 1)] == Fraction(1, 256)
    assert task.mdp.transitions["0,0"]["right"].get("2,2") is None


def test_labels_that_python_confuses_are_refused():
    with pytest.raises(InputError, match="1 and True are equal in Python"):
        Task(moving(0, 1), 1, goals=lambda s: True if s else 1)
    with pytest.raises(InputError, match="can change"):
        Task(moving(0, 1), 1, goals=lambda s: {s})


def chain():
    return Task(moving("s", "end"), 2, commands=[("s", 1, "end")])


def test_a_function_is_asked_when_it_is_given():
    runs = [
        Recursion(chain(), initial=lambda s, h, g: {"go": p, "stay": 1 - p})  # noqa: B023
        for p in (0.25, 0.75)
    ]
    assert set(runs[0].policy(0, action="go").at().values()) == {Rational(1, 4)}
    row = {"go": 1}
    task = chain().replace(initial=lambda *command: row)
    row.update(go=0, stay=1)
    for later in task, with_noise(task, "states").substitute(alpha=1), with_history(task, 2):
        assert set(Recursion(later).policy(0, action="go").at().values()) == {1}
    with pytest.raises(InputError, match="has changed since it was given"):
        task.replace(horizon=3)


def test_an_error_of_a_function_counts_only_where_its_row_is_needed():
    run = Recursion(chain(), initial=lambda s, h, g: {("s", 1): {"go": 1}}[s, h])
    assert run.objective(0).at() == 1
    with pytest.raises(KeyError):
        run.policy(0).at()


def test_a_function_on_too_many_commands_is_not_asked_later():
    task = Task(moving("s", "end"), 1000, commands=[("s", 1, "end")])
    with budget(0.001):
        run = Recursion(task, initial=lambda *command: {"go": 1})
    assert run.objective(0).at() == 1
    with pytest.raises(TooLarge, match="asked only for those that can occur"):
        run.policy(0, "s", 2, "end").at()


def test_new_states_need_the_goal_function_again():
    task = with_noise(Task(moving(0, 1), 1, goals=lambda s: s > 0))
    with pytest.raises(InputError, match="give them again"):
        task.replace(mdp=MDP({0: {"go": {2: 1}, "stay": {0: 1}}}, [1, 2]))


def test_cassandra_labels_reach_functions_as_numbers(tmp_path):
    text = "states: 2\nactions: 2\nstart: 0\nT: 0 identity\nT: 1\n0 1\n0 1\n"
    (path := tmp_path / "m.mdp").write_text(text)
    task = from_cassandra(path, horizon=1, goal=1)
    assert Recursion(task, initial=lambda s, h, g: {int(s == 0): 1}).objective(0).at() == 1
    observed = POMDP.observed(moving(*Room))
    with pytest.warns(ImportChange):
        assert [*from_cassandra(observed, horizon=1).states] == [*Room]


def test_pairs_and_histories_come_back_from_a_file(tmp_path):
    rows = {(0, 0): {"go": [(1, (0, 1), 1)]}}
    task = with_history(Environment(rows, (0, 0), [(0, 1)]).task(2, returns=[1]), 2)
    save(task, tmp_path / "m.toml")
    states = load(tmp_path / "m.toml").states
    assert states[0] == ((0, 0), 0)
    assert states[2].states == (((0, 0), 0), ((0, 1), 1))


@pytest.mark.filterwarnings("ignore::symudrl.ImportChange")
def test_the_ended_copy_of_a_state_reaches_functions_as_that_state(tmp_path):
    table = {0: {0: [(0.5, 1, 0, False), (0.5, 1, 0, True)]}, 1: {0: [(1, 1, 0, False)]}}
    task = from_gymnasium(table, start=0, horizon=1, goal=1)
    save(task, tmp_path / "m.toml")
    for own in task, load(tmp_path / "m.toml"), pickle.loads(pickle.dumps(task)):
        assert Recursion(own.replace(goals=lambda s: s % 2)).objective(0).at() == 1


def test_goals_that_differ_need_different_texts():
    with pytest.raises(InputError, match="differ, but both are spelled '0,1,2'"):
        Task(moving(0, 1), 1, goals={0: ((0, 1), 2), 1: (0, (1, 2))})


def test_a_policy_on_histories_gets_the_objects_that_were_given():
    model = POMDP.observed(with_noise(moving(0, (1, 2)))).substitute(alpha=0)
    law = instrumental_state(model, 0, 2).law(lambda h: STOP if h == (("go", (1, 2)),) else "go")
    assert law == {(("go", "1,2"),): 1}
