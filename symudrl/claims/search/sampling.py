"""Check a statement on instances that it draws for itself."""

from __future__ import annotations

import math
import random
from collections.abc import Callable

from symudrl.claims.search.counterexamples import PATIENCE, SEARCH, effort, tally
from symudrl.numbers.parsing import to_count
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence
from symudrl.provers.failures import first_failure, relations_in
from symudrl.runtime.budget import metered


def sample(
    statement: Callable[[random.Random], object],
    *,
    instances: int = 60,
    seed: object = 0,
    label: str = "",
) -> Evidence:
    """Check the relations that `statement` gives for each of some seeded random generators.

    A draw for which it gives none missed the premises. `instances` draws must meet them, and
    `label` goes before the text. The verdict is checked or refuted, or undecided if no draw met the
    premises. Failures are not shrunk; the text names the generator that gives one.
    """
    wanted = math.ceil(to_count(instances, "instances", 1) * effort.get())
    return verdicts.decide(lambda: _sample(statement, wanted, seed), label=label)


def _sample(statement: Callable[[random.Random], object], wanted: int, seed: object) -> Evidence:
    met = missed = count = 0
    while met < wanted and met + missed < PATIENCE * wanted:
        name = f"{seed}/{met + missed}"
        with metered():
            relations = relations_in(statement(random.Random(name)))
            failure = first_failure(relations, {})
        if failure:
            return failure.refutation(
                SEARCH, f"The instance is drawn from random.Random({name!r})."
            )
        met, missed, count = met + bool(relations), missed + (not relations), count + len(relations)
    return tally(met, count, missed)
