"""The table of every point, access and arm."""

from collections.abc import Iterator, Mapping
from statistics import median

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict
from iorig.model.metric import Metric
from iorig.model.plan import point_label
from iorig.report.blocks import NO_VERDICT, Badge, Section, Table
from iorig.report.points import Values, naming_parameters, point_order, value_name
from iorig.report.wording import (
    WHAT_SLOWER_MEANS,
    difference,
    figure_entry,
    heading,
    interval,
    listed,
    metric_title,
    only,
    short_arm_name,
)

Entry = dict[str, str | Badge]

_COLUMNS = {
    "Access": False,
    "Arm": False,
    "Metric": False,
    "Difference": True,
    "95% interval": True,
    "Verdict": False,
    "Why": False,
    "Median": True,
    "Baseline": True,
    "Pairs": True,
    "Flags": False,
}


def table_section(findings: Findings) -> Section:
    names = naming_parameters(
        [
            *(cell.point for cell in findings.cells),
            *(each.point for each in findings.unjudged if each.point),
        ]
    )
    common = only(metric.shown for metric in findings.metrics)
    titles = {"Median": heading(common), "Baseline": heading(common, "Baseline")}
    entries = sorted(_entries(findings, common), key=lambda pair: point_order(pair[0], names))
    headings = [name for name in _COLUMNS if any(entry.get(name) for _, entry in entries)]
    table = Table(
        caption=_caption(findings, common),
        headings=[*names, *(titles.get(name, name) for name in headings)],
        numeric=[
            *names,
            *(titles.get(name, name) for name, numeric in _COLUMNS.items() if numeric),
        ],
        rows=[
            [
                *(value_name(name, point.get(name, "")) for name in names),
                *(entry.get(name, "") for name in headings),
            ]
            for point, entry in entries
        ],
    )
    return Section("Every point", [table] if findings.cells else [], findings.caveats)


def _caption(findings: Findings, common: Metric | None) -> str:
    sentences = [
        f"{metric_title(common) if common else 'Each figure'} is the median over launches."
    ]
    if findings.verdicts:
        sentences.append(WHAT_SLOWER_MEANS)
    if findings.verdicts and findings.paired:
        sentences += [
            "The difference comes from the pairs, so it need not match the two medians.",
            f"An equivalent verdict's interval lies within ±{findings.margin_percent:g}%, and that "
            "of a slower or faster one wholly on one side.",
            "Intervals are widened beyond 95% to allow for the number of comparisons.",
        ]
    return " ".join(sentences)


def _entries(findings: Findings, common: Metric | None) -> Iterator[tuple[Values, Entry]]:
    """A baseline has no row of its own where another arm's row shows it."""
    judged = {
        contrast.arm.key: (verdict, contrast.baseline)
        for contrast, verdict in zip(findings.contrasts, findings.verdicts, strict=True)
    }
    shown_as_baseline = {baseline.key for _, baseline in judged.values()}
    causes = {
        (point_label(each.point), each.access, each.arm): listed(each.causes)
        for each in findings.unjudged
    }
    for cell in findings.cells:
        if cell.key not in shown_as_baseline:
            verdict, baseline = judged.get(cell.key, (None, None))
            entry = _entry(cell, verdict, baseline, common)
            yield cell.point, entry | _no_verdict(_why_no_verdict(cell, causes))
    for each in findings.unjudged:
        if each.access is None:
            arm = short_arm_name(each.arm, findings.caveats)
            yield each.point, {"Arm": arm, **_no_verdict(listed(each.causes))}


def _entry(
    cell: Cell, verdict: Verdict | None, baseline: Cell | None, common: Metric | None
) -> Entry:
    entry: Entry = {
        "Access": cell.access,
        "Arm": short_arm_name(cell.arm, cell.caveats),
        "Median": _median(cell, common),
        "Metric": "" if common else cell.metric.shown.label,
        "Flags": ", ".join(verdict.flags if verdict else cell.flags),
    }
    if verdict and baseline:
        entry["Baseline"] = _median(baseline, common)
        entry["Difference"] = difference(verdict.ratio)
        entry["Verdict"] = Badge.of(verdict)
    if verdict and verdict.paired:
        entry["95% interval"] = interval(verdict.estimate)
        entry["Pairs"] = f"{verdict.pairs:,}"
    return entry


def _why_no_verdict(cell: Cell, causes: Mapping[tuple[str, str | None, str], str]) -> str:
    if cell.key in causes:
        return causes[cell.key]
    point, access, _ = cell.key
    if cell.arm == cell.baseline:
        return ""
    places = [(point, access), (point, None), ("", None)]
    of_baseline = next(filter(None, (causes.get((*each, cell.baseline)) for each in places)), "")
    return f"{cell.baseline}: {of_baseline}" if of_baseline else ""


def _no_verdict(why: str) -> Entry:
    return {"Verdict": Badge(NO_VERDICT, "flag"), "Why": why} if why else {}


def _median(cell: Cell, common: Metric | None) -> str:
    metric = cell.metric.shown
    if not cell.counts:
        values = (each.values.get(metric.name) for each in cell.measurements)
        if printed := [value for value in values if value is not None]:
            return f"{figure_entry(median(printed), metric, common)} (not counted)"
    return figure_entry(cell.median, metric, common)
