"""iorig-mdbench: its files, its system calls and its table."""

import re

import pytest

SLOW = 'strace -qq -o /dev/null -e "inject=lseek:delay_exit=$((5000 << OMPI_COMM_WORLD_RANK))" "$@"'


@pytest.fixture
def mdbench(engine):
    engine.program, engine.place = "iorig-mdbench", "-d"
    return engine


def rates(output):
    rows = re.findall(r"^   (\w.*?) +: +\S+ +\S+ +([\d.]+)", output.split("SUMMARY time")[0], re.M)
    return {name: float(mean) for name, mean in rows}


def calls_on_files(mdbench, rank=0):
    lines = [line for line in mdbench.traced_lines(rank) if "file.mdtest" in line]
    return [
        (re.match(r"\w+", line)[0], re.search(r"mdtest_tree[^\">]+", line)[0]) for line in lines
    ]


@pytest.mark.parametrize(
    ("flags", "create", "read"),
    [
        ("", "open close", "open close"),
        ("-w 9 -e 9 -y", "open lseek write fsync close", "open lseek read close"),
    ],
)
def test_a_file_costs_only_the_calls_of_mdtest(mdbench, tmp_path, flags, create, read):
    mdbench.trace(f"-F -n 120 {flags}")
    lines = mdbench.traced_lines()
    on_files = [index for index, line in enumerate(lines) if "file.mdtest" in line]
    # Some virtual machines cannot read the clock without the kernel.
    between = [line for line in lines[on_files[0] : on_files[-1] + 1] if "clock_get" not in line]
    names = [re.match(r"(?:newf)?(open|stat|unlink|\w+)", line)[1] for line in between]
    phases = (create, "stat", read, "unlink")
    assert names == [call for phase in phases for call in phase.split() * 120]
    assert list((tmp_path / "data").iterdir()) == []


def test_files_have_the_names_and_sizes_of_mdtest(mdbench, tmp_path):
    output = mdbench("-F -C -n 101 -w 3901", tasks=2).stdout
    files = (tmp_path / "data/test-dir.0-0/mdtest_tree.0").iterdir()
    assert {file.name: file.stat().st_size for file in files} == {
        f"file.mdtest.{rank}.{number}": 3901 for rank in range(2) for number in range(101)
    }
    assert re.search(r"^iorig-mdbench-\S+ was launched with 2 total task\(s\) on 1 ", output, re.M)
    assert "2 tasks, 202 files" in output
    assert [name for name, rate in rates(output).items() if rate] == [
        "File creation",
        "Tree creation",
    ]
    assert rates(output)["File stat"] == 0


def test_each_phase_moves_a_node_further(mdbench, nodes_of):
    mdbench.trace("-F -u -n 1 -N 1", tasks=4, under=nodes_of(2))
    for rank in range(4):
        own, other = (
            f"mdtest_tree.{(owner + 2) % 4}.0/file.mdtest.{owner}.0"
            for owner in (rank, (rank + 2) % 4)
        )
        # On two nodes, the read is back where the file was made.
        paths = [path for call, path in calls_on_files(mdbench, rank) if call != "close"]
        assert paths == [own, other, own, other]


def test_all_catch_up_and_later_phases_take_as_many(mdbench, tmp_path):
    flags = "-F -u -n 1000 -w 8 -e 8 -N 1 -x count -P"
    output = mdbench(f"{flags} -C -W 1", tasks=2, under=["sh", "-c", SLOW, "sh"]).stdout
    fewest, most = map(int, re.search(r"stonewall hit min: (\d+) max: (\d+)", output).groups())
    assert fewest < most < 1000
    assert (tmp_path / "count").read_text() == str(most)
    assert len(list(tmp_path.glob("data/*/*/file.*"))) == 2 * most
    rate, seconds = rates(output), rates(output.split("SUMMARY time")[1])
    for row, files in (("File creation", 2 * most), ("File create (stonewall)", fewest + most)):
        assert rate[row] * seconds[row] == pytest.approx(files, rel=0.002)

    assert f"2 tasks, {2 * most} files" in mdbench(f"{flags} -T -E -r", tasks=2).stdout
    assert list((tmp_path / "data").iterdir()) == []


def test_a_missing_or_short_file_ends_the_run(mdbench):
    mdbench("-F -C -n 2 -w 8")
    assert 'file.mdtest.0.2") failed, errno 2' in mdbench("-F -T -n 3", status=1).stderr
    assert "ends after 8 of 9 bytes" in mdbench("-F -E -n 2 -e 9", status=1).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-n 1", "add -F"),
        ("-F", "-n must be from 1"),
        ("-F -n 1 -z 2", 'does not take "-z"'),
        ("-F -n 1 -w 1 -e 2", "must not exceed -w"),
        ("-F -n 1 -W -1", "must not be negative"),
        ("-F -n 1 -C -x count", "only with -W"),
        ("-F -n 1 -T -x count", "could not read a count"),
        ("-F -n 1 -d absent/data", "cannot make the directory"),
    ],
)
def test_bad_input_is_refused(mdbench, flags, message):
    assert message in mdbench(flags, status=2).stderr
