"""The eUDRL recursion on a task, as a source of quantities."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import compress
from typing import TypedDict, Unpack, cast, overload

from symudrl.errors import InputError, brief, place
from symudrl.evaluation.entries import BasePoint, command_of
from symudrl.evaluation.evaluators import supports
from symudrl.evaluation.expression import Iterates, Node, Source, combined, constant, leaf
from symudrl.evaluation.long_run import FOREVER
from symudrl.evaluation.requests import point_of
from symudrl.models.commands import triples_of
from symudrl.models.labels import Label
from symudrl.models.policy import Policy
from symudrl.models.task import Task, require_task
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.box import Box
from symudrl.numbers.parsing import to_count, to_function
from symudrl.queries.episodes import Trajectory, expected_return, listed
from symudrl.queries.notation import at_labels, typeset
from symudrl.queries.quantity import Quantity
from symudrl.queries.tables import QuantityTable, by_action, by_command, select
from symudrl.results.tables import CommandSet, Positions
from symudrl.runtime.budget import metered
from symudrl.udrl.algorithm import Algorithm, Recorded, segments_named
from symudrl.udrl.rules import ITERATE, is_schedule, read_rule, read_share
from symudrl.udrl.views import VIEWS

TWO_MEANINGS = "n would be both a parameter and the number of the iterate; rename the parameter"


class SharedOptions(TypedDict, total=False):
    """The arguments that `Recursion` and `offline` take alike."""

    rule: object
    ignore_horizon: bool
    buffer: object
    length_discount: object


class Options(SharedOptions, total=False):
    """The arguments of `Recursion` that a named algorithm leaves open."""

    epsilon: object
    initial: object
    parameters: Given
    return_to_go: bool


class Arguments(Options, total=False):
    segments: str


class Recursion:
    """The iterates π_(n+1) = (1 − ε) · num / den + ε / |A| on a task, from π_0.

    - `segments` is "all" (eUDRL, GCSL), "trailing" (ODT) or "diagonal" (reward-weighted
      regression).
    - `epsilon` is a number or an expression in the parameters. There, in `buffer` and in a rule,
      `n` is the number of the iterate that is being made, unless it is declared as a parameter.
    - `initial` is the task's own by default, and else "uniform", a table
      {(state, horizon, goal): {action: p}} or a function of those three.
    - `parameters` gives ranges to names that the task does not use. A new name otherwise lies in
      [0, 1], but `initial` may have none. Names of what varies between commands, such as
      `horizon`, are refused unless they are declared.
    - `rule` gives each action's weight in place of num, as text or a SymPy expression in `policy`,
      `counts` (num, the default), `update` (num / den), `marginal` (num summed over every end
      goal), `action_value`, `value`, `exp(…)` and `sum(…)` over the actions. It may add, multiply,
      divide and take whole powers, with coefficients that are not negative. The weights are divided
      by their sum, are uniform where that is 0, and are then mixed with ε.
    - With `ignore_horizon`, the fitted policy sees only the state and the goal.
    - With `return_to_go`, on a task whose goals are returns, it sees the target less the reward
      so far, and neither of the two alone.
    - `buffer` is the share d of old data that a replay buffer keeps: π_n is fitted to
      C_n = d · C_(n−1) + num under π_(n−1), from C_0 = 0. With 1, nothing is forgotten.
    - A segment of l steps counts `length_discount`^l in num.

    The methods give a `Quantity`, or a `QuantityTable` over the coordinates that are left out.
    Their `n` is a whole number, or `oo` for the long run.

    >>> task = load("boundary-a")
    >>> Recursion(task).objective(2).limit()
    9/19
    >>> Recursion(task, rule="policy*counts/marginal").objective(2).limit()
    9/20
    """

    def __init__(
        self,
        task: Task,
        segments: str = "all",
        epsilon: object = 0,
        initial: object = None,
        parameters: Given = None,
        *,
        rule: object = "counts",
        ignore_horizon: bool = False,
        return_to_go: bool = False,
        buffer: object = 0,
        length_discount: object = 1,
    ) -> None:
        require_task(task)
        segment_space = segments_named(segments)
        # Each option may add parameters to the box.
        with place("parameters"):
            box = task.parameters & Box(parameters)
        with place("epsilon"):
            epsilon, box = read_share(epsilon, box)
        with place("buffer"):
            buffer, box = read_share(buffer, box)
        with place("length_discount"):
            length_discount, box = read_share(length_discount, box, may_vary=False)
        with place("rule"):
            rule, box = read_rule(rule, box, may_vary=True)
        is_scheduled = is_schedule({*epsilon.names, *buffer.names, *rule.names}, box)
        policy = task.initial
        if initial is not None:
            with place("initial"):
                policy = Policy(initial, task.coordinates, box, task.occurring())
        views = tuple(compress(VIEWS, [ignore_horizon, return_to_go]))
        box &= policy.parameters
        if is_scheduled and ITERATE in box:
            raise InputError(TWO_MEANINGS)
        ranges = box if is_scheduled else None
        algorithm = Algorithm(
            task, segment_space, policy, epsilon, views, rule, buffer, length_discount, ranges
        )
        self.iterates = Iterates(algorithm, box)
        self._base_point: BasePoint | None = None
        self._recorded: Recorded | None = None

    @property
    def algorithm(self) -> Algorithm:
        """Its task and options, as data."""
        return self.iterates.algorithm

    @property
    def task(self) -> Task:
        """The task that it runs on."""
        return self.algorithm.task

    @property
    def segments(self) -> str:
        """Which segments are counted: "all", "trailing" or "diagonal"."""
        return self.algorithm.segments.name

    @property
    def rule(self) -> str:
        """The update rule, as text."""
        return str(self.algorithm.rule)

    @property
    def epsilon(self) -> Quantity:
        """ε, as a quantity."""
        if is_schedule(self.algorithm.epsilon.names, self.parameters):
            raise InputError(f"ε is the schedule {brief(self.algorithm.epsilon)}, not one quantity")
        return Quantity(constant(self.algorithm.epsilon, self.parameters), typeset("epsilon"))

    @property
    def parameters(self) -> Box:
        """The range (low, high) of each parameter, by name."""
        return self.iterates.box

    def settings(self) -> dict[str, str]:
        """The segments, ε, the other options that are used and π_0, as text."""
        return self.algorithm.settings() | {"initial": str(self.algorithm.initial)}

    def on(self, task: Task, **changes: Unpack[Arguments]) -> Recursion:
        """The same kind of recursion on a task, from that task's π_0, or with other arguments.

        A buffer that starts from recorded episodes still does.
        """
        algorithm = self.algorithm
        views = {name.replace("-", "_"): name in algorithm.views for name in VIEWS}
        given = {"segments": self.segments, "parameters": self.parameters, **algorithm.formulas}
        run = Recursion(task, **cast(Arguments, given | views) | changes)
        if (algorithm.schedule and ITERATE in run.algorithm.names) or (
            run.algorithm.schedule and ITERATE in algorithm.names
        ):
            raise InputError(TWO_MEANINGS)
        return replaying(run, self._recorded) if self._recorded else run

    def __repr__(self) -> str:
        return f"<Recursion on {self.task}: {', '.join(map(' '.join, self.settings().items()))}>"

    def objective(self, n: object) -> Quantity:
        """J_n: the probability of reaching the commanded goal under π_n."""
        return self._objective(iteration(n))

    @by_action
    def policy(
        self,
        n: object,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> Quantity | QuantityTable:
        """π_n(action | state, horizon, goal), or a table over the coordinates that are left out.

        >>> Recursion(load("boundary-a")).policy(1, state=0, horizon=1, goal=0, action=0).limit()
        2/3
        """
        return self._leaves("policy", "pi", iteration(n), state, horizon, goal, action)

    @by_command
    def value(
        self, n: object, state: object = None, horizon: object = None, goal: object = None
    ) -> Quantity | QuantityTable:
        """V under π_n: the probability of the goal after `horizon` steps."""
        return self._leaves("value", "V", iteration(n), state, horizon, goal)

    @by_action
    def action_value(
        self,
        n: object,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> Quantity | QuantityTable:
        """Q under π_n: the same as `value`, when the first step is `action`."""
        return self._leaves("action_value", "Q", iteration(n), state, horizon, goal, action)

    @by_command
    def visits(
        self, n: object, state: object = None, horizon: object = None, goal: object = None
    ) -> Quantity | QuantityTable:
        """w under π_n: the expected number of visits to a command."""
        return self._leaves("visits", "w", iteration(n), state, horizon, goal)

    @by_command
    def visitation(
        self, n: object, state: object = None, horizon: object = None, goal: object = None
    ) -> Quantity | QuantityTable:
        """ν under π_n (Štrupl et al., Definition 5): the visits, normalised."""
        source = Source(self.iterates, "visits", iteration(n))
        steps = cache(lambda: self._mean_over_commands(lambda h: h))
        return select(
            self.iterates,
            f"nu_{source.n}",
            (state, horizon, goal),
            lambda position: combined("/", leaf(source, position), steps().node),
        )

    @by_action
    def numerator(
        self,
        n: object,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> Quantity | QuantityTable:
        """num under π_n: the expected number of matching segments that start with the action.

        It has the length discount, but not what a buffer keeps from earlier iterates.
        """
        return self._leaves("numerator", "num", iteration(n), state, horizon, goal, action)

    @by_command
    def denominator(
        self, n: object, state: object = None, horizon: object = None, goal: object = None
    ) -> Quantity | QuantityTable:
        """den under π_n: the expected number of segments that match the command."""
        return self._leaves("denominator", "den", iteration(n), state, horizon, goal)

    @overload
    def expected_return(self, n: object, target: object) -> Quantity: ...
    @overload
    def expected_return(self, n: object, target: object = None) -> QuantityTable: ...
    def expected_return(self, n: object, target: object = None) -> Quantity | QuantityTable:
        """The mean sum of rewards under π_n when the return `target` is commanded."""
        task, iterate = self.task, iteration(n)
        if not task.returns:
            raise InputError("the goals are not returns; build the task with returns=…")
        title = typeset(f"R_{iterate}")

        def quantity(position: Positions) -> Quantity:
            node = expected_return(self.iterates, iterate, *position)
            return Quantity(node, at_labels(title, [("target", task.goals.texts[position[0]])]))

        if target is not None:
            return quantity((task.goals.position(target),))
        targets = [(goal,) for horizon, goal in task.layers if horizon == 1]
        entries = targets.copy, lambda position: quantity(position).node, quantity
        return QuantityTable(title, task.coordinates, ("goal",), *entries, self.parameters)

    def segment_count(self) -> Quantity:
        """c (Štrupl et al., equation 2.4): the expected number of all segments in an episode."""
        return self._mean_over_commands(lambda h: h * (h + 1) // 2).named(typeset("c"))

    def optimal_objective(self) -> Quantity:
        """J*: the greatest probability of reaching the commanded goal, over all policies."""
        return self._objective(None)

    @overload
    def optimal_value(self, state: object, horizon: object, goal: object) -> Quantity: ...
    @overload
    def optimal_value(
        self, state: object = None, horizon: object = None, goal: object = None
    ) -> QuantityTable: ...
    def optimal_value(
        self, state: object = None, horizon: object = None, goal: object = None
    ) -> Quantity | QuantityTable:
        """V*: the greatest probability of the goal after `horizon` steps, over all policies."""
        return self._leaves("value", "V", None, state, horizon, goal)

    @overload
    def optimal_action_value(
        self, state: object, horizon: object, goal: object, action: object
    ) -> Quantity: ...
    @overload
    def optimal_action_value(
        self,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> QuantityTable: ...
    def optimal_action_value(
        self,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> Quantity | QuantityTable:
        """Q*: the same as V*, when the first step is `action`."""
        return self._leaves("action_value", "Q", None, state, horizon, goal, action)

    def optimal_actions(
        self,
        state: object,
        horizon: object,
        goal: object,
        base: Task | Given = None,
        **values: object,
    ) -> tuple[Label, ...]:
        """O(state, horizon, goal) at a base point: every action that attains V*."""
        self.task.require_built(triple := self.task.coordinates.triple((state, horizon, goal)))
        with metered():
            return tuple(self.task.actions[a] for a in self._base(base, values).optimal(triple))

    def critical_states(self, base: Task | Given = None, **values: object) -> CommandSet:
        """supp den ∩ supp ν under a positive policy, at a base point (Definition 5)."""
        return CommandSet(self.task.coordinates, self._base(base, values).critical)

    @overload
    def optimal_mass(
        self, n: object, state: object, horizon: object, goal: object, *, base: Task | Given = None
    ) -> Quantity: ...
    @overload
    def optimal_mass(
        self,
        n: object,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        *,
        base: Task | Given = None,
    ) -> QuantityTable: ...
    def optimal_mass(
        self,
        n: object,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        *,
        base: Task | Given = None,
    ) -> Quantity | QuantityTable:
        """π_n(O(x) | x), with O taken at `base`. A table runs over the critical states there."""
        source, point = Source(self.iterates, "policy", iteration(n)), self._base(base, {})

        def mass(position: Positions) -> Node:
            self.task.require_built(triple := command_of(position))
            with metered():
                actions = point.optimal(triple)
            leaves: list[Node] = [leaf(source, (*triple, a)) for a in actions]
            return reduce(partial(combined, "+"), leaves)

        return select(
            self.iterates, f"pi_{source.n}(O)", (state, horizon, goal), mass, lambda: point.critical
        )

    def fallback(self, n: object, values: Given = None, /, **named: object) -> CommandSet:
        """The commands at which π_n is the uniform fallback.

        Without a parameter's value, the answer holds wherever no input vanishes.
        """
        orbit = supports(assignment(self.parameters, values, named)).recent(self.iterates)
        triples = list(self.task.coordinates.triples())
        if self.algorithm.rule.uses_values:
            triples = [*filter(self.task.is_built, triples)]
        marks = orbit[to_count(n, "n")].fallbacks(triples)
        return CommandSet(self.task.coordinates, compress(triples, marks))

    def reachable_commands(self) -> CommandSet:
        """The commands that some policy visits. Only they feed back into the recursion."""
        return CommandSet(self.task.coordinates, triples_of(self.task.layers))

    def trajectories(
        self,
        n: object,
        start: object = None,
        first: object = None,
        values: Given = None,
        **named: object,
    ) -> list[Trajectory]:
        """Every trajectory under π_n, from the naive implementation, so for small tasks only.

        They follow the initial commands, or the command `start`, after the action `first` if
        one is given.
        """
        point = point_of(self.objective(n).expression(), [values, named])
        return listed(self.iterates, to_count(n, "n"), start, first, point)

    def _base(self, base: Task | Given, named: Mapping[str, object]) -> BasePoint:
        if isinstance(base, Task):
            if base.coordinates != self.task.coordinates or base.goal_of != self.task.goal_of:
                raise InputError("the base task has other states, actions, goals or horizon")
            task, values = base, assignment(base.parameters, named)
        else:
            task, values = self.task, assignment(self.parameters, base, named)
        known = self._base_point
        if not (known and known.task is task and known.values == values):
            known = self._base_point = BasePoint(task, self.algorithm.segments, values)
        return known

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_base_point": None}

    def _mean_over_commands(self, function: Callable[[int], int]) -> Quantity:
        terms = (p * to_function(function(h)) for (_, h, _), p in self.task.starts.items())
        return Quantity(constant(sum(terms, to_function(0)), self.parameters), "")

    def _objective(self, n: float | None) -> Quantity:
        node = leaf(Source(self.iterates, "objective", n), ())
        return Quantity(node, typeset("J*" if n is None else f"J_{n}"))

    def _leaves(
        self, kind: str, symbol: str, n: float | None, *given: object
    ) -> Quantity | QuantityTable:
        source = Source(self.iterates, kind, n)
        title = f"{symbol}*" if n is None else f"{symbol}_{n}"
        task, has_action = self.task, kind == "action_value"
        looks_ahead = kind in ("value", "action_value") or (
            kind == "policy" and self.algorithm.rule.uses_values
        )
        if not ((looks_ahead and task.mdp.frontier) or (has_action and task.mdp.has_own_actions)):
            return select(self.iterates, title, given, partial(leaf, source), source=source)

        def exists(position: Positions) -> bool:
            is_available = not has_action or position[3] in task.mdp.available[position[0]]
            return is_available and task.is_built(command_of(position))

        def checked(position: Positions) -> Node:
            task.require_built(command_of(position))
            if has_action:
                task.coordinates.require_action(position[0], position[3])
            return leaf(source, position)

        return select(self.iterates, title, given, checked, kept=exists, source=source)


def replaying(run: Recursion, recorded: Recorded) -> Recursion:
    """Change a new recursion so that its buffer starts from the recorded counts, and return it.

    One without a buffer keeps the counts all the same, since `on` may give it one.
    """

    def counting(x: Algorithm) -> object:
        return x.task.coordinates, x.task.goal_of, x.segments, x.views, x.length_discount

    run._recorded = recorded
    if not run.algorithm.has_buffer:
        return run
    if counting(run.algorithm) != counting(recorded.algorithm):
        raise InputError(
            "buffer: it starts from episodes that were counted for another task, view, length "
            "discount or kind of segments; call `offline` with the new ones"
        )
    run.iterates = Iterates(replace(run.algorithm, recorded=recorded), run.parameters)
    return run


def recursion_of(given: object) -> Recursion:
    """Return a recursion as it is, or the default one on a task."""
    return given if isinstance(given, Recursion) else Recursion(require_task(given))


def iteration(n: object) -> float:
    """Read n as a whole number, or as the long run."""
    spelled = "" if isinstance(n, int) else brief(n).strip().lower().lstrip("+")
    return FOREVER if spelled in ("oo", "inf", "infinity", "∞") else to_count(n, "n")
