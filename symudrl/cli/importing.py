"""Load what --initial and MODEL name: a model as it is, or one that an importer makes a task of."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from symudrl.analyses.optimal_return import ReturnProblem, return_problem
from symudrl.cli.arguments import assignments, ranges
from symudrl.errors import InputError, place
from symudrl.formats.documents import SUFFIXES
from symudrl.formats.model_files import load, read_initial
from symudrl.formats.repairs import ImportChange
from symudrl.importers import arrays, drn, gymnasium
from symudrl.importers.cassandra import from_cassandra
from symudrl.importers.environments import Commands
from symudrl.models.environment import Environment
from symudrl.models.pomdp import POMDP
from symudrl.models.task import Task
from symudrl.models.transforms import with_history, with_noise
from symudrl.numbers.parsing import to_rational
from symudrl.runtime.escaping import printable
from symudrl.runtime.reading import inner_suffix

CHANGES_SHOWN = 10
GYM = "gym:"
# The options that only some kinds of MODEL take.
FOR_ANY_IMPORT = ("returns", "discount")
FOR_ARRAYS = ("axes", "reward_axes", "start")
FOR_DRN = ("start", "reward", "range", "drop_observations")
FOR_SOME = (*FOR_ANY_IMPORT, *FOR_ARRAYS, *FOR_DRN, "env")


class Episodes(Commands, total=False):
    horizon: str


@contextmanager
def quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ImportChange)
        yield


def print_notes(changes: Sequence[str]) -> None:
    for change in changes[:CHANGES_SHOWN]:
        print(f"note: {printable(change)}", file=sys.stderr)
    if (hidden := len(changes) - CHANGES_SHOWN) > 0:
        print(f"note: and {hidden:,} more changes; --json lists them", file=sys.stderr)


def model_of(options: argparse.Namespace) -> Task | POMDP:
    """Load the model as it is, with a line on stderr for each change that its reader made."""
    with quietly():
        model: Task | POMDP = load(options.model)
    print_notes(model.changes)
    return model


def is_file(initial: str | None) -> bool:
    return initial is not None and Path(initial).suffix.lower() in SUFFIXES


def policy_of(given: str | None) -> object:
    """Read the policy that --initial names."""
    if given is None or given.strip().lower() == "uniform":
        return given and "uniform"
    with place(given if is_file(given) else "--initial"):
        return read_initial(Path(given)) if is_file(given) else assignments([given])


class LoadedTask(NamedTuple):
    task: Task
    is_imported: bool  # If so, --horizon and --goal have shaped it.
    return_problem: ReturnProblem | None


def task_of(options: argparse.Namespace) -> LoadedTask:
    with quietly():
        task, is_imported = _read(options)
    problem = None
    if isinstance(task, Environment) or _asks_optimal_return(options):
        discount = 1 if options.discount is None else options.discount
        problem = return_problem(task, options.horizon, discount)
        task = problem.task
    if options.noise is not None:
        task = with_noise(task, options.noise)
    if options.context is not None:
        task = with_history(task, options.context)
    print_notes(task.changes)
    return LoadedTask(task, is_imported, problem)


def _asks_optimal_return(options: argparse.Namespace) -> bool:
    return getattr(options, "of", None) == "optimal-return"


def _only(options: argparse.Namespace, *allowed: str) -> None:
    for name in FOR_SOME:
        if name == "discount" and _asks_optimal_return(options):
            continue
        if getattr(options, name) and name not in allowed:
            raise InputError(f"--{name.replace('_', '-')} does not apply to this kind of MODEL")


def _commands(options: argparse.Namespace) -> Episodes:
    if options.horizon is None:
        raise InputError(
            "say what the task is, with --horizon N and --goal STATE or --returns TARGETS"
        )
    if _asks_optimal_return(options):
        # Without a horizon, an importer gives the environment.
        return {}
    returns = options.returns
    if returns is not None and returns.strip().lower() != "all":
        returns = returns.split(",")
    goal = options.goal if returns is None and options.discount is None else None
    return {
        "horizon": options.horizon,
        "goal": goal,
        "returns": returns,
        "discount": options.discount,
    }


def _setting(text: str) -> object:
    """Read an environment's argument: a truth value, a number, text, or a list of those."""
    is_bracketed = text.strip().startswith(("[", "(")) and text.strip().endswith(("]", ")"))
    if "," in text or is_bracketed:
        parts = text.strip().strip("[]()").removesuffix(",").split(",")
        return [_setting(part.strip(" '\"")) for part in parts]
    if (word := text.strip().lower()) in ("true", "yes", "on", "false", "no", "off"):
        return word in ("true", "yes", "on")
    if word == "none":
        return None
    try:
        return float(to_rational(text)) if not word.isdigit() else int(word)
    except (InputError, OverflowError):
        return text.strip()


def _read(options: argparse.Namespace) -> tuple[Task | Environment, bool]:
    """Return what MODEL names, and whether an importer made it."""
    if (name := options.model).lower().startswith(GYM):
        _only(options, *FOR_ANY_IMPORT, "env")
        texts = assignments(options.env, has_lists=True)
        settings = {key: _setting(text) for key, text in texts.items()}
        commands, env = _commands(options), gymnasium.make(name[len(GYM) :], settings)
        with place(name):
            return gymnasium.from_gymnasium(env, **commands), True
    if Path(name).suffix.lower() in arrays.SUFFIXES:
        _only(options, *FOR_ANY_IMPORT, *FOR_ARRAYS)
        if options.axes is None:
            raise InputError("name the axes in their order, as in --axes state,action,next")
        with place(name):
            held = arrays.read_arrays(Path(name))
            is_paid = options.returns is not None or options.discount is not None
            if not (is_paid or options.reward_axes or _asks_optimal_return(options)):
                held.pop("rewards", None)
            held |= {x: getattr(options, x) for x in FOR_ARRAYS if getattr(options, x) is not None}
            return arrays.from_arrays(
                held["transitions"],
                axes=held["axes"],
                start=held.get("start"),
                rewards=held.get("rewards"),
                reward_axes=held.get("reward_axes"),
                terminal=held.get("terminal", ()),
                available=held.get("available"),
                **_commands(options),
            ), True
    if inner_suffix(Path(name)) in drn.SUFFIXES:
        _only(options, *FOR_ANY_IMPORT, *FOR_DRN)
        return drn.from_drn(
            name,
            start=options.start,
            reward=options.reward,
            parameters=ranges(options.range, "--range"),
            drop_observations=options.drop_observations,
            **_commands(options),
        ), True
    model: Task | POMDP = load(name)
    if not isinstance(model, POMDP):
        _only(options)
        return model, False
    _only(options, *FOR_ANY_IMPORT, "drop_observations")
    with place(name):
        return from_cassandra(
            model, drop_observations=options.drop_observations, **_commands(options)
        ), True
