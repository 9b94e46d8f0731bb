"""A search's file saves the deciding of relations that held, and is believed of nothing else."""

import shutil
import subprocess
import sys
from pathlib import Path
from threading import Lock

import pytest
import sympy

from symudrl import (
    MDP,
    Family,
    InputError,
    Recursion,
    Task,
    Undecided,
    Verdict,
    load,
    save,
    search,
    sweep,
)
from symudrl.claims.search import trials

STORED = Path(__file__).parents[1] / "stored"
FILE = Path("search.jsonl")
SMALL = Family(segments="diagonal", horizon=1, noise="1/10")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def decisions(monkeypatch):
    """Gives a function that runs a search in this process, and counts the trials it decides."""
    calls, decide = [], trials.first_failure
    monkeypatch.setattr(trials, "first_failure", lambda *given: calls.append(1) or decide(*given))

    def count(statement, family=SMALL, instances=25, file=FILE, **options):
        calls.clear()
        evidence = search(statement, family, instances=instances, file=file, jobs=1, **options)
        assert evidence.verdict is Verdict.CHECKED
        return len(calls)

    return count


def verdict(statement, family=SMALL, jobs=1):
    return search(statement, family, instances=25, file=FILE, jobs=jobs).verdict


def improves(i):
    return i.run.objective(2) >= i.run.objective(1)


def coin(chance, **parameters):
    row = {"won": chance, "lost": f"1 - ({chance})"}
    mdp = MDP({"start": {"toss": row}}, ["won", "lost"], parameters)
    return Task(mdp, 1, commands=[("start", 1, "won")])


def objective(task, n=0, **options):
    return Recursion(task, **options).objective(n)


def test_only_what_is_new_is_decided(decisions):
    assert decisions(improves) == 25
    before = FILE.read_bytes()
    assert decisions(improves) == 0
    assert FILE.read_bytes() == before
    assert decisions(improves, instances=50) == 25
    assert decisions(improves, seed=1) == 25
    assert decisions(lambda i: i.run.objective(3) >= i.run.objective(1)) == 25
    assert decisions(improves, instances=50) == decisions(improves, seed=1) == 0


def test_other_code_and_other_names_for_the_same_relations(decisions):
    def reworded(instance):
        first, second = (instance.run.objective(n).named(f"step {n}") for n in (1, 2))
        yield (second >= first).named("no step is lost")

    assert (decisions(improves), decisions(reworded)) == (25, 0)


def test_a_statement_that_stays_in_this_process_need_not_pickle(decisions):
    lock = Lock()
    assert decisions(lambda i: lock and improves(i)) == 25
    with pytest.raises(InputError, match="cannot be sent to another process"):
        verdict(lambda i: lock and improves(i), jobs=2)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_changed_model_file(jobs):
    path = Path("coin.toml").resolve()

    def statement(i):
        return i.run.objective(1) <= Recursion(load(path)).objective(0)

    save(coin(1), path)
    assert verdict(statement, jobs=jobs) is Verdict.CHECKED
    save(coin("1/100"), path)
    assert verdict(statement, jobs=jobs) is Verdict.REFUTED


BANDIT = load("bandit")


def sign_near_a_half(highest):
    """The limit is taken from above, unless the range ends at the point."""
    gap = objective(coin("alpha", alpha=(0, highest))) - "1/2"
    return (abs(gap) / gap).in_limit("alpha", "1/2")


# A relation that holds at α = 1/10, and one like it that fails.
TWINS = {
    "symbol": lambda fails: objective(coin(1)) > 1 if fails else objective(coin(1)) >= 1,
    "task": lambda fails: objective(coin(0 if fails else 1)) > 0,
    "constant": lambda fails: objective(coin("1/2")) > ("2/3" if fails else "1/3"),
    "iterate": lambda fails: objective(BANDIT, 0 if fails else 1) > "3/4",
    "epsilon": lambda fails: objective(BANDIT, 1, epsilon=1 if fails else 0) > "3/4",
    "rule": lambda fails: objective(BANDIT, 1, rule="policy" if fails else "counts") > "3/4",
    "initial": lambda fails: objective(BANDIT, 1, initial={0: 1} if fails else None) > "3/4",
    "entry": lambda fails: Recursion(BANDIT).policy(1, 0, 1, 0, 1 if fails else 0) > "1/2",
    "fixed": lambda fails: objective(coin("alpha")).fixed_at(alpha=0 if fails else 1) > 0,
    "range": lambda fails: sign_near_a_half("1/2" if fails else 1) > 0,
    "float": lambda fails: (
        objective(coin("alpha")).in_limit(
            "alpha", sympy.Float(0.1234567890123451 if fails else 0.1234567890123453)
        )
        > "0.1234567890123452"
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_relation_is_not_taken_for_its_twin(name):
    assert verdict(lambda i: TWINS[name](False)) is Verdict.CHECKED
    assert verdict(lambda i: TWINS[name](True)) is Verdict.REFUTED


def test_the_first_iterate_does_not_stand_for_every_n():
    def is_positive(i):
        return Recursion(BANDIT.substitute(alpha=0)).policy(0, 0, 1, 0, 1) > 0

    assert verdict(is_positive) is Verdict.CHECKED
    assert verdict(lambda i: is_positive(i).for_every_n()) is Verdict.REFUTED


def test_one_point_does_not_stand_for_another():
    def statement(i):
        return objective(coin("alpha")) < "1/4"

    assert verdict(statement) is Verdict.CHECKED
    assert verdict(statement, SMALL.but(noise="1/2")) is Verdict.REFUTED


def test_a_pole_that_cancels_is_not_forgotten():
    def scaled_by(factor):
        return lambda i: objective(coin("alpha")) * factor == 0

    family = SMALL.but(noise=0)
    assert verdict(scaled_by(1), family) is Verdict.CHECKED
    assert verdict(scaled_by("alpha/alpha"), family) is Verdict.REFUTED


def test_a_sweep_tells_a_pole_that_cancels_from_none():
    sweep(BANDIT, FILE, n=1, alpha=0, jobs=1, of=lambda run, n: run.objective(n) * 1)
    with pytest.raises(InputError, match="holds other quantities"):
        sweep(
            BANDIT, FILE, n=1, alpha=0, jobs=1, of=lambda run, n: run.objective(n) * "alpha/alpha"
        )


def test_a_policy_that_cannot_be_tabulated_is_decided_each_time(decisions):
    def initial(state, horizon, goal):
        return [1] if goal == "won" else [7]

    def statement(i):
        return objective(coin(1), initial=initial) >= i.run.objective(0)

    assert decisions(statement) == decisions(statement) == 25


def test_workers_skip_what_held_and_no_refusal_is_kept():
    def refuse(*given):
        raise Undecided("this worker decides nothing")

    def in_a_worker_that_refuses(i):
        trials.first_failure = refuse
        return improves(i)

    assert verdict(in_a_worker_that_refuses, jobs=2) is Verdict.UNDECIDED
    assert verdict(improves, jobs=1) is Verdict.CHECKED
    assert verdict(in_a_worker_that_refuses, jobs=2) is Verdict.CHECKED


def test_what_workers_decide_is_kept(decisions):
    search(improves, SMALL, instances=75, file=FILE, jobs=2)
    assert decisions(improves, instances=75) == 0


def test_searches_and_sweeps_refuse_each_other_s_files(decisions):
    decisions(improves)
    with pytest.raises(InputError, match="name a new file"):
        sweep(BANDIT, FILE, n=1, alpha=0, jobs=1)
    sweep(BANDIT, "sweep.jsonl", n=1, alpha=0, jobs=1)
    with pytest.raises(InputError, match="name a new file"):
        decisions(improves, file="sweep.jsonl")


def printed(*command, folder="."):
    return subprocess.check_output([sys.executable, *command], cwd=folder, text=True)


def test_a_moved_folder():
    Path("first").mkdir()
    for name in "bound.py", "sure.toml":
        shutil.copy(STORED / "4104221" / name, "first")
    said = printed("bound.py", folder="first")
    before = Path("first/bound.jsonl").read_bytes()
    Path("first").rename("second")
    assert printed("bound.py", folder="second") == said
    assert Path("second/bound.jsonl").read_bytes() == before
    assert len(before.splitlines()) > 30


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_file_of_2fdb2f3_goes_on_after_its_last_line(jobs):
    for name in "paper.py", "paper.jsonl":
        shutil.copy(STORED / name, name)
    said = printed("paper.py", "0", "30", jobs)
    assert said == "checked: Holds exactly on 30 seeded instances, in 60 relations.\n"
    resumed, released = Path("paper.jsonl").read_bytes(), (STORED / "paper.jsonl").read_bytes()
    assert resumed.startswith(released) and resumed != released
    assert printed("paper.py", "0", "30", "1") == said
    assert Path("paper.jsonl").read_bytes() == resumed


def test_a_record_that_names_no_relations_is_not_believed():
    """The file is of this very script, and says that every trial held."""
    shutil.copytree(STORED / "4104221", ".", dirs_exist_ok=True)
    save(coin("1/100"), "sure.toml")
    assert printed("bound.py").startswith("refuted")


def test_a_file_that_names_its_relations_is_reused(decisions):
    shutil.copy(STORED / "search-by-relations.jsonl", FILE)
    assert decisions(improves) == 0
