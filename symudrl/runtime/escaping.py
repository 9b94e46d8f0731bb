"""Users' text, written so that each format shows it as text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Escape the control characters, which would drive a terminal or break XML."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_markdown(text: str) -> str:
    """Escape text within a line. An underscore between letters has no meaning, and stays."""
    escaped = re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
    line = " ".join(escaped.split())
    return (
        re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", line) if re.match(r"[-+=]|\d+[.)] ", line) else line
    )


# pylatexenc also spells characters with commands of other packages, or as their look-alikes.
# These are the ones that it spells distinctly, and that T1, amsmath and amssymb provide.
_TEXT_SIGNS = re.compile("(?![ÐĦħĸĿŀŉŦŧ])[¡-¬®-±´-·º»¿-ž–—‘’‚“”„†‡•…‰‹›€№™←↑→↓℃]")
_MATH_SIGNS = frozenset(
    "ΓΔΘΛΞΠΣΥΦΨΩαβγδεζηθικλμνξπρςστυφχψωϑϕϖϰϱϵ϶ℏℓ℘ℵℶℷℸ−√‖‵"
    "↔↕↖↗↘↙↚↛↞↠↢↣↦↩↪↫↬↭↮↰↱↶↷↺↻↼↽↾↿⇀⇁⇂⇃⇄⇆⇇⇈⇉⇊⇋⇌⇍⇎⇏⇐⇑⇒⇓⇔⇕⇚⇛⇝⟵⟶⟷⟸⟹⟺⟼"
    "∀∁∂∃∄∅∇∈∉∋∌∎∏∐∑∓∔∖∘∙∝∞∠∡∢∣∤∦∧∨∩∪∫∬∭∮∴∵∼∽≀≁≃≄≅≇≈≉≊≍≎≏≐≑≒≓≖≗≜≠≡≢≤≥≦≧≨≩≪≫≬≮≯≰≱"
    "≲≳≴≵≶≷≺≻≼≽≾≿⊀⊁⊂⊃⊄⊅⊆⊇⊈⊉⊊⊋⊎⊏⊐⊑⊒⊓⊔⊕⊖⊗⊘⊙⊚⊛⊝⊞⊟⊠⊡⊢⊣⊤⊥⊩⊪⊬⊭⊮⊯⊲⊳⊴⊵⊸⊺⊻⋀⋁⋂⋃⋄⋅⋆⋇⋈⋉⋊"
    "⋋⋌⋍⋎⋏⋐⋑⋒⋓⋔⋖⋗⋚⋛⋞⋟⋢⋣⋦⋧⋩⋪⋫⋬⋭⋮⋯⋱⌅⌈⌉⌊⌋⌜⌝⌞⌟⌢⌣⟨⟩□△▴▵▸▹▽▾▿◂◃◊○⧫⨿⩽⩾⪅⪆⪇⪈⪉⪊⪋⪌⪕⪖⫅⫆⫋⫌"
)
# A bracket or a star would be read as an argument of a preceding \\ or \item.
_IN_TEXT = {
    "[": "{[}", "]": "{]}", "*": "{*}", '"': r"{\textquotedbl}", "'": r"{\textquotesingle}",
    "`": r"{\textasciigrave}", "Ű": r"\H{U}", "ű": r"\H{u}",
}  # fmt: skip
# MathJax and KaTeX differ inside \text, so in mathematics these stand outside it.
_IN_MATH = {
    "\\": r"\backslash", "^": r"\hat{}", "~": r"\tilde{}", "<": "{<}", ">": "{>}", "`": r"\grave{}",
    "*": r"{\ast}", "[": r"\lbrack", "]": r"\rbrack", **{sign: rf"\{sign}" for sign in "{}$&#_%"},
}  # fmt: skip
_ACCENTS = {
    "\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar",
    "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030a": "mathring", "\u030c": "check",
    "\u20d7": "vec",
}  # fmt: skip
_ALPHABETS = {
    "SCRIPT": "mathcal", "DOUBLE-STRUCK": "mathbb", "FRAKTUR": "mathfrak",
    "BLACK-LETTER": "mathfrak", "BOLD": "mathbf",
}  # fmt: skip
_ACCENTED = re.compile(f"(.)([{''.join(_ACCENTS)}]{{0,2}})", re.DOTALL)
# T1 fonts would make one sign of these pairs, as they make a dash of two hyphens.
_LIGATURES = frozenset(["--", "–-", ",,", "''", "‘‘", "’’", "!‘", "?‘"])


class _Piece(NamedTuple):
    """A character of text, or else mathematics."""

    character: str = ""
    math: str = ""


def _known(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    return character if character.isascii() and character.isalnum() else unicode_to_latex(character)


def _is_text(character: str) -> bool:
    return " " <= character <= "~" or bool(_TEXT_SIGNS.fullmatch(character))


def _sign(character: str) -> str:
    """Return the mathematics that shows a character which text fonts lack, if there is any."""
    if character in _MATH_SIGNS:
        return _known(character).removeprefix(r"\ensuremath")
    kind = unicodedata.decomposition(character).partition(" ")[0]
    plain = unicodedata.normalize("NFKC", character).replace("−", "-")
    if kind == "<fraction>" and re.fullmatch(r"\d+⁄\d+", plain):
        return r"\tfrac{{{}}}{{{}}}".format(*plain.split("⁄"))
    name = unicodedata.name(character, "")
    if name.startswith(("SUPERSCRIPT", "SUBSCRIPT", "LATIN SUBSCRIPT")) and plain.isascii():
        return f"{{}}{'^' if kind == '<super>' else '_'}{{{plain}}}"
    letter = re.fullmatch(r"(?:MATHEMATICAL )?(\S+) CAPITAL ([A-Z])", name)
    if letter and letter[1] in _ALPHABETS:
        return rf"\{_ALPHABETS[letter[1]]}{{{letter[2]}}}"
    return ""


def _accented(letter: str) -> str:
    base, *accents = list(unicodedata.normalize("NFD", letter))
    math = rf"\text{{{base}}}" if base.isascii() and base.isalnum() else _sign(base)
    if not (math and set(accents) <= _ACCENTS.keys()):
        return ""
    for accent in accents:
        math = rf"\{_ACCENTS[accent]}{{{math}}}"
    return math


def _code_point(character: str) -> _Piece:
    return _Piece(math=rf"\langle\mathtt{{U{{+}}{ord(character):04X}}}\rangle")


def _pieces(text: str) -> Iterator[_Piece]:
    """Cut the text into pieces. Line breaks and tabs become spaces, and all else stays distinct."""
    words = re.split(r"([ \t-\r]+)", unicodedata.normalize("NFC", text).strip(" \t\n\r"))
    line = "".join(" " if k % 2 and word.strip(" ") else word for k, word in enumerate(words))
    for first, marks in _ACCENTED.findall(line):
        piece = _Piece(first) if _is_text(first) else _Piece(math=_sign(first))
        if (marks or not any(piece)) and (accented := _accented(first + marks)):
            yield _Piece(math=accented)
        else:
            yield piece if any(piece) else _code_point(first)
            yield from map(_code_point, marks)


def escape_latex(text: str) -> str:
    """Spell the text in ASCII that pdfLaTeX sets with T1 fonts, amsmath and amssymb.

    A character that they lack is shown as its code point, so different labels stay different.
    """
    parts, previous = [], ""
    for character, math in _pieces(text):
        if math:
            parts.append(rf"\ensuremath{{{math}}}")
        elif previous == character == " ":
            parts.append("{ }")
        else:
            spelled = _IN_TEXT.get(character) or _known(character)
            parts.append(rf"\mbox{{}}{spelled}" if previous + character in _LIGATURES else spelled)
        previous = character
    return "".join(parts)


def escape_math(text: str) -> str:
    """As `escape_latex`, but within mathematics, and for MathJax and KaTeX too."""
    parts: list[_Piece] = []
    for character, math in _pieces(text):
        run = parts[-1].character if parts else ""
        if character == "’":
            # There is no straight apostrophe that all three know.
            parts.append(_Piece(math=r"{}^{\text{,}}"))
        elif math or character in _IN_MATH:
            parts.append(_Piece(math=math or _IN_MATH[character]))
        elif run and run[-1] + character not in {*_LIGATURES, "  "}:
            parts[-1] = _Piece(run + character)
        else:
            parts.append(_Piece(character))
    return " ".join(math or rf"\text{{{run}}}" for run, math in parts)


def escape_cell(text: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula. Negative numbers stay unchanged."""
    is_number = re.fullmatch(r"-\d+(?:[./]\d+)?", text)
    return f"'{text}" if re.match(r"\s*[-=+@]", text) and not is_number else text
