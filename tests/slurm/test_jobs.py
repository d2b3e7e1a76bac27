"""What a run learns of its jobs from files, and how often it asks Slurm."""

import pytest
from support import iorig, write_recipe

from iorig import registry
from iorig.model.files import write_record
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import Request, plan_experiment
from iorig.schedulers.slurm import commands, journal
from iorig.schedulers.slurm.endings import explanations
from iorig.schedulers.slurm.script import outside_the_job
from iorig.schedulers.slurm.submission import Queued, Submission
from iorig.schedulers.slurm.watching import pause_between_queries


@pytest.fixture
def submission(tmp_path):
    """Of a run that has yet to launch anything, on 4, 2 and 1 nodes."""
    recipe = write_recipe(tmp_path / "r.xml", nodes="1,2,4", tasks=4, taskspernode=4, point="nodes")
    experiment = plan_experiment(Request(str(recipe), "slurm"), registry.programs())
    run = RunDirectory(tmp_path / "run")
    run.path.mkdir()
    run.save(experiment.manifest, experiment.plan)
    return Submission.begin(run)


@pytest.mark.parametrize(
    ("log", "told"),
    [
        ("*** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 ***", "cancelled"),
        ("*** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE to SIGNAL Killed ***", "cancelled"),
        (
            "*** JOB 7 ON n1 CANCELLED AT 1767323045 DUE TO PREEMPTION ***",
            "ended due to preemption",
        ),
        ("*** STEP 7.1 ON n1 CANCELLED AT 2026-01-02T03:04:05 ***", "ended; see"),
        (None, "cancelled before it started"),
    ],
)
def test_the_end_of_a_job_that_slurm_has_forgotten(submission, log, told):
    write_record(submission.folder / "7.job.json", Queued("7", 4, "now"))
    if log:
        submission.log_of("7").write_text(f"slurmstepd: error: {log}\n")
    (line,) = explanations(submission, [])
    assert line.startswith(f"job 7 on 4 node(s): {told}")
    # Where Slurm cannot be asked, the job may be in the queue still.
    assert explanations(submission, None) == []
    assert "iorig resume" in iorig("status", submission.run.path).stdout


def test_a_job_that_slurm_refuses_does_not_hold_up_the_narrower_ones(submission, monkeypatch):
    def submit(_script, options, _environment):
        if "--nodes=4" in options:
            raise commands.SlurmError("QOSMaxNodePerJobLimit")
        return "8"

    monkeypatch.setattr(commands, "submit", submit)
    submission.submit(at_most=1)
    assert [(each.id, each.nodes) for each in submission.queued()] == [("8", 2)]


def test_a_detached_run_queues_what_the_queue_takes(submission, monkeypatch):
    room = ["9", "8"]

    def submit(*_):
        if not room:
            raise commands.QueueFull("QOSMaxSubmitJobPerUserLimit")
        return room.pop()

    monkeypatch.setattr(commands, "submit", submit)
    assert [(each.id, each.nodes) for each in submission.submit()] == [("8", 4), ("9", 2)]


def test_the_journal_is_read_on_from_where_it_was_left(tmp_path):
    line = b'{"point":0,"round":%d,"arm":0,"folder":"f","outcome":{"state":"done"}}\n'
    file = tmp_path / "progress.jsonl"
    assert journal.read(tmp_path, 0) == journal.News([], False, 0)

    file.write_bytes(line % 1 + (line % 2)[:20])
    first = journal.read(tmp_path, 0)
    assert ([each.round for each in first.launches], first.job_ended) == ([1], False)

    file.write_bytes(line % 1 + line % 2 + b'{"poi\0\xff\n' + line % 3)
    journal.add_end(tmp_path)
    second = journal.read(tmp_path, first.offset)
    assert ([each.round for each in second.launches], second.job_ended) == ([2, 3], True)
    assert second.offset == file.stat().st_size


def test_slurm_is_asked_a_dozen_times_in_the_first_minute_and_later_once_a_minute():
    times = [0.0]
    while times[-1] < 60:
        times.append(times[-1] + pause_between_queries(times[-1]))
    assert len(times) <= 13
    assert pause_between_queries(180) == pause_between_queries(86400) == 60


def test_a_narrower_job_inherits_nothing_of_the_size_of_the_last():
    users = {"SLURM_CONF": "/c", "SLURM_MPI_TYPE": "pmi2", "SBATCH_QOS": "debug"}
    jobs = {"SLURM_NTASKS": "64", "SLURM_JOB_ID": "7", "SLURM_MEM_PER_NODE": "1"}
    assert outside_the_job(users | jobs) == users
