"""Tasks within 10^-30 of a tie must not get the limit of the tied task."""

from fractions import Fraction

import pytest
from long_run_tasks import TIED, arms, task

from symudrl import Recursion, Undecided, Verdict, budget, oo, prove

TINY = Fraction(1, 10**30)


@pytest.mark.parametrize(
    ("shift", "excess", "verdict"), [(TINY, TINY / 2, Verdict.REFUTED), (-TINY, 0, Verdict.PROVED)]
)
def test_a_maximum_at_or_beside_a_vertex(shift, excess, verdict):
    """Inside, J = Σ m(a)·c_g(a)² = 5/8 for every m. At the vertex, only the first arm is pulled."""
    J = Recursion(arms(["3/4", "1/4"], f"({Fraction(3, 4) + shift})")).objective(oo)
    with budget(0.03):
        assert Fraction(str(J.at())) == Fraction(5, 8) + excess
        assert prove(8 * J == 5).verdict is verdict


NEARLY_TIED = task(
    {
        "s": [{"a": 1}, {"b": 1}],
        "a": [{"win": 1}, {"win": "1/2", "lose": "1/2"}],
        "b": [{"win": 1 - TINY, "lose": TINY}, {"win": "1/4", "lose": "3/4"}],
    },
    2,
    [("s", 2, "win")],
    ["win", "lose"],
)


@pytest.mark.parametrize("run", [Recursion(NEARLY_TIED), Recursion(TIED, epsilon=TINY)])
def test_a_drift_that_floats_cannot_see_is_no_continuum(run):
    with pytest.raises(Undecided, match="convergence is not proved"):
        run.policy(oo, "s", 2, "win", 0).enclose(digits=8, budget=0.03)
