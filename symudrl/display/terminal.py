"""The consoles, and a progress bar for long work. Users' text is never read as markup."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, TextIO, cast

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from symudrl.runtime.budget import watching
from symudrl.runtime.escaping import printable

if TYPE_CHECKING:
    from rich.progress import Progress

# Seconds of work before a bar appears, and between two drawings of it.
PATIENCE = 0.5
REDRAW = 0.1
# rich lays out a table slowly, so longer ones are printed as plain columns.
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
    """No cell is ever cut or folded: a fraction must survive copying."""
    lines = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(header, *lines)]
    if len(lines) > MOST_STYLED_ROWS or sum(widths) + 3 * len(widths) > out.width:
        widths = [min(width, 40) for width in widths]
        plain = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in [header, *lines])
        print("\n".join(plain), file=out.file)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(name), no_wrap=True)
    for line in lines:
        table.add_row(*map(Text, line))
    out.print(table)


def _bar() -> Progress:
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(
        *columns,
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("computing", total=None)
    return bar


def _show(bar: Progress, activity: str, done: float, total: float) -> None:
    from rich.markup import escape

    bar.update(bar.task_ids[0], description=escape(activity), completed=done, total=total)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the work inside on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    bar = _bar()
    timer = threading.Timer(PATIENCE, bar.start)
    timer.start()
    try:
        with watching(partial(_show, bar)):
            yield
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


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
def progress_between_output() -> Iterator[None]:
    """The same for users' code, which may print or wait for input.

    Only work that reports its progress brings a bar, and any output takes it away.
    """
    if not (terminal := sys.stderr).isatty():
        yield
        return
    bar: Progress | None = None
    since: float | None = None

    def watch(activity: str, done: float, total: float) -> None:
        nonlocal bar, since
        since = time.monotonic() if since is None else since
        if bar is None and time.monotonic() - since >= PATIENCE:
            bar = _bar()
            # No thread redraws it, as that would write over a prompt or a pager.
            bar.console.file, bar.live.auto_refresh = terminal, False
            bar.start()
            bar.console.show_cursor()
            since = 0
        if bar is not None and time.monotonic() - since >= REDRAW:
            _show(bar, activity, done, total)
            bar.refresh()
            since = time.monotonic()

    def clear() -> None:
        nonlocal bar, since
        if bar is not None:
            bar.stop()
        bar = since = None

    out, err = (cast(TextIO, _Interrupting(x, clear)) for x in (sys.stdout, terminal))
    try:
        with watching(watch), redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        clear()
