"""The `proofs-check` command line, which any file of claims can also run on itself."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from symudrl.cli.process import EXIT_STATUS, add_common_options, prepare_streams, print_json, run
from symudrl.errors import InputError, require_extra

if TYPE_CHECKING:
    from symudrl.claims.ledger import ClaimOutcome
    from symudrl.sweeps.workers import Cluster

# Fewer claims do not repay the start of a process, and more processes only wait for the slowest.
CLAIMS_PER_PROCESS, MOST_PROCESSES = 10, 8
REPORTS = {"junit": "JUnit XML", "markdown": "Markdown", "latex": "a LaTeX document"}
EXAMPLES = """examples:
  proofs-check                      every claim, in summary
  proofs-check eudrl                one paper, in summary
  proofs-check eudrl/example-1      the claims whose id starts so, in detail
  proofs-check my_paper.py --json   your own claims
  proofs-check --lean               also have Lean check the proofs for every task
  proofs-check --lean mine.lean     your own theorems, with their axioms
  proofs-check --figures figures    the paper's figures, from certified values
"""

# draw(folder, numbers or None, executor, jobs) yields each file that it writes.
Figures = Callable[[Path, Sequence[int] | None, "Cluster | None", int | None], Iterable[Path]]


def parser() -> argparse.ArgumentParser:
    command = argparse.ArgumentParser(
        prog="proofs-check",
        description="Check claims, and fail if a verdict is not the one that its claim expects.",
        epilog=f"{EXAMPLES}\n{EXIT_STATUS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = command.add_argument
    add("targets", nargs="*", metavar="ID-PREFIX | FILE", help="by default, every claim")
    add("--list", action="store_true", help="print the ids and statements without checking")
    add("--verbose", action="store_true", help="print each claim's evidence, not the summary")
    add("--lean", action="store_true", help="have Lean check the claims' theorems, or a FILE.lean")
    add("--jobs", type=int, metavar="K", help="use K processes; the output is the same")
    add("--effort", type=float, default=1, metavar="K", help="search K times as many instances")
    for name, kind in REPORTS.items():
        add(f"--{name}", metavar="FILE", help=f"also write a report as {kind}")
    add("--witnesses", metavar="DIR", help="save each refuting model as a file in DIR")
    add("--queries", type=Path, metavar="DIR", help="save each solver query and its answer in DIR")
    add("--scheduler", metavar="ADDRESS", help="run searches and figures on this Dask cluster")
    add("--figures", metavar="DIR", help="draw the paper's figures in DIR, with their data as CSV")
    add("--figure", type=int, action="append", metavar="K", help="only this one; may be repeated")
    add_common_options(command)
    return command


def _run(ledger: str, figures: Figures | None, parallel: bool, options: argparse.Namespace) -> int:
    from symudrl.display.terminal import progress_bar
    from symudrl.sweeps.workers import cluster

    if options.figure and options.figures is None:
        raise InputError("--figure needs --figures DIR")
    with cluster(options.scheduler) as executor:
        if options.figures is not None:
            if figures is None:
                raise InputError("these claims have no figures; run proofs-check --figures DIR")
            require_extra("matplotlib", "plot")
            with progress_bar():
                drawn = [*figures(Path(options.figures), options.figure, executor, options.jobs)]
            if not options.targets:
                if options.json:
                    print_json({"files": [*map(str, drawn)]})
                else:
                    print(*drawn, sep="\n")
                return 0
        return _check(ledger, parallel, options, executor)


def _default_jobs(targets: Sequence[str], claims: int) -> int:
    import loky

    from symudrl.claims.collection import is_file

    # A user's file may do things that should not happen again in each process.
    if any(map(is_file, targets)):
        return 1
    cores: int = loky.cpu_count()
    return max(1, min(cores, MOST_PROCESSES, claims // CLAIMS_PER_PROCESS))


def _split_targets(options: argparse.Namespace) -> tuple[tuple[str, ...], list[tuple[Path, Path]]]:
    """Return the targets that select claims, and a pair (project, file) for each Lean file."""
    files = [target for target in options.targets if target.lower().endswith(".lean")]
    if files and not options.lean_project:
        raise InputError(f"these claims have no project in Lean; run proofs-check on {files[0]}")
    if files and (options.list or not options.lean):
        raise InputError(f"only Lean can read {files[0]}; give --lean, and not --list")
    pairs = ((Path(options.lean_project).resolve(), Path(file).resolve()) for file in files)
    return tuple(x for x in options.targets if x not in files), [*dict.fromkeys(pairs)]


def _check(
    ledger: str, parallel: bool, options: argparse.Namespace, executor: Cluster | None
) -> int:
    from symudrl.claims.runner import RunSettings, save_witnesses, with_lean
    from symudrl.display import outcomes as display, referee, reports
    from symudrl.display.terminal import console, progress_bar
    from symudrl.formats.documents import write_text
    from symudrl.provers.evidence import Verdict
    from symudrl.runtime.budget import report_progress
    from symudrl.runtime.escaping import printable

    targets, lean_files = _split_targets(options)
    plan = RunSettings(ledger, targets, options.budget, options.effort, options.queries)
    claims, papers = plan.select() if targets or not lean_files else ([], [])
    out = console()
    if options.list:
        if options.json:
            print_json({"claims": [{"id": x.id, "statement": x.statement} for x in claims]})
        for claim in [] if options.json else claims:
            out.print(printable(f"{claim.id}  {claim.statement}"))
        return 0
    if (jobs := options.jobs) is None:
        jobs = _default_jobs(options.targets, len(claims)) if parallel else 1
    in_detail = not options.json and (options.verbose or lean_files or not papers)
    early: list[ClaimOutcome] = []
    if not (in_detail or options.json):
        opening = {name for paper in papers for name in paper.opening_claims}
        # They run here, as a pool starts slowly. A bad --jobs is still refused.
        early += plan.run([x for x in claims if x.id in opening], min(jobs, 1), executor)
        referee.show_opening(out, papers, early)
    outcomes, running = [], plan.run(claims, jobs, executor, done=early)
    if options.lean:
        running = with_lean(claims, running, lean_files)
    with nullcontext() if in_detail else progress_bar():
        for outcome in running:
            outcomes.append(outcome)
            report_progress("checking claims", len(outcomes), len(claims))
            if in_detail:
                display.show(out, outcome)
    if options.json:
        print_json(display.as_json(outcomes))
    else:
        if not in_detail:
            referee.show_assessment(out, papers, outcomes)
        passed = all(outcome.passed for outcome in outcomes)
        out.print(printable(display.summary(outcomes)), style="bold" if passed else "bold red")
    if options.junit:
        write_text(Path(options.junit), reports.junit(outcomes))
    for path, report in (options.markdown, reports.markdown), (options.latex, reports.latex):
        if path:
            write_text(Path(path), report(outcomes, papers))
    if options.witnesses:
        save_witnesses(outcomes, Path(options.witnesses))
    failures = {outcome.verdict for outcome in outcomes if not outcome.passed}
    return 0 if not failures else 3 if failures == {Verdict.UNDECIDED} else 1


def check_claims(
    module: str,
    arguments: Sequence[str] | None = None,
    figures: Figures | None = None,
    *,
    parallel: bool = False,
    lean_project: str | Path | None = None,
) -> int:
    """Run `proofs-check` on the claims of a module or package, and give the exit status.

    `module` is its name, such as `__name__`. `arguments` are by default those of the command line.
    `figures(folder, numbers, executor, jobs)` serves `--figures`, and yields each file it writes.
    With `parallel`, many claims use several cores unless `--jobs` says otherwise. Each process then
    imports the calling script, so the call belongs under `if __name__ == "__main__"`.
    `lean_project` is the folder of the Lake project that a target `FILE.lean` may import.
    """
    prepare_streams()
    options = parser().parse_intermixed_args(arguments)
    options.lean_project = lean_project
    return run("proofs-check", options, lambda: _run(module, figures, parallel, options))
