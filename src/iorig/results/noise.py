"""Flags the points whose times vary too much."""

import math
import statistics
from collections import defaultdict

from msgspec.structs import replace

from iorig.model.rows import Row
from iorig.results import flags
from iorig.results.flags import FLAGS

_FEWEST_FOR_SPREAD = 3


def flag_noise(rows: list[Row]) -> list[Row]:
    """Noise belongs to a point, so it is judged once all the rows are known."""
    times: dict[tuple[object, str, str], dict[int, list[float]]] = defaultdict(dict)
    points = [tuple(row.point.items()) for row in rows]
    for point, row in zip(points, rows, strict=True):
        cost = 1 / row.bw_mib_s if row.time_limit_s and row.bw_mib_s else row.total_s
        if cost and flags.is_valid(row):
            times[point, row.access, row.arm].setdefault(row.round, []).append(cost)
    noisy = {key[:2] for key, rounds in times.items() if _is_noisy(list(rounds.values()))}
    with_noise = {
        codes: tuple(code for code in FLAGS if code in codes or code == flags.NOISY.code)
        for codes in {row.flags for row in rows}
    }
    return [
        replace(row, flags=with_noise[row.flags]) if (point, row.access) in noisy else row
        for point, row in zip(points, rows, strict=True)
    ]


def _is_noisy(rounds: list[list[float]]) -> bool:
    """Verdicts use each launch's median. With too few launches, the repetitions must tell."""
    if len(rounds) >= _FEWEST_FOR_SPREAD:
        times = [statistics.median(each) for each in rounds]
    else:
        times = [time for each in rounds for time in each]
    if len(times) < _FEWEST_FOR_SPREAD:
        return False
    mean = statistics.fmean(times)
    deviation = math.dist(times, [mean] * len(times)) / math.sqrt(len(times) - 1)
    return deviation > flags.NOISY_SPREAD * mean
