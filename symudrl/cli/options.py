"""Turn the options that several commands share into recursions and quantities."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from symudrl.cli.arguments import RECURSION_OPTIONS, assignments, ranges
from symudrl.cli.importing import LoadedTask, is_file, policy_of, print_notes, quietly
from symudrl.errors import InputError
from symudrl.formats.documents import SUFFIXES, require_writable
from symudrl.models.reading import one_or_many
from symudrl.models.task import Task
from symudrl.numbers.box import Box
from symudrl.numbers.parsing import to_count
from symudrl.queries.quantity import Quantity, kernel_distance
from symudrl.queries.recursion import Recursion
from symudrl.queries.tables import AXES, QuantityTable

WITHOUT_N = ("optimal-objective", "optimal-value", "optimal-action-value", "distance")
WITH_ACTION = ("policy", "action-value", "numerator", "optimal-action-value")
WITH_BASE = ("optimal-mass", "distance")


def recursion(options: Namespace, loaded: LoadedTask, takes_coordinates: bool = False) -> Recursion:
    task, initial = loaded.task, policy_of(options.initial)
    for name in () if takes_coordinates or loaded.is_imported else ("horizon", "goal"):
        if getattr(options, name) is not None:
            raise InputError(f"--{name} is for imported models; this one has its own commands")
    declared = ranges(options.declare, "--declare")
    if options.data is not None:
        box = task.parameters & Box(declared)
        return _fine_tuning(options, task.starting_from(task.initial, box))
    arguments = {name: getattr(options, name) for name in RECURSION_OPTIONS}
    try:
        return Recursion(task, initial=initial, parameters=declared, **arguments)
    except InputError as error:
        if error.places[:1] == ["initial"] and is_file(options.initial):
            error.places.insert(0, options.initial)
        raise


def _fine_tuning(options: Namespace, task: Task) -> Recursion:
    """Start the recursion from the policy that is fitted to --data."""
    from symudrl.datasets.offline import offline

    given = vars(options)
    if given.get("of") == "optimal-return":
        raise InputError("--data does not apply to the optimal-return")
    if to_count(given.get("seeds", 0), "the number of seeds"):
        raise InputError("--seeds and --data both give pi_0; choose one")
    for name in ("save", "out", "certificate") if options.command != "export" else ["file"]:
        require_distinct_files([options.data], [given.get(name)])
    online = {name: given[name] for name in ("epsilon", "buffer")}
    training = {name: given[name] for name in RECURSION_OPTIONS if name not in online}
    # Without the flag, the task decides.
    training["return_to_go"] = options.return_to_go or None
    with quietly():
        trained = offline(task, data=Path(options.data), **training)
    print_notes(trained.task.changes[len(task.changes) :])
    if options.command == "export" and Path(options.file).suffix.lower() in SUFFIXES:
        # A model file holds the fitted policy, and the other options only said how to fit it.
        return Recursion(trained.task, **online)
    return trained.run.on(trained.task, **online)


def settings(options: Namespace, loaded: LoadedTask, run: Recursion) -> dict[str, str]:
    """Return the settings that every answer echoes."""
    is_shaped = loaded.is_imported or getattr(options, "of", None) == "optimal-return"
    shaping = ["horizon", "goal", "returns", "discount"] if is_shaped else []
    shaping += ["start", "reward", "noise", "context", "data"]
    given = ((x, getattr(options, x)) for x in shaping if getattr(options, x) is not None)
    shape = [f"--{x} {value}" for x, values in given for value in one_or_many(values)]
    shape += [f"--env {x}" for x in options.env]
    initial = {"initial": options.initial} if is_file(options.initial) else {}
    if options.data is not None:
        initial = {"initial": "fitted to the data"}
    return {"model": " ".join([options.model, *shape])} | run.settings() | initial


def changes(run: Recursion) -> dict[str, list[str]]:
    """Return the JSON that lists what an importer changed."""
    return {"changes": [*run.task.changes]} if run.task.changes else {}


def quantity_of(
    options: Namespace, loaded: LoadedTask, run: Recursion, n: object
) -> Quantity | QuantityTable:
    if (name := options.of) == "optimal-return":
        for option in "state", "goal", "action", "returns", "base":
            if getattr(options, option):
                raise InputError(f"--{option} does not apply to the optimal-return")
        assert loaded.return_problem is not None
        return loaded.return_problem.answer(run)
    axes: Sequence[str] = AXES if name in WITH_ACTION else AXES[:3]
    if name.endswith(("objective", "distance")):
        axes = ()
    elif name == "expected-return":
        axes = ("goal",)
    shaping = []
    if loaded.is_imported:
        shaping = ["horizon", "goal"] if options.returns is None else ["horizon"]
    for axis in AXES:
        if getattr(options, axis) is not None and axis not in (*axes, *shaping):
            raise InputError(f"--{axis} does not apply to the {name}; choose a quantity with --of")
    if options.base and name not in WITH_BASE:
        raise InputError(f"--base applies to {' and '.join(WITH_BASE)}; did you mean --set?")
    if n is None and name not in WITHOUT_N:
        raise InputError("say which iterate with -n; 0 is the initial policy")
    base = assignments(options.base)
    if name == "distance":
        if not base:
            raise InputError("the distance needs a base point, as in --base alpha=0")
        return kernel_distance(run.task, run.task.substitute(base))
    given = dict(vars(options))
    is_goal_set = loaded.is_imported and options.returns is None and options.discount is None
    if is_goal_set and options.goal is not None:
        # A set of states is known by the one goal that was made of it.
        given["goal"] = run.task.goals[next(iter(run.task.starts))[2]]
    elif isinstance(options.goal, list):
        raise InputError("--goal is given twice; leave it out for a table over the goals")
    arguments = ([] if name in WITHOUT_N else [n]) + [given[axis] for axis in axes]
    named = {"base": base} if name in WITH_BASE else {}
    asked: Quantity | QuantityTable = getattr(run, name.replace("-", "_"))(*arguments, **named)
    return asked


def require_distinct_files(inputs: Iterable[str | None], outputs: Iterable[str | None]) -> None:
    """Refuse an output that cannot be written, or would replace an input or another output."""
    taken = {Path(name).resolve() for name in inputs if name}
    for name in filter(None, outputs):
        if (path := Path(name).resolve()) in taken:
            raise InputError(f"{name} is used for something else here; name another file")
        if not path.parent.is_dir():
            raise InputError(f"{name}: there is no such folder")
        require_writable(path)
        taken.add(path)
