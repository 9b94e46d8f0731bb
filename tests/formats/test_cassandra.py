"""Cassandra's format, with the quirks that public files have."""

import pytest
from sympy import Rational

from symudrl import POMDP, ImportChange, InputError, TooLarge, load, save

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")

HEAD = "discount: 0.5\nvalues: reward\nstates: L R\nactions: stay swap\nobservations: L dim\n"
MOVES = "T: stay\n1 0\n0 1\nT: swap\n0.0 1.0\n1.0 0.0\n"
SENSOR = "O: *\n0.75 0.25\n0.5 0.5\n"
FILE = HEAD + MOVES + SENSOR


@pytest.fixture
def read(tmp_path):
    def read(text, name="m.pomdp"):
        (tmp_path / name).write_bytes(text.encode())
        return load(tmp_path / name)

    return read


def numbers(table):
    return table and {str(key): Rational(str(value)) for key, value in table.items()}


def test_the_joint_kernel(read):
    sensor = {"L": {"L": "3/4", "dim": "1/4"}, "R": {"L": "1/2", "dim": "1/2"}}
    moves = {"L": {"stay": {"L": 1}, "swap": {"R": 1}}, "R": {"stay": {"R": 1}, "swap": {"L": 1}}}
    laws = {state: {"stay": row, "swap": row} for state, row in sensor.items()}
    assert read(FILE) == POMDP(moves, laws, start={"L": 0.5, "R": 0.5}, discount="1/2")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FILE.replace("\n", "  # “quoted”\r\n\r\n"),
        FILE.replace(": ", ":").replace("states", "States").replace("T:", "t :"),
        FILE.replace("reward", "rewards").replace("0.75 0.25", "3/4\t2.5e-1"),
        HEAD + "T: * identity\nT: swap : L : L 0\nT: swap : L : R 1\nT : 1 : 1 1 0\n" + SENSOR,
        HEAD
        + "T: * uniform\nT: * : * : * 0\nT: stay : L : L 1 T: stay : R : R 1\nT: swap 0 1 1 0\n"
        + SENSOR,
        HEAD + MOVES + "O: * uniform\nO: * : L\n.75 +.25\n",
        HEAD
        + "start: uniform\n"
        + MOVES
        + "O: * : * : * 0.5\nO: * : 0 : L 0.75\nO: * : L : 1 0.25",
        HEAD + "start: L R\n" + MOVES + SENSOR,
    ],
    ids=range(8),
)
def test_other_spellings_of_one_model(read, text):
    assert read(text, "M.POMDP") == read(FILE)


@pytest.mark.parametrize(
    "line",
    [
        "start: R",
        "start: 1",
        "start:\n0 1.0",
        "start include: R",
        "start exclude: L",
        "start  exclude : 0",
    ],
)
def test_starts(read, line):
    assert numbers(read(HEAD + line + "\n" + MOVES + SENSOR).start) == {"R": 1}


def test_reset_goes_to_the_start(read):
    model = read(HEAD + "start: 0.25 0.75\n" + MOVES + "T: swap : L reset\n" + SENSOR)
    assert str(model.transitions["L"]["swap"]["R"]["dim"]) == "3/8"


@pytest.mark.parametrize(
    ("lines", "on_states"),
    [
        ("R: * : R : * : * 2", {"L": 0, "R": 2}),
        ("R: * : * : L : * 3", {"L": 3, "R": 0}),
        ("R: * : * : * : * 5\nR: * : L : * : * 7\nR: * : L : * : * -1", {"L": -1, "R": 5}),
        ("R: * : R\n1 1\n1 1", {"L": 0, "R": 1}),
        ("R: * : * : R 4 4", {"L": 0, "R": 4}),
        ("R: swap : * : * : * 1", None),
        ("R: * : * : * : dim 1", None),
    ],
)
def test_rewards_that_can_be_read_on_states(read, lines, on_states):
    assert numbers(read(FILE + lines).reward) == on_states


def test_costs_are_negative_rewards(read):
    model = read(FILE.replace("reward", "cost") + "R: * : R : * : * 2")
    assert numbers(model.reward) == {"L": 0, "R": -2}
    assert model.changes == ("costs are read as negative rewards",)


@pytest.mark.parametrize(
    "reward", ["R: 0 : 0 : 1 : * -1", "R: 0 : 0 : 1 -1", "R: 0 : 0\n0 -1", "R: 0\n0 -1\n0 0"]
)
def test_an_mdp_observes_its_states(read, reward, tmp_path):
    model = read(f"states: 2\nactions: 1\nT: 0\n0.2 0.8\n0 1\n{reward}", "m.MDP")
    assert model.observations == (0, 1)
    assert numbers(model.step_rewards["0"]["0"]["1"]) == {"1": -1}
    save(model, tmp_path / "m.toml")
    assert load(tmp_path / "m.toml") == model


def test_every_repair_is_reported(read):
    with pytest.warns(ImportChange, match="is read as 1/3"):
        model = read(
            FILE.replace("0.75 0.25", "0.33333333333333337 0.6666666666666666").replace(
                "0.5 0.5", "0.499999 0.499999"
            )
        )
    assert numbers(model.transitions["L"]["stay"]["L"]) == {
        "L": Rational(1, 3),
        "dim": Rational(2, 3),
    }
    assert numbers(model.transitions["R"]["stay"]["R"]) == {
        "L": Rational(1, 2),
        "dim": Rational(1, 2),
    }
    assert "line 14: O: swap : R sums to 499999/500000, and is divided by that" in model.changes
    assert "dim" in read(FILE.replace("0.75 0.25", "1.0 1e-20")).transitions["L"]["stay"]["L"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5 0.5", "0.5 0.4", "line 14: O: stay : R: the probabilities sum to 9/10"),
        ("0.5 0.5", "1.5 -0.5", "line 14: .* negative"),
        ("0.5 0.5", "0.5", "line 12: expected 4 numbers here, not 3"),
        ("0.5 0.5", "0,5 0,5", "line 14: .*point"),
        ("0.5 0.5", "nan 0.5", "line 14: .*finite"),
        ("T: swap", "T: swop", "line 9: unknown action 'swop'; did you mean 'swap'"),
        ("T: swap", "T: 2", "line 9: the last action has the index 1"),
        ("T: swap", "X: swap", "line 9: cannot read"),
        ("T: swap\n0.0 1.0\n1.0 0.0\n", "", "no line gives T: swap : L"),
        ("states: L R", "states: L L", "line 3: the state 'L' is listed twice"),
        ("states: L R", "states: 1 2", "line 3: .* index"),
        ("states: L R\n", "", "no line that starts with states:"),
        ("values: reward", "values: money", "line 2: unknown kind of values"),
        ("values: reward", "states: 2", "line 3: states is given twice"),
        ("discount: 0.5", "discount: 2", r"line 1: the discount lies outside"),
        ("observations: L dim\n", "", "O needs a line observations:"),
    ],
)
def test_malformed_files(read, old, new, message):
    with pytest.raises(InputError, match=f"m.pomdp: .*{message}"):
        read(FILE.replace(old, new))


@pytest.mark.parametrize(
    "text", ["states: 1000000000\nactions: 1", "states: 9000\nactions: 9\nT: * uniform"]
)
def test_huge_files_are_refused(read, text):
    with pytest.raises(TooLarge):
        read(text)


NEVER_ENTERED = "states: a b c\nactions: x\nT: x\n0 0 1\n0 0.5 0.5\n0 1 0\n"


@pytest.mark.parametrize(
    ("lines", "on_states"),
    [
        ("R: * : c : * : * 0\nR: * : * : * : * 1\nR: * : * : b : * 2", {"a": 1, "b": 2, "c": 1}),
        ("R: * : * : a : * 7", {"a": 0, "b": 0, "c": 0}),
        ("R: * : * : b : * 7\nR: * : * : c : * 7", {"a": 7, "b": 7, "c": 7}),
    ],
)
def test_a_state_that_is_never_entered(read, lines, on_states):
    assert read(NEVER_ENTERED + lines, "m.mdp").reward == on_states


PAYS = "R: swap : L : * : * -1\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("T: stay\n1 0\n0 1", "T: stay : L : L : 1.0\nT: stay : R : R :1e+0"),
        ("0.5 0.5", "0 0\nO: * : R : L : 0.5 O: * : R : dim : 1/2"),
        ("* -1", "* : -1"),
        ("* -1", "* : - 1"),
        ("* -1", "* - 1"),
        ("* -1", "* -  # a cost\n1"),
        ("* -1", "*-1"),
        ("* -1", "*- 1.0"),
        ("* -1", "0-1\nR: swap : L : * : 1-1e0"),
        ("* -1", "* -1\nR: stay : L : * : dim+0\nR: stay : R : * : *0"),
        (" : * -1", " -1-1"),
        (" : * -1", "- 1 - 1"),
        ("0.75 0.25", "+ 0.75+0.25"),
        ("discount: 0.5", "discount: 0.5\ndiscount: + .5"),
        ("discount: 0.5", "discount: 0.9\nvalues: cost\ndiscount: 0.5"),
        ("states: L R", "states: L R\nstates: L R"),
        ("T: stay", "start\ninclude: L R\nT # the kernel: two matrices\n: stay"),
        ("T: stay", "start # where: anywhere\n  include\n: *\nT: stay"),
        ("states: L R", "states: L R # sides: two"),
    ],
)
def test_spellings_of_other_programs(read, old, new):
    assert old in FILE + PAYS
    assert read((FILE + PAYS).replace(old, new)) == read(FILE + PAYS)


def test_a_discount_that_replaces_another_is_reported(read):
    model = read(FILE + "discount: 0.25")
    assert (str(model.discount), model.changes) == ("1/4", ("line 15: discount replaces line 1",))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("values: cost", "values is given twice, and differs from line 2"),
        ("start: L start exclude: L", "start is given twice"),
        ("T: stay : L : L : dim 1", "T has too many fields"),
        ("T: stay : L : L : 1 : 1 : 1", "T has too many fields"),
        ("R: stay : L : L : 1", "expected 1 number here, not 0"),
        ("R: stay : L : L : * -", "in '-'"),
        ("R: stay : L : L : * 2-1", "expected 1 number here, not 2"),
    ],
)
def test_near_misses_are_not_guessed(read, line, message):
    with pytest.raises(InputError, match=f"line 15: {message}"):
        read(FILE + line)


KEYWORDS = (
    "uniform identity reset start include exclude discount values states actions observations "
    "reward cost t o r"
)
NAMES = [*KEYWORDS.split(), *KEYWORDS.title().split(), "UNIFORM", "-", "*-1", "1-2", "a+1", "2b"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("start", ["start:", "start include:", "start\ninclude:"])
def test_a_name_is_never_taken_for_a_keyword(read, name, start):
    model = read(
        f"states: x {name}\nactions: {name}\nobservations: {name}\n{start} {name}\n"
        f"T: {name} identity\nT: {name} : x reset\nO: {name} uniform\n"
        f"O: {name} : {name} : {name} 1\nR: {name} : {name} : {name} : {name} 3\n"
    )
    assert numbers(model.start) == {name: 1}
    assert numbers(model.reward) == {"x": 0, name: 3}
    assert numbers(model.transitions["x"][name][name]) == {name: 1}


def test_starts_that_look_like_something_else(read):
    def start(states, line):
        return numbers(read(f"states: {states}\nactions: 1\nstart: {line}\nT: * identity").start)

    half = Rational(1, 2)
    assert start("x Uniform", "uniform") == {"x": half, "Uniform": half}
    assert start("1a 2b 3c", "1a 2b") == {"1a": half, "2b": half}
    assert start("0 1", "0 1") == {"1": 1}
    with pytest.raises(InputError, match="could list states or probabilities"):
        start("0.25 0.75", "0.25 0.75")
