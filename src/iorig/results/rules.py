"""Which flags a row carries, judged from the evidence around it.

To add a flag, describe it in `flags.py`, and add a function here under `@rule`.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from iorig.model.manifest import Stack
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import Configuration
from iorig.model.rows import Row, TargetLoads
from iorig.results import flags
from iorig.results.flags import FLAGS, Flag
from iorig.results.mpi_io import MpiIoRequest, applies_to_calls, uses_mpi_io
from iorig.results.parsing.numbers import exact_size, real
from iorig.results.parsing.records import Notice, Phase, Rounding, Run
from iorig.results.striping import Striping, stripe_count
from iorig.results.timing import moved_bytes
from iorig.units import GIB, MIB

_DIRECT_IO = ("directIO", "useO_DIRECT")
_SYNCING = ("fsync", "fsyncPerWrite", *_DIRECT_IO)
TELLING_PARAMETERS = frozenset(("coldRead", *_SYNCING))
"""The parameters of a JUBE run that say what IOR's output may not."""

_IN_MEMORY = frozenset(("tmpfs", "ramfs"))
# Eviction empties the kernel's page cache. Others, such as GPFS and ZFS, keep a cache of their own.
_IN_THE_PAGE_CACHE = frozenset(
    ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "overlay", "lustre", "nfs", "nfs4", "ceph")
)
_FROM_STORAGE_SHARE = 0.9
# The kernel's count includes the programs and libraries that a launch pages in.
_START_UP_BYTES = 256 * MIB
_LARGE_NODE_MEMORY = 512 * GIB
_MEMORY_SPEED_MIB_S = 10 * 1024
_READ_TO_WRITE_RATIO = 3
_YEAR_S = 365 * 86400
_FEWEST_FOR_SPREAD = 3


@dataclass(frozen=True)
class Circumstances:
    """What is known of one launch, or of one imported file."""

    configuration: Configuration
    runs: list[Run]
    outcome: Outcome | None = None
    allocation: Allocation | None = None
    filesystem: str = ""
    paired: bool = False
    stack: Stack | None = None
    target_loads: TargetLoads | None = None
    left_files_unplaced: bool = False
    own_hints: frozenset[str] = frozenset()
    """The hints that tell this configuration from others of its plan."""

    @cached_property
    def striping(self) -> Striping:
        return Striping(self.filesystem, self.outcome.layouts if self.outcome else [])

    @cached_property
    def mpi_io(self) -> MpiIoRequest:
        return MpiIoRequest.of(self.configuration.command, self.stack)

    @cached_property
    def chooses_mpi_io(self) -> bool:
        """The arm does, and not just the environment around it."""
        return bool(MpiIoRequest.of(self.configuration.command, None).library)

    @cached_property
    def evicts(self) -> bool:
        """A recipe that replaces `command` may keep the parameter and lose the eviction."""
        asked = self.configuration
        in_command = any(word in asked.command for word in ("evict", "oflag=nocache"))
        return in_command and asked.parameters.get("coldRead") == "evict"

    @cached_property
    def bytes_read(self) -> int:
        return sum(
            round(moved_bytes(run, phase) or 0)
            for run in self.runs
            for phase in run.phases
            if phase.access == "read"
        )


@dataclass(slots=True)
class Evidence:
    """What is known of one row."""

    launch: Circumstances
    run: Run
    phase: Phase
    moved_bytes: float | None
    write: Phase | None
    """The latest write of the same file in the same output."""
    is_summary: bool = False

    @property
    def time_limit_s(self) -> float | None:
        return real(self.run.options.get("deadlineForStonewalling")) or None

    @property
    def total_s(self) -> float | None:
        """As printed, with any sync that followed the engine."""
        total, synced = self.phase.total_s, self.phase.access == "write" and self.run.sync_s
        return total + synced if total and synced else total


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


def flag_noise(rows: list[Row]) -> list[Row]:
    """Noise belongs to a point, so it is judged once all the rows are known."""
    times: dict[tuple[object, str, str], dict[int, list[float]]] = defaultdict(dict)
    points = [tuple(row.point.items()) for row in rows]
    for point, row in zip(points, rows, strict=True):
        cost = 1 / row.bw_mib_s if row.time_limit_s and row.bw_mib_s else row.total_s
        if cost and flags.is_valid(row):
            times[point, row.access, row.arm].setdefault(row.round, []).append(cost)
    noisy = {key[:2] for key, rounds in times.items() if _is_noisy(list(rounds.values()))}
    with_noise = {
        codes: tuple(code for code in FLAGS if code in codes or code == flags.NOISY.code)
        for codes in {row.flags for row in rows}
    }
    return [
        replace(row, flags=with_noise[row.flags]) if (point, row.access) in noisy else row
        for point, row in zip(points, rows, strict=True)
    ]


def _is_noisy(rounds: list[list[float]]) -> bool:
    """Verdicts use each launch's median. With too few launches, the repetitions must tell."""
    if len(rounds) >= _FEWEST_FOR_SPREAD:
        times = [statistics.median(each) for each in rounds]
    else:
        times = [time for each in rounds for time in each]
    if len(times) < _FEWEST_FOR_SPREAD:
        return False
    mean = statistics.fmean(times)
    deviation = math.dist(times, [mean] * len(times)) / math.sqrt(len(times) - 1)
    return deviation > flags.NOISY_SPREAD * mean


def _is_on(evidence: Evidence, *options: str) -> bool:
    """Any of them, by the engine's own account or, where its output has none, by the recipe's."""
    seen, asked = evidence.run.options, evidence.launch.configuration.parameters
    return any(seen.get(option, asked.get(option, "0")) not in ("", "0") for option in options)


@rule(flags.CACHED)
def _cached(evidence: Evidence) -> bool:
    launch = evidence.launch
    if evidence.phase.access != "read" or evidence.moved_bytes == 0:
        return False
    if launch.filesystem in _IN_MEMORY:
        return True
    fetched = launch.outcome.storage_read_bytes if launch.outcome else None
    if fetched is not None and launch.bytes_read:
        if fetched < _FROM_STORAGE_SHARE * launch.bytes_read:
            return True
        if fetched > _START_UP_BYTES:
            return False
    if _is_on(evidence, *_DIRECT_IO) or (launch.evicts and launch.filesystem in _IN_THE_PAGE_CACHE):
        return False
    return _could_be_in_memory(evidence)


def _could_be_in_memory(evidence: Evidence) -> bool:
    """With no direct evidence: did a node read what it had just written, and had room for?"""
    run, allocation, write = evidence.run, evidence.launch.allocation, evidence.write
    # Containers on one host share its page cache, except that each Lustre mount has its own.
    one_cache = bool(allocation and allocation.shared_host and allocation.filesystem != "lustre")
    # Aggregators and a master read what they wrote, and IOR's PnetCDF backend ignores -C.
    same_readers = _is_on(evidence, "collective") or run.api.upper() in ("NCMPI", "MASTER")
    if run.reads_elsewhere and not one_cache and not same_readers:
        return False
    caches = 1 if one_cache else run.nodes or 1
    memory = allocation.memory_bytes if allocation else _LARGE_NODE_MEMORY
    if (evidence.moved_bytes or 0) > memory * caches:
        return False
    # A launch starts with an empty data folder, so whatever it reads is newly written.
    if evidence.launch.outcome or (write and run.reads_elsewhere is False):
        return True
    bandwidth = evidence.phase.bw_mib_s
    if write and bandwidth > _READ_TO_WRITE_RATIO * write.bw_mib_s:
        return True
    return run.nodes is not None and bandwidth > _MEMORY_SPEED_MIB_S * run.nodes


@rule(flags.UNSYNCED)
def _unsynced(evidence: Evidence) -> bool:
    return evidence.phase.access == "write" and not _is_on(evidence, *_SYNCING)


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
    return bool(evidence.time_limit_s) and not _is_on(evidence, "stoneWallingWearOut")


@rule(flags.WRONG_MPI_IO)
def _wrong_mpi_io(evidence: Evidence) -> bool:
    return evidence.launch.chooses_mpi_io and evidence.launch.mpi_io.ran_on_another_library(
        evidence.run
    )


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
