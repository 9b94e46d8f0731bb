"""A finite POMDP with the joint kernel T(s', o | s, a) (Kosoy, "Reinforcement learning with
imperceptible rewards")."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from symudrl.errors import InputError, brief, place
from symudrl.models.distributions import Validator, names_in, substituted
from symudrl.models.labels import ByLabel, Label, Names, distinct, text_of
from symudrl.models.mdp import MDP, Frozen
from symudrl.models.reading import entries
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO, RationalFunction
from symudrl.numbers.parsing import to_function, to_rational
from symudrl.numbers.signs import require_pole_free

# (next state, observation) to its probability.
ObservedSteps = Mapping[tuple[int, int], RationalFunction]
# By state, action, next state and observation.
Joint = dict[Label, dict[Label, dict[Label, dict[Label, RationalFunction]]]]
_JOINT = '{ next = { observation = "1/2" } }'


class POMDP(Frozen):
    """A finite partially observable MDP.

    With a list of `observations`, `transitions[state][action][next][observation]` is a joint
    probability. With a table, `transitions` is an MDP's, and `observations[next][action]` is the
    law of the observation on arriving.

    `reward` is on states, and 0 where it is left out. `start` is a state or a belief.
    `step_rewards[state][action][next][observation]` and `discount` are kept for imported models.
    """

    def __init__(
        self,
        transitions: object,
        observations: object,
        reward: object = None,
        start: object = None,
        parameters: object = None,
        step_rewards: object = None,
        discount: object = None,
        changes: Iterable[str] = (),
    ) -> None:
        if isinstance(observations, Mapping):
            transitions, observations, parameters = _joined(transitions, observations, parameters)
        with place("parameters"):
            self._validator = Validator(Box(parameters))
        with place("observations"):
            self.observations = Names.of("observation", observations, '["left", "right"]')
        with place("transitions"):
            tables = list(entries(transitions, f"{{ state = {{ action = {_JOINT} }} }}"))
            self.states = Names("state", (state for state, _ in tables))
            first = entries(tables[0][1], f"{{ action = {_JOINT} }}") if tables else ()
            self.actions = Names("action", (action for action, _ in first))
            if not self.actions:
                raise InputError("there must be a state and an action")
        self.kernel = tuple(
            self._rows(state, table) for state, (_, table) in zip(self.states.texts, tables)
        )
        with place("start"):
            self._start = None if start is None else MappingProxyType(self.belief(start))
        with place("reward"):
            self._reward = None if reward is None else tuple(self.state_values(reward))
        with place("step_rewards"):
            self._steps = self._step_values(step_rewards or {})
        with place("discount"):
            self.discount = None if discount is None else to_rational(discount)
        self.parameters, self.changes = self._validator.box, tuple(changes)
        self._validator.close()
        self._freeze()

    def _outcomes(self, table: object) -> dict[tuple[int, int], object]:
        outcomes = {}
        for target, law in self.states.by_position(table, _JOINT).items():
            with place(brief(self.states[target])):
                for seen, value in self.observations.by_position(law, "{ seen = 1 }").items():
                    outcomes[target, seen] = value
        return outcomes

    def _rows(self, state: str, table: object) -> tuple[ObservedSteps, ...]:
        def name(outcome: tuple[int, int]) -> str:
            return f"{brief(self.states[outcome[0]])}.{brief(self.observations[outcome[1]])}"

        with place(f"transitions.{brief(state)}"):
            by_action = self.actions.for_each(table, f"{{ action = {_JOINT} }}")
        rows = []
        for action, row in zip(self.actions, by_action):
            with place(f"transitions.{brief(state)}.{brief(action)}"):
                rows.append(
                    MappingProxyType(self._validator.distribution(self._outcomes(row), name))
                )
        return tuple(rows)

    def _step_values(self, table: object) -> dict[tuple[int, int, int, int], RationalFunction]:
        rewards = {}
        for state, rows in self.states.by_position(table, "{ state = { action = … } }").items():
            for action, row in self.actions.by_position(rows, f"{{ action = {_JOINT} }}").items():
                for outcome, value in self._outcomes(row).items():
                    if not (number := self._number(value)).is_zero():
                        rewards[state, action, *outcome] = number
        return rewards

    def _number(self, value: object) -> RationalFunction:
        function = to_function(value)
        if function.names:
            self._validator.box.require_declared(function)
            require_pole_free(function, self._validator.box)
        return function

    def belief(self, given: object) -> dict[int, RationalFunction]:
        """By position, from a state or from a table of states and probabilities."""
        if not isinstance(given, Mapping):
            return {self.states.position(given): ONE}
        table = self.states.by_position(given, '{ left = "1/2", right = "1/2" }')
        return self._validator.distribution(table, lambda state: brief(self.states[state]))

    def state_values(self, given: object) -> list[RationalFunction]:
        """By position, from a list, or from a table in which a state that is left out gets 0."""
        if not isinstance(given, Mapping | str) and isinstance(given, Collection):
            if len(given) != len(self.states):
                raise InputError(f"expected {len(self.states)} numbers, not {len(given)}")
            given = dict(zip(self.states, given))
        values = [ZERO] * len(self.states)
        for state, value in self.states.by_position(given, "{ left = 1 }").items():
            with place(brief(self.states[state])):
                values[state] = self._number(value)
        return values

    def _nested(self, flat: Iterable[tuple[Sequence[int], RationalFunction]]) -> Joint:
        nested: Joint = {}
        for (state, action, target, seen), value in flat:
            row = nested.setdefault(self.states[state], {}).setdefault(self.actions[action], {})
            row.setdefault(self.states[target], ByLabel())[self.observations[seen]] = value
        return nested

    def steps(self) -> Iterable[tuple[tuple[int, int, int, int], RationalFunction]]:
        """Each (state, action, next state, observation) by position, with its probability."""
        for state, rows in enumerate(self.kernel):
            for action, row in enumerate(rows):
                yield from (((state, action, *outcome), p) for outcome, p in row.items())

    def step_reward(self, step: tuple[int, int, int, int]) -> RationalFunction:
        """The reward of a (state, action, next state, observation), by position."""
        return self._steps.get(step, ZERO)

    @property
    def transitions(self) -> Joint:
        """A copy of the joint kernel by label."""
        return self._nested(self.steps())

    @property
    def step_rewards(self) -> Joint:
        """A copy of the rewards on steps by label, without the zeros."""
        return self._nested(self._steps.items())

    @property
    def reward(self) -> ByLabel[RationalFunction] | None:
        """The reward of each state, or None if the model has none."""
        return None if self._reward is None else ByLabel(zip(self.states, self._reward))

    @property
    def start(self) -> ByLabel[RationalFunction] | None:
        """The initial belief, or None if the model has none."""
        if self._start is None:
            return None
        return ByLabel((self.states[s], p) for s, p in self._start.items())

    @cached_property
    def names(self) -> frozenset[str]:
        """The parameters that occur in the kernel."""
        return names_in(row for rows in self.kernel for row in rows)

    def substitute(self, values: Given = None, /, **named: object) -> POMDP:
        """The POMDP with these parameters fixed."""
        fixed = assignment(self.parameters, values, named)
        if not fixed:
            return self
        kernel = self._as_given(self._nested(substituted(dict(self.steps()), fixed).items()))
        reward, start = (x and substituted(x, fixed) for x in (self.reward, self.start))
        steps = self._nested(substituted(self._steps, fixed).items())
        box = self.parameters.without(fixed)
        return POMDP(
            kernel, self.observations, reward, start, box, steps, self.discount, self.changes
        )

    @staticmethod
    def observed(mdp: MDP) -> POMDP:
        """The POMDP whose observation is the next state."""
        if mdp.has_own_actions:
            raise InputError("a POMDP has every action in every state, and this MDP does not")
        if mdp.frontier:
            raise InputError("the MDP holds returns for a few steps only, and a POMDP has no end")
        table = {
            state: {
                action: {mdp.states[t]: {mdp.states[t]: p} for t, p in row.items()}
                for action, row in zip(mdp.actions, rows)
            }
            for state, rows in zip(mdp.states, mdp.kernel)
        }
        return POMDP(table, mdp.states, parameters=mdp.parameters)

    def _as_given(self, kernel: object) -> dict[Label, object]:
        """The kernel with the user's own states and actions in place of their texts."""
        return {
            state: dict(zip(self.actions.objects, self.actions.for_each(rows, "")))
            for state, rows in zip(self.states.objects, self.states.for_each(kernel, ""))
        }

    def _arguments(self) -> tuple[object, ...]:
        kernel = self._as_given(self.transitions)
        return kernel, *self._settings(), self.changes

    def _settings(self) -> tuple[object, ...]:
        given = self.observations, self.reward, self.start, self.parameters
        return *given, self.step_rewards, self.discount

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, POMDP):
            return False
        mine, theirs = ((x.states, x.actions, x.kernel, *x._settings()) for x in (self, other))
        return mine == theirs

    def __hash__(self) -> int:
        return hash((self.states.texts, self.actions.texts, self.observations.texts))

    def __repr__(self) -> str:
        box = f", {self.parameters}" if self.parameters else ""
        sizes = len(self.states), len(self.actions), len(self.observations)
        return "<POMDP: {} states, {} actions, {} observations{}>".format(*sizes, box)


def _joined(
    transitions: object, sensor: object, parameters: object
) -> tuple[Joint, list[Label], Box]:
    """The joint kernel of an MDP and a law of observations."""
    mdp = MDP(transitions, (), parameters)
    for state, rows in mdp.transitions.items():
        with place(f"transitions.{brief(text_of(state))}"):
            mdp.actions.for_each(rows, "")
    validator, seen = Validator(mdp.parameters), dict[Label, None]()
    laws: dict[tuple[Label, Label], dict[Label, RationalFunction]] = {}
    with place("observations"):
        by_state = mdp.states.for_each(sensor, "{ state = { action = { seen = 1 } } }")
    for state, table in zip(mdp.states, by_state):
        with place(f"observations.{brief(state)}"):
            by_action = mdp.actions.for_each(table, "{ action = { seen = 1 } }")
        for action, row in zip(mdp.actions, by_action):
            with place(f"observations.{brief(state)}.{brief(action)}"):
                pairs = [*entries(row, "{ seen = 1 }")]
                names = Names("observation", (name for name, _ in pairs))
                laws[state, action] = validator.distribution(
                    {name: p for name, (_, p) in zip(names, pairs)}, brief
                )
                seen |= dict.fromkeys(names.objects)
    joint = {
        state: {
            action: {t: {o: p * q for o, q in laws[t, action].items()} for t, p in row.items()}
            for action, row in rows.items()
        }
        for state, rows in mdp.transitions.items()
    }
    return joint, distinct("observation", seen), validator.box
