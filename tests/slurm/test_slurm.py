"""What is made of Slurm's answers, and what its jobs inherit."""

import pytest

from iorig.schedulers.slurm import SCHEDULER, commands
from iorig.schedulers.slurm.allocation import SlurmAllocation
from iorig.schedulers.slurm.script import outside_the_job


@pytest.mark.parametrize(
    ("log", "state", "told"),
    [
        ("JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05", "cancelled", "cancelled"),
        ("JOB 7 ON n1 CANCELLED AT 1767323045 DUE to SIGNAL Killed", "cancelled", "cancelled"),
        ("JOB 7 ON n1 CANCELLED AT 1767323045 DUE TO PREEMPTION", "ended", "due to preemption"),
        ("STEP 7.1 ON n1 CANCELLED AT 2026-01-02T03:04:05", "ended", "ended"),
        (None, "cancelled", "cancelled before it started"),
    ],
)
def test_the_end_of_a_job_that_slurm_has_forgotten(tmp_path, monkeypatch, log, state, told):
    monkeypatch.setattr(commands, "our_jobs", list)
    if log:
        (tmp_path / "7.log").write_text(f"slurmstepd: error: *** {log} ***\n")
    (job,) = SCHEDULER.jobs([tmp_path / "7.log"])
    assert (job.id, job.state) == ("7", state)
    assert told in job.condition


@pytest.mark.parametrize(
    ("launcher", "default", "advice"),
    [
        ("srun --mpi=pmix_v4", "", ["speak pmix_v4.", "offers (pmi2)"]),
        ("srun", "pmix", ["speak pmix.", "offers (pmi2)"]),
        ("srun", "", ["same PMI. Try", "offers (pmi2, pmix)"]),
    ],
)
def test_the_advice_on_mpi_is_never_the_setting_in_use(monkeypatch, launcher, default, advice):
    monkeypatch.setattr(commands, "mpi_types", lambda: ["none", "pmi2", "pmix"])
    monkeypatch.setattr(commands, "default_mpi_type", lambda: default)
    given = SlurmAllocation("7").advice_on_mpi(launcher)
    assert [each for each in advice if each not in given] == []
    assert SlurmAllocation("7").advice_on_mpi("mpirun -np 2") == ""


def test_a_narrower_job_inherits_nothing_of_the_size_of_the_last():
    users = {"SLURM_CONF": "/c", "SLURM_MPI_TYPE": "pmi2", "SBATCH_QOS": "debug"}
    jobs = {"SLURM_NTASKS": "64", "SLURM_JOB_ID": "7", "SLURM_MEM_PER_NODE": "1"}
    assert outside_the_job(users | jobs) == users
