"""The orbit falls onto a face on which there may be a continuum of fixed points.

The variables are dying (Y), neutral (U) or the rest (Z). ‖·‖ is the maximum norm. The names are
those of docs/proofs/long-run.md.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

from flint import arb, arb_mat, fmpq

from symudrl.errors import Rejected
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.contraction import MOST_VARIABLES, jacobian
from symudrl.long_run.check.passage import Passage
from symudrl.long_run.check.ratios import Ratio, Ratios, exact_image
from symudrl.long_run.check.reduction import MOST_WORK
from symudrl.long_run.check.tail import FollowedTail
from symudrl.models.commands import Triple
from symudrl.runtime.budget import require_within
from symudrl.runtime.precision import working_bits, working_precision

MOST_DOUBLINGS = 32
LONGEST_DELAY = 16


@dataclass(frozen=True)
class Face:
    """Where the dying variables are 0, the neutral ones stand still after `delay` steps.

    The others contract at the `rate`, within 2^-radius of a late iterate.
    """

    dying: Sequence[int]
    neutral: Sequence[int]
    delay: int
    radius: int
    rate: fmpq


def _largest(entries: Iterable[arb]) -> arb:
    """Bound the absolute values by an exact number or NaN, so a comparison is always decided."""
    return reduce(arb.max, map(arb.abs_upper, entries), arb(0)).upper()


def _norm(rows: Iterable[Sequence[arb]]) -> arb:
    return _largest(sum(map(arb.abs_upper, row), arb(0)) for row in rows)


def _overshoot(slopes: Sequence[Sequence[arb]], block: Sequence[int], rate: fmpq) -> arb:
    """Find K such that any product of j matrices within this block has a norm ≤ Kλ^j."""
    power, overshoot = arb_mat([[slopes[i][j] / rate for j in block] for i in block]), arb(1)
    for doublings in range(1, MOST_DOUBLINGS):
        if (norm := _norm(power.tolist())) <= 1:
            return overshoot
        if not norm < 2**64:
            break
        require_within(doublings * len(block) ** 3 / 8, MOST_WORK, "products of balls")
        # Given one object twice, FLINT encloses only the squares of its members.
        power, overshoot = power * arb_mat(power), overshoot * norm
    raise Rejected(f"F is not shown to contract towards the face at the rate {rate}")


class Skew(FollowedTail):
    """Checks conditions 1 to 4 of "Skew contraction" in the proofs, and then encloses the limit."""

    rate: fmpq

    def __init__(self, chart: Chart, face: Face, passage: Passage) -> None:
        super().__init__(reduction := chart.reduction)
        self.chart, self.face, self.rate, size = chart, face, face.rate, reduction.size
        require_within(size, MOST_VARIABLES, "variables")
        listed = [*face.dying, *face.neutral]
        self._rest = sorted(set(range(size)).difference(listed))
        if not size or len(listed) + len(self._rest) != size:
            raise Rejected(f"it does not split the {size} variables")
        if not 0 < face.rate < 1:
            raise Rejected("its rate is not between 0 and 1")
        if not 0 <= face.delay <= min(LONGEST_DELAY, passage.steps - 1):
            raise Rejected(f"its delay must be below its steps, and at most {LONGEST_DELAY}")
        self.ratios = Ratios(self.problem.values, size)
        self._require_identities()
        last = deque(chart.orbit(passage), maxlen=face.delay + 2)
        self.steps, self._iterate = reduction.start + passage.steps - face.delay - 1, last[0]
        with working_precision(2 * face.radius + 64):
            moves = (y - x for pair in pairwise(last) for x, y in zip(*pair))
            delta = _largest([*moves, *(self._iterate[k] for k in face.dying)])
            radius = arb(fmpq(1, 2) ** face.radius)
            self._total = (self._gain(radius) * delta).upper()
            if not 2 * self._total <= radius:
                raise Rejected(f"the orbit is not shown to have slowed in {passage.steps} steps")

    def _require_identities(self) -> None:
        face, ratios = self.face, self.ratios
        start = [ratios.zero if k in face.dying else x for k, x in enumerate(ratios.variables)]
        image = exact_image(self.chart.step, start, ratios.number)
        if not all(image[k].is_zero() for k in face.dying):
            raise Rejected("F does not map the face into itself")
        self._images = [dict(enumerate(start)), dict(enumerate(image))]
        for k in face.neutral:
            if self.on_face(face.delay + 1, k) != self.on_face(face.delay, k):
                raise Rejected(f"the variable {k} does not stand still on the face")

    def on_face(self, steps: int, k: int) -> Ratio:
        """Compute coordinate k of F^steps, as a rational function on the face."""
        images = self._images
        images += [{} for _ in range(steps + 1 - len(images))]
        if k not in images[steps]:
            images[steps][k] = self.ratios.composed(
                images[1][k], lambda j: self.on_face(steps - 1, j)
            )
        return images[steps][k]

    def _gain(self, radius: arb) -> arb:
        """Compute S/δ, where S bounds the length of the rest of the orbit and δ its last steps."""
        face, box = self.face, [x + arb(0, radius) for x in self._iterate]
        slopes = jacobian(self.chart.step, box, [arb(1)] * len(box))
        blocks = (_overshoot(slopes, block, face.rate) for block in (face.dying, self._rest))
        series, lipschitz = _largest(blocks) / (1 - face.rate), _norm(slopes).max(arb(1))
        return 3 * lipschitz * series * series * (face.delay + 2 * lipschitz ** (face.delay + 1))

    def width(self) -> arb:
        return self._total

    def policy(self) -> dict[Triple, list[arb]]:
        error = arb(0, (self._total + arb(2) ** -working_bits()).upper())
        return self.reduction.policy(self.chart.variables([x + error for x in self._iterate]), arb)

    def functions(self, steps: int) -> dict[Triple, list[Ratio]]:
        """Give the policy at F^steps as functions on the face. The limit is among their values."""
        point = [self.on_face(steps, k) for k in range(self.reduction.size)]
        return self.reduction.policy(self.chart.variables(point), self.ratios.number)
