"""Tables that keep their arrays: each entry is right, narrow, and made only when it is read."""

import pickle
import random

import numpy as np
import pytest
from flint import fmpq
from random_tasks import random_algorithm, random_run

from symudrl import Enclosure, InputError, Recursion, Undecided, load
from symudrl.evaluation import costs, expression
from symudrl.evaluation.costs import DoublesEvaluator, LimbsEvaluator
from symudrl.evaluation.evaluators import BallEvaluator
from symudrl.numbers.systems.arrays import ERROR_BITS
from symudrl.numbers.systems.bounded import Bounded
from symudrl.numbers.systems.doubles import Doubles
from symudrl.results.vectors import Enclosures
from symudrl.runtime.sequences import Grid

KINDS = "policy", "value", "action_value", "visits", "numerator", "denominator"
FIRST_TRIES = {
    "doubles": DoublesEvaluator,
    "limbs": lambda values: LimbsEvaluator(values, 2),
    "balls": lambda values: BallEvaluator(values, 64),
}


@pytest.fixture(params=FIRST_TRIES)
def system(request, monkeypatch):
    """The first try for each table is in this system, whether or not it has enough bits."""
    cheapest, tried = costs.cheapest, []

    def choose(asked, values, *others):
        if asked in tried:
            return cheapest(asked, values, *others)
        tried.append(asked)
        return FIRST_TRIES[request.param](values)

    monkeypatch.setattr(costs, "cheapest", choose)


@pytest.mark.parametrize("seed", range(6))
def test_a_table_agrees_with_its_entries_asked_one_by_one(seed, system):
    new_run = random_run if seed % 2 else lambda seed: random_algorithm(seed, depth=1)
    run, alone, digits = new_run(seed), new_run(seed), [12, 13, 15, 18, 30, 14][seed]
    for kind in KINDS:
        table = getattr(run, kind)(1)
        try:
            exact = table.at(alpha="1/3")
        except InputError:
            continue
        for key in random.Random(seed).sample([*table], 2):
            assert getattr(alone, kind)(1, *key).at(alpha="1/3") == exact[key]
        enclosed = table.enclose(alpha="1/3", digits=digits)
        assert enclosed.fallback == exact.fallback
        for x, bounds in zip(exact.answers, enclosed.answers, strict=True):
            low, high = bounds.ends
            assert 0 <= low <= x <= high and (high - low) * 10**digits <= 1
            assert (x == 0) == (high == 0)
            assert high <= 1 or kind in ("numerator", "denominator")
        assert enclosed.answers[:] == [*enclosed.answers]
        floats = enclosed.to_numpy()
        assert floats[~np.isnan(floats)].tolist() == [*map(float, enclosed.answers)]


def test_nothing_is_made_for_an_entry_that_is_not_read(system, monkeypatch):
    made, leaf, enclosure = [], expression.leaf, Enclosure.__init__
    monkeypatch.setattr(expression, "leaf", lambda *x: made.append(x) or leaf(*x))
    monkeypatch.setattr(Enclosure, "__init__", lambda *x: made.append(x) or enclosure(*x))
    table = Recursion(load("boundary-a")).policy(1).enclose(alpha=0, digits=6)
    assert "2/3" in table[0, 1, 0, 0] and table.fallback
    assert len(made) <= 3 < len(table)


def test_a_table_pickles_and_refuses_floats_that_it_does_not_settle(system):
    table = Recursion(load("boundary-a")).policy(1, goal=1).enclose(alpha="1/10", digits=6)
    copy = pickle.loads(pickle.dumps(table))
    assert copy == table and str(copy) == str(table) and copy.answers == table.answers
    assert table.to_numpy(object)[1, 0, 2] == table[1, 1, 2]
    with pytest.raises(Undecided, match="too wide"):
        table.to_numpy()


@pytest.mark.parametrize("scale", [fmpq(1, 10**9), fmpq(1), fmpq(1000)])
def test_the_width_is_certified_up_to_the_largest_error_that_passes(scale):
    chance, passed = random.Random(0), set()
    numbers = [scale * fmpq(chance.randrange(1001), 1000) for _ in range(40)]
    stored = Doubles.empty().rounded(numbers)
    for halves in range(10, 110):
        error = (2 + halves % 2) << (ERROR_BITS - 60 + halves // 2)
        enclosures = Enclosures(Bounded(stored, error), 12, are_probabilities=scale <= 1)
        passed.add(is_narrow := not enclosures.missing_bits())
        if is_narrow:
            spread = 1 + fmpq(error, 2**ERROR_BITS)
            for k, (low, high) in enumerate(x.ends for x in enclosures):
                x = fmpq(*stored.entries[k].as_integer_ratio())
                assert low <= x / spread and min(x * spread, max(scale, 1)) <= high
                assert (high - low) * 10**12 <= 1
            assert [*enclosures.floats()] == [*map(float, enclosures)]
    assert passed == {True, False}


def test_a_grid_is_the_product_of_its_ranges():
    grid = Grid([range(2), range(1, 4), range(5, 6), range(2)])
    assert [*grid] == grid[:] and grid[-1] == (1, 3, 5, 1)
    assert [*map(grid.index_of, grid)] == [*range(12)]


@pytest.mark.parametrize(
    ("low", "high", "shortest"),
    [(-25, -9, -2e-15), (-3, 4, 0), (11, 19, 1.1e-15), (11, 35, 2e-15), (85, 120, 1e-14)],
)
def test_a_float_is_the_first_of_the_shortest_decimals_inside(low, high, shortest):
    assert float(Enclosure(fmpq(low, 10**16), fmpq(high, 10**16), 16)) == shortest
