"""A job takes the decision to stop by itself, on a node that has no NumPy."""

import pytest
from support import iorig, iorig_json

pytestmark = pytest.mark.cluster


def test_a_detached_job_stops_once_its_point_is_decided(testbed, tmp_path):
    run = tmp_path / "run"
    commands = ["--metric", r"took (\d+)", "echo took 1", "echo took 2"]
    iorig("versus", "--site=testbed", "--out", run, "--detach", *commands)
    status = iorig_json("status", run, "--wait")
    assert status == {"planned": 16, "done": 16, "failed": 0, "skipped": 0, "pending": 0}
    assert len(list(run.glob("allocations/*.json"))) == 1
    assert [each["verdict"] for each in iorig_json("report", run)["verdicts"]] == ["slower"]
