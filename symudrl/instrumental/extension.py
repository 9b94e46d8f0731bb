"""Extending a reward from one POMDP to all environments: how narrowly, and whether uniquely.

The first is a linear program, as are the paper's other duality arguments.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from symudrl.errors import InputError
from symudrl.instrumental.decision import Decision, decision_on
from symudrl.instrumental.distances import Differences
from symudrl.instrumental.experiments import Experiment, mixture
from symudrl.instrumental.functionals import Functional
from symudrl.instrumental.operators import Operators, operators_at, require_pomdp
from symudrl.instrumental.span import Span
from symudrl.models.labels import ByLabel
from symudrl.models.pomdp import POMDP
from symudrl.numbers.assignments import Given
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.results.conversion import to_sympy
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import metered, require_within
from symudrl.solver.linear_programs import dot, maximise

MOST_TESTS = 400


def _instrumental(operators: Operators[fmpq], reward: object) -> Decision:
    decision = decision_on(operators, reward)
    if not decision.instrumental:
        raise InputError("the reward is not instrumental, so no experiment has it as its mean")
    return decision


def narrowest(
    model: POMDP, reward: object, depth: object, values: Given = None, **named: object
) -> Experiment:
    """The `Experiment` of at most `depth` steps for a reward whose payoffs have the least range.

    The other arguments are those of `decide`. The reward must be instrumental within that depth.

    >>> from symudrl.instrumental import narrowest
    >>> narrowest(load("tiger"), {"tiger-left": 1}, 1).payoff_range
    (-3/14, 17/14)
    """
    # By duality the width is the greatest w·R over differences w with d_tv(w) ≤ 1. Tests that pay 0
    # or 1 are added as constraints until the best w has no better test; the experiment mixes them.
    with metered():
        operators, steps = operators_at(model, values, named), to_count(depth, "the depth")
        decision = _instrumental(operators, reward)
        span, column = decision.span, decision.column
        if (needed := decision.functional.depth) > steps:
            raise InputError(f"the reward needs an experiment of depth {needed}, not {steps}")
        alphabet, ones = operators.alphabet, [fmpq(1)] * operators.size
        events = [
            Functional.of_words(alphabet, {word: fmpq(1)}).experiment()
            for word in span.words
            if len(word) <= steps
        ]
        tests = [test for event in events for test in (event, event.rescaled(-1, 1))]
        means = [test.controller.column(operators) for test in tests]
        while True:
            rows = [ones, [-x for x in ones], *means]
            gap, (above, below, *weights) = maximise(
                column, rows, [fmpq(0)] * 2 + [fmpq(1)] * len(means)
            )
            differences = Differences(span, {state: x for state, x in enumerate(gap) if x})
            differences.reach(steps, to_the_end=True)
            if differences.distance <= 1:
                break
            require_within(len(tests) + 1, MOST_TESTS, "or more tests")
            tests.append(differences.test())
            means.append(tests[-1].controller.column(operators))
        width = sum(weights, fmpq(0))
        parts = [(weight / width, test) for weight, test in zip(weights, tests) if weight]
        experiment = mixture(parts or [(fmpq(1), tests[0])]).rescaled(width, above - below)
        if experiment.controller.column(operators) != column:
            raise RuntimeError("an experiment fails its own check; please report this bug")
        return experiment


@dataclass(frozen=True)
class Transfer:
    """A reward carried over to another POMDP, and whether there is only one way to do so.

    `reward` is what `experiment` gives the target's states. If it is not `unique`,
    `other_experiment` agrees with it on the source and gives `other_reward` on the target.
    `determined` lists the states on which all such experiments agree.
    """

    reward: ByLabel[ExactRational]
    experiment: Experiment
    unique: bool
    determined: list[str]
    other_reward: ByLabel[ExactRational] | None = None
    other_experiment: Experiment | None = None


def _side_by_side(source: POMDP, target: POMDP) -> POMDP:
    table = {
        (k, state): {a: {(k, t): seen for t, seen in row.items()} for a, row in rows.items()}
        for k, model in enumerate([source, target])
        for state, rows in model.transitions.items()
    }
    return POMDP(table, source.observations)


def transfer(source: POMDP, reward: object, target: POMDP) -> Transfer:
    """Carry an instrumental `reward` on the POMDP `source` over to the states of `target`.

    The two have the same actions and observations, and no free parameter. Gives a `Transfer`.

    >>> from symudrl.instrumental import tiger, transfer
    >>> moved = transfer(tiger(), {"tiger-left": 1}, tiger("3/4"))
    >>> moved.unique, moved.reward
    (False, {'tiger-left': 6/7, 'tiger-right': 1/7})
    """
    for model in source, target:
        if names := require_pomdp(model).names:
            raise InputError(
                f'fix the parameters first, as in model.substitute({min(names)}="1/10")'
            )
    with metered():
        operators = operators_at(source)
        operators.alphabet.require_like(operators_at(target).alphabet)
        decision = _instrumental(operators, reward)
        functional, size = decision.functional, operators.size
        joint = Span(operators_at(_side_by_side(source, target)))
        # The affine functions that vanish on the source are the freedom that is left.
        whole = fmpq_mat([*zip(*joint.columns)])
        kernel, nullity = fmpq_mat(whole.tolist()[:size]).numer_denom()[0].nullspace()
        effects = [row[:nullity] for row in (whole * kernel).tolist()[size:]]
        determined = [state for state, row in zip(target.states.texts, effects) if not any(row)]
        fields = functional.on(target), functional.experiment(), not nullity, determined
        if not nullity:
            return Transfer(*fields)
        scale = max(abs(row[0]) for row in effects) * 10
        weights = dict(functional.weights)
        for k, word in enumerate(joint.words):
            weights[word] = weights.get(word, 0) + kernel[k, 0] / scale
        other = Functional.of_words(operators.alphabet, weights)
        return Transfer(*fields, other.on(target), other.experiment())


def linear_program(
    objective: Sequence[object], rows: Sequence[Sequence[object]], limits: Sequence[object]
) -> tuple[ExactRational, list[ExactRational]]:
    """The greatest `objective` · x with `rows` · x ≤ `limits`, and an x that attains it.

    The entries of x may have any sign. The answer is exact, and rechecked by duality.

    >>> from symudrl.instrumental import linear_program
    >>> linear_program([1, 1], [[2, 0], [0, 3]], [1, 1])
    (5/6, [1/2, 1/3])
    """
    costs, *table, bounds = ([*map(to_rational, row)] for row in (objective, *rows, limits))
    if not table:
        raise InputError("a linear program needs at least one row")
    if len(bounds) != len(table) or any(len(row) != len(costs) for row in table):
        raise InputError("each row needs a limit, and as many entries as the objective")
    point, _ = maximise(costs, table, bounds)
    return to_sympy(dot(costs, point)), [*map(to_sympy, point)]
