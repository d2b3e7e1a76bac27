"""Rows gathered into launches, the unit of every statistic, and launches into cells."""

import math
from collections.abc import Iterable, Sequence
from statistics import median

from msgspec import Struct

from iorig.analysis.caveats import caveats
from iorig.analysis.estimates import Estimate, median_estimate
from iorig.model.plan import point_label
from iorig.model.rows import Results, Row
from iorig.results.flags import UNPAIRED, is_valid
from iorig.system.units import MIB

ACCESSES = ("write", "read")

_ROUNDING = 0.005
"""IOR prints rates and times with two decimals or more."""
_NEARLY_ALL = 0.99


class Timing(Struct, frozen=True, kw_only=True, gc=False):
    """One access of one launch: the median of its repetitions."""

    total_s: float
    bw_mib_s: float | None
    xfer_s: float | None
    """For all the transfers that were asked for, even where a time limit allowed fewer."""
    open_close_s: float | None
    launch_s: float | None


class Cell(Struct, frozen=True, kw_only=True):
    """One arm at one point, writing or reading."""

    point: dict[str, str]
    access: str
    arm: str
    baseline: str
    """The arm that this point's others are judged against."""
    timings: dict[int, Timing]
    """By round. A launch that did the wrong work, or reported impossible times, has none."""
    untimed_mib_s: tuple[float, ...] = ()
    """Of the valid launches that state a bandwidth and no time, as many imported tables do."""
    time_limited: bool = False
    """A clock decided how much it moved, so its rate is judged and not its time."""
    printed_mib_s: float | None
    """The median of all its rows, whether or not they count."""
    best_mib_s: float | None
    """That of the fastest repetition that counts."""
    sample: Row
    """One of its rows, for what they share: API, tasks and sizes."""
    flags: tuple[str, ...]
    caveats: tuple[str, ...]

    @property
    def key(self) -> tuple[str, str, str]:
        return point_label(self.point), self.access, self.arm

    @property
    def bandwidths(self) -> list[float]:
        timed = (timing.bw_mib_s for timing in self.timings.values() if timing.bw_mib_s)
        return [*timed, *self.untimed_mib_s]

    @property
    def bandwidth(self) -> float | None:
        """The median over launches, in MiB/s. No other estimate of a bandwidth is ever shown."""
        return _median_known(self.bandwidths)

    @property
    def bandwidth_estimate(self) -> Estimate:
        """The same with its interval, for a cell that has bandwidths."""
        return median_estimate(self.bandwidths)

    @property
    def counts(self) -> bool:
        return bool(self.timings or self.untimed_mib_s)


class Contrast(Struct, frozen=True):
    """A cell beside the baseline's at the same point and access."""

    arm: Cell
    baseline: Cell

    @property
    def pairs(self) -> list[tuple[Timing, Timing]]:
        """The arm's and the baseline's launch, in each round where both count."""
        others = self.baseline.timings
        return [(own, others[n]) for n, own in self.arm.timings.items() if n in others]

    @property
    def by_rate(self) -> bool:
        return self.arm.time_limited or self.baseline.time_limited

    @property
    def log_ratios(self) -> dict[int, float]:
        """Of the arm's time over the baseline's, by round; of the time for a byte, if `by_rate`."""
        ratios = {}
        for number, own in self.arm.timings.items():
            if not (other := self.baseline.timings.get(number)):
                continue
            if self.by_rate and own.bw_mib_s and other.bw_mib_s:
                ratios[number] = math.log(other.bw_mib_s / own.bw_mib_s)
            elif not self.by_rate:
                ratios[number] = math.log(own.total_s / other.total_s)
        return ratios


def gather_cells(results: Results) -> list[Cell]:
    """Every cell that has rows, in the order of the plan."""
    groups: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for row in results.rows:
        # What an interrupted round left has the round number of its rerun, and must not taint it.
        if results.manifest.imported_from or UNPAIRED.code not in row.flags:
            by_arm = groups.setdefault((point_label(row.point), row.access), {})
            by_arm.setdefault(row.arm, []).append(row)
    return [
        _cell(rows, point.baseline, results)
        for point in results.plan.points
        for access in ACCESSES
        for arm in dict.fromkeys(configuration.arm for configuration in point.configurations)
        if (rows := groups.get((point.label, access), {}).get(arm))
    ]


def contrasts(cells: Sequence[Cell]) -> list[Contrast]:
    baselines = {cell.key[:2]: cell for cell in cells if cell.arm == cell.baseline}
    return [
        Contrast(cell, baselines[cell.key[:2]])
        for cell in cells
        if cell.arm != cell.baseline and cell.key[:2] in baselines
    ]


def _cell(rows: list[Row], baseline: str, results: Results) -> Cell:
    by_round: dict[int, list[Row]] = {}
    for row in rows:
        by_round.setdefault(row.round, []).append(row)
    return Cell(
        point=rows[0].point,
        access=rows[0].access,
        arm=rows[0].arm,
        baseline=baseline,
        timings={n: timing for n, launch in by_round.items() if (timing := _timing(launch))},
        untimed_mib_s=tuple(filter(None, map(_untimed_bandwidth, by_round.values()))),
        time_limited=any(_is_time_limited(row) for row in rows if is_valid(row)),
        printed_mib_s=_median_known(row.bw_mib_s for row in rows),
        best_mib_s=max((r.bw_mib_s for r in rows if r.bw_mib_s and is_valid(r)), default=None),
        sample=rows[0],
        flags=tuple(sorted({flag for row in rows for flag in row.flags})),
        caveats=caveats(rows, results.allocations),
    )


def _timing(repetitions: list[Row]) -> Timing | None:
    total_s = _median_known(row.total_s for row in repetitions)
    if not total_s or total_s < 0 or not all(map(is_valid, repetitions)):
        return None
    return Timing(
        total_s=total_s,
        bw_mib_s=_median_known(row.bw_mib_s for row in repetitions),
        xfer_s=_median_known(map(_seconds_for_all_transfers, repetitions)),
        open_close_s=_median_known(
            row.open_s + row.close_s
            for row in repetitions
            if row.open_s is not None and row.close_s is not None
        ),
        launch_s=repetitions[0].launch_s,
    )


def _share_moved(row: Row, slack: float = 0) -> float:
    """Of the bytes that were asked for; all of them where that is unknown."""
    if not (row.bw_mib_s and row.total_s and row.tasks and row.block_bytes and row.segments):
        return 1
    moved = (row.bw_mib_s + slack) * MIB * (row.total_s + slack)
    return moved / (row.tasks * row.block_bytes * row.segments)


def _is_time_limited(row: Row) -> bool:
    """A read has no limit of its own where it takes its amount from a write that had one."""
    return row.time_limit_s is not None or _share_moved(row, _ROUNDING) < _NEARLY_ALL


def _seconds_for_all_transfers(row: Row) -> float | None:
    return row.xfer_s / _share_moved(row) if row.xfer_s and _is_time_limited(row) else row.xfer_s


def _untimed_bandwidth(repetitions: list[Row]) -> float | None:
    if all(row.total_s is None and is_valid(row) for row in repetitions):
        return _median_known(row.bw_mib_s for row in repetitions)
    return None


def _median_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
