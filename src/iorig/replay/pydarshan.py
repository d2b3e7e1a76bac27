"""The child process that speaks to PyDarshan: `python -m iorig.replay.pydarshan LOG RESULT`.

It calls the C library through PyDarshan's bindings, since the Python functions above them drop
the error codes and insist on UTF-8.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from darshan.backend import cffi_backend as backend

from iorig.replay.records import ALL_RANKS, BIN_LIMITS, DIRECTIONS, Direction, Log, Record, Traffic

_ffi, _library = backend.ffi, backend.libdutil

_STRUCTS = {
    "POSIX": "darshan_posix_file",
    "STDIO": "darshan_stdio_file",
    "DFS": "darshan_dfs_file",
    "MPI-IO": "darshan_mpiio_file",
    "H5F": "darshan_hdf5_file",
    "H5D": "darshan_hdf5_dataset",
    "PNETCDF_FILE": "darshan_pnetcdf_file",
    "PNETCDF_VAR": "darshan_pnetcdf_var",
}
_DATASET_MODULES = ("H5D", "PNETCDF_VAR")
_EXECUTABLE_BYTES = 4096


class _Counters:
    """A record's counters by name, less the module's prefix."""

    def __init__(self, module: str, tasks: int, job_seconds: float) -> None:
        prefix = module.replace("-", "") + "_"
        names = backend.counter_names(module) + backend.fcounter_names(module)
        self._places = {name.removeprefix(prefix): place for place, name in enumerate(names)}
        self._values: list[Any] = []
        # Twice, for threads. Logs hold times that are negative or last for years.
        self._most_seconds = 2 * tasks * (job_seconds + 1)

    def load(self, raw: Any) -> None:
        self._values = [*raw.counters, *raw.fcounters]

    def count(self, *names: str) -> int:
        """Darshan stores -1 for what it did not count."""
        return sum(max(self._values[self._places[n]], 0) for n in names if n in self._places)

    def real(self, name: str, most: float = float("inf")) -> float:
        value = self._values[self._places[name]] if name in self._places else 0.0
        return value if 0 < value < most else 0.0

    def seconds(self, name: str) -> float:
        return self.real(name, self._most_seconds)

    def histogram(self, verb: str) -> tuple[int, ...]:
        for name in (f"SIZE_{verb}_0_100", f"SIZE_{verb}_AGG_0_100"):
            if (first := self._places.get(name)) is not None:
                return tuple(max(n, 0) for n in self._values[first : first + len(BIN_LIMITS) + 1])
        return ()


def _traffic(counters: _Counters, direction: Direction) -> Traffic:
    verb, participle = ("WRITE", "WRITTEN") if direction == "write" else ("READ", "READ")
    moved = counters.count(f"BYTES_{participle}")
    if not moved:
        return Traffic()
    collective = counters.count(f"COLL_{verb}S", f"SPLIT_{verb}S")
    nonblocking = counters.count(f"NB_{verb}S")
    # Where a module has a plain count of calls, that includes the non-blocking ones.
    calls = counters.count(f"{verb}S", f"{verb}XS") or (
        counters.count(f"INDEP_{verb}S") + collective + nonblocking
    )
    last_byte = counters.count(f"MAX_BYTE_{participle}")
    return Traffic(
        calls=max(calls, 1),
        bytes=moved,
        seconds=counters.seconds(f"F_{verb}_TIME"),
        histogram=counters.histogram(verb),
        collective=calls if counters.count("USE_MPIIO_COLLECTIVE") else collective,
        nonblocking=nonblocking,
        consecutive=counters.count(f"CONSEC_{verb}S"),
        ascending=counters.count(f"SEQ_{verb}S"),
        extent=last_byte and last_byte + 1,
    )


def _record(module: str, raw: Any, counters: _Counters) -> Record:
    counters.load(raw)
    count = counters.count
    sizes = ((count(f"ACCESS{n}_ACCESS"), count(f"ACCESS{n}_COUNT")) for n in range(1, 5))
    write, read = (_traffic(counters, direction) for direction in DIRECTIONS)
    return Record(
        module=module,
        id=raw.base_rec.id,
        file=raw.file_rec_id if module in _DATASET_MODULES else raw.base_rec.id,
        rank=raw.base_rec.rank,
        write=write,
        read=read,
        common_sizes=tuple((size, calls) for size, calls in sizes if size and calls),
        bytes_variance=counters.real("F_VARIANCE_RANK_BYTES"),
        slowest_rank=count("SLOWEST_RANK"),
        metadata_calls=count("OPENS", "INDEP_OPENS", "COLL_OPENS", "STATS"),
        metadata_seconds=counters.seconds("F_META_TIME"),
        syncs=count("FSYNCS", "FDSYNCS", "SYNCS"),
        switches=count("RW_SWITCHES"),
        mappings=count("MMAPS"),
        views=count("VIEWS"),
        chunked=bool(count(*(f"CHUNK_SIZE_D{n}" for n in range(1, 6)))),
        collective_waits=count("COLL_WAITS") > count("INDEP_WAITS"),
    )


def _records(handle: Any, module: str, index: int, counters: _Counters) -> Iterator[Record]:
    pointer_type = _ffi.typeof(f"struct {_STRUCTS[module]} *")
    while True:
        buffer = _ffi.new("void **")
        status = _library.darshan_log_get_record(handle, index, buffer)
        if status < 0:
            sys.exit(f"it does not understand the records of the {module} module")
        if status == 0:
            return
        yield _record(module, _ffi.cast(pointer_type, buffer[0]), counters)
        _library.darshan_free(buffer[0])


def _text(characters: Any) -> str:
    return bytes(_ffi.string(characters)).decode(errors="replace")


def _names(handle: Any) -> dict[int, str]:
    names, count = _ffi.new("struct darshan_name_record **"), _ffi.new("int *")
    _library.darshan_log_get_name_records(handle, names, count)
    return {names[0][n].id: _text(names[0][n].name) for n in range(count[0])}


def read(path: str) -> Log:
    log = backend.log_open(path)
    handle = log["handle"]
    if handle == _ffi.NULL:
        sys.exit(f"version {backend.get_lib_version()} does not know the log's format")
    job, seconds = _ffi.new("struct darshan_job *"), _ffi.new("double *")
    executable = _ffi.new("char[]", _EXECUTABLE_BYTES)
    if (
        _library.darshan_log_get_job(handle, job) < 0
        or _library.darshan_log_get_exe(handle, executable) < 0
        or not 0 < job.nprocs < 2**31
    ):
        sys.exit("it finds no description of the job")
    _library.darshan_log_get_job_runtime(handle, job[0], seconds)
    job_seconds = max(seconds[0], 0.0)

    modules = backend.log_get_modules(log)
    known = [module for module in _STRUCTS if module in modules]
    names = _names(handle)
    records = [
        record
        for module in known
        for record in _records(
            handle, module, modules[module]["idx"], _Counters(module, job.nprocs, job_seconds)
        )
    ]
    if any(not ALL_RANKS <= record.rank < job.nprocs for record in records):
        sys.exit(f"it returns records of ranks that a job of {job.nprocs} tasks does not have")
    return Log(
        tasks=job.nprocs,
        executable=_text(executable).strip(),
        seconds=job_seconds,
        names=names,
        records=records,
        partial_modules=[module for module in known if modules[module]["partial_flag"]],
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(msgspec.msgpack.encode(read(sys.argv[1])))
