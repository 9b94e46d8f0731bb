"""Random classes of MDPs, and Theorem 2's learner followed forward in time."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from proofs_check.support.hidden import ACTIONS, law, share
from proofs_check.support.notation import number
from symudrl import MDP
from symudrl.instrumental import STOP, Experiment, Learner


def learner(rng: random.Random) -> Learner:
    """Deterministic hypotheses, so that posteriors are few; experiments of 1 or 2 steps."""
    states = range(rng.randint(2, 3))
    hypotheses = [
        MDP.from_function(states, ACTIONS, lambda s, a: {rng.choice(states): 1}) for _ in range(3)
    ]
    rows = {"first": law(rng, ACTIONS), "second": law(rng, [*ACTIONS, STOP])}
    after = {"first": {None: "second", 0: 0}, "second": {state: state for state in states}}
    update = {node: dict.fromkeys(ACTIONS, row) for node, row in after.items()}
    payoff = {node: share(rng) for node in ["second", *states]}
    weights = [rng.randint(1, 3) for _ in hypotheses]
    prior = [Fraction(weight, sum(weights)) for weight in weights]
    return Learner(hypotheses, Experiment(states, rows, update, payoff, "first"), 0, prior)


def moves(agent: Learner, hypothesis: int, state: Any, action: Any) -> dict[Any, Fraction]:
    return {
        t: number(p) for t, p in agent.hypotheses[hypothesis].transitions[state][action].items()
    }


def forward_regret(
    agent: Learner, gamma: Fraction, mean_length: int, steps: int
) -> tuple[Fraction, Fraction]:
    """Bounds on the regret from the first steps alone, with none of the learner's own chain."""
    policies, rewards = agent.optimal_policies(gamma), agent.rewards
    prior = tuple(map(number, agent.prior))
    lengths = range(1, 2 * mean_length)

    def choices(posterior: Any, state: Any, mode: Any) -> Iterator[tuple[Any, Fraction, Any]]:
        """An action, its probability, and the mode in which it is taken."""
        if mode[0] == "episode":
            yield policies[mode[1]][state], Fraction(1), mode
            return
        row = {STOP: 1} if mode[0] == "new" else agent.experiments[mode[1]].policy(mode[2])
        for action, p in row.items():
            if action is not STOP:
                yield action, number(p), mode
            for k, weight in enumerate(posterior if action is STOP else ()):
                for length in lengths if weight else ():
                    yield (
                        policies[k][state],
                        number(p) * weight / len(lengths),
                        ("episode", k, length),
                    )

    masses: dict[Any, Fraction] = {
        (k, prior, agent.start, ("new",)): p for k, p in enumerate(prior) if p
    }
    regret: Any = sum(
        p * number(values[agent.start]) for p, values in zip(prior, agent.optimal_values(gamma))
    )
    for n in range(steps):
        later: dict[Any, Fraction] = defaultdict(Fraction)
        for (truth, posterior, state, mode), mass in masses.items():
            regret -= (1 - gamma) * gamma**n * mass * number(rewards[truth][state])
            for action, p, acting in choices(posterior, state, mode):
                for after, q in moves(agent, truth, state, action).items():
                    weights = [
                        w * moves(agent, k, state, action).get(after, 0)
                        for k, w in enumerate(posterior)
                    ]
                    if acting[0] == "experiment":
                        then = *acting[:2], (*acting[2], (action, after))
                    else:
                        then = (
                            ("episode", acting[1], acting[2] - 1)
                            if acting[2] > 1
                            else ("experiment", after, ())
                        )
                    later[truth, tuple(w / sum(weights) for w in weights), after, then] += (
                        mass * p * q
                    )
        masses = later
    return regret - gamma**steps, regret
