"""Each operation on doubles and limbs stays within its bound, and a smaller bound is caught."""

import random
import subprocess
import sys

import pytest
from flint import fmpq
from floating_checks import EXACT, TWO, holds

from symudrl.numbers.functions import RationalFunction
from symudrl.numbers.systems import bounded, limbs
from symudrl.numbers.systems.arrays import ERROR_BITS, OutOfRange
from symudrl.numbers.systems.base import Imprecise, Product
from symudrl.numbers.systems.bounded import Blocks, Bounded, Floating
from symudrl.numbers.systems.doubles import Doubles
from symudrl.numbers.systems.patterns import Cells, Pattern

# 0 stands for doubles. Each number of limbs has its own compiled code.
KINDS = [0, 1, 2, 3, 4, 5, 6, 7, 16]


def system_of(kind):
    return Floating({}, limbs.Limbs(kind) if kind else Doubles.empty(), 1, 1)


def vector(system, numbers):
    return system.vector(map(RationalFunction.constant, numbers))


def awkward(rng, kind):
    """Zeros, and mantissas that make carries run far, at exponents around the limbs' borders."""
    words = [0, 1, 2**63, 2**64 - 1, 2**64 - 2, 2**63 - 1, rng.getrandbits(64)]
    mantissa = sum(rng.choice(words) << 64 * k for k in range(kind + 1))
    shift = rng.choice([0, 0, 1, 63, 64, 65, 128, rng.randrange(64 * kind + 80)])
    number = mantissa / TWO ** (64 * kind + shift)
    return rng.choice([number, number, number, fmpq(0), fmpq(1), fmpq(1, 3)])


def random_pattern(rng, height, width, weights):
    sizes = [rng.choice([0, 1, 3, 17, width]) for _ in range(height)]
    columns = [k for size in sizes for k in rng.sample(range(width), size)]
    return Pattern(sizes, columns, [rng.randrange(weights) for _ in columns])


def results(kind, seed, skewed):
    """Each operation by name, with its answer and the exact one.

    Skewed operands are wrong by nearly all that their bounds allow, so that no slack hides a slip.
    """
    rng, system, size, width = random.Random(seed), system_of(kind), 36, 3

    def operand(count, sign=1):
        exact = [awkward(rng, kind) for _ in range(count)]
        own = system_of(kind and rng.choice([kind, min(kind + 1, 16)]))
        if not skewed:
            return vector(own, exact), exact
        skews = (1 + (sign or rng.choice([-1, 1])) * fmpq(99, 100) / 2**20 for _ in exact)
        stored = vector(own, [x * skew for x, skew in zip(exact, skews)]).stored
        return Bounded(stored, 1 << (ERROR_BITS - 20)), exact

    def matrix():
        flat, exact = operand(size * width)
        rows = [exact[k : k + width] for k in range(0, len(exact), width)]
        return Blocks(size, [(width, flat)]), rows

    pattern, runs = random_pattern(rng, 8, size, size), Pattern([1, 2, 3] * 6, range(size))
    cells = Cells()
    cells.rows, cells.columns = [k // 5 for k in range(40)], [0, 1, 2, 3, 4] * 8
    operands = operand(size), operand(size), operand(size, -1), operand(size, 0), matrix(), matrix()

    def run(own, x, y, low, mixed, left, right):
        wide = own.beside(left, right, width)
        terms = [Product(pattern, x, left), Product(pattern, y, wide), Product(pattern, x, right)]
        return {
            "sums": own.sums(x, y),
            "products": own.products(x, y),
            "quotients": own.quotients(x, low)[0],
            "join": own.join([x, y]),
            "totals": own.totals(pattern, x),
            "apply": own.apply(pattern, x, y),
            "normalise": own.normalise(runs, mixed, y)[0],
            "product": [
                entry
                for row in own.product(Product(pattern, x, wide))
                for entry in row or [own.zero] * 2 * width
            ],
            "sum_of_products": own.sum_of_products(terms, cells),
        }

    found, exact = (run(own, *part) for own, part in zip([system, EXACT], zip(*operands)))
    return {name: (found[name], exact[name]) for name in found}


def failures(kind, seeds, skewed):
    cases = (x for seed in seeds for x in results(kind, seed, skewed).items())
    return {name for name, pair in cases if not holds(*pair)}


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_operation_encloses_the_exact_result(kind, skewed):
    assert not failures(kind, range(10), skewed)


@pytest.mark.parametrize("merged", [0, 4])
@pytest.mark.parametrize("kind", KINDS[:3])
def test_blocks_that_stay_apart(kind, merged, monkeypatch):
    monkeypatch.setattr(bounded, "WIDEST_MERGE", merged)
    assert not failures(kind, range(3), False) | failures(kind, range(3), True)


def long_sum(kind):
    """1, and then terms that are each just too small to change it."""
    system, count = system_of(kind), 3000
    terms = [fmpq(1), *[fmpq(9, 10) / 2 ** (64 * kind - 2 if kind else 53)] * count]
    found = system.totals(Pattern.of([range(count + 1)]), vector(system, terms))
    return found, [sum(terms)]


def many_products(kind):
    """The same, with one product for each term."""
    system, pattern, cells = system_of(kind), Pattern([1], [0], [0]), Cells()
    cells.rows, cells.columns = [0], [0]
    terms = [fmpq(1), *[fmpq(9, 10) / 2 ** (64 * kind - 2 if kind else 53)] * 500]
    one, weights = system.indicator([[0]], 1), vector(system, terms)
    products = (Product(pattern, weights[k : k + 1], one) for k in range(len(terms)))
    return system.sum_of_products(products, cells), [sum(terms)]


@pytest.mark.parametrize("kind", KINDS[:4])
def test_long_sums_and_a_bound_that_forgets_their_length(kind, monkeypatch):
    assert holds(*long_sum(kind)) and holds(*many_products(kind))
    rounded, array = bounded._rounded, type(vector(system_of(kind), []).stored)
    add_product = array.add_product
    monkeypatch.setattr(bounded, "_rounded", lambda stored, error, _=1: rounded(stored, error))
    monkeypatch.setattr(array, "add_product", lambda *job: 0 * add_product(*job))
    assert not holds(*long_sum(kind)) and not holds(*many_products(kind))


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_bound_that_passes_on_too_little_is_caught(kind, monkeypatch):
    def shrunk(operation):
        def run(*operands):
            found = operation(*operands)
            return Bounded(found.stored, found.error * 7 // 10)

        return run

    monkeypatch.setattr(bounded, "_rounded", shrunk(bounded._rounded))
    monkeypatch.setattr(Floating, "sum_of_products", shrunk(Floating.sum_of_products))
    assert failures(kind, range(3), True) == results(kind, 0, True).keys()


@pytest.mark.parametrize("kind", KINDS[:4])
def test_a_unit_that_is_too_small_is_caught(kind, monkeypatch):
    if kind:
        monkeypatch.setattr(limbs, "UNITS", {k: x >> 9 for k, x in limbs.UNITS.items()})
    else:
        monkeypatch.setattr(Doubles, "unit", Doubles.unit >> 4)
    assert {"sums", "products", "quotients"} <= failures(kind, range(5), False)


@pytest.mark.parametrize("kind", [1, 2, 3, 7])
def test_long_division_gives_the_exact_floor(kind):
    rng = random.Random(kind)
    numbers = limbs.Limbs(kind).rounded([awkward(rng, kind) or fmpq(1) for _ in range(1500)])
    inverses = numbers.inverses()
    for k in range(len(numbers)):
        (mantissa, exponent), top = numbers.number(k), 128 * kind - 1
        assert inverses.number(k) == ((2**top - 1) // mantissa, -top - exponent)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_dense_parts_and_threads_give_the_exact_product(kind, monkeypatch):
    rng, system, width = random.Random(0), system_of(kind), 17
    if kind:
        monkeypatch.setattr(limbs, "PIECE", 1000)
    # Two groups of columns, which share some rows.
    rows = [range(20 * (k >= 24), 20 + 20 * (k >= 16)) for k in range(40)]
    columns = [k for row in rows for k in row]
    pattern = Pattern([*map(len, rows)], columns, [rng.randrange(50) for _ in columns])
    weights, flat = ([awkward(rng, 0) for _ in range(size)] for size in (50, 40 * width))
    matrix = Blocks(40, [(width, vector(system, flat))])
    found = system.product(Product(pattern, vector(system, weights), matrix))
    exact = [flat[k : k + width] for k in range(0, len(flat), width)]
    assert all(map(holds, found, EXACT.product(Product(pattern, weights, exact))))
    assert kind or len(found.blocks[0][1].stored.layouts[pattern]) == 2


@pytest.mark.parametrize("exponent", [-1, 1])
def test_doubles_stop_before_they_leave_the_normal_range(exponent):
    system, pattern = system_of(0), Pattern([2], [0, 1], [0, 1])
    with pytest.raises(OutOfRange):
        vector(system, [fmpq(10) ** (400 * exponent)])
    far = vector(system, [TWO ** (530 * exponent), fmpq(1)])
    with pytest.raises(OutOfRange):
        system.products(far, far)
    with pytest.raises(OutOfRange):
        system.apply(pattern, far, far)
    # Only the entries that are there count, not those that might have been.
    assert holds(system.products(far[1:], far[1:]), [fmpq(1)])


@pytest.mark.parametrize("start", [fmpq(1, 4), fmpq(4)])
def test_limbs_stop_before_an_exponent_wraps_around(start):
    system, pattern = system_of(2), Pattern([1], [0], [0])
    x = vector(system, [start])
    for _ in range(58):
        x = system.products(x, x)
    mantissa, exponent = x.stored.number(0)
    assert mantissa == 2**127 and abs(exponent + 127) == 2**59
    for square in system.products, lambda x, y: system.apply(pattern, x, y):
        with pytest.raises(OutOfRange):
            square(y := square(x, x), y)


def test_an_error_beyond_all_use_gives_no_ball():
    lost = Bounded(vector(system_of(0), [fmpq(1), fmpq(0)]).stored, 1 << ERROR_BITS)
    assert lost[1].is_zero()
    with pytest.raises(Imprecise):
        lost[0]


def test_limbs_refuse_arrays_that_do_not_fit():
    system = system_of(2)
    x = vector(system, [fmpq(1), fmpq(2)])
    for misuse in [
        lambda: system.take(x, [2]),
        lambda: system.take(x, [-1]),
        lambda: system.sums(x, x[:1]),
        lambda: system.apply(Pattern([1], [2], [0]), x, x),
        lambda: system.apply(Pattern([1], [0], [2]), x, x),
        lambda: system.apply(Pattern([2], [0], [0]), x, x),
        lambda: system.apply(Pattern([1], [-1], [0]), x, x),
        lambda: system.apply(Pattern([1], [0], [-1]), x, x),
        lambda: system.apply(Pattern([-1, 2], [0], [0]), x, x),
        lambda: system.apply(Pattern([2], [0, 1], [0]), x, x),
        lambda: system.apply(Pattern([1], [0]), x[:0], x),
        lambda: x.stored.product(Pattern([1], [0]), x.stored, 3),
        lambda: x.stored.add_product(2, Pattern([1], [0]), x.stored, x.stored, 1),
        lambda: x.stored.add_product(-1, Pattern([1], [0]), x.stored, x.stored, 1),
    ]:
        with pytest.raises(ValueError, match="do not fit"):
            misuse()


def test_a_thread_may_outlive_the_main_one():
    script = """
import threading, symudrl
from symudrl.evaluation import costs
costs.waive_start()
J = symudrl.Recursion(symudrl.load("grid")).objective(10)
def late():
    threading.main_thread().join()
    print(J.enclose(alpha="1/10", digits=30))
threading.Thread(target=late).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.startswith("[0.5517906025134873"), done.stderr
