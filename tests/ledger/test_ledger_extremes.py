"""The crowded task gives what the recursion's definition gives, summed over listed episodes."""

from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from proofs_check.support.extremes import NOISE, RARE, SPACES, crowded
from proofs_check.support.notation import number, share
from symudrl import Command, Instance

GATE = Command("gate", 1, "goal")


def moves(state, action):
    if state != "gate":
        return {state: 1}
    return {"goal": 1} if action == "go" else {state: 1 - NOISE, "goal": NOISE}


def episodes(state, horizon, goal, going):
    if not horizon:
        yield [state], [], Fraction(1)
        return
    for action, p in ("go", going(state, goal)), ("stay", 1 - going(state, goal)):
        for after, q in moves(state, action).items():
            for states, actions, rest in episodes(after, horizon - 1, goal, going):
                yield [state, *states], [action, *actions], p * q * rest


def next_chance_of_going(commands, going, space):
    counts = Counter()
    for (start, horizon, goal), weight in commands.items():
        for states, actions, p in episodes(start, horizon, goal, going):
            for begin, end in product(range(horizon), range(1, horizon + 1)):
                kept = end == horizon and (space == "trailing" or states[end] == goal)
                if begin < end and (space == "all" or kept):
                    counts[states[begin], end - begin, states[end], actions[begin]] += weight * p
    return lambda x: counts[*x, "go"] / (counts[*x, "go"] + counts[*x, "stay"])


@pytest.mark.parametrize(("horizon", "space"), list(product((2, 3, 4), SPACES)))
def test_the_crowded_task(horizon, space):
    i, start = Instance(crowded(horizon), space, 0, NOISE), Fraction(1, 100)
    commands = {GATE: start, ("gate", horizon, "away"): 1 - start}
    chance = next_chance_of_going(
        commands, lambda state, goal: Fraction(1, 2) if goal == "goal" else RARE, space
    )(GATE)
    visits = sum(((1 - RARE) * (1 - NOISE)) ** t for t in range(horizon))
    assert list(i.critical) == [GATE]
    assert number(share(i.run, 0, GATE).at(alpha=NOISE)) == start / (start + (1 - start) * visits)
    assert number(i.mass(1, GATE).at(alpha=NOISE)) == chance
    # With min μ̄ for α_22, inequality 7.9 fails on all segments, and holds on the other two spaces.
    assert (chance >= 1 / (1 + 2 * NOISE / start)) == (space != "all")
