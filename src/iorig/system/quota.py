"""How much a user may still write, on the file systems that have a way to ask."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import psutil

from iorig.model.errors import InputError
from iorig.model.manifest import Stack
from iorig.system import lustre
from iorig.system.environment import output_of
from iorig.system.mounts import mount_of
from iorig.system.units import KIB, format_size

_GPFS_TOOLS = "/usr/lpp/mmfs/bin"


def refuse_over_quota(stack: Stack, needed: int) -> None:
    room = quota_room(Path(stack.scratch), stack.filesystem, stack.mount_point)
    if room is not None and needed > room:
        raise InputError(
            f"the run needs {format_size(needed)} at once in {stack.scratch}, where your quota "
            f"leaves {format_size(room)}. Give another --scratch, or shrink the run with --scale "
            "or --set."
        )


def room_in_quota_report(report: str, mount_point: str, *, files: bool = False) -> int | None:
    """From quota(1): a mount point, then use, soft limit and hard limit, in KiB and in files."""
    figures = r"\s+(\d+)\*?\s+(\d+)\s+(\d+)\s"
    # A grace period stands between the two only while it runs.
    before = r"\s+\d+\*?\s+\d+\s+\d+(?:[ \t]+(?!\d+\*?\s)\S+)?" if files else ""
    lines = re.findall(rf"^\s*{re.escape(mount_point)}{before}{figures}", report, re.MULTILINE)
    rooms = (_left(*line, files=files) for line in lines)
    return min((room for room in rooms if room is not None), default=None)


def room_in_mmlsquota_report(report: str, *, files: bool = False) -> int | None:
    """From `mmlsquota -Y`. It does not say which fileset holds a path, so the roomiest counts."""
    rows = [line.split(":") for line in report.splitlines() if line.startswith("mmlsquota:")]
    records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:] if "HEADER" not in row]
    names = [("files" if files else "block") + each for each in ("Usage", "Quota", "Limit")]
    rooms = [_left(*(record.get(name, "") for name in names), files=files) for record in records]
    return None if None in rooms else max((room or 0 for room in rooms), default=None)


def quota_room(
    scratch: Path, filesystem: str, mount_point: str, *, files: bool = False
) -> int | None:
    """In bytes, or in files. None where there is no quota."""
    if filesystem == "lustre":
        return lustre.quota_room(scratch if scratch.exists() else scratch.parent, files=files)
    if filesystem == "gpfs":
        mounts = psutil.disk_partitions(all=True)
        device = next(each.device for each in mounts if each.mountpoint == mount_point)
        return room_in_mmlsquota_report(_report("mmlsquota", "-Y", Path(device).name), files=files)
    options = ["--no-wrap", "--show-mntpoint", "--hide-device", "--filesystem-list"]
    return room_in_quota_report(_report("quota", *options, mount_point), mount_point, files=files)


class Room(NamedTuple):
    """What can still be written to a folder."""

    amount: int
    by_quota: bool = False

    def said(self, amount: str) -> str:
        return f"your quota leaves {amount}" if self.by_quota else f"{amount} are free"


def room_in(scratch: Path, *, files: bool = False) -> Room | None:
    """In bytes, or in files. None where nothing limits it, as for files on Btrfs."""
    usage = os.statvfs(scratch if scratch.exists() else scratch.parent)
    rooms = []
    if usage.f_files if files else usage.f_blocks:
        rooms.append(Room(usage.f_favail if files else usage.f_bavail * usage.f_frsize))
    if (left := quota_room(scratch, *mount_of(scratch), files=files)) is not None:
        rooms.append(Room(left, by_quota=True))
    return min(rooms, default=None)


def _report(program: str, *arguments: str) -> str:
    found = shutil.which(program) or shutil.which(program, path=_GPFS_TOOLS)
    return output_of([found, *arguments], {**os.environ, "LC_ALL": "C"}) if found else ""


def _left(used: str, soft: str, hard: str, *, files: bool) -> int | None:
    if not (used + soft + hard).isdecimal() or not (limit := int(hard) or int(soft)):
        return None
    return max(limit - int(used), 0) * (1 if files else KIB)
