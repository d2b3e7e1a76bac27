"""Copies run directories between machines. What a job writes only ever grows, or is replaced."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath

from iorig.model.errors import InputError
from iorig.model.files import publish
from iorig.running.ownership import OWNERS_FOLDER
from iorig.system.units import MIB

_BATCH_BYTES = 8 * MIB
_STAYS = (OWNERS_FOLDER, "report.html")
_WRITTEN_AT_HOME = ("manifest.json", "plan.json")


def sizes(root: Path, folders: Sequence[str] = (".",)) -> dict[str, int]:
    """Outcomes come last, so that no reader finds one beside half of its launch's output."""
    found = {}
    for folder, _, names in chain(*(os.walk(_inside(root, each)) for each in folders)):
        for path in (Path(folder, name) for name in names if not name.endswith(".part")):
            name = path.relative_to(root)
            if name.parts[0] not in _STAYS:
                with suppress(FileNotFoundError):
                    found[str(name)] = path.stat().st_size
    return dict(sorted(found.items(), key=lambda item: item[0].endswith("outcome.json")))


def news(theirs: Mapping[str, int], home: Path, folders: Sequence[str] = (".",)) -> dict[str, int]:
    """Those files of a copy that the run directory at home lacks, or holds in an earlier state."""
    ours = sizes(home, folders)
    return {
        name: size
        for name, size in theirs.items()
        if size != ours.get(name) and name not in _WRITTEN_AT_HOME
    }


def batches(files: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for name, size in files.items():
        batch.append(name)
        total += size
        if total >= _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def read(root: Path, names: list[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        with suppress(FileNotFoundError):
            files[name] = _inside(root, name).read_bytes()
    return files


def write(root: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = _inside(root, name)
        # A `status` and a `run` may copy at once, and the slower must not undo the other's work.
        is_stale = name.startswith("launches/") and path.exists()
        if not (is_stale and path.stat().st_size >= len(content)):
            path.parent.mkdir(parents=True, exist_ok=True)
            publish(path, content)


def _inside(root: Path, name: str) -> Path:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
        raise InputError(f"{name!r} would lie outside the run directory, so it was not copied")
    return root / name
