"""Prove statements about single Bellman rows, in which the next layer is any bounded numbers.

For each size of a row, the user's function builds goals from the unknowns of a `Row`. The row notes
their ranges as premises, and notes each backup. z3 then looks for a point that meets the premises
and fails a goal. So V ≤ V* on two actions is π·q_0 + (1 − π)·q_1 ≤ max(q_0, q_1) on the unit cube.
The backups at such a point become a task (`backups.py`), which is the witness.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import sympy
from flint import fmpq
from sympy import Add, And, Eq, Expr, Implies, Integer, Ne, Or, Symbol
from sympy.logic.boolalg import Boolean

from symudrl.errors import InputError, Refusal, SymudrlError, brief, brief_repr, place
from symudrl.evaluation.recheck import Disagreement
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.scalars import backups
from symudrl.provers.scalars.backups import EPSILON, Backup, Kind, symbolic_results
from symudrl.provers.scalars.prover import CheckedSolver, failure_text, within
from symudrl.provers.scalars.smt import SympyPoint, conditions, text_of
from symudrl.provers.scalars.unfolded import Unfolded, is_total, wrapped_if_needed
from symudrl.provers.scopes import Scope, Shape, doublings, metered_by_effort
from symudrl.provers.statements import read_ranges
from symudrl.provers.verdicts import SYMPY, Z3, Recheck, written_proof
from symudrl.results.conversion import to_sympy
from symudrl.results.regions import Span
from symudrl.runtime.budget import report_progress, require_within
from symudrl.runtime.plurals import counted

UNIT = fmpq(0), fmpq(1)
MOST_ENTRIES = 100
NOT_REAL = sympy.I, sympy.nan, sympy.oo, -sympy.oo, sympy.zoo


class Row:
    """The unknowns and the backups of a row with `size` entries, as `prove_row` hands it over.

    Everything is a SymPy expression. The backups run the backward induction and the update that
    answer every other question.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._premises: list[Boolean] = []
        self._backups: list[Backup[Expr]] = []
        # For each unknown by name, whether it is an entry of a distribution.
        self._is_probability: dict[str, bool] = {}

    def assume(self, *premises: object) -> None:
        """Add SymPy relations as premises of every goal. They must be satisfiable together."""
        self._premises = [*dict.fromkeys([*self._premises, *conditions(premises)])]

    def number(self, name: str) -> Expr:
        """An unknown in [0, 1]. The same name gives the same one."""
        return self._handed_over([self._unknown(str(name), False)])[0]

    def _unknown(self, name: str, is_probability: bool) -> Expr:
        # Shared, the entries of `numbers` would be bound by a distribution's sum.
        if self._is_probability.setdefault(name, is_probability) != is_probability:
            raise InputError(f"{brief(name)} is in a distribution and is a number too; rename one")
        symbol = Symbol(name)
        self.assume(symbol >= 0, symbol <= 1)
        return symbol

    def numbers(self, name: str) -> list[Expr]:
        """An unknown in [0, 1] for each entry, such as the values one step later."""
        return [self.number(f"{name}_{k}") for k in range(self.size)]

    def distribution(self, name: str) -> list[Expr]:
        """An unknown row of a kernel or of a policy. Its last entry is 1 less the others."""
        free = [self._unknown(f"{name}_{k}", True) for k in range(self.size - 1)]
        last = Integer(1) - sum(free)
        self.assume([last >= 0] if free else [])
        return self._handed_over([*free, last])

    def _handed_over(self, expressions: list[Expr]) -> list[Expr]:
        """Put expressions in the form in which the statement gets them."""
        return expressions

    @property
    def epsilon(self) -> Expr:
        """The ε of `update`, an unknown in [0, 1]."""
        return self.number(EPSILON)

    def action_value(self, kernel: Sequence[object], values: Sequence[object]) -> Expr:
        """Q, from the kernel's row and the values of the successors."""
        return self._backup("action_value", self._entries(kernel), values)[0]

    def value(self, policy: Sequence[object], action_values: Sequence[object]) -> Expr:
        """V, from the policy's row and Q."""
        return self._backup("value", self._entries(policy), action_values)[0]

    def optimal_value(self, action_values: Sequence[object]) -> Expr:
        """V*, from Q*."""
        return self._backup("optimal_value", [], action_values)[0]

    def update(self, counts: Sequence[object]) -> list[Expr]:
        """The next policy's row under eUDRL's rule, from the counts, with the fallback and ε."""
        return self._backup("update", [], counts)

    def _entries(self, given: Sequence[object]) -> list[Expr]:
        if isinstance(given, str) or not isinstance(given, Sequence) or len(given) != self.size:
            raise InputError(f"expected a list of length {self.size}, not {brief_repr(given)}")
        if any(isinstance(x, Expr) and x.has(*NOT_REAL) for x in given):
            raise InputError(f"expected real numbers, not {brief_repr(given)}")
        if any(isinstance(x, Expr) and x.has(sympy.Float) for x in given):
            raise InputError(f"SymPy rounds the floats in {brief_repr(given)}; use Rational")
        return [x if isinstance(x, Expr) else to_sympy(to_rational(x)) for x in given]

    def _backup(self, kind: Kind, weights: list[Expr], values: Sequence[object]) -> list[Expr]:
        entries = wrapped_if_needed([*weights, *self._entries(values)])
        backup = Backup(kind, entries[: len(weights)], entries[len(weights) :])
        results = self._updated(backup) if kind == "update" else symbolic_results(backup, 0)
        self._backups.append(replace(backup, results=results))
        return self._handed_over(results)

    def _updated(self, backup: Backup[Expr]) -> list[Expr]:
        """Give unknowns for the next row, tied to the update in two cases: Σ counts is 0 or not."""
        # The cases below are premises, and would drop the points where a count is undefined.
        powers = (x.exp for count in backup.values for x in count.atoms(sympy.Pow))
        if not all(x.is_Integer and x > 0 for x in powers):
            raise InputError("update: a count may not divide or take roots; give it an unknown")
        total, epsilon = Add(*backup.values), self._unknown(EPSILON, False)
        row = [Symbol(f"update {len(self._backups) + 1}[{k}]") for k in range(self.size)]

        def row_follows(counts: Sequence[Expr]) -> list[Boolean]:
            results = symbolic_results(replace(backup, values=counts), epsilon)
            return [Eq(x, y, evaluate=False) for x, y in zip(row, results)]

        usual = And(Ne(total, 0, evaluate=False), *row_follows(backup.values))
        fallback = And(Eq(total, 0, evaluate=False), *row_follows([Integer(0)] * self.size))
        self.assume(Or(usual, fallback))
        return row


class _UnfoldedRow(Row):
    """A row in whose arithmetic no division cancels and no float is rounded."""

    def _handed_over(self, expressions: list[Expr]) -> list[Expr]:
        return [*map(Unfolded, expressions)]


def prove_row(
    statement: Callable[[Row], object],
    *,
    states: int | None = None,
    actions: int | None = None,
    premises: object = (),
    on: object = None,
    label: str = "",
    budget: float | None = None,
) -> Evidence:
    """Decide a statement about one row over at most so many `states`, or else so many `actions`.

    `statement` gets a `Row` of each size from 1 up, and gives goals as for `prove_scalar`; it may
    give none for a size. `premises` and `on` are as for `prove_scalar`, about unknowns that every
    size has, as in on={"epsilon": "(0, 1/2]"}; for the others, use `Row.assume`. `label` opens
    the text, and `budget` allows so many times the usual work.

    The verdict is bounded, refuted or undecided, and holds at every horizon; the induction over the
    horizon is yours. A refutation has a task of horizon 2 as its witness, on which the naive
    implementation has confirmed each backup.

    >>> def no_policy_beats_the_best(row):
    ...     q = row.numbers("q")
    ...     return row.value(row.distribution("pi"), q) <= row.optimal_value(q)
    >>> prove_row(no_policy_beats_the_best, actions=3).verdict
    <Verdict.BOUNDED: 'bounded'>
    """
    if not callable(statement):
        raise InputError(f"expected a function of a Row, not {brief_repr(statement)}")
    if (states is None) == (actions is None):
        raise InputError("a row is over states or over actions; give one of the two")
    noun, given = ("state", states) if actions is None else ("action", actions)
    largest = to_count(given, f"{noun}s", 1) + doublings()
    with metered_by_effort(budget):
        attempt = partial(_decide, statement, conditions(premises), on, noun, largest)
        return verdicts.decide(attempt, label=label, prover="prove_row")


def _decide(
    statement: Callable[[Row], object], premises: list[Boolean], on: object, noun: str, largest: int
) -> Evidence:
    require_within(largest, MOST_ENTRIES, "entries in a row")
    proved: dict[Row, list[Boolean]] = {}
    rechecks: list[Recheck] = []
    # Those of all sizes so far, lest a range without a name mean another unknown at each size.
    unknowns, ranges = set[str](), dict[str, Span]()
    for size in range(1, largest + 1):
        report_progress("proving", size - 1, largest)
        row, subject = Row(size), f"With {counted(size, noun)}"
        if not (goals := _goals(statement(row))):
            continue
        if len(as_written := _as_written(statement, size)) != len(goals):
            raise InputError("the statement gives other goals when it is called again")
        with place(subject):
            unknowns.update(row._is_probability)
            ranges |= read_ranges(on, dict.fromkeys(sorted(unknowns), UNIT), unknowns)
            ends = [end for name, span in ranges.items() for end in within(Symbol(name), span)]
            _narrow(row, goals, [*premises, *ends])
            solver = CheckedSolver(row._premises, goals, "the row")
            for goal in goals:
                if (point := solver.counterexample(goal)) is not None:
                    return _refutation(row, solver, goal, point, subject)
            _require_no_cancelled_pole(row, as_written)
        rechecks += solver.spot_checks(goals)
        proved[row] = goals
    if not proved:
        raise InputError("the statement gives no goal to prove")
    shape = Shape(**{f"{noun}s": max(row.size for row in proved)})
    spans = {name: str(span) for name, span in ranges.items()}
    return _proof(proved, Scope(spans, {}, tuple(map(text_of, premises)), shape), rechecks)


def _narrow(row: Row, goals: list[Boolean], premises: list[Boolean]) -> None:
    """Assume the caller's premises. One about an unknown that the row lacks would bind nothing."""
    known = {*map(Symbol, row._is_probability), *(x for goal in goals for x in goal.free_symbols)}
    if stray := {x for premise in premises for x in premise.free_symbols} - known:
        raise InputError(f"the row has no unknown {brief(min(map(str, stray)))}")
    row.assume(premises)


def _proof(proved: dict[Row, list[Boolean]], scope: Scope, rechecks: list[Recheck]) -> Evidence:
    """Give the evidence for these goals, once the longest row is shown to occur in some task."""
    longest = [*proved][-1]
    for point in _examples(longest, proved[longest]):
        if run := backups.recursion_at(longest._backups, point):
            rechecks = [*rechecks, backups.recheck(longest._backups, point, run)]
            break
    count = sum(map(len, proved.values()))
    text = f"Holds for every row of {scope}: {counted(count, 'goal')}, by z3."
    if skipped := sorted({*range(1, longest.size)} - {row.size for row in proved}):
        text += f" It has no goal for a row of size {', '.join(map(str, skipped))}."
    trusts = [Z3, SYMPY, written_proof("identities")]
    return verdicts.proof(text, method="z3", trusts=trusts, scope=scope, rechecks=rechecks)


def _goals(statement: object) -> list[Boolean]:
    """List the goals. One that SymPy has folded to true or false becomes 0 = 0 or 0 = 1."""
    equations = {sympy.true: Eq(0, 0, evaluate=False), sympy.false: Eq(0, 1, evaluate=False)}
    return [equations.get(goal, goal) for goal in conditions(statement, allows_folded=True)]


def _as_written(statement: Callable[[Row], object], size: int) -> list[Boolean]:
    """Return the goals before SymPy has simplified them. A float in one of them is an error."""
    try:
        return conditions(statement(_UnfoldedRow(size)))
    except SymudrlError:
        raise
    except Exception:
        # Some functions of SymPy's fail on wrapped expressions. Then no folded goal is trusted.
        return conditions(statement(Row(size)))


def _require_no_cancelled_pole(row: Row, as_written: list[Boolean]) -> None:
    """Refuse a goal that is undefined somewhere as written, although its simplified form holds."""
    for goal in as_written:
        if not is_total(goal):
            # An undefined condition does not even imply itself.
            defined = Implies(goal, goal, evaluate=False)
            solver = CheckedSolver(row._premises, [defined], "the row")
            if (point := solver.counterexample(defined)) is not None:
                raise InputError(
                    f"{failure_text(brief(goal, 200), goal, point)} SymPy has simplified that "
                    "away; exclude such points with `assume` or `Implies`"
                )


def _antecedents(goal: Boolean, outer: tuple[Boolean, ...] = ()) -> Iterator[tuple[Boolean, ...]]:
    """Give the premises under which each implication that the goal asserts says anything."""
    if isinstance(goal, And):
        yield from (premises for part in goal.args for premises in _antecedents(part, outer))
    elif isinstance(goal, Implies):
        yield (premises := (*outer, goal.args[0]))
        yield from _antecedents(goal.args[1], premises)


def _examples(row: Row, goals: list[Boolean]) -> list[SympyPoint]:
    """Find a real row that meets the premises, and one for each implication's own premise.

    If there is none, the goal would say nothing, and that is an error.
    """
    premises = [*row._premises, *(x for backup in row._backups for x in backups.domain(backup))]
    cases = dict.fromkeys(case for goal in goals for case in _antecedents(goal))
    examples = []
    for case in cases or [()]:
        subject = f"a row with {brief(case[-1], 200)}" if case else "a row"
        subject += " and the ranges of its backups"
        examples.append(CheckedSolver([*dict.fromkeys([*premises, *case])], [], subject).example)
    return examples


def _refutation(
    row: Row, solver: CheckedSolver, goal: Boolean, point: SympyPoint, subject: str
) -> Evidence:
    """Give the evidence of a failure, with a task as its witness if the point allows one."""
    if row._backups:
        point = _rounded(solver, goal, point) or point
    evidence = solver.refutation(f"{subject}, {brief(text_of(goal), 200)}", goal, point)
    text = evidence.text
    if not (run := backups.recursion_at(row._backups, point)):
        no_task = " No task was built, as an entry is irrational or undefined there."
        return replace(evidence, text=text + no_task) if row._backups else evidence
    if not backups.recheck(row._backups, point, run).holds:
        raise Disagreement(brief(text))
    witness = Witness({}, run.task, run.algorithm.settings(), text)
    return replace(evidence, text=f"{text} So does the naive implementation.", witness=witness)


def _rounded(solver: CheckedSolver, goal: Boolean, point: SympyPoint | None) -> SympyPoint | None:
    """Find a rational counterexample, or None: round each irrational in turn, and solve again."""
    while point and (irrational := [x for x, value in point.items() if not value.is_Rational]):
        fixed = Eq(irrational[0], sympy.Rational(str(point[irrational[0]].n(12))))
        try:
            solver = CheckedSolver([*solver.premises, fixed], [goal], "the row")
            point = solver.counterexample(goal)
        except (InputError, Refusal):
            return None
    return point
