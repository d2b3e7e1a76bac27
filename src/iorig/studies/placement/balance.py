"""How evenly each arm loaded the targets, and what placement gained in bandwidth."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.stopping import Look, open_contrasts
from iorig.analysis.verdicts import Judgement, verdicts_of
from iorig.model.plan import CONTROL_ARM
from iorig.studies.placement.readings import TargetLoads, target_loads


class Balance(Struct, frozen=True, kw_only=True):
    """One arm at one point, over the launches that count. Its fields are JSON keys."""

    point: dict[str, str]
    arm: str
    placed: bool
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
    api: str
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
    found = []
    for cell in findings.measured_cells:
        launches = [target_loads(launch[0]) for launch in cell.launches.values()]
        loads = [each for each in launches if each and any(each.files.values())]
        if cell.access == "write" and loads:
            found.append(_balance(cell, sorted(loads, key=max_over_mean)))
    return found


def placed_contrasts(cells: Sequence[Cell]) -> list[Contrast]:
    """Each arm with placement against the unplaced one of its API, which may be no baseline."""
    arms = [cell for cell in cells if cell.arm != CONTROL_ARM]
    unplaced = {
        (*cell.key[:2], cell.configuration.api): cell
        for cell in reversed(arms)
        if not _is_placed(cell)
    }
    return [
        Contrast(cell, without)
        for cell in arms
        if _is_placed(cell) and cell.figures
        if (without := unplaced.get((*cell.key[:2], cell.configuration.api)))
    ]


def improvements(findings: Findings) -> Iterator[Improvement]:
    compared = placed_contrasts(findings.cells)
    verdicts = verdicts_of(compared, findings.margin_percent, paired=findings.paired)
    for contrast, verdict in zip(compared, verdicts, strict=True):
        cell, without = contrast.arm, contrast.baseline
        if verdict.ratio:
            yield Improvement(
                point=cell.point,
                access=cell.access,
                arm=cell.arm,
                baseline=without.arm,
                api=cell.configuration.api,
                pairs=verdict.pairs,
                percent=_gain(verdict.ratio),
                low=_gain(verdict.high) if verdict.high else None,
                high=_gain(verdict.low) if verdict.low else None,
                verdict=verdict.verdict,
            )


def needs(look: Look) -> Iterator[Cell]:
    return open_contrasts(look, placed_contrasts(look.cells))


def _is_placed(cell: Cell) -> bool:
    asked = cell.configuration
    return asked.parameters.get("placed") == "1" or "iorig-placement run" in asked.command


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
        placed=_is_placed(cell),
        kind=typical.kind,
        launches=len(launches),
        max_over_mean=median(map(max_over_mean, launches)),
        worst=max_over_mean(launches[-1]),
        least_possible=math.ceil(mean) / mean,
        files_per_target=typical.files,
        histogram={files: n / len(launches) for files, n in sorted(targets_by_load.items())},
    )
