"""How bytes are spread over ranks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

from iorig.tools.replay.records import ALL_RANKS, Record


@dataclass(frozen=True, slots=True)
class Load:
    """Bytes that a run of ranks moved between them."""

    ranks: range
    bytes: float
    unevenness: float = 0.0
    """The standard deviation of their shares, over the mean."""


@dataclass(frozen=True, slots=True)
class Spread:
    tasks: int
    unevenness: float


def load_of(record: Record, moved: int, job_tasks: int) -> Load:
    """A file that all ranks opened may be written by one, which only the variance gives away."""
    if record.rank != ALL_RANKS:
        return Load(range(record.rank, record.rank + 1), moved)
    mean = (record.write.bytes + record.read.bytes) / job_tasks
    spread = _working(job_tasks, sqrt(record.bytes_variance) / mean)
    first = min(record.slowest_rank, job_tasks - spread.tasks)
    return Load(range(first, first + spread.tasks), moved, spread.unevenness)


def spread_of(loads: Iterable[Load]) -> Spread:
    steps: dict[int, float] = defaultdict(float)
    covering: dict[int, int] = defaultdict(int)
    total = within = 0.0
    for load in loads:
        for rank, sign in ((load.ranks.start, 1), (load.ranks.stop, -1)):
            steps[rank] += sign * load.bytes / len(load.ranks)
            covering[rank] += sign
        total += load.bytes
        within += load.bytes * load.unevenness
    ranks = depth = 0
    level = squares = 0.0
    for start, stop in pairwise(sorted(steps)):
        level += steps[start]
        depth += covering[start]
        if depth:
            ranks += stop - start
            squares += (stop - start) * level**2
    between = _working(ranks, sqrt(max(ranks * squares / total**2 - 1, 0)))
    return Spread(between.tasks, max(between.unevenness, within / total))


def _working(ranks: int, unevenness: float) -> Spread:
    """All the ranks, unless the spread is that of half of them or fewer doing all the work."""
    equivalent = ranks / (1 + unevenness**2)
    if equivalent > 0.51 * ranks:
        return Spread(ranks, unevenness)
    return Spread(max(round(equivalent), 1), 0.0)
