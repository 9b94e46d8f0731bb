"""The papers' claims: each check can fail, and each module runs as a script."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import proofs_check
from proofs_check.support.errata import errata
from symudrl import Verdict
from symudrl.claims.collection import claims_of

CLAIMS = claims_of("proofs_check")
SUPPORTED = [x for x in CLAIMS if x.expected not in (Verdict.REFUTED, Verdict.UNCHECKED)]
FOLDER = Path(proofs_check.__file__).parent


@pytest.mark.parametrize("claim", SUPPORTED, ids=lambda claim: claim.id)
@pytest.mark.slow
def test_a_wrong_variant_is_refuted(claim):
    assert claim.wrong
    outcome = claim.run(**claim.wrong)
    assert outcome.verdict is Verdict.REFUTED, outcome.error or outcome.evidence


def test_what_is_false_as_printed_is_also_repaired():
    refuted = {claim.id for claim in CLAIMS if claim.expected is Verdict.REFUTED}
    assert refuted
    assert {f"{name}:repaired" for name in refuted} <= {claim.id for claim in SUPPORTED}


@pytest.mark.parametrize(
    "name",
    [
        "eudrl/lemma-3.3",
        "eudrl/equation-4.5",
        "eudrl/section-5",
        "eudrl/theorem-34.2",
        "eudrl/corollary-36",
        "rewards/definition-7",
    ],
)
def test_what_holds_as_it_is_meant_passes_and_has_a_note(name):
    (claim,) = (x for x in CLAIMS if x.id == name)
    assert claim.note
    assert claim.run().verdict.holds


def test_a_repair_belongs_to_a_refutation():
    refuted = {claim.id for claim in CLAIMS if claim.expected is Verdict.REFUTED}
    assert {x.id.removesuffix(":repaired") for x in CLAIMS if ":repaired" in x.id} == refuted


def test_every_closed_statement_in_lean_is_named_by_a_claim():
    source = (FOLDER / "lean" / "Eudrl" / "Statements.lean").read_text(encoding="utf-8")
    closed = set(re.findall(r"^def (\w+) : Prop", source, re.MULTILINE))
    assert "theorem_25_1" in closed
    assert closed <= {name for claim in CLAIMS if claim.lean for name in claim.lean.names}


def test_each_claim_under_a_main_result_is_refuted_or_names_theorems_in_lean():
    main = [x for x in CLAIMS if x.id.startswith(("eudrl/theorem", "eudrl/corollary"))]
    assert main
    assert [x.id for x in main if bool(x.lean) == (x.expected is Verdict.REFUTED)] == []


def test_a_module_prints_its_numbers_as_a_script(tmp_path):
    command = [sys.executable, FOLDER / "eudrl_example_1.py"]
    out = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path).stdout
    assert all(number in out for number in ("17/19", "9/19", "7/16", "6/13"))
    assert any("3/2" in line and "2/3" in line and "refuted" in line for line in out.splitlines())


def test_the_errata_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "errata.md"
    assert page.read_text(encoding="utf-8") == errata()


def test_every_numbered_item_of_the_eudrl_paper_has_a_claim():
    pattern = r"eudrl/(?:lemma|theorem|corollary|remark|definition)-(\d+)"
    found = {int(match[1]) for claim in CLAIMS if (match := re.match(pattern, claim.id))}
    assert found == set(range(3, 48))


def test_evidence_does_not_depend_on_the_claims_that_ran_before():
    def evidence(*prefixes):
        command = [sys.executable, "-m", "proofs_check", "--json", *prefixes, "eudrl/lemma-12.2"]
        return json.loads(subprocess.run(command, capture_output=True).stdout)["claims"][-1]

    assert evidence() == evidence("eudrl/lemma-3.1", "eudrl/lemma-12.1")
