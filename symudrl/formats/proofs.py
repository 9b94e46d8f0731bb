"""Write and read the keys of a certificate that hold its proof. Only their form is checked here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from flint import fmpz

from symudrl.errors import InputError, Rejected, brief, brief_repr
from symudrl.formats.answers import number_of
from symudrl.long_run.check.chart import Quotients
from symudrl.long_run.check.checker import Proof
from symudrl.long_run.check.contraction import Ellipsoid
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.skew import Face
from symudrl.long_run.check.tail import Tail
from symudrl.models.reading import members
from symudrl.numbers.parsing import to_count
from symudrl.numbers.systems.balls import HIGHEST_PRECISION
from symudrl.runtime.budget import require_within

ELLIPSOID = ("bits", "radius", "scales", "centre", "shape")
# By version, the keys that a method has beyond `method` and `steps`.
KEYS: dict[str, dict[str, tuple[str, ...]]] = {
    "1": {"repetition": (), "diagonal": (), "box": (), "contraction": ELLIPSOID},
    "2": {
        "contraction": (*ELLIPSOID, "orbit", "chart"),
        "skew": ("bits", "orbit", "chart", "radius", "dying", "neutral", "delay"),
        "horizon-1": ("bits", "orbit", "mixtures"),
    },
    "3": {"cycle": (*ELLIPSOID, "orbit", "period")},
}
ORBITS = ("balls", "midpoints")
LARGEST_EXPONENT = 1000


def _line(numbers: Iterable[object]) -> str:
    return " ".join(map(str, numbers))


def rate_text(proof: Proof, tail: Tail) -> str:
    """Give the key `rate`. That of a cycle is the contraction in a whole round."""
    return str(proof.ellipsoid.rate if proof.ellipsoid else tail.rate)


def written(proof: Proof) -> tuple[str, dict[str, object]]:
    """Give the first version of the format that can hold the proof, and the proof's keys."""
    passage = proof.ellipsoid.passage if proof.ellipsoid else proof.passage
    pairs = [f"{i}/{j}" for i, j in proof.quotients or ()]
    texts: dict[str, object] = {
        "period": str(proof.period),
        "bits": str(passage.bits),
        "orbit": ORBITS[passage.midpoints],
        "chart": "plain" if proof.quotients is None else _line(["cancelled", *pairs]),
        "mixtures": [[*map(str, row)] for row in proof.mixtures],
    }
    if given := proof.ellipsoid:
        texts |= {"radius": str(given.radius), "scales": _line(given.scales)}
        texts |= {"centre": [*map(str, given.centre)], "shape": [*map(_line, given.shape)]}
    if face := proof.face:
        texts |= {"radius": str(face.radius), "delay": str(face.delay)}
        texts |= {"dying": _line(face.dying), "neutral": _line(face.neutral)}
    is_plain = proof.method in KEYS["1"] and proof.quotients is None and not passage.midpoints
    version = "1" if is_plain else "2" if proof.method in KEYS["2"] else "3"
    head = {"method": proof.method, "steps": str(proof.steps or passage.steps)}
    return version, head | {key: texts[key] for key in KEYS[version][proof.method]}


def _integers(text: object, longest: int) -> list[fmpz]:
    words = str(text).split()
    if not all(re.fullmatch(rf"-?[0-9]{{1,{longest}}}", word) for word in words):
        raise InputError(f"expected integers of at most {longest} digits, not {brief(text)!r}")
    return [*map(fmpz, words)]


def _counts(text: object, what: str) -> list[int]:
    return [to_count(k, what) for k in _integers(text, 9)]


def _quotients(text: object) -> Quotients | None:
    if text == "plain":
        return None
    if not re.fullmatch(r"cancelled( [0-9]{1,9}/[0-9]{1,9})*", str(text)):
        raise InputError(f'the chart is "plain", or like "cancelled 3/0", not {brief_repr(text)}')
    return [(int(i), int(j)) for i, j in re.findall(r"([0-9]+)/([0-9]+)", str(text))]


def read(document: Mapping[str, object]) -> Proof:
    """Read the proof from a document that has just the keys of its version and method."""
    method, steps = str(document["method"]), to_count(document["steps"], "steps")
    if method == "diagonal" and steps:
        raise Rejected(f"a diagonal proof takes no steps, not {steps}")
    if "bits" not in document:
        return Proof(method, steps)
    bits, orbit = to_count(document["bits"], "bits", 2), document.get("orbit", "balls")
    require_within(bits, HIGHEST_PRECISION, "bits of precision")
    if orbit not in ORBITS:
        raise InputError(f'the orbit is "balls" or "midpoints", not {brief_repr(orbit)}')
    passage = Passage(steps, bits, orbit == "midpoints")
    if method == "horizon-1":
        rows = members(document["mixtures"], '[["1/2", "1/2"]]')
        mixtures = [[*map(number_of, members(row, '["1/2", "1/2"]'))] for row in rows]
        return Proof(method, mixtures=mixtures, passage=passage)
    radius, rate = to_count(document["radius"], "radius"), number_of(document["rate"])
    scales = _counts(document.get("scales", ""), "a scale")
    require_within(max([radius, *scales]), LARGEST_EXPONENT, "as an exponent")
    quotients = _quotients(document.get("chart", "plain"))
    if method == "skew":
        dying, neutral = (_counts(document[key], "a variable") for key in ("dying", "neutral"))
        face = Face(dying, neutral, to_count(document["delay"], "delay"), radius, rate)
        return Proof(method, face=face, passage=passage, quotients=quotients)
    centre = [*map(number_of, members(document["centre"], '["1/2"]'))]
    shape = [_integers(row, 40) for row in members(document["shape"], '["1 0", "1"]')]
    ellipsoid = Ellipsoid(centre, scales, radius, shape, rate, passage)
    period = to_count(document.get("period", 1), "the period")
    return Proof(method, ellipsoid=ellipsoid, quotients=quotients, period=period)
