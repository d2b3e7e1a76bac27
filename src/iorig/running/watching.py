"""Submits a run's jobs from the login node, and follows them until none is left."""

from collections.abc import Callable

from iorig.model.errors import InputError
from iorig.model.scheduler import Job, QueueFull, SchedulerError
from iorig.running import journal
from iorig.running.context import pause_between_queries
from iorig.running.journal import OnLaunch
from iorig.running.submission import Note, Submission, jobs_of

OnSubmit = Callable[[str], None]
"""Told the id of each job that is submitted from the login node."""

_TELL_OF_WAITING_S = 5


def submit_and_leave(submission: Submission) -> None:
    """Queues all that the scheduler takes, since on some clusters no job may submit another."""
    context, run = submission.context, submission.run
    try:
        queued = submission.submit()
    except QueueFull as error:
        raise InputError(
            f"your other jobs fill the queue: {error}\nGive the command again once one has ended, "
            "or leave out --detach, and iorig waits for that."
        ) from error
    if queued:
        context.tell(f"Submitted job {', '.join(each.id for each in queued)}.")
    if len(queued) == 1:
        smallest = submission.sizes_to_come()[-1:]
        try:
            is_full = context.scheduler.check(run.manifest().site, smallest, run.path).queue_is_full
        except InputError:
            return
        if is_full:
            context.tell(
                "The queue takes no further job of yours, so this one may be unable to submit the "
                "next. If work is left when it ends, `iorig resume` goes on."
            )


class Watch:
    def __init__(self, submission: Submission, on_launch: OnLaunch, on_submit: OnSubmit) -> None:
        self._submission = submission
        self._context = submission.context
        self._on_launch = on_launch
        self._on_submit = on_submit
        self._offset = 0
        self._last_running = self._context.now()
        self._said: set[str] = set()

    def until_done(self) -> None:
        """It may also take over from a watch that was cut off."""
        if not (has_a_job := self._has_a_job()):
            self._report_launches()
        while has_a_job:
            self._until_no_job_is_live()
            self._report_launches()
            has_a_job = self._has_a_job()

    def _has_a_job(self) -> bool:
        """Submits the first job, or the follow-up of one that was killed or may not submit."""
        context, started = self._context, self._context.now()
        while True:
            jobs = context.patiently(self._submission.jobs)
            if any(job.live for job in jobs):
                return True
            try:
                queued = self._submission.submit_next(jobs)
            except QueueFull as error:
                self._say_once(f"Waiting for one of your other jobs to end: {error}")
                context.sleep(pause_between_queries(context.now() - started))
                continue
            except SchedulerError as error:
                # The command may have timed out, and still have queued its job.
                if self._live_jobs():
                    return True
                if not self._submission.queued():
                    raise
                context.tell(str(error))
                return False
            if queued:
                context.tell(f"Submitted job {queued.id}.")
                self._on_submit(queued.id)
            return queued is not None

    def _until_no_job_is_live(self) -> None:
        now, sleep = self._context.now, self._context.sleep
        changed = now()
        next_query = changed + pause_between_queries(0)
        while True:
            sleep(min(max((now() - changed) / 20, 1), 30))
            if self._report_launches():
                changed = next_query = now()
            elif now() >= next_query:
                if not (live := self._live_jobs()):
                    return
                self._attend_to_pending(live)
                next_query = now() + pause_between_queries(now() - changed)

    def _live_jobs(self) -> list[Job]:
        jobs = self._context.patiently(self._context.scheduler.jobs)
        return [job for job in jobs_of(self._submission.run, jobs) if job.live]

    def _report_launches(self) -> bool:
        """Returns whether the last job in the queue has just ended."""
        news = journal.read(self._submission.folder, self._offset)
        self._offset = news.offset
        for launch in news.launches:
            self._on_launch(launch)
        return news.job_ended

    def _attend_to_pending(self, live: list[Job]) -> None:
        context, job = self._context, live[0]
        if any(each.state == "running" for each in live):
            self._last_running = context.now()
        elif context.now() - self._last_running > _TELL_OF_WAITING_S:
            self._say_once(f"Waiting for {job}")
            # It would hold up the narrower jobs that are to follow.
            if job.cannot_start:
                cause = f"given up, as {job.cannot_start}"
                self._submission.leave(Note("stopped", job.id, cause, job.nodes))
                context.patiently(lambda: context.scheduler.cancel([job.id]))

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._context.tell(message)
