"""What is known of a launch and of each of its rows, from which the flags are judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from iorig.model.program import LaunchOutput
from iorig.programs.ior.mpi_io import MpiIoRequest, own_hints
from iorig.programs.ior.parsing.numbers import real
from iorig.programs.ior.parsing.records import Phase, Rounding, Run
from iorig.programs.ior.timing import moved_bytes
from iorig.results.striping import Striping

DIRECT_IO = ("directIO", "useO_DIRECT")
SYNCING = ("fsync", "fsyncPerWrite", *DIRECT_IO)
TELLING_PARAMETERS = frozenset(("coldRead", *SYNCING))
"""The parameters of a JUBE run that say what IOR's output may not."""


class Circumstances:
    """One launch, or one imported file, with what its runs have in common."""

    def __init__(self, launch: LaunchOutput, runs: list[Run]) -> None:
        self.runs = runs
        self.configuration = launch.configuration
        self.outcome = launch.outcome
        self.allocation = launch.allocation
        self.filesystem = launch.filesystem
        self.striping = Striping.of(launch)
        self.mpi_io = MpiIoRequest.of(launch.configuration.command, launch.stack)
        self.own_hints = own_hints(launch.commands).get(launch.configuration.command, frozenset())
        engine = launch.stack.engine if launch.stack else None
        self.pdi_runtime = engine.pdi_runtime if engine else ""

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


def evidence_by_run(launch: Circumstances, *, summaries: bool) -> Iterator[list[Evidence]]:
    """For each repetition of each run, in the order printed."""
    writes: dict[str, Phase] = {}
    for run in launch.runs:
        found = []
        phases = [(run, phase, False) for phase in run.phases] or _means(run, wanted=summaries)
        for source, phase, is_summary in phases:
            if phase.access == "write":
                writes[run.test_file] = phase
            moved, write = moved_bytes(source, phase), writes.get(run.test_file)
            found.append(Evidence(launch, source, phase, moved, write, is_summary))
        yield found


def _means(run: Run, *, wanted: bool) -> list[tuple[Run, Phase, bool]]:
    """The summary of a single repetition is that repetition."""
    means = replace(run, rounding=Rounding.UNRELATED)
    return [
        (means, summary.mean, summary.repetitions != 1)
        for summary in run.summaries
        if wanted or summary.repetitions == 1
    ]
