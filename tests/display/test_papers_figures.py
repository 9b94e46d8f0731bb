"""The paper's figures, and the authors' settings behind them."""

import csv
from fractions import Fraction

import numpy as np
import pytest

from proofs_check.__main__ import figures
from proofs_check.figures.drawing import FIGURES
from proofs_check.figures.maps import GridMap
from proofs_check.figures.settings import (
    BANDIT,
    GRID,
    ODT,
    REGULARISED_BANDITS,
    TIED_ODT,
    WALK,
    cells,
    walk_start,
)
from proofs_check.figures.sweeper import Sweeper, least_mass
from symudrl import Recursion


def started(experiment, start):
    return experiment.run.on(experiment.run.task, initial=start)


def test_figure_4b_has_the_numbers_that_the_authors_code_gives():
    run = Recursion(WALK.run.task, initial=walk_start())
    objectives = {
        19: 0.639774752506,
        4: 0.661741289373,
        3: 0.662990166351,
        2: 0.663201805378,
        1: 0.658874430676,
        0: 0.608110261727,
    }
    for n, value in objectives.items():
        assert abs(float(run.objective(n).enclose(alpha=WALK.alphas[1])) - value) < 6e-13
    for n, value in enumerate([0.63672727, 0.85417697, 0.85729456, 0.84440618]):
        assert abs(float(least_mass(run, n).enclose(alpha="1/8")) - value) < 6e-9


@pytest.mark.parametrize("experiment", [WALK, BANDIT, GRID, ODT, TIED_ODT], ids=lambda x: x.model)
def test_a_start_has_exactly_its_least_optimal_mass(experiment):
    mass = least_mass(started(experiment, experiment.start(3, 1)), 0).at(alpha=0)
    assert Fraction(str(mass)) == (1 + Fraction(999 * 2, experiment.starts + 1)) / 1000


def test_the_regularised_bandits_draw_one_after_another():
    generator = np.random.RandomState(12345)
    for experiment in REGULARISED_BANDITS:
        weights = generator.random_sample((40, 40, 2, 2, 1, 2))[7, 5, :, 0, 0] + 0.001
        wrong = np.diag(weights[::-1] / weights.sum(axis=0))
        start = experiment.start(7, 5)
        assert float(start[0, 1, 0][1] / start[0, 1, 1][0]) == pytest.approx(wrong[0] / wrong[1])


def test_histories_are_numbered_depth_first():
    first = ["(0, 0)", "0,0>0,0", "0,0>0,0>0,0", "0,0>0,0>0,1", "0,0>0,0>1,0", "0,0>0,1"]
    assert [*map(str, sorted(ODT.run.task.states, key=cells)[:6])] == first


def test_the_map_shows_the_one_path():
    picture = GridMap("", ODT.run, goal=1)
    path = {(2, 2): ("left",), (2, 1): ("up",), (1, 1): ("up",), (0, 1): ("right",)}
    assert picture.arrows == path
    assert len(picture.figure().axes[0].patches) == 9 + len(path)


@pytest.mark.parametrize("numbers", [[1, 2, 3, 4], [5, 8, 14]])
@pytest.mark.slow
def test_the_small_figures(numbers, tmp_path):
    assert set(FIGURES) == set(range(1, 15))
    files = list(figures(tmp_path, numbers, None, 1))
    assert [path.read_bytes()[:4] for path in files[::2]] == [b"\x89PNG"] * len(numbers)


# Figures 7, 10 and 12 are drawn by the same code as these.
@pytest.mark.slow
def test_drafts_of_the_bandits_figures(tmp_path):
    sweeper = Sweeper(tmp_path, jobs=1, stride=20)
    for number in 6, 11, 13, 9:
        picture = FIGURES[number](sweeper)
        assert "2 of their 40 starts" in picture.figure().axes[0].get_title()
    picture.save(tmp_path / "9.csv")
    with (tmp_path / "9.csv").open(encoding="utf-8") as file:
        limits = [x for x in csv.DictReader(file) if x["label"].startswith("proved limit")]
    assert len(limits) == 4
    for row in limits:
        assert Fraction(row["lower"]) <= 1 - Fraction(row["x_exact"]) / 2 <= Fraction(row["upper"])
