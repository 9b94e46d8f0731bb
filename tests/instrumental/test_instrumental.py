"""Hidden rewards against known values, and against tables of all histories."""

import json
import random
from itertools import product

import pytest
from sympy import Matrix, Rational, oo, sqrt

from proofs_check.support import hidden, learning
from symudrl import MDP, InputError, TooLarge, Undecided, budget, load
from symudrl.cli.main import main
from symudrl.instrumental import (
    POMDP,
    STOP,
    Experiment,
    InstrumentalState,
    Learner,
    Polytope,
    decide,
    dependence,
    discounted_distance,
    distance,
    doors,
    equivalence,
    instrumental_state,
    linear_program,
    narrowest,
    perception,
    span,
    tiger,
    transfer,
)

LEFT, RIGHT = "tiger-left", "tiger-right"


def chain(length, last="1"):
    """One action; only a step from the last state can be heard."""
    rows = {k: {"go": {k + 1: {0: 1}}} for k in range(length)}
    return POMDP(rows | {length: {"go": {length: {1: last, 0: f"1 - ({last})"}}}}, [0, 1])


def with_average(model):
    """With one more state, whose rows are the mean of those of the first two."""
    table, rows = model.transitions, {}
    for state in model.states[:2]:
        for action, row in table[state].items():
            for target, seen in row.items():
                own = rows.setdefault(action, {}).setdefault(target, {})
                own |= {o: own.get(o, 0) + Rational(str(p)) / 2 for o, p in seen.items()}
    return POMDP(table | {"average": rows}, model.observations)


def sparse(seed):
    rng = random.Random(seed)
    model = hidden.pomdp(rng, rng.randint(1, 2))
    return rng, with_average(model) if seed % 3 == 0 else model


@pytest.mark.parametrize("seed", range(60))
def test_decisions_match_tables_of_all_histories(seed):
    rng, model = sparse(seed)
    depth = len(model.states) - 1
    states = [instrumental_state(model, state, depth) for state in model.states]
    table = (
        Matrix([[theta(h) for h in hidden.histories(depth)] for theta in states]).to_DM().to_field()
    )
    reward = [rng.randint(0, 2) for _ in states]
    found = decide(model, reward)
    assert len(found.histories) == table.rank()
    assert found.instrumental == (
        table.hstack(Matrix(reward).to_DM().to_field()).rank() == table.rank()
    )
    if found.instrumental:
        assert [hidden.mean(found.experiment, theta) for theta in states] == reward
        assert found.experiment.payoff_range == found.functional.range
    else:
        first, second = (instrumental_state(model, belief, depth + 1) for belief in found.beliefs)
        assert first == second
        assert found.rewards[0] > found.rewards[1]
    apart = [states[0].project(n).distance(states[1].project(n)) for n in range(depth + 1)]
    assert [distance(model, 0, 1, n) for n in range(depth + 1)] == apart
    shortest = next((n for n, value in enumerate(apart) if value), None)
    history = equivalence(model, 0, 1).history
    assert shortest == (history and len(history))


def test_a_prime_that_hides_a_column_changes_nothing(monkeypatch):
    monkeypatch.setattr(span, "PRIME_BITS", 2)
    monkeypatch.setattr(span, "_primes", lambda: iter([5, 7, 11, 13, 17, 19, 23, 29, 31, 37]))
    # Modulo 5, the first step cannot tell a from b, but the second can.
    rows = {
        "a": {"c": {0: "1/12", 1: "11/12"}},
        "b": {"d": {0: "6/12", 1: "6/12"}},
        "c": {"c": {0: 1}},
        "d": {"d": {1: 1}},
    }
    model = POMDP({state: {"go": row} for state, row in rows.items()}, [0, 1])
    assert len(equivalence(model, "a", "b").history) == 1
    two = POMDP(
        {s: {"go": {s: {0: f"{k}/12", 1: f"{12 - k}/12"}}} for s, k in [("a", 1), ("b", 6)]}, [0, 1]
    )
    assert decide(two, {"a": 1}).instrumental


def test_known_decisions():
    model = with_average(tiger())
    assert decide(model, [1, 0, "1/2"])
    found = decide(model, [1, 0, 1])
    assert found.beliefs == ({"average": 1}, {LEFT: Rational(1, 2), RIGHT: Rational(1, 2)})
    assert len(equivalence(chain(60), 0, 1).history) == 60
    assert discounted_distance(chain(2), 0, 1, "1/2") == Rational(1, 4)
    assert discounted_distance(model, "average", {LEFT: 0.5, RIGHT: 0.5}, "0.999") == 0


def test_the_values_at_which_the_answer_changes():
    found = dependence(tiger("1/2 + (2p^2 - 1)/4"))
    assert found.generic and len(found.exceptions) == 1 and sqrt(2) / 2 not in found.region
    averaged = with_average(tiger())
    model = POMDP(averaged.transitions, averaged.observations, parameters={"r": [0, 1]})
    found = dependence(model, [1, 0, "r"])
    assert (found.generic, found.exceptions, str(found.region)) == (
        False,
        [Rational(1, 2)],
        "{1/2}",
    )
    assert dependence(tiger("p"), [3, 3]).exceptions == []
    assert dependence(chain(2, "alpha*(1 - alpha)"), {0: 1}).exceptions == [0, 1]
    with pytest.raises(TypeError):
        bool(found)


@pytest.mark.parametrize("seed", range(20))
def test_dependence_agrees_with_decisions_at_points(seed):
    rng, model = sparse(seed)
    table = model.transitions
    table["0"]["a"] = {0: {"x": "alpha/2", "y": "alpha/2"}, 1: {"x": "1 - alpha"}}
    model, reward = POMDP(table, model.observations), [rng.randint(0, 2) for _ in table]
    region = dependence(model, reward).region
    for point in (Rational(k, 12) for k in range(13)):
        assert (point in region) == decide(model, reward, alpha=point).instrumental


def test_experiments_that_may_not_stop():
    update = {node: {"listen": {"hear-left": "l", "hear-right": "r"}} for node in "slr"}
    again = {"listen": "1/2", STOP: "1/2"}
    patient = Experiment(
        tiger().observations, {"s": "listen", "l": again, "r": again}, update, {"l": 1, "r": 0}, "s"
    )
    assert (patient.value(tiger(), LEFT), patient.mean_length(tiger(), LEFT)) == (
        Rational(17, 20),
        2,
    )
    assert (patient.is_terminable, patient.longest_mean_length(), patient.endless()) == (
        True,
        2,
        None,
    )
    stubborn = Experiment(
        tiger().observations, {"s": "listen", "r": "listen"}, update, {"l": 1}, "s"
    )
    assert stubborn.endless()[1] == {("s", "listen"): "hear-right", ("r", "listen"): "hear-right"}
    assert stubborn.mean_length(tiger(1)) == {LEFT: 1, RIGHT: oo}
    with pytest.raises(InputError, match="may never stop"):
        stubborn.value(tiger(1), RIGHT)
    with pytest.raises(InputError, match="no node follows listen and hear-right"):
        Experiment(
            tiger().observations, {"s": "listen"}, {"s": {"listen": {"hear-left": "s"}}}, {}, "s"
        )


@pytest.mark.parametrize("seed", range(25))
def test_the_narrowest_range_is_that_of_the_program_over_all_vertices(seed):
    rng, model = sparse(seed)
    reward = hidden.functional(rng, 2).on(model)
    experiment = narrowest(model, reward, 2)
    assert experiment.value(model) == reward
    assert experiment.longest_mean_length() <= 2
    polytope = Polytope(model.actions, model.observations, 2)
    facets, rows, limits = polytope.facets(), [], []
    for vertex in polytope.vertices():
        values = [*map(vertex, facets)]
        rows += [[*values, 0, -1], [*(-x for x in values), 1, 0]]
        limits += [0, 0]
    for state, value in reward.items():
        values = [*map(instrumental_state(model, state, 2), facets), 0, 0]
        rows += [values, [-x for x in values]]
        limits += [value, -value]
    low, high = experiment.payoff_range
    assert high - low == -linear_program([0] * len(facets) + [1, -1], rows, limits)[0]


def test_transfers():
    assert transfer(tiger(), None, with_average(tiger())).reward["average"] == Rational(1, 2)
    assert transfer(tiger(), None, with_average(tiger())).unique
    moved = transfer(tiger(), None, tiger("3/4"))
    assert moved.other_experiment.value(tiger("3/4")) == moved.other_reward != moved.reward
    with pytest.raises(InputError, match="needs an experiment of depth 2"):
        narrowest(chain(2), {0: 1}, 1)


def test_tables_that_are_no_instrumental_state():
    steps = list(product("ab", "x"))
    with pytest.raises(InputError, match="depends on a later action"):
        InstrumentalState(["a", "b"], ["x"], 1, {(steps[0],): 1, (steps[1],): "1/2"})
    with pytest.raises(InputError, match="sum to 1/2"):
        InstrumentalState(["a", "b"], ["x"], 1, {(step,): "1/2" for step in steps})


@pytest.mark.parametrize(
    "ask",
    [
        lambda: Polytope(3, 2, 3).vertices(),
        lambda: Polytope(3, 2, 10**9).vertex_count,
        lambda: Polytope(3, 2, 10).facets(),
        lambda: instrumental_state(tiger(), LEFT, 40),
        lambda: distance(hidden.pomdp(random.Random(5), 8), 0, 1, 40),
        lambda: distance(tiger(), LEFT, RIGHT, 10**9),
    ],
)
def test_exponential_requests_are_refused_with_their_size(ask):
    with pytest.raises(TooLarge, match=r"\d"):
        ask()


def test_example_1_for_any_prior():
    found = perception([load("unlearnable-plus"), load("unlearnable-minus")], ["p", "1 - p"])
    for gamma, p in product([Rational(1, 2), Rational(9, 10)], [Rational(1, 5), Rational(3, 4)]):
        at = {"gamma": gamma, "p": p}
        assert found.perceived.subs(at) == Rational(1, 2) + gamma * max(p, 1 - p) / (1 - gamma)
        assert found.limit.subs(at) == min(p, 1 - p)


def test_known_regrets():
    found = [doors().regret(gamma, length) for gamma in ("1/2", "9/10") for length in (1, 2)]
    assert found == [*map(Rational, ["5/24", "865/3936", "981/3800", "11832489/53660000"])]
    assert doors(1, [0, 1]).regret("1/2", 2) == Rational(7, 82)
    box = doors("3/4").regret("1/2", 2, digits=14)
    assert Rational("0.120847581942") <= box.lower <= box.upper <= Rational("0.120847581944")
    assert (doors("3/4").bias_span, doors("3/4").estimation_time) == (Rational(1, 2), 1)


def noisy_learner(rng):
    agent = learning.learner(rng)
    states = [*map(int, agent.states)]

    def noisy(state, action):
        return (
            hidden.law(rng, states)
            if state or action == "b"
            else dict(zip(states, [p := hidden.share(rng), 1 - p]))
        )

    hypotheses = [MDP.from_function(states, hidden.ACTIONS, noisy) for _ in range(2)]
    return Learner(hypotheses, agent.experiments, 0)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_regret_lies_within_the_bounds_from_following_the_learner_forward(seed):
    rng, gamma = random.Random(seed), learning.Fraction(1, 4)
    agent = noisy_learner(rng) if seed % 2 else learning.learner(rng)
    low, high = learning.forward_regret(agent, gamma, 2, 6 if seed % 2 else 14)
    found = agent.regret(gamma, 2, digits=4)
    assert getattr(found, "lower", found) <= high and low <= getattr(found, "upper", found)


def test_a_regret_out_of_reach_is_undecided():
    with budget(0.01), pytest.raises((Undecided, TooLarge)):
        noisy_learner(random.Random(3)).regret("0.999", 2, digits=12)


def test_a_trap_has_no_finite_bias_span():
    stuck = MDP({"L": {"w": {"L": 1}}, "R": {"w": {"R": 1}}})
    agent = Learner([stuck], doors().experiments, "L")
    assert agent.bias_span == oo
    with pytest.raises(InputError, match="needs 0 < τ"):
        agent.compare("0.9")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("instrumental tiger --reward tiger-left=1", {"instrumental": True}),
        ("instrumental unlearnable-plus", {"instrumental": False, "rewards": ["1/2", "0"]}),
        ("instrumental tiger-p", {"instrumental": True, "exceptions": ["1/2"]}),
        ("instrumental tiger-p --set p=0.5", {"instrumental": False}),
        ("distance tiger tiger-left tiger-right --depth 1", {"value": "7/10", "equivalent": False}),
        (
            "distance tiger tiger-left tiger-left=1/2,tiger-right=1/2 --discount 1/2",
            {"value": "7/40"},
        ),
        ("distance unlearnable-plus s- s+ --depth 1000000", {"value": "0", "equivalent": True}),
    ],
)
def test_the_commands(capsys, line, expected):
    assert main([*line.split(), "--json"]) == 0
    assert expected.items() <= json.loads(capsys.readouterr().out).items()
    assert main(line.split()) == 0


def test_a_total_counts_steps_and_not_the_starts_of_episodes():
    agent = doors()
    assert agent.total(lambda moment: 1, "1/2", 1) == 2
    assert str(agent.total(lambda m: agent.rewards[m.truth][m.state], "1/2", 1)) == "13/12"
