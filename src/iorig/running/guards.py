"""Sees to it that the files which a run fingerprinted are the ones that it launches."""

import os
from dataclasses import dataclass
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Stack

# Each node has its own copy of these, which need not equal the login node's.
_OF_THE_NODE = ("/usr/", "/bin/", "/sbin/")
_IF_REWRITTEN = (
    " If the command itself rewrites this file, list the others in the parameter `executables`."
)


@dataclass
class Guard:
    """A job may wait for days, and a file can be built again under the same name at any time."""

    kind: str
    path: Path
    sha256: str
    advice: str = ""
    _verified: tuple[int, int, int] | None = None

    def check(self) -> None:
        if not self.path.is_file():
            raise InputError(
                f"the {self.kind} {self.path} is gone, or this node cannot see it. Keep it on a "
                "file system that all nodes mount."
            )
        status = self.path.stat()
        state = (status.st_ino, status.st_size, status.st_ctime_ns)
        if state != self._verified and file_sha256(self.path) != self.sha256:
            raise InputError(
                f"the {self.kind} {self.path} has changed since this run began. Restore the one "
                f"with the SHA-256 {self.sha256}, or start a new run.{self.advice}"
            )
        self._verified = state


def guards_of(stack: Stack) -> list[Guard]:
    guards = [Guard("image", Path(stack.image.path), stack.image.sha256)] if stack.image else []
    programs = [
        (each.path, each.sha256, each.in_image, _IF_REWRITTEN) for each in stack.executables
    ]
    if engine := stack.engine:
        programs.append(
            (engine.path, engine.sha256, bool(stack.image and stack.image.engine == engine), "")
        )
    for name, sha256, in_image, advice in programs:
        path = Path(name)
        if not in_image:
            is_own_copy = name.startswith(_OF_THE_NODE) and os.access(path, os.R_OK)
            guards.append(
                Guard("program", path, file_sha256(path) if is_own_copy else sha256, advice)
            )
    return guards
