"""One `iorig run`'s jobs, and the folder in the run directory through which they talk.

jobs/N/ holds each node count's script, each job's log, the rounds that these jobs may retry, and
a note from every job that had to leave work undone.
"""

import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from iorig.model.files import publish, read_record, write_record
from iorig.model.rundir import Round, RunDirectory
from iorig.running.worker import rounds_to_run
from iorig.slurm import commands
from iorig.slurm.commands import Job
from iorig.slurm.requests import sbatch_options, shapes

_JOBS_FOLDER = "jobs"


class Note(Struct, frozen=True):
    kind: Literal["refused", "stopped", "no-successor"]
    """`refused`: no job can work until the user acts. `no-successor`: only sbatch failed."""
    job: str
    message: str


@dataclass(frozen=True)
class Submission:
    folder: Path

    @classmethod
    def begin(cls, run: RunDirectory) -> "Submission":
        latest = cls.latest(run)
        number = int(latest.folder.name) + 1 if latest else 1
        submission = cls(run.path / _JOBS_FOLDER / str(number))
        submission.folder.mkdir(parents=True)
        failed = sorted(_name_of(each) for each in rounds_to_run(run) if each.current)
        write_record(submission.folder / "retry.json", failed, durable=True)
        return submission

    @classmethod
    def latest(cls, run: RunDirectory) -> "Submission | None":
        folders = (each for each in (run.path / _JOBS_FOLDER).glob("*") if each.name.isdecimal())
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

    def submit(self, nodes: int | None = None) -> list[str]:
        """Queues a job for each node count that has rounds due, or for the one given."""
        site = self.run.manifest().site
        options = [f"--chdir={self.folder}", "--output=%j.log", "--open-mode=append"]
        ids: list[str] = []
        try:
            for shape in shapes(each.point for each in self.due(nodes)):
                script = self.folder / f"nodes-{shape.nodes}.sh"
                asked = [*sbatch_options(site, shape), *options]
                publish(script, self._script(shape.nodes, asked))
                ids.append(commands.submit(script, asked))
        except BaseException:
            commands.cancel(ids)
            raise
        return ids

    def leave(self, note: Note) -> None:
        write_record(self.folder / f"{note.job}.note.json", note)

    def notes(self) -> list[Note]:
        return [read_record(file, Note) for file in sorted(self.folder.glob("*.note.json"))]

    def _script(self, nodes: int, options: list[str]) -> bytes:
        worker = [sys.executable, "-m", "iorig.slurm.job", str(self.folder), str(nodes)]
        return f"#!/bin/sh\n# sbatch {shlex.join(options)}\nexec {shlex.join(worker)}\n".encode(
            errors="surrogateescape"
        )


def jobs_of(run: RunDirectory, jobs: Iterable[Job]) -> list[Job]:
    """Successors have ids that nobody recorded, so a run's jobs are known by where they work."""
    folder = run.path.resolve() / _JOBS_FOLDER
    return [job for job in jobs if Path(job.folder).parent.resolve() == folder]


def _name_of(round_: Round) -> str:
    attempt = round_.current.number if round_.current else 0
    return f"point-{round_.point_index}/round-{round_.number}.{attempt}"
