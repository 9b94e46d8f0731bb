"""W: the span of the columns M_h·1 over all histories h, which is all that can be observed.

W is the least space that holds 1 and is closed under every M_ao, so a breadth-first search that
keeps only independent columns finds it, with at most one history for each state. Independence is
tested modulo a prime, where it is fast. A prime can hide a column but never invent one, and the
closure is then verified in exact integers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat, nmod_mat

from symudrl.instrumental.operators import Letter, Operators, Sparse, Word, pairing
from symudrl.runtime.budget import charge, report_progress, require_within

MOST_STATES = 1000
MOST_CELLS = 30_000_000
PRIME_BITS = 61

# The states that a matrix can lead to, and its rows.
_Listed = tuple[list[int], list[list[fmpz]]]


def _primes() -> Iterator[int]:
    return (p for p in range(2**62 - 1, 2**PRIME_BITS, -2) if fmpz(p).is_prime())


def primitive(values: Sequence[fmpq]) -> list[fmpz]:
    """Scale a vector by the least positive factor that makes its entries whole."""
    scale = reduce(fmpz.lcm, (x.q for x in values), fmpz(1))
    numbers = [x.p * (scale // x.q) for x in values]
    content = reduce(fmpz.gcd, numbers, fmpz(0))
    return [x // content for x in numbers] if content > 1 else numbers


def _pivots(matrix: nmod_mat) -> list[int]:
    reduced, rank = matrix.rref()
    columns = iter(range(matrix.ncols()))
    return [next(j for j in columns if reduced[i, j] != 0) for i in range(rank)]


class Span:
    """`words` are histories, shortest first, whose `columns` are a basis of W."""

    def __init__(self, operators: Operators[fmpq]) -> None:
        self.operators, self.size = operators, operators.size
        require_within(self.size, MOST_STATES, "states")
        # Each matrix, scaled to integers and cut down to the states that it can lead to.
        self._blocks: dict[Letter, tuple[list[int], fmpz_mat]] = {}
        self._bits, cells = 0, 0
        for letter, matrix in operators.matrices.items():
            entries = [(state, target, p) for state, row in matrix.items() for target, p in row]
            targets = {t: j for j, t in enumerate(sorted({target for _, target, _ in entries}))}
            require_within(cells := cells + self.size * len(targets), MOST_CELLS, "or more cells")
            block, scaled = fmpz_mat(self.size, len(targets)), primitive([p for _, _, p in entries])
            for (state, target, _), value in zip(entries, scaled):
                block[state, targets[target]] = value
            self._blocks[letter] = list(targets), block
            self._bits = max(self._bits, (max(scaled) * len(targets)).bit_length())
        for self._prime in _primes():
            self.words = [word for word, _ in self._search(self._prime, self.size)]
            known: dict[Word, list[fmpq]] = {(): [fmpq(1)] * self.size}
            for word in self.words[1:]:
                known[word] = operators.before(word[0], known[word[1:]])
            self.columns = list(known.values())
            if self._is_closed():
                break

    def __getstate__(self) -> tuple[dict[str, object], dict[Letter, _Listed]]:
        # FLINT's matrices do not pickle.
        blocks = {k: (targets, block.tolist()) for k, (targets, block) in self._blocks.items()}
        return vars(self) | {"_blocks": None}, blocks

    def __setstate__(self, state: tuple[dict[str, object], dict[Letter, _Listed]]) -> None:
        vars(self).update(state[0])
        self._blocks = {k: (targets, fmpz_mat(rows)) for k, (targets, rows) in state[1].items()}

    def _search(self, prime: int, depth: int) -> Iterator[tuple[Word, list[int]]]:
        """Give the histories of up to `depth` steps whose columns are new modulo the prime."""
        size = self.size
        blocks = {
            k: (targets, nmod_mat(block, prime)) for k, (targets, block) in self._blocks.items()
        }
        level: list[tuple[Word, list[int]]] = [((), [1] * size)]
        # The rows of `blind` span the differences of beliefs that are not yet told apart.
        blind = nmod_mat([[1] * size], prime).nullspace()[0].transpose()
        yield level[0]
        dimension = 1
        for _ in range(depth):
            report_progress("spanning", dimension, size)
            by_state, following = list(zip(*(column for _, column in level))), []
            for letter, (targets, block) in blocks.items():
                if dimension == size or not level:
                    return
                charge(size * len(level) * (size + len(targets)) // 4)
                columns = block * nmod_mat([by_state[target] for target in targets], prime)
                residual = blind * columns
                if residual:
                    charge(size**3 // 4)
                    for j in _pivots(residual):
                        following.append(
                            ((letter, *level[j][0]), [int(columns[i, j]) for i in range(size)])
                        )
                        dimension += 1
                        yield following[-1]
                    blind = residual.transpose().nullspace()[0].transpose() * blind
            level = following

    @cached_property
    def _basis(self) -> list[list[fmpz]]:
        return [primitive(column) for column in self.columns]

    def _charge_elimination(self) -> None:
        bits = sum(max(x.bit_length() for x in column) for column in self._basis)
        charge(self.size * len(self.words) * (1 + bits / 64) ** 1.5 * 4)

    @cached_property
    def hidden(self) -> list[list[fmpz]]:
        """A basis of the differences of beliefs that no history tells apart."""
        if len(self.words) == self.size:
            return []
        self._charge_elimination()
        kernel, nullity = fmpz_mat(self._basis).nullspace()
        return [primitive([*map(fmpq, row)]) for row in kernel.transpose().tolist()[:nullity]]

    def _is_closed(self) -> bool:
        self.__dict__.pop("_basis", None)
        self.__dict__.pop("hidden", None)
        if not self.hidden:
            return True
        hidden, by_state = fmpz_mat(self.hidden), list(zip(*self._basis))
        return all(
            (hidden * block * fmpz_mat([by_state[target] for target in targets])).is_zero()
            for targets, block in self._blocks.values()
        )

    def coefficients(self, column: Sequence[fmpq]) -> list[fmpq]:
        """Return the coordinates, in this basis, of a column that lies in W."""
        self._charge_elimination()
        rows = _pivots(nmod_mat(fmpz_mat(self._basis), self._prime))
        square = fmpq_mat([[vector[state] for vector in self.columns] for state in rows])
        return square.solve(fmpq_mat([[column[state]] for state in rows])).entries()

    def first_difference(self, gap: Sparse[fmpq]) -> Word | None:
        """Find a shortest history h with gap·M_h·1 ≠ 0, or None if there is none."""
        best = next(
            (w for w, column in zip(self.words, self.columns) if pairing(gap, column)), None
        )
        scaled = dict(zip(gap, map(int, primitive([*gap.values()]))))
        # An integer that more primes divide than its length allows is zero.
        primes, proven = _primes(), 0
        while best and proven <= sum(map(abs, scaled.values())).bit_length() + self._bits * (
            len(best) - 1
        ):
            prime, proven = next(primes), proven + PRIME_BITS
            for word, column in self._search(prime, len(best) - 1):
                if sum(x * column[state] for state, x in scaled.items()) % prime:
                    best = word
                    break
        return best
