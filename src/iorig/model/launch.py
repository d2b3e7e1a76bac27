"""One launch's folder, and whether what it holds is still whole."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import read_record
from iorig.model.outcome import Outcome
from iorig.model.plan import Configuration

OUTCOME_FILE = "outcome.json"


@dataclass(frozen=True)
class Launch:
    """One execution of one command, and the folder that holds what it printed."""

    configuration: Configuration
    folder: Path
    outcome: Outcome | None
    damaged: bool = False
    """Its files changed after it ended. It counts as failed, so a resume runs its round again."""

    @property
    def stdout(self) -> Path:
        return self.folder / "stdout"

    @property
    def stderr(self) -> Path:
        return self.folder / "stderr"


def read_launch(configuration: Configuration, folder: Path) -> Launch:
    # An empty outcome is what a crash of the machine leaves of one that was not yet synced.
    if not _size(folder / OUTCOME_FILE):
        return Launch(configuration, folder, None)
    try:
        outcome = read_record(folder / OUTCOME_FILE, Outcome)
        damage = _damage_to_output(outcome, folder) if outcome.state == "done" else ""
    except InputError:
        outcome, damage = Outcome(state="failed"), f"{OUTCOME_FILE} cannot be read"
    if damage:
        reason = f"The launch's record is damaged: {damage}. A resume runs its round again."
        outcome = replace(outcome, state="failed", reason=reason)
    return Launch(configuration, folder, outcome, damaged=bool(damage))


def _damage_to_output(outcome: Outcome, folder: Path) -> str:
    for name, recorded in outcome.output_bytes.items():
        if (size := _size(folder / name)) != recorded:
            return f"{name} has {size:,} bytes, and had {recorded:,}"
    # The first release recorded no sizes. An imported launch has no allocation, and no output here.
    if not outcome.output_bytes and outcome.allocation and not _ends_with_a_line(folder / "stdout"):
        return "stdout is empty or cut short"
    return ""


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


def _ends_with_a_line(file: Path) -> bool:
    return _size(file) > 0 and file.read_bytes().endswith(b"\n")
