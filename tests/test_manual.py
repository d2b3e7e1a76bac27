"""Every link in the manual, and every page that the tree names, leads somewhere."""

import re
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from support import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("recipes/**/*.md")]
NOT_SOURCES = {"build", "mirror", "runs", "testbed-results"}
# Stored runs keep the recipes and sites of their day.
STORED_RUNS = (CHECKOUT / "tests/running/formats", CHECKOUT / "tests/studies/recorded")
NAMED_PATH = re.compile(r"(?<![\w./-])docs/[\w./#-]*\w")


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[i + 1].content for i, each in enumerate(parsed) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [each.attrGet("href") or each.attrGet("src") for each in inline]
    return [target for target in targets if target and not urlsplit(target).scheme]


def leads_somewhere(source, target):
    path, _, anchor = target.partition("#")
    file = source.parent / path if path else source
    return file.exists() and (not anchor or anchor in anchors(file))


def sources():
    for top in CHECKOUT.iterdir():
        if top.name in NOT_SOURCES or (top.name[0] == "." and top.name not in (".ci", ".github")):
            continue
        for file in (top, *top.rglob("*")):
            stored = any(file.is_relative_to(folder) for folder in STORED_RUNS)
            if file.is_file() and file.suffix != ".pyc" and not stored:
                yield file


def test_links_and_anchors_exist():
    found = [(page, target) for page in PAGES for target in links(page)]
    assert found
    assert [each for each in found if not leads_somewhere(*each)] == []


def test_paths_that_the_sources_name_exist():
    named = [
        (file, target)
        for file in sources()
        for target in NAMED_PATH.findall(file.read_text(errors="replace"))
    ]
    assert named
    readme = CHECKOUT / "README.md"
    assert [(file, target) for file, target in named if not leads_somewhere(readme, target)] == []


def test_the_readme_lists_every_page():
    listed = {CHECKOUT / target.partition("#")[0] for target in links(CHECKOUT / "README.md")}
    assert set(CHECKOUT.glob("docs/**/*.md")) - listed == set()
