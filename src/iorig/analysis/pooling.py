"""One figure from several series of paired differences, such as those of every point."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from iorig.analysis.cells import Cell
from iorig.analysis.sequences import FEWEST_ROUNDS, ConfidenceSequence

_SHARE_PRESENT = 0.9
_SHARE_OF_MAIN_PARTS = 0.95


class Part(NamedTuple):
    cell: Cell
    by_round: Mapping[int, float]
    weight: float = 1.0


def pooled(parts: Sequence[Part]) -> ConfidenceSequence:
    """Each round counts once, by its weighted mean, so the parts may be correlated in any way.

    A round counts only if nearly all the weight has it. Points stop because of what they show,
    so those that go on are no fair sample of them all.
    """
    parts = _usable(parts)
    sums: dict[int, float] = {}
    weights: dict[int, float] = {}
    for _, by_round, weight in parts:
        for number, value in by_round.items():
            sums[number] = sums.get(number, 0) + weight * value
            weights[number] = weights.get(number, 0) + weight
    enough = _SHARE_PRESENT * sum(each.weight for each in parts)
    return ConfidenceSequence(sums[n] / weight for n, weight in weights.items() if weight >= enough)


def main_parts(parts: Sequence[Part]) -> list[Part]:
    """Those without which a round would not count."""
    weights = sorted((each.weight for each in parts), reverse=True)
    enough = _SHARE_OF_MAIN_PARTS * sum(weights)
    held = zip(weights, accumulate(weights), strict=True)
    least = next((weight for weight, total in held if total >= enough), 0)
    return [each for each in parts if each.weight >= least]


def _usable(parts: Sequence[Part]) -> list[Part]:
    """A point that failed in its first rounds must not leave all the others without an interval."""
    longest = max((len(each.by_round) for each in parts), default=0)
    return [each for each in parts if len(each.by_round) >= min(longest, FEWEST_ROUNDS)]
