"""The container cluster that a process's tests marked `cluster` share."""

import fcntl
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

import pytest
from support import iorig, iorig_json

NODES = 4
RELEASE = int(os.environ.get("IORIG_TEST_RELEASE", 12))
"""Of Debian, on the shared cluster."""


@dataclass(frozen=True)
class RunningCluster:
    name: str
    release: int = RELEASE

    def exec(self, *command, node="login", status=0):
        """What a command prints on a node."""
        where = ("--name", self.name, "--node", node)
        return iorig("testbed", "exec", *where, "--", *command, status=status, input="").stdout

    def shell(self, script, **options):
        return self.exec("bash", "-ec", script, **options)

    def up(self, *options):
        """Also repairs a cluster of which a test has stopped a part."""
        # Built from packages, unless the caller names a base, so that no registry is needed.
        base = os.environ.get("IORIG_BASE_IMAGE", "bootstrap")
        system = ("--base-image", base if self.release == RELEASE else "bootstrap")
        system += ("--release", self.release)
        # Of two pytest workers, the second finds the node image built.
        with Path(gettempdir(), f"iorig-up-{os.getppid()}-{self.release}").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return iorig_json("testbed", "up", "--name", self.name, *system, *options)

    def container(self, node):
        service, number = ("worker", node[4:]) if node.startswith("node") else (node, 1)
        return next(
            found
            for name in (service, f"apptainer-{service}")
            for found in self.leftovers(
                "container", f"service={name}", f"container-number={number}"
            )
        )

    def leftovers(self, kind, *labels):
        """The ids of this cluster's containers, volumes or networks."""
        wanted = (f"project=iorig-{self.name}", *labels)
        filters = [f"--filter=label=com.docker.compose.{label}" for label in wanted]
        return docker(kind, "ls", "--quiet", *["--all"] * (kind == "container"), *filters).split()


def docker(*arguments):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, check=True).stdout


@contextmanager
def cluster_named(stem, release=RELEASE):
    cluster = RunningCluster(f"{stem}-{os.getpid()}", release)
    try:
        yield cluster
    finally:
        iorig("testbed", "down", "--name", cluster.name, "--discard")


@pytest.fixture(scope="session")
def _shared_cluster():
    with cluster_named("tests") as cluster:
        cluster.up("--nodes", NODES)
        yield cluster


@pytest.fixture
def testbed(_shared_cluster, monkeypatch):
    """Four idle nodes, to which `--site testbed` leads."""
    monkeypatch.setenv("IORIG_TESTBED", _shared_cluster.name)
    yield _shared_cluster
    docker("exec", _shared_cluster.container("login"), "scancel", "--user=bench")


def pytest_collection_modifyitems(items):
    # Whichever test comes first also builds the image.
    for item in items:
        if item.get_closest_marker("cluster") and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(1800))
