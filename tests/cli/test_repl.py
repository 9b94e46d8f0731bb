"""The REPL, through a pseudo-terminal."""

import os
import sys

import pexpect
import pytest

WITHOUT_IPYTHON = "import sys; sys.modules['IPython'] = None; "
START = "import sys; from symudrl.cli.main import main; sys.exit(main())"


@pytest.mark.parametrize(("prefix", "prompt"), [("", r"In \[\d+\]:"), (WITHOUT_IPYTHON, ">>> ")])
def test_a_session(prefix, prompt, tmp_path):
    environment = os.environ | {"IPYTHONDIR": str(tmp_path), "TERM": "dumb", "NO_COLOR": "1"}
    arguments = ["-c", prefix + START, "repl", "boundary-a"]
    session = pexpect.spawn(
        sys.executable, arguments, env=environment, encoding="utf-8", timeout=120
    )

    def answer(line, expected):
        session.sendline(line)
        session.expect_exact(expected)
        assert "Traceback" not in session.before

    session.expect(prompt)
    greeting = [line for line in session.before.splitlines() if "Try:" in line or "[repl]" in line]
    assert len(greeting) == 1 + bool(prefix)
    answer("run.objective(2).limit()", "9/19")
    answer("run.objective(10**6)", "<Quantity J_1000000")
    answer("run.policy(2, 0, 1).limit()", "17/19")
    answer("run.objective(2).at(alpha=7)", "InputError: alpha")
    answer("continuity(task, 2)", "value: 7/16")
    session.sendline("exit()")
    session.expect(pexpect.EOF)
    session.close()
    assert session.exitstatus == 0
