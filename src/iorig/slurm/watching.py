"""Follows a run's jobs from the login node or beyond it, until none is left."""

import sys
import time
from pathlib import Path

from iorig.errors import InputError
from iorig.model.rundir import Launch, Round, RunDirectory
from iorig.running.worker import OnLaunch
from iorig.slurm import login
from iorig.slurm.commands import OUTAGE_LIMIT_S, Job, SlurmError
from iorig.slurm.gateway import Gateway
from iorig.slurm.submission import Submission

_CANCEL_LIMIT_S = 120
_TELL_OF_WAITING_S = 5
_LONGEST_PAUSE_S = 20
_NODES_MISSING = ("ReqNodeNotAvail", "Nodes required for job are DOWN", "NodeDown")


def tell(message: str) -> None:
    print(message, file=sys.stderr)


class Watch:
    def __init__(self, gateway: Gateway, on_launch: OnLaunch) -> None:
        self._gateway = gateway
        self._on_launch = on_launch
        self._started = self._last_running = time.monotonic()
        self._launches_seen: set[Path] = {launch.folder for _, launch in _ended(gateway.run)}
        self._said: set[str] = set()

    def until_done(self) -> None:
        """Raises what a job refused, and tells why any other left its work undone."""
        while True:
            jobs = self._look()
            self._report_launches()
            submission = Submission.latest(self._gateway.run)
            assert submission is not None
            jobs = [job for job in jobs if Path(job.folder).name == submission.folder.name]
            if live := [job for job in jobs if job.live]:
                self._attend_to_waiting(live)
            elif not self._stand_in_for_sbatch(submission, jobs):
                break
            # Often at first, for short runs; then seldom, to spare a busy controller.
            time.sleep(min(0.5 + (time.monotonic() - self._started) / 100, _LONGEST_PAUSE_S))
        self._gateway.tidy()
        _account_for(submission, jobs)

    def cancel(self) -> None:
        tell("Cancelling the jobs. (To leave jobs running, start with --detach.)")
        deadline = time.monotonic() + _CANCEL_LIMIT_S
        while live := [job for job in self._gateway.look() if job.live]:
            if time.monotonic() > deadline:
                return
            self._gateway.call(login.cancel, [job.id for job in live])
            time.sleep(0.5)
        self._gateway.tidy()

    def _look(self) -> list[Job]:
        """Jobs outlive a restart of the controller, and so does this."""
        deadline = time.monotonic() + OUTAGE_LIMIT_S
        while True:
            try:
                return self._gateway.look()
            except SlurmError as error:
                if self._gateway.ticket and not self._gateway.ticket.file.exists():
                    raise InputError(
                        "the cluster was taken down. Finished rounds are kept."
                    ) from None
                if time.monotonic() > deadline:
                    raise InputError(
                        f"{error}\nThat has lasted {OUTAGE_LIMIT_S} s. The jobs may still be at "
                        "work: `iorig status` shows them, and once they end the same command "
                        "finishes the rest."
                    ) from error
                self._say_once(f"Waiting for Slurm to answer again: {error}")
                time.sleep(3)

    def _report_launches(self) -> None:
        for round_, launch in _ended(self._gateway.run):
            if launch.folder not in self._launches_seen:
                self._launches_seen.add(launch.folder)
                self._on_launch(round_, launch)

    def _attend_to_waiting(self, live: list[Job]) -> None:
        if any(job.state != "PENDING" for job in live):
            self._last_running = time.monotonic()
        elif time.monotonic() - self._last_running > _TELL_OF_WAITING_S:
            job = live[0]
            self._say_once(f"Waiting for {job}")
            # Slurm would keep it for ever, and with it the narrower jobs behind it.
            if job.reason.startswith(_NODES_MISSING):
                in_service = self._gateway.call(login.nodes_in_service, job.partition)
                if in_service < job.nodes:
                    self._gateway.call(login.cancel, [job.id])
                    self._say_once(
                        f"Cancelled job {job.id}: it needs {job.nodes} node(s), and {in_service} "
                        "are in service. `sinfo -R` says why."
                    )

    def _stand_in_for_sbatch(self, submission: Submission, jobs: list[Job]) -> bool:
        """Some clusters let no job submit another."""
        last_of_each_width = {job.nodes: job.id for job in jobs}
        orphaned = {note.job for note in submission.notes() if note.kind == "no-successor"}
        widths = [nodes for nodes, job_id in last_of_each_width.items() if job_id in orphaned]
        queued = [self._gateway.call(login.submit_again, self._gateway.path, n) for n in widths]
        return any(queued)

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            tell(message)


def _ended(run: RunDirectory) -> list[tuple[Round, Launch]]:
    return [
        (round_, launch)
        for round_ in run.rounds()
        for attempt in round_.attempts
        for launch in attempt.launches
        if launch.outcome
    ]


def _account_for(submission: Submission, jobs: list[Job]) -> None:
    notes = {note.job: note for note in submission.notes()}
    for note in notes.values():
        if note.kind == "refused":
            raise InputError(f"job {note.job} (logs in {submission.folder}): {note.message}")
    unfinished = {each.point.nodes for each in submission.due()}
    for job in {job.nodes: job for job in jobs if job.nodes in unfinished}.values():
        cause = notes[job.id].message if job.id in notes else f"see {submission.folder}"
        tell(f"{job}: {cause}")
