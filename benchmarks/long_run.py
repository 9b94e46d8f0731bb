"""Proved limits: python benchmarks/long_run.py [known] [cycles] [regularised] [random] [transient]

The last two are slow. Times are CPU times, so set OMP_NUM_THREADS=1.
"""

from __future__ import annotations

import random
import resource
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from time import process_time
from typing import TypeVar

from common import in_new_process, report
from flint import arb

from symudrl import MDP, Recursion, Task, Undecided, certify, load, oo
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.circuit import positive_ratio
from symudrl.long_run.problem import Problem
from symudrl.runtime.precision import working_precision

Key = TypeVar("Key")
# For each random task. An undecided one spends all of it.
BUDGET = 0.1
CASES = [
    ("cycle", "0", "0.71472922263578096602630320990"),
    ("grid", "1/10", "0.49316777834237984531425773145"),
]


def limit(model: str, epsilon: str, digits: str) -> None:
    box = Recursion(load(model), epsilon=epsilon).objective(oo).enclose(alpha="1/10", digits=30)
    assert box.decimals[0].startswith(digits)


def known() -> None:
    for model, epsilon, digits in CASES:
        time, memory = in_new_process(limit, model, epsilon, digits)
        measured = f"{time:.2f} s, {memory:.0f} MB"
        report(f"{model}, ε = {epsilon}, 30 digits", measured, "under 1 GB", memory < 1000)
    start, run = process_time(), Recursion(load("odt-grid-tied"), "trailing")
    box, time = run.objective(oo).enclose(alpha="1/10", digits=20), process_time() - start
    report("odt-grid-tied, trailing, 20 digits", f"{box}, {time:.1f} s", "a minute", time < 60)
    for model in "bandit", "boundary-a", "deterministic-a":
        start, value = process_time(), Recursion(load(model)).objective(oo).at(alpha="1/10")
        report(f"{model}, exactly", f"{value}, {process_time() - start:.2f} s")


def cycles() -> None:
    """Time a proved cycle and a refusal, each beside the floats of as many steps."""
    start, run = process_time(), Recursion(load("nine-cycle"))
    proof, choice = certify(run), run.policy(oo, 0, 2, 2, "a")
    values = [choice.at_phase(j, proof.period).enclose(digits=12) for j in range(proof.period)]
    time, is_right = process_time() - start, abs(values[2] - "0.905596744442") < "1e-12"
    measured = f"period {proof.period}, {time:.2f} s; {in_floats(run, proof.steps)}"
    report("nine-cycle, every phase to 12 digits", measured, "30 s", time < 30 and is_right)
    start, run = process_time(), Recursion(load("learn-and-forget"))
    try:
        said = repr(certify(run))
    except Undecided as refusal:
        said = str(refusal)
    measured = f"{process_time() - start:.2f} s; {in_floats(run, 8192)}"
    report("learn-and-forget, refused", measured, "says that it oscillates", "oscillates" in said)


def in_floats(run: Recursion, steps: int) -> str:
    start = process_time()
    late_objective(run, steps)
    return f"{steps:,} unproved steps take {process_time() - start:.2f} s"


def transient() -> None:
    start = process_time()
    found = certify(load("grid"), alpha="1/100")
    time, memory = process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    measured = f"{found.objective} after {found.steps:,} steps, {time:.0f} s, {memory:.0f} MB"
    report("grid, α = 1/100", measured, "ten minutes, under 1 GB", time < 600 and memory < 1000)


def random_task(seed: int) -> Task:
    """Up to 4 states, 3 actions and N = 3. Half of them issue every command, and half up to 3."""
    rng = random.Random(seed)

    def law(keys: Sequence[Key]) -> dict[Key, Fraction]:
        chosen = rng.sample(keys, rng.randint(1, min(3, len(keys))))
        sizes = [rng.randint(1, 4) for _ in chosen]
        return {key: Fraction(size, sum(sizes)) for key, size in zip(chosen, sizes)}

    states, actions, horizon = range(rng.randint(2, 4)), range(rng.randint(2, 3)), rng.randint(1, 3)
    mdp = MDP({s: {a: law(states) for a in actions} for s in states})
    commands = [(s, h, g) for s in states for h in range(1, horizon + 1) for g in states]
    return Task(mdp, horizon, None, law(commands) if rng.random() < 0.5 else None)


def late_objective(run: Recursion, steps: int) -> float:
    """J after so many steps in 128-bit floats, with no actions merged and no proof."""
    reduction = Reduction(Problem(run.algorithm, {}, merged=False))
    circuit = reduction.step.circuit
    with working_precision(128):
        point = reduction.entry(arb)
        for _ in range(steps):
            point = [*map(arb.mid, reduction.step(point, arb))]
        return (
            0
            if circuit.objective is None
            else float(circuit.values(point, arb, positive_ratio)[circuit.objective])
        )


def random_tasks(epsilon: str, least: float, seeds: int = 100) -> None:
    methods, against, start = Counter[str](), 0, process_time()
    for seed, segments in product(range(seeds), ["all", "trailing"]):
        run = Recursion(random_task(seed), segments, epsilon)
        try:
            found = certify(run, digits=12, budget=BUDGET)
        except Undecided:
            methods["undecided"] += 1
            continue
        methods[found.method] += 1
        # Without a rate, the error may fall like 1/n.
        steps, slack = (10_000, 1e-3) if found.rate in (1, None) else (found.steps + 200, 1e-6)
        against += abs(late_objective(run, steps) - float(found.objective.lower)) > slack
    share = 1 - methods["undecided"] / methods.total()
    measured = f"{share:.1%} proved, {against} against a long orbit, {dict(methods)}"
    report(
        f"{methods.total()} random recursions, ε = {epsilon}",
        f"{measured}, {process_time() - start:.0f} s",
        f"{least:.0%}, and none against",
        share >= least and not against,
    )


PARTS: dict[str, Callable[[], None]] = {
    "known": known,
    "cycles": cycles,
    "regularised": lambda: random_tasks("1/10", 1),
    "random": lambda: random_tasks("0", 0.85),
    "transient": transient,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
