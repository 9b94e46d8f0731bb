"""What is written never harms a file that was not ours to change."""

import json
import os
from fractions import Fraction

import pytest

from symudrl import InputError, Recursion, certify, load, plot, save, save_result, sweep
from symudrl.cli.main import main
from symudrl.sweeps.journal import journal

BANDIT = load("bandit")
J = Recursion(BANDIT).objective(1)


def swept(path, values=(0, "1/10")):
    return sweep(BANDIT, path, n=1, alpha=values, jobs=1, digits=6)


WRITERS = {
    "result.json": lambda path: save_result(J.at(alpha=0), path),
    "result.tex": lambda path: save_result(J.at(alpha=0), path),
    "result.csv": lambda path: save_result(J.at(alpha=0), path),
    "model.toml": lambda path: save(BANDIT, path),
    "certificate.json": lambda path: certify(Recursion(BANDIT), alpha="1/10").save(path),
    "plot.svg": lambda path: plot(J, points=2).save(path),
    "plot.csv": lambda path: plot(J, points=2).save(path),
    "rows.csv": lambda path: swept(path.with_suffix(".jsonl")).save(path),
    "journal.jsonl": swept,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_read_only_file_is_kept(name, tmp_path):
    path, link = tmp_path / name, tmp_path / f"link-{name}"
    path.touch()
    path.chmod(0o444)
    link.symlink_to(path)
    for given in path, link:
        with pytest.raises(InputError, match=f"{name}: is read-only"):
            WRITERS[name](given)
    assert path.read_bytes() == b""
    path.chmod(0o640)
    WRITERS[name](link)
    assert path.read_bytes() and link.is_symlink() and path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", ["result.json", "journal.jsonl"])
def test_a_pipe_is_not_replaced(name, tmp_path):
    os.mkfifo(tmp_path / name)
    with pytest.raises(InputError, match="is not a file"):
        WRITERS[name](tmp_path / name)
    assert (tmp_path / name).is_fifo()


def test_a_sweep_refuses_its_read_only_table_before_the_work(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").touch(0o444)
    line = "sweep bandit -n 1 --set alpha=0 --out s.jsonl --save s.csv"
    assert main(line.split()) == 2
    assert "s.csv: is read-only" in capsys.readouterr().err
    assert os.listdir() == ["s.csv"]


def test_a_sweep_touches_no_other_file(tmp_path):
    path, mine = tmp_path / "s.jsonl", tmp_path / "s.jsonl.lock"
    mine.write_text("my notes")
    assert swept(path).computed == 2
    assert mine.read_text() == "my notes"
    assert set(tmp_path.iterdir()) == {path, mine}


def test_the_lock_holds_under_any_name_of_the_file(tmp_path):
    path, other = tmp_path / "s.jsonl", tmp_path / "other.jsonl"
    rows = swept(path)
    os.link(path, other)
    with journal(path, {}):
        assert len(rows) == 2
        with pytest.raises(InputError, match="another run"):
            swept(other)
    assert swept(other).reused == 2


def test_a_journal_may_be_cut_anywhere(tmp_path):
    path = tmp_path / "s.jsonl"
    swept(path, [0])
    whole = path.read_bytes()
    for length in [*range(whole.index(b"\n") + 4), *range(len(whole) - 3, len(whole))]:
        path.write_bytes(whole[:length])
        swept(path, [0])
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    "text", ["notes", '{"format": "mine', '{"a": 1}', '{\n"a": 1\n}', "\n{", "{\n", "null", "\0\0"]
)
def test_another_file_is_never_taken_for_a_cut_journal(text, tmp_path):
    (path := tmp_path / "s.jsonl").write_text(text)
    with pytest.raises(InputError, match="left as it is"):
        swept(path)
    assert path.read_text() == text


def test_a_long_line_is_not_taken_for_the_end(tmp_path, monkeypatch):
    swept(path := tmp_path / "s.jsonl")
    whole = path.read_bytes()
    monkeypatch.setattr("symudrl.sweeps.journal.LONGEST_LINE", whole.index(b"\n") + 2)
    with pytest.raises(InputError, match="line 2"):
        swept(path)
    assert path.read_bytes() == whole


def test_a_journal_of_the_first_release_resumes(tmp_path):
    (path := tmp_path / "s.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in FIRST_RELEASE))
    found = swept(path, [0, "1/10", "1/5"])
    assert (found.reused, found.computed) == (2, 1)
    assert Fraction(41, 50) in list(found)[1].enclosure


FIRST_RELEASE = [
    {
        "format": "symudrl journal",
        "version": "1",
        "task": "0ac402d970793f9790d99aa7a4da327a",
        "kind of recursion": {"segments": "all", "epsilon": "0"},
    },
    {
        "initial": "uniform",
        "values": {"alpha": "0"},
        "results": [{"n": "1", "quantity": "J_1", "lower": "1.0000000", "upper": "1.0000000"}],
        "digits": 6,
        "budget": 1,
        "question": "5737002fbf80acf21d60a67a5236f772",
        "key": "4e1aa20f7c48f53054e874987fd46bc3",
        "checksum": "311f48816c08ae9458d55f73775bcecc",
    },
    {
        "initial": "uniform",
        "values": {"alpha": "1/10"},
        "results": [{"n": "1", "quantity": "J_1", "lower": "0.8199999", "upper": "0.8200001"}],
        "digits": 6,
        "budget": 1,
        "question": "5737002fbf80acf21d60a67a5236f772",
        "key": "76f7a18d574505b40aa21283c77664d6",
        "checksum": "3ee74546d4f6bc9012beca39df64de3a",
    },
]
