"""Every prover against the same traps. They agree on each, or their evidence says how they differ.

Each case is a statement about one unknown x in [0, 1], written once for all provers.
"""

import ast
import operator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import symudrl
from symudrl import (
    AnyTask,
    Evidence,
    Family,
    InputError,
    Quantity,
    Recursion,
    Shape,
    Verdict,
    budget,
    claim,
    load,
    oo,
    prove,
    prove_identity,
    prove_polynomial,
    prove_row,
    prove_scalar,
    prove_supports,
    sample,
    search,
)
from symudrl.evaluation.recheck import Disagreement
from symudrl.provers import relations
from symudrl.provers.boxes import prover as boxes
from symudrl.provers.identities import comparisons as polynomials
from symudrl.provers.scalars import smt
from symudrl.provers.support_lemmas.induction import Induction

RUN = Recursion(load("boundary-a"), parameters={"beta": (0, 1), "gamma": (0, 1)})
J = RUN.objective
X = sympy.Symbol("x")
ANY, FAMILY = AnyTask(), Family(horizon=1)


def on_a_span(statement, **options):
    return prove(statement(Quantity.of("alpha") + 0 * J(1)), **options)


def on_a_box(statement, **options):
    return prove(statement(Quantity.of("alpha") + 0 * J(1) * "beta"), **options)


def scalar(statement, **options):
    return prove_scalar(statement(X), [X >= 0, X <= 1], **options)


def row(statement, **options):
    def goals(row):
        return statement(row.value(row.distribution("pi"), row.numbers("q")))

    return prove_row(goals, actions=2, **options)


def polynomial(statement, **options):
    return prove_polynomial(lambda rows: statement(rows["p"][0]), {"p": 2}, **options)


def identity(statement, **options):
    return prove_identity(lambda task: statement(task.objective()), shape=(2, 1, 1), **options)


def searched(statement):
    return search(lambda i: statement(i.run.objective(1)), FAMILY, instances=5)


def sampled(statement):
    return sample(lambda random: statement(Quantity.of(Fraction(random.randrange(9), 9))))


def supports(statement, **options):
    return prove_supports(statement, shape=(2, 2, 1), **options)


EVERYWHERE = [on_a_span, on_a_box, scalar, row]
WHERE_DEFINED = [polynomial, identity]
PROVERS = EVERYWHERE + WHERE_DEFINED
SEARCHES = [searched, sampled]
SHOWN = Verdict.PROVED, Verdict.BOUNDED


def yielding(first, returned):
    yield first
    return returned


@pytest.mark.parametrize("prover", PROVERS + SEARCHES)
@pytest.mark.parametrize("nested", [lambda x: x, lambda x: [[x]], lambda x: yielding([], x)])
def test_what_a_generator_returns_counts(prover, nested):
    assert prover(lambda x: nested(yielding(x * x >= 0, x > 1))).verdict is Verdict.REFUTED
    assert prover(lambda x: nested(yielding(x * x >= 0, x < 2))).verdict.holds


def test_what_a_generator_returns_counts_in_supports_premises_and_claims():
    true, false = ANY.critical <= ANY.critical, ANY.critical.is_empty()
    assert supports(yielding(true, false)).verdict is Verdict.REFUTED
    assert supports(false, premises=yielding(true, false)).verdict in SHOWN
    assert prove_scalar(X > 1, yielding(X > 0, X > 2)).verdict is Verdict.PROVED
    x = Quantity.of("alpha")
    assert prove(x > "1/3", premises=yielding(x > 0, x > "1/2")).verdict is Verdict.PROVED
    made = claim("a", "b", scope="c", expect="proved")(lambda: yielding(prove(x < 2), prove(x > 1)))
    assert made.run().verdict is Verdict.REFUTED


@pytest.mark.parametrize("collect", [list, tuple, iter, lambda x: yielding(*x)])
def test_a_search_requires_each_of_several_premises(collect):
    def statement(i):
        first = i.run.objective(1)
        i.require(collect([first >= 0, first > "1/2"]))
        return first > "1/2"

    evidence = search(statement, instances=10)
    assert evidence.verdict is Verdict.CHECKED and int(evidence.details["missed"]) > 0


DIVISORS = {"at an end": lambda x: x, "rational": lambda x: 7 * x - 3}
DIVISORS["irrational"] = lambda x: 2 * x * x - 1


@pytest.mark.parametrize("prover", PROVERS)
@pytest.mark.parametrize("place", DIVISORS)
@pytest.mark.parametrize("is_cancelled", [False, True])
def test_poles(prover, place, is_cancelled):
    def statement(x):
        divisor = DIVISORS[place](x)
        quotient = (divisor if is_cancelled else 1) / divisor
        return quotient * quotient >= 0

    if prover in (scalar, row) and is_cancelled:
        with pytest.raises(InputError, match=r"SymPy has (already reduced|simplified that away)"):
            prover(statement)
    elif prover in EVERYWHERE:
        evidence = prover(statement)
        assert evidence.verdict is Verdict.REFUTED
        assert "divides by zero" in evidence.text or "is undefined" in evidence.text
    else:
        evidence = prover(statement)
        assert evidence.verdict in SHOWN and "wherever no divisor is 0" in evidence.text
        assert evidence.scope.premises == ("no divisor is 0",)


@pytest.mark.parametrize("pole", ["2*alpha - 1", "2*alpha**2 - 1"])
@pytest.mark.parametrize("n", [1, 30])
@pytest.mark.parametrize(
    ("constant", "options"),
    [
        ("beta/({})", {"beta": 0}),
        ("beta/({})", {"premises": "beta == 0"}),
        ("beta*({})**-1", {"beta": "gamma - gamma"}),
        ("0/({})", {}),
        ("({0})/({0}) - 1", {}),
        ("1/(1/({0})) - ({0})", {}),
    ],
)
def test_no_value_and_no_spelling_cancels_a_pole(pole, n, constant, options):
    evidence = prove(J(n) * constant.format(pole) == 0, budget=0.1, **options)
    if n > 1 and "premises" in options and "**" in pole:
        # No formula of J_30 is in reach, and no sample is irrational.
        assert evidence.verdict is Verdict.UNDECIDED
    else:
        assert evidence.verdict is Verdict.REFUTED
        assert sympy.sympify(pole).subs("alpha", evidence.witness.point["alpha"]).equals(0)


@pytest.mark.parametrize("pole", ["7*alpha - 3", "2*alpha**2 - 1", "7*alpha - 3 - beta/5"])
def test_a_cancelled_pole_refutes_for_every_n(pole):
    positive = (J(1) * f"({pole})/({pole})" > 0).for_every_n()
    assert "divides by zero" in prove(positive).text
    assert prove(positive, on={"alpha": (0, "1/3")}).verdict is Verdict.PROVED


def test_sympy_cancels_no_pole_of_a_quantity_or_a_premise():
    a = symudrl.alpha
    assert prove(J(1) * ((a**2 - 1) / (a - 1)) > 0).witness.point == {"alpha": 1}
    for premise in (a**2 - 1) / (a - 1) > 0, "(1 - alpha)/(1 - alpha) > 0":
        assert prove(Quantity.of(a) < 1, premises=premise).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    "ask",
    [
        lambda **values: prove(J(1) > 0, **values),
        lambda **values: (J(1) > 0).where(**values),
        lambda **values: (J(1) * "beta").formula(**values),
        lambda **values: J(1).at(alpha=0, **values),
    ],
)
def test_a_value_whose_pole_another_cancels_is_refused(ask):
    with pytest.raises(InputError, match=r"beta: gamma/\(alpha\).*(pole|divides by zero)"):
        ask(beta="gamma/alpha", gamma=0)


def test_a_division_by_zero_in_the_long_run_is_refuted():
    kept, lost = (RUN.policy(oo, 0, 1, 0, action) for action in (0, 1))
    assert lost.at(alpha="1/10") == 0
    evidence = prove(kept / lost > 1, alpha="1/10")
    assert evidence.verdict is Verdict.REFUTED and "divides by zero" in evidence.text


@pytest.mark.parametrize("prover", PROVERS)
@pytest.mark.parametrize(
    ("statement", "holds"),
    [(lambda x: x + 1e-20 <= 1, False), (lambda x: x * 0.1 * 3 <= 0.3, True)],
)
def test_a_float_is_its_decimal_or_is_refused(prover, statement, holds):
    if prover in (scalar, row):
        with pytest.raises(InputError, match="SymPy rounds the floats"):
            prover(statement)
    else:
        assert prover(statement).verdict in (SHOWN if holds else [Verdict.REFUTED])


@pytest.mark.parametrize("statement", [lambda V: V + 1e-20 <= 1, lambda V: V * 0.1 * 3 <= 0.3])
def test_a_row_whose_value_is_a_number_hides_no_float(statement):
    with pytest.raises(InputError, match="SymPy rounds the floats"):
        prove_row(
            lambda row: statement(row.value(row.distribution("p"), [1] * row.size)), actions=1
        )


@pytest.mark.parametrize(
    "statement",
    [
        lambda row, q: q / q * q <= 1,
        lambda row, q: 0 * (1 / q) <= 0,
        lambda row, q: 1 / q - 1 / q <= 0,
        lambda row, q: (q - 1) ** sympy.Rational(1, 2) * 0 <= 0,
        lambda row, q: sympy.Eq(1 / q, 1 / q),
        lambda row, q: (1 / q > 0) | (1 / q <= 0),
        lambda row, q: abs(q) / abs(q) <= 1,
        lambda row, q: row.value([1], [q / q]) <= 1,
    ],
)
def test_a_row_folds_no_pole(statement):
    with pytest.raises(InputError, match=r"is undefined at .* SymPy has simplified that away"):
        prove_row(lambda row: statement(row, row.number("q")), actions=1)


def test_a_row_may_cancel_a_divisor_that_is_not_zero():
    assert row(lambda V: [(1 + V) / (1 + V) >= 1, sympy.Implies(V > 0, V / V >= 1)]).verdict.holds


@pytest.mark.parametrize(
    "statement",
    [
        lambda p, q, V: sympy.Eq(V, sum(map(operator.mul, p, q))),
        lambda p, q, V: sympy.Eq(sum(p), 1),
        lambda p, q, V: sympy.Eq(sympy.expand(V * V), V**2),
        lambda p, q, V: sympy.Eq(V.diff(q[0]), p[0], evaluate=False),
        lambda p, q, V: sympy.Eq(V.expand().coeff(q[0]), p[0], evaluate=False),
        lambda p, q, V: sympy.Abs(1 - V) / (1 + q[0]) <= 1,
        lambda p, q, V: sympy.simplify(V / (1 + q[0])) <= 1,
        lambda p, q, V: sympy.Le(sympy.integrate(V, (q[0], 0, 1)), 1, evaluate=False),
        lambda p, q, V: sympy.Eq(V.subs(q[0], 0), V - p[0] * q[0]),
        lambda p, q, V: (1 - p[0] >= V).xreplace({q[0]: 0}),
    ],
)
def test_a_row_gives_ordinary_sympy_expressions(statement):
    def goal(row):
        p, q = row.distribution("p"), row.numbers("q")
        return statement(p, q, row.value(p, q))

    assert prove_row(goal, actions=2).verdict is Verdict.BOUNDED


@pytest.mark.parametrize("prover", [*PROVERS, *SEARCHES, lambda f: supports(f(None))])
@pytest.mark.parametrize("folded", [True, False, sympy.true, sympy.false])
def test_a_condition_that_is_already_decided_is_refused(prover, folded):
    for statement in lambda x: folded, lambda x: [folded], lambda x: yielding([], folded):
        with pytest.raises(InputError, match=r"has already (decided|reduced)"):
            prover(statement)


@pytest.mark.parametrize("prover", [*PROVERS, lambda f: supports(f(None))])
def test_a_statement_that_is_empty_or_holds_itself_is_refused(prover):
    with pytest.raises(InputError, match=r"\bno \w+ to prove"):
        prover(lambda x: [[], ()])
    (circle := []).append(circle)
    with pytest.raises(InputError, match="nested more than 100"):
        prover(lambda x: circle)


@pytest.mark.parametrize("prover", SEARCHES)
def test_a_search_without_a_relation_is_undecided(prover):
    assert prover(lambda x: []).verdict is Verdict.UNDECIDED


def assuming(premises):
    def statement(row):
        row.assume(premises(x := row.number("x")))
        return x > 1

    return prove_row(statement, actions=1)


WITH_PREMISES = [
    lambda premises: prove(Quantity.of("x") > 1, premises=premises(Quantity.of("x"))),
    lambda premises: prove_scalar(X > 1, premises(X)),
    assuming,
]


@pytest.mark.parametrize("prover", WITH_PREMISES)
def test_no_premise_assumes_nothing_and_contradictory_ones_are_an_error(prover):
    assert prover(lambda x: []).verdict is Verdict.REFUTED
    with pytest.raises(InputError, match=r"contradict one another|no point of the box"):
        prover(lambda x: [2 * x > 1, 2 * x < 1])


def test_premises_that_no_small_task_meets_leave_it_undecided():
    false = ANY.critical.is_empty()
    assert supports(false, premises=[]).verdict is Verdict.REFUTED
    evidence = supports(false, premises=[false, ~ANY.critical <= ANY.critical])
    assert evidence.verdict is Verdict.UNDECIDED and "meets the premises" in evidence.text
    assert search(lambda i: i.require(False), instances=2).verdict is Verdict.UNDECIDED


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: prove(J(6) > 0),
        lambda: prove(J(2) + J(1) * symudrl.epsilon < 3),
        lambda: scalar(lambda x: x**7 - x**3 + x < 2),
        lambda: row(lambda x: x <= 1),
        lambda: polynomial(lambda x: x <= 1),
        lambda: identity(lambda x: x <= 1),
        lambda: supports(ANY.critical <= ANY.critical),
        lambda: search(lambda i: J(20).fixed_at(alpha=Fraction(1, 7)) <= 1, FAMILY),
        lambda: sample(
            lambda random: Recursion(load("bandit")).objective(9).fixed_at(alpha=0) <= 1
        ),
    ],
)
def test_a_spent_budget_is_undecided(attempt):
    with budget(1e-9):
        evidence = attempt()
    assert evidence.verdict is Verdict.UNDECIDED and "budget" in evidence.text


@pytest.mark.parametrize("prover", PROVERS + SEARCHES)
def test_evidence_says_how_it_was_found_and_what_it_trusts(prover):
    evidence = prover(lambda x: x <= 1)
    assert evidence.method and evidence.trusts and not evidence.is_asserted
    assert (evidence.verdict is Verdict.BOUNDED) == (evidence.scope.shape is not None)
    assert ("z3" in evidence.trusts) == (prover in (scalar, row))


def test_the_scope_is_data():
    scope = prove(J(1) * "beta" >= "gamma", on={"alpha": "(0, 1/2]"}, gamma=0).scope
    assert (scope.ranges, scope.values) == ({"alpha": "(0, 1/2]", "beta": "[0, 1]"}, {"gamma": "0"})
    assert identity(lambda x: x <= 1, goals=1).scope.shape == Shape(2, 1, 1, goals=1)
    assert "the caller's symmetric=True" in identity(lambda x: x <= 1, symmetric=True).trusts


def test_evidence_that_no_prover_gave_says_so():
    assert repr(Evidence(Verdict.PROVED, "By inspection.")) == "proved (asserted): By inspection."
    assert replace(sampled(lambda x: x < 1), verdict=Verdict.PROVED).is_asserted


def test_only_the_gate_makes_evidence():
    makers = {
        path.name
        for path in Path(symudrl.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Evidence"
    }
    # The other gives `unchecked`, which says nothing.
    assert makers == {"verdicts.py", "evidence.py"}


@pytest.mark.parametrize(
    ("owner", "name", "fault", "attempt"),
    [
        (relations, "first_failure", None, lambda: prove(J(2) > "7/16", alpha=0)),
        (relations, "first_failure", None, lambda: prove(J(20) > "9/10", alpha="1/10")),
        (relations, "sign_chart", [], lambda: prove(J(2) > "7/16", on=(0, "1/10"))),
        (relations, "sign_chart", [], lambda: prove(J(10**6) / "1 - alpha" > 0)),
        (relations, "first_failure", None, lambda: prove((J(1) * "alpha" > 0).for_every_n())),
        (boxes.BoxProver, "failure", None, lambda: on_a_box(lambda x: x < 1)),
        (smt.Translation, "counterexample", None, lambda: scalar(lambda x: x < 1)),
        (smt.Translation, "counterexample", None, lambda: row(lambda x: x < 1)),
        (polynomials, "_is_shown_nonnegative", True, lambda: polynomial(lambda x: x < 1)),
        (polynomials, "_is_shown_nonnegative", True, lambda: identity(lambda x: x < 1)),
        (Induction, "gap", "", lambda: supports(ANY.critical.is_empty(), every_size=False)),
    ],
)
def test_the_gate_stops_a_prover_that_proves_everything(monkeypatch, owner, name, fault, attempt):
    monkeypatch.setattr(owner, name, lambda *arguments: fault)
    with pytest.raises(Disagreement):
        attempt()


@pytest.mark.parametrize("symmetric", [False, True])
def test_every_goal_map_is_run(symmetric):
    def statement(t):
        stays = t.total(t.policy(0, 1, 0, a) * t.kernel(0, a, 0) for a in t.actions(0))
        return t.value(0, 1, 0) >= stays

    evidence = prove_identity(statement, shape=(2, 2, 1), symmetric=symmetric)
    task = evidence.witness.task
    assert task.goal_map == {0: 1, 1: 0}
    run = Recursion(task)
    stays = sum(run.policy(0, 0, 1, 0, a) * task.mdp.transitions[0][a][0] for a in task.actions)
    assert (run.value(0, 0, 1, 0) < stays).at()


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (lambda a, b, c: (a - b) ** 2 >= 0, "proved"),
        (lambda a, b, c: a * a + b * b >= 2 * a * b, "proved"),
        (lambda a, b, c: c * (a - b) ** 2 + (b - c) ** 4 >= 0, "proved"),
        (lambda a, b, c: 4 * a * (1 - a) <= 1, "proved"),
        (lambda a, b, c: (a - b) ** 2 > 0, "refuted"),
        (lambda a, b, c: (a - b) ** 3 >= 0, "refuted"),
        (lambda a, b, c: -((a - b) ** 2) >= 0, "refuted"),
        (lambda a, b, c: (a - c) * (a - b) ** 2 >= 0, "refuted"),
        (lambda a, b, c: (a - b) ** 2 / (a - c) >= 0, "refuted"),
        (lambda a, b, c: (a - b) ** 2 >= "1/100", "refuted"),
    ],
)
def test_squares(statement, verdict):
    assert prove_polynomial(lambda x: statement(*x["p"]), {"p": 3}).verdict.value == verdict


def test_a_sum_of_squares_serves_as_a_hint():
    def statement(t):
        row = [t.policy(0, 1, 0, a) for a in t.actions(0)]
        squares = t.total((p - q) ** 2 for k, p in enumerate(row) for q in row[:k])
        return (len(row) * t.total(p * p for p in row) >= 1).using(squares)

    assert prove_identity(statement, shape=(1, 3, 1)).verdict is Verdict.BOUNDED


def test_a_power_that_would_explode_is_refused():
    evidence = prove_polynomial(lambda x: sum(x["p"]) ** 1000 == 1, {"p": 3})
    assert evidence.verdict is Verdict.UNDECIDED and "budget" in evidence.text


def test_sides_that_agree_to_many_digits_are_not_called_equal():
    assert "the sides differ" in prove(J(1) ** 5000 == 0, alpha="1/10").text


@pytest.mark.parametrize("zero", ["0/(7*alpha - 1)", "(7*alpha - 1)/(7*alpha - 1) - 1"])
def test_a_zero_with_a_pole_is_no_comparison_with_zero(zero):
    assert prove(J(1) * "beta" >= zero).witness.point["alpha"] == sympy.Rational(1, 7)
    with pytest.raises(InputError, match="only comparisons with 0"):
        prove((J(1) >= zero).for_every_n())


@pytest.mark.parametrize(
    "statement",
    [
        lambda p: (3 * p[-1]).diff(p[-1]) <= 0,
        lambda p: p[0] * sympy.log(p[0]) - p[0] * sympy.log(p[0]) >= 0,
        lambda p: 1 ** (1 / p[0]) + p[0] >= 1,
    ],
)
def test_a_row_refuses_what_sympy_would_do_in_silence(statement):
    with pytest.raises(ValueError, match=r"derivative wrt|cannot be decided"):
        prove_row(lambda row: statement(row.distribution("p")) if row.size > 1 else [], actions=2)


@pytest.mark.parametrize(("bound", "verdict"), [(0, Verdict.BOUNDED), (1, Verdict.REFUTED)])
def test_a_row_may_have_irrational_entries(bound, verdict):
    def statement(row):
        return row.value(row.distribution("p"), [sympy.sqrt(2) / 2] * row.size) >= bound

    assert prove_row(statement, actions=2).verdict is verdict


def test_a_product_of_powers_that_would_explode_is_refused():
    def statement(x):
        return (x["p"][0] * x["q"][0] * x["r"][0]) ** 8 == 0

    assert prove_polynomial(statement, dict.fromkeys("pqr", 10)).verdict is Verdict.UNDECIDED


def test_a_long_run_within_a_constant_is_trusted_too():
    limit = Recursion(load("bandit")).objective(oo).fixed_at(alpha="1/10")
    assert "docs/proofs/long-run.md" in " ".join(prove(limit > "1/2").trusts)
    assert "could not confirm" in prove(limit < 0).text


def test_a_limit_stands_as_a_constant_only_once_the_other_parameters_have_values():
    moves = {"a": {"win": "t/2", "s": "1 - t/2"}, "b": {"win": "alpha/2", "s": "1 - alpha/2"}}
    mdp = symudrl.MDP({"s": moves}, terminal=["win"], parameters={"alpha": [0, 1], "t": [0, 1]})
    task = symudrl.Task(mdp, horizon=1, commands=[("s", 1, "win")])
    choice = Recursion(task).policy(1, "s", 1, "win", "a")
    with pytest.raises(InputError, match="in_limit needs a value for t"):
        prove(choice.in_limit("alpha") == 1, t=0)
    assert prove(choice.in_limit("alpha", t=0) == 0).verdict is Verdict.PROVED


def test_a_fixed_quantity_is_a_constant_on_a_box():
    assert prove(J(1).fixed_at(alpha=0) * "beta" > 0, premises="beta > 0").verdict is Verdict.PROVED


def test_a_range_is_never_dropped():
    with pytest.raises(InputError, match="an interval needs one free parameter"):
        prove(Recursion(load("bandit")).objective(1) > 2, on="(1/2, 1]", alpha=0)
