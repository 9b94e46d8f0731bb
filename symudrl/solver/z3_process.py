"""The only code that runs z3: a script that answers one line of JSON with another.

z3 does not count all its steps, nor always look at its own clock, so it gets a process that can
end at any moment. It imports nothing of the package, and so starts quickly.
"""

from __future__ import annotations

import json
import os
import queue
import signal
import sys
import threading
import time
from typing import TypedDict

OUT_OF_TIME = 75
# z3's own status, where it cannot recover from a failed allocation.
OUT_OF_MEMORY = 101
# In place of a logic: the script is clauses, and the variables that are true come back.
DIMACS = "DIMACS"


class SolverRequest(TypedDict):
    """`logic` is SMT-LIB's name. The values of the `variables`, which have sorts, come back."""

    logic: str
    script: str
    variables: dict[str, str]
    steps: int
    seconds: float
    megabytes: int


def _answer(request: SolverRequest) -> dict[str, object]:
    import z3

    def value(term: z3.ExprRef) -> object:
        if z3.is_bool(term):
            return z3.is_true(term)
        if z3.is_algebraic_value(term):
            return [[c.as_string() for c in term.poly()], term.index() - 1]
        return term.as_string()

    z3.set_param("memory_max_size", request["megabytes"])
    # In a context of its own, an answer does not depend on the queries before it.
    context, logic = z3.Context(), request["logic"]
    if logic == "QF_NRA":
        solver = z3.Tactic("qfnra-nlsat", context).solver()
    else:
        solver = z3.SolverFor("QF_FD" if logic == DIMACS else logic, context)
    solver.set(rlimit=request["steps"], ctrl_c=False)
    if logic == DIMACS:
        # On circuits of the step, simplifying the clauses costs more than it saves.
        solver.set(elim_vars=False, probing=False, subsumption=False, scc=False, asymm_branch=False)
    try:
        solver.from_string(request["script"])
        if (result := solver.check()) == z3.unknown:
            return {"unknown": solver.reason_unknown()}
        if result == z3.unsat:
            return {"values": None}
        model = solver.model()
        if logic == DIMACS:
            return {"values": [x.name().removeprefix("k!") for x in model if z3.is_true(model[x])]}
        sorts = {"Real": z3.Real, "Int": z3.Int, "Bool": z3.Bool}
        terms = (sorts[sort](name, context) for name, sort in request["variables"].items())
        return {"values": [value(model.eval(x, model_completion=True)) for x in terms]}
    except z3.Z3Exception as error:
        return {"unknown" if "memory" in str(error) or "limit" in str(error) else "bug": str(error)}


def _listen(requests: queue.SimpleQueue[SolverRequest]) -> None:
    """Queue each request, and exit when the input closes, as it does however the parent ends."""
    try:
        for line in sys.stdin:
            requests.put(json.loads(line))
    finally:
        os._exit(0)


def _watch(deadline: float, done: threading.Event) -> None:
    """Exit at the deadline. It is in processor time, so that a busy machine changes no verdict."""
    while not done.wait(0.05):
        if time.process_time() > deadline:
            os._exit(OUT_OF_TIME)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: queue.SimpleQueue[SolverRequest] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        request, done = requests.get(), threading.Event()
        deadline = time.process_time() + request["seconds"]
        threading.Thread(target=_watch, args=(deadline, done), daemon=True).start()
        try:
            reply = _answer(request)
        except Exception as error:
            reply = {"bug": repr(error)}
        done.set()
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    # The parent may have found z3 on a path of its own.
    sys.path += sys.argv[1:]
    _serve()
