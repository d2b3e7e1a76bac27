"""Medians and Hodges-Lehmann shifts with exact 95% intervals, and the pooling of several.

NumPy and SciPy are imported on first use, so that a compute node without them can read a run.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import median

from msgspec import Struct

FALSE_ALARM_RATE = 0.05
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
    from iorig.analysis.ranks import sign_cut

    ordered, cut = sorted(values), sign_cut(len(values))
    return Estimate(median(ordered), *([ordered[cut - 1], ordered[-cut]] if cut else []))


def paired_shift(differences: Sequence[float]) -> Estimate:
    """The median of all pairwise means, with the signed-rank interval.

    The interval includes its ends, so ties can only raise its coverage.
    """
    from iorig.analysis.ranks import signed_rank_cut

    halves = sorted(each / 2 for each in differences)
    return _estimate(halves, halves, range(len(halves)), signed_rank_cut(len(halves)))


def unpaired_shift(before: Sequence[float], after: Sequence[float]) -> Estimate:
    """The median of all differences `after - before`, with the rank-sum interval."""
    from iorig.analysis.ranks import rank_sum_cut

    negated = sorted(-each for each in before)
    return _estimate(after, negated, [0] * len(after), rank_sum_cut(len(before), len(after)))


def _estimate(
    rows: Sequence[float], columns: Sequence[float], start: Sequence[int], cut: int
) -> Estimate:
    import numpy as np

    from iorig.analysis.selection import ranked_sums

    count = len(rows) * len(columns) - sum(start)
    ranks = [(count - 1) // 2, count // 2, *([cut - 1, count - cut] if cut else [])]
    arrays = np.array(rows, np.float64), np.array(columns, np.float64), np.array(start, np.intp)
    below, above, *ends = ranked_sums(*arrays, ranks)
    return Estimate((below + above) / 2, *ends)


def standard_error(low: float, high: float, pairs: int) -> float:
    """That which would give a t interval of the same width."""
    return (high - low) / 2 / t_quantile(pairs - 1)


def pool(parts: Sequence[Measured]) -> Estimate:
    """The inverse-variance mean of independent estimates.

    The textbook interval takes the weights as known and the parts as equal, and is then far too
    narrow. This one is widened for estimated weights (Meier's correction), or by the scatter of
    the parts if that is more.
    """
    import numpy as np

    values = np.array([part.value for part in parts])
    weights = np.array([part.standard_error for part in parts]) ** -2.0
    freedom = np.array([part.pairs - 1 for part in parts])
    shares = weights / weights.sum()
    mean = float(shares @ values)
    # An error read off a rank interval is about as unsteady as one from half as many pairs.
    for_weights = 1 + 4 * float(np.sum(shares * (1 - shares) / (freedom / 2)))
    for_scatter = float(weights @ (values - mean) ** 2) / max(len(parts) - 1, 1)
    error = math.sqrt(max(for_weights, for_scatter) / weights.sum())
    half_width = error * t_quantile(1 / float(np.sum(shares**2 / freedom)))
    return Estimate(mean, mean - half_width, mean + half_width)


def pool_dependent(parts: Sequence[Estimate]) -> Estimate:
    """The inverse-variance mean of pooled estimates, with an interval for any correlation."""
    import numpy as np

    ends = np.array([(part.value, part.low, part.high) for part in parts], dtype=np.float64)
    value, low, high = np.average(ends, axis=0, weights=(ends[:, 2] - ends[:, 1]) ** -2.0)
    return Estimate(float(value), float(low), float(high))


@cache
def t_quantile(freedom: float, tail: float = FALSE_ALARM_RATE / 2) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - tail))
