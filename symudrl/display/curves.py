"""The certified points of a plot, with the jumps between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from symudrl.errors import InputError, Refusal, TooLarge, Undecided, brief, place
from symudrl.evaluation.evaluators import OnlyEnclosed, free_names
from symudrl.evaluation.exclusions import vanishing_points
from symudrl.evaluation.expression import Expression, has_long_run
from symudrl.evaluation.limits import Limit
from symudrl.evaluation.long_run import phases
from symudrl.evaluation.precision import enclosure
from symudrl.evaluation.requests import Enclose, Request, Undefined, point_of
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.floats import as_decimal
from symudrl.numbers.parsing import to_function, to_rational
from symudrl.numbers.roots import Algebraic
from symudrl.queries.quantity import Quantity
from symudrl.results.enclosure import Enclosure
from symudrl.results.regions import Span
from symudrl.runtime.budget import meter, metered, report_progress

if TYPE_CHECKING:
    from symudrl.provers.intervals.bands import Band

# A line joins the points of the first three kinds.
KINDS = ("curve", "bound", "level", "points", "crosses", "limit", "value", "phase")
# The points of a long run share so many budgets. But each gets the share that the entries of its
# policy are of a large one's, since the budget also limits their number.
BUDGETS, LARGE_POLICY, LEAST_SHARE = 3, 600, 0.05


class Sample(NamedTuple):
    x: fmpq
    y: Enclosure


@dataclass(frozen=True)
class Trace:
    """Points drawn as one of KINDS: a "limit" open, a "value" filled. One label has one colour."""

    label: str
    kind: str
    points: Sequence[Sample]


class BandPiece(NamedTuple):
    """A piece of a band, from `left` to `right`. Without `y`, it is a gap."""

    left: fmpq
    right: fmpq
    y: Enclosure | None


def boxes(band: Band) -> list[BandPiece]:
    """List the pieces and gaps that have width. An irrational end moves invisibly inward."""
    spans: list[tuple[Span, Enclosure | None]] = [(x.where.spans[0], x.values) for x in band.pieces]
    visible = []
    for span, y in spans + [(span, None) for span in band.gaps.spans]:
        for end in span.low, span.high:
            end.narrow(fmpq(1, 10**15))
        if span.low.high < span.high.low:
            visible.append(BandPiece(span.low.high, span.high.low, y))
    return sorted(visible, key=lambda box: box.left)


def enclosed(value: object, digits: int) -> Enclosure:
    return (
        value if isinstance(value, Enclosure) else enclosure(to_rational(as_decimal(value)), digits)
    )


def moving_parameter(quantity: Quantity, parameter: object, given: Given) -> str:
    expression = quantity.expression()
    values = assignment(expression.box, given)
    free = free_names(expression.names, values) or [x for x in expression.box if x not in values]
    if parameter is not None:
        free = [expression.box.name(parameter)]
    if len(free) != 1 or free[0] in values:
        raise InputError(
            f"{brief(quantity.text)} needs exactly one parameter without a value; to plot against "
            "n, give a function such as run.objective, and n=range(20)"
        )
    return free[0]


def _share_of_a_point(expression: Expression, points: int) -> float:
    """Give the share of the budget for each point, which is less than 1 for a small long run."""
    plans = (x.iterates.plans.at({}) for x in expression.sources if x.is_long_run)
    entries = max((len(x.dynamics.occurring.rows.columns) for x in plans), default=LARGE_POLICY)
    return min(1, max(BUDGETS / points, entries / LARGE_POLICY, LEAST_SHARE))


def against_parameter(
    label: str, quantity: Quantity, name: str, xs: Sequence[fmpq], given: Given, digits: int
) -> Iterator[Trace]:
    """Trace the quantity. Where an input vanishes, the line breaks unless it is continuous."""
    expression = quantity.expression()
    values = assignment(expression.box, given)
    low, high = Algebraic.of(xs[0]), Algebraic.of(xs[-1])
    with metered():
        suspects = {x for x in vanishing_points(expression, values) if low <= x <= high}
    stops = sorted({*suspects, *map(Algebraic.of, xs)})
    share = _share_of_a_point(expression, len(stops))
    line: list[Sample] = []
    for k, stop in enumerate(stops):
        report_progress("plotting", k, len(stops))
        x, sides = stop.low, [side for side, end in (("-", low), ("+", high)) if stop != end]
        if not stop.is_rational:
            yield Trace(label, "curve", line)
            line = []
            continue
        with place(f"at {name} = {brief(x)}"):
            request = Enclose([{**values, name: to_function(x)}], digits)
            value = _asked(request, expression, share)
        if value is None and has_long_run(expression):
            by_phase = _on_a_cycle(request, expression, share)
            yield Trace(label, "phase", [Sample(x, y) for y in by_phase])
        if value is not None and stop not in suspects:
            line.append(Sample(x, value))
            continue
        if has_long_run(expression) and stop not in suspects:
            # Where the long run is undecided, its limits cost more and seldom do better.
            sides = []
        limits = {
            side: _asked(Limit([values], name, x, side, digits), expression) for side in sides
        }
        if value is not None and all(
            y is not None and not y.is_apart_from(value) for y in limits.values()
        ):
            line.append(Sample(x, value))
            continue
        left, right = ([] if (y := limits.get(side)) is None else [Sample(x, y)] for side in "-+")
        yield Trace(label, "curve", line + left)
        yield Trace(
            label, "limit", [p for p in left + right if value is None or p.y.is_apart_from(value)]
        )
        yield Trace(label, "value", [] if value is None else [Sample(x, value)])
        line = right
    yield Trace(label, "curve", line)


def _on_a_cycle(request: Enclose, expression: Expression, share: float) -> list[Enclosure]:
    """Enclose the limit of each phase of a proved cycle. Without one, the list is empty."""
    with suppress(Refusal), metered(share * meter().budget):
        if len(by_phase := phases(expression, point_of(expression, request.given))) > 1:
            return [y for phase in by_phase if (y := _asked(request, phase)) is not None]
    return []


def _asked(request: Request[object], expression: Expression, share: float = 1) -> Enclosure | None:
    """Return the answer, or None at a pole, an infinite limit or an undecided long run.

    The search for a proof of convergence has this `share` of the budget.
    """
    try:
        with metered(share * meter().budget):
            answer = request.answer(expression).values[0]
    except (Undefined, OnlyEnclosed):
        return None
    except TooLarge:
        if share < 1:
            return _asked(request, expression)
        raise
    except Undecided:
        if has_long_run(expression):
            return None
        raise
    return answer if isinstance(answer, Enclosure) else None
