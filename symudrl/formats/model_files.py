"""Tasks, POMDPs and initial policies in files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, cast, overload

from symudrl.errors import InputError, brief_repr, place, unknown
from symudrl.examples.catalogue import EXAMPLES
from symudrl.formats import cassandra, documents
from symudrl.models.commands import Command
from symudrl.models.labels import History, Label, Labels, spelled, text_of
from symudrl.models.mdp import MDP
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import entries, fields, members
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.runtime.budget import metered

# The optional keys of a file. The constructors check what each holds.
TASK_KEYS = (
    "actions", "terminal", "frontier", "parameters", "goals", "commands", "initial", "returns",
)  # fmt: skip
POMDP_KEYS = ("parameters", "reward", "start", "step_rewards", "discount")

TaskName = Literal[
    "boundary-a", "boundary-c", "boundary-rays", "deterministic-a", "deterministic-c", "cycle",
    "bandit", "grid", "odt-grid", "odt-grid-tied", "two-arms", "gamble",
]  # fmt: skip
POMDPName = Literal["tiger", "tiger-p", "unlearnable-plus", "unlearnable-minus"]


@overload
def load(model: TaskName) -> Task: ...
@overload
def load(model: POMDPName) -> POMDP: ...
# Only a file's contents tell. With `Any` for a POMDP, a task needs no check before it is used.
@overload
def load(model: str | os.PathLike[str]) -> Task | Any: ...
def load(model: str | os.PathLike[str]) -> Task | POMDP:
    """Return a Task or a POMDP: built in, or from a TOML, JSON or Cassandra file.

    `model` is a file, or one of the names that `symudrl examples` lists.

    >>> load("cycle").horizon
    8
    """
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            f"expected a file or the name of a built-in model, not {brief_repr(model)}"
        )
    path = Path(model)
    if isinstance(model, str) and (name := model.strip().lower()) in EXAMPLES:
        return EXAMPLES[name].build()
    if not path.suffix and len(path.parts) < 2 and not os.path.exists(path):
        raise unknown("model", str(model), EXAMPLES)
    with place(str(path)), metered():
        if path.suffix.lower() in cassandra.SUFFIXES:
            return cassandra.read_pomdp(documents.read_text(path))
        if path.suffix.lower() not in documents.SUFFIXES and path.is_file():
            raise InputError("the name must end in .toml, .json, .pomdp or .mdp")
        document = documents.read(path)
        keys = [str(key).strip().lower() for key, _ in entries(document, "{ … }")]
        return _pomdp_of(document) if "observations" in keys else _task_of(document)


def save(task: Task | POMDP, path: str | os.PathLike[str]) -> None:
    """Write a model as TOML or JSON, by the file's ending. `load` gives an equal one back."""
    if not isinstance(task, Task | POMDP):
        raise InputError(f"expected a model and then a file, not {brief_repr(task)}")
    suffix = documents.suffix_of(path)
    with place(str(path)):
        text = documents.render(to_document(task), suffix)
    documents.write_text(Path(path), text)


def _pomdp_of(document: object) -> POMDP:
    parts = fields(document, ["transitions", "observations"], POMDP_KEYS)
    with place("transitions"):
        transitions = _spelled_keys(parts.pop("transitions"), spelled)
    with place("observations"):
        if isinstance(observations := parts.pop("observations"), list):
            observations = [*map(spelled, observations)]
    return POMDP(transitions, observations, changes=(), **parts)


def _task_of(document: object) -> Task:
    parts = fields(document, ["horizon", "transitions"], TASK_KEYS)
    with place("terminal"):
        given = parts.get("terminal")
        ends = [] if given is None else members(given, '["left", "right"]')
    with place("transitions"):
        rows = entries(parts["transitions"], "{ state = { action = { next = 1 } } }")
        texts = {*map(text_of, [*dict(rows), *ends])}
        state = _speller(texts, parts.get("returns") is True)
        transitions, terminal = _spelled_keys(parts["transitions"], state), [*map(state, ends)]
    if isinstance(goals := parts.get("goals"), Mapping):
        with place("goals"):
            goals = {state: spelled(goal) for state, goal in goals.items()}
    with place("actions"):
        given = parts.get("actions")
        actions = None if given is None else [*map(spelled, members(given, '["left", "right"]'))]
    frontier = cast(Iterable[object], parts.get("frontier") or ())
    mdp = MDP(transitions, terminal, cast(Given, parts.get("parameters")), frontier, actions)
    commands, initial = parts.get("commands"), parts.get("initial")
    returns = cast(bool, parts.get("returns", False))
    task = Task(mdp, parts["horizon"], goals, commands, initial, returns)
    if task.returns and "frontier" not in parts and (frontier := _evident_frontier(task)):
        return task.replace(mdp=MDP(transitions, terminal, mdp.parameters, frontier, actions))
    return task


def _speller(texts: set[str], has_returns: bool) -> Callable[[object], Label]:
    """Return a reader of the states with these texts, any of which may be a history or a pair."""

    def state(given: object) -> Label:
        text = text_of(given)
        if ">" in text and texts.issuperset(parts := text.split(">")):
            return History.of([*map(state, parts)])
        observed, _, total = text.rpartition(",")
        if has_returns and observed and total and text_of([observed, total]) == text:
            return spelled(observed), spelled(total)
        return spelled(text)

    return state


def _spelled_keys(table: object, state: Callable[[object], Label]) -> Mapping[Label, object]:
    """Return the table with its states and actions as the numbers and tuples that they spell."""

    def by_action(rows: object) -> object:
        if not isinstance(rows, Mapping):
            return rows
        return dict(zip(Labels("action", map(spelled, rows)), rows.values()))

    if not isinstance(table, Mapping):
        return cast(Mapping[Label, object], table)  # The constructor refuses it.
    return dict(zip(Labels("state", map(state, table)), map(by_action, table.values())))


def _evident_frontier(task: Task) -> list[Label]:
    """Return the terminal pairs that no command leaves, whose state goes on at another return."""
    pairs = [(x, text.rpartition(",")[0]) for x, text in zip(task.states, task.states.texts)]
    going = {state for x, state in pairs if state and x not in task.mdp.terminal}
    left = {state for state, _, _ in task.occurring()}
    return [
        x
        for k, (x, state) in enumerate(pairs)
        if x in task.mdp.terminal and state in going and k not in left
    ]


def _pomdp_document(model: POMDP) -> dict[str, object]:
    keys = ("observations", "parameters", "start", "reward", "transitions", "step_rewards")
    document = {key: getattr(model, key) for key in keys} | {"observations": [*model.observations]}
    discount = {} if model.discount is None else {"discount": model.discount}
    return _plain_table(discount | {key: value for key, value in document.items() if value})


def to_document(task: Task | POMDP) -> dict[str, object]:
    if isinstance(task, POMDP):
        return _pomdp_document(task)
    states, goals = task.states.texts, task.goals.texts
    commands = (task.written_commands or {}).items()
    document = {
        "horizon": task.horizon,
        "returns": task.returns,
        "actions": task.actions.texts if task.mdp.has_own_actions else None,
        "terminal": task.mdp.terminal.texts,
        "parameters": task.parameters,
        "transitions": task.mdp.transitions,
        "goals": {state: goals[g] for state, g in zip(states, task.goal_of) if state != goals[g]},
        "commands": [dict(zip(Command._fields, x), probability=p) for x, p in commands],
        "initial": task.initial.rules(),
    }
    frontier = {"frontier": task.mdp.frontier.texts} if task.returns or task.mdp.frontier else {}
    return _plain_table({key: value for key, value in document.items() if value} | frontier)


def _plain_table(table: Mapping[str, object]) -> dict[str, object]:
    return {text_of(key): _plain(entry) for key, entry in table.items()}


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return _plain_table(value)
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value if isinstance(value, int) else str(value)


def read_initial(path: Path) -> object:
    """Return the rules in a file that holds `initial` alone."""
    return fields(documents.read(path), ["initial"])["initial"]
