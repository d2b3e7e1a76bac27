"""Which run directories have a copy on a cluster behind a command prefix.

The prefix is remembered in the user's own state folder. A run directory may be a stranger's, and
looking at it must never execute what its manifest says.
"""

import hashlib
import os
from pathlib import Path

from msgspec import Struct

from iorig.model.files import read_record, write_record
from iorig.model.rundir import RunDirectory
from iorig.system.state import state_home

DEFAULT_HOME = ".iorig"
RUNS = "runs"
_STATE_FOLDER = "away"


class RemoteCopy(Struct, frozen=True):
    run: str
    created: str
    """Tells the run from a later one in the same place."""
    prefix: list[str]
    home: str = DEFAULT_HOME
    """The folder on the cluster that holds copies. A relative one starts at the user's home."""

    @classmethod
    def of(cls, run: RunDirectory) -> "RemoteCopy | None":
        file = _record_of(str(run.path.resolve()))
        copy = read_record(file, cls) if file.is_file() else None
        return copy if copy and copy.has_its_run() else None

    @classmethod
    def all(cls) -> "list[RemoteCopy]":
        return [read_record(file, cls) for file in (state_home() / _STATE_FOLDER).glob("*.json")]

    @property
    def record(self) -> Path:
        return _record_of(self.run)

    @property
    def name(self) -> str:
        return _digest(self.run + self.created)

    @property
    def path(self) -> str:
        """On the cluster."""
        return f"{self.home}/{RUNS}/{self.name}"

    def has_its_run(self) -> bool:
        run = RunDirectory(Path(self.run))
        return run.exists() and run.manifest().created == self.created

    def remember(self) -> None:
        self.record.parent.mkdir(parents=True, exist_ok=True)
        write_record(self.record, self, durable=True)

    def forget(self) -> None:
        self.record.unlink(missing_ok=True)


def _record_of(run: str) -> Path:
    return state_home() / _STATE_FOLDER / f"{_digest(run)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
