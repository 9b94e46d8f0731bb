"""Experiments: a policy that may stop, and a payoff when it does (Kosoy, Definitions 13 and 14)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count
from typing import overload

from flint import fmpq

from symudrl.errors import InputError, brief, place
from symudrl.instrumental.controllers import Controller
from symudrl.instrumental.laws import STOP, ActionRow, acting, action_row, chances, probability
from symudrl.instrumental.operators import Alphabet, History, operators_at, pairs_in, steps_of
from symudrl.models.labels import ByLabel, Names, hashable, text_of
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import entries
from symudrl.numbers.assignments import Given
from symudrl.numbers.parsing import to_rational
from symudrl.results.conversion import Infinite, to_sympy
from symudrl.results.exact import Exact, ExactRational
from symudrl.runtime.budget import metered
from symudrl.runtime.plurals import counted

# By node: a law over actions and STOP; the next node by action and observation; a number.
Policy = dict[str, dict[str | None, fmpq]]
Update = dict[str, dict[str, dict[str, str]]]
Numbers = dict[str, fmpq]


class Experiment:
    """A policy with finitely many nodes that may stop, and a payoff when it does.

    At each node it draws an action, or `STOP`, from `policy[node]`, which is one action or a table
    of probabilities. It then sees one of the `observations` and moves to
    `update[node][action][observation]`, where the observation `None` stands for all that are not
    listed. A node without a policy stops. On stopping it pays `payoff[node]`. `start` is a node, or
    a table of nodes and probabilities. Labels are found by their text, and reported as text.

    >>> from symudrl.instrumental import Experiment
    >>> model = load("tiger")
    >>> update = {"ask": {"listen": {"hear-left": "yes", None: "no"}}}
    >>> once = Experiment(model.observations, {"ask": "listen"}, update, {"yes": 1, "no": 0}, "ask")
    >>> once.value(model)
    {'tiger-left': 17/20, 'tiger-right': 3/20}
    """

    def __init__(
        self, observations: object, policy: object, update: object, payoff: object, start: object
    ) -> None:
        given = list(entries(policy, '{ node: "listen" }')), list(entries(payoff, "{ node: 1 }"))
        self.nodes = Names(
            "node", dict.fromkeys(text_of(node) for table in given for node, _ in table)
        )
        self._taken = dict.fromkeys(
            text_of(action)
            for _, row in given[0]
            for action, _ in chances(row)
            if action is not STOP
        )
        self.alphabet = Alphabet([*self._taken] or ["none"], observations)
        rows: list[ActionRow] = [{STOP: fmpq(1)} for _ in self.nodes]
        for node, row in self.nodes.by_position(policy, "{ node: … }").items():
            with place(f"the policy at {brief(self.nodes[node])}"):
                rows[node] = action_row(self.alphabet, row)
        payoffs = {
            k: to_rational(x) for k, x in self.nodes.by_position(payoff, "{ node: 1 }").items()
        }
        tables = self.nodes.by_position(update, "{ node: { action: { observation: node } } }")
        moves = []
        for node, law in enumerate(rows):
            with place(f"the node {brief(self.nodes[node])}"):
                if STOP in law and node not in payoffs:
                    raise InputError("it may stop, but has no payoff")
                moves.append(self._read_moves(acting(law), tables.get(node, {})))
        first = self.nodes.by_position({hashable(node): p for node, p in chances(start)}, "")
        shares = {node: probability(p, "a start's probability") for node, p in first.items()}
        if sum(shares.values(), fmpq(0)) != 1:
            raise InputError("the probabilities of the starts must sum to 1")
        starts = {node: p for node, p in shares.items() if p}
        self.controller = Controller(self.alphabet, rows, moves, payoffs, starts)

    def _read_moves(self, actions: Iterable[int], table: object) -> dict[int, list[int]]:
        seen, result = self.alphabet.observations, {}
        pairs = list(entries(table, "{ action: { observation: node } }"))
        given = dict(zip(Names("action", (a for a, _ in pairs)), (row for _, row in pairs)))
        for action in actions:
            name = self.alphabet.actions[action]
            row = dict(entries(given.get(name, {}), "{ observation: node }"))
            otherwise = row.pop(None, None)
            listed = seen.by_position(row, "")
            if otherwise is None and len(listed) < len(seen):
                lacking = next(o for k, o in enumerate(seen) if k not in listed)
                raise InputError(f"no node follows {brief(name)} and {brief(lacking)}")
            result[action] = [
                self.nodes.position(listed.get(k, otherwise)) for k in range(len(seen))
            ]
        return result

    def _action(self, position: int | None) -> str | None:
        return STOP if position is None else self.alphabet.actions.texts[position]

    def _weights(self, history: object) -> dict[int, fmpq]:
        """Compute for each node the chance of taking the history's actions and ending there."""
        weights, rows, moves = self.controller.starts, self.controller.rows, self.controller.moves
        for name, seen in steps_of(history):
            action = self.alphabet.actions.position(name) if text_of(name) in self._taken else -1
            later: dict[int, fmpq] = {}
            for node, weight in weights.items():
                if action in moves[node]:
                    target = moves[node][action][self.alphabet.observations.position(seen)]
                    later[target] = later.get(target, 0) + weight * rows[node][action]
            weights = later
        return weights

    def policy(self, history: object = ()) -> dict[str | None, ExactRational]:
        """π(· | `history`), over actions and `STOP`. After a history it never makes, it stops."""
        weights, row = self._weights(history), dict[str | None, fmpq]()
        total = sum(weights.values(), fmpq(0))
        for node, weight in weights.items():
            for action, p in self.controller.rows[node].items():
                name = self._action(action)
                row[name] = row.get(name, 0) + weight * p / total
        return {name: to_sympy(p) for name, p in (row or {STOP: fmpq(1)}).items()}

    def payoff(self, history: object = ()) -> ExactRational:
        """r(`history`): the mean payoff on stopping there."""
        weights = self._weights(history).items()
        stops = {node: w * p for node, w in weights if (p := self.controller.stopping(node))}
        if not stops:
            raise InputError(f"the experiment never stops after {brief(history)}")
        paid = sum((w * self.controller.payoffs[node] for node, w in stops.items()), fmpq(0))
        return to_sympy(paid / sum(stops.values(), fmpq(0)))

    def _reachable_payoffs(self) -> Numbers:
        controller = self.controller
        return {
            self.nodes.texts[k]: controller.payoffs[k]
            for k in controller.routes
            if controller.stopping(k)
        }

    @property
    def payoff_range(self) -> tuple[ExactRational, ExactRational]:
        """The least and the greatest payoff with which it can stop."""
        if not (paid := self._reachable_payoffs().values()):
            raise InputError("the experiment never stops")
        return to_sympy(min(paid)), to_sympy(max(paid))

    @property
    def is_terminable(self) -> bool:
        """Whether it stops with probability 1 in every environment, however adverse."""
        return not self.controller.trap

    def endless(self) -> tuple[History, dict[tuple[str, str], str]] | None:
        """How an environment keeps it from stopping, or `None` if it is terminable.

        Gives a history, and for each (node, action) from then on the observation that keeps it
        going.
        """
        if not (trap := self.controller.trap):
            return None
        actions, seen = self.alphabet.actions.texts, self.alphabet.observations.texts
        answers = {
            (self.nodes.texts[node], actions[action]): next(
                o for o, t in zip(seen, targets) if t in trap
            )
            for node in sorted(trap)
            for action, targets in self.controller.moves[node].items()
        }
        route = next(word for node, word in self.controller.routes.items() if node in trap)
        return self.alphabet.history(route), answers

    def longest_mean_length(self) -> Exact:
        """t_est: the greatest mean number of actions over all environments, which may be `oo`."""
        if not self.is_terminable:
            return to_sympy(Infinite(1))
        with metered():
            return to_sympy(self.controller.longest_mean_length())

    def _mean(
        self, model: POMDP, belief: object, *given: Given, of_length: bool
    ) -> Exact | ByLabel[Exact]:
        with metered():
            operators = operators_at(model, *given)
            means = self.controller.means(operators, of_length)

        def mean(row: Mapping[int, fmpq]) -> Exact:
            if lost := [state for state in row if state not in means]:
                if of_length:
                    return to_sympy(Infinite(1))
                raise InputError(
                    f"from {brief(model.states[lost[0]])} the experiment may never stop"
                )
            return to_sympy(sum((p * means[state] for state, p in row.items()), fmpq(0)))

        if belief is None:
            return ByLabel(
                (name, mean({state: fmpq(1)})) for state, name in enumerate(model.states)
            )
        return mean(operators.belief(belief))

    @overload
    def value(
        self, model: POMDP, belief: None = None, values: Given = None, **named: object
    ) -> ByLabel[Exact]: ...
    @overload
    def value(
        self, model: POMDP, belief: object, values: Given = None, **named: object
    ) -> Exact: ...
    def value(
        self, model: POMDP, belief: object = None, values: Given = None, **named: object
    ) -> Exact | ByLabel[Exact]:
        """The mean payoff in the POMDP `model`.

        `belief` is a state, or a table of states and probabilities; without it, the answer is a
        table by state. Parameters take their values from `values` or by keyword. A belief from
        which the experiment may never stop is an error.
        """
        return self._mean(model, belief, values, named, of_length=False)

    @overload
    def mean_length(
        self, model: POMDP, belief: None = None, values: Given = None, **named: object
    ) -> ByLabel[Exact]: ...
    @overload
    def mean_length(
        self, model: POMDP, belief: object, values: Given = None, **named: object
    ) -> Exact: ...
    def mean_length(
        self, model: POMDP, belief: object = None, values: Given = None, **named: object
    ) -> Exact | ByLabel[Exact]:
        """The mean number of actions, which may be `oo`. The arguments are those of `value`."""
        return self._mean(model, belief, values, named, of_length=True)

    def tables(self) -> tuple[Policy, Update, Numbers, Numbers]:
        """Its `policy`, `update`, `payoff` and `start`, on the nodes that it can reach."""
        controller, nodes = self.controller, self.nodes.texts
        actions, seen = self.alphabet.actions.texts, self.alphabet.observations.texts
        policy, update = {}, {}
        for node in (node for node in controller.routes if controller.moves[node]):
            policy[nodes[node]] = {self._action(a): p for a, p in controller.rows[node].items()}
            update[nodes[node]] = {
                actions[a]: {o: nodes[t] for o, t in zip(seen, targets)}
                for a, targets in controller.moves[node].items()
            }
        return (
            policy,
            update,
            self._reachable_payoffs(),
            {nodes[node]: p for node, p in controller.starts.items()},
        )

    def rescaled(self, factor: object, shift: object = 0) -> Experiment:
        """The experiment with the same policy that pays `factor` · r + `shift`."""
        policy, update, payoff, start = self.tables()
        paid = {node: to_rational(factor) * r + to_rational(shift) for node, r in payoff.items()}
        return Experiment(self.alphabet.observations, policy, update, paid, start)

    def __repr__(self) -> str:
        return f"<experiment with {counted(len(self.controller.routes), 'node')}>"


def mixture(parts: Iterable[tuple[object, Experiment]]) -> Experiment:
    """The experiment that draws one of several and runs it (Kosoy, Proposition A.11).

    `parts` lists (weight, experiment). The weights sum to 1, and the experiments have the same
    observations. Its mean payoff is the weighted mean of theirs.
    """
    policy: Policy = {}
    update: Update = {}
    payoff: Numbers = {}
    start: Numbers = {}
    expected = "a mixture is a list of (weight, experiment)"
    observations, numbers = None, count()
    for weight, experiment in pairs_in(parts, '[("1/2", first), ("1/2", second)]', expected):
        if not isinstance(experiment, Experiment):
            raise InputError(f"expected an Experiment, not {brief(repr(experiment))}")
        observations = observations or experiment.alphabet.observations
        if set(experiment.alphabet.observations) != set(observations):
            raise InputError("the experiments have different observations")
        rows, moves, paid, first = experiment.tables()
        name = {node: str(next(numbers)) for node in dict.fromkeys([*first, *rows, *paid])}
        policy |= {name[node]: row for node, row in rows.items()}
        payoff |= {name[node]: r for node, r in paid.items()}
        start |= {name[node]: p * probability(weight, "a weight") for node, p in first.items()}
        for node, table in moves.items():
            update[name[node]] = {
                a: {o: name[t] for o, t in row.items()} for a, row in table.items()
            }
    if observations is None:
        raise InputError("there is nothing to mix")
    return Experiment(observations, policy, update, payoff, start)
