import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# Hundreds of iorig processes start; none should have to compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real IOR outputs, Darshan logs and Lustre outputs."""
    if "IORIG_CORPUS" not in os.environ:
        pytest.skip("IORIG_CORPUS does not name the folder of real files")
    return Path(os.environ["IORIG_CORPUS"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    may_skip = any(item.get_closest_marker(name) for name in ("spack", "lustre"))
    if report.skipped and os.environ.get("CI") and not may_skip:
        report.outcome = "failed"
        report.longrepr = f"in CI only Spack and Lustre tests may skip: {report.longrepr}"
    return report
