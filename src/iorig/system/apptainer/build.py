"""Runs `apptainer build`. Running an image is runtime.py's."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.apptainer.runtime import APPTAINER, Runtime, find_runtime


def _builder(environment: Mapping[str, str]) -> Runtime:
    runtime = find_runtime(environment)
    if runtime.name != APPTAINER:
        raise InputError(
            "building an image takes Apptainer, and only `singularity` is on the PATH. Install "
            "conda-forge's `apptainer`, or build on another machine. SingularityCE can run the "
            "image."
        )
    return runtime


def version(environment: Mapping[str, str]) -> str:
    return _builder(environment).version(environment)


def is_confined_root() -> bool:
    """Root in a container lacks some capability. Apptainer asks for them all, and is refused."""
    if os.geteuid():
        return False
    held = re.search(r"^CapPrm:\s*(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    last = int(Path("/proc/sys/kernel/cap_last_cap").read_text())
    return held is not None and int(held[1], 16) != 2 ** (last + 1) - 1


def build(arguments: Sequence[str], folder: Path) -> int:
    """Returns the exit status of `apptainer build`, all of whose output is progress."""
    command = [_builder(os.environ).path, "build", *arguments]
    start = _start_in_user_namespace if is_confined_root() else _start
    with start(command, folder) as child:
        try:
            return child.wait()
        except KeyboardInterrupt:
            # It was interrupted too, and has gigabytes to delete.
            child.wait()
            raise


def _start(command: list[str], folder: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=2)


def _start_in_user_namespace(command: list[str], folder: Path) -> "subprocess.Popen[bytes]":
    """As --fakeroot would, but without the entry in /etc/subuid that root seldom has."""
    once_mapped = 'echo && read -r _ && exec "$@" >&2 </dev/null'
    child = subprocess.Popen(
        ["unshare", "--user", "--mount", "sh", "-c", once_mapped, "sh", *command],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    )
    assert child.stdin and child.stdout
    if child.stdout.readline():
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{child.pid}/{name}").write_text("0 0 65536\n")
        child.stdin.write(b"\n")
    return child
