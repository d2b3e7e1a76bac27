"""Describes a group of accesses as IOR would make them."""

from collections.abc import Callable
from math import isclose

from msgspec.structs import replace

from iorig.studies.replay.pattern import Phase
from iorig.system.units import KIB
from iorig.tools.replay.groups import Group
from iorig.tools.replay.layers import Stream

STDIO_BUFFER = 4 * KIB
MOST_PASSES = 100

_IMITATED_BY = {"STDIO": "POSIX", "DFS": "POSIX"}
_ENOUGH_TO_TELL_ORDER = 16
_ASCENDING_IF_ORDERED = 0.7
"""Of calls in random order, half lie beyond the one before."""


def phase_of(group: Group) -> Phase:
    kind, tasks = group.kind, group.spread.tasks
    api = _IMITATED_BY.get(kind.layer, kind.layer)
    if api == "NCMPI" and not kind.shared and tasks > 1:
        api = "MPIIO"  # IOR's PnetCDF backend has no file per process.
    transfer = group.commonest_size[0]
    if kind.layer == "STDIO":
        transfer = max(transfer, min(STDIO_BUFFER, round(group.bytes / tasks)))
    calls_per_task = max(round(group.bytes / (tasks * transfer)), 1)
    passes = min(passes_of(group), MOST_PASSES, calls_per_task)
    calls_per_pass = round(calls_per_task / passes)
    run = round(_mean(group, _calls_per_block)) if kind.shared or api == "HDF5" else calls_per_pass
    writes = kind.direction == "write"
    return Phase(
        api=api,
        tasks=tasks,
        file_per_process=not kind.shared,
        collective=kind.collective,
        transfer_bytes=transfer,
        block_bytes=transfer * min(max(run, 1), calls_per_pass),
        write_bytes=round(group.bytes) if writes else 0,
        read_bytes=0 if writes else round(group.bytes),
        calls=round(group.calls),
        passes=passes,
        fsync=writes and mostly(group, lambda stream: stream.syncs > 0),
        fsync_per_write=writes and mostly(group, _syncs_each_write),
        random=mostly(group, _is_random),
        write_s=group.seconds if writes else 0.0,
        read_s=0.0 if writes else group.seconds,
    )


def joined(first: Phase, second: Phase) -> Phase | None:
    """One phase for a write and a read of the same shape, as IOR makes them in one run."""
    write, read = (first, second) if first.write_bytes else (second, first)
    if write.accesses + read.accesses != ["write", "read"]:
        return None
    shape = ("api", "tasks", "file_per_process", "collective", "transfer_bytes", "passes", "random")
    if any(getattr(write, name) != getattr(read, name) for name in shape):
        return None
    if not isclose(write.write_bytes, read.read_bytes, rel_tol=0.05):
        return None
    return replace(
        write, read_bytes=read.read_bytes, read_s=read.read_s, calls=write.calls + read.calls
    )


def mostly(group: Group, holds: Callable[[Stream], bool]) -> bool:
    return _mean(group, holds) > 0.5


def files_at_once(group: Group) -> int:
    return max(round(group.spread.tasks / _mean(group, lambda stream: stream.sharers)), 1)


def passes_of(group: Group) -> int:
    one_pass_of_a_file = sum(
        share * share * group.bytes / _passes_over_file(stream) for stream, share in group.streams
    )
    return max(round(group.bytes / (one_pass_of_a_file * files_at_once(group))), 1)


def is_read_by_each(stream: Stream) -> bool:
    """Every task read the whole file, rather than a part of its own."""
    shared_read = stream.direction == "read" and stream.sharers > 1
    return shared_read and _times_covered(stream) >= 0.9 * stream.sharers


def _mean(group: Group, measure: Callable[[Stream], float]) -> float:
    return sum(share * measure(stream) for stream, share in group.streams)


def _times_covered(stream: Stream) -> float:
    # Compression makes a file smaller than what was asked for, and sieving moves more.
    below = stream.system_calls
    return min(stream.traffic.bytes, below.bytes) / below.extent if below.extent else 1.0


def _passes_over_file(stream: Stream) -> float:
    return max(_times_covered(stream) / (stream.sharers if is_read_by_each(stream) else 1), 1.0)


def _shows_offsets(stream: Stream) -> bool:
    """Only the POSIX module follows offsets. They are the application's if its calls went as is."""
    own, below = stream.traffic.calls, stream.system_calls
    return bool(below.histogram) and not stream.traffic.collective and own <= below.calls <= 2 * own


def _calls_per_block(stream: Stream) -> float:
    calls, starts = stream.traffic.calls, stream.sharers * _passes_over_file(stream)
    if stream.layer == "HDF5" and not stream.seen_from_below:
        return calls / (starts * stream.datasets)  # IOR makes a dataset of each segment.
    if not _shows_offsets(stream):
        return 1.0
    return calls / max(calls - stream.system_calls.consecutive, starts)


def _syncs_each_write(stream: Stream) -> bool:
    ends = stream.sharers * _passes_over_file(stream)
    return stream.syncs > max(stream.traffic.calls / 2, 2 * ends)


def _is_random(stream: Stream) -> bool:
    below = stream.system_calls
    moves = stream.traffic.calls - stream.sharers * _passes_over_file(stream)
    if not _shows_offsets(stream) or moves < _ENOUGH_TO_TELL_ORDER * stream.sharers:
        return False
    return below.ascending < _ASCENDING_IF_ORDERED * moves
