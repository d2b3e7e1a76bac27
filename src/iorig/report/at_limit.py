"""The rate at a time limit, beside the final one."""

from statistics import median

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
    rows = []
    for cell in findings.measured_cells:
        final = cell.metric.shown
        if final.at_limit and (early := cell.values(final.at_limit)) and cell.median:
            at_limit = median(early.values())
            rows.append(
                [
                    point_name(cell.point, names),
                    short_arm_name(cell.arm, cell.caveats),
                    cell.access,
                    quantity(at_limit, final.unit),
                    quantity(cell.median, final.unit),
                    f"{cell.median / at_limit:.0%}",
                ]
            )
    headings = ["Point", "Arm", "Operation", *_FIGURES]
    table = Table(headings=headings, rows=rows, numeric=_FIGURES, caption=_CAPTION)
    return Section("At the time limit", [table] if rows else [], findings.caveats)
