"""Files that commit 2fdb2f3 wrote, in tests/stored, open whole."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from stored_models import paying, walk
from sympy import Rational

from symudrl import (
    Recursion,
    check_certificate,
    gcsl,
    load,
    load_result,
    odt,
    oo,
    random_policy,
    rwr,
    sweep,
    with_history,
)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "stored", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


MODELS = {
    "walk.toml": (walk, "184799313/210490000"),
    "walk.json": (walk, "184799313/210490000"),
    "history.toml": (lambda: with_history(walk(), 2), "184799313/210490000"),
    "returns.toml": (lambda: paying().task(2, returns=[1, 2]), "11/20"),
    "gamble.json": (lambda: load("gamble"), "7/12"),
}


@pytest.mark.parametrize("name", MODELS)
def test_models(name):
    build, objective = MODELS[name]
    task = load(name)
    assert task == build()
    point = dict.fromkeys(task.parameters, "1/10")
    assert Recursion(task).objective(1).at(point) == Rational(objective)


@pytest.mark.parametrize("name", ["tiger.toml", "tiger-p.json"])
def test_pomdps(name):
    assert load(name) == load(Path(name).stem)


RESULTS = {
    "at": lambda run: Rational(7, 16),
    "formula": lambda run: run.objective(2).formula(),
    "printed": lambda run: run.objective(1).formula(),
    "series": lambda run: run.objective(2).series(2),
    "series-digits": lambda run: run.objective(2).series(2, digits=4),
    "enclosure": lambda run: run.objective(2).enclose(alpha="1/10", digits=6),
    "infinite": lambda run: oo,
    "piecewise": lambda run: run.optimal_objective().formula(),
    "table": lambda run: run.policy(1, state=0, horizon=1).at(alpha=0),
    "formula-table": lambda run: run.policy(1).formula(),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results(name):
    found, expected = load_result(f"{name}.json"), RESULTS[name](Recursion(load("boundary-a")))
    assert found == expected
    assert getattr(found, "fallback", None) == getattr(expected, "fallback", None)


def bandit(initial):
    return Recursion(load("bandit"), initial=initial)


CERTIFICATES = {
    "repetition": (lambda: bandit(None), "1/2"),
    "diagonal": (lambda: rwr(load("cycle")), "0.84337947"),
    "contraction": (lambda: Recursion(load("cycle")), "0.71472922263578"),
    "regularised": (lambda: Recursion(load("boundary-a"), epsilon="1/10"), "0.45847008884055"),
    "pooled": (
        lambda: gcsl(load("cycle"), ignore_horizon=True, epsilon="1/10"),
        "0.47778371490525",
    ),
    "trailing": (lambda: odt(walk(), 2, epsilon="1/10"), "0.82738361682465"),
    "seeded": (lambda: bandit(random_policy(load("bandit"), 0)), "41/50"),
    "function": (lambda: bandit(lambda *command: ["1/4", "3/4"]), "41/50"),
}


@pytest.mark.parametrize("name", CERTIFICATES)
def test_certificates(name):
    build, limit = CERTIFICATES[name]
    assert limit in check_certificate(f"certificate-{name}.json", build()).objective


def quantities(run, n):
    J = run.objective(n)
    gap, rise = run.optimal_objective() - J, J / J.fixed_at(epsilon=0)
    return {"gap": gap, "rise": rise, "most": run.value(n).max()}


SWEEPS = {
    "sweep": lambda: (
        load("bandit"),
        {"n": [1, 3, oo], "alpha": [0, "1/10"], "epsilon": [0, "1/10"], "seeds": 1},
    ),
    "sweep-history": lambda: (odt(walk(), 2), {"n": 2, "alpha": ["1/10"]}),
    "sweep-returns": lambda: (
        gcsl(paying().task(2, returns=[1, 2]), ignore_horizon=True),
        {"n": 1, "epsilon": ["1/10"], "initial": {"mine": lambda *x: {"a": "1/4", "b": "3/4"}}},
    ),
    "sweep-quantities": lambda: (
        paying().task(2, goal="end"),
        {"n": 1, "epsilon": ["1/10"], "of": quantities},
    ),
}


@pytest.mark.parametrize("name", SWEEPS)
def test_sweeps_resume(name):
    run, arguments = SWEEPS[name]()
    stored = sweep(run, f"{name}.jsonl", digits=6, jobs=1, **arguments)
    assert stored.reused > 0 == stored.computed
    for old, new in zip(
        stored, sweep(run, "new.jsonl", digits=6, jobs=1, **arguments), strict=True
    ):
        assert old[:4] == new[:4]
        assert not old.enclosure.is_apart_from(new.enclosure)


def test_a_search_resumes():
    before = Path("search.jsonl").read_bytes()
    command = [sys.executable, "-c", "import lemma; print(lemma.searched())"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.startswith("checked: Holds exactly on 30 seeded instances"), done.stderr
    assert Path("search.jsonl").read_bytes().startswith(before)
