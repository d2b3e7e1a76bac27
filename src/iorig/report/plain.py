"""The answer for any recipe: how the arms compare or, with one arm, how fast it was."""

import re
from statistics import geometric_mean

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict, tally
from iorig.model.metric import Metric
from iorig.report.blocks import Answer, KeyFigure
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import arm_name, capitalised, count, gerund, listed, percent, quantity

_MOST_ARMS_NAMED = 3


def answer(findings: Findings) -> Answer:
    by_arms: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in findings.arm_verdicts:
        if verdict.ratio:
            by_arms.setdefault((verdict.arm, verdict.baseline), []).append(verdict)
    peaks = _peaks(findings)
    if not by_arms:
        sentence = _uncompared(peaks, findings)
    elif len(by_arms) > _MOST_ARMS_NAMED:
        sentence = _many_arms(by_arms, findings)
    else:
        clauses = (
            _clause(arm_name(arm, own[0].caveats), arm_name(baseline, own[0].caveats), own)
            for (arm, baseline), own in by_arms.items()
        )
        sentence = re.sub("^the ", "The ", "; ".join(clauses))
    return Answer(sentence=sentence, key_figures=peaks)


def _uncompared(peaks: list[KeyFigure], findings: Findings) -> str:
    clauses = [f"the {peak.label} reached {peak.value}" for peak in peaks]
    reached = capitalised(" and ".join(clauses) or "nothing was measured")
    points = [point for point in findings.results.plan.points if len(point.configurations) > 1]
    if not points:
        return reached
    absent = [p.baseline for p in points if all(c.arm != p.baseline for c in p.configurations)]
    if len(absent) == len(points):
        baselines = listed(dict.fromkeys(absent))
        return f"{reached}. The baseline, {baselines}, was not run, so no arm is judged"
    return f"No comparison, as no point has valid times for its baseline and another arm. {reached}"


def _mean_ratio(verdicts: list[Verdict]) -> float:
    return geometric_mean(verdict.ratio for verdict in verdicts if verdict.ratio)


def _clause(arm: str, baseline: str, verdicts: list[Verdict]) -> str:
    comparisons = count(len(verdicts), "comparison")
    if all(verdict.low is None for verdict in verdicts):
        why = "too few rounds for an interval" if verdicts[0].paired else "unpaired, no interval"
        mean = percent(_mean_ratio(verdicts))
        return f"{arm} takes {mean} time against {baseline}, on average over {comparisons} ({why})"
    counts = tally(verdicts)
    found = {
        "slower than": counts.slower,
        "faster than": counts.faster,
        "equivalent to": counts.equivalent,
    }
    parts = [(relation, n) for relation, n in found.items() if n]
    if not parts:
        return f"{arm} cannot be told apart from {baseline} in {comparisons}"
    (relation, n), *others = parts
    rest = [f"{each.split()[0]} in {m}" for each, m in others]
    return listed([f"{arm} is {relation} {baseline} in {n} of {comparisons}", *rest])


def _many_arms(by_arms: dict[tuple[str, str], list[Verdict]], findings: Findings) -> str:
    """Each access apart, or a gain in reading would hide a loss in writing."""
    spans = []
    for access in findings.accesses:
        ranked = sorted(
            (_mean_ratio(own), arm)
            for (arm, _), verdicts in by_arms.items()
            if (own := [each for each in verdicts if each.access == access])
        )
        if ranked:
            quickest, slowest = (
                f"{percent(ratio)} ({arm_name(arm, findings.caveats)})"
                for ratio, arm in (ranked[0], ranked[-1])
            )
            spans.append(f"from {quickest} to {slowest} time for {gerund(access)}")
    baselines = listed(dict.fromkeys(baseline for _, baseline in by_arms))
    doubt = _doubt([each for verdicts in by_arms.values() for each in verdicts])
    return (
        f"Against {baselines}, {len(by_arms)} arms take {listed(spans)}, "
        f"on average over their points{doubt}"
    )


def _doubt(verdicts: list[Verdict]) -> str:
    """Averages must not pass for a ranking where no interval supports one."""
    if all(verdict.low is None for verdict in verdicts):
        return " (too few rounds for an interval)" if verdicts[0].paired else " (unpaired)"
    counts = tally(verdicts)
    return "" if counts.slower or counts.faster else ", but none is shown to differ"


def _peaks(findings: Findings) -> list[KeyFigure]:
    names = naming_parameters(cell.point for cell in findings.cells)
    groups: dict[tuple[str, Metric], list[Cell]] = {}
    for cell in findings.measured_cells:
        groups.setdefault((cell.access, cell.metric.shown), []).append(cell)
    peaks = []
    for access, metric in sorted(groups, key=lambda key: findings.accesses.index(key[0])):
        best = min(groups[access, metric], key=lambda cell: metric.cost(cell.median or 1))
        where = [arm_name(best.arm, best.caveats), point_name(best.point, names)]
        value = quantity(best.median, metric.unit)
        peaks.append(KeyFigure(f"best {access}", value, ", ".join(filter(None, where))))
    return peaks
