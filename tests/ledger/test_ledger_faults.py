"""With a fault in the engine, the checks of the main results stop passing.

Each fault gets a process of its own, so that no cache keeps a right answer or leaks a wrong one.
"""

import json
import subprocess
import sys
from copy import copy
from dataclasses import replace

import pytest

from symudrl import Verdict, claims_of
from symudrl.numbers.functions import ONE, ZERO
from symudrl.numbers.parsing import to_function
from symudrl.udrl import counting, step
from symudrl.udrl.algorithm import SEGMENTS


def keeps_the_old_policy(patch):
    patch.setattr(step.Step, "__call__", lambda self, flow, before, n=None: step.Fit(before.policy))


def with_flow(patch, change):
    """Count the segments of a flow that `change` has altered."""
    counts = step.Step.counts

    def altered(self, flow):
        own = copy(flow)
        change(own)
        return counts(self, own)

    patch.setattr(step.Step, "counts", altered)


def ignores_the_visits(patch):
    def change(flow):
        stages = flow.inputs.commands.stages
        flow.visits = [flow.inputs.repeated(ONE, len(stage.commands)) for stage in stages]

    with_flow(patch, change)


def counts_only_first_steps(patch):
    with_flow(patch, lambda flow: setattr(flow, "visits", list(flow.inputs.issued)))


def ignores_the_first_action(patch):
    def change(flow):
        flow.policy = flow.inputs.repeated(ONE, len(flow.inputs.commands.rows.columns))

    with_flow(patch, change)


def credits_every_goal(patch):
    def ending(plan, stage):
        return [[*range(plan.width)] for _ in stage.below]

    patch.setattr(counting.Counting, "ending", ending)


def with_epsilon(patch, change):
    update = step.update

    def altered(coefficients, *arguments):
        return update(coefficients._replace(epsilon=change(coefficients.epsilon)), *arguments)

    patch.setattr(step, "update", altered)


def forgets_epsilon(patch):
    with_epsilon(patch, lambda epsilon: ZERO)


def mixes_in_too_much(patch):
    with_epsilon(patch, lambda epsilon: epsilon + to_function("1/100"))


def counts_only_diagonal_segments(patch):
    for name in "all", "trailing":
        patch.setitem(SEGMENTS, name, replace(SEGMENTS["diagonal"], name=name))


CONTINUITY = ["theorem-16.limits", "theorem-17", "corollary-18", "corollary-19"]
COVERED = ["theorem-25", "theorem-26", "corollary-27.5"]
UNIQUE = ["theorem-31", "theorem-32", "corollary-33.4"]
REGULARISED = ["theorem-34.1", "theorem-35", "corollary-36.5"]
MAIN = [*CONTINUITY, *COVERED, *UNIQUE, *REGULARISED]
# The last two faults give recursions that obey the same bounds, so only Lemma 3 can notice them.
NOTICED_BY = {
    keeps_the_old_policy: MAIN,
    credits_every_goal: MAIN,
    mixes_in_too_much: MAIN,
    counts_only_first_steps: [*CONTINUITY, *UNIQUE],
    ignores_the_visits: COVERED,
    forgets_epsilon: REGULARISED,
    ignores_the_first_action: ["lemma-3.3"],
    counts_only_diagonal_segments: ["lemma-3.1"],
}


@pytest.mark.parametrize("fault", NOTICED_BY, ids=lambda fault: fault.__name__)
@pytest.mark.slow
def test_a_fault_is_noticed(fault):
    command = [sys.executable, __file__, fault.__name__]
    noticed = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert noticed == dict.fromkeys(NOTICED_BY[fault], True)


def notices(claim):
    """A relation fails. A crash of the faulty code would show nothing about the check."""
    outcome = claim.run()
    return outcome.verdict is Verdict.REFUTED or "Disagreement" in outcome.error


if __name__ == "__main__":
    (fault,) = (x for x in NOTICED_BY if x.__name__ == sys.argv[1])
    claims = {claim.id: claim for claim in claims_of("proofs_check")}
    fault(pytest.MonkeyPatch())
    print(json.dumps({name: notices(claims[f"eudrl/{name}"]) for name in NOTICED_BY[fault]}))
