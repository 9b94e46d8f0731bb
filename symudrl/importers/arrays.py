"""Kernels and rewards as arrays whose axes are named, in memory or in NumPy's files."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import SupportsIndex, TypedDict, Unpack, overload

from symudrl.errors import InputError, place, unknown
from symudrl.formats.repairs import Repairs
from symudrl.importers.environments import Commands, Outcomes, environment_of, finished, listing
from symudrl.importers.tensors import Subscript, has_axes, tensor
from symudrl.models.environment import Environment
from symudrl.models.labels import Label, Labels
from symudrl.models.reading import fields, members
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given
from symudrl.runtime.budget import require_within
from symudrl.runtime.reading import MOST_ARRAY_BYTES, archived_arrays, opened

AXES = ("state", "action", "next")
SUFFIXES = (".npy", ".npz")
MOST_TRANSITIONS = 2_000_000


class ArrayOptions(TypedDict, total=False):
    """The arguments of `from_arrays` that describe the environment."""

    start: object
    rewards: object
    reward_axes: object
    terminal: object
    states: object
    actions: object
    available: object
    parameters: Given


class ArrayTask(ArrayOptions, Commands, total=False):
    """The arguments of `from_arrays` that make a task."""


@overload
def from_arrays(
    transitions: object, *, axes: object, horizon: None = None, **named: Unpack[ArrayOptions]
) -> Environment: ...
@overload
def from_arrays(
    transitions: object, *, axes: object, horizon: SupportsIndex | str, **named: Unpack[ArrayTask]
) -> Task: ...
def from_arrays(
    transitions: object,
    *,
    axes: object,
    horizon: object = None,
    start: object = None,
    rewards: object = None,
    reward_axes: object = None,
    terminal: object = (),
    states: object = None,
    actions: object = None,
    available: object = None,
    parameters: Given = None,
    **commands: Unpack[Commands],
) -> Task | Environment:
    """Return the task of a kernel whose `axes` are "state", "action" and "next", in some order.

    `reward_axes` names those of `rewards`, which may be fewer. `start` is a state, a vector or a
    table. `states` and `actions` give labels in place of indices. `available[state][action]` is
    true if the state has the action; the rows of the others are not read. `goal`, `returns` or
    `discount` is as for `Environment.task`. `terminal` lists states. It and `goal` may be masks.
    Without a horizon, it gives the `Environment`.

    >>> kernel = [[[1, 0], [0.5, 0.5]], [[0, 1], [0, 0]]]
    >>> mask = [[True, True], [True, False]]
    >>> axes = "state action next"
    >>> task = from_arrays(kernel, axes=axes, horizon=2, start=0, goal=1, available=mask)
    >>> Recursion(task).optimal_objective().at()
    3/4
    """
    with place("transitions"):
        kernel = _Arranged(transitions, axes)
        if len(kernel.sizes) < 3 or kernel.sizes["state"] != kernel.sizes["next"]:
            raise InputError(
                "the axes are state, action and next, and the two for states are alike"
            )
    with place("rewards"):
        if (rewards is None) != (reward_axes is None):
            raise InputError("rewards and reward_axes go together")
        paid = _Arranged(0, ()) if rewards is None else _Arranged(rewards, reward_axes)
        for name, size in paid.sizes.items():
            if size != kernel.sizes[name]:
                raise InputError(f"the axis {name} has {size} entries, not {kernel.sizes[name]}")
    require_within(kernel.entries.nonzeros, MOST_TRANSITIONS, "transitions")
    require_within(kernel.sizes["state"] * kernel.sizes["action"], MOST_TRANSITIONS, "rows")
    states = _labels("state", states, kernel.sizes["state"])
    actions = _labels("action", actions, kernel.sizes["action"])
    repairs = Repairs()
    with place("terminal"):
        ends = _terminal(terminal, states)
    with place("available"):
        offered = _available(available, len(states), len(actions))
    outcomes: Outcomes = {
        x: {actions[a]: [] for a in offered[s]} for s, x in enumerate(states) if s not in ends
    }
    moving: dict[object, None] = {}
    for s, a, t in kernel.support():
        if a not in offered[s]:
            continue
        if s not in ends:
            outcomes[states[s]][actions[a]].append((kernel[s, a, t], states[t], paid[s, a, t]))
        elif t != s or paid[s, a, t] != 0:
            moving[states[s]] = None
    if moving:
        repairs.note(f"episodes end in {listing(moving)}, made absorbing and free of reward")
    with place("start"):
        begin = _start(start, states, list(outcomes), repairs)
    absorbing = [states[k] for k in sorted(ends)]
    environment = environment_of(repairs, outcomes, begin, absorbing, parameters, actions=actions)
    if (marked := _marked(commands.get("goal"), len(states))) is not None:
        commands["goal"] = [states[k] for k in marked]
    return finished(environment, horizon, commands)


def _axis_names(axes: object) -> list[str]:
    words = re.findall(r"[^\s,]+", axes) if isinstance(axes, str) else members(axes, str(AXES))
    names = [re.sub(r"^next[-_ ]?state$", "next", str(word).strip().lower()) for word in words]
    for name in names:
        if name not in AXES:
            raise unknown("axis", name, AXES)
    if len(set(names)) < len(names):
        raise InputError("an axis is named twice; that of the state entered is next")
    return names


class _Arranged:
    """An array that is indexed in the order of AXES, and is constant along those that it lacks."""

    def __init__(self, given: object, axes: object) -> None:
        names, self.entries = _axis_names(axes), tensor(given)
        if len(shape := self.entries.shape) != len(names) or 0 in shape:
            raise InputError(f"an array of shape {shape} does not have the axes {listing(names)}")
        self.sizes, self._order = dict(zip(names, shape)), [*map(AXES.index, names)]

    def support(self) -> list[Subscript]:
        return sorted(map(itemgetter(*map(self._order.index, range(3))), self.entries.support()))

    def __getitem__(self, index: Subscript) -> object:
        return self.entries.entry(tuple(index[k] for k in self._order))


def _labels(kind: str, given: object, count: int) -> Labels:
    labels = Labels(kind, range(count) if given is None else members(given, '["a", "b"]'))
    if len(labels) != count:
        raise InputError(f"there are {len(labels)} labels for {count} {kind}s")
    return labels


def _available(given: object, states: int, actions: int) -> Sequence[Sequence[int]]:
    if given is None:
        return [range(actions)] * states
    rows = members(given.tolist() if hasattr(given, "tolist") else given, "[[True, False], …]")
    mask = [members(row, "[True, False]") for row in rows]
    if [*map(len, mask)] != [actions] * states or any(x not in (0, 1) for row in mask for x in row):
        raise InputError(f"expected {states} rows of {actions} truth values, by state and action")
    return [[action for action, has in enumerate(row) if has] for row in mask]


def _marked(given: object, count: int) -> list[int] | None:
    """Return where a mask of truth values is true, or None if this is no such mask."""
    mask = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(mask, list) or len(mask) != count:
        return None
    if not all(isinstance(x, bool) or getattr(x, "dtype", None) == "bool" for x in mask):
        return None
    return [k for k, is_marked in enumerate(mask) if is_marked]


def _terminal(given: object, states: Labels) -> set[int]:
    listed = members(given.tolist() if hasattr(given, "tolist") else given, "[3, 5]")
    if (marked := _marked(listed, len(states))) is not None:
        return set(marked)
    positions = set(map(states.position, listed))
    if len(positions) < len(listed):
        raise InputError("a state is listed twice; give states, or a mask of True and False")
    return positions


def _start(
    given: object, states: Labels, moving: Sequence[Label], repairs: Repairs
) -> Mapping[Label, object]:
    if given is None:
        repairs.note("no start is given, so it is uniform over the states that are not terminal")
        return dict.fromkeys(moving, f"1/{len(moving)}")
    # SciPy has a sparse format that is a dictionary too.
    if isinstance(given, Mapping) and not has_axes(given):
        return dict(given)
    # A tuple is a label, such as a cell of a grid, wherever there is such a state.
    if not has_axes(given) or (isinstance(given, tuple) and given in states):
        return {states[states.position(given)]: 1}
    vector = tensor(given)
    # A sparse matrix holds a vector as one row or one column.
    if vector.shape not in [(n := len(states),), (1, n), (n, 1)]:
        raise InputError(f"expected {n} probabilities, not {' by '.join(map(str, vector.shape))}")
    return {states[sum(index)]: vector.entry(index) for index in sorted(vector.support())}


def read_arrays(path: Path) -> dict[str, object]:
    """Return the arguments of `from_arrays` that a file holds. Nothing is unpickled."""
    import numpy as np

    if zipfile.is_zipfile(path):
        with archived_arrays(path) as archive:
            optional = ["rewards", "start", "terminal", "available"]
            return fields(dict(archive), ["transitions"], optional)
    with opened(path):
        require_within(path.stat().st_size, MOST_ARRAY_BYTES, "bytes")
        return {"transitions": np.load(path, mmap_mode="r", allow_pickle=False)}
