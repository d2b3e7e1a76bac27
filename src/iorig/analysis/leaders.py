"""The fastest of many cells, and those that might be the fastest all the same.

Whichever leads was partly lucky, so comparing each with it at 95% would drop the true best too
often. This is subset selection: one-sided t tests that share the 5% between them.
"""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from msgspec import Struct
from scipy.special import stdtrit

from iorig.analysis.cells import Cell
from iorig.analysis.estimates import MIN_PAIRS
from iorig.analysis.ranks import FALSE_ALARM_RATE


class Leaders(Struct, frozen=True):
    best: Cell
    tied: list[Cell]
    """Not shown to be slower than the best, or slower by less than the margin. Fastest first."""
    slower: list[Cell]


def leaders(cells: Sequence[Cell], margin_percent: float) -> Leaders:
    best, *others = sorted(cells, key=lambda cell: -(cell.bandwidth or 0))
    risk, margin = FALSE_ALARM_RATE / max(len(others), 1), math.log1p(margin_percent / 100)
    found = Leaders(best, [], [])
    for cell in others:
        low, high = _lead(best, cell, risk)
        (found.slower if low > 0 and high > margin else found.tied).append(cell)
    return found


def _lead(best: Cell, other: Cell, risk: float) -> tuple[float, float]:
    """Bounds on the logarithm of their ratio of bandwidths."""
    ahead, behind = (
        {n: math.log(each.bw_mib_s) for n, each in cell.timings.items() if each.bw_mib_s}
        for cell in (best, other)
    )
    # Points of one node count take turns within a job. Different jobs have no round in common.
    if best.sample.nodes == other.sample.nodes:
        samples = [[ahead[n] - behind[n] for n in ahead if n in behind]]
    else:
        samples = [list(ahead.values()), [-value for value in behind.values()]]
    fewest = min(map(len, samples))
    if fewest < MIN_PAIRS:
        return -math.inf, math.inf
    lead = sum(map(fmean, samples))
    error = math.sqrt(sum(variance(each) / len(each) for each in samples))
    reach = error * float(stdtrit(fewest - 1, 1 - risk))
    return lead - reach, lead + reach
