"""What was observed while launching."""

from typing import Literal

from msgspec import Struct


class Layout(Struct, frozen=True, kw_only=True):
    """How Lustre striped one data file, or one component of it."""

    file: str
    stripe_count: int
    stripe_bytes: int
    targets: list[int]


class Allocation(Struct, frozen=True, kw_only=True):
    """One worker's stay on a set of nodes."""

    id: str
    started: str
    host: str
    """Where the worker itself ran."""
    nodes: list[str]
    job: str = ""
    cpus_per_node: int
    """CPUs that really exist, whatever the scheduler advertises."""
    shared_host: bool = False
    """The nodes are containers on one machine, and share its CPUs and memory."""
    memory_bytes: int
    cpu_model: str = ""
    filesystem: str
    emulated: bool = False
    binding: str = ""
    clock_offset_s: float | None = None
    """The most by which the nodes' clocks differ, measured for an engine that leaves that in."""
    data_root: str
    """The folder that this worker made in the scratch space, and the only one it deletes."""
    keep: bool = False


class Outcome(Struct, frozen=True, kw_only=True):
    """How a launch ended. An interrupted launch has none."""

    state: Literal["done", "failed"]
    reason: str = ""
    exit_code: int | None = None
    started: str = ""
    seconds: float | None = None
    elapsed_s: float | None = None
    """Since the launch before it, or the worker's start: with preparing, checking and cleaning."""
    allocation: str = ""
    storage_read_bytes: int | None = None
    """What the ranks fetched from a block device; None where the kernel cannot tell us."""
    layouts: list[Layout] = []
    suspended: bool = False
    """The scheduler paused the job during this launch."""
    arms: list[int] = []
    """Those of its round, by their place in the point, if the round had only some."""
    stage: str = ""
    """That of its round, in a tuning."""
    output_bytes: dict[str, int] = {}
    """The size of `stdout` and of `stderr`, once they were on the disk."""

    @property
    def spent_s(self) -> float:
        """Against a budget. To be suspended is to wait in the queue."""
        return 0 if self.suspended else self.elapsed_s or self.seconds or 0
