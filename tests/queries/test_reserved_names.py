"""Names of what varies during a run do not silently become constant parameters."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

from symudrl import InputError, Recursion, check_certificate, load, sweep
from symudrl.cli.main import main

STORED = Path(__file__).parents[1] / "stored" / "parameter-n"
SCHEDULE, DECLARED = "1/(n + 1)", {"n": [0, 1]}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("iteration", "the number of the iterate"),
        ("N", "the task's horizon"),
        ("horizon", "the command's horizon"),
        ("Horizon", "the command's horizon"),
        ("state", "the command's state"),
        ("goal", "the command's goal"),
        ("action", "the action"),
    ],
)
@pytest.mark.parametrize(
    ("key", "form"), [("epsilon", "1/({} + 1)"), ("rule", "counts + {}*policy")]
)
def test_they_must_be_declared(name, cause, key, form):
    task = load("bandit")
    with pytest.raises(InputError, match=f'^{key}: .*{name} stands for {cause}.*{{"{name}": '):
        Recursion(task, **{key: form.format(name)})
    declared = Recursion(task, parameters={name: [0, 5]}, **{key: form.format(name)})
    fixed = Recursion(task, **{key: form.format(3)})
    assert declared.objective(2).formula({name: 3}) == fixed.objective(2).formula()


@pytest.mark.parametrize("epsilon", ["1/(1 + counts)", "1/(1 + visits)"])
def test_epsilon_is_the_same_everywhere(epsilon):
    with pytest.raises(InputError, match="To make it a constant parameter"):
        Recursion(load("bandit"), epsilon=epsilon)


@pytest.mark.parametrize("epsilon", [SCHEDULE, 1 / (sympy.Symbol("n") + 1)])
def test_n_is_a_schedule_unless_it_is_declared(epsilon):
    task = load("bandit")
    scheduled, declared = (Recursion(task, epsilon=epsilon, parameters=x) for x in (None, DECLARED))
    assert "n" not in scheduled.parameters and "n" in declared.parameters
    assert scheduled.objective(1).formula() == declared.objective(1).formula(n=1)
    assert scheduled.objective(2).formula() != declared.objective(2).formula(n=1)
    # In one quantity, each keeps its meaning.
    gap = scheduled.objective(2) - declared.objective(2)
    sides = scheduled.objective(2).at(alpha=0), declared.objective(2).at(alpha=0, n=1)
    assert gap.at(alpha=0, n=1) == sides[0] - sides[1] != 0
    for run, parameters in (scheduled, DECLARED), (declared, None):
        with pytest.raises(InputError, match="both a parameter and the number"):
            run.on(task, parameters=parameters)


def test_the_initial_policy_has_no_new_names():
    with pytest.raises(InputError, match="unknown parameter 'n'"):
        Recursion(load("bandit"), initial={0: SCHEDULE, 1: "n/(n + 1)"})


@pytest.mark.parametrize("name", ["h", "k", "t", "eta", "step"])
def test_other_names_are_new_parameters(name):
    assert Recursion(load("bandit"), epsilon=name).parameters[name] == (0, 1)
    assert Recursion(load("bandit"), rule=f"counts + {name}*policy").parameters[name] == (0, 1)


def test_a_task_may_declare_them():
    task = load("bandit")
    task = task.replace(mdp=task.mdp.with_parameters({"alpha": [0, 1], **DECLARED}))
    assert Recursion(task, epsilon=SCHEDULE).objective(1).at(alpha="1/10", n=1) == Fraction(33, 50)


def test_the_command_line_declares_them(capsys):
    question = ["at", "bandit", "-n", "1", "--epsilon", SCHEDULE, "--set", "alpha=1/10,n=3"]
    assert main(question) == 2
    assert "unknown parameter 'n'" in " ".join(capsys.readouterr().err.split())
    assert main([*question, "--declare", "n=0:9"]) == 0
    assert "37/50" in capsys.readouterr().out
    assert main([*question, "--declare", "n=9"]) == 2
    assert "--declare NAME=LOW:HIGH" in capsys.readouterr().err


def test_a_stored_certificate_with_a_parameter_n_checks():
    run = Recursion(load("boundary-a"), epsilon=SCHEDULE, parameters=DECLARED)
    certificate = check_certificate(STORED / "certificate.json", run)
    assert certificate.objective.decimals[0].startswith("0.3172011131")
    options = ["--epsilon", SCHEDULE, "--declare", "n=0:1"]
    assert main(["check", "boundary-a", str(STORED / "certificate.json"), *options]) == 0


def test_a_stored_sweep_with_a_parameter_n_resumes(tmp_path, capsys):
    journal = shutil.copy(STORED / "sweep.jsonl", tmp_path)
    run = Recursion(load("bandit"), epsilon=SCHEDULE, parameters=DECLARED)
    rows = sweep(run, journal, n=1, values={"n": [0, 1]}, alpha=["1/10"], jobs=1)
    assert (rows.computed, rows.reused) == (0, 2)
    options = [
        "-n",
        "1",
        "--declare",
        "n=0:1",
        "--set",
        "alpha=1/10",
        "--set",
        "n=0,1",
        "--jobs",
        "1",
        "--json",
    ]
    assert main(["sweep", "bandit", "--epsilon", SCHEDULE, "--out", journal, *options]) == 0
    assert json.loads(capsys.readouterr().out)["reused"] == "2"
