"""IOR's warnings, which land anywhere: before the banner, between rows, or on standard error."""

from iorig.programs.ior.parsing.records import Notice

_REFUSED_FLAG = "Error invalid argument"


def is_notice(line: str) -> bool:
    return "WARNING" in line or "FAILED comparison" in line or _REFUSED_FLAG in line


def read_notice(line: str) -> Notice:
    lower = line.lower()
    if "incorrect data on" in lower or "failed comparison" in lower:
        return Notice.DATA_ERRORS
    if "more tasks requested" in lower:
        return Notice.TASKS_LOWERED
    # Some versions then run the test without the flag.
    if _REFUSED_FLAG in line:
        return Notice.FLAG_RESET
    # -H only prints the hints, so the work is the same without it.
    if "using value of" in lower and "hints not available" not in lower:
        return Notice.FLAG_RESET | Notice.FSYNC_RESET if "fsync" in lower else Notice.FLAG_RESET
    return Notice.NONE


def read_notices(text: str) -> Notice:
    notices = Notice.NONE
    for line in filter(is_notice, text.splitlines()):
        notices |= read_notice(line)
    return notices
