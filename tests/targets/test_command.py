"""`--targets` on a program that prints the rate it is told to."""

import json
import subprocess
import sys

import pytest
from html_pages import ParsedPage
from support import exported, iorig, iorig_json

RECIPE = """<jube><benchmark name="told" outpath="out">
<parameterset name="study" init_with="common/command.xml:command">
<parameter name="rate">1000,20</parameter><parameter name="point">rate</parameter>
<parameter name="arm">at$rate</parameter><parameter name="baseline">$arm</parameter>
<parameter name="command">echo moved $rate</parameter>
<parameter name="metric">moved</parameter><parameter name="better">higher</parameter>
</parameterset>
<patternset name="metrics">
<pattern name="moved" type="float" unit="MiB/s">moved $jube_pat_fp</pattern></patternset>
<include from="common/command.xml" path="step"/>
</benchmark></jube>
"""


@pytest.fixture
def targets(tmp_path):
    def write(*rows):
        file = tmp_path / "targets.csv"
        file.write_text("\n".join(["workload,operation,at_least,nodes", *rows]))
        return f"--targets={file}"

    return write


@pytest.fixture
def run(tmp_path):
    (tmp_path / "told.xml").write_text(RECIPE)
    places = ["--out", tmp_path / "run", "--scratch", tmp_path / "scratch"]
    return lambda *more, **options: iorig_json(
        "run", tmp_path / "told.xml", *places, *more, **options
    )


def verdicts(report):
    return [each["verdict"] for each in report["targets"]]


def test_a_run_stops_when_decided_and_keeps_its_targets(run, targets, tmp_path):
    # 1,000 MiB/s is 1.049 GB/s, and 0.977 GiB/s.
    report = run(targets("at1000,run,1 GB/s", "at1000,run,1 GiB/s"), status=1)
    assert verdicts(report) == ["pass", "fail"]
    assert report["targets"][0]["low"] == pytest.approx(1.048576)
    assert report["answer"]["sentence"].startswith("Of 2 targets, 1 fails and 1 passes")
    arms = [row["arm"] for row in exported(tmp_path / "run")]
    assert (arms.count("at1000"), arms.count("at20")) == (8, 4)

    (tmp_path / "targets.csv").unlink()
    for command in (["report"], ["resume"], ["status", "--wait"]):
        iorig(*command, tmp_path / "run", status=1)
    assert len(exported(tmp_path / "run")) == 12
    page = ParsedPage(tmp_path / "run/report.html")
    assert page.text.index("1 GiB/s") < page.text.index("What was run")

    other = targets("AT1000,Run,8 Gb/s")
    assert verdicts(iorig_json("report", tmp_path / "run", other)) == ["pass"]
    assert verdicts(iorig_json("report", tmp_path / "run", status=1)) == ["pass", "fail"]
    assert verdicts(iorig_json("resume", tmp_path / "run", targets("at20,run,1 MB/s"))) == ["pass"]
    iorig("status", "--wait", tmp_path / "run")


def test_too_few_rounds_decide_nothing(run, targets):
    (target,) = run(targets("at20,run,1 MB/s"), "--rounds=2", status=1)["targets"]
    assert (target["verdict"], target["rounds"], target["low"]) == ("undecided", 2, None)
    assert "at least 7 rounds" in target["reason"]


def test_a_compute_node_decides_with_the_standard_library(run, targets, tmp_path):
    run(targets("at20,run,1 MB/s"), "--rounds=1", "--no-report", status=1)
    file = tmp_path / "run/manifest.json"
    manifest = json.loads(file.read_text())
    manifest["settings"] |= {"rounds": 20, "until_decided": True}
    file.write_text(json.dumps(manifest))
    script = (
        "import sys; sys.modules.update(numpy=None, scipy=None, matplotlib=None)\n"
        "from pathlib import Path; from iorig.model.rundir import RunDirectory\n"
        "from iorig.tools.rounds import rounds_that_count\n"
        "print(sum(not each.finished for each in rounds_that_count(RunDirectory(Path('run')))))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)) > 0


@pytest.mark.parametrize(
    ("row", "options", "said"),
    [
        ("steam,write,1 GB/s", [], "Did you mean 'stream'?"),
        ("files,read,9/s", [], "Choose from: create, stat, remove"),
        ("files,create,1 GB/s", [], "measured in operations per second"),
        ("stream,write,40/s", [], "measured in bytes per second"),
        ("stream,write,1 GB/s,4", [], "--set nodes=1,4"),
        ("stream,write,1 GB/s", ["--set=nodes=1,2"], "skipped, because the site's max_nodes is 1"),
        ("stream,write,1 GB/s", ["--set=streamSize=1m,2m"], "Give streamSize a single value"),
    ],
)
def test_a_target_that_names_nothing_stops_the_run_before_it_begins(
    targets, tmp_path, row, options, said
):
    asked = ["acceptance", "--set=workload=stream,files", targets(row), *options]
    refusal = iorig("run", *asked, "--out", tmp_path / "run", status=2).stderr
    assert "line 2" in refusal
    assert said in refusal
    assert not (tmp_path / "run").exists()


def test_plan_says_what_each_target_will_judge(targets):
    rows = targets("Small files,Delete,9/s", "random,read,50 kIOPS,1", "random,write,1 GB/s")
    plan = iorig_json("plan", "acceptance", "--site=slurm", "--scale=full", rows)
    assert [(e["workload"], e["operation"], e["nodes"], e["metric"]) for e in plan["targets"]] == [
        ("small-files", "remove", 16, "ops_per_s"),
        ("random", "read", 1, "iops"),
        ("random", "write", 16, "bw_mib_s"),
    ]
