"""A long orbit at one precision: midpoints, and a bound on how far rounding has led them astray.

A ball forgets the direction of its error, and so grows by a factor at every step, even under a
rotation. Here the errors of the logarithms go through products of Jacobians, whose signs are kept.

The Jacobian of log F by log x is computed in doubles. Each entry is a difference P − N of sums of
products of weights in [0, 1]. Nothing else is subtracted, so the roundings can be counted
beforehand, as docs/proofs/long-run.md does under "Long transients".
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from symudrl.errors import Rejected
from symudrl.long_run.check.reduction import Reduction, StepMap
from symudrl.long_run.circuit import Share, Sum, operands
from symudrl.long_run.levels import Level, levels
from symudrl.runtime.budget import report_progress, require_within
from symudrl.runtime.precision import working_precision

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

# A rounding changes a logarithm by less than this.
UNIT = 2.0**-52
# Smaller weights and slopes are raised to 2^-DEPTH, so that nothing underflows.
DEPTH = 200
# It covers all that this raising adds to an entry.
FLOOR = 2.0**-100
MOST_ROUNDINGS, MOST_EXPONENT, MOST_TERMS = 2**24, 2**36, 2**32
TERMS_WITHIN_BUDGET = 10_000_000
# One step changes a logarithm by at most ρ = 2^(GUARD_BITS − bits).
GUARD_BITS = 40
# The Jacobians hold as long as no logarithm is off by more than 2^-NEAR.
NEAR = 60


class _Terms(NamedTuple):
    """The terms of the slopes of one level's gates. A term is a weight times an earlier slope.

    Term k is weight `weights[k]` times slope `sources[k]`. The terms from one entry of `runs` to
    the next add up to one of the `slopes`. `owners` says to which sum a product belongs.
    """

    owners: Integers
    weights: Integers
    sources: Integers
    runs: Integers
    slopes: slice


def _key_in_p(variables: Integers) -> Integers:
    """Give the keys of slopes by these variables. The key 2v is v's part in P, 2v + 1 that in N."""
    return 2 * variables


def _negated(keys: Integers) -> Integers:
    """Move each slope from P to N, or from N to P."""
    return keys ^ 1


def _frexp(numbers: Sequence[arb]) -> tuple[Doubles, Integers]:
    """Write each midpoint as a double in [1/2, 1) times a power of two, so none underflows."""
    heads, exponents = [], []
    for mantissa, exponent in (x.mid().man_exp() for x in numbers):
        cut = max(0, mantissa.bit_length() - 62)
        if not (mantissa > 0 and abs(exponent) < MOST_EXPONENT):
            raise Rejected("an entry is too small for the orbit of midpoints")
        heads.append(float(int(mantissa) >> cut))
        exponents.append(int(exponent) + cut)
    fractions, more = np.frexp(np.array(heads))
    return fractions, np.array(exponents, np.int64) + more


def _scaled(fractions: Doubles, exponents: Integers) -> Doubles:
    return np.ldexp(fractions, np.maximum(exponents, -DEPTH).astype(np.int32))


class LogSlopes:
    """Computes the Jacobian of log F by log x as P − N, one level of the circuit at a time.

    By the chain rule, a gate's slope is a weighted sum of its operands' slopes with the same key.
    """

    def __init__(self, step: StepMap) -> None:
        circuit = step.circuit
        self._size = size = circuit.variables
        self._fractions, self._exponents = np.ones(circuit.size), np.zeros(circuit.size, np.int64)
        with working_precision(64):
            constants = _frexp([*map(arb, circuit.constants.values())])
        self._fractions[[*circuit.constants]], self._exponents[[*circuit.constants]] = constants
        # For each node, the places of its slopes in the array of all slopes, and their keys.
        none = np.zeros(0, np.int64)
        self._places = [np.array([k]) if k < size else none for k in range(circuit.size)]
        self._keys = [*map(_key_in_p, self._places)]
        self._count, self._terms = size, 0
        # How many roundings may have entered each node's value, and its slopes.
        in_value, in_slope = [2] * circuit.size, [0] * circuit.size
        for node, gate in circuit.gates:
            left, right = operands(gate)
            worst = max(in_value[a] + in_value[b] for a, b in zip(left, right))
            in_value[node] = (2 * worst if isinstance(gate, Share) else worst) + len(left) + 4
            inherited = max(in_slope[x] for x in left + right)
            in_slope[node] = inherited + 2 * (in_value[node] + len(left) + 2)
        if (roundings := max(in_slope, default=0)) > MOST_ROUNDINGS:
            raise Rejected("the step rounds too often for the orbit of midpoints")
        self._relative = (roundings + 4) * UNIT
        self._levels = [(level, self._terms_of(level)) for level in levels(circuit.gates)]
        rows = [(k, x) for k, x in enumerate(step.outputs) if isinstance(x, int)]
        self._sources = np.concatenate([none, *(self._places[x] for _, x in rows)])
        self._cells = np.concatenate([none, *(2 * size * k + self._keys[x] for k, x in rows)])

    def _terms_of(self, level: Level) -> _Terms:
        """Join the terms of the level's gates, one gate after the other."""
        weights, sources, runs, first_slope, terms_before = [], [], [], self._count, 0
        lengths = np.diff(level.starts, append=len(level.left))
        for node, start, length in zip(level.nodes, level.starts, lengths):
            keys, products, places = self._chain_rule(level, start + np.arange(length))
            # Terms with one key add up to one slope of the node.
            by_key = np.argsort(keys, kind="stable")
            self._keys[node], run_starts = np.unique(keys[by_key], return_index=True)
            self._places[node] = self._count + np.arange(len(run_starts))
            weights.append(products[by_key])
            sources.append(places[by_key])
            runs.append(terms_before + run_starts)
            self._count += len(run_starts)
            terms_before += len(keys)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        weight, source, run = map(np.concatenate, (weights, sources, runs))
        return _Terms(owners, weight, source, run, slice(first_slope, self._count))

    def _chain_rule(self, level: Level, products: Integers) -> tuple[Integers, Integers, Integers]:
        """Give a term for each slope of a gate's operands: its key, its product and its place."""
        inputs = [*level.left[products], *level.right[products]]
        sizes = [len(self._keys[x]) for x in inputs]
        self._terms += sum(sizes)
        require_within(self._terms, TERMS_WITHIN_BUDGET, "terms in the derivatives")
        if self._terms > MOST_TERMS:
            raise Rejected("the step is too long for the orbit of midpoints")
        if level.kind is Sum:
            keys = np.concatenate([self._keys[x] for x in inputs])
        else:
            # A quotient rises with its first operand, and falls with its second.
            top, below = inputs
            keys = np.concatenate([self._keys[top], _negated(self._keys[below])])
        places = np.concatenate([self._places[x] for x in inputs])
        return keys, np.repeat(np.tile(products, 2), sizes), places

    def _evaluate(self, level: Level, owners: Integers) -> Doubles:
        """Fill in the values of the level's nodes, and give the weights of its terms."""
        fractions, exponents = self._fractions, self._exponents
        x, y = fractions[level.left], fractions[level.right]
        i, j = exponents[level.left], exponents[level.right]
        if level.kind is Sum:
            power = np.maximum.reduceat(both := i + j, level.starts)
            terms = _scaled(x * y, both - power[owners])
            value = np.add.reduceat(terms, level.starts)
            weights = terms / value[owners]
        elif level.kind is Share:
            larger = np.maximum(i, j)
            total = _scaled(x, i - larger) + (rest := _scaled(y, j - larger))
            value, power, weights = x / total, i - larger, rest / total
        else:
            value, power, weights = x / y, i - j, np.ones(len(x))
        fractions[level.nodes], more = np.frexp(value)
        exponents[level.nodes] = power + more
        return weights

    def __call__(self, point: Sequence[arb]) -> tuple[Doubles, Doubles]:
        """Give the Jacobian's midpoints and radii, for all log x within 2^-60 of the point's."""
        size = self._size
        self._fractions[:size], self._exponents[:size] = _frexp(point)
        slopes = np.ones(self._count)
        for level, (owners, by_term, sources, runs, places) in self._levels:
            weights = self._evaluate(level, owners)
            if len(runs):
                terms = weights.take(by_term) * slopes.take(sources)
                slopes[places] = np.maximum(np.add.reduceat(terms, runs), 2.0**-DEPTH)
        parts = np.zeros(2 * size * size)
        parts[self._cells] = slopes[self._sources]
        plus, minus = parts[::2].reshape(size, size), parts[1::2].reshape(size, size)
        return plus - minus, (plus + minus) * (1.01 * self._relative) + FLOOR


class _Stretch(NamedTuple):
    """Some steps take an error e to Φe + f, with |Φ − middle| ≤ radius and |f| ≤ ρ · added.

    `size` is |middle|.
    """

    steps: int
    middle: Doubles
    size: Doubles
    radius: Doubles
    added: Doubles

    @staticmethod
    def of(steps: int, middle: Doubles, radius: Doubles, added: Doubles) -> _Stretch:
        """Build a stretch with its tiny entries moved into the radius, so nothing underflows."""
        size = abs(middle)
        tiny = size < FLOOR / 2
        middle[tiny] = size[tiny] = 0
        radius += FLOOR
        radius *= 1 + _slack(added)
        return _Stretch(steps, middle, size, radius, added)

    def after(self, error: Doubles) -> Doubles:
        return (self.size @ error + self.radius @ error + self.added) * (1 + _slack(error))

    def then(self, later: _Stretch) -> _Stretch:
        radius = later.size @ (self.radius + _slack(self.added) * self.size)
        radius += later.radius @ (self.size + self.radius)
        middle = later.middle @ self.middle
        return _Stretch.of(self.steps + later.steps, middle, radius, later.after(self.added))


def _slack(vector: Doubles) -> float:
    """Bound the relative error of an inner product, in any order, and of a few more roundings."""
    return (len(vector) + 8) * UNIT


class Drift:
    """Bounds the error of log x in units of ρ. Equally long stretches join, as bits carry."""

    def __init__(self, size: int) -> None:
        self._ones = np.ones(size)
        self._stretches: list[_Stretch] = []
        # At the start, and after each stretch.
        self._errors = [self._ones]

    def step(self, middle: Doubles, radius: Doubles) -> float:
        """Take a step with this Jacobian, and bound the error after it. That may be inf or NaN."""
        with np.errstate(over="ignore", invalid="ignore"):
            last = _Stretch.of(1, middle, radius, self._ones)
            while self._stretches and self._stretches[-1].steps == last.steps:
                last = self._stretches.pop().then(last)
                self._errors.pop()
            self._stretches.append(last)
            self._errors.append(last.after(self._errors[-1]))
        return float(self._errors[-1].max())


def _rounded(balls: Sequence[arb], bits: int) -> list[arb]:
    if min(map(arb.rel_accuracy_bits, balls)) < bits - GUARD_BITS + 2:
        raise Rejected("one step loses too many bits for the orbit of midpoints")
    return [*map(arb.mid, balls)]


def orbit(reduction: Reduction, steps: int, bits: int) -> Iterator[list[arb]]:
    """Enclose the variables of iterate `reduction.start`, and of `steps` more, from midpoints."""
    slopes, drift, error = LogSlopes(reduction.step), Drift(reduction.size), 1.0
    with working_precision(bits + 16 * reduction.start):
        point = _rounded(reduction.entry(arb), bits)
    for n in range(steps + 1):
        with working_precision(bits):
            off = arb(error) * arb(2) ** (GUARD_BITS - bits)
            if not off <= arb(2) ** -NEAR:
                raise Rejected(f"after {n:,} steps, {bits} bits no longer hold the orbit")
            factor = arb(1, (2 * off).upper())
            balls = [x * factor for x in point]
        yield balls
        if n < steps:
            report_progress("following the orbit", n, steps)
            error = drift.step(*slopes(point))
            with working_precision(bits):
                point = _rounded(reduction.step(point, arb), bits)
