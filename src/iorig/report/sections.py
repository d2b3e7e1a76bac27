"""The sections that every report has. One with nothing to show has no blocks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.analysis.provenance import (
    environment_facts,
    parameter_facts,
    setting_facts,
    software_facts,
)
from iorig.model.doubts import Flag
from iorig.model.measurement import Failure
from iorig.model.metric import Metric
from iorig.model.plan import point_label
from iorig.report.blocks import Answer, Badge, Block, Figure, Listing, RatioRow, Section, Table
from iorig.report.figures import (
    TASKS,
    TRANSFER_SIZE,
    PlacedRatio,
    line_figure,
    parameter_axis,
    ratio_figure,
    ratio_label,
)
from iorig.report.points import naming_parameters, point_name
from iorig.report.unjudged import no_verdict_table
from iorig.report.wording import count, listed, metric_title

_MOST_FAILURES_LISTED = 20
_MOST_COMMANDS_LISTED = 4
_MOST_VALUES_LISTED = 12


def metric_sections(findings: Findings) -> list[Section]:
    """The medians of each metric, against whatever the run swept."""
    by_metric: dict[Metric, list[Cell]] = {}
    for cell in findings.measured_cells:
        by_metric.setdefault(cell.metric.shown, []).append(cell)
    return [
        Section(metric_title(metric), _line_figures(cells), findings.caveats)
        for metric, cells in by_metric.items()
    ]


def _line_figures(cells: list[Cell]) -> list[Figure]:
    usual = [figure for axis in (TRANSFER_SIZE, TASKS) if (figure := line_figure(cells, axis))]
    axes = map(parameter_axis, reversed(naming_parameters(cell.point for cell in cells)))
    return usual or next(([figure] for axis in axes if (figure := line_figure(cells, axis))), [])


def ratio_section(findings: Findings) -> Section:
    controls = {
        (point_label(each.point), each.access): each.estimate for each in findings.control_verdicts
    }
    verdicts = findings.arm_verdicts or findings.control_verdicts
    ratios = [
        PlacedRatio(
            point=each.point,
            access=each.access,
            arm=each.arm,
            caveats=each.caveats,
            row=RatioRow(
                "",
                each.estimate,
                each.verdict,
                controls.get((point_label(each.point), each.access)),
            ),
        )
        for each in verdicts
    ]
    baselines = {each.baseline for each in verdicts}
    baseline = baselines.pop() if len(baselines) == 1 else "the baseline"
    if findings.paired:
        caption = (
            "The Hodges-Lehmann ratio of launches paired by round, with its interval of 95% or "
            "more. "
            f"The shaded band is the margin of ±{findings.margin_percent:g}%."
        )
    else:
        caption = (
            "Unpaired: the ratio of the medians. These runs were not interleaved, so drift of "
            "the machine would look like a difference, and no interval can be given."
        )
    x_label = ratio_label(baseline if findings.paired else f"{baseline} (unpaired)")
    figure = ratio_figure(ratios, caption, x_label, findings.margin_percent)
    shown = figure and any(each.ratio for each in verdicts)
    return Section("Against the baseline", [figure] if figure and shown else [], findings.caveats)


def no_verdict_section(findings: Findings) -> Section:
    tables = no_verdict_table(findings.unjudged, findings.points, findings.caveats)
    return Section("Arms without a verdict", list(tables))


def flag_section(findings: Findings, answer: Answer) -> Section:
    total, flags = len(findings.results.measurements), findings.results.flags
    rows: list[list[str | Badge]] = [
        [
            Badge(code, "flag"),
            (f"{rows:,} of {total:,} rows" if rows < total else "every row")
            + (", kept out of verdicts" if _keeps_out(flags[code], findings) else ""),
            flags[code].meaning,
            answer.advice(flags[code]),
        ]
        for code, rows in findings.flag_counts.items()
    ]
    table = Table(headings=["Flag", "On", "What it means", "What to change"], rows=rows, prose=True)
    return Section("What may mislead", [table] if rows else [])


def _keeps_out(flag: Flag, findings: Findings) -> bool:
    """Every imported row is unpaired, and still counts."""
    return flag.excludes if findings.paired else flag.invalidates


def failure_section(findings: Findings) -> Section:
    results = findings.results
    names = naming_parameters(point.values for point in results.plan.points)
    by_reason: dict[str, list[Failure]] = {}
    for failure in results.failures:
        by_reason.setdefault(failure.reason, []).append(failure)
    skipped = Counter(point.skipped for point in results.plan.points if point.skipped)
    rows = [
        [
            f"{count(len(own), 'launch')} failed",
            reason,
            f"{own[0].arm}, {point_name(own[0].point, names)}: {own[0].folder}",
        ]
        for reason, own in list(by_reason.items())[:_MOST_FAILURES_LISTED]
    ]
    rows += [[f"{count(n, 'point')} skipped", reason, ""] for reason, n in skipped.items()]
    more = len(by_reason) - _MOST_FAILURES_LISTED
    table = Table(
        caption=f"`iorig status` lists failures for {more:,} more reasons." if more > 0 else "",
        headings=["What", "Why", "First case"],
        rows=rows,
        prose=True,
    )
    return Section("What did not run", [table] if rows else [])


def provenance_section(findings: Findings) -> Section:
    return Section("What was run, on what", list(_provenance_blocks(findings)))


def _some_of(values: Sequence[str]) -> str:
    more = len(values) - _MOST_VALUES_LISTED
    return ", ".join(values[:_MOST_VALUES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _provenance_blocks(findings: Findings) -> Iterator[Block]:
    results = findings.results
    setting = setting_facts(results) | {"Created": [results.manifest.created]}
    if findings.paired:
        setting["Seed"] = [str(results.manifest.settings.seed)]
    for headings, facts in (
        (["Setting", "Value"], setting),
        (["Environment variable", "Value"], environment_facts(results)),
        (["Software", "Version"], software_facts(results)),
        (["Parameter", "Values"], parameter_facts(results)),
    ):
        if facts:
            rows = [[name, _some_of(values)] for name, values in facts.items()]
            yield Table(headings=headings, rows=rows, prose=True)
    first = next((point for point in results.plan.points if not point.skipped), None)
    shown = [each for each in first.configurations if each.command] if first else []
    if shown := shown[:_MOST_COMMANDS_LISTED]:
        yield Listing(
            "\n\n".join(each.command for each in shown),
            f"The commands of {listed(each.arm for each in shown)} at the first point.",
        )
