"""Saved proofs. Each forgery gets a fresh checksum, so that the mathematics must reject it."""

import json
import subprocess
import sys
from fractions import Fraction

import pytest
from forgeries import forged, saved

from symudrl import (
    MDP,
    InputError,
    Recursion,
    Rejected,
    Task,
    TooLarge,
    certify,
    check_certificate,
    load,
    oo,
    random_policy,
)
from symudrl.cli.main import main

CYCLE = load("cycle")
PROVED = {
    "contraction": (lambda: Recursion(CYCLE), "1/100"),
    "repetition": (lambda: Recursion(load("bandit")), "1/10"),
    "diagonal": (lambda: Recursion(CYCLE, "diagonal"), "1/10"),
    "box": (lambda: Recursion(CYCLE, initial=random_policy(CYCLE, 0)), "0"),
}


@pytest.mark.parametrize("method", PROVED)
def test_a_certificate_is_checked_again_and_a_false_claim_is_not(method, tmp_path):
    make, noise = PROVED[method]
    document, run = saved(make(), tmp_path, alpha=noise), make()
    found = check_certificate(tmp_path / "proof.json", run)
    assert found.method == method
    assert not run.objective(oo).enclose(alpha=noise, digits=50).is_apart_from(found.objective)
    high = document["objective"]["upper"]
    for change in {"objective": {"lower": high + "1", "upper": high + "9"}}, {"rate": "1/100"}:
        with pytest.raises(Rejected):
            check_certificate(forged(document, tmp_path, **change), make())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: {"steps": "20"}, "not shown to enter"),
        (lambda d: {"bits": "64"}, "not shown to enter|denominator"),
        (lambda d: {"radius": "4"}, "not shown to contract|denominator"),
        (lambda d: {"rate": "9/10"}, "not shown to contract"),
        (lambda d: {"rate": "2"}, "not between"),
        (
            lambda d: {"centre": [str(Fraction(x) + Fraction(1, 10**8)) for x in d["centre"]]},
            "centre",
        ),
        (lambda d: {"centre": d["centre"][1:]}, "sizes"),
        (lambda d: {"shape": [" ".join("0" for _ in x.split()) for x in d["shape"]]}, "contract"),
        (lambda d: {"scales": "20" + d["scales"][1:]}, "contract"),
    ],
)
def test_each_part_of_a_contraction_is_needed(change, cause, tmp_path):
    document = saved(Recursion(CYCLE), tmp_path, alpha="1/100")
    with pytest.raises(Rejected, match=cause):
        check_certificate(forged(document, tmp_path, **change(document)), CYCLE)


@pytest.mark.parametrize("method", ["repetition", "diagonal", "box", "magic"])
def test_another_method_does_not_pass(method, tmp_path):
    model = saved(Recursion(CYCLE), tmp_path, alpha="1/10")["model"]
    document = saved(Recursion(load("bandit")), tmp_path, alpha="1/10")
    rate = "None" if method == "box" else "0"
    with pytest.raises(Rejected):
        check_certificate(
            forged(document, tmp_path, model=model, method=method, steps="1", rate=rate), CYCLE
        )


def test_the_other_fixed_point_of_the_same_task_is_rejected(tmp_path):
    rows = {
        0: {0: {0: 1}, 1: {0: "1/2", 1: "1/2"}},
        1: {0: {0: "2/3", 1: "1/3"}, 1: {0: "3/4", 1: "1/4"}},
    }
    task = Task(MDP(rows), 2, commands=[(0, 2, 0)])
    one, other = (
        Recursion(task, epsilon="1/500", initial=dict(enumerate(x)))
        for x in [(0.01, 0.99), (0.99, 0.01)]
    )
    its = {key: saved(other, tmp_path)[key] for key in ("model", "settings")}
    with pytest.raises(Rejected, match="not shown to enter"):
        check_certificate(forged(saved(one, tmp_path), tmp_path, **its), other)


def test_edits_other_models_and_other_files(tmp_path, capsys):
    document, path = saved(Recursion(CYCLE), tmp_path, alpha="1/10"), tmp_path / "proof.json"
    for options in (
        "bandit",
        "cycle --set alpha=1/9",
        "cycle --segments trailing",
        "cycle --initial 0=1",
    ):
        assert main(["check", *options.split(), str(path)]) == 1
        assert "belongs to another" in capsys.readouterr().err
    path.write_text(json.dumps(dict(reversed(document.items())), indent=4), encoding="utf-8-sig")
    assert main(["check", "cycle", str(path)]) == 0
    path.write_text(json.dumps(document | {"steps": "99"}))
    assert main(["check", "cycle", str(path)]) == 1
    with pytest.raises(TooLarge):
        check_certificate(forged(document, tmp_path, steps="1e12"), CYCLE)
    path.write_text("[]")
    with pytest.raises(InputError, match="not a certificate"):
        check_certificate(path, CYCLE)


def test_a_check_loads_no_search_and_no_floats(tmp_path):
    saved(Recursion(CYCLE), tmp_path, alpha="1/10")
    script = (
        "import sys; from symudrl.cli.main import main; "
        "assert main(['check', 'cycle', 'proof.json']) == 0; "
        "assert not {'numpy', 'symudrl.long_run.search.proposals'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_a_repetition_holds_at_commands_that_cannot_occur_too():
    task = Task(MDP({"s": {"a": {"x": 1}, "b": {"y": 1}}}, ["x", "y"]), 1, commands=[("s", 1, "x")])
    run = Recursion(task)
    found = certify(run)
    assert "the same for all n >= 2" in repr(found)
    assert run.policy(1).at() != run.policy(2).at() == run.policy(3).at()


@pytest.fixture(scope="module")
def regularised(tmp_path_factory):
    """A recursion with settings of its own, and its certificate."""
    run = Recursion(CYCLE, epsilon="1/10", initial={0: "1/3", 1: "2/3"})
    return run, saved(run, tmp_path_factory.mktemp("regularised"), alpha="1/10")


@pytest.mark.parametrize(
    "change",
    [
        {"segments": "trailing"},
        {"epsilon": "1/2"},
        {"epsilon": "2*alpha"},
        {"epsilon": "1/(10*alpha - 1)"},
        {"epsilon": "unknown"},
        {"initial": "uniform"},
        {"initial": "0: 2/3, 1: 1/3"},
        {"initial": "left: 1/4, right: 3/4"},
        {"initial": "the optimal policy"},
        {"ignore-horizon": "yes"},
    ],
)
def test_false_settings_are_rejected(change, regularised, tmp_path):
    run, document = regularised
    with pytest.raises(Rejected, match=f"its settings say {next(iter(change))}"):
        check_certificate(forged(document, tmp_path, settings=document["settings"] | change), run)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda d: {"values": {"alpha": "1/9"}}, Rejected),
        (lambda d: {"values": {"α": "1/9"}}, Rejected),
        (lambda d: {"values": {"alpha": "1/9", "α": "1/10"}}, InputError),
        (lambda d: {"values": d["values"] | {"beta": "much"}}, InputError),
        (lambda d: {"merged": "true"}, InputError),
        (lambda d: {"steps": "7"}, Rejected),
        (lambda d: {"settings": "anything"}, InputError),
        (lambda d: {"settings": {}}, InputError),
        (lambda d: {"settings": d["settings"] | {"horizon": "9"}}, InputError),
        (lambda d: {"objective": d["objective"] | {"value": "1"}}, InputError),
    ],
)
def test_no_other_field_may_lie(change, error, tmp_path):
    run = Recursion(CYCLE, "diagonal")
    document = saved(run, tmp_path, alpha="1/10")
    with pytest.raises(error):
        check_certificate(forged(document, tmp_path, **change(document)), run, alpha="1/10")


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ({"epsilon": "epsilon", "initial": {0: "1/3", 1: "2/3"}}, {"epsilon": "1/10"}),
        ({"epsilon": "alpha", "initial": {1: "7/10 - alpha/3", 0: "3/10 + alpha/3"}}, {}),
        ({"epsilon": "1/10", "initial": lambda *_: ["1/3", "2/3"]}, {}),
        (
            {
                "epsilon": "1/10",
                "initial": {(None, h, None): ["1/3", "2/3"] for h in range(1, CYCLE.horizon + 1)},
            },
            {},
        ),
    ],
)
def test_another_description_of_the_same_problem_is_accepted(written, values, tmp_path):
    run = Recursion(CYCLE, epsilon="1/10", initial={0: "1/3", 1: "2/3"})
    saved(Recursion(CYCLE, **written), tmp_path, alpha="1/10", **values)
    check_certificate(tmp_path / "proof.json", run).save(tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert (again["settings"], again["values"]) == (run.settings(), {"alpha": "1/10"})
