"""The pages that the code cites, in its docstrings and in what a verdict trusts, exist."""

import re

from manuals import ROOT


def test_every_cited_page_exists():
    sources = [*(ROOT / "symudrl").rglob("*.py"), *(ROOT / "proofs_check").rglob("*.py")]
    code = "".join(path.read_text(encoding="utf-8") for path in sources)
    pages = {*re.findall(r"docs/[\w/-]+\.md", code)}
    pages |= {f"docs/proofs/{x}.md" for x in re.findall(r'written_proof\("([^"]*)"', code)}
    assert len(pages) > 8
    assert [page for page in sorted(pages) if not (ROOT / page).is_file()] == []
