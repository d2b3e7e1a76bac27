"""One `iorig run`'s jobs, and the folder in the run directory through which they talk.

There is one job for each node count, and the last in the queue submits the next as it ends.
jobs/N/ holds each job's record and log, the rounds that these jobs may retry, and a note about
how each job ended.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from iorig.model.files import read_record, timestamp, write_record
from iorig.model.plan import Point
from iorig.model.rundir import RunDirectory
from iorig.model.scheduler import Job, JobSize, QueueFull, SchedulerError
from iorig.running.context import Context
from iorig.running.rounds import Backlog

JOBS_FOLDER = "jobs"

NoteKind = Literal["refused", "cancelled", "stopped", "no-successor", "finished"]
"""After `refused` or `cancelled` no job follows, and after `stopped` none of this node count.
`no-successor` says that a job left work and submitted no follow-up job; others still may.
After `finished`, the results of other jobs may yet call for more rounds of this node count."""

_NEVER_STARTED = (
    "it wrote no log. Check that the compute nodes mount {folder}; behind a prefix, the site's "
    "`iorig_home` moves that folder."
)


class Note(Struct, frozen=True):
    kind: NoteKind
    job: str
    message: str
    nodes: int = 0

    def __str__(self) -> str:
        size = f" on {self.nodes} node(s)" if self.nodes else ""
        return f"job {self.job}{size}: {self.message}"


class Queued(Struct, frozen=True):
    """A scheduler forgets a job minutes after its end."""

    id: str
    nodes: int
    submitted: str


def job_sizes(points: Iterable[Point]) -> list[JobSize]:
    """The widest first, so that its check of the nodes comes before any round of the matrix."""
    most: dict[int, int] = {}
    for point in points:
        for configuration in point.configurations:
            per_node = -(-(configuration.tasks or 1) // (configuration.nodes or 1))
            most[point.nodes] = max(most.get(point.nodes, 1), per_node)
    return [JobSize(nodes, most[nodes]) for nodes in sorted(most, reverse=True)]


def jobs_of(run: RunDirectory, jobs: Iterable[Job]) -> list[Job]:
    """By where they work, which holds even for one whose id we were never told."""
    folder = run.path.resolve() / JOBS_FOLDER
    return [job for job in jobs if Path(job.folder).parent.resolve() == folder]


@dataclass(frozen=True)
class Submission:
    context: Context
    folder: Path

    @classmethod
    def begin(cls, context: Context, backlog: Backlog) -> "Submission":
        run = backlog.history.run
        latest = cls.latest(context, run)
        folder = run.path / JOBS_FOLDER / str(int(latest.folder.name) + 1 if latest else 1)
        folder.mkdir(parents=True)
        write_record(folder / "retry.json", sorted(backlog.retry), durable=True)
        return cls(context, folder)

    @classmethod
    def latest(cls, context: Context, run: RunDirectory) -> "Submission | None":
        folders = (each for each in (run.path / JOBS_FOLDER).glob("*") if each.name.isdecimal())
        folder = max(folders, key=lambda each: int(each.name), default=None)
        return cls(context, folder) if folder else None

    @property
    def run(self) -> RunDirectory:
        return RunDirectory(self.folder.parent.parent)

    def backlog(self) -> Backlog:
        retry = read_record(self.folder / "retry.json", list[str])
        return Backlog(self.run, self.context.source_for(self.run), retry)

    def jobs(self) -> list[Job]:
        """The run's, with what the logs tell of those that the scheduler has forgotten."""
        logs = [self._log_of(each.id) for each in self._last_of_each_size()]
        return jobs_of(self.run, self.context.scheduler.jobs(logs))

    def sizes_to_come(self) -> list[JobSize]:
        notes = self.notes()
        if any(note.kind in ("refused", "cancelled") for note in notes):
            return []
        given_up = {note.nodes for note in notes if note.kind == "stopped"}
        points = {each.point_index: each.point for each in self.backlog().due()}.values()
        return job_sizes(point for point in points if point.nodes not in given_up)

    def submit(self, at_most: int | None = None) -> list[Queued]:
        """Queues the jobs that are due and that the scheduler takes, the widest first.

        A refusal is raised only if none could be queued.
        """
        queued: list[Queued] = []
        refusals = []
        for size in self.sizes_to_come():
            try:
                queued.append(self._submit(size))
            except QueueFull:
                if queued:
                    break
                raise
            except SchedulerError as error:
                refusals.append(f"no job of {size.nodes} node(s) could be queued: {error}")
            if len(queued) == at_most:
                break
        if refusals and not queued:
            raise SchedulerError(refusals[0])
        return queued

    def submit_next(self, jobs: list[Job]) -> Queued | None:
        """For when no job waits in the queue. One that was cancelled or killed gets no other."""
        for note in self._unexplained_endings(jobs):
            self.leave(note)
        return next(iter(self.submit(at_most=1)), None)

    def queued(self) -> list[Queued]:
        records = (read_record(file, Queued) for file in self.folder.glob("*.job.json"))
        return sorted(records, key=lambda each: (each.submitted, len(each.id), each.id))

    def leave(self, note: Note) -> None:
        write_record(self.folder / f"{note.job}.{note.kind}.note.json", note)

    def withdraw_notes(self, job_id: str) -> None:
        """For a job that the scheduler has started again."""
        for kind in ("stopped", "no-successor", "finished"):
            (self.folder / f"{job_id}.{kind}.note.json").unlink(missing_ok=True)

    def notes(self) -> list[Note]:
        return [read_record(file, Note) for file in sorted(self.folder.glob("*.note.json"))]

    def why_work_is_left(self, jobs: list[Job] | None = None) -> list[str]:
        """Without the scheduler's `jobs`, only the notes tell: any other may still be pending."""
        notes = self.notes() + (self._unexplained_endings(jobs) if jobs is not None else [])
        # That a job could not submit the next is of no interest once something else has.
        last = [each.id for each in self.queued()[-1:]]
        return [
            str(note)
            for note in notes
            if note.kind != "finished"
            if note.kind != "no-successor" or not last or note.job in last
        ]

    def _submit(self, size: JobSize) -> Queued:
        command = [*self.context.job_command, str(self.folder), str(size.nodes)]
        site = self.run.manifest().site
        job_id = self.context.scheduler.submit(site, size, command, self.folder)
        queued = Queued(job_id, size.nodes, timestamp())
        write_record(self.folder / f"{job_id}.job.json", queued)
        return queued

    def _last_of_each_size(self) -> Iterable[Queued]:
        return {each.nodes: each for each in self.queued()}.values()

    def _log_of(self, job_id: str) -> Path:
        return self.folder / f"{Path(job_id).name}.log"

    def _unexplained_endings(self, jobs: list[Job]) -> list[Note]:
        """Notes about the last job of each node count, where it had no chance to leave its own."""
        by_id = {job.id: job for job in jobs}
        explained = {note.job for note in self.notes()} | {job.id for job in jobs if job.live}
        endings = [
            self._ending_of(last, by_id.get(last.id))
            for last in self._last_of_each_size()
            if last.id not in explained
        ]
        unfinished = {each.point.nodes for each in self.backlog().due()} if endings else set()
        return [note for note in endings if note.kind == "cancelled" or note.nodes in unfinished]

    def _ending_of(self, queued: Queued, job: Job | None) -> Note:
        if job and job.state == "cancelled":
            return Note("cancelled", queued.id, job.condition, queued.nodes)
        log = self._log_of(queued.id)
        hint = f"see {log.relative_to(self.run.path)} in the run directory"
        if not log.exists():
            hint = _NEVER_STARTED.format(folder=job.folder if job else self.folder)
        condition = job.condition if job else "ended"
        return Note("stopped", queued.id, f"{condition}; {hint}", queued.nodes)
