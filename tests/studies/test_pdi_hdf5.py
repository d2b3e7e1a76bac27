"""The study `pdi-hdf5`: its answer on simulated runs, and its arms on real ranks."""

import csv
import shlex
import shutil
import subprocess
from collections import Counter

import pytest
from simulated_runs import BYTES_PER_TASK, Arm, Simulation, report_page
from support import CHECKOUT, exported, iorig, iorig_json

from iorig import registry
from iorig.analysis.findings import analyse
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.tools.runs import read_results

APIS = ("HDF5", "H5REOPEN", "PDI")
SMALL = ["--set=transferSize=64k", "--set=bytesPerTask=256k", "--set=repetitions=1", "--rounds=1"]


def simulated_answer(folder, own_us, apis=APIS, layouts=("0", "1"), **options):
    costs = {"HDF5": 0, "H5REOPEN": 200, "PDI": 200 + own_us}
    run = Simulation(
        matrix={"filePerProc": layouts, "transferSize": ["1m", "16m", "256m"]},
        arms={api: Arm(api, per_transfer_us=costs[api]) for api in apis},
        parameters={"answer": "pdi-hdf5"},
        repetitions=1,
        **options,
    ).run_into(folder / "run")
    return report_page(analyse(read_results(run))).answer


def test_the_answer_separates_reopening_from_pdis_own_cost(tmp_path):
    answer = simulated_answer(tmp_path, 30, noise=0.002)
    assert [each.layout for each in answer.data["layouts"]] == ["shared", "per-task"]
    for each in answer.data["layouts"]:
        for cost, truth in ((each.reopening_us, 200), (each.own_us, 30), (each.total_us, 230)):
            assert cost.overall.low < truth < cost.overall.high < cost.overall.low + 10
        # A simulated read takes 0.1 s, and under H5REOPEN its reopening too.
        total, own = each.break_even.bytes, each.own_break_even.bytes
        assert total.low < BYTES_PER_TASK * 230 / (0.05 * 100_110) < total.high
        assert own.low < BYTES_PER_TASK * (30 - 0.05 * 200) / (0.05 * 100_110) < own.high
    assert answer.sentence.startswith("On a shared file and against HDF5, PDI adds 2")
    assert "per transfer: reopening adds " in answer.sentence
    assert "; with a file per task and against HDF5, PDI adds 2" in answer.sentence
    assert "per-task: break-even size" in [each.label for each in answer.key_figures]


def test_a_stand_in_is_named_and_no_cost_is_made_up_for_it(tmp_path):
    answer = simulated_answer(tmp_path, 0, layouts=["0"], pdi_runtime="stand-in")
    assert answer.sentence.startswith("On a shared file and against HDF5, the PDI stand-in adds")
    assert "stand-in itself shows no overhead above the noise (at most" in answer.sentence
    assert answer.key_figures[1].label == "shared: PDI stand-in itself, per transfer"


def test_without_the_third_arm_only_the_total_is_given(tmp_path):
    answer = simulated_answer(tmp_path, 30, apis=("HDF5", "PDI"), layouts=["1"])
    (layout,) = answer.data["layouts"]
    assert (layout.own_us.overall, layout.own_break_even) == (None, None)
    assert answer.sentence.endswith("µs per transfer")


@pytest.mark.parametrize("scale", ["quick", "testbed", "full"])
def test_the_arms_of_a_point_differ_only_as_they_must(scale):
    request = ExperimentSpec("pdi-hdf5", "slurm", ["nodes=2"], {"scale": scale})
    points = plan_experiment(request, registry.programs()).plan.points
    for point in points:
        assert [each.api for each in point.configurations] == list(APIS)
        plain, reopening, pdi = (set(shlex.split(each.command)) for each in point.configurations)
        assert plain ^ reopening >= {"HDF5", "H5REOPEN", "-W"}
        assert {word for word in plain ^ reopening if word.startswith("-")} == {"-W"}
        assert [word[:12] for word in pdi ^ reopening if word.startswith("-")] == ["--pdi.config"]
        assert ("-c" in plain) != ("-F" in plain)
        assert {each.segments for each in point.configurations} == {1}
    arms = [point.configurations[0] for point in points]
    assert any(each.transfer_bytes == each.block_bytes for each in arms)


def test_every_arm_runs_in_both_layouts_and_leaves_files_of_one_shape(tmp_path):
    places = ["--out", tmp_path / "run", "--scratch", tmp_path / "scratch", "--keep"]
    report = iorig_json("run", "pdi-hdf5", *places, *SMALL)
    assert [each["layout"] for each in report["answer"]["layouts"]] == ["shared", "per-task"]
    assert "PDI stand-in" in report["answer"]["sentence"]
    rows = exported(tmp_path / "run")
    assert Counter(row["api"] for row in rows) == dict.fromkeys(APIS, 4)
    harmless = {"", "short", "noisy", "oversubscribed", "cached", "unsynced"}
    assert {flag for row in rows for flag in row["flags"].split(";")} <= harmless
    headers = Counter(
        subprocess.check_output(["h5dump", "-H", file], text=True).split("\n", 1)[1]
        for file in (tmp_path / "scratch").rglob("data*")
        if file.is_file()
    )
    assert sorted(headers.values()) == [3, 6]


def test_a_specification_that_moves_nothing_fails_its_launches(tmp_path):
    silent = (CHECKOUT / "recipes/pdi-hdf5.yml").read_text().replace("$access = 0", "0")
    (tmp_path / "silent.yml").write_text(silent)
    places = ["--out", tmp_path / "run", "--scratch", tmp_path / "scratch"]
    choices = ["--set=api=PDI", "--set=filePerProc=1", f"--set=pdiConfig={tmp_path}/silent.yml"]
    done = iorig("run", "pdi-hdf5", *places, *SMALL, *choices, status=1)
    assert "left no file" in done.stdout + done.stderr


def test_bare_jube_gives_a_row_for_each_arm_and_layout(tmp_path):
    shutil.copytree(CHECKOUT / "recipes", tmp_path / "recipes")
    file = tmp_path / "recipes/pdi-hdf5.xml"
    file.write_text(file.read_text().replace(">256k,2m,16m<", ">256k<").replace(">16m<", ">1m<"))
    site = ["--include-path", CHECKOUT / "sites/local"]
    subprocess.run(["jube", "run", file, "-e", "-o", "out", *site], cwd=tmp_path, check=True)
    table = subprocess.check_output(["jube", "result", "out", "-a"], cwd=tmp_path, text=True)

    rows = list(csv.DictReader(table.strip().splitlines()))
    found = sorted((row["filePerProc"], row["arm"]) for row in rows)
    assert found == [(layout, api) for layout in "01" for api in sorted(APIS)]
    assert all(float(row[f"{each}_max[MiB/s]"]) for row in rows for each in ("write", "read"))
