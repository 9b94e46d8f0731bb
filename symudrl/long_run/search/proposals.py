"""Guess a proof that the orbit converges, and hand it to the checker.

The methods are tried in this order: an exact repetition, a contraction, and then the likelihood at
horizon 1, or at longer horizons a contraction in a chart and a skew contraction. Where floats come
back to a point instead of settling, the contraction is that of the step composed so many times.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from flint import arb, arb_mat, fmpq

from symudrl.errors import Refusal, Rejected, TooLarge, Undecided
from symudrl.long_run.check.chart import Chart
from symudrl.long_run.check.checker import Proof, check
from symudrl.long_run.check.horizon_one import HorizonOne, Likelihood, likelihoods
from symudrl.long_run.check.reduction import MOST_WORK, Reduction
from symudrl.long_run.check.tail import FollowedTail, Tail
from symudrl.long_run.search.ellipsoid import LEAST_GAP, STEPS_TO_REPEAT, FloatOrbit, ellipsoid
from symudrl.long_run.search.face import Probe, bits_below_one
from symudrl.long_run.search.floats import Passages, Unsettled
from symudrl.long_run.search.swings import Oscillating
from symudrl.runtime.budget import RAISE_IT, meter, metered, require_within
from symudrl.runtime.precision import working_bits, working_precision

# The share of the budget for a method that may fail, where another is at hand.
GLANCE = 0.1
HEAD_STARTS = (64, 256, 1024)
# The radius of a skew contraction's box, and the length of the last steps, as powers of 1/2.
SKEW_SIZES = ((24, 72), (56, 192))
# Bits beyond those that are asked for.
EXTRA_BITS = 32

Checked = tuple[Proof, Tail]


def _checked(reduction: Reduction, proof: Proof) -> Checked:
    return proof, check(reduction, proof)


def _check_or_retry(reduction: Reduction, guess: Callable[[bool], Proof]) -> Checked:
    """Check a close guess, and if it is rejected, a cautious one with room to spare."""
    first = guess(False)
    try:
        return _checked(reduction, first)
    except Rejected:
        return _checked(reduction, guess(True))


def prove_limit(reduction: Reduction) -> Checked:
    """Give the first proof that the checker accepts, or raise why the last attempt failed."""
    # Floats may overflow or divide by zero, and the guesses look for that themselves.
    with np.errstate(all="ignore"):
        return _first_proof(reduction)


def _first_proof(reduction: Reduction) -> Checked:
    orbit = FloatOrbit(Chart(reduction)) if reduction.size else None
    if orbit is None or orbit.may_repeat():
        with suppress(Rejected, TooLarge), metered(GLANCE * meter().budget):
            return _checked(reduction, Proof("repetition", STEPS_TO_REPEAT))
    assert orbit
    try:
        by_state = likelihoods(reduction)
    except Rejected:
        pass
    else:
        # A contraction says more, as it has a rate.
        with suppress(Refusal, Rejected), metered(GLANCE * meter().budget):
            return _contraction(orbit)
        return _checked(reduction, Proof("horizon-1", mixtures=[mixture(x, 64) for x in by_state]))
    try:
        return _limit_or_cycle(orbit)
    except (Unsettled, TooLarge):
        raise
    except (Refusal, Rejected):
        try:
            return _on_a_face(reduction)
        except Unsettled:
            # The floats may have swung until a denominator underflowed.
            orbit.refuse_if_swinging()
            raise


def _limit_or_cycle(orbit: FloatOrbit) -> Checked:
    try:
        return _contraction(orbit)
    except Oscillating as oscillation:
        for period in oscillation.periods:
            with suppress(Rejected, Undecided):
                return _contraction(FloatOrbit(Chart(orbit.reduction, period=period)))
        if not (oscillation.periods and orbit.stops_at_a_period):
            raise
    # The orbit may only have passed a cycle that repels.
    orbit.stops_at_a_period = False
    return _limit_or_cycle(orbit)


def _contraction(orbit: FloatOrbit) -> Checked:
    chart = orbit.chart
    for head in HEAD_STARTS:
        if orbit.spectral_radius <= 1 + LEAST_GAP:
            break
        # The orbit may leave a repelling point by less than floats can see.
        orbit = FloatOrbit(chart, head * chart.period)

    def guess(cautious: bool) -> Proof:
        method, given = "cycle" if chart.period > 1 else "contraction", ellipsoid(orbit, cautious)
        return Proof(method, ellipsoid=given, quotients=chart.quotients, period=chart.period)

    return _check_or_retry(chart.reduction, guess)


def _on_a_face(reduction: Reduction) -> Checked:
    """Prove convergence where a denominator tends to zero, or the limits form a continuum."""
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
        return _check_or_retry(reduction, guess)


def further(proof: Proof, tail: Tail, follow: bool) -> Checked:
    """Carry a proof to the working precision, with better mixtures and a longer orbit."""
    reduction, bits, passages = tail.reduction, working_bits(), Passages(tail.reduction)
    if isinstance(tail, HorizonOne):
        mixtures = [mixture(x, bits + EXTRA_BITS) for x in tail.likelihoods]
        proof, tail = _checked(reduction, replace(proof, mixtures=mixtures))

    def accuracy() -> float:
        assert isinstance(tail, FollowedTail)
        with working_precision(bits + EXTRA_BITS):
            return bits_below_one(tail.width())

    def guess(steps: int, cautious: bool) -> Proof:
        return replace(proof, passage=passages.cheapest(steps, bits + lost, cautious))

    # Bits for each step: those of the rate where there is one, and then as measured.
    pace = -math.log2(int(proof.face.rate.p) / int(proof.face.rate.q)) if proof.face else 0
    lost = EXTRA_BITS + (SKEW_SIZES[-1][1] if proof.face else bits)
    while follow and (before := accuracy()) < bits:
        steps = proof.passage.steps
        wanted = steps + 16 + int((bits - before) / pace if pace > 0 else 3 * steps)
        if not passages.is_affordable(wanted, bits + lost):
            raise Unsettled(f"that takes some {wanted:,} steps; {RAISE_IT}")
        wanted = wanted if proof.face else min(wanted, 64 + 4 * steps)
        with metered():
            proof, tail = _check_or_retry(reduction, partial(guess, wanted))
        pace = (accuracy() - before) / (wanted - steps)
    return proof, tail


def mixture(likelihood: Likelihood, bits: int) -> list[fmpq]:
    """Guess positive weights within about 4^-bits of the greatest likelihood.

    EM itself may take 10^d steps for d digits; this primal-dual barrier method gains a digit in a
    step or two.
    """
    size, rounds = len(likelihood.support), 4 * bits
    work = bits * size * (size + 8) * (size + len(likelihood.rows)) * (1 + bits / 500) ** 1.6
    require_within(work, MOST_WORK, f"products of balls for a mixture to {bits:,} bits")
    with working_precision(4 * bits + 64):
        rows = arb_mat(likelihood.rows)
        m, slack = [(arb(1) / size).mid()] * size, [arb(1)] * size
        for _ in range(rounds):
            q = likelihood.means(m, arb)
            gradient = likelihood.gradient(q, arb)
            mean = sum((x * s for x, s in zip(m, slack)), arb(0)) / size
            miss = max(abs(d - 1 + s).mid() for d, s in zip(gradient, slack))
            if mean + miss < arb(4) ** -bits:
                break
            target = mean.max(miss / size).min(10 * mean) / 10
            terms = zip(likelihood.weights, q, likelihood.rows)
            hessian = rows.transpose() * arb_mat([[w * c / x / x for c in r] for w, x, r in terms])
            for a in range(size):
                hessian[a, a] += slack[a] / m[a]
            wanted = arb_mat([[d - 1 + target / x] for d, x in zip(gradient, m)])
            moves = hessian.solve(wanted, algorithm="approx").entries()
            moves += [target / x - s - s * move / x for x, s, move in zip(m, slack, moves)]
            steepest = max((-move / x).mid() for x, move in zip(m + slack, moves))
            length = 1 / arb(1).max(steepest / 0.95)
            both = [(x + length * move).mid() for x, move in zip(m + slack, moves)]
            m, slack = both[:size], both[size:]
        scale = 4 ** (bits + 8)
        return [fmpq(1 + ((x * scale).mid().floor().unique_fmpz() or 0), scale) for x in m]
