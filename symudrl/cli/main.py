"""The `symudrl` command line. Only argparse is imported until a command runs."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from symudrl.cli.arguments import parser
from symudrl.cli.process import prepare_streams, run


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    top = parser()
    options = top.parse_args(arguments)
    if options.version:
        print(import_module("importlib.metadata").version("symudrl"))
        return 0
    if not options.command:
        top.print_help()
        return 2
    module, function = f"symudrl.cli.{options.handler}".rsplit(".", 1)
    return run("symudrl", options, lambda: getattr(import_module(module), function)(options))
