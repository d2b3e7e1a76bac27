"""Medians and Hodges-Lehmann shifts with exact 95% intervals, and the pooling of several."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import median

import numpy as np
from msgspec import Struct
from scipy.special import stdtrit

from iorig.analysis.ranks import FALSE_ALARM_RATE, Floats, rank_sum_cut, sign_cut, signed_rank_cut
from iorig.analysis.selection import Indices, ranked_sums

MIN_PAIRS = 6


class Estimate(Struct, frozen=True):
    """A value and its 95% interval. Too small a sample has no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    def exp(self) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(math.exp(self.value))
        return Estimate(math.exp(self.value), math.exp(self.low), math.exp(self.high))

    def times(self, factor: float) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(self.value * factor)
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


class Measured(Struct, frozen=True):
    """An estimate as pooling needs it."""

    value: float
    standard_error: float
    pairs: int


def median_estimate(values: Sequence[float]) -> Estimate:
    """With the sign test's interval."""
    ordered, cut = sorted(values), sign_cut(len(values))
    return Estimate(median(ordered), *([ordered[cut - 1], ordered[-cut]] if cut else []))


def paired_shift(differences: Sequence[float]) -> Estimate:
    """The median of all pairwise means, with the signed-rank interval.

    The interval includes its ends, so ties can only raise its coverage.
    """
    halves = np.sort(np.asarray(differences, dtype=np.float64)) / 2
    return _estimate(halves, halves, np.arange(len(halves)), signed_rank_cut(len(halves)))


def unpaired_shift(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """The median of all differences `after - before`, with the rank-sum interval."""
    return _estimate(
        np.asarray(after, dtype=np.float64),
        np.sort(-np.asarray(before, dtype=np.float64)),
        np.zeros(len(after), dtype=np.intp),
        rank_sum_cut(len(before), len(after)),
    )


def _estimate(rows: Floats, columns: Floats, start: Indices, cut: int) -> Estimate:
    count = int((len(columns) - start).sum())
    ranks = [(count - 1) // 2, count // 2, *([cut - 1, count - cut] if cut else [])]
    below, above, *ends = ranked_sums(rows, columns, start, ranks)
    return Estimate((below + above) / 2, *ends)


def standard_error(low: float, high: float, pairs: int) -> float:
    """That which would give a t interval of the same width."""
    return (high - low) / 2 / _t_quantile(pairs - 1)


def pool(parts: Sequence[Measured]) -> Estimate:
    """The inverse-variance mean of independent estimates.

    The textbook interval takes the weights as known and the parts as equal, and is then far too
    narrow. This one is widened for estimated weights (Meier's correction), or by the scatter of
    the parts if that is more.
    """
    values = np.array([part.value for part in parts])
    weights = np.array([part.standard_error for part in parts]) ** -2.0
    freedom = np.array([part.pairs - 1 for part in parts])
    shares = weights / weights.sum()
    mean = float(shares @ values)
    # An error read off a rank interval is about as unsteady as one from half as many pairs.
    for_weights = 1 + 4 * float(np.sum(shares * (1 - shares) / (freedom / 2)))
    for_scatter = float(weights @ (values - mean) ** 2) / max(len(parts) - 1, 1)
    error = math.sqrt(max(for_weights, for_scatter) / weights.sum())
    half_width = error * _t_quantile(1 / float(np.sum(shares**2 / freedom)))
    return Estimate(mean, mean - half_width, mean + half_width)


def pool_dependent(parts: Sequence[Estimate]) -> Estimate:
    """The inverse-variance mean of pooled estimates, with an interval for any correlation."""
    ends = np.array([(part.value, part.low, part.high) for part in parts], dtype=np.float64)
    value, low, high = np.average(ends, axis=0, weights=(ends[:, 2] - ends[:, 1]) ** -2.0)
    return Estimate(float(value), float(low), float(high))


@cache
def _t_quantile(freedom: float) -> float:
    return float(stdtrit(freedom, 1 - FALSE_ALARM_RATE / 2))
