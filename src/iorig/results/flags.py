"""The validity flags. Their codes are stable; `rules.py` decides which rows carry them."""

from dataclasses import dataclass

from iorig.model.rows import Row

SHORT_PHASE_S = 1.0
NOISY_SPREAD = 0.10
CLOCK_SHARE = 0.05


@dataclass(frozen=True)
class Flag:
    code: str
    meaning: str
    advice: str
    """What to change."""
    excludes: bool = False
    """It keeps the row's pair out of a verdict. Other flags only annotate."""


CACHED = Flag(
    "cached",
    "The read was probably served from memory, so it says little about the storage.",
    "Use --set coldRead=evict. Where the file system keeps its own cache, as GPFS and ZFS do, read "
    "on other nodes (IOR's -C) or, where the recipe has it, use --set directIO=1.",
)
UNSYNCED = Flag(
    "unsynced",
    "Nothing shows that the write reached the storage before the clock stopped.",
    "Use --set fsync=1 (IOR's -e) or, where the recipe has it, --set directIO=1.",
)
SHORT = Flag(
    "short",
    f"The phase took under {SHORT_PHASE_S:g} s, where start-up and jitter weigh heavily.",
    "Move more data: raise segmentCount, or use a larger --scale.",
)
NOISY = Flag(
    "noisy",
    f"Times of one arm at this point vary by more than {NOISY_SPREAD:.0%} "
    "(standard deviation over mean).",
    "Add rounds, lengthen the phases, or run when the nodes and the storage are quiet.",
)
OVERSUBSCRIBED = Flag(
    "oversubscribed",
    "There were more tasks than CPUs, so the time includes waiting for one.",
    "Lower taskspernode, or use larger nodes.",
)
EMULATED = Flag(
    "emulated",
    "The machine was emulated, so its times reflect the emulator.",
    "Take timings on real hardware, or in a guest that has hardware virtualisation.",
)
INEFFECTIVE_HINT = Flag(
    "ineffective-hint",
    "An MPI-IO hint cannot have had an effect: the library did not take it, or it does not apply "
    "to these calls.",
    "romio_* hints need ROMIO (OMPI_MCA_io=^ompio), sieving hints a file view, buffering hints "
    "collective calls, and striping hints a file system that stripes.",
)
SUMMARY = Flag(
    "summary",
    "The row is the mean of several repetitions, as IOR printed only their summary.",
    "Run IOR 2.10 with -vv, or a later IOR, to get a row for each repetition.",
)
NO_WEAR_OUT = Flag(
    "no-wear-out",
    "Each task stopped at the time limit, so the rate leaves out the wait for the slowest one.",
    "Add -O stoneWallingWearOut=1, which makes every task move as much as the fastest.",
)
WRONG_MPI_IO = Flag(
    "wrong-mpi-io",
    "Another MPI-IO library served the launch than the one that its arm names.",
    "Only Open MPI has OMPIO. Leave that arm out, or use Open MPI.",
    excludes=True,
)
REFUSED_HINT = Flag(
    "refused-hint",
    "A hint that sets this arm apart was not in force.",
    "Compare the hint with the list that ROMIO printed in the launch's stdout. romio_* hints need "
    "ROMIO (OMPI_MCA_io=^ompio), and striping hints a file system that stripes and an MPI with "
    "a driver for it.",
    excludes=True,
)
WRONG_RANK_LAYOUT = Flag(
    "wrong-rank-layout",
    "The ranks were not dealt over the nodes as the parameter `layout` says.",
    "Remove any --distribution or --rank-by from the site's launcher, or set the layout that it "
    "gives.",
    excludes=True,
)
LAYOUT_DIFFERS = Flag(
    "layout-differs",
    "The data files were not striped as stripeCount and stripeSize ask.",
    "Put --scratch on Lustre, ask for no more stripes than it has targets, and look for a hint "
    "or a library that sets a layout of its own.",
    excludes=True,
)
MISSING_TASKS = Flag(
    "missing-tasks",
    "Fewer tasks ran than were asked for, or they ran on fewer nodes.",
    "Start the engine with the launcher of the MPI that it was built with, and check how the "
    "site's launcher places tasks.",
    excludes=True,
)
MISSING_BYTES = Flag(
    "missing-bytes",
    "Fewer bytes were moved than were asked for.",
    "Check that the command passes on the recipe's sizes.",
    excludes=True,
)
DATA_ERRORS = Flag(
    "data-errors",
    "The data read back differed from the data written.",
    "Check the storage, and that writer and reader use the same signature (IOR's -G).",
    excludes=True,
)
IGNORED_FLAG = Flag(
    "ignored-flag",
    "IOR warned about one of its flags and ran without it.",
    "Find `Using value of` or `Error invalid argument` in the raw output, and drop that flag "
    "for this API.",
    excludes=True,
)
UNPLACED = Flag(
    "unplaced",
    "The placement library was asked for, and left some files where the default puts them.",
    "Find `not placed` in the launch's stderr, which gives the cause.",
    excludes=True,
)
IMPOSSIBLE_TIME = Flag(
    "impossible-time",
    "The times cannot be true: zero, negative, or longer than the phase or launch they are in.",
    "Check that the nodes' clocks agree and that the phase was not skipped, then run it again.",
    excludes=True,
)
CLOCK_OFFSET = Flag(
    "clock-offset",
    "IOR 4 adds the offset between the nodes' clocks to each time, and here that may be more than "
    f"{CLOCK_SHARE:.0%} of it.",
    "Lengthen the phases, have the site synchronise the nodes' clocks, or use IOR 3.3.",
    excludes=True,
)
SUSPENDED = Flag(
    "suspended",
    "The scheduler suspended the job during the launch, so the time may include the pause.",
    "Use a partition or QOS whose jobs are not preempted.",
    excludes=True,
)
FAILED = Flag(
    "failed",
    "The launch printed this row, but failed.",
    "See `iorig status` for the cause, then run the same command again.",
    excludes=True,
)
UNPAIRED = Flag(
    "unpaired",
    "The row has no partner measured beside it: it was imported, or its round was interrupted "
    "or run again.",
    "For a verdict with an interval, measure the arms together with `iorig run`.",
    excludes=True,
)

FLAGS: dict[str, Flag] = {
    flag.code: flag for flag in list(globals().values()) if isinstance(flag, Flag)
}
"""Every flag above by its code, in the order in which a row lists them."""

_INVALIDATING = frozenset(code for code, flag in FLAGS.items() if flag.excludes) - {UNPAIRED.code}


def is_valid(row: Row) -> bool:
    """The row timed the work that was asked for, paired or not."""
    return _INVALIDATING.isdisjoint(row.flags)
