"""The environment in which ranks start: ours, as changed by the site's prologue."""

import os
import subprocess
import sysconfig

from iorig.errors import InputError
from iorig.model.manifest import Site

Environment = dict[str, str]

SHELL = "bash"
_PROBE_TIMEOUT_S = 120


def site_environment(site: Site) -> Environment:
    # The colon keeps the braces valid around a prologue that is empty, or all comments.
    script = f"set -e\n{{ :\n{site.prologue}\n}} >&2\nenv -0"
    done = subprocess.run(
        [SHELL, "-c", script], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        cause = os.fsdecode(done.stderr).strip() or f"exit status {done.returncode}"
        raise InputError(f"the prologue of site {site.name} failed: {cause}")
    entries = (entry.partition("=") for entry in os.fsdecode(done.stdout).split("\0") if entry)
    environment = {name: value for name, _, value in entries}
    if "PATH" not in environment:
        raise InputError(
            f"the prologue of site {site.name} leaves no PATH. Remove its `exit` or `unset`."
        )
    # Our own programs are found even if this iorig's virtual environment is not active.
    environment["PATH"] = os.pathsep.join([environment["PATH"], sysconfig.get_path("scripts")])
    return environment


def output_of(command: list[str], environment: Environment) -> str:
    """All that a program prints when asked about itself, whatever its exit status."""
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=_PROBE_TIMEOUT_S,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired:
        raise InputError(f"`{' '.join(command)}` gave no answer in {_PROBE_TIMEOUT_S} s") from None
