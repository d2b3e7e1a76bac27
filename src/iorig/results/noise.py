"""Flags the points whose measurements vary too much."""

import math
import statistics
from collections import defaultdict

from msgspec.structs import replace

from iorig.model.measurement import Results
from iorig.results import flags

_FEWEST_FOR_SPREAD = 3


def flag_noise(results: Results) -> Results:
    """Noise belongs to a point, so it is judged once all the measurements are known."""
    costs: dict[tuple[object, str, str], dict[int, list[float]]] = defaultdict(dict)
    placed = [(tuple(each.point.items()), each) for each in results.measurements]
    for point, each in placed:
        metric = each.judged
        if (value := each.values.get(metric.name, 0)) > 0 and results.is_valid(each):
            by_round = costs[point, each.operation, each.arm]
            by_round.setdefault(each.round, []).append(metric.cost(value))
    noisy = {key[:2] for key, rounds in costs.items() if _is_noisy(list(rounds.values()))}
    with_noise = {
        codes: tuple(code for code in results.flags if code in codes or code == flags.NOISY.code)
        for codes in {each.flags for each in results.measurements}
    }
    flagged = [
        replace(each, flags=with_noise[each.flags]) if (point, each.operation) in noisy else each
        for point, each in placed
    ]
    return replace(results, measurements=flagged)


def _is_noisy(rounds: list[list[float]]) -> bool:
    """Verdicts use each launch's median. With too few launches, the repetitions must tell."""
    if len(rounds) >= _FEWEST_FOR_SPREAD:
        costs = [statistics.median(each) for each in rounds]
    else:
        costs = [cost for each in rounds for cost in each]
    if len(costs) < _FEWEST_FOR_SPREAD:
        return False
    mean = statistics.fmean(costs)
    deviation = math.dist(costs, [mean] * len(costs)) / math.sqrt(len(costs) - 1)
    return deviation > flags.NOISY_SPREAD * mean
