"""Narrow floats, and the containers in which matrices come."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from symudrl import InputError, Recursion, TooLarge, from_arrays
from symudrl.formats.repairs import Repairs

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")
GIVEN = {"axes": "action state next", "start": 0, "horizon": 1}
KERNEL = [[[0.9956, 0.0044], [0.0011, 0.9989]], [[1 / 3, 2 / 3], [0, 1]]]


def read(row):
    return [Fraction(str(p)) for p in Repairs().probabilities(row)]


def objects(parts):
    return np.fromiter(parts, object, len(parts))


@pytest.mark.parametrize(("dtype", "scale"), [(np.float16, 1000), (np.float32, 10000)])
def test_a_short_decimal_means_itself(dtype, scale):
    repairs = Repairs()
    for k in range(scale):
        assert str(repairs.number(dtype(k / scale))) == str(Fraction(k, scale))
    assert repairs.report() == []


@pytest.mark.parametrize(("dtype", "largest"), [(np.float16, 9), (np.float32, 60)])
def test_a_row_of_simple_fractions_means_them(dtype, largest):
    for q in range(2, largest + 1):
        for p in range(1, q):
            row = np.array([p / q, (q - p) / q], dtype)
            printed = [Fraction(str(x)) for x in row]
            is_short = all(len(str(x).lstrip("0.")) <= np.finfo(dtype).precision for x in row)
            assert read(row) == (printed if is_short else [Fraction(p, q), Fraction(q - p, q)])


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (np.float32(1 / 3), "1/3"),
        (np.float16(1 / 3), "1/3"),
        (np.float32(1) - np.float32(1 / 3), "2/3"),
        (np.float32(1000 / 3), "1000/3"),
        (np.float32(0.123457), "0.123457"),
        (np.float32(1234.567), "1234.567"),
        (np.float32(1e30), "1e30"),
        (np.float16(100.1), "100.1"),
        (np.float16(0.5005), "0.5005"),
        (np.float16(65504), "65500"),
        (12345.6789012, "12345.6789012"),
        (123456.789012345, "123456.789012345"),
        ("1.0000000001e-6", "1.0000000001e-6"),
        (1 - 0.99999, "1e-5"),
        (np.str_("1/3000001"), "1/3000001"),
    ],
)
def test_single_numbers(value, meant):
    assert Fraction(str(Repairs().number(value))) == Fraction(meant)


def test_an_entry_that_was_computed_as_the_rest():
    for k in range(1, 10000, 3):
        p = np.float32(k / 10000)
        assert read([p, np.float32(1) - p]) == [Fraction(k, 10000), 1 - Fraction(k, 10000)]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_tie_survives(dtype):
    rows = [[0, 0.9956, 0.0044, 0], [0, 0.9956, 0.0022, 0.0022]]
    kernel = np.array([[row] * 4 for row in rows], dtype)
    task = from_arrays(kernel, **GIVEN, goal=1)
    assert task.changes == ()
    assert Recursion(task).objective(1).at() == Fraction("0.9956")
    assert list(Recursion(task).policy(2, 0, 1, 1).at().values()) == [Fraction(1, 2)] * 2


FORMATS = [
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
    sparse.lil_matrix,
    sparse.dok_array,
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("outer", [list, tuple, objects])
@pytest.mark.parametrize("inner", [np.array, list, lambda x: objects(list(x)), *FORMATS])
def test_any_container_gives_the_same_task(dtype, outer, inner):
    kernel, paid = np.array(KERNEL, dtype), np.array([[0.0011, 0], [0, 2]], dtype)
    given = GIVEN | {"returns": "all", "reward_axes": "action next"}
    task = from_arrays(outer([inner(x) for x in kernel]), rewards=inner(paid), **given)
    exact = [KERNEL[0], [["1/3", "2/3"], [0, 1]]]
    assert task == from_arrays(exact, rewards=[["11/10000", 0], [0, 2]], **given)
    assert task == from_arrays(kernel, rewards=paid, **given)


def test_each_matrix_keeps_its_own_precision():
    mixed = [np.array(KERNEL[0], np.float32), np.array(KERNEL[1])]
    assert from_arrays(mixed, **GIVEN) == from_arrays(KERNEL, **GIVEN)


def test_repeated_and_zero_entries_of_a_sparse_matrix():
    matrix = sparse.coo_matrix(([0.25, 0.5, 0.25, 0, 1], ([0, 0, 0, 1, 1], [1, 0, 1, 0, 1])))
    start = sparse.csr_matrix([[0.5, 0.5]])
    task = from_arrays([matrix], **GIVEN | {"start": start}, goal=1)
    assert Recursion(task).objective(0).at() == Fraction(3, 4)
    assert matrix.nnz == 5


def test_a_sparse_matrix_is_never_made_dense():
    size = 4000
    shift = sparse.coo_matrix((np.ones(size), (range(size), np.roll(range(size), -1))))
    tracemalloc.start()
    try:
        task = from_arrays([shift], **GIVEN, rewards=shift, reward_axes="state next", goal=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size * size * 4
    assert Recursion(task).objective(0).at() == 1
    with pytest.raises(TooLarge):
        from_arrays([sparse.coo_matrix(([1], ([0], [0])), shape=(10**9, 10**9))], **GIVEN)


def nested_in_itself():
    found = []
    found.append(found)
    return found


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        ([np.eye(2), np.eye(3)], r"part 1 has the shape \(3, 3\)"),
        ([sparse.eye(2), 1], r"part 1 has the shape \(\)"),
        (sparse.eye(2), "does not have the axes"),
        ([sparse.eye(2, dtype=complex)], "real numbers"),
        ([sparse.coo_matrix((2, 2))], "state 0, action 0: .* sum to 0"),
        (np.ma.masked_equal([np.eye(2)], 0), "masked"),
        (np.array([[[np.nan, 1], [0, 1]]], np.float32), "finite"),
        ({0: np.eye(2)}, "does not have the axes"),
        ([], "does not have the axes"),
        (nested_in_itself(), "too deeply"),
    ],
)
def test_bad_containers(kernel, cause):
    with pytest.raises(InputError, match=cause):
        from_arrays(kernel, **GIVEN)
