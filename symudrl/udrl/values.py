"""V and Q by backward induction (Štrupl et al., equation 2.1)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Generic

from symudrl.numbers.functions import ONE, ZERO
from symudrl.numbers.growth import lengthening
from symudrl.numbers.systems.base import Field, T, Vector
from symudrl.udrl.dynamics import Stage
from symudrl.udrl.inputs import GraphInputs


@dataclass(frozen=True)
class Values(Generic[T]):
    """V for each command of a graph, and Q for each choice."""

    values: Vector[T]
    action_values: Vector[T]


def _induction(
    inputs: GraphInputs[T], choose: Callable[[Stage, slice, Vector[T]], Vector[T]]
) -> Values[T]:
    system, graph = inputs.system, inputs.commands
    won = set(graph.successes)
    values = [system.vector(ONE if k in won else ZERO for k in range(len(graph.stages[0].below)))]
    action_values = []
    sizes = [len(stage.kernel) for stage in graph.stages]
    for stage, part in lengthening(zip(graph.stages, graph.parts), sizes):
        action_values.append(system.apply(stage.moves, inputs.kernel(stage), values[-1]))
        values.append(choose(stage, part, action_values[-1]))
    return Values(system.join(values[1:]), system.join(action_values))


def policy_values(inputs: GraphInputs[T], policy: Vector[T]) -> Values[T]:
    system = inputs.system
    policy = system.align(inputs.commands.by_layer, policy)
    return _induction(inputs, lambda stage, part, q: system.apply(stage.choices, policy[part], q))


def optimal_values(inputs: GraphInputs[T], field: Field[T]) -> Values[T]:
    """V* and Q*."""
    return _induction(
        inputs, lambda stage, _, q: [reduce(field.maximum, q[x]) for x in stage.choices.spans]
    )
