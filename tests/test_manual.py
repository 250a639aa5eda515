"""The manual hangs together: the README lists every page, and links lead somewhere."""

import re


def linked_pages(page):
    targets = re.findall(r"\]\(([\w./-]+\.md)(?:#[^)]*)?\)", page.read_text())
    return {(page.parent / target).resolve() for target in targets}


def test_the_readme_has_a_row_for_every_page(root):
    rows = re.findall(r"^\| \[[^]]+\]\(docs/([^)]+)\)", (root / "README.md").read_text(), re.MULTILINE)
    assert sorted(rows) == sorted(page.name for page in (root / "docs").glob("*.md"))


def test_links_between_pages_lead_somewhere(root):
    pages = [root / "README.md", *(root / "docs").glob("*.md")]
    assert [(page.name, target) for page in pages for target in linked_pages(page) if not target.exists()] == []
