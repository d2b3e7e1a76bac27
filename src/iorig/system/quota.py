"""How much a user may still write, on the file systems that have a way to ask."""

import os
import re
import shutil
from pathlib import Path

import psutil

from iorig.model.errors import InputError
from iorig.model.manifest import Stack
from iorig.system import lustre
from iorig.system.environment import output_of
from iorig.system.units import KIB, format_size

_GPFS_TOOLS = "/usr/lpp/mmfs/bin"


def refuse_over_quota(stack: Stack, needed: int) -> None:
    room = _room(stack)
    if room is not None and needed > room:
        raise InputError(
            f"the run needs {format_size(needed)} at once in {stack.scratch}, where your quota "
            f"leaves {format_size(room)}. Give another --scratch, or shrink the run with --scale "
            "or --set."
        )


def room_in_quota_report(report: str, mount_point: str) -> int | None:
    """From quota(1), whose lines give a mount point, then KiB used, soft limit and hard limit."""
    line = rf"^\s*{re.escape(mount_point)}\s+(\d+)\*?\s+(\d+)\s+(\d+)\s"
    rooms = (_left(*figures) for figures in re.findall(line, report, re.MULTILINE))
    return min((room for room in rooms if room is not None), default=None)


def room_in_mmlsquota_report(report: str) -> int | None:
    """From `mmlsquota -Y`. It does not say which fileset holds a path, so the roomiest counts."""
    rows = [line.split(":") for line in report.splitlines() if line.startswith("mmlsquota:")]
    records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:] if "HEADER" not in row]
    rooms = [
        _left(*(record.get(name, "") for name in ("blockUsage", "blockQuota", "blockLimit")))
        for record in records
    ]
    return None if None in rooms else max((room or 0 for room in rooms), default=None)


def _room(stack: Stack) -> int | None:
    scratch = Path(stack.scratch)
    if stack.filesystem == "lustre":
        return lustre.quota_room(scratch if scratch.exists() else scratch.parent)
    if stack.filesystem == "gpfs":
        mounts = psutil.disk_partitions(all=True)
        device = next(each.device for each in mounts if each.mountpoint == stack.mount_point)
        return room_in_mmlsquota_report(_report("mmlsquota", "-Y", Path(device).name))
    options = ["--no-wrap", "--show-mntpoint", "--hide-device", "--filesystem-list"]
    return room_in_quota_report(_report("quota", *options, stack.mount_point), stack.mount_point)


def _report(program: str, *arguments: str) -> str:
    found = shutil.which(program) or shutil.which(program, path=_GPFS_TOOLS)
    return output_of([found, *arguments], {**os.environ, "LC_ALL": "C"}) if found else ""


def _left(used: str, soft: str, hard: str) -> int | None:
    if not (used + soft + hard).isdecimal() or not (limit := int(hard) or int(soft)):
        return None
    return max(limit - int(used), 0) * KIB
