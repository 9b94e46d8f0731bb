"""Draw traces, bands and legends with matplotlib. Without pyplot, so no window opens."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle, groupby
from math import ceil, nan
from typing import Literal, TypedDict

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from symudrl.display.curves import BandPiece, Trace
from symudrl.display.labels import require_colour, setting
from symudrl.errors import place
from symudrl.numbers.floats import nearest_float


class Style(TypedDict, total=False):
    color: str
    linestyle: Literal["", "--", ":"]
    linewidth: float
    marker: str
    markeredgewidth: float
    markerfacecolor: str
    markersize: float
    zorder: float


STYLES: dict[str, Style] = {
    "curve": {"linewidth": 1.4},
    "bound": {"linestyle": "--", "linewidth": 1.4},
    "level": {"linestyle": ":", "linewidth": 1.4},
    "points": {"linestyle": "", "marker": "D", "markersize": 3.5, "zorder": 3},
    "crosses": {"linestyle": "", "marker": "x", "markersize": 7, "zorder": 4},
    "limit": {"linestyle": "", "marker": "o", "markersize": 8, "markerfacecolor": "white",
              "markeredgewidth": 1.4, "zorder": 4},
    "value": {"linestyle": "", "marker": "o", "markersize": 7, "zorder": 5},
    "phase": {"linestyle": "", "marker": "x", "markersize": 7, "zorder": 4},
    "off axis": {"linestyle": "", "marker": "v"},
}  # fmt: skip
# The legend explains these kinds of marks once, in grey.
MEANINGS = {
    "limit": "one-sided limit",
    "value": "value at the point",
    "phase": "phase of a cycle",
    "off axis": "≤ 0, or too small for its digits",
}
# Circles coincide within this share of the axes. Each further one is so many points wider.
COINCIDING, RING = 0.015, 5
# The height of a row of gaps, as a share of the axes.
STRIP = 1 / 32
MOST_COLUMNS = 4
PANEL = 4.8, 3.7
PANELS_IN_A_ROW = 3
# The inches of a panel that ticks and labels take.
MARGIN = 0.9


def _palette(labels: Iterable[str], chosen: Mapping[str, object]) -> dict[str, str]:
    """Give each label its chosen colour, or else the next of matplotlib's that is not taken."""
    fixed = {label: require_colour(colour) for label, colour in chosen.items()}
    taken, usual = {*map(to_hex, fixed.values())}, [f"C{k}" for k in range(10)]
    free = cycle([x for x in usual if to_hex(x) not in taken] or usual)
    return {label: fixed.get(label) or next(free) for label in dict.fromkeys(labels)}


def _shade(axes: Axes, boxes: Sequence[BandPiece], colour: str, row: int) -> dict[str, Artist]:
    """Shade a band, and hatch its gaps in a row along the lower edge.

    Return an example of each, by its meaning.
    """
    keys: dict[str, Artist] = {}
    strip = row * STRIP % 1, row * STRIP % 1 + STRIP
    for is_gap, run in groupby(boxes, lambda box: box.y is None):
        stretch = [*run]
        xs = [nearest_float(x) for box in stretch for x in (box.left, box.right)]
        if is_gap:
            gap = keys["no band proved"] = axes.axvspan(xs[0], xs[-1], *strip, alpha=0.5, lw=0)
            gap.set(facecolor="none", edgecolor=colour, hatch="////")
        else:
            ends = [box.y.ends for box in stretch for _ in range(2) if box.y is not None]
            lows, highs = ([*map(nearest_float, side)] for side in zip(*ends))
            keys["proven band"] = axes.fill_between(xs, lows, highs, color=colour, alpha=0.3, lw=0)
    return keys


def _line(axes: Axes, trace: Trace, colour: str) -> list[Line2D]:
    """Draw the trace, and then what of it is off a logarithmic vertical axis, if anything.

    A point that is not certainly positive has no place there, so it is marked on the lower edge.
    """
    xs = [nearest_float(point.x) for point in trace.points]
    ys = [nearest_float((point.y.ends[0] + point.y.ends[1]) / 2) for point in trace.points]
    off_axis = []
    for k, point in enumerate(trace.points):
        if axes.get_yscale() == "log" and nearest_float(point.y.ends[0]) <= 0:
            off_axis.append(xs[k])
            ys[k] = nan
    style = STYLES[trace.kind] | Style(color=colour)
    if len(xs) == 1 or off_axis:
        # No line would show a point that has no neighbour.
        style.setdefault("marker", ".")
    lines, edge = axes.plot(xs, ys, **style), axes.get_xaxis_transform()
    if off_axis:
        marks = STYLES["off axis"] | Style(color=colour)
        lines += axes.plot(off_axis, [0] * len(off_axis), transform=edge, clip_on=False, **marks)
    return lines


def _nest(axes: Axes, circles: Sequence[Line2D]) -> None:
    """Draw circles that would hide earlier ones wider, and behind them."""
    axes.autoscale_view()
    to_axes, placed = axes.transScale + axes.transLimits, list[tuple[complex, int]]()
    for line in circles:
        places = [complex(x, y) for x, y in to_axes.transform(np.asarray(line.get_xydata()))]
        hidden = [k for z, k in placed if any(abs(z - place) < COINCIDING for place in places)]
        depth = 1 + max(hidden, default=-1)
        line.set(markersize=line.get_markersize() + RING * depth, zorder=5 - depth / 100)
        placed += [(place, depth) for place in places]


def draw(
    axes: Axes,
    traces: Sequence[Trace],
    bands: Sequence[tuple[str, Sequence[BandPiece]]],
    chosen: Mapping[str, object],
) -> None:
    """Draw the traces and bands in the colours `chosen` by label, with a legend."""
    colours = _palette([*(x.label for x in traces), *(label for label, _ in bands)], chosen)
    keys: dict[str, Artist] = {}
    shadings: dict[str, Artist] = {}
    for row, (label, boxes) in enumerate(bands):
        shadings = _shade(axes, boxes, colours[label], row) | shadings
    lines: dict[str, list[Line2D]] = {kind: [] for kind in STYLES}
    for trace in traces:
        line, *off_axis = _line(axes, trace, colours[trace.label])
        lines[trace.kind].append(line)
        lines["off axis"] += off_axis
        # Phases stand for their label only until it has a line or marks of its own.
        is_key = trace.kind == "phase" or trace.kind not in MEANINGS
        if trace.label and is_key and keys.get(trace.label) in (None, *lines["phase"]):
            keys[trace.label] = line
    _nest(axes, lines["value"] + lines["limit"])
    entries = [*keys.items(), *sorted(shadings.items(), reverse=True)]
    for kind, meaning in MEANINGS.items():
        if lines[kind]:
            entries.append((meaning, Line2D([], [], **STYLES[kind] | Style(color="0.3"))))
    if axes.get_yscale() == "linear":
        axes.ticklabel_format(axis="y", useOffset=False, useMathText=True)
    if axes.get_xscale() == "linear":
        axes.ticklabel_format(axis="x", useMathText=True)
    axes.grid(alpha=0.25)
    if entries:
        _add_legend(axes, entries)


def _add_legend(axes: Axes, entries: Sequence[tuple[str, Artist]]) -> None:
    """Set the legend under the axes, where it covers nothing, in as many columns as fit."""
    with place("label"):
        labels = [setting(label) for label, _ in entries]
    figure, is_first = axes.figure, axes.get_legend() is None
    ticks = axes.xaxis.get_tightbbox()
    drop = max(axes.bbox.y0 - ticks.y0, 0) if ticks else 0
    shift = ScaledTranslation(0, -drop / figure.dpi, figure.dpi_scale_trans)
    # For each number of rows, the fewest columns that give it.
    by_rows = {ceil(len(entries) / k): k for k in range(MOST_COLUMNS, 0, -1)}
    for columns in by_rows.values():
        legend = axes.legend(
            [artist for _, artist in entries],
            [x["text"] for x in labels],
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=axes.transAxes + shift,
            ncols=columns,
            fontsize="small",
            frameon=False,
            columnspacing=1.2,
            borderaxespad=0.2,
        )
        for text, properties in zip(legend.get_texts(), labels):
            text.set(**properties)
        if (extent := legend.get_window_extent()).width <= axes.bbox.width:
            break
    root = axes.get_figure(root=True)
    if is_first and root and root.get_layout_engine() is None:
        # Nothing else makes room, so the axes give up some of their own.
        box, in_layout = axes.get_position(), axes.get_in_layout()
        room = box.height * min((extent.height + drop / 2) / axes.bbox.height, 0.75)
        axes.set_position((box.x0, box.y0 + room, box.width, box.height - room))
        axes.set_in_layout(in_layout)


class Sheet(Figure):
    """A figure that embeds TrueType fonts, as publishers refuse matplotlib's usual Type 3."""

    def savefig(self, *arguments: object, **named: object) -> None:
        save: Callable[..., None] = super().savefig
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            save(*arguments, **named)


def _shape(panels: int) -> tuple[int, int]:
    columns = 2 if panels == 4 else min(panels, PANELS_IN_A_ROW)
    return ceil(panels / columns), columns


def new_sheet(panels: int) -> Sheet:
    rows, columns = _shape(panels)
    sheet = Sheet((PANEL[0] * columns, PANEL[1] * rows), layout="constrained")
    for k in range(panels):
        sheet.add_subplot(rows, columns, k + 1)
    return sheet


def make_room(sheet: Sheet) -> None:
    """Grow, so that legends and long labels neither squeeze the axes nor are cut off."""
    (width, height), below = PANEL, 0.0
    for axes in sheet.axes:
        legends = [x.get_window_extent() for x in [axes.get_legend()] if x]
        across = [*legends, axes.title.get_window_extent(), axes.xaxis.label.get_window_extent()]
        width = max(width, *(x.width / sheet.dpi + MARGIN for x in across))
        height = max(height, axes.yaxis.label.get_window_extent().height / sheet.dpi + MARGIN)
        below = max([below, *(x.height / sheet.dpi for x in legends)])
    rows, columns = _shape(len(sheet.axes))
    sheet.set_size_inches(width * columns, (height + below) * rows)
