"""Finds, for each file, the layer that the application itself called.

The same bytes appear under HDF5, MPI-IO and POSIX, reshaped by each. Only the highest counts.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from posixpath import basename

import msgspec

from iorig.tools.replay.loads import Load, load_of, spread_of
from iorig.tools.replay.records import (
    ALL_RANKS,
    BIN_LIMITS,
    DIRECTIONS,
    Direction,
    Log,
    Record,
    Traffic,
)
from iorig.tools.replay.sizes import Accesses, split_by_size

_LIBRARIES = {"HDF5": ("H5F", "H5D"), "NCMPI": ("PNETCDF_FILE", "PNETCDF_VAR")}
_FILE_MODULES = {"MPI-IO": "MPIIO", "DFS": "DFS", "POSIX": "POSIX"}
_NOT_DATA = re.compile(
    r"""^<STD(IN|OUT|ERR)>$
      | ^/(proc|sys)/ | ^/dev/(?!shm/)
      # What Open MPI and ROMIO keep for locks and shared file pointers.
      | \.locktest\.\d+$ | _cid-\d+(-\d+)?\.sm$ | \.shfp\.[\d.]+$ | -\d+(-\d+)?\.lock$
    """,
    re.VERBOSE,
)

Modules = dict[str, list[Record]]


@dataclass(frozen=True, slots=True, eq=False)
class Stream:
    """One direction of one file, as the application asked for it."""

    name: str
    layer: str
    """An API by IOR's name for it, or STDIO or DFS."""
    direction: Direction
    traffic: Traffic
    accesses: list[Accesses]
    loads: list[Load]
    sharers: int
    """The tasks that did the work."""
    records: list[Record]
    system_calls: Traffic
    """What reached the operating system, where the log has it."""
    syncs: int
    datasets: int
    seen_from_below: bool
    """The library's own counters are missing, so those of the layer beneath stand in."""


def streams_of(log: Log) -> list[Stream]:
    return [
        stream
        for file, modules in _by_file(log).items()
        if not _NOT_DATA.search(name := log.names.get(file, ""))
        for direction in DIRECTIONS
        for stream in _streams(name, modules, direction, log.tasks)
    ]


def _by_file(log: Log) -> dict[int, Modules]:
    ids = {name: id_ for id_, name in log.names.items()}
    through_mpi = {
        basename(log.names.get(record.file, "")): record.file
        for record in log.records
        if record.module == "MPI-IO"
    }
    files: dict[int, Modules] = defaultdict(lambda: defaultdict(list))
    for record in log.records:
        name, file = log.names.get(record.id, ""), record.file
        if not file:  # Darshan 3.2 ties a dataset to its file by name alone: FILE:DATASET.
            paths = (name[: colon.start()] for colon in re.finditer(":", name))
            file = next((ids[path] for path in paths if path in ids), record.id)
        elif record.module == "DFS":  # DAOS knows a file by its path within the container.
            file = through_mpi.get(basename(name), file)
        files[file][record.module].append(record)
    return files


def _streams(name: str, modules: Modules, direction: Direction, tasks: int) -> Iterator[Stream]:
    def stream(layer: str, records: list[Record], from_below: bool = False) -> Iterator[Stream]:
        active = [record for record in records if record.traffic(direction).bytes]
        if not active:
            return
        traffic = _total(active, direction)
        if any(record.collective_waits for record in modules["PNETCDF_FILE"]):
            collective = traffic.collective + traffic.nonblocking
            traffic = msgspec.structs.replace(traffic, collective=collective)
        common: Counter[int] = Counter()
        for record in active:
            common.update(dict(record.common_sizes))
        opposite = _total(active, "read" if direction == "write" else "write")
        loads = [load_of(record, record.traffic(direction).bytes, tasks) for record in active]
        sharers = len(loads[0].ranks) if len(loads) == 1 else spread_of(loads).tasks
        yield Stream(
            name=name,
            layer=layer,
            direction=direction,
            traffic=traffic,
            accesses=split_by_size(traffic, opposite, common),
            loads=loads,
            sharers=min(sharers, traffic.calls),
            records=active,
            system_calls=traffic if layer == "STDIO" else _total(modules["POSIX"], direction),
            syncs=max(sum(each.syncs for each in modules[module]) for module in _FILE_MODULES),
            datasets=len({record.id for record in active}),
            seen_from_below=from_below,
        )

    yield from stream(*_highest_layer(modules, tasks))
    # The C library's own system calls are hidden from Darshan, so stdio is never counted twice.
    yield from stream("STDIO", modules["STDIO"])


def _highest_layer(modules: Modules, tasks: int) -> tuple[str, list[Record], bool]:
    module = next((each for each in _FILE_MODULES if _moved(modules[each])), "POSIX")
    beneath = modules[module]
    for library, (file_module, data_module) in _LIBRARIES.items():
        own = modules[data_module]
        if not _moved(own):
            if modules[file_module]:
                return library, beneath, True
            continue
        lost_ranks = _ranks(own + modules[file_module], tasks) < _ranks(beneath, tasks)
        if lost_ranks and _moved(own) < 0.99 * _moved(beneath):
            return library, [_without_bookkeeping(record, own) for record in beneath], True
        return library, own, False
    return _FILE_MODULES[module], beneath, False


def _without_bookkeeping(record: Record, library: list[Record]) -> Record:
    """Drops the calls smaller than any that the library was seen to be asked for."""
    common = Counter(dict(record.common_sizes))
    kept = {}
    for direction, other in (DIRECTIONS, DIRECTIONS[::-1]):
        traffic, asked = record.traffic(direction), _total(library, direction).histogram
        if not (traffic.bytes and any(asked)):
            kept[direction] = Traffic()
            continue
        first = next(index for index, calls in enumerate(asked) if calls)
        floor = (0, *BIN_LIMITS)[first]
        data = [a for a in split_by_size(traffic, record.traffic(other), common) if a.size > floor]
        kept[direction] = msgspec.structs.replace(
            traffic,
            calls=max(sum(traffic.histogram[first:]), 1),
            bytes=round(sum(each.bytes for each in data)),
            histogram=(0,) * first + traffic.histogram[first:],
        )
    return msgspec.structs.replace(record, **kept)


def _moved(records: list[Record]) -> int:
    return sum(record.write.bytes + record.read.bytes for record in records)


def _ranks(records: list[Record], tasks: int) -> int:
    ranks = {record.rank for record in records}
    return tasks if ALL_RANKS in ranks else len(ranks)


def _total(records: list[Record], direction: Direction) -> Traffic:
    parts = [record.traffic(direction) for record in records]
    if len(parts) == 1:
        return parts[0]
    return Traffic(
        calls=sum(part.calls for part in parts),
        bytes=sum(part.bytes for part in parts),
        seconds=sum(part.seconds for part in parts),
        histogram=tuple(map(sum, zip_longest(*(part.histogram for part in parts), fillvalue=0))),
        collective=sum(part.collective for part in parts),
        nonblocking=sum(part.nonblocking for part in parts),
        consecutive=sum(part.consecutive for part in parts),
        ascending=sum(part.ascending for part in parts),
        extent=max((part.extent for part in parts), default=0),
    )
