"""`symudrl repl`: IPython, or else the standard console, with the names loaded."""

from __future__ import annotations

import argparse
import code
import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from types import CodeType

import symudrl
from symudrl.cli.arguments import RECURSION_OPTIONS
from symudrl.cli.importing import model_of, quietly, task_of
from symudrl.cli.options import recursion
from symudrl.display.terminal import progress_bar
from symudrl.errors import InputError, SymudrlError, require_extra
from symudrl.runtime.escaping import printable

ASK = 'Ask a quantity: J.limit(), J.at(alpha=0), J.formula(), J.enclose(alpha="1/10", digits=30).'
QUOTE = 'Put fractions in quotes: "1/3" is exact, 1/3 is a float. help(Recursion) says more.'


def _names_and_hint(options: argparse.Namespace) -> tuple[dict[str, object], str]:
    names = {name: getattr(symudrl, name) for name in dir(symudrl)}
    names |= {"symudrl": symudrl, "instrumental": import_module("symudrl.instrumental")}
    first = 'symudrl\'s names are loaded. Try: J = Recursion(load("boundary-a")).objective(2)'
    is_hidden = options.model is not None and _is_hidden(options)
    defaults = RECURSION_OPTIONS | {"initial": None, "data": None, "declare": []}
    is_changed = any(getattr(options, name) != x for name, x in defaults.items())
    if (options.model is None or is_hidden) and is_changed:
        raise InputError(
            "the options of a recursion need a task: a MODEL, and for a POMDP --horizon"
        )
    if is_hidden:
        names["model"] = model_of(options)
        return names, "\n".join([
            "`model` is your POMDP, and symudrl's names are loaded.",
            "Try: instrumental.decide(model), or add --horizon N to make a task of it.",
            QUOTE,
        ])  # fmt: skip
    if options.model is not None:
        run = recursion(options, task_of(options))
        names |= {"task": run.task, "run": run}
        first = "`task` is your model and `run` its recursion. Try: J = run.objective(2)"
    return names, "\n".join([first, ASK, QUOTE])


def _is_hidden(options: argparse.Namespace) -> bool:
    if options.horizon is None:
        with suppress(InputError), quietly():
            return isinstance(symudrl.load(options.model), symudrl.POMDP)
    return False


def _tell(error: BaseException) -> None:
    """Print a refusal without a traceback, since it is an answer."""
    print(printable(f"{type(error).__name__}: {error}"), file=sys.stderr)


class _Console(code.InteractiveConsole):
    def runcode(self, code: CodeType) -> None:
        with progress_bar(is_interactive=True):
            super().runcode(code)

    def showtraceback(self) -> None:
        if isinstance(error := sys.exc_info()[1], SymudrlError):
            _tell(error)
        else:
            super().showtraceback()


def main(options: argparse.Namespace) -> None:
    names, hint = _names_and_hint(options)
    try:
        application = require_extra("IPython.terminal.ipapp", "repl").TerminalIPythonApp
    except InputError as missing:
        print(f"note: for completion and history, {missing}", file=sys.stderr)
        with suppress(ImportError):
            import readline  # noqa: F401
        _Console(names).interact(hint, "")
        return
    app = application.instance(user_ns=names, display_banner=False)
    app.initialize(["--no-confirm-exit"])
    app.shell.set_custom_exc((SymudrlError,), lambda _, __, error, *___, **____: _tell(error))
    cell, events = ExitStack(), app.shell.events
    events.register("pre_execute", lambda: cell.enter_context(progress_bar(is_interactive=True)))
    events.register("post_execute", cell.close)
    print(hint)
    app.start()
