"""Runs in the image on two nodes of the testbed."""

import hashlib
import json
import re
import subprocess

import pytest
from cluster_fixture import cluster_named, docker
from support import CHECKOUT, exported, iorig

pytestmark = pytest.mark.cluster

TWO_NODES = ("--set=nodes=2", "--set=taskspernode=2", "--set=transferSize=128k")
SMALL = ("--set=bytesPerTask=256k", "--set=repetitions=1", "--rounds=1", "--no-report")


@pytest.fixture(scope="module")
def cluster():
    with cluster_named("images") as running:
        running.up("--nodes", 2, "--apptainer")
        yield running


@pytest.fixture
def run(cluster, image, tmp_path, monkeypatch):
    monkeypatch.setenv("IORIG_TESTBED", cluster.name)
    where = ("--site=testbed", "--scale=testbed", "--image", image, "--out", tmp_path / "run")
    return lambda *options, **more: iorig(
        "run", "pdi-overhead", *where, *TWO_NODES, *SMALL, *options, **more
    )


@pytest.fixture(scope="module")
def image_there(cluster, image):
    docker("cp", str(image), f"{cluster.container('login')}:/scratch/iorig.sif")
    return "/scratch/iorig.sif"


def test_every_rank_runs_in_the_image(run, image, tmp_path):
    run()
    out = tmp_path / "run"
    rows = exported(out)
    assert {(row["arm"], row["nodes"], row["tasks"]) for row in rows} == {
        ("POSIX", "2", "4"),
        ("PDI", "2", "4"),
    }
    stack = json.loads((out / "manifest.json").read_text())["stack"]
    assert stack["image"]["sha256"] == hashlib.sha256(image.read_bytes()).hexdigest()
    for launch in out.glob("launches/*/*"):
        assert re.search(r"srun .* apptainer exec ", (launch / "command").read_text())
        # No node has this path.
        assert "/opt/view/bin/iorig-bench" in (launch / "stdout").read_text()
        assert (launch / "stderr").read_text() == ""


def test_ranks_that_each_believe_they_are_rank_0_stop_the_run(cluster, run, image_there, tmp_path):
    printed = cluster.shell(
        f"srun --mpi=pmix --nodes=2 apptainer exec --cleanenv --bind /scratch {image_there} "
        "sh -c 'iorig-bench -w -t 4k -b 4k -o /scratch/alone.$(hostname)'"
    )
    assert re.findall(r"^tasks\s*: (\d+)", printed, re.MULTILINE) == ["1", "1"]
    assert printed.count("Max Write") == 2

    deaf = "srun --nodes=$nodes --ntasks=$tasks env APPTAINER_CLEANENV=1"
    said = run(f"--set=launcher={deaf}", status=2).stderr
    assert "formed 4 MPI worlds of 1, not one of 4" in said
    assert "--cleanenv" in said
    assert not (tmp_path / "run/launches").exists()


def test_a_pmi_that_the_image_does_not_speak_is_named_with_its_cure(run, tmp_path):
    said = run("--set=mpi=pmi2", status=2).stderr
    assert "--set mpi=NAME" in said
    assert "iorig's images speak pmix" in said
    assert not (tmp_path / "run/launches").exists()


def test_the_job_script_needs_only_slurm_apptainer_and_the_image(cluster, image_there):
    printed = cluster.shell(
        f"""
        mkdir plain && cd plain
        apptainer exec {image_there} cat /opt/iorig/containers/job.sh >job.sh
        export PATH=/usr/local/bin:/usr/bin:/bin
        command -v iorig iorig-bench && exit 1
        sbatch --wait --output=log job.sh {image_there} /scratch -t 64k -b 64k || cat log
        cat results-*/PDI.txt results-*/report.html
        """
    )
    assert re.search(r"^nodes\s*: 2$", printed, re.MULTILINE), printed
    assert "<svg" in printed
    assert "PDI stand-in" in printed


def test_the_nodes_have_no_capability_or_privilege_added(cluster):
    (worker,) = json.loads(docker("inspect", cluster.container("node1")))
    settings = worker["HostConfig"]
    assert (settings["Privileged"], settings["CapAdd"]) == (False, None)
    assert [each["PathOnHost"] for each in settings["Devices"]] == ["/dev/fuse"]
    assert "Seccomp:\t2" in cluster.exec("cat", "/proc/self/status", node="node1")


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ("--device=/dev/fuse", "needs unprivileged user namespaces"),
        (
            f"--security-opt=seccomp={CHECKOUT}/slurm-testbed/apptainer-seccomp.json",
            "APPTAINER_UNSQUASH",
        ),
    ],
    ids=["without the filter", "without the device"],
)
def test_each_privilege_is_needed_and_its_lack_is_named(cluster, image_there, only, message):
    (login,) = json.loads(docker("inspect", cluster.container("login")))
    container = ["docker", "run", "--rm", "--volumes-from", login["Id"], only]
    container += ["--security-opt=apparmor=unconfined", login["Config"]["Image"]]
    command = ["iorig", "run", "pdi-overhead", "--image", image_there, "--out", "/tmp/run"]
    done = subprocess.run(
        [*container, *command, "--set=transferSize=4k"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, "Apptainer cannot start" in done.stderr) == (2, True), done.stderr
    assert message in done.stderr


def test_the_job_script_stops_when_its_tasks_do_not_meet(cluster, image_there):
    printed = cluster.shell(
        f"""
        mkdir apart && cd apart
        apptainer exec {image_there} cat /opt/iorig/containers/job.sh >job.sh
        APPTAINER_CLEANENV=1 sbatch --wait --output=log job.sh {image_there} /scratch -t 4k -b 4k ||
            cat log
        """
    )
    assert "did not form one MPI world" in printed
