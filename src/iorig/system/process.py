"""Runs an outside tool to its end. Only what streams or outlives the call needs a Popen."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from iorig.model.errors import InputError

Stream = IO[Any] | int

CAPTURED = subprocess.PIPE
WITH_STDOUT = subprocess.STDOUT
"""For `stderr`: both streams are captured as one."""
SHOWN = 2
"""For `stdout` or `stderr`: the user sees it on our standard error, and it is not captured."""


class ToolCannotStart(InputError):
    pass


class ToolMissing(ToolCannotStart):
    pass


class ToolTimedOut(InputError):
    pass


@dataclass(frozen=True)
class ToolResult:
    returncode: int
    stdout: str
    stderr: str
    stdout_bytes: bytes
    """For paths and variables, which need not be UTF-8."""

    @property
    def cause(self) -> str:
        """Why the tool failed, in its own words if it gave any."""
        return self.stderr.strip() or f"exit status {self.returncode}"


def run_tool(
    command: Sequence[str | Path],
    *,
    check: bool = False,
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
    timeout_s: float | None = None,
    stdin: Stream | None = subprocess.DEVNULL,
    stdout: Stream = CAPTURED,
    stderr: Stream = CAPTURED,
    new_session: bool = False,
) -> ToolResult:
    """Raises an InputError if the tool cannot start, takes too long or, with `check`, fails."""
    name = command[0]
    try:
        done = subprocess.run(  # noqa: TID251
            command,
            env=env,
            cwd=cwd,
            timeout=timeout_s,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=new_session,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ToolTimedOut(f"`{name}` gave no answer in {timeout_s:g} s") from None
    except OSError as error:
        if cwd is not None and str(error.filename) == str(cwd):
            raise ToolCannotStart(f"`{name}` cannot start in {cwd}: {error.strerror}") from error
        if isinstance(error, FileNotFoundError) and "/" not in str(name):
            raise ToolMissing(f"`{name}` is not on the PATH") from None
        raise ToolCannotStart(f"`{name}` cannot start: {error.strerror}") from error
    printed, complaints = done.stdout or b"", done.stderr or b""
    result = ToolResult(
        returncode=done.returncode,
        stdout=printed.decode(errors="replace"),
        stderr=complaints.decode(errors="replace"),
        stdout_bytes=printed,
    )
    if check and result.returncode:
        raise InputError(f"`{name}` failed: {result.cause}")
    return result
