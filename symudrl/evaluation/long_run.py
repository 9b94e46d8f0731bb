"""Leaves at n = ∞: find a proof once for each point, and read quantities off its limit.

A proof gives a *tail*: what it shows about all late iterates. Actions with equal rows are merged
into one *choice*, and the *split* is how tied actions share their probability. Some tails bound J,
V and Q by backward induction, without lim π_n. On a cycle only a leaf that keeps to one *phase* is
read off π_n. docs/proofs/long-run.md has the proofs.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TypeGuard

from flint import arb, fmpq

from symudrl.errors import Refusal, Undecided
from symudrl.evaluation.entries import Iterate, commands_of
from symudrl.evaluation.expression import Expression, Iterates, Key, Position, Source
from symudrl.long_run.check.checker import Proof
from symudrl.long_run.check.cycle import Cycle
from symudrl.long_run.check.induction import Diagonal
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import InducedTail, Tail
from symudrl.long_run.convergence import Convergence, search
from symudrl.long_run.problem import Problem, can_merge
from symudrl.models.commands import Triple
from symudrl.numbers.functions import Values
from symudrl.numbers.systems.base import Imprecise, System, T
from symudrl.results.enclosure import Enclosure
from symudrl.runtime.budget import meter, require_within
from symudrl.runtime.precision import exclusively, working_precision
from symudrl.udrl.orbit import RestingOrbit

# A lower and an upper bound for each leaf.
Ends = list[tuple[fmpq, fmpq]]
BY_INDUCTION = ("objective", "value", "action_value")
MOST_PHASES = 2000


class _Forever(float):
    def __str__(self) -> str:
        return "oo"


FOREVER = _Forever(math.inf)


class OnACycle(Undecided):
    """π_n is proved to fall onto a cycle of this `period`, so a quantity may have no limit."""

    def __init__(self, cycle: Cycle, bounds: Enclosure) -> None:
        self.period, self._bounds = cycle.period, bounds
        is_whole = not cycle.problem.merged or cycle.problem.splits_evenly
        self._what = "π_n" if is_whole else "π_n, with equal actions merged,"
        super().__init__("")
        self.conclude("the quantity is not shown to be the same all along it")

    def conclude(self, consequence: str, advice: str = "") -> None:
        self.cause = (
            f"{self._what} is proved to fall onto a cycle of period {self.period}, and "
            f"{consequence}. {advice or self.by_phase(self.period)}. The liminf and the limsup of "
            f"J_n lie in {self._bounds}"
        )

    @staticmethod
    def by_phase(count: int, whose: str = "its") -> str:
        """Say how to ask for a quantity that goes round in so many phases."""
        return (
            f"`accumulation` gives {whose} range, and `at_phase(j, {count}).enclose()` its value "
            "at each phase j"
        )

    def __reduce__(self) -> tuple[object, ...]:
        # FLINT's types do not pickle.
        return Undecided, (str(self),)


def _key(values: Values, merged: bool) -> Key:
    return 0, ("long run", merged, *values.items())


# The lock also keeps two threads from searching for the same proof.
@working_precision(64)
def proof(iterates: Iterates, values: Values, merged: bool = True) -> Convergence:
    """Search for a proof of convergence at the recursion's `relevant` values, and cache it.

    A search that failed is repeated if the budget has grown.
    """
    algorithm = iterates.algorithm
    merged = merged and can_merge(algorithm)
    held = iterates.kept.get(key := _key(values, merged))
    if isinstance(held, Convergence) and held.obstacle and held.budget < meter().budget:
        del iterates.kept[key]
    return iterates.keep(key, lambda: search(Reduction(Problem(algorithm, values, merged))))


@exclusively()
def keep(iterates: Iterates, values: Values, checked: Proof, tail: Tail) -> None:
    """Let later questions use a proof that came from elsewhere."""
    if tail.rate is not None or tail.period > 1:
        iterates.kept[_key(values, tail.problem.merged)] = Convergence(checked, tail)


def proof_for(source: Source, positions: Sequence[Position], values: Values) -> Convergence:
    """Return a proof that merges actions with equal rows, unless their split is asked for."""
    values = source.iterates.relevant(values)
    convergence = proof(source.iterates, values)
    problem = convergence.tail.problem
    if source.kind in ("policy", "numerator") and not problem.splits_evenly:
        asked = {(position[0], position[3]) for position in positions}
        if any(a in tied and len(tied) > 1 for s, a in asked for tied, _ in problem.choices(s)):
            return proof(source.iterates, values, merged=False)
    return convergence


def phases(expression: Expression, values: Values) -> list[Expression]:
    """Split an expression into the fewest phases in which no leaf goes round a proved cycle."""
    count, subsequences = 1, set[tuple[int, int]]()
    for source, nodes in expression.sources.items():
        if source.is_long_run:
            period = proof_for(source, [node.position for node in nodes], values).tail.period
            if source.period % period:
                count = math.lcm(count, period // math.gcd(period, source.period))
                subsequences.add((source.phase, source.period))
    if len(subsequences) > 1:
        raise Undecided(
            "its terms go round a cycle along different iterates, so they cannot be taken at equal "
            "n; give them all one phase, or each a phase of the whole cycle"
        )
    require_within(count, MOST_PHASES, "phases")
    return [expression.at_phase(j, count) for j in range(count)] if count > 1 else [expression]


def _choice(problem: Problem, state: int, action: int) -> int:
    return next(k for k, (actions, _) in enumerate(problem.choices(state)) if action in actions)


def leaves(
    source: Source, positions: Sequence[Position], balls: System[arb], accumulating: bool
) -> list[arb]:
    """Enclose leaves at n = ∞ by the first that works: induction, lim π_n, or an invariant box."""
    convergence, kind = proof_for(source, positions, balls.values), source.kind
    tail = convergence.tail
    if needs_limit_policy(tail, kind, accumulating) or _keeps_its_phase(tail, source):
        try:
            convergence.sharpen(follow=not accumulating)
            if _keeps_its_phase(tail := convergence.tail, source):
                before, now = (tail.phases()[(source.phase - k) % tail.period] for k in (1, 0))
                return at_rest(source, positions, balls, tail.problem, before, now)
            if isinstance(tail, Diagonal) and not accumulating:
                tail.settle(splits(tail, source, positions))
            return at_rest(source, positions, balls, tail.problem, tail.policy())
        except Undecided as undecided:
            try:
                ends = by_induction(convergence.box, kind, positions, accumulating)
            except Refusal:
                raise undecided from None
    else:
        ends = by_induction(convergence, kind, positions, accumulating)
    return [arb(low) if low == high else arb(low).union(arb(high)) for low, high in ends]


def _keeps_its_phase(tail: Tail, source: Source) -> TypeGuard[Cycle]:
    return isinstance(tail, Cycle) and source.period % tail.period == 0


def _has_induction(tail: Tail, kind: str) -> TypeGuard[InducedTail]:
    is_covered = kind in BY_INDUCTION or (kind == "policy" and tail.rate is None)
    return isinstance(tail, InducedTail) and is_covered


def needs_limit_policy(tail: Tail, kind: str, accumulating: bool = False) -> bool:
    """Say whether leaves are read off lim π_n, or off all limit points if `accumulating`."""
    return not _has_induction(tail, kind) and (tail.rate is not None or accumulating)


def by_induction(
    convergence: Convergence, kind: str, positions: Sequence[Position], accumulating: bool = False
) -> Ends:
    """Bound the leaves by backward induction. Unless `accumulating`, refuse ends that differ."""
    tail = (convergence.box if isinstance(convergence.tail, Cycle) else convergence).tail
    if not _has_induction(tail, kind):
        raise not_shown(convergence)
    ends = _exact_ends(tail, kind, positions)
    if all(low == high for low, high in ends):
        return ends
    if not accumulating:
        raise not_shown(convergence)
    return _with_the_flow_bound(convergence, kind, positions, ends) if tail.rate is None else ends


def splits(tail: Diagonal, source: Source, positions: Sequence[Position]) -> set[Triple]:
    """Return the commands at which the leaves may depend on how tied actions share the limit."""
    return set(commands_of(positions)) if source.kind == "policy" else tail.ties


def at_rest(
    source: Source,
    positions: Sequence[Position],
    system: System[T],
    problem: Problem,
    *limits: Mapping[Triple, Sequence[T]],
) -> list[T]:
    """Read the leaves off the limit policy, which gives a probability to each choice.

    The merged actions of a choice share it evenly. Where they do not, nothing asked depends on it.
    On a cycle the phase before comes first, as commands that cannot occur follow one step later.
    """
    plan = source.iterates.plans.at(problem.values)
    policies = (problem.by_action(x, plan.dynamics.occurring.triples, system) for x in limits)
    try:
        return Iterate(RestingOrbit(plan, system, *policies), 1).entries(source.kind, positions)
    except Imprecise:
        raise Undecided(
            "this needs the policy at a command that cannot occur, whose denominator may tend to 0"
        ) from None


@working_precision(64)
def not_shown(convergence: Convergence) -> Undecided:
    """Return the refusal that says why convergence is not proved, with bounds on J_n."""
    low, high = convergence.tail.objective()
    assert isinstance(low, fmpq) and isinstance(high, fmpq)
    if isinstance(convergence.tail, Cycle):
        return OnACycle(convergence.tail, Enclosure(low, high, 12))
    bounds = Enclosure(max(low, convergence.flow.objective), high, 6)
    return Undecided(
        f"convergence is not proved: {convergence.obstacle}. The liminf and the limsup of J_n "
        f"lie in {bounds}"
    )


def _with_the_flow_bound(
    convergence: Convergence, kind: str, positions: Sequence[Position], ends: Ends
) -> Ends:
    if kind == "objective":
        return [(max(low, convergence.flow.objective), high) for low, high in ends]
    least = convergence.flow.values if kind == "value" else {}
    commands = commands_of(positions)
    return [(max(low, least.get(x, low)), high) for x, (low, high) in zip(commands, ends)]


def _exact_ends(tail: InducedTail, kind: str, positions: Sequence[Position]) -> Ends:
    problem = tail.problem
    if kind == "objective":
        return [tail.objective()] * len(positions)
    if kind == "policy":
        ends = []
        for state, horizon, goal, action in positions:
            if action not in problem.task.mdp.available[state]:
                ends.append((fmpq(0), fmpq(0)))
                continue
            lows, highs = tail.limits((state, horizon, goal))
            size = len(problem.choices(state)[k := _choice(problem, state, action)][0])
            ends.append((lows[k] / size, highs[k] / size))
        return ends
    least, most = tail.values(commands := commands_of(positions))
    if kind == "value":
        return [(least[0][x], most[0][x]) for x in commands]
    choices = zip(commands, (_choice(problem, x[0], x[3]) for x in positions))
    return [(least[1][x][k], most[1][x][k]) for x, k in choices]
