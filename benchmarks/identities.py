"""The largest shape that the provers of identities and of rows reach in a minute of CPU time.

An argument gives another number of seconds.
"""

from __future__ import annotations

import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator

from common import report
from sympy import Abs

from symudrl import Evidence, PolynomialTask, Row, prove_identity, prove_row
from symudrl.solver import questions as solver

SHAPES = [(4, 3, 3), (5, 3, 3), (4, 3, 4), (6, 3, 3), (6, 4, 3), (5, 3, 4)]
SIZES = [4, 6, 8, 12, 16, 24, 32, 48]
# A minute for z3. Polynomials get less, as their budget is also one of memory.
BUDGET, POLYNOMIAL_BUDGET = 6, 3


def diagonal_step(t: PolynomialTask) -> Iterator[object]:
    """Štrupl et al., Lemma 3.3."""
    for x in t.commands:
        for a in t.actions(x[0]):
            yield t.next_policy(*x, a) == t.action_value(*x, a) * t.policy(*x, a) / t.value(*x)


def at_most_one(t: PolynomialTask) -> Iterator[object]:
    """By Pólya's method, without a hint."""
    return (t.value(*x) <= 1 for x in t.commands)


def noise_adds_little(row: Row) -> object:
    """The kernel's row of their Lemma 20."""
    p, later = row.distribution("p"), row.numbers("v")
    distance = sum(Abs(x - int(k == 0), evaluate=False) for k, x in enumerate(p))
    return row.action_value(p, later) <= later[0] + distance / 2


def no_policy_does_better(row: Row) -> object:
    """The policy's row of their Lemma 12.2."""
    q = row.numbers("q")
    return row.value(row.distribution("p"), q) <= row.optimal_value(q)


def cpu() -> float:
    """With z3's, which counts once its process has ended."""
    solver._end_idle()
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def largest(what: str, sizes: Iterable, prove: Callable[..., Evidence], limit: float) -> None:
    """The sizes come in the order of their cost, so the first miss ends the climb."""
    reached = "none"
    for size in sizes:
        start = cpu()
        found = prove(size)
        if (spent := cpu() - start) > limit or not found.verdict.holds:
            reached += f"; {size} is {found.verdict} after {spent:.1f} s"
            break
        reached = f"{found.details['shape']} in {spent:.1f} s"
    report(what, reached)


def main(limit: float) -> None:
    options = {"symmetric": True, "budget": POLYNOMIAL_BUDGET}
    for what, sizes, prove in [
        (
            "Lemma 3.3",
            SHAPES,
            lambda x: prove_identity(diagonal_step, shape=x, segments="diagonal", **options),
        ),
        (
            "V ≤ 1",
            [(3, 2, 2), (4, 3, 2), (3, 2, 3), *SHAPES],
            lambda x: prove_identity(at_most_one, shape=x, **options),
        ),
        ("Lemma 20", SIZES, lambda x: prove_row(noise_adds_little, states=x, budget=BUDGET)),
        ("Lemma 12.2", SIZES, lambda x: prove_row(no_policy_does_better, actions=x, budget=BUDGET)),
    ]:
        largest(what, sizes, prove, limit)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60)
