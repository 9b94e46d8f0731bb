"""Whatever labels a POMDP is given, the answers about it hold their text."""

import json

import pytest
from sympy import Rational

from symudrl import MDP, InputError, save
from symudrl.cli.main import main
from symudrl.instrumental import (
    POMDP,
    STOP,
    Experiment,
    Functional,
    InstrumentalState,
    Learner,
    Polytope,
    decide,
    equivalence,
    instrumental_state,
    mixture,
    narrowest,
    perception,
    transfer,
)

SPELLINGS = [(0, 1), ((0, 1), (1, 0))]
each_spelling = pytest.mark.parametrize("labels", SPELLINGS)


def texts(labels):
    return tuple(",".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in labels)


def sensor(a, b):
    """The states and observations are a and b, and the one action is a."""
    rows = {a: {a: {a: {a: "3/4", b: "1/4"}}}, b: {a: {b: {a: "1/4", b: "3/4"}}}}
    return POMDP(rows, [a, b], {a: 1}, a)


def probe(a, b):
    return Experiment([a, b], {a: a}, {a: {a: {a: b, None: "no"}}}, {b: 1, "no": 0}, a)


def learner(one, other):
    """The second hypothesis is spelled with the `other` labels."""
    rooms = [
        MDP({s: {a: {(s if stays else b if s == a else a): 1}, b: {b: 1}} for s in (a, b)})
        for stays, (a, b) in [(True, one), (False, other)]
    ]
    return Learner(rooms, probe(*other), one[0])


def answers(labels):
    a, b = labels
    model, agent = sensor(a, b), learner(labels, labels)
    theta, found = instrumental_state(model, a, 1), decide(model)
    endless = Experiment(labels, {a: a}, {a: {a: {None: a}}}, {}, a)
    given = []
    agent.total(lambda moment: given.append((moment.state, moment.action)) or 0, "1/2", 1)
    assert {label for pair in given for label in pair} <= set(labels)
    given = [texts(pair) for pair in given]
    return [
        (theta.domain, theta.next_observation([], a), theta.law(lambda h: given.append(h) or a)),
        InstrumentalState([a], labels, 1, {((a, b),): 1}).domain,
        Polytope([a], labels, 1).facets(),
        (found.histories, found.coefficients, found.reward, found.experiment.tables()),
        (equivalence(model, a, b), transfer(model, None, model).determined),
        Functional([a], labels, {((a, b),): 1}).coefficients,
        (probe(a, b).tables(), probe(a, b).policy(), probe(a, b).value(model), endless.endless()),
        (narrowest(model, None, 1).tables(), mixture([(1, probe(a, b))]).tables()),
        (agent.states, agent.actions, agent.start, agent.rewards, agent.experiments),
        (agent.optimal_policies("1/2"), agent.optimal_values("1/2"), given),
    ]


@each_spelling
def test_answers_are_those_for_the_text_of_the_labels(labels):
    assert [*map(repr, answers(labels))] == [*map(repr, answers(texts(labels)))]


@each_spelling
def test_labels_are_compared_by_their_text(labels):
    (a, b), (x, y) = labels, texts(labels)
    model, spelled = sensor(a, b), sensor(x, y)
    assert instrumental_state(model, x, 2) == instrumental_state(spelled, a, 2)
    assert Functional([a], labels, {((a, b),): 4}).on(spelled) == {a: 1, b: 3}
    assert probe(x, y).value(model, a) == probe(a, b).value(spelled, x) == Rational(3, 4)
    assert probe(x, y).policy([(a, b)]) == {STOP: 1}
    assert mixture([("1/2", probe(a, b)), ("1/2", probe(x, y))]).value(model, b) == Rational(1, 4)
    assert transfer(model, None, spelled).reward == {x: 1, y: 0}
    assert learner(labels, (x, y)).regret("1/2", 1) == learner((x, y), (x, y)).regret("1/2", 1)
    blind = [POMDP({s: {s: {s: {s: 1}}}}, [s], {s: 1}, s) for s in (a, x)]
    assert perception(blind, ["1/2", "1/2"]).gap == 0


@each_spelling
def test_json_holds_text(labels, tmp_path, capsys):
    x, y = texts(labels)
    save(sensor(*labels), path := tmp_path / "sensor.json")
    main(["instrumental", str(path), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["histories"] == [[], [[x, x]]]
    assert found["experiment"]["update"] == {"0": {x: {x: "1", y: "2"}}}
    main(["distance", str(path), x, y, "--json"])
    assert json.loads(capsys.readouterr().out)["history"] == [[x, x]]


def test_a_list_names_what_the_tuple_does():
    a, b = SPELLINGS[1]
    own = Experiment([a, b], {a: [*a]}, {a: {a: {None: [*b]}}}, {b: 1}, [*a])
    assert own.policy() == {"0,1": 1}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda: Experiment([0], {0: 0}, {0: {0: {0: 1}, "0": {0: 0}}}, {1: 1}, 0),
            "the action '0' is listed twice",
        ),
        (lambda: probe(0, 1).policy([0]), r"a history is a list of \(action, observation\)"),
        (lambda: mixture([probe(0, 1)]), r"a mixture is a list of \(weight, experiment\)"),
        (lambda: mixture([(1, "probe")]), "expected an Experiment"),
        (lambda: perception(["tiger"], [1]), "expected a POMDP"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
