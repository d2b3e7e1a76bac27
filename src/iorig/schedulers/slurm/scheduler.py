"""Runs a plan through Slurm: in jobs of our own, or in the allocation that we are in."""

import os
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.manifest import Manifest, Site, Stack
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.remote.agent import Unreachable
from iorig.remote.gateway import Gateway
from iorig.running.cleanup import sweep
from iorig.running.ownership import Claim
from iorig.running.rounds import OnLaunch, rounds_to_run
from iorig.schedulers.slurm import commands, login
from iorig.schedulers.slurm.commands import QueueFull
from iorig.schedulers.slurm.control import cancel_jobs
from iorig.schedulers.slurm.shift import NodesLost, Shift
from iorig.schedulers.slurm.submission import Submission
from iorig.schedulers.slurm.watching import Watch, tell


def settle(run: RunDirectory) -> None:
    """Refuses a run that still has jobs; else brings in what they did and cleans up after them."""
    gateway = Gateway.to_earlier_jobs(run)
    if not gateway:
        sweep(run.allocations().values())
        return
    try:
        live = [job.id for job in gateway.look() if job.live]
    except Unreachable as error:
        assert gateway.ticket is not None
        raise InputError(
            f"{error} It holds jobs or results of {run.path}. Start it; or, if it is gone for "
            f"good, delete {gateway.ticket.file}."
        ) from error
    if live:
        raise InputError(
            f"{run.path} is in use by job {', '.join(live)}. Wait for it with `iorig status "
            "--wait`, or end it with `iorig cancel`."
        )
    gateway.tidy()


class _Slurm:
    def catch_up(self, run: RunDirectory) -> None:
        settle(run)


@dataclass(frozen=True)
class SubmittingScheduler(_Slurm):
    site: Site
    detach: bool

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run_path: Path) -> Stack:
        gateway = Gateway.to_site(RunDirectory(run_path), self.site)
        gateway.call(login.check_requests, manifest, plan, gateway.path)
        if image := manifest.settings.image:
            settings = replace(manifest.settings, image=gateway.send_image(image))
            manifest = replace(manifest, settings=settings)
        return gateway.call(login.observe, manifest, plan, needed_bytes, gateway.path)

    def work(self, run: RunDirectory, claim: Claim, on_launch: OnLaunch) -> None:
        gateway = Gateway.to_site(run, self.site)
        try:
            gateway.send()
            watch = Watch(gateway, gateway.call(login.begin, gateway.path), on_launch)
            if self.detach:
                _submit_and_leave(gateway)
            elif queued := watch.submit_next():
                claim.set_jobs([queued.id])
                watch.until_done()
        except KeyboardInterrupt:
            tell("Cancelling the jobs. (To leave jobs running, start with --detach.)")
            cancel_jobs(gateway)
            gateway.tidy()
            raise


def _submit_and_leave(gateway: Gateway) -> None:
    try:
        queued = gateway.call(login.submit_all, gateway.path)
    except QueueFull as error:
        raise InputError(
            f"your other jobs fill the queue: {error}\nGive the command again once one has ended, "
            "or leave out --detach, and iorig waits for that."
        ) from error
    if queued:
        tell(f"Submitted job {', '.join(each.id for each in queued)}.")
        if len(queued) == 1 and not gateway.call(login.has_room_for_next, gateway.path):
            tell(
                "The queue takes no further job of yours, so this one may be unable to submit the "
                "next. If work is left when it ends, `iorig resume` goes on."
            )
    gateway.fetch()


@dataclass(frozen=True)
class AllocationScheduler(_Slurm):
    job: commands.Job

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run_path: Path) -> Stack:
        return login.observe(manifest, plan, needed_bytes, str(run_path))

    def work(self, run: RunDirectory, claim: Claim, on_launch: OnLaunch) -> None:
        waiting = rounds_to_run(run)
        fitting = [each for each in waiting if each.point.nodes <= self.job.nodes]
        if len(fitting) < len(waiting):
            tell(
                f"{len(waiting) - len(fitting)} round(s) need more than the {self.job.nodes} "
                f"node(s) of job {self.job.id}, and stay pending."
            )
        if not fitting:
            return
        try:
            left_over = Shift(run, Submission.begin(run).folder, self.job.id).work(
                fitting, on_launch
            )
        except NodesLost as error:
            tell(f"Stopped: {error}")
        else:
            if left_over:
                tell(f"Job {self.job.id} has no time left for {len(left_over)} round(s).")


def slurm_scheduler(site: Site, *, detach: bool) -> SubmittingScheduler | AllocationScheduler:
    job_id = "" if site.prefix else os.environ.get("SLURM_JOB_ID", "")
    if not job_id:
        return SubmittingScheduler(site, detach)
    job = commands.job(job_id)
    if not job or job.state != "RUNNING":
        raise InputError(
            f"SLURM_JOB_ID names job {job_id}, which is not running. Leave that allocation's shell."
        )
    if detach:
        raise InputError(
            f"inside an allocation (job {job_id}) iorig submits nothing, so there is nothing to "
            "--detach. Drop the option, or leave the allocation."
        )
    return AllocationScheduler(job)
