"""A decision transformer that is trained once: on infinite data, or on recorded episodes."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Unpack, overload

from symudrl.datasets.moves import has_pairs
from symudrl.errors import InputError
from symudrl.models.labels import ByLabel
from symudrl.models.task import Task, require_task
from symudrl.queries.algorithms import in_context
from symudrl.queries.quantity import Quantity
from symudrl.queries.recursion import Recursion, SharedOptions, replaying
from symudrl.queries.tables import QuantityTable
from symudrl.results.tables import CommandSet

if TYPE_CHECKING:
    import os

    from symudrl.datasets.counts import Counts


class Training(SharedOptions, total=False):
    """The arguments of `offline` that say how the policy is fitted."""

    context: object
    segments: str
    return_to_go: bool | None


@overload
def offline(
    task: Task, behaviour: object = None, *, data: None = None, **training: Unpack[Training]
) -> Offline: ...
@overload
def offline(
    task: Task,
    behaviour: object = None,
    *,
    data: Iterable[object] | os.PathLike[str],
    **training: Unpack[Training],
) -> OfflineOnData: ...
def offline(
    task: Task,
    behaviour: object = None,
    *,
    data: object = None,
    context: object = 1,
    segments: str = "trailing",
    rule: object = "counts",
    ignore_horizon: bool = False,
    return_to_go: bool | None = None,
    buffer: object = 0,
    length_discount: object = 1,
) -> Offline:
    """Return what a decision transformer learns from `data`, or from infinitely many episodes.

    `data` is a list of episodes, a Minari dataset, or a table with a row for each step: a
    DataFrame, a mapping of arrays, or a CSV, .npz or Parquet file. An episode is a mapping or an
    object with `observations`, `actions` and `rewards`. `behaviour` is a policy as `Recursion`
    takes for `initial`; by default it is the task's π_0. With data, it serves only a rule that uses
    the policy or its values.

    The model sees the last `context` states. The other arguments are `Recursion`'s, but data on a
    task with returns are pooled by the return to go unless `return_to_go` is False.

    Ask the result for its `policy`, `objective` or `expected_return`. Its `run` iterates further.
    With data, it also has `counts` and `unseen`, and a `buffer` starts from the episodes' counts.

    >>> played = [{"observations": [0, end], "actions": [end]} for end in (0, 1)]
    >>> offline(load("bandit"), data=played).objective().formula()
    1 - alpha
    """
    seen = in_context(require_task(task), context, behaviour)
    if return_to_go is None:
        return_to_go = data is not None and has_pairs(seen)
    # The fit has no buffer, whose schedule need not be valid at n = 0.
    run = Recursion(
        seen,
        segments,
        rule=rule,
        ignore_horizon=ignore_horizon,
        return_to_go=return_to_go,
        length_discount=length_discount,
    )
    online = run.on(seen, buffer=buffer)
    if data is None:
        return Offline(online, 1)
    if behaviour is not None and not run.algorithm.rule.has_memory:
        raise InputError("the data take the place of the behaviour; give one of the two")
    # NumPy is slow to import.
    from symudrl.datasets.fitting import fitted

    trained, counts = fitted(run.iterates, data)
    return OfflineOnData(replaying(online.on(trained), counts), counts)


class Offline:
    """The policy that is fitted once: iterate `n` of `run`, which goes on to train it online."""

    def __init__(self, run: Recursion, n: int) -> None:
        self.run, self.n = run, n

    @overload
    def policy(self, state: object, horizon: object, goal: object, action: object) -> Quantity: ...
    @overload
    def policy(
        self,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> QuantityTable: ...
    def policy(
        self,
        state: object = None,
        horizon: object = None,
        goal: object = None,
        action: object = None,
    ) -> Quantity | QuantityTable:
        """Return the fitted policy at these coordinates, or a table over those left out."""
        return self.run.policy(self.n, state, horizon, goal, action)

    def objective(self) -> Quantity:
        """Return the probability that the fitted policy reaches the commanded goal."""
        return self.run.objective(self.n)

    @overload
    def expected_return(self, target: object) -> Quantity: ...
    @overload
    def expected_return(self, target: object = None) -> QuantityTable: ...
    def expected_return(self, target: object = None) -> Quantity | QuantityTable:
        """Return the mean sum of rewards when `target` is commanded; by default, a table."""
        return self.run.expected_return(self.n, target)

    def __repr__(self) -> str:
        return f"<Offline training on {self.run.task}: ask policy, objective or expected_return>"


class OfflineOnData(Offline):
    """The fitted policy is π_0 of `task`. `episodes` and `steps` count what was used."""

    def __init__(self, run: Recursion, counts: Counts) -> None:
        super().__init__(run, 0)
        self.task, self._counts = run.task, counts
        self.episodes, self.steps = counts.episodes, counts.steps

    def counts(self, state: object, horizon: object, goal: object) -> ByLabel[int]:
        """Count the data's segments that match the command, by their first action."""
        counts = self._counts.of([self.task.coordinates.triple((state, horizon, goal))])
        return ByLabel(zip(self.task.mdp.actions_of(state), counts))

    def unseen(self) -> CommandSet:
        """Return the commands that can occur before an episode ends, and match no segment."""
        task = self.task
        ended = set(map(task.states.position, task.mdp.terminal.texts))
        commands = [x for x in task.occurring() if x[0] not in ended]
        counts = iter(self._counts.of(commands))
        unseen = (x for x in commands if not sum(islice(counts, len(task.mdp.available[x[0]]))))
        return CommandSet(task.coordinates, unseen)

    def __repr__(self) -> str:
        return (
            f"<Offline training on {self.steps:,} steps of {self.episodes:,} episodes: ask policy, "
            "objective or expected_return>"
        )
