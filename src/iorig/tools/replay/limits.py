"""Says what a log does not show, and what IOR cannot imitate of the rest."""

from collections.abc import Iterator

from iorig.studies.replay import shapes
from iorig.studies.replay.pattern import Phase
from iorig.system.units import format_size
from iorig.tools.replay import phases
from iorig.tools.replay.groups import Group
from iorig.tools.replay.layers import Stream
from iorig.tools.replay.records import Log

_LIBRARY_SUFFIXES = (".h5", ".hdf5", ".nc", ".nc4", ".cdf")
_UNEVEN = 0.25
_FEW = 100
"""Fewer calls than this are not worth a warning."""


def of_log(log: Log, streams: list[Stream]) -> Iterator[str]:
    if log.partial_modules:
        yield (
            f"The log is partial: Darshan ran out of records for {', '.join(log.partial_modules)}, "
            "so the volumes are lower bounds and whole phases may be missing. "
            "Capture again with a higher MAX_RECORDS and MODMEM."
        )
    lowest = [record for record in log.records if record.module in ("POSIX", "STDIO", "DFS")]
    metadata_calls = sum(record.metadata_calls for record in lowest)
    metadata_seconds = sum(record.metadata_seconds for record in lowest)
    data_seconds = sum(stream.traffic.seconds for stream in streams)
    if metadata_calls > _FEW * log.tasks and metadata_seconds > data_seconds / 3:
        share = metadata_seconds / (metadata_seconds + data_seconds)
        yield (
            f"Metadata took {share:.0%} of the I/O time, with {metadata_calls:,} opens and stats. "
            "IOR does not imitate that; mdtest does."
        )
    if any(record.mappings for record in lowest):
        yield "The application mapped files into memory. Darshan does not see those accesses."


def of_leftovers(groups: list[Group], all_bytes: int) -> Iterator[str]:
    moved, calls = sum(each.bytes for each in groups), round(sum(each.calls for each in groups))
    if calls >= _FEW or moved >= all_bytes / 100:
        yield (
            f"{calls:,} calls that moved {format_size(moved)} ({moved / all_bytes:.1%} of the "
            "data) weigh too little to make a phase, and are not replayed."
        )


def of_phase(phase: Phase, group: Group) -> Iterator[str]:
    yield from _of_layer(phase, group)
    yield from _of_sizes(phase, group)
    yield from _of_layout(phase, group)
    yield from _of_order(phase, group)


def _of_layer(phase: Phase, group: Group) -> Iterator[str]:
    layer = group.kind.layer
    if layer == "STDIO":
        yield (
            "IOR has no stdio, and Darshan keeps no sizes for it. It is replayed through POSIX at "
            f"the mean size, or a buffer of {format_size(phases.STDIO_BUFFER)} if that is more."
        )
    elif layer != phase.api:
        what = "DAOS files" if layer == "DFS" else "a PnetCDF file per task"
        yield f"IOR, as built here, cannot make {what}, so it is replayed through {phase.api}."
    if phases.mostly(group, lambda stream: stream.seen_from_below):
        yield (
            f"Darshan has no {layer} counters for some or all tasks, "
            "so sizes and volumes come from the layer beneath."
        )
    elif layer in ("POSIX", "MPIIO") and phases.mostly(
        group, lambda stream: stream.name.lower().endswith(_LIBRARY_SUFFIXES)
    ):
        yield (
            "The files are named like HDF5 or netCDF, but the log shows neither library. "
            "A Darshan built with their modules would show the application's own calls."
        )
    if phases.mostly(group, lambda stream: any(record.chunked for record in stream.records)):
        yield "The datasets are chunked, and perhaps compressed. IOR's are contiguous."
    if phases.mostly(group, lambda stream: 2 * stream.traffic.nonblocking > stream.traffic.calls):
        yield "Most calls were non-blocking. IOR waits for each."


def _of_sizes(phase: Phase, group: Group) -> Iterator[str]:
    size, share = group.commonest_size
    if group.kind.layer != "STDIO" and share < 0.9:
        which = f"the commonest ({share:.0%} of calls)" if share else "their mean"
        yield f"The sizes vary. IOR makes one, {which}: {size:,} bytes."
    if (possible := shapes.possible_transfer(phase.transfer_bytes)) != phase.transfer_bytes:
        yield f"IOR cannot transfer {phase.transfer_bytes:,} bytes, and takes {possible:,}."
    whole = shapes.arms_of(phase, shapes.FULL)[shapes.BASELINE]
    if abs((ratio := whole.calls * whole.transfer_bytes / phase.bytes_per_task) - 1) > 0.05:
        yield f"Tasks make whole transfers, so at full scale IOR moves {ratio:.0%} of the volume."


def _of_layout(phase: Phase, group: Group) -> Iterator[str]:
    if group.spread.unevenness > _UNEVEN:
        yield (
            f"The tasks moved unequal amounts (standard deviation {group.spread.unevenness:.0%} "
            "of the mean). IOR gives each the mean."
        )
    if group.kind.shared and (files := phases.files_at_once(group)) > 1:
        yield f"Groups of tasks shared {files:,} files between them. In IOR all share one."
    if phases.mostly(group, phases.is_read_by_each):
        yield "Every task read the same bytes. In IOR each reads as many of its own."
    if (passes := phases.passes_of(group)) > 2 * phase.passes:
        yield (
            f"A task went through a file {passes:,} times. "
            f"The replay moves as much in {phase.passes} passes over larger files."
        )


def _of_order(phase: Phase, group: Group) -> Iterator[str]:
    def alternates(stream: Stream) -> bool:
        switches = sum(record.switches for record in stream.records)
        return switches > max(stream.traffic.calls / 2, _FEW * stream.sharers)

    if phases.mostly(group, alternates):
        yield "Reads and writes alternated. IOR writes everything, then reads it."
    if phase.fsync_per_write and not shapes.syncs_each_write(phase):
        yield "The application synced after most writes. The replay syncs once, at the end."
    if phase.random and not shapes.shuffles(phase):
        yield f"Offsets came in no order. IOR cannot shuffle them with {phase.api}."
    if phases.mostly(group, lambda stream: any(record.views for record in stream.records)):
        yield "File views may have scattered each call. Darshan does not say, and IOR's are whole."
