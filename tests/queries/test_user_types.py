"""What a user's own mypy, with no configuration, knows of a script."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import symudrl
from symudrl.examples.catalogue import EXAMPLES
from symudrl.formats.model_files import POMDPName, TaskName

KNOWN = {
    'Recursion(load("grid")).objective(2).enclose(alpha="1/10").lower': "ExactRational",
    'Recursion(load("own.toml")).objective(oo).at({alpha: 0}).p': "int",
    'load("tiger")': "POMDP",
    "run.policy(1, 0, 1, 0, 0)": "Quantity",
    "run.policy(1)": "QuantityTable",
    "run.value(1, state=0, goal=0)": "QuantityTable",
    "run.policy(1)[0, 1, 0, 0]": "Quantity",
    "run.policy(1).at(alpha=0)[0, 1, 0, 0]": "ExactRational",
    "run.policy(1).limit(digits=5)": "Table[Enclosure]",
    "run.objective(2).limit()": "Exact",
    "1 - run.objective(2).limit(digits=5)": "Enclosure",
    "run.objective(2).series(2, digits=5)": "dict[int, Enclosure]",
    "run.objective(2).formula().subs(alpha, 0)": "Exact",
    "(run.objective(2) > 0).where()": "Region",
    "offline(run.task).expected_return(1)": "Quantity",
}


@pytest.mark.slow
def test_mypy_knows_the_answers(tmp_path):
    pytest.importorskip("mypy")
    script = tmp_path / "script.py"
    lines = ["from symudrl import *", 'run = Recursion(load("grid"))']
    script.write_text("\n".join(lines + [f"reveal_type({x})" for x in KNOWN]))
    options = ["--config-file=", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, script],
        cwd=Path(symudrl.__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    revealed = re.findall(r'Revealed type is "(.*)"', re.sub(r"\w+\.", "", done.stdout))
    assert dict(zip(KNOWN, revealed)) == KNOWN


@pytest.mark.parametrize(("names", "kind"), [(TaskName, symudrl.Task), (POMDPName, symudrl.POMDP)])
def test_load_gives_what_its_overloads_say(names, kind):
    assert all(isinstance(EXAMPLES[name].build(), kind) for name in get_args(names))
