"""This machine alone, with no queue and no time limit."""

import math
import socket
from collections.abc import Sequence
from pathlib import Path

from iorig.model.manifest import Site
from iorig.model.scheduler import Checked, Job, JobSize, JobStatus, Scheduler, SchedulerError


class ThisMachine:
    id = ""
    node_name_variable = ""

    def nodes(self) -> list[str]:
        return [socket.gethostname()]

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return inherited

    def status(self) -> JobStatus:
        return JobStatus(math.inf)

    def last_suspension(self) -> str:
        return ""

    def advice_on_mpi(self, launcher: str) -> str:
        return ""


class Local:
    has_queue = False

    def check(self, site: Site, sizes: Sequence[JobSize], run: Path) -> Checked:
        return Checked()

    def submit(self, site: Site, size: JobSize, command: Sequence[str], folder: Path) -> str:
        raise SchedulerError(f"site {site.name} has no queue")

    def jobs(self, logs: Sequence[Path] = ()) -> list[Job]:
        return []

    def cancel(self, job_ids: Sequence[str]) -> None:
        pass

    def allocation(self) -> ThisMachine:
        return ThisMachine()


SCHEDULER: Scheduler = Local()
