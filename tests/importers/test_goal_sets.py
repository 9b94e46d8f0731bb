"""Goals that are several states: lists, sets, predicates and conditions, in every importer."""

import json
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

from symudrl import (
    Environment,
    InputError,
    Recursion,
    TooLarge,
    from_arrays,
    from_cassandra,
    from_gymnasium,
    load,
    save,
)
from symudrl.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")


def die(faces, start="cup", **options):
    """Face k comes up with a probability that is proportional to 2^k, so sums tell sets apart."""
    total = 2 ** len(faces) - 1
    row = [(Fraction(2**k, total), face, 0) for k, face in enumerate(faces)]
    return Environment({start: {"roll": row}}, start, faces, **options)


def chance(task):
    return Recursion(task).objective(0).at()


@pytest.mark.parametrize(
    "goal",
    [
        [1, 3], [3, 1], {1, 3}, frozenset([1, 3]), range(1, 4, 2), np.array([1, 3]), ["1", "3"],
        lambda state: state in (1, 3), "1,3", "[1, 3]", "state % 2 = 1 & state < 4",
        "state == 1 or state == 3", "0 < state <= 3 AND NOT state // 2 * 2 == state",
        "!(state != 1) || -state + 1 = -2", ["state = 1", 3],
    ],
)  # fmt: skip
def test_spellings_of_one_set(goal):
    task = die(range(4), start=9).task(1, goal=goal)
    assert chance(task) == Fraction(2 + 8, 15)
    assert task.goals == (9, 0, "goal", 2)


def test_a_tuple_is_one_label_and_a_list_is_a_set():
    environment = die([0, 1, (0, 1)])
    assert chance(environment.task(1, goal=(0, 1))) == Fraction(4, 7)
    assert chance(environment.task(1, goal="0,1")) == Fraction(4, 7)
    assert chance(environment.task(1, goal=[0, 1])) == Fraction(3, 7)
    assert chance(environment.task(1, goal=[(0, 1), 0])) == Fraction(5, 7)
    with pytest.raises(InputError, match=r"a tuple is one label.*\[1, 0\]"):
        environment.task(1, goal=(1, 0))
    with pytest.raises(InputError, match="unknown state '1,0'"):
        environment.task(1, goal="1,0")


def test_a_state_that_is_a_set_is_one_label():
    assert chance(die([0, 1, frozenset([0, 1])]).task(1, goal=frozenset([0, 1]))) == Fraction(4, 7)


def test_conditions_on_tuples_and_names():
    cells = die([(0, 0), (0, 1), (1, 1)], start=(5, 5))
    assert chance(cells.task(1, goal="state[1] = 1")) == Fraction(6, 7)
    named = die(["left", "far right", "out"])
    assert chance(named.task(1, goal='state != left & state != "far right"')) == Fraction(4, 7)


@dataclass(frozen=True)
class Cell:
    row: int


def test_predicates_get_the_users_objects():
    cells = [Cell(0), Cell(1), Cell(2)]
    kernel = [[["1/7", "2/7", "4/7"]]] * 3
    options = {"axes": "state action next", "horizon": 1, "states": cells, "start": Cell(1)}
    for goal in lambda cell: cell.row != 1, [True, False, True], np.array([1, 0, 1]) > 0:
        assert chance(from_arrays(kernel, terminal=[Cell(0)], goal=goal, **options)) == Fraction(
            5, 7
        )


def test_an_ended_copy_is_in_the_set_of_its_state():
    row = [(0.5, 1, 0, True), (0.25, 1, 0, False), (0.125, 2, 0, True), (0.125, 0, 0, False)]
    table, seen = {0: {0: row}, 1: {0: row}}, []
    for goal in [1, 2], "state > 0", lambda state: seen.append(state) or state > 0:
        assert chance(from_gymnasium(table, start=0, horizon=1, goal=goal)) == Fraction(7, 8)
    assert sorted(seen) == [0, 1, 1, 2]
    assert from_gymnasium(table, start=0, horizon=1, goal=[1]) == from_gymnasium(
        table, start=0, horizon=1, goal=1
    )


def test_the_set_is_exact_under_a_goal_map_and_its_name_is_new(tmp_path):
    task = die([0, 1, 2], goals={0: "goal", 1: "goal"}).task(1, goal=[1, 2])
    assert (chance(task), task.goal_map[1]) == (Fraction(6, 7), "(goal)")
    save(task, tmp_path / "die.toml")
    assert load(tmp_path / "die.toml") == task


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ([], "no state is in it"),
        (lambda state: None, "no state is in it"),
        ("state > 99", "no state is in it"),
        ([1, 7], "unknown state '7'"),
        ("1,7", "unknown state '7'"),
        ({1: 1}, "expected a list"),
        ("stat > 1", "did you mean 'state'"),
        ("state >", "cannot read the condition"),
        ("__import__('os').getpid() > 0", "cannot read the condition"),
        ("state & 1", "true or false"),
        ("state % 0 = 1", "division by zero"),
        ("state[0] = 1", "has no part"),
    ],
)
def test_bad_goals(goal, message):
    with pytest.raises(InputError, match=f"goal: .*{message}"):
        die(range(4), start=9).task(1, goal=goal)


def test_long_conditions():
    assert chance(die([0, 1]).task(1, goal="!" * 1500 + "state = 1")) == Fraction(2, 3)
    with pytest.raises(TooLarge):
        die([0, 1]).task(1, goal="!" * 3000 + "state = 1")


def test_cassandra_and_the_command_line(tmp_path, capsys):
    path = tmp_path / "three.mdp"
    header = "discount: 1\nvalues: reward\nstates: a b c\nactions: go\nstart: a\n"
    path.write_text(header + "T: go : *\n0.125 0.25 0.625\n")
    assert chance(from_cassandra(path, horizon=1, goal=lambda name: name != "b")) == Fraction(3, 4)
    for goal in ["a,c"], ["a", "--goal", "c"], ["state != b"]:
        for of in [], ["--of", "value", "--state", "a"]:
            assert not main(["at", str(path), "--horizon=1", "-n0", "--json", *of, "--goal", *goal])
            assert json.loads(capsys.readouterr().out)["value"] == "3/4"
    assert main(["at", "bandit", "-n0", "--of", "value", "--goal", "0", "--goal", "1"]) == 2
    assert "given twice" in capsys.readouterr().err
