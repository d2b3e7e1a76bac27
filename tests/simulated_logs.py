"""Writes made-up Darshan logs of format 3.41, for kinds of job that no log at hand shows."""

import struct
import zlib
from bisect import bisect_left
from collections import Counter

from darshan.backend import cffi_backend as backend

# Number, record version, and whether a record names its file.
MODULES = {
    "POSIX": (1, 4, False),
    "MPI-IO": (2, 3, False),
    "H5F": (3, 3, False),
    "H5D": (4, 2, True),
    "PNETCDF_FILE": (5, 3, False),
    "PNETCDF_VAR": (6, 1, True),
    "STDIO": (9, 2, False),
    "DFS": (16, 1, False),
}
BINS = {
    100: "0_100",
    2**10: "100_1K",
    10 * 2**10: "1K_10K",
    100 * 2**10: "10K_100K",
    2**20: "100K_1M",
    4 * 2**20: "1M_4M",
    10 * 2**20: "4M_10M",
    100 * 2**20: "10M_100M",
    2**30: "100M_1G",
    2**63: "1G_PLUS",
}
HEADER_BYTES = 1328


class Job:
    def __init__(self, tasks, executable=b"./app"):
        self.tasks, self.executable = tasks, executable
        self.ids, self.records, self.partial, self.versions = {}, {}, [], {}

    def add(self, module, name, rank=-1, writes=None, reads=None, collective=False, **counters):
        """`writes` and `reads` map sizes to counts; `counters` are named without their prefix."""
        values = Counter()
        for verb, participle, sizes in (("WRITE", "WRITTEN", writes), ("READ", "READ", reads)):
            for size, count in (sizes or {}).items():
                label = list(BINS.values())[bisect_left(list(BINS), size)]
                for counter in (
                    f"{verb}S",
                    f"{'COLL' if collective else 'INDEP'}_{verb}S",
                    f"SEQ_{verb}S",
                    f"SIZE_{verb}_{label}",
                    f"SIZE_{verb}_AGG_{label}",
                ):
                    values[counter] += count
                values[f"BYTES_{participle}"] += size * count
            values[f"MAX_BYTE_{participle}"] = max(values[f"BYTES_{participle}"] - 1, 0)
        for n, (size, count) in enumerate((Counter(writes) + Counter(reads)).most_common(4), 1):
            values[f"ACCESS{n}_ACCESS"], values[f"ACCESS{n}_COUNT"] = size, count
        values["USE_MPIIO_COLLECTIVE"] = int(collective)

        prefix = module.replace("-", "") + "_"
        whole, real = (
            [each.removeprefix(prefix) for each in names(module)]
            for names in (backend.counter_names, backend.fcounter_names)
        )
        assert set(counters) <= {*whole, *real}
        record = struct.pack("<Qq", self._id(name), rank)
        if MODULES[module][2]:
            record += struct.pack("<Q", self._id(name.partition(":")[0]))
        for code, names in (("q", whole), ("d", real)):
            record += struct.pack(
                f"<{len(names)}{code}", *(counters.get(n, values[n]) for n in names)
            )
        self.records.setdefault(module, []).append(record + bytes(32 * (module == "DFS")))
        return self

    def write(self, path, compress=zlib.compress, compression=0, version=b"3.41"):
        job = struct.pack("<7q1024s", 0, 1000, 0, 2000, 0, self.tasks, 1, b"lib_ver=3.4.7\n")
        body = compress(job + self.executable)
        names = b"".join(
            struct.pack("<Q", id_) + name.encode(errors="surrogateescape") + b"\0"
            for name, id_ in self.ids.items()
        )
        regions = {-1: compress(names)} | {
            MODULES[module][0]: b"".join(map(compress, records))
            for module, records in self.records.items()
        }
        places, versions = [0] * 130, [0] * 64
        for number, region in sorted(regions.items()):
            places[2 * number + 2 : 2 * number + 4] = HEADER_BYTES + len(body), len(region)
            body += region
        for module in self.records:
            versions[MODULES[module][0]] = self.versions.get(module, MODULES[module][1])
        flags = sum(1 << MODULES[module][0] for module in self.partial)
        header = struct.pack(
            "<8sqB7xQ130Q64I", version, 6567223, compression, flags, *places, *versions
        )
        path.write_bytes(header + body)
        return path

    def _id(self, name):
        return self.ids.setdefault(name, len(self.ids) + 1)
