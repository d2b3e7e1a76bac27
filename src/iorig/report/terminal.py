"""The answer in a few lines."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from iorig.analysis.findings import Findings
from iorig.model.program import WHOLE_RUN
from iorig.report.blocks import Answer, Badge, Page, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import (
    arm_name,
    count,
    difference,
    interval_remark,
    listed,
    titled,
)

_MOST_DIFFERENCES_LISTED = 3
JUDGEMENT_COLOURS = {"slower": "red", "faster": "blue"}
_VERDICT_COLOURS = {"pass": "bold green", "fail": "bold red", "undecided": "yellow"}


def answer_lines(page: Page) -> Iterator[Text]:
    yield Text(page.subtitle, "dim")
    yield Text(titled(f"{page.answer.sentence}.", page.caveats), "bold")
    if page.answer.table:
        yield from _table_lines(page.answer.table)
    figures = page.answer.key_figures
    for figure in figures:
        label = figure.label.ljust(max(len(each.label) for each in figures))
        value = figure.value.rjust(max(len(each.value) for each in figures))
        detail = f"  ({figure.detail})" if figure.detail else ""
        yield Text.assemble(f"  {label}  ", (value, "bold green"), detail)
    if page.answer.method:
        yield Text(page.answer.method)


def _table_lines(table: Table) -> Iterator[Text]:
    def text(cell: str | Badge) -> Text:
        if isinstance(cell, str):
            return Text(cell)
        return Text(cell.text, _VERDICT_COLOURS.get(cell.style, ""))

    rows = [[Text(each, "dim") for each in table.headings]]
    rows += [list(map(text, row)) for row in table.rows]
    for heading, column in zip(table.headings, zip(*rows, strict=True), strict=True):
        width = max(cell.cell_len for cell in column)
        for cell in column:
            cell.align("right" if heading in table.numeric else "left", width)
    for row in rows:
        line = Text("  ").join([Text(), *row])
        line.rstrip()
        yield line
    yield Text(table.caption, "dim")


def trust_lines(page: Page) -> Iterator[Text]:
    yield from map(Text, page.remarks)
    yield from (Text(problem, "yellow") for problem in page.problems)


def report_lines(page: Page, findings: Findings, file: Path | None, repeat: str = "") -> list[Text]:
    lines = [*answer_lines(page), *_largest_differences(page.answer, findings), *trust_lines(page)]
    lines += _flag_lines(page.answer, findings)
    lines += [Text(f"Repeat: {repeat}", "dim")] * bool(repeat)
    if file:
        lines += [Text(f"File: {file.with_name(name)}") for name in page.answer.files]
        lines.append(Text(f"Report: {file}"))
    return lines


def _flag_lines(answer: Answer, findings: Findings) -> Iterator[Text]:
    flag_counts, flags = findings.flag_counts, findings.results.flags
    for code, rows in flag_counts.items():
        if code not in (*answer.expected_flags, *answer.minor_flags):
            label = f"Flag {code} ({count(rows, 'row')}):"
            yield Text.assemble((label, "yellow"), f" {flags[code].meaning} {flags[code].advice}")
    if minor := [code for code in flag_counts if code in answer.minor_flags]:
        yield Text(f"Rows are flagged {listed(minor)}, which the report explains.", "dim")


def _largest_differences(answer: Answer, findings: Findings) -> Iterator[Text]:
    names = naming_parameters(cell.point for cell in findings.cells)
    differing = [
        (each, ratio)
        for each in findings.arm_verdicts
        if each.verdict in JUDGEMENT_COLOURS and (ratio := each.estimate)
        if each not in answer.withheld
    ]
    differing.sort(key=lambda pair: min(pair[1].value, 1 / pair[1].value))
    for each, ratio in differing[:_MOST_DIFFERENCES_LISTED]:
        operation = "" if each.access == WHOLE_RUN else each.access
        place = ", ".join(filter(None, [operation, point_name(each.point, names)]))
        yield Text.assemble(
            f"  {place}: " if place else "  ",
            f"{arm_name(each.arm, each.caveats)} is ",
            (difference(ratio.value), JUDGEMENT_COLOURS[each.verdict]),
            f" ({interval_remark(ratio)})",
        )
