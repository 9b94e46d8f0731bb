"""The long run at horizon 1 as a function of α: its speed, and how often it is answered.

The floor of each question is one proof of convergence at a point. Every answer on a random task is
compared with such proofs.
"""

from __future__ import annotations

import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from common import report, seconds
from sympy import Rational

from symudrl import MDP, Recursion, Task, load, oo
from symudrl.errors import Refusal

POINTS = [Rational(k, 23) for k in (1, 6, 11, 16, 22)]


def example(epsilon: str) -> None:
    def timed(ask: Callable[[Any], object]) -> float:
        return seconds(lambda: ask(Recursion(load("boundary-a"), epsilon=epsilon).objective(oo)), 2)

    floor = timed(lambda J: J.enclose(alpha="1/10"))
    questions: dict[str, Callable[[Any], object]] = {
        "limit": lambda J: J.limit(),
        "value at 0": lambda J: J.at(alpha=0),
        "series(3)": lambda J: J.series(3, digits=15),
        "where above 9/20": lambda J: (J > "9/20").where(),
    }
    if epsilon == "0":
        questions["formula"] = lambda J: J.formula()
    for name, ask in questions.items():
        measured = f"{(taken := timed(ask)):.2f} s, beside {floor:.2f} s at a point"
        report(f"boundary-a, ε = {epsilon}, {name}", measured, "10 s", taken < 10)


def random_run(seed: int) -> Recursion:
    """Draw 2 to 4 actions, 2 or 3 goals and 1 or 2 first states. Each row is linear in α."""
    rng = random.Random(seed)
    actions = rng.randint(2, 4)

    def law() -> list[Rational]:
        weights = [rng.choice([0, 0, 1, 2, 3]) for _ in range(3)]
        weights[rng.randrange(3)] += 1
        return [Rational(w, sum(weights)) for w in weights]

    def row() -> dict[int, str]:
        return {t: f"(1 - alpha)*{p} + alpha*{q}" for t, (p, q) in enumerate(zip(law(), law()))}

    mdp = MDP({state: {a: row() for a in range(actions)} for state in range(3)})
    states = range(rng.choice([1, 1, 2]))
    commands = [(s, 1, g) for s in states for g in rng.sample(range(3), rng.randint(2, 3))]
    return Recursion(Task(mdp, 1, commands=commands), epsilon=rng.choice([0, 0, "1/10"]))


def check_formula(J: Any) -> None:
    formula = J.formula()
    assert all(formula.subs("alpha", x) in J.enclose(alpha=x) for x in POINTS)


def check_limit(J: Any) -> None:
    """The limit may be approached like a root of α, so the comparison is loose."""
    limit, near = J.limit(digits=8), J.enclose(alpha="1/10^9", digits=8)
    assert abs(float(limit.lower) - float(near.lower)) < 1e-3


def check_where(J: Any) -> None:
    relation = Rational(round(100 * float(J.enclose(alpha="1/3").lower)), 100) < J
    region = relation.where()
    assert all((x in region) == relation.at(alpha=x) for x in POINTS)


def random_tasks(count: int) -> None:
    for check in check_limit, check_where, check_formula:
        outcomes, times = Counter[str](), []
        for seed in range(count):
            start = time.process_time()
            try:
                check(random_run(seed).objective(oo))
                outcomes["answered"] += 1
            except Refusal as refusal:
                kinds = "no rational one", "many maxima", "may jump", "budget"
                outcomes[next((x for x in kinds if x in str(refusal)), str(refusal))] += 1
            times.append(time.process_time() - start)
        measured = f"{dict(outcomes)}; with checks, {sum(times):.0f} s, at most {max(times):.1f}"
        report(f"{check.__name__.removeprefix('check_')} on {count} random tasks", measured)


if __name__ == "__main__":
    example("0")
    example("1/10")
    random_tasks(int(sys.argv[1]) if sys.argv[1:] else 30)
