"""How evenly each arm loaded the targets, and what placement gained in bandwidth."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import median

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Judgement, verdict_of
from iorig.model.plan import point_label
from iorig.model.rows import TargetLoads
from iorig.results.flags import UNPAIRED

PLACED = "BPIO"


class Balance(Struct, frozen=True, kw_only=True):
    """One arm at one point, over the launches that count. Its fields are JSON keys."""

    point: dict[str, str]
    arm: str
    kind: str
    launches: int
    max_over_mean: float
    """The median over launches. Targets without a file are part of the mean."""
    worst: float
    least_possible: float
    files_per_target: dict[int, int]
    """In the launch of median balance."""
    histogram: dict[int, float]
    """How many targets had so many files, on average over launches."""


class Improvement(Struct, frozen=True, kw_only=True):
    """100 * (bandwidth with placement / bandwidth without - 1). Its fields are JSON keys."""

    point: dict[str, str]
    access: str
    arm: str
    baseline: str
    pairs: int
    percent: float
    low: float | None
    high: float | None
    verdict: Judgement

    @property
    def ratio(self) -> Estimate:
        low, high = (None if end is None else 1 + end / 100 for end in (self.low, self.high))
        return Estimate(1 + self.percent / 100, low, high)


def max_over_mean(loads: TargetLoads) -> float:
    return max(loads.files.values()) * len(loads.files) / sum(loads.files.values())


def balances(findings: Findings) -> list[Balance]:
    counted = {
        (point_label(row.point), row.arm, row.round): row.target_loads
        for row in findings.results.rows
        if row.target_loads and UNPAIRED.code not in row.flags
    }
    found = []
    for cell in findings.measured_cells:
        launches = [counted.get((point_label(cell.point), cell.arm, n)) for n in cell.timings]
        loads = [each for each in launches if each and any(each.files.values())]
        if cell.access == "write" and loads:
            found.append(_balance(cell, sorted(loads, key=max_over_mean)))
    return found


def improvements(findings: Findings) -> Iterator[Improvement]:
    """Each arm with placement against the same arm without, which need not be the baseline."""
    cells = {cell.key: cell for cell in findings.cells}
    for cell in findings.measured_cells:
        without = cells.get((*cell.key[:2], _without_placement(cell.arm)))
        if not cell.arm.endswith(PLACED) or not without:
            continue
        verdict = verdict_of(
            Contrast(cell, without), findings.margin_percent, paired=findings.paired
        )
        if verdict.ratio:
            yield Improvement(
                point=cell.point,
                access=cell.access,
                arm=cell.arm,
                baseline=without.arm,
                pairs=verdict.pairs,
                percent=_gain(verdict.ratio),
                low=_gain(verdict.high) if verdict.high else None,
                high=_gain(verdict.low) if verdict.low else None,
                verdict=verdict.verdict,
            )


def _without_placement(arm: str) -> str:
    return arm.removesuffix(PLACED).removesuffix("+") or "default"


def _gain(time_ratio: float) -> float:
    """Bandwidths are in the inverse ratio of the times for the same bytes."""
    return 100 * (1 / time_ratio - 1)


def _balance(cell: Cell, launches: list[TargetLoads]) -> Balance:
    typical = launches[len(launches) // 2]
    mean = sum(typical.files.values()) / len(typical.files)
    targets_by_load = Counter(files for each in launches for files in each.files.values())
    return Balance(
        point=cell.point,
        arm=cell.arm,
        kind=typical.kind,
        launches=len(launches),
        max_over_mean=median(map(max_over_mean, launches)),
        worst=max_over_mean(launches[-1]),
        least_possible=math.ceil(mean) / mean,
        files_per_target=typical.files,
        histogram={files: n / len(launches) for files, n in sorted(targets_by_load.items())},
    )
