"""Sweeps and searches on every kind of executor, and after every kind of interruption."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import pytest

from symudrl import (
    Family,
    InputError,
    Recursion,
    Steps,
    Undecided,
    Verdict,
    budget,
    load,
    oo,
    random_policy,
    search,
    sweep,
)
from symudrl.cli.main import main
from symudrl.cli.proofs import check_claims
from symudrl.sweeps.journal import journal
from symudrl.sweeps.workers import Workers

GRID = {"n": [0, 1], "alpha": Steps(0, "1/2", 3), "epsilon": [0, 0.1], "seeds": [0, 1]}
COMMAND = "import sys; from symudrl.cli.main import main; sys.exit(main())"


def points(path):
    return [
        (x["initial"], *x["values"].values())
        for x in map(json.loads, path.read_text().splitlines()[1:])
    ]


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


def test_rows_hold_the_exact_values(tmp_path):
    task = load("cycle")
    rows = list(sweep(task, tmp_path / "s.jsonl", jobs=1, **GRID))
    assert len(rows) == 24
    for row in rows:
        initial = random_policy(task, row.initial.removeprefix("seed "))
        run = Recursion(task, epsilon=row.values["epsilon"], initial=initial)
        assert run.objective(row.n).at(alpha=row.values["alpha"]) in row.enclosure


@pytest.mark.parametrize(
    "executor",
    [
        lambda: None,
        lambda: ThreadPoolExecutor(4),
        lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
    ],
)
def test_every_executor_gives_the_same_rows(executor, tmp_path):
    def of(run, n):
        mass = run.optimal_mass(n, base={"alpha": 0}).min()
        return {"mass": mass, "jump": run.objective(1) - run.objective(1).in_limit(epsilon=0)}

    pool = executor()
    found = sweep(load("cycle"), tmp_path / "a.jsonl", of=of, executor=pool, jobs=2, **GRID)
    assert list(found) == list(sweep(load("cycle"), tmp_path / "b.jsonl", of=of, jobs=1, **GRID))
    if pool:
        pool.shutdown()


def test_a_killed_run_resumes_with_nothing_lost_or_repeated(tmp_path, capsys):
    path = tmp_path / "s.jsonl"
    line = f"sweep cycle -n 40 --set alpha=0:1/2:60 --out {path} --jobs 2 --json".split()
    process = subprocess.Popen([sys.executable, "-c", COMMAND, *line], stderr=subprocess.DEVNULL)
    while not (path.exists() and path.read_bytes().count(b"\n") > 3):
        assert process.poll() is None
        time.sleep(0.005)
    process.kill()
    process.wait()
    kept = path.read_bytes()
    path.write_bytes(kept + b'{"initial": "unif')
    assert main(line) == 0
    counts = json.loads(capsys.readouterr().out)
    assert int(counts["reused"]) == kept.count(b"\n") - 1 < 60
    assert path.read_bytes().startswith(kept)
    assert len(points(path)) == len(set(points(path))) == 60


def dies_once(marker, k):
    if k == 5 and not os.path.exists(marker):
        open(marker, "w").close()
        os.kill(os.getpid(), signal.SIGKILL)
    return k * k


def test_a_lost_worker_is_replaced(tmp_path):
    work = ((k, (str(tmp_path / "died"), k)) for k in range(20))
    assert sorted(Workers(None, 2).finished(dies_once, work)) == [(k, k * k) for k in range(20)]
    assert (tmp_path / "died").exists()
    with pytest.raises(Undecided, match="lost its workers"):
        list(Workers(None, 2).finished(os._exit, [(0, (1,))]))


def test_only_so_many_jobs_are_drawn_ahead():
    drawn = []
    work = ((drawn.append(k), (k,)) for k in range(10**9))
    with ThreadPoolExecutor(2) as pool:
        results = Workers(pool, 2).finished(abs, work)
        for _ in range(10):
            next(results)
        results.close()
    assert len(drawn) <= 14


@pytest.mark.slow
def test_on_a_cluster(client, tmp_path, capsys):
    line = "sweep cycle -n 3 --set alpha=0:1/2:6 --seeds 2 --out {0}.jsonl --save {0}.csv"
    there, here = (line.format(tmp_path / name).split() for name in "ab")
    assert main([*there, "--scheduler", client.scheduler.address]) == main([*here, "--jobs=1"]) == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    outputs = []
    for more in [], ["--scheduler", client.scheduler.address]:
        capsys.readouterr()
        assert check_claims("proofs_check", ["eudrl/lemma-22", *more]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]

    def square(marker, k):
        if k == 5 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return k * k

    work = ((k, (tmp_path / "died", k)) for k in range(20))
    assert sorted(Workers(client, None).finished(square, work)) == [(k, k * k) for k in range(20)]
    assert (tmp_path / "died").exists()


def test_a_file_is_extended_but_never_mixed(tmp_path):
    path, bandit = tmp_path / "s.jsonl", load("bandit")
    given = {"n": 1, "alpha": [0, "1/10"], "jobs": 1, "initial": {"mine": "uniform"}}
    sweep(bandit, path, **given)
    found = sweep(bandit, path, **given | {"alpha": [0.1, "2/20", 1]})
    assert (found.computed, found.reused, len(found)) == (1, 1, 2)
    before = path.read_bytes()
    for run, change in [
        (load("cycle"), {}),
        (Recursion(bandit, "trailing"), {}),
        (Recursion(bandit, epsilon="1/2"), {}),
        (bandit, {"n": 2}),
        (bandit, {"digits": 30}),
        (bandit, {"initial": {"mine": {0: 1}}}),
        (bandit, {"of": lambda run, n: (run.objective(n) / 2).named("J_1")}),
    ]:
        with pytest.raises(InputError, match="name a new file"):
            sweep(run, path, **given | change)
    with journal(path, {}), pytest.raises(InputError, match="another run"):
        sweep(bandit, path, **given)
    assert path.read_bytes() == before
    path.write_bytes(before.replace(b'"0.81', b'"0.91'))
    with pytest.raises(InputError, match="line 3 is damaged"):
        sweep(bandit, path, **given)
    path.write_text("my notes")
    with pytest.raises(InputError, match="left as it is"):
        sweep(bandit, path, **given)
    assert path.read_text() == "my notes"


def test_a_refusal_is_a_row_and_a_larger_budget_tries_again(tmp_path):
    def go():
        return sweep(load("cycle"), tmp_path / "s.jsonl", n=[0, oo], alpha="1/100", jobs=1)

    with budget(0.001):
        first, limit = go()
    assert (Fraction(1, 3) in first.enclosure, limit.enclosure, limit.n) == (True, None, oo)
    assert (go().computed, go().refused) == (1, 0)


def test_steps():
    assert [*map(str, Steps(0, 1, 3))] == ["0", "1/2", "1"]
    assert [*map(str, Steps("1e-3", 1, 4, log=True))] == ["1/1000", "1/100", "1/10", "1"]
    assert str(Steps(0, 1, 10**12 + 1)[-2]) == "999999999999/1000000000000"


@pytest.mark.parametrize(("segments", "verdict"), [("diagonal", "checked"), ("all", "refuted")])
def test_a_search_gives_the_same_evidence_anywhere(segments, verdict, tmp_path):
    def improves(i):
        i.require(i.critical)
        return i.run.objective(2) >= i.run.objective(1)

    family, path = Family(segments=segments), tmp_path / "search.jsonl"
    plain = search(improves, family)
    assert plain.verdict is Verdict(verdict)
    assert search(improves, family, jobs=2, file=path).text == plain.text
    assert search(improves, family, jobs=1, file=path).text == plain.text
    keys = [json.loads(line)["key"] for line in path.read_text().splitlines()[1:]]
    assert 0 < len(keys) == len(set(keys))


SCRIPT = """
import functools
from symudrl import Family, search

K = 0
class Bound:
    @staticmethod
    def least(): return K
@functools.cache
def more(): return {}
def statement(i): return i.run.objective(1) >= Bound.least() + more()
print(search(statement, Family(), instances=5, file="s.jsonl", jobs={}).verdict)
K = 2
print(search(statement, Family(), instances=5, jobs=1).verdict)
"""


@pytest.mark.slow
def test_a_stored_search_resumes_but_is_never_stale(tmp_path):
    def run(*parts):
        command = [sys.executable, "-c", SCRIPT.format(*parts)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run(0, 2).stdout == run(0, 1).stdout == "checked\nrefuted\n"
    assert run(2, 1).stdout == "refuted\nrefuted\n"


def test_a_float_on_an_axis_is_the_decimal_that_it_prints_as(tmp_path):
    (row,) = sweep(load("bandit"), tmp_path / "s.jsonl", n=1, alpha=[3 * 0.1], jobs=1)
    assert row.values == {"alpha": Fraction("0.30000000000000004")}
