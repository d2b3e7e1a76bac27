"""Why a launch failed, and what to do about it, in one line."""

import re
import signal

from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.records import Notice

CRASHED_IN_MPI_INIT = (
    "Open MPI crashed inside MPI_Init, as release 5 can when a message reaches a rank too early. "
    "Resume the run, or use another MPI."
)
_FRAMES_OF_THAT_CRASH = ("(mca_pml_ob1_recv_frag_callback_match+", "MPI_Init")

# Lower-case traces of known causes, the more specific first: a full disk also makes HDF5 complain.
_KNOWN_CAUSES: list[tuple[tuple[str, ...], str]] = [
    (
        ("no space left on device", "mpi_err_no_space"),
        "No space left on the device. Free some, choose another --scratch, or move less data.",
    ),
    (
        ("disk quota exceeded", "mpi_err_quota"),
        "The disk quota is used up. Free some of it, choose another --scratch, or move less data.",
    ),
    (
        ("unable to lock file", "unable to lock the file", "file locking disabled on this file"),
        "HDF5 could not lock its file. Set HDF5_USE_FILE_LOCKING=FALSE for the ranks, or mount "
        "the file system with locks (Lustre: -o flock).",
    ),
    (
        ("file locking failed in adioi_",),
        "MPI-IO could not lock its file. Mount the file system with locks (Lustre: -o flock), or "
        "set the hint romio_ds_write=disable.",
    ),
    (
        ("not enough slots available", "more processors requested than permitted"),
        "The launcher has too few slots for the tasks. Lower taskspernode, or let the site's "
        "launcher oversubscribe.",
    ),
    (
        ("has detected an attempt to run as root",),
        "Open MPI refuses to run as root. Use another user, or set OMPI_ALLOW_RUN_AS_ROOT=1 and "
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1.",
    ),
    (
        ("oom-kill", "oom_kill", "out of memory", "cannot allocate memory"),
        "The ranks ran out of memory. Lower transferSize or taskspernode, or ask for more memory.",
    ),
    (
        ("due to time limit",),
        "The job reached its time limit. Raise the site's, and run the same command to resume.",
    ),
]
# Causes that the line itself has to name, with their cures.
_QUOTED_CAUSES: list[tuple[tuple[str, ...], str]] = [
    (
        ("error while loading shared libraries", "symbol lookup error"),
        "Load the engine's environment in the site's prologue.",
    ),
    (
        ("command not found", ": not found", "execve()", "unable to find the specified executable"),
        "Install the program, or put it on PATH in the site's prologue.",
    ),
    (
        ("permission denied", "read-only file system"),
        "Check that the ranks may run the engine and write to the scratch space.",
    ),
    (("too many open files",), "Raise `ulimit -n` in the site's prologue."),
]
_DATA_ERRORS = (
    "The data read back differed from the data written. Check the storage, and that writer and "
    "reader use the same signature (-G)."
)
_DIRECT_IO_CURE = (
    "Direct I/O needs a file system that offers it, and sizes that are multiples of its block."
)
# The launcher's report of an abort says less than the engine's reason for it.
_ERROR_SIGNS = (
    re.compile(r"\bERROR\b|^iorig[-_]\w+: "),
    re.compile(r"\b(?:error|fatal|failed|invalid|unknown|refused|cannot)\b", re.IGNORECASE),
    re.compile(r"abort", re.IGNORECASE),
)
# IOR may then run on without the flag, or exit with 0.
_REFUSED_FLAG = re.compile(r"Error invalid argument: *(\S*)")
_SEE_OUTPUT = "See stdout and stderr in the launch's folder."
_LONGEST_QUOTE = 240


def failure_reason(stdout: str, stderr: str, exit_code: int) -> str:
    """Empty when the launch succeeded. IOR's exit status alone does not tell."""
    output = parse_output(stdout, stderr)
    if Notice.DATA_ERRORS in output.notices:
        return _DATA_ERRORS
    if refused := _REFUSED_FLAG.search(f"{stdout}\n{stderr}"):
        return (
            f"IOR does not know the flag {_quote(refused[1])}. Compare it with `ior -h`: "
            "releases 3.3 and 4 spell some flags differently."
        )
    complete = [run.has_results for run in output.runs]
    if exit_code == 0 and complete and all(complete) and not _has_aborted(stdout, stderr):
        return ""
    if all(frame in stderr for frame in _FRAMES_OF_THAT_CRASH):
        return CRASHED_IN_MPI_INIT
    if output.fault:
        return f"The output could not be read: {output.fault}"
    lines = [line.strip() for line in f"{stderr}\n{stdout}".splitlines()]
    lines = [line for line in lines if line and not line.startswith("Command line")]
    return _known_cause(lines) or _unknown_cause(lines, exit_code, "odirect" in stdout)


def _has_aborted(stdout: str, stderr: str) -> bool:
    """A pipe, or a later command of the launch, can hide the exit status of an abort."""
    return any("ior ERROR:" in text or "MPI_ABORT was invoked" in text for text in (stdout, stderr))


def _known_cause(lines: list[str]) -> str:
    text = "\n".join(lines).lower()
    for traces, reason in _KNOWN_CAUSES:
        if any(trace in text for trace in traces):
            return reason
    for traces, cure in _QUOTED_CAUSES:
        for line in lines:
            if any(trace in line.lower() for trace in traces):
                return f"{_quote(line)}. {cure}"
    return ""


def _unknown_cause(lines: list[str], exit_code: int, direct_io: bool) -> str:
    error = next((line for sign in _ERROR_SIGNS for line in lines if sign.search(line)), "")
    if error:
        cure = _DIRECT_IO_CURE if direct_io and "Invalid argument" in error else _SEE_OUTPUT
        return f"{_ending(exit_code)}: {_quote(error)}. {cure}"
    return f"{_ending(exit_code)}. {_SEE_OUTPUT}"


def _ending(exit_code: int) -> str:
    if exit_code == 0:
        return "The command exited with 0, but did not print IOR's results"
    # Python gives a signal as its negative, and a shell as 128 more.
    names = {int(each): each.name for each in signal.Signals}
    if name := names.get(-exit_code if exit_code < 0 else exit_code - 128):
        return f"The command was ended by {name}"
    return f"The command exited with {exit_code}"


def _quote(line: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in line[:_LONGEST_QUOTE])
    return printable.rstrip(". ")
