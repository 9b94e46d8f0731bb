"""Show a polynomial non-negative on a product of simplices by its coefficients (Pólya).

Make it homogeneous in one row, by multiplying terms with that row's sum, which is 1. It is then a
sum of that row's monomials, each times a polynomial in the other rows. If those are non-negative,
so is the whole. If those of the pure powers are also positive, so is the whole, since some entry of
the row is. For example, on p + q = 1 the polynomial 1 − 2pq becomes (p + q)² − 2pq = p² + q² > 0.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from flint import fmpq, fmpq_mpoly

from symudrl.runtime.budget import meter

MOST_TERMS = 300_000
# By how much a degree above 1 is raised, in one attempt after another.
RAISES = 0, 2, 8, 32

# Its variables in order, each as often as its power.
Monomial = tuple[int, ...]
SparsePolynomial = dict[Monomial, fmpq]


def is_evident(polynomial: fmpq_mpoly, strictly: bool) -> bool:
    """Whether all coefficients are positive, and for `strictly` the constant is among them."""
    if not all(coefficient > 0 for coefficient in polynomial.coeffs()):
        return False
    return not strictly or polynomial[(0,) * polynomial.context().nvars()] > 0


def is_nonnegative(polynomial: fmpq_mpoly, spans: Sequence[range], strictly: bool) -> bool:
    """Try to show it ≥ 0, or `strictly` > 0. Each span holds the variables of one row."""
    search = _Search(spans)
    if not search.affords(len(polynomial) * len(spans) / 4):
        return False
    terms = {
        tuple(k for k, power in enumerate(powers) if power for _ in range(power)): coefficient
        for powers, coefficient in polynomial.terms()
    }
    return any(search.shows(terms, strictly, more) for more in RAISES)


class _Search:
    def __init__(self, spans: Sequence[range]) -> None:
        self._row_of = {k: span for span in spans for k in span}
        self._left = MOST_TERMS * meter().budget

    def affords(self, terms: float) -> bool:
        self._left -= terms
        return self._left >= 0

    def shows(self, terms: SparsePolynomial, strictly: bool, more: int) -> bool:
        if all(x >= 0 for x in terms.values()) and (not strictly or terms.get((), 0) > 0):
            return True
        rows = Counter(self._row_of[k] for monomial in terms for k in monomial)
        if not rows or not self.affords(len(terms)):
            return False
        ((row, _),) = rows.most_common(1)
        if (parts := self._homogeneous(terms, row, more)) is None:
            return False
        degree = len(next(iter(parts)))
        pure = {(k,) * degree for k in row} if strictly else set()
        return all(
            self.shows({x: c for x, c in parts.get(key, {}).items() if c}, key in pure, more)
            for key in sorted(parts.keys() | pure)
        )

    def _homogeneous(
        self, terms: SparsePolynomial, row: range, more: int
    ) -> dict[Monomial, SparsePolynomial] | None:
        """Find the coefficient of each monomial of the row, by Horner's rule in the row's sum."""
        by_degree: dict[int, list[tuple[Monomial, Monomial, fmpq]]] = defaultdict(list)
        for monomial, coefficient in terms.items():
            in_row = tuple(k for k in monomial if k in row)
            rest = tuple(k for k in monomial if k not in row)
            by_degree[len(in_row)].append((in_row, rest, coefficient))
        highest, parts = max(by_degree), dict[Monomial, SparsePolynomial]()
        for degree in range(highest + more * (highest > 1) + 1):
            if not self.affords(len(row) * sum(map(len, parts.values()))):
                return None
            raised = [
                (tuple(sorted((*in_row, k))), rest, coefficient)
                for in_row, part in parts.items()
                for rest, coefficient in part.items()
                for k in row
            ]
            parts = defaultdict(lambda: defaultdict(fmpq))
            for in_row, rest, coefficient in raised + by_degree[degree]:
                parts[in_row][rest] += coefficient
        return parts
