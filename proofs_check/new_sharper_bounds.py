"""Two bounds that are sharper than those of Štrupl et al., and are not the paper's."""

import sys
from collections.abc import Iterator

from proofs_check.support.extremes import BUILT_AND_SEEDED, SPACES
from proofs_check.support.lean import in_lean
from proofs_check.support.sharper import regularised_shortfall, unique_optimum_step
from symudrl import Evidence, check_claims, claim


@claim(
    "new/theorem-31-sharper",
    """Under the premises of Theorem 31, for every δ < 2, one step raises p = min π(O) on C to at
    least p^N/(p^N + b), where b = δN²/(2(1 − δ/2)^N min μ̄). The paper has the exponent 2N, and a
    larger b.""",
    scope=f"two steps, in all three segment spaces, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("equation_7_10_sharper"),
    wrong={"scale": "49/50"},
)
def exponent_n(scale: str = "1") -> Iterator[Evidence]:
    return unique_optimum_step(SPACES, scale, unique=True)


@claim(
    "new/theorem-34-sharper",
    """Theorem 34 needs no limit in n. From any π_0, for every δ < 2 and n ≥ 2, 0 ≤ c_M − π_n(O) ≤
    (1 − ε)γ/(1 + γ) on C, where γ = δN²/(2 min μ̄ (ε(1 − δ/2)/|A|)^N).""",
    scope=f"n = 2 and 3, in all three segment spaces, on {BUILT_AND_SEEDED}",
    expect="checked",
    lean=in_lean("theorem_34_sharper"),
    wrong={"first": 1},
)
def two_steps(first: int = 2) -> Iterator[Evidence]:
    return regularised_shortfall(SPACES, "1", first)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
