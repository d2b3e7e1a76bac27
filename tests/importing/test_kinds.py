"""Runs limited by time, IOR's summary, our own export, and files that are no results."""

from pathlib import Path

import pytest
from results.samples import SampleRun, ior_text
from support import iorig, iorig_json

from iorig import read_rows
from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.programs.ior.timing import moved_bytes
from iorig.system.units import MIB
from iorig.tools.importing.tables import parse_file
from iorig.tools.runs import read_results

CASES = Path(__file__).parent / "cases"
MDTEST = "mdtest-4.0.0 was launched with 4 total task(s) on 1 node(s)\nSUMMARY rate: (of 1 it"


def test_a_write_limited_by_time_and_its_read_back_are_valid(imported):
    rows, _ = imported(CASES / "stonewall-write.txt", CASES / "stonewall-read-back.txt")
    assert [(row["bw_mib_s"], row["total_s"], row["flags"]) for row in rows] == [
        (2500, 64, "unpaired"),
        (3200, 50, "unpaired"),
    ]
    assert rows[0]["point"] == rows[1]["point"]


@pytest.mark.parametrize("flags", ["-D 4", "-O stoneWallingStatusFile=f", "-O minTimeDuration=4"])
@pytest.mark.parametrize("form", [str, lambda text: text.replace("access    bw", "")])
def test_the_bytes_of_a_run_that_does_not_state_them(flags, form):
    text = form(ior_text([("read", 4.0)], api="HDF5", flags=flags, moved=100 * MIB))
    (run,) = parse_file(text).runs
    assert moved_bytes(run, (run.phases or [run.summaries[0].mean])[0]) == 100 * MIB


@pytest.mark.parametrize(
    ("access", "flags", "expected"),
    [
        ("write", "-e -D 4", "no-wear-out;unpaired"),
        ("write", "-e -D 4 -O stoneWallingWearOut=1", "unpaired"),
        ("write", "-e -O minTimeDuration=4", "unpaired"),
        ("read", "-r -O stoneWallingStatusFile=wall", "unpaired"),
    ],
)
def test_runs_limited_by_time_are_judged_by_their_rate(tmp_path, imported, access, flags, expected):
    scale = 4 if "minTime" in flags else 1
    rows, _ = imported(
        ior_text([(access, 4.0)], flags=flags, moved=scale * 800 * MIB),
        ior_text([(access, 4.0)], flags=flags, moved=scale * 400 * MIB, api="MPIIO"),
    )
    assert {row["flags"] for row in rows} == {expected}
    assert [each["ratio"] for each in iorig_json("report", tmp_path / "run")["verdicts"]] == [2]


def test_iors_summary_saved_as_csv(imported):
    rows, (warning,) = imported(CASES / "summary-columns.csv")
    assert [(row["tasks"], row["access"], row["bw_mib_s"], row["total_s"]) for row in rows] == [
        (4, "write", 800, 5.12),
        (4, "read", 1100, 3.72364),
        (8, "write", 1550, 5.28516),
        (8, "read", 2150, 3.81023),
    ]
    assert {(row["api"], row["filePerProc"], row["round"]) for row in rows} == {("POSIX", "1", 1)}
    assert "left out: 'Max(MiB)', 'Min(MiB)', 'StdDev'" in warning


def test_a_summary_of_several_repetitions_gives_its_mean_and_says_so(imported):
    (row,), _ = imported("Operation,Max(MiB),Mean(MiB),reps\nwrite,900,800,5\n")
    assert (row["bw_mib_s"], row["flags"]) == (800, "unsynced;summary;unpaired")


def test_an_export_is_read_back_with_its_points_and_its_flags(tmp_path, imported):
    parameters = {"extra": "-e x", "blockSize": "1m", "repetitions": "2"}
    run = SampleRun(
        tmp_path / "own", arms=("POSIX", "tuned"), points=2, rounds=2, parameters=parameters
    )
    for point in (0, 1):
        for number in (1, 2):
            place = {"point": point, "round": number}
            run.launch(ior_text([("write", 4.0), ("read", 2.0)] * 2, flags="-e"), **place)
            run.launch(ior_text(flags="-F"), arm=1, state=("done", "failed")[point], **place)
    rows, warnings = imported(iorig("export", tmp_path / "own").stdout)
    for row, original in zip(rows, read_rows(tmp_path / "own"), strict=True):
        flags = ";".join(filter(None, (original["flags"], "unpaired")))
        assert row == original | {"recipe": "imported", "flags": flags, "source": row["source"]}
    assert "failed" in rows[-1]["flags"]
    assert warnings == []


@pytest.mark.parametrize("spell", [str, str.title])
def test_the_export_of_an_import_gives_the_same_rows(tmp_path, imported, spell):
    iorig("import", *CASES.glob("*.log"), *CASES.glob("stonewall*"), "--out", tmp_path / "first")
    fixed, source, rest = iorig("export", tmp_path / "first").stdout.partition(",source,")
    rows, _ = imported(spell(fixed).replace("Mib", "MiB") + source + rest)
    assert [row | {"source": ""} for row in rows] == [
        row | {"source": ""} for row in read_rows(tmp_path / "first")
    ]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (CASES / "per-rank-write.csv", "is IOR's per-rank CSV. Import IOR's text output"),
        (MDTEST, "mdtest's output has no rate"),
        ("rank,items,rate-File creation\nall,10,5.0\n", "is mdtest's per-rank CSV"),
        (CASES / "ordinary-jube.xml", "is a JUBE file.*`jube run`.*`iorig import`"),
        (CASES / "two-apis.yaml", "in YAML.*`jube run`.*`iorig import`"),
        ("IOR START\n api=POSIX\n RUN\nIOR STOP\n", "is an IOR script"),
        ("# darshan log version: 3.41\n", "`iorig replay`"),
        ("access,throughput\nwrite,268435456\n", "'throughput' has no unit"),
        ("nodes,read bandwidth\n1,2.5\n", r"as in 'read bandwidth \[MiB/s\]'"),
    ],
    ids=range(9),
)
def test_a_refusal_says_what_to_do(imported, file, message):
    with pytest.raises(InputError, match=message):
        imported(file)


def test_what_lies_beside_iors_output_is_named_as_left_out(imported):
    rows, warnings = imported(CASES / "per-rank-write.csv", ior_text() + MDTEST)
    assert [row["bw_mib_s"] for row in rows] == [256, 512]
    assert "left out" in warnings[0]
    assert "mdtest ends before its first result" in warnings[1]


def test_an_earlier_import_keeps_a_table_without_units_and_names_one_in_bits(tmp_path, imported):
    imported("nodes,WRbw\n1,10\n", "nodes,WRbw\n2,20\n")
    (tmp_path / "run/inputs/1-0.txt").write_text("nodes,write bandwidth\n1,10\n")
    (tmp_path / "run/inputs/2-1.txt").write_text("nodes,WRbw[Gb/s]\n2,20\n")
    assert [row["bw_mib_s"] for row in read_rows(tmp_path / "run")] == [10]
    assert (
        "ambiguous unit 'Gb/s'" in read_results(RunDirectory(tmp_path / "run")).failures[0].reason
    )
