"""The consoles, and a progress bar for long work. Users' text is never read as markup."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO, cast

from rich.cells import cell_len
from rich.console import Console

from symudrl.runtime.budget import watching
from symudrl.runtime.escaping import printable
from symudrl.runtime.layout import aligned

# Seconds of work before a bar appears, and between two drawings of it.
PATIENCE = 0.5
REDRAW = 0.1
# A longer table, or one wider than the console, is printed as plain columns.
MOST_STYLED_ROWS = 2000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would exit with 1, which here means that a claim failed.
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_settings(out: Console, settings: Mapping[str, str]) -> None:
    out.print(printable("; ".join(f"{key}: {x}" for key, x in settings.items())), style="dim")


def print_table(out: Console, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [[*map(printable, line)] for line in (header, *rows)]
    if len(lines) - 1 <= MOST_STYLED_ROWS:
        head, *body = aligned(lines, gap=3, measure=cell_len)
        if cell_len(head) + 3 <= out.width:
            out.print(head, style="bold")
            rule = "-" if out.options.ascii_only else "─"
            print(rule * cell_len(head), *body, sep="\n", file=out.file)
            return
    plain = aligned(lines, widest=40, measure=cell_len)
    print("\n".join(map(str.rstrip, plain)), file=out.file)


class _Interrupting:
    """A stream that calls a function before anything is written to it."""

    def __init__(self, stream: TextIO, before: Callable[[], None]) -> None:
        self._stream, self._before = stream, before

    def write(self, text: str) -> int:
        self._before()
        return self._stream.write(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)


@contextmanager
def progress_bar(*, is_interactive: bool = False) -> Iterator[None]:
    """Show the progress of the work inside on stderr, if that is a terminal.

    Work that `is_interactive` may print or wait for input. A thread that drew the bar would write
    over its prompt, so then only reports of progress draw it, and any output takes it away.
    """
    if not (terminal := sys.stderr).isatty():
        yield
        return
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(
        *columns,
        console=console(stderr=True),
        auto_refresh=not is_interactive,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.console.file, task = terminal, bar.add_task("computing", total=None)
    next_drawing: float | None = None

    def watch(activity: str, done: float, total: float) -> None:
        nonlocal next_drawing
        bar.update(task, description=escape(activity), completed=done, total=total)
        next_drawing = next_drawing or time.monotonic() + PATIENCE
        if is_interactive and time.monotonic() >= next_drawing:
            bar.start()
            bar.console.show_cursor()
            bar.refresh()
            next_drawing = time.monotonic() + REDRAW

    def clear() -> None:
        nonlocal next_drawing
        next_drawing = None
        if bar.live.is_started:
            bar.stop()

    with watching(watch), ExitStack() as stack:
        stack.callback(clear)
        if is_interactive:
            stack.enter_context(redirect_stdout(cast(TextIO, _Interrupting(sys.stdout, clear))))
            stack.enter_context(redirect_stderr(cast(TextIO, _Interrupting(terminal, clear))))
        else:
            (timer := threading.Timer(PATIENCE, bar.start)).start()
            stack.callback(timer.join)
            stack.callback(timer.cancel)
        yield
