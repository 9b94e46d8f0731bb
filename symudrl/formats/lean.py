"""A task and its iterates as a file for Lean, whose kernel then computes them again.

The file imports `Eudrl.Tables`, of the project that `proofs-check --lean` builds.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from flint import fmpq

from symudrl.errors import InputError
from symudrl.evaluation.evaluators import exact, free_names
from symudrl.evaluation.expression import Source
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.functions import ZERO, RationalFunction, Values
from symudrl.numbers.parsing import to_count
from symudrl.queries.recursion import Recursion, recursion_of
from symudrl.runtime.budget import metered, require_within
from symudrl.udrl.algorithm import Algorithm

OPENING = "-- Exported by symudrl.\nimport Eudrl.Tables"
SUFFIXES = (".lean",)
# Lean's kernel takes a few minutes for so many terms, and Lean reads long numerals slowly.
MOST_TERMS, MOST_DIGITS = 40_000, 20_000


def require_replaceable(path: Path) -> None:
    """Refuse to write over a file for Lean that is no export, as it may hold somebody's proofs."""
    if path.is_file() and not path.read_bytes().startswith(OPENING.encode()):
        raise InputError(f"{path}: is not an export of symudrl's, and is left as it is")


def to_lean(run: Recursion | Task, n: object = 0, values: Given = None, /, **named: object) -> str:
    """Return a file for Lean with the task, the tables of π_0, …, π_n, and the theorem J_n = p/q.

    `run` is a recursion or a task. Every parameter needs a value, by name or in `values`.
    `proofs-check --lean FILE.lean` has Lean's kernel compute each step again from the definitions
    that the paper's theorems are proved about. They have segments and ε, but no other option.
    """
    run, n = recursion_of(run), to_count(n, "n")
    algorithm, fixed = run.algorithm, assignment(run.parameters, values, named)
    _require_defined_in_lean(algorithm)
    if free := free_names(algorithm.names, fixed):
        raise InputError(f"Lean computes with fractions, so give a value to {', '.join(free)}")
    require_within(_terms(run.task, n), MOST_TERMS, "terms in Lean's kernel")
    lines = [*_task_lines(algorithm, fixed)]
    with metered():
        for k in range(n + 1):
            lines += _iterate_lines(run, k, fixed)
        (objective,) = run.objective(n).expression().evaluate(exact(fixed))
    lines += [
        f"/-- J_{n}, as symudrl computed it. -/",
        f"theorem objective : J Λ (iterate σ ε Λ π₀ {n}) = {_fraction(objective)} :=",
        f"  iterate_{n}.objective.trans (by decide +kernel)",
        "",
        "end Exported",
    ]
    return "\n".join([*lines, ""])


def _require_defined_in_lean(algorithm: Algorithm) -> None:
    task = algorithm.task
    if premise := algorithm.failed_premise:
        raise InputError(f"the definitions in Lean need {premise}")
    if task.mdp.has_own_actions:
        raise InputError("in the definitions in Lean every state has every action, but not here")
    if task.mdp.frontier:
        raise InputError("the definitions in Lean need the whole MDP, and only a part was built")


def _terms(task: Task, n: int) -> int:
    """Count the terms: each step sums over all commands, for each command and action."""
    states, actions, goals = len(task.states), len(task.actions), len(task.goals)
    return max(n, 1) * (states * goals * task.horizon) ** 2 * actions


def _task_lines(algorithm: Algorithm, fixed: Values) -> Iterator[str]:
    def number(entry: RationalFunction) -> fmpq:
        return entry.substitute(fixed).rational()

    task = algorithm.task
    states, actions, goals = len(task.states), len(task.actions), len(task.goals)
    commands = product(range(1, task.horizon + 1), range(states), range(goals))
    starts = [number(task.starts.get((s, h, g), ZERO)) for h, s, g in commands]
    rows = (row for of_state in task.mdp.kernel for row in of_state)
    moves = [number(row.get(target, ZERO)) for row in rows for target in range(states)]
    yield f"{OPENING}\n"
    for kind, labels in ("state", task.states), ("action", task.actions), ("goal", task.goals):
        yield from (f"-- {kind} {k}: {text!a}" for k, text in enumerate(labels.texts))
    yield "\nnamespace Exported\nopen Eudrl Eudrl.Tables\n"
    yield "/-- μ̄, by horizon, state and goal. -/"
    yield f"def μ : List (List (List Rat)) :=\n  {_table(starts, [task.horizon, states, goals])}\n"
    sizes = f"{states} {actions} {goals} {task.horizon}"
    yield f"abbrev task : Eudrl.Task Rat := taskOf {sizes} #v{[*task.goal_of]} μ\n"
    yield "/-- λ, by state, action and next state. -/"
    yield f"def Λ : Kernel task := kernelFrom task\n  {_table(moves, [states, actions, states])}\n"
    yield f"def σ : Space := .{algorithm.segments.name}\n"
    yield f"def ε : Rat := {_fraction(number(algorithm.epsilon))}\n"


def _iterate_lines(run: Recursion, k: int, fixed: Values) -> Iterator[str]:
    task = run.task
    shape = [task.horizon, len(task.states), len(task.goals), len(task.actions)]
    positions = [(s, h + 1, g, a) for h, s, g, a in product(*map(range, shape))]
    entries = exact(fixed).leaves(Source(run.iterates, "policy", k), positions)
    name = "π" + "".join(chr(ord("₀") + int(digit)) for digit in str(k))
    proof = f"iterate_{k - 1}.step (by decide +kernel)" if k else ".start"
    yield f"/-- π_{k}, by horizon, state, goal and action. -/"
    yield f"def {name} : Policy task := policyFrom task\n  {_table(entries, shape)}\n"
    yield f"theorem iterate_{k} : Agree (iterate σ ε Λ π₀ {k}) {name} := {proof}\n"


def _table(entries: Sequence[fmpq], shape: Sequence[int], depth: int = 3) -> str:
    """Return nested lists, with each innermost one on a line of its own."""
    if len(shape) == 1:
        return f"[{', '.join(map(_fraction, entries))}]"
    size = len(entries) // shape[0]
    starts = range(0, len(entries), size)
    parts = (_table(entries[start : start + size], shape[1:], depth + 1) for start in starts)
    return "[" + f",\n{' ' * depth}".join(parts) + "]"


def _fraction(number: fmpq) -> str:
    require_within(len(str(number.q)), MOST_DIGITS, "digits in one number for Lean")
    return f"mkRat {number.p} {number.q}"
