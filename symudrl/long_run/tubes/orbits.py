"""Follow a tube p(t) + ellipsoid around the orbits of a disc, until it is trapped.

After each step the remainders are wrapped in a new ellipsoid. A tube that the step maps strictly
into itself is a trap: for x ↦ (x + α)/2, that is α plus any ellipsoid. `search` guesses each shape,
and none is used before `covers` has accepted it. docs/proofs/intervals.md has the proofs.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from symudrl.long_run.tubes import ellipsoids, search
from symudrl.long_run.tubes.circuits import Disc, Orders, TaylorCircuit
from symudrl.long_run.tubes.recording import PolicyPattern, Recording
from symudrl.numbers.systems.base import Imprecise
from symudrl.numbers.systems.taylor import Floats, Models
from symudrl.runtime.budget import meter, report_progress, require_within

# Steps in which the pattern of the policy may change freely, and twice as many for the orders.
FREE_STEPS = 16
# Remainders that grow by no more bits than this need no ellipsoid.
BITS_SPARED = 12
MOST_STEPS = 1000
MOST_WORK = 6e10
# After this much work, a tube reports its own progress.
LONG = 2e9
# Failures to trap a tube that has stopped moving.
MOST_ATTEMPTS = 3
# The least half-width of a widened tube, as a share of the greatest.
LEAST_WIDTH = 2.0**-10


class NotTrapped(Imprecise):
    """The tube stays thin, but is not shown to contract."""


class Section(NamedTuple):
    """An enclosure of an iterate: variable i of the pattern is w^orders[i] times model i.

    If it holds all later iterates too, `step` is the circuit that maps it into itself.
    """

    pattern: PolicyPattern
    orders: Orders
    models: Models
    step: TaylorCircuit | None = None


def _scales(models: Models) -> Floats:
    """Give the units in which a tube should be thin: each variable's size, but at least 0.001."""
    scales: Floats = np.maximum(models.sizes[:, 0].sum(1), 1e-3)
    return scales


def _parts(models: Models) -> list[Floats]:
    """List ellipsoids whose sum holds the models less their centre p(t)."""
    return [*np.moveaxis(models.terms[:, 1:], 2, 0), ellipsoids.box(models.remainders)]


def _tube(centre: Models, shape: Floats) -> Models:
    terms = np.zeros((len(centre), 1 + len(centre), centre.length))
    terms[:, 0], terms[:, 1:, 0] = centre.terms[:, 0], shape
    return Models.of(terms, np.zeros(len(centre)))


def wrapped(models: Models) -> Models:
    """Put a tube around these models: remainders join the symbols, where they can cancel."""
    parts, scales = _parts(models), _scales(models)
    shape = search.around(parts, scales)
    if not ellipsoids.covers(shape, parts, scales):
        raise Imprecise
    return _tube(models, shape)


def _widened(tube: Models) -> Models:
    """Widen a tube where an entry has died out, since slopes across 10^-100 are all rounding."""
    scales = _scales(tube)
    least = LEAST_WIDTH * (tube.radii() / scales).max() * scales
    return wrapped(Models.of(tube.terms, np.maximum(tube.remainders, least)))


def _offsets(image: Models, tube: Models) -> Models:
    """Subtract the tube's centre from the image. What is left of p(t) joins the remainder."""
    moved = image + -_tube(tube, np.zeros((len(tube),) * 2))
    centres = Models.of(moved.terms[:, :1].copy(), moved.remainders)
    moved.terms[:, 0] = 0
    return Models.of(moved.terms, centres.magnitudes())


def is_trap(disc: Disc, step: TaylorCircuit, orders: Orders, tube: Models) -> bool:
    """Whether the step maps the tube strictly into itself. Then its orbits converge."""
    try:
        following, image = step(disc, orders, tube, caps=orders)
    except Imprecise:
        return False
    parts = _parts(_offsets(image, tube))
    return following == orders and ellipsoids.covers(tube.terms[:, 1:, 0], parts, _scales(tube))


def _trap(
    disc: Disc, step: TaylorCircuit, here: Section, image: Models, rounds: int
) -> Section | None:
    """Guess a trap around a tube, and give it only if it is shown to be one."""
    tube, scales = here.models, _scales(here.models)
    first, parts = tube.terms[:, 1:, 0], _parts(_offsets(image, tube))
    shape = search.trap_shape(disc, first, parts, scales, rounds)
    trap = _tube(tube, shape)
    if ellipsoids.covers(shape, [first], scales) and is_trap(disc, step, here.orders, trap):
        return here._replace(models=trap, step=step)
    return None


class _Trapping:
    """Decides when one tube's trap is sought, and when to give up on it."""

    def __init__(self, disc: Disc, wanted: Collection[float], aim: float) -> None:
        self._disc, self._wanted, self._aim, self._last = disc, wanted, aim, max(wanted)
        self._next_attempt = self._failures = 0
        # Only every other attempt widens the tube, as a tiny denominator needs it thin.
        self._is_widened = False

    def attempt(
        self, n: int, step: TaylorCircuit, here: Section, image: Models, is_needed: bool
    ) -> Section | None:
        """Give a trap around iterate n, if it is time to seek one and one is found."""
        if not self._next_attempt <= n < self._last - FREE_STEPS:
            return None
        moves = np.abs(image.terms[:, 0] - here.models.terms[:, 0]).sum(1)
        excess = (moves - image.radii()).max()
        # An iterate that is wanted soon is worth reaching, as a trap is wider.
        if excess <= self._aim and not any(n < k <= n + FREE_STEPS for k in self._wanted):
            self._is_widened = not self._is_widened
            with suppress(Imprecise, np.linalg.LinAlgError):
                if self._is_widened:
                    here = here._replace(models=_widened(here.models))
                    _, image = step(self._disc, here.orders, here.models, here.orders)
                if trap := _trap(self._disc, step, here, image, 4 * n + 24):
                    return trap
            self._next_attempt = n + n // 2 + 2
            if excess <= 0:
                self._failures += 1
            if is_needed and self._failures >= MOST_ATTEMPTS:
                raise NotTrapped
        return None


def _needs_trap(n: int, last: float, step_work: float, budget: float) -> bool:
    """Whether `last` is too far to reach step by step. Then a trap must be found in time."""
    is_too_far = last - n > MOST_WORK * budget / (1 + step_work)
    if is_too_far and n > MOST_STEPS * budget:
        raise NotTrapped
    return is_too_far


def sections(
    recording: Recording, disc: Disc, wanted: Collection[float], aim: float, share: float = 1
) -> dict[float, Section]:
    """Enclose the wanted iterates. The section for ∞ holds the limit, and shows that it exists.

    A trap is sought once a step moves the tube by less than `aim`. It holds every later iterate.
    The tube may take this `share` of the usual work.
    """
    last, budget, reached = max(wanted), meter().budget, dict[float, Section]()
    wraps = last * recording.algorithm.bits_lost > BITS_SPARED
    pattern, circuit = recording.start
    orders, models = circuit(disc, (), Models.blank(0, 0, disc.length))
    n, trapping, needs_trap = 0, _Trapping(disc, wanted, aim), False
    while True:
        if disc.work > LONG:
            report_progress("following a tube", n, min(last, MOST_STEPS * budget))
        here = Section(pattern, orders, wrapped(models) if wraps and len(models) else models)
        if n in wanted:
            reached[n] = here
        if n == last:
            return reached

        require_within(disc.work, share * MOST_WORK, "or more units of work for one tube")
        work_before = disc.work
        pattern, circuit = recording.step(pattern, n >= FREE_STEPS)
        # An entry that loses a power of w at every step dies out, and must do so in its model.
        is_capped = needs_trap and n >= 2 * FREE_STEPS and pattern == here.pattern
        orders, models = circuit(disc, orders, here.models, orders if is_capped else ())
        needs_trap = _needs_trap(n, last, disc.work - work_before, budget)

        if (pattern, orders) != (here.pattern, here.orders):
            if needs_trap and n > 2 * FREE_STEPS + len(pattern):
                raise NotTrapped
        elif not len(models):
            # No variable is left, so the policy stays as it is.
            return dict.fromkeys(wanted, here._replace(step=circuit)) | reached
        elif wraps and (trap := trapping.attempt(n, circuit, here, models, needs_trap)):
            return dict.fromkeys(wanted, trap) | reached
        n += 1
