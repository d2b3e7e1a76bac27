import csv
import subprocess

import pytest
from simulated_logs import Job
from support import exported, iorig, iorig_json

from iorig import registry
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import ExperimentSpec, plan_experiment

KIB, MIB, GIB = 2**10, 2**20, 2**30


def replay(job, folder):
    recipe = folder / "replay.xml"
    iorig("replay", job.write(folder / "job.darshan"), "--out", recipe)
    return recipe


def plan(recipe, scale, *assignments, site="local"):
    request = ExperimentSpec(str(recipe), str(site), list(assignments), {"scale": scale})
    (point,) = plan_experiment(request, registry.programs()).plan.points
    assert not point.skipped
    return {configuration.arm: configuration for configuration in point.configurations}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    job = Job(496).add("MPI-IO", "/out", writes={256 * KIB: 496 * 200}, collective=True, SYNCS=496)
    return replay(job, tmp_path_factory.mktemp("large"))


def test_full_scale_is_the_original_with_alternatives_of_the_same_volume(large):
    arms = plan(large, "full")
    assert {arm.bytes_per_pass for arm in arms.values()} == {496 * 200 * 256 * KIB}
    assert {
        name: (arm.api, arm.transfer_bytes, {"-F", "-c", "-e", "-r"} & set(arm.command.split()))
        for name, arm in arms.items()
    } == {
        "original": ("MPIIO", 256 * KIB, {"-c", "-e"}),
        "larger-transfers": ("MPIIO", 5 * MIB, {"-c", "-e"}),
        "independent": ("MPIIO", 256 * KIB, {"-e"}),
        "file-per-task": ("MPIIO", 256 * KIB, {"-F", "-e"}),
        "POSIX": ("POSIX", 256 * KIB, {"-e"}),
    }


@pytest.mark.parametrize(
    ("module", "scale", "fsync_by"),
    [("POSIX", "quick", "engine"), ("MPI-IO", "testbed", "engine"), ("H5D", "full", "afterwards")],
)
def test_every_arm_syncs_alike_and_reads_cold_unless_told_not_to(tmp_path, module, scale, fsync_by):
    recipe = replay(Job(4).add(module, "/out", writes={MIB: 64}, reads={MIB: 64}), tmp_path)

    def methods(*assignments):
        return {
            ("-e" in arm.command.split(), f" evict {fsync_by} " in arm.command)
            for arm in plan(recipe, scale, *assignments).values()
        }

    assert methods() == {(True, True)}
    assert methods("fsync=0", "coldRead=none") == {(False, False)}


@pytest.mark.parametrize(
    ("scale", "limits", "nodes", "tasks"),
    [
        ("full", {}, 16, 496),
        ("full", {"max_nodes": 4, "max_tasks_per_node": 48}, 4, 192),
        ("testbed", {"max_nodes": 4, "max_tasks_per_node": ""}, 2, 4),
    ],
)
def test_tasks_are_scaled_to_the_site(large, tmp_path, scale, limits, nodes, tasks):
    settings = {"scheduler": "slurm", "launcher": "srun"} | limits
    settings |= dict.fromkeys(("scratch", "prologue", "node_launcher", "allocate"), "")
    text = "".join(f'<parameter name="{k}">{v}</parameter>' for k, v in settings.items())
    (tmp_path / "platform.xml").write_text(
        f'<jube><parameterset name="site">{text}</parameterset></jube>'
    )
    original = plan(large, scale, "arm=original", site=tmp_path)["original"]
    assert (original.nodes, original.tasks, original.transfer_bytes) == (nodes, tasks, 256 * KIB)


def test_an_override_never_leaves_arms_of_unequal_volume(large):
    arms = plan(large, "quick", "bytesPerTask=1m", "arm=original,larger-transfers,POSIX")
    assert {name: arm.bytes_per_pass for name, arm in arms.items()} == {
        "original": 2 * MIB,
        "POSIX": 2 * MIB,
    }


def test_only_an_earlier_replay_is_overwritten(large):
    log = large.with_name("job.darshan")
    before = log.read_bytes()
    assert "exists" in iorig("replay", log, "--out", log, status=2).stderr
    assert log.read_bytes() == before
    iorig("replay", log, "--out", large)


@pytest.fixture(scope="module")
def two_phases(tmp_path_factory):
    """An input that is only read and an output, from a program whose name is full of syntax."""
    folder = tmp_path_factory.mktemp("two phases")
    name = (
        "./a$tasks,b`touch${IFS}x` --> ]]> <script>&amp; $(touch x) $$ ${api} "
        "\"+str(open('x','w'))+\" {{ 1 }} %24 \x1b[2J --end-"
    )
    job = Job(8, name.encode()).add("POSIX", "/out", writes={4 * KIB: 512})
    for rank in range(8):
        job.add("POSIX", f"/in{rank}", rank, reads={64 * KIB: 4})
    return replay(job, folder), name


def test_a_replay_runs_and_its_report_sets_the_original_beside_it(two_phases):
    recipe, name = two_phases
    folder = recipe.parent
    arms = "arm=original,larger-transfers,collective,shared-file"
    iorig("run", recipe, "--out", "run", "--rounds", 1, "--set", arms, cwd=folder)

    rows = exported(folder / "run")
    assert "answerOriginal" not in rows[0]
    columns = ("point", "arm", "access", "api", "tasks", "transfer_bytes")
    assert {tuple(row[column] for column in columns) for row in rows} == {
        ("phase=1", "original", "write", "POSIX", "2", "4096"),
        ("phase=1", "larger-transfers", "write", "POSIX", "2", "262144"),
        ("phase=1", "collective", "write", "MPIIO", "2", "4096"),
        ("phase=2", "original", "read", "POSIX", "2", "65536"),
        ("phase=2", "larger-transfers", "read", "POSIX", "2", "262144"),
        ("phase=2", "shared-file", "read", "POSIX", "2", "65536"),
    }

    report = iorig_json("report", folder / "run")
    assert [(each["baseline"], each["pairs"]) for each in report["verdicts"]] == [
        ("original", 1)
    ] * 4
    assert report["answer"]["original"]["executable"] == name
    page = RunDirectory(folder / "run").report_file.read_text()
    assert "The original beside the replay" in page
    assert "$(touch x) $$ ${api}" in page and "&lt;script&gt;" in page and "\x1b" not in page
    assert not list(folder.rglob("x"))


def test_a_replay_runs_under_jube_alone(two_phases, tmp_path):
    arms = "original,larger-transfers,collective,file-per-task,shared-file,MPIIO"
    text = two_phases[0].read_text()
    assert f">{arms}<" in text
    (tmp_path / "replay.xml").write_text(text.replace(f">{arms}<", ">original<"))

    def jube(*arguments):
        done = subprocess.run(["jube", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    jube("run", "replay.xml", "-e", "--hide-animation")
    table = jube("result", "runs/jube/replay", "--analyse")
    rows = csv.DictReader(line for line in table.splitlines() if "," in line)
    sizes = {
        tuple(float(row[name] or 0) for name in ("WRxfer[KiB]", "RDxfer[KiB]")) for row in rows
    }
    assert sizes == {(4, 0), (0, 64)}
    assert not list(tmp_path.rglob("x"))
