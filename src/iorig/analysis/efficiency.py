"""Bandwidth as a share of the peak that a site states."""

from msgspec import Struct

from iorig.analysis.cells import ACCESSES, Cell
from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings


class Efficiency(Struct, frozen=True, kw_only=True):
    """Its fields are keys of the JSON."""

    point: dict[str, str]
    access: str
    arm: str
    tasks: int
    bw_mib_s: Estimate
    percent_of_peak: Estimate | None
    flags: tuple[str, ...]


def stated_peak(findings: Findings) -> float | None:
    return findings.results.manifest.site.usable_peak_mib_s


def efficiency_of(cell: Cell, peak_mib_s: float | None) -> Efficiency:
    return Efficiency(
        point=cell.point,
        access=cell.access,
        arm=cell.arm,
        tasks=cell.sample.tasks or 1,
        bw_mib_s=cell.bandwidth_estimate,
        percent_of_peak=cell.bandwidth_estimate.times(100 / peak_mib_s) if peak_mib_s else None,
        flags=cell.flags,
    )


def fastest_by_tasks(findings: Findings) -> list[Cell]:
    """For each access and task count, from the fewest tasks to the most."""
    ranked = sorted(
        findings.measured_cells, key=lambda cell: (cell.sample.tasks or 1, cell.bandwidth or 0)
    )
    return list({(cell.access, cell.sample.tasks): cell for cell in ranked}.values())


def at_full_load(findings: Findings) -> list[Efficiency]:
    """Writing and reading with the most tasks that were measured."""
    last = {cell.access: cell for cell in fastest_by_tasks(findings)}
    peak = stated_peak(findings)
    return [efficiency_of(last[access], peak) for access in ACCESSES if access in last]
