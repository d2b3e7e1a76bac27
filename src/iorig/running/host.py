"""The machine from which a run is started: this one, or a login node behind a command prefix."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.manifest import Manifest, Stack
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.model.scheduler import CurrentJob, Job, NotInstalled
from iorig.running.cleanup import sweep
from iorig.running.context import Context, pause_between_queries
from iorig.running.journal import OnLaunch
from iorig.running.stack import observe_stack
from iorig.running.submission import Note, Submission, job_sizes, jobs_of
from iorig.running.watching import OnSubmit, Watch, submit_and_leave
from iorig.system.quota import refuse_over_quota

CANCEL_LIMIT_S = 180


class Host(Protocol):
    """When a method returns, the run directory holds what the jobs have finished."""

    @property
    def context(self) -> Context: ...

    @property
    def allocation(self) -> CurrentJob | None:
        """The one in which the rounds are to run. Without one, jobs are submitted."""

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run: Path) -> Stack:
        """Looks at the stack that the ranks will have, and refuses what cannot work."""

    def submit(self, submission: Submission) -> None:
        """Queues its jobs, and returns."""

    def submit_and_wait(
        self, submission: Submission, on_launch: OnLaunch, on_submit: OnSubmit
    ) -> None: ...

    def jobs(self, run: RunDirectory, *, wait: bool = False) -> list[Job] | None:
        """None where there is no scheduler to ask. `wait` returns only once none is live."""

    def cancel(self, run: RunDirectory) -> None:
        """Returns once the run's jobs have ended."""

    def clean_up(self, run: RunDirectory) -> None:
        """Once no job is live: deletes what killed ones left, and any copy of the run."""


@dataclass(frozen=True)
class ThisHost:
    context: Context
    allocation: CurrentJob | None = None

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run: Path) -> Stack:
        scheduler, programs = self.context.scheduler, self.context.programs
        if not scheduler.has_queue:
            return observe_stack(manifest, plan, needed_bytes, run, programs)
        sizes = job_sizes(point for point in plan.points if not point.skipped)
        checked = scheduler.check(manifest.site, [] if self.allocation else sizes, run.resolve())
        stack = observe_stack(manifest, plan, needed_bytes, run.resolve(), programs)
        refuse_over_quota(stack, needed_bytes)
        return replace(stack, versions=stack.versions | checked.versions)

    def submit(self, submission: Submission) -> None:
        submit_and_leave(submission)

    def submit_and_wait(
        self, submission: Submission, on_launch: OnLaunch, on_submit: OnSubmit
    ) -> None:
        Watch(submission, on_launch, on_submit).until_done()

    def jobs(self, run: RunDirectory, *, wait: bool = False) -> list[Job] | None:
        context, submission = self.context, Submission.latest(self.context, run)
        if not (submission and context.scheduler.has_queue):
            return None
        started = context.now()
        try:
            while wait and context.patiently(lambda: self._live_jobs(run)):
                context.sleep(pause_between_queries(context.now() - started))
            if submission.folder.stat().st_uid == os.getuid():
                return submission.jobs()
            # The scheduler lists this user's jobs, which says nothing of a colleague's.
            return self._live_jobs(run) or None
        except NotInstalled:
            return None

    def cancel(self, run: RunDirectory) -> None:
        context, started = self.context, self.context.now()
        while live := [job for job in self.jobs(run) or [] if job.live]:
            ids = [job.id for job in live]
            if (waited := context.now() - started) > CANCEL_LIMIT_S:
                raise InputError(f"job {', '.join(ids)} was cancelled, and has yet to end")
            # The notes come first, so that no job submits another.
            for job in live:
                # A full disk must not keep a job running.
                with suppress(OSError):
                    note = Note("cancelled", job.id, "cancelled", job.nodes)
                    Submission(context, Path(job.folder)).leave(note)
            context.scheduler.cancel(ids)
            context.sleep(pause_between_queries(waited))

    def clean_up(self, run: RunDirectory) -> None:
        sweep(run.allocations().values())

    def _live_jobs(self, run: RunDirectory) -> list[Job]:
        return [job for job in jobs_of(run, self.context.scheduler.jobs()) if job.live]
