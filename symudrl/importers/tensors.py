"""Dense arrays, sparse ones and lists of either, read alike and never converted to one another.

Stacking would make a sparse matrix dense, and would widen a float32 to a float with other digits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from symudrl.errors import InputError

if TYPE_CHECKING:
    from numpy import generic
    from numpy.typing import NDArray
    from scipy.sparse import coo_array

Subscript = tuple[int, ...]
MOST_AXES = 8


class Tensor(NamedTuple):
    """An array of any kind. `support` yields the indices of its `nonzeros` nonzero entries."""

    shape: Subscript
    nonzeros: int
    support: Callable[[], Iterable[Subscript]]
    entry: Callable[[Subscript], object]


@runtime_checkable
class _SciPySparse(Protocol):
    def tocoo(self, copy: bool) -> coo_array: ...


def _real(array: NDArray[generic]) -> NDArray[generic]:
    if array.dtype.kind not in "biufOU":
        raise InputError(f"expected real numbers, not {array.dtype}")
    return array.astype("uint8") if array.dtype == bool else array


def _dense(array: NDArray[generic]) -> Tensor:
    def support() -> Iterable[Subscript]:
        return zip(*(axis.tolist() for axis in (array != 0).nonzero()))

    return Tensor(array.shape, int((array[None] != 0).sum()), support, array.__getitem__)


def _sparse(matrix: coo_array) -> Tensor:
    matrix.sum_duplicates()
    # From SciPy 1.13 there are `coords`, for any number of axes.
    axes = getattr(matrix, "coords", None) or (matrix.row, matrix.col)
    pairs = zip(zip(*(axis.tolist() for axis in axes)), _real(matrix.data))
    entries = {index: value for index, value in pairs if value != 0}
    return Tensor(matrix.shape, len(entries), entries.keys, lambda index: entries.get(index, 0))


def _stacked(parts: Sequence[Tensor]) -> Tensor:
    for k, part in enumerate(parts):
        if part.shape != parts[0].shape:
            raise InputError(
                f"expected an array, or nested lists of equal lengths; part {k} has the shape "
                f"{part.shape}, and part 0 has {parts[0].shape}"
            )
    return Tensor(
        (len(parts), *parts[0].shape),
        sum(part.nonzeros for part in parts),
        lambda: ((k, *index) for k, part in enumerate(parts) for index in part.support()),
        lambda index: parts[index[0]].entry(index[1:]),
    )


def has_axes(given: object) -> bool:
    if isinstance(given, str | bytes | int | float):
        return False
    return isinstance(given, Sequence) or bool(getattr(given, "shape", ()))


def tensor(given: object, depth: int = 0) -> Tensor:
    import numpy as np

    if depth > MOST_AXES:
        raise InputError("the lists are nested too deeply")
    if isinstance(given, _SciPySparse):
        return _sparse(given.tocoo(copy=True))
    if isinstance(given, Sequence) and has_axes(given):
        array = np.fromiter(given, object, len(given))
    elif np.ma.is_masked(given):
        raise InputError("some entries are masked; fill them first")
    else:
        try:
            array = np.asarray(given)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"expected an array: {error}") from None
    if array.dtype != object or not any(map(has_axes, array.flat)):
        return _dense(_real(array))
    if not array.ndim:
        return tensor(array.item(), depth + 1)
    return _stacked([tensor(part, depth + 1) for part in array])
