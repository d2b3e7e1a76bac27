"""What the parser finds. What the output does not say is None or empty."""

import enum

from msgspec import Struct

_AMOUNT_FROM_ELSEWHERE = frozenset(
    ("stoneWallingStatusFile", "stoneWallingWearOutIterations", "minTimeDuration")
)


class Notice(enum.Flag):
    """The warnings of IOR that bear on a result."""

    NONE = 0
    FLAG_RESET = enum.auto()
    FSYNC_RESET = enum.auto()
    TASKS_LOWERED = enum.auto()
    DATA_ERRORS = enum.auto()


class Rounding(enum.Enum):
    TEXT = enum.auto()
    """Six decimals below 1, two below 3,600, none from there."""
    FOUR_DECIMALS = enum.auto()
    UNRELATED = enum.auto()
    """Each figure may be a different statistic, so none can be checked against another."""

    def error(self, value: float) -> float:
        """How far a printed value may lie from the true one."""
        if self is Rounding.FOUR_DECIMALS:
            return 5e-5
        return 5e-7 if value < 1 else 5e-3 if value < 3600 else 0.5


class WearOut(Struct, frozen=True, gc=False):
    """A task's transfers at the time limit."""

    fewest: int
    most: int
    mean_gib: float
    seconds: float
    """Like the mean, to one decimal."""


class Phase(Struct, kw_only=True, gc=False):
    """One repetition of a write or a read, as printed."""

    access: str
    bw_mib_s: float
    iops: float | None = None
    open_s: float | None = None
    xfer_s: float | None = None
    close_s: float | None = None
    total_s: float | None = None
    moved_bytes: int | None = None
    """Stated only when IOR found that sizes disagree."""
    wear_out: WearOut | None = None
    is_mean: bool = False
    """A table says that it stands for several repetitions."""


class Summary(Struct, kw_only=True, gc=False):
    """All repetitions of one access."""

    mean: Phase
    max_mib_s: float | None
    repetitions: int | None
    limit_s: float | None = None
    limit_mib_s: float | None = None
    """The rate at the time limit: of all tasks up to release 3.3, and of one task after that."""


class Run(Struct, kw_only=True):
    """One of IOR's tests: one set of options, with its repetitions."""

    engine: str = ""
    version: str = ""
    began: str = ""
    """As C's ctime writes it, in the zone of the first rank."""
    command: str = ""
    api: str = ""
    api_version: str = ""
    test_file: str = ""
    nodes: int | None = None
    tasks: int | None = None
    tasks_option: int | None = None
    """IOR's -N."""
    transfer_bytes: int | None = None
    block_bytes: int | None = None
    segments: int | None = None
    repetitions: int | None = None
    options: dict[str, str] = {}
    """What else shapes the I/O, under the names of IOR's directives; switches are 0 or 1."""
    reads_elsewhere: bool | None = None
    """Each task reads what another node wrote."""
    rank_layout: str = ""
    """How the ranks lay on the nodes, where the engine says so."""
    sync_s: float | None = None
    """The time of a sync that the launch made after the run, for an API that has none."""
    romio_hints: frozenset[tuple[str, str]] = frozenset()
    """The keys and values in force, as ROMIO lists them under ROMIO_PRINT_HINTS."""
    notices: Notice = Notice.NONE
    rounding: Rounding = Rounding.TEXT
    phases: list[Phase] = []
    summaries: list[Summary] = []
    labels: dict[str, str] = {}
    """A table's other columns."""

    @property
    def has_results(self) -> bool:
        return bool(self.phases or self.summaries)

    @property
    def has_time_limit(self) -> bool:
        return self.options.get("deadlineForStonewalling", "0") != "0"

    @property
    def expected_bytes(self) -> int | None:
        """None too where the sizes do not decide it, as in reading back a write limited by time."""
        if self.tasks is None or self.block_bytes is None or self.segments is None:
            return None
        if not _AMOUNT_FROM_ELSEWHERE.isdisjoint(self.options) and not self.has_time_limit:
            return None
        return self.tasks * self.block_bytes * self.segments


class Output(Struct, kw_only=True):
    runs: list[Run] = []
    notices: Notice = Notice.NONE
    """Of all runs, and of any that printed nothing else."""
    skipped: list[str] = []
    """Lines that look like results but are incomplete."""
    unused_columns: list[str] = []
    fault: str = ""
    """Why a table was refused."""
    doubt: str = ""
    """Why a table may not be imported. One that an earlier release imported is still read."""
