"""A generic task reaches every kernel, every μ̄ and every π_0 of its shape."""

import random
from fractions import Fraction

import pytest

from symudrl import InputError, Recursion, TooLarge, generic_task, load, save
from symudrl.models.generic import broken_stick
from symudrl.numbers.parsing import to_function


def shares(names, masses):
    if not names:
        return {}
    k = (len(names) - 1) // 2
    own = {names[k]: sum(masses[: k + 1]) / sum(masses) if any(masses) else 0}
    return own | shares(names[:k], masses[: k + 1]) | shares(names[k + 1 :], masses[k + 1 :])


@pytest.mark.parametrize("size", range(1, 10))
def test_a_stick_breaks_into_every_distribution(size):
    rng, names = random.Random(size), [f"x{k}" for k in range(size - 1)]
    for _ in range(10):
        weights = [rng.choice([0, 0, 1, 2, 7]) for _ in range(size)]
        weights[rng.randrange(size)] += 1
        masses = [Fraction(w, sum(weights)) for w in weights]
        point = {name: to_function(x) for name, x in shares(names, masses).items()}
        assert [piece.substitute(point) for piece in broken_stick(names)] == masses


def test_each_degree_of_freedom_has_one_parameter():
    assert len(generic_task(3, 2, 2).parameters) == 3 * 2 * 2 + 17
    assert len(generic_task(2, 2, 1, commands=None).parameters) == 4
    assert len(generic_task(2, 3, 1, initial="any").parameters) == 6 + 3 + 4 * 2
    assert len(generic_task(3, 1, 1, goals={0: "a", 1: "a"}).parameters) == 6 + 5
    assert not generic_task(1, 2, 1).parameters


def test_it_is_an_ordinary_model(tmp_path):
    task = generic_task(2, 2, 1, initial="any")
    save(task, tmp_path / "generic.toml")
    assert load(tmp_path / "generic.toml") == task
    assert Recursion(task).objective(2).at(dict.fromkeys(task.parameters, "1/2")) == Fraction(1, 2)


def test_bad_shapes_are_refused():
    with pytest.raises(InputError, match="states"):
        generic_task(0, 2, 1)
    with pytest.raises(TooLarge):
        generic_task(1000, 2, 1)
