"""One cluster on real Lustre, in a guest booted from the image that IORIG_GUEST_IMAGE names."""

import os

import pytest
from cluster_fixture import LUSTRE_OSTS, cluster_named

from iorig.tools.testbed import guest
from iorig.tools.testbed.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    if not (image := os.environ.get("IORIG_GUEST_IMAGE")):
        pytest.skip("IORIG_GUEST_IMAGE names no image that holds Lustre")
    with cluster_named("lustre") as cluster:
        cluster.up(
            "--nodes", 2, "--storage", "lustre", "--osts", LUSTRE_OSTS, "--guest-image", image
        )
        yield cluster
    assert not Cluster(cluster.name).state_folder.exists()


@pytest.fixture
def machine(cluster):
    return guest.running(Cluster(cluster.name).state_folder)
