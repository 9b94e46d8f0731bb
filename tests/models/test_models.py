"""Building models in Python, and their files."""

import json
import pickle

import pytest
from random_tasks import random_run
from sympy import Rational

from symudrl import MDP, InputError, Recursion, Task, TooLarge, alpha, load, save, with_history
from symudrl.examples.catalogue import EXAMPLES
from symudrl.models.pomdp import POMDP

MODEL = """\
horizon = 1
terminal = ["left", "right"]
parameters = { alpha = [0, 1] }

[transitions.start]
a = { left = "1 - alpha", right = "alpha" }
b = { left = 0.1, right = "9/10" }

[goals]
left = "win"

[[commands]]
state = "start"
horizon = 1
goal = "win"
probability = 1
"""
COMMAND = MODEL[MODEL.index("[[commands]]") :]


def loaded(folder, text, name="model.toml"):
    (folder / name).write_bytes(text.encode())
    return load(folder / name)


@pytest.mark.parametrize("suffix", [".toml", ".json"])
@pytest.mark.parametrize("model", [*EXAMPLES, *range(12)])
def test_saving_loses_nothing(model, suffix, tmp_path):
    if isinstance(model, int):
        run = random_run(model)
        task = run.task.replace(initial=run.algorithm.initial.rules())
    else:
        task = load(model)
    save(task, tmp_path / f"m{suffix}")
    again = load(tmp_path / f"m{suffix}")
    assert again == task == pickle.loads(pickle.dumps(task))
    if isinstance(task, Task):
        first, second = (
            Recursion(x).objective(1).at(dict.fromkeys(task.parameters, "1/3"))
            for x in (task, again)
        )
        assert first == second


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_odd_labels_and_long_numbers_survive(suffix, tmp_path):
    labels = ["a.b", 'say "hi"', "[red]", "é\\", "=1+1"]
    row = {labels[1]: "10^-5000", labels[2]: "1 - 10^-5000"}
    task = Task(MDP({labels[0]: {labels[4]: row}}, labels[1:4]), 2)
    save(task, tmp_path / f"m{suffix}")
    assert load(tmp_path / f"m{suffix}") == task
    assert task != task.replace(horizon=3)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("horizon = 1\nterminal", "\ufeffHorizon = 1.0\nTERMINAL"),
        ("alpha = [0, 1]", '"α" = ["0", 1.0]'),
        ('"1 - alpha"', '" 1−α^1 "'),
        ("0.1", '"10%"'),
        ("0.1", "1e-1"),
        ('"start"', '" start "'),
        ("parameters = { alpha = [0, 1] }", ""),
        ("probability = 1", ""),
        ('right = "9/10"', 'right = "9/10", start = 0'),
    ],
)
def test_files_as_users_type_them(old, new, tmp_path):
    assert old in MODEL
    assert loaded(tmp_path, MODEL.replace(old, new), "MODEL.TOML") == loaded(tmp_path, MODEL)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"9/10"', '"17/30"', "transitions.start.b: the probabilities sum to 2/3, not 1"),
        ("[0, 1]", "[0, 2]", "transitions.start.a: left: 1 - alpha is negative at alpha = 2"),
        (
            "left = 0.1",
            "lfet = 0.1",
            "transitions.start.b: unknown state 'lfet'; did you mean 'left'",
        ),
        ("terminal", "terminals", "unknown key 'terminals'; did you mean 'terminal'"),
        ('"alpha" }', '"exp(alpha)" }', "transitions.start.a: right: .* function call"),
        ('"alpha" }', '"beta" }', "unknown parameter 'beta'"),
        ('"9/10"', "9/10", "line 7, column .* put quotes"),
        ("0.1", "nan", "transitions.start.b: left: .* finite number"),
        ("0.1", "true", "expected a number"),
        ('goal = "win"', 'goal = "left"', "commands: command 1: unknown goal 'left'"),
        ("horizon = 1\ngoal", "horizon = 2\ngoal", "command 1: the horizon 2 exceeds"),
        ("probability = 1", "probability = 0.5\n" + COMMAND, "command 2: .* listed twice"),
        ("probability = 1", "probability = 0.5", "commands: the probabilities sum to 1/2"),
        ("[[commands]]", "[commands]", "commands: expected a list"),
        ("horizon = 1\nterminal", "horizon = 0\nterminal", "horizon must be a whole number"),
        ("horizon = 1\nterminal", "terminal", "the key 'horizon' is missing"),
        ('["left", "right"]', '"left"', "terminal: expected a list"),
        ('["left", "right"]', '["left", "right", "start"]', "may not have transitions"),
        ("[goals]", "[transitions.next]\n[goals]", "transitions.next: there is no action"),
        ('left = "win"', 'left = "w\\u001bin"', "control character"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(old, new, message, tmp_path):
    assert old in MODEL
    with pytest.raises(InputError, match=f"model.toml: .*{message}"):
        loaded(tmp_path, MODEL.replace(old, new))


def test_json_numbers_are_exact_and_keys_unique(tmp_path):
    text = json.dumps({"horizon": 1, "terminal": [1], "transitions": {0: {"a": {0: 0.7, 1: 0.3}}}})
    assert Recursion(loaded(tmp_path, text, "m.json")).value(0, 0, 1, 1).at() == Rational(3, 10)
    with pytest.raises(InputError, match="'0' is given twice"):
        loaded(tmp_path, text.replace('"1":', '"0":'), "m.json")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (MODEL.replace("0.1", '"9**9**9**9"'), "m.toml"),
        ("a" + ".a" * 100_000 + " = 1", "m.toml"),
        ("a = " + "[" * 100_000, "m.toml"),
        ("[" * 100_000, "m.json"),
    ],
    ids=range(4),
)
def test_huge_files_are_refused(text, name, tmp_path):
    with pytest.raises(TooLarge):
        loaded(tmp_path, text, name)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    task = loaded(tmp_path, MODEL)
    with pytest.raises(InputError, match="No such file"):
        save(task, tmp_path / "missing" / "m.toml")
    with pytest.raises(InputError, match=r"must end in \.toml or \.json"):
        save(task, tmp_path / "model.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["model.toml"]


def test_labels_are_their_text():
    with pytest.raises(InputError, match="'0' is listed twice"):
        MDP({0: {"a": {0: 1}}, "0": {"a": {0: 1}}})
    with pytest.raises(InputError, match="'2,0' is listed twice"):
        MDP({"2,0": {"a": {(2, 0): 0.5, "2,0": 0.5}}})
    assert load("grid").states[0] == (0, 0) == load("grid").states[0]


def test_models_are_immutable():
    task = load("bandit")
    with pytest.raises(AttributeError):
        task.horizon = 2
    with pytest.raises(TypeError):
        task.mdp.kernel[0][0][0] = 1


def test_forms_of_an_initial_policy():
    task, rows = load("bandit"), {"0": {0: "1/4", 1: "3/4"}, "1": {1: 1}}
    forms = [
        lambda state, horizon, goal: rows["0"] if goal == 0 else rows["1"],
        {(None, None, 0): ["1/4", "3/4"], (None, None, 1): [0, 1]},
        [{"actions": rows["1"]}, {"goal": 0, "actions": rows["0"]}],
    ]
    expected = Recursion(task, initial=forms[0]).policy(0).at(alpha=0)
    assert expected[0, 1, 0, 1] == Rational(3, 4)
    for form in [*forms, expected]:
        assert Recursion(task, initial=form).policy(0).at(alpha=0) == expected
    with pytest.raises(InputError, match="two rules disagree at state 0, goal 1"):
        Recursion(task, initial={(0, None, None): [1, 0], (None, None, 1): [0, 1]})
    with pytest.raises(InputError, match=r"initial: state 0, horizon 1, goal 0: .* sum to 1/2"):
        Recursion(task, initial=lambda *command: {0: 0.5})


def test_a_history_of_one_state_changes_nothing_and_longer_ones_keep_values():
    task = load("cycle").replace(horizon=3, initial={(1, None, None): [1, 0]})
    plain = Recursion(task)
    assert Recursion(with_history(task, 1)).policy(2).at(alpha="1/3") == plain.policy(2).at(
        alpha="1/3"
    )
    longer = Recursion(with_history(task, 2))
    assert longer.objective(0).formula() == plain.objective(0).formula()
    assert longer.value(0, "0>1", 2, 2).formula() == plain.value(0, 1, 2, 2).formula()
    with pytest.raises(TooLarge):
        with_history(task, 40)


def test_a_policy_function_follows_its_task():
    def first(state, horizon, goal):
        return {0: "alpha", 1: "1 - alpha"}

    task = load("bandit").replace(initial=first)
    longer = task.replace(horizon=2).substitute(alpha="1/5")
    assert Recursion(longer).policy(0, 1, 2, 0, 0).at() == Rational(1, 5)
    assert Recursion(with_history(longer, 2)).policy(0, "0>1", 2, 0, 0).at() == Rational(1, 5)
    assert load("cycle") == load("cycle").replace(commands=load("cycle").commands)


def test_entries_equal_the_numbers_that_they_show():
    from fractions import Fraction

    row = load("tiger").transitions["tiger-left"]["listen"]["tiger-left"]
    assert row == {"hear-left": Fraction(17, 20), "hear-right": "3/20"}
    assert row["hear-left"] != 1
    assert row["hear-left"] in {Fraction(17, 20)}
    assert load("bandit").mdp.transitions["0"]["0"] == {"0": 1 - alpha, "1": alpha}


def test_entries_with_long_coefficients_are_checked():
    small = "1/((2^70*a + b + 1)*(3^50*a - b + 7))"
    rows = {"s": {"go": {"s": small, "t": f"1 - {small}"}}}
    assert MDP(rows, ["t"], {"a": [0, 1], "b": [0, 1]}).names == {"a", "b"}


def test_a_copy_of_a_pomdp_keeps_what_its_importer_changed():
    pomdp = POMDP({0: {"stay": {0: {"seen": 1}}}}, ["seen"], changes=["a row was rescaled"])
    assert pickle.loads(pickle.dumps(pomdp)).changes == ("a row was rescaled",)


def test_the_stored_name_of_a_long_policy_has_no_comma():
    kernel = {s: {a: {s: 1} for a in (0, 1)} for s in range(10)}
    rows = {(s, h, g): [0, 1] for s in range(10) for h in range(1, 11) for g in range(10)}
    assert str(Task(MDP(kernel), 10, initial=rows).initial) == "a table of 1000 rules"
