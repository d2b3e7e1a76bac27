"""One `iorig run`'s jobs, and the folder in the run directory through which they talk.

The last job in the queue submits the next as it ends. jobs/N/ holds each node count's script, each
job's record and log, the rounds that these jobs may retry, and a note about every job that left
work undone.
"""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from iorig.model.files import publish, read_record, timestamp, write_record
from iorig.model.rundir import Round, RunDirectory
from iorig.running.rounds import rounds_to_run
from iorig.schedulers.slurm import commands
from iorig.schedulers.slurm.commands import Job, QueueFull, SlurmError
from iorig.schedulers.slurm.requests import Shape, sbatch_options, shapes
from iorig.schedulers.slurm.script import job_script, outside_the_job

JOBS_FOLDER = "jobs"


class Note(Struct, frozen=True):
    kind: Literal["refused", "cancelled", "stopped", "no-successor"]
    """After `refused` or `cancelled` no job follows, and after `stopped` none of this node count.
    With `no-successor`, a later job may take up what this one left."""
    job: str
    message: str
    nodes: int = 0


class Queued(Struct, frozen=True):
    """Slurm forgets a job minutes after its end."""

    id: str
    nodes: int
    submitted: str


@dataclass(frozen=True)
class Submission:
    folder: Path

    @classmethod
    def begin(cls, run: RunDirectory) -> "Submission":
        latest = cls.latest(run)
        number = int(latest.folder.name) + 1 if latest else 1
        submission = cls(run.path / JOBS_FOLDER / str(number))
        submission.folder.mkdir(parents=True)
        failed = sorted(_name_of(each) for each in rounds_to_run(run) if each.current)
        write_record(submission.folder / "retry.json", failed, durable=True)
        return submission

    @classmethod
    def latest(cls, run: RunDirectory) -> "Submission | None":
        folders = (each for each in (run.path / JOBS_FOLDER).glob("*") if each.name.isdecimal())
        folder = max(folders, key=lambda each: int(each.name), default=None)
        return cls(folder) if folder else None

    @property
    def run(self) -> RunDirectory:
        return RunDirectory(self.folder.parent.parent)

    def due(self, nodes: int | None = None) -> list[Round]:
        """What is still to be tried. A round that failed gets one more try per submission."""
        retry = set(read_record(self.folder / "retry.json", list[str]))
        return [
            each
            for each in rounds_to_run(self.run)
            if nodes in (None, each.point.nodes) and (not each.current or _name_of(each) in retry)
        ]

    def shapes_to_come(self) -> list[Shape]:
        notes = self.notes()
        if any(note.kind in ("refused", "cancelled") for note in notes):
            return []
        given_up = {note.nodes for note in notes if note.kind == "stopped"}
        return shapes(each.point for each in self.due() if each.point.nodes not in given_up)

    def submit(self, at_most: int | None = None) -> list[Queued]:
        """Queues the jobs that are due and that Slurm takes, the widest first.

        A refusal is raised only if none could be queued.
        """
        queued: list[Queued] = []
        refusals = []
        for shape in self.shapes_to_come():
            try:
                queued.append(self._submit(shape))
            except QueueFull:
                if queued:
                    break
                raise
            except SlurmError as error:
                refusals.append(f"no job of {shape.nodes} node(s) could be queued: {error}")
            if len(queued) == at_most:
                break
        if refusals and not queued:
            raise SlurmError(refusals[0])
        return queued

    def queued(self) -> list[Queued]:
        records = (read_record(file, Queued) for file in self.folder.glob("*.job.json"))
        return sorted(records, key=lambda each: (each.submitted, each.id))

    def log_of(self, job_id: str) -> Path:
        return self.folder / f"{Path(job_id).name}.log"

    def leave(self, note: Note) -> None:
        write_record(self.folder / f"{note.job}.{note.kind}.note.json", note)

    def withdraw_notes(self, job_id: str) -> None:
        """For a job that Slurm has started again."""
        for kind in ("stopped", "no-successor"):
            (self.folder / f"{job_id}.{kind}.note.json").unlink(missing_ok=True)

    def notes(self) -> list[Note]:
        return [read_record(file, Note) for file in sorted(self.folder.glob("*.note.json"))]

    def _submit(self, shape: Shape) -> Queued:
        options = sbatch_options(self.run.manifest().site, shape)
        options += [f"--chdir={self.folder}", "--output=%j.log", "--open-mode=append"]
        worker = [
            sys.executable,
            "-m",
            "iorig.schedulers.slurm.job",
            str(self.folder),
            str(shape.nodes),
        ]
        script = self.folder / f"nodes-{shape.nodes}.sh"
        publish(script, job_script(worker, options, os.environ))
        job_id = commands.submit(script, options, outside_the_job(os.environ))
        queued = Queued(job_id, shape.nodes, timestamp())
        write_record(self.folder / f"{job_id}.job.json", queued)
        return queued


def jobs_of(run: RunDirectory, jobs: Iterable[Job]) -> list[Job]:
    """By where they work, which holds even for one whose id sbatch failed to report."""
    folder = run.path.resolve() / JOBS_FOLDER
    return [job for job in jobs if Path(job.folder).parent.resolve() == folder]


def _name_of(round_: Round) -> str:
    attempt = round_.current.number if round_.current else 0
    return f"point-{round_.point_index}/round-{round_.number}.{attempt}"
