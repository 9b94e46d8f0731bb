"""The `symudrl` command line. Only argparse is imported until a command runs."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from symudrl.cli.process import EXIT_STATUS, add_common_options, prepare_streams, run

QUANTITIES = (
    "objective", "policy", "value", "action-value", "visits", "visitation", "numerator",
    "denominator", "optimal-objective", "optimal-value", "optimal-action-value", "optimal-mass",
    "distance",
)  # fmt: skip
QUESTIONS = {
    "at": ("the exact value at a point", "boundary-a -n 2 --set alpha=0"),
    "limit": ("the exact one-sided limit, by default as alpha -> 0+", "boundary-a -n 2"),
    "formula": ("the exact formula in the parameters", "bandit -n 1 --of policy --state 0"),
    "series": ("the one-sided series at a point", "cycle -n 1 --order 2"),
    "enclose": ("certified digits at a point", "grid -n 40 --set alpha=1/10 --digits 30"),
}
OTHERS = {
    "critical": ("the critical states and their optimal actions", "odt-grid --base alpha=0"),
    "bounds": (
        "the paper's long-run bounds beside certified values",
        "bandit --set alpha=1/20 -n 40",
    ),
    "instrumental": (
        "whether an experiment can measure a reward on a POMDP's states",
        "tiger --reward tiger-left=1",
    ),
    "distance": (
        "how well two states of a POMDP can be told apart",
        "tiger tiger-left tiger-right --depth 3",
    ),
    "examples": ("list the built-in models, or print one as a model file", "bandit"),
}


def _word(text: str) -> str:
    return text.strip().lower().replace("_", "-")


def _command(commands: Any, name: str, module: str) -> argparse.ArgumentParser:
    summary, example = (QUESTIONS | OTHERS)[name]
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  symudrl {name} {example}\n\n{EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    # So that -1/2 is read as a value, as -0.5 is.
    parser._negative_number_matcher = re.compile(r"^-[\d.]")
    parser.set_defaults(module=module)
    add_common_options(parser)
    return parser


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a built-in name")


def _add_assignments(parser: argparse.ArgumentParser, option: str, help: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar="NAME=VALUE", help=help)


def _add_recursion(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    add = parser.add_argument
    add("--segments", default="all", help="all (the default), trailing or diagonal")
    add("--epsilon", default="0", help="the regularisation: a number, a name or an expression")
    add("--initial", help="pi_0: uniform, a file of rules, or one row such as left=1/4,right=3/4")


def _add_question(commands: Any, name: str) -> None:
    parser = _command(commands, name, "questions")
    _add_recursion(parser)
    add = parser.add_argument
    add("-n", metavar="N", help="the iterate; 0 is the initial policy")
    _add_assignments(parser, "--set", "give a parameter a value; may be repeated")
    add("--of", type=_word, choices=QUANTITIES, default="objective", metavar="QUANTITY",
        help=f"{', '.join(QUANTITIES)}; by default the objective")  # fmt: skip
    for axis in "state", "horizon", "goal", "action":
        add(f"--{axis}", help=f"one {axis}; left out, the answer is a table over them")
    _add_assignments(parser, "--base", "the base point, for optimal-mass and distance")
    if name in ("limit", "series"):
        add("--parameter", help="the parameter that moves; by default alpha, or the only one")
        add("--point", help="the point that it approaches; by default 0")
        add("--side", help="+ or -; by default +, and - at the upper end of the range")
        add(
            "--digits", help="enclose the answer to so many digits, instead of computing it exactly"
        )
    if name == "series":
        add("--order", default="3", help="the first power that is left out; by default 3")
    if name == "enclose":
        add("--digits", default="15", help="upper - lower is at most 10^-DIGITS; by default 15")


def _add_hidden_state_commands(commands: Any) -> None:
    reward, apart = (
        _command(commands, name, "instrumental") for name in ("instrumental", "distance")
    )
    for parser in reward, apart:
        _add_model(parser)
        _add_assignments(parser, "--set", "give a parameter a value; may be repeated")
    _add_assignments(
        reward, "--reward", "a state's reward, and 0 for others; by default the model's own"
    )
    reward.add_argument("--depth", help="find the narrowest range of payoffs within so many steps")
    for name in "first", "second":
        apart.add_argument(name, metavar="STATE", help="a state, or a belief such as a=1/2,b=1/2")
    kind = apart.add_mutually_exclusive_group()
    kind.add_argument("--depth", help="the number of steps")
    kind.add_argument(
        "--discount", metavar="LAMBDA", help="the greatest LAMBDA^n times the distance at depth n"
    )


def parser() -> argparse.ArgumentParser:
    examples = [
        f"  symudrl {name} {example}" for name, (_, example) in (QUESTIONS | OTHERS).items()
    ]
    top = argparse.ArgumentParser(
        prog="symudrl",
        description=(
            "Exact and certified answers about the eUDRL recursion, and about hidden rewards."
        ),
        epilog="\n".join(["examples:", *examples, "", EXIT_STATUS]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    top.add_argument("--version", action="store_true", help="print the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")
    for name in QUESTIONS:
        _add_question(commands, name)
    critical = _command(commands, "critical", "critical")
    _add_recursion(critical)
    _add_assignments(critical, "--base", "give a parameter its value at the base point")
    limits = _command(commands, "bounds", "bounds")
    _add_recursion(limits)
    _add_assignments(limits, "--set", "give a parameter a value; may be repeated")
    _add_assignments(
        limits, "--base", "the base point; by default the nearest deterministic kernel"
    )
    limits.add_argument("-n", metavar="N", default="20", help="the iterate to show; by default 20")
    limits.add_argument("--delta", help="a larger radius than the distance from the base kernel")
    limits.add_argument("--digits", default="12", help="of enclosures; by default 12")
    _add_hidden_state_commands(commands)
    listing = _command(commands, "examples", "examples")
    listing.add_argument("name", nargs="?", metavar="NAME", help="the model to print")
    return top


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
    return run(
        "symudrl", options, lambda: import_module(f"symudrl.cli.{options.module}").main(options)
    )
