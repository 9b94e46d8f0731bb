"""The `proofs-check` command line, which any file of claims can also run on itself."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from symudrl.cli.process import EXIT_STATUS, add_common_options, prepare_streams, print_json, run

EXAMPLES = """examples:
  proofs-check                      every claim
  proofs-check eudrl/example-1      the claims whose id starts so
  proofs-check my_paper.py --json   your own claims
"""


def parser() -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(
        prog="proofs-check",
        description="Check claims, and fail if a verdict is not the one that its claim expects.",
        epilog=f"{EXAMPLES}\n{EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = found.add_argument
    add("targets", nargs="*", metavar="ID-PREFIX | FILE.py", help="by default, every claim")
    add("--list", action="store_true", help="print the ids and statements without checking")
    add_common_options(found)
    return found


def _check(ledger: str, options: argparse.Namespace) -> int:
    from symudrl.claims.collection import collect
    from symudrl.claims.evidence import Verdict
    from symudrl.display import outcomes as display
    from symudrl.display.terminal import console

    claims, out = collect(ledger, options.targets), console()
    if options.list:
        if options.json:
            print_json({"claims": [{"id": x.id, "statement": x.statement} for x in claims]})
        for claim in [] if options.json else claims:
            out.print(display.printable(f"{claim.id}  {claim.statement}"))
        return 0
    outcomes = []
    for claim in claims:
        outcomes.append(claim.run())
        if not options.json:
            display.show(out, outcomes[-1])
    if options.json:
        print_json(display.as_json(outcomes))
    else:
        out.print(display.summary(outcomes), style="bold")
    failures = {outcome.verdict for outcome in outcomes if not outcome.passed}
    return 0 if not failures else 3 if failures == {Verdict.UNDECIDED} else 1


def check_claims(module: str, arguments: Sequence[str] | None = None) -> int:
    """Run `proofs-check` on the claims of a module or package, and give the exit status."""
    prepare_streams()
    options = parser().parse_intermixed_args(arguments)
    return run("proofs-check", options, lambda: _check(module, options))
