"""`symudrl instrumental` and `distance`, which ask what can be observed of a POMDP's state."""

from __future__ import annotations

import argparse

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


def _model(options: argparse.Namespace) -> POMDP:
    model = model_of(options)
    return model if isinstance(model, POMDP) else POMDP.observed(model.mdp)


def reward(options: argparse.Namespace) -> None:
    with progress_bar():
        model, point = _model(options), assignments(options.set)
        with place("--reward"):
            paid = assignments(options.reward) or None
            model.state_values(paid or {})
        family = None
        if free_in(model, paid, values_for(model, point)):
            if options.depth is not None:
                raise InputError("--depth needs a value for every parameter; give them with --set")
            family = dependence(model, paid, point)
        decision = decide(model, paid, point) if family is None else family.at(family.typical)
        experiment = decision.experiment if decision.instrumental else None
        if experiment and options.depth is not None:
            experiment = narrowest(model, paid, options.depth, point)
    if options.json:
        fields = hidden.decision_json(decision, experiment)
        fields = fields if family is None else hidden.dependence_json(family, fields)
        print_json({**fields, "model": options.model, "changes": list(model.changes)})
    else:
        hidden.show_verdict(console(), decision if family is None else family)
        hidden.show_decision(console(), decision, experiment)


def apart(options: argparse.Namespace) -> None:
    def belief(text: str) -> dict[str, str] | str:
        return assignments([text]) if "=" in text and text.strip() not in model.states else text

    with progress_bar():
        model, point = _model(options), assignments(options.set)
        pair = model, belief(options.first), belief(options.second)
        comparison, fields = equivalence(*pair, point), {}
        key = "discount" if options.depth is None else "depth"
        if (setting := getattr(options, key)) is not None:
            measure = distance if key == "depth" else discounted_distance
            fields = {"value": str(measure(*pair, setting, point)), key: setting}
    if options.json:
        fields |= hidden.equivalence_json(comparison)
        print_json({**fields, "model": options.model, "changes": list(model.changes)})
        return
    if fields:
        console().print(f"total variation distance at {key} {setting}", style="bold")
        print(fields["value"])
    hidden.show_equivalence(console(), comparison)
