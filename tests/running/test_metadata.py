"""Recipes on common/mdtest.xml, with iorig-mdbench and with imitated_mdtest.py."""

import os
import subprocess

import pytest
from imitations import install
from recipe_files import planned
from support import CHECKOUT, exported, iorig, iorig_json, wait_until

METADATA = """<jube><benchmark name="metadata" outpath="out">
<parameterset name="study" init_with="common/mdtest.xml:mdtest">
<parameter name="arm">files</parameter><parameter name="baseline">files</parameter>
<parameter name="taskspernode">2</parameter><parameter name="filesPerTask">50</parameter>
<parameter name="repetitions">2</parameter><parameter name="fsync">0</parameter>
</parameterset>
<include from="common/mdtest.xml" path="*"/>
</benchmark></jube>
"""
MIXED = """<jube><benchmark name="mixed" outpath="out">
<parameterset name="study" init_with="common/ior-and-mdtest.xml:both">
<parameter name="arm">a</parameter><parameter name="baseline">a</parameter>
<parameter name="workload">stream,files</parameter><parameter name="point">workload</parameter>
<parameter name="programKind" mode="python">"ior" if "$workload" == "stream" else "mdtest"
</parameter>
<parameter name="bytesPerTask">1m</parameter><parameter name="filesPerTask">10</parameter>
<parameter name="repetitions">1</parameter>
</parameterset>
<include from="common/mdtest.xml" path="step"/>
</benchmark></jube>
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "metadata.xml").write_text(METADATA)

    def run(*more, **options):
        places = ["--out", tmp_path / "run", "--scratch", tmp_path / "scratch"]
        return iorig("run", tmp_path / "metadata.xml", *places, "--rounds=1", *more, **options)

    return run


def test_each_operation_of_each_repetition_is_a_row(run, tmp_path):
    run("--set=fileSize=3901", "--set=dirPerTask=0", "--no-report")
    rows = exported(tmp_path / "run")
    assert [(row["access"], row["repetition"]) for row in rows] == [
        (access, number) for number in "12" for access in ("create", "stat", "read", "remove")
    ]
    for row in rows:
        assert (row["engine"], row["metric"], row["unit"]) == ("builtin", "ops_per_s", "ops/s")
        assert float(row["value"]) * float(row["total_s"]) == pytest.approx(100, rel=0.01)
        assert ("cached" in row["flags"]) == (row["access"] in ("stat", "read"))
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.mark.parametrize("release", [3, 4, None])
def test_a_time_limit_decides_the_count_for_every_phase(run, tmp_path, monkeypatch, release):
    if release:
        install("mdtest", release, tmp_path, monkeypatch)
    limit = ["--set=stonewallSeconds=1", "--set=maxFilesPerTask=20000", "--set=repetitions=1"]
    slowly = (
        "strace -qq -f -o /dev/null --seccomp-bpf -e trace=lseek -e inject=lseek:delay_exit=999"
    )
    run(*limit, "--set=fileSize=8", f"--set=rankWrapper={slowly}", "--no-report")
    create, *later = rows = exported(tmp_path / "run")
    assert [row["access"] for row in rows] == ["create", "stat", "read", "remove"]
    assert {row["engine"] for row in rows} == {"mdtest" if release else "builtin"}
    [count] = tmp_path.glob("run/launches/*/*/stonewall-count")
    made = 2 * int(count.read_text())
    for row in rows:
        assert float(row["ops_per_s"]) * float(row["total_s"]) == pytest.approx(made, rel=0.01)
    assert made / 10 < float(create["limit_ops_per_s"]) <= made
    assert "limit-not-reached" not in create["flags"]
    assert not any(row["limit_ops_per_s"] for row in later)


@pytest.mark.parametrize(
    ("release", "said"), [(3, "FAILED in mdtest_stat"), (4, "counted operations that failed")]
)
def test_a_lost_file_fails_the_launch(run, tmp_path, monkeypatch, release, said):
    install("mdtest", release, tmp_path, monkeypatch)
    done = run(
        "--set=repetitions=1", "--no-report", status=1, env=os.environ | {"IMITATED_LOST_FILE": "1"}
    )
    assert said in done.stdout + done.stderr


def test_the_files_go_when_iorig_is_killed_while_they_are_made(tmp_path):
    (recipe := tmp_path / "metadata.xml").write_text(METADATA)
    scratch = tmp_path / "scratch"
    places = ["--out", tmp_path / "run", "--scratch", scratch]
    with subprocess.Popen(
        ["iorig", "run", recipe, *places, "--set=filesPerTask=100000"]
    ) as process:
        try:
            wait_until(lambda: any(scratch.glob("*/*/files/*/*/file.mdtest.1.500")))
        finally:
            process.kill()
    wait_until(lambda: not any(scratch.iterdir()))


def test_an_engine_that_is_asked_for_and_missing_is_refused(run):
    assert "mdtest is not on the PATH" in run("--engine=ior", status=2).stderr


def test_inodes_are_counted_against_the_quota(run, tmp_path, monkeypatch):
    (quota := tmp_path / "quota").write_text('#!/bin/sh\necho "$5 0 0 0 10 0 100"\n')
    quota.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    problem = f"needs 102 inodes at once in {tmp_path}/scratch, where your quota leaves 90"
    plan = iorig_json("plan", tmp_path / "metadata.xml", "--scratch", tmp_path / "scratch")
    assert plan["peak_files"] == 102
    assert problem in "".join(plan["warnings"])
    assert problem in " ".join(run(status=2).stderr.split())
    assert not (tmp_path / "run").exists()


def test_more_files_than_there_are_inodes_are_refused(run, tmp_path):
    if not (free := os.statvfs(tmp_path).f_files):
        pytest.skip("this file system has no limit on inodes")
    assert "are free" in " ".join(run(f"--set=filesPerTask={free}", status=2).stderr.split())


def test_one_recipe_runs_both_programs_also_under_jube_alone(tmp_path):
    (recipe := tmp_path / "mixed.xml").write_text(MIXED)
    iorig("run", recipe, "--out", tmp_path / "run", "--scratch", tmp_path / "scratch", "--rounds=1")
    assert sorted((row["access"], row["metric"]) for row in exported(tmp_path / "run")) == [
        *(("create", "ops_per_s"), ("read", "total_s"), ("remove", "ops_per_s")),
        *(("stat", "ops_per_s"), ("write", "total_s")),
    ]
    jube(tmp_path, "run", recipe)
    printed = "".join(each.read_text() for each in tmp_path.glob("out/*/*/work/stdout"))
    assert "Max Write" in printed
    assert "File removal" in printed


def test_the_example_of_the_manual_compares_two_layouts():
    [point] = planned(CHECKOUT / "docs/examples/directories.xml").points
    layouts = {each.arm: " -u " in each.command for each in point.configurations}
    assert layouts == {"own": True, "shared": False}


def test_jube_alone_gives_a_table(tmp_path):
    (recipe := tmp_path / "metadata.xml").write_text(METADATA)
    jube(tmp_path, "run", recipe)
    titles, cells = (line.split(",") for line in jube(tmp_path, "result", "-a", "out").split()[-2:])
    row = dict(zip(titles, cells, strict=True))
    assert row["read_per_s"] == ""
    assert all(float(row[f"{name}_per_s"]) > 100 for name in ("create", "stat", "remove"))


def jube(folder, *arguments):
    path = {"JUBE_INCLUDE_PATH": f"{CHECKOUT / 'sites/local'}:{CHECKOUT / 'recipes'}"}
    return subprocess.check_output(
        ["jube", *arguments], cwd=folder, env=os.environ | path, text=True
    )
