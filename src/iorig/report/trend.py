"""A trend as a page, in a few lines, and for a script."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec.structs import asdict
from rich.text import Text

from iorig.analysis import shifts
from iorig.analysis.trend import Change, Dip, Finding, Trend
from iorig.analysis.verdicts import Tally
from iorig.report.blocks import Answer, Badge, Block, Page, Section, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.terminal import answer_lines, trust_lines
from iorig.report.trend_figure import time_figure
from iorig.report.wording import (
    WHAT_SLOWER_MEANS,
    count,
    difference,
    listed,
    number,
    quantity,
    short_arm_name,
    titled,
)

_MOST_LISTED = 12
_MOST_DIPS_SHOWN = 50
_LONGEST_VALUE_LISTED = 120
_NOTHING_DIFFERS = "Nothing that was recorded differs. The load on the storage is not recorded."
_STATES = {
    "ongoing": "ongoing",
    "recovered": "ended",
    "accepted": "accepted",
    "baseline": "the new baseline",
    "retired": "no longer measured",
}
_METHOD = (
    "A series is one operation of one arm at one point, and its figure in a run is the median of "
    f"the valid launches. Its baseline is the median of its first runs, from {shifts.FEWEST_RUNS} "
    f"up to {shifts.MOST_RUNS}. Its limit lies {shifts.DEVIATIONS:g} robust standard deviations "
    f"from there, and at least {shifts.LEAST_CHANGE:.0%}. A lasting change is {shifts.IN_A_ROW} "
    f"runs in a row whose median is past the limit, and each at least {shifts.EACH_SHARE:.0%} of "
    "the way to it. Any other run that is worse than the limit is a dip."
)
_Namer = Callable[[Finding], str]


def trend_page(trend: Trend) -> Page:
    name, runs = _namer(trend), trend.runs
    figure = time_figure(trend, name)
    skipped = [[each.run, each.reason] for each in trend.skipped]
    sections = [
        Section("Lasting changes", _change_tables(trend, name)),
        Section("What differs where a change begins", list(_difference_blocks(trend))),
        Section("Each series over time", [figure] if figure.charts else [], trend.caveats),
        Section("Dips", _dip_tables(trend, name)),
        Section(
            "Skipped runs",
            [Table(headings=["Run", "Why"], rows=skipped, prose=True)] * bool(skipped),
        ),
    ]
    return Page(
        title="Has anything changed for the worse?",
        subtitle=f"{trend.recipe}, {count(len(runs), 'run')} from {_day(runs[0].time)} to "
        f"{_day(runs[-1].time)}, {len(trend.histories):,} series",
        answer=Answer(sentence=_sentence(trend, name)),
        caveats=trend.caveats,
        caveat_meanings=runs[-1].caveat_meanings,
        tally=Tally.of([]),
        remarks=list(_remarks(trend, name)),
        problems=list(_problems(trend, name)),
        flags=sorted(runs[-1].flags),
        sections=[each for each in sections if each.blocks],
        method=_METHOD,
    )


def trend_lines(page: Page, trend: Trend, file: Path | None) -> list[Text]:
    lines, name = list(answer_lines(page)), _namer(trend)
    worst = sorted((each for each in trend.changes if each.alerts), key=lambda each: -each.ratio)
    for each in worst[:_MOST_LISTED]:
        since = f" since {_day(each.time)} ({count(each.runs, 'run')}): {_from_to(each)}"
        lines.append(Text.assemble(f"  {name(each)}: ", (difference(each.ratio), "red"), since))
    if more := worst[_MOST_LISTED:]:
        lines.append(Text(f"  and {len(more):,} more on the page", "dim"))
    for each in _beginnings(worst[:_MOST_LISTED]):
        lines += _difference_lines(each)
    return [*lines, *trust_lines(page), *[Text(f"Page: {file}")] * bool(file)]


def trend_document(page: Page, trend: Trend, file: Path | None) -> dict[str, object]:
    return {
        "report": str(file) if file else None,
        "answer": {"sentence": titled(f"{page.answer.sentence}.", page.caveats)},
        "caveats": page.caveats,
        "recipe": trend.recipe,
        "runs": [each.run for each in trend.runs],
        "skipped": trend.skipped,
        "series": [
            {
                **asdict(each.finding),
                "judged": bool(each.course.baselines[-1]),
                "values": {run.run: run.figures[each.key].value for run in each.runs},
            }
            for each in trend.histories
        ],
        "changes": trend.changes,
        "dips": trend.dips,
        "missing": trend.missing,
    }


def _namer(trend: Trend) -> _Namer:
    series = [each.finding for each in trend.histories]
    names, caveats = naming_parameters(each.point for each in series), trend.caveats
    arms = {each.arm for each in series}

    def name(each: Finding) -> str:
        arm = short_arm_name(each.arm, caveats)
        what = each.access if arms == {arm} else f"{arm} {each.access}"
        return ", ".join(filter(None, [what, point_name(each.point, names)]))

    return name


def _day(time: datetime) -> str:
    return time.date().isoformat()


def _from_to(each: Dip) -> str:
    return f"from {number(each.baseline)} to {quantity(each.value, each.unit)}"


def _sentence(trend: Trend, name: _Namer) -> str:
    latest, worse = trend.runs[-1], [each for each in trend.changes if each.alerts]
    if not latest.figures:
        return f"The latest run, {Path(latest.run).name}, has no valid measurement"
    if worse:
        worst = max(worse, key=lambda each: each.ratio)
        what = f"{difference(worst.ratio)} since {_day(worst.time)} ({name(worst)})"
        extent = f" in {len(worse):,} series: at worst" if len(worse) > 1 else ":"
        return f"A lasting change for the worse{extent} {what}"
    if trend.missing:
        return f"The latest run has no valid measurement of {len(trend.missing):,} series"
    if trend.is_stalled:
        return f"The last {trend.unfinished_since:,} runs are unfinished or unreadable"
    if not trend.judged:
        earlier = max(len(each.runs) for each in trend.current) - 1
        return (
            f"iorig cannot judge yet: that takes {shifts.FEWEST_RUNS} earlier runs, and it has "
            f"{earlier}"
        )
    return "The latest runs show no lasting change for the worse"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return "; ".join(names[:_MOST_LISTED]) + f"; and {more:,} more" * (more > 0)


def _remarks(trend: Trend, name: _Namer) -> Iterator[str]:
    if mending := [name(each.finding) for each in trend.current if each.is_mending]:
        yield (
            f"The latest run is back to normal, and {shifts.IN_A_ROW} such runs in a row end the "
            f"change: {_some(mending)}."
        )
    if any(each.alerts for each in trend.changes):
        yield "To take the present level for normal, give this command once with --accept."
    if dips := [each for each in trend.dips if each.run == trend.runs[-1].run]:
        where = _some([f"{name(each)} ({difference(each.ratio)})" for each in dips])
        yield f"The latest run dips, which is not yet a lasting change: {where}."
    others = {
        "change for the worse": sum(c.direction == "worse" and not c.alerts for c in trend.changes),
        "change for the better": sum(each.direction == "better" for each in trend.changes),
    }
    past = [
        f"{n:,} {'earlier ' * ('worse' in what)}{what.replace('change', 'changes', n > 1)}"
        for what, n in others.items()
        if n
    ] + [f"dips in {count(len({each.run for each in trend.dips}), 'run')}"] * bool(trend.dips)
    if past:
        yield f"The page shows {listed(past)}."
    if trend.judged and (young := len(trend.current) - len(trend.judged)):
        yield f"Not yet judged, for want of {shifts.FEWEST_RUNS} earlier runs: {young:,} series."


def _problems(trend: Trend, name: _Namer) -> Iterator[str]:
    latest = trend.runs[-1]
    if latest.figures and trend.missing:
        yield f"No valid measurement in {latest.run}: {_some(list(map(name, trend.missing)))}."
    if trend.missing or not latest.figures:
        yield (
            f"A launch failed: {latest.failure}"
            if latest.failure
            else f"`iorig report {latest.run}` shows which flags keep its launches out."
        )
    if trend.unfinished_since:
        yield f"This leaves out {count(trend.unfinished_since, 'run')} after {latest.run}."
    for each in trend.skipped[:_MOST_LISTED]:
        yield f"Skipped {each.run}: {each.reason}"
    if more := trend.skipped[_MOST_LISTED:]:
        yield f"The page lists {len(more):,} more that were skipped."


def _by_urgency(trend: Trend) -> list[Change]:
    return sorted(trend.changes, key=lambda each: (each.alerts, each.time), reverse=True)


def _beginnings(changes: Sequence[Change]) -> list[Change]:
    """One change for each pair of runs."""
    return list({(each.previous_run, each.run): each for each in changes}.values())


def _difference_lines(change: Change) -> Iterator[Text]:
    pair = f"from {change.previous_run} to {change.run}"
    if not change.differences:
        yield Text(f"Nothing recorded differs {pair}.", "bold")
        return
    yield Text(f"What differs {pair}:", "bold")
    for each in change.differences[:_MOST_LISTED]:
        values = [each.first or "(none)", each.second or "(none)"]
        brief = max(map(len, values)) <= _LONGEST_VALUE_LISTED
        yield Text(f"  {each.name}: {' -> '.join(values) if brief else 'see the page'}")
    if rest := change.differences[_MOST_LISTED:]:
        yield Text(f"  and, on the page: {', '.join(each.name for each in rest)}")


def _difference_blocks(trend: Trend) -> Iterator[Block]:
    for change in _beginnings(_by_urgency(trend)):
        caption = f"{_day(change.time)}, from {change.previous_run} to {change.run}."
        rows = [[x.name, x.first or "(none)", x.second or "(none)"] for x in change.differences]
        table = Table(headings=["What", "Before", "After"], rows=rows, caption=caption, prose=True)
        yield table if rows else f"{caption} {_NOTHING_DIFFERS}"


def _figures(each: Dip) -> list[str]:
    values = (quantity(value, each.unit) for value in (each.baseline, each.value))
    return [*values, difference(each.ratio)]


def _change_tables(trend: Trend, name: _Namer) -> list[Block]:
    numeric = ["Baseline", "Median in the change", "Difference", "Runs"]
    rows: list[list[str | Badge]] = [
        [
            name(each),
            _day(each.time),
            *_figures(each),
            f"{each.runs:,}",
            Badge(_STATES[each.state], _style(each)),
        ]
        for each in _by_urgency(trend)
    ]
    caption = f"The lasting changes, with the ongoing ones first. {WHAT_SLOWER_MEANS}"
    headings = ["Series", "From", *numeric, "State"]
    return [Table(headings=headings, rows=rows, numeric=numeric, caption=caption)] if rows else []


def _style(change: Change) -> str:
    if change.direction == "better":
        return "faster"
    return "slower" if change.alerts else "inconclusive"


def _dip_tables(trend: Trend, name: _Namer) -> list[Block]:
    by_run: dict[str, list[Dip]] = {}
    for each in reversed(trend.dips):
        by_run.setdefault(each.run, []).append(each)
    numeric = ["Series that dip", "Baseline", "In this run", "Difference"]
    rows = [
        [_day(worst.time), Path(run).name, name(worst), f"{len(own):,}", *_figures(worst)]
        for run, own in list(by_run.items())[:_MOST_DIPS_SHOWN]
        for worst in [max(own, key=lambda each: each.ratio)]
    ]
    caption = "The runs with a dip, the latest first, each with its deepest."
    if len(rows) < len(by_run):
        caption += f" These are {len(rows)} of {len(by_run):,}; --json lists every dip."
    headings = ["Date", "Run", "Deepest", *numeric]
    return [Table(headings=headings, rows=rows, numeric=numeric, caption=caption)] if rows else []
