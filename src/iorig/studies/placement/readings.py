"""What `iorig-placement` and its library print during a launch."""

import re

from msgspec import Struct

from iorig.model.doubts import Flag
from iorig.model.extras import ExtraReader, Extras
from iorig.model.measurement import Measurement
from iorig.model.program import LaunchOutput

UNPLACED = Flag(
    "unplaced",
    "The placement library was asked for, and left some files where the default puts them.",
    "Find `not placed` in the launch's stderr, which gives the cause.",
    excludes=True,
    order=180,
)

_NOTE = "target_loads"
_COUNT = re.compile(
    r"^iorig-placement: files per ((?:OST|directory):(?: \d{1,5}=\d{1,12})+)\r?$", re.M
)
_FAILURES = ("iorig-placement: not placed: ", "libiorig_placement.so' from LD_PRELOAD cannot be")


class TargetLoads(Struct, frozen=True, kw_only=True):
    """The data files that a launch left on each storage target."""

    kind: str
    """What the targets are: `OST` or `directory`."""
    files: dict[int, int]
    """By target, with every one that could have taken a file."""


def target_loads(measurement: Measurement) -> TargetLoads | None:
    """From the last line of `iorig-placement count` in its launch."""
    kind, _, pairs = measurement.notes.get(_NOTE, "").partition(":")
    entries = (pair.split("=") for pair in pairs.split())
    files = {int(index): int(count) for index, count in entries}
    return TargetLoads(kind=kind, files=files) if files else None


def _read(launch: LaunchOutput) -> Extras:
    counts = _COUNT.findall(launch.stdout) if "iorig-placement" in launch.stdout else []
    failed = any(trace in launch.stderr for trace in _FAILURES)
    return Extras({_NOTE: counts[-1]} if counts else {}, (UNPLACED.code,) * failed)


READER = ExtraReader(_read, [UNPLACED])
