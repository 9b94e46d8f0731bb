"""Verdicts, the pieces of evidence from which they are computed, and witnesses of failure."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, overload

from symudrl.errors import InputError
from symudrl.formats import documents
from symudrl.formats.model_files import save, to_document
from symudrl.models.task import Task
from symudrl.provers.scopes import Scope
from symudrl.provers.statements import read_statement
from symudrl.runtime.escaping import printable
from symudrl.runtime.layout import html_card
from symudrl.udrl.views import VIEWS

if TYPE_CHECKING:
    from sympy import Expr

NEEDS_EPISODES = (
    "no options repeat this failure on the saved model alone: the buffer starts from recorded "
    "episodes, which a model does not hold"
)


@dataclass(frozen=True)
class Witness:
    """Where a statement fails.

    `point` gives each parameter an exact SymPy number. `task` is the model with its π_0, or None
    for a statement about numbers. `settings` has the segments, ε and the other options as text,
    and `failure` says what fails.
    """

    point: Mapping[str, Expr]
    task: Task | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    failure: str = ""

    def options(self) -> str:
        """The options of `symudrl at` that go with the saved model."""
        if "buffer-start" in self.settings:
            raise InputError(NEEDS_EPISODES)
        # A schedule needs no option of its own: it is one as the model declares no n.
        settings = {k: x for k, x in self.settings.items() if k != "schedule"}
        pairs = [[f"--{k}"] if k in VIEWS else [f"--{k}", x] for k, x in settings.items()]
        pairs += [["--set", f"{name}={value}"] for name, value in self.point.items()]
        return shlex.join(word for pair in pairs for word in pair)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as TOML or JSON. TOML starts with what fails, and with `options()`."""
        if self.task is None:
            raise InputError("this witness is a point, and has no model")
        if Path(path).suffix.lower() == ".toml":
            comment = "".join(c if c.isprintable() else " " for c in self.failure)
            model = documents.render(to_document(self.task), ".toml")
            options = NEEDS_EPISODES if "buffer-start" in self.settings else self.options()
            documents.write_text(Path(path), f"# {comment}\n# {options}\n{model}")
        else:
            save(self.task, path)


class Verdict(Enum):
    """How far a statement is supported. A verdict has no truth value; compare it with a named one.

    From the strongest to the weakest: `REPRODUCED` (a printed number is the computed one),
    `PROVED`, `BOUNDED` (proved for every task up to the shape in its scope), `CHECKED` (it holds on
    samples), `UNCHECKED` (no finite check exists), `UNDECIDED` and `REFUTED`. A claim gets the
    weakest that its evidence has, leaving aside cross-checks that hold.
    """

    REPRODUCED = "reproduced"
    PROVED = "proved"
    BOUNDED = "bounded"
    CHECKED = "checked"
    UNCHECKED = "unchecked"
    UNDECIDED = "undecided"
    REFUTED = "refuted"

    def __bool__(self) -> NoReturn:
        raise TypeError("a verdict is neither true nor false; compare it with a named one")

    def __str__(self) -> str:
        return self.value

    @property
    def holds(self) -> bool:
        """Whether this is `CHECKED` or stronger: something was shown, and nothing failed."""
        return self in (Verdict.REPRODUCED, Verdict.PROVED, Verdict.BOUNDED, Verdict.CHECKED)


@dataclass(frozen=True)
class Evidence:
    """What one check found: a `verdict`, and a `text` that says what was shown and how.

    `method` names how it was decided, `scope` says how far it reaches, and `trusts` lists what must
    be right besides symudrl's code. Evidence that you build by hand `is_asserted`, and says so.

    `details` holds text for reports, by name: `shape` is how far a bounded proof reaches,
    `on_paper` is a step that no machine checked, and `next_step` is what to try after the verdict
    checked or undecided. A refutation may have a `witness`. `is_cross_check` is set by
    `cross_check`. Evidence has no truth value; look at its verdict.
    """

    verdict: Verdict
    text: str
    details: Mapping[str, str] = field(default_factory=dict)
    witness: Witness | None = None
    is_cross_check: bool = False
    _: KW_ONLY
    method: str = ""
    trusts: tuple[str, ...] = ()
    scope: Scope = field(default_factory=Scope)
    # The verdict with which it left the gate, `verdicts.py`.
    issued: Verdict | None = None

    @property
    def is_asserted(self) -> bool:
        """Whether its verdict is somebody's word, and not a prover's."""
        return self.verdict not in (self.issued, Verdict.UNCHECKED, Verdict.UNDECIDED)

    def __bool__(self) -> NoReturn:
        raise TypeError("evidence is neither true nor false; look at its verdict")

    def _marked_verdict(self) -> str:
        marks = {" (asserted)": self.is_asserted, " (cross-check)": self.is_cross_check}
        return f"{self.verdict}{''.join(x for x, is_set in marks.items() if is_set)}"

    def __str__(self) -> str:
        return printable(f"{self._marked_verdict()}: {self.text}")

    def _next_step(self) -> str:
        """The advice after samples. An undecided text has its own, and a cross-check needs none."""
        is_sampled = self.verdict is Verdict.CHECKED and not self.is_cross_check
        return self.details.get("next_step", "") if is_sampled else ""

    def __repr__(self) -> str:
        return f"{self} {step}" if (step := self._next_step()) else str(self)

    def _repr_html_(self) -> str:
        fields = {"Finding": self.text, "Trusts": "; ".join(self.trusts), "Next": self._next_step()}
        return html_card(self._marked_verdict(), fields)


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index)


def decisive(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Leave out the cross-checks that hold. If there is nothing else, they count as checked."""
    pieces = list(evidence)
    if kept := [x for x in pieces if not (x.is_cross_check and x.verdict.holds)]:
        return kept
    checked = Verdict.CHECKED
    return [replace(x, verdict=checked, issued=None if x.is_asserted else checked) for x in pieces]


def verdict_of(evidence: Iterable[Evidence]) -> Verdict:
    return weakest(piece.verdict for piece in decisive(evidence))


@overload
def cross_check(evidence: Evidence) -> Evidence: ...
@overload
def cross_check(evidence: Iterable[Evidence]) -> list[Evidence]: ...
def cross_check(evidence: Evidence | Iterable[Evidence]) -> Evidence | list[Evidence]:
    """Mark `evidence`, one piece or several, as a second look at what other evidence proves.

    Samples so marked do not lower a claim that is proved or bounded. A cross-check that is refuted
    or undecided still counts, and a claim with nothing but cross-checks is at most checked.

    >>> cross_check(sample(lambda random: Quantity.of(random.randrange(9)) < 9, instances=5))
    checked (cross-check): Holds exactly on 5 seeded instances, in 5 relations.
    """
    if isinstance(evidence, Evidence):
        return replace(evidence, is_cross_check=True)
    return [cross_check(piece) for piece in read_statement(evidence, Evidence, "evidence")]


def unchecked(reason: str) -> Evidence:
    """Evidence with the verdict `unchecked`, whose text is the `reason` why no check exists."""
    return Evidence(Verdict.UNCHECKED, reason)
