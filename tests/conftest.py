import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["cluster_fixture"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# Hundreds of iorig processes start; none should have to compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# NumPy starts a spinning thread for each core in every one of them, and needs none.
os.environ.update(OPENBLAS_NUM_THREADS="1")
# Tests share the cores, so a waiting rank must not spin.
os.environ.update(OMPI_MCA_mpi_yield_when_idle="1")
# They also start more ranks than there are cores. Open MPI 4 reads the first, and 5 the second.
os.environ.update(
    OMPI_MCA_rmaps_base_oversubscribe="1", PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe"
)


def pytest_configure(config):
    # An mpirun of Open MPI 4 removes this folder if it is empty, which fails one that is starting.
    host = socket.gethostname().partition(".")[0]
    shared = Path(tempfile.gettempdir(), f"ompi.{host}.{os.getuid()}")
    shared.mkdir(mode=0o700, exist_ok=True)
    config.add_cleanup(Path(tempfile.mkdtemp(dir=shared)).rmdir)

    # JUBE 2.5 takes twice as long to start with the distutils of setuptools. From 3.12 on there is
    # no other, and JUBE's Python need not be ours.
    starts = ("env", "SETUPTOOLS_USE_DISTUTILS=stdlib", "jube", "--version")
    if sys.version_info < (3, 12) and _succeeds(*starts):
        os.environ.update(SETUPTOOLS_USE_DISTUTILS="stdlib")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real IOR outputs, Darshan logs and Lustre outputs."""
    if "IORIG_CORPUS" not in os.environ:
        pytest.skip("IORIG_CORPUS does not name the folder of real files")
    return Path(os.environ["IORIG_CORPUS"])


@pytest.fixture(scope="session")
def conda():
    """For programs that Debian lacks."""
    if not any(map(shutil.which, ("micromamba", "mamba", "conda"))):
        pytest.skip("installing from conda-forge needs micromamba or conda on the PATH")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # One process runs each group, so that its tests share a cluster and each image is built once.
    # The scheduler's own tests mostly wait, so the others that need a cluster run beside them.
    for item in items:
        if item.path.parent.name == "images":
            item.add_marker(pytest.mark.xdist_group("images"))
        elif item.get_closest_marker("cluster"):
            of_the_scheduler = item.path.parent.name == "cluster"
            item.add_marker(pytest.mark.xdist_group("cluster" if of_the_scheduler else "on-nodes"))
        elif item.get_closest_marker("lustre"):
            item.add_marker(pytest.mark.xdist_group("guest"))
    clustered = [item for item in items if item.get_closest_marker("cluster")]
    has_docker = clustered and shutil.which("docker") and _succeeds("docker", "info")
    for item in clustered:
        item.add_marker(pytest.mark.skipif(not has_docker, reason="no Docker engine answers"))


def _succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    may_skip = any(item.get_closest_marker(name) for name in ("spack", "lustre"))
    # The corpus is not ours to ship, so a plain clone has none. `.ci/run` always names one.
    may_skip |= "IORIG_CORPUS does not name" in str(report.longrepr)
    if report.skipped and os.environ.get("CI") and not may_skip:
        report.outcome = "failed"
        report.longrepr = f"in CI only Spack and Lustre tests may skip: {report.longrepr}"
    return report


@pytest.fixture
def small_disk(tmp_path):
    """A 4 MiB file system, and the command prefix under which it is seen."""
    disk = tmp_path / "disk"
    disk.mkdir()
    script = f"mount -t tmpfs -o size=4m small {disk} && echo mounted && cat"
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(unshare, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        yield (
            disk,
            ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"],
        )
