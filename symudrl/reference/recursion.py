"""The recursion by following episodes and cutting them into segments (Štrupl et al., section 2.3).

Episodes that are in the same state at the same time are merged, so that none need be listed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache, reduce
from itertools import accumulate
from typing import Generic, Protocol, Self, TypeVar

from symudrl.errors import Transcendental
from symudrl.models.commands import Triple
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.udrl.algorithm import Algorithm
from symudrl.udrl.rules import Coefficient, Exponential, NamedRow, Operation, Power, Term, Total


class FieldElement(Protocol):
    """A number of the reference. It is false only if it is exactly zero."""

    def __add__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


N = TypeVar("N", bound=FieldElement)
Key = TypeVar("Key", bound=Hashable)


class Reference(Generic[N]):
    """The recursion in any field, one command at a time.

    `number` turns an input of the model into a number, and `larger` picks one of two. `fixed` may
    give a policy that stands for every iterate. Only a field of intervals has an `exp` to give.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        number: Callable[[RationalFunction], N],
        larger: Callable[[N, N], N],
        fixed: Callable[[Triple], list[N]] | None = None,
        exp: Callable[[N], N] | None = None,
    ) -> None:
        self.algorithm, self.task, self.number = algorithm, algorithm.task, cache(number)
        self.zero, self.one = number(ZERO), number(ONE)
        self._larger, self._fixed, self._exp = larger, fixed, exp
        self._coefficients = cache(algorithm.coefficients)
        self._rows: dict[tuple[int, Triple], list[N]] = {}
        self._optimal: dict[Triple, N] = {}
        self._counts: list[dict[Hashable, N]] = []
        self._buffers: dict[tuple[Triple, bool], list[list[N]]] = {}
        self._onward, self.visits = cache(self._next_states), cache(self._visits)
        self.value = cache(self._value)

    def _masses(self) -> dict[Key, N]:
        return defaultdict(lambda: self.zero)

    def moves(self, state: int, action: int) -> Iterator[tuple[int, N]]:
        for target, entry in self.task.mdp.kernel[state][action].items():
            if p := self.number(entry):
                yield target, p

    def policy(self, n: int, command: Triple) -> list[N]:
        """Return π_n at the command, with a probability for each action of the task."""
        if self._fixed:
            return self._fixed(command)
        if (n, command) not in self._rows:
            for k in range(0 if self.algorithm.rule.has_memory else n, n + 1):
                if (k, command) not in self._rows:
                    self._rows[k, command] = self._row(k, command)
        return self._rows[n, command]

    def _row(self, n: int, command: Triple) -> list[N]:
        actions, available = range(len(self.task.actions)), self.task.mdp.available[command[0]]
        if n == 0:
            given = self.algorithm.initial.row(command)
            return [self.number(given.get(action, ZERO)) for action in actions]
        weights = self._weights(self._coefficients(n).rule.term, n - 1, command)
        epsilon = self.number(self._coefficients(n).epsilon)
        uniform = self._shares([self.one] * len(available))
        pairs = zip(available, self._shares(weights), uniform)
        row = {action: (self.one - epsilon) * p + epsilon * u for action, p, u in pairs}
        return [row.get(action, self.zero) for action in actions]

    def _shares(self, weights: list[N]) -> list[N]:
        total = sum(weights, self.zero)
        return [x / total for x in weights] if total else self._shares([self.one] * len(weights))

    def _weights(self, term: Term, n: int, command: Triple) -> list[N]:
        """Evaluate a term of the rule under π_n, for each action that the state has."""
        available = self.task.mdp.available[command[0]]
        match term:
            case NamedRow("update"):
                return self._shares(self._weights(NamedRow("counts"), n, command))
            case NamedRow("counts" | "marginal" as name):
                return self._buffer(n + 1, command, name == "marginal")
            case NamedRow(name):
                read: dict[str, Callable[[int], N]] = {
                    "policy": lambda action: self.policy(n, command)[action],
                    "action_value": lambda action: self.value(n, command, action),
                    "value": lambda action: self.value(n, command),
                }
                return [*map(read[name], available)]
            case Coefficient(function):
                return [self.number(function)] * len(available)
            case Total(operand):
                return [sum(self._weights(operand, n, command), self.zero)] * len(available)
            case Exponential(operand):
                if self._exp is None:
                    raise Transcendental
                return [*map(self._exp, self._weights(operand, n, command))]
            case Power(base, exponent):
                powers = ([x] * exponent for x in self._weights(base, n, command))
                return [reduce(lambda x, y: x * y, factors) for factors in powers]
            case Operation(sign, left, right):
                pairs = zip(self._weights(left, n, command), self._weights(right, n, command))
                if sign == "/":
                    return [x / y if x else self.zero for x, y in pairs]
                return [x + y if sign == "+" else x * y for x, y in pairs]

    def _next_states(self, n: int, command: Triple) -> dict[int, N]:
        law: dict[int, N] = self._masses()
        for action, chosen in enumerate(self.policy(n, command)):
            for target, p in self.moves(command[0], action) if chosen else ():
                law[target] += chosen * p
        return law

    def _moved(self, n: int, law: dict[int, N], horizon: int, goal: int) -> dict[int, N]:
        after: dict[int, N] = self._masses()
        for state, mass in law.items():
            for target, p in self._onward(n, (state, horizon, goal)).items():
                after[target] += mass * p
        return after

    def _visits(self, n: int) -> dict[Triple, N]:
        """The chance that an episode passes through each command."""
        visits: dict[Triple, N] = self._masses()
        for (state, horizon, goal), entry in self.task.starts.items():
            law = {state: issued} if (issued := self.number(entry)) else {}
            for left in range(horizon, 0, -1):
                for here, mass in law.items():
                    visits[here, left, goal] += mass
                law = self._moved(n, law, left, goal) if left > 1 else {}
        return dict(visits)

    def _count_segments(self, n: int) -> dict[Hashable, N]:
        """The expected number of segments, by what the policy sees and by their first action."""
        segments, view = self.algorithm.segments, self.algorithm.view
        masses: dict[Hashable, N] = self._masses()
        discounts = [self.number(self.algorithm.length_discount)] * self.task.horizon
        powers = [*accumulate(discounts, lambda x, y: x * y, initial=self.one)]
        for (start, horizon, goal), visits in self.visits(n).items():
            for action, chosen in enumerate(self.policy(n, (start, horizon, goal))):
                law = {t: visits * chosen * p for t, p in self.moves(start, action) if chosen}
                for left in range(horizon - 1, -1, -1):
                    for last, mass in law.items() if segments.may_end(left) else ():
                        achieved = self.task.goal_of[last]
                        if segments.any_goal or achieved == goal:
                            place, end = view.of((start, horizon - left, achieved))
                            counted = mass * powers[horizon - left]
                            masses[place, end, action] += counted
                            masses[place, action] += counted
                    law = self._moved(n, law, left, goal) if left else {}
        return dict(masses)

    def _counts_under(self, n: int) -> dict[Hashable, N]:
        # Counting in the order of n keeps Python's stack shallow.
        while len(self._counts) <= n:
            self._counts.append(self._count_segments(len(self._counts)))
        return self._counts[n]

    def _buffer(self, n: int, command: Triple, every_end: bool) -> list[N]:
        """C_n, to which π_n is fitted: the segments under π_(n−1), and a share of C_(n−1)."""
        available, recorded = self.task.mdp.available[command[0]], self.algorithm.recorded
        count = self.marginal if every_end else self.numerator
        if not self.algorithm.has_buffer:
            return [count(n - 1, command, action) for action in available]
        if not (rows := self._buffers.setdefault((command, every_end), [])):
            means = recorded.means([command], every_end) if recorded else [0] * len(available)
            rows.append([self.number(RationalFunction.constant(mean)) for mean in means])
        while (k := len(rows)) <= n:
            fresh = [count(k - 1, command, action) for action in available]
            share = self.number(self._coefficients(k).buffer)
            rows.append([share * old + new for old, new in zip(rows[-1], fresh)])
        return rows[n]

    def numerator(self, n: int, command: Triple, action: int) -> N:
        return self._counts_under(n).get((*self.algorithm.view.of(command), action), self.zero)

    def marginal(self, n: int, command: Triple, action: int) -> N:
        return self._counts_under(n).get((self.algorithm.view.of(command)[0], action), self.zero)

    def denominator(self, n: int, command: Triple) -> N:
        available = self.task.mdp.available[command[0]]
        return sum((self.numerator(n, command, action) for action in available), self.zero)

    def _value(self, n: int, command: Triple, first: int | None = None) -> N:
        state, horizon, goal = command
        law = self._onward(n, command) if first is None else dict(self.moves(state, first))
        for left in range(horizon - 1, 0, -1):
            law = self._moved(n, law, left, goal)
        return sum((p for last, p in law.items() if self.task.goal_of[last] == goal), self.zero)

    def optimal_value(self, command: Triple, first: int | None = None) -> N:
        state, horizon, goal = command
        if horizon == 0:
            return self.one if self.task.goal_of[state] == goal else self.zero
        if first is not None:
            moves = self.moves(state, first)
            return sum(
                (p * self.optimal_value((t, horizon - 1, goal)) for t, p in moves), self.zero
            )
        if command not in self._optimal:
            each = (self.optimal_value(command, a) for a in self.task.mdp.available[state])
            self._optimal[command] = reduce(self._larger, each)
        return self._optimal[command]

    def objective(self, n: int | None) -> N:
        """Return J_n, or the optimum J* if n is None."""
        total = self.zero
        for command, entry in self.task.starts.items():
            if p := self.number(entry):
                total += p * (self.optimal_value(command) if n is None else self.value(n, command))
        return total


# The states from first to last, the actions between them, and the probability.
Path = tuple[tuple[int, ...], tuple[int, ...], N]


def paths(
    naive: Reference[N], n: int, command: Triple, first: int | None = None
) -> Iterator[Path[N]]:
    """Yield the paths that follow the command under π_n, after the action `first` if given."""
    start, horizon, goal = command
    pending: list[Path[N]] = [((start,), (), naive.one)]
    while pending:
        states, actions, probability = pending.pop()
        if len(actions) == horizon:
            yield states, actions, probability
            continue
        if first is None or actions:
            choices = [*enumerate(naive.policy(n, (states[-1], horizon - len(actions), goal)))]
        else:
            choices = [(first, naive.one)]
        for action, chosen in choices:
            for state, p in naive.moves(states[-1], action) if chosen else ():
                pending.append(((*states, state), (*actions, action), probability * chosen * p))


def episodes(naive: Reference[N], n: int) -> Iterator[tuple[int, Path[N]]]:
    """Every trajectory from the initial commands, with its commanded goal."""
    for command, entry in naive.task.starts.items():
        if issued := naive.number(entry):
            for states, actions, probability in paths(naive, n, command):
                yield command[2], (states, actions, issued * probability)
