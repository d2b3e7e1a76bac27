"""The flags that any program's measurements may carry, and when they do."""

from collections.abc import Iterator

from iorig.model.doubts import Flag
from iorig.model.program import LaunchOutput, Reading
from iorig.results.striping import Striping, stripe_count
from iorig.system.units import parse_size

SHORT_PHASE_S = 1.0
NOISY_SPREAD = 0.10

SHORT = Flag(
    "short",
    f"The phase took under {SHORT_PHASE_S:g} s, where start-up and jitter weigh heavily.",
    "Give each launch more work: in a shipped recipe, raise segmentCount or use a larger --scale.",
    order=30,
)
NOISY = Flag(
    "noisy",
    f"The figures of one arm at this point vary by more than {NOISY_SPREAD:.0%} "
    "(standard deviation over mean).",
    "Lengthen the phases, or run when the nodes and the storage are quiet.",
    order=40,
)
OVERSUBSCRIBED = Flag(
    "oversubscribed",
    "There were more tasks than CPUs, so the time includes waiting for one.",
    "Lower taskspernode, or use larger nodes.",
    order=50,
)
EMULATED = Flag(
    "emulated",
    "The machine was emulated, so its times reflect the emulator.",
    "Take timings on real hardware, or in a guest that has hardware virtualisation.",
    order=60,
)
MARKED_INVALID = Flag(
    "marked-invalid",
    "The benchmark that printed the row marked it as invalid by its own rules.",
    "Its own output gives the reason, which is most often too short a time limit.",
    order=95,
)
LAYOUT_DIFFERS = Flag(
    "layout-differs",
    "The data files were not striped as stripeCount and stripeSize ask.",
    "Put --scratch on Lustre, ask for no more stripes than it has targets, and look for a hint "
    "or a library that sets a layout of its own.",
    excludes=True,
    order=130,
)
MISSING_TASKS = Flag(
    "missing-tasks",
    "Fewer tasks ran than were asked for, or they ran on fewer nodes.",
    "Start the program with the launcher of the MPI that it was built with, and check how the "
    "site's launcher places tasks.",
    excludes=True,
    order=140,
)
IMPOSSIBLE_TIME = Flag(
    "impossible-time",
    "The times cannot be true: zero, negative, or longer than the phase or launch they are in.",
    "Check that the nodes' clocks agree and that the phase was not skipped, then run it again.",
    excludes=True,
    order=190,
)
SUSPENDED = Flag(
    "suspended",
    "The scheduler suspended the job during the launch, so the time may include the pause.",
    "Use a partition or QOS whose jobs are not preempted.",
    excludes=True,
    order=210,
)
FAILED = Flag(
    "failed",
    "The launch printed this row, but failed.",
    "See `iorig status` for the cause, then run the same command again.",
    excludes=True,
    order=220,
)
UNPAIRED = Flag(
    "unpaired",
    "The row has no partner measured beside it: it was imported, or its round was interrupted "
    "or run again.",
    "For a verdict with an interval, measure the arms together with `iorig run`.",
    excludes=True,
    order=230,
)

GENERAL_FLAGS = tuple(flag for flag in list(globals().values()) if isinstance(flag, Flag))


def of_launch(launch: LaunchOutput, *, paired: bool) -> Iterator[Flag]:
    outcome, asked = launch.outcome, launch.configuration.parameters
    if not paired:
        yield UNPAIRED
    if launch.allocation and launch.allocation.emulated:
        yield EMULATED
    if not outcome:
        return
    if outcome.suspended:
        yield SUSPENDED
    if outcome.state == "failed":
        yield FAILED
    count, size = stripe_count(asked.get("stripeCount", "")), asked.get("stripeSize", "")
    if Striping.of(launch).differs(count=count, size=parse_size(size)):
        yield LAYOUT_DIFFERS


def of_reading(reading: Reading, launch: LaunchOutput) -> Iterator[Flag]:
    asked, allocation = launch.configuration, launch.allocation
    if 0 < (reading.seconds or 0) < SHORT_PHASE_S:
        yield SHORT
    if allocation:
        hosts = 1 if allocation.shared_host else reading.nodes or asked.nodes or 1
        if (reading.tasks or asked.tasks or 0) > allocation.cpus_per_node * hosts:
            yield OVERSUBSCRIBED
    if fewer(reading.tasks, reading.tasks_asked or asked.tasks) or (
        not reading.tasks_asked and fewer(reading.nodes, asked.nodes)
    ):
        yield MISSING_TASKS


def fewer(seen: float | None, asked: int | None) -> bool:
    return seen is not None and asked is not None and seen < asked
