"""What `iorig status` says about a run's jobs."""

import os
import shlex
import sys

from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.remote.gateway import Gateway
from iorig.running.ownership import live_owner
from iorig.schedulers.slurm.commands import Job
from iorig.schedulers.slurm.endings import explanations
from iorig.schedulers.slurm.submission import Submission


def outlook(run: RunDirectory) -> list[str]:
    """Brings the run up to date; then a line per live job, and per job that left work undone."""
    known = _known_jobs(run)
    submission = Submission.latest(run)
    if not submission:
        return []
    live = [str(job) for job in known or [] if job.live]
    if all(each.finished or each.point.skipped for each in run.rounds()):
        return live
    # Slurm was asked for this user's jobs, which says nothing of a colleague's.
    if not run.manifest().site.prefix and submission.folder.stat().st_uid != os.getuid():
        known = None
    lines = [*live, *explanations(submission, known)]
    if not live and not live_owner(run.path):
        resume = shlex.join(["iorig", "resume", str(run.path)])
        lines.append(f"No job is known to be at work on it. `{resume}` finishes the rest.")
    return lines


def _known_jobs(run: RunDirectory) -> list[Job] | None:
    """None where Slurm cannot be asked."""
    gateway = Gateway.to_earlier_jobs(run)
    try:
        return gateway.look() if gateway else None
    except InputError as error:
        print(f"warning: {run.path} may be out of date: {error}", file=sys.stderr)
        return None
