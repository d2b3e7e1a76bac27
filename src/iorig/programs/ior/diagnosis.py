"""Why a launch of IOR failed, and what to do about it, in one line."""

import re

from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.records import Notice
from iorig.running.failures import explain_failure, quote

_DATA_ERRORS = (
    "The data read back differed from the data written. Check the storage, and that writer and "
    "reader use the same signature (-G)."
)
_DIRECT_IO_ADVICE = (
    "Direct I/O needs a file system that offers it, and sizes that are multiples of its block."
)
# IOR may then run on without the flag, or exit with 0.
_REFUSED_FLAG = re.compile(r"Error invalid argument: *(\S*)")


def failure_reason(stdout: str, stderr: str, exit_code: int) -> str:
    """Empty when the launch succeeded. IOR's exit status alone does not tell."""
    output = parse_output(stdout, stderr)
    if Notice.DATA_ERRORS in output.notices:
        return _DATA_ERRORS
    if refused := _REFUSED_FLAG.search(f"{stdout}\n{stderr}"):
        return (
            f"IOR does not know the flag {quote(refused[1])}. Compare it with `ior -h`: "
            "releases 3.3 and 4 spell some flags differently."
        )
    complete = [run.has_results for run in output.runs]
    if exit_code == 0 and complete and all(complete) and not _has_aborted(stdout, stderr):
        return ""
    is_unaligned = "odirect" in stdout and "Invalid argument" in f"{stdout}{stderr}"
    return explain_failure(
        re.sub(r"(?m)^\s*Command line.*", "", stdout),
        stderr,
        exit_code,
        expected="IOR's results",
        advice=_DIRECT_IO_ADVICE if is_unaligned else "",
    )


def _has_aborted(stdout: str, stderr: str) -> bool:
    """A pipe, or a later command of the launch, can hide the exit status of an abort."""
    return any("ior ERROR:" in text or "MPI_ABORT was invoked" in text for text in (stdout, stderr))
