"""What `iorig status` says about a run's jobs."""

from contextlib import suppress

from iorig.model.rundir import RunDirectory
from iorig.slurm import commands
from iorig.slurm.away import bring_home
from iorig.slurm.commands import SlurmError
from iorig.slurm.submission import Submission, jobs_of


def outlook(run: RunDirectory) -> list[str]:
    """Brings the run up to date; then a line per live job, and per job that left work undone."""
    live = bring_home(run)
    site, submission = run.manifest().site, Submission.latest(run)
    if not submission:
        return []
    if not site.prefix and commands.is_installed():
        with suppress(SlurmError):
            live = [job for job in jobs_of(run, commands.our_jobs()) if job.live]
    unfinished = not all(each.finished or each.point.skipped for each in run.rounds())
    notes = submission.notes() if unfinished else []
    lines = [*map(str, live), *(f"job {note.job} stopped: {note.message}" for note in notes)]
    if unfinished and not live:
        lines.append("No job is known to be at work on it. The same `iorig run` finishes the rest.")
    return lines
