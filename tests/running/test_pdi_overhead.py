"""The main study, on real ranks and real files."""

import csv
import json
import shutil
import subprocess
import tarfile
from collections import Counter

import pytest
from support import CHECKOUT, exported, iorig, iorig_json

SMALL = ["--set", "transferSize=128k", "--set", "taskspernode=2", "--set", "bytesPerTask=1m"]


def run_small(out, scratch, *more, **options):
    return iorig(
        "run", "pdi-overhead", "--out", out, "--scratch", scratch, *SMALL, *more, **options
    )


def test_a_run_ends_in_verdicts_a_report_and_rows(tmp_path):
    out, scratch = tmp_path / "run", tmp_path / "scratch"
    done = run_small(out, scratch, "--rounds", 6, "--json")

    verdicts = json.loads(done.stdout)["verdicts"]
    assert sorted((each["access"], each["arm"], each["pairs"]) for each in verdicts) == [
        ("read", "PDI", 6),
        ("write", "PDI", 6),
    ]
    assert all(each["low"] <= each["ratio"] <= each["high"] for each in verdicts)
    assert "stand-in" in (out / "report.html").read_text()
    assert iorig_json("status", out) == dict(planned=12, done=12, failed=0, skipped=0, pending=0)
    rows = exported(out)
    assert Counter((row["arm"], row["api"], row["tasks"]) for row in rows) == {
        ("POSIX", "POSIX", "2"): 36,
        ("PDI", "PDI", "2"): 36,
    }
    assert {(row["engine"], row["pdi_runtime"]) for row in rows} == {("builtin", "stand-in")}
    assert (out / "inputs/recipe/pdi-spec.yml").is_file()
    assert list(scratch.iterdir()) == []


def test_awkward_paths_reach_the_ranks_and_a_tarball_runs_again_elsewhere(tmp_path):
    awkward = tmp_path / """Zoë's "$HOME"; `x` 数据"""
    awkward.mkdir()
    spec = awkward / "my spec.yml"
    spec.write_text((CHECKOUT / "recipes/pdi-spec.yml").read_text() + "# mine\n")
    own_spec = ["--set", f"pdiConfig={spec}", "--set", "repetitions=1"]
    run_small(awkward / "run", awkward / "data", "--rounds", 1, "--keep", "--no-report", *own_spec)
    kept = [file for file in (awkward / "data").rglob("*") if file.is_file()]
    assert [file.stat().st_size for file in kept] == [2**20] * 4

    with tarfile.open(tmp_path / "run.tar", "w") as archive:
        archive.add(awkward / "run", "received")
    shutil.rmtree(awkward)
    subprocess.run(["tar", "xf", "run.tar"], cwd=tmp_path, check=True)
    iorig("report", "received", cwd=tmp_path)
    iorig("run", "received", "--out", "again", "--scratch", "scratch", "--no-report", cwd=tmp_path)

    assert (tmp_path / "again/plan.json").read_text() == (
        tmp_path / "received/plan.json"
    ).read_text()
    assert len(exported(tmp_path / "again")) == 4
    (copy,) = (tmp_path / "again/inputs/recipe/given").iterdir()
    assert copy.read_text().endswith("# mine\n")
    assert list((tmp_path / "scratch").iterdir()) == []


def test_cold_reads_come_from_the_device_and_say_how(tmp_path):
    sweeps = ["--set", "coldRead=none,evict", "--set", "directIO=0,1", "--set", "api=PDI"]
    sizes = ["--set", "bytesPerTask=16m", "--set", "repetitions=2", "--no-report"]
    run_small(tmp_path / "run", tmp_path / "scratch", "--rounds", 1, *sweeps, *sizes)
    reads = [row for row in exported(tmp_path / "run") if row["access"] == "read"]
    if reads[0]["filesystem"] == "tmpfs":
        pytest.skip("the temporary directory is in memory, where no read can be cold")
    assert len(reads) == 8
    cached = {(row["coldRead"], row["directIO"]) for row in reads if "cached" in row["flags"]}
    assert cached == {("none", "0")}


def test_bare_jube_gives_the_published_columns(tmp_path):
    shutil.copytree(CHECKOUT / "recipes", tmp_path / "recipes")
    recipe = tmp_path / "recipes/pdi-overhead.xml"
    recipe.write_text(recipe.read_text().replace("4k,128k,1m", "1m"))
    site = ["--include-path", CHECKOUT / "sites/local"]
    subprocess.run(["jube", "run", recipe, "-e", "-o", "out", *site], cwd=tmp_path, check=True)
    table = subprocess.check_output(["jube", "result", "out", "-a"], cwd=tmp_path, text=True)

    rows = list(csv.DictReader(table.strip().splitlines()))
    published = (CHECKOUT / "recipes/published/cresco-posix-vs-pdi.csv").read_text().splitlines()
    assert ",".join(rows[0]) in published
    assert sorted((row["API"], row["tasks"]) for row in rows) == [
        (api, tasks) for api in ("PDI", "POSIX") for tasks in "12"
    ]
    for row in rows:
        for prefix in ("RD", "WR"):
            mib = float(row[f"{prefix}bw[MiB]"]) * float(row[f"{prefix}total[s]"])
            assert mib == pytest.approx(32 * int(row["tasks"]), rel=0.02)
    assert not list(tmp_path.rglob("data.*"))


def test_the_documented_example_runs(tmp_path):
    example = CHECKOUT / "docs/examples/fsync-cost.xml"
    iorig("run", example, "--out", tmp_path / "run", "--rounds", 1, "--no-report")
    writes = [row for row in exported(tmp_path / "run") if row["access"] == "write"]
    assert {row["arm"] for row in writes if "unsynced" in row["flags"]} == {"buffered"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "bytesPerTask=4000t"], "the run needs 7.8 PiB at once"),
        (["--set", "nodes=2"], "nothing is left to run"),
        (["--scale", "full", "--set", "nodes=1"], "only with --engine builtin"),
        (["--engine", "ior"], "spack env activate"),
        (["--scratch", "."], "lies inside the scratch space"),
        (["--scratch", "10:30"], "holds ':'"),
        (["--scratch", "not/mounted"], "not a directory that you can write to"),
        (["--set", "prologue=echo no such module >&2; false"], "failed: no such module"),
        (["--detach"], "has no scheduler"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_run_that_cannot_work_is_refused_before_it_starts(tmp_path, arguments, message):
    assert message in run_small("run", "scratch", *arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_preload_that_only_the_native_arm_would_get_is_refused(tmp_path):
    (tmp_path / "x.sif").touch()
    arguments = ["--image=x.sif", "--out=run", "--set=prologue=export LD_PRELOAD=libm.so.6"]
    done = iorig("run", "container-overhead", *arguments, status=2, cwd=tmp_path)
    assert "differ in more than the image: LD_PRELOAD (libm.so.6)" in done.stderr
