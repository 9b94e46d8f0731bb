"""The papers' outlines, from which proofs-check writes its summary.

An item uses those that its proof cites or repeats. A flaw is used only by the proofs that take the
flawed part itself. Where the checks in Python cover less than an item says, `only` keeps its line
from saying more.
"""

from symudrl import Flaw, Item, Paper

ONE_STEP = "one step"


def lemmas(*numbers: int) -> list[str]:
    return [f"Lemma {number}" for number in numbers]


def propositions(*numbers: int | str) -> list[str]:
    return [f"Proposition {number}" for number in numbers]


def in_the_long_run(name: str, *uses: str, proviso: str = "") -> Item:
    """A main result about n → ∞. Python checks one step, or a corollary's limits on a few tasks."""
    only = ONE_STEP if name.startswith("Theorem") else "a few tasks"
    return Item(name, uses=uses, main=True, only=only, proviso=proviso)


EUDRL_FLAWS = [
    Flaw(
        "section-4.2",
        used_by=["Lemma 7", "Lemma 46", "Equation 4.4", "Equation 4.5", "Equation 5.1"],
    ),
    Flaw("theorem-16.proof", used_by=["Theorem 16", "Theorem 17"], in_proof=True),
    Flaw(
        "corollary-19.range",
        used_by=[],
        gist="Corollary 19: its fixed n must be at least 1, as its proof and its context say.",
    ),
    # Theorem 25 quotes the strict sign, but for any positive α.
    Flaw("lemma-22", used_by=[]),
    Flaw(
        "corollary-27.constant",
        used_by=["Corollary 27"],
        gist="Corollary 27: α needs N(N + 1) for N(N − 1), as in Lemma 22.",
    ),
    Flaw("lemma-30.proof", used_by=["Lemma 30.6"], in_proof=True),
    Flaw(
        "corollary-36.constant",
        used_by=["Corollary 36"],
        gist="Corollary 36: its α is 0 on Example 7. It needs the α of Lemma 42.",
    ),
    Flaw(
        "corollary-36.remark",
        used_by=["Corollary 36.1"],
        gist="Corollary 36: κ_h can fall with h. Point 1 holds all the same, by another proof.",
    ),
    Flaw("example-1.c", used_by=[]),
    Flaw(
        "epsilon-regular",
        used_by=["Theorem 34", "Theorem 35", "Corollary 36"],
    ),
    # Theorems 34 and 35 take only the lemma's continuity, and Corollary 36 the repaired form.
    Flaw(
        "lemma-44",
        used_by=[],
        gist="Lemma 44: its estimate needs the maximum over all actions.",
    ),
    Flaw("equation-d.3", used_by=["Theorem 34", "Theorem 35", "Corollary 36"]),
]


def our_results() -> Paper:
    """It has no name in this module, so `proofs-check new` prints these claims in detail."""
    return Paper(
        "new",
        "Our own results; in Lean, the first two settle the open problem of Štrupl et al.",
        [
            Item("Long-run policies can jump", id="starved-branch"),
            Item("Long-run objectives cannot", id="flow-rate"),
            Item("eUDRL need not converge", id="no-convergence"),
            Item("The flow lemma", id="flow-lemma"),
            Item("The flow theorem", id="flow-theorem", only=ONE_STEP),
            Item("Theorem 31's step, N for 2N", id="theorem-31-sharper"),
            Item("Theorem 34 without a limit", id="theorem-34-sharper"),
            Item("π·Q never lowers J (ε = 0)", id="reward-weighting"),
        ],
    )


EUDRL = Paper(
    "eudrl",
    "On the Convergence and Stability of Upside-Down Reinforcement Learning, …",
    [
        *(f"Equation 2.{k}" for k in range(1, 9)),
        Item("Lemma 3", uses=[f"Equation 2.{k}" for k in range(5, 9)], proviso="den > 0"),
        Item("Section 3.3", uses=lemmas(3), only="fixed commands, and no buffer"),
        "Definition 4",
        "Definition 5",
        "Equation 4.1",
        Item("Equation 4.2", only="rows of up to 6 states"),
        "Equation 4.3",
        "Lemma 6",
        "Section 4.2",
        Item("Lemma 7", uses=["Lemma 6", "Section 4.2"]),
        Item("Equation 4.4", uses=lemmas(6, 7)),
        Item("Equation 4.5", uses=lemmas(6, 7)),
        "Section 5",
        "Definition 8",
        Item("Lemma 9", uses=lemmas(6)),
        Item("Lemma 10", uses=lemmas(6, 9)),
        Item("Equation 5.1", uses=["Lemma 9", "Equation 4.4"]),
        Item("Lemma 11", uses=[*lemmas(7, 10), "Equation 4.5", "Equation 5.1"]),
        "Lemma 12",
        "Definition 13",
        "Remark 14",
        "Lemma 15",
        Item("Theorem 16", uses=lemmas(3, 6, 10, 12, 15), main=True),
        Item("Theorem 17", uses=["Theorem 16", "Equation 4.5", *lemmas(3, 7, 11)], main=True),
        Item("Corollary 18", uses=["Theorem 16", "Lemma 12"], main=True),
        Item("Corollary 19", uses=["Corollary 18", *lemmas(10, 12)], main=True),
        "Lemma 20",
        Item("Lemma 21", uses=lemmas(6, 20)),
        Item("Lemma 22", uses=["Equation 2.4"]),
        "Remark 23",
        Item("Lemma 24", only=ONE_STEP),
        in_the_long_run("Theorem 25", "Remark 23", *lemmas(3, 6, 10, 12, 21, 22, 24)),
        in_the_long_run("Theorem 26", "Theorem 25", "Equation 4.5", *lemmas(3, 7, 11)),
        in_the_long_run("Corollary 27", "Theorem 25", *lemmas(6, 20, 21, 22, 24)),
        "Remark 28",
        Item("Remark 29", uses=["Corollary 27"]),
        Item("Lemma 30", uses=lemmas(24), only="for N ≤ 8"),
        in_the_long_run("Theorem 31", "Remark 23", *lemmas(3, 6, 10, 12, 20, 30)),
        in_the_long_run("Theorem 32", "Theorem 31", "Equation 4.5", *lemmas(3, 7, 11)),
        in_the_long_run("Corollary 33", "Theorem 31", *lemmas(20, 30), proviso="x_0 ≠ x_u"),
        in_the_long_run(
            "Theorem 34", "Equation D.3", *lemmas(3, 12, 40, 41, 42, 44, 45), proviso="γ > 0"
        ),
        in_the_long_run(
            "Theorem 35", "Theorem 34", "Equation 4.5", *lemmas(3, 46, 47), proviso="γ > 0"
        ),
        in_the_long_run("Corollary 36", "Theorem 34", *lemmas(20, 42, 44, 45)),
        "Appendix A",
        "Equation B.1",
        "Example 1",
        "Example 2",
        Item("Example 3", only="from the π_0 of Figure 4(b)"),
        Item("Example 4", only="two steps, for every α"),
        Item("Example 5", only="two facts about its grid"),
        Item("Example 6", only="one fact about its grid"),
        Item("Example 7", only="two facts about its grid"),
        "Lemma 37",
        Item("Lemma 38", uses=lemmas(12, 37)),
        Item("Lemma 39", uses=lemmas(6)),
        Item("Lemma 40", uses=lemmas(6)),
        Item("Lemma 41", uses=lemmas(6, 10, 40)),
        "Lemma 42",
        Item("ε-regularity", id="epsilon-regular"),
        Item("Remark 43", uses=["ε-regularity"]),
        Item("Lemma 44", uses=["Lemma 21", "Remark 43"], flaw_in="its estimate"),
        Item("Lemma 45", uses=lemmas(24), only=ONE_STEP),
        Item("Equation D.3", uses=["Remark 23", *lemmas(3, 42)]),
        Item("Lemma 46", uses=lemmas(7, 40)),
        Item("Lemma 47", uses=["Equation 4.4", "Equation 4.5", *lemmas(41, 46)]),
    ],
    authors="Štrupl et al.",
    numbers={
        "Example 1, α → 0 on ray A": ["example-1.a", "π_2(·|g=0)", "J^π_2"],
        "Example 1, at α = 0": ["example-1.b", "π_2(·|g=0)", "J^π_2"],
        "Example 1, α → 0 on ray C": ["example-1.c", "π_2(·|g=0)", "J^π_2"],
    },
    flaws=EUDRL_FLAWS,
    sequel=our_results(),
    beyond=[
        *(f"example-{k}.long-run" for k in range(3, 8)),
        *(f"corollary-{k}.long-run" for k in (27, 33, 36)),
    ],
)

REWARDS = Paper(
    "rewards",
    "Reinforcement learning with imperceptible rewards",
    [
        "Example 1",
        Item("Definition 4", only="its polytope, at four sizes"),
        "Definition 7",
        "Proposition 1",
        Item("Proposition 2", uses=propositions("A.1")),
        Item("Proposition 3", uses=propositions(1, "A.4")),
        Item("Proposition 4", uses=propositions(2, "A.4")),
        Item("Theorem 1", uses=propositions(4, "A.5", "A.6", "A.8", "A.10", "A.11"), main=True),
        "Definition 15",
        Item("Proposition 5", uses=propositions("A.8", "A.10", "A.11", "A.12")),
        Item(
            "Theorem 2",
            uses=propositions("A.13", "A.14", "A.15", "A.16", "A.17", "A.21", "B.1"),
            main=True,
        ),
        Item("Proposition A.1", only="one real coordinate, for all values"),
        *(Item(name, only="the projections") for name in propositions("A.2", "A.3")),
        Item("Proposition A.4", uses=propositions("A.2", "A.3")),
        Item("Proposition A.5", uses=propositions("A.4")),
        *propositions("A.6", "A.7"),
        Item("Proposition A.8", uses=propositions("A.7")),
        "Proposition A.9",
        Item("Proposition A.10", uses=propositions("A.9")),
        Item("Proposition A.11", only="two experiments"),
        "Proposition A.12",
        Item("Proposition A.13", flaw_in="two of its sums"),
        "Proposition A.14",
        Item("Proposition A.15", uses=propositions("A.14")),
        "Proposition A.16",
        Item("Proposition A.17", uses=propositions("A.16")),
        *propositions("A.18", "A.19"),
        Item("Proposition A.20", uses=propositions("A.18", "A.19")),
        Item("Proposition A.21", uses=propositions("A.20")),
        Item("Definition B.1", only="four classes of functions"),
        "Proposition B.1",
    ],
    authors="Kosoy",
    flaws=[
        Flaw(
            "theorem-2.constant",
            used_by=["Theorem 2"],
            in_proof=True,
            gist="Kosoy, Theorem 2: if τ + t_est is small, the proof needs 2·t_est/T for 2/T.",
        ),
        Flaw(
            "proposition-a.13",
            used_by=["Theorem 2"],
            gist="Kosoy, Proposition A.13: two sums follow the wrong policy through interludes.",
        ),
        # The learner of Theorem 2 meets the stronger premise.
        Flaw("proposition-a.15", used_by=[]),
        # Theorem 2 takes δ = (1 − γ)², where the proposition holds.
        Flaw("proposition-a.17", used_by=[]),
    ],
)
