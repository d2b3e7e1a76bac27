"""Measurements gathered into launches, the unit of every statistic, and launches into cells."""

import math
from collections.abc import Callable, Sequence
from statistics import median

from msgspec import Struct

from iorig.analysis.caveats import caveats
from iorig.model.measurement import Measurement, Results, operations
from iorig.model.metric import Metric
from iorig.model.plan import Configuration, point_label
from iorig.results.flags import UNPAIRED

Quantity = Callable[[Measurement], float | None]


class Cell(Struct, frozen=True, kw_only=True):
    """One operation of one arm at one point."""

    point: dict[str, str]
    access: str
    arm: str
    baseline: str
    """The arm that this point's others are judged against."""
    configuration: Configuration
    measurements: list[Measurement]
    launches: dict[int, list[Measurement]]
    """By round, less those that did the wrong work or reported impossible times."""
    time_limited: bool
    """A clock decided how much it did, so its rate is judged and not its time."""
    flags: tuple[str, ...]
    caveats: tuple[str, ...]
    cache: dict[str | Quantity, dict[int, float]] = {}

    @property
    def key(self) -> tuple[str, str, str]:
        return point_label(self.point), self.access, self.arm

    @property
    def sample(self) -> Measurement:
        """For what its measurements share: API, tasks and sizes."""
        return self.measurements[0]

    @property
    def metric(self) -> Metric:
        return self.sample.metric

    def by_round(self, quantity: Quantity) -> dict[int, float]:
        """For each launch that has it, the median over the repetitions."""
        if quantity not in self.cache:
            self.cache[quantity] = self._medians(quantity)
        return self.cache[quantity]

    def _medians(self, quantity: Quantity) -> dict[int, float]:
        return {
            number: median(known)
            for number, launch in self.launches.items()
            if (known := [value for value in map(quantity, launch) if value is not None])
        }

    def values(self, metric: Metric) -> dict[int, float]:
        """By round. Only positive ones have a ratio, so only those count."""
        if metric.name not in self.cache:
            medians = self._medians(lambda each: each.values.get(metric.name))
            self.cache[metric.name] = {n: value for n, value in medians.items() if value > 0}
        return self.cache[metric.name]

    @property
    def figures(self) -> list[float]:
        """What tables and charts show of each launch, in the unit of `metric.shown`."""
        return list(self.values(self.metric.shown).values())

    @property
    def median(self) -> float | None:
        """Over launches. No other estimate of a cell's figure is ever shown."""
        return median(figures) if (figures := self.figures) else None

    @property
    def counts(self) -> bool:
        return bool(self.values(self.metric) or self.figures)


class Contrast(Struct, frozen=True):
    """A cell beside another at the same point and operation."""

    arm: Cell
    baseline: Cell

    @property
    def by_rate(self) -> bool:
        return bool(self.arm.metric.rate) and (self.arm.time_limited or self.baseline.time_limited)

    @property
    def metric(self) -> Metric:
        return self.arm.metric.judged(unequal_work=self.by_rate)

    @property
    def unpaired_metric(self) -> Metric:
        """Launches that were not planned together may have done different amounts of work."""
        return self.metric.shown

    def pairs(self, quantity: Quantity) -> dict[int, tuple[float, float]]:
        """The arm's and the baseline's, in each round where both have it."""
        own, other = self.arm.by_round(quantity), self.baseline.by_round(quantity)
        return {n: (own[n], other[n]) for n in own if n in other}

    @property
    def log_ratios(self) -> dict[int, float]:
        """Of the arm's cost over the baseline's, by round."""
        return self.log_ratios_of(self.metric)

    def log_ratios_of(self, metric: Metric) -> dict[int, float]:
        own, other = self.arm.values(metric), self.baseline.values(metric)
        return {n: log_cost(metric, own[n]) - log_cost(metric, other[n]) for n in own if n in other}


def log_cost(metric: Metric, value: float) -> float:
    return math.log(value) if metric.better == "lower" else -math.log(value)


def gather_cells(results: Results) -> list[Cell]:
    """Every cell that has measurements, in the order of the plan."""
    groups: dict[str, dict[str, dict[str, list[Measurement]]]] = {}
    for each in results.measurements:
        # What an interrupted round left has the round number of its rerun, and must not taint it.
        if results.manifest.imported_from or UNPAIRED.code not in each.flags:
            by_operation = groups.setdefault(point_label(each.point), {})
            by_operation.setdefault(each.operation, {}).setdefault(each.arm, []).append(each)
    return [
        _cell(own, configuration, point.baseline, results)
        for point in results.plan.points
        for operation in operations(groups.get(point.label, ()))
        for configuration in {each.arm: each for each in point.configurations}.values()
        if (own := groups[point.label][operation].get(configuration.arm))
    ]


def contrasts(cells: Sequence[Cell]) -> list[Contrast]:
    baselines = {cell.key[:2]: cell for cell in cells if cell.arm == cell.baseline}
    return [
        Contrast(cell, baselines[cell.key[:2]])
        for cell in cells
        if cell.arm != cell.baseline and cell.key[:2] in baselines
    ]


def _cell(
    measurements: list[Measurement], configuration: Configuration, baseline: str, results: Results
) -> Cell:
    by_round: dict[int, list[Measurement]] = {}
    for each in measurements:
        by_round.setdefault(each.round, []).append(each)
    launches = {n: own for n, own in by_round.items() if all(map(results.is_valid, own))}
    return Cell(
        point=measurements[0].point,
        access=measurements[0].operation,
        arm=configuration.arm,
        baseline=baseline,
        configuration=configuration,
        measurements=measurements,
        launches=launches,
        time_limited=any(each.time_limited for own in launches.values() for each in own),
        flags=tuple(sorted({flag for each in measurements for flag in each.flags})),
        caveats=caveats(measurements, results.allocations),
    )
