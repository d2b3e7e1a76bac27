"""One figure for all that a candidate did in a round, at every point and in every operation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median

from iorig.model.measurement import Measurement
from iorig.model.metric import WALL_TIME, Metric
from iorig.model.plan import Configuration


def adds_up(metrics: Iterable[Metric], defaults: Iterable[Configuration]) -> bool:
    """Times add up to the time for the whole recipe. Other figures take their geometric mean."""
    distinct = set(metrics)
    is_time = all(each.better == "lower" and each.unit in ("s", "ms") for each in distinct)
    return is_time and len(distinct) == 1 and not any(each.stonewall for each in defaults)


def operation_costs(
    measurements: Sequence[Measurement], own: Configuration, defaults: Configuration
) -> dict[str, float]:
    """Medians over the repetitions, for the amount of data that the defaults move."""
    costs: dict[str, list[float]] = {}
    for each in measurements:
        if cost := _cost(each, own.bytes_per_pass, defaults.bytes_per_pass):
            costs.setdefault(each.operation, []).append(cost)
    return {operation: median(each) for operation, each in costs.items()}


def log_total(costs: Mapping[tuple[int, str], float], *, added: bool) -> float:
    return math.log(sum(costs.values())) if added else fmean(map(math.log, costs.values()))


def _cost(measurement: Measurement, moved: int | None, usual: int | None) -> float | None:
    metric = measurement.metric
    judged = metric.shown if metric.shown_as_rate else measurement.judged
    if (value := measurement.values.get(judged.name, 0)) <= 0:
        return None
    if metric.shown_as_rate:
        return (usual or 1) / value
    # The time to open a file does not grow with its size. A user's own time is taken to.
    grows = metric.rate or metric == WALL_TIME or not metric.title
    if judged.better == "lower" and grows and moved and usual:
        return value * usual / moved
    return judged.cost(value)
