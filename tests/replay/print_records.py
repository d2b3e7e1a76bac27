"""Prints a log in darshan-parser's layout: `python print_records.py LOG`.

The descriptions and records come from Darshan's own library, which PyDarshan carries. The header
and the headings are ours, since PyDarshan lacks the program around that library.
"""

import ctypes
import sys
from pathlib import Path

from darshan.backend import cffi_backend as backend

ffi, library = backend.ffi, backend.libdutil
libc = ctypes.CDLL(None)
PrintRecord = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *[ctypes.c_char_p] * 3)
PrintDescription = ctypes.CFUNCTYPE(None, ctypes.c_int)


def say(text):
    libc.puts(text.encode())


def printers(index):
    """The third and fourth function in a module's table."""
    tables = ffi.cast("void ***", address_of("mod_logutils"))
    record, description = (int(ffi.cast("size_t", tables[index][n])) for n in (2, 3))
    return PrintRecord(record), PrintDescription(description)


def address_of(symbol):
    maps = Path("/proc/self/maps").read_text().splitlines()
    path = next(line.split(None, 5)[5].strip() for line in maps if "libdarshan-util" in line)
    return ctypes.addressof(ctypes.c_char.in_dll(ctypes.CDLL(path), symbol))


log = backend.log_open(sys.argv[1])
job, names = backend.log_get_job(log), backend.log_get_name_records(log)
modules = backend.log_get_modules(log)
say(f"# darshan log version: {job['log_ver']}\n# exe: {backend.log_get_exe(log)}")
say(f"# nprocs: {job['nprocs']}\n# run time: {job['run_time']:.4f}")
for name, module in modules.items():
    say(f"# {name} module: {module['len']} bytes (compressed), ver={module['ver']}")
for name, module in modules.items():
    if name.startswith(("DXT", "AP")):
        continue
    print_record, print_description = printers(module["idx"])
    say(f"\n# {name} module data")
    if module["partial_flag"]:
        say(f"# *WARNING*: The {name} module contains incomplete data!")
    print_description(module["ver"])
    say("#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>\t<fs type>")
    while (
        library.darshan_log_get_record(log["handle"], module["idx"], at := ffi.new("void **")) > 0
    ):
        file = names.get(ffi.cast("uint64_t *", at[0])[0], "")
        print_record(int(ffi.cast("size_t", at[0])), file.encode(), b"/", b"ext4")
libc.fflush(None)
