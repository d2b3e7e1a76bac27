"""What changed from one run to another. The two were not paired in time."""

from collections.abc import Iterator, Sequence
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import Cell, Contrast, contrasts, gather_cells, log_cost
from iorig.analysis.differences import Difference, differences
from iorig.analysis.estimates import Estimate
from iorig.analysis.levels import Judgement, Ruling, gate_level, judge_family
from iorig.analysis.sequences import FEWEST_ROUNDS, UnpairedSequence
from iorig.analysis.unjudged import Unjudged, unjudged
from iorig.model.doubts import STAND_IN_SUFFIX
from iorig.model.measurement import Results
from iorig.model.metric import Metric
from iorig.model.plan import CONTROL_ARM
from iorig.system.units import parse_size

_Pairs = dict[tuple[str, str, str], Contrast]

_WIDEST_GATE = 5
"""In standard deviations. Noise passes it three times in 100,000 at four rounds, and less after."""


class Change(Struct, frozen=True, kw_only=True):
    """Its fields are the keys that `iorig compare --json` prints."""

    point: dict[str, str]
    access: str
    arm: str
    launches: tuple[int, int]
    bw_mib_s: tuple[float | None, float | None]
    metric: str
    unit: str
    values: tuple[float, float]
    """The metric's median over the launches of each run."""
    relative_to: str | None
    """The baseline that both runs paired this arm with. Each cost is then taken over its cost."""
    ratio: float
    """The second run's cost over the first's."""
    low: float | None
    high: float | None
    verdict: Judgement
    flags: tuple[str, ...]
    caveats: tuple[str, ...]

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.ratio, self.low, self.high)


class Check(Struct, frozen=True):
    change: Change
    relative_to: str | None
    ratio: Estimate
    """The intervals of all checks hold at once."""

    def slower_by_more_than(self, percent: float) -> bool:
        """Without an interval a gate must still decide, and goes by the ratio."""
        return (self.ratio.low or self.ratio.value) > 1 + percent / 100


class Unmatched(Struct, frozen=True, kw_only=True):
    point: dict[str, str]
    access: str
    arm: str
    only_in: str
    """`first` or `second`."""
    planned_in_both: bool
    """The other run should have measured it too."""


class Comparison(Struct, frozen=True, kw_only=True):
    margin_percent: float
    changes: list[Change]
    unmatched: list[Unmatched]
    differences: list[Difference]
    unjudged: dict[str, list[Unjudged]]
    """The arms of which no launch counts, in the `first` and in the `second` run."""
    points: dict[str, list[dict[str, str]]]
    """Of each run likewise."""
    by_rate: bool
    """Some launches were limited by time."""
    mixed_stand_in: str
    """What one run had a stand-in for, where the other had the real thing. Empty if nothing."""
    metrics: dict[str, Metric]
    """Those of the changes, by name."""
    caveat_meanings: dict[str, str]
    checks: list[Check]
    """What a gate looks at: each configuration by itself, and each arm against its baseline."""

    @property
    def lost(self) -> list[Unmatched]:
        """What the first run measured, and the second tried to and did not."""
        return [each for each in self.unmatched if each.only_in == "first" and each.planned_in_both]


def compare(first: Results, second: Results, margin_percent: float) -> Comparison:
    runs = {"first": first, "second": second}
    cells = {side: gather_cells(run) for side, run in runs.items()}
    before, after = (
        [cell for cell in own if cell.figures and cell.arm != CONTROL_ARM] for own in cells.values()
    )
    names = sorted(_point_names(first) & _point_names(second))
    candidates: dict[object, list[Cell]] = {}
    for cell in before:
        candidates.setdefault((_place(cell.point, cell.arm, names), cell.access), []).append(cell)
    matches = [
        match
        for new in after
        for old in candidates.get((_place(new.point, new.arm, names), new.access), [])
        if _same_shape(old, new) and old.values((match := Contrast(new, old)).unpaired_metric)
        if new.values(match.unpaired_metric)
    ]
    pairs = [
        {each.arm.key: each for each in contrasts(own) if not run.manifest.imported_from}
        for own, run in ((before, first), (after, second))
    ]
    direct = list(map(_direct_shift, matches))
    relative = [_relative_shift(each, *pairs) for each in matches]
    judged = [own or other for own, other in zip(relative, direct, strict=True)]
    changes = [
        _change(match, ruling, relative=own is not None)
        for match, own, ruling in zip(
            matches, relative, judge_family(judged, margin_percent), strict=True
        )
    ]
    level = gate_level(len(direct) + sum(map(bool, relative)))
    checks = [
        Check(change, relative_to, gate_ratio(shift, level))
        for change, alone, against in zip(changes, direct, relative, strict=True)
        for shift, relative_to in ((alone, None), (against, change.relative_to))
        if shift
    ]
    one_sided = (name for m in matches for name in set(m.arm.caveats) ^ set(m.baseline.caveats))
    stand_in = next((name for name in one_sided if name.endswith(STAND_IN_SUFFIX)), "")
    return Comparison(
        margin_percent=margin_percent,
        changes=changes,
        checks=checks,
        unmatched=[
            *_unmatched(before, [each.baseline for each in matches], "first", second, names),
            *_unmatched(after, [each.arm for each in matches], "second", first, names),
        ],
        differences=differences(first, second),
        unjudged={
            side: [replace(each, is_baseline=False) for each in unjudged(run, cells[side])]
            for side, run in runs.items()
        },
        points={
            side: [point.values for point in run.plan.points if not point.skipped]
            for side, run in runs.items()
        },
        by_rate=any(each.by_rate for each in matches),
        mixed_stand_in=stand_in.removesuffix(STAND_IN_SUFFIX),
        metrics={each.unpaired_metric.name: each.unpaired_metric for each in matches},
        caveat_meanings=first.caveats | second.caveats,
    )


def _point_names(results: Results) -> set[str]:
    return {name for point in results.plan.points for name in point.values}


def _place(point: dict[str, str], arm: str, names: Sequence[str]) -> object:
    """The same for `1m` and `1024k`."""
    values = (point.get(name, "") for name in names)
    return arm, tuple(parse_size(value) or value for value in values)


def _same_shape(old: Cell, new: Cell) -> bool:
    """Points named by different parameters must at least agree on tasks and transfer size."""
    return old.point.keys() == new.point.keys() or (
        (old.sample.tasks, old.sample.transfer_bytes)
        == (new.sample.tasks, new.sample.transfer_bytes)
    )


def _direct_shift(match: Contrast) -> UnpairedSequence:
    metric = match.unpaired_metric
    before, after = (
        [log_cost(metric, value) for value in cell.values(metric).values()]
        for cell in (match.baseline, match.arm)
    )
    return UnpairedSequence(before, after)


def _relative_shift(match: Contrast, first: _Pairs, second: _Pairs) -> UnpairedSequence | None:
    """A busier day slows an arm and its baseline alike, and so drops out of their ratio."""
    old, new = first.get(match.baseline.key), second.get(match.arm.key)
    if not (old and new and old.baseline.arm == new.baseline.arm):
        return None
    before, after = (list(own.log_ratios_of(match.unpaired_metric).values()) for own in (old, new))
    return UnpairedSequence(before, after) if before and after else None


def gate_ratio(shift: UnpairedSequence, level: float) -> Estimate:
    """Among many checks a sequence's first intervals are vast, and would let a doubling pass."""
    if shift.count < FEWEST_ROUNDS:
        return Estimate(shift.centre).exp()
    (low, high), reach = shift.bounds(level), _WIDEST_GATE * shift.deviation
    low, high = sorted((max(low, shift.mean - reach), min(high, shift.mean + reach)))
    return Estimate(min(max(shift.centre, low), high), low, high).exp()


def _change(match: Contrast, ruling: Ruling, *, relative: bool) -> Change:
    """By the metric that the second run judges."""
    old, new, metric = match.baseline, match.arm, match.unpaired_metric
    before, after = (list(cell.values(metric).values()) for cell in (old, new))
    ratio = ruling.ratio
    assert ratio is not None
    return Change(
        point=old.point | new.point,
        access=new.access,
        arm=new.arm,
        launches=(len(before), len(after)),
        relative_to=new.baseline if relative else None,
        bw_mib_s=(_bandwidth(old), _bandwidth(new)),
        metric=metric.name,
        unit=metric.unit,
        values=(median(before), median(after)),
        ratio=ratio.value,
        low=ratio.low,
        high=ratio.high,
        verdict=ruling.verdict,
        flags=tuple(sorted({*old.flags, *new.flags})),
        caveats=merge_caveats([old.caveats, new.caveats]),
    )


def _bandwidth(cell: Cell) -> float | None:
    return median(rates.values()) if (rates := cell.values(Metric("bw_mib_s"))) else None


def _unmatched(
    cells: list[Cell], matched: list[Cell], side: str, other: Results, names: Sequence[str]
) -> Iterator[Unmatched]:
    done = {cell.key for cell in matched}
    planned = {
        _place(point.values, configuration.arm, names)
        for point in other.plan.points
        if not (point.skipped or other.manifest.imported_from)
        for configuration in point.configurations
    }
    for cell in cells:
        if cell.key not in done:
            yield Unmatched(
                point=cell.point,
                access=cell.access,
                arm=cell.arm,
                only_in=side,
                planned_in_both=_place(cell.point, cell.arm, names) in planned,
            )
