"""Saved queries: every prover's are written, and a second solver gives the same answers."""

import subprocess
import sys
from itertools import combinations

import pytest
from flint import fmpq
from second_solver import answers, second_opinion
from sympy import sqrt, symbols

from symudrl import Undecided, budget, prove_scalar, saving_queries
from symudrl.solver.linear_programs import maximise
from symudrl.solver.questions import dimacs, satisfy

x, y = symbols("x y")
LEDGER = """
from sympy import symbols
from symudrl import claim, prove_scalar

x = symbols("x")
claim("a/square", "", scope="", expect="proved")(lambda: prove_scalar(x**2 >= 0))
claim("../cube", "", scope="", expect="refuted")(lambda: prove_scalar(x**3 >= 0))
"""


def pigeons(count, holes):
    rows = [range(1 + k * holes, 1 + (k + 1) * holes) for k in range(count)]
    apart = [[-p, -q] for one, other in combinations(rows, 2) for p, q in zip(one, other)]
    return count * holes, [*rows, *apart]


def test_a_model_satisfies_its_clauses():
    variables, clauses = pigeons(5, 5)
    true = satisfy(dimacs(variables, clauses))
    assert all(any((abs(k) in true) == (k > 0) for k in clause) for clause in clauses)
    assert satisfy(dimacs(*pigeons(5, 4))) is None


def test_a_second_solver_agrees(tmp_path):
    with saving_queries(tmp_path):
        prove_scalar(x**2 + y**2 >= 2 * x * y)
        prove_scalar(sqrt(x) >= x, [x >= 0, x <= 1])
        prove_scalar(abs(x) / 3 > -y)
        maximise([fmpq(1), fmpq(0)], [[fmpq(2), fmpq(0)]], [fmpq(-1, 3)])
        satisfy(dimacs(*pigeons(4, 4)))
        satisfy(dimacs(*pigeons(4, 3)))
    found = answers(tmp_path)
    assert len({(path.suffix, answer) for path, answer in found.items()}) == 4
    assert {path: second_opinion(path) for path in found} == found


def test_a_query_without_an_answer_is_saved_as_that(tmp_path):
    with saving_queries(tmp_path), budget(1e-4), pytest.raises(Undecided):
        satisfy(dimacs(*pigeons(12, 11)))
    satisfy(dimacs(*pigeons(2, 1)))
    assert [*answers(tmp_path).values()] == ["unknown"]


def test_each_claim_has_a_folder_whatever_the_jobs(tmp_path):
    (tmp_path / "mine.py").write_text(LEDGER)
    found = []
    for jobs in "1", "2":
        command = [sys.executable, "-m", "proofs_check", "mine.py", "--queries", jobs]
        subprocess.run([*command, "--jobs", jobs], cwd=tmp_path, check=True, capture_output=True)
        found.append({path.relative_to(tmp_path / jobs) for path in answers(tmp_path / jobs)})
    assert found[0] == found[1]
    assert {str(path.parent) for path in found[0]} == {"a-square", "cube"}
