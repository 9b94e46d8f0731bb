"""Supports in first-order logic, for any number of states, actions and goals, and any N.

This is a second wording of the step, as no program runs on a task without a size. It serves proofs
only, so each axiom need only be true. The tests evaluate every one on the step's own bits.

Terms are SMT-LIB text. Every definition speaks of one choice, whose variables are always s (state),
h (horizon), g (goal) and a (action); the axiom that states it binds them. Besides, t is another
state, b another action, e an end goal, l a length, and k the horizon of an induction. `(rho s)` is
the goal that s achieves, and `(own s a)` says that s has the action a. So `value` is defined by
∃a: (policy s h g a) ∧ (action_value s h g a).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from symudrl.numbers.functions import ZERO
from symudrl.provers.support_lemmas.formulas import (
    EVERYTHING,
    UNIFORM,
    Atom,
    Every,
    Horizon,
    Inclusion,
    Index,
    KernelName,
    LeadingTo,
    LemmaSetting,
    Not,
    SetFormula,
    SomeAction,
    union,
)
from symudrl.solver.questions import Query, SmtTerm, apply, every, some
from symudrl.udrl import rules

SORTS = {"s": "State", "t": "State", "a": "Action", "b": "Action", "g": "Goal", "e": "Goal"}
DECLARATIONS = [
    *(f"(declare-sort {sort} 0)" for sort in ("State", "Action", "Goal")),
    "(declare-const N Int)",
    "(declare-fun rho (State) Goal)",
    "(declare-fun own (State Action) Bool)",
]
# These take a command (s, h, g). All other atoms take a choice (s, h, g, a).
OF_COMMANDS = ("issued", "visits", "value", "miss", "optimal_value", "starts")
# Each of these is a policy's average of a quantity by action, which in turn looks one step ahead.
BY_ACTION = {
    "value": "action_value",
    "miss": "action_miss",
    "optimal_value": "optimal_action_value",
}
AVERAGE_OF = {by_action: average for average, by_action in BY_ACTION.items()}


def _bound(variables: str) -> str:
    """Declare these variables for a quantifier. The first letter of each gives its sort."""
    return "(" + " ".join(f"({x} {SORTS.get(x[0], 'Int')})" for x in variables.split()) + ")"


def forall(variables: str, premise: SmtTerm, conclusion: SmtTerm, *patterns: SmtTerm) -> SmtTerm:
    """State ∀ variables: premise ⇒ conclusion. The solver uses it at terms like the patterns."""
    body = apply("=>", premise, conclusion)
    if patterns:
        body = apply("!", body, *(f":pattern ({x})" for x in patterns))
    return apply("forall", _bound(variables), body)


def exists(variables: str, *conditions: SmtTerm) -> SmtTerm:
    return apply("exists", _bound(variables), every(conditions))


def in_range(horizon: SmtTerm) -> SmtTerm:
    return f"(and (<= 1 {horizon}) (<= {horizon} N))"


class Theory:
    """The predicates that have been asked for, with what each stands for, and their axioms.

    Definitions are given only where `window` holds of h, lest the solver unfold them for ever.
    """

    def __init__(self, setting: LemmaSetting, window: SmtTerm = "true") -> None:
        self.setting, self._window = setting, every([in_range("h"), window])
        self.names: dict[object, str] = {}
        self.declarations = [*DECLARATIONS]
        self.axioms = ["(<= 1 N)", forall("s", "true", exists("a", "(own s a)"))]

    def _predicate(
        self, meaning: object, word: str, variables: str, axioms: Callable[[str], Iterator[SmtTerm]]
    ) -> str:
        if meaning not in self.names:
            self.names[meaning] = name = f"{word}_{len(self.names)}"
            sorts = " ".join(SORTS.get(x, "Int") for x in variables.split())
            self.declarations.append(f"(declare-fun {name} ({sorts}) Bool)")
            self.axioms += [*axioms(name)]
        return self.names[meaning]

    def moves(self, kernel: KernelName) -> str:
        kernel = "run" if kernel == "run" else "base"
        return self._predicate(kernel, kernel, "s a t", partial(self._kernel_axioms, kernel))

    def _kernel_axioms(self, kernel: KernelName, name: str) -> Iterator[SmtTerm]:
        entry = f"({name} s a t)"
        yield forall("s a t", entry, "(own s a)", entry)
        yield forall("s a", "(own s a)", exists("t", entry), "(own s a)")
        if kernel == "run":
            if self.setting.near:
                yield forall("s a t", base := f"({self.moves('base')} s a t)", entry, base)
        elif self.setting.base == "deterministic":
            other = f"({name} s a t2)"
            yield forall("s a t t2", every([entry, other]), "(= t t2)", f"{entry} {other}")
        elif self.setting.base == "positive":
            yield forall("s a t", "(own s a)", entry)

    def at(self, formula: SetFormula, s: SmtTerm, h: SmtTerm, g: SmtTerm, a: SmtTerm) -> SmtTerm:
        """State that the choice (s, h, g, a) is in the formula."""
        match formula:
            case Horizon(horizon):
                return apply("=", h, str(horizon))
            case Every(operands):
                return every(self.at(x, s, h, g, a) for x in operands)
            case Not(operand):
                return apply("not", self.at(operand, s, h, g, a))
            case Atom("policy", _, index) if self._is_positive(index):
                return apply("own", s, a)
            case Atom():
                formula = self._plainest(formula)
        word = formula.name if isinstance(formula, Atom) else type(formula).__name__
        if word in (*OF_COMMANDS, "SomeAction"):
            variables, arguments = "s h g", [s, h, g]
        else:
            variables, arguments = "s h g a", [s, h, g, a]
        name = self._predicate(formula, word, variables, partial(self._axioms, formula, variables))
        return apply(name, *arguments)

    def _plainest(self, atom: Atom) -> Atom:
        """Rewrite an atom of a positive policy for the uniform one, which has the same support."""
        if atom.name == "fallback" or not self._is_positive(atom.index):
            return atom
        return replace(atom, kernel="run" if atom.kernel == "run" else "base", index=UNIFORM)

    def _is_positive(self, index: Index) -> bool:
        if index.steps:
            return not self.setting.epsilon.is_zero()
        return index == UNIFORM or (index.start == "0" and self.setting.initial == "positive")

    def _here(self, formula: SetFormula) -> SmtTerm:
        """State the formula at the variables s, h, g and a, which the caller must bind."""
        return self.at(formula, "s", "h", "g", "a")

    def _axioms(self, formula: SetFormula, variables: str, name: str) -> Iterator[SmtTerm]:
        head = f"({name} {variables})"
        match formula:
            case Atom("issued"):
                return
            case Atom("numerator"):
                yield from self.laws(formula)
            case Atom("policy" | "fallback", _, index) if (
                formula.name == "fallback" or not index.steps
            ):
                yield forall(variables, every([in_range("h"), head]), "(own s a)", head)
                yield forall("s h g", in_range("h"), exists("a", head))
            case _:
                meaning = apply("=", head, self._definition(formula))
                yield forall(variables, self._window, meaning, head)
        if isinstance(formula, Atom) and formula.name == "visits":
            # The definition says so too, but the solver does not look down from h on its own.
            entry = f"({self.moves(formula.kernel)} s a t)"
            chosen = self._here(replace(formula, name="policy"))
            premise = every(["(< 1 h)", self._window, head, chosen, entry])
            yield forall("s h g a t", premise, f"({name} t (- h 1) g)", f"{head} {entry}")

    def _definition(self, formula: SetFormula) -> SmtTerm:
        """Define the formula at (s, h, g) or (s, h, g, a), for 1 ≤ h ≤ N."""
        match formula:
            case SomeAction(operand):
                return exists("a", "(own s a)", self._here(operand))
            case LeadingTo(operand, kernel):
                ahead = self.at(SomeAction(operand), "t", "(- h 1)", "g", "")
                return every(["(< 1 h)", exists("t", f"({self.moves(kernel)} s a t)", ahead)])
        assert isinstance(formula, Atom)
        name, kernel, index = formula.name, formula.kernel, formula.index
        policy, moves = Atom("policy", kernel, index), self.moves(kernel)
        if name == "policy":
            before = Index(index.start, index.steps - 1)
            weights = self._weights(self.setting.rule.term, kernel, before)
            fallback = Atom("fallback", kernel, before) if kernel == "limit" else EVERYTHING
            return every(["(own s a)", self._here(_shares(weights, fallback))])
        if name == "optimal":
            best = _shares(Atom("optimal_action_value"), EVERYTHING)
            return every(["(own s a)", self._here(best)])
        if name == "visits":
            before_it = (self.at(x, "t", "(+ h 1)", "g", "a") for x in (formula, policy))
            arrives = exists("t a", *before_it, f"({moves} t a s)")
            return some([self._here(Atom("issued")), every(["(< h N)", arrives])])
        if name == "starts":
            visited = self.at(Atom("visits", kernel, index), "s", "h2", "g2", "")
            return exists("h2 g2", in_range("h2"), self._counted(formula, "h2", "g2"), visited)
        if name == "marginal":
            return exists("e", self.at(Atom("numerator", kernel, index), "s", "h", "e", "a"))
        if name in BY_ACTION:
            by_action = Atom(BY_ACTION[name], kernel, index)
            return exists("a", self._here(policy), self._here(by_action))
        value = Atom(AVERAGE_OF[name], kernel, index)
        last = "(distinct (rho t) g)" if name == "action_miss" else "(= (rho t) g)"
        ahead = apply("ite", "(= h 1)", last, self.at(value, "t", "(- h 1)", "g", ""))
        return exists("t", f"({moves} s a t)", ahead)

    def _counted(self, counts: Atom, horizon: SmtTerm, goal: SmtTerm) -> SmtTerm:
        """State that a segment of length h with the end goal g counts, under this command."""
        return {
            "all": f"(<= h {horizon})",
            "trailing": f"(= h {horizon})",
            "diagonal": f"(and (= h {horizon}) (= g {goal}))",
        }[counts.segments or self.setting.segments]

    def _weights(self, term: rules.Term, kernel: KernelName, index: Index) -> SetFormula:
        match term:
            case rules.NamedRow("update"):
                return _shares(Atom("numerator", kernel, index), EVERYTHING)
            case rules.NamedRow(name):
                return Atom("numerator" if name == "counts" else name, kernel, index)
            case rules.Coefficient(function):
                return Not(EVERYTHING) if function.is_zero() else EVERYTHING
            case rules.Total(operand):
                return SomeAction(self._weights(operand, kernel, index))
            case rules.Power(base, _) | rules.Operation("/", base, _):
                return self._weights(base, kernel, index)
        assert isinstance(term, rules.Operation), "a lemma's rule has no exp"
        left, right = (self._weights(x, kernel, index) for x in (term.left, term.right))
        return Every((left, right)) if term.sign == "*" else union(left, right)

    def laws(self, counts: Atom) -> list[SmtTerm]:
        """List all that other proofs may assume of num. `counting_proofs` derives each law."""
        kernel, index, num = counts.kernel, counts.index, self._here(counts)
        names = "visits", "policy", "action_value"
        visits, policy, wins = (self._here(Atom(x, kernel, index)) for x in names)
        can_win = self._here(Atom("optimal_action_value", kernel))
        starts = self._here(Atom("starts", kernel, index, counts.segments))
        inside = in_range("h")
        laws = [
            forall("s h g a", every([inside, visits, policy, wins]), num, num, wins),
            forall("s h g a", every([inside, num]), every([can_win, starts]), num),
        ]
        if self._is_positive(index):
            laws.append(forall("s h g a", every([inside, starts, can_win]), num, num, can_win))
        return laws

    def reach(self, kernel: KernelName, index: Index) -> str:
        """Declare reach(s, h, g, a, l, e): a and l − 1 steps of π may lead from (s, h, g) to e."""

        def axioms(name: str) -> Iterator[SmtTerm]:
            chosen = self.at(Atom("policy", kernel, index), "t", "(- h 1)", "g", "b")
            later = exists("b", chosen, f"({name} t (- h 1) g b (- l 1) e)")
            ahead = apply("ite", "(= l 1)", "(= (rho t) e)", later)
            head = f"({name} s h g a l e)"
            meaning = apply("=", head, exists("t", f"({self.moves(kernel)} s a t)", ahead))
            yield forall("s h g a l e", "(and (<= 1 l) (<= l h) (<= h N))", meaning, head)

        return self._predicate(("reach", kernel, index), "reach", "s h g a l e", axioms)

    def counting(self, counts: Atom) -> SmtTerm:
        """State the definition of num (Štrupl et al., Lemma 3)."""
        kernel, index = counts.kernel, counts.index
        met = (self.at(Atom(x, kernel, index), "s", "h2", "g2", "a") for x in ("visits", "policy"))
        ends = f"({self.reach(kernel, index)} s h2 g2 a h g)"
        term = exists("h2 g2", in_range("h2"), self._counted(counts, "h2", "g2"), *met, ends)
        return forall("s h g a", in_range("h"), apply("=", num := self._here(counts), term), num)

    def holds(self, inclusion: Inclusion, horizons: SmtTerm = "true") -> SmtTerm:
        """State the inclusion for these horizons. Any predicate in it makes the solver use it."""
        inside = every([in_range("h"), horizons, "(own s a)", self._here(inclusion.left)])
        terms = dict.fromkeys(map(self._here, _predicates(inclusion.failures)))
        patterns = (x if x.endswith(" a)") else f"{x} (own s a)" for x in terms if x != "(own s a)")
        return forall("s h g a", inside, self._here(inclusion.right), *patterns)

    def refutes(self, conditions: Sequence[SmtTerm], without: Sequence[SmtTerm] = ()) -> bool:
        """Whether the conditions, which may use the integer `k`, contradict the axioms."""
        query = Query("UFLIA")
        for line in *self.declarations, "(declare-const k Int)":
            query.declare(line)
        return query.solve([*(x for x in self.axioms if x not in without), *conditions]) is None


def _predicates(formula: SetFormula) -> Iterator[SetFormula]:
    if isinstance(formula, Every):
        yield from (x for operand in formula.operands for x in _predicates(operand))
    elif isinstance(formula, Not):
        yield from _predicates(formula.operand)
    elif not isinstance(formula, Horizon):
        yield formula


def _shares(weights: SetFormula, fallback: SetFormula) -> SetFormula:
    """Return the support of the normalised weights, which is the fallback where all are 0."""
    return union(weights, Every((Not(SomeAction(weights)), fallback)))


def counting_proofs(segments: str) -> Iterator[bool]:
    """Whether each step from the definition of num to its laws goes through.

    One policy stands for all, and one kernel: nothing is assumed of either but that it is one.
    """
    setting = LemmaSetting(segments, ZERO, rules.Rule(), (), "any", False, "any")
    for index in Index("n"), UNIFORM:
        theory, counts = Theory(setting), Atom("numerator", "run", index)
        reach = theory.reach("run", index)
        ends, on_time = f"({reach} s h g a l e)", f"({reach} s l g a l g)"
        can_win = theory.at(Atom("optimal_action_value", "run"), "s", "l", "e", "a")
        wins = theory.at(Atom("action_value", "run", index), "s", "l", "g", "a")
        inside = "(and (<= 1 l) (<= l h) (<= h N))"
        facts = [
            ("s g a l", in_range("l"), apply("=", on_time, wins)),
            ("s h g a l e", inside, apply("=" if index == UNIFORM else "=>", ends, can_win)),
        ]
        for variables, premise, fact in facts:
            before, now = (
                forall(variables, every([premise, f"(= l {x})"]), fact) for x in ("(- k 1)", "k")
            )
            yield theory.refutes([before, apply("not", now)])
        known = [*(forall(*fact) for fact in facts), theory.counting(counts)]
        laws = theory.laws(counts)
        yield from (theory.refutes([*known, apply("not", law)], without=laws) for law in laws)


def entails(setting: LemmaSetting, premises: Sequence[Inclusion], goal: Inclusion) -> bool:
    """Try to prove the goal by induction on h. False means only that no proof was found."""
    theory = Theory(setting, "(<= (- k 1) h (+ k 1))")
    before = theory.holds(goal, "(< h k)" if goal.direction > 0 else "(> h k)")
    conditions = [*map(theory.holds, premises), before, apply("not", theory.holds(goal, "(= h k)"))]
    spaces = dict.fromkeys(
        x.segments or setting.segments
        for x in theory.names
        if isinstance(x, Atom) and x.name == "numerator"
    )
    return all(all(counting_proofs(x)) for x in spaces) and theory.refutes(conditions)
