"""An MDP with a start and random rewards, and the three ways in which it becomes a task."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place
from symudrl.models.commands import FULL, MOST_COMMANDS
from symudrl.models.distributions import Validator, collected
from symudrl.models.goal_sets import is_one_state, with_goal_set
from symudrl.models.labels import Label, Labels, Returns, spelled, text_of
from symudrl.models.mdp import MDP
from symudrl.models.reading import entries, members, one_or_many
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.parsing import to_count, to_function, to_rational
from symudrl.numbers.signs import require_between
from symudrl.runtime.budget import require_within

MOST_TRANSITIONS = 2_000_000
PAID, UNPAID = "(rewarded)", "(not rewarded)"

# (next state, reward) to its probability.
RewardedSteps = dict[tuple[int, fmpq], RationalFunction]
# A state and the reward so far.
Pair = tuple[int, int]
_OUTCOMES = '[("1/2", "next", 5), ("1/2", "next", -15)]'


class Environment:
    """An MDP with a start and random rewards, from which `task` builds tasks.

    `outcomes[state][action]` lists (probability, next state, reward); a state may repeat.

    `start` is a state or a table of probabilities. `terminal` states absorb and pay nothing.
    `goals` is the goal map for tasks whose goal is a state.
    """

    def __init__(
        self,
        outcomes: object,
        start: object,
        terminal: Iterable[object] = (),
        parameters: Given = None,
        goals: object = None,
        changes: Iterable[str] = (),
        actions: Iterable[object] | None = None,
    ) -> None:
        with place("parameters"):
            validator = Validator(Box(parameters))
        listed = {
            state: {
                action: _triples(given, validator, _where(state, action))
                for action, given in entries(rows, f"{{ action = {_OUTCOMES} }}")
            }
            for state, rows in entries(outcomes, f"{{ state = {{ action = {_OUTCOMES} }} }}")
        }
        transitions = {
            state: {action: collected((t, p) for p, t, _ in row) for action, row in rows.items()}
            for state, rows in listed.items()
        }
        self.mdp = MDP(transitions, terminal, validator.box, actions=actions)
        states = self.mdp.states
        for state in filter(self.mdp.terminal.__contains__, listed):
            raise InputError(f"{brief(text_of(state))!r} is terminal, so it may not have outcomes")
        by_text = ({text_of(a): row for a, row in rows.items()} for rows in listed.values())
        self.outcomes: list[list[RewardedSteps]] = [
            [
                collected(((states.position(t), reward), p) for p, t, reward in rows.get(a, ()))
                for a in self.mdp.actions.texts
            ]
            for rows in by_text
        ]
        with place("start"):
            table = states.by_position(start if isinstance(start, Mapping) else {start: 1}, "")
            self.start = validator.distribution(table, lambda state: brief(states.texts[state]))
        self.parameters, self._goals, self.changes = validator.box, goals, tuple(changes)

    def task(
        self,
        horizon: object,
        *,
        goal: object = None,
        returns: object = None,
        discount: object = None,
    ) -> Task:
        """Episodes of `horizon` steps from the start, with one of three kinds of command.

        `goal` is the state to be in at the end; by default each is as likely. A list, a set, a
        predicate or a condition such as "state >= 14" makes one goal of several states, and a tuple
        is one label. `returns` gives targets for the sum of the rewards: a list, a table of
        probabilities, or "all". With `discount`, the chance of success is proportional to the
        expected discounted return.

        >>> die = Environment({0: {"roll": [("1/6", k, 0) for k in range(1, 7)]}}, 0, range(1, 7))
        >>> Recursion(die.task(1, goal=lambda state: state > 4)).objective(0).at()
        1/3
        """
        horizon = to_count(horizon, "the horizon", 1)
        if sum(given is not None for given in (goal, returns, discount)) > 1:
            raise InputError("give only one of goal, returns and discount")
        if returns is not None:
            return self._accumulating(horizon, returns)
        if discount is not None:
            return self._discounting(horizon, discount)
        task = Task(self.mdp.with_parameters(self.parameters), horizon, self._goals)
        states, goal_map = self.mdp.states, task.goal_map
        goals: Collection[Label] = task.goals
        with place("goal"):
            if is_one_state(goal, states):
                goals = [goal_map[states[states.position(goal)]]]
            elif goal is not None:
                goal_map, name = with_goal_set(goal, states, goal_map)
                goals = [name]
        commands = self._commands(states, FULL, _uniform(goals))
        return task.replace(goals=goal_map, commands=commands, changes=self.changes)

    def _commands(
        self, names: Sequence[Label], horizon: int | str, goals: Mapping[Label, object]
    ) -> dict[tuple[Label, int | str, Label], RationalFunction]:
        require_within(len(self.start) * len(goals), MOST_TRANSITIONS, "initial commands")
        # Most products repeat, and one object for them all is checked and hashed once.
        times = cache(RationalFunction.__mul__)
        shares = {text_of(goal): to_function(share) for goal, share in goals.items()}
        return {
            (state, horizon, goal): times(p, share)
            for state, p in zip((text_of(names[k]) for k in self.start), self.start.values())
            for goal, share in shares.items()
        }

    def _accumulating(self, horizon: int, targets: object) -> Task:
        """States are pairs of a state and the reward so far, which is also their goal."""
        states, actions = self.mdp.states, self.mdp.actions
        # In multiples of one unit, rewards are Python's integers, which add and hash quickly.
        unit = math.lcm(*(int(r.q) for rows in self.outcomes for row in rows for _, r in row))
        outcomes = [
            [{(t, int((r * unit).p)): p for (t, r), p in row.items()} for row in rows]
            for rows in self.outcomes
        ]
        going, last, visits = _pairs(outcomes, self.start, horizon)
        totals = {
            total: spelled(fmpq(total, unit)) for total in sorted({z for _, z in going | last})
        }
        with place("returns"):
            shares = _targets(targets, Returns(totals[z] for z in sorted({z for _, z in last})))
        require_within(visits * len(shares), MOST_COMMANDS, "reachable commands")
        order = sorted(going | last, key=lambda pair: pair[::-1])
        names = Labels("state", ((states[state], totals[total]) for state, total in order))
        text = dict(zip(order, names.texts))
        table: dict[Label, object] = {
            name: {
                action: {text[t, total + reward]: p for (t, reward), p in row.items()}
                for action, row in zip(actions, outcomes[state])
                if row
            }
            for (state, total), name in zip(order, names)
            if (state, total) in going and state < len(outcomes)
        }
        goals = {name: totals[total] for (_, total), name in zip(order, names)}
        ends = {name: state for (state, _), name in zip(order, names) if name not in table}
        frontier = [name for name, state in ends.items() if state < len(outcomes)]
        for name in frontier if self.mdp.has_own_actions else ():
            table[name] = {actions[a]: {name: ONE} for a in self.mdp.available[ends[name]]}
        # An MDP needs a row, even if every episode is over when it begins.
        table = table or {names[0]: {action: {names[0]: ONE} for action in actions}}
        mdp = MDP(table, list(ends), self.parameters, frontier, actions)
        commands = self._commands([(state, 0) for state in states], horizon, shares)
        return Task(mdp, horizon, goals, commands, returns=True, changes=self.changes)

    def _discounting(self, horizon: int, discount: object) -> Task:
        """Each step stops the episode with probability 1 − γ, and then succeeds with r / r_max."""
        with place("discount"):
            gamma = to_function(discount)
            box = self.parameters.including(gamma.names)
            require_between(gamma, fmpq(0), fmpq(1), box)
            if gamma == ONE:
                raise InputError('it must be below 1; give a name, such as "gamma", for a limit')
        rewards = {reward for rows in self.outcomes for row in rows for _, reward in row}
        if min(rewards) < 0 or not (top := max(rewards)):
            raise InputError("rewards serve as weights here, so none may be negative, nor all 0")
        states = self.mdp.states

        def weighted(row: RewardedSteps) -> dict[Label, RationalFunction]:
            won = (ONE - gamma) * sum((p * to_function(r / top) for (_, r), p in row.items()), ZERO)
            moved = collected((states[t], gamma * p) for (t, _), p in row.items())
            return moved | {PAID: won, UNPAID: ONE - gamma - won}

        table = {
            state: {action: weighted(row) for action, row in zip(self.mdp.actions, rows) if row}
            for state, rows in zip(states, self.outcomes)
        }
        mdp = MDP(table, [*self.mdp.terminal, PAID, UNPAID], box, actions=self.mdp.actions)
        goals = {state: "reward" if state == PAID else "none" for state in mdp.states}
        commands = self._commands(states, FULL, {"reward": 1})
        return Task(mdp, horizon, goals, commands, changes=self.changes)

    def __repr__(self) -> str:
        return repr(self.mdp).replace("MDP", "Environment", 1)


def _pairs(
    outcomes: Sequence[Sequence[Collection[Pair]]], start: Iterable[int], horizon: int
) -> tuple[set[Pair], set[Pair], int]:
    """The pairs before the last step, those after it, and their number summed over the steps."""
    require_within(horizon, MOST_COMMANDS / 10, "steps")
    moves = [{move for row in rows for move in row} for rows in outcomes]
    going, layer, visits, size = set[Pair](), {(state, 0) for state in start}, 0, 0
    for _ in range(horizon):
        size += sum(sum(map(len, outcomes[s])) for s, _ in layer - going if s < len(moves))
        require_within(size, MOST_TRANSITIONS, "or more transitions between returns")
        require_within(visits := visits + len(layer), MOST_COMMANDS, "or more reachable commands")
        going |= layer
        ended = {(state, total) for state, total in layer if state >= len(moves)}
        layer = ended | {(t, total + r) for s, total in layer - ended for t, r in moves[s]}
    return going, layer, visits


def _where(state: object, action: object) -> str:
    return f"outcomes.{brief(text_of(state))}.{brief(text_of(action))}"


def _triples(
    given: object, validator: Validator, where: str
) -> list[tuple[RationalFunction, str, fmpq]]:
    with place(where):
        triples = []
        for outcome in members(given, _OUTCOMES):
            if not isinstance(outcome, tuple | list) or len(outcome) != 3:
                raise InputError(
                    f"expected (probability, next state, reward), not {brief_repr(outcome)}"
                )
            probability, target, reward = outcome
            triples.append((validator.entry(probability), text_of(target), to_rational(reward)))
        return triples


def _uniform(labels: Collection[Label]) -> dict[Label, fmpq]:
    return dict.fromkeys(labels, fmpq(1, len(labels)))


def _targets(given: object, possible: Returns) -> Mapping[Label, object]:
    if isinstance(given, str) and given.strip().lower() == "all":
        return _uniform(possible)
    if not isinstance(given, Mapping):
        if not (listed := one_or_many(given)):
            raise InputError("there is no target")
        given = _uniform({possible[possible.position(target)]: None for target in listed})
    return {possible[k]: p for k, p in possible.by_position(given, "").items()}
