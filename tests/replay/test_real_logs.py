import csv
import re
from collections import Counter
from functools import cache

import pytest
from support import iorig, iorig_json

from iorig.model.errors import InputError
from iorig.tools.replay.inference import infer
from iorig.tools.replay.reading import read_log

KIB, MIB, GIB = 2**10, 2**20, 2**30

# From each job's command line: tasks, API, file per process, collective, transfer, written, read.
KNOWN = {
    "ior-posix-shared": (16, "POSIX", False, False, 256 * KIB, 16 * MIB, 16 * MIB),
    "ior-posix-fpp-write": (48, "POSIX", True, False, 8 * MIB, 48 * GIB, 0),
    "ior-mpiio-fpp-5-iterations": (16, "MPIIO", True, False, 2 * MIB, 1600 * MIB, 1600 * MIB),
    "ior-hdf5-dxt": (4, "HDF5", False, False, 256 * KIB, 4 * MIB, 4 * MIB),
    "ior-pnetcdf": (4, "NCMPI", False, False, 256 * KIB, 4 * MIB, 4 * MIB),
    "mpi-io-test-big-endian": (4, "MPIIO", False, False, 16 * MIB, 64 * MIB, 64 * MIB),
    "io500-oversized-header": (4, "MPIIO", False, False, MIB, 4 * GIB, 4 * GIB),
}
KEYS = ("tasks", "api", "file_per_process", "collective", "transfer_bytes")
KEYS += ("write_bytes", "read_bytes")

read_once = cache(read_log)


def test_the_counters_are_those_published_with_the_logs(logs):
    with (logs / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert {row["file"] for row in rows} == {log.name for log in logs.glob("*.darshan")}
    for row in rows:
        log = read_once(logs / row["file"])
        assert log.tasks == int(row["nprocs"])
        assert re.fullmatch(re.escape(row["exe"]).replace("<user>", ".+"), log.executable)
        posix = [record for record in log.records if record.module == "POSIX"]
        sizes = sum((Counter(dict(record.common_sizes)) for record in posix), Counter())
        found = {
            "posix_bytes_written": sum(record.write.bytes for record in posix),
            "posix_bytes_read": sum(record.read.bytes for record in posix),
            "posix_writes": sum(record.write.calls for record in posix),
            "most_common_access_size": max(sizes, key=sizes.get, default=0),
        }
        assert found == {name: int(row[name] or 0) for name in found}, row["file"]


@pytest.mark.parametrize("name", KNOWN)
def test_a_benchmark_comes_back_with_the_parameters_it_was_given(logs, name):
    pattern = infer(read_once(logs / f"{name}.darshan"))
    assert tuple(getattr(pattern, key) for key in KEYS) == KNOWN[name]
    assert len(pattern.phases) == 1


@pytest.mark.parametrize(
    ("name", "block", "passes", "fsync"),
    [
        ("ior-posix-shared", MIB, 1, False),
        ("ior-hdf5-dxt", MIB, 1, False),
        ("ior-pnetcdf", MIB, 1, False),
        ("io500-oversized-header", GIB, 1, True),
        ("ior-posix-fpp-write", GIB, 1, True),
        ("ior-mpiio-fpp-5-iterations", 20 * MIB, 5, True),
    ],
)
def test_blocks_iterations_and_fsync_come_back_too(logs, name, block, passes, fsync):
    (phase,) = infer(read_once(logs / f"{name}.darshan")).phases
    assert (phase.block_bytes, phase.passes, phase.fsync) == (block, passes, fsync)
    assert not phase.random


def test_a_plain_log_has_no_warnings_and_an_odd_one_says_what_is_odd(logs):
    def warnings(name):
        return " ".join(infer(read_once(logs / f"{name}.darshan")).warnings)

    assert not warnings("ior-posix-shared") + warnings("ior-mpiio-fpp-5-iterations")
    assert "8,192 bytes longer" in warnings("io500-oversized-header")
    assert "no HDF5 counters for some" in warnings("ior-hdf5-dxt")


def test_an_application_is_followed_at_its_own_layer_and_split_into_phases(logs):
    found = iorig_json("replay", logs / "app-imbalanced-partial.darshan")
    assert [found[key] for key in KEYS[:5]] == [496, "MPIIO", False, True, 241664]
    assert found["write_bytes"] == 52938395468 + 25098793816 + 1486659348
    phases = [(p["transfer_bytes"], bool(p["read_bytes"]), p["fsync"]) for p in found["phases"]]
    assert phases == [(241664, False, False), (102816000, True, True)]
    assert "lower bounds" in found["warnings"][0]
    assert any("unequal amounts" in warning for warning in found["warnings"])


def test_a_log_of_no_io_is_an_error_and_writes_no_recipe(logs, tmp_path):
    done = iorig("replay", logs / "no-modules.darshan", "--out", tmp_path / "r.xml", status=2)
    assert "the log is empty" in done.stderr
    assert not done.stdout
    assert not list(tmp_path.iterdir())


def test_a_log_cut_at_any_length_is_called_truncated(logs, tmp_path):
    cut = tmp_path / "cut.darshan"
    for log in logs.glob("*.darshan"):
        whole = log.read_bytes()
        step = len(whole) // 150
        for length in {*range(1, 40), *range(1, len(whole), step), len(whole) - 1}:
            cut.write_bytes(whole[:length])
            with pytest.raises(InputError, match="is truncated"):
                read_log(cut)


def test_a_changed_byte_in_any_region_is_noticed(logs, tmp_path):
    whole, damaged = (logs / "ior-hdf5-dxt.darshan").read_bytes(), tmp_path / "damaged.darshan"
    for place in range(400, len(whole), 37):
        damaged.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        with pytest.raises(InputError, match="is damaged"):
            read_log(damaged)
