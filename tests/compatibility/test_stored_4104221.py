"""Files that commit 4104221 wrote, in tests/stored/4104221, open and hold the right values."""

import json
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from long_run_tasks import AVOIDED, RACING, SEGMENT, SLOW, TIED
from stored_models import paying, walk
from sympy import Rational, sqrt

from symudrl import (
    MDP,
    POMDP,
    Environment,
    Recursion,
    Task,
    alpha,
    check_certificate,
    gcsl,
    load,
    load_result,
    odt,
    oo,
    random_policy,
    sweep,
    with_history,
)

STORED = Path(__file__).parents[1] / "stored" / "4104221"
DAMPED = "(policy + update)/2"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def rooms(horizon=2):
    hall = {"north": {"cell": 1}, "east": {"garden": 1 - alpha, "hall": alpha}}
    transitions = {"hall": hall, "cell": {"wait": {"cell": 1}}}
    mdp = MDP(transitions, terminal=["garden"], actions=["wait", "east", "north"])
    return Task(mdp, 2, commands=[("hall", horizon, "garden")])


def die():
    rolls = {"roll": [("1/6", k, 0) for k in range(1, 7)], "place": [(1, 1, 0)]}
    return Environment({0: rolls}, 0, range(1, 7)).task(1, goal=[5, 6])


def from_a_formula():
    """The bandit, whose π_0 is a formula with excluded points."""
    task = load("bandit")
    return task.replace(initial=Recursion(task).policy(1).formula())


# Each task, and its J_0 at α = 1/10.
MODELS = {
    "own-actions.toml": (rooms, "189/400"),
    "horizon-n.json": (lambda: rooms("N"), "189/400"),
    "horizon-all.toml": (lambda: rooms("all"), "369/800"),
    "goal-set.toml": (die, "1/6"),
    "frontier.toml": (lambda: paying().task(2, returns=[1, 2]), "3/16"),
    "frontier-history.json": (lambda: with_history(paying().task(2, returns=[1, 2]), 2), "3/16"),
    "excluded.toml": (from_a_formula, "41/50"),
}


@pytest.mark.parametrize("name", MODELS)
def test_models(name):
    build, objective = MODELS[name]
    task, built = load(name), build()
    assert task == built
    assert (task.mdp.terminal, task.mdp.frontier) == (built.mdp.terminal, built.mdp.frontier)
    assert task.written_commands == built.written_commands
    point = dict.fromkeys(task.parameters, "1/10")
    assert Recursion(task).objective(0).at(point) == Rational(objective)


def coin():
    seen = {0: {"look": {0: {1: "p", 2: "1 - p"}}}, 1: {"look": {1: {1: "1/3", 2: "2/3"}}}}
    rewards = {0: {"look": {0: {1: -2}}}}
    more = {"reward": {0: 1}, "start": {0: "1/4", 1: "3/4"}, "discount": "9/10"}
    return POMDP(seen, [1, 2], parameters={"p": (0, 1)}, step_rewards=rewards, **more)


POMDPS = {"coin.toml": coin, "coin.json": coin}


@pytest.mark.parametrize("name", POMDPS)
def test_pomdps(name):
    model = load(name)
    assert model == coin()
    assert (str(model.discount), model.step_rewards) == ("9/10", coin().step_rewards)


TABLES = {
    "table-excluded": lambda: Recursion(load("boundary-a")).policy(1, 0, 1).formula(),
    "table-note": lambda: Recursion(rooms(), rule="counts**2").policy(1, horizon=1).at(alpha=0),
    "table-own-actions": lambda: Recursion(rooms()).action_value(0, horizon=1).at(alpha="1/10"),
    "table-enclosed": lambda: Recursion(rooms()).value(1, "hall").enclose(alpha="1/7", digits=4),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables(name):
    stored, computed = load_result(f"{name}.json"), TABLES[name]()
    assert stored == computed
    assert (stored.title, stored.fallback_note) == (computed.title, computed.fallback_note)
    assert (stored.excluded, stored.fallback) == (computed.excluded, computed.fallback)


def test_single_answers():
    assert (load_result("algebraic.json") - (10 + sqrt(73)) / 30).equals(0)
    assert load_result("formula-excluded.json").equals(1 - 2 * alpha * (1 - alpha))
    assert "39/80" in load_result("printed-long-run.json")
    assert load_result("printed-rule.json") == Rational(73, 82)


def drawn(number, segments):
    return Recursion(load(f"drawn-{number}.toml"), segments)


# Each recursion, and the method, chart and orbit of its certificate.
CERTIFICATES = {
    "cancelled": (lambda: Recursion(AVOIDED), "contraction cancelled balls"),
    "quotients": (lambda: Recursion(RACING), "contraction cancelled 9/8 2/8 1/8 balls"),
    "midpoints": (lambda: Recursion(load("cycle")), "contraction plain midpoints"),
    "skew": (lambda: Recursion(TIED), "skew plain balls"),
    "skew-midpoints": (lambda: Recursion(TIED, "trailing"), "skew plain midpoints"),
    "skew-rule": (lambda: Recursion(TIED, rule=DAMPED), "skew plain balls"),
    "skew-pooled": (lambda: Recursion(TIED, ignore_horizon=True), "skew plain balls"),
    "skew-grid": (lambda: Recursion(load("odt-grid-tied"), "trailing"), "skew plain balls"),
    "skew-1": (lambda: drawn(1, "trailing"), "skew cancelled balls"),
    "skew-2": (lambda: drawn(2, "trailing"), "skew plain balls"),
    "skew-3": (lambda: drawn(3, "trailing"), "skew plain balls"),
    "skew-4": (lambda: drawn(4, "all"), "skew plain balls"),
    "skew-5": (lambda: drawn(5, "all"), "skew cancelled balls"),
    "skew-6": (lambda: drawn(6, "trailing"), "skew plain balls"),
    "horizon-1": (lambda: Recursion(SEGMENT), "horizon-1 balls"),
    "horizon-1-midpoints": (lambda: Recursion(SEGMENT), "horizon-1 midpoints"),
    "box": (lambda: Recursion(load("cycle"), initial=random_policy(load("cycle"), 0)), "box"),
    "return-to-go": (
        lambda: odt(paying().task(2, returns=[1, 2]), epsilon="1/10", return_to_go=True),
        "contraction",
    ),
    "rule-parameter": (
        lambda: Recursion(load("boundary-a"), rule="(1 - eta)*policy + eta*update"),
        "contraction",
    ),
}


@pytest.mark.parametrize("name", CERTIFICATES)
def test_a_certified_limit_is_where_the_orbit_goes(name):
    (build, uses), path = CERTIFICATES[name], Path(f"certificate-{name}.json")
    document = json.loads(path.read_text())
    assert " ".join(filter(None, map(document.get, ["method", "chart", "orbit"]))) == uses
    certificate = check_certificate(path, build())
    late = build().objective(600).enclose(certificate.values, digits=9)
    assert certificate.objective.width <= Fraction(1, 10**8)
    assert abs(late.lower - certificate.objective.lower) < Fraction(1, 10**7)


@pytest.mark.parametrize("name", [name for name in CERTIFICATES if "midpoints" in name])
def test_balls_check_a_proof_by_midpoints_if_nothing_may_be_compiled(name, monkeypatch):
    build, path = CERTIFICATES[name][0], Path(f"certificate-{name}.json")
    monkeypatch.setattr("symudrl.long_run.check.passage.MAY_COMPILE", False)
    monkeypatch.setitem(sys.modules, "symudrl.long_run.check.midpoints", None)
    stored = json.loads(path.read_text())["objective"]
    assert check_certificate(path, build()).objective.lower == Rational(stored["lower"])


def test_the_certificate_of_an_orbit_that_only_creeps():
    assert "5/8" in check_certificate("certificate-horizon-1-slow.json", SLOW).objective


def test_a_certificate_for_each_action():
    run = Recursion(walk(), epsilon="1/10", initial=random_policy(walk(), 0))
    path = Path("certificate-each-action.json")
    assert json.loads(path.read_text())["merged"] is False
    certificate = check_certificate(path, run)
    assert certificate.each_action
    assert not certificate.objective.is_apart_from(run.objective(99).enclose(alpha="1/10"))


def answered(run, n):
    """Constants that are the answers to questions, with every kind of argument."""
    J = run.objective(n)
    return {
        "fixed": J - J.fixed_at(alpha="1/3", epsilon=0),
        "limit": J.in_limit(epsilon=0),
        "side": J.in_limit("alpha", "1/2", "-", epsilon="alpha/2"),
        "objects": J.in_limit(alpha, Fraction(1, 3), "+", epsilon=0),
        "nested": (J / J.in_limit(alpha, Rational(1, 4), epsilon=0)).fixed_at(alpha=1, epsilon=0),
    }


def entries(run, n):
    command = "hall", 2, "garden"
    return {
        "policy": run.policy(n, *command, "east") * (1 - alpha) / 3,
        "gap": abs(run.optimal_value(*command) - run.action_value(n, *command, "east")),
        "visits": run.visitation(n, *command),
    }


SWEEPS = {
    "sweep-answered": lambda: (
        load("bandit"),
        {"n": [1, 2], "alpha": ["1/10"], "epsilon": [0, "1/10"], "of": answered},
    ),
    "sweep-rule": lambda: (
        Recursion(load("bandit"), rule="(1 - eta)*policy + eta*update"),
        {"n": [2, oo], "alpha": ["1/10"], "eta": ["1/2", 1], "seeds": 1},
    ),
    "sweep-views": lambda: (
        gcsl(paying().task(2, returns=[1, 2]), ignore_horizon=True, return_to_go=True),
        {"n": 2, "epsilon": ["1/10"]},
    ),
    "sweep-own-actions": lambda: (rooms("all"), {"n": 1, "alpha": ["1/10"], "of": entries}),
    "sweep-goal-set": lambda: (die(), {"n": [0, 1]}),
    "sweep-excluded": lambda: (from_a_formula(), {"n": 1, "alpha": [0, "1/10"]}),
}


@pytest.mark.parametrize("name", SWEEPS)
def test_sweeps_resume(name):
    (run, arguments), path = SWEEPS[name](), Path(f"{name}.jsonl")
    stored = sweep(run, path, digits=6, jobs=1, **arguments)
    assert stored.reused > 0 == stored.computed
    assert path.read_bytes() == (STORED / path).read_bytes()
    computed = sweep(run, "new.jsonl", digits=6, jobs=1, **arguments)
    for old, new in zip(stored, computed, strict=True):
        assert (old[:4], bool(old.refusal)) == (new[:4], bool(new.refusal))
        assert old.refusal or not old.enclosure.is_apart_from(new.enclosure)


def test_no_digest_holds_the_name_of_a_class(monkeypatch):
    modules = [module for name, module in sys.modules.items() if name.startswith("symudrl.")]
    classes = {x for module in modules for x in vars(module).values() if isinstance(x, type)}
    for kind in classes:
        if kind.__module__.startswith("symudrl.") and "__repr__" in vars(kind):
            monkeypatch.setattr(kind, "__repr__", lambda self: "Renamed()")
    for name in "sweep-answered", "sweep-rule", "sweep-views", "sweep-own-actions":
        run, arguments = SWEEPS[name]()
        assert sweep(run, f"{name}.jsonl", digits=6, jobs=1, **arguments).computed == 0
    for name in "return-to-go", "rule-parameter":
        check_certificate(f"certificate-{name}.json", CERTIFICATES[name][0]())


def test_a_search_resumes():
    printed = subprocess.check_output([sys.executable, "bound.py"], text=True)
    assert printed == (
        "checked: Holds exactly on 30 seeded instances, in 30 relations. 2 more missed the "
        "premises.\n"
    )
    assert Path("bound.jsonl").read_bytes().startswith((STORED / "bound.jsonl").read_bytes())
