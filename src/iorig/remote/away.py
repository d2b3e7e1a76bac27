"""Run directories of which a copy is out on a cluster behind a command prefix.

The prefix is remembered in the user's own state folder. A run directory may be a stranger's, and
looking at it must never execute what its manifest says.
"""

import hashlib
import os
import sys
from pathlib import Path

from msgspec import Struct

from iorig.model.errors import InputError
from iorig.model.files import read_record, write_record
from iorig.model.rundir import RunDirectory
from iorig.system.state import state_home


class Ticket(Struct, frozen=True):
    run: str
    created: str
    """Tells the run from a later one in the same place."""
    prefix: list[str]
    home: str = ".iorig"
    """The folder on the cluster that holds the copy."""

    @classmethod
    def issue(cls, run: RunDirectory, prefix: list[str], home: str) -> "Ticket":
        ticket = cls(str(run.path.resolve()), run.manifest().created, prefix, home)
        ticket.file.parent.mkdir(parents=True, exist_ok=True)
        write_record(ticket.file, ticket, durable=True)
        return ticket

    @classmethod
    def of(cls, run: RunDirectory) -> "Ticket | None":
        file = _file_of(str(run.path.resolve()))
        ticket = read_record(file, cls) if file.is_file() else None
        return ticket if ticket and ticket.is_valid() else None

    @classmethod
    def all(cls) -> "list[Ticket]":
        return [read_record(file, cls) for file in (state_home() / "away").glob("*.json")]

    @property
    def file(self) -> Path:
        return _file_of(self.run)

    @property
    def key(self) -> str:
        """The name of the copy."""
        return _digest(self.run + self.created)

    def is_valid(self) -> bool:
        run = RunDirectory(Path(self.run))
        return run.exists() and run.manifest().created == self.created


def bring_home(run: RunDirectory) -> None:
    """Updates a run whose jobs work on a copy."""
    if ticket := Ticket.of(run):
        from iorig.remote.gateway import Gateway

        try:
            Gateway(run, ticket.prefix, ticket).fetch()
        except InputError as error:
            print(f"warning: {run.path} may be out of date: {error}", file=sys.stderr)


def _file_of(run: str) -> Path:
    return state_home() / "away" / f"{_digest(run)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
