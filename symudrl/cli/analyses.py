"""`symudrl critical`, `bounds` and `continuity`. Each imports only the analysis that it runs."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, cast

from symudrl.cli.arguments import assignments
from symudrl.cli.importing import task_of
from symudrl.cli.options import changes, recursion, settings
from symudrl.cli.process import print_json
from symudrl.display.answers import bounds_json, show_bounds
from symudrl.display.terminal import console, print_settings, print_table, progress_bar
from symudrl.errors import InputError, Refusal
from symudrl.evaluation.entries import BasePoint
from symudrl.evaluation.long_run import FOREVER
from symudrl.formats.answers import fields_of
from symudrl.formats.model_files import save, to_document
from symudrl.numbers.assignments import assignment
from symudrl.queries.recursion import Arguments, Recursion, iteration
from symudrl.results.enclosure import Enclosure
from symudrl.runtime.budget import metered

if TYPE_CHECKING:
    from symudrl.analyses.continuity import Continuity, Rays


def critical(options: argparse.Namespace) -> None:
    run, base = recursion(options, task_of(options)), assignments(options.base)
    task = run.task
    point = BasePoint(task, run.algorithm.segments, assignment(run.parameters, base))
    states, goals, actions = task.states.texts, task.goals.texts, task.actions.texts
    with metered():
        optimal = {
            (states[s], str(h), goals[g]): [actions[a] for a in best]
            for (s, h, g), best in zip(point.critical, point.optimal_at_each(point.critical))
        }
    if options.json:
        entries = [
            {"state": state, "horizon": horizon, "goal": goal, "optimal_actions": best}
            for (state, horizon, goal), best in optimal.items()
        ]
        document = {"critical_states": entries, "model": options.model, "base": base}
        print_json({**document, **changes(run)})
        return
    out = console()
    out.print(f"critical states: {len(optimal)}", style="bold")
    rows = ([*command, ", ".join(best)] for command, best in optimal.items())
    print_table(out, ["state", "horizon", "goal", "optimal actions"], rows)


def bounds(options: argparse.Namespace) -> None:
    from symudrl.analyses.bounds import bounds as bounds_of

    with progress_bar():
        run, point = recursion(options, loaded := task_of(options)), assignments(options.set)
        base, digits = assignments(options.base) or None, options.digits
        corollaries = bounds_of(run, point, base=base, delta=options.delta, digits=digits)

        def certified(n: float) -> dict[str, Enclosure | Refusal]:
            mass = run.optimal_mass(n, base=corollaries.base)
            quantities = {"objective": run.objective(n)}
            if len(mass):
                quantities["policy"] = mass.min()
            enclosures: dict[str, Enclosure | Refusal] = {}
            for name, quantity in quantities.items():
                try:
                    enclosures[name] = quantity.enclose(point, digits=digits)
                except Refusal as refusal:
                    if n != FOREVER:
                        raise
                    enclosures[name] = refusal
            return enclosures

        last = iteration(options.n)
        iterates = [last] if options.no_long_run or last == FOREVER else [last, FOREVER]
        values, echo = {str(n): certified(n) for n in iterates}, settings(options, loaded, run)
        document = bounds_json(corollaries, values)
    if options.json:
        print_json(document | echo | changes(run))
    else:
        print_settings(console(), echo)
        show_bounds(console(), corollaries, values)


def _at_the_point(run: Recursion, values: dict[str, str]) -> Recursion:
    algorithm, fixed = run.algorithm, assignment(run.parameters, values)
    task = run.task.starting_from(algorithm.initial, run.parameters).substitute(fixed)
    if task.parameters:
        raise InputError(f"--search needs a kernel; give {', '.join(task.parameters)} a value")
    formulas = {name: x.substitute(fixed) for name, x in algorithm.formulas.items()}
    return run.on(task, **cast(Arguments, formulas | {"parameters": None}))


def _number(answer: object) -> object:
    return fields_of(answer) if isinstance(answer, Enclosure) else str(answer)


def _rays_json(finding: Rays) -> dict[str, object]:
    value, *limits = map(_number, finding.answers)
    rays = [{"limit": x, "model": to_document(ray)} for x, ray in zip(limits, finding.rays)]
    return {"jumps": True, "value": value, "rays": rays}


def _continuity_json(finding: Continuity) -> dict[str, object]:
    limit, value = map(_number, finding.answers)
    parts = {"policy_parts": finding.policy_parts, "objective_parts": finding.objective_parts}
    vanishing = [
        {key: str(x) for key, x in (command._asdict() | {"iterate": k}).items()}
        for command, k in finding.vanishing.items()
    ]
    first = {key: k and str(k) for key, k in parts.items()}
    return {"jumps": finding.jumps, "limit": limit, "value": value, "vanishing": vanishing, **first}


def continuity(options: argparse.Namespace) -> None:
    from symudrl.analyses.continuity import Rays, continuity as examine

    with progress_bar():
        run, values = recursion(options, loaded := task_of(options)), assignments(options.set)
        echo, noted = settings(options, loaded, run), changes(run)
        if options.search:
            run, values = _at_the_point(run, values), {}
        if options.witnesses and run.parameters:
            raise InputError("--witnesses saves the rays that --search finds")
        path = options.parameter, options.point, options.side
        effort = {"digits": options.digits, "rays": options.rays, "seed": options.seed}
        finding = examine(run, options.n, *path, values=values, **effort)
    if isinstance(finding, Rays) and options.witnesses:
        Path(options.witnesses).mkdir(parents=True, exist_ok=True)
        for number, ray in enumerate(finding.rays, 1):
            save(ray, Path(options.witnesses, f"ray-{number}.toml"))
    if options.json:
        fields = _rays_json(finding) if isinstance(finding, Rays) else _continuity_json(finding)
        print_json(fields | {"quantity": finding.headline()} | echo | noted)
    else:
        print_settings(console(), echo)
        print(finding)
