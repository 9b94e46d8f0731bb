"""The provers of polynomial identities and of single Bellman rows."""

import random
from contextvars import copy_context
from fractions import Fraction
from itertools import product

import pytest
from flint import fmpq
from sympy import Eq, Implies, Rational, Symbol, nan

from proofs_check.support.cones import Unknowns
from symudrl import (
    Evidence,
    InputError,
    Recursion,
    Verdict,
    claims_of,
    load,
    prove_identity,
    prove_polynomial,
    prove_row,
)
from symudrl.evaluation.recheck import Disagreement
from symudrl.instrumental import InstrumentalState
from symudrl.numbers.systems.polynomials import Simplices, value_at
from symudrl.provers.identities.polynomial_task import (
    NaiveTask,
    SymbolicTask,
    task_at,
    uniform_task,
)
from symudrl.provers.identities.prover import goal_maps
from symudrl.provers.scalars import backups
from symudrl.provers.scopes import effort
from symudrl.udrl import step

SMALL = 2, 2, 2


def point_in(space, rng, least=1):
    weights = [[rng.randint(least, 4) + (k == span[0]) for k in span] for span in space.spans]
    return {key: [fmpq(x, sum(row)) for x in row] for key, row in zip(space.keys, weights)}


def flat(point):
    return [p for row in point.values() for p in row]


def quantities(t):
    yield t.objective()
    for x in t.commands:
        yield from (t.value(*x), t.visits(*x), t.denominator(*x))
        for a in t.actions(x[0]):
            yield from (t.action_value(*x, a), t.numerator(*x, a), t.next_policy(*x, a))


@pytest.mark.parametrize("least", [0, 1])
@pytest.mark.parametrize(
    ("counts", "goal_of", "options"),
    [
        ((2, 3, 1), (0, 1, 0), {}),
        ((2, 2), (0, 1), {"segments": "trailing", "epsilon": "epsilon"}),
        ((2, 2), (0, 1), {"segments": "diagonal", "rule": "policy*action_value"}),
        ((2, 2), (0, 0), {"ignore_horizon": True, "rule": "(1 - eta)*policy + eta*update"}),
        ((2, 1), (0, 0), {"rule": "policy*counts/marginal"}),
    ],
)
def test_the_polynomials_are_the_naive_values_wherever_defined(counts, goal_of, options, least):
    algorithm = Recursion(uniform_task(counts, 2, goal_of), **options).algorithm
    symbolic = SymbolicTask(algorithm)
    point = point_in(symbolic.objective().space, random.Random(len(options)), least)
    naive = NaiveTask(Recursion(task_at(algorithm, point), **options).algorithm, point)
    for polynomial, number in zip(quantities(symbolic), quantities(naive), strict=True):
        found = value_at(polynomial, flat(point))
        assert found == value_at(number, [fmpq(0)]) or (found is None and least == 0)


def test_goal_maps_are_the_maps_onto_the_goals():
    assert [len({*goal_maps(n, n, False)}) for n in range(1, 6)] == [1, 3, 13, 75, 541]
    for n in range(1, 7):
        kinds = {tuple(sorted(map(x.count, set(x)))) for x in goal_maps(n, n, False)}
        few = [tuple(sorted(map(x.count, set(x)))) for x in goal_maps(n, n, True)]
        assert sorted(few) == sorted(kinds)


@pytest.mark.parametrize(
    ("is_odd", "options"),
    [
        (lambda t: t.goal_of == (0, 1, 0), {}),
        (lambda t: t.goal_of == (2, 0, 1), {}),
        (lambda t: (len(t.states), len(t.actions(0)), t.horizon) == (2, 1, 1), {}),
        (lambda t: len(t.actions(0)) < len(t.actions(t.states[-1])), {"own_actions": True}),
    ],
)
def test_every_size_and_goal_map_is_run(is_odd, options):
    found = prove_identity(lambda t: t.total([is_odd(t) * 1]) == 0, shape=(3, 2, 2), **options)
    assert found.verdict is Verdict.REFUTED


def test_a_witness_is_a_file_that_shows_the_failure(tmp_path):
    def rises(t):
        return t.next_policy(0, 1, 0, 0) >= t.policy(0, 1, 0, 0)

    witness = prove_identity(rises, shape=SMALL, epsilon="epsilon").witness
    witness.save(tmp_path / "witness.toml")
    policy = Recursion(load(tmp_path / "witness.toml"), epsilon=witness.point["epsilon"]).policy
    assert policy(1, 0, 1, 0, 0).at() < policy(0, 0, 1, 0, 0).at()


def test_a_bug_in_the_step_is_no_refutation(monkeypatch):
    monkeypatch.setattr(step.Flow, "objective", property(lambda self: self.inputs.system.one * 2))
    with pytest.raises(Disagreement):
        prove_identity(lambda t: t.objective() <= 1, shape=SMALL)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        (lambda p, q: p[0] * (q[0] + q[1]) == 1 - p[1] - p[2], "proved"),
        (lambda p, q: q[0] * q[1] < "1/3", "proved"),
        (lambda p, q: q[0] * q[1] < "1/4", "refuted"),
        (lambda p, q: q[0] * q[1] <= "1/4", "proved"),
        (lambda p, q: p[0] * p[1] * p[2] <= "1/27", "undecided"),
        (lambda p, q: [p[0] * p[1] * p[2] <= "1/27", p[0] == p[1]], "refuted"),
        (lambda p, q: p[0] * q[0] + p[1] * q[1] > 0, "refuted"),
        (lambda p, q: (p[0] + p[2]) * q[0] + p[1] + q[1] > 0, "proved"),
        (lambda p, q: p[0] / (p[0] + p[1]) <= 1, "proved"),
        (lambda p, q: p[0] / (p[0] - 1) <= 0, "proved"),
        (lambda p, q: p[0] / (p[0] - 1) >= 0, "refuted"),
        (lambda p, q: p[0] / (q[0] - q[1]) >= 0, "refuted"),
        (lambda p, q: p[0] / -2 / (q[0] + 1) >= 0, "refuted"),
        (lambda p, q: 1 / (p[0] / q[0]) == q[0] / p[0], "proved"),
        (lambda p, q: (p[0] <= p[1]).using(p[1] - p[0]), "refuted"),
        (lambda p, q: (p[0] < 1).using(p[1] + p[2]), "refuted"),
        (lambda p, q: (p[0] <= 1).using(5 * q[0]), "proved"),
    ],
)
def test_comparisons_on_simplices(statement, verdict):
    assert prove_polynomial(lambda x: statement(**x), {"p": 3, "q": 2}).verdict.value == verdict


def test_what_coefficients_prove_holds_on_a_grid():
    rng, verdicts = random.Random(0), []
    grid = [[Fraction(k, 4), 1 - Fraction(k, 4)] for k in range(5)]
    for _ in range(60):
        terms = [(rng.randint(-2, 4), rng.choices(range(4), k=rng.randint(0, 3))) for _ in range(4)]

        def value(p, q, terms=terms):
            total = 0 * p[0]
            for term, factors in terms:
                for k in factors:
                    term = term * [*p, *q][k]
                total = total + term
            return total

        least = min(value(p, q) for p, q in product(grid, repeat=2))
        for holds in (lambda x: x >= 0), (lambda x: x > 0):
            found = prove_polynomial(lambda x, f=holds: f(value(**x)), {"p": 2, "q": 2})
            verdicts.append(found.verdict)
            assert found.verdict is not Verdict.PROVED or holds(least)
    assert min(map(verdicts.count, (Verdict.PROVED, Verdict.REFUTED))) > 20


@pytest.mark.parametrize(
    ("statement", "options", "message"),
    [
        (lambda t: [], {}, "no comparison"),
        (lambda t: True, {}, "expected a comparison"),
        (lambda t: t.value(0, 2, 0) >= 0, {}, "has no command"),
        (lambda t: t.kernel(0, 0, -1) >= 0, {}, "has no state"),
        (lambda t: t.policy(0, 1, 0, 1) >= 0, {}, "has no action"),
        (lambda t: 0 <= t.objective() <= 1, {}, "not decided yet"),
        (lambda t: 1 / (t.total(t.issued(*x) for x in t.commands) - 1) == 7, {}, "always 0"),
        (lambda t: t.objective() >= 0, {"shape": (2, 0, 1)}, "shape: actions"),
        (lambda t: t.objective() >= 0, {"segments": "some"}, "segments"),
        (3, {}, "expected a function"),
    ],
)
def test_bad_identities(statement, options, message):
    with pytest.raises(InputError, match=message):
        prove_identity(statement, **options)


def test_too_large_a_shape_is_undecided():
    found = prove_identity(lambda t: t.objective() >= 0, shape=(30, 9, 9))
    assert found.verdict is Verdict.UNDECIDED


@pytest.mark.parametrize("goals", [None, 1])
def test_effort_does_not_raise_the_memory(goals):
    def refused():
        effort.set(4)
        return prove_identity(lambda t: pytest.fail("a task was built"), goals=goals)

    found = copy_context().run(refused)
    assert found.verdict is Verdict.UNDECIDED
    assert "bytes at 5 states, 3 actions, N = 4" in found.text


@pytest.mark.parametrize(("size", "power"), [(30, 40), (16_000, 1)])
def test_polynomials_that_outgrow_memory_are_refused_beforehand(size, power):
    def refused():
        effort.set(8)
        return prove_polynomial(lambda x: x["p"][0] ** power == 0, {"p": size})

    found = copy_context().run(refused)
    assert found.verdict is Verdict.UNDECIDED
    assert "bytes" in found.text


def test_a_row_reaches_only_as_far_as_its_goals():
    found = prove_row(lambda row: [row.number("x") <= 1] * (row.size < 3), actions=5)
    assert found.details["shape"] == "2 actions"


def never(row):
    return Implies(row.number("x") > 1, Symbol("y") < 0)


def test_effort_raises_the_shapes():
    def shapes():
        effort.set(4)
        identity = prove_identity(lambda t: t.objective() >= 0, shape=(1, 1, 1))
        row = prove_row(lambda row: row.optimal_value(row.numbers("q")) <= 1, actions=1)
        return identity.details["shape"], row.details["shape"]

    assert copy_context().run(shapes) == ("2 states, 1 action, N = 2", "3 actions")


def test_a_row_witness_holds_every_backup(tmp_path):
    def statement(row):
        row.assume(Eq(row.epsilon, Rational(1, 2)))
        p, q = ["1/4", "3/4"], ["1/2", "1/3"]
        if row.size == 2:
            values = [row.action_value(p, q), row.value(p, q), row.optimal_value(q)]
            yield sum(values) + row.update([3, 1])[0] + row.update([0, 0])[0] <= 1

    witness = prove_row(statement, actions=2).witness
    witness.save(tmp_path / "row.toml")
    run = Recursion(load(tmp_path / "row.toml"), epsilon=witness.settings["epsilon"])
    assert run.value(0, "action_value-1", 2, "win").at() == Rational(3, 8)
    assert run.value(0, "value-2", 2, "win").at() == Rational(3, 8)
    assert run.optimal_value("optimal_value-3", 2, "win").at() == Rational(1, 2)
    assert run.policy(1, "update-4", 2, "win", 0).at() == Rational(5, 8)
    assert run.policy(1, "update-5", 2, "win", 0).at() == Rational(1, 2)


def test_the_update_has_its_fallback():
    def stays_zero(row):
        counts = row.numbers("num")
        row.assume(Eq(row.epsilon, 0), Eq(counts[0], 0))
        return [Eq(row.update(counts)[0], 0)] * (row.size > 1)

    assert prove_row(stays_zero, actions=2).verdict is Verdict.REFUTED


def test_a_bug_in_the_induction_is_no_refutation(monkeypatch):
    monkeypatch.setattr(backups, "optimal_values", lambda x, _: backups.policy_values(x, x.uniform))
    with pytest.raises(Disagreement):
        prove_row(lambda r: r.optimal_value(r.numbers("q")) >= r.number("q_0"), actions=2)


def test_an_irrational_counterexample_says_that_it_has_no_task():
    def misses(row):
        square = row.optimal_value(row.numbers("q")) ** 2
        return (square < Rational(1, 2)) | (square > Rational(1, 2))

    found = prove_row(misses, actions=1)
    assert (found.verdict, found.witness.task) == (Verdict.REFUTED, None)
    assert "irrational" in found.text


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (lambda row: row.assume(row.number("x") > 1) or Symbol("x") < 0, "contradict"),
        (lambda row: Implies(row.number("x") > 1, Symbol("y") < 0), "contradict"),
        (lambda row: [never(row)] * (row.size == 1), "contradict"),
        (lambda row: never(row) & (row.number("z") >= 0), "contradict"),
        (lambda row: Implies(row.number("z") > 0, never(row)), "contradict"),
        (lambda row: row.optimal_value([-1] * row.size) < 0, "contradict"),
        (lambda row: row.value([2] * row.size, row.numbers("q")) >= 0, "contradict"),
        (lambda row: row.distribution("p")[0] + row.numbers("p")[0] >= 0, "rename"),
        (lambda row: row.update([nan] * row.size)[0] <= 1, "real numbers"),
        (lambda row: [], "no goal"),
        (lambda row: row.value([1, 0, 0], row.numbers("q")) >= 0, "length 1"),
        (lambda row: row.value([2], row.numbers("q")) <= 1, "no distribution"),
        (lambda row: row.optimal_value([Symbol("x")]) <= 1, "outside its range"),
        (lambda row: row.update([1 / row.number("x")])[0] >= 0, "may not divide"),
    ],
)
def test_bad_rows(statement, message):
    with pytest.raises(InputError, match=message):
        prove_row(statement, actions=2)


def test_the_ledgers_cones_are_the_products_instrumental_states():
    blank = Unknowns(range(2), range(2), 3, {})
    space = Simplices(blank.sizes(False))
    point = point_in(space, random.Random(1))
    u = Unknowns(range(2), range(2), 3, {k: [*map(space.number, x)] for k, x in point.items()})

    def exact(x):
        return Rational(str(value_at(x, flat(point))))

    def state(table, depth=3):
        return InstrumentalState([0, 1], [0, 1], depth, {h: exact(p) for h, p in table.items()})

    mixed = state(u.state(0)).mix(state(u.state(1)), exact(u.weight))
    assert state(u.mixture()) == mixed
    assert state(u.projected(u.mixture(), 1), 2) == mixed.project(2)
    table = u.mixture()
    for h, a in product(u.unfinished, u.actions):
        assert exact(u.next_observation(table, h, a, 1)) == mixed.next_observation(h, a)[1]
    law = state(u.state(0)).law(lambda h: {a: exact(u.plays(0, h, a)) for a in u.actions})
    assert {tuple((int(a), int(o)) for a, o in h): p for h, p in law.items()} == {
        h: exact(u.law(0, h)) for h in u.histories(3)
    }


RAISED = {
    "eudrl_2_segments": 7,
    "eudrl_3_rewrites": 2,
    "eudrl_appendix_d_estimates": 1,
    "rewards_1_states": 8,
    "rewards_2_experiments": 1,
}


@pytest.mark.parametrize("module", RAISED)
def test_the_prover_itself_refutes_each_wrong_variant(module):
    claims = [x for x in claims_of(f"proofs_check.{module}") if x.expected is Verdict.BOUNDED]
    assert len(claims) >= RAISED[module]
    for claim in claims:
        given = claim.check(**claim.wrong)
        pieces = [given] if isinstance(given, Evidence) else given
        found = next(x for x in pieces if not x.verdict.holds)
        assert (found.verdict, found.is_cross_check) == (Verdict.REFUTED, False), claim.id
        assert found.witness.task or module.startswith("rewards")
