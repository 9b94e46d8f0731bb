"""Prove statements about single Bellman rows, in which the next layer is any bounded numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy
from flint import fmpq
from sympy import Add, And, Eq, Expr, Implies, Integer, Symbol
from sympy.logic.boolalg import Boolean

from symudrl.errors import InputError, Refusal, SymudrlError, brief, brief_repr, place
from symudrl.evaluation.recheck import Disagreement
from symudrl.numbers.parsing import to_count, to_rational
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence, Witness
from symudrl.provers.scalars import prover
from symudrl.provers.scalars.backups import (
    EPSILON,
    Backup,
    Kind,
    branches,
    naive_results,
    symbolic_results,
)
from symudrl.provers.scalars.prover import CheckedSolver, failure_text, value_at
from symudrl.provers.scalars.smt import SympyPoint, conditions, text_of
from symudrl.provers.scalars.unfolded import Unfolded, is_total, wrapped_if_needed
from symudrl.provers.scopes import Scope, Shape, doublings, metered_by_effort
from symudrl.provers.verdicts import SYMPY, Z3, Recheck, written_proof
from symudrl.queries.recursion import Recursion
from symudrl.results.conversion import to_sympy
from symudrl.runtime.budget import report_progress, require_within
from symudrl.runtime.plurals import counted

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
        self._backups: list[tuple[Backup[Expr], list[Expr]]] = []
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
        self._backups.append((backup, results))
        return self._handed_over(results)

    def _updated(self, backup: Backup[Expr]) -> list[Expr]:
        """Give unknowns for the next row, tied to the update in two cases: Σ counts is 0 or not."""
        # The cases below are premises, and would drop the points where a count is undefined.
        powers = (x.exp for count in backup.values for x in count.atoms(sympy.Pow))
        if not all(x.is_Integer and x > 0 for x in powers):
            raise InputError("update: a count may not divide or take roots; give it an unknown")
        total, epsilon = Add(*backup.values), self._unknown(EPSILON, False)
        empty = replace(backup, values=[Integer(0)] * self.size)
        row = [Symbol(f"update {len(self._backups) + 1}[{k}]") for k in range(self.size)]
        cases = [
            And(
                test(total, 0, evaluate=False),
                *(Eq(x, y, evaluate=False) for x, y in zip(row, symbolic_results(counts, epsilon))),
            )
            for test, counts in [(sympy.Ne, backup), (Eq, empty)]
        ]
        self.assume(sympy.Or(*cases))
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
    size has, as in on={"epsilon": "(0, 1/2]"}; for the others, use `Row.assume`. `label` goes
    before the text, and `budget` allows so many times the usual work.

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
    if not (on is None or isinstance(on, Mapping)):
        # A range without a name could bind another unknown at each size.
        raise InputError('on: name each unknown, as in {"epsilon": "(0, 1/2]"}')
    noun, given = ("state", states) if actions is None else ("action", actions)
    largest = to_count(given, f"{noun}s", 1) + doublings()
    with metered_by_effort(budget):
        attempt = partial(_decide, statement, conditions(premises), on, noun, largest)
        return verdicts.decide(attempt, label=label, prover="prove_row")


def _decide(
    statement: Callable[[Row], object], premises: list[Boolean], on: object, noun: str, largest: int
) -> Evidence:
    require_within(largest, MOST_ENTRIES, "entries in a row")
    count, last, skipped, rechecks = 0, None, list[int](), list[Recheck]()
    for size in range(1, largest + 1):
        report_progress("proving", size - 1, largest)
        if not (goals := _goals(statement(row := Row(size)))):
            skipped.append(size)
            continue
        if len(as_written := _as_written(statement, size)) != len(goals):
            raise InputError("the statement gives other goals when it is called again")
        subject = f"With {counted(size, noun)}"
        with place(subject):
            unknowns = {*map(Symbol, row._is_probability)}
            known = unknowns.union(*(goal.free_symbols for goal in goals))
            if stray := {x for premise in premises for x in premise.free_symbols} - known:
                raise InputError(f"premises: the row has no unknown {brief(min(map(str, stray)))}")
            ranges = prover.read_ranges(on, unknowns, (fmpq(0), fmpq(1)))
            row.assume(narrowing := [*premises, *prover.within(ranges)])
            solver = CheckedSolver(row._premises, goals, "the row")
            for goal in goals:
                if (point := solver.counterexample(goal)) is not None:
                    return _refutation(row, solver, goal, point, subject)
            _require_no_cancelled_pole(row, as_written)
        rechecks += solver.spot_checks(goals)
        count, last = count + len(goals), (row, goals)
    if last is None:
        raise InputError("the statement gives no goal to prove")
    row, goals = last
    instances = [point for point in _require_examples(row, goals) if _has_a_task(row, point)]
    rechecks += (_recheck_backups(row, point)[0] for point in instances[:1])
    scope = Scope(premises=tuple(map(text_of, narrowing)), shape=Shape(**{f"{noun}s": row.size}))
    text = f"Holds for every row of {scope}: {counted(count, 'goal')}, by z3."
    if idle := [str(size) for size in skipped if size < row.size]:
        text += f" It has no goal for a row of size {', '.join(idle)}."
    return verdicts.proof(
        text,
        method="z3",
        trusts=[Z3, SYMPY, written_proof("identities")],
        scope=scope,
        rechecks=rechecks,
    )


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


def _require_examples(row: Row, goals: list[Boolean]) -> Iterator[SympyPoint]:
    """Give a real row that meets the premises, and one for each implication's own premise.

    If there is none, the goal would say nothing, and that is an error.
    """
    given = [*row._premises]
    for backup, _ in row._backups:
        given += [sympy.Ge(x, 0, evaluate=False) for x in (*backup.weights, *backup.values)]
        if backup.kind != "update":
            given += [sympy.Le(x, 1, evaluate=False) for x in backup.values]
        if backup.weights:
            given.append(Eq(Add(*backup.weights), 1, evaluate=False))
    cases = {case: f"a row with {brief(case[-1], 200)}" for x in goals for case in _antecedents(x)}
    for case, subject in (cases or {(): "a row"}).items():
        premises = [*dict.fromkeys([*given, *case])]
        yield CheckedSolver(premises, [], f"{subject} and the ranges of its backups").example


def _is_rational(point: SympyPoint) -> bool:
    return all(value.is_Rational for value in point.values())


def _refutation(
    row: Row, solver: CheckedSolver, goal: Boolean, point: SympyPoint, subject: str
) -> Evidence:
    if row._backups:
        point = _rounded(solver, goal, point) or point
    recheck = solver.recheck(goal, point)
    text = f"{subject}, {failure_text(brief(text_of(goal), 200), goal, point)} SymPy agrees."
    witness = Witness({str(symbol): value for symbol, value in point.items()})
    if _has_a_task(row, point):
        on_a_task, run = _recheck_backups(row, point)
        if not on_a_task.holds:
            raise Disagreement(brief(text))
        witness = Witness({}, run.task, run.algorithm.settings(), text)
        text += " So does the naive implementation."
    elif row._backups:
        text += " No task was built, as an entry is irrational or undefined there."
    return verdicts.refutation(text, method="z3", recheck=recheck, witness=witness, trusts=[SYMPY])


def _rounded(solver: CheckedSolver, goal: Boolean, point: SympyPoint | None) -> SympyPoint | None:
    """Find a rational counterexample, or None: round each irrational in turn, and solve again."""
    while point is not None and not _is_rational(point):
        symbol = next(x for x, value in point.items() if not value.is_Rational)
        fixed = Eq(symbol, sympy.Rational(str(point[symbol].n(12))))
        try:
            solver = CheckedSolver([*solver.premises, fixed], [goal], "the row")
            point = solver.counterexample(goal)
        except (InputError, Refusal):
            return None
    return point


def _completed(point: SympyPoint, entry: Expr) -> SympyPoint:
    """Extend the point by 0 for the entry's unknowns that occur in no goal and no premise."""
    return dict.fromkeys(entry.free_symbols, Integer(0)) | dict(point)


def _has_a_task(row: Row, point: SympyPoint) -> bool:
    """Whether the row has backups, all of whose entries are fractions at the point."""
    entries = [x for backup, _ in row._backups for x in (*backup.weights, *backup.values)]
    points = [_completed(point, x) for x in entries]
    return (
        bool(entries)
        and _is_rational(point)
        and all(map(prover.is_defined, entries, points))
        and all(value.doit().is_Rational for value in map(value_at, entries, points))
    )


def _recheck_backups(row: Row, point: SympyPoint) -> tuple[Recheck, Recursion]:
    """Test each backup's result against the naive implementation, on a task of these numbers."""

    def fractions(entries: Sequence[Expr]) -> list[Fraction]:
        values = [value_at(x, _completed(point, x)) for x in entries]
        return [Fraction(str(to_rational(x.doit()))) for x in values]

    backups = [Backup(x.kind, fractions(x.weights), fractions(x.values)) for x, _ in row._backups]
    has_update = any(x.kind == "update" for x in backups)
    (epsilon,) = fractions([Symbol(EPSILON) if has_update else Integer(0)])
    run = Recursion(branches(backups), epsilon=epsilon)
    agrees = naive_results(backups, run) == [fractions(results) for _, results in row._backups]
    return Recheck("the backups of a row", agrees), run
