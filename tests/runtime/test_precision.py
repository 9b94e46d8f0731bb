"""Arb's precision is shared between threads, so one lock guards it."""

import ast
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest
from flint import arb, ctx

import symudrl
from symudrl import Recursion, Undecided, certify, check_certificate, load, oo
from symudrl.long_run.check.tail import Tail
from symudrl.long_run.convergence import Convergence
from symudrl.runtime.precision import working_bits, working_precision

PACKAGE = Path(symudrl.__file__).parent


def test_only_the_lock_sets_the_precision():
    def imports_it(path):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        return any(isinstance(node, ast.alias) and node.name == "ctx" for node in nodes)

    found = {x.relative_to(PACKAGE).as_posix() for x in PACKAGE.rglob("*.py") if imports_it(x)}
    assert found == {"runtime/precision.py"}


def test_the_precision_cannot_be_read_without_the_lock():
    with working_precision(100), ThreadPoolExecutor(1) as pool:
        with working_precision(200):
            assert working_bits() == 200
        assert working_bits() == 100
        assert isinstance(pool.submit(working_bits).exception(), RuntimeError)
    with pytest.raises(RuntimeError):
        working_bits()


@pytest.mark.parametrize("model", ["cycle", "bandit"])
def test_the_long_run_computes_only_within_the_lock(model, tmp_path):
    inside, outside = set(), set()

    def watch(frame, event, _):
        code = frame.f_code
        if event == "call" and "arb" in code.co_names and "long_run" in code.co_filename:
            try:
                working_bits()
                inside.add(code.co_name)
            except RuntimeError:
                outside.add(code.co_name)

    Recursion(load(model)).objective(oo).enclose(alpha="1/10")
    sys.setprofile(watch)
    try:
        certify(load(model), alpha="1/10").save(tmp_path / "proof.json")
        check_certificate(tmp_path / "proof.json", load(model))
    finally:
        sys.setprofile(None)
    assert inside and not outside


@pytest.mark.parametrize("is_shared", [False, True])
def test_threads_get_the_digits_that_they_ask_for(is_shared, tmp_path):
    shared, before = Recursion(load("cycle")), (ctx.prec, sys.getswitchinterval())

    def width(digits):
        found = certify(shared if is_shared else load("cycle"), alpha="1/10", digits=digits)
        found.save(path := tmp_path / f"{digits}.json")
        assert check_certificate(path, load("cycle")).objective == found.objective
        return found.objective.width * 10**digits

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as pool:
            assert max(pool.map(width, [*range(100, 130, 3), *range(5, 15)][::-1])) <= 1
    finally:
        sys.setswitchinterval(before[1])
    assert ctx.prec == before[0]


def test_a_wide_ball_is_computed_again(monkeypatch, tmp_path):
    objective = Tail.objective

    def lossy(self):
        return (objective(self)[0] + arb(0, arb(2) ** (150 - working_bits())),) * 2

    monkeypatch.setattr(Tail, "objective", lossy)
    found = certify(load("cycle"), alpha="1/10")
    assert found.objective.width <= Fraction(1, 10**30)
    found.save(tmp_path / "proof.json")
    assert check_certificate(tmp_path / "proof.json", load("cycle")).objective == found.objective


def test_a_ball_that_stays_wide_is_no_certificate(monkeypatch):
    monkeypatch.setattr(Convergence, "sharpen", lambda self: None)
    with pytest.raises(Undecided, match="could not be enclosed to 200 digits"):
        certify(load("cycle"), alpha="1/10", digits=200)
