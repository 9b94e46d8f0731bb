"""Two bounds that imply those of Štrupl et al., Theorems 31 and 34, and leave less room."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proofs_check.support.extremes import on_built_and_seeded
from proofs_check.support.notation import NEAR, REGULARISED, least_mass, least_start, most_mass
from proofs_check.support.premises import is_unique, misleading, without_ties
from symudrl import Evidence, Instance, Relation

# With more states than actions, an optimal action is more often the only one.
UNIQUE = NEAR.but(states=[3, 4], actions=2, horizon=2, noise="1/10000", adjust=without_ties)
# At this noise γ is below 1, despite its factor (|A|/ε)^N.
FAINT = REGULARISED.but(horizon=[1, 2], noise="1e-7")


def unique_optimum_step(spaces: Sequence[str], scale: str, unique: bool) -> Iterator[Evidence]:
    """One step raises p = min π(O) to p^N/(p^N + b), with b = δN²/(2(1 − δ/2)^N min μ̄)."""

    def relations(i: Instance) -> Iterator[Relation]:
        if misleading(i) and (is_unique(i) or not unique):
            horizon, stray = i.task.horizon, i.distance / 2
            b = stray * horizon**2 / ((1 - stray) ** horizon * least_start(i.task))
            for n in 0, 1:
                power = least_mass(i, n) ** horizon
                yield least_mass(i, n + 1) >= (power / (power + b * scale)).named("p^N/(p^N + b)")

    return on_built_and_seeded(relations, UNIQUE.but(segments=spaces))


def regularised_shortfall(spaces: Sequence[str], scale: str, first: int) -> Iterator[Evidence]:
    """0 ≤ c_M − π_n(O) ≤ (1 − ε)γ/(1 + γ), with γ = δN²/(2 min μ̄ (ε(1 − δ/2)/|A|)^N)."""

    def relations(i: Instance) -> Iterator[Relation]:
        horizon, stray = i.task.horizon, i.distance / 2
        move = (1 - stray) * i.epsilon / len(i.task.actions)
        gamma = stray * horizon**2 / (move**horizon * least_start(i.task)) * scale
        for x in misleading(i):
            for n in first, first + 1:
                shortfall = most_mass(i, x) - i.mass(n, x)
                yield shortfall >= 0
                yield shortfall <= ((1 - i.epsilon) * gamma / (1 + gamma)).named("(1 − ε)γ/(1 + γ)")

    return on_built_and_seeded(relations, FAINT.but(segments=spaces))
