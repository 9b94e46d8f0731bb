"""Users' text, written so that each format shows it as text."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters, which would drive a terminal or break XML, as escapes."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def escape_markdown(text: str) -> str:
    """For use within a line. An underscore between letters has no meaning, and stays."""
    escaped = re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    line = " ".join(escaped.split())
    return (
        re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", line) if re.match(r"[-+=]|\d+[.)] ", line) else line
    )


@cache
def _latex_encoder() -> Any:
    from pylatexenc import latexencode

    marks = {"\u0304": "bar", "\u0303": "tilde"}

    def accented(found: re.Match[str]) -> str:
        letter = _latex_encoder().unicode_to_latex(found[1])
        return rf"\ensuremath{{\{marks[found[2]]}{{\mbox{{{letter}}}}}}}"

    # Brackets and a star would be read as arguments of a preceding \\ or \item.
    own = [(re.compile("(.)([\u0303\u0304])"), accented), (re.compile(r"[\[\]*]"), r"{\g<0>}")]
    rules = [latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, own), "defaults"]
    return latexencode.UnicodeToLatexEncoder(
        conversion_rules=rules, unknown_char_policy="unihex", unknown_char_warning=False
    )


def escape_latex(text: str) -> str:
    """ASCII that pdfLaTeX sets with T1 fonts, amsmath and amssymb."""
    return _latex_encoder().unicode_to_latex(" ".join(printable(text).split()))


_IN_MATH = {
    "\\": r"\backslash", "^": r"\hat{}", "~": r"\sim", "<": "{<}", ">": "{>}", "`": r"\grave{}",
    "*": r"{\ast}", "[": r"\lbrack", "]": r"\rbrack",
}  # fmt: skip


def escape_math(text: str) -> str:
    """Text within mathematics. MathJax and KaTeX differ inside \\text, so signs stand outside."""
    parts = re.split(r"([\\^~<>`*\[\]{}$&#_%])", printable(" ".join(text.split())))
    return " ".join(
        _IN_MATH.get(part, f"\\{part}") if k % 2 else rf"\text{{{part}}}"
        for k, part in enumerate(parts)
        if part
    )


def escape_cell(text: str) -> str:
    """A cell of CSV that no spreadsheet runs as a formula. Negative numbers stay as they are."""
    is_number = re.fullmatch(r"-\d+(?:[./]\d+)?", text)
    return f"'{text}" if re.match(r"\s*[-=+@]", text) and not is_number else text
