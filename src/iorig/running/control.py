"""Looks at a run, waits for it or ends it, from a process other than the one that started it."""

import os
import shlex
import signal
from contextlib import suppress

from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.running.context import pause_between_queries
from iorig.running.host import CANCEL_LIMIT_S, Host
from iorig.running.ownership import live_owner
from iorig.running.rounds import History
from iorig.running.submission import Submission
from iorig.system.warning import warn


def describe_jobs(run: RunDirectory, host: Host) -> list[str]:
    """A line for each live job, and for each that left work undone."""
    try:
        jobs = host.jobs(run)
    except InputError as error:
        warn(f"{run.path} may be out of date: {error}")
        jobs = None
    lines = live = [str(job) for job in jobs or [] if job.live]
    submission = Submission.latest(host.context, run)
    if submission and host.context.source_for(run).next_rounds(History(run)):
        lines = live + submission.why_work_is_left(jobs)
        if not live and not live_owner(run.path):
            resume = shlex.join(["iorig", "resume", str(run.path)])
            lines.append(f"No job is known to be at work on it. `{resume}` finishes the rest.")
    return lines


def wait_for_owner(run: RunDirectory, host: Host) -> None:
    """Until no `iorig run` on this machine is at work on it."""
    context, started = host.context, host.context.now()
    while live_owner(run.path):
        context.sleep(pause_between_queries(context.now() - started))


def cancel(run: RunDirectory, host: Host) -> list[str]:
    """Returns what was ended, once it is gone."""
    context = host.context
    ended = [f"job {job.id}" for job in host.jobs(run) or [] if job.live]
    if owner := live_owner(run.path):
        ended.append(f"process {owner.pid}")
        with suppress(ProcessLookupError):
            os.kill(owner.pid, signal.SIGTERM)
        deadline = context.now() + CANCEL_LIMIT_S
        while live_owner(run.path):
            if context.now() > deadline:
                raise InputError(f"process {owner.pid} was asked to stop, and is still running")
            context.sleep(0.2)
    host.cancel(run)
    return ended
