"""The examples of the manual run, page by page, in an empty folder, and its links work."""

import re

import pytest
from lean_checks import skip_without_lean
from manuals import ROOT, run_page

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def path_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.DOTALL)


def anchors(page):
    """Return the anchors that GitHub makes from the headings; it numbers those that repeat."""
    slugs = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        slugs.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
    return {*slugs, *(f"{x}-{k}" for x in slugs for k in range(1, slugs.count(x)))}


# test_api_reference.py runs the examples of api.md, each by itself.
@pytest.mark.parametrize("page", [x for x in PAGES if x.name != "api.md"], ids=path_of)
@pytest.mark.slow
def test_examples(page, tmp_path, monkeypatch):
    if page.name == "lean.md":
        skip_without_lean()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run_page(page.read_text(encoding="utf-8"), page.name)


@pytest.mark.parametrize("page", PAGES, ids=path_of)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [x.name for x in PAGES[1:] if f"({path_of(x)})" not in readme] == []
