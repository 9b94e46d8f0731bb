"""`symudrl continuity`."""

from __future__ import annotations

import argparse
from pathlib import Path

from symudrl.analyses.continuity import Continuity, Rays, continuity
from symudrl.cli.options import changes, recursion, settings
from symudrl.cli.pairs import assignments
from symudrl.cli.process import print_json
from symudrl.display.terminal import console, print_settings, progress_bar
from symudrl.errors import InputError
from symudrl.formats.answers import fields_of
from symudrl.formats.model_files import save, to_document
from symudrl.numbers.assignments import assignment
from symudrl.queries.recursion import Recursion
from symudrl.results.enclosure import Enclosure


def _at_the_point(run: Recursion, values: dict[str, str]) -> Recursion:
    algorithm, fixed = run.algorithm, assignment(run.parameters, values)
    task = run.task.starting_from(algorithm.initial, run.parameters).substitute(fixed)
    if task.parameters:
        raise InputError(f"--search needs a kernel; give {', '.join(task.parameters)} a value")
    epsilon, rule = algorithm.epsilon.substitute(fixed), algorithm.rule.substitute(fixed)
    return run.on(task, epsilon=epsilon, rule=rule, parameters=None)


def _number(answer: object) -> object:
    return fields_of(answer) if isinstance(answer, Enclosure) else str(answer)


def _as_json(found: Continuity | Rays) -> dict[str, object]:
    if isinstance(found, Rays):
        value, *limits = map(_number, found.answers)
        rays = [{"limit": x, "model": to_document(ray)} for x, ray in zip(limits, found.rays)]
        return {"jumps": True, "value": value, "rays": rays}
    limit, value = map(_number, found.answers)
    parts = {"policy_parts": found.policy_parts, "objective_parts": found.objective_parts}
    vanishing = [
        {key: str(x) for key, x in (command._asdict() | {"iterate": k}).items()}
        for command, k in found.vanishing.items()
    ]
    first = {key: k and str(k) for key, k in parts.items()}
    return {"jumps": found.jumps, "limit": limit, "value": value, "vanishing": vanishing, **first}


def main(options: argparse.Namespace) -> None:
    with progress_bar():
        run, values = recursion(options), assignments(options.set)
        echo, noted = settings(options, run), changes(run)
        if options.search:
            run, values = _at_the_point(run, values), {}
        if options.witnesses and run.parameters:
            raise InputError("--witnesses saves the rays that --search finds")
        path = options.parameter, options.point, options.side
        limits = {"digits": options.digits, "rays": options.rays, "seed": options.seed}
        found = continuity(run, options.n, *path, values=values, **limits)
    if isinstance(found, Rays) and options.witnesses:
        Path(options.witnesses).mkdir(parents=True, exist_ok=True)
        for number, ray in enumerate(found.rays, 1):
            save(ray, Path(options.witnesses, f"ray-{number}.toml"))
    if options.json:
        print_json(_as_json(found) | {"quantity": found.headline()} | echo | noted)
    else:
        print_settings(console(), echo)
        print(found)
