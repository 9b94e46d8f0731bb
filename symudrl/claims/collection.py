"""Find claims in packages and files, and select among them."""

from __future__ import annotations

import importlib
import pkgutil
import re
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from symudrl.claims.ledger import Claim, claims_in, require_distinct_ids
from symudrl.claims.outline import Paper
from symudrl.claims.registry import recording
from symudrl.errors import InputError, place, unknown


class Selection(NamedTuple):
    """Claims, and the outlines of the papers whose claims are all among them."""

    claims: list[Claim]
    papers: list[Paper]


def claims_of(name: str) -> list[Claim]:
    """The claims of the module with this name, or of the modules directly within a package."""
    return list(dict.fromkeys(claim for names in _namespaces(name) for claim in claims_in(names)))


def _namespaces(name: str) -> Iterator[Mapping[str, object]]:
    module = importlib.import_module(name)
    yield vars(module)
    for member in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not (member.ispkg or member.name.startswith("_")):
            yield from _namespaces(f"{name}.{member.name}")


def _papers_in(namespace: Mapping[str, object]) -> list[Paper]:
    # Unlike isinstance, this does not wake a lazy object.
    return [cast(Paper, x) for x in namespace.values() if issubclass(type(x), Paper)]


def in_file(path: Path) -> Selection:
    """Run a user's Python file, which may import its neighbours as a script would."""
    with place(str(path)):
        if not path.is_file():
            raise InputError("no such file")
        if (folder := str(path.resolve().parent)) not in sys.path:
            sys.path.insert(0, folder)
        try:
            with recording() as made:
                namespace = runpy.run_path(str(path), run_name=f"claims_of_{path.stem}")
        except (Exception, SystemExit) as error:
            frames = [
                x for x in traceback.extract_tb(error.__traceback__) if x.filename == str(path)
            ]
            where = f"line {frames[-1].lineno}: " if frames else ""
            raise InputError(f"{where}{type(error).__name__}: {error}") from None
        if not (claims := claims_in(namespace, made)):
            raise InputError("holds no claim")
    return Selection(claims, _papers_in(namespace))


def is_file(target: str) -> bool:
    return target.lower().endswith(".py")


def matches(claim: Claim, prefix: str) -> bool:
    """Say whether the id starts with the prefix and not mid-number: lemma-2 is not lemma-22."""
    return re.match(re.escape(prefix) + r"(?!(?<=\d)\d)", claim.id, re.IGNORECASE) is not None


def collect(ledger: str, targets: Sequence[str]) -> Selection:
    """Gather the claims of the targets that are files, and those that the others select."""
    files = list(dict.fromkeys(Path(x) for x in targets if is_file(x)))
    prefixes = [target for target in targets if not is_file(target)]
    of_files = [in_file(path) for path in files]
    in_files = [claim for selection in of_files for claim in selection.claims]
    papers = [paper for selection in of_files for paper in selection.papers]
    # A summary would hide the claims of a file that has no outline.
    is_outlined = bool(papers) or not files
    in_ledger = []
    if prefixes or not files:
        in_ledger = claims_of(ledger)
        papers += [paper for names in _namespaces(ledger) for paper in _papers_in(names)]
    for prefix in prefixes:
        if not any(matches(claim, prefix) for claim in in_files + in_ledger):
            raise unknown("claim", prefix, [claim.id for claim in in_files + in_ledger])
    # A prefix that selects among a file's claims narrows the run to those.
    if any(matches(claim, prefix) for claim in in_files for prefix in prefixes):
        in_ledger, in_files = in_files + in_ledger, []
    chosen = [
        x for x in in_ledger if not prefixes or any(matches(x, prefix) for prefix in prefixes)
    ]
    claims = list(dict.fromkeys(in_files + chosen))
    if not claims:
        raise InputError("there is no claim to check")
    require_distinct_ids(claims)
    groups = {_group(claim).lower() for claim in claims}
    is_whole = all(prefix.lower().removesuffix("/") in groups for prefix in prefixes)
    papers = _outlines_of(claims, papers) if is_whole and is_outlined else []
    # A file may add claims under the prefix of a paper whose own were not selected.
    left_out = {_group(claim) for claim in {*in_ledger} - {*claims}}
    return Selection(claims, [paper for paper in papers if paper.prefix not in left_out])


def _group(claim: Claim) -> str:
    return claim.id.partition("/")[0]


def _outlines_of(claims: Iterable[Claim], papers: Iterable[Paper]) -> list[Paper]:
    groups, by_prefix = set(map(_group, claims)), dict[str, Paper]()
    for paper in papers:
        if paper.prefix in groups and by_prefix.setdefault(paper.prefix, paper) is not paper:
            raise InputError(f"two papers have the prefix {paper.prefix!r}")
    return list(by_prefix.values())
