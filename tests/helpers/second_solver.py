"""Have a second solver answer the queries that a prover saved."""

import pytest


def second_opinion(path):
    """From CaDiCaL or cvc5, which do not get to see the expected answer."""
    first, text = path.read_text().split("\n", 1)
    assert path.name.split("-")[0] in first.strip("()").split()
    if path.suffix == ".cnf":
        clauses = pytest.importorskip("pysat.formula").CNF(from_string=text).clauses
        with pytest.importorskip("pysat.solvers").Cadical195(bootstrap_with=clauses) as solver:
            return "sat" if solver.solve() else "unsat"
    cvc5 = pytest.importorskip("cvc5")
    parser = cvc5.InputParser(solver := cvc5.Solver(cvc5.TermManager()))
    solver.setOption("rlimit", "2000000")
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, path.name)
    said = ""
    while not (command := parser.nextCommand()).isNull():
        said += command.invoke(solver, parser.getSymbolManager())
    return said.strip()


def answers(folder):
    return {path: path.name.split("-")[0] for path in folder.rglob("*-*.*")}
