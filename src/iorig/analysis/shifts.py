"""Tells a dip from a lasting change in one series, whose values are logarithms of cost.

The baseline stays where the series began, so neither a long drop nor a slow decline can become
normal by itself. Only a lasting improvement moves it, or the user's acceptance of a change.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

FEWEST_RUNS = 8
MOST_RUNS = 90
IN_A_ROW = 3
LEAST_CHANGE = 0.10
DEVIATIONS = 2.5
EACH_SHARE = 0.75
"""Of the limit, which each run in a row must pass while their median passes all of it."""
_HELD_BACK = 7
"""The latest runs stay out of the baseline, so that a change does not enter its own."""
_MAD_TO_DEVIATION = 1.4826

Ending = Literal["", "recovered", "accepted", "baseline"]


@dataclass(frozen=True)
class Baseline:
    level: float
    reach: float
    """From the level to the limit, on either side."""


@dataclass
class Shift:
    first: int
    last: int
    sign: int
    """1 for the worse, and -1 for the better."""
    baseline: Baseline
    ending: Ending = ""


@dataclass
class Course:
    baselines: list[Baseline | None] = field(default_factory=list)
    """What each run was judged against."""
    shifts: list[Shift] = field(default_factory=list)
    dips: list[int] = field(default_factory=list)


def follow(costs: Sequence[float], accepted: Collection[int] = ()) -> Course:
    """`accepted` has the runs at which the user took the level of the time for normal."""
    walk = _Walk(costs)
    for index in range(len(costs)):
        walk.take(index, accepted=index in accepted)
    course = walk.course
    changed = {index for each in course.shifts for index in range(each.first, each.last + 1)}
    course.dips = [
        index
        for index, (cost, baseline) in enumerate(zip(costs, course.baselines, strict=True))
        if baseline and index not in changed and cost - baseline.level > baseline.reach
    ]
    return course


class _Walk:
    def __init__(self, costs: Sequence[float]) -> None:
        self.costs = costs
        self.course = Course()
        self.normal: list[int] = []
        """The runs since the baseline was last moved, less those in a change."""
        self.shift: Shift | None = None
        self.earlier: Baseline | None = None
        self._known: tuple[object, Baseline] | None = None

    def take(self, index: int, *, accepted: bool) -> None:
        baseline = self.shift.baseline if self.shift else self._baseline()
        self.course.baselines.append(baseline)
        if self.shift:
            self._go_on(self.shift, index)
        else:
            self.normal.append(index)
        if baseline and not self.shift:
            self._look_for_shift(index, baseline)
        if (shift := self.shift) and shift.sign > 0 and accepted:
            self._move_baseline(shift, "accepted")

    def _baseline(self) -> Baseline | None:
        runs = self.normal[: max(len(self.normal) - _HELD_BACK, FEWEST_RUNS)][:MOST_RUNS]
        if len(runs) < FEWEST_RUNS:
            # The scatter is taken to be as before, so that the watch has no gap.
            return self.earlier and Baseline(self._median(runs), self.earlier.reach)
        # The scatter is harder to tell than the level, so it takes all but the runs being judged.
        more = self.normal[: max(len(self.normal) + 1 - IN_A_ROW, FEWEST_RUNS)][:MOST_RUNS]
        if not self._known or self._known[0] != (runs, more):
            middle = self._median(more)
            deviation = _MAD_TO_DEVIATION * median(abs(self.costs[each] - middle) for each in more)
            reach = DEVIATIONS * deviation
            baseline = Baseline(self._median(runs), max(reach, math.log1p(LEAST_CHANGE)))
            self._known = (runs, more), baseline
        return self._known[1]

    def _median(self, runs: list[int]) -> float:
        return median(self.costs[each] for each in runs)

    def _latest(self, index: int, baseline: Baseline, sign: int) -> list[float]:
        latest = self.costs[index + 1 - IN_A_ROW : index + 1]
        return [sign * (cost - baseline.level) for cost in latest]

    def _look_for_shift(self, index: int, baseline: Baseline) -> None:
        earliest = self.course.shifts[-1].last + 1 if self.course.shifts else 1
        if index + 1 - IN_A_ROW < earliest:
            return
        for sign in (1, -1):
            excess = self._latest(index, baseline, sign)
            if min(excess) > EACH_SHARE * baseline.reach and median(excess) > baseline.reach:
                # It may have begun earlier, among the first runs or below the limit.
                first, halfway = index + 1 - IN_A_ROW, median(excess) / 2
                while (
                    first > earliest and sign * (self.costs[first - 1] - baseline.level) > halfway
                ):
                    first -= 1
                self.normal = [each for each in self.normal if each < first] or self.normal
                self.shift = Shift(first, index, sign, baseline)
                self.course.shifts.append(self.shift)

    def _go_on(self, shift: Shift, index: int) -> None:
        baseline, shift.last = shift.baseline, index
        excess = self._latest(index, baseline, shift.sign)
        size = shift.sign * (median(self.costs[shift.first : index + 1]) - baseline.level)
        # Half the way back, or a change near the limit would end and begin again every week.
        if max(excess) <= baseline.reach and median(excess) < max(size, baseline.reach) / 2:
            shift.last, shift.ending = max(index - IN_A_ROW, shift.first), "recovered"
            self.normal += range(shift.last + 1, index + 1)
            self.shift = None
        elif shift.sign < 0 and index + 1 - shift.first >= FEWEST_RUNS and min(excess) > size / 2:
            self._move_baseline(shift, "baseline")

    def _move_baseline(self, shift: Shift, ending: Ending) -> None:
        """To the latest level, as a change may have had several steps."""
        first = shift.last + 1 - IN_A_ROW
        level = median(self.costs[first : shift.last + 1])
        while first > shift.first and abs(self.costs[first - 1] - level) <= shift.baseline.reach:
            first -= 1
        shift.ending, self.earlier, self.shift = ending, shift.baseline, None
        self.normal = list(range(first, shift.last + 1))[-MOST_RUNS:]
