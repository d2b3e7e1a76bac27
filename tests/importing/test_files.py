import gzip
import os

import pytest
from results.samples import ior_json, ior_text
from support import iorig, iorig_json

from iorig import read_rows
from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.tools.importing import importer
from iorig.tools.importing.files import LARGEST_FILE_BYTES

SUMMARY_ONLY = ior_text([("write", 4.0)] * 3).replace("access    bw", "")


def test_an_import_is_a_run_directory_that_outlives_its_files(tmp_path):
    source = tmp_path / "a b;$é.txt"
    source.write_bytes(("\ufeff" + ior_text() + ior_text(api="PDI")).replace("\n", "\r\n").encode())
    done = iorig_json("import", source, "--out", tmp_path / "run")
    assert done == {"files": 1, "runs": 2, "points": 1, "rows": 4, "warnings": []}
    assert next((tmp_path / "run/inputs").glob("1-*")).read_bytes() == source.read_bytes()
    source.unlink()
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    assert iorig("export", moved).stdout.count(f"unpaired,{source},") == 4
    status = iorig_json("status", moved)
    assert status["planned"] == status["done"] == 2


def test_a_pipe_can_be_imported(tmp_path):
    done = iorig("import", "/dev/stdin", "--out", tmp_path, input=ior_json())
    assert "Imported 1 run from 1 file: 2 rows at 1 point." in done.stdout


def test_an_existing_directory_is_left_alone(tmp_path):
    (tmp_path / "a.txt").write_text(ior_text())
    assert "already exists" in iorig("import", "a.txt", "--out", ".", cwd=tmp_path, status=2).stderr
    assert [each.name for each in tmp_path.iterdir()] == ["a.txt"]


def test_a_file_name_need_not_be_utf_8(tmp_path, imported):
    source = tmp_path / os.fsdecode(b"caf\xe9.txt")
    source.write_text(ior_text())
    assert imported(source)[0][0]["source"].endswith("caf\ufffd.txt")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"Dear colleague,\nno luck today.\n", "neither a table of IOR's nor"),
        (ior_text().encode("utf-16"), "UTF-16"),
        (ior_text().encode("utf-16-le"), "UTF-16"),
        (gzip.compress(ior_text().encode()), "compressed"),
        (b"PK\x03\x04", "Save it as CSV"),
        (ior_text().partition("\nwrite")[0].encode(), "ends before its first result"),
        (ior_json().partition('"totalTime')[0].encode(), "the last result is cut short"),
        (b"nodes,WRbw[MiB]\n", "titles but no rows"),
        (b"nodes,WRbw[MiB]\n1,oops\n", "line 2: 'oops'"),
    ],
    ids=range(10),
)
def test_one_useless_file_stops_the_import_and_is_named(tmp_path, imported, content, cause):
    (tmp_path / "bad.out").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.out.*{cause}"):
        imported(ior_text(), tmp_path / "bad.out")
    assert not (tmp_path / "run").exists()


def test_a_missing_or_oversized_file_is_refused(tmp_path, imported):
    with pytest.raises(InputError, match=r"cannot read .*absent: No such file"):
        imported(tmp_path / "absent")
    with (tmp_path / "data").open("wb") as file:
        file.truncate(LARGEST_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        imported(tmp_path / "data")


def test_a_full_disk_leaves_a_directory_that_can_be_used_again(tmp_path, imported, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(RunDirectory, "save", fail)
        imported(ior_text())
    assert importer.import_results([tmp_path / "0.txt"], RunDirectory(tmp_path / "run")).rows == 2


def test_runs_of_one_configuration_are_its_rounds(imported):
    rows, _ = imported(ior_text(api="mpiio") + ior_text(), ior_text(api="MPIIO"))
    writes = [(row["arm"], row["api"], row["round"]) for row in rows if row["access"] == "write"]
    assert writes == [("MPIIO", "mpiio", 1), ("POSIX", "POSIX", 1), ("MPIIO", "MPIIO", 2)]
    assert {row["point"] for row in rows} == {
        "blockSize=1048576;nodes=1;segmentCount=512;taskspernode=2;transferSize=1048576"
    }


def test_runs_with_other_options_are_other_points(imported):
    rows, _ = imported(ior_text(flags="-F"), ior_text(api="MPIIO"))
    assert ["filePerProc=1" in row["point"] for row in rows] == [True, True, False, False]
    assert not any("fsync" in row["point"] for row in rows)


def test_a_write_and_its_later_read_share_a_point_and_a_round(imported):
    rows, _ = imported(ior_text([("write", 4.0)], flags="-e") + ior_text([("read", 2.0)]))
    assert len({(row["point"], row["round"]) for row in rows}) == 1
    assert [row["flags"] for row in rows] == ["unpaired", "cached;unpaired"]


@pytest.mark.parametrize(("seconds", "cached"), [(2.0, False), (0.02, True)])
def test_a_lone_read_is_called_cached_only_at_memory_speed(imported, seconds, cached):
    (row,), _ = imported(ior_text([("read", seconds)]))
    assert ("cached" in row["flags"]) is cached


def test_a_file_named_twice_is_not_a_repeat(tmp_path, imported):
    rows, warnings = imported(ior_text(), tmp_path / "0.txt")
    assert len(rows) == 2
    assert "named twice" in warnings[0]


def test_output_cut_short_keeps_its_rows_and_says_so(imported):
    whole = ior_text([("write", 4.0), ("write", 2.0)])
    rows, warnings = imported(whole[: whole.index("512.00") + 20])
    assert [row["bw_mib_s"] for row in rows] == [256]
    assert "line 30: the row is incomplete" in warnings[0]
    assert "only 1 of its 2 repetitions" in warnings[1]


def test_a_summary_is_not_passed_off_as_a_repetition(tmp_path, imported):
    rows, warnings = imported(SUMMARY_ONLY)
    assert rows == []
    assert "only a summary (write mean 256.0" in warnings[0]
    (line,) = iorig("export", tmp_path / "run", "--summaries").stdout.splitlines()[1:]
    assert ",256.0,,,,4.0,ior,,,unsynced;summary;unpaired," in line


def test_the_summary_of_one_repetition_is_that_repetition(imported):
    rows, warnings = imported(ior_text().replace("access    bw", ""))
    assert [(row["bw_mib_s"], row["total_s"]) for row in rows] == [(256, 4), (512, 2)]
    assert warnings == []


def test_too_many_columns_are_refused(imported):
    with pytest.raises(InputError, match="more than 500 different columns"):
        imported("".join(f"label{number},WRbw\n1,2\n" for number in range(501)))


def test_a_table_of_bandwidths_alone_is_reported_and_compared(tmp_path, imported):
    imported("api,tasks,WRbw\nPOSIX,2,200\nMPIIO,2,100\n")
    run = tmp_path / "run"
    report = iorig_json("report", run)
    assert [each["ratio"] for each in report["verdicts"]] == [2]
    assert "MPIIO is 2.0 times slower" in report["answer"]["sentence"]
    assert [each["ratio"] for each in iorig_json("compare", run, run)["changes"]] == [1, 1]


def test_a_comparison_is_written_through_a_link_and_not_over_it(tmp_path, imported):
    imported(ior_text())
    link = tmp_path / "link"
    link.symlink_to("page.html")
    iorig_json("compare", tmp_path / "run", tmp_path / "run", "--out", link)
    assert link.is_symlink()
    assert "<html" in (tmp_path / "page.html").read_text()


def test_the_api_raises_its_own_error_for_a_lost_file(tmp_path, imported):
    imported(ior_text())
    (tmp_path / "run/plan.json").unlink()
    with pytest.raises(InputError, match=r"plan\.json"):
        read_rows(tmp_path / "run")
