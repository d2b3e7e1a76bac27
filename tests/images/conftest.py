"""Real Apptainer, and one builtin image for all of these tests."""

import os
import subprocess
from pathlib import Path

import pytest
from support import iorig

from iorig.system.apptainer.build import is_confined_root
from iorig.tools.testbed.apptainer import conda_apptainer

TESTBED_BASE = "iorig-debian:bookworm"


def pytest_collection_modifyitems(items):
    # Whichever test comes first also builds the image.
    for item in items:
        if "image" in item.fixturenames and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(1800))


@pytest.fixture(scope="package", autouse=True)
def _apptainer_on_the_path(conda):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{conda_apptainer().parent}")
        patch.setenv("OMPI_MCA_mpi_yield_when_idle", "1")
        yield


@pytest.fixture(scope="package")
def image(tmp_path_factory):
    """IORIG_TEST_IMAGE names one that is already built."""
    if built := os.environ.get("IORIG_TEST_IMAGE"):
        return Path(built).resolve()
    path = tmp_path_factory.mktemp("image") / "iorig.sif"
    # Debian need not be made twice.
    ask = ["sh", "-c", f"docker image inspect {TESTBED_BASE}"]
    has_base = subprocess.run(ask, capture_output=True, check=False).returncode == 0
    base = ["--base", f"docker-daemon:{TESTBED_BASE}"] * has_base
    iorig("image", "build", "builtin", "--out", path, *base)
    return path


@pytest.fixture
def apptainer():
    """What plain Apptainer prints."""

    def run(*arguments, **variables):
        environment = os.environ | {"APPTAINER_USERNS": str(int(is_confined_root()))} | variables
        return subprocess.check_output(
            ["apptainer", "--quiet", *arguments], env=environment, text=True
        )

    return run
