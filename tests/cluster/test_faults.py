"""Each fault strikes while ranks are running in the second of three rounds."""

import json

import pytest
from cluster_fixture import docker
from support import exported, iorig

pytestmark = pytest.mark.cluster

HOLD = "case $PWD in */round-2.1-*) touch held; until [ -e ~/go ]; do sleep 0.2; done;; esac"


@pytest.fixture
def held(study, testbed):
    """The job in the middle of its second round. Afterwards, all that must hold after any fault."""
    testbed.shell("rm -f ~/go")
    study.define(rounds=3, before=HOLD)
    study.start()
    study.wait_for_file("held")
    first_round = study.outcomes("round-1.*")
    assert len(first_round) == 2
    yield study.allocations()[0]

    assert study.status() == {"planned": 6, "done": 6, "failed": 0, "skipped": 0, "pending": 0}
    assert study.outcomes("round-1.*") == first_round
    study.assert_every_round_counts_once()
    assert testbed.shell("squeue --noheader; find /scratch ~/.iorig/runs -mindepth 1") == ""


def test_scancel(study, testbed, held):
    assert f"in use by process {study.process.pid}" in iorig(*study.command, status=2).stderr
    testbed.exec("scancel", held["job"])
    status, output = study.end()
    assert status == 1
    assert f"job {held['job']} on 2 node(s): cancelled" in output
    assert study.status() == {"planned": 6, "done": 2, "failed": 0, "skipped": 0, "pending": 4}
    # By now the cluster's copy is gone, and Slurm is not asked.
    assert f"job {held['job']} on 2 node(s): cancelled" in iorig("status", study.run).stdout
    iorig("resume", study.run, "--no-report")


def test_cancel_ends_a_waiting_run_and_its_job(study, testbed, held):
    said = iorig("cancel", study.run).stdout
    assert f"job {held['job']} and process {study.process.pid}" in said
    assert testbed.shell("squeue --noheader; ls /scratch") == ""
    assert study.end()[0] == 130
    iorig("run", study.run, "--out", study.run, "--no-report")


def test_a_launch_that_was_suspended_is_flagged(study, testbed, held):
    as_root = ("exec", testbed.container("login"), "scontrol")
    docker(*as_root, "suspend", held["job"])
    docker(*as_root, "resume", held["job"])
    testbed.shell("touch ~/go")
    assert study.end()[0] == 0
    (paused,) = (name for name, text in study.outcomes().items() if json.loads(text)["suspended"])
    assert paused.startswith("round-2.1-")
    assert [row["round"] for row in exported(study.run) if "suspended" in row["flags"]] == ["2"]


def test_time_limit_in_the_middle_of_a_round(study, testbed, held):
    # Limits are whole minutes, but an end time is not. Slurm enforces both alike.
    testbed.exec("scontrol", "update", f"JobId={held['job']}", "EndTime=now+1")
    assert study.end()[0] == 0
    assert "JobState=TIMEOUT" in testbed.exec("scontrol", "show", "job", held["job"])
    assert len({each["job"] for each in study.allocations()}) == 2


def test_requeue(study, testbed, held):
    testbed.exec("scontrol", "requeue", held["job"])
    assert study.end()[0] == 0
    assert [each["job"] for each in study.allocations()] == [held["job"]] * 2


def test_controller_restarted(study, testbed, held):
    docker("stop", testbed.container("controller"))
    testbed.up()
    testbed.shell("touch ~/go")
    assert study.end()[0] == 0
    assert len(study.allocations()) == 1


@pytest.mark.parametrize("place", [0, 1], ids=["with the job's script", "with ranks only"])
def test_worker_killed(study, testbed, held, place):
    # With the spare nodes out of service, Slurm cannot move the job to them.
    spare = f"NodeName={','.join(sorted({f'node{n}' for n in range(1, 5)} - set(held['nodes'])))}"
    as_root = ("exec", testbed.container("login"), "scontrol", "update", spare)
    docker(*as_root, "State=DRAIN", "Reason=test")
    try:
        docker("kill", testbed.container(held["nodes"][place]))
        status, _ = study.end()
        after = study.status()
    finally:
        docker(*as_root, "State=RESUME")
        testbed.up()
    assert status == 1
    assert (after["done"], after["failed"] + after["pending"]) == (2, 4)
    study.finish()
