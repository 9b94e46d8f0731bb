"""The labels and colours of a plot, and how matplotlib is told which labels are mathematics."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TypedDict

from symudrl.errors import InputError, brief, brief_repr, place, require_extra
from symudrl.queries.notation import Chunk, Name, as_name, math
from symudrl.runtime.escaping import printable

# These two would move the borders of the mathematics around them.
_AS_MATH = {"$": r"\$", "\\": r"\backslash "}


class Math(str):
    r"""A title or a legend's label in which `$…$` is matplotlib's mathematics.

    As a string, and so in a CSV file, it is the same without the dollars.

    >>> Math("at $δ = 0.1$")
    'at δ = 0.1'
    """

    markup: str

    def __new__(cls, markup: str) -> Math:
        if not isinstance(markup, str):
            raise InputError(f"expected text, not {brief_repr(markup)}")
        label = super().__new__(cls, re.sub(r"\\(\$)|\$", r"\1", markup))
        label.markup = markup
        return label

    def __getnewargs__(self) -> tuple[str]:
        return (self.markup,)


class TextProperties(TypedDict):
    """The properties of a matplotlib Text. TeX never reads a label."""

    text: str
    parse_math: bool
    usetex: bool


def setting(label: str, follows_dollars: bool = False) -> TextProperties:
    """Say how matplotlib sets the label. A plain string is text, unless it `follows_dollars`."""
    if isinstance(label, Name):
        if any(x.is_math for x in label.pieces):
            return TextProperties(text=_markup(label), parse_math=True, usetex=False)
        return TextProperties(text=printable(label), parse_math=False, usetex=False)
    text = printable(label.markup if isinstance(label, Math) else label)
    if is_math := follows_dollars or isinstance(label, Math):
        _require_mathematics(text)
    return TextProperties(text=text, parse_math=is_math, usetex=False)


def require_colour(colour: object) -> str:
    """Return any of matplotlib's colours as text."""
    colours = require_extra("matplotlib.colors", "plot")
    if not colours.is_color_like(colour):
        raise InputError(
            f'color: {brief_repr(colour)} is no colour; give one such as "red", "C1" or "#0072b2", '
            "or a dictionary of them by label"
        )
    return colour if isinstance(colour, str) else str(colours.to_hex(colour, keep_alpha=True))


def settings(texts: Sequence[str]) -> list[TextProperties]:
    """Return the settings of the title and of the labels of the two axes."""
    properties = []
    for name, text in zip(["title", "x_label", "y_label"], texts):
        with place(name):
            properties.append(setting(text, follows_dollars=name != "title"))
    return properties


def _markup(name: Name) -> str:
    pieces = []
    for piece in name.pieces:
        if piece.is_math:
            pieces.append(piece)
        else:
            parts = re.split(r"([$\\])", printable(piece.content).replace("\n", r"\n"))
            pieces += [Chunk(_AS_MATH.get(x, x), x in _AS_MATH) for x in parts]
    return "".join(f"${x}$" if is_math else x for x, is_math in Name(name, pieces).pieces)


def _require_mathematics(text: str) -> None:
    parser = require_extra("matplotlib.mathtext", "plot").MathTextParser("path")
    for line in filter(require_extra("matplotlib.cbook", "plot").is_math_text, text.split("\n")):
        try:
            parser.parse(line)
        except (ValueError, RecursionError) as error:
            why = re.sub(r"^\w+Exception: |\s*\(at char.*", "", str(error).strip().split("\n")[-1])
            raise InputError(
                f'matplotlib cannot set the mathematics in "{brief(line)}": {brief(why)}; use a '
                r"raw string, and \$ for a dollar sign"
            ) from None


def in_terms_of_n(last: str, n: int, first: str, m: int) -> str:
    """Name a sequence after its terms at n and m: J_5 and J_0 give J_n.

    Only a subscript that moves with n becomes n. If anything else moves, both ends are named.
    """

    def general(text: str, other: str, is_math: bool, n: int = n, m: int = m) -> str:
        index = re.compile(r"_\{(\d+)\}" if is_math else r"_([0-9]{1,18})")
        before = [*map(int, index.findall(other))]
        is_alike = m != n and len(before) == len(index.findall(text))

        def moved(subscript: re.Match[str]) -> str:
            shift = int(subscript[1]) - n
            if (before.pop(0) - m if is_alike else 0) != shift:
                return subscript[0]
            term = f"n{shift:+}" if shift else "n"
            return f"_{{{term}}}" if is_math else f"_({term})" if shift else "_n"

        return index.sub(moved, text)

    if isinstance(last, Math):
        return last
    last_pieces, first_pieces = as_name(last).pieces, as_name(first).pieces
    if general(last, first, False) != general(first, last, False, m, n):
        return Name(f"{first}, …, {last}", [*first_pieces, math(r",\,\ldots,\,"), *last_pieces])
    if len(last_pieces) != len(first_pieces):
        first_pieces = (Chunk("", False),) * len(last_pieces)
    pieces = [
        x
        if x == y and not (x.is_math and m == n)
        else Chunk(general(x.content, y.content, x.is_math), x.is_math)
        for x, y in zip(last_pieces, first_pieces)
    ]
    return Name(general(last, first, False), pieces)
