"""A task: the command extension of an MDP (Štrupl et al., Definition 1)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

from flint import fmpq

from symudrl.errors import InputError, brief, place, unknown
from symudrl.models.commands import Command, Coordinates, Layers, Triple, reachable, triples_of
from symudrl.models.distributions import Validator, names_in, substituted
from symudrl.models.frozen import Frozen
from symudrl.models.labels import Label, Labels, Returns, fields, members, text_of
from symudrl.models.mdp import MDP
from symudrl.models.policy import Policy
from symudrl.numbers.assignments import assignment
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_count, to_rational


class Task(Frozen):
    """An MDP with a maximal horizon N, a goal map ρ, initial commands μ̄ and a first policy π_0.

    `goals` is a table or a function of the state; a state that it leaves out is its own goal.
    `commands` maps (state, horizon, goal) to a probability, or lists commands that are equally
    likely; by default all are. `initial` is as for `Recursion`. `returns` says that each state's
    goal is the reward collected so far. `changes` lists what an importer did.
    """

    def __init__(
        self,
        mdp: MDP,
        horizon: Any,
        goals: Any = None,
        commands: Any = None,
        initial: Any = None,
        returns: bool = False,
        changes: Iterable[str] = (),
    ) -> None:
        if not isinstance(mdp, MDP):
            raise InputError(f"expected an MDP, not {brief(repr(mdp))}")
        self.mdp, self.states, self.actions = mdp, mdp.states, mdp.actions
        self.horizon = to_count(horizon, "horizon", 1)
        if not isinstance(returns, bool):
            raise InputError(f"returns is true or false, not {brief(repr(returns))}")
        self.returns, self.changes = returns, tuple(changes)
        with place("goals"):
            image = self._goal_texts(goals)
            self.goals: Labels = (
                Returns(sorted({*map(to_rational, image)}))
                if returns
                else Labels("goal", dict.fromkeys(image))
            )
        self.goal_of = tuple(map(self.goals.position, image))
        self.coordinates = Coordinates(self.states, self.horizon, self.goals, self.actions)
        validator = Validator(mdp.parameters)
        with place("commands"):
            self._starts = None if commands is None else self._distribution(commands, validator)
        with place("initial"):
            self.initial = Policy(initial, self.coordinates, validator.box, self.occurring())
        self.parameters = self.initial.parameters
        self._freeze()

    def _goal_texts(self, goals: Any) -> list[str]:
        if callable(goals):
            return [text_of(goals(state)) for state in self.states]
        given = self.states.by_position({} if goals is None else goals, '{ left = "win" }')
        return [text_of(given.get(position, state)) for position, state in enumerate(self.states)]

    def _distribution(self, given: Any, validator: Validator) -> Mapping[Triple, RationalFunction]:
        if isinstance(given, Mapping) and all(isinstance(key, tuple) for key in given):
            listed: list[Any] = [(*key, value) for key, value in given.items()]
        else:
            listed = members(given, "[{ state = 0, horizon = 1, goal = 0 }], or [[commands]]")
        table: dict[Triple, Any] = {}
        for number, item in enumerate(listed, 1):
            with place(f"command {number}"):
                if isinstance(item, Mapping):
                    found = fields(item, Command._fields, ["probability"])
                    item = [*map(found.get, Command._fields), found.get("probability")]
                weighted = isinstance(item, tuple | list) and len(item) == 4
                triple = self.coordinates.triple(item[:3] if weighted else item)
                if triple in table:
                    raise InputError(f"{self.coordinates.text(triple)} is listed twice")
                table[triple] = item[3] if weighted else None
        if not table:
            raise InputError("there is no command; leave the key out to have them all")
        if all(value is None for value in table.values()):
            table = dict.fromkeys(table, RationalFunction.constant(fmpq(1, len(table))))
        for number, value in enumerate(table.values(), 1):
            if value is None:
                raise InputError(f"command {number} has no probability; give all of them, or none")
        return MappingProxyType(validator.distribution(table, self.coordinates.text))

    @cached_property
    def starts(self) -> Mapping[Triple, RationalFunction]:
        """μ̄, by position."""
        if self._starts is not None:
            return self._starts
        triples = list(self.coordinates.triples())
        share = RationalFunction.constant(fmpq(1, len(triples)))
        return MappingProxyType(dict.fromkeys(triples, share))

    @property
    def commands(self) -> dict[Command, RationalFunction]:
        """μ̄, by label."""
        return {self.coordinates.command(triple): p for triple, p in self.starts.items()}

    @property
    def has_default_commands(self) -> bool:
        return self._starts is None

    @property
    def goal_map(self) -> dict[Label, Label]:
        """ρ, by label."""
        return {state: self.goals[goal] for state, goal in zip(self.states, self.goal_of)}

    @cached_property
    def layers(self) -> Layers:
        """The commands that can occur."""
        return reachable(self.starts, self.mdp.successors.__getitem__)

    def occurring(self) -> Iterator[Triple]:
        yield from triples_of(self.layers)

    @cached_property
    def names(self) -> frozenset[str]:
        """The parameters that occur in the kernel or the initial commands."""
        return self.mdp.names | names_in([self._starts or {}])

    def replace(self, **parts: Any) -> Task:
        """A task with another `mdp`, `horizon`, `goals`, `commands` or `initial`."""
        if self.returns and to_count(parts.get("horizon", 1), "horizon", 1) > self.horizon:
            raise InputError(
                f"returns were accumulated for {self.horizon} steps; build the task again with "
                "the longer horizon"
            )
        own = {
            "mdp": self.mdp,
            "horizon": self.horizon,
            "goals": self.goal_map,
            "commands": None if self._starts is None else self.commands,
            "initial": self.initial.given(),
            "returns": self.returns,
            "changes": self.changes,
        }
        for key in parts.keys() - own.keys():
            raise unknown("part of a task", key, own)
        return Task(**own | parts)

    def starting_from(self, policy: Policy, box: Box) -> Task:
        """The task with this π_0, and with a recursion's ranges for the parameters."""
        if policy is self.initial and box == self.parameters:
            return self
        return self.replace(mdp=self.mdp.with_parameters(box), initial=policy.rules())

    def substitute(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Task:
        """The task with these parameters fixed."""
        fixed = assignment(self.parameters, values, named)
        mdp = self.mdp.with_parameters(self.parameters).substitute(fixed)
        commands = None if self._starts is None else substituted(self.commands, fixed)
        initial = self.initial.rebuilt(lambda row: substituted(row, fixed))
        return self.replace(mdp=mdp, commands=commands, initial=initial)

    def _arguments(self) -> tuple[Any, ...]:
        commands = None if self._starts is None else self.commands
        parts = self.goal_map, commands, self.initial.rules(), self.returns, self.changes
        return self.mdp, self.horizon, *parts

    def _identity(self) -> tuple[Any, ...]:
        parts = self.goal_of, self.returns, self.parameters, self.initial.rules()
        return self.coordinates, self.mdp.transitions, *parts

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Task) and self._identity() == other._identity()):
            return False
        return self._starts is other._starts or self.starts == other.starts

    def __hash__(self) -> int:
        return hash(self.coordinates)

    def __repr__(self) -> str:
        box = f", {self.parameters}" if self.parameters else ""
        return (
            f"<Task: {len(self.states)} states, {len(self.actions)} actions, "
            f"{len(self.goals)} {self.goals.kind}s, horizon {self.horizon}{box}>"
        )


def require_task(task: Any) -> Task:
    if not isinstance(task, Task):
        raise InputError(
            f"expected a Task, as from load(…) or from_cassandra(…), not {brief(repr(task))}"
        )
    return task
