"""Gathers the accesses of all files into groups that one IOR command can imitate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum
from typing import NamedTuple

from iorig.system.units import KIB
from iorig.tools.replay.layers import Stream
from iorig.tools.replay.loads import Spread, spread_of
from iorig.tools.replay.records import Direction
from iorig.tools.replay.sizes import Accesses

_SIMILAR_SIZES = 4
"""Sizes that differ by less than this factor belong together."""
_BYTES_PER_CALL = 64 * KIB
"""What a call is taken to cost besides its data, when a file's time is shared among its sizes."""
_BYTES_SHARE = 0.02
_TIME_SHARE = 0.1
_MANY_CALLS = 1000
_MAIN_SHARE = 0.1


class Kind(NamedTuple):
    layer: str
    direction: Direction
    shared: bool
    collective: bool


class Part(NamedTuple):
    stream: Stream
    accesses: Accesses


@dataclass(frozen=True, eq=False)
class Group:
    kind: Kind
    parts: list[Part]

    @cached_property
    def bytes(self) -> float:
        return fsum(part.accesses.bytes for part in self.parts)

    @cached_property
    def calls(self) -> float:
        return sum(part.accesses.calls for part in self.parts)

    @cached_property
    def streams(self) -> list[tuple[Stream, float]]:
        """Each with the share of the group's bytes that it holds."""
        shares: dict[Stream, float] = defaultdict(float)
        for stream, accesses in self.parts:
            shares[stream] += accesses.bytes / self.bytes
        return list(shares.items())

    @cached_property
    def spread(self) -> Spread:
        found = spread_of(
            replace(load, bytes=load.bytes * share * self.bytes / stream.traffic.bytes)
            for stream, share in self.streams
            for load in stream.loads
        )
        return replace(found, tasks=min(found.tasks, max(round(self.calls), 1)))

    @cached_property
    def seconds(self) -> float:
        """As a mean over its tasks."""
        return (
            sum(
                stream.traffic.seconds
                * (accesses.bytes + accesses.calls * _BYTES_PER_CALL)
                / (stream.traffic.bytes + stream.traffic.calls * _BYTES_PER_CALL)
                for stream, accesses in self.parts
            )
            / self.spread.tasks
        )

    @cached_property
    def commonest_size(self) -> tuple[int, float]:
        """With its share of the calls. The mean size, with no share, if none stands out."""
        counts: dict[int, float] = defaultdict(float)
        for _, accesses in self.parts:
            if accesses.exact:
                counts[int(accesses.size)] += accesses.calls
        size = max(counts, key=lambda each: (counts[each], each), default=0)
        if counts[size] >= self.calls / 3:
            return size, counts[size] / self.calls
        return max(round(self.bytes / self.calls), 1), 0.0


def groups_of(streams: list[Stream]) -> list[Group]:
    by_kind: dict[Kind, list[Part]] = defaultdict(list)
    for stream in streams:
        for accesses in stream.accesses:
            kind = Kind(stream.layer, stream.direction, stream.sharers > 1, accesses.collective)
            by_kind[kind].append(Part(stream, accesses))
    return [Group(kind, near) for kind, parts in by_kind.items() for near in _by_size(parts)]


def significant(groups: list[Group]) -> list[Group]:
    """Those that matter by volume or by time, the main one first and then the weightiest.

    The main one makes the most calls among those that move a fair part of the data.
    """
    all_bytes = sum(group.bytes for group in groups)
    all_seconds = sum(group.seconds for group in groups) or 1.0

    def weight(group: Group) -> float:
        by_time = group.seconds / all_seconds
        counts = by_time >= _TIME_SHARE and group.calls >= _MANY_CALLS
        return max(group.bytes / all_bytes, by_time * counts)

    heaviest = sorted(groups, key=weight, reverse=True)
    floor = min(_MAIN_SHARE * all_bytes, max(group.bytes for group in groups))
    main = max((each for each in heaviest if each.bytes >= floor), key=lambda each: each.calls)
    return [main, *(each for each in heaviest if each is not main and weight(each) >= _BYTES_SHARE)]


def _by_size(parts: list[Part]) -> Iterator[list[Part]]:
    while parts:
        volumes: Counter[float] = Counter()
        for _, accesses in parts:
            volumes[accesses.size] += round(accesses.bytes)
        centre = volumes.most_common(1)[0][0]
        low, high = centre / _SIMILAR_SIZES, centre * _SIMILAR_SIZES
        yield [part for part in parts if low < part.accesses.size < high]
        parts = [part for part in parts if not low < part.accesses.size < high]
