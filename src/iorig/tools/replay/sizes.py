"""Recovers the sizes of a file's accesses.

Darshan keeps a histogram and a byte count for each direction, but its four commonest exact sizes
for both directions together.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, replace
from itertools import accumulate
from math import isclose, sqrt

from iorig.system.units import GIB
from iorig.tools.replay.records import BIN_LIMITS, Traffic

_BIN_RANGES = list(zip((0, *BIN_LIMITS), (*BIN_LIMITS, 1024 * GIB), strict=True))


@dataclass(frozen=True, slots=True)
class Accesses:
    """Calls of one size."""

    size: float
    calls: float
    bytes: float
    exact: bool
    """The size is one that Darshan recorded, not an estimate."""
    collective: bool = False


def split_by_size(traffic: Traffic, opposite: Traffic, common: Counter[int]) -> list[Accesses]:
    """Largest first. The bytes add up to those of `traffic`."""
    mean = traffic.bytes / traffic.calls
    if not any(traffic.histogram):
        found = [Accesses(mean, traffic.calls, traffic.bytes, exact=False)]
    elif mean.is_integer() and common[int(mean)] >= traffic.calls == max(traffic.histogram):
        found = [Accesses(mean, traffic.calls, traffic.bytes, exact=True)]
    else:
        by_bin = [
            _in_bin(index, calls, opposite.histogram[index] if opposite.histogram else 0, common)
            for index, calls in enumerate(traffic.histogram)
        ]
        _settle_heaviest_bin(by_bin, traffic, common)
        found = _fit([each for accesses in by_bin for each in accesses], traffic.bytes)
    found.sort(key=lambda each: -each.size)
    return _mark_collective(found, traffic.collective) if traffic.collective else found


def _bin_of(size: float) -> int:
    return bisect_left(BIN_LIMITS, size)


def _in_bin(index: int, calls: int, opposite_calls: int, common: Counter[int]) -> list[Accesses]:
    if not calls:
        return []
    known = {size: count for size, count in common.items() if _bin_of(size) == index}
    share = calls / max(calls + opposite_calls, sum(known.values()))
    found = [Accesses(size, n * share, size * n * share, exact=True) for size, n in known.items()]
    rest = calls - sum(each.calls for each in found)
    if rest >= 0.5:
        low, high = _BIN_RANGES[index]
        guess = sqrt(max(low, 1) * min(high, 4 * GIB))
        found.append(Accesses(guess, rest, guess * rest, exact=False))
    return found


def _settle_heaviest_bin(
    by_bin: list[list[Accesses]], traffic: Traffic, common: Counter[int]
) -> None:
    """Reads and writes of two sizes in one bin are told apart by their byte counts."""
    weights = [sum(each.bytes for each in accesses) for accesses in by_bin]
    index = weights.index(max(weights))
    calls = traffic.histogram[index]
    mean = (traffic.bytes - sum(weights) + weights[index]) / calls
    for each in by_bin[index]:
        if (
            each.exact
            and common[int(each.size)] >= calls
            and isclose(each.size, mean, rel_tol=0.01)
        ):
            by_bin[index] = [Accesses(each.size, calls, each.size * calls, exact=True)]


def _fit(found: list[Accesses], total: int) -> list[Accesses]:
    """Moves the estimates within their bins, largest first, until the bytes add up."""
    missing = total - sum(each.bytes for each in found)
    for place in reversed(range(len(found))):
        each = found[place]
        if not each.exact:
            low, high = _BIN_RANGES[_bin_of(each.size)]
            size = min(max(each.size + missing / each.calls, low + 1), high)
            missing -= size * each.calls - each.bytes
            found[place] = replace(each, size=size, bytes=size * each.calls)
    if abs(missing) < 0.5:
        return found
    # What is left comes of sizes given to the wrong direction, or of calls that were cut short.
    heaviest = max(found, key=lambda each: each.bytes)
    others = total - missing - heaviest.bytes
    if heaviest.exact and abs(missing) < others:
        scale = 1 + missing / others
        return [a if a is heaviest else replace(a, bytes=a.bytes * scale) for a in found]
    return [replace(each, bytes=each.bytes * total / (total - missing)) for each in found]


def _mark_collective(largest_first: list[Accesses], collective: int) -> list[Accesses]:
    """Darshan counts collective calls but not their sizes.

    They are taken to be the largest, since libraries write their small bookkeeping independently,
    unless their number is exactly that of the smallest.
    """

    def ends_a_size(order: list[Accesses]) -> bool:
        return collective in map(round, accumulate(each.calls for each in order))

    smallest_first = largest_first[::-1]
    from_smallest = ends_a_size(smallest_first) and not ends_a_size(largest_first)
    marked, left = [], float(collective)
    for each in smallest_first if from_smallest else largest_first:
        marked.append(replace(each, collective=left > each.calls / 2))
        left -= each.calls
    return marked[::-1] if from_smallest else marked
