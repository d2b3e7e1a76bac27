"""The answer for any recipe: how the arms compare or, with one arm, how fast it was."""

import re
from statistics import geometric_mean

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict, tally
from iorig.model.metric import Metric
from iorig.model.program import WHOLE_RUN
from iorig.report.blocks import Answer, KeyFigure
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import (
    arm_name,
    by_metric,
    capitalised,
    count,
    difference,
    gerund,
    interval_remark,
    listed,
    quantity,
    short_arm_name,
)

_MOST_ARMS_NAMED = 3
_MOST_ARMS_LISTED = 8
_MOST_PEAKS_NAMED = 2


def answer(findings: Findings) -> Answer:
    by_arms: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in findings.arm_verdicts:
        if verdict.ratio:
            by_arms.setdefault((verdict.arm, verdict.baseline), []).append(verdict)
    peaks = _peaks(findings)
    stated: list[Verdict] = []
    if not by_arms:
        sentence = _uncompared(peaks, findings)
    elif len(by_arms) > _MOST_ARMS_NAMED:
        sentence = _many_arms(by_arms, findings)
    else:
        clauses = (
            _clause(arm_name(arm, own[0].caveats), arm_name(baseline, own[0].caveats), own)
            for (arm, baseline), own in by_arms.items()
        )
        sentence = "; ".join(clauses)
        stated = [own[0] for own in by_arms.values() if len(own) == 1]
    opening = by_metric(findings.metrics) if by_arms else ""
    return Answer(
        # An arm's own name keeps its letter case.
        sentence=re.sub("^(the|against) ", lambda word: capitalised(word[0]), opening + sentence),
        key_figures=_each_arm(findings) or [_peak_figure(cell, findings) for cell in peaks],
        withheld=stated,
    )


def _uncompared(peaks: list[Cell], findings: Findings) -> str:
    reached = capitalised(_reached(peaks, findings))
    points = [point for point in findings.results.plan.points if len(point.configurations) > 1]
    if not points:
        return reached
    absent = [p.baseline for p in points if all(c.arm != p.baseline for c in p.configurations)]
    if len(absent) == len(points):
        baselines = listed(dict.fromkeys(absent))
        return f"{reached}. The baseline, {baselines}, was not run, so no arm is judged"
    return (
        f"No comparison, as no point has valid launches of its baseline and another arm. {reached}"
    )


def _reached(peaks: list[Cell], findings: Findings) -> str:
    """Of many operations it names a few, since the key figures list them all."""
    if len(peaks) <= _MOST_PEAKS_NAMED:
        clauses = (_peak_clause(cell, alone=len(findings.cells) == 1) for cell in peaks)
        return " and ".join(clauses) or "nothing was measured"
    # `create` comes before `dir-create`, and the storage's figures before a cache's.
    ranked = sorted(peaks, key=lambda cell: ("cached" in cell.flags, "-" in cell.access))
    named = listed(f"{cell.access} reached {_median(cell)}" for cell in ranked[:_MOST_PEAKS_NAMED])
    at_best = " at best" * (len(findings.measured_cells) > len(peaks))
    return f"of {count(len(peaks), 'operation')}, {named}{at_best}"


def _mean_ratio(verdicts: list[Verdict]) -> float:
    return geometric_mean(verdict.ratio for verdict in verdicts if verdict.ratio)


def _clause(arm: str, baseline: str, verdicts: list[Verdict]) -> str:
    comparisons = count(len(verdicts), "comparison")
    if all(verdict.low is None for verdict in verdicts):
        why = "too few rounds for an interval" if verdicts[0].paired else "unpaired, no interval"
        mean = difference(_mean_ratio(verdicts))
        over = f", on average over {comparisons}" * (len(verdicts) > 1)
        return f"{arm} is {mean} than {baseline}{over} ({why})"
    if len(verdicts) == 1 and (ratio := verdicts[0].estimate):
        relations = {"equivalent": "is equivalent to", "inconclusive": "cannot be told apart from"}
        relation = relations.get(verdicts[0].verdict, f"is {difference(ratio.value)} than")
        return f"{arm} {relation} {baseline} ({interval_remark(ratio)})"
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
                f"{difference(ratio)} ({arm_name(arm, findings.caveats)})"
                for ratio, arm in (ranked[0], ranked[-1])
            )
            spans.append(f"from {quickest} to {slowest}{_for(access)}")
    baselines = listed(dict.fromkeys(baseline for _, baseline in by_arms))
    doubt = _doubt([each for verdicts in by_arms.values() for each in verdicts])
    return (
        f"against {baselines}, {len(by_arms)} arms range {listed(spans)}, "
        f"on average over their points{doubt}"
    )


def _doubt(verdicts: list[Verdict]) -> str:
    """Averages must not pass for a ranking where no interval supports one."""
    if all(verdict.low is None for verdict in verdicts):
        return " (too few rounds for an interval)" if verdicts[0].paired else " (unpaired)"
    counts = tally(verdicts)
    return "" if counts.slower or counts.faster else ", but none is shown to differ"


def _peaks(findings: Findings) -> list[Cell]:
    """The best cell of each operation and metric."""
    groups: dict[tuple[str, Metric], list[Cell]] = {}
    for cell in findings.measured_cells:
        groups.setdefault((cell.access, cell.metric.shown), []).append(cell)
    return [
        min(groups[access, metric], key=lambda cell: cell.metric.shown.cost(cell.median or 1))
        for access, metric in sorted(groups, key=lambda key: findings.accesses.index(key[0]))
    ]


def _median(cell: Cell) -> str:
    return quantity(cell.median, cell.metric.shown.unit)


def _peak_clause(cell: Cell, *, alone: bool) -> str:
    if cell.metric.shown_as_rate:
        return f"the best {cell.access} reached {_median(cell)}"
    if alone:
        return f"the median {cell.metric.label} is {_median(cell)}"
    return f"the best {cell.metric.label}{_for(cell.access)} is {_median(cell)}"


def _for(operation: str) -> str:
    return "" if operation == WHOLE_RUN else f" for {gerund(operation)}"


def _peak_figure(cell: Cell, findings: Findings) -> KeyFigure:
    names = naming_parameters(each.point for each in findings.cells)
    where = [arm_name(cell.arm, cell.caveats), point_name(cell.point, names)]
    where += ["cached"] * ("cached" in cell.flags)
    what = cell.metric.label if cell.access == WHOLE_RUN else cell.access
    return KeyFigure(f"best {what}", _median(cell), ", ".join(filter(None, where)))


def _each_arm(findings: Findings) -> list[KeyFigure]:
    """Where a few arms did one thing at one point, all their figures fit."""
    cells = findings.measured_cells
    if len({cell.key[:2] for cell in cells}) > 1 or len(cells) > _MOST_ARMS_LISTED:
        return []
    return [
        KeyFigure(
            short_arm_name(cell.arm, cell.caveats),
            _median(cell),
            f"median of {count(len(cell.figures), 'launch')}",
        )
        for cell in cells
    ]
