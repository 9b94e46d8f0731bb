"""`prove_supports`: its arguments, and the evidence that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from flint import fmpq

from symudrl.errors import InputError, Refusal, brief, place, unknown
from symudrl.models.reading import one_or_many
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, ZERO
from symudrl.numbers.parsing import to_function
from symudrl.numbers.signs import require_between
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence
from symudrl.provers.scopes import Scope, Shape, metered_by_effort, shape_for_effort
from symudrl.provers.statements import refusing
from symudrl.provers.support_lemmas.formulas import LemmaSetting, atoms, has_n, kernels
from symudrl.provers.support_lemmas.induction import ITERATES, Induction
from symudrl.provers.support_lemmas.sets import Lemma, inclusions_in
from symudrl.provers.verdicts import Z3, written_proof
from symudrl.udrl.algorithm import segments_named
from symudrl.udrl.rules import read_rule


@refusing(
    on="for a range on one task, use `prove(relation.for_every_n(), on=…)`",
    given="write `premises`, as for the other provers",
)
def prove_supports(
    statement: object,
    *,
    invariant: object = None,
    steps: object = (),
    premises: object = (),
    shape: Sequence[object] = (4, 3, 3),
    every_size: bool = True,
    segments: object = "all",
    epsilon: object = 0,
    rule: object = "counts",
    ignore_horizon: bool = False,
    return_to_go: bool = False,
    base: str = "deterministic",
    near: bool = True,
    initial: str = "positive",
    label: str = "",
    budget: float | None = None,
) -> Evidence:
    """Decide inclusions between the supports of `AnyTask`, for every task and every n.

    The `statement` is one inclusion or a list. It is shown by induction on n, with the `invariant`,
    which is by default the statement itself. `steps` are inclusions to derive on the way, in order.
    `premises` are inclusions that the task must meet.

    SAT covers every task of at most `shape`: (states, actions, N). That gives `bounded`. With
    `every_size`, a first-order proof is then tried, which gives `proved`. A refutation has a
    witness that the naive implementation has confirmed. If the induction fails and no
    counterexample is found, the verdict is `undecided`.

    `segments` (one space or a list), `epsilon`, `rule` and `ignore_horizon` are as for `Recursion`,
    without parameters; `return_to_go` is refused. λ_0 is "deterministic", "positive" or "any" as
    `base` says, and π_0 "positive" or "any" as `initial` does. Unless `near`, λ need not keep the
    support of λ_0. `label` opens the text, and `budget` allows so many times the usual work.

    >>> t = AnyTask()
    >>> prove_supports(t.run.visits(t.n) <= t.run.visits("uniform")).verdict.value
    'proved'
    >>> prove_supports(t.critical <= t.base.policy(t.n)).verdict.value
    'refuted'
    """
    if return_to_go:
        raise InputError("return_to_go pools by the sizes of rewards, which supports do not hold")
    if not (goals := inclusions_in(statement)):
        raise InputError("there is no inclusion to prove")
    kept = tuple(x for x in goals if has_n([x])) if invariant is None else inclusions_in(invariant)
    first = _setting(epsilon, rule, ignore_horizon, base, near, initial)
    proof = Induction(first, goals, inclusions_in(premises), kept, inclusions_in(steps))
    _require_sense(proof)
    if not (spaces := [segments_named(x).name for x in one_or_many(segments)]):
        raise InputError("segments: name at least one space")
    proofs = [replace(proof, setting=replace(first, segments=x)) for x in dict.fromkeys(spaces)]
    size = shape_for_effort(shape)
    with metered_by_effort(budget):
        attempt = partial(_decide, proofs, size, every_size)
        return verdicts.decide(attempt, brief(Lemma(goals), 200), label, prover="prove_supports")


def _setting(
    epsilon: object, rule: object, ignore_horizon: bool, base: str, near: bool, initial: str
) -> LemmaSetting:
    if base not in (bases := ["deterministic", "positive", "any"]):
        raise unknown("kind of base", str(base), bases)
    if initial not in (policies := ["positive", "any"]):
        raise unknown("kind of initial", str(initial), policies)
    with place("rule"):
        update, box = read_rule(rule, Box())
        if update.has_exp:
            raise InputError("exp(…) is always positive, and only supports matter; write 1 for it")
    with place("epsilon"):
        if names := [*(rate := to_function(epsilon)).names]:
            raise InputError(f"give a number for {names[0]}; any in (0, 1) stands for them all")
        require_between(rate, fmpq(0), fmpq(1), Box())
    if box:
        raise InputError(
            f"rule: give a number for {', '.join(box)}; only which coefficients are 0 matters"
        )
    views = ("ignore-horizon",) if ignore_horizon else ()
    return LemmaSetting("all", rate, update, views, base, bool(near), initial)


def _require_sense(proof: Induction) -> None:
    setting, every = proof.setting, proof.statement + proof.given + proof.invariant + proof.steps
    if has_n(proof.given) or "limit" in kernels(proof.given):
        raise InputError("premises: a premise is about the task, so it has no n and no limit")
    if setting.base != "deterministic" and any(x.name == "optimal" for x in atoms(every)):
        raise InputError(
            "supports tell the optimal actions only at a deterministic base; elsewhere "
            "optimal_action_value() gives those that can succeed"
        )
    if "limit" in kernels(every) and (setting.rule.divides or "update" in setting.rule.rows):
        raise InputError("limit needs weights that are continuous: no division, and no update")


def _decide(proofs: Sequence[Induction], shape: Shape, every_size: bool) -> Evidence:
    for proof in proofs:
        proof.require_defined(shape)
    examples = [(proof, *proof.example(shape)) for proof in proofs]
    for proof in proofs:
        try:
            gap = proof.gap(shape)
        except Refusal as refusal:
            gap = str(refusal)
        if gap:
            for other in proofs:
                if (refutation := other.counterexample(shape)) is not None:
                    return refutation
            early = f" for n < {ITERATES}" if has_n(proof.statement) else ""
            return verdicts.undecided(
                f"On {proof.setting.segments} segments, {gap}. Yet no task of at most {shape} is a "
                f"counterexample{_at_rest(proof)}{early}."
            )
    scope = Scope(premises=tuple(x.text for x in proofs[0].given))
    if every_size and all(proof.holds_for_every_size() for proof in proofs):
        method, how = "first-order logic", "for every size in first-order logic, and by SAT up to"
    else:
        method, how, scope = "SAT", "by SAT for every task of at most", replace(scope, shape=shape)
    text = f"{_statement_text(proofs)} Shown {how} {shape}."
    if vacuous := ", ".join(x.setting.segments for x, _, is_vacuous in examples if is_vacuous):
        # It names where an example was sought, as there may be one elsewhere.
        where = (" for n = 0" if has_n(proofs[0].statement) else "") + _at_rest(proofs[0])
        text += f" Up to that shape, its smaller side is empty{where} on {vacuous} segments."
    return verdicts.proof(
        text,
        method=method,
        trusts=[Z3, written_proof("supports")],
        scope=scope,
        rechecks=(
            naive.recheck(goal) for x, naive, _ in examples for goal, _ in x.first_iterates()
        ),
    )


def _at_rest(proof: Induction) -> str:
    return " at λ = λ_0" if "limit" in kernels(proof.statement) else ""


def _statement_text(proofs: Sequence[Induction]) -> str:
    proof, setting = proofs[0], proofs[0].setting
    initial = f"π_0 {setting.initial}".replace("any", "arbitrary")
    parts = [
        has_n(proof.statement) and "for every n",
        proof.given and f"given {Lemma(proof.given)}",
        f"λ_0 {setting.base}".replace("any", "arbitrary"),
        proof.has_run and ("λ keeps its support" if setting.near else "λ arbitrary"),
        f"{initial} and the same at every horizon" if setting.pools_initial else initial,
        # The supports are the same for every ε in between.
        f"ε = {setting.epsilon}" if setting.epsilon in (ZERO, ONE) else "0 < ε < 1",
        not setting.rule.is_default and f"the rule {setting.rule}",
        *setting.views,
        f"segments {', '.join(x.setting.segments for x in proofs)}",
    ]
    return f"{Lemma(proof.statement)} ({'; '.join(str(part) for part in parts if part)})."
