"""Runs are repeats only if IOR was asked the same."""

from pathlib import Path

import pytest
from results.samples import ior_json, ior_text

CASES = Path(__file__).parent / "cases"
WRITE = [("write", 4.0)]


def places(rows):
    return len({row["point"] for row in rows}), max(row["round"] for row in rows)


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("alignment-sweep.log", "setAlignment", {"4096": 490, "1048576": 990}),
        ("stripe-sweep.log", "lustreStripeCount", {"1": 400, "4": 1500, "16": 3200}),
        ("script-three-tests.log", "test", {"0": 900, "1": 90, "2": 3000}),
    ],
)
def test_a_sweep_gives_a_point_for_each_value(imported, name, column, expected):
    rows, _ = imported(CASES / name)
    assert {row[column]: row["bw_mib_s"] for row in rows} == expected
    assert places(rows) == (len(expected), 1)
    assert not any("noisy" in row["flags"] for row in rows)


@pytest.mark.parametrize(
    ("one", "other", "column", "values"),
    [
        ("", "-E", "useExistingTestFile", ["0", "1"]),
        ("", "-u", "uniqueDir", ["0", "1"]),
        ("", "-R", "checkRead", ["0", "1"]),
        ("-Q 1", "-Q2", "taskPerNodeOffset", ["1", "2"]),
        ("-D 10", "-D=60", "deadlineForStonewalling", ["10", "60"]),
        ("", "-M 80%", "memoryPerNode", ["0", "80%"]),
        ("-l t", "-l i", "dataPacketType", ["timestamp", "incompressible"]),
        ("-U a.hints", "-U b.hints", "hintsFileName", ["a.hints", "b.hints"]),
        ("-f a.ior", "-f b.ior", "script", ["a.ior", "b.ior"]),
        ("-o /a/f", "-o /a/f@/b/f", "testFiles", ["1", "2"]),
        ("", "--posix.rangelocks=1", "posix.rangelocks", ["default", "1"]),
        ("--new.depth 4", "--new.depth 8", "new.depth", ["4", "8"]),
        ("-O verbose=1,novel=on", "-O novel=off", "novel", ["on", "off"]),
        ("", "-L 3", "option_upper_l", ["default", "3"]),
    ],
)
def test_any_difference_keeps_runs_apart_and_shows(imported, one, other, column, values):
    rows, _ = imported(ior_text(WRITE, flags=one), ior_text(WRITE, flags=other))
    assert places(rows) == (2, 1)
    assert [row[column] for row in rows] == values


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-o /a/one", "-O testFile=/b/two"),
        ("-G 1 -X 2", "-G -312 -X 5 --random-offset-seed=7"),
        ("-O stoneWallingStatusFile=a", "-O stoneWallingStatusFile=b,summaryFile=c"),
        ("-w", "-w -r -v -v -A 7 -O saveRankPerformanceDetailsCSV=ranks.csv"),
        ("-e -O lustreStripeSize=1m", "--posix.lustre.stripesize=1024K -O FSYNC=1"),
        ("", "-Q 1 -d 0 -O uniqueDir=0"),
    ],
)
def test_names_seeds_and_spellings_do_not(imported, one, other):
    rows, _ = imported(ior_text(WRITE, flags=one), ior_text(WRITE, flags=other))
    assert places(rows) == (1, 2)


@pytest.mark.parametrize(
    ("before", "lines", "column"),
    [
        ("xfersize", "Lustre stripe count : {}\n", "lustreStripeCount"),
        ("xfersize", "queue depth         : {}\n", "queuedepth"),
        ("write ", "hints passed to MPI_File_open() {{\n\tcb_nodes = {}\n}}\n", "hint.cb_nodes"),
        ("write ", "key = striping_factor      value = {}\n", "hint.striping_factor"),
        ("write ", "PE 0: MPIIO hints for /a/f:\n   cb_nodes    = {}\n", "hint.cb_nodes"),
    ],
)
def test_a_difference_that_is_only_printed(imported, before, lines, column):
    text = ior_text(WRITE, api="MPIIO", flags="-f same.ior")
    rows, _ = imported("".join(text.replace(before, lines.format(n) + before, 1) for n in "248"))
    assert places(rows) == (3, 1)
    assert [row[column] for row in rows] == ["2", "4", "8"]


def test_a_difference_in_the_parameters_of_json(imported):
    texts = (ior_json().replace('"fsync"', f'"uniqueDir": {n}, "fsync"') for n in (0, 1))
    assert places(imported(*texts)[0]) == (2, 1)


def test_a_script_run_twice_repeats_each_of_its_tests(imported):
    assert places(imported((CASES / "script-three-tests.log").read_text() * 2)[0]) == (3, 2)


def test_an_option_of_one_api_does_not_part_it_from_the_baseline(imported):
    rows, _ = imported(ior_text(WRITE), ior_text(WRITE, api="DFS", flags="--dfs.oclass SX"))
    assert places(rows) == (1, 1)


def test_a_later_read_has_the_striping_of_its_file(imported):
    read = ior_text([("read", 2.0)], flags="-r")
    text = "".join(ior_text(WRITE, flags=f"-w -k -O lustreStripeCount={n}") + read for n in (1, 4))
    rows, _ = imported(text)
    assert places(rows) == (2, 1)
    assert [row["lustreStripeCount"] for row in rows] == ["1", "1", "4", "4"]


def test_pasted_summaries_differ_in_their_own_columns(imported):
    rows, _ = imported("Operation Mean(MiB) reps fPP\nwrite 1 1 0\nread 2 1 1\nwrite 3 1 1\n")
    assert [row["filePerProc"] for row in rows] == ["0", "1", "1"]
    assert places(rows) == (2, 1)


def test_a_key_on_the_command_line_is_no_column(imported):
    (row,), _ = imported(ior_text(WRITE, api="S3", flags="--S3.secret-key=hush"))
    assert "hush" not in row.values()
