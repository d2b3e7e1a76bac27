"""Confidence sequences: intervals that hold however often they are looked at as rounds are added.

`level` is the chance that an interval ever misses, at any number of rounds.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement, count, product
from statistics import median

from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.model.manifest import FEWEST_ROUNDS as FEWEST_ROUNDS

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)

_MOST_VALUES_PAIRED = 256


class ConfidenceSequence:
    """For the centre of independent values that scatter evenly about it, such as log-ratios.

    It intersects two sequences, each at half the level. The t sequence (Wang and Ramdas, arXiv
    2310.03722) is quick under normal noise, and the sign sequence is unmoved by outliers.
    """

    def __init__(self, values: Iterable[float]) -> None:
        self.ordered = sorted(values)
        self.count = len(self.ordered)
        self.mean = math.fsum(self.ordered) / max(self.count, 1)
        self.deviation = _deviation(self.ordered, self.mean)

    @staticmethod
    def reach(size: int, level: float) -> float:
        """Half the width of the t sequence after so many values, in standard deviations."""
        return t_reach(size, level / 2)

    def bounds(self, level: float = FALSE_ALARM_RATE) -> Bounds:
        low, high = by_sign = _sign_bounds(self.ordered, level / 2)
        if self.deviation:
            reach = self.deviation * self.reach(self.count, level)
            low, high = max(low, self.mean - reach), min(high, self.mean + reach)
        return (low, high) if low <= high else by_sign

    @cached_property
    def centre(self) -> float:
        """The Hodges-Lehmann estimate: the median of all pairwise means."""
        pairs = combinations_with_replacement(_thinned(self.ordered), 2)
        return median(one + other for one, other in pairs) / 2

    def estimate(self, level: float = FALSE_ALARM_RATE) -> Estimate:
        """There must be at least one value."""
        return _within(self.centre, self.bounds(level))


class UnpairedSequence(ConfidenceSequence):
    """For the shift from one independent sample to another, each in the order of its rounds.

    The interval takes as many values of each as the shorter has: with equal numbers, Student's
    statistic for two samples is hardly upset by unequal scatter. The signs are those of the k-th
    value of one against the k-th of the other.
    """

    def __init__(self, before: Sequence[float], after: Sequence[float]) -> None:
        super().__init__(new - old for old, new in zip(before, after, strict=False))
        self._samples = before, after
        used = (ConfidenceSequence(each[: self.count]) for each in self._samples)
        self.deviation = math.hypot(*(each.deviation for each in used))

    @staticmethod
    def reach(size: int, level: float) -> float:
        """Two samples tell their scatter sooner, so runs that stopped early can be compared."""
        return t_reach(size, level / 2, samples=2) if size >= FEWEST_ROUNDS else math.inf

    @cached_property
    def centre(self) -> float:
        """The median of all differences."""
        samples = (_thinned(sorted(each)) for each in self._samples)
        return median(new - old for old, new in product(*samples))


def median_estimate(values: Iterable[float], level: float = FALSE_ALARM_RATE) -> Estimate:
    """By the sign sequence alone, which is exact for skewed values too, such as bandwidths."""
    ordered = sorted(values)
    return _within(median(ordered), _sign_bounds(ordered, level))


def first_interval_round(level: float = FALSE_ALARM_RATE, *, paired: bool = True) -> int:
    reach = ConfidenceSequence.reach if paired else UnpairedSequence.reach
    return next(rounds for rounds in count() if reach(rounds, level) < math.inf)


@lru_cache(maxsize=4096)
def t_reach(size: int, level: float, samples: int = 1) -> float:
    """Half the width of the t sequence, in standard deviations. Infinite while it has no bounds."""
    if size < 3:
        return math.inf
    k, freedom = 1 + 4 * size, samples * (size - 1)
    q = (math.sqrt(k) / level) ** (2 / (freedom + 1))
    # The width grows without limit as q nears k, and bounds that far out say nothing.
    if q >= 0.95 * k:
        return math.inf
    return math.sqrt(freedom / size * (q - 1) / (1 - q / k))


@lru_cache(maxsize=4096)
def sign_rank(size: int, level: float) -> int:
    """The sign sequence runs from this smallest value to this largest. 0 while it has no bounds."""

    def is_plausible(below: int) -> bool:
        beta = math.lgamma(below + 0.5) + math.lgamma(size - below + 0.5) - math.lgamma(size + 1)
        return size * math.log(2) + beta - math.log(math.pi) < -math.log(level)

    return bisect_left(range((size + 1) // 2), True, key=is_plausible)


def _deviation(ordered: Sequence[float], mean: float) -> float:
    # Values that print alike differ only by rounding, which says nothing of the noise.
    if len(ordered) < 2 or math.isclose(ordered[0], ordered[-1], abs_tol=1e-14):
        return 0.0
    return math.sqrt(math.fsum((each - mean) ** 2 for each in ordered) / (len(ordered) - 1))


def _sign_bounds(ordered: Sequence[float], level: float) -> Bounds:
    rank = sign_rank(len(ordered), level)
    return (ordered[rank - 1], ordered[-rank]) if rank else UNBOUNDED


def _within(value: float, bounds: Bounds) -> Estimate:
    low, high = bounds
    return Estimate(value) if bounds == UNBOUNDED else Estimate(min(max(value, low), high), *bounds)


def _thinned(ordered: Sequence[float]) -> Sequence[float]:
    """Evenly spaced quantiles stand for a large sample, whose pairs would be too many to list."""
    if len(ordered) <= _MOST_VALUES_PAIRED:
        return ordered
    step = len(ordered) / _MOST_VALUES_PAIRED
    return [ordered[int((index + 0.5) * step)] for index in range(_MOST_VALUES_PAIRED)]
