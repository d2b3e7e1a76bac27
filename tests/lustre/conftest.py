"""One cluster on real Lustre: a running one, or a new one from a guest image."""

import os

import pytest
from cluster_fixture import RunningCluster, cluster_named

from iorig.tools.testbed import guest
from iorig.tools.testbed.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    if name := os.environ.get("IORIG_TEST_GUEST"):
        yield from _borrowed(name)
    elif image := os.environ.get("IORIG_GUEST_IMAGE"):
        with cluster_named("lustre") as cluster:
            cluster.up("--nodes", 2, "--storage", "lustre", "--osts", 4, "--guest-image", image)
            yield cluster
        assert not Cluster(cluster.name).state_folder.exists()
    else:
        pytest.skip("IORIG_GUEST_IMAGE names no image that holds Lustre")


def _borrowed(name):
    before = Cluster(name).status()
    if before.storage != "lustre" or len(before.nodes) < 2 or before.jobs:
        pytest.fail(f"IORIG_TEST_GUEST={name} is no idle cluster of two or more nodes on Lustre")
    cluster = RunningCluster(name, before.release)
    cluster.up("--ost-bandwidth", 0)
    yield cluster
    cluster.up("--ost-bandwidth", before.ost_bytes_per_s)


@pytest.fixture
def machine(cluster):
    return guest.running(Cluster(cluster.name).state_folder)


@pytest.fixture(scope="session")
def osts(cluster):
    return list(range(cluster.exec("lfs", "df", "/scratch").count("[OST:")))


@pytest.fixture
def folder(cluster):
    """An empty one, under /scratch."""
    return cluster.exec("mktemp", "-d", "/scratch/test.XXXXXX").strip()
