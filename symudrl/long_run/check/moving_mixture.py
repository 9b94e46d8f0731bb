"""The likelihood of one state at horizon 1 while a parameter moves, and the check of its maximiser.

The names are those of docs/proofs/horizon-one.md. Here a *choice* is a group of actions that have
the same chance, as a function of the parameter, for each goal that is commanded.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from symudrl.errors import Rejected
from symudrl.models.commands import Triple
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.polynomials import dense
from symudrl.numbers.roots import Algebraic
from symudrl.numbers.systems.branches import Branches
from symudrl.udrl.algorithm import Algorithm

Row = Sequence[RationalFunction]


class MovingLikelihood:
    """L(m) = Σ_j weights[j] · log Σ_a m[a] · columns[a][j], where a runs over the `choices`.

    `first` is π_1 at the state's commands, and gives the mixture m_1. There is a term j for each
    command that does not fall back, and then one for each choice if there is a uniform part.
    """

    def __init__(self, algorithm: Algorithm, field: Branches, first: Mapping[Triple, Row]) -> None:
        task, self.field, self._commands = algorithm.task, field, [*first]
        state = self._commands[0][0]
        self._actions, self._epsilon = task.mdp.available[state], field.convert(algorithm.epsilon)
        issued = field.vector(task.starts[x] for x in first)
        law = dict(zip(first, (p / field.total(issued) for p in issued)))
        masses = (field.dot([*law.values()], column) for column in zip(*first.values()))
        m_1 = {a: p for a, p in zip(self._actions, masses) if not p.is_zero()}

        def chance(action: int, goal: int) -> RationalFunction:
            moves = task.mdp.kernel[state][action].items()
            return field.total(field.vector(p for t, p in moves if task.goal_of[t] == goal))

        self._learning = [
            x
            for x in first
            if self._epsilon != ONE and any(not chance(a, x[2]).is_zero() for a in m_1)
        ]
        groups: dict[tuple[RationalFunction, ...], list[int]] = {}
        for action in m_1:
            chances = tuple(chance(action, goal) for _, _, goal in self._learning)
            groups.setdefault(chances, []).append(action)
        self.choices, self.columns = [*groups.values()], [*map(list, groups)]
        self.weights = [law[x] * (ONE - self._epsilon) for x in self._learning]
        self._uniform = ONE / RationalFunction.constant(len(self._actions))
        # Within a choice, the actions keep their proportions, unless a uniform part evens them out.
        self._proportions = m_1
        self._is_mixed = not (mixed_in := ONE - field.total(self.weights)).is_zero()
        if self._is_mixed:
            self._proportions = dict.fromkeys(self._actions, self._uniform)
            for k, choice in enumerate(self.choices):
                self.weights.append(mixed_in * field.total([self._uniform] * len(choice)))
                for a, column in enumerate(self.columns):
                    column.append(ONE if a == k else ZERO)
        # 1 − D_a at the maximiser, once `limit_policy` has verified it.
        self._slacks: list[RationalFunction] = []

    def means(self, m: Row) -> list[RationalFunction]:
        return [self.field.dot(row, m) for row in zip(*self.columns)]

    def _gram(self, choices: Sequence[int]) -> RationalFunction:
        """Give a function that is 0 just where the columns of these are affinely dependent."""
        if self._is_mixed:
            # The uniform part gives each choice a term of its own.
            return ONE
        columns = [[ONE, *self.columns[a]] for a in choices]
        rows, determinant = [[self.field.dot(x, y) for y in columns] for x in columns], ONE
        while rows:
            # A Gram matrix is semidefinite, so elimination meets a 0 only if it is singular.
            (pivot, *top), *rest = rows
            if pivot.is_zero():
                return ZERO
            determinant *= pivot
            rows = [[y - x * lead / pivot for x, y in zip(top, row)] for lead, *row in rest]
        return determinant

    def require_independent(self, choices: Sequence[int]) -> None:
        if len(choices) > len(self.weights) + 1 or not self.field.sign(self._gram(choices)):
            raise Rejected(
                "its likelihood may have many maxima, between which the whole orbit decides"
            )

    def limit_policy(self, m: Row) -> dict[Triple, list[RationalFunction]]:
        """Verify that m is the only maximiser up to the field's cuts, and give lim π_n there."""
        field, q = self.field, self.means(m)
        # The uniform part keeps the maximiser positive, so its weights need no cuts.
        signs = [*map(field.side if self._is_mixed else field.sign, m)]
        if min(signs) < 0 or field.sign(field.total(m) - ONE):
            raise Rejected("the guess is no mixture")
        # A chance is positive or the zero function, so the support of m tells whether q > 0.
        if any(x.is_zero() for x in self.means([ONE if sign else ZERO for sign in signs])):
            raise Rejected("the guess has no finite likelihood")
        ratios = [weight / mean for weight, mean in zip(self.weights, q)]
        self._slacks = [ONE - field.dot(column, ratios) for column in self.columns]
        if min(slacks := [*map(field.sign, self._slacks)]) < 0:
            raise Rejected("the guess is no maximum")
        self.require_independent([a for a, sign in enumerate(slacks) if not sign])
        rows = {x: dict.fromkeys(self._actions, self._uniform) for x in self._commands}
        for j, command in enumerate(self._learning):
            row = rows[command] = dict.fromkeys(self._actions, self._epsilon * self._uniform)
            for choice, column, mass in zip(self.choices, self.columns, m):
                share = (ONE - self._epsilon) * mass * column[j] / q[j]
                total = field.total([self._proportions[a] for a in choice])
                for action in choice:
                    row[action] += share * self._proportions[action] / total
        return {command: [*row.values()] for command, row in rows.items()}

    def stays_unique(self, end: Algebraic) -> bool:
        """Whether the maximiser is shown to be unique at an end of its interval, too."""
        tight = [a for a, x in enumerate(self._slacks) if end.is_root_of(self.field.crossings(x))]
        return not end.is_root_of(dense(self._gram(tight).numerator))
