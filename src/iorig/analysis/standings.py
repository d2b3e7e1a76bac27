"""Ranks arms that ran in different rounds, and tells how noisy a launch is."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, median

from iorig.analysis.sequences import ConfidenceSequence

_SWEEPS = 6
_SHRINKAGE = 0.5
"""In launches. A round that shares few arms with the others is taken to be much like them."""
_OUTLIER = 6
"""In median absolute residuals, or about four standard deviations."""


class Standings:
    """Fits each logarithm of a cost as its arm's score plus its round's shift.

    Whoever leads was also lucky, so a score is no estimate of a gain.
    """

    def __init__(self, rounds: Sequence[Mapping[str, float]]) -> None:
        self._costs: dict[str, dict[int, float]] = {}
        for index, costs in enumerate(rounds):
            for arm, cost in costs.items():
                self._costs.setdefault(arm, {})[index] = cost
        repeated = [arm for arm, costs in self._costs.items() if len(costs) > 1]
        members = [[arm for arm in repeated if arm in costs] for costs in rounds]
        self._shifts = [0.0] * len(rounds)
        for _ in range(_SWEEPS):
            means = {arm: fmean(self.adjusted(arm).values()) for arm in repeated}
            self._shifts = [
                sum(costs[arm] - means[arm] for arm in arms) / (len(arms) + _SHRINKAGE)
                for costs, arms in zip(rounds, members, strict=True)
            ]
        self.scores = {
            arm: ConfidenceSequence(self.adjusted(arm).values()).centre for arm in self._costs
        }
        """Lower is better."""
        residuals = [
            abs(cost - self.scores[arm]) for arm in repeated for cost in self.adjusted(arm).values()
        ]
        limit = _OUTLIER * median(residuals or [0])
        usual = [each for each in residuals if each <= limit or not limit]
        self._freedom = len(usual) - len(repeated) - max(sum(map(bool, members)) - 1, 0)
        self._squares = sum(each**2 for each in usual)

    def adjusted(self, arm: str) -> dict[int, float]:
        """Its costs by the index of the round, less that round's shift."""
        return {n: cost - self._shifts[n] for n, cost in self._costs.get(arm, {}).items()}

    def launches(self, arm: str) -> int:
        return len(self._costs.get(arm, ()))

    def reach(self, deviations: float, launches: int) -> float:
        """How far two equal arms may seem apart after so many launches of each.

        `deviations` is a quantile of the normal distribution, which is widened towards Student's.
        """
        if self._freedom < 2:
            return math.inf
        widened = deviations * (1 + (deviations**2 + 1) / (4 * (self._freedom - 1)))
        return widened * math.sqrt(self._squares / self._freedom * 2 / launches)
