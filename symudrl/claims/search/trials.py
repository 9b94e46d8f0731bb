"""Try a statement on one seeded instance after another, and record how each trial ends."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from symudrl.claims.search.instances import Family, Instance, Unmet
from symudrl.claims.search.sketches import Sketch
from symudrl.errors import Refusal, SymudrlError, place
from symudrl.evaluation.expression import Expression
from symudrl.formats.fingerprints import digest, of_expressions
from symudrl.numbers.functions import Values
from symudrl.provers.failures import Failure, first_failure, relations_in
from symudrl.queries.relations import Relation
from symudrl.runtime.budget import metered

Statement = Callable[[Instance], object]
Draw = tuple[int, Sketch]
# By the number of a draw, the fingerprints of relations that are known to hold.
Held = dict[int, set[str]]


class Trial(NamedTuple):
    draw: int
    outcome: Literal["held", "failed", "missed", "refused"]
    relations: int = 0
    refusal: str = ""


def test(
    statement: Statement, family: Family, sketch: Sketch, held: set[str] | None = None
) -> tuple[Instance, int, Failure | None]:
    """Return the instance, the number of its relations, and the first of them that fails.

    Relations whose fingerprint is in `held` are not decided again. If others hold, theirs is added.
    """
    with metered():
        instance = family.instance(sketch)
        relations = relations_in(statement(instance))
        if not relations:
            raise Unmet
        point = instance.point(relations)
        if held is None or (fingerprint := _fingerprint(relations, point)) is None:
            return instance, len(relations), first_failure(relations, point)
        failure = None if fingerprint in held else first_failure(relations, point)
        if failure is None:
            held.add(fingerprint)
        return instance, len(relations), failure


def _fingerprint(relations: Sequence[Relation], point: Values) -> str | None:
    """Return a digest of all that decides whether the relations hold, with their tasks."""
    sides = [side for relation in relations for side in (relation.left, relation.right)]
    comparisons = [(relation.symbol, relation.every_n) for relation in relations]
    try:
        with metered():
            return digest(of_expressions([Expression(sides)]), comparisons, point)
    except SymudrlError:
        # A function for π_0 may have no valid row at a command that the relations do not need.
        return None


def distinct(family: Family, seed: object, draws: int) -> Iterator[Draw]:
    """Draw so many sketches, and give those that have not come before."""
    seen: set[bytes] = set()
    for index in range(draws):
        sketch = family.sketch(seed, index)
        if (key := hashlib.shake_128(repr(sketch).encode()).digest(12)) not in seen:
            seen.add(key)
            yield index, sketch


def one_by_one(
    statement: Statement, family: Family, draws: Iterable[Draw], held: Held | None = None
) -> Generator[Trial, None, None]:
    """Try the statement on each draw in this process, until it fails."""
    for index, sketch in draws:
        with place(f"draw {index} of the search"):
            try:
                _, count, failure = test(statement, family, sketch, held[index] if held else None)
                trial = Trial(index, "failed" if failure else "held", count)
            except Unmet:
                trial = Trial(index, "missed")
            except Refusal as refusal:
                trial = Trial(index, "refused", refusal=str(refusal))
        yield trial
        if trial.outcome == "failed":
            return
