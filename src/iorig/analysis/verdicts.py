"""Is an arm slower than its baseline? One verdict for each point and operation."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.levels import Judgement as Judgement
from iorig.analysis.levels import Ruling, judge_family
from iorig.analysis.sequences import ConfidenceSequence
from iorig.model.metric import Metric
from iorig.model.plan import CONTROL_ARM, Plan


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
    level: float
    """The chance that the interval misses, at whichever round it is taken."""
    more_rounds: None = None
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
    """How many of the slower and faster are false, on average and at most."""

    @classmethod
    def of(cls, judged: Sequence[tuple[Judgement, Estimate | None]]) -> "Tally":
        counts = Counter(judgement for judgement, _ in judged)
        return cls(
            slower=counts["slower"],
            faster=counts["faster"],
            equivalent=counts["equivalent"],
            inconclusive=counts["inconclusive"],
            no_verdict=sum(ratio is None for _, ratio in judged),
            by_chance=round(FALSE_ALARM_RATE * (counts["slower"] + counts["faster"]), 2),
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


def planned_comparisons(plan: Plan, cells: Sequence[Cell]) -> int:
    """Only its output tells a point's operations, so one without any counts as the fullest."""
    seen: dict[frozenset[tuple[str, str]], set[str]] = {}
    for cell in cells:
        seen.setdefault(frozenset(cell.point.items()), set()).add(cell.access)
    fullest = max(seen.values(), key=len, default=set())
    return sum(
        len(arms - {point.baseline, CONTROL_ARM})
        * len(seen.get(frozenset(point.values.items()), fullest))
        for point in plan.points
        if point.baseline in (arms := {each.arm for each in point.configurations})
        if not point.skipped
    )


def verdicts_of(
    contrasts: Sequence[Contrast], margin_percent: float, *, paired: bool, planned: int = 0
) -> list[Verdict]:
    """For one family, which has `planned` comparisons if that is more than these."""
    sequences = [ConfidenceSequence(c.log_ratios.values() if paired else ()) for c in contrasts]
    rulings = judge_family(sequences, margin_percent, planned)
    return [_verdict(*each, paired=paired) for each in zip(contrasts, rulings, strict=True)]


def _verdict(contrast: Contrast, ruling: Ruling, *, paired: bool) -> Verdict:
    arm, baseline = contrast.arm, contrast.baseline
    metric = contrast.metric if paired else contrast.unpaired_metric
    ratio = ruling.ratio if paired else _ratio_of_medians(contrast, metric)
    return Verdict(
        point=arm.point,
        access=arm.access,
        arm=arm.arm,
        baseline=baseline.arm,
        metric=metric.name,
        pairs=ruling.sequence.count,
        ratio=ratio.value if ratio else None,
        low=ratio.low if ratio else None,
        high=ratio.high if ratio else None,
        verdict=ruling.verdict,
        paired=paired,
        by_rate=contrast.by_rate,
        level=ruling.level,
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
