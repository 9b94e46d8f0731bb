"""A goal that is a set of states: listed, or picked by a predicate or a condition."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symudrl.errors import InputError, brief_repr, unknown
from symudrl.models.labels import Ended, Label, Labels, as_given, text_of
from symudrl.models.reading import members

if TYPE_CHECKING:
    from symudrl.models.conditions import Column

_CONDITION = re.compile(r'[<>=!&|"]|\b(and|or|not)[\s(]', re.IGNORECASE)


@dataclass(frozen=True)
class GoalSet:
    """States that an importer has picked, and what it calls them."""

    name: str
    states: tuple[Label, ...]


def is_one_state(goal: object, states: Labels) -> bool:
    """A list is never a label here, although it is spelled as a tuple is."""
    return isinstance(goal, Hashable) and goal in states


def chosen(goal: object, states: Labels, names: Mapping[str, Column] | None = None) -> set[int]:
    """The positions of the states that `goal` means. `names` may be used in a condition."""
    if isinstance(goal, GoalSet):
        return set(map(states.position, goal.states))
    if hasattr(goal, "tolist") and not is_one_state(goal, states):
        goal = goal.tolist()
    if is_one_state(goal, states) or isinstance(goal, str | tuple):
        inside = _named(goal, states, names or {})
    elif callable(goal):
        inside = {k for k, state in enumerate(states) if goal(as_given(state))}
    elif isinstance(goal, Iterable):
        inside = _listed(members(goal, "[14, 15]"), states, names or {})
    else:
        inside = {states.position(goal)}
    if not inside:
        raise InputError("no state is in it")
    copies = ((k, x.state) for k, x in enumerate(states) if isinstance(x, Ended))
    return inside | {k for k, x in copies if x in states and states.position(x) in inside}


def _listed(given: Sequence[object], states: Labels, names: Mapping[str, Column]) -> set[int]:
    """A mask of 0 and 1 must not pass for the states 0 and 1."""
    inside = {k for x in given for k in _named(x, states, names)}
    listed = [states.texts[states.position(x)] for x in given if x in states]
    advice = "list the states themselves, and no mask of 0 and 1"
    if len(set(listed)) < len(listed):
        raise InputError(f"a state is listed twice; {advice}")
    if set(listed) == {"0", "1"} and sum(not isinstance(x, Ended) for x in states) == 2:
        raise InputError(f"every state is in it; {advice}")
    return inside


def _named(given: object, states: Labels, names: Mapping[str, Column]) -> set[int]:
    if given in states:
        return {states.position(given)}
    if isinstance(given, tuple) and given and all(x in states for x in given):
        raise InputError(
            f"unknown state {brief_repr(given)}; a tuple is one label, so for a set of states "
            f"write {brief_repr(list(given))}"
        )
    if not isinstance(given, str):
        return {states.position(given)}
    from symudrl.models.conditions import Namesakes, satisfying

    if (text := text_of(given)) in names:
        if isinstance(column := names[text], Namesakes):
            raise column.ambiguity()
        if not all(isinstance(x, bool) for x in names[text]):
            raise InputError(f"{text} is a number; give a condition, such as {text}=1")
        return {k for k, holds in enumerate(names[text]) if holds}
    if _CONDITION.search(text):
        return satisfying(text, states, names)
    # Where labels hold commas, "2,7" is a state that does not exist, and no list.
    if "," in text and not any("," in label for label in states.texts):
        parts = filter(str.strip, text.strip("[]{}").split(","))
        return _listed([*parts], states, names)
    raise unknown("label", text, names) if names else unknown("state", text, states.texts)


def with_goal_set(
    goal: object, states: Labels, goal_map: Mapping[Label, Label]
) -> tuple[dict[Label, Label], Label]:
    """The goal map in which exactly these states share one goal, and that goal."""
    inside = chosen(goal, states)
    goals = [goal_map[state] for state in states]
    taken = {text_of(x) for k, x in enumerate(goals) if k not in inside}
    name: Label = goal.name if isinstance(goal, GoalSet) else "goal"
    shared = {text_of(goals[k]) for k in inside}
    if not isinstance(goal, GoalSet) and len(shared) == 1 and shared.isdisjoint(taken):
        name = goals[min(inside)]
    while text_of(name) in taken:
        name = f"({name})"
    return {state: name if k in inside else goals[k] for k, state in enumerate(states)}, name
