"""Microseconds that an arm adds to each call, pooled over points."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast, Quantity
from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.pooling import Part, pooled
from iorig.analysis.stopping import Look, Rounds, open_pool
from iorig.model.measurement import Measurement
from iorig.programs.ior.reading import share_moved
from iorig.studies._ior import ACCESSES

_MICROSECONDS = 1e6
_SHORTEST_PRINTED_S = 1e-6


class Cost(Struct, frozen=True, kw_only=True):
    """Microseconds more than the baseline takes. None where no pair gives the times."""

    overall: Estimate | None
    write: Estimate | None
    read: Estimate | None


def transfer_seconds(each: Measurement) -> float | None:
    return _for_all_transfers(each, "xfer_s")


def total_seconds(each: Measurement) -> float | None:
    return _for_all_transfers(each, "total_s") or None


def _for_all_transfers(each: Measurement, time: str) -> float | None:
    """For all that were asked for, even where a time limit allowed fewer."""
    seconds = each.values.get(time)
    return seconds / share_moved(each) if seconds and each.time_limited else seconds


def transfers_per_task(contrast: Contrast) -> float | None:
    row = contrast.arm.sample
    if not (row.block_bytes and row.segments and row.transfer_bytes):
        return None
    return row.block_bytes * row.segments / row.transfer_bytes


def parts_of(
    contrasts: Sequence[Contrast], seconds: Quantity, calls: Callable[[Contrast], float | None]
) -> list[Part]:
    """Microseconds more for each call.

    Noise grows with the time that a call takes, and the weights follow that. Weights from the
    scatter of a few rounds would favour the lucky points, and make the interval too narrow.
    """
    parts = []
    for contrast in contrasts:
        if (times := contrast.pairs(seconds)) and (count := calls(contrast)):
            scale = _MICROSECONDS / count
            typical = max(median(map(sum, times.values())) / 2, _SHORTEST_PRINTED_S) * scale
            extra = {n: (own - other) * scale for n, (own, other) in times.items()}
            parts.append(Part(contrast.arm, extra, typical**-2))
    return parts


def _call_us(parts: Sequence[Part]) -> float:
    """The time of a call at the points that decide the figure."""
    return sum(math.sqrt(each.weight) for each in parts) / sum(each.weight for each in parts)


def pooled_cost(parts: Sequence[Part], level: float = FALSE_ALARM_RATE) -> Estimate | None:
    sequence = pooled(parts)
    if not sequence.count:
        return None
    cost = sequence.estimate(level)
    if cost.low is None or cost.high is None:
        return cost
    # Times that print alike are known to four digits, and not exactly.
    rounding = 1e-4 * _call_us(parts)
    low, high = min(cost.low, cost.value - rounding), max(cost.high, cost.value + rounding)
    return Estimate(cost.value, low, high)


def cost_of(parts: Sequence[Part], level: float = FALSE_ALARM_RATE) -> Cost:
    write, read = ([each for each in parts if each.cell.access == own] for own in ACCESSES)
    return Cost(
        overall=pooled_cost(parts, level),
        write=pooled_cost(write, level),
        read=pooled_cost(read, level),
    )


def needs_narrowing(look: Look, parts: Sequence[Part]) -> Iterator[Cell]:
    """The cost of a call, to within the margin of a call's time or twice that of itself."""

    def is_rough(own: Sequence[Part], rounds: Rounds) -> bool:
        if not (cost := pooled_cost(own)):
            return False
        aim = max(_call_us(own), 2 * abs(cost.value)) * look.margin_percent / 100
        return rounds.should_narrow(cost, pooled(own).count, aim)

    return open_pool(look, parts, is_rough)
