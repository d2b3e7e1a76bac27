"""Packs a run directory for the cluster, and merges what comes back into it."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import IO

from iorig.model.errors import InputError
from iorig.model.launch import OUTCOME_FILE, read_launch
from iorig.model.plan import Configuration
from iorig.running.machines import SPACK_LOCK
from iorig.running.ownership import OWNERS_FOLDER

_LAUNCHES = "launches"
_NEVER_SENT = (OWNERS_FOLDER, "report.html")
# A resume executes what these say, so the cluster may not change them.
_NEVER_TAKEN = (*_NEVER_SENT, "manifest.json", "plan.json", "inputs")


def pack(run: Path, archive: IO[bytes], names: Iterable[str] | None = None) -> None:
    with tarfile.open(fileobj=archive, mode="w", dereference=names is None) as tar:
        for name in names or sorted({each.name for each in run.iterdir()} - set(_NEVER_SENT)):
            tar.add(run / name, name, filter=lambda each: None if _is_draft(each.name) else each)


def wanted(listing: Iterable[str], run: Path) -> list[str]:
    """Which to fetch, of the paths down to a copy's launch folders. Whole launches never change."""
    return [
        str(path)
        for path in map(PurePosixPath, listing)
        if path.parts and _may_come_home(path)
        if len(path.parts) == {_LAUNCHES: 3, "inputs": 2}.get(path.parts[0], 1)
        if not (path.parts[0] == _LAUNCHES and _is_whole(run / path))
    ]


def unpack(archive: IO[bytes], run: Path, *, final: bool) -> None:
    """Takes only plain files, and none unless the whole archive is sound."""
    archive.seek(0)
    with tempfile.TemporaryDirectory(prefix="iorig-copy-") as copy:
        try:
            with tarfile.open(fileobj=archive, mode="r:") as tar:
                for member in tar:
                    _extract(tar, member, Path(copy))
        except (tarfile.TarError, KeyError) as error:
            raise InputError(f"the archive from the cluster is damaged: {error}") from error
        merge(Path(copy), run, final=final)


def merge(copy: Path, run: Path, *, final: bool) -> None:
    """`final` says that no job is at work on the copy. If one is, it may be out of date by now.

    `status` and `run` may both be fetching, and the slower must not undo the other's work.
    """
    files = [each for each in copy.rglob("*") if each.is_file() and not each.is_symlink()]
    # Outcomes go last, so that no reader finds one beside half of its launch's output.
    for file in sorted(files, key=lambda each: (each.name == OUTCOME_FILE, -len(each.parts))):
        name = file.relative_to(copy)
        target, launch = run / name, Path(*name.parts[:3])
        if name.parts[0] == _LAUNCHES:
            has_ended = final or (copy / launch / OUTCOME_FILE).exists()
            is_news = has_ended and not _is_whole(run / launch)
        else:
            is_news = final or not target.exists() or _changed(target) <= _changed(file)
        if is_news and _may_come_home(PurePosixPath(name)):
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".{target.name}.{os.getpid()}.part")
            shutil.copy2(file, draft)
            draft.replace(target)


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, copy: Path) -> None:
    name = PurePosixPath(member.name)
    if name.is_absolute() or ".." in name.parts:
        raise InputError(
            f"{member.name!r} would lie outside the run directory, so nothing was copied"
        )
    if (member.isfile() or member.islnk()) and (content := tar.extractfile(member)):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        with (copy / name).open("wb") as file:
            shutil.copyfileobj(content, file)
        os.utime(copy / name, (member.mtime, member.mtime))


def _may_come_home(name: PurePosixPath) -> bool:
    is_ours = name.parts[0].lower() in _NEVER_TAKEN and name.parts != ("inputs", SPACK_LOCK)
    return not is_ours and not _is_draft(name.name)


def _is_draft(name: str) -> bool:
    return PurePosixPath(name).match(".*.part")


def _is_whole(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    launch = read_launch(Configuration(arm="", command=""), folder)
    return launch.outcome is not None and not launch.damaged


def _changed(file: Path) -> int:
    return int(file.stat().st_mtime)
