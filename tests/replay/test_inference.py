"""Kinds of job, each as a made-up log. These logs are sound, so they are read in this process."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated_logs import Job

from iorig.model.errors import InputError
from iorig.studies.replay import shapes
from iorig.tools.replay import pydarshan
from iorig.tools.replay.inference import MOST_PHASES, infer

KIB, MIB, GIB = 2**10, 2**20, 2**30


@pytest.fixture(scope="module")
def pattern_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "job.darshan"
    return lambda job: infer(pydarshan.read(str(job.write(path))))


def outline(pattern, *names):
    return [tuple(getattr(phase, name) for name in names) for phase in pattern.phases]


def warned(pattern, text):
    return any(text in warning for warning in pattern.warnings)


def test_each_file_is_followed_at_its_highest_layer(pattern_of):
    job = Job(8).add("H5F", "/a.h5").add("H5D", "/a.h5:/x", writes={64 * KIB: 800}, collective=True)
    job.add("MPI-IO", "/a.h5", writes={64 * KIB: 800, 96: 40}, collective=True)
    job.add("POSIX", "/a.h5", writes={10 * MIB: 5, 96: 40}, reads={10 * MIB: 5})
    job.add("POSIX", "/mesh", rank=0, reads={MIB: 30})
    pattern = pattern_of(job)
    assert outline(pattern, "api", "tasks", "collective", "transfer_bytes") == [
        ("HDF5", 8, True, 64 * KIB),
        ("POSIX", 1, False, MIB),
    ]
    assert (pattern.write_bytes, pattern.read_bytes) == (50 * MIB, 30 * MIB)


def test_an_old_log_that_counts_only_opens_still_names_the_library(pattern_of):
    job = Job(4).add("PNETCDF_FILE", "/a.nc").add("MPI-IO", "/a.nc", writes={MIB: 40})
    pattern = pattern_of(job.add("POSIX", "/a.nc", writes={4 * MIB: 10}))
    assert (pattern.api, pattern.transfer_bytes) == ("NCMPI", MIB)
    assert warned(pattern, "layer beneath")


def test_pnetcdf_requests_are_collective_if_they_are_awaited_so(pattern_of):
    job = Job(4).add("PNETCDF_FILE", "/a.nc", COLL_WAITS=4)
    job.add("PNETCDF_VAR", "/a.nc:t", writes={MIB: 40}, INDEP_WRITES=0, NB_WRITES=40)
    pattern = pattern_of(job)
    assert (pattern.api, pattern.collective) == ("NCMPI", True)
    assert warned(pattern, "non-blocking")


def test_a_pnetcdf_file_per_task_falls_to_mpiio(pattern_of):
    job = Job(2)
    for rank in range(2):
        job.add("PNETCDF_VAR", f"/{rank}.nc:t", rank, writes={MIB: 8})
    pattern = pattern_of(job)
    assert (pattern.api, pattern.file_per_process) == ("MPIIO", True)
    assert warned(pattern, "PnetCDF file per task")


def test_daos_under_mpiio_is_not_counted_twice(pattern_of):
    job = (
        Job(4).add("MPI-IO", "/mnt/pool/out", writes={MIB: 40}).add("DFS", "/out", writes={MIB: 40})
    )
    pattern = pattern_of(job.add("DFS", "/other", reads={8 * MIB: 8}))
    assert outline(pattern, "api", "write_bytes", "read_bytes") == [
        ("MPIIO", 40 * MIB, 0),
        ("POSIX", 0, 64 * MIB),
    ]
    assert warned(pattern, "DAOS")


def test_stdio_is_replayed_at_the_size_of_its_buffer(pattern_of):
    pattern = pattern_of(Job(1).add("STDIO", "/table", 0, writes={20: 10**6}))
    assert (pattern.api, pattern.transfer_bytes, pattern.write_bytes) == ("POSIX", 4096, 2 * 10**7)
    assert warned(pattern, "no stdio")


def test_a_job_that_only_prints_has_nothing_to_replay(pattern_of):
    job = Job(4).add("STDIO", "<STDOUT>", 0, writes={80: 10**6}).add("POSIX", "/input", STATS=4)
    with pytest.raises(InputError, match="no reads or writes of files"):
        pattern_of(job.add("POSIX", "/out.locktest.0", 0, writes={40: 1}))


def test_one_task_writing_a_file_that_all_opened_is_not_shared_io(pattern_of):
    variance = GIB**2 / 64 - (GIB / 64) ** 2
    job = Job(64).add("POSIX", "/out", writes={MIB: 1024}, F_VARIANCE_RANK_BYTES=variance)
    pattern = pattern_of(job)
    assert (pattern.tasks, pattern.phases[0].tasks) == (64, 1)


def test_records_by_rank_of_one_file_are_shared_io(pattern_of):
    job = Job(16)
    for rank in range(0, 16, 2):
        job.add("POSIX", f"/part{rank // 8}", rank, writes={MIB: 10}, MAX_BYTE_WRITTEN=40 * MIB - 1)
    pattern = pattern_of(job)
    assert outline(pattern, "tasks", "file_per_process", "passes") == [(8, False, 1)]
    assert warned(pattern, "shared 2 files")


def test_one_checkpoint_after_another_makes_passes(pattern_of):
    job = Job(4)
    for step in range(7):
        job.add("POSIX", f"/checkpoint{step}", writes={MIB: 40}, CONSEC_WRITES=32)
    assert outline(pattern_of(job), "passes", "bytes_per_task", "block_bytes") == [
        (7, 10 * MIB, 5 * MIB)
    ]


def test_every_task_reading_one_input_is_one_pass(pattern_of):
    pattern = pattern_of(Job(32).add("POSIX", "/in", reads={MIB: 320}, MAX_BYTE_READ=10 * MIB - 1))
    assert outline(pattern, "passes", "bytes_per_task") == [(1, 10 * MIB)]
    assert warned(pattern, "same bytes")


def test_reads_and_writes_of_two_sizes_in_one_bin_are_told_apart(pattern_of):
    job = Job(4).add("POSIX", "/data", writes={MIB: 100}, reads={512 * KIB: 200})
    assert outline(pattern_of(job), "accesses", "transfer_bytes") == [
        (["read"], 512 * KIB),
        (["write"], MIB),
    ]


@pytest.mark.parametrize(("seconds", "sizes"), [(0.1, [64 * MIB]), (900.0, [64 * MIB, 1000])])
def test_small_accesses_make_a_phase_when_they_take_the_time(pattern_of, seconds, sizes):
    job = Job(1024).add("POSIX", "/dump", writes={64 * MIB: 4096}, F_WRITE_TIME=1024 * 60.0)
    job.add("POSIX", "/probes", writes={1000: 830_000}, F_WRITE_TIME=1024 * seconds)
    assert [phase.transfer_bytes for phase in pattern_of(job).phases] == sizes


@pytest.mark.parametrize(("count", "expected"), [(8, [False, True]), (400, [True, False])])
def test_collective_calls_are_matched_to_sizes_by_their_number(pattern_of, count, expected):
    sizes = {32 * MIB: 8, 256 * KIB: 400}
    job = Job(4).add("MPI-IO", "/data", writes=sizes, COLL_WRITES=count, INDEP_WRITES=408 - count)
    assert [phase.collective for phase in pattern_of(job).phases] == expected


def test_random_order_and_a_sync_per_write_are_kept_in_every_arm(pattern_of):
    job = Job(4).add("POSIX", "/db", writes={4096: 4000}, SEQ_WRITES=2000, FSYNCS=4000)
    (phase,) = pattern_of(job).phases
    assert phase.random and phase.fsync_per_write
    assert list(shapes.arms_of(phase, shapes.FULL)) == [
        "original",
        "larger-transfers",
        "file-per-task",
    ]


@pytest.mark.parametrize(
    ("counters", "text"),
    [
        ({"STATS": 10**5, "F_META_TIME": 50.0, "F_WRITE_TIME": 50.0}, "Metadata took 50%"),
        ({"MMAPS": 1}, "mapped files"),
        ({"RW_SWITCHES": 1999, "reads": {MIB: 1000}}, "alternated"),
        ({"writes": {1001: 1000}}, "cannot transfer 1,001 bytes, and takes 1,000"),
        ({"writes": {4 * GIB: 2}}, "takes 1,073,741,824"),
        ({"writes": {MIB: 3}}, "moves 133% of the volume"),
        ({"MAX_BYTE_WRITTEN": 2 * MIB - 1}, "500 times"),
    ],
)
def test_what_ior_cannot_imitate_is_said(pattern_of, counters, text):
    job = Job(2).add("POSIX", "/data", **{"writes": {MIB: 1000}} | counters)
    assert warned(pattern_of(job), text)


def test_impossible_times_are_ignored(pattern_of):
    job = Job(2).add("POSIX", "/a", writes={MIB: 8}, F_WRITE_TIME=-2662.0)
    job.add("POSIX", "/b", writes={MIB: 8}, F_WRITE_TIME=1e300)
    assert pattern_of(job).phases[0].write_s == 0


SIZES = st.dictionaries(
    st.integers(0, 31).flatmap(lambda power: st.integers(2**power, 2 ** (power + 1))),
    st.integers(1, 5000),
    max_size=6,
)
FILES = st.tuples(
    st.sampled_from(["POSIX", "MPI-IO", "H5D", "PNETCDF_VAR"]),
    st.integers(-1, 5),
    SIZES.filter(bool),
    SIZES,
    st.booleans(),
)


@given(st.lists(FILES, min_size=1, max_size=5))
def test_any_job_keeps_its_volume_and_gets_arms_that_ior_accepts(pattern_of, files):
    job, moved = Job(6), Counter()
    for number, (module, rank, writes, reads, collective) in enumerate(files):
        name = f"/{number}" + ":x" * (module in ("H5D", "PNETCDF_VAR"))
        job.add(module, name, rank, writes, reads, collective)
        for direction, sizes in (("write", writes), ("read", reads)):
            moved[direction] += sum(size * count for size, count in sizes.items())
    pattern = pattern_of(job)
    assert (pattern.write_bytes, pattern.read_bytes) == (moved["write"], moved["read"])
    assert 1 <= len(pattern.phases) <= MOST_PHASES
    for phase in pattern.phases:
        assert 1 <= phase.tasks <= 6
        for scale in shapes.SCALES:
            arms = shapes.arms_of(phase, scale)
            volume = arms["original"].calls * arms["original"].transfer_bytes
            assert len(set(arms.values())) == len(arms) > 1
            for shape in arms.values():
                assert shape.transfer_bytes % 8 == 0 and shape.transfer_bytes <= GIB
                assert 0.99 * volume <= shape.calls * shape.transfer_bytes <= volume
                assert not (shape.api == "POSIX" and shape.collective)
                assert not (shape.api == "NCMPI" and shape.file_per_process)
