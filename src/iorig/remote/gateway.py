"""The way to a run's jobs: straight to the Slurm on this machine, or through a command prefix."""

import secrets
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from iorig.model.files import file_sha256
from iorig.model.manifest import Site
from iorig.model.rundir import RunDirectory
from iorig.remote import copying
from iorig.remote.agent import Arguments, Result, connection
from iorig.remote.away import Ticket
from iorig.schedulers.slurm import commands, login
from iorig.schedulers.slurm.commands import Job
from iorig.schedulers.slurm.requests import words_of
from iorig.system.apptainer import sif
from iorig.system.units import MIB

_PIECE_BYTES = 8 * MIB


class Gateway:
    def __init__(self, run: RunDirectory, prefix: list[str], ticket: Ticket | None = None) -> None:
        self.run = run
        self.ticket = ticket
        self._prefix = prefix
        self._connection = connection(tuple(prefix)) if prefix else None
        self._home = ticket.home if ticket else ""

    @classmethod
    def to_site(cls, run: RunDirectory, site: Site) -> "Gateway":
        gateway = cls(run, words_of(site, "prefix", site.prefix))
        if site.prefix:
            gateway._home = gateway.call(login.iorig_home, site.parameters.get("iorig_home", ""))
        return gateway

    @classmethod
    def to_earlier_jobs(cls, run: RunDirectory) -> "Gateway | None":
        """Whatever site is asked for now, the jobs are where the last `run` sent them."""
        if ticket := Ticket.of(run):
            return cls(run, ticket.prefix, ticket)
        site = run.manifest().site
        is_here = site.scheduler == "slurm" and not site.prefix and commands.is_installed()
        return cls(run, []) if is_here else None

    @property
    def path(self) -> str:
        """Where the jobs find the run."""
        if not self._prefix:
            return str(self.run.path)
        return f"{self._home}/{login.RUNS}/{self.ticket.key if self.ticket else ''}"

    def call(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """Calls a function of login.py on the login node."""
        if self._connection:
            return self._connection.call(function, *arguments, **keywords)
        return function(*arguments, **keywords)

    def send(self) -> None:
        if self._prefix:
            self.ticket = Ticket.issue(self.run, self._prefix, self._home)
            for names in copying.batches(copying.sizes(self.run.path)):
                self.call(login.write_files, self.path, copying.read(self.run.path, names))

    def send_image(self, image: str) -> str:
        """Returns where the jobs find it. A path that is not here is taken to be there."""
        path = Path(image)
        if not (self._prefix and path.exists()):
            return image
        sif.check_whole(path)
        sha256 = file_sha256(path)
        if found := self.call(login.find_image, self._home, sha256):
            return found
        print(f"Copying {path.name} to the cluster.", file=sys.stderr)
        draft = secrets.token_hex(8)
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                self.call(login.add_to_image, self._home, draft, piece)
        return self.call(login.finish_image, self._home, draft, sha256)

    def jobs(self) -> list[Job]:
        return self.call(login.jobs, self.path)

    def fetch(self, folders: Sequence[str] = (".",)) -> None:
        """Brings in what the jobs have written to these folders of a copy."""
        if self.ticket:
            theirs = self.call(login.list_files, self.path, list(folders))
            for names in copying.batches(copying.news(theirs, self.run.path, folders)):
                copying.write(self.run.path, self.call(login.read_files, self.path, names))

    def look(self) -> list[Job]:
        """The run's jobs. On return, the run directory holds all that the ended ones wrote."""
        jobs = self.jobs()
        self.fetch()
        return jobs

    def tidy(self) -> None:
        """Once `look` has shown no live job: deletes the data of killed ones, and the copy."""
        self.call(login.sweep, list(self.run.allocations().values()))
        if self.ticket:
            self.call(login.remove_copy, self._home, self.ticket.key)
            self.ticket.file.unlink(missing_ok=True)
            self.ticket = None
