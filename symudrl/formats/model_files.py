"""Tasks, POMDPs and initial policies in files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from symudrl.errors import InputError, brief, place, unknown
from symudrl.formats import cassandra, documents
from symudrl.formats.examples import EXAMPLES
from symudrl.models.labels import entries, fields
from symudrl.models.mdp import MDP
from symudrl.models.pomdp import POMDP
from symudrl.models.task import Task
from symudrl.numbers.budget import metered

OPTIONAL = ("terminal", "parameters", "goals", "commands", "initial", "returns")
HIDDEN_OPTIONAL = ("parameters", "reward", "start", "step_rewards", "discount")


def load(model: str | os.PathLike[str]) -> Any:
    """A Task or a POMDP: built in, or from a TOML, JSON or Cassandra file."""
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            f"expected a file or the name of a built-in model, not {brief(repr(model))}"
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
        return from_document(documents.read(path))


def save(task: Task | POMDP, path: str | os.PathLike[str]) -> None:
    """Write a model as TOML or JSON, by the file's ending. `load` gives an equal one back."""
    if not isinstance(task, Task | POMDP):
        raise InputError(f"expected a model and then a file, not {brief(repr(task))}")
    suffix = documents.suffix_of(path)
    with place(str(path)):
        text = documents.render(to_document(task), suffix)
    documents.write_text(Path(path), text)


def from_document(document: Any) -> Task | POMDP:
    if any(str(key).strip().lower() == "observations" for key, _ in entries(document, "{ … }")):
        return POMDP(**fields(document, ["transitions", "observations"], HIDDEN_OPTIONAL))
    found = fields(document, ["horizon", "transitions"], OPTIONAL)
    terminal = found.get("terminal")
    mdp = MDP(found["transitions"], () if terminal is None else terminal, found.get("parameters"))
    parts = {key: found[key] for key in ("goals", "commands", "initial", "returns") if key in found}
    return Task(mdp, found["horizon"], **parts)


def _hidden_document(model: POMDP) -> dict[str, Any]:
    keys = (
        "discount",
        "observations",
        "parameters",
        "start",
        "reward",
        "transitions",
        "step_rewards",
    )
    document = {key: getattr(model, key) for key in keys} | {"observations": [*model.observations]}
    return _plain({k: v for k, v in document.items() if v or (k == "discount" and v is not None)})


def to_document(task: Task | POMDP) -> dict[str, Any]:
    if isinstance(task, POMDP):
        return _hidden_document(task)
    commands = [] if task.has_default_commands else task.commands.items()
    document = {
        "horizon": task.horizon,
        "returns": task.returns,
        "terminal": list(task.mdp.terminal),
        "parameters": task.parameters,
        "transitions": task.mdp.transitions,
        "goals": {state: goal for state, goal in task.goal_map.items() if state != goal},
        "commands": [command._asdict() | {"probability": p} for command, p in commands],
        "initial": task.initial.rules(),
    }
    return _plain({key: value for key, value in document.items() if value})


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value if isinstance(value, int) else str(value)


def read_initial(path: Path) -> Any:
    """The rules in a file that holds `initial` alone."""
    return fields(documents.read(path), ["initial"])["initial"]
