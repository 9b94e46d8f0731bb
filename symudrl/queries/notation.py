"""The names of quantities, as plain text and in the LaTeX that matplotlib reads too.

A name is composed from parts, in both forms at once, and `operand` alone decides on brackets. So
`-(J_1 + J_2)` is `composed(word("-"), operand(name, Binding.POWER))`, and users' text within a name
stays text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import chain, groupby
from typing import NamedTuple

from symudrl.errors import brief
from symudrl.runtime.escaping import escape_math

# An operand with more characters than this is shown as dots.
LONGEST = 200
_GREEK = re.compile(
    "alpha|beta|zeta|eta|iota|kappa|mu|nu|rho|tau|chi|[Gg]amma|[Dd]elta|[Tt]heta|[Ll]ambda|[Xx]i"
    "|[Pp]i|[Ss]igma|[Uu]psilon|[Pp]hi|[Pp]si|[Oo]mega"
)
SYMBOL = re.compile(r"(J|V|Q|R|w|pi|nu|num|den)(?:_([0-9]+|oo)\b|\*(?![\w(]|\*[\d-]))")
_TOKEN = re.compile(rf"{SYMBOL.pattern}|(?:\*\*|\^)(-?\d+)|([A-Za-z_]\w*)|(.)", re.ASCII)
_WORDS = {
    "epsilon": r"\varepsilon", "oo": r"\infty", "max": r"\max", "min": r"\min",
    "sum": r"\mathrm{sum}", "num": r"\mathrm{num}", "den": r"\mathrm{den}",
    "at": r"\ \mathrm{at}\ ",
}  # fmt: skip
_SIGNS = {"*": r"\cdot ", "…": r"\ldots ", "→": r"\to "}


class Chunk(NamedTuple):
    content: str
    is_math: bool


class Binding(IntEnum):
    """How tightly a name holds together, which decides its brackets as an operand."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Name(str):
    """Plain text, as messages and files hold it, that also knows how it is typeset.

    Users' text has `pieces` of its own, so it is never read as mathematics. `binding` is that
    of the pieces, and `plain` that of the text, which may have brackets of its own.
    """

    pieces: tuple[Chunk, ...]
    binding: Binding
    plain: Binding

    def __new__(
        cls,
        text: str,
        pieces: Iterable[Chunk] = (),
        binding: Binding = Binding.ATOM,
        plain: Binding | None = None,
    ) -> Name:
        name = super().__new__(cls, text)
        runs = groupby((x for x in pieces if x.content), lambda x: x.is_math)
        name.pieces = tuple(Chunk("".join(x.content for x in run), kind) for kind, run in runs)
        name.binding, name.plain = binding, binding if plain is None else plain
        return name

    def latex(self) -> str:
        """Write it within mathematics, with users' text escaped."""

        def escaped(text: str) -> str:
            # Escaping strips the spaces that part words from the mathematics around them.
            before, after = (r"\ " if end == " " else "" for end in (text[0], text[-1]))
            return before + escape_math(text) + after

        return " ".join(
            content if is_math else escaped(content) for content, is_math in self.pieces
        )


# Some of a name: its plain text, and the pieces that typeset it.
Part = tuple[str, Iterable[Chunk]]


def math(content: str) -> Chunk:
    return Chunk(content, True)


def as_name(text: str) -> Name:
    """Return a name as it is, and any other string as a name that is only text."""
    if isinstance(text, Name):
        return text
    is_word = text.replace("_", "").isalnum()
    return Name(text, [Chunk(text, False)], Binding.ATOM if is_word else Binding.SUM)


def letter(parameter: str) -> str:
    """Typeset a parameter: alpha is α, and p1 and p_1 have a subscript."""
    if _GREEK.fullmatch(parameter):
        return rf"\{parameter}"
    if parameter == "epsilon":
        return _WORDS[parameter]
    if match := re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]+))", parameter):
        return f"{letter(match[1])}_{{{match[3] or letter(match[2])}}}"
    if parameter.isdigit() or (len(parameter) == 1 and parameter.isalpha()):
        return parameter
    return r"\mathrm{{{}}}".format(parameter.replace("_", r"\_"))


def _token(match: re.Match[str]) -> str:
    symbol, n, power, identifier, sign = match.groups()
    if symbol:
        index = "^{*}" if n is None else f"_{{{_WORDS.get(n, n)}}}"
        return (_WORDS.get(symbol) or letter(symbol)) + index
    if identifier:
        return _WORDS.get(identifier) or letter(identifier)
    return f"^{{{power}}}" if power else _SIGNS.get(sign, sign)


def typeset(text: str) -> Name:
    """Typeset text that holds only our symbols, parameters and arithmetic, and no label."""
    binding = Binding.POWER if SYMBOL.fullmatch(text) and "*" in text else Binding.ATOM
    return Name(text, [math(_TOKEN.sub(_token, text))], binding)


def polynomials(text: str) -> Name:
    """Name a rational function of the parameters. Text with spaces is put in brackets."""
    spelled = re.sub(
        r"([A-Za-z_]\w*)|(?:\*\*|\^)(\d+)|[*…]",
        lambda x: letter(x[1]) if x[1] else f"^{{{x[2]}}}" if x[2] else _SIGNS[x[0]],
        text,
    )
    binding = Binding.ATOM if re.fullmatch(r"\w+", text) else Binding.PRODUCT
    is_signed = re.fullmatch(r"-\w+", text)
    return Name(
        f"({text})" if " " in text else text,
        [math(spelled if "/" in text else spelled.replace(_SIGNS["*"], r"\,"))],
        Binding.SUM if " " in text or text.startswith("-") else binding,
        Binding.ATOM if " " in text else Binding.POWER if is_signed else binding,
    )


def word(text: str, latex: str | None = None) -> Part:
    return text, [math(text if latex is None else latex)]


def operand(text: str, least: Binding = Binding.SUM, when_typeset: Binding | None = None) -> Part:
    """Put a name in brackets unless it binds at `least` so tightly, which may differ if typeset."""
    name = as_name(text)
    pieces = name.pieces
    if sum(len(x.content) for x in pieces) > LONGEST:
        pieces = (math(r"(\ldots)"),)
    elif name.binding < (least if when_typeset is None else when_typeset):
        pieces = math("("), *pieces, math(")")
    return text if name.plain >= least else f"({text})", pieces


def composed(*parts: Part, binding: Binding = Binding.ATOM, plain: Binding | None = None) -> Name:
    texts, pieces = zip(*parts)
    return Name("".join(texts), chain(*pieces), binding, plain)


def joined(left: str, sign: str, right: str) -> Name:
    """Put one of + - * / between two names."""
    binding = Binding.SUM if sign in "+-" else Binding.PRODUCT
    after = Binding.POWER if sign == "/" else Binding.SUM if sign == "+" else Binding.PRODUCT

    def side(text: str, least: Binding) -> Part:
        # Words such as "lim J" or "J at alpha = 0" would run on even in a sum.
        tight = max(least, Binding.PRODUCT)
        return operand(text, tight, tight if as_name(text).plain == Binding.SUM else least)

    (first, before), (second, behind) = side(left, binding), side(right, after)
    pieces = [*before, math(_SIGNS.get(sign, sign)), *behind]
    return Name(brief(f"({first} {sign} {second})", 120), pieces, binding, Binding.ATOM)


def applied(text: str, function: str, *arguments: str) -> Name:
    pieces = [x for argument in arguments for x in (math(r",\,"), *operand(argument)[1])]
    return Name(text, [math(f"{_WORDS[function]}("), *pieces[1:], math(")")])


def phrase(text: str) -> Name:
    """Typeset words of ours with mathematics among them, as in "J_2 jumps as alpha -> 0+"."""

    def is_english(token: str) -> bool:
        return (bare := token.rstrip(",:")).isalpha() and letter(bare).startswith(r"\mathrm")

    pieces = list[Chunk]()
    for is_text, tokens in groupby(text.split(), is_english):
        run = " ".join(tokens)
        pieces += [Chunk(f" {run} ", False)] if is_text else typeset(run.replace("->", "→")).pieces
    return Name(text, pieces)


def at_labels(symbol: str, labels: Iterable[tuple[str, str]]) -> Name:
    """Name one of our symbols at some coordinates, as in pi_1(state=0, horizon=1)."""
    listed = ", ".join(f"{axis}={label}" for axis, label in labels)
    if not listed:
        return typeset(symbol)
    pieces = [*typeset(symbol).pieces, math("("), Chunk(listed, False), math(")")]
    return Name(f"{symbol}({listed})", pieces)
