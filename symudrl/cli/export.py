"""`symudrl export`."""

from __future__ import annotations

import argparse
from pathlib import Path

from symudrl.cli.options import changes, recursion, require_distinct_files
from symudrl.cli.pairs import assignments
from symudrl.cli.process import print_json
from symudrl.display.terminal import progress_bar
from symudrl.errors import InputError
from symudrl.formats import documents, lean, prism
from symudrl.formats.model_files import save


def main(options: argparse.Namespace) -> None:
    path = Path(options.file)
    suffix = documents.suffix_of(path, [*documents.SUFFIXES, *prism.SUFFIXES, *lean.SUFFIXES])
    require_distinct_files([options.model, options.initial], [options.file])
    documents.require_writable(path)
    with progress_bar():
        run, values = recursion(options), assignments(options.set)
        algorithm = run.algorithm
        if suffix in prism.SUFFIXES:
            documents.write_text(path, prism.to_prism(run, options.n or 0, values))
        elif suffix in lean.SUFFIXES:
            lean.require_replaceable(path)
            documents.write_text(path, lean.to_lean(run, options.n or 0, values))
        elif options.n is not None or algorithm.settings() != {"segments": "all", "epsilon": "0"}:
            raise InputError("a model file holds the task and pi_0, but no iterate or recursion")
        else:
            save(run.task.starting_from(algorithm.initial, run.parameters).substitute(values), path)
    if options.json:
        print_json({"file": str(path), **changes(run)})
