"""`symudrl examples` and `export`, which write models out."""

from __future__ import annotations

import argparse
from pathlib import Path

from symudrl.cli.arguments import assignments
from symudrl.cli.process import print_json
from symudrl.display.terminal import console, print_table, progress_bar
from symudrl.errors import InputError, unknown
from symudrl.examples.catalogue import EXAMPLES
from symudrl.formats import documents
from symudrl.formats.model_files import load, save, to_document


def examples(options: argparse.Namespace) -> None:
    if options.name is not None:
        if options.name.strip().lower() not in EXAMPLES:
            raise unknown("model", options.name, EXAMPLES)
        suffix = ".json" if options.json else ".toml"
        print(documents.render(to_document(load(options.name)), suffix), end="")
        return
    header = ["name", "source", "description"]
    rows = [[name, example.source, example.description] for name, example in EXAMPLES.items()]
    if options.json:
        print_json({"examples": [dict(zip(header, row)) for row in rows]})
    else:
        print_table(console(), header, rows)


def export(options: argparse.Namespace) -> None:
    from symudrl.cli.importing import task_of
    from symudrl.cli.options import changes, recursion, require_distinct_files
    from symudrl.formats import lean, prism

    path = Path(options.file)
    suffix = documents.suffix_of(path, [*documents.SUFFIXES, *prism.SUFFIXES, *lean.SUFFIXES])
    require_distinct_files([options.model, options.initial], [options.file])
    with progress_bar():
        run, values = recursion(options, task_of(options)), assignments(options.set)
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
