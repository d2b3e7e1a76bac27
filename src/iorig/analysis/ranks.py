"""Exact null distributions of the sign test and of the two Wilcoxon statistics.

Counting the latter takes cubic time. Both have a characteristic function in closed form, and a
finite Fourier sum turns that into the same probabilities, quickly at any sample size.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from iorig.analysis.estimates import FALSE_ALARM_RATE

Floats = NDArray[np.float64]

# In a sample larger than this, the terms past the last frequency add up to less than 1e-15.
_LARGE_SAMPLE = 100
_LAST_FREQUENCY_IN_SIGMAS = 20


@cache
def sign_cut(sample: int) -> int:
    """How many values lie at or beyond each end of a 95% interval of the median; 0 if none."""
    return bisect_right(range(sample), FALSE_ALARM_RATE / 2, key=lambda k: bdtr(k, sample, 0.5))


@cache
def signed_rank_cut(pairs: int) -> int:
    """How many Walsh averages lie at or beyond each end of a 95% interval; 0 if there is none."""

    def characteristic(angles: Floats) -> Floats:
        product = np.ones_like(angles)
        for rank in range(1, pairs + 1):
            product *= np.cos(rank * angles / 2)
        return product

    largest = pairs * (pairs + 1) // 2
    return _cut(characteristic, largest, largest * (2 * pairs + 1) / 12, pairs)


@cache
def rank_sum_cut(first: int, second: int) -> int:
    """As `signed_rank_cut`, for the differences between two independent samples."""
    few, many = sorted((first, second))

    def characteristic(angles: Floats) -> Floats:
        product = np.ones_like(angles)
        for rank in range(1, few + 1):
            product *= rank * np.sin((many + rank) * angles / 2)
            product /= (many + rank) * np.sin(rank * angles / 2)
        return product

    return _cut(characteristic, few * many, few * many * (few + many + 1) / 12, few)


def _cut(
    characteristic: Callable[[Floats], Floats], largest: int, variance: float, sample: int
) -> int:
    """The number of values in the lower tail of a symmetric statistic on 0..largest."""
    # Midpoints of a power-of-two grid never meet a zero of the sines that are divided by.
    grid = 2 << largest.bit_length()
    step = 2 * math.pi / grid
    terms = grid // 2
    if sample > _LARGE_SAMPLE:
        terms = math.ceil(_LAST_FREQUENCY_IN_SIGMAS / math.sqrt(variance) / step)
    angles = (np.arange(terms, dtype=np.float64) + 0.5) * step
    weights = characteristic(angles) / np.sin(angles / 2) / grid

    def probability_up_to(value: int) -> float:
        return 0.5 + float(np.sum(weights * np.sin(angles * (value + 0.5 - largest / 2))))

    # A tail of exactly 2.5%, as with samples of 1 and 39, must not be lost to rounding.
    tail = FALSE_ALARM_RATE / 2 + 1e-12
    return bisect_right(range(largest // 2 + 1), tail, key=probability_up_to)
