"""The `symudrl` command."""

import json
import os
import pty
import subprocess
import sys

import pytest

from symudrl import MDP, Recursion, Task, load, save
from symudrl.cli.main import main
from symudrl.models.labels import text_of


@pytest.fixture
def ask(capsys):
    def ask(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("limit boundary-a -n 2", "9/19"),
        ("limit boundary-a -n 2 --set alpha=0", "9/19"),
        ("at boundary-a -n 2 --set α=0", "7/16"),
        ("limit boundary-a -n 2 --of policy --state 0 --horizon 1 --goal 0 --action 0", "17/19"),
        ("formula bandit -n 1", "1 - 2*alpha + 2*alpha**2"),
        ("series bandit -n 1 --order 2 --point 1", "1 + 2*(alpha - 1) + O((alpha - 1)**2)"),
        ("at bandit -n 1 --epsilon e --set alpha=0.1,e=1/10", "197/250"),
        ("at bandit -n 1 --set alpha=1/10 --initial 0=1", "1/2"),
        (
            "formula bandit --of optimal-objective",
            "Piecewise((1 - alpha, alpha <= 1/2), (alpha, True))",
        ),
        ("formula grid --of distance --base alpha=0", "2*alpha"),
        (
            "limit odt-grid -n 1 --of optimal-mass --base alpha=0 --state 2,2 --horizon 4 --goal 1",
            "1",
        ),
    ],
)
def test_values(ask, line, value):
    assert ask(line)["value"] == value


def test_critical_lists_what_each_command_gives_when_asked_alone(ask):
    task = load("grid")
    entries = ask("critical grid --base alpha=0")["critical_states"]
    commands = [(x["state"], x["horizon"], x["goal"]) for x in entries]
    assert Recursion(task).critical_states(alpha=0) == set(commands)
    for command, entry in [*zip(commands, entries)][::5]:
        alone = Recursion(task).optimal_actions(*command, alpha=0)
        assert entry["optimal_actions"] == [*map(text_of, alone)]


def test_an_enclosure_and_its_echo(ask):
    found = ask("enclose cycle -n 20 --set alpha=1/10 --segments trailing --digits 20")
    assert found["lower"][:21] == found["upper"][:21] == "0.7229753901519177028"
    assert (found["segments"], found["epsilon"], found["initial"]) == ("trailing", "0", "uniform")


def test_tables_mark_the_fallback_and_formulas_their_excluded_points(ask):
    entries = ask("at boundary-a -n 1 --set alpha=0 --of policy --state 0 --action 0")["entries"]
    assert entries[0] == {"horizon": "1", "goal": "0", "value": "2/3"}
    assert entries[2] == {"horizon": "1", "goal": "2", "value": "1/3", "fallback": True}
    assert ask("formula boundary-a -n 2")["excluded"] == ["alpha = 0", "alpha = 1"]


def test_a_file_of_initial_rules(ask, tmp_path):
    (tmp_path / "start.toml").write_text("[[initial]]\ngoal = 0\nactions = { 0 = 1 }\n")
    assert ask(f"at bandit -n 0 --set alpha=0 --initial {tmp_path}/start.toml")["value"] == "3/4"


def test_a_printed_example_loads(capsys, tmp_path):
    assert main(["examples", "odt-grid"]) == 0
    (tmp_path / "m.toml").write_text(capsys.readouterr().out)
    assert load(tmp_path / "m.toml") == load("odt-grid")


def test_labels_are_not_markup(capsys, tmp_path):
    save(Task(MDP({"[red]": {":smile:": {"[/b]": 1}}}, ["[/b]"]), 1), tmp_path / "m.toml")
    assert main(["at", str(tmp_path / "m.toml"), "-n", "1", "--of", "policy"]) == 0
    out = capsys.readouterr().out
    assert all(label in out for label in ("[red]", ":smile:", "[/b]"))


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("at boundry-a -n 1", 2, "did you mean 'boundary-a'"),
        ("at missing.toml -n 1", 2, "missing.toml: no such file"),
        ("at bandit -n 1", 2, "--set alpha="),
        ("at bandit --set alpha=0", 2, "-n"),
        ("at bandit -n 1 --set alpha=0,1", 2, "NAME=VALUE"),
        ("at bandit -n 1 --set alpha=0 --set α=1", 2, "two values"),
        ("at bandit -n 1 --set alpha=0 --state 0", 2, "--state does not apply"),
        ("at bandit -n 1 --set alpha=0 --budget nan", 2, "positive number"),
        ("limit bandit -n 1 --point -1/2", 2, "outside"),
        ("formula grid -n 40", 3, "`enclose` gives certified digits and `limit`"),
    ],
)
def test_errors_are_one_line(capsys, line, status, message):
    assert main(line.split()) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize("line", ["--help", "limit --help", "at cycle -n 5 --set alpha=1/10"])
def test_unused_libraries_are_not_imported(line):
    command = [sys.executable, "-X", "importtime", "-m", "symudrl", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not [name for name in ("sympy", "numpy", "numba", "lark") if f" {name}" in done.stderr]
    assert "example" in done.stdout or len(done.stdout) > 2 * 4300


def test_progress_goes_to_a_terminal_only():
    script = "import symudrl.display.terminal as t; t.PATIENCE = 0; import symudrl.__main__"
    command = [
        sys.executable,
        "-c",
        script,
        *["enclose", "grid", "-n", "60", "--set", "alpha=0.1", "--json"],
    ]
    piped = subprocess.run(command, capture_output=True, check=True)
    assert piped.stderr == b""
    controller, terminal = pty.openpty()
    options = {"stdout": subprocess.PIPE, "stderr": terminal, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(command, **options) as process:
        os.close(terminal)
        shown = b""
        while b"iterating" not in shown:
            shown += os.read(controller, 4096)
        assert process.stdout.read() == piped.stdout
    os.close(controller)


def test_a_closed_pipe_is_not_a_failed_claim():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "symudrl", "limit", "bandit", "-n", "1"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
