"""What is known of a launch and of each of its rows, from which the flags are judged."""

from dataclasses import dataclass
from functools import cached_property

from iorig.model.manifest import Stack
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import Configuration
from iorig.model.rows import TargetLoads
from iorig.programs.ior.mpi_io import MpiIoRequest
from iorig.programs.ior.parsing.numbers import real
from iorig.programs.ior.parsing.records import Phase, Run
from iorig.programs.ior.timing import moved_bytes
from iorig.results.striping import Striping

DIRECT_IO = ("directIO", "useO_DIRECT")
SYNCING = ("fsync", "fsyncPerWrite", *DIRECT_IO)
TELLING_PARAMETERS = frozenset(("coldRead", *SYNCING))
"""The parameters of a JUBE run that say what IOR's output may not."""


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

    def is_on(self, *options: str) -> bool:
        """Any of them, by the engine's own account or, where its output has none, the recipe's."""
        seen, asked = self.run.options, self.launch.configuration.parameters
        return any(seen.get(option, asked.get(option, "0")) not in ("", "0") for option in options)
