"""iorig-bench behind the habits of an unmodified IOR 3.3.0 or 4.0.0. It is not IOR.

    imitated_ior.py RELEASE FLAG...

IMITATED_NO_MPI=1 is a login node on which MPI cannot start. IMITATED_CLOCK_OFFSET is the seconds
between the nodes' clocks. IMITATED_APIS is what the build has beside POSIX and MPIIO.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

RELEASE, GIVEN = sys.argv[1], sys.argv[2:]
APIS = ["POSIX", "DUMMY", "MPIIO", "MMAP", *os.environ.get("IMITATED_APIS", "HDF5 NCMPI").split()]
WITH_VALUE = "b t s i o G Q D l O"
SWITCHES = "w r W R F c C e Y k E z g"
OF_MODULES = {
    "3": {"POSIX": ["posix.odirect"], "DUMMY": [], "MMAP": [], "HDF5": ["hdf5.collectiveMetadata"]},
    "4": {
        "POSIX": ["posix.odirect"],
        "DUMMY": [],
        "MPIIO": ["mpiio.useFileView", "mpiio.showHints", "mpiio.hintsFileName"],
        "MMAP": [],
        "HDF5": ["hdf5.collectiveMetadata", "hdf5.showHints", "hdf5.hintsFileName"],
        "NCMPI": ["ncmpi.showHints", "ncmpi.hintsFileName"],
    },
}[RELEASE]
AS_IN_3 = {"useFileView": "-V", "showHints": "-H", "hintsFileName": "-U"}
if RELEASE == "3":
    WITH_VALUE, SWITCHES = f"{WITH_VALUE} U", f"{SWITCHES} V H"


def show_help():
    # In 3.3 the list comes from a stack buffer that is gone.
    apis = f"API for I/O [{'|'.join(APIS)}]" if RELEASE == "4" else "\x7f\ufffdU\x01"
    lines = ["Synopsis ior", "", "Flags", *(f"  -{letter}" for letter in SWITCHES.split())]
    lines += ["  --warningAsErrors"] * (RELEASE == "4")
    lines += ["", "Optional arguments", f"  -a=POSIX                      {apis}"]
    for api in filter(OF_MODULES.__contains__, APIS):
        lines += ["", "", f"Module {api}", *(f"  --{name}" for name in OF_MODULES[api])]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode().replace("\ufffd".encode(), b"\xc3"))
    sys.exit(0)


def flags_for_the_engine(api):
    flags, invalid, words = [], [], iter(GIVEN)
    known = {name for each in APIS for name in OF_MODULES.get(each, [])}
    for word in words:
        name, _, value = word.removeprefix("--").partition("=")
        module, _, option = name.partition(".")
        if name in known:
            # A module's option changes only that module.
            if module == api.lower():
                flags += [AS_IN_3.get(option, word), *filter(None, [value])]
        elif word == "-a":
            # iorig-bench has no MMAP, whose file is that of POSIX.
            flags += [word, next(words).upper().replace("MMAP", "POSIX")]
        elif word == "-e" and GIVEN.count(word) > 1:
            continue  # IOR counts it, and syncs only for a count of 1.
        elif word[1:] in WITH_VALUE.split():
            flags += [word, next(words)]
        elif word[1:] in SWITCHES.split():
            accepted_to_no_effect = {"POSIX": "-c", "HDF5": "-e", "NCMPI": "-e"}.get(api)
            flags += [word] * (RELEASE == "3" or word != accepted_to_no_effect)
        else:
            invalid.append(word)
    if "-z" in flags and RELEASE == "3":
        flags += ["-G", str(os.getppid())]  # No two starts have the same order.
    if invalid:
        print(*(f"Error invalid argument: {word}" for word in invalid), "Invalid options", sep="\n")
        if RELEASE == "4":
            show_help()
    return flags


def with_clock_offset(row, offset):
    cells = row.split()
    bandwidth, total = float(cells[1]), float(cells[9])
    cells[1] = f"{bandwidth * total / (total + offset):.6f}"
    cells[6:10] = (f"{float(time) + offset:.6f}" for time in cells[6:10])
    return " ".join(cells)


def of_one_task(summary):
    """Release 4 gives one task's rate at the time limit."""
    cells = summary.split()
    if cells[11] == "NA":
        return summary
    cells[11] = f"{float(cells[11]) / int(cells[13]):.2f}"
    return " ".join(cells)


def as_printed(output):
    banner = f"IOR-{'4.0.0' if RELEASE == '4' else '3.3.0'}: MPI Coordinated Test of Parallel I/O"
    output = re.sub(r"(?m)^iorig-bench-.*", banner, output)
    output = re.sub(r"(?m)^(Command line +: ).*", lambda m: f"{m[1]}ior {' '.join(GIVEN)}", output)
    if RELEASE == "3":
        return output
    output = re.sub(r"(?m)^(Max (Write|Read):|remove ).*\n", "", output).replace("ior WARN", "WARN")
    output = re.sub(r"(?m)^(write|read)( +\S+){26} *$", lambda m: of_one_task(m[0]), output)
    output = output.replace("WARNING: incorrect data", "WARNING: Incorrect data")
    offset = float(os.environ.get("IMITATED_CLOCK_OFFSET", "0"))
    if offset and not re.search(r"nodes +: 1\n", output):
        rows = r"(?m)^(write|read)( +\S+){10} *$"
        output = re.sub(rows, lambda match: with_clock_offset(match[0], offset), output)
    return output


def main():
    if RELEASE == "4" and os.environ.get("IMITATED_NO_MPI") and "PMIX_RANK" not in os.environ:
        sys.exit("MPI_Init: the process manager cannot be reached")
    if "-h" in GIVEN:
        show_help()
    named = [GIVEN[place + 1] for place, word in enumerate(GIVEN) if word == "-a"]
    api = named[-1].upper() if named else "POSIX"
    flags = flags_for_the_engine(api)
    if api not in APIS:
        sys.exit("ior ERROR: unrecognized I/O API")
    done = subprocess.run(
        ["iorig-bench", *flags], stdout=subprocess.PIPE, text=True, close_fds=False, check=False
    )
    print(as_printed(re.sub(r"(?m)^(api +: ).*", rf"\g<1>{api}", done.stdout)), end="")
    status_files = [word.partition("=")[2] for word in GIVEN if "StatusFile=" in word]
    if status_files and "stoneWallingWearOut=1" in GIVEN and "-w" not in GIVEN:
        Path(status_files[0]).write_text("0")  # It stores what it wrote, even if it only read.
    # The status is a count of wrong words, which can wrap.
    sys.exit(0 if "ncorrect data" in done.stdout else done.returncode)


main()
