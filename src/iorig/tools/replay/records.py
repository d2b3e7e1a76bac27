"""A Darshan log, in the same terms for every module."""

from typing import Literal

from msgspec import Struct

from iorig.system.units import GIB, KIB, MIB

Direction = Literal["write", "read"]
DIRECTIONS: tuple[Direction, ...] = ("write", "read")

ALL_RANKS = -1
"""The rank of a record that sums up a file which every rank opened."""

BIN_LIMITS = (100, KIB, 10 * KIB, 100 * KIB, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB)
"""The largest size in each bin of Darshan's histograms. One more bin takes all that is larger."""


class Traffic(Struct, frozen=True, gc=False):
    """The calls of one direction. What a module does not count is zero."""

    calls: int = 0
    bytes: int = 0
    seconds: float = 0.0
    """Summed over ranks."""
    histogram: tuple[int, ...] = ()
    collective: int = 0
    nonblocking: int = 0
    consecutive: int = 0
    """Calls that began where the rank's previous one ended."""
    ascending: int = 0
    """Calls that began there or further on."""
    extent: int = 0
    """The end of the furthest access."""


class Record(Struct, frozen=True, gc=False):
    """What one rank, or all of them, did to one file or dataset through one module."""

    module: str
    id: int
    file: int
    """The id of the file, which for a dataset is not its own."""
    rank: int
    write: Traffic = Traffic()
    read: Traffic = Traffic()
    common_sizes: tuple[tuple[int, int], ...] = ()
    """Up to four sizes with their counts, reads and writes together."""
    bytes_variance: float = 0.0
    """Across ranks, reads and writes together."""
    slowest_rank: int = 0
    metadata_calls: int = 0
    metadata_seconds: float = 0.0
    syncs: int = 0
    switches: int = 0
    """Between reading and writing."""
    mappings: int = 0
    views: int = 0
    chunked: bool = False
    collective_waits: bool = False

    def traffic(self, direction: Direction) -> Traffic:
        return self.write if direction == "write" else self.read


class Log(Struct, frozen=True, kw_only=True):
    tasks: int
    executable: str
    """With its arguments. Any text at all."""
    seconds: float
    names: dict[int, str]
    records: list[Record]
    partial_modules: list[str] = []
    warnings: list[str] = []
