"""The Debian releases that the nodes can run."""

import os

import pytest
from cluster_fixture import RELEASE, cluster_named
from support import exported, iorig, iorig_json

pytestmark = pytest.mark.cluster

VERSIONS = {12: ("slurm-wlm 22.05.", "Open MPI) 4.1."), 13: ("slurm-wlm 24.11.", "Open MPI) 5.0.")}


@pytest.fixture(scope="module", params=VERSIONS)
def cluster(request):
    if request.param == RELEASE:
        yield request.getfixturevalue("_shared_cluster")
        return
    with cluster_named("release", request.param) as other:
        other.up("--nodes", 2)
        yield other


def test_a_study_runs_on_two_nodes(cluster, tmp_path):
    said = cluster.shell("sinfo --version; mpirun --version")
    assert all(version in said for version in VERSIONS[cluster.release]), said

    small = ("nodes=2", "taskspernode=2", "transferSize=1m", "bytesPerTask=1m")
    options = ("--site=testbed", "--rounds=1", "--no-report", *(f"--set={each}" for each in small))
    there = os.environ | {"IORIG_TESTBED": cluster.name}
    iorig("run", "pdi-overhead", *options, "--out", tmp_path / "run", env=there)
    rows = exported(tmp_path / "run")
    assert {(row["arm"], row["nodes"], row["tasks"]) for row in rows} == {
        ("POSIX", "2", "4"),
        ("PDI", "2", "4"),
    }

    # Two ranks of a node share memory, and -C has each read what the other node wrote.
    for api in ("MPIIO -c", "HDF5", "NCMPI", "ADIOS2"):
        check = f"iorig-bench -a {api} -t 64k -b 128k -w -r -R -C -o /scratch/release"
        assert "Max Read" in cluster.shell(f"srun --nodes=2 --ntasks-per-node=2 {check}")


def test_up_keeps_the_release_and_refuses_a_base_of_another(cluster):
    containers = cluster.leftovers("container")
    status = iorig_json("testbed", "up", "--name", cluster.name)
    assert (status["release"], cluster.leftovers("container")) == (cluster.release, containers)

    (other,) = VERSIONS.keys() - {cluster.release}
    options = ("--name", cluster.name, "--base-image", status["image"], "--release", other)
    said = iorig("testbed", "up", *options, status=2).stderr
    assert f"holds debian {cluster.release}" in said
