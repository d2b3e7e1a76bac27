"""Waits for a run, or ends it, from a process other than the one that started it."""

import os
import signal
import time
from contextlib import suppress

from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.remote.gateway import Gateway
from iorig.running.ownership import live_owner
from iorig.schedulers.slurm import login
from iorig.schedulers.slurm.watching import patiently, pause_between_queries

_CANCEL_LIMIT_S = 180


def wait_for(run: RunDirectory) -> None:
    started = time.monotonic()
    while live_owner(run.path) or _has_live_jobs(run):
        time.sleep(pause_between_queries(time.monotonic() - started))


def cancel(run: RunDirectory) -> list[str]:
    """Returns what was ended, once it is gone."""
    gateway = Gateway.to_earlier_jobs(run)
    ended = [f"job {job.id}" for job in gateway.jobs() if job.live] if gateway else []
    if owner := live_owner(run.path):
        ended.append(f"process {owner.pid}")
        with suppress(ProcessLookupError):
            os.kill(owner.pid, signal.SIGTERM)
        deadline = time.monotonic() + _CANCEL_LIMIT_S
        while live_owner(run.path):
            if time.monotonic() > deadline:
                raise InputError(f"process {owner.pid} was asked to stop, and is still running")
            time.sleep(0.2)
    # That process has ended its own jobs, and may have removed the cluster's copy.
    if gateway := Gateway.to_earlier_jobs(run):
        cancel_jobs(gateway)
    return ended


def cancel_jobs(gateway: Gateway) -> None:
    """Returns once they have ended, and all that they wrote is in the run directory."""
    started = time.monotonic()
    while live := gateway.call(login.cancel_jobs, gateway.path):
        if (waited := time.monotonic() - started) > _CANCEL_LIMIT_S:
            raise InputError(f"job {', '.join(live)} was cancelled, and Slurm has yet to end it")
        time.sleep(pause_between_queries(waited))
    gateway.fetch()


def _has_live_jobs(run: RunDirectory) -> bool:
    gateway = Gateway.to_earlier_jobs(run)
    return gateway is not None and any(job.live for job in patiently(gateway, gateway.jobs))
