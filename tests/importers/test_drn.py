"""Storm's DRN files: written by stormpy, and written here."""

import bz2
import gzip
import json
import lzma
from fractions import Fraction

import pytest

from symudrl import InputError, Recursion, TooLarge, budget, from_drn, optimal_return, same_value
from symudrl.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")

PROGRAM = """mdp
const double p{}; const double q{};
module m
  s : [0..3] init 0; late : bool init false;
  [go] s=0 -> p:(s'=1) + (1-p):(s'=2);
  [go] s=0 -> 1/3:(s'=1) + 2/3:(s'=0)&(late'=true);
  [] s=0 -> (s'=2);
  [] s=2 -> p*q/(1+q):(s'=1) + (1-p*q/(1+q)):(s'=0);
  [leave] s=1 -> p*p:(s'=3) + 1-p*p:(s'=0);
endmodule
label "won" = s=1;
rewards "pay" s=0 : 2; [go] true : 1/3; [leave] true : 7; endrewards
rewards "time" true : 1; endrewards
"""
TEXT = """// Exported by storm
@type: MDP
@parameters

@reward_models
pay
@nr_states
3
@nr_choices
4
@model
state 0 [1] init
\taction go [-0.5]
\t\t1 : 0.3333333333
\t\t2 : 0.6666666667
\taction wait [0]
\t\t0 : 1
state 1 [0] won "(x = 1)"
\taction 0 [0]
\t\t2 : 1
state 2 [0]
\taction 0 [0]
\t\t2 : 1
"""


@pytest.fixture
def written(tmp_path):
    def write(text):
        (path := tmp_path / "model.drn").write_text(text, encoding="utf-8", newline="")
        return path

    return write


def exported(folder, kind, text, is_full=True):
    """The file, and a function that gives Storm's answer to a property."""
    stormpy = pytest.importorskip("stormpy")
    (folder / "model.nm").write_text(text)
    program = stormpy.parse_prism_program(str(folder / "model.nm"))
    build = stormpy.build_model[getattr(stormpy, kind, float)]
    options = {"options": stormpy.BuilderOptions(build_full=True)} if is_full else {}
    stormpy.io.export_to_drn(build(program, **options), folder / "model.drn")

    def answer(formula):
        (asked,) = properties = stormpy.parse_properties(formula, program)
        exact = stormpy.build_model[stormpy.Rational](program, properties)
        return Fraction(
            str(stormpy.model_checking(exact, asked)[exact.initial_states[0]]).split()[0]
        )

    return folder / "model.drn", answer


@pytest.mark.parametrize(("kind", "is_full"), [("Rational", True), ("double", False)])
def test_storms_step_bounded_answers(tmp_path, kind, is_full):
    path, storm = exported(tmp_path, kind, PROGRAM.format("=0.1", "=0.3"), is_full)
    goals = {"won": '"won"', "won | deadlock": "s=1 | s=3"}
    goals |= {"s=1 & late": "s=1 & late", "s>=2 & !late": "s>=2 & !late"} if is_full else {}
    for steps in 1, 6:
        for goal, formula in goals.items():
            found = Recursion(from_drn(path, horizon=steps, goal=goal)).optimal_objective().at()
            assert found == storm(f"Pmax=? [F<={steps} ({formula})]")
        best = optimal_return(from_drn(path, reward="pay"), steps).at()
        assert best == storm(f'R{{"pay"}}max=? [C<={steps}]')
    with pytest.raises(InputError, match="name one"):
        from_drn(path, horizon=2, returns="all")


def test_a_parametric_export(tmp_path):
    _, storm = exported(tmp_path, "Rational", PROGRAM.format("=0.7", "=0.25"))
    path, _ = exported(tmp_path, "RationalFunction", PROGRAM.format("", ""))
    assert "@placeholders" in path.read_text()
    task = from_drn(path, horizon=5, goal="won")
    found = Recursion(task).optimal_objective().at(p="7/10", q="1/4")
    assert found == storm('Pmax=? [F<=5 "won"]')
    assert task.mdp.actions_of(0) == ("go", "go#1", 2)
    assert same_value(task.mdp.transitions[0]["go"][1], "p")


def test_a_chain_with_two_starts_and_a_reward_without_a_name(tmp_path):
    text = "dtmc module m s:[0..2]; [] s<2 -> 1/7:(s'=s+1) + 6/7:true; endmodule init s<2 endinit"
    path, _ = exported(tmp_path, "double", f"{text} rewards s=0 : -1.5; endrewards")
    task = from_drn(path, horizon=1, goal="s=2")
    assert Recursion(task).objective(0).at() == Fraction(1, 14)
    assert optimal_return(from_drn(path), 1).at() == Fraction(-3, 4)
    assert optimal_return(from_drn(path, start="s=0"), 1).at() == Fraction(-3, 2)


def test_goals_and_rewards(written):
    path = written(TEXT)
    for goal in "won", 1, [1], "(x = 1)", '"(x = 1)" & !init', lambda state: state == 1:
        assert Recursion(from_drn(path, horizon=2, goal=goal)).objective(0).at() == Fraction(1, 4)
    task = from_drn(path, horizon=2, goal="won")
    assert task.goals == (0, 2, "won")
    assert {"0.3333333333 is read as 1/3", "the goal is made absorbing, in 1"} <= {*task.changes}
    assert from_drn(path, horizon=1, returns="all").goals == (0, Fraction(1, 2), 1)


def test_a_decimal_that_is_no_rounded_fraction_is_itself(written):
    text = TEXT.replace("0.3333333333", "0.1234567891").replace("0.6666666667", "0.8765432109")
    task = from_drn(written(text), horizon=1, goal="won")
    assert Recursion(task).optimal_objective().at() == Fraction("0.1234567891")
    exact = from_drn(written("@value_type: rational\n" + TEXT), horizon=1, goal="won")
    assert Recursion(exact).optimal_objective().at() == Fraction("0.3333333333")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        "My robot\n\n" + TEXT.replace("\n", "  \n\n").replace("\t", "    "),
        TEXT.replace("state ", "STATE  ").replace("action", "Action").replace("@type", "@TYPE"),
        TEXT.replace(" : ", ":").replace("0.3333333333", "3.333333333E-01").replace(":1", ":1.0"),
        TEXT.replace("@nr_states\n", "@nr_states: ").replace("init", "init // the start").strip(),
    ],
)
def test_as_people_save_it(written, text):
    clean = from_drn(written(TEXT), horizon=2, returns="all")
    assert from_drn(written(text), horizon=2, returns="all") == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MDP", "CTMC", "@type is CTMC"),
        ("MDP", "POMDP", "drop_observations"),
        ("@model", "", "no line @model"),
        ("@nr_choices", "@nr_choice", "line 9: .*did you mean 'nr_choices'"),
        ("\n3\n", "\n4\n", "cut short"),
        ("\n4\n", "\n5\n", "cut short"),
        ("state 2", "state 1", "line 21: state 1 is listed twice"),
        ("0 : 1", "7 : 1", "line 17: there is no state 7"),
        ("0 : 1", "0 1", "line 17: expected a line"),
        ("0 : 1", "0 : [0.4, 1]", "line 17: an interval"),
        ("0 : 1", "0 : p", "line 17: p is not under @parameters"),
        ("0 : 1", "0 : $3", "line 17: the placeholder"),
        ("0 : 1", "0 : 1,0", "line 17: .*with a point"),
        ("0 : 1", "0 : 0.9", "state 0, action wait: .*sum to 9/10"),
        ("\t\t0 : 1\n", "", "line 16: the action has no transition"),
        ("-0.5", "-0,5", "line 13: .*with a point"),
        (" init", "", "no state has the label init"),
        ("won", "wan", "goal: unknown label 'won'; did you mean 'wan'"),
    ],
)
def test_errors_have_their_place(written, old, new, message):
    with pytest.raises(InputError, match=f"model.drn: .*{message}"):
        from_drn(written(TEXT.replace(old, new)), horizon=2, goal="won")


def test_a_large_file_is_refused_before_it_is_parsed(written):
    with pytest.raises(TooLarge, match="lines"), budget(1e-3):
        from_drn(written("\n" * 5000), horizon=1)


def test_ranges_on_the_command_line(written, capsys):
    text = TEXT.replace("@parameters\n", "@parameters\np").replace("0.3333333333", "2*p")
    path = written(text.replace("0.6666666667", "1-2*p").replace("-0.5", "p"))
    common = ["formula", str(path), "--horizon", "1", "-n", "0", "--json"]
    assert main([*common, "--goal", "won"]) == 2
    assert "negative at p = 1" in capsys.readouterr().err
    assert not main([*common, "--goal", "won", "--range", "p=0:1/2"])
    assert json.loads(capsys.readouterr().out)["value"] == "p"
    assert main([*common, "--returns", "all", "--range", "p=0:1/2"]) == 2
    assert "line 13: the reward p has a parameter" in capsys.readouterr().err


INITS = """mdp
module m
  s : [0..2] init 0; Init : bool init false;
  [dash] s=0 -> 1/4:(s'=1) + 3/4:(s'=2)&(Init'=true);
endmodule
label "won" = s=1;
"""


@pytest.mark.parametrize("text", [INITS, INITS.replace("Init", "lost") + 'label "INIT" = s=2;'])
def test_only_the_label_init_is_the_start(tmp_path, text):
    path, storm = exported(tmp_path, "Rational", text)
    best = Recursion(from_drn(path, horizon=1, goal="won")).optimal_objective().at()
    assert best == storm('Pmax=? [F<=1 "won"]') == Fraction(1, 4)


def test_a_variable_called_init_is_no_start(written):
    text = TEXT.replace(" init\n", "\n//[init]\n").replace('"\n', '"\n//[!init]\n')
    with pytest.raises(InputError, match="no state has the label init"):
        from_drn(written(text.replace("2 [0]\n", "2 [0]\n//[!init]\n")), horizon=1)


@pytest.mark.parametrize("line", ["0 [-0.5] go", '0 [-0.5] "go"', "0 go [-0.5]"])
def test_a_choice_label_names_the_action(written, line):
    clean = from_drn(written(TEXT), horizon=2, returns="all")
    assert from_drn(written(TEXT.replace("go [-0.5]", line)), horizon=2, returns="all") == clean


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("xz", lzma), ("bz2", bz2)])
def test_compressed_files(tmp_path, capsys, suffix, module):
    path = tmp_path / f"model.drn.{suffix}"
    path.write_bytes(packed := module.compress(TEXT.encode()))
    assert not main(["at", str(path), "--horizon", "2", "--goal", "won", "-n", "0", "--json"])
    assert json.loads(capsys.readouterr().out)["value"] == "1/4"
    for damaged in packed[:-20], packed[:30] + packed[40:], TEXT.encode():
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"model.drn.{suffix}: .* read as a .{suffix} file"):
            from_drn(path)
    path.write_bytes(module.compress(b" " * 100_000))
    with pytest.raises(TooLarge, match="unpacked"), budget(1e-3):
        from_drn(path)
