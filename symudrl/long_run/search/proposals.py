"""Guess a proof that the orbit converges, and hand it to the checker."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from symudrl.errors import Refusal, Rejected, TooLarge
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.checker import Proof, check
from symudrl.long_run.check.horizon_one import HorizonOne, likelihoods
from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.check.tail import FollowedTail
from symudrl.long_run.convergence import BOX_STEPS, Convergence
from symudrl.long_run.search.ellipsoid import LEAST_GAP, STEPS_TO_REPEAT, FloatOrbit, ellipsoid
from symudrl.long_run.search.face import Probe, bits_below_one
from symudrl.long_run.search.mixture import mixture
from symudrl.long_run.search.passage import Passages, Unsettled
from symudrl.runtime.budget import RAISE_IT, meter, metered
from symudrl.runtime.precision import working_bits, working_precision

# The share of the budget for a method that may fail, where another is at hand.
GLANCE = 0.1
HEAD_STARTS = (64, 256, 1024)
# The radius of a skew contraction's box, and the length of the last steps, as powers of 1/2.
SKEW_SIZES = ((24, 72), (56, 192))
# Beyond those that are asked for.
EXTRA_BITS = 32


def _checked(reduction: Reduction, proof: Proof, obstacle: str = "") -> Convergence:
    return Convergence(proof, check(reduction, proof), obstacle)


def _twice(reduction: Reduction, guess: Callable[[bool], Proof]) -> Convergence:
    """The estimates are close; if they fail, once more with room to spare."""
    first = guess(False)
    try:
        return _checked(reduction, first)
    except Rejected:
        return _checked(reduction, guess(True))


@working_precision(64)
def search(reduction: Reduction) -> Convergence:
    with suppress(Rejected):
        return _checked(reduction, Proof("diagonal"))
    try:
        # Each method has the whole budget, and leaves the request its own.
        with np.errstate(all="ignore"), metered():
            return _limit(reduction)
    except (Refusal, Rejected) as failure:
        return _checked(reduction, Proof("box", BOX_STEPS), str(failure))


def _limit(reduction: Reduction) -> Convergence:
    orbit = FloatOrbit(Chart(reduction)) if reduction.size else None
    if orbit is None or orbit.may_repeat():
        with suppress(Rejected, TooLarge), metered(GLANCE * meter().budget):
            return _checked(reduction, Proof("repetition", STEPS_TO_REPEAT))
    assert orbit
    try:
        own = likelihoods(reduction)
    except Rejected:
        pass
    else:
        # A contraction says more, as it has a rate.
        with suppress(Refusal, Rejected), metered(GLANCE * meter().budget):
            return _contraction(orbit)
        return _checked(reduction, Proof("horizon-1", mixtures=[mixture(x, 64) for x in own]))
    try:
        return _contraction(orbit)
    except (Unsettled, TooLarge):
        raise
    except (Refusal, Rejected):
        return _on_a_face(reduction)


def _contraction(orbit: FloatOrbit) -> Convergence:
    chart = orbit.chart
    for head in HEAD_STARTS:
        if orbit.spectral_radius <= 1 + LEAST_GAP:
            break
        # The orbit may leave a repelling point by less than floats can see.
        orbit = FloatOrbit(chart, head)

    def guess(cautious: bool) -> Proof:
        return Proof("contraction", ellipsoid=ellipsoid(orbit, cautious), quotients=chart.quotients)

    return _twice(chart.reduction, guess)


def _on_a_face(reduction: Reduction) -> Convergence:
    """For a denominator that tends to zero, or a continuum of limits."""
    probe = Probe(reduction)
    with metered():
        chart = probe.chart()
    if chart.quotients is not None:
        with suppress(Refusal, Rejected), metered():
            return _contraction(FloatOrbit(chart))

    def guess(cautious: bool) -> Proof:
        radius, bits = SKEW_SIZES[cautious]
        probe.settle(bits)
        face = probe.face(chart, radius)
        passage = probe.passages.cheapest(probe.steps + face.delay, bits + EXTRA_BITS, cautious)
        return Proof("skew", face=face, passage=passage, quotients=chart.quotients)

    with metered():
        return _twice(reduction, guess)


def further(proof: Proof, tail: FollowedTail, follow: bool) -> Convergence:
    """The same proof to the working precision: with better mixtures, and with a longer orbit."""
    reduction, bits, passages = tail.reduction, working_bits(), Passages(tail.reduction)
    found = Convergence(proof, tail)
    if isinstance(tail, HorizonOne):
        mixtures = [mixture(x, bits + EXTRA_BITS) for x in tail.likelihoods]
        found = _checked(reduction, proof := replace(proof, mixtures=mixtures))

    def accuracy() -> float:
        assert isinstance(found.tail, FollowedTail)
        with working_precision(bits + EXTRA_BITS):
            return bits_below_one(found.tail.width())

    def guess(steps: int, cautious: bool) -> Proof:
        return replace(proof, passage=passages.cheapest(steps, bits + lost, cautious))

    # Bits for each step: those of the rate where there is one, and then as measured.
    pace = -math.log2(int(proof.face.rate.p) / int(proof.face.rate.q)) if proof.face else 0
    lost = EXTRA_BITS + (SKEW_SIZES[-1][1] if proof.face else bits)
    while follow and (before := accuracy()) < bits:
        steps = found.proof.passage.steps
        wanted = steps + 16 + int((bits - before) / pace if pace > 0 else 3 * steps)
        if not passages.is_affordable(wanted, bits + lost):
            raise Unsettled(f"that takes some {wanted:,} steps; {RAISE_IT}")
        wanted = wanted if proof.face else min(wanted, 64 + 4 * steps)
        with metered():
            found = _twice(reduction, partial(guess, wanted))
        pace = (accuracy() - before) / (wanted - steps)
    return found
