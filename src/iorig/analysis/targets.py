"""Figures against targets. The chance that any verdict of a run is ever wrong is at most 5%.

A target is set against the median of the rounds, by the sign sequence, which assumes nothing of
how they scatter. The targets share the 5% equally.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

from msgspec import Struct

from iorig.analysis.cells import Cell
from iorig.analysis.estimates import Estimate
from iorig.analysis.levels import gate_level
from iorig.analysis.sequences import median_estimate, sign_rank
from iorig.analysis.stopping import Look
from iorig.model.measurement import Measurement
from iorig.model.metric import Metric
from iorig.model.target import Target

FLATTERING = ("cached", "unsynced", "no-wear-out")
"""The flags of a row that may be faster than the storage is."""

TargetVerdict = Literal["pass", "fail", "undecided"]


class Rates(Struct, frozen=True):
    """What the rounds of one cell gave, less those that a flag keeps out."""

    values: list[float] = []
    flattered: list[bool] = []
    """For each value."""
    best: float | None = None
    """The best single repetition."""

    @classmethod
    def of(cls, cell: Cell, metric: str, factor: float = 1) -> "Rates":
        by_round = cell.values(Metric(metric))
        launches = [cell.launches[number] for number in by_round]
        singles = (row.values.get(metric, 0) * factor for each in launches for row in each)
        return cls(
            [value * factor for value in by_round.values()],
            [any(map(_is_flattered, each)) for each in launches],
            max(singles, default=None),
        )

    @property
    def proven(self) -> list[float]:
        """The least that the storage can have given. Leaving flattered rounds out would bias it."""
        return [
            0 if doubt else each for each, doubt in zip(self.values, self.flattered, strict=True)
        ]

    def estimate(self, level: float) -> Estimate | None:
        return median_estimate(self.values, level) if self.values else None


class Standing(Struct, frozen=True):
    """Of one target, in its own unit."""

    target: Target
    cell: Cell | None
    rates: Rates
    level: float

    @property
    def estimate(self) -> Estimate | None:
        return self.rates.estimate(self.level)

    @property
    def verdict(self) -> TargetVerdict:
        if self._is_above(self.rates.proven):
            return "pass"
        high = self.estimate.high if self.estimate else None
        return "fail" if high is not None and high < self.target.at_least else "undecided"

    @property
    def is_withheld(self) -> bool:
        """It would pass, but for rounds that may have been flattered."""
        return self.verdict == "undecided" and self._is_above(self.rates.values)

    def is_worth_a_round(self, left: int) -> bool:
        """It is undecided, and so many more rounds could change that."""
        rates, goal = self.rates, self.target.at_least
        if self.verdict != "undecided" or not left or (self.is_withheld and all(rates.flattered)):
            return False
        against_a_pass = sum(each <= goal for each in rates.proven)
        against_a_fail = sum(each >= goal for each in rates.values)
        return min(against_a_pass, against_a_fail) < sign_rank(len(rates.values) + left, self.level)

    def _is_above(self, values: list[float]) -> bool:
        low = median_estimate(values, self.level).low if values else None
        return low is not None and low > self.target.at_least


def standings(targets: Sequence[Target], cells: Sequence[Cell]) -> list[Standing]:
    by_key, level = {cell.key: cell for cell in cells}, gate_level(len(targets))

    def standing(target: Target) -> Standing:
        cell = by_key.get((target.point, target.operation, target.arm))
        rates = Rates.of(cell, target.metric, target.factor) if cell else Rates()
        return Standing(target, cell, rates, level)

    return list(map(standing, targets))


def fewest_rounds(targets: int) -> int:
    """Before this round, none of so many targets can be decided."""
    return next(rounds for rounds in count() if sign_rank(rounds, gate_level(targets)))


def open_targets(look: Look) -> Iterator[Cell]:
    """The rule for stopping, in a run that has targets."""
    for each in standings(look.targets, look.cells):
        if (cell := each.cell) and each.rates.values:
            rounds = look.rounds_of(cell)
            # Even where the rounds allowed are too few for a verdict, they improve the median.
            too_few = rounds.most < fewest_rounds(len(look.targets))
            if too_few or each.is_worth_a_round(rounds.left):
                yield cell


def _is_flattered(row: Measurement) -> bool:
    return any(code in FLATTERING for code in row.flags)
