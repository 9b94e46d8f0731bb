"""Proofs with several free parameters, against exact values on grids that include the faces."""

import random
from fractions import Fraction
from itertools import product

import pytest
from flint import fmpq
from random_tasks import SEGMENTS, random_rule, weights
from sympy import Rational, Symbol

from symudrl import (
    MDP,
    Environment,
    InputError,
    Quantity,
    Recursion,
    Task,
    Undecided,
    Verdict,
    generic_task,
    load,
    maximum,
    prove,
)
from symudrl.evaluation.expression import Expression
from symudrl.evaluation.recheck import in_fractions
from symudrl.numbers import bernstein
from symudrl.numbers.box import Box
from symudrl.numbers.parsing import to_function
from symudrl.numbers.signs import may_vanish
from symudrl.provers.boxes import guesses
from symudrl.provers.boxes.faces import FaceContinuity, Lattice
from symudrl.runtime.budget import metered
from symudrl.solver.questions import Query

PROVED, REFUTED, UNDECIDED = Verdict.PROVED, Verdict.REFUTED, Verdict.UNDECIDED
a, b = Symbol("a"), Symbol("b")
SQUARE = {"a": (0, 1), "b": (0, 1)}
# On the seeds that are left out, z3 runs to its limit.
QUICK_SEEDS = [seed for seed in range(1, 25) if seed not in (4, 7, 12, 18, 19)]
GRID = [{"a": x, "b": y} for x, y in product(["0", "1/50", "1/3", "1/2", "2/3", "1"], repeat=2)]


@pytest.fixture
def unsampled(monkeypatch):
    """The first look at points would hide a proof that is wrong."""
    monkeypatch.setattr(guesses, "first_points", lambda *_: [])


def arms(first, second, **settings):
    """Two arms that win with these probabilities."""
    rows = {k: {"won": p, "lost": 1 - p} for k, p in enumerate([first, second])}
    task = Task(MDP({"s": rows}, ["won", "lost"], SQUARE), 1, commands=[("s", 1, "won")])
    run = Recursion(task, **settings)
    return run, lambda n: run.policy(n, "s", 1, "won", 0)


def test_the_kernel_of_two_states(tmp_path, unsampled):
    J = Recursion(generic_task(2, 2, 1, commands=None)).objective
    assert prove(J(1) >= J(0)).verdict is PROVED
    found = prove(J(2) >= J(1))
    assert "naive implementation agrees" in found.text
    found.witness.save(tmp_path / "witness.toml")
    again = Recursion(load(tmp_path / "witness.toml").substitute(found.witness.point)).objective
    assert again(2).at() < again(1).at()


@pytest.mark.parametrize("segments", SEGMENTS)
def test_the_first_step_improves_every_task_of_three_states(segments):
    J = Recursion(generic_task(3, 2, 1), segments).objective
    assert prove(J(1) >= J(0)).verdict is PROVED


@pytest.mark.parametrize("rule", ["(1 - eta)*policy + eta*update", "policy*counts/marginal"])
def test_rules_and_epsilon_may_have_parameters(rule):
    J = Recursion(generic_task(2, 2, 1), epsilon="e", rule=rule).objective
    assert prove(J(1) >= J(0)).verdict is PROVED
    found = prove(J(1) > J(0))
    assert set(found.witness.point) == set(Expression([J(1).node]).box)


def test_a_failure_on_one_face_alone_is_found(unsampled):
    _, share = arms(a * b, a * (1 - b))
    assert prove(share(1) == b, on={"a": "(0, 1]"}).verdict is PROVED
    for relation in share(1) == b, share(1) >= b, share(1) < b + Rational(1, 3):
        assert prove(relation).witness.point["a"] == 0
    assert prove(share(1) == b, premises="a > 0").verdict is PROVED
    assert prove(share(1) == b, premises="2*b == 1").verdict is PROVED


def test_zero_over_zero_in_a_rule_changes_the_formula(unsampled):
    _, share = arms(a, b, rule="policy + counts/action_value")
    assert prove(share(1) == "1/2", on=dict.fromkeys("ab", "(0, 1]")).verdict is PROVED
    assert 0 in prove(share(1) == "1/2").witness.point.values()


def test_a_rule_that_divides_by_zero_on_a_face_is_an_error(unsampled):
    run, _ = arms(a, b, rule="policy/action_value")
    for relation in run.objective(1) <= 1, run.objective(1) >= 0:
        with pytest.raises(InputError, match="divides a positive weight by 0"):
            prove(relation)


def test_inputs_may_vanish_on_a_surface(unsampled):
    gap = (a - 3 * b / 7 - Rational(1, 11)) ** 2
    _, share = arms(gap / 3, gap / 6)
    point = prove(share(1) == "2/3").witness.point
    assert gap.subs({a: point["a"], b: point["b"]}) == 0
    assert prove(share(1) >= "1/2").verdict is PROVED
    assert prove(share(1) == "2/3", premises="a > 3/5").verdict is PROVED


def test_a_surface_without_rational_points_is_no_proof():
    gap = (a**2 + b**2 - Rational(1, 3)) ** 2 / 9
    run, share = arms(gap, gap / 2)
    evidence = prove(share(1) == "2/3")
    assert evidence.verdict is UNDECIDED
    assert "narrow the ranges" in evidence.text
    assert prove(run.objective(1) >= run.objective(0)).verdict is PROVED


def test_a_narrow_failure_inside_is_found():
    bowl = Quantity.of((a - Rational(13, 97)) ** 2 + (b - Rational(5, 89)) ** 2)
    assert prove(bowl >= 0).verdict is PROVED
    assert prove(bowl >= "10^-12").verdict is REFUTED
    assert prove(bowl > 0).witness.point == {"a": Rational(13, 97), "b": Rational(5, 89)}
    assert prove(1 / bowl >= 0).text.count("divides by zero") == 1
    point = prove(Quantity.of((a**2 - 2 * b**2) ** 2 + (1 - 2 * b) ** 2) > 0).witness.point
    assert (2 * point["a"] ** 2).equals(1) and 2 * point["b"] == 1
    assert prove(Quantity.of((2 * a**2 - 1) ** 2 + (3 * b**2 - 1) ** 2) > 0).verdict is UNDECIDED


@pytest.mark.parametrize("guessed", [fmpq(-5), fmpq(5)])
def test_wrong_guesses_change_no_verdict(monkeypatch, guessed):
    outside = [{"a": guessed, "b": guessed}]
    for name in "first_points", "inner_points", "points_near", "diagonal_points":
        monkeypatch.setattr(guesses, name, lambda *_: outside)
    monkeypatch.setattr(guesses, "least_value", lambda *_: guessed)
    left, right = (Quantity.of(f"1/(1 + {x}^2)") for x in "ab")
    assert prove(left + right >= 1).verdict is PROVED
    assert prove(left + right >= "11/10").verdict is REFUTED


def test_subdivision_obeys_the_budget():
    bowl = to_function("(2*a - 1)^2 + (3*b - 1)^2 + 1/10").numerator
    assert not may_vanish(bowl, Box(SQUARE))
    with metered(1e-4):
        assert may_vanish(bowl, Box(SQUARE))


def test_a_large_budget_does_not_prolong_the_choice_of_faces(monkeypatch):
    halves, calls = bernstein.Patch.halves, []
    monkeypatch.setattr(bernstein, "MOST_OPERATIONS", 20_000)
    monkeypatch.setattr(bernstein.Patch, "halves", lambda *x: calls.append(x) or halves(*x))
    valley = Quantity.of((3 * a - b - Rational(1, 7)) ** 2 + (a * b + 1) / 10**14)
    for relation in valley > 0, 1 / valley >= -1:
        counts = []
        for budget in 1, 10:
            calls.clear()
            assert prove(relation, budget=budget).verdict is PROVED
            counts.append(len(calls))
        assert counts[0] == counts[1] > 0


def test_a_small_budget_pays_only_for_a_short_subdivision(monkeypatch):
    def silent(*_):
        raise Undecided("no answer")

    monkeypatch.setattr(Query, "solve", silent)
    bowl = Quantity.of((2 * a - 1) ** 2 + (3 * b - 1) ** 2 + a * b + Rational(1, 10))
    assert prove(bowl - 1 > -1, on=dict.fromkeys("ab", "(0, 1)"), budget=0.02).verdict is PROVED


def test_factors_may_have_long_coefficients():
    product_ = Quantity.of((2**70 * a + b + 1) * (3**50 * a - b + 7))
    assert prove(product_ > 1).verdict is PROVED


def test_subdivision_proves_without_z3(monkeypatch, unsampled):
    def silent(*_):
        raise Undecided("no answer")

    monkeypatch.setattr(Query, "solve", silent)
    bowl = (2 * a - 1) ** 2 + (3 * b - 1) ** 2 + Rational(1, 10)
    other = Quantity.of((a - b) ** 2 + Rational(1, 10))
    assert prove(other * bowl - 1 > -1).verdict is PROVED
    assert prove(-other * bowl**2 <= 0).verdict is PROVED
    assert prove(other * (bowl - Rational(100001, 10**6)) + 1 >= 1).verdict is not PROVED


def test_a_strict_inequality_with_many_parameters_includes_the_faces(unsampled):
    J = Recursion(generic_task(2, 2, 1)).objective
    assert prove(J(1) - J(0) > "-1/100").verdict is PROVED
    product_ = Quantity.of("1 - a*b*c*d*e")
    assert set(prove(product_ + 1 > 1).witness.point.values()) == {1}
    assert prove(product_ + 1 != 1, on={"e": "[0, 1)"}).verdict is PROVED


def test_maxima_are_split_into_cases(unsampled):
    run, _ = arms(a, b)
    assert prove(run.objective(2) <= run.optimal_objective()).verdict is PROVED
    assert prove(run.optimal_objective() == maximum(a, b)).verdict is PROVED
    assert prove(run.optimal_objective() == a).verdict is REFUTED
    assert prove(run.optimal_objective() == a, premises=a >= b).verdict is PROVED


def test_for_every_n():
    run = Recursion(generic_task(2, 2, 2), "diagonal")
    positive = (run.policy(0, 0, 1, 0, 0) > 0).for_every_n()
    assert (
        prove(positive, on={"p_0_0_0": "(0, 1]", **dict.fromkeys(["m_0"], "(0, 1]")}).verdict
        is PROVED
    )
    found = prove(positive)
    assert found.witness.point["p_0_0_0"] == 0
    assert "later" in found.text


def test_for_every_n_sees_states_that_no_trajectory_visits():
    rows = {"s": {0: {"won": "a", "lost": "1 - a"}}}
    rows["aside"] = {0: {"won": "(3*a - 1)^2/4", "lost": "1 - (3*a - 1)^2/4"}}
    task = Task(MDP(rows, ["won", "lost"], SQUARE), 1, commands=[("s", 1, "won")])
    value = Recursion(task).value(0, "aside", 1, "won")
    assert prove((value > 0).for_every_n()).witness.point["a"] == Rational(1, 3)
    assert prove((value * (1 + b) > 0).for_every_n()).witness.point["a"] == Rational(1, 3)


def test_views():
    outcomes = {0: [("a", "s", 1), ("1 - a", "s", 0)], 1: [("b", "s", 1), ("1 - b", "s", 0)]}
    task = Environment({"s": outcomes}, "s", parameters=SQUARE).task(1, returns="all")
    J = Recursion(task, return_to_go=True, ignore_horizon=True).objective
    assert prove(J(1) >= J(0)).verdict is PROVED


def test_premises_and_ranges_are_checked():
    run, _ = arms(a, b)
    relation = run.objective(1) >= run.objective(0)
    for options, message in [
        ({"premises": ["a > b", "b > a"]}, "no point of the box"),
        ({"premises": "a == 0", "on": {"a": "(0, 1]"}}, "no point of the box"),
        ({"premises": "c > 0"}, "premises: unknown parameter"),
        ({"premises": "a + b"}, "premises: expected a relation"),
        ({"premises": True}, "premises: expected a relation"),
        ({"premises": (run.objective(1) > 0).for_every_n()}, "for every n"),
        ({"on": {"c": (0, 1)}}, "on: unknown parameter"),
        ({"on": {"a": (0, 2)}}, "on: a: expected an interval"),
        ({"on": {"a": (0, 1)}, "a": 0}, "already has a value"),
        ({"on": (0, 1)}, "name each range"),
    ]:
        with pytest.raises(InputError, match=message):
            prove(relation, **options)


def test_a_witness_meets_the_premises_and_has_every_parameter():
    run, _ = arms(a, a**2)
    point = prove(run.objective(1) > "1/2", premises="1/7 < a <= 1/6").witness.point
    assert Rational(1, 7) < point["a"] <= Rational(1, 6)
    assert set(point) == {"a", "b"}


def test_a_small_budget_leaves_it_undecided():
    J = Recursion(generic_task(3, 2, 1)).objective
    assert prove(J(1) >= J(0), budget=1e-4).verdict is UNDECIDED


def test_one_named_range_is_decided_by_root_isolation():
    J = Recursion(load("boundary-rays")).objective
    assert "root isolation" in prove(J(1) >= J(0), on={"alpha": "(0, 1/2]"}, t="1/2").text


def random_run(seed):
    rng = random.Random(seed)
    states, horizon = range(2), 1 + (seed % 4 == 0)

    def row(keys):
        start, end = weights(rng, keys), weights(rng, keys)
        t = rng.choice([0, a, b, a, b, a * b, (a + b) / 2, a / (1 + b), (a - b) ** 2])
        return {key: (1 - t) * start.get(key, 0) + t * end.get(key, 0) for key in start | end}

    mdp = MDP.from_function(states, range(2), lambda *_: row(states), parameters=SQUARE)
    commands = [*product(states, range(1, horizon + 1), states)]
    names = ["policy", "counts", "update", "marginal", "action_value"]
    rule = f"{rng.choice(names)}*{random_rule(rng, names, 1)}".replace("alpha", "b")
    return rng, Recursion(
        Task(mdp, horizon, None, row(commands)),
        rng.choice(SEGMENTS),
        rng.choice([0, 0, 0, "a/2"]),
        {x: row(range(2)) for x in commands} if rng.random() < 0.3 else None,
        rule=rng.choice(["counts", "counts", rule]),
    )


def random_quantity(rng, run):
    n, command = rng.randint(1, 3 - run.task.horizon), (rng.randrange(2), 1, rng.randrange(2))
    return rng.choice(
        [
            run.objective(n),
            run.objective(n) - run.objective(n - 1),
            run.policy(n, *command, 0),
            run.policy(n, *command, 0) - run.policy(n - 1, *command, 1),
            run.optimal_value(*command) - run.value(n, *command),
            run.numerator(n, *command, 0) * run.policy(n, *command, 1),
        ]
    )


def naive(quantity, point):
    values = {name: to_function(x) for name, x in point.items()}
    return Expression([quantity.node]).evaluate(in_fractions(values))[0]


def check_random_relations(seed):
    """The bounds are the extremes on the grid, and those inside it, so many barely hold or fail."""
    rng, run = random_run(seed)
    quantity, verdicts = random_quantity(rng, run), []
    try:
        found = [(point, naive(quantity, point)) for point in GRID]
    except ZeroDivisionError:
        with pytest.raises(InputError):
            prove(quantity + a + b >= -5)
        return verdicts
    inner = [x for point, x in found if not {"0", "1"} & set(point.values())]
    every = [x for _, x in found]
    tests = {">=": Fraction.__ge__, ">": Fraction.__gt__, "<=": Fraction.__le__}
    tests |= {"!=": Fraction.__ne__, "==": Fraction.__eq__}
    for symbol, bound in [
        (">=", min(every)),
        (">=", min(inner)),
        (">", min(inner) - Fraction(1, 20)),
        ("<=", max(every)),
        (rng.choice(["==", "!="]), rng.choice(every)),
        (rng.choice([">", "=="]), Fraction(0)),
    ]:
        relation = getattr(quantity + 0 * Quantity.of(a + b), tests[symbol].__name__)(bound)
        premise = rng.choice([None, None, None, "a <= b", "a*b == 0", "a + b > 1"])
        evidence = prove(relation, premises=premise or (), budget=0.2)
        verdicts.append(evidence.verdict)
        for point, value in found if evidence.verdict is PROVED else ():
            x, y = map(Fraction, point.values())
            met = {None: True, "a <= b": x <= y, "a*b == 0": x * y == 0, "a + b > 1": x + y > 1}
            assert tests[symbol](value, bound) or not met[premise], (seed, evidence, point)
    return verdicts


def test_nothing_that_is_proved_fails_on_the_grid(unsampled):
    verdicts = [verdict for seed in QUICK_SEEDS for verdict in check_random_relations(seed)]
    assert min(verdicts.count(PROVED), verdicts.count(REFUTED)) >= 15


def check_every_n(seed):
    rng, run = random_run(seed)
    command = rng.randrange(2), 1, rng.randrange(2)
    kind = rng.choice([run.policy, run.action_value, run.numerator])
    quantity = kind(0, *command, 0) * run.policy(0, *command, 1)
    relation = (quantity + 0 * Quantity.of(a + b) > 0).for_every_n()
    left_out = {"[0, 1]": [], "(0, 1)": ["0", "1"], "(0, 1]": ["0"]}
    on = {name: rng.choice([*left_out]) for name in "ab"}
    verdict = prove(relation, on=on).verdict
    for point in GRID if verdict is PROVED else ():
        if not any(x in left_out[on[name]] for name, x in point.items()):
            assert prove(relation, values=point).verdict is PROVED, (seed, point)
    return verdict


def test_supports_on_all_faces_agree_with_those_at_points(unsampled):
    assert {*map(check_every_n, range(8))} == {PROVED, REFUTED}


def check_continuity(seed):
    rng, run = random_run(seed)
    quantity, lattice = random_quantity(rng, run), Lattice(Box(SQUARE))
    breaks = ~FaceContinuity({}, lattice).of(Expression([quantity.node]))
    tiny, checked = Fraction(1, 10**12), 0
    for x, y in product([0, Fraction(1, 2), 1], repeat=2):
        if not breaks.meets({name: z for name, z in zip("ab", (x, y)) if z in (0, 1)}):
            near = {"a": abs(x - tiny), "b": abs(y - tiny ** rng.choice([1, 2]) / 3)}
            assert abs(naive(quantity, near) - naive(quantity, {"a": x, "b": y})) < 1e-6, seed
            checked += 1
    return checked


def test_what_is_called_continuous_has_no_jump():
    assert sum(map(check_continuity, range(30))) > 100
