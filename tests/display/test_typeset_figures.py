"""Mathematics in labels, colours, fonts and legends of plots, and a sweep's LaTeX table."""

import copy
import pickle
import shutil
import subprocess

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from proofs_check.figures.drawing import FIGURES
from symudrl import (
    MDP,
    InputError,
    Math,
    Plot,
    Quantity,
    Recursion,
    Task,
    alpha,
    load,
    minimum,
    oo,
    plot,
    sweep,
)
from symudrl.display.labels import setting

RUN = Recursion(load("bandit"))
J, BEST = RUN.objective(2), RUN.optimal_objective()
LABELS = ["$x^2$", r"$\nosuch$", "a\\", r"\$", "$", "s_2", "%#{&~", "a) + J_2 + (b"]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def labelled(label):
    return Recursion(Task(MDP({label: {"go": {label: 1}}}), 1, commands=[(label, 1, label)]))


def line(picture, label="a", **named):
    return picture.add_points(label, [(0, 0), (1, 1)], "curve", **named)


@pytest.mark.parametrize(
    ("quantity", "expected"),
    [
        (RUN.objective(12), "J_{12}"),
        (RUN.objective(oo), r"J_{\infty}"),
        (abs(J - BEST) / alpha, r"|J_{2}-J^{*}|/\alpha"),
        (1 - (J - BEST), "1-(J_{2}-J^{*})"),
        (J / (2 * alpha), r"J_{2}/(2\,\alpha)"),
        ((J + 1) * alpha**2, r"(J_{2}+1)\cdot \alpha^{2}"),
        ((-J) ** 2, "(-J_{2})^{2}"),
        (BEST**-2, "(J^{*})^{-2}"),
        (Quantity.of("1/2") ** 2, "(1/2)^{2}"),
        (minimum(J, RUN.epsilon), r"\min(J_{2},\,\varepsilon)"),
        (RUN.optimal_mass(3, base={"alpha": 0}).min(), r"\min(\pi_{3}(O))"),
        (J - J.in_limit(), r"J_{2}-(\lim\,J_{2})"),
        (J.fixed_at(alpha=0), r"J_{2}\ \mathrm{at}\  \alpha = 0"),
        (J.named("R*"), "R^{*}"),
    ],
    ids=range(14),
)
def test_our_names_are_mathematics(quantity, expected):
    for name in quantity.text, pickle.loads(pickle.dumps(quantity.text)):
        assert setting(name)["text"] == f"${expected}$"
    MathTextParser("path").parse(f"${expected}$")


def test_a_long_sum_has_a_short_name():
    assert len(setting(sum([J] * 500).text)["text"]) < 300


@pytest.mark.parametrize("label", LABELS)
def test_a_models_label_is_drawn_letter_by_letter(label):
    name = (1 - labelled(label).value(2, label, 1, label)).text
    glyphs = MathTextParser("path").parse(setting(name)["text"]).glyphs
    assert f"(state={label}, horizon=1, goal={label})" in "".join(chr(x[2]) for x in glyphs)


def test_only_a_subscript_that_moves_becomes_n():
    run = labelled("s_2")
    picture = plot(lambda n: run.value(n, "s_2", 1, "s_2"), n=range(3))
    assert picture.y_label == "V_n(state=s_2, horizon=1, goal=s_2)"
    assert setting(picture.y_label)["text"] == "$V_{n}($state=s_2, horizon=1, goal=s_2$)$"
    picture = plot(lambda n: RUN.objective(n + 1) - RUN.objective(n) + J, n=range(3), alpha=0)
    axes = picture.figure().axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("$n$", "$J_{n+1}-J_{n}+J_{2}$")


def test_labels_and_colours_that_are_passed():
    given = {"title": "$5 or $6", "x_label": r"$\beta$", "y_label": "$J$", "color": "red"}
    for picture in plot(J, points=2, **given), Plot(**given).add(J, points=2):
        axes = line(picture, Math("$x$"), color=(0, 0, 1)).figure().axes[0]
        texts = axes.title, axes.xaxis.label, axes.yaxis.label, axes.get_legend().get_texts()[1]
        assert [(x.get_text(), x.get_parse_math()) for x in texts] == [
            ("$5 or $6", False),
            (r"$\beta$", True),
            ("$J$", True),
            ("$x$", True),
        ]
        assert (axes.lines[0].get_color(), axes.lines[-1].get_color()) == ("red", "#0000ffff")
    picture = line(line(Plot(color={"b": "tab:blue"})), "b")
    assert [x.get_color() for x in picture.figure().axes[0].lines] == ["C1", "tab:blue"]
    assert copy.deepcopy(Math(r"\$1, $x$")) == "$1, x"


def test_bad_labels_and_colours():
    with pytest.raises(InputError, match=r"x_label: .*Unknown symbol: \\nosuch"):
        plot(J, x_label=r"$\nosuch$")
    with pytest.raises(InputError, match=r"y_label: .*cannot set"):
        Plot(y_label="$J_{2$")
    with pytest.raises(InputError, match=r"label: .*cannot set"):
        line(Plot(), Math("$a^b^c$")).figure()
    with pytest.raises(InputError, match="'rde' is no colour"):
        plot(J, color="rde")
    with pytest.raises(InputError, match="label"):
        plot({"a": J}, points=2, color={"b": "red"})


@needs("pdffonts")
def test_no_type_3_fonts_and_no_lasting_setting(tmp_path):
    picture = plot(J, points=2, title="text")
    with mpl.rc_context({"pdf.fonttype": 3}):
        picture.save(tmp_path / "p.pdf")
        assert mpl.rcParams["pdf.fonttype"] == 3
    fonts = subprocess.check_output(["pdffonts", tmp_path / "p.pdf"], text=True)
    assert ("TrueType" in fonts, "Type 3" in fonts) == (True, False)


def crowded():
    picture = Plot(x_label="two\nlines")
    for k in range(25):
        line(picture, "long " * k + ".")
    return (picture | line(Plot())).figure()


def own_axes():
    figure = Figure()
    for axes in figure.subplots(2):
        line(line(Plot(x_label="x")), "b").draw(axes)
    return figure


@pytest.mark.parametrize("make", [crowded, own_axes, lambda: FIGURES[1](None).figure()])
def test_a_legend_is_whole_and_covers_no_axes(make):
    figure = make()
    figure.draw_without_rendering()
    for axes in figure.axes:
        box = axes.get_legend().get_window_extent()
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        others = [x for own in figure.axes for x in (own.bbox, own.xaxis.get_tightbbox())]
        assert box.count_overlaps(others) == 0


def test_a_sweeps_table_and_its_csv(tmp_path):
    found = sweep(RUN, tmp_path / "s.jsonl", n=[oo], alpha="1/10", digits=2, jobs=1)
    for name in "s.tex", "s.csv":
        found.save(tmp_path / name)
    lines = (tmp_path / "s.tex").read_text().splitlines()
    assert lines[2] == r"initial & $\alpha$ & $n$ & quantity & value \\"
    assert r"& $1/10$ & $\infty$ & $J_{\infty}$ &" in lines[4]
    header, row = (tmp_path / "s.csv").read_text().splitlines()
    assert header == "initial,alpha,n,quantity,lower,upper,refusal"
    assert ",1/10,oo,J_oo," in row


@needs("pdflatex")
def test_a_sweeps_table_compiles(tmp_path):
    def of(run, n):
        own = [J, BEST**2, (J**2) ** 3, abs(J - BEST) / alpha, J.fixed_at(alpha=0)]
        own += [labelled(x).value(n, x, 1, x) for x in LABELS]
        return {x.text: x for x in own} | dict.fromkeys(LABELS, J)

    sweep(RUN, tmp_path / "s.jsonl", n=1, of=of, alpha=[0, "1/10"], digits=3, jobs=1).save(
        tmp_path / "s.tex"
    )
    table = (tmp_path / "s.tex").read_text()
    assert "& refusal" in table
    assert r"$V_{1}$(state=a) + J\_2 + (b," in table
    (tmp_path / "page.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb}"
        r"\begin{document}\input{s}\end{document}"
    )
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
