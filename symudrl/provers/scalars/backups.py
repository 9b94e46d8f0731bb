"""One Bellman row as a branch of an ordinary task, so that the product's own code computes it.

From the branch's root, each action leads to some successors. A successor has one action, which wins
with the successor's value. So any values in [0, 1] are the next layer of some task of horizon 2.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Generic, Literal, TypeVar

from sympy import Add, Eq, Expr, Ge, Integer, Le, Symbol
from sympy.logic.boolalg import Boolean

from symudrl.errors import InputError
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_rational
from symudrl.numbers.systems.expressions import Expressions
from symudrl.provers.scalars.prover import is_defined, value_at
from symudrl.provers.scalars.smt import SympyPoint
from symudrl.provers.verdicts import Recheck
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
    """One Bellman backup. `weights` is λ's row for Q, π's row for V, and otherwise empty.

    `results` holds its one value, or for an update the next row.
    """

    kind: Kind
    weights: Sequence[Entry]
    values: Sequence[Entry]
    results: Sequence[Entry] = ()


def domain(backup: Backup[Expr]) -> Iterator[Boolean]:
    """Give the conditions under which the backup occurs in some task."""
    yield from (Ge(x, 0, evaluate=False) for x in (*backup.weights, *backup.values))
    if backup.kind != "update":
        yield from (Le(x, 1, evaluate=False) for x in backup.values)
    if backup.weights:
        yield Eq(Add(*backup.weights), 1, evaluate=False)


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


def recursion_at(backups: Sequence[Backup[Expr]], point: SympyPoint) -> Recursion | None:
    """Build the recursion on the backups' `branches`, or None unless all entries are fractions."""
    entries = [x for backup in backups for x in (*backup.weights, *backup.values)]
    if not entries or not all(value.is_Rational for value in point.values()):
        return None
    for entry in entries:
        if not (is_defined(entry, _completed(point, entry)) and _at(point, entry).is_Rational):
            return None
    numbers = [
        Backup(x.kind, _fractions(point, x.weights), _fractions(point, x.values)) for x in backups
    ]
    has_update = any(backup.kind == "update" for backup in backups)
    return Recursion(branches(numbers), epsilon=point[Symbol(EPSILON)] if has_update else 0)


def recheck(backups: Sequence[Backup[Expr]], point: SympyPoint, run: Recursion) -> Recheck:
    """Test the backups' results against the naive implementation, on their `recursion_at`."""
    naive = Reference(run.algorithm, lambda entry: Fraction(str(entry)), max)
    agrees = True
    for backup, root in zip(backups, sorted(run.task.starts), strict=True):
        if backup.kind == "update":
            results = naive.policy(1, root)[: len(backup.values)]
        else:
            is_optimal = backup.kind == "optimal_value"
            results = [naive.optimal_value(root) if is_optimal else naive.value(0, root)]
        agrees &= results == _fractions(point, backup.results)
    return Recheck("the backups of a row", agrees)


def _completed(point: SympyPoint, entry: Expr) -> SympyPoint:
    """Extend the point by 0 for the entry's unknowns that occur in no goal and no premise."""
    return dict.fromkeys(entry.free_symbols, Integer(0)) | point


def _at(point: SympyPoint, entry: Expr) -> Expr:
    return value_at(entry, _completed(point, entry)).doit()


def _fractions(point: SympyPoint, entries: Sequence[Expr]) -> list[Fraction]:
    return [Fraction(str(to_rational(_at(point, x)))) for x in entries]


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
        return [
            *update(algorithm.coefficients(), inputs, {"counts": rows}.__getitem__).policy[span]
        ]
    if backup.kind == "optimal_value":
        return [optimal_values(inputs, system).values[graph.index[root]]]
    if backup.kind == "value":
        rows[span] = backup.weights
    return [policy_values(inputs, rows).values[graph.index[root]]]
