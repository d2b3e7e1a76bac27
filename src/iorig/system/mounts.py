"""Which file system holds a path."""

from pathlib import Path

import psutil


def mount_of(path: Path) -> tuple[str, str]:
    """The type and mount point of the file system that holds a path."""
    # Of two mounts at one place the later is the visible one.
    mounts = reversed(psutil.disk_partitions(all=True))
    above = [mount for mount in mounts if path.is_relative_to(mount.mountpoint)]
    if not above:
        return "", ""
    nearest = max(above, key=lambda mount: len(mount.mountpoint))
    return nearest.fstype, nearest.mountpoint
