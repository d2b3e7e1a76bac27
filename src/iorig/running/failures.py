"""The causes of failure that any program can meet, and what to do about each, in one line."""

import re
import signal

# Open MPI's own races, before the program's work begins. Each shows all of its traces.
_FALSE_STARTS: dict[str, tuple[str, ...]] = {
    "Open MPI crashed inside MPI_Init, as release 5 can when a message reaches a rank too early. "
    "Resume the run, or use another MPI.": (
        r"\(mca_pml_ob1_recv_frag_callback_match\+",
        "MPI_Init",
    ),
    "Open MPI could not make its session folder, as happens when another mpirun removes it. "
    "Resume the run, or set TMPDIR to another folder.": (
        "orte_session_dir failed",
        "Error: +(?:File exists|No such file or directory)",
    ),
}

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
        ("unable to launch the specified application",),
        "mpirun cannot find or execute the program. Give its whole path, on a file system that "
        "all nodes mount.",
    ),
    (
        ("has detected an attempt to run as root",),
        "Open MPI refuses to run as root. Use another user, or set OMPI_ALLOW_RUN_AS_ROOT=1 and "
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1.",
    ),
    (
        ("oom-kill", "oom_kill", "out of memory", "cannot allocate memory"),
        "The ranks ran out of memory. Lower the sizes or taskspernode, or ask for more memory.",
    ),
    (
        ("due to time limit",),
        "The job reached its time limit. Raise the site's, and run the same command to resume.",
    ),
]
# Causes that the line itself has to name, with their fixes.
_QUOTED_CAUSES: list[tuple[tuple[str, ...], str]] = [
    (
        ("error while loading shared libraries", "symbol lookup error"),
        "Load the program's environment in the site's prologue.",
    ),
    (
        ("command not found", ": not found", "execve()", "unable to find the specified executable"),
        "Install the program, or put it on PATH in the site's prologue.",
    ),
    (
        ("permission denied", "read-only file system"),
        "Check that the ranks may run the program and write to the scratch space.",
    ),
    (("too many open files",), "Raise `ulimit -n` in the site's prologue."),
]
# The launcher's report of an abort says less than the program's reason for it.
_ERROR_SIGNS = (
    re.compile(r"\bERROR\b|^iorig[-_]\w+: "),
    re.compile(r"\b(?:error|fatal|failed|invalid|unknown|refused|cannot)\b", re.IGNORECASE),
    re.compile(r"abort", re.IGNORECASE),
)
_SEE_OUTPUT = "See stdout and stderr in the launch's folder."
_LONGEST_QUOTE = 240


def explain_failure(
    stdout: str, stderr: str, exit_code: int, *, expected: str = "its results", advice: str = ""
) -> str:
    """For a launch that is known to have failed. `advice` is for a cause that is not known here."""
    if reason := false_start(stderr):
        return reason
    lines = [line.strip() for line in f"{stderr}\n{stdout}".splitlines() if line.strip()]
    if cause := _known_cause(lines):
        return cause
    error = next((line for sign in _ERROR_SIGNS for line in lines if sign.search(line)), "")
    said = f": {quote(error)}" if error else ""
    return f"{_ending(exit_code, expected)}{said}. {advice or _SEE_OUTPUT}"


def false_start(stderr: str) -> str:
    """The reason, if Open MPI lost one of its races."""
    for reason, traces in _FALSE_STARTS.items():
        if all(re.search(trace, stderr) for trace in traces):
            return reason
    return ""


def is_false_start(reason: str) -> bool:
    return reason in _FALSE_STARTS


def _known_cause(lines: list[str]) -> str:
    text = "\n".join(lines).lower()
    for traces, reason in _KNOWN_CAUSES:
        if any(trace in text for trace in traces):
            return reason
    for traces, fix in _QUOTED_CAUSES:
        for line in lines:
            if any(trace in line.lower() for trace in traces):
                return f"{quote(line)}. {fix}"
    return ""


def _ending(exit_code: int, expected: str) -> str:
    if exit_code == 0:
        return f"The command exited with 0, but did not print {expected}"
    # Python gives a signal as its negative, and a shell as 128 more.
    names = {int(each): each.name for each in signal.Signals}
    if name := names.get(-exit_code if exit_code < 0 else exit_code - 128):
        return f"The command was ended by {name}"
    return f"The command exited with {exit_code}"


def quote(line: str, trim: str = ". ") -> str:
    printable = "".join(each if each.isprintable() else " " for each in line[:_LONGEST_QUOTE])
    return printable.rstrip(trim)
