"""The one file that a waiting `run` reads: a line for each launch that has ended.

The run directory may lie on the storage under test, so it is not searched while jobs are at work.
"""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from iorig.model.launch import Launch
from iorig.model.outcome import Outcome
from iorig.model.plan import Plan
from iorig.model.rundir import Round, RunDirectory

_FILE = "progress.jsonl"


class Entry(Struct, frozen=True):
    point: int
    round: int
    arm: int
    folder: str
    """Within the run directory."""
    outcome: Outcome

    def launch_in(self, run: RunDirectory, plan: Plan) -> tuple[Round, Launch]:
        point = plan.points[self.point]
        launch = Launch(point.configurations[self.arm], run.path / self.folder, self.outcome)
        return Round(self.point, point, self.round, []), launch


class News(Struct, frozen=True):
    launches: list[Entry]
    job_ended: bool
    """A job has ended, and left no other in the queue."""
    offset: int
    """Where the next reading starts."""


def add_launch(folder: Path, run: RunDirectory, round_: Round, launch: Launch) -> None:
    assert launch.outcome is not None
    arm = round_.point.configurations.index(launch.configuration)
    outcome = Outcome(state=launch.outcome.state, reason=launch.outcome.reason)
    place = str(launch.folder.relative_to(run.path))
    _append(folder, Entry(round_.point_index, round_.number, arm, place, outcome))


def add_end(folder: Path) -> None:
    _append(folder, None)


def read(folder: Path, offset: int) -> News:
    try:
        with (folder / _FILE).open("rb") as file:
            file.seek(offset)
            *lines, _unfinished = file.read().split(b"\n")
    except FileNotFoundError:
        lines = []
    entries: list[Entry | None] = []
    for line in lines:
        # A node that died may have left half a line.
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            entries.append(msgspec.json.decode(line, type=Entry | None))
    launches = [entry for entry in entries if entry]
    return News(launches, None in entries, offset + sum(len(line) + 1 for line in lines))


def _append(folder: Path, entry: Entry | None) -> None:
    with (folder / _FILE).open("ab") as file:
        file.write(msgspec.json.encode(entry) + b"\n")
