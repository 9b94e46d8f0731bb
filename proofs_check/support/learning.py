"""Random classes of MDPs, and Theorem 2's learner followed forward in time."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from proofs_check.support.hidden import ACTIONS, History, law, share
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


def rare_probe(action: str, states: Iterable[Hashable], chance: Fraction) -> Experiment:
    """With this chance, take the action and pay 1 if it leads to the first state. Else pay 0."""
    first, *others = states
    rows = {"start": {action: chance, STOP: 1 - chance}}
    update = {"start": {action: {first: "hit"} | dict.fromkeys(others, "miss")}}
    return Experiment([first, *others], rows, update, {"start": 0, "hit": 1, "miss": 0}, "start")


def moves(
    agent: Learner, hypothesis: int, state: Hashable, action: Hashable
) -> dict[str, Fraction]:
    """By the text of the next state, as the learner reports it."""
    return {
        str(t): number(p)
        for t, p in agent.hypotheses[hypothesis].transitions[state][action].items()
    }


class Episode(NamedTuple):
    sampled: int
    left: int


class Interlude(NamedTuple):
    """The experiment of the state `origin`, after this history."""

    origin: str
    history: History


# None before the first episode.
Mode = Episode | Interlude | None
Posterior = tuple[Fraction, ...]
# The true hypothesis, the posterior, the state and the mode.
Situation = tuple[int, Posterior, str, Mode]


def forward_regret(
    agent: Learner, gamma: Fraction, mean_length: int, steps: int
) -> tuple[Fraction, Fraction]:
    """Bounds on the regret from the first steps alone, with none of the learner's own chain."""
    policies, rewards = agent.optimal_policies(gamma), agent.rewards
    prior = tuple(map(number, agent.prior))
    lengths = range(1, 2 * mean_length)

    def choices(
        posterior: Posterior, state: str, mode: Mode
    ) -> Iterator[tuple[str, Fraction, Episode | Interlude]]:
        """An action, its probability, and the mode in which it is taken."""
        if isinstance(mode, Episode):
            yield policies[mode.sampled][state], Fraction(1), mode
            return
        stopping = Fraction(1)
        if mode is not None:
            row = agent.experiments[mode.origin].policy(mode.history)
            stopping = number(row.get(STOP, 0))
            yield from (
                (action, number(p), mode) for action, p in row.items() if action is not STOP
            )
        for k, weight in enumerate(posterior if stopping else ()):
            for length in lengths if weight else ():
                yield policies[k][state], stopping * weight / len(lengths), Episode(k, length)

    masses: dict[Situation, Fraction] = {
        (k, prior, agent.start, None): p for k, p in enumerate(prior) if p
    }
    optima = zip(prior, agent.optimal_values(gamma))
    regret = sum((p * number(values[agent.start]) for p, values in optima), Fraction(0))
    for n in range(steps):
        later: dict[Situation, Fraction] = defaultdict(Fraction)
        for (truth, posterior, state, mode), mass in masses.items():
            regret -= (1 - gamma) * gamma**n * mass * number(rewards[truth][state])
            for action, p, acting in choices(posterior, state, mode):
                for after, q in moves(agent, truth, state, action).items():
                    weights = [
                        w * moves(agent, k, state, action).get(after, 0)
                        for k, w in enumerate(posterior)
                    ]
                    then: Mode
                    if isinstance(acting, Interlude):
                        then = Interlude(acting.origin, (*acting.history, (action, after)))
                    elif acting.left > 1:
                        then = Episode(acting.sampled, acting.left - 1)
                    else:
                        then = Interlude(after, ())
                    later[truth, tuple(w / sum(weights) for w in weights), after, then] += (
                        mass * p * q
                    )
        masses = later
    return regret - gamma**steps, regret
