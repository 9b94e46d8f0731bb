"""Rules, views and each state's own actions: known values, errors, and the naive implementation."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq
from random_tasks import everything, optimal, random_algorithm, together
from sympy import Rational

from symudrl import (
    MDP,
    Environment,
    InputError,
    Recursion,
    Task,
    TooLarge,
    Undecided,
    Verdict,
    alpha,
    bounds,
    certify,
    continuity,
    from_arrays,
    load,
    odt,
    offline,
    oo,
    prove,
    random_policy,
    save,
    with_history,
    with_noise,
)
from symudrl.evaluation import recheck
from symudrl.evaluation.evaluators import supports
from symudrl.evaluation.exclusions import exclusions
from symudrl.evaluation.limits import Limit, Series
from symudrl.evaluation.requests import At, Enclose, Formula
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.problem import Problem
from symudrl.numbers.box import Box
from symudrl.numbers.parsing import to_function
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.signs import value_at
from symudrl.numbers.systems.supports import Support
from symudrl.udrl.rules import read_rule

KNOWN = {
    "counts": ("9/19", "7/16", "0.714729220755891812683"),
    "(policy + update)/2": ("73/186", "8/21", "0.714727392468305712517"),
    "counts**2": ("579/1160", "297/610", "0.828893311647079638833"),
    "policy*counts/marginal": ("9/20", "9/20", "0.843379469998470538899"),
    "policy*action_value": ("9/20", "9/20", "0.833395831091554965084"),
}


def is_near(box, decimal):
    return abs(box.lower - Rational(decimal)) < Rational(1, 10 ** (len(decimal) - 2))


@pytest.mark.parametrize("rule", KNOWN)
def test_known_values(rule):
    limit, value, digits = KNOWN[rule]
    run = Recursion(load("boundary-a"), rule=rule)
    assert (run.objective(2).limit(), run.objective(2).at(alpha=0)) == (
        Rational(limit),
        Rational(value),
    )
    assert continuity(run, 2).jumps == (limit != value)
    assert is_near(run.on(load("cycle")).objective(20).enclose(alpha="1/10", digits=25), digits)


def test_a_sharpened_orbit_keeps_its_digits():
    run = Recursion(load("cycle"), rule="counts**2")
    assert is_near(run.objective(400).enclose(alpha="1/10", digits=25), "0.828895193490325512602")
    assert is_near(certify(run, alpha="1/10").objective, "0.828895193490325512602")


def test_damping_keeps_the_limit():
    run = Recursion(load("cycle"), rule="(1 - eta)*policy + eta*update")
    box = run.objective(oo).enclose(alpha="1/10", eta="1/2", digits=25)
    assert is_near(box, "0.714729222635780966026")
    assert run.objective(1).excluded_points(alpha="1/10") == [0, 1]


def naive(expression, point):
    values = {"alpha": to_function(point)}
    return [
        fmpq(x.numerator, x.denominator) for x in expression.evaluate(recheck.in_fractions(values))
    ]


def defined(expression, point):
    """The naive values, or None if both implementations find a positive weight over 0."""
    try:
        return naive(expression, point)
    except ZeroDivisionError:
        with pytest.raises(InputError, match="divides a positive weight by 0"):
            At([{"alpha": point}]).answer(expression)
        return None


@pytest.mark.parametrize("seed", range(120))
def test_fractions_balls_and_supports(seed):
    run, point = random_algorithm(seed), ["0", "1/3", "1/2", "1"][seed % 4]
    expression = together([x for n in range(3) for x in everything(run, n)] + optimal(run))
    if (expected := defined(expression, point)) is None:
        return
    assert At([{"alpha": point}]).answer(expression).values == expected
    boxes = Enclose([{"alpha": point}], 25).answer(expression).values
    assert all(x in box for x, box in zip(expected, boxes, strict=True))
    zeros = expression.evaluate(supports({"alpha": to_function(point)}))
    assert [x is Support.ZERO for x in zeros] == [x == 0 for x in expected]


def small(seed, n=2):
    run = random_algorithm(seed, longest=2, depth=1)
    expression = together([run.objective(1), *run.policy(n).values()])
    return run, expression, defined(expression, "1/3")


@pytest.mark.parametrize("seed", range(200, 240))
def test_formulas(seed):
    _, expression, expected = small(seed)
    if expected is not None:
        formulas, excluded = (
            Formula([]).answer(expression).values,
            exclusions(expression, []).points,
        )
        for point in "0", "1/3", "1/2", "1":
            if Algebraic.of(fmpq(point)) not in excluded:
                values = [value_at(x.pieces[0], {"alpha": fmpq(point)}) for x in formulas]
                assert values == naive(expression, point)


@pytest.mark.parametrize("seed", range(300, 330))
def test_leading_terms_and_germs(seed):
    _, expression, at_a_third = small(seed, 1 + seed % 2)
    if at_a_third is not None:
        limits = Limit([]).answer(expression).values
        if seed % 2 == 0:
            expected = recheck.limit(expression, Limit([]).path(expression))
            assert [*map(recheck.fraction, limits)] == expected
        boxes = Limit([], digits=20).answer(expression).values
        assert all(x in box for x, box in zip(limits, boxes, strict=True))
        found = Series([], order=2).answer(expression).values
        for series, formula, limit in zip(found, Formula([]).answer(expression).values, limits):
            tiny, terms = fmpq(1, 10**30), series.coefficients
            rest = value_at(formula.pieces[0], {"alpha": tiny}) - terms[0] - terms[1] * tiny
            assert terms[0] == limit and abs(rest) < fmpq(1, 10**45)


@pytest.mark.parametrize("seed", range(400, 412))
def test_algebraic_numbers(seed):
    run, _, expected = small(seed, 1)
    if expected is not None:
        gap = 2 * alpha**2 - 1
        root = sympy.sqrt(2) / 2
        vanishing = run.on(run.task, epsilon=gap**2, initial=run.algorithm.initial.given())
        J = vanishing.objective(1)
        there = J.formula().subs(alpha, root)
        assert (root in (J > "1/2").where()) == bool(sympy.simplify(there) > Rational(1, 2))


@pytest.mark.parametrize("seed", range(500, 560))
def test_the_recorded_step(seed):
    run, point = random_algorithm(seed, depth=1), {"alpha": to_function("1/3")}
    if defined(together([run.objective(3)]), "1/3") is None:
        return
    try:
        reduction = Reduction(Problem(run.algorithm, point, merged=False))
    except Undecided as refusal:
        assert "recur with the period" in str(refusal)
        return
    if reduction.start < 4:
        found = reduction.policy(reduction.step(reduction.entry(fmpq), fmpq), fmpq)
        reference = recheck.in_fractions(point).reference(run.iterates)
        for command, row in found.items():
            expected = reference.policy(reduction.start + 1, command)
            own = run.task.mdp.available[command[0]]
            assert [*map(recheck.fraction, row)] == [expected[action] for action in own]


@pytest.mark.parametrize("seed", range(600, 630))
def test_the_long_run_holds_a_late_iterate(seed):
    run = random_algorithm(seed, longest=2, depth=1)
    run = run.on(run.task, epsilon="1/5", initial=run.algorithm.initial.given())
    if defined(together([run.objective(2)]), "1/3") is not None:
        box = run.objective(oo).accumulation(alpha="1/3", budget=0.1)
        late = run.objective(150).enclose(alpha="1/3")
        assert box.lower - Rational(1, 1000) <= late.lower <= box.upper + Rational(1, 1000)


@pytest.mark.parametrize("seed", range(200))
def test_a_rule_reads_back_from_its_text(seed):
    rule = random_algorithm(seed, depth=3).algorithm.rule
    assert read_rule(str(rule), Box())[0] == pickle.loads(pickle.dumps(rule)) == rule


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("counts - policy", "at column 8: rows cannot be subtracted"),
        ("-counts", "at column 1: rows cannot be subtracted"),
        ("(1 - 2*eta)*policy", "at column 12: 1 - 2\\*eta is negative at eta = 1"),
        ("counts**0.5", "at column 7: the exponent 1/2 is not a whole number"),
        ("counts**policy", "the exponent policy is not"),
        ("policy*count", "at column 8: unknown name 'count'; did you mean counts"),
        ("policy*Q", "did you mean action_value"),
        ("policy*q", "did you mean action_value"),
        ("policy*numerator/denominator", "did you mean counts"),
        ("log(counts)", "at column 1: log\\(…\\) is a function call"),
        ("__import__('os')", "is a function call"),
        ("(counts + 1", "at column 12: the expression ends too soon"),
        ("counts/0", "at column 7: division by zero"),
        ("eta", "uses none of"),
        ("", "ends too soon"),
        (len, "a function cannot be printed"),
    ],
)
def test_a_bad_rule_names_its_place(rule, message):
    with pytest.raises(InputError, match=f"^rule: .*{message}"):
        Recursion(load("bandit"), rule=rule)


@pytest.mark.parametrize("rule", ["(counts**100)**100", "counts" + "+counts" * 1000])
def test_a_huge_rule_is_refused(rule):
    with pytest.raises(TooLarge):
        Recursion(load("bandit"), rule=rule)


def test_other_spellings_of_a_rule():
    policy, update = sympy.symbols("policy update")
    spellings = [0.5 * policy + update / 2, " Policy/2+UPDATE × 0.5", "(policy + update)/sum(1)"]
    found = {Recursion(load("bandit"), rule=x).objective(2).formula() for x in spellings}
    assert len(found) == 1
    assert (
        Recursion(load("bandit"), rule="(Counts)").settings()
        == Recursion(load("bandit")).settings()
    )


def test_a_positive_weight_over_zero_names_the_command():
    J = Recursion(load("boundary-a"), rule="policy/counts").objective(1)
    for ask in J.at, J.enclose:
        with pytest.raises(InputError, match="by 0 at state 0, horizon 1, goal 0, action 1"):
            ask(alpha=0)


def test_what_differs_within_a_pool_is_refused():
    task = load("cycle")
    with pytest.raises(InputError, match="differ between the commands"):
        Recursion(task, rule="policy*action_value", ignore_horizon=True)
    with pytest.raises(InputError, match="π_0 tells state 0, horizon 1, goal 0 from"):
        Recursion(task, initial=random_policy(task, 0), rule="policy*counts", ignore_horizon=True)


def test_theorems_about_eudrl_refuse_other_rules():
    run = Recursion(load("bandit"), "diagonal", rule="counts**2")
    assert {x.failed_premise for x in bounds(run, alpha="1/100").values()} == {
        "eUDRL's own update, and no other rule"
    }
    assert certify(run, alpha="1/10").method == "contraction"


def test_zeros_are_followed_at_commands_that_cannot_occur():
    """Success spreads back one step with each iteration, long after what occurs has settled."""
    table = {s: {"go": {s + 1: 1}, "quit": {"lost": 1}} for s in range(4)}
    task = Task(MDP(table, [4, "lost"]), 4, commands=[("lost", 1, 4)], initial={"quit": 1})
    run = Recursion(task, rule="action_value")
    quitting = run.policy(0, 0, 4, 4, "quit")
    assert prove((quitting > 0).for_every_n()).verdict is Verdict.REFUTED


def rooms():
    hall = {"north": {"cell": "1 - alpha", "hall": "alpha"}, "east": {"hall": 1}}
    return Task(MDP({"hall": hall, "cell": {"wait": {"cell": 1}}}), 2)


def test_nothing_revives_an_action_that_a_state_lacks(tmp_path):
    save(rooms(), tmp_path / "rooms.toml")
    assert load(tmp_path / "rooms.toml") == rooms()
    for task in (
        rooms(),
        with_noise(rooms(), parameter="b").substitute(b="1/2"),
        with_history(rooms(), 2),
    ):
        run = Recursion(task, epsilon="1/10", initial=random_policy(task, 0))
        for n in 0, 1, oo:
            assert run.policy(n, "cell", 2, "hall", "wait").enclose(alpha=0).lower > 0.999
            assert run.policy(n, "hall", 1, "cell", "wait").enclose(alpha=0).upper == 0
    assert Recursion(rooms()).objective(0).at(alpha=0) == Rational(1, 2)


def test_an_action_that_a_state_lacks_has_no_value():
    run = Recursion(rooms())
    with pytest.raises(InputError, match="the state cell lacks the action north; it has wait"):
        run.action_value(0, "cell", 1, "cell", "north")
    with pytest.raises(InputError, match="lacks the action north"):
        Recursion(rooms(), initial={"north": 1})
    assert "cell   -             -            1" in str(
        run.action_value(0, None, 1, "cell").at(alpha=0)
    )
    assert run.optimal_actions("cell", 1, "hall", alpha=0) == ("wait",)
    assert bounds(run, alpha="1/100")[27].failed_premise == "every action in every state"


def test_a_mask_keeps_the_order_of_the_actions():
    kernel = np.array([[[0, 0], [0, 1]], [[1, 0], [0, 1]]])
    mask = np.array([[False, True], [True, True]])
    task = from_arrays(kernel, axes="state action next", available=mask, start=0, horizon=1, goal=1)
    assert (task.actions, task.mdp.actions_of(0)) == ((0, 1), (1,))
    assert Recursion(task).objective(0).at() == 1


def test_the_return_to_go_pools_what_the_reward_so_far_tells_apart():
    rows = {"s": {"a": [(1, "s", 1)], "b": [(1, "s", 0)]}}
    task = Environment(rows, "s").task(2, returns=[1])
    run = odt(task, return_to_go=True, initial=lambda s, h, g: {"a": "1/4", "b": "3/4"})
    # From ("s", 1), the target 1 is a return to go of 0, as the target 0 is from ("s", 0).
    assert run.numerator(0, ("s", 1), 1, 1, "b").at() == Fraction(3, 4)
    assert run.on(task, return_to_go=False).numerator(0, ("s", 1), 1, 1, "b").at() == Fraction(1, 4)
    assert offline(task, return_to_go=True).objective().at() == 1
    with pytest.raises(InputError, match="the goals are not returns"):
        Recursion(load("bandit"), return_to_go=True)


def test_values_that_depend_on_the_reward_so_far_are_refused_in_a_pool():
    rows = {("s", 0): {"a": {("e", 1): 1}}, ("s", 1): {"a": {("e", 1): 1}}}
    task = Task(MDP(rows, [("e", 1)]), 1, lambda state: state[1], returns=True)
    with pytest.raises(InputError, match="differ between the commands"):
        Recursion(task, return_to_go=True, rule="policy*action_value")


def test_a_float_of_an_enclosure_stays_within_floats():
    box = Recursion(load("bandit")).objective(0).enclose(alpha=0)
    assert round(box, 10**8) == 0.5
    with pytest.raises(InputError, match="too large for a float"):
        float(box * 10**400)
