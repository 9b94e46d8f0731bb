"""Gather the certified values of a plot, against a parameter or against n."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from importlib.util import find_spec
from itertools import groupby

from flint import fmpq

from symudrl.analyses.bounds import bounds
from symudrl.display import curves
from symudrl.display.curves import Sample, Trace
from symudrl.display.labels import Math, in_terms_of_n, setting
from symudrl.display.panels import Panel, checked_colour, colours_by_label, label_text
from symudrl.errors import InputError, Undecided, brief_repr, unknown
from symudrl.evaluation.expression import Expression, has_long_run
from symudrl.models.labels import text_of
from symudrl.models.reading import members
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.floats import as_decimal
from symudrl.numbers.parsing import to_count, to_function, to_rational
from symudrl.numbers.roots import Algebraic
from symudrl.queries.notation import Chunk, Name, as_name, letter, math
from symudrl.queries.quantity import Quantity
from symudrl.queries.recursion import Recursion
from symudrl.queries.steps import Steps
from symudrl.results.enclosure import digit_count
from symudrl.results.regions import Region, Span
from symudrl.runtime.budget import metered, require_within
from symudrl.sweeps.workers import Cluster, Workers

DIGITS = 8
BAND = "1/200"
# The share of a band's usual work for all those that one call adds unasked.
BANDS_SHARE = 1 / 6
MOST_POINTS = 100_000
GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε"}
# The values of the parameters that do not move.
Fixed = dict[Hashable, object]
# The name of the horizontal axis, its points, and the other parameters' values.
Axis = tuple[str, Sequence[fmpq], Fixed]


class Plot(Panel):
    """One pair of axes. Every method that adds to it returns it, so that calls chain.

    `log` makes the horizontal axis logarithmic, and `log_y` the vertical one; a value that is not
    certainly positive is then a triangle on the lower edge. `first | second` sets plots side by
    side. `bands` lists each proven `Band`, after its label.

    In `x_label` and `y_label`, `$…$` is matplotlib's mathematics. The `title` is text, unless it is
    `Math`. `color` is a matplotlib colour for all that is added, or a dictionary of them by label.
    """

    def __init__(
        self,
        title: str = "",
        x_label: str = "",
        y_label: str = "",
        log: bool = False,
        *,
        log_y: bool = False,
        color: object = None,
    ) -> None:
        super().__init__(title, x_label, y_label, log, log_y, color)
        self._sequences: list[str] = []
        self._axis: Axis | None = None

    def add(
        self,
        what: object,
        *,
        n: object = None,
        over: object = None,
        parameter: object = None,
        points: object = 61,
        label: object = None,
        color: object = None,
        digits: int = DIGITS,
        band: object = None,
        executor: Executor | Cluster | None = None,
        jobs: int | None = None,
        values: Given = None,
        **named: object,
    ) -> Plot:
        """Add a quantity against its free parameter, or a function of n against the iterates `n`.

        `what` may also be a table of quantities, or a dictionary of either kind by label.
        `parameter` moves through so many `points` of the range `over`, by default its own. The
        other parameters get values by name or in `values`. Each point is enclosed to `digits`.
        A `label` is text, unless it is `Math`. `color` is a colour, or a dictionary by label.

        The long run also gets a proven band, 1/200 wide, as far as a sixth of a band's budget goes.
        `band` is True or another width for a band with the whole budget, around any quantity, or
        False for none. Its pieces go to `jobs` processes or to an `executor`, if one is given.
        """
        workers, color, before = Workers(executor, jobs), checked_colour(color), len(self.traces)
        if n is not None and not (band is None or band is False):
            raise InputError("a band runs along a parameter, and not along n")
        pairs = [*(values or {}).items(), *named.items()]
        given: Fixed = {name: as_decimal(x) for name, x in pairs}
        over = [*map(as_decimal, over)] if isinstance(over, tuple | list) else over
        digits = digit_count(digits)
        drawn: list[tuple[str, Expression, Axis]] = []
        for key, item in what.items() if isinstance(what, Mapping) else [(label, what)]:
            text = None if key is None else key if isinstance(key, str) else text_of(key)
            if n is None:
                if hasattr(what, "axes") or text is None:
                    text = self._distinct(_prefixed(label, _quantity(item).text))
                axis = self._add_quantity(
                    text, _quantity(item), parameter, over, points, given, digits
                )
                drawn.append((text, _quantity(item).expression(), axis))
            elif not callable(item):
                raise InputError("against n, give a function such as run.objective")
            else:
                self._add_iterates(text, item, n, given, digits)
        self._add_bands(drawn, band, workers)
        return self._paint(before, color)

    def _paint(self, start: int, color: object) -> Plot:
        self._colours |= colours_by_label(color, self.traces[start:])
        return self

    def _add_quantity(
        self,
        label: str,
        quantity: Quantity,
        parameter: object,
        over: object,
        count: object,
        given: Fixed,
        digits: int,
    ) -> Axis:
        name = curves.moving_parameter(quantity, parameter, given)
        if over is None and self._axis and self._axis[0] == name:
            xs = self._axis[1]
        else:
            span = Span.read(over, quantity.expression().box[name])
            if self.log and span.low.low <= 0:
                raise InputError(
                    'a logarithmic axis needs a positive range, as in over=("1e-6", 1)'
                )
            xs = Steps(span.low.low, span.high.low, count, self.log)
            require_within(len(xs), MOST_POINTS, "points")
        self._use_axis(name, xs, given)
        traces = curves.against_parameter(label, quantity, name, xs, given, digits)
        self.traces += [trace for trace in traces if trace.points]
        return name, xs, given

    def _add_bands(
        self, drawn: Sequence[tuple[str, Expression, Axis]], width: object, workers: Workers
    ) -> None:
        """Prove the bands that are asked for, or else those of long runs, with a share for each."""
        if width is None:
            drawn = [(label, x, axis) for label, x, axis in drawn if has_long_run(x)]
        if width is False or not drawn:
            return
        from symudrl.provers.intervals.bands import Band, band_of

        is_asked = width is not None
        share = 1 if is_asked else BANDS_SHARE / len(drawn)
        width = BAND if width is None or width is True else as_decimal(width)
        for label, expression, (name, xs, given) in drawn:
            span = Span(Algebraic.of(xs[0]), Algebraic.of(xs[-1]))
            values = assignment(expression.box, given)
            try:
                with metered():
                    band = band_of(expression, values, name, span, width, workers, share)
            except Undecided as refusal:
                # Proved points are worth drawing without their band.
                if is_asked or all(trace.label != label for trace in self.traces):
                    raise
                band = Band(name, [], Region([span]), str(refusal))
            self.bands.append((label, band))

    def _add_iterates(
        self,
        label: str | None,
        function: Callable[[int], object],
        n: object,
        given: Fixed,
        digits: int,
    ) -> None:
        if isinstance(n, range):
            require_within(len(n), MOST_POINTS, "points")
        iterates = sorted({to_count(k, "n") for k in members(n, "range(20)")})
        if not iterates:
            raise InputError("there is no iterate")
        self._use_axis("n", [*map(fmpq, iterates)], given)
        # The latest first, as its orbit serves the others.
        by_n = {k: _quantity(function(k)).enclose(given, digits=digits) for k in iterates[::-1]}
        first, last = (_quantity(function(k)).text for k in (iterates[0], iterates[-1]))
        name = in_terms_of_n(last, iterates[-1], first, iterates[0])
        label = self._distinct(name) if label is None else label
        self.add_points(label, sorted(by_n.items()), "curve")
        # The axis takes a sequence's name only while all have that name.
        if not self._sequences:
            self.y_label = self.y_label or name
        elif self.y_label is self._sequences[0] and name != self.y_label:
            self.y_label = ""
        self._sequences.append(name)

    def _distinct(self, name: str) -> str:
        """Number a name that is taken, since traces of one label share a colour and a key."""
        taken, label, number = {trace.label for trace in self.traces}, name, 1
        while label in taken:
            mark = f" ({(number := number + 1)})"
            label = Name(name + mark, [*as_name(name).pieces, Chunk(mark, False)])
        return label

    def _use_axis(self, name: str, xs: Sequence[fmpq], given: Fixed) -> None:
        if self._axis and self._axis[0] != name:
            raise InputError(f"this plot is against {self._axis[0]}, not {name}")
        self._axis, self._axis_name = (name, xs, given), name
        self.x_label = self.x_label or Name(GREEK.get(name, name), [math(letter(name))])

    def add_points(
        self,
        label: object,
        pairs: Iterable[tuple[object, object]],
        kind: str = "points",
        *,
        color: object = None,
    ) -> Plot:
        """Add pairs of a rational and a rational or an enclosure, such as a sweep's.

        `kind` says how they are drawn: "curve", "bound" and "level" are lines, and "points",
        "crosses", "limit", "value" and "phase" are marks. `color` is a matplotlib colour.
        """
        if kind not in curves.KINDS:
            raise unknown("kind", str(kind), curves.KINDS)
        points = [
            Sample(to_rational(as_decimal(x)), curves.enclosed(y, 2 * DIGITS)) for x, y in pairs
        ]
        color, before = checked_colour(color), len(self.traces)
        if points:
            self.traces.append(Trace(label if isinstance(label, str) else str(label), kind, points))
        return self._paint(before, color)

    def add_bounds(
        self,
        run: Recursion,
        of: str = "objective",
        base: Task | Given = None,
        *,
        color: object = None,
    ) -> Plot:
        """Add the corollaries' lower bounds on the liminf of "objective" or "policy".

        They are taken along the axis, and at the values, of what was added last. `base` is as for
        `bounds`. It is an error if no corollary applies anywhere, as under a rule of your own.
        """
        if of not in ("objective", "policy"):
            raise unknown("bound", str(of), ["objective", "policy"])
        if self._axis is None:
            raise InputError("add a quantity first, so that there is an axis")
        (name, xs, given), color = self._axis, checked_colour(color)
        bounds_at = partial(bounds, run, base=base, digits=DIGITS)
        if name == "n":
            along = dict.fromkeys([xs[0], xs[-1]], bounds_at(given))
        else:
            along = {x: bounds_at({**given, name: to_function(x)}) for x in xs}
        first, before = along[xs[0]], len(self.traces)
        for number in first:
            corollary = [(x, at[number]) for x, at in along.items()]
            for applies, stretch in groupby(corollary, lambda pair: pair[1].applies):
                pairs = [(x, bound.numbers[of]) for x, bound in stretch if applies]
                words = f"Corollary {number}: "
                label = Name(f"{words}liminf ≥", [Chunk(words, False), math(r"\liminf\,\geq")])
                self.add_points(label, pairs, "bound")
        if len(self.traces) == before:
            needs = "; ".join(f"{x.number} needs {x.failed_premise}" for x in first.values())
            raise InputError(f"no corollary applies at any point of the plot: {needs}")
        return self._paint(before, color)


def plot(
    what: object,
    *,
    title: str = "",
    x_label: str = "",
    y_label: str = "",
    log: bool = False,
    log_y: bool = False,
    n: object = None,
    over: object = None,
    parameter: object = None,
    points: object = 61,
    label: object = None,
    color: object = None,
    digits: int = DIGITS,
    band: object = None,
    executor: Executor | Cluster | None = None,
    jobs: int | None = None,
    values: Given = None,
    **named: object,
) -> Plot:
    """Make a new `Plot` with one thing on it.

    `title`, the axes' labels, `log` and `log_y` are as for `Plot`, and the rest as for `Plot.add`.

    >>> plot(Recursion(load("bandit")).objective, n=range(5), alpha="1/10")
    <Plot of 5 certified points: save("name.png"), or .pdf, .svg or .csv>
    """
    return Plot(title, x_label, y_label, log, log_y=log_y).add(
        what,
        n=n,
        over=over,
        parameter=parameter,
        points=points,
        label=label,
        color=color,
        digits=digits,
        band=band,
        executor=executor,
        jobs=jobs,
        values=values,
        **named,
    )


def _prefixed(label: object, name: str) -> str:
    """Put the label of a table before the name of its entry."""
    if label is None:
        return name
    words = f"{label_text(label)}: "
    parts = re.split(r"(?<!\\)\$", label.markup) if isinstance(label, Math) else []
    if isinstance(label, Math) and find_spec("matplotlib"):
        setting(label)
    head = [Chunk(x if k % 2 else x.replace(r"\$", "$"), k % 2 == 1) for k, x in enumerate(parts)]
    return Name(words + name, [*head, Chunk(": " if head else words, False), *as_name(name).pieces])


def _quantity(given: object) -> Quantity:
    if not isinstance(given, Quantity):
        hint = "; a function of n needs n=range(20)" if callable(given) else ""
        raise InputError(f"expected a quantity, not {brief_repr(given)}{hint}")
    return given
