"""The transfer size above which an arm costs less than the margin.

Each round gives a curve of the arm's extra time, as a share of the baseline's, against the transfer
size. The break-even is where the curves' centre falls to the margin, and its interval holds the
sizes at which their confidence sequence includes the margin.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, get_args

from msgspec import Struct

from iorig.analysis.cells import Contrast
from iorig.analysis.estimates import FALSE_ALARM_RATE
from iorig.analysis.sequences import UNBOUNDED, ConfidenceSequence
from iorig.model.plan import point_label
from iorig.programs.ior.reading import open_and_close_s
from iorig.studies._call_cost import total_seconds, transfers_per_task

State = Literal["below", "unresolved", "found", "above", "never", "too-few-rounds"]
"""From the best for the arm to the worst, or the least known."""

_STEPS_PER_DOUBLING = 4
_FURTHEST = 2**20
"""Times the largest size measured. A cost that is still above the margin there stays so."""


class Crossing(Struct, frozen=True, kw_only=True):
    """In bytes. An end of the interval is None where the sizes measured do not bound it."""

    state: State
    value: int | None = None
    """For `found`; for `above` it is extrapolated, if it can be."""
    low: int | None = None
    high: int | None = None
    smallest: int
    largest: int


class Series(Struct, frozen=True, kw_only=True):
    """The points that differ only in the transfer size, for one operation."""

    point: dict[str, str]
    access: str
    bytes: Crossing


class BreakEven(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    margin_percent: float
    bytes: Crossing
    """Above this the arm is within the margin in every series."""
    series: list[Series]


@dataclass(frozen=True)
class _Size:
    """Seconds of a whole phase, by round."""

    bytes: int
    transfers: float
    baseline: dict[int, float]
    extra: dict[int, float]
    extra_open_close: dict[int, float]


Curves = Callable[[float], list[float]]
"""For a size, each round's extra time as a share of the baseline's."""


def break_even(contrasts: Sequence[Contrast], margin_percent: float) -> BreakEven | None:
    """For contrasts of one arm with one baseline. None if they have no times or no sizes."""
    groups: dict[tuple[str, str], tuple[dict[str, str], dict[int, _Size]]] = {}
    for contrast in contrasts:
        if size := _size(contrast):
            point = {k: value for k, value in contrast.arm.point.items() if k != "transferSize"}
            key = point_label(point), contrast.arm.access
            groups.setdefault(key, (point, {}))[1][size.bytes] = size
    if not groups:
        return None
    series = [
        Series(
            point=point,
            access=access,
            bytes=_crossing([sizes[n] for n in sorted(sizes)], margin_percent / 100, len(groups)),
        )
        for (_, access), (point, sizes) in groups.items()
    ]
    return BreakEven(
        arm=contrasts[0].arm.arm,
        baseline=contrasts[0].baseline.arm,
        margin_percent=margin_percent,
        bytes=_largest([each.bytes for each in series]),
        series=series,
    )


def _size(contrast: Contrast) -> _Size | None:
    cells = contrast.arm, contrast.baseline
    own, other = (cell.by_round(total_seconds) for cell in cells)
    own_ends, other_ends = (cell.by_round(open_and_close_s) for cell in cells)
    rounds = own.keys() & other.keys() & own_ends.keys() & other_ends.keys()
    size, transfers = contrast.arm.sample.transfer_bytes, transfers_per_task(contrast)
    if not (rounds and size and transfers):
        return None
    return _Size(
        bytes=size,
        transfers=transfers,
        baseline=other,
        extra={n: own[n] - other[n] for n in rounds},
        extra_open_close={n: own_ends[n] - other_ends[n] for n in rounds},
    )


def _between(sizes: Sequence[_Size], size: float, value: Callable[[_Size], float]) -> float:
    """On the line through the two nearest sizes."""
    if len(sizes) == 1:
        return value(sizes[0])
    index = min(max(bisect_left([each.bytes for each in sizes], size), 1), len(sizes) - 1)
    left, right = sizes[index - 1 : index + 1]
    return value(left) + (value(right) - value(left)) * (size - left.bytes) / (
        right.bytes - left.bytes
    )


def _per_transfer(sizes: Sequence[_Size], size: float, seconds: Callable[[_Size], float]) -> float:
    """Beyond the largest size, a phase is taken to last as long as it does there."""
    inside = min(size, sizes[-1].bytes)
    return _between(sizes, inside, lambda each: seconds(each) / each.transfers) * size / inside


def _baseline(sizes: Sequence[_Size], size: float, number: int) -> float:
    return _per_transfer(sizes, size, lambda each: each.baseline[number])


def _modelled(sizes: Sequence[_Size], rounds: Sequence[int]) -> Curves:
    """A fixed cost for each transfer, read where it stands out most, and one for each phase."""
    per_phase = {n: fmean(each.extra_open_close[n] for each in sizes) for n in rounds}
    per_transfer = {n: (sizes[0].extra[n] - per_phase[n]) / sizes[0].transfers for n in rounds}

    def curves(size: float) -> list[float]:
        phases = _per_transfer(sizes, size, lambda _: 1)
        return [
            (per_transfer[n] + per_phase[n] * phases) / _baseline(sizes, size, n) for n in rounds
        ]

    return curves


def _measured(sizes: Sequence[_Size], rounds: Sequence[int]) -> Curves:
    """Far noisier, but it also holds for a cost that grows with the bytes, such as a copy."""

    def share(size: float, number: int) -> float:
        extra = _between(sizes, size, lambda each: each.extra[number] / each.transfers)
        return extra / _baseline(sizes, size, number)

    return lambda size: [share(size, n) for n in rounds]


def _best_curves(sizes: Sequence[_Size], rounds: Sequence[int], level: float) -> Curves:
    """The model, unless a larger size contradicts it."""
    modelled, measured = _modelled(sizes, rounds), _measured(sizes, rounds)
    for each in sizes[1:]:
        misses = (a - b for a, b in zip(measured(each.bytes), modelled(each.bytes), strict=True))
        low, high = ConfidenceSequence(misses).bounds(level / (len(sizes) - 1))
        if not low <= 0 <= high:
            return measured
    return modelled


def _last_above(share: Callable[[float], float], margin: float, low: int, high: int) -> float:
    """From this size the share stays within the margin: 0 if at once, infinite if never."""
    steps = max(math.ceil(math.log2(high / low) * _STEPS_PER_DOUBLING), 1)
    grid: list[float] = [low * (high / low) ** (step / steps) for step in range(steps + 1)]
    index = next((i for i in reversed(range(len(grid))) if share(grid[i]) > margin), None)
    if index is None:
        return 0
    if index == steps:
        return math.inf
    above, within = grid[index : index + 2]
    for _ in range(10):
        middle = (above + within) / 2
        above, within = (middle, within) if share(middle) > margin else (above, middle)
    return within


def _crossing(sizes: Sequence[_Size], margin: float, series: int) -> Crossing:
    smallest, largest = sizes[0].bytes, sizes[-1].bytes
    rounds = sorted(set.intersection(*(set(each.extra) for each in sizes)))
    # The largest break-even of several series is too high if any one of their lower ends is, but
    # too low only if the upper end of that very series is.
    strict = FALSE_ALARM_RATE / series
    curves = _best_curves(sizes, rounds, strict)

    def at(size: float) -> ConfidenceSequence:
        return ConfidenceSequence(curves(size))

    if at(smallest).bounds() == UNBOUNDED:
        return Crossing(state="too-few-rounds", smallest=smallest, largest=largest)
    low = _last_above(lambda size: at(size).bounds(strict)[0], margin, smallest, largest)
    high = _last_above(lambda size: at(size).bounds()[1], margin, smallest, largest)
    value = _last_above(lambda size: at(size).centre, margin, smallest, largest)
    value = min(max(value, low), high)
    state: State = "found"
    if high == 0:
        state = "below"
    elif at(smallest).bounds()[0] <= 0 and not low:
        state = "unresolved"
    elif value == 0:
        state = "below"
    elif low == math.inf and at(largest * _FURTHEST).bounds(strict)[0] > margin:
        state = "never"
    elif value == math.inf:
        state = "above"
        # No transfer is larger than a task's data, and more data would be another experiment.
        whole = round(largest * sizes[-1].transfers)
        value = _last_above(lambda size: at(size).centre, margin, largest, whole)
    return Crossing(
        state=state,
        value=round(value) if state in ("found", "above") and 0 < value < math.inf else None,
        low=round(min(low, largest)) or None,
        high=round(max(high, smallest)) if high < math.inf else None,
        smallest=smallest,
        largest=largest,
    )


def _largest(crossings: Sequence[Crossing]) -> Crossing:
    worst = max(
        crossings, key=lambda each: (get_args(State).index(each.state), each.value or math.inf)
    )
    highs = [each.high for each in crossings if each.high]
    return Crossing(
        state=worst.state,
        value=worst.value,
        low=max((each.low for each in crossings if each.low), default=None),
        high=max(highs) if len(highs) == len(crossings) else None,
        smallest=worst.smallest,
        largest=worst.largest,
    )
