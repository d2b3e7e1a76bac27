"""Runs one shell command to its end or its time limit, and stores what it prints."""

import os
import selectors
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from iorig.running.cleanup import MARKER_VARIABLE, end_ranks
from iorig.system.environment import SHELL, Environment
from iorig.system.units import MIB, format_size

MAX_OUTPUT_BYTES = 64 * MIB
_LONGEST_WAIT_S = 3600  # The selector overflows on a limit of weeks.


class Stopped(Exception):
    """We ended the command, for the reason given."""


class TimedOut(Stopped):
    pass


def run_shell(
    command: str,
    environment: Environment,
    stdout: Path,
    stderr: Path,
    timeout_s: float,
    directory: str = "",
) -> int:
    """Returns the exit status."""
    return run_timed(command, environment, stdout, stderr, timeout_s, directory)[0]


def run_timed(
    command: str,
    environment: Environment,
    stdout: Path,
    stderr: Path,
    timeout_s: float,
    directory: str = "",
) -> tuple[int, float]:
    """Also returns the wall time. Output passes through us, so that a full disk is noticed."""
    stdout.touch()
    stderr.touch()
    started = time.monotonic()
    with subprocess.Popen(
        [SHELL, "-o", "pipefail", "-c", command],
        env=environment,
        cwd=directory or stdout.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        ending = _Ending(process)
        try:
            _copy_output(process, ending, stdout, stderr, timeout_s)
            return process.returncode, ending.time - started
        except BaseException:
            end_ranks({environment[MARKER_VARIABLE]})
            raise
        finally:
            os.close(ending.pipe)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class _Ending:
    """A pipe that closes when a process ends, and the time at which it did.

    A wait with a time limit would poll, and the kernels of many clusters have no pidfd.
    """

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.time = 0.0
        self.pipe, other_end = os.pipe()

        def wait() -> None:
            process.wait()
            self.time = time.monotonic()
            os.close(other_end)

        threading.Thread(target=wait, daemon=True).start()


def _copy_output(
    process: "subprocess.Popen[bytes]",
    ending: _Ending,
    stdout: Path,
    stderr: Path,
    timeout_s: float,
) -> None:
    deadline = time.monotonic() + timeout_s
    copied = 0
    with selectors.DefaultSelector() as pipes:
        for pipe, path in ((process.stdout, stdout), (process.stderr, stderr), (ending.pipe, None)):
            assert pipe is not None
            pipes.register(pipe, selectors.EVENT_READ, path)
        while (left := deadline - time.monotonic()) > 0:
            ended = ending.pipe not in pipes.get_map()
            ready = pipes.select(0 if ended else min(left, _LONGEST_WAIT_S))
            # A process left in the background may hold the pipes open for ever.
            if ended and not ready:
                return
            for key, _ in ready:
                if chunk := os.read(key.fd, MIB):
                    _append(key.data, chunk)
                    copied += len(chunk)
                else:
                    pipes.unregister(key.fileobj)
            if copied > MAX_OUTPUT_BYTES:
                raise Stopped(f"printed more than the limit of {format_size(MAX_OUTPUT_BYTES)}")
    raise TimedOut(f"timed out after {timeout_s:g} s. If it needs longer, raise --timeout")


def _append(path: Path, chunk: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(chunk)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
