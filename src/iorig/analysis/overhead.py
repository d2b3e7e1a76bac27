"""What an arm adds to each transfer and to each open and close, pooled over a run's points."""

import math
from collections.abc import Callable, Sequence
from statistics import median

from msgspec import Struct

from iorig.analysis.cells import ACCESSES, Contrast, Timing
from iorig.analysis.estimates import (
    Estimate,
    Measured,
    paired_shift,
    pool,
    pool_dependent,
    standard_error,
)

_MICROSECONDS = 1e6


class Cost(Struct, frozen=True, kw_only=True):
    """Microseconds more than the baseline takes. None where no pair gives the times."""

    overall: Estimate | None
    write: Estimate | None
    read: Estimate | None


class Overhead(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    per_transfer_us: Cost
    per_open_close_us: Cost


def overheads(contrasts: Sequence[Contrast]) -> list[Overhead]:
    by_arms: dict[tuple[str, str], list[Contrast]] = {}
    for contrast in contrasts:
        by_arms.setdefault((contrast.arm.arm, contrast.baseline.arm), []).append(contrast)
    return [
        Overhead(
            arm=arm,
            baseline=baseline,
            per_transfer_us=_cost(own, lambda timing: timing.xfer_s, _transfers_per_task),
            per_open_close_us=_cost(own, lambda timing: timing.open_close_s, lambda _: 1),
        )
        for (arm, baseline), own in by_arms.items()
    ]


def _transfers_per_task(contrast: Contrast) -> float | None:
    row = contrast.arm.sample
    if not (row.block_bytes and row.segments and row.transfer_bytes):
        return None
    return row.block_bytes * row.segments / row.transfer_bytes


def _cost(
    contrasts: Sequence[Contrast],
    seconds: Callable[[Timing], float | None],
    calls: Callable[[Contrast], float | None],
) -> Cost:
    measured: dict[str, list[Measured]] = {access: [] for access in ACCESSES}
    bare: dict[str, list[float]] = {access: [] for access in ACCESSES}
    for contrast in contrasts:
        both = ((seconds(own), seconds(other)) for own, other in contrast.pairs)
        times = [(own, other) for own, other in both if own is not None and other is not None]
        if not times or not (count := calls(contrast)):
            continue
        scale = _MICROSECONDS / count
        shift = paired_shift([(own - other) * scale for own, other in times])
        if shift.low is None or shift.high is None:
            bare[contrast.arm.access].append(shift.value)
            continue
        # Times that print alike give an interval of no width, which would take all the weight.
        rounding = _rounding_error(median(map(max, times))) * scale
        error = max(standard_error(shift.low, shift.high, len(times)), rounding)
        measured[contrast.arm.access].append(Measured(shift.value, error, len(times)))

    pooled = {access: pool(parts) for access, parts in measured.items() if parts}
    rough = {access: Estimate(median(values)) for access, values in bare.items() if values}
    if pooled:
        # A launch's write and read share its luck.
        overall: Estimate | None = pool_dependent(list(pooled.values()))
    else:
        overall = Estimate(median(bare["write"] + bare["read"])) if rough else None
    by_access = rough | pooled
    return Cost(overall=overall, write=by_access.get("write"), read=by_access.get("read"))


def _rounding_error(seconds: float) -> float:
    """The standard error of the difference of two such times, known to four digits or 1 µs."""
    return max(seconds * 1e-4, 1e-6) / math.sqrt(6)
