"""Is an arm slower than its baseline? One verdict for each point and operation."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, median
from typing import Literal

from msgspec import Struct

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import Contrast
from iorig.analysis.estimates import (
    FALSE_ALARM_RATE,
    MIN_PAIRS,
    Estimate,
    paired_shift,
    standard_error,
)
from iorig.model.metric import Metric

Judgement = Literal["slower", "faster", "equivalent", "inconclusive"]

_POWER = 0.8
_ERRORS_TO_RESOLVE = sum(map(NormalDist().inv_cdf, (1 - FALSE_ALARM_RATE / 2, _POWER)))


class Verdict(Struct, frozen=True, kw_only=True):
    """Its fields are the keys that `iorig report --json` prints."""

    point: dict[str, str]
    access: str
    arm: str
    baseline: str
    metric: str
    pairs: int
    ratio: float | None
    """The arm's cost over the baseline's, so above 1 is slower. None when no launch counts."""
    low: float | None
    high: float | None
    verdict: Judgement
    paired: bool
    by_rate: bool
    """Launches were limited by time, so their rate is judged."""
    more_rounds: int | None
    """About how many would settle an inconclusive verdict."""
    flags: tuple[str, ...]
    caveats: tuple[str, ...]

    @property
    def estimate(self) -> Estimate | None:
        return None if self.ratio is None else Estimate(self.ratio, self.low, self.high)


class Tally(Struct, frozen=True, kw_only=True):
    slower: int
    faster: int
    equivalent: int
    inconclusive: int
    no_verdict: int
    """Those of the inconclusive in which no launch counts."""
    by_chance: float
    """The most that would be called slower or faster, on average, were the arms the same."""

    @classmethod
    def of(cls, judged: Sequence[tuple[Judgement, Estimate | None]]) -> "Tally":
        counts = Counter(judgement for judgement, _ in judged)
        intervals = sum(ratio is not None and ratio.low is not None for _, ratio in judged)
        return cls(
            slower=counts["slower"],
            faster=counts["faster"],
            equivalent=counts["equivalent"],
            inconclusive=counts["inconclusive"],
            no_verdict=sum(ratio is None for _, ratio in judged),
            by_chance=round(FALSE_ALARM_RATE * intervals, 2),
        )

    @property
    def judged(self) -> dict[Judgement, int]:
        return {
            "slower": self.slower,
            "faster": self.faster,
            "equivalent": self.equivalent,
            "inconclusive": self.inconclusive - self.no_verdict,
        }

    @property
    def total(self) -> int:
        return self.slower + self.faster + self.equivalent + self.inconclusive


def judge(ratio: Estimate | None, margin_percent: float) -> Judgement:
    if ratio is None or ratio.low is None or ratio.high is None:
        return "inconclusive"
    margin = margin_percent / 100
    if ratio.low >= 1 - margin and ratio.high <= 1 + margin:
        return "equivalent"
    if ratio.low > 1:
        return "slower"
    return "faster" if ratio.high < 1 else "inconclusive"


def more_pairs(ratio: Estimate, pairs: int, margin_percent: float) -> int | None:
    """Enough for four runs in five to find a difference the size of the margin.

    A larger difference needs fewer, so the one seen is used where it is larger: less one standard
    error, since part of it is luck.
    """
    if ratio.low is None or ratio.high is None:
        return MIN_PAIRS - pairs
    error = standard_error(math.log(ratio.low), math.log(ratio.high), pairs)
    difference = max(math.log1p(margin_percent / 100), abs(math.log(ratio.value)) - error)
    if not difference:
        return None
    more = max(math.ceil(pairs * (_ERRORS_TO_RESOLVE * error / difference) ** 2), pairs + 1) - pairs
    # It is an estimate, and two digits say so.
    return round(more, 2 - len(str(more)))


def verdict_of(contrast: Contrast, margin_percent: float, *, paired: bool) -> Verdict:
    arm, baseline = contrast.arm, contrast.baseline
    logarithms = list(contrast.log_ratios.values()) if paired else []
    ratio = paired_shift(logarithms).exp() if logarithms else None
    metric = contrast.metric
    if not paired:
        metric = contrast.unpaired_metric
        ratio = _ratio_of_medians(contrast, metric)
    judgement = judge(ratio, margin_percent)
    more_rounds = None
    if paired and ratio and judgement == "inconclusive":
        more_rounds = more_pairs(ratio, len(logarithms), margin_percent)
    return Verdict(
        point=arm.point,
        access=arm.access,
        arm=arm.arm,
        baseline=baseline.arm,
        metric=metric.name,
        pairs=len(logarithms),
        ratio=ratio.value if ratio else None,
        low=ratio.low if ratio else None,
        high=ratio.high if ratio else None,
        verdict=judgement,
        paired=paired,
        by_rate=contrast.by_rate,
        more_rounds=more_rounds,
        flags=tuple(sorted({*arm.flags, *baseline.flags})),
        caveats=merge_caveats([arm.caveats, baseline.caveats]),
    )


def tally(verdicts: Sequence[Verdict]) -> Tally:
    return Tally.of([(verdict.verdict, verdict.estimate) for verdict in verdicts])


def _ratio_of_medians(contrast: Contrast, metric: Metric) -> Estimate | None:
    own, other = (cell.values(metric).values() for cell in (contrast.arm, contrast.baseline))
    return (
        Estimate(metric.cost(median(own)) / metric.cost(median(other))) if own and other else None
    )
