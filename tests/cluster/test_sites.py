"""The habits of real sites, set up on the cluster's own Slurm."""

import json
import shlex
from contextlib import contextmanager

import pytest
from cluster_fixture import docker
from support import exported, iorig, wait_until

pytestmark = pytest.mark.cluster

# A limit on submissions takes an accounting database, so a plugin gives that limit's refusal.
ONE_JOB_ONLY = """
local accepted = 0
function slurm_job_submit(request, partitions, uid)
    -- slurm.jobs may lack a job that came within the last second.
    local full = os.time() - accepted <= 1
    for _, job in pairs(slurm.jobs) do
        full = full or job.job_state % 256 < 3
    end
    if full then
        slurm.log_user("QOSMaxSubmitJobPerUserLimit")
        return slurm.ERROR
    end
    if string.find(request.script, "iorig.cli.job") then accepted = os.time() end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""


def as_root(testbed, script):
    return docker("exec", testbed.container("controller"), "bash", "-ec", script)


@contextmanager
def configured(testbed, *lines):
    """With these lines in the controller's slurm.conf."""
    conf = "/etc/slurm/local.conf"

    def reconfigure(script):
        as_root(testbed, f"{script}; scontrol reconfigure")
        idle = "sinfo --noheader --Node --responding --states=idle | sort | cut -d' ' -f1 | uniq"
        wait_until(lambda: len(as_root(testbed, idle).split()) == 4)

    reconfigure(f"cp {conf} {conf}.kept; printf '%s\\n' {shlex.join(lines)} >>{conf}")
    try:
        yield
    finally:
        as_root(testbed, "scancel --user=bench")
        reconfigure(f"mv {conf}.kept {conf}")


class Login:
    """Runs the study on the login node, in a folder of its own."""

    def __init__(self, testbed, study):
        self.testbed, self.study = testbed, study
        self.folder = testbed.shell("mktemp -d ~/site.XXXX").strip()

    def define(self, **options):
        self.study.define(**options)
        self.write("study.xml", self.study.recipe.read_text())
        places = "--site=slurm --scratch=/scratch --out=run"
        return f"iorig run study.xml {places} --rounds={self.study.rounds} --no-report"

    def write(self, name, text):
        self.shell(f"install -D -m 755 /dev/stdin {name} <<<{shlex.quote(text)}")

    def shell(self, script, **options):
        return self.testbed.shell(f"exec 2>&1; cd {self.folder}; {script}", **options)


@pytest.fixture
def login(testbed, study):
    login = Login(testbed, study)
    yield login
    testbed.shell(f"rm -rf {login.folder}")


def test_the_prologue_has_exported_functions_and_those_that_zsh_keeps(login):
    run = login.define(rounds=1, before='[ "$LOADED $ACTIVE" = "ior current" ] || exit 9')
    login.write("spack/share/spack/setup-env.sh", "spack() { export ACTIVE=$3; }")
    shell = "module() { export LOADED=$2; }; export -f module; export SPACK_ROOT=$PWD/spack"
    prologue = "'--set=prologue=module load ior; spack env activate current'"
    assert "2 done" in login.shell(f"{shell}; {run} {prologue}")


def test_a_hidden_partition_named_by_a_variable_where_nodes_are_private(testbed, login):
    run = login.define(rounds=1, before='[ "$SLURM_JOB_PARTITION" = hidden ] || exit 9')
    partitions = (
        "PartitionName=hidden Nodes=ALL Hidden=YES",
        "PartitionName=empty Default=YES",
    )
    with configured(testbed, *partitions, "PrivateData=nodes"):
        assert "Slurm would refuse" in login.shell(run, status=2)
        login.shell(f"SBATCH_PARTITION=hidden {run} --detach; iorig status run --wait")
        assert "4 done" in login.shell("iorig resume run --rounds=2 --no-report")


def test_a_hidden_partition_is_one_that_a_site_can_name(testbed, login):
    run = login.define(rounds=1, nodes=1)
    as_root(testbed, "scontrol create PartitionName=hidden Nodes=node1 Hidden=YES")
    try:
        assert "2 done" in login.shell(f"{run} --set=partition=hidden")
        assert "partition hidden: 1 nodes" in login.shell("iorig site init s --partition hidden")
    finally:
        as_root(testbed, "scontrol delete PartitionName=hidden")


@pytest.mark.parametrize(
    "submission",
    [
        "OMPI_MCA_io=ompio {run} --set=submit_arguments=--export={none}",
        "sbatch --wait --nodes=2 --export={none} --output=log "
        '--wrap="HOME=$HOME PATH=$PATH OMPI_MCA_io=ompio {run}" || :; cat log',
    ],
    ids=["iorig's job", "the user's job"],
)
def test_ranks_start_and_get_their_hints_under_export_none(testbed, login, submission):
    run = login.define(rounds=1, before='[ "$OMPI_MCA_io" = ompio ] || exit 9')
    # For NONE, Slurm 24.11 reads the login environment in a namespace, which a container may not
    # make. NIL is NONE without that step.
    none = "NONE" if testbed.release == 12 else "NIL"
    assert "2 done" in login.shell(submission.format(run=run, none=none))


def test_an_empty_mpi_is_slurms_default_and_the_copy_goes_where_the_site_says(
    testbed, study, monkeypatch
):
    monkeypatch.setenv("OMPI_MCA_io", "ompio")
    check = 'case $PWD:$OMPI_MCA_io in "$HOME/a work/runs/"*:ompio) ;; *) exit 9;; esac'
    study.define(rounds=1, before=check)
    study.finish("--set=mpi=", "--set=iorig_home=$$HOME/a work")
    assert {row["tasks"] for row in exported(study.run)} == {"2"}
    assert "--mpi" not in next(study.run.glob("launches/*/*/command")).read_text()
    testbed.shell("rmdir ~/'a work/runs' ~/'a work'")


def test_a_queue_that_takes_one_job(testbed, login):
    run = login.define(rounds=1, nodes="1,2")
    as_root(testbed, f"echo {shlex.quote(ONE_JOB_ONLY)} >/etc/slurm/job_submit.lua")
    with configured(testbed, "JobSubmitPlugins=lua"):
        assert "takes no further job" in login.shell(f"{run} --detach")
        stopped = login.shell("iorig status run --wait", status=1)
        assert "2 done" in stopped
        assert "could not submit the next job" in stopped

        other = login.shell("sbatch --parsable --hold --wrap=true").strip()
        assert "fill the queue" in login.shell("iorig resume run --detach", status=2)
        finished = login.shell(
            "iorig resume run --no-report >log 2>&1 & "
            "until grep -q 'your other jobs' log; do kill -0 $!; sleep 0.2; done; "
            f"scancel {other}; wait $!; cat log"
        )
    assert "4 done" in finished


def test_scancel_of_a_pending_job_is_told_and_the_job_is_not_queued_again(testbed, study):
    study.define(rounds=1, nodes="1,2")
    iorig(*study.command, "--detach", "--set=submit_arguments=--hold")
    wide, narrow = testbed.shell("squeue --noheader --sort=i --format=%i").split()
    testbed.shell(f"scancel {wide}; scontrol release {narrow}")
    said = iorig("status", study.run, "--wait", status=1).stdout
    assert "2 done" in said
    assert f"job {wide} on 2 node(s): cancelled" in said

    iorig("resume", study.run, "--detach")
    assert "Ended job" in iorig("cancel", study.run).stdout
    assert testbed.shell("squeue --noheader") == ""

    iorig("resume", study.run, "--set=submit_arguments=", "--no-report")
    assert [len(each["nodes"]) for each in study.allocations()] == [1, 2]


def test_a_waiting_run_reads_no_outcome_and_seldom_asks_slurm(login):
    run = login.define(rounds=3, nodes=1)
    # Python reports every file that it opens, folder that it lists and program that it starts.
    login.write(
        "watched",
        "import json, os, sys\nfrom iorig.cli import main\nlog = open('events', 'w', buffering=1)\n"
        "kinds = ('open', 'os.scandir', 'os.listdir', 'subprocess.Popen')\n"
        "sys.addaudithook(lambda kind, about: kind in kinds and "
        "print(json.dumps(str(about[0])), file=log))\nmain()",
    )
    login.shell(run.replace("iorig", "/opt/iorig/.venv/bin/python watched", 1))
    events = [json.loads(line) for line in login.shell("cat events").splitlines()]
    readings = [index for index, each in enumerate(events) if each.endswith("progress.jsonl")]
    waiting = events[readings[0] : readings[-1]]
    assert {each.rpartition("/")[2] for each in waiting if "/run/" in each} == {"progress.jsonl"}
    assert 0 < waiting.count("squeue") < len(readings)
