"""`symudrl sweep`, which reads the axes of a grid and encloses a quantity at each point."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from copy import copy

from symudrl.cli.importing import policy_of, task_of
from symudrl.cli.options import changes, quantity_of, recursion, require_distinct_files, settings
from symudrl.cli.process import print_json
from symudrl.display.terminal import console, print_settings, progress_bar
from symudrl.errors import InputError, brief, place
from symudrl.formats.documents import suffix_of
from symudrl.numbers.parsing import to_count
from symudrl.queries.quantity import Quantity
from symudrl.queries.recursion import Recursion
from symudrl.queries.steps import Steps
from symudrl.queries.tables import QuantityTable
from symudrl.runtime.budget import require_within
from symudrl.sweeps.grid import sweep
from symudrl.sweeps.workers import cluster

MOST_ITERATES = 100_000


def _axis(text: str) -> list[str] | Steps:
    """Read a list such as "0,1/10", or steps such as "0:1/2:11" or "1e-6:1:7:log"."""
    if ":" not in text:
        return [value for value in text.split(",") if value.strip()]
    low, high, *rest = text.split(":")
    if not rest or [word.strip().lower() for word in rest[1:]] not in ([], ["log"]):
        raise InputError(f"expected LOW:HIGH:COUNT or LOW:HIGH:COUNT:log, not {brief(text)!r}")
    return Steps(low, high, rest[0], log=len(rest) == 2)


def _iterates(text: str) -> list[int | str]:
    """Read a list such as "1,2,10..20"."""
    iterates: list[int | str] = []
    for first, dots, last in (part.partition("..") for part in text.split(",")):
        stretch: Sequence[int | str] = (
            range(to_count(first, "n"), to_count(last, "n") + 1) if dots else [first]
        )
        require_within(len(iterates) + len(stretch), MOST_ITERATES, "iterates")
        iterates += stretch
    return iterates


def main(options: argparse.Namespace) -> int:
    require_distinct_files([options.model, *options.initial], [options.out, options.save])
    if options.save:
        suffix_of(options.save, [".csv", ".tex"])
    axes: dict[str, object] = {}
    plain = copy(options)
    plain.initial, listed = None, [*options.set]
    if "," in options.epsilon or ":" in options.epsilon:
        plain.epsilon = "epsilon"
        listed.append(f"epsilon={options.epsilon}")
    for name, sign, text in (pair.partition("=") for pair in listed):
        if not sign or name.strip() in axes:
            raise InputError(f"give {brief(name)} its values once, as in --set alpha=0,1/10")
        with place(brief(name)):
            axes[name.strip()] = _axis(text)
    if "epsilon" in axes and plain.epsilon == "0":
        plain.epsilon = "epsilon"

    def of(run: Recursion, n: float) -> Quantity | dict[str, Quantity]:
        asked = quantity_of(plain, loaded, run, n)
        if not isinstance(asked, QuantityTable):
            return asked
        return asked.min() if options.of == "optimal-mass" else {x.text: x for x in asked.values()}

    with progress_bar(), cluster(options.scheduler) as executor:
        run = recursion(plain, loaded := task_of(plain), takes_coordinates=True)
        rows = sweep(
            run,
            options.out,
            n=_iterates(options.n),
            of=of,
            initial={given: policy_of(given) for given in options.initial} or None,
            seeds=options.seeds,
            digits=options.digits,
            executor=executor,
            jobs=options.jobs,
            values=axes,
        )
    if options.save:
        rows.save(options.save)
    echo = {key: text for key, text in settings(plain, loaded, run).items() if key != "initial"}
    if options.json:
        counts = {name: str(getattr(rows, name)) for name in ("computed", "reused", "refused")}
        print_json({"file": options.out, **counts, **echo, **changes(run)})
    else:
        print_settings(console(), echo)
        print(repr(rows).strip("<>"))
    return 3 if rows.refused else 0
