"""Runs of one recipe in order of time, and what changed in each of their series."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime
from statistics import median
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import gather_cells, log_cost
from iorig.analysis.differences import Difference
from iorig.analysis.shifts import IN_A_ROW, Course, Shift, follow
from iorig.model.measurement import Results
from iorig.model.metric import Metric
from iorig.model.plan import CONTROL_ARM, point_label


class Key(Struct, frozen=True):
    """What makes a series."""

    point: str
    access: str
    arm: str
    metric: str


class Figure(Struct, frozen=True):
    point: dict[str, str]
    metric: Metric
    value: float
    """The median over a run's valid launches."""


class Snapshot(Struct, frozen=True, kw_only=True):
    """What is kept of a run, as a year of them must fit in memory."""

    run: str
    time: datetime
    figures: dict[Key, Figure]
    gaps: frozenset[tuple[str, str, str]]
    """The point, access and arm of what it tried in vain. With no access, every one."""
    failure: str
    """Of its first launch that failed."""
    caveats: tuple[str, ...]
    caveat_meanings: dict[str, str]
    flags: frozenset[str]
    accepted: frozenset[Key]


class Skipped(Struct, frozen=True):
    run: str
    reason: str


class Finding(Struct, frozen=True, kw_only=True):
    """The fields of these records are the keys that `iorig trend --json` prints."""

    point: dict[str, str]
    access: str
    arm: str
    metric: str
    unit: str


class Dip(Finding, frozen=True, kw_only=True):
    run: str
    time: datetime
    baseline: float
    value: float
    ratio: float
    """Its cost over the baseline's."""


class Change(Dip, frozen=True, kw_only=True):
    """`run` is its first, and `value` the median of its runs."""

    direction: Literal["worse", "better"]
    state: Literal["ongoing", "recovered", "accepted", "baseline", "retired"]
    runs: int
    last_run: str
    previous_run: str
    differences: list[Difference]

    @property
    def alerts(self) -> bool:
        return self.direction == "worse" and self.state == "ongoing"


class History(Struct, frozen=True):
    """One series."""

    key: Key
    runs: list[Snapshot]
    """Those that have a figure for it."""
    course: Course

    @property
    def figures(self) -> list[Figure]:
        return [each.figures[self.key] for each in self.runs]

    @property
    def latest(self) -> Figure:
        return self.runs[-1].figures[self.key]

    def value_at(self, cost: float) -> float:
        return math.exp(cost if self.latest.metric.better == "lower" else -cost)

    @property
    def is_mending(self) -> bool:
        """It is in a change for the worse, but its latest run is near the baseline again."""
        last, baseline = self.course.shifts[-1:], self.course.baselines[-1]
        if not (last and baseline) or last[0].ending or last[0].sign < 0:
            return False
        return log_cost(self.latest.metric, self.latest.value) - baseline.level < baseline.reach / 2

    @property
    def finding(self) -> Finding:
        key, latest = self.key, self.latest
        return Finding(
            point=latest.point,
            access=key.access,
            arm=key.arm,
            metric=key.metric,
            unit=latest.metric.unit,
        )


class Trend(Struct, frozen=True, kw_only=True):
    recipe: str
    runs: list[Snapshot]
    skipped: list[Skipped]
    unfinished_since: int
    """The runs after the latest of `runs` that could not be used."""
    histories: list[History]
    changes: list[Change]
    dips: list[Dip]
    missing: list[Finding]
    """The series that the latest run should have measured, and did not."""

    @property
    def current(self) -> list[History]:
        return [each for each in self.histories if each.runs[-1] is self.runs[-1]]

    @property
    def judged(self) -> list[History]:
        return [each for each in self.current if each.course.baselines[-1]]

    @property
    def is_stalled(self) -> bool:
        return self.unfinished_since >= IN_A_ROW

    @property
    def alerts(self) -> bool:
        """A probe that has stopped measuring is no healthier than one that measures a drop."""
        is_blind = not self.runs[-1].figures or self.missing or self.is_stalled
        return bool(is_blind) or any(each.alerts for each in self.changes)

    @property
    def caveats(self) -> tuple[str, ...]:
        return merge_caveats({each.caveats for each in self.runs})


def snapshot(results: Results, run: str, time: datetime, accepted: frozenset[Key]) -> Snapshot:
    cells = [each for each in gather_cells(results) if each.arm != CONTROL_ARM]
    # The runs were not planned together, so a time is followed by its rate where it has one.
    figures = {
        Key(*cell.key, cell.metric.shown.name): Figure(cell.point, cell.metric.shown, value)
        for cell in cells
        if (value := cell.median)
    }
    launched = {
        (point.label, "", configuration.arm)
        for point in results.plan.points
        if not point.skipped
        for configuration in point.configurations
    }
    gaps = launched - {(key.point, "", key.arm) for key in figures}
    return Snapshot(
        run=run,
        time=time,
        figures=figures,
        gaps=frozenset(gaps | {cell.key for cell in cells if not cell.figures}),
        failure=results.failures[0].reason if results.failures else "",
        caveats=merge_caveats(cell.caveats for cell in cells),
        caveat_meanings=results.caveats,
        flags=frozenset(flag for cell in cells for flag in cell.flags),
        accepted=accepted,
    )


def key_of(finding: Finding) -> Key:
    return Key(point_label(finding.point), finding.access, finding.arm, finding.metric)


def find_trend(
    recipe: str,
    runs: list[Snapshot],
    differences: Callable[[str, str], list[Difference]],
    skipped: list[Skipped],
    unfinished_since: int = 0,
) -> Trend:
    """`runs` are in order of time, and `differences` takes two of their names."""
    keys = dict.fromkeys(key for each in reversed(runs) for key in each.figures)
    histories = [_history(key, [each for each in runs if key in each.figures]) for key in keys]
    missing = [each for each in histories if _is_gap(each.key, runs[-1])]
    changes = [
        _change(
            each,
            shift,
            differences,
            is_watched=each.runs[-1] is runs[-1] or _is_gap(each.key, runs[-1]),
        )
        for each in histories
        for shift in each.course.shifts
    ]
    return Trend(
        recipe=recipe,
        runs=runs,
        skipped=skipped,
        unfinished_since=unfinished_since,
        histories=histories,
        changes=sorted(changes, key=lambda each: each.time),
        dips=sorted((dip for each in histories for dip in _dips(each)), key=lambda dip: dip.time),
        missing=[each.finding for each in missing],
    )


def _is_gap(key: Key, run: Snapshot) -> bool:
    return any((key.point, access, key.arm) in run.gaps for access in ("", key.access))


def _history(key: Key, runs: list[Snapshot]) -> History:
    figures = (each.figures[key] for each in runs)
    costs = [log_cost(each.metric, each.value) for each in figures]
    accepted = {index for index, each in enumerate(runs) if key in each.accepted}
    return History(key, runs, follow(costs, accepted))


def _departure(history: History, first: int, last: int, level: float) -> Dip:
    runs, metric = history.runs[first : last + 1], history.latest.metric
    value = median(each.figures[history.key].value for each in runs)
    return Dip(
        **asdict(history.finding),
        run=runs[0].run,
        time=runs[0].time,
        baseline=history.value_at(level),
        value=value,
        ratio=math.exp(log_cost(metric, value) - level),
    )


def _dips(history: History) -> Iterator[Dip]:
    for index in history.course.dips:
        if baseline := history.course.baselines[index]:
            yield _departure(history, index, index, baseline.level)


def _change(
    history: History,
    shift: Shift,
    differences: Callable[[str, str], list[Difference]],
    *,
    is_watched: bool,
) -> Change:
    start = _departure(history, shift.first, shift.last, shift.baseline.level)
    previous = history.runs[shift.first - 1].run
    return Change(
        **asdict(start),
        direction="worse" if shift.sign > 0 else "better",
        state=shift.ending or ("ongoing" if is_watched else "retired"),
        runs=shift.last + 1 - shift.first,
        last_run=history.runs[shift.last].run,
        previous_run=previous,
        differences=differences(previous, start.run),
    )
