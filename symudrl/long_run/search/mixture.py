"""Guess the maximum of a likelihood by a primal-dual barrier method.

EM itself may take 10^d steps for d digits; this gains a digit in a step or two.
"""

from __future__ import annotations

from flint import arb, arb_mat, fmpq

from symudrl.long_run.check.horizon_one import Likelihood
from symudrl.long_run.check.reduction import MOST_WORK
from symudrl.runtime.budget import require_within
from symudrl.runtime.precision import working_precision


def mixture(likelihood: Likelihood, bits: int) -> list[fmpq]:
    """Positive weights that leave a gap of about 4^-bits."""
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
