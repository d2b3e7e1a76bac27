"""A value with its interval."""

import math

from msgspec import Struct

FALSE_ALARM_RATE = 0.05

_LARGEST_EXPONENT = 700


class Estimate(Struct, frozen=True):
    """A value and its interval, of 95% or more. Too small a sample has no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    def exp(self) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(math.exp(self.value))
        low, high = max(self.low, -_LARGEST_EXPONENT), min(self.high, _LARGEST_EXPONENT)
        return Estimate(math.exp(self.value), math.exp(low), math.exp(high))

    def times(self, factor: float) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(self.value * factor)
        return Estimate(self.value * factor, self.low * factor, self.high * factor)
