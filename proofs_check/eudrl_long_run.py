"""Proved limits in n: on Štrupl et al.'s Examples 3 to 7, and beside Corollaries 27, 33 and 36."""

import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction

from proofs_check.support.corollaries import lower
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import NEAR, SMALL, nearly_optimal
from proofs_check.support.premises import misleading, without_ties
from symudrl import (
    Evidence,
    Family,
    Instance,
    Quantity,
    Recursion,
    Relation,
    Undecided,
    bounds,
    budget,
    certify,
    check_claims,
    claim,
    load,
    oo,
    prove,
    search,
)

# For each example: its model, and lim J_n at α = 1/10 and at α = 1/100, to 20 places.
LIMITS = {
    3: ("cycle", "0.67167766193621299362", "0.86337937973549390955"),
    4: ("bandit", "0.78800000000000000000", "0.93218000000000000000"),
    5: ("grid", "0.49316777834237984531", "0.65003884326854605651"),
    6: ("odt-grid", "0.48058112936306089493", "0.70327806633739894888"),
    7: ("odt-grid-tied", "0.54430089332606305781", "0.73974594612032291983"),
}
# A search drops a draw whose limit needs more than this share of the usual work.
GLANCE = 0.03
PLACE = Fraction(1, 10**20)


def space(model: str) -> str:
    return "trailing" if "odt" in model else "all"


def example(model: str, epsilon: int | str = 0, initial: object = None) -> Recursion:
    return Recursion(load(model), space(model), epsilon, initial)


def limit_claim(number: int, model: str, *limits: str) -> None:
    @claim(
        f"eudrl/example-{number}.long-run",
        f"""On {space(model)} segments with ε = 1/10, from the uniform policy, π_n converges at α =
        1/10 and at α = 1/100. The limits of J_n are within 10^-20 of {limits[0]} and
        {limits[1]}.""",
        scope="these two α, which need not lie within the reach of the paper's bounds",
        expect="proved",
        wrong={"points": [("1/10", limits[1])]},
    )
    def check(
        points: Sequence[tuple[str, str]] = (("1/10", limits[0]), ("1/100", limits[1])),
    ) -> Iterator[Evidence]:
        run = example(model, "1/10")
        for noise, limit in points:
            proof = certify(run, alpha=noise, digits=22, each_action=True)
            if proof.rate is None:
                raise Undecided(f"{proof.method} shows that J_n converges, but not that π_n does")
            said = f"By {proof.method} at the rate {proof.rate}, lim J_n is in {proof.objective}"
            yield prove((abs(run.objective(oo) - limit) < PLACE).named(said), alpha=noise)


for number, entry in LIMITS.items():
    limit_claim(number, *entry)


def respected(
    number: int, run: Recursion, noise: Fraction | str, slack: int | str
) -> list[Relation]:
    """The corollary's lower bounds, with `slack` times their distance from 1; none if it fails."""
    bound = bounds(run, alpha=noise, base={"alpha": 0}, digits=30)[number]
    if not bound.applies:
        return []

    def least(key: str) -> Quantity:
        return 1 - Quantity.of(slack) * (1 - lower(bound[key]))

    mass = run.optimal_mass(oo, base={"alpha": 0}).min()
    return [mass >= least("policy"), run.objective(oo) >= least("objective")]


def beside_limits(
    number: int, cases: Sequence[tuple[str, Recursion, str]], family: Family, slack: int | str
) -> Iterator[Evidence]:
    for model, run, noise in cases:
        first, second = respected(number, run, noise, slack)
        named = [first.named(f"On {model}, lim min π_n(O)"), second.named("lim J_n")]
        yield prove([x.named(f"{x.text} is at least its bound") for x in named], alpha=noise)

    def statement(i: Instance) -> list[Relation]:
        i.require(misleading(i))
        relations = respected(number, i.run, i.noise, slack)
        try:
            with budget(GLANCE):
                i.require(relations and certify(i.run, alpha=i.noise, each_action=True).method)
        except Undecided:
            return []
        return relations

    if slack == 1:
        yield search(statement, family, instances=2, label="Where the limit is proved")


BOTH = f"where the corollary applies and the limit is proved: on examples, and on {SMALL}"
TIGHTER = {"slack": "1/1000"}


@claim(
    "eudrl/corollary-27.long-run",
    "Any limits of the least π_n(O) and of J_n respect Corollary 27, as repaired.",
    scope=BOTH,
    expect="checked",
    lean=in_lean("corollary_27_1", "corollary_27_4"),
    wrong=TIGHTER,
)
def corollary_27(slack: int | str = 1) -> Iterator[Evidence]:
    cases = [("the bandit", example("bandit"), noise) for noise in ("1/200", "1/20", "1/8")]
    return beside_limits(27, cases, NEAR.but(cover=True, noise="1/10000"), slack)


@claim(
    "eudrl/corollary-33.long-run",
    "Any limits of the least π_n(O) and of J_n respect Corollary 33.",
    scope=BOTH,
    expect="checked",
    lean=in_lean("corollary_33_1", "corollary_33_3"),
    wrong=TIGHTER,
)
def corollary_33(slack: int | str = 1) -> Iterator[Evidence]:
    close = nearly_optimal(load("odt-grid"), Fraction(9, 10), 0)
    cases = [
        ("the bandit", example("bandit"), "1/20"),
        ("Example 6", example("odt-grid"), "1e-6"),
        ("Example 6 from a good start", example("odt-grid", 0, close), "1/1000"),
    ]
    family = NEAR.but(horizon=2, noise="1e-8", adjust=without_ties)
    return beside_limits(33, cases, family, slack)


@claim(
    "eudrl/corollary-36.long-run",
    "Any limits of the least π_n(O) and of J_n respect Corollary 36, as repaired.",
    scope=BOTH,
    expect="checked",
    lean=in_lean("corollary_36_1", "corollary_36_4"),
    wrong=TIGHTER,
)
def corollary_36(slack: int | str = 1) -> Iterator[Evidence]:
    noises = {
        "bandit": "1/200",
        "cycle": "5e-19",
        "odt-grid": "5e-11",
        "odt-grid-tied": "5e-11",
    }
    cases = [(model, example(model, "1/10"), noise) for model, noise in noises.items()]
    return beside_limits(36, cases, NEAR.but(epsilon="1/10", noise="1e-12"), slack)


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
