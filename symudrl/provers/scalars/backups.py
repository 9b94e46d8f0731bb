"""One Bellman row as a branch of an ordinary task, so that the product's own code computes it.

From the branch's root, each action leads to some successors. A successor has one action, which wins
with the successor's value. So any values in [0, 1] are the next layer of some task of horizon 2.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Generic, Literal, TypeVar

from sympy import Expr

from symudrl.errors import InputError
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems.expressions import Expressions
from symudrl.queries.recursion import Recursion
from symudrl.reference.recursion import Reference
from symudrl.udrl.dynamics import Choice, Dynamics
from symudrl.udrl.inputs import GraphInputs
from symudrl.udrl.step import optimal_values, policy_values, update

Entry = TypeVar("Entry")
Kind = Literal["action_value", "value", "optimal_value", "update"]
WIN, LOSE, EPSILON = "win", "lose", "epsilon"


@dataclass(frozen=True)
class Backup(Generic[Entry]):
    """One Bellman backup. `weights` is λ's row for Q, π's row for V, and otherwise empty."""

    kind: Kind
    weights: Sequence[Entry]
    values: Sequence[Entry]


def branches(backups: Sequence[Backup[Fraction]]) -> Task:
    """Build a task with a root for each backup, commanded to win in two steps. Roots come first."""
    roots: dict[str, dict[int, dict[str, Fraction]]] = {}
    later = {end: {0: {end: Fraction(1)}} for end in (WIN, LOSE)}
    policies = {}
    for number, backup in enumerate(backups, 1):
        root, values = f"{backup.kind}-{number}", backup.values
        if min(values) < 0 or (max(values) > 1 and backup.kind != "update"):
            raise InputError(f"{backup.kind}: the premises allow a value outside its range")
        if backup.weights and (min(backup.weights) < 0 or sum(backup.weights) != 1):
            raise InputError(f"{backup.kind}: the premises allow a row that is no distribution")
        # Under the uniform policy, the counts at the root are proportional to the values.
        scale = max([Fraction(1), *values])
        successors = [f"{root}-{k}" for k in range(len(values))]
        later |= {t: {0: {WIN: v / scale, LOSE: 1 - v / scale}} for t, v in zip(successors, values)}
        if backup.kind == "action_value":
            roots[root] = {0: dict(zip(successors, backup.weights))}
        else:
            roots[root] = {a: {t: Fraction(1)} for a, t in enumerate(successors)}
        if backup.kind == "value":
            policies[root, 2, WIN] = dict(enumerate(backup.weights))
    commands = [(root, 2, WIN) for root in roots]
    return Task(MDP(roots | later), 2, commands=commands, initial=policies or None)


def naive_results(backups: Sequence[Backup[Fraction]], run: Recursion) -> list[list[Fraction]]:
    """Compute each backup with the naive implementation, in a recursion on their `branches`."""
    naive = Reference(run.algorithm, lambda entry: Fraction(str(entry)), max)
    results = []
    for backup, root in zip(backups, sorted(run.task.starts), strict=True):
        if backup.kind == "update":
            results.append(naive.policy(1, root)[: len(backup.values)])
        else:
            is_optimal = backup.kind == "optimal_value"
            results.append([naive.optimal_value(root) if is_optimal else naive.value(0, root)])
    return results


class _NamedBranch(Dynamics):
    """One branch, with a name for each entry that is not 1."""

    def choices(self, state: int) -> list[Choice]:
        return [
            x._replace(moves={t: RationalFunction.variable(f"p.{state}.{t}") for t in x.moves})
            if len(x.moves) > 1
            else x
            for x in super().choices(state)
        ]


def symbolic_results(backup: Backup[Expr], epsilon: Expr) -> list[Expr]:
    """Compute the backup with the backward induction, or with the step's update."""
    size = len(backup.values)
    weights = [Fraction(1, size)] * len(backup.weights)
    task = branches([Backup(backup.kind, weights, [Fraction(1, 2)] * size)])
    (root,), position = task.starts, task.states.position
    successors = [position(f"{backup.kind}-1-{k}") for k in range(size)]
    names = {EPSILON: epsilon} | {f"p.{root[0]}.{t}": p for t, p in zip(successors, backup.weights)}
    for t, value in zip(successors, backup.values):
        names |= {f"p.{t}.{position(WIN)}": value, f"p.{t}.{position(LOSE)}": 1 - value}
    system, graph = Expressions(names), _NamedBranch(task).occurring
    inputs, span = GraphInputs(system, graph), graph.span(root)
    rows = [*inputs.uniform]
    if backup.kind == "update":
        rows[span] = backup.values
        algorithm = replace(Recursion(task).algorithm, epsilon=RationalFunction.variable(EPSILON))
        return [*update(algorithm, inputs, {"counts": rows}.__getitem__).policy[span]]
    if backup.kind == "optimal_value":
        return [optimal_values(inputs, system).values[graph.index[root]]]
    if backup.kind == "value":
        rows[span] = backup.weights
    return [policy_values(inputs, rows).values[graph.index[root]]]
