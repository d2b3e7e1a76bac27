"""`acceptance` on real ranks and real files, at the least size."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from html_pages import ParsedPage
from imitations import install
from support import CHECKOUT, exported, iorig, iorig_json

TINY = ["--set=maxBytesPerTask=1m", "--set=maxFilesPerTask=20"]
OPERATIONS = {
    "stream": ["write", "read"],
    "shared": ["write", "read"],
    "random": ["write", "read"],
    "files": ["create", "stat", "remove"],
    "small-files": ["create", "stat", "read", "remove"],
}
EVERY_RATE = [(workload, each) for workload, own in OPERATIONS.items() for each in own]


def targets(folder, *rows):
    (folder / "targets.csv").write_text("\n".join(["workload,operation,at_least,nodes", *rows]))
    return f"--targets={folder / 'targets.csv'}"


def run(folder, *more, **options):
    places = ["--out", folder / "run", "--scratch", folder / "scratch"]
    return iorig_json("run", "acceptance", *places, *TINY, *more, **options)


def states(report):
    return {each["name"]: each["state"] for each in report["answer"]["rules"]}


@pytest.mark.parametrize("release", [None, 3, 4])
def test_every_workload_gives_its_rates(tmp_path, monkeypatch, release):
    for name in ("ior", "mdtest") if release else ():
        (tmp_path / name).mkdir()
        install(name, release, tmp_path / name, monkeypatch)
    report = run(tmp_path, "--rounds=1")

    rates = report["answer"]["rates"]
    assert [(each["workload"], each["operation"]) for each in rates] == EVERY_RATE
    assert [each["unit"] for each in rates] == ["MiB/s"] * 4 + ["IOPS"] * 2 + ["ops/s"] * 7
    assert all(each["value"] == each["best"] > 0 for each in rates)
    engines = {row["engine"] for row in exported(tmp_path / "run")}
    assert engines == ({"ior", "mdtest"} if release else {"builtin"})
    assert states(report) == {
        "synced": "met",
        "another node": "does not apply",
        "cold reads": "not met",
        "data size": "not met",
        "wear-out": "met",
        "duration": "not met",
        "one node and many": "not met",
        "every round": "met",
    }
    text = ParsedPage(tmp_path / "run/report.html").text
    assert ("iorig-mdbench, not mdtest" in text) == (release is None)
    assert "IO500" not in text


def test_what_a_cache_may_have_helped_fails_but_does_not_pass(tmp_path):
    rows = targets(tmp_path, "files,create,1/s", "files,stat,900 MIOPS")
    unsynced = ["--set=workload=files", "--set=fsync=0", "--set=stonewallSeconds=0"]
    report = run(tmp_path, rows, *unsynced, "--set=filesPerTask=20", status=1)

    create, stat = report["targets"]
    assert (create["verdict"], stat["verdict"], stat["rounds"]) == ("undecided", "fail", 8)
    assert create["low"] > 1
    assert "--set fsync=1" in create["reason"]
    assert states(report)["synced"] == "not met"


def test_without_targets_it_makes_ten_rounds(tmp_path):
    least = ["--set=workload=files", "--set=fsync=0", "--set=stonewallSeconds=0"]
    rates = run(tmp_path, *least, "--set=filesPerTask=20")["answer"]["rates"]
    assert [each["rounds"] for each in rates] == [10] * 3
    assert all(each["low"] <= each["value"] <= each["high"] <= each["best"] for each in rates)


def test_rounds_that_a_flag_keeps_out_do_not_count(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "recorded/acceptance.tar.gz", tmp_path)
    rows = targets(tmp_path, "stream,write,1 kB/s")
    assert iorig_json("report", tmp_path / "run", rows)["targets"][0]["rounds"] == 7

    outcome = tmp_path / "run/launches/point-0/round-3.1-arm-0/outcome.json"
    outcome.write_text(outcome.read_text().replace('"suspended": false', '"suspended": true'))
    report = iorig_json("report", tmp_path / "run", rows, status=1)
    assert [(each["verdict"], each["rounds"]) for each in report["targets"]] == [("undecided", 6)]
    assert states(report)["every round"] == "not met"


def test_the_example_targets_fit_the_full_scale():
    example = CHECKOUT / "docs/examples/targets.csv"
    said = iorig("plan", "acceptance", "--site=slurm", "--scale=full", "--targets", example).stdout
    assert "stream write on 16 nodes: at least 40 GB/s" in said


def test_bare_jube_gives_a_row_for_each_workload(tmp_path):
    shutil.copytree(CHECKOUT / "recipes", tmp_path / "recipes")
    file = tmp_path / "recipes/acceptance.xml"
    text = file.read_text()
    for size, least in {"128m": "2m", "64m": "1m", "16m": "1m", "10000": "9", "2000": "9"}.items():
        text = text.replace(size, least)
    file.write_text(text)
    site = ["--include-path", CHECKOUT / "sites/local"]
    subprocess.run(["jube", "run", file, "-e", "-o", "out", *site], cwd=tmp_path, check=True)
    table = subprocess.check_output(["jube", "result", "out", "-a"], cwd=tmp_path, text=True)

    assert [
        (row["workload"], column.partition("_")[0])
        for row in csv.DictReader(table.strip().splitlines())
        for column, value in row.items()
        if column.endswith("_s") and value and float(value) > 0
    ] == EVERY_RATE


ON_FOUR_NODES = ["acceptance", "--site=testbed", "--scale=testbed", "--set=nodes=4", *TINY]


@pytest.mark.cluster
def test_on_four_nodes_every_workload_reads_what_another_node_wrote(testbed, tmp_path):
    report = iorig_json("run", *ON_FOUR_NODES, "--rounds=1", "--out", tmp_path / "run")
    rates = report["answer"]["rates"]
    assert [(each["workload"], each["operation"]) for each in rates] == EVERY_RATE
    assert {each["nodes"] for each in rates} == {4}
    assert (states(report)["another node"], states(report)["synced"]) == ("met", "met")


@pytest.mark.cluster
def test_a_detached_job_stops_when_its_targets_are_decided(testbed, tmp_path):
    rows = targets(tmp_path, "stream,write,1 kB/s", "stream,read,900 TB/s")
    iorig(
        "run", *ON_FOUR_NODES, "--set=workload=stream", rows, "--out", tmp_path / "run", "--detach"
    )
    iorig("status", "--wait", tmp_path / "run", status=1)

    report = iorig_json("report", tmp_path / "run", status=1)
    assert [(each["verdict"], each["nodes"], each["rounds"]) for each in report["targets"]] == [
        ("pass", 4, 8),
        ("fail", 4, 8),
    ]
