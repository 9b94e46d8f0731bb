"""Answers about hidden states, as JSON or for a terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from rich.console import Console

from symudrl.display.terminal import print_table
from symudrl.instrumental import STOP, Decision, Dependence, Equivalence, Experiment
from symudrl.instrumental.operators import History

MOST_NODES_SHOWN = 40


Key = TypeVar("Key")


def _texts(table: Mapping[Key, object]) -> dict[str, str]:
    return {str(key): str(value) for key, value in table.items()}


def _experiment_json(experiment: Experiment) -> dict[str, object]:
    policy, update, payoff, start = experiment.tables()
    return {
        "start": _texts(start),
        "policy": {
            str(node): _texts({a: p for a, p in row.items() if a is not STOP})
            for node, row in policy.items()
        },
        "update": {
            str(node): {str(action): _texts(row) for action, row in rows.items()}
            for node, rows in update.items()
        },
        "payoff": _texts(payoff),
        "payoff_range": [*map(str, experiment.payoff_range)],
    }


def decision_json(decision: Decision, experiment: Experiment | None) -> dict[str, object]:
    fields = {"instrumental": decision.instrumental, "reward": _texts(decision.reward)}
    if experiment:
        terms = decision.coefficients.items()
        fields["coefficients"] = [{"history": h, "coefficient": str(c)} for h, c in terms]
        fields["experiment"] = _experiment_json(experiment)
    else:
        fields["beliefs"] = [*map(_texts, decision.beliefs)]
        fields["rewards"] = [*map(str, decision.rewards)]
    return fields | {"histories": decision.histories}


def dependence_json(dependence: Dependence, example: Mapping[str, object]) -> dict[str, object]:
    return {
        "instrumental": dependence.generic,
        "parameter": dependence.parameter,
        "exceptions": [*map(str, dependence.points)],
        "region": str(dependence.region),
        "example": {"at": str(dependence.typical), **example},
    }


def equivalence_json(equivalence: Equivalence) -> dict[str, object]:
    if equivalence.probabilities is None:
        return {"equivalent": True}
    probabilities = [*map(str, equivalence.probabilities)]
    return {"equivalent": False, "history": equivalence.history, "probabilities": probabilities}


def _history(history: History | None) -> str:
    return ", ".join(f"{action} -> {seen}" for action, seen in history or ()) or "(empty)"


def _listed(table: Mapping[Key, object]) -> str:
    return ", ".join(f"{key!s}: {value!s}" for key, value in table.items())


def _show_experiment(out: Console, experiment: Experiment) -> None:
    (policy, update, payoff, start), (low, high) = experiment.tables(), experiment.payoff_range
    out.print(f"An experiment with this mean pays between {low} and {high}.")
    if (nodes := len(policy.keys() | payoff.keys())) > MOST_NODES_SHOWN:
        out.print(f"It has {nodes:,} nodes; --json lists them.")
        return
    out.print(f"It starts at the node {_listed(start).removesuffix(': 1')}.")
    rows = [
        [str(node), str(a) if p == 1 else f"{a} (probability {p})", _listed(update[node][a])]
        for node, row in policy.items()
        for a, p in row.items()
        if a is not STOP
    ]
    rows += [[str(node), f"stop and pay {paid}", ""] for node, paid in payoff.items()]
    print_table(out, ["node", "does", "next node, by observation"], rows)


def show_verdict(out: Console, answer: Decision | Dependence) -> None:
    is_instrumental = answer.instrumental if isinstance(answer, Decision) else answer.generic
    word = "instrumental" if is_instrumental else "not instrumental"
    if isinstance(answer, Decision):
        out.print(word, style="bold")
        return
    name, values = answer.parameter, ", ".join(map(str, answer.points))
    scope = f", except at {name} = {values}" if values else f" for every {name}"
    out.print(word + scope, style="bold")
    out.print(f"For example, at {name} = {answer.typical}:")


def show_decision(out: Console, decision: Decision, experiment: Experiment | None) -> None:
    nonzero = {state: value for state, value in decision.reward.items() if value != 0}
    rest = ", and 0 elsewhere" if 0 < len(nonzero) < len(decision.reward) else ""
    out.print(f"The reward is {_listed(nonzero) or 0}{rest}.")
    if experiment:
        out.print("It is this sum of the probabilities of histories:")
        rows = ([_history(history), str(c)] for history, c in decision.coefficients.items())
        print_table(out, ["history", "coefficient"], rows)
        _show_experiment(out, experiment)
    else:
        out.print("No policy tells these two beliefs apart:")
        rows = ([_listed(x), str(paid)] for x, paid in zip(decision.beliefs, decision.rewards))
        print_table(out, ["belief", "reward"], rows)


def show_equivalence(out: Console, equivalence: Equivalence) -> None:
    if equivalence.probabilities is None:
        out.print("The two are equivalent at every depth.")
    else:
        first, second = equivalence.probabilities
        out.print(f"A shortest history that tells them apart: {_history(equivalence.history)}")
        out.print(f"Its probabilities are {first} and {second}.")
