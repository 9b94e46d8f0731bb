"""`symudrl bounds`."""

from __future__ import annotations

import argparse

from symudrl.cli.options import assignments, recursion, settings
from symudrl.cli.process import print_json
from symudrl.display import bounds as display
from symudrl.display.terminal import console, progress_bar
from symudrl.queries.bounds import bounds


def main(options: argparse.Namespace) -> None:
    with progress_bar():
        run, point, digits = recursion(options), assignments(options.set), options.digits
        base = assignments(options.base) or None
        found = bounds(run, point, base=base, delta=options.delta, digits=digits)
        mass = run.optimal_mass(options.n, base=found.base)
        quantities = {"policy": mass.min()} if len(mass) else {}
        quantities["objective"] = run.objective(options.n)
        actual = {name: x.enclose(point, digits=digits) for name, x in quantities.items()}
        report = display.Report(found, {f"n = {options.n}": actual}, settings(options, run))
        document = display.as_json(report)
    if options.json:
        print_json(document)
    else:
        display.show(console(), report)
