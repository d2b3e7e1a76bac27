"""What a number must never be quoted without: that something in its making was not real."""

from collections.abc import Iterable, Sequence

from iorig.model.manifest import STAND_IN
from iorig.model.outcome import Allocation
from iorig.model.rows import Row

PDI_STAND_IN = "PDI stand-in"
EMULATED = "emulated storage"
CONTAINER = "container storage"
IN_MEMORY = "in-memory storage"

MEANINGS = {
    PDI_STAND_IN: (
        "No real PDI was loaded. The stand-in's overhead is not PDI's: for that, run with IOR "
        "from a Spack environment or an image."
    ),
    EMULATED: "The storage ran under emulation: its behaviour is real, and its speed is not.",
    CONTAINER: "The files were in containers on one machine, not on a parallel file system.",
    IN_MEMORY: "The files were held in memory, so no storage was measured.",
}


def caveats(rows: Sequence[Row], allocations: Sequence[Allocation]) -> tuple[str, ...]:
    filesystems = {row.filesystem for row in rows}
    emulated = any(allocation.emulated for allocation in allocations)
    in_containers = "overlay" in filesystems or any(each.shared_host for each in allocations)
    applies = {
        PDI_STAND_IN: any(row.api == "PDI" and STAND_IN in row.pdi_runtime for row in rows),
        EMULATED: emulated,
        CONTAINER: in_containers and not emulated,
        IN_MEMORY: not filesystems.isdisjoint({"tmpfs", "ramfs"}),
    }
    return tuple(caveat for caveat in MEANINGS if applies[caveat])


def merge_caveats(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    present = {caveat for group in groups for caveat in group}
    return tuple(caveat for caveat in MEANINGS if caveat in present)
