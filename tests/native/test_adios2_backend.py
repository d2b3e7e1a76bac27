"""-a ADIOS2 on the real library, with bpls as the reader that shares no code of ours."""

import re
import shutil
import struct
import subprocess

import pytest
from ior_pattern import pattern
from support import CHECKOUT

pytestmark = pytest.mark.usefixtures("bpls")

SIZES = "-a ADIOS2 -t 32 -b 96 -s 2 -G 7 -l o"
AGGREGATE = "--adios2.method=aggregate"


@pytest.fixture
def bpls(tmp_path):
    names = (CHECKOUT / "build/tools/adios2/bin/bpls", "bpls", "bpls.mpi")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("there is no ADIOS2: run `make adios2`")
    return lambda *arguments: subprocess.check_output(
        [program, *arguments], cwd=tmp_path, text=True
    )


def stored_bytes(bpls, dataset):
    lines = bpls("--dump", "--noindex", dataset, "data").splitlines()
    words = [int(word) for line in lines if ";" not in line for word in line.split()]
    return struct.pack(f"={len(words)}Q", *words)


def calls_on(engine, rank):
    """(call, file) for each call of the last trace on a descriptor in the dataset."""
    found = (
        re.match(r"(\w+)\(\d+<[^>]*/data/([^>]+)>", line) for line in engine.traced_lines(rank)
    )
    return [match.groups() for match in found if match]


@pytest.mark.parametrize(
    ("flags", "subfiles"),
    [
        ("", 4),
        ("--adios2.buffer=64", 4),
        (AGGREGATE, 1),
        (f"{AGGREGATE} --adios2.aggregators=2 --adios2.buffer=64", 2),
        (f"{AGGREGATE} --adios2.parameters=StatsLevel=0,numaggregators=4", 4),
    ],
)
def test_each_method_stores_iors_words_in_its_subfiles(engine, bpls, flags, subfiles):
    done = engine(f"{SIZES} -w -W -r -R -k {flags}", tasks=4)
    assert "WARNING" not in done.stdout
    assert re.search(r"uint64_t\s+data\s+2\*\{48\}", bpls("data"))
    assert stored_bytes(bpls, "data") == pattern(range(4), 7, 32, 96, 2)
    found = sorted(path.name for path in (engine.folder / "data").glob("data.*"))
    assert found == [f"data.{number}" for number in range(subfiles)]


@pytest.mark.parametrize(("aggregators", "subfiles"), [(0, 2), (1, 1), (3, 2)])
def test_aggregation_on_two_nodes(engine, bpls, nodes_of, aggregators, subfiles):
    flags = f"{SIZES} -w -e -k {AGGREGATE} --adios2.aggregators={aggregators}"
    engine(flags, tasks=4, under=nodes_of(2))
    assert stored_bytes(bpls, "data") == pattern(range(4), 7, 32, 96, 2)
    assert len(list((engine.folder / "data").glob("data.*"))) == subfiles


def test_a_dataset_per_task(engine, bpls, nodes_of):
    done = engine(f"{SIZES} -F -C -w -W -r -R -k", tasks=2, under=nodes_of(1))
    assert "WARNING" not in done.stdout
    for rank in range(2):
        assert stored_bytes(bpls, f"data.{rank:08}") == pattern([rank], 7, 32, 96, 2)


def test_reordered_tasks_read_each_others_subfile(engine, nodes_of):
    engine.trace(f"{SIZES} -C -w -r -R", tasks=2, under=nodes_of(1))
    for rank in range(2):
        data = {(call, file) for call, file in calls_on(engine, rank) if file.startswith("data.")}
        assert {file for call, file in data if "write" in call} == {f"data.{rank}"}
        assert {file for call, file in data if "read" in call} == {f"data.{1 - rank}"}


@pytest.mark.parametrize(
    ("flags", "syncs"), [("", [0, 0]), ("-e", [1, 1]), ("-Y", [6, 6]), (f"-e {AGGREGATE}", [1, 0])]
)
def test_whoever_wrote_a_subfile_syncs_it_after_its_last_write(engine, flags, syncs):
    engine.trace(f"{SIZES} -w {flags}", tasks=2)
    for rank, expected in enumerate(syncs):
        calls = [call for call, file in calls_on(engine, rank) if file == f"data.{rank}"]
        assert calls.count("fsync") == expected
        if expected:
            assert [call for call in calls if call == "fsync" or "write" in call][-1] == "fsync"
    assert (("fsync", "md.0") in calls_on(engine, 0)) == any(syncs)


@pytest.mark.timeout(60)
def test_the_metadata_is_synced_while_the_subfile_is(engine, preload):
    done = engine(f"{SIZES} -w -e", under=preload("meeting_syncs"))
    assert done.stderr.count("four syncs have met") == 1


def test_a_failed_sync_of_the_metadata_ends_the_job(engine):
    only_there = ["-P", engine.folder / "data/md.0", "-e", "inject=fsync:error=EIO"]
    under = ["strace", "-f", "-qq", "-o", "/dev/null", *only_there]
    done = engine(f"{SIZES} -w -e", status=1, under=under)
    assert 'fsync("data") failed, errno 5' in done.stderr


def test_no_more_than_the_buffer_is_gathered(engine):
    engine.trace("-a ADIOS2 -t 64k -b 1m -w --adios2.buffer=256k")
    writes = [line for line in engine.traced_lines() if re.match(r"p?write.*/data\.0>", line)]
    assert [int(line.rpartition("= ")[2]) for line in writes] == [256 << 10] * 4


def test_two_swapped_transfers_are_noticed(engine):
    engine(f"{SIZES} -w -k")
    subfile, block = engine.folder / "data" / "data.0", pattern([0], 7, 32, 64, 1)
    subfile.write_bytes(subfile.read_bytes().replace(block, block[32:] + block[:32]))
    assert "(4 errors found)" in engine(f"{SIZES} -r -R", status=1).stdout


def test_damage_to_a_subfile_is_noticed(engine):
    flags = "-a ADIOS2 -t 4k -b 16k -s 2 -G 7 -k"
    engine(f"{flags} -w", tasks=2)
    subfile = engine.folder / "data" / "data.1"
    whole = subfile.read_bytes()

    subfile.write_bytes(whole[:20000] + b"?" + whole[20001:])
    assert "(1 errors found)" in engine(f"{flags} -r -R", tasks=2, status=1).stdout
    subfile.write_bytes(whole[:20000])
    assert "hold only 52768 of 65536" in engine(f"{flags} -r", tasks=2, status=1).stderr


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("flags", "failing_write"),
    [("", 1), (AGGREGATE, 1), (AGGREGATE, 2)],
    ids=["posix", "aggregators-own-data", "another-ranks-data"],
)
def test_a_full_disk_ends_the_job_with_the_reason(engine, flags, failing_write):
    fault = f"inject=write:error=ENOSPC:when={failing_write}+"
    under = ["strace", "-qq", "-o", "/dev/null", "-P", engine.folder / "data/data.0", "-e", fault]
    done = engine(f"-a ADIOS2 -t 64k -b 256k -w {flags}", tasks=2, status=1, under=under)
    assert "No space left on device" in done.stderr
    assert 'rank 0: adios2_end_step failed for "data"' in done.stderr


def test_subfiles_may_be_placed_on_disks_that_rank_0_cannot_see(engine):
    """Through /proc/self/cwd, the same link leads each rank to a disk of its own."""
    for folder in (".", "node0/disk", "node1/disk"):
        (engine.folder / folder / ".iorig-stand-in").mkdir(parents=True)
    placed = ["iorig-placement", "run", "--min-free=0", "--directories=/proc/self/cwd/disk"]
    on_its_node = ["sh", "-c", 'cd node$OMPI_COMM_WORLD_RANK && exec "$@"', "sh"]
    under = [*on_its_node, *placed, engine.folder, "--"]
    done = engine(f"{SIZES} -w -e -k -o {engine.folder}/data", tasks=2, under=under)
    assert "WARNING" not in done.stdout
    assert len(list(engine.folder.glob("node1/disk/*.data.1"))) == 1


@pytest.mark.parametrize("other", ["-s 3", "-b 64"])
def test_a_dataset_of_another_shape_is_not_read(engine, other):
    engine(f"{SIZES} -w -k")
    assert "holds 2 segments of 96 bytes" in engine(f"{SIZES} -r {other}", status=1).stderr


def test_removal_takes_a_dataset_or_a_file_but_no_other_folder(engine):
    data = engine.folder / "data"
    data.write_text("left by another API")
    engine(f"{SIZES} -i 2", tasks=2)
    assert not data.exists()

    data.mkdir()
    for name in ("data.0", "thesis.tex"):
        (data / name).touch()
    assert '"thesis.tex", which is not ADIOS2' in engine(SIZES, status=1).stderr
    assert len(list(data.iterdir())) == 2


def test_the_library_is_loaded_only_for_its_api_and_brings_no_second_mpi(engine, bpls):
    def loaded(api):
        done = engine(f"-a {api} -t 8 -b 8", LD_DEBUG="files")
        return done.stdout, re.findall(r"calling init: (\S+)", done.stderr)

    assert not [path for path in loaded("HDF5")[1] if "libadios2" in path]
    output, libraries = loaded("ADIOS2")
    assert len({path for path in libraries if "/libmpi.so" in path}) == 1
    version = re.search(r"apiVersion +: ADIOS2 (\d+\.\d+\.\d+)\n", output)[1]
    assert version in bpls("--version", "--verbose")


def test_a_library_that_does_not_load_is_refused_with_the_reason(engine):
    (engine.folder / "libbz2.so.1.0").touch()
    done = engine(SIZES, status=2, LD_LIBRARY_PATH=str(engine.folder))
    assert re.search(r"rank 0: cannot load ADIOS2: .*libbz2", done.stderr)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *((flag, f"drop {flag[:2]}") for flag in ("-z", "-D 1", "-c", "-E", "-H")),
        (f"{AGGREGATE} -F", "drop -F"),
        ("--adios2.method=MPI", 'not "MPI"'),
        ("--adios2.aggregators=1", "needs --adios2.method=aggregate"),
        (f"{AGGREGATE} --adios2.aggregators=2", "tasks, 1, not 2"),
        ("--adios2.buffer=-1", "must not be negative"),
        ("--adios2.parameters=Threads,StatsLevel=0", "takes Key=value"),
        ("--adios2.parameters=Threads=1,Direct=true", '"Direct" is no parameter'),
        ("--adios2.parameters=DirectIOs=true", '"DirectIOs" is no parameter'),
        ("--adios2.parameters=AsyncWrite=true -e", "AsyncWrite"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(engine, flags, message):
    assert message in engine(f"-a ADIOS2 {flags}", status=2).stderr
    assert not list(engine.folder.iterdir())
