"""Any label is set by pdfLaTeX, and differs from every other."""

import itertools
import shutil
import subprocess
import unicodedata

import pytest

from symudrl.runtime.escaping import escape_latex, escape_math

RANGES = [(0x20, 0x530), (0x1E00, 0x2B00), (0x3000, 0x3010), (0xFB00, 0xFB07), (0x1D400, 0x1D560)]
CHARACTERS = [chr(k) for low, high in RANGES for k in range(low, high)] + ["中", "😀", "\ud800"]
SIGNS = "-–—,'‘’“”\"`!?<«\\ a\u0304"
TEXTS = {
    unicodedata.normalize("NFC", f"|{''.join(middle)}|")
    for middle in [*CHARACTERS, *itertools.product(SIGNS, repeat=2), "⟨U+0416⟩", "\x01", r"\x01"]
}


@pytest.mark.parametrize(
    ("label", "math"),
    [
        ("Ж", r"\langle\mathtt{U{+}0416}\rangle"),
        ("Α", r"\langle\mathtt{U{+}0391}\rangle"),
        ("ℒ", r"\mathcal{L}"),
        ("⅓", r"\tfrac{1}{3}"),
        ("₂", "{}_{2}"),
        ("α", r"{\alpha}"),
        ("x\u0304", r"\bar{\text{x}}"),
        ("ế", r"\acute{\hat{\text{e}}}"),
    ],
)
def test_characters_that_text_fonts_lack(label, math):
    assert escape_math(label) == math
    assert escape_latex(label) == rf"\ensuremath{{{math}}}"


def test_letters_and_spaces():
    assert escape_latex("Ű--a  b\n  c") == r"\H{U}-\mbox{}-a { }b c"
    assert escape_math("é--a  b") == r"\text{é-} \text{-a } \text{ b}"


@pytest.mark.parametrize("escape", [escape_latex, escape_math])
def test_different_labels_stay_different(escape):
    assert len({escape(text) for text in TEXTS}) == len(TEXTS)


def test_text_becomes_ascii():
    assert all(escape_latex(text).isascii() for text in TEXTS)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_pdflatex_sets_every_label(tmp_path):
    lines = [
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb}",
        r"\tracinglostchars=3 \begin{document}",
        *(rf"{escape_latex(text)} ${escape_math(text)}$\par" for text in sorted(TEXTS)),
        r"\end{document}",
    ]
    (tmp_path / "labels.tex").write_text("\n".join(lines), encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "labels.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1000:]
