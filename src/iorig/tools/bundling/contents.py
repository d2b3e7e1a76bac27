"""Which files of a run directory go into a bundle."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from iorig.model.launch import OUTCOME_FILE
from iorig.model.rundir import RunDirectory
from iorig.running.ownership import OWNERS_FOLDER
from iorig.running.shell import MAX_OUTPUT_BYTES
from iorig.running.submission import JOBS_FOLDER
from iorig.system.units import format_size

LeftOut = dict[str, list[str]]
"""Paths within the run directory, by what they are."""

OUTPUTS = ("stdout", "stderr")
_FOLDERS = ("inputs", "launches", "allocations", JOBS_FOLDER)
_RECORDS = (".json", ".jsonl", ".sh")
# One is a lock, which would keep a reviewer out. The other is written anew.
_NOT_NEEDED = (OWNERS_FOLDER, "report.html")


def copy_run(run: RunDirectory, target: Path, *, anonymous: bool) -> LeftOut:
    left_out: LeftOut = {}
    # A job may be at work, and an outcome vouches for the output that was there before it.
    for file in sorted(_entries(run.path), key=lambda each: (each.name != OUTCOME_FILE, each)):
        name = file.relative_to(run.path)
        if name.parts[0] in _NOT_NEEDED or name.match(".*.part"):
            continue
        if reason := _unfit(file, name, anonymous):
            left_out.setdefault(reason, []).append(str(name))
        else:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / name)
    return left_out


def files_in(folder: Path) -> list[Path]:
    return sorted(each for each in folder.rglob("*") if each.is_file())


def is_text(file: Path, content: bytes) -> bool:
    """A crash can leave zeros in output, which is still read as text."""
    return file.name in OUTPUTS or b"\0" not in content


def _entries(run: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for top in run.iterdir():
        if top.name not in _FOLDERS:
            yield top
            continue
        for parent, folders, files in os.walk(top, onerror=fail):
            links = [name for name in folders if Path(parent, name).is_symlink()]
            yield from (Path(parent, name) for name in (*files, *links))


def _unfit(file: Path, name: Path, anonymous: bool) -> str:
    if name.parts[0] not in _FOLDERS and not (file.suffix in _RECORDS and file.is_file()):
        return "not part of the run's record"
    if file.is_symlink() or not file.is_file():
        return "not a plain file"
    # The limit on output is checked after each chunk.
    if file.stat().st_size > 2 * MAX_OUTPUT_BYTES:
        return f"larger than {format_size(2 * MAX_OUTPUT_BYTES)}"
    # A core dump holds the whole environment. A recipe's own files are needed to repeat it.
    if (anonymous or name.parts[0] != "inputs") and not is_text(file, file.read_bytes()):
        return "binary, so that it cannot be cleaned"
    return ""
