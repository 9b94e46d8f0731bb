"""Lists of names, as the summary words them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby


def listed(names: Iterable[str]) -> str:
    """Names of one kind share it: "Lemmas 3, 4 and Theorem 5"."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        kind, _, number = name.rpartition(" ")
        if kind and any(map(str.isdigit, number)):
            kinds.setdefault(kind, []).append(number)
        else:
            kinds.setdefault("", []).append(name)
    words = []
    for kind, (first, *rest) in kinds.items():
        plural = f"{kind[:-1]}ies" if kind.endswith("ry") else f"{kind}s"
        words += [f"{plural if rest else kind} {first}" if kind else first, *rest]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def theorems_of(item_id: str, theorems: Sequence[str]) -> str:
    """The theorems named after the item, or else after its kind, and the number of the others.

    They share their stem as in a shell: "lemma_12_{1,2} +3".
    """
    words = re.split(r"\W", item_id)
    for start in "_".join([*words, ""]), f"{words[0]}_", "":
        if named := sorted(x for x in theorems if f"{x}_".startswith(start)):
            break
    text = ", ".join(_by_stem(named))
    return f"{text} +{len(theorems) - len(named)}" if len(named) < len(theorems) else text


def _stem(theorem: str) -> str:
    match = re.match(r"\D+_\d+_", theorem)
    return match[0] if match else ""


def _by_stem(theorems: Iterable[str]) -> Iterator[str]:
    for stem, group in groupby(theorems, _stem):
        names = list(group)
        if stem and len(names) > 1:
            yield f"{stem}{{{','.join(name.removeprefix(stem) for name in names)}}}"
        else:
            yield from names
