"""Štrupl et al., section 2 and appendix A: values, and the law of segments.

Each claim sets the recursion's quantities against trajectories that are listed one by one, on
seeded tasks. Where Lean has no proof, unknown entries prove it up to a shape too.
"""

import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from math import prod

from proofs_check.support.episodes import Walks, choices, segment_law, summed
from proofs_check.support.every_task import (
    EVERY_TASK,
    by_identities,
    with_one_goal,
)
from proofs_check.support.lean import in_lean
from proofs_check.support.notation import FEW, GENERAL, SMALL, initial_commands, total, transient
from proofs_check.support.segments import arrivals, marginal, segments
from symudrl import (
    Command,
    Comparison,
    Evidence,
    Instance,
    Polynomial,
    PolynomialTask,
    Quantity,
    Relation,
    check_claims,
    claim,
    cross_check,
    search,
    unchecked,
)

SCOPE = f"{EVERY_TASK}; cross-checked on {SMALL}"
LISTED = f"the law of listed episodes, without the step, for {SCOPE}"
DIVIDING = "dividing by the count of what comes before, where that is positive"


@claim(
    "eudrl/equation-2.1",
    "V and Q are the probabilities that the goal is met after exactly h steps.",
    scope=SCOPE,
    expect="bounded",
    wrong={"early": 1},
    note="It is printed for h > 1, and holds for h = 1 too.",
)
def values_are_probabilities(early: int = 0) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        for x in i.run.reachable_commands():
            end = x.horizon - early, x.goal
            yield i.run.value(0, *x) == arrivals(i, x)[end]
            yield from (
                i.run.action_value(0, *x, a) == arrivals(i, x, a)[end] for a in i.task.actions
            )

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        walks = Walks(t)
        for x in t.commands:
            yield (t.value(*x) == walks.ends(x, x[1] - early)[x[2]]).named(f"V{x} is that chance")
            for a in t.actions(x[0]):
                yield (t.action_value(*x, a) == walks.ends_after(x, a, x[1], x[2])).named(
                    f"Q{x, a} is that chance"
                )

    yield by_identities(identities)
    yield cross_check(search(relations, GENERAL, instances=40))


@claim(
    "eudrl/equation-2.2",
    "The objective is the mean of V over the initial commands.",
    scope=SCOPE,
    expect="bounded",
    wrong={"weighted": False},
    note="The sum is printed with μ, the law of states, for μ̄, the law of commands.",
)
def objective_is_mean_value(weighted: bool = True) -> Iterator[Evidence]:
    def relation(i: Instance) -> Relation:
        starts = initial_commands(i.task)
        weights = {x: p if weighted else Fraction(1, len(starts)) for x, p in starts.items()}
        return i.run.objective(0) == total(i.run.value(0, *x) * p for x, p in weights.items())

    def identity(t: PolynomialTask) -> Comparison:
        even = Fraction(1, len(t.commands))
        mean = t.total(t.value(*x) * (t.issued(*x) if weighted else even) for x in t.commands)
        return (t.objective() == mean).named("J is the mean of V")

    yield by_identities(identity)
    yield cross_check(search(relation, GENERAL))


@claim(
    "eudrl/equation-2.3",
    "No initial command has horizon 0.",
    scope="a standing assumption",
    expect="unchecked",
    note="Remark 2 orders the triple as (s, g, h) for (s, h, g).",
)
def no_absorbing_start() -> Evidence:
    return unchecked("It is an assumption, not a result. A task that breaks it is rejected.")


@claim(
    "eudrl/equation-2.4",
    "The expected number c of segments has 0 < c ≤ N(N+1)/2.",
    scope=f"listed episodes of {SMALL}",
    expect="checked",
    lean=in_lean("equation_2_4"),
    wrong={"after": 0},
)
def segment_count(after: int = 1) -> Evidence:
    def relations(i: Instance) -> list[Relation]:
        count, horizon = i.run.segment_count(), i.task.horizon
        return [
            count == sum(segments(i).values()),
            count > 0,
            2 * count <= horizon * (horizon + after),
        ]

    return search(relations, GENERAL, instances=FEW)


Story = tuple[Hashable, ...]


def conditionals(i: Instance, offset: int) -> set[tuple[Command, Story, Fraction]]:
    """Within segments s_0, a_0, s_1, …: the law of each action (offset 1) or state (offset 2)."""
    counts: dict[tuple[Command, int, Story], Fraction] = defaultdict(Fraction)
    for segment, count in segments(i).items():
        story = [item for pair in zip(segment.states, segment.actions) for item in pair]
        for end in range(1, len(story) + 2):
            counts[segment.command, len(segment.actions), (*story, segment.states[-1])[:end]] += (
                count
            )
    return {
        (x, story, count / counts[x, length, story[:-1]])
        for (x, length, story), count in counts.items()
        if len(story) > 1 and (len(story) - 1) % 2 == offset % 2
    }


def continuations(
    t: PolynomialTask, offset: int
) -> Iterator[tuple[tuple[int, int, int], tuple[int, ...], Polynomial, Polynomial]]:
    """Likewise with unknowns: how many segments of a length begin so, and so but for the last."""
    level = {(x, len(story), story): count for (x, story), count in segment_law(t).items()}
    while level:
        shorter = summed(t, (((x, k, story[:-1]), count) for (x, k, story), count in level.items()))
        for (x, k, story), count in level.items():
            if (len(story) - 1) % 2 == offset % 2:
                yield x, story, count, shorter[x, k, story[:-1]]
        level = {key: count for key, count in shorter.items() if len(key[2]) > 1}


@claim(
    "eudrl/equation-2.5",
    "Within a segment, given all before it, action i follows π(·|s_i, h_0 − i, g_0). Also A.1.",
    scope=LISTED,
    expect="bounded",
    wrong={"countdown": 0},
    note="It is printed with h and g for h_0 and g_0, and for i ≤ k, though there is no action k.",
)
def actions_follow_the_policy(countdown: int = 1) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        for x, story, probability in sorted(conditionals(i, 1)):
            horizon = x.horizon - countdown * (len(story) // 2 - 1)
            yield i.run.policy(0, story[-2], horizon, x.goal, story[-1]) == probability

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        for (_, horizon, goal), story, count, before in continuations(t, 1):
            left = horizon - countdown * (len(story) // 2 - 1)
            chance = t.policy(story[-2], left, goal, story[-1])
            yield (count == before * chance).named(f"The last action of {story} follows π")

    yield with_one_goal(identities, DIVIDING)
    yield cross_check(search(relations, GENERAL, instances=40))


@claim(
    "eudrl/equation-2.6",
    "Within a segment, given all before it, the next state follows the kernel. Also A.2.",
    scope=LISTED,
    expect="bounded",
    wrong={"origin": 0},
)
def states_follow_the_kernel(origin: int = -3) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        kernel = i.task.mdp.transitions
        for _, story, probability in sorted(conditionals(i, 2)):
            yield Quantity.of(kernel[story[origin]][story[-2]].get(story[-1], 0)) == probability

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        for _, story, count, before in continuations(t, 2):
            chance = t.kernel(story[origin], story[-2], story[-1])
            yield (count == before * chance).named(f"The last state of {story} follows λ")

    yield with_one_goal(identities, DIVIDING)
    yield cross_check(search(relations, GENERAL, instances=40))


@claim(
    "eudrl/equation-2.7",
    "The next policy maximises the expected log-likelihood of the segments' first actions.",
    scope=SCOPE,
    expect="bounded",
    wrong={"n": 0},
)
def maximum_likelihood(n: int = 1) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        matching: dict[Command, Fraction] = marginal(segments(i), lambda segment: segment.hindsight)
        chosen = marginal(segments(i), lambda segment: (segment.hindsight, segment.actions[0]))
        return (
            i.run.policy(n, x.state, x.horizon, x.goal, a) * matching[x] >= count
            for (x, a), count in chosen.items()
        )

    def optimality(t: PolynomialTask) -> Iterator[Comparison]:
        policy = t.next_policy if n else t.policy
        for x, a in choices(t):
            share = t.numerator(*x, a) / t.denominator(*x)
            yield (policy(*x, a) >= share).named(f"π_{n}{x, a} ≥ num/den")

    step = """num ≤ den · π_1 suffices for a maximum, since log is concave; num is the count of
    segments by eudrl/equation-4.1"""
    yield by_identities(optimality, step)
    yield cross_check(search(relations, GENERAL, instances=40))


@claim(
    "eudrl/equation-2.8",
    """The next policy is the law of a segment's first action, given its start, length and end goal,
    wherever those have positive probability.""",
    scope=f"listed episodes of {SMALL}",
    expect="checked",
    lean=in_lean("definition_5_1"),
    wrong={"action": -1},
)
def hindsight_conditional(action: int = 0) -> Evidence:
    def relations(i: Instance) -> Iterator[Relation]:
        matching: dict[Command, Fraction] = marginal(segments(i), lambda segment: segment.hindsight)
        chosen = marginal(segments(i), lambda segment: (segment.hindsight, segment.actions[action]))
        for x, count in matching.items():
            yield from (i.run.policy(1, *x, a) == chosen[x, a] / count for a in i.task.actions)

    return search(relations, GENERAL, instances=FEW)


@claim(
    "eudrl/appendix-a.marginal",
    "Segments of length k ≤ h start at the command x as often as episodes visit x.",
    scope=SCOPE,
    expect="bounded",
    wrong={"any_length": True},
    note="The condition k ≤ h is left implicit.",
)
def segment_starts(any_length: bool = False) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        starts = marginal(segments(i), lambda segment: (segment.command, len(segment.actions)))
        for x in transient(i.task):
            for length in range(1, (i.task.horizon if any_length else x.horizon) + 1):
                yield i.run.visits(0, *x) == starts[x, length]

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        starts = summed(t, (((x, len(story) // 2), p) for (x, story), p in segment_law(t).items()))
        for x in t.commands:
            for length in range(1, (t.horizon if any_length else x[1]) + 1):
                yield (t.visits(*x) == starts[x, length]).named(f"w{x} counts length {length}")

    yield with_one_goal(identities)
    yield cross_check(search(relations, GENERAL, instances=40))


@claim(
    "eudrl/appendix-a.product",
    "A segment's frequency is the visits to its start times its policy and kernel factors.",
    scope=SCOPE,
    expect="bounded",
    wrong={"countdown": 0},
)
def segment_factorises(countdown: int = 1) -> Iterator[Evidence]:
    def relations(i: Instance) -> Iterator[Relation]:
        kernel = i.task.mdp.transitions
        for (x, states, actions, _), count in list(segments(i).items())[:40]:
            factors = (
                i.run.policy(0, s, x.horizon - countdown * k, x.goal, a) * kernel[s][a][t]
                for k, (s, a, t) in enumerate(zip(states, actions, states[1:]))
            )
            yield prod(factors, start=i.run.visits(0, *x)) == count

    def identities(t: PolynomialTask) -> Iterator[Comparison]:
        for (x, story), count in segment_law(t).items():
            factors = (
                t.policy(s, x[1] - countdown * k, x[2], a) * t.kernel(s, a, u)
                for k, (s, a, u) in enumerate(zip(story[::2], story[1::2], story[2::2]))
            )
            yield (prod(factors, start=t.visits(*x)) == count).named(f"The product for {story}")

    yield with_one_goal(identities)
    yield cross_check(search(relations, GENERAL, instances=30))


if __name__ == "__main__":
    sys.exit(check_claims(__name__))
