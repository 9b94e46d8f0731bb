"""Štrupl et al., Example 2: a discontinuity of the policy at a deterministic kernel.

The paper prints matrices with a row for each action and a column for each goal. Here a kernel is
given by its rows, and a policy by its columns.
"""

import sys
from collections.abc import Iterator

from proofs_check.support.one_step import OneStep
from symudrl import Evidence, check_claims, claim

SCOPE = "every number printed in this part, from uniform π_0"
KERNEL = "1, 0, 0", "0, 1, 0", "0, 1, 0"
VALUES = {0: "1", 1: "1", 2: "0"}, "2/3"


@claim(
    "eudrl/example-2.a",
    "Along ray A, π_2(·|g=1) tends to (0, 3/4, 1/4) as α → 0+, and its objective to 2/3.",
    scope=SCOPE,
    expect="reproduced",
    wrong={"column": "0, 1/2, 1/2"},
)
def ray_a(column: str = "0, 3/4, 1/4") -> Iterator[Evidence]:
    ray = OneStep("deterministic-a", "limit")
    yield from ray.kernel(*KERNEL)
    yield from ray.policy(1, "1, 0, 0", "0, 1/2, 1/2", "0, 1, 0")
    yield ray.average_policy(1, "1/3, 1/2, 1/6")
    yield from ray.policy(2, "1, 0, 0", column)
    yield from ray.values(*VALUES)


@claim(
    "eudrl/example-2.b",
    "At α = 0 itself, π_2(·|g=1) is (0, 1/2, 1/2), and its objective is 2/3 too.",
    scope=SCOPE,
    expect="reproduced",
    wrong={"column": "0, 3/4, 1/4"},
)
def deterministic_point(column: str = "0, 1/2, 1/2") -> Iterator[Evidence]:
    point = OneStep("deterministic-a", "at")
    yield from point.kernel(*KERNEL)
    yield from point.policy(1, "1, 0, 0", "0, 1/2, 1/2", "1/3, 1/3, 1/3")
    yield point.average_policy(1, "4/9, 5/18, 5/18")
    yield from point.policy(2, "1, 0, 0", column, "1/3, 1/3, 1/3")
    yield from point.values(*VALUES)


@claim(
    "eudrl/example-2.c",
    "Along ray C, π_2(·|g=1) tends to (0, 1/3, 2/3), and its objective again to 2/3.",
    scope=SCOPE,
    expect="reproduced",
    wrong={"column": "0, 3/4, 1/4"},
    note="The kernel is labelled (a|g) for (g|a).",
)
def ray_c(column: str = "0, 1/3, 2/3") -> Iterator[Evidence]:
    ray = OneStep("deterministic-c", "limit")
    yield from ray.kernel(*KERNEL)
    yield from ray.policy(1, "1, 0, 0", "0, 1/2, 1/2", "1/2, 0, 1/2")
    yield ray.average_policy(1, "1/2, 1/6, 1/3")
    yield from ray.policy(2, "1, 0, 0", column, "3/5, 0, 2/5")
    yield from ray.values(*VALUES)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
