"""Why a run's jobs left work undone, told from their notes, from Slurm, or else from their logs."""

import re

from iorig.slurm.commands import Job
from iorig.slurm.submission import Note, Queued, Submission

# Slurm writes this to the log of a job that it ends. For scancel it names no cause, or a signal.
_ENDED_BY_SLURM = re.compile(
    r"\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+(?: DUE TO (?!SIGNAL)([A-Z ]*[A-Z]))?", re.IGNORECASE
)
_NEVER_STARTED = (
    "it wrote no log. Check that the compute nodes mount {folder}; behind a prefix, the site's "
    "`iorig_home` moves that folder."
)


def unexplained_ending(submission: Submission, known: list[Job]) -> Note | None:
    """For when no job is live: a note about the last one, if it had no chance to leave its own."""
    last = next(reversed(submission.queued()), None)
    if not last or any(note.job == last.id for note in submission.notes()):
        return None
    job = next((each for each in known if each.id == last.id), None)
    note = _from_slurm(submission, last, job) if job else _from_log(submission, last)
    return note if note.kind == "cancelled" or submission.due(last.nodes) else None


def explanations(submission: Submission, known: list[Job] | None) -> list[str]:
    """`known` is None where Slurm cannot be asked, and a job with no log may still be pending."""
    notes = submission.notes()
    if known is not None and not any(job.live for job in known):
        notes += filter(None, [unexplained_ending(submission, known)])
    # That a job could not submit the next is of no interest once something else has.
    last = [each.id for each in submission.queued()[-1:]]
    return [
        _describe(note)
        for note in notes
        if note.kind != "no-successor" or not last or note.job in last
    ]


def _describe(note: Note) -> str:
    size = f" on {note.nodes} node(s)" if note.nodes else ""
    return f"job {note.job}{size}: {note.message}"


def _from_slurm(submission: Submission, queued: Queued, job: Job) -> Note:
    if job.state == "CANCELLED":
        return Note("cancelled", queued.id, "cancelled", queued.nodes)
    log = submission.log_of(queued.id)
    hint = f"see {log.name} in {submission.folder}"
    if not log.exists():
        hint = _NEVER_STARTED.format(folder=submission.folder)
    return Note("stopped", queued.id, f"{job.condition}; {hint}", queued.nodes)


def _from_log(submission: Submission, queued: Queued) -> Note:
    log = submission.log_of(queued.id)
    if not log.exists():
        message = f"cancelled before it started, or unable to start (`sacct -j {queued.id}`)"
        return Note("cancelled", queued.id, message, queued.nodes)
    causes = _ENDED_BY_SLURM.findall(log.read_text(errors="replace"))
    if causes and not causes[-1]:
        return Note("cancelled", queued.id, "cancelled", queued.nodes)
    cause = f" due to {causes[-1].lower()}" if causes else ""
    return Note("stopped", queued.id, f"ended{cause}; see {log}", queued.nodes)
