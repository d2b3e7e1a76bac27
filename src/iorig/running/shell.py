"""Runs one shell command to its end or its time limit, and stores what it prints."""

import os
import selectors
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from iorig.running.cleanup import MARKER_VARIABLE, end_ranks
from iorig.system.environment import SHELL, Environment
from iorig.system.units import MIB, format_size

MAX_OUTPUT_BYTES = 64 * MIB
_POLL_S = 0.25


class Stopped(Exception):
    """We ended the command, for the reason given."""


def run_shell(
    command: str, environment: Environment, stdout: Path, stderr: Path, timeout_s: float
) -> int:
    """Returns the exit status. Output passes through us, so that a full disk is noticed."""
    with subprocess.Popen(
        [SHELL, "-o", "pipefail", "-c", command],
        env=environment,
        cwd=stdout.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            return _copy_output(process, stdout, stderr, timeout_s)
        except BaseException:
            end_ranks({environment[MARKER_VARIABLE]})
            raise
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _copy_output(
    process: "subprocess.Popen[bytes]", stdout: Path, stderr: Path, timeout_s: float
) -> int:
    deadline = time.monotonic() + timeout_s
    copied = 0
    with selectors.DefaultSelector() as pipes:
        for pipe, path in ((process.stdout, stdout), (process.stderr, stderr)):
            assert pipe is not None
            path.touch()
            pipes.register(pipe, selectors.EVENT_READ, path)
        while time.monotonic() < deadline:
            if not pipes.get_map():
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(deadline - time.monotonic())
            ended = process.poll() is not None
            ready = pipes.select(0 if ended else _POLL_S)
            # A process left in the background may hold the pipes open for ever.
            if ended and not ready:
                return process.returncode
            for key, _ in ready:
                if chunk := os.read(key.fd, MIB):
                    _append(key.data, chunk)
                    copied += len(chunk)
                else:
                    pipes.unregister(key.fileobj)
            if copied > MAX_OUTPUT_BYTES:
                raise Stopped(f"printed more than the limit of {format_size(MAX_OUTPUT_BYTES)}")
    raise Stopped(f"timed out after {timeout_s:g} s. If it needs longer, raise --timeout")


def _append(path: Path, chunk: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(chunk)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
