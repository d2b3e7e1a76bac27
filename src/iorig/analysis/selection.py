"""Order statistics of all pairwise sums, without holding them all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from iorig.analysis.ranks import Floats

Indices = NDArray[np.intp]

_FEW_ENOUGH_TO_LIST = 50_000


def ranked_sums(rows: Floats, columns: Floats, start: Indices, ranks: Sequence[int]) -> list[float]:
    """The values at `ranks` (from 0) among `rows[i] + columns[j]` for all `j >= start[i]`.

    `columns` must be sorted.
    """
    stop = np.full(len(rows), len(columns), dtype=np.intp)
    if (stop - start).sum() <= _FEW_ENOUGH_TO_LIST:
        sums = _sorted_sums(rows, columns, start, stop)
        return [float(sums[rank]) for rank in ranks]
    return [_select(rows, columns, start, stop, rank) for rank in ranks]


def _select(rows: Floats, columns: Floats, start: Indices, stop: Indices, rank: int) -> float:
    while (stop - start).sum() > _FEW_ENOUGH_TO_LIST:
        pivot = _pivot(rows, columns, start, stop)
        below = _first_reaching(pivot, rows, columns, start, stop)
        above = _first_reaching(np.nextafter(pivot, np.inf), rows, columns, below, stop)
        up_to_pivot = int((above - start).sum())
        if rank < (below - start).sum():
            stop = below
        elif rank < up_to_pivot:
            return pivot
        else:
            start, rank = above, rank - up_to_pivot
    return float(_sorted_sums(rows, columns, start, stop)[rank])


def _pivot(rows: Floats, columns: Floats, start: Indices, stop: Indices) -> float:
    """The weighted median of the rows' medians, which has a quarter of the sums on each side."""
    live = np.flatnonzero(stop > start)
    medians = rows[live] + columns[(start + stop)[live] // 2]
    order = np.argsort(medians)
    running = np.cumsum((stop - start)[live][order])
    return float(medians[order[np.searchsorted(running, running[-1] / 2)]])


def _first_reaching(
    limit: float, rows: Floats, columns: Floats, low: Indices, high: Indices
) -> Indices:
    """Bisects every row at once. Searching for `limit - rows` would round ties apart."""
    while (searching := low < high).any():
        middle = (low + high) // 2
        short = searching & (rows + columns.take(middle, mode="clip") < limit)
        low, high = np.where(short, middle + 1, low), np.where(short, high, middle)
    return low


def _sorted_sums(rows: Floats, columns: Floats, start: Indices, stop: Indices) -> Floats:
    lengths = stop - start
    offsets = np.repeat(stop - np.cumsum(lengths), lengths)
    sums: Floats = np.repeat(rows, lengths) + columns[np.arange(len(offsets)) + offsets]
    sums.sort()
    return sums
