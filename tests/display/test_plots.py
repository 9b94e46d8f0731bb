"""What plots hold."""

import csv
import sys
from fractions import Fraction

import pytest

from symudrl import MDP, InputError, Plot, Quantity, Recursion, Task, alpha, budget, load, oo, plot


def marks(picture, kind):
    return [(str(x), y) for trace in picture.traces if trace.kind == kind for x, y in trace.points]


def test_an_open_circle_at_the_limit_and_a_dot_at_the_value():
    picture = plot(Recursion(load("boundary-a")).objective(2), over=(0, "1/2"), points=6)
    ((x, limit),), ((_, value),) = marks(picture, "limit"), marks(picture, "value")
    assert (x, "9/19" in limit, "7/16" in value) == ("0", True, True)
    assert "9/19" in marks(picture, "curve")[0][1]
    circles = [line for line in picture.figure().axes[0].lines if line.get_marker() == "o"]
    assert [(round(x.get_ydata()[0], 4), x.get_markerfacecolor()) for x in circles] == [
        (0.4737, "white"),
        (0.4375, "C0"),
    ]


def test_a_jump_between_two_points_is_found():
    rows = load("boundary-a").mdp.transitions["0"]
    inner = "(3*alpha - 1)^2/4"
    moved = {
        a: {t: str(p).replace("alpha", f"({inner})") for t, p in row.items()}
        for a, row in rows.items()
    }
    task = Task(MDP({0: moved}, [1, 2]), 1, commands=[(0, 1, 0), (0, 1, 2)])
    picture = plot(Recursion(task).objective(2), points=5)
    assert [x for x, _ in marks(picture, "value")] == ["1/3"]
    assert sum(trace.kind == "curve" for trace in picture.traces) == 2


def test_no_marks_where_nothing_jumps_and_a_gap_at_a_pole():
    assert [x.kind for x in plot(Recursion(load("bandit")).objective(1), points=4).traces] == [
        "curve"
    ]
    picture = plot(1 / Quantity.of(2 * alpha - 1), points=5)
    assert [len(trace.points) for trace in picture.traces] == [2, 2]


def test_against_n_with_bounds_as_csv(tmp_path):
    run = Recursion(load("bandit"))
    plot(run.objective, n=range(3), alpha="1/20").add_bounds(run).save(tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    expected = [Fraction(1, 2), *[Fraction(181, 200)] * 2, Fraction(113, 180)]
    assert all(Fraction(x["lower"]) <= y <= Fraction(x["upper"]) for x, y in zip(rows, expected))
    assert [x["x"] for x in rows[:5]] == ["0", "1", "2", "0", "2"]


def test_bad_plots(tmp_path, monkeypatch):
    run = Recursion(load("grid"))
    with pytest.raises(InputError, match="no corollary applies"):
        plot(run.objective, n=[0, 1], alpha="1/10").add_bounds(run)
    with pytest.raises(InputError, match="exactly one parameter"):
        plot(run.objective(1), alpha=0)
    picture = plot(run.objective(0), points=2)
    with pytest.raises(InputError, match="against alpha, not n"):
        picture.add(run.objective, n=[1], alpha=0)
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(InputError, match=r'matplotlib: pip install "symudrl\[plot\]"'):
        picture.save(tmp_path / "p.png")


def test_the_long_run_has_a_dot_alone_where_its_limit_is_not_known():
    picture = plot(Recursion(load("bandit")).objective(oo), over=(0, "1/5"), points=3)
    assert [(x.kind, len(x.points)) for x in picture.traces] == [("curve", 3)]
    damped = Recursion(load("bandit"), rule="(policy + update)/2")
    picture = plot(damped.objective(oo), over=(0, "1/5"), points=3)
    assert [(x.kind, len(x.points)) for x in picture.traces] == [("curve", 3)]
    # The rate of convergence tends to 1 with alpha, so no tube reaches 0.
    slowed = Recursion(load("bandit"), rule="(1 - alpha)*policy + alpha*update")
    with budget(0.1):
        picture = plot(slowed.objective(oo), over=(0, "1/2"), points=3, band=False)
    assert [(x.kind, len(x.points)) for x in picture.traces] == [("value", 1), ("curve", 2)]


def test_marks_that_coincide_are_nested():
    J = Recursion(load("boundary-a"), epsilon="1/10").objective(oo)
    picture = plot({"one": J, "same": J * 1}, over=(0, "1/5"), points=2, band=False)
    marks = [x for x in picture.figure().axes[0].lines if x.get_marker() == "o"]
    assert [round(x.get_ydata()[0], 4) for x in marks] == [0.4697, 0.4296] * 2
    for first, second in zip(marks, marks[2:]):
        assert second.get_markersize() > first.get_markersize() + 3
        assert second.get_zorder() < first.get_zorder()


def test_bands_that_were_not_asked_for_have_a_share_of_the_budget(monkeypatch):
    monkeypatch.setattr("symudrl.display.plots.BANDS_SHARE", 1e-6)
    J = Recursion(load("bandit")).objective(oo)
    picture = plot(J, over=("1/10", "1/5"), points=3)
    assert len(picture.traces[0].points) == 3 and "raise the budget" in picture.bands[0][1].reasons
    assert plot(J, over=("1/10", "1/5"), points=3, band=True).bands[0][1].gaps.is_empty


def test_a_logarithmic_vertical_axis_marks_what_is_not_positive():
    J = Recursion(load("bandit")).objective
    axes = plot(J(1), points=3, log_y=True).figure().axes[0]
    assert (axes.get_yscale(), len(axes.lines)) == ("log", 1)

    straddling = Quantity.of("1e-400").enclose(digits=3)
    values = [(0, -1), (1, "1/2"), (2, 0), (3, straddling), (9, -5)]
    for pairs, off_axis in (values, [0, 2, 3, 9]), (values[2:], [2, 3, 9]):
        figure = Plot(log_y=True).add_points("gap", pairs, "curve").figure()
        figure.draw_without_rendering()
        (axes,) = figure.axes
        curve, edge = axes.lines
        assert ([*edge.get_xdata()], edge.get_marker()) == (off_axis, "v")
        assert axes.get_xlim()[0] <= off_axis[0] < off_axis[-1] <= axes.get_xlim()[1]
        assert curve.get_marker() == "."
        assert "≤ 0" in axes.get_legend().get_texts()[-1].get_text()


@pytest.mark.parametrize(("kinds", "marker"), [(["phase"], "x"), (["phase", "curve"], "None")])
def test_the_legend_explains_the_phases_of_a_cycle(kinds, marker):
    picture = Plot()
    for kind in kinds:
        picture.add_points("J", [(0, 0), (1, 1)], kind)
    legend = picture.figure().axes[0].get_legend()
    assert [x.get_text() for x in legend.get_texts()] == ["J", "phase of a cycle"]
    assert [x.get_marker() for x in legend.legend_handles] == [marker, "x"]
