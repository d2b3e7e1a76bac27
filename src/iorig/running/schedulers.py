"""What a run asks of the place where its ranks start, and the simplest such place."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.manifest import Manifest, Site, Stack
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.running.allocation import describe_this_machine
from iorig.running.ownership import Claim
from iorig.running.rounds import OnLaunch, rounds_to_run, run_round
from iorig.running.stack import observe_stack
from iorig.running.worker import Worker
from iorig.schedulers.slurm.scheduler import settle, slurm_scheduler
from iorig.system.environment import site_environment


class Scheduler(Protocol):
    def catch_up(self, run: RunDirectory) -> None:
        """Refuses a run with live jobs; else brings in their work and cleans up after them."""

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run_path: Path) -> Stack:
        """Looks at the stack where the ranks will run, and refuses what cannot work."""

    def work(self, run: RunDirectory, claim: Claim, on_launch: OnLaunch) -> None:
        """Tries every unfinished round once."""


@dataclass(frozen=True)
class LocalScheduler:
    def catch_up(self, run: RunDirectory) -> None:
        settle(run)

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run_path: Path) -> Stack:
        return observe_stack(manifest, plan, needed_bytes, run_path, registry.programs())

    def work(self, run: RunDirectory, claim: Claim, on_launch: OnLaunch) -> None:
        manifest = run.manifest()
        assert manifest.stack is not None
        environment = site_environment(manifest.site)
        allocation = describe_this_machine(manifest.stack, environment, keep=manifest.settings.keep)
        worker = Worker(run, manifest, allocation, environment, registry.programs())
        with worker.started():
            for round_ in rounds_to_run(run):
                run_round(run, worker, round_, on_launch)


def scheduler_for(site: Site, *, detach: bool = False) -> Scheduler:
    if site.scheduler == "slurm":
        return slurm_scheduler(site, detach=detach)
    if detach:
        raise InputError(
            f"--detach leaves the work to Slurm jobs, and site {site.name} has no Slurm"
        )
    return LocalScheduler()
