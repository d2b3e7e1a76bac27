"""What a number must never be quoted without: that something in its making was not real."""

from collections.abc import Iterable, Sequence
from itertools import chain

from iorig.model.measurement import Measurement
from iorig.model.outcome import Allocation

EMULATED = "emulated storage"
CONTAINER = "container storage"
IN_MEMORY = "in-memory storage"

MEANINGS = {
    EMULATED: "The storage ran under emulation: its behaviour is real, and its speed is not.",
    CONTAINER: "The files were in containers on one machine, not on a parallel file system.",
    IN_MEMORY: "The files were held in memory, so no storage was measured.",
}


def caveats(
    measurements: Sequence[Measurement], allocations: Sequence[Allocation]
) -> tuple[str, ...]:
    filesystems = {each.facts.get("filesystem") for each in measurements}
    emulated = any(allocation.emulated for allocation in allocations)
    in_containers = "overlay" in filesystems or any(each.shared_host for each in allocations)
    applies = {
        EMULATED: emulated,
        CONTAINER: in_containers and not emulated,
        IN_MEMORY: not filesystems.isdisjoint({"tmpfs", "ramfs"}),
    }
    return merge_caveats([*{each.caveats for each in measurements}, filter(applies.get, MEANINGS)])


def merge_caveats(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """The programs' own come before those of the storage."""
    present = set(chain.from_iterable(groups))
    return (*sorted(present - set(MEANINGS)), *(each for each in MEANINGS if each in present))
