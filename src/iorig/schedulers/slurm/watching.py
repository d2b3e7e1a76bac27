"""Follows a run's jobs from the login node or beyond it, until none is left."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

from iorig.model.errors import InputError
from iorig.remote.gateway import Gateway
from iorig.running.rounds import OnLaunch
from iorig.schedulers.slurm import login
from iorig.schedulers.slurm.commands import OUTAGE_LIMIT_S, Job, QueueFull, SlurmError
from iorig.schedulers.slurm.endings import explanations
from iorig.schedulers.slurm.submission import Note, Queued, Submission

Result = TypeVar("Result")

_NODES_MISSING = ("ReqNodeNotAvail", "Nodes required for job are DOWN", "NodeDown")
_TELL_OF_WAITING_S = 5


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def pause_between_queries(waited_s: float) -> float:
    """Short at first, for short runs; then a minute, to spare a busy controller."""
    return min(max(waited_s / 3, 2), 60)


def pause_between_readings(waited_s: float) -> float:
    return min(max(waited_s / 20, 1), 30)


def patiently(gateway: Gateway, ask: Callable[[], Result]) -> Result:
    """Jobs outlive a restart of the controller or a broken connection, and so does this."""
    started, told = time.monotonic(), False
    while True:
        try:
            return ask()
        except SlurmError as error:
            if gateway.ticket and not gateway.ticket.file.exists():
                raise InputError("the cluster was taken down. Finished rounds are kept.") from None
            if (waited := time.monotonic() - started) > OUTAGE_LIMIT_S:
                raise InputError(
                    f"{error}\nThat has lasted {OUTAGE_LIMIT_S} s. The jobs may still be at work: "
                    "`iorig status` shows them, and once they end `iorig resume` finishes the rest."
                ) from error
            if not told:
                tell(f"Waiting for Slurm to answer again: {error}")
            told = True
            time.sleep(pause_between_queries(waited))


class Watch:
    def __init__(self, gateway: Gateway, folder: str, on_launch: OnLaunch) -> None:
        """`folder` is the submission's, within the run directory."""
        self._gateway = gateway
        self._folder = folder
        self._on_launch = on_launch
        self._plan = gateway.run.plan()
        self._offset = 0
        self._last_running = time.monotonic()
        self._said: set[str] = set()

    def submit_next(self) -> Queued | None:
        """Waits while the user's other jobs fill the queue."""
        started = time.monotonic()
        while True:
            try:
                queued = self._gateway.call(login.submit_next, self._gateway.path)
            except QueueFull as error:
                self._say_once(f"Waiting for one of your other jobs to end: {error}")
                time.sleep(pause_between_queries(time.monotonic() - started))
            else:
                if queued:
                    tell(f"Submitted job {queued.id}.")
                return queued

    def until_done(self) -> None:
        """Raises what a job refused, and tells why any other left its work undone."""
        refusal = ""
        while True:
            self._until_no_job_is_live()
            try:
                # A job that was killed, or that Slurm did not let submit, has no successor.
                if self.submit_next():
                    continue
            except SlurmError as error:
                refusal = str(error)
            # sbatch may time out, and still have queued its job.
            jobs = patiently(self._gateway, self._gateway.look)
            if not any(job.live for job in jobs):
                break
        self._gateway.tidy()
        self._account_for(jobs, refusal)

    def _until_no_job_is_live(self) -> None:
        changed = time.monotonic()
        next_query = changed + pause_between_queries(0)
        while True:
            time.sleep(pause_between_readings(time.monotonic() - changed))
            if patiently(self._gateway, self._report_launches):
                changed = next_query = time.monotonic()
            elif time.monotonic() >= next_query:
                jobs = patiently(self._gateway, self._gateway.jobs)
                if not (live := [job for job in jobs if job.live]):
                    patiently(self._gateway, self._report_launches)
                    return
                self._attend_to_waiting(live)
                next_query = time.monotonic() + pause_between_queries(time.monotonic() - changed)

    def _report_launches(self) -> bool:
        """Returns whether the last job in the queue has just ended."""
        folder = f"{self._gateway.path}/{self._folder}"
        news = self._gateway.call(login.read_journal, folder, self._offset)
        if news.launches:
            self._gateway.fetch(["allocations", *(entry.folder for entry in news.launches)])
        self._offset = news.offset
        for entry in news.launches:
            self._on_launch(*entry.launch_in(self._gateway.run, self._plan))
        return news.job_ended

    def _attend_to_waiting(self, live: list[Job]) -> None:
        if any(job.state != "PENDING" for job in live):
            self._last_running = time.monotonic()
        elif time.monotonic() - self._last_running > _TELL_OF_WAITING_S:
            job = live[0]
            self._say_once(f"Waiting for {job}")
            # Slurm would keep it for ever, and with it the narrower jobs that are to follow.
            if job.reason.startswith(_NODES_MISSING):
                in_service = self._gateway.call(login.nodes_in_service, job.partition)
                if in_service is not None and in_service < job.nodes:
                    cause = (
                        f"given up, as {in_service} node(s) are in service. `sinfo -R` says why."
                    )
                    note = Note("stopped", job.id, cause, job.nodes)
                    self._gateway.call(login.give_up, self._gateway.path, note)

    def _account_for(self, jobs: list[Job], refusal: str) -> None:
        submission = Submission(self._gateway.run.path / self._folder)
        for note in submission.notes():
            if note.kind == "refused":
                raise InputError(f"job {note.job} (logs in {submission.folder}): {note.message}")
        if submission.due():
            for line in filter(None, [*explanations(submission, jobs), refusal]):
                tell(line)

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            tell(message)
