"""A page as plain sections for print, where a table or a figure may be copied out alone."""

from collections.abc import Iterator
from dataclasses import replace

from iorig.analysis.caveats import MEANINGS
from iorig.report.blocks import Badge, Block, Figure, Page, Section, Table
from iorig.report.method import PARAMETER_TITLES
from iorig.report.wording import capitalised, titled


def manuscript(page: Page) -> list[Section]:
    sections = [
        Section("Answer", list(_answer(page))),
        Section("Method", [page.method] if page.method else []),
        *page.sections,
    ]
    return [
        Section(section.title, [_self_contained(each, section, page) for each in section.blocks])
        for section in sections
        if section.blocks
    ]


def cell_text(cell: str | Badge) -> str:
    return cell if isinstance(cell, str) else cell.text


def code_point(character: str) -> str:
    """For a character that cannot be shown. It keeps two such names apart."""
    return f"[U+{ord(character):04X}]"


def _answer(page: Page) -> Iterator[Block]:
    answer = page.answer
    yield titled(f"{answer.sentence}.", page.caveats)
    if answer.table:
        yield answer.table
    if answer.key_figures:
        rows = [[each.label, each.value, each.detail] for each in answer.key_figures]
        yield Table(
            caption="Key figures.",
            headings=["Quantity", "Value", "Detail"],
            rows=rows,
            numeric=["Value"],
        )
    if remarks := " ".join(filter(None, [answer.method, *page.remarks])):
        yield remarks
    yield from page.problems
    meanings = {**page.caveat_meanings, **MEANINGS}
    yield from (f"Caveat: {each}. {meanings[each]}" for each in page.caveats)


def _self_contained(block: Block, section: Section, page: Page) -> Block:
    if not isinstance(block, Table | Figure):
        return block
    caption = block.caption or f"{section.title}."
    if caveats := dict.fromkeys([*section.caveats, *page.caveats]):
        caption += f" Caveats: {', '.join(caveats)}."
    if isinstance(block, Figure):
        return replace(block, caption=caption)
    headings, numeric = ([_heading(x) for x in own] for own in (block.headings, block.numeric))
    return replace(block, caption=caption, headings=headings, numeric=numeric)


def _heading(name: str) -> str:
    return capitalised(PARAMETER_TITLES[name]) if name in PARAMETER_TITLES else name
