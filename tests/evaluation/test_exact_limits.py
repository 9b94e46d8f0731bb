"""The long run as a fraction or an algebraic number."""

import json

import pytest
import sympy
from flint import fmpq, fmpq_poly, fmpz_poly
from long_run_tasks import AVOIDED, RACING, SEGMENT, SLOW, TIED, arms, reduced, task
from random_tasks import random_run

from symudrl import (
    Recursion,
    Refusal,
    Rejected,
    Undecided,
    Verdict,
    budget,
    load,
    load_result,
    oo,
    prove,
    random_policy,
    save_result,
    to_latex,
)
from symudrl.cli.main import main
from symudrl.long_run.convergence import search
from symudrl.long_run.search.algebraic import number_field
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.numbers.systems.algebraics import Algebraics
from symudrl.runtime.precision import working_precision

x = sympy.Symbol("x")
ROOT = sympy.CRootOf(300 * x**2 - 200 * x + 9, 1)
RATIONALS = Algebraics({}, Algebraic.of(fmpq(0)))


@pytest.mark.parametrize(
    ("run", "noise", "value"),
    [
        (Recursion(load("bandit")), "1/10", "41/50"),
        (Recursion(load("bandit"), "diagonal"), "1/10", "9/10"),
        (Recursion(load("boundary-a")), "1/10", "39/80"),
        (Recursion(load("deterministic-a")), "1/10", ROOT),
        (Recursion(load("odt-grid-tied"), "trailing"), "1/10", "14337/20000"),
        (Recursion(load("cycle"), initial=random_policy(load("cycle"), 0)), "0", "23/24"),
        (Recursion(SLOW), None, "5/8"),
    ],
)
def test_known_limits(run, noise, value):
    point = {"alpha": noise} if noise else {}
    with budget(0.03):
        assert run.objective(oo).at(point) == (value if value is ROOT else sympy.Rational(value))


@pytest.mark.parametrize(("model", "command"), [(AVOIDED, (2, 2, 2, 1)), (RACING, (0, 2, 2, 0))])
def test_a_policy_in_a_chart(model, command):
    entry = Recursion(model).policy
    assert abs(entry(oo, *command).at() - entry(300, *command).enclose().lower) < 1e-9


def test_equalities_are_decided():
    J, other = (Recursion(load(x)).objective(oo) for x in ("deterministic-a", "boundary-a"))
    damped = Recursion(load("deterministic-a"), rule="(policy + update)/2").objective(oo)
    regularised = Recursion(load("deterministic-a"), epsilon="1/2").objective(oo)
    assert (300 * J * J + 9 == 200 * J).at(alpha="1/10")
    assert not (other == sympy.Rational(39, 80) + sympy.Rational(1, 10**600)).at(alpha="1/10")
    for true in other == "39/80", other <= "39/80", damped == J, J + regularised - damped > 0:
        assert prove(true, alpha="1/10").verdict is Verdict.PROVED
    for false in other != "39/80", damped > J, other == J:
        assert prove(false, alpha="1/10").verdict is Verdict.REFUTED
    assert (J * 3 - 1).at(alpha="1/10") == sympy.CRootOf(100 * x**2 - 73, 1)


@pytest.mark.parametrize(
    "question",
    [
        lambda: Recursion(load("cycle")).objective(oo).at(alpha="1/10"),
        lambda: Recursion(TIED).policy(oo, "s", 2, "win", 0).at(),
        lambda: Recursion(TIED, "diagonal").policy(oo, "s", 2, "win", 0).at(),
        lambda: Recursion(SEGMENT).objective(oo).at(),
    ],
)
def test_without_a_proof_it_points_to_enclose(question):
    with pytest.raises(Undecided, match="ask `enclose`"):
        question()


def test_a_limit_of_zero_is_no_fallback():
    """Only the dying action reaches y, so for that goal it is always chosen."""
    rows = {"s": [{"x": 1}, {"x": "1/2", "y": "1/2"}]}
    run = Recursion(task(rows, 1, [("s", 1, "x")], "xy"))
    assert run.policy(oo, "s", 1, "x", 1).at() == 0
    assert run.policy(50, "s", 1, "y", 1).at() == 1
    with pytest.raises(Undecided, match="denominator may tend to 0"):
        run.policy(oo, "s", 1, "y", 1).at()


def test_false_points_are_rejected():
    tail = search(reduced(Recursion(load("boundary-a")), alpha="1/10")).tail
    with working_precision(64):
        true = [RATIONALS.number(fmpq(round(float(ball)))) for ball in tail.coordinates()]
    assert tail.exactly(true, RATIONALS)
    for step, cause in (fmpq(1, 10**70), "not fixed"), (fmpq(1, 2), "not in the ellipsoid"):
        with pytest.raises(Rejected, match=cause):
            tail.exactly([true[0] + RATIONALS.number(step), *true[1:]], RATIONALS)


def test_the_conjugate_of_the_limit_is_fixed_too_and_is_rejected():
    found = search(reduced(Recursion(load("deterministic-a")), alpha="1/10"))
    with working_precision(384):
        found.sharpen()
        root, point = number_field(found.tail.coordinates(), 4)
    (conjugate,) = (own for own in all_real_roots(root.polynomial) if own != root)
    right, wrong = Algebraics({}, root), Algebraics({}, conjugate)
    assert found.tail.exactly([*map(right.residue, point)], right)
    with pytest.raises(Rejected, match="not in the ellipsoid"):
        found.tail.exactly([*map(wrong.residue, point)], wrong)


@pytest.mark.parametrize(
    ("model", "point", "cause"),
    [
        (SLOW, [(0, 1), (1, 1)], "no maximum"),
        (SLOW, [(2, 1), (0, 1)], "no mixture"),
        (arms(["3/4", "1/2", "1/4"], "2/5"), [(3, 10), (0, 1), (7, 10)], "other maxima"),
    ],
)
def test_false_mixtures_are_rejected(model, point, cause):
    with budget(0.03):
        tail = search(reduced(Recursion(model))).tail
    with pytest.raises(Rejected, match=cause):
        tail.exactly([RATIONALS.number(fmpq(*pair)) for pair in point], RATIONALS)


def test_a_residue_is_exported_with_its_own_polynomial():
    field = Algebraics({}, all_real_roots(fmpz_poly([-2, 0, 0, 0, 1]))[0])
    assert str(field.export(field.residue(fmpq_poly([0, 0, -1])))) == "CRootOf(x**2 - 2, 0)"


def test_exact_limits_lie_in_their_enclosures():
    compared = 0
    for seed in range(30):
        run = random_run(seed, longest=2)
        for table in run.policy(oo), run.visits(oo):
            try:
                with budget(0.01):
                    exact, boxes = table.at(alpha="1/3"), table.enclose(alpha="1/3", digits=25)
            except Refusal:
                continue
            for key, box in boxes.items():
                assert abs(exact[key].evalf(40) - box.lower) < 1e-24
            compared += 1
    assert compared > 30


def test_an_algebraic_limit_is_printed_saved_and_read(tmp_path, capsys):
    path = tmp_path / "limit.json"
    assert main(f"at deterministic-a -n inf --set alpha=1/10 --json --save {path}".split()) == 0
    assert json.loads(capsys.readouterr().out)["value"].startswith("CRootOf(300*x**2")
    assert load_result(path) == ROOT
    table = Recursion(load("deterministic-a")).value(oo, 0, 1).at(alpha="1/10")
    for answer in ROOT, table:
        save_result(answer, path)
        assert load_result(path) == answer
        save_result(answer, tmp_path / "limit.csv")
        assert "CRootOf" in to_latex(answer)
