"""Times and volumes recovered from IOR's rounded figures."""

import math

from iorig.programs.ior.parsing.records import Phase, Rounding, Run
from iorig.system.units import MIB

_SLACK = 1.001


def moved_bytes(run: Run, phase: Phase) -> float | None:
    """IOR gives no warning of a shortfall for HDF5 and NCMPI, but its bandwidth shows one."""
    if phase.moved_bytes is not None:
        return phase.moved_bytes
    expected, bandwidth, total = run.expected_bytes, phase.bw_mib_s, phase.total_s
    measured = finite(bandwidth * total * MIB) if total and total > 0 < bandwidth else None
    if not total or expected == 0:
        return None if run.has_time_limit else expected
    if run.rounding is Rounding.UNRELATED:
        return measured if run.has_time_limit else expected
    if expected is None:
        return measured
    return measured if measured and most_bytes(run, phase) < expected else expected


def most_bytes(run: Run, phase: Phase) -> float:
    """The most that the printed bandwidth and time can stand for."""
    bandwidth, total, error = phase.bw_mib_s, phase.total_s or 0, run.rounding.error
    return (bandwidth + error(bandwidth)) * (total + error(total)) * MIB * _SLACK


def total_seconds(run: Run, phase: Phase, moved: float | None) -> float | None:
    return _sharpen(phase.total_s, moved and moved / MIB, phase.bw_mib_s, run.rounding)


def transfer_seconds(run: Run, phase: Phase, moved: float | None) -> float | None:
    # An amount derived from the rounded total is too coarse to improve on another time.
    is_exact = moved in (phase.moved_bytes, run.expected_bytes)
    transfers = moved / run.transfer_bytes if moved and is_exact and run.transfer_bytes else None
    return _sharpen(phase.xfer_s, transfers, phase.iops, run.rounding)


def finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _sharpen(
    printed: float | None, work: float | None, rate: float | None, rounding: Rounding
) -> float | None:
    """Work over rate, where that is the more exact and agrees with the printed time."""
    if printed is None or not work or not rate or rate < 0 or rounding is Rounding.UNRELATED:
        return finite(printed)
    derived = work / rate
    printed_error, derived_error = rounding.error(printed), derived * rounding.error(rate) / rate
    if derived_error < printed_error and abs(derived - printed) <= printed_error + derived_error:
        return float(f"{derived:.7g}")
    return finite(printed)
