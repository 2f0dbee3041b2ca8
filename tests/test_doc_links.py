"""Every relative link in the Markdown, and every page that the code names, leads somewhere."""

import re
from collections import Counter

import pytest

from tests.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SOURCE_FOLDERS = ("annotator", "games", "benchmarks", "deploy", "frontend/src", "tests")
SOURCE_SUFFIXES = {".py", ".html", ".ts", ".tsx", ".yml", ".conf", ".sh", ".toml"}


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def relative_links(page):
    """Each link's file and anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        (target.name, anchor)
        for target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# It's `here`\n```\n# code\n```\n[a](#its-here) [b](page.md#code) [c](gone.md)\n")
    assert broken_links(page) == [("page.md", "code"), ("gone.md", "")]


def test_pages_that_the_code_names_exist():
    files = [*ROOT.iterdir(), *(path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*"))]
    named = {
        name
        for path in files
        if path.suffix in SOURCE_SUFFIXES
        for name in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())
    }
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
