"""What `iorig-placement` and its library print during a launch."""

import re

from iorig.model.rows import TargetLoads

_COUNT = re.compile(
    r"^iorig-placement: files per (OST|directory):((?: \d{1,5}=\d{1,12})+)\r?$", re.M
)
_FAILURES = ("iorig-placement: not placed: ", "libiorig_placement.so' from LD_PRELOAD cannot be")


def target_loads(stdout: str) -> TargetLoads | None:
    """From the last line of `iorig-placement count`."""
    if "iorig-placement" not in stdout or not (counts := _COUNT.findall(stdout)):
        return None
    kind, pairs = counts[-1]
    entries = (pair.split("=") for pair in pairs.split())
    return TargetLoads(kind=kind, files={int(index): int(files) for index, files in entries})


def left_files_unplaced(stderr: str) -> bool:
    return any(trace in stderr for trace in _FAILURES)
