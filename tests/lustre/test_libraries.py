"""The placement and aggregation libraries on real Lustre, as an ordinary user of the cluster."""

import re
from contextlib import contextmanager

import pytest
from aggregation.other_writers import bytes_lost_between_nodes
from support import wait_until

pytestmark = [pytest.mark.lustre, pytest.mark.timeout(3600)]

SRUN = "srun --nodes=2 --ntasks=4 --kill-on-bad-exit"
VERIFIED = "iorig-bench -t 64k -b 256k -w -r -R -C -k"


@pytest.fixture
def run(cluster, folder):
    """Runs a script in an empty folder, and gives all that it prints."""
    return lambda script: cluster.shell(f"exec 2>&1; cd {folder}; {script}")


def by_lfs(run, files):
    """Each file's OSTs, as Lustre's own tool tells them."""
    printed = run(f"for file in {files}; do echo FILE; lfs getstripe --yaml $file; done")
    return [
        [int(index) for index in re.findall(r"l_ost_idx:\s*(\d+)", each)]
        for each in printed.split("FILE")[1:]
    ]


def test_the_survey_finds_each_ost_and_its_server(run, osts):
    targets = ",".join(map(str, osts))
    assert re.fullmatch(
        rf"server \S+@\w+ network=\w+ targets={targets}\n", run("iorig-placement survey .")
    )


@pytest.mark.parametrize(
    ("flags", "files"),
    [("-F", "f.0*"), ("-a MPIIO -F", "f.0*"), ("-a ADIOS2", "f/data.*")],
    ids=["posix", "mpiio", "adios2"],
)
def test_ranks_get_the_planned_osts_from_0_on(run, flags, files):
    printed = run(f"{SRUN} iorig-placement run --start=0 . -- {VERIFIED} {flags} -o f")
    assert "not placed" not in printed
    assert "incorrect data" not in printed
    assert by_lfs(run, files) == [[0], [1], [2], [3]]
    assert re.findall(r"^\d+", run("iorig-placement show ."), re.MULTILINE) == list("0123")


@pytest.mark.parametrize(("settings", "api"), [("", "MPIIO"), ("--shared=f", "POSIX")])
def test_a_shared_file_gets_an_ost_for_each_rank(run, settings, api):
    placing = f"iorig-placement run --stripe-size=128k {settings} . --"
    printed = run(f"{SRUN} {placing} {VERIFIED} -a {api} -o f")
    assert "not placed" not in printed
    assert "incorrect data" not in printed
    assert len(set(*by_lfs(run, "f"))) == 4
    assert run("lfs getstripe -S f").split() == ["131072"]


def test_adios2_writes_megabytes_from_its_shared_memory(run):
    aggregating = "-a ADIOS2 --adios2.method=aggregate -b 4m"
    printed = run(f"{SRUN} iorig-placement run --start=0 . -- {VERIFIED} {aggregating} -o f")
    assert "incorrect data" not in printed
    assert by_lfs(run, "f/data.*") == [[0], [1]]


@contextmanager
def inactive_ost(machine, index):
    clients = f"osc.iorig-OST{index:04x}-osc-[^M]*"

    def lctl(*arguments):
        return machine.shell.run("lctl", *arguments, purpose="switching an OST")

    def connected():
        states = re.findall(r"current_state: (\w+)", lctl("get_param", f"{clients}.state"))
        return states and set(states) <= {"FULL", "IDLE"}

    lctl("set_param", f"{clients}.active=0")
    try:
        yield
    finally:
        lctl("set_param", f"{clients}.active=1")
        # Until a client has reconnected, its I/O to this OST fails with EIO.
        wait_until(connected)


def test_an_inactive_ost_is_skipped(run, osts, machine):
    names = " ".join(map(str, osts[1:]))
    with inactive_ost(machine, 1):
        assert not run(f"iorig-placement run . -- touch {names}")
    assert sorted(by_lfs(run, names)) == [[index] for index in osts if index != 1]


@pytest.mark.parametrize("umask", ["022", "222"])
def test_a_refused_layout_leaves_the_directorys_default(run, umask):
    printed = run(
        "lfs setstripe -c 2 .; echo server gone targets=40 >site;"
        f"iorig-placement run --site=site --survey=0 . -- sh -c 'umask {umask}; echo kept >f';"
        "cat f"
    )
    assert re.fullmatch(
        r".*not placed: .*Lustre refused 1 stripes from target 40.*\nkept\n", printed
    )
    assert [len(each) for each in by_lfs(run, "f")] == [2]


def test_aggregation_follows_the_files_stripes(run):
    printed = run(
        f"lfs setstripe -c 2 -S 128k .; IORIG_AGGREGATION_SUMMARY=1 {SRUN} "
        "iorig-hpio --aggregate --region-count 2k --region-spacing 128"
    )
    summary = "took 1, passed on 0; aggregators 2, nodes 2, order nd_rank_shift, stripe_size 131072"
    assert printed.count(f"{summary}, stripe_count 2") == 2


def test_a_write_with_gaps_does_not_fetch_its_pages_one_by_one(run, machine):
    def reads():
        counters = machine.shell.run(
            "lctl", "get_param", "ost.OSS.ost_io.stats", purpose="counting"
        )
        return sum(map(int, re.findall(r"ost_read +(\d+)", counters)))

    before = reads()
    printed = run(
        f"lfs setstripe -c 2 -S 1m .; IORIG_AGGREGATION_SUMMARY=1 {SRUN} "
        "iorig-hpio --aggregate --region-spacing 128"
    )
    assert printed.count("took 1, passed on 0; aggregators") == 2
    pages = 4 * 4096 * (256 + 128) // 4096
    # The benchmark also reads the file back twice.
    assert 0 < reads() - before < pages / 8


def test_aggregation_loses_no_byte_that_another_client_writes_into_a_gap(cluster, tmp_path):
    striped = "lfs setstripe -c 4 -S 256k ."
    by_default, promised = bytes_lost_between_nodes(cluster, tmp_path, nodes=2, prepare=striped)
    assert by_default == [0, 0]
    assert min(promised) > 0
