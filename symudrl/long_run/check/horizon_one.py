"""At horizon 1, eUDRL is EM for the weights of a mixture, and tends to a maximum of a likelihood.

At each state, m is the law of the action. The names are those of docs/proofs/horizon-one.md.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import TypeVar

from flint import arb, fmpq, fmpq_mat

from symudrl.errors import Rejected
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import FollowedTail, IsolatedTail
from symudrl.models.commands import Triple
from symudrl.numbers.chains import Arithmetic
from symudrl.numbers.systems.algebraics import Algebraics, Residue
from symudrl.runtime.budget import require_within
from symudrl.runtime.precision import working_bits
from symudrl.udrl.algorithm import Algorithm

MOST_BASES = 20_000

Scalar = TypeVar("Scalar", bound=Arithmetic)


def _dot(row: Sequence[fmpq], vector: Sequence[Scalar], number: Callable[[fmpq], Scalar]) -> Scalar:
    return sum((number(c) * x for c, x in zip(row, vector) if c), number(fmpq(0)))


def _basis_columns(rows: Sequence[Sequence[fmpq]]) -> list[int]:
    reduced, rank = fmpq_mat([*map(list, rows)]).rref()
    return [next(k for k, x in enumerate(row) if x) for row in reduced.tolist()[:rank]]


class Likelihood:
    """L(m) = Σ_j weights[j] · log(rows[j] · m) at one state, over the choices in `support`."""

    def __init__(self, reduction: Reduction, state: int) -> None:
        self._problem = problem = reduction.problem
        self._uniform, choices = problem.uniform(state), problem.choices(state)
        issued = {x: p for x, p in problem.starts.items() if x[0] == state}
        self.commands = {x: p / sum(issued.values(), fmpq(0)) for x, p in issued.items()}
        self.support = [
            k for k in range(len(choices)) if any(reduction.labels[x][k] != 0 for x in issued)
        ]
        goal_of, laws = problem.task.goal_of, [choices[k][1] for k in self.support]
        self._chances = {
            x: [sum((p for t, p in law.items() if goal_of[t] == x[2]), fmpq(0)) for law in laws]
            for x in issued
            if x not in reduction.step.circuit.fallback and problem.epsilon < 1
        }
        # The commands that learn come first, in this order.
        terms = [(self.commands[x] * (1 - problem.epsilon), c) for x, c in self._chances.items()]
        # The uniform part, from ε and the fallback, acts as one more goal for each choice.
        mixed_in = 1 - sum((weight for weight, _ in terms), fmpq(0))
        for k in self.support:
            terms.append((mixed_in * self._uniform[k], [fmpq(int(j == k)) for j in self.support]))
        self.weights = [weight for weight, _ in terms if weight]
        self.rows = [row for weight, row in terms if weight]

    def means(self, m: Sequence[Scalar], number: Callable[[fmpq], Scalar]) -> list[Scalar]:
        """Compute q_j = rows[j] · m."""
        return [_dot(row, m, number) for row in self.rows]

    def gradient(self, q: Sequence[Scalar], number: Callable[[fmpq], Scalar]) -> list[Scalar]:
        """Compute the gradient of L, which is D_a = Σ_j weights[j] · rows[j][a] / q_j."""
        ratios = [number(weight) / x for weight, x in zip(self.weights, q)]
        return [_dot(column, ratios, number) for column in zip(*self.rows)]

    def solutions(
        self,
        used: Sequence[int],
        q: Sequence[Scalar],
        others: Sequence[Scalar],
        number: Callable[[fmpq], Scalar],
    ) -> Iterator[list[Scalar]]:
        """Solve rows · m = q and Σ m = 1 on each basis among the `used` choices.

        The other used choices keep their entries of `others`, and unused ones get 0.
        """
        rows = [*self.rows, [fmpq(1)] * len(self.support)]
        sides: list[Scalar] = [*q, number(fmpq(1))]
        kept = _basis_columns([[row[a] for row in rows] for a in used])
        require_within(math.comb(len(used), len(kept)), MOST_BASES, "bases")
        for basis in combinations(used, len(kept)):
            if not (square := fmpq_mat([[rows[j][a] for a in basis] for j in kept])).det():
                continue
            free = set(used).difference(basis)
            m = [x if a in free else number(fmpq(0)) for a, x in enumerate(others)]
            missing = [sides[j] - _dot(rows[j], m, number) for j in kept]
            for a, row in zip(basis, square.inv().tolist()):
                m[a] = _dot(row, missing, number)
            yield m

    def policy(
        self, m: Sequence[Scalar], q: Sequence[Scalar], number: Callable[[fmpq], Scalar]
    ) -> dict[Triple, list[Scalar]]:
        epsilon = self._problem.epsilon
        policy = {x: [*map(number, self._uniform)] for x in self.commands}
        for (command, chances), mean in zip(self._chances.items(), q):
            row = policy[command] = [number(epsilon * p) for p in self._uniform]
            scale = number(1 - epsilon) / mean
            for k, chance, x in zip(self.support, chances, m):
                if chance:
                    row[k] += number(chance) * x * scale
        return policy


def why_not_em(algorithm: Algorithm, commands: Iterable[Triple]) -> str:
    """Say why the recursion on these commands is not EM, or nothing if it is."""
    if algorithm.failed_premise or not algorithm.segments.any_goal:
        return "this is not eUDRL's own update on all or trailing segments, without a view"
    return "a command has a horizon above 1" if any(x[1] > 1 for x in commands) else ""


def likelihoods(reduction: Reduction) -> list[Likelihood]:
    """Give the likelihood of each state at which a command is issued."""
    problem = reduction.problem
    if cause := why_not_em(problem.algorithm, problem.commands):
        raise Rejected(cause)
    return [Likelihood(reduction, s) for s in sorted({state for state, _, _ in problem.commands})]


class _Maximum:
    """Encloses the maximisers of one likelihood, from a guess that nearly maximises it."""

    def __init__(self, likelihood: Likelihood, guess: Sequence[fmpq]) -> None:
        self.likelihood = likelihood
        if len(guess) != len(likelihood.support) or min(guess) <= 0:
            raise Rejected(f"a mixture must have {len(likelihood.support)} positive weights")
        total = sum(guess, fmpq(0))
        self._means = likelihood.means([x / total for x in guess], fmpq)
        self._gap = max(likelihood.gradient(self._means, fmpq)) - 1
        if not 4 * self._gap < min(likelihood.weights):
            raise Rejected("a mixture is far from the maximum of its likelihood")

    def means(self) -> list[arb]:
        """Enclose q*, the means that all maximisers share."""
        roots = (arb(1, arb(self._gap / w).sqrt().upper()) for w in self.likelihood.weights)
        return [mean / root / root for mean, root in zip(self._means, roots)]

    def limit(self, late: Sequence[arb]) -> list[arb]:
        """Enclose the limit of m_n, given balls around one late m_n."""
        likelihood, q, zeros = self.likelihood, self.means(), [arb(0)] * len(late)
        used = [a for a, x in enumerate(likelihood.gradient(q, arb)) if not x < 1]
        corners = likelihood.solutions(used, q, zeros, arb)
        feasible = (m for m in corners if not any(x < 0 for x in m))
        limit = [reduce(arb.union, entries) for entries in zip(*feasible)]
        for m in likelihood.solutions(used, q, [*map(arb.mid, late)], arb):
            if all(x >= 0 for x in m) and all(x > 0 for x in late):
                divergence = sum(((x - y) * (x - y) / y for x, y in zip(m, late)), arb(0))
                error = arb(0, divergence.abs_upper().sqrt().upper())
                limit = [min(old, x + error, key=arb.rad) for old, x in zip(limit, m)]
        # No ball is an exact zero: an entry that tends to 0 still matches segments.
        return [x + arb(0, arb(2) ** -working_bits()) for x in limit]


class HorizonOne(FollowedTail, IsolatedTail):
    rate = fmpq(1)

    def __init__(
        self, reduction: Reduction, mixtures: Sequence[Sequence[fmpq]], passage: Passage
    ) -> None:
        super().__init__(reduction)
        self.likelihoods = likelihoods(reduction)
        if len(mixtures) != len(self.likelihoods):
            raise Rejected(f"it must have a mixture for each of {len(self.likelihoods)} states")
        self._maxima = [*map(_Maximum, self.likelihoods, mixtures)]
        (self._late,) = deque(passage.orbit(reduction), maxlen=1)
        self.steps = reduction.start + passage.steps

    def _limits(self) -> Iterator[list[arb]]:
        policy = self.reduction.policy(self._late, arb)
        for likelihood, maximum in zip(self.likelihoods, self._maxima):
            shares, rows = [*likelihood.commands.values()], [policy[x] for x in likelihood.commands]
            yield maximum.limit(
                [_dot(shares, [row[k] for row in rows], arb) for k in likelihood.support]
            )

    def coordinates(self) -> list[arb]:
        return [x for m in self._limits() for x in m]

    def width(self) -> arb:
        return max(map(arb.rad, self.coordinates()))

    def policy(self) -> dict[Triple, list[arb]]:
        parts = (
            x.likelihood.policy(m, x.means(), arb) for x, m in zip(self._maxima, self._limits())
        )
        return {command: row for part in parts for command, row in part.items()}

    def exactly(self, point: Sequence[Residue], field: Algebraics) -> dict[Triple, list[Residue]]:
        """Verify that the point is the only maximiser of the likelihoods, and so the limit."""
        if len(point) != sum(len(likelihood.support) for likelihood in self.likelihoods):
            raise Rejected("the point has not one weight for each choice")
        policy, entries, number = dict[Triple, list[Residue]](), iter(point), field.number
        for likelihood in self.likelihoods:
            m = [next(entries) for _ in likelihood.support]
            q = likelihood.means(m, number)
            if field.total(m) != field.one or min(map(field.sign, m)) < 0 or field.zero in q:
                raise Rejected("the point is no mixture with a finite likelihood")
            signs = [field.sign(x - field.one) for x in likelihood.gradient(q, number)]
            if max(signs) > 0:
                raise Rejected("the point is no maximum")
            used = [a for a, sign in enumerate(signs) if not sign]
            for corner in likelihood.solutions(used, q, [field.zero] * len(m), number):
                if corner != m and min(map(field.sign, corner)) >= 0:
                    raise Rejected("the likelihood has other maxima")
            policy |= likelihood.policy(m, q, number)
        return policy
