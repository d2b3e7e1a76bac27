"""The flags that only IOR's output can raise, and when it does."""

import math
from collections.abc import Callable

from iorig.model.doubts import Flag
from iorig.model.stonewall import LIMIT_NOT_REACHED
from iorig.programs.ior.caching import is_cached
from iorig.programs.ior.evidence import SYNCING, Evidence
from iorig.programs.ior.mpi_io import applies_to_calls, library_chosen_by, uses_mpi_io
from iorig.programs.ior.parsing.records import Notice, Rounding
from iorig.programs.ior.stonewall import reached_limit
from iorig.programs.ior.timing import most_bytes
from iorig.results.flags import IMPOSSIBLE_TIME, MISSING_TASKS, fewer

_CLOCK_SHARE = 0.05
_YEAR_S = 365 * 86400

CACHED = Flag(
    "cached",
    "The read was probably served from memory, so it says little about the storage.",
    "Use --set coldRead=evict. Where the file system keeps its own cache, as GPFS and ZFS do, read "
    "on other nodes (IOR's -C) or, where the recipe has it, use --set directIO=1.",
    order=10,
)
UNSYNCED = Flag(
    "unsynced",
    "Nothing shows that the write reached the storage before the clock stopped.",
    "Use --set fsync=1 (IOR's -e) or, where the recipe has it, --set directIO=1.",
    order=20,
)
INEFFECTIVE_HINT = Flag(
    "ineffective-hint",
    "An MPI-IO hint cannot have had an effect: the library did not take it, or it does not apply "
    "to these calls.",
    "romio_* hints need ROMIO (OMPI_MCA_io=^ompio), sieving hints a file view, buffering hints "
    "collective calls, and striping hints a file system that stripes.",
    order=70,
)
SUMMARY = Flag(
    "summary",
    "The row is the mean of several repetitions, as IOR printed only their summary.",
    "Run IOR 2.10 with -vv, or a later IOR, to get a row for each repetition.",
    order=80,
)
NO_WEAR_OUT = Flag(
    "no-wear-out",
    "Each task stopped at the time limit, so the rate leaves out the wait for the slowest one.",
    "Add -O stoneWallingWearOut=1, which makes every task move as much as the fastest.",
    order=90,
)
WRONG_MPI_IO = Flag(
    "wrong-mpi-io",
    "Another MPI-IO library served the launch than the one that its arm names.",
    "Only Open MPI has OMPIO. Leave that arm out, or use Open MPI.",
    excludes=True,
    order=100,
)
REFUSED_HINT = Flag(
    "refused-hint",
    "A hint that sets this arm apart was not in force.",
    "Compare the hint with the list that ROMIO printed in the launch's stdout. romio_* hints need "
    "ROMIO (OMPI_MCA_io=^ompio), and striping hints a file system that stripes and an MPI with "
    "a driver for it.",
    excludes=True,
    order=110,
)
WRONG_RANK_LAYOUT = Flag(
    "wrong-rank-layout",
    "The ranks were not dealt over the nodes as the parameter `layout` says.",
    "Remove any --distribution or --rank-by from the site's launcher, or set the layout that it "
    "gives.",
    excludes=True,
    order=120,
)
MISSING_BYTES = Flag(
    "missing-bytes",
    "Fewer bytes were moved than were asked for.",
    "Check that the command passes on the recipe's sizes.",
    excludes=True,
    order=150,
)
DATA_ERRORS = Flag(
    "data-errors",
    "The data read back differed from the data written.",
    "Check the storage, and that writer and reader use the same signature (IOR's -G).",
    excludes=True,
    order=160,
)
IGNORED_FLAG = Flag(
    "ignored-flag",
    "IOR warned about one of its flags and ran without it.",
    "Find `Using value of` or `Error invalid argument` in the raw output, and drop that flag "
    "for this API.",
    excludes=True,
    order=170,
)
CLOCK_OFFSET = Flag(
    "clock-offset",
    "IOR 4 adds the offset between the nodes' clocks to each time, and here that may be more than "
    f"{_CLOCK_SHARE:.0%} of it.",
    "Lengthen the phases, have the site synchronise the nodes' clocks, or use IOR 3.3.",
    excludes=True,
    order=200,
)

Rule = Callable[[Evidence], bool]
RULES: list[tuple[Flag, Rule]] = []


def rule(flag: Flag) -> Callable[[Rule], Rule]:
    def register(applies: Rule) -> Rule:
        RULES.append((flag, applies))
        return applies

    return register


def flags_of(evidence: Evidence) -> tuple[str, ...]:
    return tuple([flag.code for flag, applies in RULES if applies(evidence)])


rule(CACHED)(is_cached)


@rule(UNSYNCED)
def _unsynced(evidence: Evidence) -> bool:
    return evidence.phase.access == "write" and not evidence.is_on(*SYNCING)


@rule(INEFFECTIVE_HINT)
def _ineffective_hint(evidence: Evidence) -> bool:
    launch, run = evidence.launch, evidence.run
    return bool(launch.mpi_io.hints) and not all(
        launch.mpi_io.is_taken(key, run, launch.striping) and applies_to_calls(key, run)
        for key in launch.mpi_io.hints_for(run, evidence.phase.access)
    )


@rule(SUMMARY)
def _summary(evidence: Evidence) -> bool:
    return evidence.is_summary


@rule(NO_WEAR_OUT)
def _no_wear_out(evidence: Evidence) -> bool:
    return bool(evidence.time_limit_s) and not evidence.is_on("stoneWallingWearOut")


@rule(LIMIT_NOT_REACHED)
def _limit_not_reached(evidence: Evidence) -> bool:
    is_limited = evidence.launch.configuration.stonewall and evidence.phase.access == "write"
    return bool(is_limited) and not reached_limit(evidence.run, evidence.phase)


@rule(WRONG_MPI_IO)
def _wrong_mpi_io(evidence: Evidence) -> bool:
    launch = evidence.launch
    chooses = bool(library_chosen_by(launch.configuration.command))
    return chooses and launch.mpi_io.ran_on_another_library(evidence.run)


@rule(REFUSED_HINT)
def _refused_hint(evidence: Evidence) -> bool:
    launch, run = evidence.launch, evidence.run
    if not (launch.own_hints and uses_mpi_io(run)):
        return False
    hints = launch.own_hints.intersection(launch.mpi_io.hints_for(run, evidence.phase.access))
    return not all(launch.mpi_io.is_taken(key, run, launch.striping) for key in hints)


@rule(WRONG_RANK_LAYOUT)
def _wrong_rank_layout(evidence: Evidence) -> bool:
    asked, seen = evidence.launch.configuration.parameters.get("layout"), evidence.run.rank_layout
    return asked in ("block", "cyclic") and bool(seen) and asked not in seen.split()


@rule(MISSING_TASKS)
def _tasks_lowered(evidence: Evidence) -> bool:
    return Notice.TASKS_LOWERED in evidence.run.notices


@rule(MISSING_BYTES)
def _missing_bytes(evidence: Evidence) -> bool:
    run, moved = evidence.run, evidence.moved_bytes
    if evidence.time_limit_s:
        return False
    if evidence.launch.configuration.stonewall:
        return fewer(
            evidence.phase.moved_bytes, evidence.write.moved_bytes if evidence.write else None
        )
    planned = None if run.tasks_option else evidence.launch.configuration.bytes_per_pass
    if moved and run.expected_bytes is None and evidence.phase.moved_bytes is None:
        # The amount was worked out from rounded figures.
        moved = most_bytes(run, evidence.phase)
    return fewer(moved, run.expected_bytes) or fewer(moved, planned)


@rule(DATA_ERRORS)
def _data_errors(evidence: Evidence) -> bool:
    return Notice.DATA_ERRORS in evidence.run.notices


@rule(IGNORED_FLAG)
def _ignored_flag(evidence: Evidence) -> bool:
    return Notice.FLAG_RESET in evidence.run.notices


@rule(IMPOSSIBLE_TIME)
def _impossible_time(evidence: Evidence) -> bool:
    phase, outcome, rounding = evidence.phase, evidence.launch.outcome, evidence.run.rounding
    if not 0 <= phase.bw_mib_s < math.inf or (phase.bw_mib_s == 0 and evidence.moved_bytes != 0):
        return True
    total = phase.total_s
    if total is None:
        return False
    longest = outcome.seconds if outcome and outcome.seconds else _YEAR_S
    if not 0 < total <= longest + rounding.error(total):
        return True
    if rounding is not Rounding.UNRELATED:
        longest = total + 2 * rounding.error(total)
    parts = (phase.open_s, phase.xfer_s, phase.close_s)
    return not all(part is None or 0 <= part <= longest for part in parts)


@rule(CLOCK_OFFSET)
def _clock_offset(evidence: Evidence) -> bool:
    allocation, total = evidence.launch.allocation, evidence.total_s
    if not (allocation and allocation.clock_offset_s and total) or evidence.run.nodes == 1:
        return False
    return evidence.run.engine == "ior" and allocation.clock_offset_s > _CLOCK_SHARE * total
