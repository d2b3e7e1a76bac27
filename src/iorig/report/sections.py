"""The sections that every report has. One with nothing to show has no blocks."""

from collections import Counter
from collections.abc import Iterator

from iorig.analysis.cells import ACCESSES, Cell
from iorig.analysis.findings import Findings
from iorig.analysis.provenance import parameter_facts, setting_facts, software_facts
from iorig.analysis.verdicts import Verdict
from iorig.model.plan import CONTROL_ARM, point_label
from iorig.model.rows import Failure
from iorig.report.blocks import Badge, Block, Listing, RatioRow, Section, Table
from iorig.report.figures import TASKS, TRANSFER_SIZE, PlacedRatio, bandwidth_figure, ratio_figure
from iorig.report.points import naming_parameters, point_name, point_order, value_name
from iorig.report.wording import (
    count,
    listed,
    number,
    percent,
    percent_interval,
    short_arm_name,
)
from iorig.results.flags import FLAGS

_MOST_FAILURES_LISTED = 20
_MOST_COMMANDS_LISTED = 4


def bandwidth_section(findings: Findings) -> Section:
    cells = [cell for cell in findings.cells if cell.arm != CONTROL_ARM]
    figures = (bandwidth_figure(cells, axis) for axis in (TRANSFER_SIZE, TASKS))
    return Section("Bandwidth", [figure for figure in figures if figure], findings.caveats)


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
        if each.ratio
    ]
    baselines = {each.baseline for each in verdicts}
    baseline = baselines.pop() if len(baselines) == 1 else "the baseline"
    if findings.paired:
        caption = (
            "The Hodges-Lehmann ratio of times paired by round, with its exact 95% interval. "
            f"The green band is the margin of ±{findings.margin_percent:g}%."
        )
    else:
        caption = (
            "Unpaired: the ratio of median times. These runs were not interleaved, so drift of "
            "the machine would look like a difference, and no interval can be given."
        )
    x_label = f"extra time over {baseline}{'' if findings.paired else ' (unpaired)'}"
    figure = ratio_figure(ratios, caption, x_label, findings.margin_percent)
    return Section("Overhead", [figure] if figure else [], findings.caveats)


def table_section(findings: Findings) -> Section:
    names = naming_parameters(cell.point for cell in findings.cells)
    judged = {
        contrast.arm.key: (verdict, contrast.baseline)
        for contrast, verdict in zip(findings.contrasts, findings.verdicts, strict=True)
    }
    shown_as_baseline = {baseline.key for _, baseline in judged.values()}
    cells = sorted(
        (cell for cell in findings.cells if cell.key not in shown_as_baseline),
        key=lambda cell: (point_order(cell.point, names), ACCESSES.index(cell.access)),
    )
    entries = [_entry(cell, *judged.get(cell.key, (None, None))) for cell in cells]
    headings = [name for name in _COLUMNS if any(entry.get(name) for entry in entries)]
    table = Table(
        caption=(
            "Bandwidth is the median over launches. Extra time is the arm's time over the "
            "baseline's, less one. A verdict is equivalent if its interval lies within "
            f"±{findings.margin_percent:g}%, and otherwise slower or faster if it excludes zero."
        ),
        headings=[*names, *headings],
        numeric=[*names, *(name for name, numeric in _COLUMNS.items() if numeric)],
        rows=[
            [
                *(value_name(name, cell.point.get(name, "")) for name in names),
                *(entry.get(name, "") for name in headings),
            ]
            for cell, entry in zip(cells, entries, strict=True)
        ],
    )
    return Section("Every point", [table] if cells else [], findings.caveats)


_COLUMNS = {
    "Access": False,
    "Arm": False,
    "Extra time": True,
    "95% interval": True,
    "Verdict": False,
    "MiB/s": True,
    "Baseline MiB/s": True,
    "Pairs": True,
    "More rounds": True,
    "Flags": False,
}


def _entry(cell: Cell, verdict: Verdict | None, baseline: Cell | None) -> dict[str, str | Badge]:
    entry: dict[str, str | Badge] = {
        "Access": cell.access,
        "Arm": short_arm_name(cell.arm, cell.caveats),
        "MiB/s": _bandwidth(cell),
        "Flags": ", ".join(verdict.flags if verdict else cell.flags),
    }
    if verdict and baseline:
        entry["Baseline MiB/s"] = _bandwidth(baseline)
        entry["Extra time"] = percent(verdict.ratio)
        entry["Verdict"] = Badge(verdict.verdict if verdict.paired else "unpaired", verdict.verdict)
    if verdict and verdict.paired:
        entry["95% interval"] = percent_interval(verdict.estimate)
        entry["Pairs"] = f"{verdict.pairs:,}"
        entry["More rounds"] = f"{verdict.more_rounds:,}" if verdict.more_rounds else ""
    return entry


def _bandwidth(cell: Cell) -> str:
    if cell.timings or cell.bandwidths or cell.printed_mib_s is None:
        return number(cell.bandwidth)
    return f"{number(cell.printed_mib_s)} (not counted)"


def flag_section(findings: Findings) -> Section:
    total = len(findings.results.rows)
    rows: list[list[str | Badge]] = [
        [
            Badge(code, "flag"),
            (f"{rows:,} of {total:,} rows" if rows < total else "every row")
            + (", kept out of verdicts" if FLAGS[code].excludes and findings.paired else ""),
            FLAGS[code].meaning,
            FLAGS[code].advice,
        ]
        for code, rows in findings.flag_counts.items()
    ]
    table = Table(headings=["Flag", "On", "What it means", "What to change"], rows=rows, prose=True)
    return Section("What may mislead", [table] if rows else [])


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


def _provenance_blocks(findings: Findings) -> Iterator[Block]:
    results = findings.results
    setting = setting_facts(results) | {"Created": results.manifest.created}
    if findings.paired:
        setting["Seed"] = str(results.manifest.settings.seed)
    for headings, facts in (
        (["Setting", "Value"], setting),
        (["Software", "Version"], software_facts(results)),
        (["Parameter", "Values"], parameter_facts(results)),
    ):
        if facts:
            yield Table(headings=headings, rows=list(facts.items()), prose=True)
    first = next((point for point in results.plan.points if not point.skipped), None)
    shown = [each for each in first.configurations if each.command] if first else []
    if shown := shown[:_MOST_COMMANDS_LISTED]:
        yield Listing(
            "\n\n".join(each.command for each in shown),
            f"The commands of {listed(each.arm for each in shown)} at the first point.",
        )
