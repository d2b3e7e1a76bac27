"""What reaches the file system, seen through a preloaded watcher."""

import itertools
import os
import re
import shutil
import struct
import subprocess

import pytest

from iorig.system.units import MIB

STRIPE, PAGE = 64 * 1024, os.sysconf("SC_PAGESIZE")
PATTERN = ["--region-size", 200, "--region-count", 640]


@pytest.fixture
def watched(openmpi, tmp_path):
    def run(fault, *command, ranks=2, status=0, under=(), **settings):
        env = {
            "LD_PRELOAD": openmpi.folder / "lib" / "libfaults.so",
            "FAULT": fault,
            "FAULT_LOG": tmp_path / "log",
            "FAULT_LAYOUT": tmp_path / "layout",
            "IORIG_AGGREGATION_MODE": "always",
            "IORIG_AGGREGATION_SUMMARY": "yes",
        } | {f"IORIG_AGGREGATION_{name.upper()}": value for name, value in settings.items()}
        return openmpi.run(*command, ranks=ranks, env=env, status=status, under=under)

    return run


@pytest.fixture
def hpio(watched, tmp_path):
    command = ["iorig-hpio", "--aggregate", "--output", tmp_path / "data", *PATTERN]
    return lambda fault, *flags, **settings: watched(fault, *command, *flags, **settings)


def stripe(folder, size, count):
    (folder / "layout").write_bytes(struct.pack("<II16xIHH", 0x0BD10BD0, 1, size, count, 0))


def logged_steps(folder):
    """Of storing through a mapping. Stores that follow one another count as one."""
    steps = re.findall(r"(?:fetch|store|send).*", (folder / "log").read_text())
    return [step for step, _ in itertools.groupby(steps)]


def logged_writes(folder):
    lines = (folder / "log").read_text().splitlines()
    return [tuple(map(int, line.split())) for line in lines if line[0].isdigit()]


def test_writes_keep_to_the_files_stripes_and_the_cap(hpio, tmp_path):
    stripe(tmp_path, STRIPE, 2)
    done = hpio("lustre,log", ranks=4, target_writers=1)
    assert "stripe_size 65536, stripe_count 2" in done.stderr
    writes = logged_writes(tmp_path)
    size = 4 * 200 * 640
    stripes = [(start, min(STRIPE, size - start)) for start in range(0, size, STRIPE)]
    assert sorted((offset, length) for *_, offset, length in writes) == stripes
    for target in range(2):
        times = [
            t for *span, offset, _ in sorted(writes) if offset // STRIPE % 2 == target for t in span
        ]
        assert times == sorted(times)


def test_sync_flushes_what_each_aggregator_wrote(hpio, tmp_path):
    hpio("log", "--fsync", stripe_size="64 KiB")
    assert (tmp_path / "log").read_text().split("\n")[-3:] == ["sync", "sync", ""]


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({}, [200] * 6),
        ({"largest_gap": "1m"}, [200] * 6),
        ({"sole_writer": 1}, [6 * 211 - 11]),
        ({"sole_writer": 1, "largest_gap": 11}, [6 * 211 - 11]),
        ({"sole_writer": 1, "largest_gap": 10}, [200] * 6),
    ],
    ids=["default", "no-promise", "promise", "at-the-limit", "over-the-limit"],
)
def test_only_a_sole_writer_rewrites_gaps(hpio, tmp_path, settings, lengths):
    done = hpio("log", "--region-count", 3, "--region-spacing", 11, **settings)
    assert [length for *_, length in logged_writes(tmp_path)] == lengths
    assert ("; sole writer" in done.stderr) == ("sole_writer" in settings)


@pytest.mark.parametrize(
    ("fault", "lengths"),
    [("", [1]), ("no-map", [1] + [200] * 20), ("beegfs", [200] * 20)],
    ids=["safe", "failed", "unsafe"],
)
def test_many_short_regions_are_stored_through_a_mapping_if_that_is_safe(
    hpio, tmp_path, fault, lengths
):
    hpio(f"log,{fault}", "--region-count", 10, "--region-spacing", 11)
    assert [length for *_, length in logged_writes(tmp_path)] == lengths


def test_lustre_gets_each_mapped_mebibyte_after_its_last_store(hpio, tmp_path):
    stripe(tmp_path, 4 * MIB, 1)
    hpio("log,lustre", "--region-count", 2048 + 32, "--region-spacing", 56)
    rest = 64 * 256 - 56
    assert logged_steps(tmp_path) == [
        *(f"fetch 0 {MIB - 56}", "store", f"send 0 {MIB}"),
        *(f"fetch {MIB} {rest}", "store", f"send {MIB} {rest // PAGE * PAGE}"),
    ]


def test_a_region_that_lies_across_two_mebibytes_is_stored_whole(hpio, tmp_path):
    stripe(tmp_path, 4 * MIB, 1)
    done = hpio("log,lustre", "--region-size=300", "--region-spacing=84", "--region-count=3000")
    assert "incorrect data" not in done.stdout
    assert logged_steps(tmp_path)[:3] == [f"fetch 0 {MIB}", "store", f"send 0 {MIB}"]


@pytest.mark.parametrize(("fault", "spacing", "steps"), [("lustre", 0, []), ("", 56, ["store"])])
def test_other_writes_are_neither_fetched_nor_sent(hpio, tmp_path, fault, spacing, steps):
    stripe(tmp_path, 4 * MIB, 1)
    hpio(f"log,{fault}", "--region-spacing", spacing)
    assert logged_steps(tmp_path) == steps


@pytest.mark.parametrize("array", [0, 30000], ids=["gaps", "arrays"])
def test_lustre_is_not_asked_for_the_pages_between_clusters(watched, tmp_path, array):
    stripe(tmp_path, MIB, 1)
    watched("log,lustre", "clusters", tmp_path / "data", 4, MIB // 4, 64, array)
    fetches = [step for step in logged_steps(tmp_path) if "fetch" in step]
    assert fetches == [f"fetch {row * MIB // 4} {128 * 8 - 4}" for row in range(4)]


@pytest.mark.parametrize(("in_row", "way"), [(256, "aggregators"), (4, "direct writes")])
def test_only_large_clusters_repay_the_exchange(watched, tmp_path, in_row, way):
    rows, mean_gap = 8192 // in_row, 2048
    flags = [tmp_path / "data", rows, 2 * in_row * mean_gap, in_row, 0]
    written, _ = watched("reads", "clusters", *flags, mode="auto").stderr.splitlines()
    assert f"took 1, passed on 0; {way}" in written
    # Small or large, they are read with their gaps and not region by region.
    assert 0 < (tmp_path / "log").read_text().count("read") <= 2 * rows


def test_a_limited_address_space_is_left_to_the_program(hpio, tmp_path):
    hpio("log", "--region-count", 10, "--region-spacing", 11, under=["prlimit", f"--as={8 << 30}"])
    assert len(logged_writes(tmp_path)) == 20


def test_a_full_disk_is_an_error_and_no_signal(openmpi, small_disk):
    # The last byte of a window is written first, and fits. Storing the others fills the disk.
    disk, under = small_disk
    subprocess.run([*under, "fallocate", "--length=4000KiB", disk / "ballast"], check=True)
    flags = ["--aggregate", "--region-spacing=128", "--region-count=300", f"--output={disk}/data"]
    env = {"IORIG_AGGREGATION_MODE": "always"}
    done = openmpi.run("iorig-hpio", *flags, ranks=2, env=env, under=under, status=1)
    assert "cannot write" in done.stderr
    assert "MPI_ERR_NO_SPACE" in done.stderr


def test_regions_far_apart_need_no_exchange_on_one_node(hpio):
    flags = ["--region-spacing=2k", "--region-count=2100", "--memory-side=strided", "--calls=2"]
    summaries = hpio("", *flags, "--fsync", mode="auto", buffer_size=999).stderr.splitlines()
    assert [line.partition("data: ")[2] for line in summaries] == [
        "took 2, passed on 0; direct writes",
        "took 2, passed on 0; direct reads",
    ]


def test_a_sole_writer_rewrites_gaps_between_regions_far_apart(hpio):
    flags = ["--region-spacing=2k", "--region-count=8192"]
    written, _ = hpio("", *flags, mode="auto", sole_writer=1).stderr.splitlines()
    assert "took 1, passed on 0; aggregators 2" in written


def test_ranks_that_see_different_folders_as_dev_shm_are_different_nodes(openmpi, small_disk):
    disk, under = small_disk
    own_folder = f'mount --bind "$(mktemp -d -p {disk})" /dev/shm && exec "$@"'
    command = ["--mount", "sh", "-c", own_folder, "sh", openmpi.folder / "bin/iorig-hpio"]
    command += ["--aggregate", *PATTERN, f"--output={disk}/data"]
    env = {
        "IORIG_AGGREGATION_MODE": "always",
        "IORIG_AGGREGATION_SUMMARY": 1,
        "OMPI_MCA_btl_vader_backing_directory": disk.parent,
        "OMPI_MCA_io": "^ompio",
    }
    done = openmpi.run(shutil.which("unshare"), *command, ranks=2, env=env, under=under)
    assert done.stderr.count("took 1, passed on 0; aggregators 2, nodes 2") == 2


def test_short_reads_and_writes_are_continued(hpio):
    assert "took 2, passed on 0" in hpio("short", "--region-spacing", 56, sole_writer=1).stdout


def test_without_shared_memory_calls_are_passed_on(hpio):
    assert "took 0, passed on 2 (no resources: 2)" in hpio("no-shm", "--calls", 2).stderr


def test_the_benchmark_notices_wrong_data(hpio):
    output = hpio("corrupt", status=1).stdout
    assert "WARNING: incorrect data on write (1 errors found)." in output
    assert "WARNING: incorrect data on read (1 errors found)." in output
