"""From Darshan's counters, whether read from a log or from its text, to a record."""

from collections.abc import Mapping
from dataclasses import dataclass

from iorig.tools.replay.records import DIRECTIONS, Direction, Record, Traffic

DATASET_MODULES = ("H5D", "PNETCDF_VAR")

_BINS = ["0_100", "100_1K", "1K_10K", "10K_100K", "100K_1M", "1M_4M", "4M_10M", "10M_100M"]
_BINS += ["100M_1G", "1G_PLUS"]


@dataclass(frozen=True)
class Counters:
    """A record's counters by their short names."""

    module: str
    values: Mapping[str, float]
    tasks: int
    job_seconds: float

    def count(self, *names: str) -> int:
        """Darshan stores -1 for what it did not count."""
        return sum(max(int(self.values.get(name, 0)), 0) for name in names)

    def real(self, name: str, most: float = float("inf")) -> float:
        value = self.values.get(name, 0.0)
        return value if 0 < value < most else 0.0

    def seconds(self, name: str) -> float:
        # Twice, for threads. Logs hold times that are negative or last for years.
        return self.real(name, 2 * self.tasks * (self.job_seconds + 1))

    def histogram(self, verb: str) -> tuple[int, ...]:
        for stem in (f"SIZE_{verb}", f"SIZE_{verb}_AGG"):
            if f"{stem}_{_BINS[0]}" in self.values:
                return tuple(self.count(f"{stem}_{each}") for each in _BINS)
        return ()


def short_name(module: str, counter: str) -> str:
    """`WRITES` for `POSIX_WRITES`."""
    return counter.removeprefix(module.replace("-", "") + "_")


def _traffic(counters: Counters, direction: Direction) -> Traffic:
    verb, participle = ("WRITE", "WRITTEN") if direction == "write" else ("READ", "READ")
    moved = counters.count(f"BYTES_{participle}")
    if not moved:
        return Traffic()
    collective = counters.count(f"COLL_{verb}S", f"SPLIT_{verb}S")
    nonblocking = counters.count(f"NB_{verb}S")
    # Where a module has a plain count of calls, that includes the non-blocking ones.
    calls = counters.count(f"{verb}S", f"{verb}XS") or (
        counters.count(f"INDEP_{verb}S") + collective + nonblocking
    )
    last_byte = counters.count(f"MAX_BYTE_{participle}")
    return Traffic(
        calls=max(calls, 1),
        bytes=moved,
        seconds=counters.seconds(f"F_{verb}_TIME"),
        histogram=counters.histogram(verb),
        collective=calls if counters.count("USE_MPIIO_COLLECTIVE") else collective,
        nonblocking=nonblocking,
        consecutive=counters.count(f"CONSEC_{verb}S"),
        ascending=counters.count(f"SEQ_{verb}S"),
        extent=last_byte and last_byte + 1,
    )


def make_record(counters: Counters, *, id_: int, file: int, rank: int) -> Record:
    count = counters.count
    sizes = ((count(f"ACCESS{n}_ACCESS"), count(f"ACCESS{n}_COUNT")) for n in range(1, 5))
    write, read = (_traffic(counters, direction) for direction in DIRECTIONS)
    return Record(
        module=counters.module,
        id=id_,
        file=file,
        rank=rank,
        write=write,
        read=read,
        common_sizes=tuple((size, calls) for size, calls in sizes if size and calls),
        bytes_variance=counters.real("F_VARIANCE_RANK_BYTES"),
        slowest_rank=count("SLOWEST_RANK"),
        metadata_calls=count("OPENS", "INDEP_OPENS", "COLL_OPENS", "STATS"),
        metadata_seconds=counters.seconds("F_META_TIME"),
        syncs=count("FSYNCS", "FDSYNCS", "SYNCS"),
        switches=count("RW_SWITCHES"),
        mappings=count("MMAPS"),
        views=count("VIEWS"),
        chunked=bool(count(*(f"CHUNK_SIZE_D{n}" for n in range(1, 6)))),
        collective_waits=count("COLL_WAITS") > count("INDEP_WAITS"),
    )
