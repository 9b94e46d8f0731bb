"""What plots hold, drawn side by side as a picture or written as CSV."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from flint import fmpq

from symudrl.display import curves
from symudrl.display.curves import Trace
from symudrl.display.labels import require_colour, settings
from symudrl.errors import InputError, require_extra, unknown
from symudrl.formats import documents
from symudrl.models.labels import text_of
from symudrl.results.enclosure import Enclosure, decimal_text
from symudrl.runtime.escaping import escape_cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from symudrl.provers.intervals.bands import Band

# Without a date, the same data give the same file.
PICTURES: dict[str, dict[str, None]] = {
    ".png": {},
    ".pdf": {"CreationDate": None},
    ".svg": {"Date": None},
}


class Panels:
    """Plots side by side, as from `first | second`."""

    def __init__(self, plots: list[Panel]) -> None:
        self.plots = plots

    def __or__(self, other: Panels) -> Panels:
        return Panels([*self.plots, *other.plots]) if isinstance(other, Panels) else NotImplemented

    def figure(self) -> Figure:
        """Draw a new matplotlib Figure."""
        require_extra("matplotlib.figure", "plot")
        from symudrl.display.canvas import make_room, new_sheet

        figure = new_sheet(len(self.plots))
        for plot, axes in zip(self.plots, figure.axes):
            plot.draw(axes)
        make_room(figure)
        return figure

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a picture as PNG, PDF or SVG, or the data as CSV, by the file's ending."""
        target = Path(path)
        if (suffix := documents.suffix_of(target, [*PICTURES, ".csv"])) == ".csv":
            documents.write_csv(target, self._rows())
        else:
            figure = self.figure()
            with documents.replacing(target) as draft:
                figure.savefig(draft, format=suffix[1:], dpi=150, metadata=PICTURES[suffix])

    def _rows(self) -> Iterator[list[str]]:
        yield ["panel", "label", "trace", "kind", "axis", "x", "x_exact", "lower", "upper"]
        for panel, plot in enumerate(self.plots, 1):
            lines: list[tuple[str, str, Sequence[tuple[fmpq, Enclosure | None]]]]
            lines = [(trace.label, trace.kind, trace.points) for trace in plot.traces]
            for label, band in plot.bands:
                for left, right, y in curves.boxes(band):
                    lines.append((label, "gap" if y is None else "band", [(left, y), (right, y)]))
            for number, (label, kind, points) in enumerate(lines, 1):
                texts = [escape_cell(str(x)) for x in (panel, label, number, kind, plot.x_label)]
                for x, y in points:
                    near = decimal_text(x, 15 + len(str(x.q))).rstrip("0").rstrip(".")
                    yield [*texts, near or "0", str(x), *(("", "") if y is None else y.decimals)]

    def _repr_png_(self) -> bytes | None:
        try:
            require_extra("matplotlib.figure", "plot")
        except InputError:
            return None
        self.figure().savefig(picture := io.BytesIO(), format="png", dpi=110)
        return picture.getvalue()

    def __repr__(self) -> str:
        count = sum(len(trace.points) for plot in self.plots for trace in plot.traces)
        return f'<Plot of {count:,} certified points: save("name.png"), or .pdf, .svg or .csv>'


class Panel(Panels):
    """The labels, traces and bands on one pair of axes. `Plot` fills it."""

    def __init__(
        self, title: str, x_label: str, y_label: str, log: bool, log_y: bool, color: object
    ) -> None:
        super().__init__([self])
        self.title, self.x_label, self.y_label = map(label_text, [title, x_label, y_label])
        self.log, self.log_y, self._color = log, log_y, checked_colour(color)
        # Bad mathematics is refused before the work of adding, if there is a matplotlib to ask.
        if "$" in f"{x_label}{y_label}" and find_spec("matplotlib"):
            settings([self.title, self.x_label, self.y_label])
        self.traces: list[Trace] = []
        self.bands: list[tuple[str, Band]] = []
        self._colours: dict[str, object] = {}
        self._axis_name = ""

    def draw(self, axes: Axes) -> None:
        """Draw on matplotlib axes of your own."""
        from symudrl.display import canvas

        texts = [*map(label_text, [self.title, self.x_label, self.y_label])]
        colours = colours_by_label(self._color, self.traces) | self._colours
        headings = axes.set_title(""), axes.xaxis.label, axes.yaxis.label
        for heading, properties in zip(headings, settings(texts)):
            heading.set(**properties)
        if self.log_y:
            axes.set_yscale("log")
        if self.log:
            axes.set_xscale("log")
        elif (self._axis_name or texts[1]) in ("n", "$n$"):
            axes.locator_params("x", integer=True)
        bands = [(label, curves.boxes(band)) for label, band in self.bands]
        canvas.draw(axes, self.traces, bands, colours)


def label_text(label: object) -> str:
    """Return the label as text. `str` would drop the mathematics of one that has some."""
    return label if isinstance(label, str) else "" if label is None else text_of(label)


def checked_colour(color: object) -> object:
    """Refuse what is no colour. Without matplotlib, which data do not need, accept anything."""
    if color is not None and find_spec("matplotlib"):
        for colour in color.values() if isinstance(color, Mapping) else [color]:
            require_colour(colour)
    return color


def colours_by_label(color: object, traces: Sequence[Trace]) -> dict[str, object]:
    labels = dict.fromkeys((trace.label for trace in traces), color)
    if not isinstance(color, Mapping):
        return {} if color is None else labels
    chosen = {label_text(label): colour for label, colour in color.items()}
    for label in chosen:
        if label not in labels:
            raise unknown("label", label, labels)
    return chosen
