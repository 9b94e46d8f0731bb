"""Run claims under pytest: each passes if its verdict is the one that it expects."""

from __future__ import annotations

import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from symudrl.claims.registry import REGISTRY, recording
from symudrl.errors import InputError

if TYPE_CHECKING:
    from symudrl.claims.ledger import Claim


class ClaimItem(pytest.Item):
    """A claim, or its deliberately wrong variant, which must be refuted."""

    claim: Claim
    is_wrong: bool

    def runtest(self) -> None:
        outcome = self.claim.run(**self.claim.wrong if self.is_wrong else {})
        expected = "refuted" if self.is_wrong else str(outcome.expected)
        if outcome.word != expected:
            heading = f"{outcome.word}, but expected {expected}: {outcome.statement}"
            lines = [heading, *map(repr, outcome.evidence), outcome.error]
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    """Add a module's claims to its tests. They need no names, so pytest would not come by them."""
    if not isinstance(collector, pytest.Module):
        return (yield)
    with recording() as made:
        report = yield
    # pytest loads this plugin in every project, so the library is imported only where it is used.
    if not report.passed or "symudrl.claims.ledger" not in sys.modules:
        return report
    from symudrl.claims.ledger import claims_in, require_distinct_ids

    namespace = vars(collector.obj)
    if claims := claims_in(namespace, made):
        # A second collector of this file does not run it again.
        namespace[REGISTRY] = claims
    if type(collector).__name__ == "DoctestModule" or not namespace.get("__test__", True):
        return report
    try:
        require_distinct_ids(claims)
    except InputError as error:
        return pytest.CollectReport(collector.nodeid, "failed", str(error), [])
    for claim in claims:
        for suffix in ["", "[wrong]"] if claim.wrong else [""]:
            item = ClaimItem.from_parent(collector, name=claim.id + suffix)
            item.claim, item.is_wrong = claim, bool(suffix)
            report.result.append(item)
    return report
