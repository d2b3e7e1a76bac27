"""Keeps a launch that writes until a time limit from filling the storage."""

from pathlib import Path

from iorig.model.stonewall import MOST_STEPS_VARIABLE, PILOT_VARIABLE, Stonewall
from iorig.running.shell import Stopped
from iorig.system.quota import room_in

USABLE_SHARE = 0.9
"""Of the free space and inodes, or of what the quota leaves."""
_PILOT_SHARE = 0.25


def bounds(stonewall: Stonewall, scratch: Path, *, pilot: bool) -> dict[str, str]:
    """The variables that tell a command where it must stop."""
    steps = steps_that_fit(stonewall, scratch, _PILOT_SHARE if pilot else USABLE_SHARE)
    if not steps:
        raise Stopped(f"{scratch} is all but full. Free some space, or give another --scratch")
    seconds = str(pilot_seconds(stonewall)) if pilot else ""
    return {MOST_STEPS_VARIABLE: str(steps), PILOT_VARIABLE: seconds}


def pilot_seconds(stonewall: Stonewall) -> int:
    return min(max(stonewall.seconds // 30, 1), 5)


def steps_that_fit(stonewall: Stonewall, scratch: Path, share: float) -> int:
    steps = stonewall.most_steps
    for files, size in ((False, stonewall.step_bytes), (True, stonewall.step_files)):
        if size and (room := room_in(scratch, files=files)):
            steps = min(steps, int(room.amount * share) // size)
    return steps
