"""A search's file: for each draw, the fingerprints of the relations that were shown to hold.

The number of the draw only says which fingerprints to send to a worker. A fingerprint alone says
what was decided, so one file may serve any statement, family and seed.
"""

from __future__ import annotations

from collections.abc import Iterable

from symudrl.claims.search.trials import Draw, Held
from symudrl.sweeps.journal import Journal

# A sweep's file names a task in its heading, so it is refused here. A search's file of an earlier
# release is accepted, but its keys have another form, so its draws are decided again.
HEADING = {"task": None}


def held_in(records: Journal, draws: Iterable[Draw]) -> Held:
    """Return what the file knows of these draws."""
    return {index: records.keys_after(f"{index}/") for index, _ in draws}


def record(records: Journal, held: Held) -> None:
    """Add the fingerprints that the file lacks."""
    for index, fingerprints in held.items():
        for fingerprint in fingerprints - records.keys_after(f"{index}/"):
            records.add(f"{index}/{fingerprint}", {"outcome": "held"})
