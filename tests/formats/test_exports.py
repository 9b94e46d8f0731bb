"""Results that load again, PRISM's language under Storm, and labels that stay text."""

import csv
import json
from fractions import Fraction

import pytest
import sympy
from random_tasks import random_run
from storm_checks import by_storm

from symudrl import (
    MDP,
    InputError,
    Quantity,
    Recursion,
    Task,
    alpha,
    continuity,
    load,
    load_result,
    maximum,
    plot,
    save_result,
    sweep,
    to_latex,
    to_prism,
)
from symudrl.cli.main import main

LABELS = ["[red]", "a_b%", "=1+1", "$\\x$"]
RUN = Recursion(load("boundary-a"))
J = RUN.objective(2)
RESULTS = {
    "fraction": lambda: J.limit(),
    "negative": lambda: (-J).at(alpha=0),
    "long fraction": lambda: Recursion(load("cycle")).objective(5).at(alpha="1/10"),
    "formula": lambda: J.formula(),
    "long formula": lambda: Recursion(load("cycle")).objective(2).formula(),
    "several parameters": lambda: Recursion(load("boundary-rays")).objective(1).formula(),
    "monomials": lambda: (Quantity.of(-3) / (2 * alpha)).formula(),
    "piecewise": lambda: maximum(alpha**2, "1/2", 1 - 2 * alpha).formula(),
    "series": lambda: J.series(3),
    "series at a point": lambda: J.series(3, point="1/2"),
    "series with a pole": lambda: (J / alpha).series(2),
    "enclosed series": lambda: J.series(2, digits=5),
    "infinite": lambda: (-J / alpha).limit(),
    "enclosure": lambda: (-J).enclose(alpha="1/10", digits=40),
    "table": lambda: RUN.policy(1).at(alpha=0),
    "table of formulas": lambda: RUN.optimal_value().formula(),
    "table of series": lambda: RUN.policy(1, 0, 1, 0).series(2),
    "sparse table": lambda: RUN.optimal_mass(1, base={"alpha": 0}).enclose(alpha="1/10"),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_loads_as_it_was(name, tmp_path):
    result = RESULTS[name]()
    for suffix in "json", "tex", "csv":
        save_result(result, tmp_path / f"r.{suffix}")
    again = load_result(tmp_path / "r.json")
    assert again == result
    assert str(again) == str(result)


def test_what_a_question_prints_loads(tmp_path, capsys):
    line = f"series boundary-a -n 2 --point 1 --order 2 --json --save {tmp_path / 'a.json'}"
    assert main(line.split()) == 0
    (tmp_path / "b.json").write_text("\ufeff" + capsys.readouterr().out, encoding="utf-8")
    assert (
        load_result(tmp_path / "a.json") == load_result(tmp_path / "b.json") == J.series(2, point=1)
    )


@pytest.mark.parametrize(
    "document",
    [
        [],
        {"limit": "9/19", "value": "7/16"},
        {"value": "__import__('os')"},
        {"value": "1/0"},
        {"lower": "0.2", "upper": "0.1"},
        {"lower": "0.2"},
        {"entries": [{"value": "1"}], "axes": ["state"]},
        {"entries": [{"state": "a", "value": "1"}] * 2, "axes": ["state"]},
        {"pieces": ["1", "2"], "parameter": "a", "breaks": [{"polynomial": "x**2 + 1", "root": 0}]},
    ],
)
def test_a_damaged_result_is_an_error(document, tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=r"r\.json"):
        load_result(tmp_path / "r.json")


@pytest.mark.parametrize("given", [J, 0.5, sympy.sqrt(2), alpha * 0.5, RUN.policy(1)])
def test_only_results_are_saved(given, tmp_path):
    with pytest.raises(InputError, match="expected what at"):
        save_result(given, tmp_path / "r.json")


def storms_formula(text, folder):
    return sympy.sympify(by_storm(text, folder).replace("^", "**"))


@pytest.mark.parametrize("seed", range(12))
def test_storm_finds_the_same_rational_function(seed, tmp_path):
    run, n = random_run(seed), seed % 2
    assert (
        sympy.cancel(storms_formula(to_prism(run, n), tmp_path) - run.objective(n).formula()) == 0
    )


def test_storm_reads_long_fractions_and_reserved_names(tmp_path):
    run = Recursion(load("cycle"))
    assert storms_formula(to_prism(run, 1, alpha="1/10"), tmp_path) == run.objective(1).at(
        alpha="1/10"
    )
    mdp = MDP({0: {0: {0: "1 - h*P", 1: "h*P"}}}, [1], {"h": (0, 1), "P": (0, 1)})
    assert str(storms_formula(to_prism(Task(mdp, 1, commands=[(0, 1, 1)])), tmp_path)) == "P_*h_"


def odd_run():
    rows = {
        action: {LABELS[k]: "1 - alpha", LABELS[3]: "alpha"} for k, action in enumerate(LABELS[:3])
    }
    return Recursion(Task(MDP(dict.fromkeys(LABELS, rows)), 1))


def cells(path):
    with path.open(encoding="utf-8", newline="") as file:
        return {cell for row in csv.reader(file) for cell in row}


def test_labels_are_text_in_tables(tmp_path):
    run = odd_run()
    table = run.policy(1).at(alpha="1/10")
    latex = to_latex(table)
    assert all(
        x in latex for x in ["{[}red{]} &", r"a\_b\% &", "=1+1 &", r"\${\textbackslash}x\$ &"]
    )
    shown = table._repr_latex_()
    assert r"\text{a} \_ \text{b} \%" in shown
    assert r"\$ \backslash \text{x} \$" in shown
    assert r"\_ \text{b} \%" in continuity(run, 1)._repr_latex_()
    save_result(table, tmp_path / "t.csv")
    assert {"[red]", "a_b%", "'=1+1"} <= cells(tmp_path / "t.csv")
    assert all(line.startswith("//") for line in to_prism(run).splitlines() if "red" in line)
    named = dict.fromkeys(LABELS, "uniform")
    found = sweep(run, tmp_path / "s.jsonl", n=1, alpha=0, initial=named, jobs=1)
    found.save(tmp_path / "s.csv")
    found.save(tmp_path / "s.tex")
    assert "'=1+1" in cells(tmp_path / "s.csv")
    assert r"a\_b\% &" in (tmp_path / "s.tex").read_text()


def test_labels_are_text_in_plots(tmp_path):
    names = [*LABELS, "_hidden"]
    picture = plot(dict.fromkeys(names, J), points=3, title="$\\nosuchcommand$")
    picture.save(tmp_path / "p.png")
    assert [x.get_text() for x in picture.figure().axes[0].get_legend().get_texts()][:5] == names
    picture.save(tmp_path / "p.csv")
    assert "'=1+1" in cells(tmp_path / "p.csv")


def test_results_typeset_in_a_notebook():
    from IPython.core.formatters import DisplayFormatter

    def latex(result):
        return DisplayFormatter().format(result)[0]["text/latex"]

    assert r"\frac{17}{19}" in latex(RUN.policy(2, 0, 1).limit())
    assert r"\frac{7}{16}" in latex(continuity(RUN, 2))
    assert latex(J.enclose(alpha=0, digits=2)) == r"$\left[0.437,\ 0.438\right]$"
    assert latex((Fraction(7, 16) == J).where(on=(0, "1/10"))) == r"$\{0\}$"
    assert DisplayFormatter().format(plot(J, points=3))[0]["image/png"]
