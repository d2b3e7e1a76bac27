import re
import subprocess
from dataclasses import dataclass, field

import pytest
from msgspec.structs import replace
from simulated_runs import Arm, Simulation, report_page
from support import exported, iorig, iorig_json

from iorig import registry
from iorig.analysis.findings import analyse
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.system.units import GIB, MIB
from iorig.tools.runs import read_results

RECIPE = "balanced-placement"
SMALL = ["--set=bytesPerTask=128k", "--set=transferSize=64k", "--rounds=1"]


@pytest.fixture
def with_adios2():
    if "ADIOS2" not in subprocess.check_output(["iorig-bench", "-h"], text=True):
        pytest.skip("iorig-bench was built without ADIOS2; run make adios2")


def balance_by_arm(report):
    return {
        (each["point"]["interface"], each["arm"]): sorted(each["files_per_target"].values())
        for each in report["answer"]["balance"]
    }


def test_four_arms_run_over_both_interfaces(tmp_path, with_adios2):
    run = tmp_path / "run"
    settings = ["--set=taskspernode=3", "--set=readBack=1", "--set=repetitions=2"]
    report = iorig_json("run", RECIPE, *SMALL, *settings, "--out", run)
    crowded, spread = [0, 0, 0, 3], [0, 1, 1, 1]
    assert balance_by_arm(report) == {
        **{(api, "default"): crowded for api in ("POSIX", "MPIIO")},
        **{(api, "BPIO"): spread for api in ("POSIX", "MPIIO")},
        **{(api, "ADIOS2"): crowded for api in ("POSIX", "MPIIO")},
        **{(api, "ADIOS2+BPIO"): spread for api in ("POSIX", "MPIIO")},
    }
    assert len(report["answer"]["improvements"]) == 2 * 2 * 2
    assert {(row["arm"], row["api"]) for row in exported(run) if row["interface"] == "MPIIO"} == {
        ("default", "MPIIO"),
        ("BPIO", "MPIIO"),
        ("ADIOS2", "ADIOS2"),
        ("ADIOS2+BPIO", "ADIOS2"),
    }
    page = (run / "report.html").read_text()
    assert all(text in page for text in ("Files per directory", "Max over mean", "not Lustre"))


def test_given_directories_and_a_competing_job_leave_nothing(tmp_path):
    disks = [tmp_path / "disk a", tmp_path / "disk b"]
    settings = ["arm=default,BPIO", "interface=POSIX", "competitors=2", "competitorBytes=4k"]
    settings.append(f"directories={disks[0]}:{disks[1]}")
    flags = [f"--set={each}" for each in settings]
    iorig("run", RECIPE, *SMALL, *flags, "--no-report", "--out", tmp_path / "run")
    placed = tmp_path / "run/launches/point-0/round-1.1-arm-1"
    assert (placed / "stdout").read_text().endswith("files per directory: 0=1 1=1\n")
    assert len(re.findall(r"competitor \d created [1-9]", (placed / "stderr").read_text())) == 2
    assert [list(disk.iterdir()) for disk in disks] == [[], []]


def test_a_launch_that_could_not_place_is_flagged(tmp_path):
    flags = ["--set=arm=default,BPIO", "--set=interface=POSIX", "--set=placement=--min-free=100%"]
    iorig("run", RECIPE, *SMALL, *flags, "--no-report", "--out", tmp_path / "run")
    # The settings reach the count too, so it leaves out the full targets that have no file.
    counted = (tmp_path / "run/launches/point-0/round-1.1-arm-0/stdout").read_text()
    assert counted.endswith("files per directory: 0=2\n")
    rows = exported(tmp_path / "run")
    assert {row["arm"] for row in rows if "unplaced" in row["flags"]} == {"BPIO"}


def test_the_ranks_follow_one_survey_and_make_none(tmp_path):
    (site := tmp_path / "site").write_text("server a targets=0-3\nfull 0,2\n")
    tracing = f"strace -ff -qq --seccomp-bpf -e trace=statfs,symlinkat -o {tmp_path}/trace"
    settings = ["arm=BPIO", "baseline=BPIO", "interface=POSIX", "repetitions=1"]
    settings += [f"placement=--site={site}", f"container={tracing}"]
    flags = [f"--set={each}" for each in settings]
    iorig("run", RECIPE, *SMALL, *flags, "--no-report", "--out", tmp_path / "run")
    calls = "".join(trace.read_text() for trace in tmp_path.glob("trace.*"))
    found = re.findall(r'(\w+)\("[^"]*/target-(\d)', calls)
    assert sorted(found) == [("symlinkat", "1"), ("symlinkat", "3")]


@pytest.mark.parametrize(
    ("settings", "subfiles"),
    [([], 8), (["nodes=3", "taskspernode=4"], 9), (["subfilesPerNode=1"], 4)],
)
def test_aggregation_leaves_a_subfile_for_each_of_the_testbeds_osts(settings, subfiles):
    chosen = ["arm=default,ADIOS2", "interface=MPIIO", *settings]
    request = ExperimentSpec(RECIPE, "slurm", chosen, {"scale": "testbed"})
    _, adios2 = plan_experiment(request, registry.programs()).plan.configurations()
    assert f"--adios2.aggregators={subfiles} " in adios2.command


@pytest.mark.cluster
def test_ranks_on_two_nodes_agree_under_slurm(testbed, tmp_path):
    place = ["--site=testbed", "--scale=testbed", "--set=nodes=2", "--out", tmp_path / "run"]
    iorig("run", RECIPE, *SMALL, "--set=arm=default,BPIO,ADIOS2+BPIO", *place, "--no-report")
    balance = balance_by_arm(iorig_json("report", tmp_path / "run"))
    assert balance["POSIX", "BPIO"] == balance["MPIIO", "BPIO"] == [1, 1, 1, 1]
    assert balance["POSIX", "ADIOS2+BPIO"] == balance["MPIIO", "ADIOS2+BPIO"] == [1, 1, 1, 1]


def test_the_full_scale_is_as_published():
    request = ExperimentSpec(
        RECIPE, "slurm", ["arm=default,BPIO", "interface=POSIX"], {"scale": "full"}
    )
    found = list(plan_experiment(request, registry.programs()).plan.configurations())
    assert {each.tasks for each in found} == {each.nodes for each in found}
    assert {each.nodes for each in found} == {2**power for power in range(3, 13)}
    assert {(each.block_bytes, each.transfer_bytes, each.repetitions) for each in found} == {
        (4 * GIB, MIB, 3)
    }


@dataclass
class SimulatedPlacement(Simulation):
    loads: dict = field(default_factory=dict)

    def _point(self, values):
        point = super()._point(values)
        configurations = [
            replace(each, command="iorig-placement run ior") if "BPIO" in each.arm else each
            for each in point.configurations
        ]
        return replace(point, configurations=configurations)

    def _output(self, configuration, chance):
        files = self.loads.get(configuration.arm, [1, 1, 1, 1])
        counts = " ".join(f"{index}={n}" for index, n in enumerate(files))
        return f"{super()._output(configuration, chance)}iorig-placement: files per OST: {counts}\n"


def simulated_answer(path, slowdowns, **more):
    simulation = SimulatedPlacement(
        matrix={"nodes": ["2", "4"], "interface": ["POSIX"]},
        arms={
            name: Arm("ADIOS2" if "ADIOS2" in name else "POSIX", slowdown)
            for name, slowdown in slowdowns.items()
        },
        parameters={"answer": "placement"},
        **more,
    )
    return report_page(analyse(read_results(simulation.run_into(path / "run")))).answer


def test_improvement_is_in_bandwidth_and_against_the_same_library(tmp_path):
    slowdowns = {"default": 1.5, "BPIO": 1, "ADIOS2": 2.4, "ADIOS2+BPIO": 2}
    loads = {"default": [3, 0, 1, 0], "ADIOS2": [2, 0, 2, 0]}
    answer = simulated_answer(tmp_path, slowdowns, loads=loads)
    for gain in answer.data["improvements"]:
        baseline, truth = {"BPIO": ("default", 50), "ADIOS2+BPIO": ("ADIOS2", 20)}[gain.arm]
        assert (gain.baseline, gain.verdict) == (baseline, "faster")
        assert gain.low < gain.percent < gain.high
        assert gain.percent == pytest.approx(truth, abs=3)
    default = answer.data["balance"][0]
    assert (default.max_over_mean, default.least_possible) == (3, 1)
    assert default.histogram == {0: 2, 1: 1, 3: 1}
    assert re.fullmatch(
        r"With 4 tasks, placement changes write bandwidth by \+\d\d\.\d% \(95% interval .*\) for "
        r"POSIX and .* for ADIOS2 over POSIX; max over mean files per OST is 2.00 to 3.00 without "
        r"and 1.00 with placement",
        answer.sentence,
    )


def test_an_idle_file_system_is_said_to_be_balanced_already(tmp_path):
    answer = simulated_answer(tmp_path, {"default": 1, "BPIO": 1})
    assert "equivalent with and without placement" in answer.sentence
    assert "--set competitors=2" in answer.sections[0].blocks[-1]


def test_a_gain_that_the_interval_does_not_support_is_not_claimed(tmp_path):
    answer = simulated_answer(tmp_path, {"default": 1.02, "BPIO": 1}, noise=0.3, rounds=6)
    assert "placement was not shown to change write bandwidth" in answer.sentence


def test_the_stand_in_holds_one_repetition_at_a_time_and_is_never_kept(tmp_path):
    scratch, run = tmp_path / "scratch", tmp_path / "run"
    (counting := tmp_path / "counting.sh").write_text(
        '"$@" && echo "holds $(find "$IORIG_DATA" -type f -name "*data*" | wc -l) files" >&2'
    )
    settings = ["arm=default,BPIO", "interface=POSIX", "repetitions=3"]
    flags = [f"--set={each}" for each in [*settings, f"launcher=sh {counting} mpirun -np $tasks"]]
    places = ["--keep", "--scratch", scratch, "--out", run]
    iorig("run", RECIPE, *SMALL, *flags, "--no-report", *places)
    for stderr in run.glob("launches/*/*/stderr"):
        assert re.findall(r"holds (\d+) files", stderr.read_text()) == ["2"] * 3
    assert len({(row["arm"], row["repetition"]) for row in exported(run)}) == 2 * 3
    assert [each.name for each in scratch.glob("*/*/*")] == ["competitor"] * 2
