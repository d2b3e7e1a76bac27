"""Directories and tables that the real JUBE made."""

import shutil
import subprocess

import pytest
from results.samples import ior_text

from iorig.model.errors import InputError

BENCHMARK = """\
<jube><benchmark name="sample" outpath="out">
  <parameterset name="set">
    <parameter name="api">POSIX,MPIIO</parameter>
    <parameter name="hint">on,off</parameter>
    <parameter name="fsync">1</parameter>
    <parameter name="stripes">1</parameter>
    <parameter name="file">$jube_wp_abspath/data</parameter>
  </parameterset>
  <step name="run_ior">
    <use>set</use>
    <do>tee job.out &lt;"$jube_benchmark_home/$api.txt"; head -c 9999 /dev/zero >$file</do>
    <do active="'$api$hint' == 'MPIIOoff'">
      echo 'WARNING: Incorrect data on read (1 errors found)' | tee job.err >&amp;2
    </do>
  </step>
  <patternset name="patterns">
    <pattern name="WRbw" type="float" unit="MiB">^write +$jube_pat_fp</pattern>
  </patternset>
  <analyser name="analysis">
    <use>patterns</use><analyse step="run_ior"><file>stdout</file></analyse>
  </analyser>
  <result>
    <use>analysis</use>
    <table name="result"><column>api</column><column>hint</column><column>WRbw</column></table>
  </result>
</benchmark></jube>
"""


def jube(folder, *arguments):
    return subprocess.check_output(["jube", *arguments], cwd=folder, text=True)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jube")
    for api, seconds in (("POSIX", 4.0), ("MPIIO", 8.0)):
        text = ior_text([("write", seconds)], api=api, flags="-f script")
        (folder / f"{api}.txt").write_text(text)
    (folder / "sample.xml").write_text(BENCHMARK)
    jube(folder, "run", "sample.xml")
    return folder


@pytest.mark.parametrize("directory", ["out", "out/000000"])
def test_a_run_directory(home, imported, directory):
    rows, warnings = imported(home / directory)
    assert sorted((row["arm"], row["hint"], row["bw_mib_s"], row["flags"]) for row in rows) == [
        ("MPIIO", "off", 128, "data-errors;unpaired"),
        ("MPIIO", "on", 128, "unpaired"),
        ("POSIX", "off", 256, "unpaired"),
        ("POSIX", "on", 256, "unpaired"),
    ]
    assert len({row["point"] for row in rows}) == 2
    assert warnings == []


def test_a_run_named_beside_its_outpath_is_not_a_repeat(home, imported):
    rows, warnings = imported(home / "out", home / "out/000000")
    assert len(rows) == 4
    assert "named twice" in warnings[0]


@pytest.mark.parametrize("style", ["csv", "pretty", "aligned"])
def test_a_result_table(home, imported, style):
    rows, _ = imported(jube(home, "result", "out", "--analyse", "--style", style))
    assert sorted((row["point"], row["arm"], row["bw_mib_s"]) for row in rows) == [
        ("hint=off", "MPIIO", 128),
        ("hint=off", "POSIX", 256),
        ("hint=on", "MPIIO", 128),
        ("hint=on", "POSIX", 256),
    ]


def test_a_killed_run_is_read_without_its_parameters(home, imported, tmp_path):
    copy = shutil.copytree(home / "out/000000", tmp_path / "copy")
    (copy / "workpackages.xml").write_text("")
    (copy / "000003_run_ior/done").unlink()
    rows, warnings = imported(copy)
    assert len(rows) == 4
    assert "workpackages.xml is missing or damaged" in warnings[0]
    assert "000003_run_ior: JUBE has not seen this workpackage finish" in warnings[1]


def test_a_constant_that_was_edited_between_runs_keeps_them_apart(home, imported, tmp_path):
    copy = shutil.copytree(home, tmp_path / "copy")
    (copy / "sample.xml").write_text(BENCHMARK.replace('"stripes">1', '"stripes">8'))
    jube(copy, "run", "sample.xml")
    rows, _ = imported(copy / "out")
    assert [row["stripes"] for row in rows] == ["1"] * 4 + ["8"] * 4
    assert (len({row["point"] for row in rows}), {row["round"] for row in rows}) == (4, {1})


def test_other_directories_are_refused(imported, tmp_path):
    (tmp_path / "plain").mkdir()
    with pytest.raises(InputError, match="not a JUBE run directory"):
        imported(tmp_path / "plain")
    (tmp_path / "empty/000000_compile/work").mkdir(parents=True)
    with pytest.raises(InputError, match="no workpackage has IOR's output"):
        imported(tmp_path / "empty")
