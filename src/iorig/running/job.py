"""What a job that we submitted does: the rounds of its node count, then the follow-up job."""

import signal
from contextlib import suppress

from iorig.model.errors import InputError
from iorig.model.scheduler import CurrentJob, SchedulerError
from iorig.running import journal
from iorig.running.loop import NodesLost, RoundLoop
from iorig.running.submission import Note, NoteKind, Submission

_RAISE_THE_LIMIT = "Raise the site's time_limit (--set time_limit=HH:MM:SS), or shrink the point."
_TERMINATED = 128 + signal.SIGTERM


class BatchJob:
    def __init__(self, submission: Submission, nodes: int, job: CurrentJob) -> None:
        self.exit_status = 0
        self._submission = submission
        self._context = submission.context
        self._nodes = nodes
        self._job = job
        backlog = submission.backlog()
        self._points = backlog.history.points
        self._loop = RoundLoop(self._context, backlog, job, self._log)

    def work(self) -> None:
        """The scheduler's signal is expected as a KeyboardInterrupt."""
        self._submission.withdraw_notes(self._job.id)
        try:
            left_over = self._loop.work(lambda nodes: nodes == self._nodes, self._submission.folder)
        except KeyboardInterrupt:
            self._after_signal()
        except (NodesLost, OSError, SchedulerError) as error:
            self._leave("stopped", str(error))
        except InputError as error:
            if self._loop.job_is_ending():
                self._after_signal()
            else:
                self._leave("refused", str(error))
                self._cancel_the_others()
        else:
            if left_over and not self._loop.rounds_run:
                cause = f"a round at {left_over[0].point.label} takes longer than a job may run."
                self._leave("stopped", f"{cause} {_RAISE_THE_LIMIT}")
            elif not left_over:
                self._submission.leave(Note("finished", self._job.id, "", self._nodes))

    def finish(self) -> None:
        """A job that was cancelled, or that will be started again, submits no other."""
        if self.exit_status == _TERMINATED or not self._ensure_follow_up():
            journal.add_end(self._submission.folder)

    def _ensure_follow_up(self) -> bool:
        """Returns whether another job of the run is now in the queue."""
        to_come = {size.nodes for size in self._submission.sizes_to_come()}
        if not to_come:
            return False
        if self._nodes in to_come:
            self._leave("no-successor", "it ran out of time")
        try:
            jobs = self._context.patiently(self._submission.jobs)
            if any(job.live and job.id != self._job.id for job in jobs):
                return True
            if self._context.patiently(self._job.status).ended_early:
                return False
            queued = self._submission.submit_next(jobs)
        except InputError as error:
            self._leave("no-successor", f"it could not submit the next job: {error}")
            return False
        if queued:
            self._context.tell(f"Job {queued.id} goes on, with {queued.nodes} node(s).")
        return queued is not None

    def _cancel_the_others(self) -> None:
        """They would wait in the queue only to fail in the same way."""
        with suppress(SchedulerError):
            live = [job.id for job in self._submission.jobs() if job.live]
            self._context.scheduler.cancel([each for each in live if each != self._job.id])

    def _after_signal(self) -> None:
        with suppress(SchedulerError):
            if self._job.status().out_of_time:
                if not self._loop.rounds_run:
                    cause = "the time limit was reached before one round had finished."
                    self._leave("stopped", f"{cause} {_RAISE_THE_LIMIT}")
                return
        self.exit_status = _TERMINATED

    def _leave(self, kind: NoteKind, message: str) -> None:
        self._context.tell(f"iorig: {message}")
        self._submission.leave(Note(kind, self._job.id, message, self._nodes))
        if kind != "no-successor":
            self.exit_status = 1

    def _log(self, launch: journal.Launched) -> None:
        point, outcome = self._points[launch.point], launch.outcome
        what = f"{point.label} round {launch.round} {point.configurations[launch.arm].arm}"
        self._context.tell(f"{what}: {outcome.state} {outcome.reason}".rstrip())
        journal.add_launch(self._submission.folder, launch)
