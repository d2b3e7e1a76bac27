"""Why a run's jobs left work undone, told from their notes, from Slurm, or else from their logs."""

import re

from iorig.schedulers.slurm.commands import Job
from iorig.schedulers.slurm.submission import Note, Queued, Submission

# Slurm writes this to the log of a job that it ends. For scancel it names no cause, or a signal.
_ENDED_BY_SLURM = re.compile(
    r"\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+(?: DUE TO (?!SIGNAL)([A-Z ]*[A-Z]))?", re.IGNORECASE
)
_NEVER_STARTED = (
    "it wrote no log. Check that the compute nodes mount {folder}; behind a prefix, the site's "
    "`iorig_home` moves that folder."
)


def unexplained_endings(submission: Submission, known: list[Job]) -> list[Note]:
    """Notes about the last job of each node count, where it had no chance to leave its own."""
    by_id = {job.id: job for job in known}
    explained = {note.job for note in submission.notes()} | {job.id for job in known if job.live}
    endings = [
        _from_slurm(submission, last, by_id[last.id])
        if last.id in by_id
        else _from_log(submission, last)
        for last in {each.nodes: each for each in submission.queued()}.values()
        if last.id not in explained
    ]
    unfinished = {each.point.nodes for each in submission.due()} if endings else set()
    return [note for note in endings if note.kind == "cancelled" or note.nodes in unfinished]


def submit_next(submission: Submission, known: list[Job]) -> Queued | None:
    """For when no job waits in the queue. One that was cancelled or killed is not queued again."""
    for ending in unexplained_endings(submission, known):
        submission.leave(ending)
    return next(iter(submission.submit(at_most=1)), None)


def explanations(submission: Submission, known: list[Job] | None) -> list[str]:
    """`known` is None where Slurm cannot be asked, and a job with no log may still be pending."""
    notes = submission.notes()
    if known is not None:
        notes += unexplained_endings(submission, known)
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
