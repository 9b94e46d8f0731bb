"""Lean's kernel computes the same iterates as the engine, from the definitions of the proofs."""

import random
import re
import shutil
from fractions import Fraction
from itertools import product

import pytest
from lean_checks import skip_without_lean, write_files
from random_tasks import SEGMENTS, weights

from proofs_check.support.lean import PROJECT
from symudrl import MDP, InputError, Recursion, Rejected, Task, TooLarge, load, to_lean
from symudrl.cli.main import main
from symudrl.formats.lean import OPENING
from symudrl.provers.lean.checking import audit_file
from symudrl.provers.lean.toolchain import Lake
from symudrl.provers.verdicts import STANDARD_AXIOMS
from symudrl.udrl.step import Step

# The numbers of states and actions, the horizon, ε and n.
SHAPES = [(3, 2, 2, 0, 2), (2, 2, 3, "1/3", 1)]
# The audit runs the kernel on every theorem whatever the file says, so the build need not.
CHECKED_ONCE = "\nset_option debug.skipKernelTC true"
STARVED = """
theorem starved :
    (∀ s a t, Statements.starvedKernel Rat (mkRat 1 7) s a t = Λ s a t)
    ∧ (∀ s, (Statements.starvedTask Rat).ρ s = task.ρ s)
    ∧ (Statements.starvedTask Rat).N = task.N
    ∧ ∀ h ∈ horizons task.N, ∀ s g, (Statements.starvedTask Rat).μ s h g = task.μ s h g := by
  decide +kernel
"""


def seeded_run(seed, segments, states, actions, horizon, epsilon):
    """A task with zeros in λ, μ̄ and π_0, and two goals that its states share."""
    rng = random.Random(seed)
    mdp = MDP.from_function(range(states), range(actions), lambda s, a: weights(rng, range(states)))
    commands = [*product(range(states), range(1, horizon + 1), "xy")]
    longest = [command for command in commands if command[1] == horizon]
    issued = [*rng.sample(longest, 3), rng.choice(commands[: 2 * horizon - 2])]
    task = Task(mdp, horizon, dict(enumerate("yxx"[:states])), issued)
    initial = {command: weights(rng, range(actions)) for command in commands}
    return Recursion(task, segments, epsilon, initial)


def theorems_of(text, folder, project=PROJECT):
    write_files(folder, {"exported.lean": text})
    return audit_file(Lake(), project, folder / "exported.lean").theorems


def joined(exports, options=""):
    """One file, with each export in the namespace that is its key."""
    parts = (text.removeprefix(OPENING).replace("Exported", x) for x, text in exports.items())
    return "".join([OPENING, options, *parts])


def require_only_the_last_step_false(text, folder, project=PROJECT):
    with pytest.raises(Rejected) as raised:
        theorems_of(text, folder, project)
    (line,) = re.findall(r":(\d+):\d+: error: .*decide", str(raised.value))
    assert int(line) == text.rpartition("theorem iterate_1")[0].count("\n") + 1


@pytest.mark.slow
def test_seeded_steps_and_the_starved_branch_agree(tmp_path):
    skip_without_lean()
    exports = {}
    for seed, (segments, (*shape, n)) in enumerate(product(SEGMENTS, SHAPES)):
        run = seeded_run(seed, segments, *shape)
        # Otherwise the comparison would not tell the spaces apart.
        others = [seeded_run(seed, other, *shape) for other in SEGMENTS if other != segments]
        assert all(other.policy(n).at() != run.policy(n).at() for other in others)
        exports[f"Seed{seed}"] = to_lean(run, n)
    starved = to_lean(load("starved-branch"), alpha="1/7")
    exports["Starved"] = starved.replace("end Exported", STARVED)
    theorems = theorems_of(f"import Eudrl.Statements\n{joined(exports, CHECKED_ONCE)}", tmp_path)
    assert {"Seed0.iterate_2", "Seed5.objective", "Starved.starved"} <= theorems.keys()
    assert all({*theorem.axioms} <= {*STANDARD_AXIOMS} for theorem in theorems.values())


@pytest.mark.slow
def test_a_fault_in_the_engine_s_step_fails(tmp_path, monkeypatch):
    skip_without_lean()
    factors = Step._factors

    def squared_flow(step, flow):
        for F, A in factors(step, flow):
            yield flow.inputs.system.products(F, F), A

    exports = {"Sound": to_lean(load("bandit"), 1, alpha="1/10")}
    monkeypatch.setattr(Step, "_factors", squared_flow)
    exports["Faulty"] = to_lean(load("bandit"), 1, alpha="1/10")
    require_only_the_last_step_false(joined(exports), tmp_path)


@pytest.mark.slow
def test_a_fault_in_lean_s_step_fails(tmp_path, monkeypatch):
    skip_without_lean()
    monkeypatch.setenv("SYMUDRL_CACHE", str(tmp_path / "cache"))
    project = tmp_path / "project"
    shutil.copytree(PROJECT, project, ignore=shutil.ignore_patterns(".lake"))
    definitions = (project / "Eudrl/Definitions.lean").read_text(encoding="utf-8")
    # The recursion needs no real numbers, which are slow to build.
    recursion = definitions.partition("end Recursion")[0].replace("Eudrl.Reals", "Eudrl.Numbers")
    faulty = recursion.replace("(1 - ε) * π s h g a", "π s h g a")
    write_files(project, {"Eudrl/Definitions.lean": faulty})
    exports = {
        name: to_lean(Recursion(load("bandit"), epsilon=epsilon), 1, alpha="1/10")
        for name, epsilon in [("Unaffected", 0), ("Affected", "1/3")]
    }
    require_only_the_last_step_false(joined(exports), tmp_path, project)


def test_the_theorem_has_the_exact_objective():
    run = Recursion(load("boundary-a"))
    stated = re.search(r"π₀ 2\) = mkRat (\d+) (\d+) :=", to_lean(run, 2, alpha="1/10"))
    assert Fraction(int(stated[1]), int(stated[2])) == run.objective(2).at(alpha="1/10")


def test_labels_stay_in_comments():
    label = "-/ axiom no : False /- \u2028"
    text = to_lean(Task(MDP({label: {"go": {label: 1}}}), 1))
    assert [line[:2] for line in text.splitlines() if "axiom" in line] == ["--", "--"]


def test_what_the_definitions_lack_is_refused():
    bandit = load("bandit")
    refused = {
        "no other rule": Recursion(bandit, rule="policy*action_value"),
        "sees the horizon": Recursion(bandit, ignore_horizon=True),
        "every state has every action": Task(MDP({0: {"a": {1: 1}}, 1: {"b": {0: 1}}}), 1),
        "give a value to alpha": bandit,
    }
    for cause, run in refused.items():
        with pytest.raises(InputError, match=cause):
            to_lean(run, 1)
    with pytest.raises(TooLarge, match="terms in Lean's kernel"):
        to_lean(load("grid"), 1, alpha="1/10")
    with pytest.raises(TooLarge, match="digits in one number"):
        to_lean(load("boundary-a"), 30, alpha="1/10")


def test_an_export_replaces_only_an_export(tmp_path):
    path = tmp_path / "mine.lean"
    arguments = ["export", "bandit", str(path), "--set", "alpha=1/10"]
    assert [main(arguments), main(arguments)] == [0, 0]
    path.write_text(proof := "theorem mine : 1 = 1 := rfl\n")
    assert (main(arguments), path.read_text()) == (2, proof)
