"""What reaches the kernel, seen by strace."""

import re

import pytest
from ior_pattern import pattern


def offsets(calls):
    return [int(call.split()[-1]) for call in calls if call.startswith("lseek")]


@pytest.mark.parametrize("flags", ["", "-F -e", "-Y", "-z -W -E", "--{api}.odirect"])
def test_pdi_makes_the_system_calls_of_posix(engine, flags):
    posix, pdi = (
        engine.trace(f"-a {api} -t 4k -b 8k -s 2 -G 1 -w -r {flags.format(api=api)}", tasks=3)
        for api in ("posix", "pdi")
    )
    assert pdi == posix
    calls = [call for rank in pdi for call in rank]
    assert calls.count("write(FILE, 4096) = 4096") == 12
    assert calls.count("fsync(FILE) = 0") == (12 if "-Y" in flags else 3 * ("-e" in flags))
    assert any("O_DIRECT" in call for call in calls) == ("odirect" in flags)


def test_pdi_adds_no_system_call_of_any_kind_between_open_and_close(engine):
    engine.trace("-a PDI -t 4k -b 8k -w -e")
    lines = engine.traced_lines()
    opened = next(i for i, line in enumerate(lines) if '"data", O_RDWR|O_CREAT, 0664' in line)
    # Some virtual machines cannot read the clock without the kernel.
    names = [line.split("(")[0] for line in lines[opened + 1 :] if "clock_gettime" not in line]
    assert names[:6] == ["lseek", "write", "lseek", "write", "fsync", "close"]


def test_direct_io_is_an_option_of_each_backend(engine):
    [calls] = engine.trace("-a POSIX --pdi.odirect --pdi.config=absent -t 4k -b 4k")
    assert not any("O_DIRECT" in call for call in calls)


@pytest.mark.parametrize(
    ("tasks_per_node", "flags", "check_shift", "read_shift"),
    [(4, "-C", 0, 0), (2, "-C", 0, 2), (1, "-C -Q 3", 2, 3)],
)
def test_reordering_shifts_by_whole_nodes(
    engine, nodes_of, tasks_per_node, flags, check_shift, read_shift
):
    ranks = engine.trace(
        f"-t 8 -b 16 -s 2 -w -W -R {flags}", tasks=4, under=nodes_of(tasks_per_node)
    )
    for rank, calls in enumerate(ranks):
        blocks = [(rank + shift) % 4 for shift in (0, check_shift, read_shift)]
        assert offsets(calls) == [16 * block + at for block in blocks for at in (0, 8, 64, 72)]


@pytest.mark.parametrize("flag", ["", "-F"])
def test_random_order_touches_every_transfer_once(engine, flag):
    ranks = [offsets(calls) for calls in engine.trace(f"-t 8 -b 400 -G 5 -w -z {flag}", tasks=2)]
    assert all(order != sorted(order) for order in ranks)
    expected = sorted([*range(0, 400, 8)] * 2) if flag else [*range(0, 800, 8)]
    assert sorted(ranks[0] + ranks[1]) == expected


@pytest.mark.parametrize("api", ["POSIX", "MPIIO", "HDF5", "NCMPI"])
def test_only_the_master_touches_the_file(engine, api):
    master, *others = engine.trace(f"-a MASTER --master.api={api} -t 4k -b 8k", tasks=3)
    assert others == [[], []]
    assert len([call for call in master if re.match(r"p?write.* = 4096$", call)]) == 6


@pytest.mark.parametrize("api", ["POSIX", "PDI"])
def test_short_and_interrupted_transfers_are_completed(engine, preload, tmp_path, api):
    (tmp_path / "data").touch()
    (tmp_path / "data").chmod(0o606)
    [calls] = engine.trace(f"-a {api} -t 4k -b 8k -G 3 -l o -w -R -E -k", under=preload("short_io"))
    assert calls.count("write(FILE, 1000) = 1000") == calls.count("read(FILE, 1000) = 1000") == 8
    assert (tmp_path / "data").read_bytes() == pattern([0], 3, 4096, 8192, 1)


def test_a_transfer_may_exceed_2_gib(engine):
    [calls] = engine.trace("-a PDI -t 2049m -b 2049m -w -R")
    for name in ("write", "read"):
        sizes = [int(call.split()[-1]) for call in calls if call.startswith(f"{name}(")]
        assert len(sizes) > 1
        assert sum(sizes) == 2049 << 20


@pytest.mark.parametrize("api", ["POSIX", "PDI"])
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("write", "ENOSPC", 'write("data") of 8 bytes at offset 8 failed, errno 28, No space'),
        ("read", "EIO", 'read("data") of 8 bytes at offset 8 failed, errno 5, Input/output'),
        ("fsync", "EDQUOT", 'fsync("data") failed, errno 122, Disk quota exceeded'),
        ("close", "EIO", 'close("data") failed, errno 5, Input/output error'),
    ],
)
def test_a_failure_names_rank_path_and_errno(engine, tmp_path, api, call, error, message):
    fault = f"strace -qq -o /dev/null -P {tmp_path / 'data'} -e inject={call}:error={error}"
    on_rank_1 = f'[ "$OMPI_COMM_WORLD_RANK" = 1 ] && exec {fault} "$@"; exec "$@"'
    done = engine(f"-a {api} -t 8 -b 8 -e", tasks=2, status=1, under=["sh", "-c", on_rank_1, "sh"])
    assert f"ior ERROR: rank 1: {message}" in done.stderr
    assert "Finished" not in done.stdout


@pytest.mark.parametrize(
    ("api", "message"),
    [
        ("PDI", 'read("data") met the end of the file after 4 of 8 bytes at offset 8'),
        ("MPIIO", 'MPIIO read only 4 of 8 bytes at offset 8 of "data"'),
    ],
)
def test_reading_a_short_file_fails(engine, tmp_path, api, message):
    (tmp_path / "data").write_bytes(bytes(12))
    assert message in engine(f"-a {api} -t 8 -b 16 -r", status=1).stderr


@pytest.mark.parametrize("api", ["PDI", "MPIIO", "HDF5", "NCMPI"])
def test_reading_an_absent_file_fails_and_creates_nothing(engine, tmp_path, api):
    assert re.search(r'rank 0: \w+\("data"\) failed', engine(f"-a {api} -r", status=1).stderr)
    assert not list(tmp_path.iterdir())
