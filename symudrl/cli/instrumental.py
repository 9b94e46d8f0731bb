"""`symudrl instrumental` and `symudrl distance`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from functools import partial

from symudrl.cli.arguments import assignments
from symudrl.cli.importing import model_of
from symudrl.cli.process import print_json
from symudrl.display import hidden
from symudrl.display.terminal import console, progress_bar
from symudrl.errors import InputError, place
from symudrl.instrumental import (
    POMDP,
    decide,
    dependence,
    discounted_distance,
    distance,
    equivalence,
    narrowest,
)
from symudrl.instrumental.operators import values_for
from symudrl.instrumental.thresholds import free_in


def _reward(model: POMDP, options: argparse.Namespace, point: dict[str, str]) -> hidden.RewardJSON:
    with place("--reward"):
        reward = assignments(options.reward) or None
        model.state_values(reward or {})
    if not free_in(model, reward, values_for(model, point)):
        decision = decide(model, reward, point)
        experiment = decision.experiment if decision.instrumental else None
        if experiment and options.depth is not None:
            experiment = narrowest(model, reward, options.depth, point)
        return hidden.decision_json(decision, experiment)
    if options.depth is not None:
        raise InputError("--depth needs a value for every parameter; give them with --set")
    return hidden.dependence_json(dependence(model, reward, point))


def _distance(
    model: POMDP, options: argparse.Namespace, point: dict[str, str]
) -> hidden.DistanceJSON:
    def belief(text: str) -> dict[str, str] | str:
        return assignments([text]) if "=" in text and text.strip() not in model.states else text

    pair = model, belief(options.first), belief(options.second)
    found = hidden.equivalence_json(equivalence(*pair, point))
    if options.depth is not None:
        value = distance(*pair, options.depth, point)
        return {"value": str(value), "depth": options.depth, **found}
    if options.discount is not None:
        value = discounted_distance(*pair, options.discount, point)
        return {"value": str(value), "discount": options.discount, **found}
    return found


def main(options: argparse.Namespace) -> None:
    with progress_bar():
        model, point = model_of(options), assignments(options.set)
        model = model if isinstance(model, POMDP) else POMDP.observed(model.mdp)
        if options.command == "instrumental":
            document: Mapping[str, object] = (reward := _reward(model, options, point))
            show = partial(hidden.show_reward, document=reward)
        else:
            document = apart = _distance(model, options, point)
            show = partial(hidden.show_distance, document=apart)
    if options.json:
        print_json({**document, "model": options.model, "changes": list(model.changes)})
    else:
        show(console())
