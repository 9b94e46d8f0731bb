"""Support lemmas for every task: both encodings against the step, and what each verdict says."""

import random
import re
from contextvars import copy_context
from functools import cache
from itertools import product

import pytest
from second_solver import answers, second_opinion

from symudrl import (
    AnyTask,
    Evidence,
    InputError,
    Recursion,
    Verdict,
    claims_of,
    load,
    prove_supports,
    saving_queries,
)
from symudrl.evaluation.recheck import Disagreement
from symudrl.provers.scopes import Shape, effort
from symudrl.provers.support_lemmas import first_order, prover
from symudrl.provers.support_lemmas.encoding import Encoding
from symudrl.provers.support_lemmas.formulas import (
    UNIFORM,
    Atom,
    Index,
    LeadingTo,
    LemmaSetting,
    SomeAction,
)
from symudrl.provers.support_lemmas.induction import NaiveInterpretation, task_of
from symudrl.solver.gates import TRUE

t = AnyTask()
n, base, run = t.n, t.base, t.run
ON_TRACK = base.visits("uniform") & base.optimal_action_value()
KEPT = run.policy(n) >= ON_TRACK
SMALL = {"shape": (3, 2, 2), "every_size": False}
NAMES = ["policy", "visits", "numerator", "value", "action_value", "miss", "action_miss"]
ALGORITHMS = [
    ("all", 0, "counts", False),
    ("trailing", 0, "counts", False),
    ("diagonal", 0, "counts", False),
    ("all", "1/3", "counts", False),
    ("trailing", 0, "policy*update + 0*value", False),
    ("diagonal", 0, "marginal*sum(action_value) + counts**2", False),
    ("all", 0, "value*policy + sum(counts*action_value)", False),
    ("diagonal", 0, "policy*counts/marginal", False),
    ("all", 0, "policy*counts", True),
    ("trailing", 0, "counts", True),
]


def setting_of(algorithm, base):
    segments, epsilon, rule, pooled = algorithm
    found = prover._setting(epsilon, rule, pooled, base, True, "any")
    return LemmaSetting(**vars(found) | {"segments": segments})


def some(rng, items):
    return rng.sample([*items], rng.choice([1, 1, rng.randint(1, len(items)), len(items)]))


def drawn(rng, encoding):
    """The inputs for a task that may lack states, goals, horizons and some states' actions."""
    states = rng.sample(encoding.states, len(encoding.states) - (rng.random() < 0.3))
    horizons = encoding.horizons[: len(encoding.horizons) - (rng.random() < 0.3)]
    goals = {s: rng.choice(encoding.goals) for s in states}
    true = [*map(encoding.has_horizon, horizons), *(encoding.goal_of(*x) for x in goals.items())]
    commands = [*product(states, horizons, sorted({*goals.values()}))]
    true += map(encoding.issued, rng.sample(commands, min(2, len(commands))))
    for s in states:
        for a in encoding.actions if rng.random() < 0.7 else some(rng, encoding.actions):
            kept = some(rng, states)[: 1 if encoding.setting.base == "deterministic" else None]
            true += [encoding.has_action(s, a), *(encoding.moves("base", s, a, x) for x in kept)]
            true += [encoding.moves("run", s, a, x) for x in [*kept, rng.choice(states)]]
    places = product(states, range(4), encoding.goals, encoding.actions)
    return true + [encoding.gates.input("initial", x) for x in places if rng.random() < 0.6]


def labelled(task, choice):
    state, horizon, goal = task.coordinates.command(choice[0])
    return (int(state), horizon, int(goal)), int(task.actions[choice[1]])


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=str)
def test_the_circuit_gives_the_supports_of_the_naive_fractions(algorithm):
    rng = random.Random(str(algorithm))
    for kind in "deterministic", "any":
        encoding = Encoding(Shape(3, 2, 3), setting := setting_of(algorithm, kind))
        formulas = [Atom(x, "run", i) for x in NAMES for i in (UNIFORM, Index("0", 1))]
        formulas += [Atom(x, "base", Index("0", k)) for x in NAMES[:3] for k in (0, 2)]
        formulas += [Atom("numerator", "run", Index("0", 1), x) for x in ("all", "diagonal")]
        formulas += [Atom("issued"), Atom("optimal_action_value", "run")]
        formulas += [LeadingTo(Atom("issued"), "run"), SomeAction(Atom("action_value"))]
        formulas += [Atom("optimal")] * (kind == "deterministic")
        tables, is_task = {x: encoding.members(x) for x in formulas}, encoding.is_task(True)
        for _ in range(4):
            task = task_of(encoding, inputs := drawn(rng, encoding), True)
            true, naive = encoding.gates.truths(inputs), NaiveInterpretation(task, setting)
            assert is_task in true
            for formula, table in tables.items():
                own = {
                    labelled(task, x) for x, bit in naive.members(formula).items() if bit == TRUE
                }
                assert {x for x, bit in table.items() if bit in true} == own, formula


def test_the_inputs_are_exactly_the_tasks_up_to_the_shape():
    encoding = Encoding(Shape(2, 2, 1), setting_of(ALGORITHMS[0], "deterministic"))
    is_task, true = encoding.is_task(False), encoding.gates.truths
    rows = [(), (0,), (1,), (0, 1)]
    found = 0
    for moves in product(rows, repeat=4):
        places = [*zip(product(range(2), repeat=2), moves)]
        kernel = [encoding.has_action(*x) for x, row in places if row]
        kernel += [encoding.moves("base", *x, target) for x, row in places for target in row]
        for goals, start in product(product(rows, repeat=2), product(range(2), [1], range(2))):
            own = [encoding.goal_of(s, g) for s in range(2) for g in goals[s]]
            found += is_task in true([*kernel, *own, encoding.issued(start)])
    # With one initial command. One state: which, its actions, its goal. Two: rows, ρ and command.
    assert found == 2 * 3 * 2 + 8 * 8 * (2 * 2 + 2 * 4)


def parsed(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0][0]


def evaluated(term, names, domains):
    """SMT-LIB on a finite structure."""
    if isinstance(term, str):
        return int(term) if term.isdigit() else names[term]
    head, *rest = term
    if head in ("forall", "exists"):
        variables, sorts = zip(*rest[0])
        points = (dict(zip(variables, x)) for x in product(*map(domains.get, sorts)))
        found = (evaluated(rest[1], names | point, domains) for point in points)
        return all(found) if head == "forall" else any(found)
    values = (evaluated(x, names, domains) for x in rest)
    if head in ("and", "or", "!"):
        return {"and": all, "or": any, "!": next}[head](values)
    if head == "=>":
        return not next(values) or next(values)
    if head == "ite":
        return evaluated(rest[1 if next(values) else 2], names, domains)
    return names[head](*values)


BUILT_IN = {
    "true": True,
    "false": False,
    "not": lambda x: not x,
    "=": lambda x, y: x == y,
    "distinct": lambda x, y: x != y,
    "<": int.__lt__,
    "<=": int.__le__,
    "+": int.__add__,
    "-": int.__sub__,
}


def structure(theory, encoding, true):
    """What each predicate stands for, by the step's bits."""
    states = [s for s in encoding.states if encoding.has_state(s) in true]
    rho = {s: g for s in states for g in encoding.goals if encoding.goal_of(s, g) in true}
    last = sum(encoding.has_horizon(h) in true for h in encoding.horizons)
    domains = {"State": states, "Action": encoding.actions, "Goal": encoding.goals}
    domains["Int"] = range(last + 2)

    def has(formula, s, h, g, a=0):
        return encoding.table(formula).get(((s, h, g), a)) in true

    @cache
    def reach(kernel, index, s, h, g, a, length, e):
        return any(
            rho[x] == e
            if length == 1
            else has(Atom("policy", kernel, index), x, h - 1, g, b)
            and reach(kernel, index, x, h - 1, g, b, length - 1, e)
            for x, b in product(states, encoding.actions)
            if encoding.moves(kernel, s, a, x) in true
        )

    def starts(atom, s, length, e):
        space = atom.segments or encoding.setting.segments
        return any(
            has(Atom("visits", atom.kernel, atom.index), s, h, g)
            for h in range(length, last + 1 if space == "all" else length + 1)
            for g in ([e] if space == "diagonal" else domains["Goal"])
        )

    def meaning(x):
        match x:
            case "base" | "run":
                return lambda *entry: encoding.moves(x, *entry) in true
            case ("reach", kernel, index):
                return lambda *place: reach(kernel, index, *place)
            case Atom("starts"):
                return lambda *command: starts(x, *command)
            case Atom("optimal_value", kernel):
                return meaning(SomeAction(Atom("optimal_action_value", kernel)))
        return lambda *choice: has(x, *choice)

    names = {"N": last, "rho": rho.get, "own": lambda s, a: encoding.has_action(s, a) in true}
    return BUILT_IN | names | {name: meaning(x) for x, name in theory.names.items()}, domains


class WithSpareGoals(Encoding):
    """A command may ask for a goal that no state has, as in Štrupl et al., Definition 1."""

    def has(self, command, action):
        return self.gates.every([self.has_action(command[0], action), self.has_horizon(command[1])])


@pytest.mark.parametrize("algorithm", ALGORITHMS[:7], ids=str)
def test_each_first_order_axiom_is_true_of_the_step(algorithm):
    rng, after = random.Random(str(algorithm)), Index("n", 1)
    setting = setting_of(algorithm, "deterministic")
    encoding, theory = WithSpareGoals(Shape(3, 2, 3), setting), first_order.Theory(setting)
    counts = [Atom("numerator", "run", x) for x in (Index("0"), UNIFORM)]
    counts.append(Atom("numerator", "run", Index("0"), "diagonal"))
    formulas = [*(Atom(x, "run", after) for x in NAMES), *counts, Atom("optimal")]
    formulas += [LeadingTo(Atom("issued"), "run")]
    formulas += [Atom("policy", "limit", after)] * (algorithm[2] == "counts")
    for formula in formulas:
        theory.at(formula, "s", "h", "g", "a")
    definitions = [*map(theory.counting, counts)]
    axioms = {x: parsed(x) for x in [*theory.axioms, *definitions]}
    for x in theory.names:
        if not isinstance(x, str | tuple) and getattr(x, "name", "") != "starts":
            is_best = getattr(x, "name", "") == "optimal_value"
            encoding.table(SomeAction(Atom("optimal_action_value", x.kernel)) if is_best else x)
    places = [*product(encoding.states, encoding.horizons, encoding.goals, encoding.actions)]
    free = [("policy", "run"), ("policy", "limit"), ("fallback", Index("n"))]
    # A gate has a truth value only if it was built first.
    present = {s: encoding.has_state(s) for s in encoding.states}
    for _ in range(3):
        inputs = [encoding.gates.input(*name, x) for name in free for x in places]
        inputs = drawn(rng, encoding) + [x for x in inputs if rng.random() < 0.5]
        state = next(s for s, bit in present.items() if bit in encoding.gates.truths(inputs))
        inputs.append(encoding.issued((state, 2, rng.choice(encoding.goals))))
        names, domains = structure(theory, encoding, encoding.gates.truths(inputs))
        assert all(domains.values())
        assert [text for text, x in axioms.items() if not evaluated(x, names, domains)] == []


def test_a_lemma_is_bounded_by_sat_and_proved_with_steps():
    assert prove_supports(KEPT, **SMALL).details == {"shape": "3 states, 2 actions, N = 2"}
    steps = [run.action_value(n) >= ON_TRACK, run.visits(n) >= ON_TRACK]
    assert prove_supports(KEPT, steps=steps, shape=(2, 2, 2)).verdict is Verdict.PROVED


def test_what_fails_only_beyond_the_shape_is_never_proved():
    short = t.horizon(3).is_empty()
    assert prove_supports(short, shape=(2, 2, 2), budget=0.1).verdict is Verdict.BOUNDED
    assert prove_supports(short, shape=(2, 2, 3)).verdict is Verdict.REFUTED
    met = base.visits("uniform") - t.issued <= ~t.horizon(1) | run.optimal_value()
    assert prove_supports(met, shape=(1, 2, 2), budget=0.1).verdict is Verdict.BOUNDED


def test_a_smaller_task_counts():
    found = prove_supports(t.commands <= (~base.policy(0)).some_action(), initial="any", **SMALL)
    assert len(found.witness.task.states) == len(found.witness.task.actions) == 1


def test_a_failed_induction_is_undecided_and_not_refuted():
    true = run.policy(n) >= ON_TRACK & t.horizon(1)
    found = prove_supports(true, **SMALL)
    assert (found.verdict, found.witness) == (Verdict.UNDECIDED, None)
    assert "from n to n + 1" in found.text
    assert prove_supports(true, invariant=KEPT, **SMALL).verdict is Verdict.BOUNDED


@pytest.mark.parametrize("helper", ["invariant", "steps"])
def test_a_false_helper_proves_nothing_and_refutes_nothing(helper):
    false = {helper: run.policy(n).is_empty()}
    assert prove_supports(KEPT, **false, **SMALL).verdict is Verdict.UNDECIDED
    assert prove_supports(t.critical.is_empty(), **false, **SMALL).verdict is Verdict.REFUTED


def test_a_witness_is_a_file_on_which_the_engine_agrees(tmp_path):
    found = prove_supports(run.visits(n) >= base.visits(0), segments="trailing", **SMALL)
    found.witness.save(tmp_path / "task.toml")
    k, *command = map(int, re.findall(r"(?:n =|state|horizon|goal) (\d)", found.witness.failure))
    visits = Recursion(load(tmp_path / "task.toml"), "trailing").visits
    assert k == 1
    assert visits(k, *command).at(**found.witness.point) == 0 < visits(0, *command).at(alpha=0)


def test_a_model_that_the_naive_code_denies_is_a_bug(monkeypatch):
    monkeypatch.setattr(
        NaiveInterpretation, "atom", lambda self, x: dict.fromkeys(self.choices(), TRUE)
    )
    with pytest.raises(Disagreement):
        prove_supports(t.critical <= base.policy(n), **SMALL)


def test_premises_are_used_and_must_be_satisfiable():
    given = t.commands <= t.issued
    wanted = base.optimal_value() <= t.critical
    assert prove_supports(wanted, **SMALL).verdict is Verdict.REFUTED
    assert prove_supports(wanted, premises=given, **SMALL).verdict is Verdict.BOUNDED
    found = prove_supports(wanted, premises=t.issued.is_empty(), **SMALL)
    assert found.verdict is Verdict.UNDECIDED
    assert "meets the premises" in found.text
    assert "is empty" in prove_supports(t.issued - t.issued <= t.critical, **SMALL).text


def test_vacuity_is_reported_only_where_it_was_shown():
    def remark(smaller, **options):
        found = prove_supports(smaller <= t.commands, shape=(2, 2, 2), **options)
        assert found.verdict is Verdict.PROVED
        return found.text.partition(" Up to that shape, its smaller side is empty")[2]

    assert remark(t.horizon(2)) == ""
    assert remark(t.horizon(3)) == " on all segments."
    lost = base.numerator(0, "all") - base.numerator(0)
    assert remark(lost, segments=["all", "diagonal"]) == " on all segments."
    dropped = base.policy(1) - t.limit.policy(n + 1)
    assert remark(dropped) == " for n = 0 at λ = λ_0 on all segments."


def test_the_text_of_a_set_reads_as_that_set():
    rng, names = random.Random(0), vars(t)

    def any_set(depth):
        if not depth:
            return rng.choice([t.issued, t.optimal])
        x, y = any_set(depth - 1), any_set(rng.randrange(depth))
        return rng.choice([x & y, y | x, x - y, y - x, ~x, x.some_action(), run.leading_to(x)])

    for lemma in (any_set(3).is_empty() for _ in range(200)):
        assert eval(str(lemma), dict(names)) == lemma
    assert str((~t.optimal).some_action() & ~t.issued) == "(~optimal).some_action() & ~issued"


def test_a_pooled_initial_policy_is_named_as_a_premise():
    def found(rule):
        first = base.policy(0)
        options = {"premises": t.horizon(1) <= first, "initial": "any", "ignore_horizon": True}
        return prove_supports(t.commands <= first, rule=rule, **options, **SMALL)

    assert found("counts").verdict is Verdict.REFUTED
    assert "π_0 arbitrary and the same at every horizon" in found("policy*counts").text


def test_the_deepest_set_is_decided_and_a_deeper_one_refused():
    deepest = base.policy(n)
    with pytest.raises(InputError, match="nested too deeply"):
        for _ in range(1000):
            deepest &= t.issued
    assert prove_supports(deepest <= t.issued, shape=(1, 1, 1)).verdict is Verdict.PROVED


def test_a_limit_may_leave_the_uniform_fallback():
    def falls_back(x):
        return prove_supports(~x.denominator(n) <= x.policy(n + 1), invariant=[], **SMALL).verdict

    assert (falls_back(base), falls_back(t.limit)) == (Verdict.BOUNDED, Verdict.UNDECIDED)


def test_a_rule_must_be_defined():
    assert prove_supports(KEPT, rule="policy*counts/marginal", **SMALL).verdict is Verdict.BOUNDED
    assert "divide" in prove_supports(KEPT, rule="counts/policy", **SMALL).text
    found = prove_supports(KEPT, rule="counts/policy", epsilon="1/2", **SMALL)
    assert found.verdict is Verdict.BOUNDED


def test_effort_raises_the_shape():
    def shape(factor):
        effort.set(factor)
        return prove_supports(KEPT, shape=(1, 1, 1), every_size=False).details["shape"]

    assert copy_context().run(shape, 4) == "2 states, 1 action, N = 2"
    assert prove_supports(KEPT, shape=(40, 40, 40)).verdict is Verdict.UNDECIDED


@pytest.mark.parametrize(
    ("statement", "options"),
    [
        ([], {}),
        (True, {}),
        (t.critical, {}),
        (KEPT, {"shape": (2, 2)}),
        (KEPT, {"shape": (2, 0, 2)}),
        (KEPT, {"segments": []}),
        (KEPT, {"epsilon": "epsilon"}),
        (KEPT, {"epsilon": 2}),
        (KEPT, {"rule": "eta*policy + update"}),
        (KEPT, {"rule": "value", "ignore_horizon": True}),
        (KEPT, {"return_to_go": True}),
        (KEPT, {"premises": KEPT}),
        (KEPT, {"base": "near"}),
        (t.optimal <= t.critical, {"base": "any"}),
        (t.limit.policy(n) >= ON_TRACK, {"rule": "update"}),
    ],
)
def test_bad_input_is_refused(statement, options):
    with pytest.raises(InputError):
        prove_supports(statement, **options)


def test_no_part_of_a_statement_is_lost_to_a_truth_value():
    for slip in (
        lambda: t.issued <= t.critical <= t.commands,
        lambda: t.issued and t.critical,
        lambda: t.issued != t.critical,
        lambda: t.issued == 0,
    ):
        with pytest.raises(TypeError):
            slip()


def test_a_second_solver_agrees(tmp_path):
    with saving_queries(tmp_path):
        found = prove_supports(base.numerator(n) <= base.optimal_action_value(), shape=(3, 2, 2))
        prove_supports(t.critical <= base.policy(n), **SMALL)
    assert found.verdict is Verdict.PROVED
    saved = answers(tmp_path)
    assert {(x.suffix, answer) for x, answer in saved.items()} >= {
        (".cnf", "sat"),
        (".cnf", "unsat"),
        (".smt2", "unsat"),
    }
    assert {path: second_opinion(path) for path in saved} == saved


def test_the_solver_itself_refutes_each_wrong_variant(monkeypatch):
    """Its first refutation is enough, so the samples, which come last, are never reached."""
    raised = [
        claim
        for claim in claims_of("proofs_check")
        if "on_track" in claim.check.__globals__
        and claim.expected in (Verdict.PROVED, Verdict.BOUNDED)
        and "every task" in claim.scope
    ]
    assert len(raised) >= 22
    monkeypatch.setattr(prover, "shape_for_effort", lambda given: Shape(3, 2, 2))
    for claim in raised:
        given = claim.check(**claim.wrong)
        pieces = [given] if isinstance(given, Evidence) else given
        found = next(x for x in pieces if x.verdict is Verdict.REFUTED)
        assert "SAT found" in found.text, claim.id
