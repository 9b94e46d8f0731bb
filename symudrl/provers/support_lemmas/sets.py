"""What a user writes a support lemma with."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

from symudrl.errors import InputError, WrongKind, brief_repr
from symudrl.numbers.parsing import to_count
from symudrl.provers.statements import read_statement
from symudrl.provers.support_lemmas import formulas
from symudrl.provers.support_lemmas.formulas import Atom, Every, Inclusion, Index, Not, SetFormula
from symudrl.udrl.algorithm import segments_named

MOST_STEPS = 8
# Each reading of a formula recurses through it.
MOST_DEPTH = 100


class AnyStep:
    """The index n + k of an iterate, where n is arbitrary and k is a whole number."""

    def __init__(self, steps: int = 0) -> None:
        self.index = Index("n", _steps(steps))

    def __add__(self, steps: object) -> AnyStep:
        return AnyStep(self.index.steps + _steps(steps))

    __radd__ = __add__

    def __repr__(self) -> str:
        return str(self.index)


def _steps(given: object) -> int:
    if (steps := to_count(given, "n")) > MOST_STEPS:
        raise InputError(f"a support lemma looks at most {MOST_STEPS} steps past π_0 or π_n")
    return steps


@dataclass(frozen=True)
class Lemma:
    """Inclusions that are to hold together."""

    inclusions: tuple[Inclusion, ...]

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an inclusion is neither true nor false; give it to prove_supports, and list several "
            "rather than chain them"
        )

    def __repr__(self) -> str:
        return "; ".join(dict.fromkeys(x.text for x in self.inclusions))


def inclusions_in(statement: object) -> tuple[Inclusion, ...]:
    lemmas = read_statement(statement, Lemma, "an inclusion, as in t.critical <= …")
    return tuple(inclusion for lemma in lemmas for inclusion in lemma.inclusions)


class SupportSet:
    """A set of choices (state, horizon, goal, action) in an unnamed task, from `AnyTask`.

    A set of commands holds each of them with all its state's actions. Sets combine with `&`, `|`,
    `-` and `~`. Comparing two with `<=`, `>=` or `==` gives a statement for `prove_supports`.

    >>> t = AnyTask()
    >>> t.critical & t.optimal <= t.run.policy(t.n + 1)
    critical & optimal <= run.policy(n+1)
    """

    def __init__(self, formula: SetFormula, text: str, sign: str = "") -> None:
        if formulas.depth(formula) > MOST_DEPTH:
            raise InputError("this set is nested too deeply; list several inclusions instead")
        self._formula, self._text, self._sign = formula, text, sign

    def _within(self, sign: str) -> str:
        """Write it as an operand of this sign. Only a method's dot binds more tightly than ~."""
        is_bare = self._sign in ("", sign) or (self._sign == "~" and sign != ".")
        return self._text if is_bare else f"({self._text})"

    def _joined(self, sign: str, other: SupportSet, formula: SetFormula) -> SupportSet:
        return SupportSet(formula, f"{self._within(sign)} {sign} {other._within('')}", sign)

    def __and__(self, other: SupportSet) -> SupportSet:
        return self._joined("&", other, Every((self._formula, _formula(other))))

    def __or__(self, other: SupportSet) -> SupportSet:
        return self._joined("|", other, formulas.union(self._formula, _formula(other)))

    def __sub__(self, other: SupportSet) -> SupportSet:
        return self._joined("-", other, Every((self._formula, Not(_formula(other)))))

    def __invert__(self) -> SupportSet:
        return SupportSet(Not(self._formula), f"~{self._within('')}", "~")

    def __le__(self, other: SupportSet) -> Lemma:
        return Lemma((Inclusion(self._formula, _formula(other), f"{self} <= {other}"),))

    def __ge__(self, other: SupportSet) -> Lemma:
        return Lemma((Inclusion(_formula(other), self._formula, f"{self} >= {other}"),))

    def __eq__(self, other: object) -> Lemma:  # type: ignore[override]
        sides, text = (self._formula, _formula(other)), f"{self} == {other}"
        return Lemma((Inclusion(sides[0], sides[1], text), Inclusion(sides[1], sides[0], text)))

    def __ne__(self, other: object) -> NoReturn:
        raise WrongKind("supports are compared with <=, >= and ==, and nothing else")

    __lt__ = __gt__ = __ne__

    def __bool__(self) -> NoReturn:
        raise TypeError("a support is neither true nor false; combine them with &, | and ~")

    def __repr__(self) -> str:
        return self._text

    def is_empty(self) -> Lemma:
        """The statement that nothing is in it."""
        text = f"{self._within('.')}.is_empty()"
        return Lemma((Inclusion(formulas.EVERYTHING, Not(self._formula), text),))

    def some_action(self) -> SupportSet:
        """The commands at which some action is in it."""
        return SupportSet(formulas.SomeAction(self._formula), f"{self._within('.')}.some_action()")

    def named(self, text: str) -> SupportSet:
        """The same set, which evidence calls by this text."""
        return SupportSet(self._formula, str(text))


def _formula(given: object) -> SetFormula:
    if not isinstance(given, SupportSet):
        raise WrongKind(
            f"expected a support, not {brief_repr(given)}; for none at all, use .is_empty()"
        )
    return given._formula


class SupportRecursion:
    """Where the quantities of a `Recursion` are positive, on one kernel of `AnyTask`.

    An `n` is a whole number, `t.n` plus one such, or "uniform" for the uniform policy. Each method
    gives a `SupportSet`.
    """

    def __init__(self, kernel: formulas.KernelName) -> None:
        self._kernel = kernel

    def _set(self, name: str, n: object, segments: str | None = None) -> SupportSet:
        if isinstance(n, AnyStep):
            index = n.index
        elif isinstance(n, str) and n == "uniform":
            index = formulas.UNIFORM
        else:
            index = Index("0", _steps(n))
        kind = None if segments is None else segments_named(segments).name
        text = f"{self._kernel}.{name}({index}{f', {kind}' if kind else ''})"
        return SupportSet(Atom(name, self._kernel, index, kind), text)

    def policy(self, n: object) -> SupportSet:
        """π_n > 0."""
        return self._set("policy", n)

    def visits(self, n: object) -> SupportSet:
        """w > 0, and so ν > 0, under π_n."""
        return self._set("visits", n)

    def numerator(self, n: object, segments: str | None = None) -> SupportSet:
        """num > 0 under π_n. With `segments`, of that space and not pooled, under the same π_n."""
        return self._set("numerator", n, segments)

    def denominator(self, n: object, segments: str | None = None) -> SupportSet:
        """den > 0 under π_n, with `segments` as for `numerator`."""
        counts = self.numerator(n, segments)
        return counts.some_action().named(str(counts).replace("numerator", "denominator"))

    def value(self, n: object) -> SupportSet:
        """V > 0 under π_n."""
        return self._set("value", n)

    def action_value(self, n: object) -> SupportSet:
        """Q > 0 under π_n."""
        return self._set("action_value", n)

    def miss(self, n: object) -> SupportSet:
        """V < 1 under π_n: the goal may be missed."""
        return self._set("miss", n)

    def action_miss(self, n: object) -> SupportSet:
        """Q < 1 under π_n."""
        return self._set("action_miss", n)

    def optimal_value(self) -> SupportSet:
        """V* > 0."""
        return self.optimal_action_value().some_action().named(f"{self._kernel}.optimal_value()")

    def optimal_action_value(self) -> SupportSet:
        """Q* > 0."""
        name = "optimal_action_value"
        return SupportSet(Atom(name, self._kernel), f"{self._kernel}.{name}()")

    def leading_to(self, commands: SupportSet) -> SupportSet:
        """The choices after which the next command may be one of these. None has the horizon 1."""
        formula = formulas.LeadingTo(_formula(commands), self._kernel)
        return SupportSet(formula, f"{self._kernel}.leading_to({commands})")


class AnyTask:
    """The supports of an unnamed task, from which a statement for `prove_supports` is made.

    `base` is the recursion on a kernel λ_0, and `run` the one on a kernel λ that keeps its support.
    `limit` is any limit of the latter's policies as λ tends to λ_0. Each is a `SupportRecursion`,
    and they share π_0. `n` stands for every iterate.

    `commands` are all the task's, `issued` those with μ̄ > 0, and `critical` the critical states of
    λ_0. `optimal` holds the optimal actions of a deterministic λ_0. Each is a `SupportSet`.
    """

    def __init__(self) -> None:
        self.n = AnyStep()
        self.base, self.run = SupportRecursion("base"), SupportRecursion("run")
        self.limit = SupportRecursion("limit")
        self.commands = SupportSet(formulas.EVERYTHING, "commands")
        self.issued = SupportSet(Atom("issued"), "issued")
        self.optimal = SupportSet(Atom("optimal"), "optimal")
        matched = self.base.denominator("uniform", "all")
        self.critical = (matched & self.base.visits("uniform")).named("critical")

    def horizon(self, horizon: object) -> SupportSet:
        """The commands with this horizon."""
        steps = to_count(horizon, "the horizon", 1)
        return SupportSet(formulas.Horizon(steps), f"horizon({steps})")
