"""Run claims under pytest: each passes if its verdict is the one that it expects."""

from __future__ import annotations

from typing import Any

import pytest


class ClaimItem(pytest.Item):
    """A claim, or its deliberately wrong variant, which must be refuted."""

    def __init__(self, *, claim: Any, is_wrong: bool, **options: Any) -> None:
        super().__init__(**options)
        self.claim, self.is_wrong = claim, is_wrong

    def runtest(self) -> None:
        outcome = self.claim.run(**self.claim.wrong if self.is_wrong else {})
        expected = "refuted" if self.is_wrong else str(outcome.expected)
        if outcome.word != expected:
            heading = f"{outcome.word}, but expected {expected}: {outcome.statement}"
            lines = [heading, *map(repr, outcome.evidence), outcome.error]
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


def pytest_pycollect_makeitem(collector: Any, name: str, obj: Any) -> list[ClaimItem] | None:
    # pytest loads this plugin in every project, so the library is imported only where it is used.
    if (type(obj).__module__, type(obj).__name__) != ("symudrl.claims.ledger", "Claim"):
        return None
    from symudrl.claims.ledger import claims_in

    claims = claims_in(vars(collector.obj))
    first = next(
        (key for key, value in vars(collector.obj).items() if type(value) is type(obj)), None
    )
    own = claims if name == first else []
    return [
        ClaimItem.from_parent(
            collector, name=x.id + "[wrong]" * is_wrong, claim=x, is_wrong=is_wrong
        )
        for x in own
        for is_wrong in ([False, True] if x.wrong else [False])
    ]
