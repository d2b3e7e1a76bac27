"""The directory under test."""

import os
import re
import shutil
import string
import tempfile
from contextlib import suppress
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.manifest import Manifest
from iorig.model.plan import Plan
from iorig.system.environment import Environment
from iorig.system.paths import typed_path
from iorig.system.quota import room_in
from iorig.system.units import format_size

_NOT_IN_A_DATA_PATH = {
    ":": "ROMIO takes what precedes it for a file system's name",
    "\n": "programs print the name on one line",
}


def scratch_path(manifest: Manifest, environment: Environment) -> Path:
    """--scratch as it is, or the site's with its variables filled in, or a temporary folder."""
    if manifest.settings.scratch:
        return typed_path(manifest.settings.scratch).resolve()
    if not manifest.site.scratch:
        return Path(tempfile.gettempdir(), f"iorig-scratch-{os.getuid()}").resolve()
    # An empty $SCRATCH would put the data in the working directory, or in the root.
    filled = {name: value for name, value in environment.items() if value}
    expanded = string.Template(manifest.site.scratch).safe_substitute(filled)
    if unset := re.search(r"\$\{?\w+\}?", expanded):
        raise InputError(
            f"the scratch path of site {manifest.site.name} uses {unset[0]}, which is not set. "
            "Set it, or give --scratch."
        )
    return typed_path(expanded).resolve()


def check_scratch(scratch: Path, run_path: Path | None) -> None:
    for character, reason in _NOT_IN_A_DATA_PATH.items():
        if character in str(scratch):
            raise InputError(
                f"the scratch path {str(scratch)!r} holds {character!r}: {reason}. "
                "Give another --scratch."
            )
    if run_path and run_path.resolve().is_relative_to(scratch):
        raise InputError(
            f"the run directory {run_path} lies inside the scratch space {scratch}, which gets "
            "filled and purged. Give another --out or --scratch."
        )
    # Only the last folder is made: a longer missing path is a typo, or a mount that failed.
    existing = scratch if scratch.exists() else scratch.parent
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"the scratch space {existing} is not a directory that you can write to")


def space_shortfall(scratch: Path, needed: int) -> str:
    """Why this many bytes do not fit, or nothing if they do."""
    free = shutil.disk_usage(scratch if scratch.exists() else scratch.parent).free
    if needed <= free:
        return ""
    return (
        f"the run needs {format_size(needed)} at once in {scratch}, which has {format_size(free)} "
        "free. Give another --scratch, or shrink the run with --scale or --set."
    )


def inode_shortfall(scratch: Path, plan: Plan) -> str:
    """Why the files of the largest launch do not fit, or nothing if they do."""
    needed = plan.peak_files(runnable_only=True)
    room = room_in(scratch, files=True) if needed else None
    if not room or needed <= room.amount:
        return ""
    return (
        f"the run needs {needed:,} inodes at once in {scratch}, where "
        f"{room.said(f'{room.amount:,}')}. Give another --scratch, or make fewer files with "
        "--scale or --set."
    )


def inode_warnings(manifest: Manifest, plan: Plan) -> list[str]:
    """For a plan, if this machine has the site's scratch space."""
    with suppress(InputError):
        scratch = scratch_path(manifest, dict(os.environ))
        if not manifest.site.prefix and scratch.parent.is_dir():
            return [shortfall] if (shortfall := inode_shortfall(scratch, plan)) else []
    return []


def space_warnings(manifest: Manifest, needed: int) -> list[str]:
    """For a plan, which may be made far from the site: what can be told from this machine."""
    if manifest.site.scheduler != "local":
        return []
    try:
        scratch = scratch_path(manifest, dict(os.environ))
    except InputError as error:  # A plan does not run the prologue, which may set the variable.
        return [str(error)]
    shortfall = scratch.parent.is_dir() and space_shortfall(scratch, needed)
    return [shortfall] if shortfall else []
