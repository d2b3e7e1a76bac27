"""What a Lustre client can tell us: the file system's type, layouts, targets and quotas."""

import ctypes
import errno
import os
import re
import stat
import struct
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from iorig.model.outcome import Layout
from iorig.system.process import ToolMissing, ToolTimedOut, run_tool
from iorig.system.units import KIB

MAX_LAYOUT_FILES = 256
"""Each layout costs a request to the metadata server, and a launch may leave thousands of files."""

_SUPER_MAGIC = 0x0BD00BD0
_LFS_TIMEOUT_S = 30

# The structures of lustre_user.h, with the fields that we do not need as padding.
_MAGIC = struct.Struct("<I")
_PLAIN = struct.Struct("<24xIH2x")  # stripe size, stripe count
_STRIPE = struct.Struct("<20xI")  # OST index
_COMPOSITE = struct.Struct("<14xH16x")  # number of components
_COMPONENT = struct.Struct("<4xI16xII16x")  # flags, offset and size of its plain layout
_POOL_NAME_BYTES = 16
_STRIPES_START = {
    0x0BD10BD0: _PLAIN.size,
    0x0BD30BD0: _PLAIN.size + _POOL_NAME_BYTES,
    0x0BD50BD0: _PLAIN.size + _POOL_NAME_BYTES,
}
_COMPOSITE_MAGIC = 0x0BD60BD0
_INSTANTIATED = 0x10

# Used, soft limit, hard limit, grace. A star marks an exceeded limit, brackets a doubtful figure.
_QUOTA = re.compile(r"\s+\[?(\d+)[]*]*\s+\[?(\d+)]?\s+\[?(\d+)]?\s+(\S+)")


def is_lustre(path: Path) -> bool:
    """Asks the kernel, since the mount point of a failed mount is an ordinary directory."""
    statfs = (ctypes.c_long * 512)()  # room for any system's struct statfs; the type comes first
    found = ctypes.CDLL(None).statfs(os.fsencode(path), statfs) == 0
    return bool(found and statfs[0] == _SUPER_MAGIC)


def read_layouts(data_directory: Path) -> list[Layout]:
    """The layouts of up to MAX_LAYOUT_FILES files below the directory; none off Lustre."""
    if not is_lustre(data_directory):
        return []
    layouts = []
    for file in sorted(islice(_files_below(data_directory), MAX_LAYOUT_FILES)):
        try:
            attribute = os.getxattr(file, "lustre.lov")
        except OSError as error:
            # A file has no layout until it is opened for writing, and a dying rank may remove one.
            if error.errno not in (errno.ENODATA, errno.ENOENT):
                raise
        else:
            layouts += decode_layout(str(file.relative_to(data_directory)), attribute)
    return layouts


def decode_layout(file: str, attribute: bytes) -> list[Layout]:
    """One entry for a plain `lustre.lov`, and one per component in use for a composite one.

    A foreign layout, which keeps its data outside Lustre, gives none.
    """
    (magic,) = _MAGIC.unpack_from(attribute)
    if magic == _COMPOSITE_MAGIC:
        return [each for part in _components(attribute) for each in decode_layout(file, part)]
    if magic not in _STRIPES_START:
        return []
    stripe_bytes, stripe_count = _PLAIN.unpack_from(attribute)
    stripes = attribute[_STRIPES_START[magic] :][: stripe_count * _STRIPE.size]
    targets = [index for (index,) in _STRIPE.iter_unpack(stripes)]
    return [
        Layout(file=file, stripe_count=stripe_count, stripe_bytes=stripe_bytes, targets=targets)
    ]


def has_progressive_default(directory: Path) -> bool:
    return "lcm_entry_count" in _lfs("getstripe", "-d", str(directory))


def client_version() -> str | None:
    match = re.search(r"\d+\.\d+\.\d+", _lfs("--version"))
    return match[0] if match else None


def ost_count(path: Path) -> int | None:
    """How many OSTs of the path's file system are active; None where `lfs` cannot tell."""
    # Not `lfs osts`, which lists nothing for an ordinary user in a container.
    return _lfs("df", "--lazy", str(path.resolve())).count("[OST:") or None


def ost_bandwidth_limit(environment: Mapping[str, str]) -> int:
    """Bytes per second to which the testbed holds each OST; 0 without a limit, or elsewhere."""
    # In a file, since the limit can change while the nodes run.
    file = Path(environment.get("IORIG_OST_BANDWIDTH_FILE", ""))
    return int(file.read_text()) if file.is_file() else 0


def quota_room(directory: Path, *, files: bool = False) -> int | None:
    """Bytes, or files, that the tightest of the user, group and project quotas leaves, if any."""
    if not is_lustre(directory):
        return None
    path, status = str(directory.resolve()), directory.stat()
    owners = {
        "-u": os.geteuid(),
        "-g": status.st_gid if status.st_mode & stat.S_ISGID else os.getegid(),
    }
    # P: new files inherit the directory's project.
    if project := re.match(r"\s*([1-9]\d*) P ", _lfs("project", "-d", path)):
        owners["-p"] = int(project[1])
    rooms = (
        _room(_lfs("quota", "-q", kind, str(owner), path).partition(path)[2], files)
        for kind, owner in owners.items()
    )
    return min((room for room in rooms if room is not None), default=None)


def _room(figures: str, files: bool) -> int | None:
    match = _QUOTA.match(figures)
    # The four columns for files follow those for KiB.
    if match and files:
        match = _QUOTA.match(figures, match.end())
    if not match:
        return None
    used, soft, hard = map(int, match.groups()[:3])
    grace_is_over = match[4] in ("expired", "none")
    limit = soft if grace_is_over else hard or soft
    return max(limit - used, 0) * (1 if files else KIB) if limit else None


def _components(attribute: bytes) -> Iterator[bytes]:
    (count,) = _COMPOSITE.unpack_from(attribute)
    table = attribute[_COMPOSITE.size :][: count * _COMPONENT.size]
    for flags, offset, size in _COMPONENT.iter_unpack(table):
        if flags & _INSTANTIATED:
            yield attribute[offset : offset + size]


def _files_below(directory: Path) -> Iterator[Path]:
    """Lazy, unlike os.walk, so that a huge directory is not listed to its end."""
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_below(Path(entry.path))
            elif entry.is_file(follow_symlinks=False):
                yield Path(entry.path)


def _lfs(*arguments: str) -> str:
    """What `lfs` prints, even if it then fails, as it does when one target is down."""
    try:
        return os.fsdecode(run_tool(["lfs", *arguments], timeout_s=_LFS_TIMEOUT_S).stdout_bytes)
    except (ToolMissing, ToolTimedOut):
        return ""
