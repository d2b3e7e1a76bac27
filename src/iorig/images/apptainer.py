"""Speaks to Apptainer."""

import csv
import io
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from iorig.errors import InputError
from iorig.model.plan import IMAGE_VARIABLE

EXEC = f'apptainer exec "${IMAGE_VARIABLE}"'
"""Shell words that run what follows them in a run's image."""

_START_TIMEOUT_S = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CURES = {
    r"user namespace|setgroups|uid_map": (
        "Without its setuid part, Apptainer needs unprivileged user namespaces. Ask the "
        "administrator for either."
    ),
    r"squashf|image format|input/output error|executable file not found": (
        "Copy or build the image again. If it is sound and FUSE is closed to you, put "
        "`export APPTAINER_UNSQUASH=1` in the site's prologue."
    ),
    r"mount source": "Correct that path in the site's image_binds, or in APPTAINER_BIND.",
}


def program(environment: Mapping[str, str]) -> str:
    if found := shutil.which("apptainer", path=environment["PATH"]):
        return found
    if environment.get("IORIG_SHARED_HOST") == "1":
        raise InputError("this testbed has no Apptainer. Give it one: iorig testbed up --apptainer")
    raise InputError(
        "images need Apptainer, and `apptainer` is not on the PATH. Load its module (for a run, "
        "in the site's prologue), or install conda-forge's `apptainer`."
    )


def version(environment: Mapping[str, str]) -> str:
    done = _capture([program(environment), "--version"], environment)
    return os.fsdecode(done.stdout).strip().rpartition(" ")[2]


def execute(image: str, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
    """What a command prints in an image."""
    done = _capture([program(environment), "exec", image, *command], environment)
    if done.returncode == 0:
        return done.stdout
    lines = _COLOUR.sub("", os.fsdecode(done.stderr)).splitlines()
    said = [
        " ".join(line.split()) for line in lines if line and not line.startswith(("INFO", "WARN"))
    ]
    cause = " ".join(said[-3:]) or f"exit status {done.returncode}"
    cures = (
        cure for sign, cure in _CURES.items() if re.search(sign, cause.replace(image, ""), re.I)
    )
    cure = next(cures, f"`apptainer --debug exec {image} true` shows more.")
    raise InputError(f"Apptainer cannot start {image}: {cause}\n{cure}")


def mount_variable(paths: Iterable[Path]) -> str:
    """A value for APPTAINER_MOUNT, which unlike APPTAINER_BIND can hold any path."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        ("type=bind", f"source={path}", f"destination={path}") for path in dict.fromkeys(paths)
    )
    return text.getvalue().rstrip("\n")


def is_confined_root() -> bool:
    """Root in a container lacks some capability. Apptainer asks for them all, and is refused."""
    if os.geteuid():
        return False
    held = re.search(r"^CapPrm:\s*(\w+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    last = int(Path("/proc/sys/kernel/cap_last_cap").read_text())
    return held is not None and int(held[1], 16) != 2 ** (last + 1) - 1


def build(arguments: Sequence[str], folder: Path) -> int:
    """Returns the exit status of `apptainer build`, all of whose output is progress."""
    command = [program(os.environ), "build", *arguments]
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


def _capture(
    command: list[str], environment: Mapping[str, str]
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command,
            env=environment,
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_START_TIMEOUT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{command[0]} gave no answer in {_START_TIMEOUT_S} s") from None
    except OSError as error:
        raise InputError(f"{command[0]} cannot start: {error.strerror}") from error
