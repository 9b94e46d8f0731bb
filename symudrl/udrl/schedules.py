"""Schedules: an ε, a buffer or a rule that depends on n, the number of the iterate being made.

Such a formula need be valid only for the steps that are taken, so it is checked at each n.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from flint import fmpq

from symudrl.errors import InputError, Undecided, brief, place
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.polynomials import dense
from symudrl.numbers.roots import all_real_roots
from symudrl.numbers.signs import require_between, require_nonnegative, require_pole_free
from symudrl.runtime.budget import require_within
from symudrl.udrl.rules import ITERATE, Rule

# Of a schedule with parameters, the coefficients of so many steps are searched for zeros.
MOST_SCHEDULED = 10_000
NO_LONG_RUN_OF_A_SCHEDULE = (
    "no long run is proved under a schedule: each step is another map, and the proofs need one "
    "that repeats. Ask at a finite n"
)


class Coefficients(NamedTuple):
    """The rule, ε and the buffer's share in one step. Under a schedule, that step makes π_`n`."""

    rule: Rule
    epsilon: RationalFunction
    buffer: RationalFunction
    n: int | None = None

    @property
    def functions(self) -> set[RationalFunction]:
        """Every factor that the step takes from them."""
        return {self.epsilon, ONE - self.epsilon, self.buffer, *self.rule.coefficients}


class Schedule:
    """Coefficients as `formulas` in n, and in parameters that range over the `box`."""

    def __init__(self, formulas: Coefficients, box: Box) -> None:
        self._formulas, self._box = formulas, box
        # The sign of 1 − buffer tells whether the buffer is still a share.
        functions = formulas.functions | {ONE - formulas.buffer}
        self._varying = [x for x in functions if ITERATE in x.names]
        self._has_parameters = any(len(x.names) > 1 for x in self._varying)

    def at(self, n: int | None) -> Coefficients:
        """Return the coefficients of the step that makes π_n, if they are valid on the box."""
        if n is None:
            raise InputError(
                "n stands for the number of the iterate, and this is about any one step; use a "
                "parameter in its place"
            )
        number = {ITERATE: RationalFunction.constant(n)}

        def at_n(function: RationalFunction) -> RationalFunction:
            # Putting in n may cancel a pole, as n = 1 does in alpha/(alpha + n − 1).
            divisor = RationalFunction.polynomial(function.denominator).substitute(number)
            if divisor.is_zero():
                raise InputError(f"{brief(function)} divides by zero")
            if divisor.names:
                require_pole_free(ONE / divisor, self._box)
            return function.substitute(number)

        def share(name: str, function: RationalFunction) -> RationalFunction:
            if ITERATE in function.names:
                with place(f"{name} at n = {n}"):
                    require_between(function := at_n(function), fmpq(0), fmpq(1), self._box)
            return function

        rule, epsilon, buffer, _ = self._formulas
        epsilon, buffer = share("epsilon", epsilon), share("buffer", buffer)
        with place(f"rule at n = {n}"):
            for function in (x for x in rule.coefficients if ITERATE in x.names):
                require_nonnegative(at_n(function), self._box)
        return Coefficients(rule.substitute(number), epsilon, buffer, n)

    def steady_from(self) -> int:
        """Return an iterate after which the coefficients of every step have the same signs."""
        if self._has_parameters:
            raise Undecided(
                "for every n, a schedule may use no parameter, even one that is given a value; "
                "write the number into the schedule itself"
            )
        parts = (dense(part) for x in self._varying for part in (x.numerator, x.denominator))
        roots = [root for part in parts for root in all_real_roots(part)]
        for root in roots:
            root.narrow(fmpq(1))
        return max([0, *(int(root.high.floor()) for root in roots)])

    def inputs(self, last: float) -> set[RationalFunction]:
        """Return factors of the steps up to π_last, among which are all that hold a parameter."""
        if not self._has_parameters:
            return self.at(1).functions
        if last == math.inf:
            raise Undecided(NO_LONG_RUN_OF_A_SCHEDULE)
        require_within(last, MOST_SCHEDULED, "steps of a schedule with parameters")
        return {x for n in range(1, int(last) + 1) for x in self.at(n).functions}
