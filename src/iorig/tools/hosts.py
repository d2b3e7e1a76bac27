"""Puts together what runs a plan: its scheduler, its source of rounds, and the host."""

import sys
from contextlib import nullcontext

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import Experiment
from iorig.remote.copies import RemoteCopy
from iorig.remote.host import RemoteHost, fetch
from iorig.running.context import Context
from iorig.running.host import Host, ThisHost
from iorig.running.start import Progress, start_or_resume
from iorig.system.warning import warn
from iorig.tools.rounds import source_for


def context_for(scheduler: str) -> Context:
    return Context(
        scheduler=registry.scheduler(scheduler),
        programs=registry.programs(),
        source_for=source_for,
        job_command=[sys.executable, "-m", "iorig.cli.job"],
    )


def host_for(site: Site) -> Host:
    """Where a run on this site is started."""
    context = context_for(site.scheduler)
    if context.scheduler.has_queue and (prefix := site.words_of("prefix")):
        return RemoteHost(context, site, prefix)
    return ThisHost(context, context.scheduler.allocation())


def host_of(run: RunDirectory) -> Host:
    """Where the last `run` sent the jobs, whatever site is asked for now."""
    site = run.manifest().site
    if copy := RemoteCopy.of(run):
        return RemoteHost(context_for(site.scheduler), site, copy.prefix)
    is_here = not site.prefix and site.scheduler in registry.schedulers()
    return ThisHost(context_for(site.scheduler if is_here else "local"))


def run_experiment(
    run: RunDirectory,
    experiment: Experiment,
    progress: Progress = lambda _: nullcontext(lambda _: None),
    *,
    detach: bool = False,
) -> bool:
    """Starts or resumes it. Returns whether there was anything to do."""
    host = host_for(experiment.manifest.site)
    return start_or_resume(run, experiment, host, host_of, progress, detach=detach)


def bring_home(run: RunDirectory) -> None:
    """Updates a run whose jobs work on a copy."""
    if copy := RemoteCopy.of(run):
        try:
            fetch(copy)
        except InputError as error:
            warn(f"{run.path} may be out of date: {error}")
