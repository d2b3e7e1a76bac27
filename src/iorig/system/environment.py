"""The environment in which ranks start: ours, as changed by the site's prologue."""

import os
import re
import sysconfig
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.system.process import WITH_STDOUT, run_tool

Environment = dict[str, str]

SHELL = "bash"
_PROBE_TIMEOUT_S = 120


def site_environment(site: Site) -> Environment:
    functions = Path(__file__).with_name("prologue.sh").read_text(encoding="utf-8")
    # The colon keeps the braces valid around a prologue that is empty, or all comments.
    script = f"set -e; {{ :; {site.prologue}\n}} >&2\nenv -0"
    # Through eval, the line numbers in bash's messages stay those of the prologue.
    done = run_tool([SHELL, "-c", f'eval "$1"; shift; {script}', SHELL, functions])
    if done.returncode:
        raise InputError(f"the prologue of site {site.name} failed: {done.cause}")
    entries = (
        entry.partition("=") for entry in os.fsdecode(done.stdout_bytes).split("\0") if entry
    )
    environment = {name: value for name, _, value in entries}
    if "PATH" not in environment:
        raise InputError(
            f"the prologue of site {site.name} leaves no PATH. Remove its `exit` or `unset`."
        )
    # Our own programs are found even if this iorig's virtual environment is not active.
    environment["PATH"] = os.pathsep.join([environment["PATH"], sysconfig.get_path("scripts")])
    _refuse_missing_files(site.variables)
    return {
        name: value
        for name, value in (environment | site.variables).items()
        if value or name not in site.variables
    }


def _refuse_missing_files(variables: Environment) -> None:
    """The loader and ROMIO would go on without them."""
    files = {
        "LD_PRELOAD": re.split(r"[: ]", variables.get("LD_PRELOAD", "")),
        "ROMIO_HINTS": [variables.get("ROMIO_HINTS", "")],
    }
    for name, paths in files.items():
        # The loader searches for a bare name, and fills in $LIB.
        for path in (each for each in paths if "/" in each and "$" not in each):
            if not Path(path).exists():
                raise InputError(
                    f"the run needs {name}={variables[name]}, and there is no {path}. Restore it; "
                    f"or start a new run with {name} set to another value, or to an empty one."
                )


def output_of(command: list[str], environment: Environment) -> str:
    """All that a program prints when asked about itself, whatever its exit status."""
    return run_tool(command, env=environment, timeout_s=_PROBE_TIMEOUT_S, stderr=WITH_STDOUT).stdout
