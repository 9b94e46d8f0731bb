"""The naive implementation's word on a relation between quantities, at one point.

A sign of None means a division by zero. A `holds` of None means that a test could not tell.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from flint import fmpq

from symudrl.errors import InputError, Refusal, TooLarge
from symudrl.evaluation import precision, recheck
from symudrl.evaluation.comparisons import is_small, signs_at
from symudrl.evaluation.expression import Expression, Iterates, constant, has_long_run
from symudrl.evaluation.requests import values_text
from symudrl.numbers.box import Point, as_values
from symudrl.numbers.functions import Values
from symudrl.numbers.roots import Irrational
from symudrl.numbers.systems.base import Imprecise
from symudrl.provers.verdicts import Recheck
from symudrl.queries.relations import Relation
from symudrl.results.regions import Span
from symudrl.runtime.budget import metered

# A proof is tested with about so many of the step's operations, at all points together.
SPOT_OPERATIONS = 20_000
# Fractions are used while the steps lose no more bits than this. Each lost bit may double them.
SHORT_FRACTIONS = 12
# A relation for every n is tested at so many iterates.
ITERATES = 2


def naive_sign(
    difference: Expression, values: Values, irrational: Irrational | None = None
) -> int | None:
    """Compute the sign at a witness, whatever it costs, or None for a division by zero.

    Raises Imprecise if intervals leave it open. In the long run they can contradict a tie or a
    division by zero, but cannot show one, so there the word of the certificate's checker stands.
    """
    if _is_at_a_pole(difference, values, irrational):
        return None
    if any(map(has_long_run, difference.inner())):
        raise Imprecise
    if irrational or is_small(difference, values):
        return _exact_sign(difference, values, irrational)
    with suppress(Imprecise):
        return _interval_sign(difference, values, 50)
    if has_long_run(difference) and (sign := signs_at(difference, values)[0]) in (0, None):
        return sign
    return _interval_sign(difference, values, 600)


def spot_checks(
    relations: Sequence[Relation],
    values: Values,
    spans: dict[str, Span] | None = None,
    premises: Sequence[Relation] = (),
) -> Iterator[Recheck]:
    """Test proved relations at the ends and the middle of their scope, as far as that is cheap.

    A relation whose recursion costs too much is tested for its poles alone.
    """
    points = [*map(as_values, _spots(spans or {}))]
    for point in points:
        there = {name: value.substitute(point) for name, value in values.items()} | point
        there = {name: value for name, value in there.items() if not value.names}
        tester = _Tester(there, SPOT_OPERATIONS / len(points))
        if all(map(tester.holds, premises)):
            for relation in relations:
                yield Recheck(f"{relation} {values_text(there)}", tester.holds(relation))


def _spots(spans: dict[str, Span]) -> Iterator[Point]:
    """Give the lowest corner, the highest, an inner point, and a corner that mixes the ends.

    The inner point stands in for an end that is open or irrational.
    """
    choices: dict[str, tuple[fmpq, fmpq, fmpq]] = {}
    for name, span in spans.items():
        if not (inside := span.sample()).is_rational:
            return
        low, high = (x if x in span and x.is_rational else inside for x in (span.low, span.high))
        # A rational number is the low end of its own isolating interval.
        choices[name] = low.low, high.low, inside.low
    patterns = [[0] * len(spans), [1] * len(spans), [2] * len(spans)]
    patterns.append([k % 2 for k in range(len(spans))])
    points = (tuple(x[k] for x, k in zip(choices.values(), pattern)) for pattern in patterns)
    yield from (dict(zip(spans, point)) for point in dict.fromkeys(points))


class _Tester:
    """Tests relations at one point, with shared naive orbits, until `operations` are spent."""

    def __init__(self, values: Values, operations: float) -> None:
        self._values, self._operations = values, operations
        self._fractions = recheck.in_fractions(values)
        self._paid: dict[Iterates, float] = {}

    def holds(self, relation: Relation) -> bool | None:
        difference = Expression([relation.difference])
        if _is_at_a_pole(difference, self._values):
            return False
        shifts = range(ITERATES if relation.every_n else 1)
        try:
            with metered():
                return all(relation.admits(self._sign(difference.shifted(k))) for k in shifts)
        except (Imprecise, Refusal):
            return None
        except InputError:
            # The rule divides by zero at this point.
            return False

    def _sign(self, difference: Expression) -> int | None:
        if difference.questions or has_long_run(difference):
            raise TooLarge("limits and the long run are not tested")
        paid = dict(self._paid)
        for source in difference.sources:
            paid[source.iterates] = max(paid.get(source.iterates, 0), source.operations)
        if sum(paid.values()) > self._operations:
            raise TooLarge("the test would cost too much")
        self._paid = paid
        # A high power makes long fractions too, which the first implementation finds out sooner.
        lost = ((x.n or 0) * x.iterates.algorithm.bits_lost for x in difference.sources)
        if max(lost, default=0) > SHORT_FRACTIONS or not is_small(difference, self._values):
            return _interval_sign(difference, self._values, 20)
        return _fraction_sign(difference, self._fractions)


def _is_at_a_pole(
    difference: Expression, values: Values, irrational: Irrational | None = None
) -> bool:
    """Whether a divisor of the parameters is 0, which shows without running the recursion."""
    divisors = (Expression([constant(x)]) for x in difference.divisors)
    return any(_exact_sign(divisor, values, irrational) == 0 for divisor in divisors)


def _exact_sign(
    difference: Expression, values: Values, irrational: Irrational | None
) -> int | None:
    if irrational is None:
        return _fraction_sign(difference, recheck.in_fractions(values))
    with suppress(ZeroDivisionError):
        return recheck.algebraic_sign(difference, values, *irrational)
    return None


def _fraction_sign(difference: Expression, fractions: recheck.Naive[Fraction]) -> int | None:
    with suppress(ZeroDivisionError):
        (value,) = difference.evaluate(fractions)
        return (value > 0) - (value < 0)
    return None


def _interval_sign(difference: Expression, values: Values, digits: int) -> int | None:
    with suppress(ZeroDivisionError):
        return recheck.interval_sign(difference, values, precision.bits_for(difference, digits))
    return None
