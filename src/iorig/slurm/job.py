"""What each job's script runs: python -m iorig.slurm.job SUBMISSION_FOLDER NODES."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from types import FrameType

from iorig.errors import InputError
from iorig.model.rundir import Launch, Round
from iorig.slurm import commands
from iorig.slurm.commands import SlurmError
from iorig.slurm.shift import NodesLost, Shift
from iorig.slurm.submission import Note, Submission, jobs_of

_RAISE_THE_LIMIT = "Raise the site's time_limit (--set time_limit=HH:MM:SS), or shrink the point."


def run_job(submission: Submission, nodes: int) -> Note | None:
    """Returns why work was left that no successor will do, if any was."""
    shift = Shift(submission.run, submission.folder)
    rounds = submission.due(nodes)
    try:
        left_over = shift.work(rounds, _log) if rounds else []
    except KeyboardInterrupt:
        return _after_signal(submission, nodes, shift)
    except (NodesLost, OSError, SlurmError) as error:
        return Note("stopped", shift.job_id, str(error))
    except InputError as error:
        if shift.is_ending():
            return _after_signal(submission, nodes, shift)
        return Note("refused", shift.job_id, str(error))
    if left_over and not shift.rounds_run:
        too_long = f"a round at {left_over[0].point.label} takes longer than a job may run."
        return Note("stopped", shift.job_id, f"{too_long} {_RAISE_THE_LIMIT}")
    return _hand_over(submission, nodes, shift) if left_over else None


def _after_signal(submission: Submission, nodes: int, shift: Shift) -> Note | None:
    """Only a time limit calls for a successor: a requeued job returns, and a cancel is meant."""
    with suppress(SlurmError):
        job = commands.job(shift.job_id)
        if job and job.out_of_time:
            if shift.rounds_run:
                return _hand_over(submission, nodes, shift)
            cause = "the time limit was reached before one round had finished."
            return Note("stopped", shift.job_id, f"{cause} {_RAISE_THE_LIMIT}")
    raise SystemExit(128 + signal.SIGTERM)


def _hand_over(submission: Submission, nodes: int, shift: Shift) -> Note | None:
    try:
        for successor in submission.submit(nodes):
            print(f"Out of time: job {successor} takes over.", flush=True)
    except InputError as error:
        return Note("no-successor", shift.job_id, f"time ran out, and {error}")
    return None


def _log(round_: Round, launch: Launch) -> None:
    ending = f"{launch.outcome.state} {launch.outcome.reason}" if launch.outcome else ""
    what = f"{round_.point.label} round {round_.number} {launch.configuration.arm}"
    print(f"{what}: {ending}".rstrip(), flush=True)


def _interrupt_once(_number: int, _frame: FrameType | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def main(folder: str, nodes: str) -> int:
    signal.signal(signal.SIGTERM, _interrupt_once)
    submission = Submission(Path(folder))
    note = run_job(submission, int(nodes))
    if note is None:
        return 0
    print(f"iorig: {note.message}", file=sys.stderr)
    submission.leave(note)
    if note.kind == "refused":
        queued = jobs_of(submission.run, commands.our_jobs())
        commands.cancel([job.id for job in queued if job.live and job.id != note.job])
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
