"""Which flags a row carries, judged from the evidence around it.

To add a flag, describe it in `flags.py`, and add a function here under `@rule`.
"""

import math
from collections.abc import Callable

from iorig.programs.ior.caching import is_cached
from iorig.programs.ior.evidence import SYNCING, Evidence
from iorig.programs.ior.mpi_io import applies_to_calls, library_chosen_by, uses_mpi_io
from iorig.programs.ior.parsing.numbers import exact_size
from iorig.programs.ior.parsing.records import Notice, Rounding
from iorig.results import flags
from iorig.results.flags import FLAGS, Flag
from iorig.results.striping import stripe_count

_YEAR_S = 365 * 86400


Rule = Callable[[Evidence], bool]
_RULES: list[tuple[str, Rule]] = []


def rule(flag: Flag) -> Callable[[Rule], Rule]:
    def register(applies: Rule) -> Rule:
        _RULES.append((flag.code, applies))
        _RULES.sort(key=lambda each: list(FLAGS).index(each[0]))
        return applies

    return register


def flags_of(evidence: Evidence) -> tuple[str, ...]:
    return tuple([code for code, applies in _RULES if applies(evidence)])


rule(flags.CACHED)(is_cached)


@rule(flags.UNSYNCED)
def _unsynced(evidence: Evidence) -> bool:
    return evidence.phase.access == "write" and not evidence.is_on(*SYNCING)


@rule(flags.SHORT)
def _short(evidence: Evidence) -> bool:
    total = evidence.total_s
    return total is not None and 0 < total < flags.SHORT_PHASE_S


@rule(flags.OVERSUBSCRIBED)
def _oversubscribed(evidence: Evidence) -> bool:
    allocation, run = evidence.launch.allocation, evidence.run
    if not allocation:
        return False
    configuration = evidence.launch.configuration
    hosts = 1 if allocation.shared_host else run.nodes or configuration.nodes or 1
    return (run.tasks or configuration.tasks or 0) > allocation.cpus_per_node * hosts


@rule(flags.EMULATED)
def _emulated(evidence: Evidence) -> bool:
    return bool(evidence.launch.allocation and evidence.launch.allocation.emulated)


@rule(flags.INEFFECTIVE_HINT)
def _ineffective_hint(evidence: Evidence) -> bool:
    launch, run = evidence.launch, evidence.run
    return bool(launch.mpi_io.hints) and not all(
        launch.mpi_io.is_taken(key, run, launch.striping) and applies_to_calls(key, run)
        for key in launch.mpi_io.hints_for(run, evidence.phase.access)
    )


@rule(flags.SUMMARY)
def _summary(evidence: Evidence) -> bool:
    return evidence.is_summary


@rule(flags.NO_WEAR_OUT)
def _no_wear_out(evidence: Evidence) -> bool:
    return bool(evidence.time_limit_s) and not evidence.is_on("stoneWallingWearOut")


@rule(flags.WRONG_MPI_IO)
def _wrong_mpi_io(evidence: Evidence) -> bool:
    launch = evidence.launch
    chooses = bool(library_chosen_by(launch.configuration.command))
    return chooses and launch.mpi_io.ran_on_another_library(evidence.run)


@rule(flags.REFUSED_HINT)
def _refused_hint(evidence: Evidence) -> bool:
    launch, run = evidence.launch, evidence.run
    if not (launch.own_hints and uses_mpi_io(run)):
        return False
    hints = launch.own_hints.intersection(launch.mpi_io.hints_for(run, evidence.phase.access))
    return not all(launch.mpi_io.is_taken(key, run, launch.striping) for key in hints)


@rule(flags.WRONG_RANK_LAYOUT)
def _wrong_rank_layout(evidence: Evidence) -> bool:
    asked, seen = evidence.launch.configuration.parameters.get("layout"), evidence.run.rank_layout
    return asked in ("block", "cyclic") and bool(seen) and asked not in seen.split()


@rule(flags.LAYOUT_DIFFERS)
def _layout_differs(evidence: Evidence) -> bool:
    launch = evidence.launch
    asked = launch.configuration.parameters
    return bool(launch.outcome) and launch.striping.differs(
        count=stripe_count(asked.get("stripeCount")), size=exact_size(asked.get("stripeSize"))
    )


@rule(flags.MISSING_TASKS)
def _missing_tasks(evidence: Evidence) -> bool:
    run, asked = evidence.run, evidence.launch.configuration
    if Notice.TASKS_LOWERED in run.notices:
        return True
    if run.tasks_option:
        return _fewer(run.tasks, run.tasks_option)
    return _fewer(run.tasks, asked.tasks) or _fewer(run.nodes, asked.nodes)


@rule(flags.MISSING_BYTES)
def _missing_bytes(evidence: Evidence) -> bool:
    run, moved = evidence.run, evidence.moved_bytes
    if evidence.time_limit_s:
        return False
    planned = None if run.tasks_option else evidence.launch.configuration.bytes_per_pass
    return _fewer(moved, run.expected_bytes) or _fewer(moved, planned)


def _fewer(seen: float | None, asked: int | None) -> bool:
    return seen is not None and asked is not None and seen < asked


@rule(flags.DATA_ERRORS)
def _data_errors(evidence: Evidence) -> bool:
    return Notice.DATA_ERRORS in evidence.run.notices


@rule(flags.IGNORED_FLAG)
def _ignored_flag(evidence: Evidence) -> bool:
    return Notice.FLAG_RESET in evidence.run.notices


@rule(flags.UNPLACED)
def _unplaced(evidence: Evidence) -> bool:
    return evidence.launch.left_files_unplaced


@rule(flags.IMPOSSIBLE_TIME)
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


@rule(flags.CLOCK_OFFSET)
def _clock_offset(evidence: Evidence) -> bool:
    allocation, total = evidence.launch.allocation, evidence.total_s
    if not (allocation and allocation.clock_offset_s and total) or evidence.run.nodes == 1:
        return False
    return evidence.run.engine == "ior" and allocation.clock_offset_s > flags.CLOCK_SHARE * total


@rule(flags.SUSPENDED)
def _suspended(evidence: Evidence) -> bool:
    return bool(evidence.launch.outcome and evidence.launch.outcome.suspended)


@rule(flags.FAILED)
def _failed(evidence: Evidence) -> bool:
    return bool(evidence.launch.outcome and evidence.launch.outcome.state == "failed")


@rule(flags.UNPAIRED)
def _unpaired(evidence: Evidence) -> bool:
    return not evidence.launch.paired
