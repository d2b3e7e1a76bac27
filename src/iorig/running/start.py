"""Starts or resumes a run: checks everything first, then writes, then has the rounds done."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager

import msgspec

from iorig.model.errors import InputError
from iorig.model.files import publish
from iorig.model.manifest import Settings, Stack
from iorig.model.rundir import Round, RunDirectory
from iorig.model.scheduler import CurrentJob
from iorig.planning.estimate import peak_bytes, plan_warnings
from iorig.planning.experiment import Experiment
from iorig.running.availability import describe, runnable_part, without_unavailable
from iorig.running.cleanup import Nodes, sweep
from iorig.running.dispatch import check_allocation, dispatch
from iorig.running.host import Host
from iorig.running.journal import OnLaunch
from iorig.running.ownership import OWNERS_FOLDER, own
from iorig.running.resume import refuse_other_experiment, refuse_other_stack
from iorig.running.rounds import Backlog, launches_in
from iorig.system.environment import site_environment
from iorig.system.warning import warn

Progress = Callable[[int], AbstractContextManager[OnLaunch]]
"""Given the number of launches that are due, follows them."""


def stored_settings(run: RunDirectory) -> Settings | None:
    """The settings of the run to resume, or None where a new one can start."""
    if run.exists():
        manifest = run.manifest()
        if manifest.imported_from:
            raise InputError(f"{run.path} holds imported results. Give another --out.")
        return manifest.settings
    # A run that was killed while it laid out its directory has made this folder first.
    begun_by_us = (run.path / OWNERS_FOLDER).is_dir() and not (run.path / "launches").exists()
    if run.path.exists() and not begun_by_us and (run.path.is_file() or any(run.path.iterdir())):
        raise InputError(f"{run.path} is neither empty nor a run directory. Give another --out.")
    return None


def start_or_resume(
    run: RunDirectory,
    experiment: Experiment,
    host: Host,
    earlier_host: Callable[[RunDirectory], Host],
    progress: Progress,
    *,
    detach: bool = False,
) -> bool:
    """Tries every round that is due once. Returns whether there was any."""
    check_allocation(host, experiment.manifest.site, detach=detach)
    if all(point.skipped for point in experiment.plan.points):
        reasons = plan_warnings(experiment.plan, experiment.manifest.site)
        raise InputError(f"nothing is left to run: {'; '.join(reasons)}")
    # A new run that is refused leaves no directory behind.
    stack = None if run.exists() else _observe(run, experiment, host, finished=[])
    if stack:
        experiment = runnable_part(experiment, stack, host.context.programs)
    with own(run.path) as lock:
        if stack and not run.exists():
            _store(run, experiment, stack)
        else:
            _take_over(run, earlier_host(run), host.allocation)
            _resume(run, experiment, host)
        backlog = Backlog(run, host.context.source_for(run))
        if launches := launches_in(backlog.due()):
            with progress(launches) as on_launch:
                dispatch(host, backlog, on_launch, lambda job: lock.set_jobs([job]), detach=detach)
        return launches > 0


def _take_over(run: RunDirectory, host: Host, here: CurrentJob | None) -> None:
    """Refuses a run that still has jobs; else brings in what they did and cleans up after them."""
    if live := [job.id for job in host.jobs(run) or [] if job.live]:
        raise InputError(
            f"{run.path} is in use by job {', '.join(live)}. Wait for it with `iorig status "
            "--wait`, or end it with `iorig cancel`."
        )
    left = [each for each in run.allocations().values() if os.path.lexists(each.data_root)]
    if left and here and here.id:
        environment = here.environment(site_environment(run.manifest().site))
        sweep(left, Nodes.all_of(len(here.nodes()), run.plan(), environment))
    host.clean_up(run)


def _resume(run: RunDirectory, experiment: Experiment, host: Host) -> None:
    stored = run.manifest()
    begun = [each for each in run.rounds() if each.attempts]
    measured = any(
        launch.outcome and launch.outcome.state == "done"
        for each in begun
        for attempt in each.attempts
        for launch in attempt.launches
    )
    if begun and stored.stack and stored.left_out:
        experiment = without_unavailable(experiment, stored.stack, host.context.programs)
    if begun:
        refuse_other_experiment(run, experiment, measured=measured)
    stack = _observe(run, experiment, host, [each for each in begun if each.finished])
    if measured and stored.stack:
        refuse_other_stack(run, stored.stack, stack)
    experiment = runnable_part(experiment, stack, host.context.programs)
    settings, was = experiment.manifest.settings, stored.settings
    rounds = settings.rounds
    # A lower fixed count still finishes the rounds that were begun under the old one.
    if not (settings.until_decided or was.until_decided):
        rounds = max([rounds, *(min(each.number, was.rounds) for each in begun)])
    manifest = msgspec.structs.replace(
        experiment.manifest,
        created=stored.created,
        settings=msgspec.structs.replace(settings, rounds=rounds),
    )
    _store(run, Experiment(manifest, experiment.plan, experiment.inputs), stack)


def _observe(run: RunDirectory, experiment: Experiment, host: Host, finished: list[Round]) -> Stack:
    settings = experiment.manifest.settings
    done = {(each.point_index, each.number) for each in finished}
    launches = [
        configuration
        for index, point in enumerate(experiment.plan.points)
        for number in range(1, settings.rounds + 1)
        if not point.skipped and (index, number) not in done
        for configuration in point.configurations
    ]
    needed = peak_bytes(launches, keep=settings.keep)
    return host.observe(experiment.manifest, experiment.plan, needed, run.path)


def _store(run: RunDirectory, experiment: Experiment, stack: Stack) -> None:
    if stack.engine and stack.engine.passed_over:
        warn(stack.engine.passed_over)
    if left_out := experiment.manifest.left_out:
        warn("\n".join(["these arms are left out:", *describe(left_out)]))
    for name, content in experiment.inputs.items():
        (run.inputs / name).parent.mkdir(parents=True, exist_ok=True)
        publish(run.inputs / name, content, durable=True)
    run.save(msgspec.structs.replace(experiment.manifest, stack=stack), experiment.plan)
