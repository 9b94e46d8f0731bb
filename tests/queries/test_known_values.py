"""Values of the built-in models, from the paper and from independent prototypes."""

import pytest
from sympy import Rational, Symbol, cancel

from symudrl import MDP, Recursion, Task, TooLarge, alpha, budget, kernel_distance, load


def one_step(rows, parameters):
    transitions = {0: {a: dict(enumerate(row)) for a, row in enumerate(rows)}}
    return Task(MDP(transitions, [1, 2], parameters), 1, commands=[(0, 1, 0), (0, 1, 2)])


def agrees(box, digits):
    """The printed digits, whose last may be rounded, lie within one unit of the enclosure."""
    unit = Rational(1, 10 ** len(digits.split(".")[1]))
    return box.lower - unit <= Rational(digits) <= box.upper + unit and box.width <= unit


@pytest.mark.parametrize(
    ("model", "limits"),
    [
        ("boundary-a", "5/12 9/19 319/647 1214170/2436917"),
        ("boundary-c", "5/12 6/13 290/599 209471/424053"),
        ("cycle", "23/24 23/24 23/24"),
        ("grid", "97/128 97/128"),
    ],
)
def test_limits_of_the_objective(model, limits):
    run = Recursion(load(model))
    for n, expected in enumerate(limits.split(), 1):
        assert run.objective(n).limit() == Rational(expected)


def test_the_value_at_the_boundary_is_not_the_limit():
    run = Recursion(load("boundary-a"))
    values = [run.objective(n).at(alpha=0) for n in range(1, 5)]
    assert values == [*map(Rational, ["5/12", "7/16", "59/132", "83/184"])]
    assert run.objective(2).formula().subs(alpha, 0) == Rational(9, 19)
    assert run.objective(2).excluded_points() == [0, 1]


def test_the_limit_as_a_function_of_the_direction():
    rows = [["1-α", "(1-t)α", "t*α"], ["t*α", "1-α", "(1-t)α"], ["1/2", "1/2", 0]]
    found = Recursion(one_step(rows, {"alpha": [0, 1], "t": [0, 1]})).objective(2).limit()
    t = Symbol("t")
    assert cancel(found - (9 + 12 * t) / (20 + 24 * t)) == 0


def test_a_free_parameter_excludes_the_ends_of_its_range():
    rows = [["1-t*α", 0, "t*α"], [0, "1-α^2", "α^2"], ["1/2", "1/2", 0]]
    objective = Recursion(one_step(rows, {"alpha": [0, 1], "t": [0, 1]})).objective(2)
    assert objective.limit() == Rational(21, 44)
    assert objective.limit(t=0) == Rational(9, 20)


def test_the_cycle_exactly_and_its_slopes():
    run = Recursion(load("cycle"))
    assert run.objective(1).at(alpha=0.1) == Rational(4184212438486574413, 5889404296875000000)
    assert agrees(run.objective(1).series(2, digits=20)[1], "-2.85099549333475462")
    slope = run.objective(2).series(2).coeff(alpha)
    assert abs(slope - Rational("-2.76175979400618867")) < Rational(1, 10**17)


@pytest.mark.parametrize(
    ("model", "segments", "epsilon", "n", "digits"),
    [
        ("cycle", "all", 0, 20, "0.714729220755891812683031727127"),
        ("cycle", "trailing", 0, 20, "0.722975390151917702898924972486"),
        ("cycle", "diagonal", 0, 20, "0.833395831091554965084987888959"),
        ("grid", "all", 0, 40, "0.543837218375334792732855351218"),
        ("odt-grid-tied", "trailing", "1/10", 20, "0.54388270032521701328906"),
    ],
)
def test_certified_digits(model, segments, epsilon, n, digits):
    run = Recursion(load(model), segments, epsilon)
    assert agrees(run.objective(n).enclose(alpha="1/10", digits=30), digits)


def test_the_slippery_lake():
    cells = {
        (r, c): x
        for r, row in enumerate(["SFFF", "FHFH", "FFFH", "HFFG"])
        for c, x in enumerate(row)
    }
    moves = [(0, -1), (1, 0), (0, 1), (-1, 0)]

    def slide(cell, action):
        aims = [
            (cell[0] + moves[k % 4][0], cell[1] + moves[k % 4][1])
            for k in range(action - 1, action + 2)
        ]
        ends = [aim if aim in cells else cell for aim in aims]
        return {end: Rational(ends.count(end), 3) for end in ends}

    mdp = MDP.from_function(list(cells), range(4), slide, [x for x in cells if cells[x] in "HG"])
    run = Recursion(Task(mdp, 20, commands=[((0, 0), 20, (3, 3))]))
    assert agrees(run.objective(5).enclose(digits=22), "0.07953453288076746522")


@pytest.mark.parametrize(
    ("model", "size", "best"),
    [
        ("bandit", 2, "1"),
        ("cycle", 69, "23/24"),
        ("grid", 194, "97/128"),
        ("odt-grid", 4, "1"),
        ("odt-grid-tied", 9, "1"),
    ],
)
def test_critical_states_optimum_and_distance(model, size, best):
    task = load(model)
    for segments in "all", "trailing", "diagonal":
        assert len(Recursion(task, segments).critical_states(alpha=0)) == size
    run = Recursion(task)
    assert run.optimal_objective().at(alpha=0) == Rational(best)
    assert run.optimal_mass(1, base={"alpha": 0}).min().limit() == 1
    assert kernel_distance(task, task.substitute(alpha=0)).formula() == 2 * alpha


def test_a_short_command_is_answered_though_all_critical_states_would_cost_too_much():
    slip = f"1/{3**4000}"
    rows = {"stay": {0: f"1 - {slip}", 1: slip}, "go": {1: f"1 - {slip}", 0: slip}}
    run = Recursion(Task(MDP({0: rows, 1: rows}), 40))
    assert len(run.critical_states()) == 160
    with budget(0.001):
        assert run.optimal_actions(0, 1, 1) == ("go",)
        with pytest.raises(TooLarge):
            run.optimal_actions(0, 40, 1)
