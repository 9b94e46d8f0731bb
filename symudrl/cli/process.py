"""What both commands do at their edge: errors become one message and an exit status."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
from collections.abc import Callable
from itertools import islice

from symudrl.errors import SymudrlError

EXIT_STATUS = (
    "exit status: 0 answered, 1 a claim or certificate failed, 2 bad input, 3 undecided or "
    "too large"
)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON; numbers are strings")
    parser.add_argument(
        "--budget", type=float, default=1, metavar="K", help="allow K times the default work"
    )


def print_json(document: object) -> None:
    # The pieces of a large table would take several times the memory of its text.
    pieces = json.JSONEncoder(indent=2).iterencode(document)
    while text := "".join(islice(pieces, 100_000)):
        print(text, end="")
    print()


def prepare_streams() -> None:
    # A narrow encoding must not turn π into a crash.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def run(program: str, options: argparse.Namespace, job: Callable[[], int | None]) -> int:
    from symudrl.runtime.budget import budget

    try:
        with budget(options.budget):
            status = job() or 0
        sys.stdout.flush()
        return status
    except SymudrlError as error:
        message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(error))
        print(f"{program}: {message}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        print(f"{program}: interrupted", file=sys.stderr)
        return 130
    except OSError as error:
        # What is still buffered cannot be written either.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno() if sys.__stdout__ else 1)
        if isinstance(error, BrokenPipeError):
            return 141
        print(f"{program}: {error}", file=sys.stderr)
        return 2
