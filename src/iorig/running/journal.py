"""The one file that a waiting `run` reads: a line for each launch that has ended.

The run directory may lie on the storage under test, so it is not searched while jobs are at work.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from iorig.model.outcome import Outcome

_FILE = "progress.jsonl"


class Launched(Struct, frozen=True):
    point: int
    round: int
    arm: int
    folder: str
    """Within the run directory."""
    outcome: Outcome
    """Only its state, reason and stage."""
    left: int = 0
    """The launches that the whole run still had to do, as things stood before this round."""


OnLaunch = Callable[[Launched], None]


class News(Struct, frozen=True):
    launches: list[Launched]
    job_ended: bool
    """A job has ended, and left no other in the queue."""
    offset: int
    """Where the next reading starts."""


def add_launch(folder: Path, launch: Launched) -> None:
    _append(folder, launch)


def add_end(folder: Path) -> None:
    _append(folder, None)


def read(folder: Path, offset: int) -> News:
    try:
        with (folder / _FILE).open("rb") as file:
            file.seek(offset)
            *lines, _unfinished = file.read().split(b"\n")
    except FileNotFoundError:
        lines = []
    entries: list[Launched | None] = []
    for line in lines:
        # A node that died may have left half a line.
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            entries.append(msgspec.json.decode(line, type=Launched | None))
    launches = [entry for entry in entries if entry]
    return News(launches, None in entries, offset + sum(len(line) + 1 for line in lines))


def _append(folder: Path, entry: Launched | None) -> None:
    with (folder / _FILE).open("ab") as file:
        file.write(msgspec.json.encode(entry) + b"\n")
