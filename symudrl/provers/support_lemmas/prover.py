"""`prove_supports`: its arguments, and the evidence that it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from flint import fmpq

from symudrl.errors import InputError, Refusal, brief, place, unknown
from symudrl.models.reading import one_or_many
from symudrl.numbers.box import Box
from symudrl.numbers.parsing import to_function
from symudrl.numbers.signs import require_between
from symudrl.provers import verdicts
from symudrl.provers.evidence import Evidence
from symudrl.provers.scopes import Scope, Shape, metered_by_effort, shape_for_effort
from symudrl.provers.support_lemmas.formulas import Setting, atoms, has_n, kernels
from symudrl.provers.support_lemmas.induction import ITERATES, Induction
from symudrl.provers.support_lemmas.sets import Lemma, inclusions_in
from symudrl.provers.verdicts import Z3, written_proof
from symudrl.udrl.algorithm import segments_named
from symudrl.udrl.rules import read_rule


def prove_supports(
    statement: object,
    *,
    invariant: object = None,
    steps: object = (),
    given: object = (),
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
    `given` are premises on the task.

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
    proof = Induction(first, goals, inclusions_in(given), kept, inclusions_in(steps))
    _require_sense(proof)
    if not (spaces := [segments_named(x).name for x in one_or_many(segments)]):
        raise InputError("segments: name at least one space")
    proofs = [replace(proof, setting=replace(first, segments=x)) for x in dict.fromkeys(spaces)]
    size = shape_for_effort(shape)
    with metered_by_effort(budget):
        subject = brief(Lemma(goals), 200)
        return verdicts.decide(lambda: _decided(proofs, size, every_size), subject, label)


def _setting(
    epsilon: object, rule: object, ignore_horizon: bool, base: str, near: bool, initial: str
) -> Setting:
    if base not in (bases := ["deterministic", "positive", "any"]):
        raise unknown("kind of base", str(base), bases)
    if initial not in (policies := ["positive", "any"]):
        raise unknown("kind of initial", str(initial), policies)
    with place("rule"):
        update, box = read_rule(rule, Box())
    with place("epsilon"):
        if names := [*(rate := to_function(epsilon)).names]:
            raise InputError(f"give a number for {names[0]}; any in (0, 1) stands for them all")
        require_between(rate, fmpq(0), fmpq(1), Box())
    if box:
        raise InputError(
            f"rule: give a number for {', '.join(box)}; only which coefficients are 0 matters"
        )
    views = ("ignore-horizon",) * bool(ignore_horizon)
    return Setting("all", rate, update, views, base, bool(near), initial)


def _require_sense(proof: Induction) -> None:
    setting, every = proof.setting, proof.statement + proof.given + proof.invariant + proof.steps
    if has_n(proof.given) or "limit" in kernels(proof.given):
        raise InputError("given: a premise is about the task, so it has no n and no limit")
    if setting.base != "deterministic" and any(x.name == "optimal" for x in atoms(every)):
        raise InputError(
            "supports tell the optimal actions only at a deterministic base; elsewhere "
            "optimal_action_value() gives those that can succeed"
        )
    if "limit" in kernels(every) and (setting.rule.divides or "update" in setting.rule.rows):
        raise InputError("limit needs weights that are continuous: no division, and no update")


def _decided(proofs: Sequence[Induction], shape: Shape, every_size: bool) -> Evidence:
    for proof in proofs:
        proof.require_defined(shape)
    examples = [(proof, proof.example(shape)) for proof in proofs]
    for proof in proofs:
        try:
            gap = proof.gap(shape)
        except Refusal as refusal:
            gap = str(refusal)
        if gap:
            refutations = (x.counterexample(shape) for x in proofs)
            if (found := next((x for x in refutations if x is not None), None)) is not None:
                return found
            early = f" for n < {ITERATES}" * has_n(proof.statement)
            rest = " at λ = λ_0" * ("limit" in kernels(proof.statement))
            text = (
                f"On {proof.setting.segments} segments, {gap}. Yet no task of at most {shape} is a "
                f"counterexample{rest}{early}. Another invariant, or more steps, may prove it."
            )
            return verdicts.undecided(text)
    scope = Scope(premises=tuple(x.text for x in proofs[0].given))
    if every_size and all(proof.holds_for_every_size() for proof in proofs):
        method, how = "first-order logic", "for every size in first-order logic, and by SAT up to"
    else:
        method, how, scope = "SAT", "by SAT for every task of at most", replace(scope, shape=shape)
    remark = _vacuity([proof for proof, example in examples if example.is_vacuous])
    return verdicts.proof(
        f"{_said(proofs)} Shown {how} {shape}.{remark}",
        method=method,
        trusts=[Z3, written_proof("supports")],
        scope=scope,
        rechecks=(x for proof, example in examples for x in proof.spot_checks(example)),
    )


def _vacuity(proofs: Sequence[Induction]) -> str:
    """It names where an example was sought, as there may be one elsewhere."""
    if not proofs:
        return ""
    statement, spaces = proofs[0].statement, ", ".join(x.setting.segments for x in proofs)
    first = " for n = 0" * has_n(statement) + " at λ = λ_0" * ("limit" in kernels(statement))
    return f" Up to that shape, its smaller side is empty{first} on {spaces} segments."


def _said(proofs: Sequence[Induction]) -> str:
    (proof, *_), spaces = proofs, ", ".join(x.setting.segments for x in proofs)
    setting, has_run = proof.setting, "run" in kernels(proof.statement + proof.given)
    parts = [
        "for every n" * has_n(proof.statement),
        f"given {Lemma(proof.given)}" * bool(proof.given),
        f"λ_0 {setting.base}".replace("any", "arbitrary"),
        ("λ keeps its support" if setting.near else "λ arbitrary") * has_run,
        f"π_0 {setting.initial}".replace("any", "arbitrary")
        + " and the same at every horizon" * setting.pools_initial,
        setting.epsilons,
        f"the rule {setting.rule}" * (not setting.rule.is_default),
        *setting.views,
        f"segments {spaces}",
    ]
    return f"{Lemma(proof.statement)} ({'; '.join(filter(None, parts))})."
