"""Judging many comparisons together, so that their number does not breed false verdicts."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.sequences import Bounds, ConfidenceSequence

Judgement = Literal["slower", "faster", "equivalent", "inconclusive"]


class Ruling(Struct, frozen=True):
    """On one sequence of logarithms of cost ratios."""

    sequence: ConfidenceSequence
    verdict: Judgement
    level: float
    """That of the interval which goes with the verdict."""

    @property
    def ratio(self) -> Estimate | None:
        return self.sequence.estimate(self.level).exp() if self.sequence.count else None


def gate_level(planned: int) -> float:
    """At this level, all of so many intervals hold at once in 19 runs of 20."""
    return FALSE_ALARM_RATE / max(planned, 1)


def margin_bounds(margin_percent: float) -> Bounds:
    """In logarithms."""
    margin = margin_percent / 100
    return math.log1p(-margin) if margin < 1 else -math.inf, math.log1p(margin)


def judge(bounds: Bounds, margin: Bounds) -> Judgement:
    """What one interval says by itself. Both are in logarithms."""
    return "equivalent" if _inside(bounds, margin) else _direction(bounds)


def judge_family(
    sequences: Sequence[ConfidenceSequence], margin_percent: float, planned: int = 0
) -> list[Ruling]:
    """One ruling for each, such that about 5% at most of the differences found are false.

    `planned` also counts the comparisons that have no data yet. Equivalences and differences are
    counted apart: together, many equivalences would loosen the level for a false difference.
    """
    margin, step = margin_bounds(margin_percent), gate_level(max(planned, len(sequences)))
    same, same_level = _step_up(sequences, step, lambda bounds: _inside(bounds, margin))
    rest = [each for each in sequences if each not in same]
    apart, apart_level = _step_up(rest, step, lambda bounds: bounds[0] > 0 or bounds[1] < 0)
    strict, loose = sorted((same_level, apart_level))

    def ruling(each: ConfidenceSequence) -> Ruling:
        if each in same:
            return Ruling(each, "equivalent", same_level)
        if each in apart:
            return Ruling(each, _direction(each.bounds(apart_level)), apart_level)
        # The narrower interval, unless it would seem to decide what is open.
        is_open = judge(each.bounds(loose), margin) == "inconclusive"
        return Ruling(each, "inconclusive", loose if is_open else strict)

    return list(map(ruling, sequences))


def _step_up(
    sequences: Sequence[ConfidenceSequence], step: float, shows: Callable[[Bounds], bool]
) -> tuple[set[ConfidenceSequence], float]:
    """The most, R, whose intervals show something at R times `step`; and that level.

    After Xu, Wang and Ramdas, arXiv 2203.12572.
    """
    while True:
        level = step * max(len(sequences), 1)
        showing = [each for each in sequences if shows(each.bounds(level))]
        if len(showing) == len(sequences):
            return set(showing), level
        sequences = showing


def _inside(bounds: Bounds, margin: Bounds) -> bool:
    return margin[0] <= bounds[0] and bounds[1] <= margin[1]


def _direction(bounds: Bounds) -> Judgement:
    if bounds[0] > 0:
        return "slower"
    return "faster" if bounds[1] < 0 else "inconclusive"
