"""Two runs side by side, as a page and in a few lines."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.changes import Change, Comparison
from iorig.analysis.levels import gate_level
from iorig.analysis.sequences import first_interval_round
from iorig.analysis.verdicts import Tally
from iorig.report.blocks import Answer, Badge, Page, RatioRow, Section, Table
from iorig.report.figures import PlacedRatio, ratio_figure, ratio_label
from iorig.report.points import naming_parameters, point_name, point_order, value_name
from iorig.report.terminal import JUDGEMENT_COLOURS, answer_lines, trust_lines
from iorig.report.unjudged import (
    explanations,
    no_verdict_note,
    no_verdict_table,
    noted,
    noted_answer,
)
from iorig.report.wording import (
    BY_RATE,
    WHAT_SLOWER_MEANS,
    capitalised,
    change,
    count,
    difference,
    figure_entry,
    heading,
    interval,
    listed,
    metric_title,
    only,
    short_arm_name,
    span,
    tally_sentence,
)

_NOT_PAIRED = (
    "The two runs were not paired in time, so a busier machine looks like a change in {what}."
)
_RELATIVE = "An arm is taken relative to the baseline of its own run, where both runs have it. "
_MOST_ARMS_NAMED = 3
_MOST_CHANGES_LISTED = 24
_MOST_DIFFERENCES_LISTED = 12
_LONGEST_VALUE_LISTED = 120


def comparison_page(
    comparison: Comparison, first: Path, second: Path, joint: Answer | None = None
) -> Page:
    """Only with a `joint` answer may the runs have no configuration in common."""
    changes = comparison.changes
    tally = Tally.of([(each.verdict, each.estimate) for each in changes])
    answer = joint or Answer(
        sentence=capitalised(_opening(comparison) + _sentence(changes, comparison.margin_percent))
    )
    caveats = merge_caveats([*(c.caveats for c in changes), *(s.caveats for s in answer.sections)])
    remarks = [tally_sentence(tally, comparison.margin_percent)] * bool(changes)
    remarks += _remarks_on_drift(changes)
    if rough := sum(each.low is None for each in changes):
        needed = first_interval_round(gate_level(len(changes)), paired=False)
        remarks.append(
            f"No interval for {rough:,}: that takes up to {needed} launches on each side."
        )
    remarks += [BY_RATE] * comparison.by_rate
    note = _no_verdict_note(comparison, caveats)
    answer = noted_answer(answer, note)
    table = Section("Every configuration", [_table(comparison)] if changes else [], caveats)
    sections = [
        _no_verdict_section(comparison, caveats),
        *answer.sections,
        _difference_section(comparison),
        *(noted(each, note) for each in (_figure_section(comparison, caveats), table)),
    ]
    return Page(
        title="What changed from the first run to the second?",
        subtitle=f"first: {first}, second: {second}",
        answer=answer,
        caveats=caveats,
        caveat_meanings=comparison.caveat_meanings,
        tally=tally,
        remarks=remarks,
        problems=list(_problems(comparison)) if changes else [],
        flags=sorted({flag for each in changes for flag in each.flags}),
        sections=[section for section in sections if section.blocks],
    )


def comparison_lines(page: Page, comparison: Comparison) -> list[Text]:
    lines = list(answer_lines(page))
    names = naming_parameters(each.point for each in comparison.changes)
    # A study's own table already has every figure, but no verdict.
    changes = [each for each in comparison.changes if each.low or not page.answer.table]
    largest = sorted(
        changes,
        key=lambda each: (each.verdict not in JUDGEMENT_COLOURS, min(each.ratio, 1 / each.ratio)),
    )[:_MOST_CHANGES_LISTED]
    labels = [configuration_name(each, names, each.relative_to) for each in largest]
    for each, label in zip(largest, labels, strict=True):
        verdict = (f"{each.verdict:12}", JUDGEMENT_COLOURS.get(each.verdict, ""))
        padded = label.ljust(max(map(len, labels)))
        lines.append(Text.assemble(f"  {padded}  ", verdict, f"  {change(each.estimate)}"))
    lines += _rest(len(changes) - len(largest))
    lines += trust_lines(page)
    differences = comparison.differences
    lines.append(Text("What differs:" if differences else "Nothing recorded differs.", "bold"))
    for differing in differences[:_MOST_DIFFERENCES_LISTED]:
        values = [differing.first or "(none)", differing.second or "(none)"]
        brief = max(map(len, values)) <= _LONGEST_VALUE_LISTED
        lines.append(
            Text(f"  {differing.name}: {' -> '.join(values) if brief else 'see the page'}")
        )
    if rest := [each.name for each in differences[_MOST_DIFFERENCES_LISTED:]]:
        lines.append(Text(f"  and, on the page: {', '.join(rest)}"))
    return lines


def configuration_name(each: Change, names: list[str], relative_to: str | None) -> str:
    arm = f"{short_arm_name(each.arm, each.caveats)} {each.access}{_against(each, relative_to)}"
    return ", ".join(filter(None, [arm, point_name(each.point, names)]))


def _against(each: Change, baseline: str | None) -> str:
    return f" relative to {short_arm_name(baseline, each.caveats)}" if baseline else ""


def _rest(more: int) -> list[Text]:
    return [Text(f"  and {more:,} more on the page", "dim")] if more > 0 else []


def _opening(comparison: Comparison) -> str:
    labels = [each.label for each in comparison.metrics.values()]
    return "" if labels == ["bandwidth"] else f"by {listed(labels)}, "


def _sentence(changes: list[Change], margin_percent: float) -> str:
    relative = [each for each in changes if each.relative_to]
    direct = [each for each in changes if not each.relative_to]
    clauses = []
    if relative:
        baselines = listed(dict.fromkeys(each.relative_to or "" for each in relative))
        clauses.append(f"relative to {baselines} in each run, {_clause(relative, margin_percent)}")
    if direct:
        arms = f" for {_some_arms(direct)}" * bool(relative)
        clauses.append(f"comparing two occasions{arms}, {_clause(direct, margin_percent)}")
    return "; ".join(clauses)


def _some_arms(changes: list[Change]) -> str:
    arms = dict.fromkeys(short_arm_name(each.arm, each.caveats) for each in changes)
    return listed(arms) if len(arms) <= _MOST_ARMS_NAMED else count(len(arms), "arm")


def _remarks_on_drift(changes: list[Change]) -> list[str]:
    direct = [each for each in changes if not each.relative_to]
    if len(direct) == len(changes):
        return [_NOT_PAIRED.format(what="any figure")]
    return [_NOT_PAIRED.format(what=_some_arms(direct))] if direct else []


def _clause(changes: list[Change], margin_percent: float) -> str:
    tally = Tally.of([(each.verdict, each.estimate) for each in changes])
    comparisons = count(tally.total, "comparison")
    if all(each.low is None for each in changes):
        found = span([each.ratio for each in changes])
        return f"the second run is {found}, from too few launches for an interval"
    if tally.equivalent == tally.total:
        return f"the two runs are equivalent within ±{margin_percent:g}% in {comparisons}"
    counts = {"slower": tally.slower, "faster": tally.faster}
    if parts := [f"{name} in {n:,}" for name, n in counts.items() if n]:
        return f"the second run is {listed(parts)} of {comparisons}"
    return f"no change can be told from noise in {comparisons}"


def _problems(comparison: Comparison) -> Iterator[str]:
    if it := comparison.mixed_stand_in:
        yield (
            f"One run used the {it} stand-in and the other a real {it}: that is no change in {it}."
        )
    for side in ("first", "second"):
        if alone := [each.arm for each in comparison.unmatched if each.only_in == side]:
            what = f"{count(len(alone), 'measurement')} of {listed(dict.fromkeys(alone))}"
            yield f"Left out: {what} that only the {side} run has."
    yield from explanations([each for own in comparison.unjudged.values() for each in own])


def _no_verdict_note(comparison: Comparison, caveats: tuple[str, ...]) -> str:
    return ". ".join(
        f"The {side} run gives {no_verdict_note(own, comparison.points[side], caveats)}"
        for side, own in comparison.unjudged.items()
        if own
    )


def _no_verdict_section(comparison: Comparison, caveats: tuple[str, ...]) -> Section:
    tables = [
        table
        for side, own in comparison.unjudged.items()
        for table in no_verdict_table(own, comparison.points[side], caveats, f"In the {side} run.")
    ]
    return Section("Arms without a verdict", tables)


def _difference_section(comparison: Comparison) -> Section:
    rows = [
        [each.name, each.first or "(none)", each.second or "(none)"]
        for each in comparison.differences
    ]
    table = Table(headings=["What", "First", "Second"], rows=rows, prose=True)
    nothing = "Nothing that was recorded. The load on the machine, for one, is not recorded."
    return Section("What differs", [table if rows else nothing])


def _figure_section(comparison: Comparison, caveats: tuple[str, ...]) -> Section:
    ratios = [
        PlacedRatio(
            point=each.point,
            access=each.access,
            arm=each.arm,
            caveats=each.caveats,
            row=RatioRow("", each.estimate, each.verdict),
        )
        for each in comparison.changes
    ]
    caption = (
        "The Hodges-Lehmann ratio of the two runs, with its interval of 95% or more. "
        f"{_RELATIVE * any(each.relative_to for each in comparison.changes)}"
        f"The shaded band is the margin of ±{comparison.margin_percent:g}%."
    )
    x_label = ratio_label("the first run")
    figure = ratio_figure(ratios, caption, x_label, comparison.margin_percent)
    return Section("Change", [figure] if figure else [], caveats)


def _table(comparison: Comparison) -> Table:
    changes, metrics = comparison.changes, comparison.metrics
    names, common = naming_parameters(each.point for each in changes), only(metrics.values())
    numeric = [heading(common, "First"), heading(common, "Second")]
    numeric += ["Difference", "95% interval", "Launches"]
    ordered = sorted(changes, key=lambda each: point_order(each.point, names))
    return Table(
        caption=f"{metric_title(common) if common else 'Each figure'} is the median over launches. "
        f"{WHAT_SLOWER_MEANS} The difference comes from setting each launch against each of the "
        "other run, so it need not match the two medians.",
        headings=[*names, "Access", "Arm", *numeric, "Verdict", "Flags"],
        numeric=[*names, *numeric],
        rows=[
            [
                *(value_name(name, each.point.get(name, "")) for name in names),
                each.access,
                short_arm_name(each.arm, each.caveats) + _against(each, each.relative_to),
                *(figure_entry(value, metrics[each.metric], common) for value in each.values),
                difference(each.ratio),
                interval(each.estimate),
                "{:,} and {:,}".format(*each.launches),
                Badge(each.verdict, each.verdict),
                ", ".join(each.flags),
            ]
            for each in ordered
        ],
    )
