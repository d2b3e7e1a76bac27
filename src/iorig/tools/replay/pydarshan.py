"""The child process that speaks to PyDarshan: `python -m iorig.tools.replay.pydarshan LOG RESULT`.

It calls the C library through PyDarshan's bindings, since the Python functions above them drop
the error codes and insist on UTF-8.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from darshan.backend import cffi_backend as backend

from iorig.tools.replay.counters import DATASET_MODULES, Counters, make_record, short_name
from iorig.tools.replay.records import ALL_RANKS, Log, Record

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
_EXECUTABLE_BYTES = 4096


def _records(
    handle: Any, module: str, index: int, tasks: int, job_seconds: float
) -> Iterator[Record]:
    pointer_type = _ffi.typeof(f"struct {_STRUCTS[module]} *")
    full_names = backend.counter_names(module) + backend.fcounter_names(module)
    names = [short_name(module, name) for name in full_names]
    while True:
        buffer = _ffi.new("void **")
        status = _library.darshan_log_get_record(handle, index, buffer)
        if status < 0:
            sys.exit(f"it does not understand the records of the {module} module")
        if status == 0:
            return
        raw = _ffi.cast(pointer_type, buffer[0])
        values = dict(zip(names, [*raw.counters, *raw.fcounters], strict=True))
        yield make_record(
            Counters(module, values, tasks, job_seconds),
            id_=raw.base_rec.id,
            file=raw.file_rec_id if module in DATASET_MODULES else raw.base_rec.id,
            rank=raw.base_rec.rank,
        )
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
        for record in _records(handle, module, modules[module]["idx"], job.nprocs, job_seconds)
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
