"""Rules, the return to go and each state's own actions, in everything around the recursion."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from storm_checks import by_storm
from sympy import Rational

from symudrl import (
    MDP,
    Environment,
    Family,
    InputError,
    Recursion,
    Rejected,
    Task,
    Verdict,
    certify,
    check_certificate,
    from_arrays,
    from_gymnasium,
    load,
    load_result,
    plot,
    printed,
    prove,
    save,
    search,
    sweep,
    to_prism,
)
from symudrl.cli.main import main
from symudrl.evaluation.recheck import Disagreement
from symudrl.reference.recursion import Reference

DAMPED, RATE = "(policy + update)/2", "(1 - eta)*policy + eta*update"
TENTH = Rational(1, 10)


def rooms():
    """The first state lacks the first action, and the second has only that one."""
    rows = {
        "hall": {
            "north": {"cell": "alpha", "out": "1 - alpha"},
            "east": {"cell": "1/2", "hall": "1/2"},
        },
        "cell": {"wait": {"cell": "2/3", "out": "1/3"}},
    }
    mdp = MDP(rows, ["out"], {"alpha": (0, 1)}, actions=["wait", "north", "east"])
    return Task(mdp, 2, commands=[("hall", 2, "out"), ("hall", 2, "cell")])


def paying():
    rows = {
        "a": [("1 - alpha", "s", 1), ("alpha", "s", 0)],
        "b": [("1/3", "s", 1), ("2/3", "s", 0)],
    }
    return Environment({"s": rows}, "s", parameters={"alpha": (0, 1)}).task(3, returns=[1, 2])


CASES = {
    "rule": (f"boundary-a --rule '{DAMPED}'", lambda: Recursion(load("boundary-a"), rule=DAMPED)),
    "view": ("paying.toml --return-to-go", lambda: Recursion(paying(), return_to_go=True)),
    "actions": ("rooms.toml --rule counts**2", lambda: Recursion(rooms(), rule="counts**2")),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(rooms(), "rooms.toml")
    save(paying(), "paying.toml")


@pytest.fixture(params=CASES)
def case(request):
    """The options, and the same recursion. Its J_2 is not that of the default one."""
    options, build = CASES[request.param]
    run = build()
    assert run.objective(2).at(alpha=TENTH) != Recursion(run.task).objective(2).at(alpha=TENTH)
    return options, run


@pytest.fixture
def ask(capsys):
    def ask(line, status=0):
        assert main([*shlex.split(line), "--json"]) == status, capsys.readouterr().err
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out)

    return ask


QUESTIONS = {
    "at --set alpha=1/10": lambda x: x.at(alpha=TENTH),
    "limit": lambda x: x.limit(),
    "formula": lambda x: x.formula(),
    "series --order 2": lambda x: x.series(2),
    "enclose --set alpha=1/10": lambda x: x.enclose(alpha=TENTH),
}


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("of", ["objective", "policy", "action-value"])
def test_questions_and_their_files(case, question, of, ask):
    options, run = case
    document = ask(f"{question} {options} -n 1 --of {of} --save saved.json")
    assert run.settings().items() <= document.items()
    Path("printed.json").write_text(json.dumps(document))
    expected = QUESTIONS[question](getattr(run, of.replace("-", "_"))(1))
    assert load_result("saved.json") == load_result("printed.json") == expected


def test_known_values_on_the_command_line(ask):
    assert ask(f"limit boundary-a -n 2 --rule '{DAMPED}'")["value"] == "73/186"
    assert ask(f"at boundary-a -n 2 --rule '{RATE}' --set alpha=0,eta=1/2")["value"] == "8/21"
    assert "column" in ask("at bandit -n 1 --rule 'counts - policy'", 2)
    assert "not returns" in ask("at bandit -n 1 --set alpha=0 --return-to-go", 2)


def test_continuity(case, ask):
    options, run = case
    found, J = ask(f"continuity {options} -n 2"), run.objective(2)
    assert (found["limit"], found["value"]) == (str(J.limit()), str(J.at(alpha=0)))
    assert run.settings().items() <= found.items()


def test_a_search_for_rays_gives_the_rule_its_values(ask):
    line = f"continuity boundary-a -n 2 --search --rule '{RATE}' --set alpha=0"
    found = ask(f"{line},eta=1/2 --witnesses rays")
    assert found["value"] == "8/21"
    ray = Recursion(load("rays/ray-1.toml"), rule=DAMPED)
    assert found["rays"][0]["limit"] == str(ray.objective(2).limit())
    assert "give eta a value" in ask(line, 2)


def test_critical_states_list_only_own_actions(ask):
    found = ask("critical rooms.toml --rule counts**2 --base alpha=0")["critical_states"]
    assert {x for row in found if row["state"] == "cell" for x in row["optimal_actions"]} == {
        "wait"
    }


def test_bounds_are_for_the_paper_s_rule_alone(ask):
    line = "bounds bandit --set alpha=1/100 --no-long-run"
    assert any(x["applies"] for x in ask(line)["bounds"])
    found = ask(f"{line} --rule counts**2")
    assert all("rule" in x["failed_premise"] for x in found["bounds"])
    run = Recursion(load("bandit"), rule="counts**2")
    assert (
        found["certified"][0]["objective"]["lower"]
        == (run.objective(20).enclose(alpha="1/100", digits=12).decimals[0])
    )
    with pytest.raises(InputError, match=r"no corollary applies.*rule"):
        plot(run.objective(2), over=(0, "1/100"), points=3).add_bounds(run)


def test_hidden_state_commands_refuse_own_actions(ask):
    for line in "instrumental rooms.toml --reward cell=1", "distance rooms.toml hall cell":
        assert "action" in ask(f"{line} --set alpha=0", 2)


def test_the_repl(case):
    options, run = case
    start = "import sys; sys.modules['IPython'] = None; import symudrl.__main__"
    command = [sys.executable, "-c", start, "repl", *shlex.split(options)]
    typed = "print(run.objective(2).at(alpha='1/10'))\n"
    done = subprocess.run(command, input=typed, capture_output=True, text=True)
    assert f" {run.objective(2).at(alpha=TENTH)}\n" in done.stdout


@pytest.mark.parametrize("model", ["", "tiger"])
@pytest.mark.parametrize(
    "option",
    ["--rule counts**2", "--return-to-go", "--initial uniform", "--data a.csv", "--declare t=0:2"],
)
def test_the_repl_drops_no_option(model, option, ask):
    assert "need a task" in ask(f"repl {model} {option}", 2)


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_witness_gives_its_failure_again(case, suffix, ask):
    _, run = case
    evidence = prove(run.objective(2) < 0, on=("1/10", "1/5"))
    assert "The naive implementation agrees" in evidence.text
    evidence.witness.save(f"witness.{suffix}")
    found = ask(f"at witness.{suffix} -n 2 {evidence.witness.options()}")
    assert found["value"] == str(run.objective(2).at(evidence.witness.point))


def test_a_witness_keeps_the_range_of_a_rule_s_parameter(ask):
    run = Recursion(load("bandit"), rule="policy + k*update", parameters={"k": (2, 3)})
    witness = prove(run.objective(2) < 0, alpha="1/10").witness
    witness.save("witness.toml")
    found = ask(f"at witness.toml -n 2 {witness.options()}")
    assert found["value"] == str(run.objective(2).at(alpha="1/10", k=witness.point["k"]))


def test_printed_numbers():
    J = Recursion(load("boundary-a"), rule="counts**2").objective(2)
    assert printed("J", "579/1160", J, "limit").verdict is Verdict.REPRODUCED
    assert "579/1160, and the naive implementation agrees" in printed("J", "9/19", J, "limit").text


DIVIDING = {
    "at a point": lambda J: prove(J(1) < 0, alpha=0),
    "on a range": lambda J: prove(J(1) >= 0),
    "for every n": lambda J: prove((J(1) > 0).for_every_n(), alpha=0),
    "printed": lambda J: printed("J", "1", J(1), alpha=0),
    "plot": lambda J: plot(J(1), points=3),
}


@pytest.mark.parametrize("name", DIVIDING)
def test_a_weight_over_zero_is_an_error_and_no_refutation(name):
    J = Recursion(load("bandit"), rule="policy/counts").objective
    with pytest.raises(InputError, match=r"divides a positive weight by 0 at .*, action \d"):
        DIVIDING[name](J)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_weight_over_zero_names_the_draw_or_the_point(jobs):
    with pytest.raises(InputError, match=r"^draw \d+ of the search: rule: .* by 0 at "):
        search(lambda i: i.run.objective(1) >= 0, Family(rule="policy/counts"), jobs=jobs)
    run = Recursion(load("bandit"), rule="policy/counts")
    with pytest.raises(InputError, match=r"^at alpha = 0: rule: .* by 0 at "):
        sweep(run, "sweep.jsonl", n=1, alpha=["1/2", 0], jobs=jobs)


def test_a_naive_division_by_zero_confirms_only_a_division_by_zero(monkeypatch):
    J = Recursion(load("bandit"), rule="counts**2").objective
    assert prove(1 / (J(1) - 1) < 1, alpha=0).verdict is Verdict.REFUTED
    monkeypatch.setattr(Reference, "_weights", lambda *_: 1 / 0)
    with pytest.raises(Disagreement):
        prove(J(1) < 0, alpha="1/10")


def improves(instance):
    return instance.run.objective(2) >= instance.run.objective(1)


def replayed(witness, ask):
    witness.save("witness.toml")
    return [Rational(ask(f"at witness.toml -n {n} {witness.options()}")["value"]) for n in (1, 2)]


def test_a_search_and_its_shrinking_keep_the_rule(ask):
    family = Family(segments="all", rule="counts**2", cover=True)
    found = search(improves, family, instances=200)
    assert "the rule counts**2" in found.text and found.witness.settings["rule"] == "counts**2"
    first, second = replayed(found.witness, ask)
    assert second < first
    assert search(improves, family, instances=200, jobs=2).text == found.text


def test_a_witness_has_the_rule_that_the_statement_chose(ask):
    found = search(
        lambda i: improves(i.replace(rule="counts**2")), Family(segments="all"), instances=200
    )
    assert found.witness.settings["rule"] == "counts**2"
    first, second = replayed(found.witness, ask)
    assert second < first


def test_shrinking_passes_over_tasks_on_which_the_rule_divides_by_zero():
    family = Family(states=2, horizon=1, segments="all", base="any", rule="policy/counts")
    found = search(lambda i: i.run.objective(1) >= 1, family, seed=9)
    assert found.verdict is Verdict.REFUTED


def test_a_search_under_another_rule_is_decided_again():
    family = Family(segments="diagonal", rule=DAMPED)
    search(improves, family, instances=5, jobs=1, file="search.jsonl")
    squared = family.but(rule="counts**2")
    evidence = search(improves, squared, instances=5, jobs=1, file="search.jsonl")
    assert evidence.verdict is Verdict.REFUTED


def test_sweeps(case, ask):
    options, run = case
    line = f"sweep {options} -n 2 --set alpha=1/10 --epsilon 0,1/2 --out sweep.jsonl --jobs 2"
    assert ask(line)["computed"] == "2"
    axes = {"n": 2, "alpha": TENTH, "epsilon": [0, "1/2"], "jobs": 1}
    found = sweep(run, "sweep.jsonl", **axes)
    assert found.reused == 2
    for row in found:
        mixed = run.on(run.task, epsilon=row.values["epsilon"])
        assert mixed.objective(2).at(alpha=TENTH) in row.enclosure
    with pytest.raises(InputError, match="another kind of recursion"):
        sweep(run.task, "sweep.jsonl", **axes)


def test_a_rule_s_parameter_is_an_axis(ask):
    axes = "--set alpha=0 --set eta=0:1:3"
    ask(f"sweep boundary-a --rule '{RATE}' -n 2 {axes} --out s.jsonl --jobs 1")
    run = Recursion(load("boundary-a"), rule=RATE)
    found = sweep(run, "s.jsonl", n=2, alpha=0, eta=["1/2", 1], jobs=1)
    assert found.reused == 2
    assert all(x in row.enclosure for x, row in zip(["8/21", "7/16"], found, strict=True))
    (trace,) = plot(run.objective(2), over=("1/2", 1), points=2, alpha=0).traces
    assert all(x in y for x, (_, y) in zip(["8/21", "7/16"], trace.points, strict=True))


def test_a_plot_shows_the_jump_of_the_rule():
    def kinds(rule):
        J = Recursion(load("boundary-a"), rule=rule).objective(2)
        return {x.kind: x.points[0].y for x in plot(J, over=(0, "1/2"), points=3).traces}

    sharpened = kinds("counts**2")
    assert "579/1160" in sharpened["limit"] and "297/610" in sharpened["value"]
    assert list(kinds("policy*counts/marginal")) == ["curve"]


def test_certificates(case, ask):
    options, run = case
    point = "--set alpha=1/10 --epsilon 1/10"
    found = ask(f"enclose {options} {point} -n inf --certificate proof.json")
    assert (
        abs(
            Rational(found["lower"])
            - run.on(run.task, epsilon=TENTH).objective(150).enclose(alpha=TENTH).lower
        )
        < 1e-6
    )
    assert ask(f"check {options} proof.json {point}")["valid"]
    assert "another model, point or recursion" in ask(
        f"check {options.split()[0]} proof.json {point}", 1
    )


def test_a_certificate_is_for_its_own_rule_and_rate():
    task = load("bandit")
    rules = "counts", DAMPED, "counts**2"
    for own in rules:
        certify(Recursion(task, rule=own, epsilon=TENTH), alpha=TENTH).save("proof.json")
        for other in set(rules) - {own}:
            with pytest.raises(Rejected):
                check_certificate("proof.json", Recursion(task, rule=other, epsilon=TENTH))
    run = Recursion(task, rule=RATE, epsilon=TENTH)
    certify(run, alpha=TENTH, eta="1/2").save("proof.json")
    assert check_certificate("proof.json", run).values == {"alpha": "1/10", "eta": "1/2"}
    with pytest.raises(Rejected):
        check_certificate("proof.json", run, alpha=TENTH, eta="1/3")


def test_prism(case, ask, tmp_path):
    options, run = case
    ask(f"export {options} chain.pm -n 2 --set alpha=1/10")
    assert by_storm(Path("chain.pm").read_text(), tmp_path) == str(run.objective(2).at(alpha=TENTH))
    assert "no iterate or recursion" in ask(f"export {options} model.toml", 2)


def test_prism_declares_a_rule_s_parameter(tmp_path):
    run = Recursion(load("boundary-a"), rule=RATE)
    assert "const double eta;" in to_prism(run, 2, alpha=0)
    assert by_storm(to_prism(run, 2, alpha=0, eta="1/2"), tmp_path) == "8/21"


def test_export_keeps_own_actions(ask):
    ask("export rooms.toml copy.json")
    assert load("copy.json") == rooms()


def test_a_mask_in_a_numpy_file(ask):
    kernel = np.array([[[0, 1], [0.5, 0.5]], [[0, 1], [np.nan, np.nan]]])
    mask = np.array([[False, True], [True, False]])
    np.savez("model.npz", transitions=kernel, available=mask)
    model = "model.npz --axes state,action,next --horizon 2 --start 0 --goal 1"
    assert ask(f"at {model} --of optimal-objective")["value"] == "3/4"
    ask(f"export {model} model.toml")
    given = {"axes": "state,action,next", "horizon": 2, "start": 0, "goal": 1}
    assert load("model.toml") == from_arrays(kernel, available=mask, **given)
    np.savez("model.npz", transitions=kernel, available=mask[0])
    assert "model.npz: available: " in ask(f"at {model} --of optimal-objective", 2)


def test_a_gymnasium_table_whose_states_list_different_actions():
    table = {
        0: {2: [(0.5, 1, 0, False), (0.5, 0, 0, False)]},
        1: {1: [(1, 0, 0, False)], 0: [(1, 2, 1, True)]},
        2: {},
    }
    task = from_gymnasium(table, horizon=2, start=0, goal=2)
    assert list(task.actions) == [0, 1, 2]
    run = Recursion(task, epsilon="1/2")
    assert run.objective(0).at() == Rational(1, 4)
    assert list(run.policy(1, 0, 2, 2).at().values()) == [0, 0, 1]
