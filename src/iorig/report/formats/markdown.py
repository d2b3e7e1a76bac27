"""CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from iorig.report.blocks import Block, Figure, Listing, Table
from iorig.report.formats import Report
from iorig.report.manuscript import cell_text, code_point, manuscript

# Beside CommonMark's own marks, those of GitHub and Pandoc: mathematics, mentions and emoji.
_MARK = re.compile(
    r"[\\`*\[\]<>|#~$&^@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w+-]+:|//)"
    r"|^[-+=:]|(?<=www)\."
)
_ITEM_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def render(report: Report) -> str:
    paragraphs = [f"# {_escaped(report.page.title)}", _escaped(report.page.subtitle)]
    for section in manuscript(report.page):
        if own := [text for block in section.blocks for text in _paragraphs(block, report)]:
            paragraphs += [f"## {_escaped(section.title)}", *own]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _escaped(text: str) -> str:
    line = "".join(c if c.isprintable() else code_point(c) for c in " ".join(text.split()))
    return _ITEM_NUMBER.sub(r"\1\\\2", _MARK.sub(r"\\\g<0>", line))


def _paragraphs(block: Block, report: Report) -> Iterator[str]:
    if isinstance(block, Table):
        yield _escaped(block.caption)
        yield "\n".join(f"| {' | '.join(row)} |" for row in _rows(block))
    elif isinstance(block, Listing):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
        yield _escaped(block.caption)
        yield f"{fence}\n{block.text.rstrip()}\n{fence}"
    elif isinstance(block, Figure):
        if files := [each for each in report.figures if each.is_shown_in(block)]:
            yield "\n".join(
                f"![{_escaped(each.chart.title)}]({quote(bytes(each.path('svg')))})"
                for each in files
            )
            yield _escaped(block.caption)
    else:
        yield _escaped(block)


def _rows(table: Table) -> Iterator[list[str]]:
    yield [_escaped(each) for each in table.headings]
    yield ["---:" if each in table.numeric else "---" for each in table.headings]
    for row in table.rows:
        # A cell is no paragraph, so a sign in front opens no list.
        yield [re.sub(r"^\\(?=[-+])", "", _escaped(cell_text(each))) for each in row]
