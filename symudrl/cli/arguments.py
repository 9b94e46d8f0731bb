"""The commands and options of `symudrl`, and the reading of NAME=VALUE. It loads no mathematics."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterable

from symudrl.cli.process import EXIT_STATUS, add_common_options
from symudrl.errors import InputError, brief

# Adds a subcommand's parser, as the `add_parser` of argparse's subparsers does.
AddParser = Callable[..., argparse.ArgumentParser]

QUANTITIES = (
    "objective", "policy", "value", "action-value", "visits", "visitation", "numerator",
    "denominator", "optimal-objective", "optimal-value", "optimal-action-value", "optimal-mass",
    "distance", "expected-return", "optimal-return",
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
    "check": ("verify a saved proof of convergence", "cycle proof.json"),
    "continuity": ("the limit beside the value, and why they differ", "boundary-a -n 2"),
    "sweep": (
        "certified values over a grid, in several processes; resumes from its file",
        "grid -n 10 --set alpha=0:1/2:11 --seeds 2 --out grid.jsonl --save grid.csv",
    ),
    "export": (
        "write the task as a model file, or an iterate for PRISM or Lean",
        "gym:FrozenLake-v1 lake.toml --horizon 20 --goal 15",
    ),
    "repl": ("an interactive session with the names loaded", "cycle"),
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
# These options go to `Recursion` as they are, under the same names. Each has its default.
RECURSION_OPTIONS = {
    "segments": "all",
    "epsilon": "0",
    "rule": "counts",
    "buffer": "0",
    "length_discount": "1",
    "ignore_horizon": False,
    "return_to_go": False,
}
SET = "give a parameter a value; may be repeated"
_WITHOUT_LISTS = re.compile(r"(.+?)=([^=,]+)(?:,(?=.*=)|,?$)")
_WITH_LISTS = re.compile(r"([^=,]+)=([^=]+?)(?:,(?=[^=,]+=)|,?$)")


class _Repeated(argparse.Action):
    """Store the value, or a list of them if the option is given several times."""

    def __call__(
        self, _: object, options: argparse.Namespace, value: object, option: object = None
    ) -> None:
        if (before := getattr(options, self.dest)) is not None:
            value = [*before, value] if isinstance(before, list) else [before, value]
        setattr(options, self.dest, value)


def _word(text: str) -> str:
    return text.strip().lower().replace("_", "-")


def _command(commands: AddParser, name: str, handler: str) -> argparse.ArgumentParser:
    """Add a command. Its `handler` is "module.function" within this package."""
    summary, example = (QUESTIONS | OTHERS)[name]
    parser = commands(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  symudrl {name} {example}\n\n{EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    # So that -1/2 is read as a value, as -0.5 is.
    parser._negative_number_matcher = re.compile(r"^-[\d.]")
    parser.set_defaults(handler=handler)
    add_common_options(parser)
    return parser


def _add_assignments(parser: argparse.ArgumentParser, option: str, help: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar="NAME=VALUE", help=help)


def _add_task(parser: argparse.ArgumentParser, needs_model: bool) -> None:
    kinds = "a model file, a built-in name, gym:NAME, or a .drn, .mdp, .pomdp, .npy or .npz file"
    parser.add_argument("model", metavar="MODEL", help=kinds, nargs=None if needs_model else "?")
    add = parser.add_argument_group("the task").add_argument
    add("--horizon", help="of an imported model's episodes; also a coordinate of a table")
    add("--goal", action=_Repeated, help='what an imported model is to reach: a state, states as '
        'in 14,15, or a condition such as "state >= 14"; also a coordinate')  # fmt: skip
    add("--returns", metavar="TARGETS", help="command returns instead: all, or a list such as 1,5")
    add(
        "--discount",
        metavar="GAMMA",
        help="make success proportional to the discounted return; also for optimal-return",
    )
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="for gymnasium.make")
    add("--axes", help="of an array, such as state,action,next")
    add("--reward-axes", metavar="AXES", help="of the rewards in a .npz file")
    add("--start", metavar="STATE", help="of an array or a DRN file")
    add("--reward", metavar="NAME", help="the reward model of a DRN file")
    add("--range", action="append", default=[], metavar="NAME=LOW:HIGH",
        help="of a DRN file's parameter; by default 0:1")  # fmt: skip
    add("--drop-observations", action="store_true", help="let the policy see a POMDP's state")
    add("--noise", metavar="KIND", help="with probability alpha, random actions or states")
    add("--context", metavar="K", help="the policy sees the last K states")


def _recursion_command(commands: AddParser, name: str, handler: str) -> argparse.ArgumentParser:
    """Add a command that takes a task and a recursion. A sweep takes many initial policies."""
    parser, many = _command(commands, name, handler), name == "sweep"
    _add_task(parser, needs_model=name != "repl")
    parser.set_defaults(**RECURSION_OPTIONS)
    group = parser.add_argument_group("the recursion")
    add = group.add_argument
    add("--segments", help="all (the default), trailing or diagonal")
    add("--epsilon", help="the regularisation: a number, a name or an expression, as in 1/(n+1)")
    first = group.add_mutually_exclusive_group().add_argument
    first(
        "--data",
        metavar="FILE",
        help="pi_0 is fitted to the steps in this CSV, .npz or Parquet file",
    )
    first("--initial", action="append" if many else "store", default=[] if many else None,
          help="pi_0: uniform, a file of rules, or one row such as left=1/4,right=3/4")  # fmt: skip
    add("--rule", help='the weights of the actions, as in "(policy + update)/2"')
    add("--buffer", help="the share of old data that each step keeps; 1 keeps all")
    add(
        "--length-discount",
        metavar="DISCOUNT",
        help="a segment of l steps counts this to the power l",
    )
    add("--declare", action="append", default=[], metavar="NAME=LOW:HIGH",
        help="the range of a parameter in one of these options")  # fmt: skip
    add("--return-to-go", action="store_true", help="the policy sees the target less the return")
    add("--ignore-horizon", action="store_true", help="fit one policy for all horizons")
    return parser


def _add_quantity(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--of", type=_word, choices=QUANTITIES, default="objective", metavar="QUANTITY",
        help=f"{', '.join(QUANTITIES)}; by default the objective")  # fmt: skip
    for axis in "state", "action":
        add(f"--{axis}", help=f"one {axis}; left out, the answer is a table over them")
    _add_assignments(parser, "--base", "the base point, for optimal-mass and distance")


def _add_path(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--parameter", help="the parameter that moves; by default alpha, or the only one")
    add("--point", help="the point that it approaches; by default 0")
    add("--side", help="+ or -; by default +, and - at the upper end of the range")
    add("--digits", help="enclose the answer to so many digits, instead of computing it exactly")


def _add_question(commands: AddParser, name: str) -> None:
    parser = _recursion_command(commands, name, "questions.question")
    add = parser.add_argument
    add("-n", metavar="N", help="the iterate; 0 is the initial policy, and inf the long run")
    _add_assignments(parser, "--set", SET)
    _add_quantity(parser)
    add("--save", metavar="FILE", help="also write the answer as .json, .tex or .csv")
    if name in ("limit", "series"):
        _add_path(parser)
    if name == "series":
        add("--order", default="3", help="the first power that is left out; by default 3")
    if name == "enclose":
        add("--digits", default="15", help="upper - lower is at most 10^-DIGITS; by default 15")
        add("--certificate", metavar="FILE", help="with -n inf, save the proof of convergence")


def _add_continuity(commands: AddParser) -> None:
    parser = _recursion_command(commands, "continuity", "analyses.continuity")
    add = parser.add_argument
    add("-n", metavar="N", required=True, help="the iterate, or inf")
    _add_assignments(parser, "--set", SET)
    _add_path(parser)
    add("--search", action="store_true", help="try other rays to the kernel that --set gives")
    add("--rays", default="40", metavar="K", help="how many to try; by default 40")
    add("--seed", default="0", help="of the rays")
    add("--witnesses", metavar="DIR", help="save the rays that are found as model files")


def _add_sweep(commands: AddParser) -> None:
    parser = _recursion_command(commands, "sweep", "sweep.main")
    add = parser.add_argument
    add("-n", metavar="N", required=True, help="the iterates, such as 40 or 1..10,40")
    _add_assignments(
        parser, "--set", "values A,B,C or LOW:HIGH:COUNT[:log]; --epsilon takes them too"
    )
    _add_quantity(parser)
    add("--seeds", default="0", metavar="K", help="start from K seeded random policies")
    add("--digits", default="15", help="of enclosures; by default 15")
    add(
        "--out", required=True, metavar="FILE", help="results go here as JSON lines, as they finish"
    )
    add("--save", metavar="FILE", help="at the end, also write a table as .csv or .tex")
    add("--jobs", metavar="K", help="the number of processes; by default one for each core")
    add("--scheduler", metavar="ADDRESS", help="use the Dask cluster with this scheduler")


def _add_export(commands: AddParser) -> None:
    parser = _recursion_command(commands, "export", "models.export")
    endings = ".toml or .json; .prism or .pm for the chain; .lean for the theorem J_N = p/q"
    parser.add_argument("file", metavar="FILE", help=endings)
    parser.add_argument("-n", metavar="N", help="the iterate for PRISM or Lean; by default 0")
    _add_assignments(parser, "--set", SET)


def _add_hidden_state_commands(commands: AddParser) -> None:
    reward = _command(commands, "instrumental", "instrumental.reward")
    apart = _command(commands, "distance", "instrumental.apart")
    for parser in reward, apart:
        parser.add_argument("model", metavar="MODEL", help="a model file, or a built-in name")
        _add_assignments(parser, "--set", SET)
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
    commands = top.add_subparsers(dest="command", metavar="COMMAND").add_parser
    for name in QUESTIONS:
        _add_question(commands, name)
    critical = _recursion_command(commands, "critical", "analyses.critical")
    _add_assignments(critical, "--base", "give a parameter its value at the base point")
    bounds = _recursion_command(commands, "bounds", "analyses.bounds")
    _add_assignments(bounds, "--set", SET)
    _add_assignments(
        bounds, "--base", "the base point; by default the nearest deterministic kernel"
    )
    bounds.add_argument("-n", metavar="N", default="20", help="the iterate to show; by default 20")
    bounds.add_argument("--no-long-run", action="store_true", help="do not try to prove the limit")
    bounds.add_argument("--delta", help="a larger radius than the distance from the base kernel")
    bounds.add_argument("--digits", default="12", help="of enclosures; by default 12")
    check = _recursion_command(commands, "check", "questions.check")
    check.add_argument("file", metavar="FILE", help="from enclose -n inf --certificate FILE")
    _add_assignments(check, "--set", "the point that it must be for; by default its own")
    _add_continuity(commands)
    _add_sweep(commands)
    _add_export(commands)
    _recursion_command(commands, "repl", "repl.main")
    _add_hidden_state_commands(commands)
    listing = _command(commands, "examples", "models.examples")
    listing.add_argument("name", nargs="?", metavar="NAME", help="the model to print")
    return top


def assignments(texts: Iterable[str], has_lists: bool = False) -> dict[str, str]:
    """Read "a=1,b=2". A name may hold commas and equals signs, and a value neither.

    With `has_lists` the commas belong to the values instead, as in "a=1,2,b=3".
    """
    pattern = _WITH_LISTS if has_lists else _WITHOUT_LISTS
    values: dict[str, str] = {}
    for text in texts:
        rest = text.strip()
        while True:
            if not (pair := pattern.match(rest)):
                raise InputError(f"expected NAME=VALUE, as in alpha=0.1, not {brief(text)!r}")
            if (name := pair[1].strip()) in values:
                raise InputError(f"{brief(name)} is given two values")
            values[name], rest = pair[2], rest[pair.end() :]
            if not rest:
                break
    return values


def ranges(texts: Iterable[str], option: str) -> dict[str, list[str]]:
    """Read "a=0:1,b=0:1/2", as it was given to this option."""
    given = assignments(texts)
    for text in given.values():
        if text.count(":") != 1:
            raise InputError(f"expected {option} NAME=LOW:HIGH, as in p=0:1/2, not {brief(text)!r}")
    return {name: text.split(":") for name, text in given.items()}
