"""Every question to z3. Each ends: with values, with none, or as Undecided.

Terms are SMT-LIB text, and clauses are DIMACS. z3 itself runs in another process, which waits for
the next query.
"""

from __future__ import annotations

import atexit
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Literal, NamedTuple

from flint import fmpq, fmpq_poly

from symudrl.errors import Undecided
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.runtime.budget import RAISE_IT, meter
from symudrl.solver import z3_process

# z3's own count of its steps is the same on every machine. Time and memory end what it misses.
STEPS = 20_000_000
SECONDS = 10
MEGABYTES = 1024
# z3's limits have 32 bits. It reads 0 as no limit, and the largest one on memory as negative.
MOST_STEPS, MOST_MEGABYTES = 2**32 - 1, 2**31 - 1

SmtTerm = str
Sort = Literal["Real", "Int", "Bool"]
Value = fmpq | Algebraic | bool


def number(value: fmpq | int) -> SmtTerm:
    size = abs(fmpq(value))
    term = f"{size.p}.0" if size.q == 1 else f"(/ {size.p}.0 {size.q}.0)"
    return f"(- {term})" if value < 0 else term


def apply(operator: str, *operands: SmtTerm) -> SmtTerm:
    # z3 reads these with one operand, and the standard does not.
    if len(operands) == 1 and operator in ("+", "*", "and", "or"):
        return operands[0]
    return f"({operator} {' '.join(operands)})"


def every(conditions: Iterable[SmtTerm]) -> SmtTerm:
    return apply("and", "true", *conditions)


def some(conditions: Iterable[SmtTerm]) -> SmtTerm:
    return apply("or", "false", *conditions)


class Query:
    """The declarations of one question to z3, in the SMT-LIB logic of this name."""

    def __init__(self, logic: Literal["QF_NRA", "QF_LRA", "QF_FD", "UFLIA"]) -> None:
        self._logic = logic
        self._variables: dict[SmtTerm, str] = {}
        self._lines: list[str] = []

    def variable(self, sort: Sort = "Real") -> SmtTerm:
        self._variables[name := f"x{len(self._variables)}"] = sort
        self._lines.append(f"(declare-const {name} {sort})")
        return name

    def declare(self, command: str) -> None:
        """Declare a sort or a function, of which no value comes back."""
        self._lines.append(command)

    def shared(self, term: SmtTerm, sort: Sort = "Real") -> SmtTerm:
        """Return a name for the term, so that each use does not repeat its text."""
        name = f"t{len(self._lines)}"
        self._lines.append(f"(define-fun {name} () {sort} {term})")
        return name

    def solve(self, conditions: Iterable[SmtTerm]) -> dict[SmtTerm, Value] | None:
        """Find values that meet the conditions, for the caller to recheck, or else None."""
        script = "\n".join([*self._lines, *(apply("assert", x) for x in conditions)])
        values = _solve(self._logic, script, self._variables)
        return None if values is None else dict(zip(self._variables, values, strict=True))


def dimacs(variables: int, clauses: Sequence[Sequence[int]]) -> str:
    lines = (f"{' '.join(map(str, clause))} 0" for clause in clauses)
    return "\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""])


def satisfy(script: str) -> set[int] | None:
    """Return the variables that are true in a model of these clauses; None if there is none."""
    values = _solve(z3_process.DIMACS, script, {})
    return None if values is None else {int(str(x)) for x in values}


class Asked(NamedTuple):
    """A query as z3 read it, and its answer: sat, unsat or unknown."""

    logic: str
    script: str
    answer: str


_listeners: ContextVar[tuple[Callable[[Asked], None], ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Callable[[Asked], None]) -> Iterator[None]:
    """Tell the listener of each query within this context."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


def _solve(logic: str, script: str, variables: dict[str, str]) -> list[Value] | None:
    # Lemmas share the steps of their proofs, and only these logics have such queries.
    ask = _ask_once if logic in (z3_process.DIMACS, "UFLIA") else _ask
    try:
        values = ask(logic, script, tuple(variables.items()), meter().budget)
    except Undecided:
        _tell(Asked(logic, script, "unknown"))
        raise
    _tell(Asked(logic, script, "unsat" if values is None else "sat"))
    return values


def _tell(answered: Asked) -> None:
    for listener in _listeners.get():
        listener(answered)


# The processes that wait for a query. A thread takes one for itself, or starts another.
_idle: list[subprocess.Popen[bytes]] = []


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        # To a forked child, the processes of its parent have ended.
        while (process := _idle.pop()).poll() is not None:
            _end(process)
        return process
    return subprocess.Popen(
        [sys.executable, "-P", z3_process.__file__, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()
    process.wait()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())


def _ask(
    logic: str, script: str, variables: tuple[tuple[str, str], ...], budget: float
) -> list[Value] | None:
    # A step of the SAT solver takes about a tenth of the time of any other.
    steps = max(1, int(STEPS * budget * (10 if logic == z3_process.DIMACS else 1)))
    request = z3_process.SolverRequest(
        logic=logic,
        script=script,
        variables=dict(variables),
        steps=steps if steps <= MOST_STEPS else 0,
        # The floors leave z3 enough to start.
        seconds=max(1, SECONDS * budget),
        megabytes=int(min(max(128, MEGABYTES * budget), MOST_MEGABYTES)),
    )
    process, is_reusable = _take(), False
    assert process.stdin and process.stdout
    try:
        with suppress(OSError):
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        if not (line := process.stdout.readline()).endswith(b"\n"):
            raise _undecided(process.wait())
        reply = json.loads(line)
        if "bug" in reply:
            raise RuntimeError(f"z3 could not run a query: {reply['bug']}")
        if "unknown" in reply:
            raise _undecided(z3_process.OUT_OF_MEMORY if "mem" in reply["unknown"] else None)
        is_reusable = True
    finally:
        # After Ctrl-C it is still at work, and after a limit it may hold much memory.
        (_idle.append if is_reusable else _end)(process)
    return None if reply["values"] is None else [*map(_value, reply["values"])]


_ask_once = lru_cache(maxsize=256)(_ask)


def _undecided(status: int | None) -> Undecided:
    limits = {None: "steps", z3_process.OUT_OF_TIME: "time", z3_process.OUT_OF_MEMORY: "memory"}
    if status not in limits:
        return Undecided(f"z3 ended without an answer (status {status}); it may need more memory")
    return Undecided(f"z3 reached no answer within its limit on {limits[status]}; {RAISE_IT}")


def _value(given: str | bool | tuple[list[str], int]) -> Value:
    if isinstance(given, str | bool):
        return fmpq(given) if isinstance(given, str) else given
    coefficients, smaller_roots = given
    return all_real_roots(fmpq_poly([*map(fmpq, coefficients)]).numer())[smaller_roots]
