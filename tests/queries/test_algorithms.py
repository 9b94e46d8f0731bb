"""The named algorithms, against the enumerator and against episodes that are listed here."""

import random
from collections import Counter
from fractions import Fraction

import pytest
from random_tasks import everything, random_run, together, weights

from symudrl import (
    Environment,
    InputError,
    Recursion,
    TooLarge,
    bounds,
    gcsl,
    load,
    odt,
    offline,
    prove,
    random_policy,
    rwr,
)
from symudrl.evaluation import recheck
from symudrl.evaluation.requests import At
from symudrl.numbers.parsing import to_function

ACTIONS = range(2)


def assert_enumerated(quantities):
    expression = together(quantities)
    values = {"alpha": to_function("1/3")} if "alpha" in expression.box else {}
    expected = expression.evaluate(recheck.in_fractions(values))
    assert [*map(recheck.fraction, At([values]).answer(expression).values)] == expected


def outcomes(seed, rewards=(-1, 0, 2)):
    rng = random.Random(seed)
    pairs = [(t, r) for t in ("a", "b", "end") for r in rewards]
    return {
        s: {a: [(p, *pair) for pair, p in weights(rng, pairs).items()] for a in ACTIONS}
        for s in "ab"
    }


def episodes(table, policy, horizon, state="a", total=0):
    """Each as its steps (state, reward so far, horizon, action), its return and its probability."""
    if not horizon or state == "end":
        yield (), total, 1
        return
    for action, chosen in enumerate(policy(state, total, horizon)):
        for p, target, reward in table[state][action]:
            for steps, final, q in episodes(table, policy, horizon - 1, target, total + reward):
                yield ((state, total, horizon, action), *steps), final, chosen * p * q


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "algorithm",
    [
        gcsl,
        lambda task: gcsl(task, ignore_horizon=True, epsilon="1/5"),
        lambda task: Recursion(task, "trailing", ignore_horizon=True),
        lambda task: Recursion(task, "diagonal", ignore_horizon=True),
        lambda task: odt(task, 2, initial=random_policy(task, 0)),
        rwr,
        lambda task: offline(task, random_policy(task, 1), context=2).run,
    ],
)
def test_each_algorithm_matches_the_enumerator(algorithm, seed):
    assert_enumerated(everything(algorithm(random_run(seed).task), 2))


def test_gcsl_fixes_the_horizon_and_may_ignore_it():
    run = gcsl(load("cycle"), ignore_horizon=True)
    assert {command.horizon for command in run.task.commands} == {8}
    assert len(set(run.policy(1, 0, None, 1, 0).at(alpha="1/10").values())) == 1
    assert len(set(gcsl(load("cycle")).policy(1, 0, None, 1, 0).at(alpha="1/10").values())) > 1
    assert "sees the horizon" in bounds(run, alpha="1e-9")[27].failed_premise
    refuted = prove(run.objective(1) == 1, alpha=0)
    assert refuted.witness.options() == "--segments all --epsilon 0 --ignore-horizon --set alpha=0"


def test_odt_is_example_6():
    grid = load("grid").replace(goals=lambda cell: int(cell == (0, 2)), commands=[((2, 2), 4, 1)])
    assert odt(grid, 3).task == load("odt-grid")


@pytest.mark.parametrize("seed", range(15))
def test_offline_training_on_returns(seed):
    table, behaviour = outcomes(seed), [Fraction(1, 4), Fraction(3, 4)]
    counts = Counter()
    for steps, final, p in episodes(table, lambda *_: behaviour, 3):
        for step in steps:
            counts[*step, final] += p
    trained = offline(
        Environment(table, "a", ["end"]).task(3, returns="all"), dict(enumerate(behaviour))
    )
    found = trained.expected_return().at()
    assert {*map(int, found)} == {key[-1] for key in counts}
    for target in map(int, found):

        def fitted(*seen, target=target):
            row = [counts[*seen, action, target] for action in ACTIONS]
            return [x / sum(row) for x in row] if sum(row) else [Fraction(1, 2)] * 2

        assert found[target] == sum(final * p for _, final, p in episodes(table, fitted, 3))
    assert_enumerated(trained.run.expected_return(2).values())


@pytest.mark.parametrize("seed", range(8))
def test_regression_weights_by_the_discounted_return(seed):
    table, gamma = outcomes(seed, (1, 3)), Fraction(2, 3)

    def q(state, action, horizon):
        def after(t):
            return (
                sum(q(t, a, horizon - 1) for a in ACTIONS) / 2 if horizon > 1 and t != "end" else 0
            )

        return sum(p * (reward + gamma * after(t)) for p, t, reward in table[state][action])

    run = rwr(Environment(table, "a", ["end"]).task(3, discount=gamma))
    assert run.policy(1, "a", 3, "reward", 0).at() == q("a", 0, 3) / (q("a", 0, 3) + q("a", 1, 3))


def test_returns_are_numbers_however_they_are_spelled():
    trained = offline(load("gamble"))
    assert [trained.expected_return(x).at() for x in (1, 1.0, "2/2")] == [Fraction(-1, 6)] * 3
    with pytest.raises(InputError, match="the return 4 cannot occur; the nearest is 5"):
        trained.expected_return(4)
    with pytest.raises(InputError, match="never commanded"):
        trained.expected_return(0)
    with pytest.raises(InputError, match="not returns"):
        Recursion(load("bandit")).expected_return(1)
    with pytest.raises(InputError, match="build the task again"):
        load("gamble").replace(horizon=2)


def test_too_many_returns_are_refused():
    counter = Environment({0: {0: [("1/2", 0, 1), ("1/2", 0, 0)]}}, 0)
    for horizon in 300, 10**4, 10**9:
        with pytest.raises(TooLarge):
            counter.task(horizon, returns="all")


def test_rewards_may_be_fractions():
    task = Environment({0: {0: [("1/2", 0, "1/3"), ("1/2", 0, -0.5)]}}, 0).task(2, returns=["-1/6"])
    assert Recursion(task).objective(0).at() == Fraction(1, 2)
    assert Recursion(task).expected_return(0, "-1/6").at() == Fraction(-1, 6)
