"""The measurements of a run, as parsed from its raw output."""

from msgspec import Struct

from iorig.model.manifest import Manifest
from iorig.model.outcome import Allocation
from iorig.model.plan import Plan
from iorig.model.rundir import Status


class TargetLoads(Struct, frozen=True, kw_only=True):
    """The data files that a launch left on each storage target."""

    kind: str
    """What the targets are: `OST` or `directory`."""
    files: dict[int, int]
    """By target, with every one that could have taken a file."""


class Row(Struct, frozen=True, kw_only=True, gc=False):
    """One repetition of one access. What is unknown is None or empty, never zero."""

    recipe: str
    point: dict[str, str]
    arm: str
    round: int
    repetition: int
    access: str
    api: str
    nodes: int | None
    tasks: int | None
    transfer_bytes: int | None
    block_bytes: int | None
    segments: int | None
    bw_mib_s: float | None
    open_s: float | None
    xfer_s: float | None
    close_s: float | None
    total_s: float | None
    """From bytes and bandwidth where IOR's rounding makes that the more exact."""
    engine: str
    pdi_runtime: str
    filesystem: str
    flags: tuple[str, ...]
    parameters: dict[str, str]
    """The recipe's own columns."""
    launch_s: float | None = None
    """Wall time of the whole launch, start-up included."""
    mpi_io: str = ""
    """The library that served MPI-IO, where that is known: `romio` or `ompio`."""
    target_loads: TargetLoads | None = None
    """Of the whole launch, where its command ends with `iorig-placement count`."""
    striping: str = ""
    """The stripe counts and sizes that the launch's files had."""
    hints: tuple[str, ...] = ()
    """Those in force, where ROMIO listed them."""
    time_limit_s: float | None = None
    """IOR's -D. Such rows move unequal amounts, so their rates are compared, not their times."""


class Failure(Struct, frozen=True, kw_only=True):
    point: dict[str, str]
    arm: str
    round: int
    reason: str
    folder: str
    """Relative to the run directory."""


class Results(Struct, frozen=True, kw_only=True):
    """Everything that a verdict or a report is made from."""

    manifest: Manifest
    plan: Plan
    status: Status
    allocations: list[Allocation]
    rows: list[Row]
    failures: list[Failure]
