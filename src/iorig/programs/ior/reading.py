"""IOR's metrics, and the readings in its output."""

from collections.abc import Iterator

from msgspec.structs import replace

from iorig.model.doubts import STAND_IN_SUFFIX, Caveat
from iorig.model.manifest import STAND_IN
from iorig.model.measurement import Measurement
from iorig.model.metric import WALL_TIME, Metric
from iorig.model.program import LaunchOutput, Reading
from iorig.programs.ior.evidence import Circumstances, Evidence, evidence_by_run
from iorig.programs.ior.flags import RULES, flags_of
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.stonewall import rate_at_limit
from iorig.programs.ior.timing import finite, total_seconds, transfer_seconds
from iorig.system.units import MIB

BANDWIDTH_AT_LIMIT = Metric("limit_bw_mib_s", "MiB/s", "higher", "bandwidth at the time limit")
BANDWIDTH = Metric("bw_mib_s", "MiB/s", "higher", "bandwidth", at_limit=BANDWIDTH_AT_LIMIT)
IOPS_AT_LIMIT = Metric("limit_iops", "IOPS", "higher", "transfer rate at the time limit")
IOPS = Metric("iops", "IOPS", "higher", "transfer rate", at_limit=IOPS_AT_LIMIT)
TOTAL_TIME = Metric("total_s", "s", title="time", rate=BANDWIDTH, shown_as_rate=True)
METRICS = (
    TOTAL_TIME,
    Metric("open_s", "s", title="open time"),
    Metric("xfer_s", "s", title="transfer time", rate=IOPS),
    Metric("close_s", "s", title="close time"),
    BANDWIDTH,
    IOPS,
    BANDWIDTH_AT_LIMIT,
    IOPS_AT_LIMIT,
    WALL_TIME,
)
FLAGS = tuple(flag for flag, _ in RULES)
PDI_STAND_IN = Caveat(
    f"PDI{STAND_IN_SUFFIX}",
    "No real PDI was loaded. The stand-in's overhead is not PDI's: for that, run with IOR from a "
    "Spack environment or an image.",
)
CAVEATS = (PDI_STAND_IN,)

_ROUNDING = 0.005
"""IOR prints rates and times with two decimals or more."""
_NEARLY_ALL = 0.99


def read(launch: LaunchOutput) -> Iterator[Reading]:
    circumstances = Circumstances(launch, parse_output(launch.stdout, launch.stderr).runs)
    for evidences in evidence_by_run(circumstances, summaries=launch.summaries):
        yield from readings_of(evidences)


def readings_of(evidences: list[Evidence]) -> Iterator[Reading]:
    """Of one run."""
    if not evidences:
        return
    run, asked = evidences[0].run, evidences[0].launch.configuration
    api, facts = run.api or asked.api, _facts(evidences[0])
    caveats = caveats_of(api, facts)
    for evidence in evidences:
        reading = Reading(
            operation=evidence.phase.access,
            values=_values(evidence),
            seconds=evidence.total_s,
            time_limited=bool(evidence.time_limit_s or asked.stonewall),
            api=api,
            nodes=run.nodes,
            tasks=run.tasks,
            tasks_asked=run.tasks_option,
            transfer_bytes=run.transfer_bytes,
            block_bytes=run.block_bytes or asked.block_bytes,
            segments=asked.segments if run.segments is None or asked.stonewall else run.segments,
            facts=facts,
            flags=flags_of(evidence),
            caveats=caveats,
        )
        # A read has no limit of its own where it takes its amount from a write that had one.
        cut_short = share_moved(reading, _ROUNDING) < _NEARLY_ALL
        yield replace(reading, time_limited=True) if cut_short else reading


def caveats_of(api: str, facts: dict[str, str]) -> tuple[str, ...]:
    return (PDI_STAND_IN.name,) if api == "PDI" and STAND_IN in facts["pdi_runtime"] else ()


def share_moved(work: Reading | Measurement, slack: float = 0) -> float:
    """Of the bytes that were asked for; all of them where that is unknown."""
    rate, total = work.values.get("bw_mib_s"), work.values.get("total_s")
    if not (rate and total and work.tasks and work.block_bytes and work.segments):
        return 1
    return (rate + slack) * MIB * (total + slack) / (work.tasks * work.block_bytes * work.segments)


def open_and_close_s(measurement: Measurement) -> float | None:
    opening, closing = measurement.values.get("open_s"), measurement.values.get("close_s")
    return None if opening is None or closing is None else opening + closing


def _values(evidence: Evidence) -> dict[str, float]:
    run, phase, moved = evidence.run, evidence.phase, evidence.moved_bytes
    rate, iops = finite(phase.bw_mib_s), finite(phase.iops)
    total, transfer = total_seconds(run, phase, moved), transfer_seconds(run, phase, moved)
    if iops is None and moved and transfer and run.transfer_bytes:
        # Releases before 3.3 do not print it.
        iops = finite(_rounded(moved / run.transfer_bytes / transfer))
    if (sync := run.sync_s) and sync > 0 and phase.access == "write" and rate and (total or 0) > 0:
        # A sync that followed the engine counts as IOR counts its own.
        (rate, total), (iops, transfer) = _slowed(rate, total, sync), _slowed(iops, transfer, sync)
    early = rate_at_limit(run, phase) if phase.wear_out else None
    values = {
        "bw_mib_s": rate,
        "iops": iops,
        "open_s": finite(phase.open_s),
        "xfer_s": transfer,
        "close_s": finite(phase.close_s),
        "total_s": total,
        BANDWIDTH_AT_LIMIT.name: early,
        IOPS_AT_LIMIT.name: early and _rounded(early * MIB / (run.transfer_bytes or 1)),
    }
    return {name: value for name, value in values.items() if value is not None}


def _slowed(
    rate: float | None, seconds: float | None, more: float
) -> tuple[float | None, float | None]:
    if seconds is None or seconds < 0:
        return None, seconds
    return rate and _rounded(rate * seconds / (seconds + more)), round(seconds + more, 9)


def _rounded(value: float) -> float:
    return float(f"{value:.7g}")


def _facts(evidence: Evidence) -> dict[str, str]:
    launch, run, limit = evidence.launch, evidence.run, evidence.time_limit_s
    # Rows of other APIs take the engine's PDI, but iorig-hpio has none.
    runtime = "" if run.engine == "hpio" else launch.pdi_runtime
    if run.api_version.startswith("PDI "):
        runtime = run.api_version.removeprefix("PDI ").strip()
    return {
        "engine": run.engine,
        "pdi_runtime": runtime,
        "mpi_io": launch.mpi_io.component(run),
        "hints_in_force": "\n".join(sorted(map("=".join, run.romio_hints))),
        "time_limit_in_seconds": f"{limit:g}" if limit else "",
    }
