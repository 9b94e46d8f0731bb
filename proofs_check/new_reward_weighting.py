"""A theorem about another update rule, which is not the paper's."""

import sys
from collections.abc import Iterator

from proofs_check.support.lean import PROJECT, in_lean
from proofs_check.support.notation import FEW, GENERAL, SMALL
from symudrl import Evidence, Instance, Relation, check_claims, claim, search


@claim(
    "new/reward-weighting",
    "With ε = 0, the rule policy*action_value never lowers J, for any kernel and any π_0.",
    scope=f"three steps, on {SMALL}",
    expect="checked",
    lean=in_lean(
        "Eudrl.Proofs.reward_weighting_improves", file=PROJECT / "Examples/RewardWeighting.lean"
    ),
    wrong={"epsilon": "1/2"},
)
def improves(epsilon: str = "0") -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        return (i.run.objective(n + 1) >= i.run.objective(n) for n in range(3))

    family = GENERAL.but(rule="policy*action_value", epsilon=epsilon)
    return search(relations, family, instances=FEW)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
