"""An experiment as a finite automaton on numbered nodes: whether it stops, and what it pays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from symudrl.instrumental.laws import STOP, ActionRow
from symudrl.instrumental.operators import Alphabet, Operators, Word
from symudrl.models.commands import reached
from symudrl.numbers.chains import totals
from symudrl.runtime.budget import require_within

MOST_PAIRS = 1_000_000

# A node of the controller, and a state of the POMDP.
NodeAndState = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Controller:
    """A node draws from `rows[node]`, and then goes to `moves[node][action][observation]`."""

    alphabet: Alphabet
    rows: list[ActionRow]
    moves: list[dict[int, list[int]]]
    payoffs: dict[int, fmpq]
    starts: dict[int, fmpq]

    def stopping(self, node: int) -> fmpq:
        return self.rows[node].get(STOP, fmpq(0))

    @cached_property
    def routes(self) -> dict[int, Word]:
        """The nodes that some environment leads to, each with a shortest history."""
        routes: dict[int, Word] = dict.fromkeys(self.starts, ())
        for node in (pending := list(routes)):
            for action, targets in self.moves[node].items():
                for seen, target in enumerate(targets):
                    if target not in routes:
                        routes[target] = (*routes[node], (action, seen))
                        pending.append(target)
        return routes

    @cached_property
    def trap(self) -> set[int]:
        """The largest set of non-stopping nodes in which observations can keep the controller."""
        trap = {node for node in self.routes if not self.stopping(node)}
        sources: dict[int, set[int]] = {}
        for node in trap:
            for target in (t for targets in self.moves[node].values() for t in targets):
                sources.setdefault(target, set()).add(node)
        pending = list(trap)
        while pending:
            node = pending.pop()
            if node in trap and any(map(trap.isdisjoint, self.moves[node].values())):
                trap.remove(node)
                pending += sources.get(node, ())
        return trap

    def longest_mean_length(self) -> fmpq:
        """Maximise the mean length over environments by policy iteration. No trap may exist."""
        answers = {
            (node, a): targets[0] for node in self.routes for a, targets in self.moves[node].items()
        }
        while True:
            rows: dict[int, dict[int, fmpq]] = {node: {} for node in self.routes}
            for (node, action), target in answers.items():
                rows[node][target] = rows[node].get(target, 0) + self.rows[node][action]
            lengths = totals(rows, {node: 1 - self.stopping(node) for node in rows}, fmpq(1))
            better = {
                (node, action): max([target, *self.moves[node][action]], key=lengths.__getitem__)
                for (node, action), target in answers.items()
            }
            if better == answers:
                return sum((p * lengths[node] for node, p in self.starts.items()), fmpq(0))
            answers = better

    def steps(
        self, operators: Operators[fmpq], node: int, state: int
    ) -> Iterator[tuple[int, int, int, fmpq]]:
        """Give each (action, next node, next state, probability), with the POMDP's positions."""
        model = operators.model
        for action, targets in self.moves[node].items():
            position = model.actions.position(self.alphabet.actions[action])
            for (after, seen), entry in model.kernel[state][position].items():
                if p := operators.field.convert(entry):
                    target = targets[self.alphabet.observations.position(model.observations[seen])]
                    yield position, target, after, self.rows[node][action] * p

    def means(self, operators: Operators[fmpq], of_length: bool = False) -> dict[int, fmpq]:
        """Compute the mean payoff, or length, from each state from which it surely stops."""
        pending = [(node, state) for state in range(operators.size) for node in self.starts]
        rows: dict[NodeAndState, dict[NodeAndState, fmpq]] = {pair: {} for pair in pending}
        sources: dict[NodeAndState, list[NodeAndState]] = defaultdict(list)
        for pair in pending:
            for _, node, state, p in self.steps(operators, *pair):
                rows[pair][node, state] = rows[pair].get((node, state), 0) + p
                sources[node, state].append(pair)
                if (node, state) not in rows:
                    rows[node, state] = {}
                    pending.append((node, state))
            require_within(len(rows), MOST_PAIRS, "or more pairs of a node and a state")
        can_stop = reached([pair for pair in rows if self.stopping(pair[0])], sources.__getitem__)
        lost = reached([pair for pair in rows if pair not in can_stop], sources.__getitem__)
        rows = {pair: row for pair, row in rows.items() if pair not in lost}

        def gain(node: int) -> fmpq:
            stopping = self.stopping(node)
            return 1 - stopping if of_length else stopping * self.payoffs.get(node, 0)

        by_pair = totals(rows, {pair: gain(pair[0]) for pair in rows}, fmpq(1))
        return {
            state: sum((p * by_pair[node, state] for node, p in self.starts.items()), fmpq(0))
            for state in range(operators.size)
            if all((node, state) in by_pair for node in self.starts)
        }

    def column(self, operators: Operators[fmpq]) -> list[fmpq]:
        """List the mean payoff from every state. The controller must have no trap."""
        means = self.means(operators)
        return [means[state] for state in range(operators.size)]
