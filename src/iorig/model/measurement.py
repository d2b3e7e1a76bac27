"""The measurements of a run, as parsed from its raw output."""

from collections.abc import Iterable

from msgspec import Struct

from iorig.model.doubts import Flag
from iorig.model.manifest import Manifest
from iorig.model.metric import Metric
from iorig.model.outcome import Allocation
from iorig.model.plan import Plan
from iorig.model.rundir import Status

EXPORTED_FACTS = {
    "engine": "Engine",
    "pdi_runtime": "PDI",
    "filesystem": "File system",
    "mpi_io": "MPI-IO",
}
"""The facts that have a column in the export, each with its title in a report."""


class Measurement(Struct, frozen=True, kw_only=True, gc=False):
    """One repetition of one operation. What is unknown is None or left out, never zero."""

    point: dict[str, str]
    arm: str
    round: int
    repetition: int
    operation: str
    """The export and the JSON call it `access`."""
    values: dict[str, float]
    metric: Metric
    """The one that is judged."""
    time_limited: bool
    api: str
    nodes: int | None
    tasks: int | None
    transfer_bytes: int | None
    block_bytes: int | None
    segments: int | None
    facts: dict[str, str]
    """What was observed of the setting. One with several values has a line for each."""
    notes: dict[str, str]
    """What is particular to its launch: when it started, and what a study read of it."""
    flags: tuple[str, ...]
    caveats: tuple[str, ...]
    parameters: dict[str, str]
    """The recipe's own columns."""

    @property
    def judged(self) -> Metric:
        return self.metric.judged(unequal_work=self.time_limited)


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
    measurements: list[Measurement]
    failures: list[Failure]
    flags: dict[str, Flag]
    """Every flag that there is, by its code, in the order in which a measurement lists them."""
    caveats: dict[str, str]
    """The meaning of each of the programs' caveats."""

    def is_valid(self, measurement: Measurement) -> bool:
        """It is of the work that was asked for, paired or not."""
        return not any(self.flags[code].invalidates for code in measurement.flags)


def operations(names: Iterable[str]) -> list[str]:
    """Each once, in the order met, except that writing goes before reading."""
    return sorted(dict.fromkeys(names), key=lambda name: name != "write")
