"""Launches that write until a time limit, after which the slower tasks catch up."""

from msgspec import Struct

from iorig.model.doubts import Flag

PARAMETER = "stonewallSeconds"
STATUS_FILE = "stonewall-count"
"""The recipes give this name to the file that carries the count from one phase to the next."""

MOST_STEPS_VARIABLE = "IORIG_MOST_STEPS"
"""The command must make no more steps than this, which is what the storage has room for."""
PILOT_VARIABLE = "IORIG_PILOT_SECONDS"
"""The command is to run one repetition, with this limit in place of its own."""

LIMIT_NOT_REACHED = Flag(
    "limit-not-reached",
    "The writing ended before the time limit, at the recipe's ceiling or at the storage's room.",
    f"Raise maxBytesPerTask or maxFilesPerTask, free some space, or lower {PARAMETER}.",
    order=95,
)


class Stonewall(Struct, frozen=True, kw_only=True):
    """A step is what all tasks add together: a segment, or a file each."""

    seconds: int
    most_steps: int
    """The writing ends here, if the limit has not ended it."""
    ceiling: str
    """The parameter that sets `most_steps`."""
    step_bytes: int
    step_files: int = 0


class Progress(Struct, frozen=True, kw_only=True):
    """How one repetition went."""

    steps: float
    imbalance: float
    """What the fastest task had done at the limit, over what the slowest had."""
    seconds_to_limit: float
    writing_s: float
    """With the wear-out and any sync."""
    later_s: float
    """Of the phases that follow, which work on the same amount."""
