"""Watch an orbit in floats that goes back and forth. What it shows only proposes, or is reported.

A *window* has a row for each of some consecutive iterates, and a column for each variable.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from symudrl.long_run.check.reduction import Reduction
from symudrl.long_run.search.floats import FloatMap, Floats, Unsettled
from symudrl.runtime.budget import RAISE_IT

LONGEST_WINDOW, LONGEST_PERIOD = 4096, 256
# A variable swings if it travels its range so often, and the range is more than rounding.
TRAVELS, LEAST_RANGE = 8, 1e-8
# The shares of its range within which an orbit has come back to a point, or nearly so.
BACK, NEARLY_BACK = 1e-6, 1e-2
# Swings that keep this share of their size from one window to the next are taken to last.
LASTING = 0.99
# Fewer steps than these say little of what more would show.
LEAST_PATIENCE = 1024


class Oscillating(Unsettled):
    """The floats go back and forth. `periods` are those that a cycle may have."""

    def __init__(self, cause: str, periods: Sequence[int] = ()) -> None:
        super().__init__(cause)
        self.periods = periods


class Swings:
    """What the window that ends after `steps` steps shows, beside an `earlier` one."""

    def __init__(self, window: Floats, steps: int, earlier: Swings | None) -> None:
        self._window, self._steps = window, steps
        self.low, self.high = low, high = window.min(0), window.max(0)
        travelled = abs(np.diff(window, axis=0)).sum(0)
        self.swinging = (travelled > TRAVELS * (high - low)) & (high - low > LEAST_RANGE)
        lately = window[: -LONGEST_PERIOD - 2 : -1, self.swinging]
        # gaps[k] is how far the last point is from that of k steps before, as a share of the range.
        self.gaps = (abs(lately - lately[0]) / (high - low)[self.swinging]).max(1, initial=0)
        self.are_lasting, self.are_final = False, False
        # A tiny variable that grows has the orbit still ahead of it.
        if earlier and self.swinging.any() and not (low > 2 * earlier.high).any():
            # In logarithms, a swing still shrinks where it nearly spans the unit interval.
            now, before = (np.log(x.high / x.low)[self.swinging] for x in (self, earlier))
            self.are_lasting = bool(np.median(now / before) >= LASTING)
            is_closing = (
                BACK < self.gaps[2:].min() < min(NEARLY_BACK**2, earlier.gaps[2:].min() / 2)
            )
            # Whether no more steps are likely to show a limit or a period.
            self.are_final = self.are_lasting and steps >= LEAST_PATIENCE and not is_closing

    def periods(self) -> list[int]:
        """List the first time in which the orbit came back, after its divisors that nearly do."""
        gaps = self.gaps
        back = next((k for k in range(2, len(gaps)) if gaps[k] < BACK), 0)
        return [k for k in range(2, back + 1) if back % k == 0 and gaps[k] < NEARLY_BACK]

    def refusal(self, reduction: Reduction) -> Oscillating:
        """Describe the swings, and advise more steps only if they may show a limit or a period."""
        window = self._window
        widest = np.argmax((self.high - self.low) * self.swinging)
        is_above = window[:, widest] > (self.low[widest] + self.high[widest]) / 2
        rises = np.flatnonzero(is_above[1:] & ~is_above[:-1])
        period = np.diff(rises).mean() if len(rises) > 1 else len(window)
        objectives = np.array([*map(FloatMap(reduction.objective), window)])
        least, most = objectives.min(), objectives.max()
        places = 2 - math.floor(math.log10(max(most - least, 1e-12)))
        seen = (
            "the orbit oscillates, and no cycle is proved. Observed in floats, and not proved: up "
            f"to n = {self._steps + reduction.start:,} it goes round in about {period:.0f} steps, "
            f"with J_n between {least:.{places}f} and {most:.{places}f}"
        )
        periods = self.periods() if self.are_lasting else []
        if self.are_final:
            return Oscillating(f"{seen}, and the swings do not shrink", periods)
        advice = f"The swings may yet settle; to follow them, {RAISE_IT}"
        return Oscillating(f"{seen}. {advice}", periods)
