"""`iorig run` on the cluster's Slurm, typed on the host and on the login node."""

import json
import shlex

import pytest
from cluster_fixture import docker
from support import exported, iorig, iorig_json, wait_until

pytestmark = pytest.mark.cluster

SMALL = ["--set=transferSize=1m", "--set=bytesPerTask=2m", "--set=repetitions=1"]
MATRIX = ["run", "pdi-overhead", "--site=testbed", "--scale=testbed", *SMALL]
# Slurm's shortest limit is a minute, but an end time can be any second. A job's sixth step, which
# after two checks ends its second round, brings the job's end too close for a third.
CUT_SHORT = "[ $SLURM_STEP_ID != 5 ] || scontrol update JobId=$SLURM_JOB_ID EndTime=now+2"


def jobs_shown(testbed, allocations):
    lines = testbed.exec("scontrol", "--oneliner", "show", "job").splitlines()
    jobs = [dict(word.partition("=")[::2] for word in line.split()) for line in lines]
    by_id = {job["JobId"]: job for job in jobs}
    return [by_id[each["job"]] for each in allocations]


def test_the_matrix_runs_on_one_two_and_four_nodes(testbed, study, tmp_path):
    study.run = tmp_path / "a run; it's $é"
    iorig(*MATRIX, "--set=taskspernode=1,2", "--rounds=1", "--out", study.run)

    assert study.status() == {"planned": 12, "done": 12, "failed": 0, "skipped": 0, "pending": 0}
    assert "PDI" in (study.run / "report.html").read_text()
    rows = exported(study.run)
    shapes = {(int(row["nodes"]), int(row["tasks"])) for row in rows}
    assert shapes == {(1, 1), (1, 2), (2, 2), (2, 4), (4, 4), (4, 8)}

    allocations = study.allocations()
    assert [len(each["nodes"]) for each in allocations] == [4, 2, 1]
    for row in rows:
        too_many = int(row["tasks"]) > allocations[0]["cpus_per_node"]
        assert ("oversubscribed" in row["flags"]) == too_many
    for each in allocations:
        cores = [word for part in each["binding"].split("; ") for word in part.split()[1:]]
        assert cores
        assert all(core.isdecimal() for core in cores)

    jobs = jobs_shown(testbed, allocations)
    assert {(job["OverSubscribe"], job["NtasksPerN:B:S:C"]) for job in jobs} == {("NO", "2:0:*:*")}
    # The last two would have fitted side by side.
    assert jobs[0]["EndTime"] <= jobs[1]["StartTime"] <= jobs[1]["EndTime"] <= jobs[2]["StartTime"]
    assert testbed.shell("find /scratch ~/.iorig/runs -mindepth 1") == ""


def test_a_detached_run_outlasts_its_time_limit(testbed, study):
    study.define(rounds=3, nodes=1, before=f"until [ -e ~/go ]; do sleep 0.2; done; {CUT_SHORT}")
    testbed.shell("rm -f ~/go")
    iorig(*study.command, "--detach")

    wait_until(lambda: "iorig" not in docker("top", testbed.container("login")))
    assert "in use by job" in iorig(*study.command, status=2).stderr
    assert " on 1 node(s): " in iorig("status", study.run).stdout
    testbed.shell("touch ~/go")
    iorig("status", study.run, "--wait")

    study.assert_every_round_counts_once()
    assert study.status()["done"] == 6
    assert len({each["job"] for each in study.allocations()}) == 2
    assert "Nothing new was measured" in iorig("resume", study.run, "--no-report").stderr


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [("--set=mpi=none", "srun --mpi="), ("--scratch=/var/tmp", "that all nodes mount")],
)
def test_nodes_that_cannot_work_together_stop_the_run_before_the_matrix(study, mistake, advice):
    study.define(rounds=1, nodes="1,2")
    assert advice in iorig(*study.command, mistake, status=2).stderr
    assert study.outcomes() == {}
    assert advice in iorig("status", study.run).stdout


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("nodes=6", "iorig testbed up --nodes 6"),
        ("taskspernode=5", "--set max_tasks_per_node=4"),
        ("submit_arguments=--constraint=none-such", "Invalid feature specification"),
        ("time_limit=soon", "Invalid --time"),
    ],
)
def test_a_job_that_could_never_start_is_refused_at_once(testbed, tmp_path, setting, message):
    done = iorig(*MATRIX, f"--set={setting}", "--out", tmp_path / "run", status=2)
    assert message in done.stderr
    assert not (tmp_path / "run").exists()


def test_the_slurm_site_submits_from_the_login_node(testbed):
    out = "runs/it's a $run; é"
    site = ["--site=slurm", "--scratch=/scratch", "--set=partition=testbed", "--set=time_limit=7"]
    command = ["iorig", "run", "pdi-overhead", *site, *SMALL, "--set=nodes=2", "--rounds=1"]
    testbed.exec(*command, "--set=taskspernode=1", "--out", out)
    assert json.loads(testbed.exec("iorig", "status", out, "--json"))["done"] == 2
    allocation = json.loads(testbed.shell(f"cat {shlex.quote(out)}/allocations/*.json"))
    assert jobs_shown(testbed, [allocation])[0]["TimeLimit"] == "00:07:00"


@pytest.mark.parametrize(
    "shell", ["salloc --nodes=2", "salloc --nodes=2 srun --nodes=1 --ntasks=1"]
)
def test_inside_an_allocation_nothing_is_submitted(testbed, shell):
    jobs = "squeue --noheader --states=all --format=%i | wc -l"
    run = shlex.join(["iorig", *MATRIX, "--rounds=1", "--out=inside"])
    script = f"rm -rf inside; {jobs}; {shell} {run} >inside.log 2>&1 || echo $?; {jobs}"
    before, exit_status, after = testbed.shell(script).split()

    assert int(after) == int(before) + 1
    assert exit_status == "1"
    assert "need more than the 2 node(s)" in testbed.exec("cat", "inside.log")
    status = json.loads(testbed.exec("iorig", "status", "inside", "--json"))
    assert (status["done"], status["pending"]) == (4, 2)


@pytest.mark.parametrize("site", ["testbed", "slurm"])
def test_bare_jube_submits_the_recipe_to_slurm(testbed, site):
    script = f"""
        cp -R /opt/iorig/recipes jube-{site} && cd jube-{site}
        sed -i 's/>1,2,4</>2</; s/"testbed">128k,1m/"testbed">1m/' pdi-overhead.xml
        SCRATCH=/scratch jube run pdi-overhead.xml --tag testbed --outpath out -e \
            --include-path /opt/iorig/sites/{site} >&2
        jube status out
        cat out/*/*_launch/work/stderr out/*/*_launch/work/stdout
    """
    output = testbed.shell(script)
    assert output.startswith("FINISHED")
    assert output.count("Granted job allocation") == output.count("Max Write") == 2
    assert output.count("nodes               : 2") == 2


def test_a_cluster_that_is_not_up_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("IORIG_TESTBED", "never-started")
    assert "iorig testbed up" in iorig(*MATRIX, "--out", tmp_path / "run", status=2).stderr
    assert iorig_json("testbed", "status")["running"] is False
