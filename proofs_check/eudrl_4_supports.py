"""Štrupl et al., section 4: supports are stable near a deterministic kernel λ_0.

C is the set of critical states: those in the supports of both den and ν at λ_0, for π_0 > 0.
"""

import sys
from collections.abc import Iterator

from sympy import Rational, symbols

from proofs_check.support import on_track
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import (
    WHOLE,
    equal,
    spelt,
)
from proofs_check.support.on_track import (
    EVERY_TASK,
    EVERY_TASK_AND_N,
    ON_TRACK,
    VISITED,
    C,
    base,
    by_induction,
    n,
    on_paper,
    run,
    t,
)
from proofs_check.support.segments import segments
from proofs_check.support.stability import FAR
from symudrl import (
    MDP,
    Evidence,
    Instance,
    Quantity,
    Recursion,
    Relation,
    Task,
    check_claims,
    claim,
    cross_check,
    prove,
    prove_scalar,
    prove_supports,
    search,
    unchecked,
)


@claim(
    "eudrl/definition-4",
    "In a compatible family of tasks, only the kernel varies.",
    scope="a definition",
    expect="unchecked",
)
def compatible_family() -> Evidence:
    return unchecked("It defines a term. Each ray in this ledger is such a family.")


@claim(
    "eudrl/definition-5",
    "At a deterministic λ_0, the set C of critical states is the same for every positive π_0.",
    scope="every task, even if its base kernel is not deterministic",
    expect="proved",
    lean=in_lean("definition_5_3"),
    wrong={"initial": "any"},
)
def critical_states(initial: str = "positive") -> Evidence:
    return prove_supports(base.denominator(0) & base.visits(0) == C, base="any", initial=initial)


@claim(
    "eudrl/equation-4.2",
    """On up to 6 states, a row at distance less than 2 from a deterministic row keeps that row's
    successor.""",
    scope="all probabilities",
    expect="proved",
    wrong={"radius": "2.1"},
)
def support_of_the_kernel(radius: str = "2") -> Evidence:
    kept, *rest = row = symbols("p0:6")
    distance = abs(kept - 1) + sum(map(abs, rest))
    premises = [*(p >= 0 for p in row), equal(sum(row), 1), distance < Rational(radius)]
    return prove_scalar(
        [equal(distance, 2 * (1 - kept)), kept > 0],
        premises,
        label="The distance is 2(1 − p0), and p0 > 0",
    )


@claim(
    "eudrl/equation-4.3",
    """For δ < 2, a trajectory that meets its goal under λ_0 keeps a positive probability under
    every iterate.""",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    wrong={"any_end": True},
)
def successes_persist(any_end: bool = False) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        steps = {
            (state, len(actions) - k, goal, action)
            for states, actions, goal, _ in i.base.trajectories(0)
            if any_end or i.task.goal_map[states[-1]] == goal
            for k, (state, action) in enumerate(zip(states, actions))
        }
        return ((i.run.policy(0, *step) > 0).for_every_n() for step in sorted(steps))

    kept = (VISITED if any_end else ON_TRACK) <= run.policy(n)
    yield on_paper(on_track.TRAJECTORIES, by_induction(run, kept))
    yield cross_check(search(relations, WHOLE.but(noise=FAR)))


@claim(
    "eudrl/lemma-6.1",
    "For δ < 2, visited pairs (a, x) with num > 0 at λ_0 stay so; at λ_0 itself no others appear.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_6"),
    wrong={"near": False},
)
def choices_persist(near: bool = True) -> Iterator[Evidence]:
    return on_track.choices_persist(near=near)


@claim(
    "eudrl/lemma-6.2",
    "For δ < 2, C stays within the supports of den and ν; at λ_0 it equals their intersection.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_6"),
    wrong={"near": False},
)
def critical_states_persist(near: bool = True) -> Iterator[Evidence]:
    return on_track.critical_states_persist(near=near)


@claim(
    "eudrl/lemma-6.3",
    "For δ < 2, each critical state starts a diagonal segment of positive probability.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_6"),
    wrong={"near": False},
)
def diagonal_segments_persist(near: bool = True) -> Evidence:
    return on_track.diagonal_segments_persist(near=near)


@claim(
    "eudrl/lemma-6.4",
    "At λ_0, an action with num > 0 at a critical state with h > 1 leads to a critical state.",
    scope=EVERY_TASK,
    expect="proved",
    lean=in_lean("lemma_6_4", "definition_5_3"),
    wrong={"any_action": True},
)
def choices_stay_critical(any_action: bool = False) -> Evidence:
    return on_track.choices_stay_critical(any_action)


@claim(
    "eudrl/lemma-6.5",
    "At λ_0, where den > 0, an action with num = 0 has Q = 0 under every policy.",
    scope="every task; every policy, through Q*",
    expect="proved",
    lean=in_lean("lemma_6_4"),
    wrong={"any_command": True},
)
def other_choices_fail(any_command: bool = False) -> Evidence:
    return on_track.other_choices_fail(any_command)


@claim(
    "eudrl/lemma-7",
    "Lemma 6 holds on trailing and on diagonal segments, with the same C.",
    scope=EVERY_TASK_AND_N,
    expect="proved",
    lean=in_lean("lemma_6", "lemma_6_4", "definition_5_3"),
    wrong={"near": False},
)
def subspaces(near: bool = True) -> Iterator[Evidence]:
    return on_track.all_five(segments=on_track.SUBSPACES, near=near, shape=on_track.SHAPE)


@claim(
    "eudrl/equation-4.4",
    "At λ_0, the visited pairs (a, x) with num > 0 are the same in all three segment spaces.",
    scope=EVERY_TASK,
    expect="proved",
    lean=in_lean("lemma_9", "definition_5_3"),
    wrong={"visited_only": False},
)
def same_choices(visited_only: bool = True) -> Evidence:
    on = VISITED if visited_only else t.commands
    return prove_supports(
        on & base.numerator(0) == on & base.numerator(0, "all"), segments=on_track.SUBSPACES
    )


@claim(
    "eudrl/section-4.2",
    """A misprint in the display before Lemma 7, not in equation 4.5: den on diagonal segments is
    defined by the event S_h = g. The proof of that lemma needs it to be positive on C.""",
    scope="N = 1, every transition into state 0, and a goal map ρ that swaps the states 0 and 1",
    expect="refuted",
    severity="misprint",
)
def display_as_printed() -> Iterator[Evidence]:
    sink = MDP({state: {"go": {0: 1}} for state in (0, 1)}, parameters={"alpha": (0, 1)})
    swapped = Task(sink, 1, goals={0: 1, 1: 0}, commands=[(0, 1, 1)])
    i = Instance(swapped, "all", 0, 0)
    (x,) = i.critical
    fitting = (
        count
        for segment, count in segments(i, 0).items()
        if segment.command == x and segment.states[-1] == x.goal
    )
    yield prove(Quantity.of(sum(fitting)).named(f"den^diag{spelt(x)}") > 0)
    # With the identity for ρ, the event is that of success.
    arrives = Recursion(Task(sink, 1, commands=[(0, 1, 1)])).objective(0)
    yield prove(arrives.named("P(S_1 = 1)") > 0, alpha=0)


@claim(
    "eudrl/section-4.2:repaired",
    "With the event ρ(S_h) = g, as in Definition 5, den is positive on C.",
    scope=EVERY_TASK,
    expect="proved",
    lean=in_lean("lemma_6"),
    wrong={"critical_only": False},
)
def display(critical_only: bool = True) -> Evidence:
    on = C if critical_only else t.commands
    return prove_supports(on <= base.denominator(0, "diagonal"))


@claim(
    "eudrl/equation-4.5",
    "C is the same on trailing and on diagonal segments.",
    scope=EVERY_TASK,
    expect="proved",
    lean=in_lean("definition_5_3"),
    wrong={"visited_only": False},
    note="It is right. The display before Lemma 7, which defines its den, has S_h for ρ(S_h).",
)
def same_critical_states(visited_only: bool = True) -> Evidence:
    on = VISITED if visited_only else t.commands
    return prove_supports(
        on & base.denominator(0) == on & base.denominator(0, "all"), segments=on_track.SUBSPACES
    )


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
