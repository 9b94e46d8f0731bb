"""A task: the command extension of an MDP (Štrupl et al., Definition 1)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from types import MappingProxyType

from flint import fmpq

from symudrl.errors import InputError, brief, brief_repr, place, unknown
from symudrl.models.commands import (
    ByCommand,
    Coordinates,
    Issued,
    Layers,
    Triple,
    Written,
    reachable,
    read_commands,
    starts_of,
    triples_of,
)
from symudrl.models.distributions import Validator, names_in, substituted
from symudrl.models.labels import ByLabel, Label, Labels, Returns, as_given, distinct
from symudrl.models.mdp import MDP, Frozen
from symudrl.models.policy import Policy
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.box import Box
from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.runtime.layout import html_card
from symudrl.runtime.plurals import counted


class DerivedGoals(ByLabel[Label]):
    """A goal map that a function or a transform gave. It says nothing of other states."""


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
        horizon: object,
        goals: object = None,
        commands: object = None,
        initial: object = None,
        returns: bool = False,
        changes: Iterable[str] = (),
    ) -> None:
        if not isinstance(mdp, MDP):
            raise InputError(f"expected an MDP, not {brief_repr(mdp)}")
        self.mdp, self.states, self.actions = mdp, mdp.states, mdp.actions
        self.horizon = to_count(horizon, "horizon", 1)
        if not isinstance(returns, bool):
            raise InputError(f"returns is true or false, not {brief_repr(returns)}")
        self.returns, self.changes = returns, tuple(changes)
        self._is_derived = callable(goals) or isinstance(goals, DerivedGoals)
        with place("goals"):
            image = self._image(goals)
            self.goals: Labels = (
                Returns(sorted({*map(to_rational, image)}))
                if returns
                else Labels("goal", distinct("goal", image))
            )
        self.goal_of = tuple(map(self.goals.position, image))
        available = mdp.available if mdp.has_own_actions else None
        self.coordinates = Coordinates(
            self.states, self.horizon, self.goals, self.actions, available
        )
        validator = Validator(mdp.parameters)
        with place("commands"):
            self._issued: Issued | None = None
            if commands is not None:
                self._issued = read_commands(commands, self.coordinates, validator)
            for triple in self.starts if commands is not None or mdp.frontier else ():
                self.require_built(triple)
        with place("initial"):
            self.initial = Policy(initial, self.coordinates, validator.box, self.occurring())
        self.parameters = self.initial.parameters
        self._freeze()

    def _image(self, goals: object) -> list[object]:
        if callable(goals):
            return [goals(as_given(state)) for state in self.states]
        given = self.states.by_position({} if goals is None else goals, '{ left = "win" }')
        if self._is_derived and len(given) < len(self.states):
            raise InputError(
                "they were derived for the old states, and there are new ones; give them again"
            )
        return [given.get(position, state) for position, state in enumerate(self.states)]

    def is_built(self, triple: Triple) -> bool:
        """Whether the command stays within the part of an environment that the MDP holds."""
        return triple[1] <= self.mdp.known_steps[triple[0]]

    def require_built(self, triple: Triple) -> None:
        """Raise `InputError` unless the command, by position, `is_built`."""
        if not self.is_built(triple):
            steps = self.mdp.known_steps[triple[0]]
            raise InputError(
                f"{self.coordinates.text(triple)} goes past what was built: returns are known for "
                f"{counted(int(steps), 'step')} from that state. Build the task with "
                "a longer horizon"
            )

    @cached_property
    def starts(self) -> Mapping[Triple, RationalFunction]:
        """μ̄, by position."""
        if self._issued is not None:
            return MappingProxyType(starts_of(self._issued, self.horizon))
        triples = list(self.coordinates.triples())
        share = RationalFunction.constant(fmpq(1, len(triples)))
        return MappingProxyType(dict.fromkeys(triples, share))

    @property
    def commands(self) -> ByCommand[RationalFunction]:
        """μ̄, by label."""
        return ByCommand((self.coordinates.command(x), p) for x, p in self.starts.items())

    @property
    def written_commands(self) -> dict[Written, RationalFunction] | None:
        """μ̄ as it was given, with horizons that may follow N; None for the default."""
        if self._issued is None:
            return None
        states, goals = self.states.texts, self.goals.texts
        return {(states[s], h, goals[g]): p for (s, h, g), p in self._issued.items()}

    @property
    def goal_map(self) -> dict[Label, Label]:
        """ρ, by label."""
        kind = DerivedGoals if self._is_derived else ByLabel[Label]
        return kind(zip(self.states, map(self.goals.__getitem__, self.goal_of)))

    @cached_property
    def layers(self) -> Layers:
        """The commands that can occur."""
        return reachable(self.starts, self.mdp.successors.__getitem__)

    def occurring(self) -> Iterator[Triple]:
        """The commands that can occur, by position."""
        yield from triples_of(self.layers)

    @cached_property
    def names(self) -> frozenset[str]:
        """The parameters that occur in the kernel or the initial commands."""
        return self.mdp.names | names_in([self._issued or {}])

    def replace(self, **parts: object) -> Task:
        """A task with another `mdp`, `horizon`, `goals`, `commands` or `initial`."""
        horizon = to_count(parts.get("horizon", self.horizon), "horizon", 1)
        longest = (
            max(h for _, h, _ in self.starts) if self.returns and "commands" not in parts else 0
        )
        if self.returns and not longest <= horizon <= self.horizon:
            raise InputError(
                f"the returns and their targets are for N = {self.horizon}; build the task again "
                "with the other horizon"
            )
        current = {
            "mdp": self.mdp,
            "horizon": self.horizon,
            "goals": self.goal_map,
            "commands": self.written_commands,
            "initial": None if "initial" in parts else self.initial.given(),
            "returns": self.returns,
            "changes": self.changes,
        }
        for key in parts.keys() - current.keys():
            raise unknown("part of a task", key, current)
        return Task(**current | parts)  # type: ignore[arg-type]

    def starting_from(self, policy: Policy, box: Box) -> Task:
        """The task with this π_0, and with a recursion's ranges for the parameters."""
        if policy is self.initial and box == self.parameters:
            return self
        return self.replace(mdp=self.mdp.with_parameters(box), initial=policy.rules())

    def substitute(self, values: Given = None, /, **named: object) -> Task:
        """The task with these parameters fixed."""
        fixed, written = assignment(self.parameters, values, named), self.written_commands
        return self.replace(
            mdp=self.mdp.with_parameters(self.parameters).substitute(fixed),
            commands=written and substituted(written, fixed),
            initial=self.initial.substituted(fixed),
        )

    def _arguments(self) -> tuple[object, ...]:
        parts = self.goal_map, self.written_commands, self.initial.rules()
        return self.mdp, self.horizon, *parts, self.returns, self.changes

    def _identity(self) -> tuple[object, ...]:
        parts = self.goal_of, self.returns, self.parameters, self.initial.rules()
        return self.coordinates, self.mdp.kernel, *parts

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Task) and self._identity() == other._identity()):
            return False
        return self._issued is other._issued or self.starts == other.starts

    def __hash__(self) -> int:
        return hash((self.states.texts, self.horizon))

    def __repr__(self) -> str:
        box = f", {self.parameters}" if self.parameters else ""
        longest = max(h for _, h, _ in self.starts) if self._issued else self.horizon
        shorter = f" (no command is longer than {longest})" if longest < self.horizon else ""
        return (
            f"<Task: {len(self.states)} states, {len(self.actions)} actions, "
            f"{len(self.goals)} {self.goals.kind}s, horizon {self.horizon}{shorter}{box}>"
        )

    def _repr_html_(self) -> str:
        labels = {"States": self.states, "Actions": self.actions, "Goals": self.goals}
        fields = {f"{k} ({len(x):,})": brief(", ".join(x.texts)) for k, x in labels.items()}
        ranges = self.parameters or ""
        return html_card("Task", {**fields, "Horizon": self.horizon, "Parameters": ranges})


def require_task(task: object) -> Task:
    if not isinstance(task, Task):
        raise InputError(
            f"expected a Task, as from load(…) or from_cassandra(…), not {brief_repr(task)}"
        )
    return task
