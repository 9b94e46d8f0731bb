"""Results go to other processes, and are copied, with all that they can answer."""

import copy
import pickle

import pytest
from sympy import sqrt, symbols

from symudrl import Recursion, certify, load, prove, prove_scalar
from symudrl.instrumental import (
    Polytope,
    decide,
    dependence,
    doors,
    equivalence,
    instrumental_state,
    narrowest,
    transfer,
)

TIGER, LEFT = load("tiger"), {"tiger-left": 1}
J = Recursion(load("boundary-a")).objective
x = symbols("x")
RESULTS = {
    "region": (lambda: (J(3) < J(2)).where(), lambda r: (r, r.ends(20), sqrt(2) / 2 in r)),
    "half-open": (lambda: (J(2) > "7/16").where(), lambda r: (r, 0 in r, r.to_sympy())),
    "yes": (lambda: decide(TIGER, LEFT), lambda d: (d.coefficients, d.experiment.value(TIGER))),
    "no": (lambda: decide(load("unlearnable-plus")), lambda d: (d.beliefs, d.histories)),
    "dependence": (
        lambda: dependence(load("tiger-p")),
        lambda d: (d.region, d.exceptions, d.at("1/3").coefficients),
    ),
    "functional": (lambda: decide(TIGER, LEFT).functional, lambda f: (f.range, f.on(TIGER))),
    "experiment": (lambda: narrowest(TIGER, LEFT, 2), lambda e: (e.tables(), e.payoff_range)),
    "equivalence": (lambda: equivalence(TIGER, "tiger-left", "tiger-right"), repr),
    "transfer": (lambda: transfer(TIGER, LEFT, TIGER), lambda t: (t.unique, t.reward)),
    "state": (lambda: instrumental_state(TIGER, "tiger-left", 2), lambda s: s.project(1)),
    "polytope": (lambda: Polytope(2, 2, 1), lambda p: list(p.vertices())),
    "learner": (doors, lambda learner: learner.compare("9/10")),
    "certificate": (lambda: certify(load("cycle"), alpha="1/10"), lambda c: (c, c.values)),
    "evidence": (lambda: prove(J(2) > "7/16"), lambda e: (e.text, e.witness.task)),
    "scalar": (lambda: prove_scalar(x**3 - x - 1 < 0), lambda e: (e.text, e.witness)),
}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("name", RESULTS)
def test_a_copy_answers_alike_before_and_after_use(name, duplicate):
    make, ask = RESULTS[name]
    fresh = duplicate(result := make())
    assert ask(result) == ask(fresh) == ask(duplicate(result))


def test_bounds_and_tables_of_formulas_pickle():
    from symudrl import bounds

    run = Recursion(load("bandit"))
    found = pickle.loads(pickle.dumps(bounds(run, alpha="1/100")))
    assert found[27].largest_delta == bounds(run, alpha="1/100")[27].largest_delta
    table = run.optimal_value().formula()
    assert pickle.loads(pickle.dumps(table)) == table
