"""What each job's script runs: python -m iorig.schedulers.slurm.job SUBMISSION_FOLDER NODES."""

import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Literal

from iorig.model.errors import InputError
from iorig.model.launch import Launch
from iorig.model.rundir import Round
from iorig.schedulers.slurm import commands, endings, journal
from iorig.schedulers.slurm.commands import SlurmError
from iorig.schedulers.slurm.shift import NodesLost, Shift
from iorig.schedulers.slurm.submission import Note, Submission, jobs_of

_RAISE_THE_LIMIT = "Raise the site's time_limit (--set time_limit=HH:MM:SS), or shrink the point."


@dataclass
class BatchJob:
    submission: Submission
    nodes: int
    id: str
    exit_status: int = 0

    def work(self) -> bool:
        """Returns False if Slurm ended it on purpose: it was cancelled, or will start again."""
        shift = Shift(self.submission.run, self.submission.folder, self.id)
        rounds = self.submission.due(self.nodes)
        try:
            left_over = shift.work(rounds, self._log) if rounds else []
        except KeyboardInterrupt:
            return self._after_signal(shift)
        except (NodesLost, OSError, SlurmError) as error:
            self._leave("stopped", str(error))
        except InputError as error:
            if shift.is_ending():
                return self._after_signal(shift)
            self._leave("refused", str(error))
            self._cancel_the_others()
        else:
            if left_over and not shift.rounds_run:
                cause = f"a round at {left_over[0].point.label} takes longer than a job may run."
                self._leave("stopped", f"{cause} {_RAISE_THE_LIMIT}")
        return True

    def hand_over(self) -> bool:
        """Returns whether another job of the run is now in the queue."""
        to_come = {shape.nodes for shape in self.submission.shapes_to_come()}
        if not to_come:
            return False
        if self.nodes in to_come:
            self._leave("no-successor", "it ran out of time")
        try:
            jobs = jobs_of(self.submission.run, commands.despite_outage(commands.our_jobs))
            if any(job.live and job.id != self.id for job in jobs):
                return True
            if any(job.id == self.id and job.ended_early for job in jobs):
                return False
            queued = endings.submit_next(self.submission, jobs)
        except InputError as error:
            self._leave("no-successor", f"it could not submit the next job: {error}")
            return False
        if queued:
            print(f"Job {queued.id} goes on, with {queued.nodes} node(s).", flush=True)
        return queued is not None

    def _cancel_the_others(self) -> None:
        """They would wait in the queue only to fail the same check."""
        with suppress(SlurmError):
            jobs = jobs_of(self.submission.run, commands.our_jobs())
            commands.cancel([job.id for job in jobs if job.live and job.id != self.id])

    def _after_signal(self, shift: Shift) -> bool:
        with suppress(SlurmError):
            job = commands.job(self.id)
            if job and job.out_of_time:
                if not shift.rounds_run:
                    cause = "the time limit was reached before one round had finished."
                    self._leave("stopped", f"{cause} {_RAISE_THE_LIMIT}")
                return True
        self.exit_status = 128 + signal.SIGTERM
        return False

    def _leave(self, kind: Literal["refused", "stopped", "no-successor"], message: str) -> None:
        print(f"iorig: {message}", file=sys.stderr)
        self.submission.leave(Note(kind, self.id, message, self.nodes))
        if kind != "no-successor":
            self.exit_status = 1

    def _log(self, round_: Round, launch: Launch) -> None:
        ending = f"{launch.outcome.state} {launch.outcome.reason}" if launch.outcome else ""
        what = f"{round_.point.label} round {round_.number} {launch.configuration.arm}"
        print(f"{what}: {ending}".rstrip(), flush=True)
        journal.add_launch(self.submission.folder, self.submission.run, round_, launch)


def _interrupt_once(_number: int, _frame: FrameType | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def main(folder: str, nodes: str) -> int:
    signal.signal(signal.SIGTERM, _interrupt_once)
    job = BatchJob(Submission(Path(folder)), int(nodes), os.environ["SLURM_JOB_ID"])
    job.submission.withdraw_notes(job.id)
    may_go_on = job.work()
    # The time limit must not strike between two jobs.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if not (may_go_on and job.hand_over()):
        journal.add_end(job.submission.folder)
    return job.exit_status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
