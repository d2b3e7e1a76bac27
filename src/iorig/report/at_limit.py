"""The rate at a time limit, beside the final one."""

from collections.abc import Iterator
from statistics import median

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.report.blocks import Section, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import quantity, short_arm_name

_FIGURES = ["At the limit", "Final", "Ratio"]
_CAPTION = (
    "Medians over launches. The final rate counts: it includes the time in which the slower tasks "
    "caught up with the fastest, and any sync. A final rate far below the other means that tasks "
    "were served unevenly, or that a cache had taken the data."
)


def at_limit_section(findings: Findings) -> Section:
    names = naming_parameters(cell.point for cell in findings.measured_cells)
    rows = [
        [
            point_name(cell.point, names),
            short_arm_name(cell.arm, cell.caveats),
            cell.access,
            quantity(early, cell.metric.shown.unit),
            quantity(final, cell.metric.shown.unit),
            f"{final / early:.0%}",
        ]
        for cell, early, final in _both_rates(findings)
    ]
    headings = ["Point", "Arm", "Operation", *_FIGURES]
    table = Table(headings=headings, rows=rows, numeric=_FIGURES, caption=_CAPTION)
    return Section("At the time limit", [table] if rows else [], findings.caveats)


def at_limit_remarks(findings: Findings) -> Iterator[str]:
    """For the terminal, which has no room for the table."""
    both = sorted(_both_rates(findings), key=lambda each: each[2] / each[1])
    if both:
        cell, early, final = both[0]
        unit = cell.metric.shown.unit
        place = point_name(cell.point, naming_parameters(each.point for each, _, _ in both))
        name = f"{short_arm_name(cell.arm, cell.caveats)} {cell.access}"
        what = f"{name} ({place})" if place and len(both) > 1 else name
        yield (
            f"The rate of {what} was {quantity(early, unit)} at the time limit, and "
            f"{quantity(final, unit)} in the end.{' No other fell further.' * (len(both) > 1)}"
        )


def _both_rates(findings: Findings) -> Iterator[tuple[Cell, float, float]]:
    """The rate at the limit, and the final one."""
    for cell in findings.measured_cells:
        metric = cell.metric.shown.at_limit
        if metric and (early := cell.values(metric)) and cell.median:
            yield cell, median(early.values()), cell.median
