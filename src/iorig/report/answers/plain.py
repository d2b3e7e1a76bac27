"""The answer for any recipe: how the arms compare or, with one arm, how fast it was."""

import re
from statistics import geometric_mean

from iorig.analysis.cells import ACCESSES
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict, tally
from iorig.report.blocks import Answer, KeyFigure
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import arm_name, capitalised, count, listed, number, percent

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
    reached = capitalised(" and ".join(clauses) or "no bandwidth was measured")
    if all(len(point.configurations) < 2 for point in findings.results.plan.points):
        return reached
    return f"No comparison, as no point has valid times for two arms. {reached}"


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
    ranked = sorted((_mean_ratio(own), arm) for (arm, _), own in by_arms.items())
    quickest, slowest = (
        f"{percent(ratio)} ({arm_name(arm, findings.caveats)})"
        for ratio, arm in (ranked[0], ranked[-1])
    )
    baselines = listed(dict.fromkeys(baseline for _, baseline in by_arms))
    return (
        f"Against {baselines}, {len(by_arms)} arms take from {quickest} to {slowest} time, "
        f"on average over their points{'' if findings.paired else ' (unpaired)'}"
    )


def _peaks(findings: Findings) -> list[KeyFigure]:
    names = naming_parameters(cell.point for cell in findings.cells)
    peaks = []
    for access in ACCESSES:
        cells = [cell for cell in findings.cells if cell.access == access and cell.bandwidth]
        if best := max(cells, key=lambda cell: cell.bandwidth or 0, default=None):
            where = [arm_name(best.arm, best.caveats), point_name(best.point, names)]
            value = f"{number(best.bandwidth)} MiB/s"
            peaks.append(KeyFigure(f"best {access}", value, ", ".join(filter(None, where))))
    return peaks
