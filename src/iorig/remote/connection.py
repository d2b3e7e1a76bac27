"""One shell behind a command prefix, which runs all our commands: ssh may ask for a second factor.

The prefix is followed only by words that need no quoting, so it may hand them to a shell, as ssh
does. A random word marks where each command's output starts and ends, which keeps out whatever a
login script prints.
"""

import atexit
import os
import secrets
import shlex
import shutil
import signal
import subprocess
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import IO

from iorig.model.errors import InputError
from iorig.model.scheduler import SchedulerError

SHELL_COMMAND = ["bash", "-s"]
_CLOSE_S = 5


class Unreachable(SchedulerError):
    """The prefix did not lead to a shell, or no longer does."""


@cache
def connection(prefix: tuple[str, ...]) -> "Connection":
    shared = Connection(prefix)
    atexit.register(shared.close)
    return shared


class Connection:
    """Opened by the first command, and again by the command after one that broke it."""

    def __init__(self, prefix: Sequence[str]) -> None:
        self._prefix = prefix
        self._shell: subprocess.Popen[bytes] | None = None

    def run(
        self, script: str, on_line: Callable[[bytes], object], stdin: IO[bytes] | None = None
    ) -> int:
        """Runs it in the home folder, and returns its exit status. Its output gains a line end.

        If we are interrupted the script goes on, and sees the next one waiting on its input.
        """
        shell = self._shell = self._shell or self._open()
        assert shell.stdout
        mark = secrets.token_hex(16)
        script = f"(cd; {script}\n)"
        if stdin:
            # Input that the script leaves unread must not reach the shell as commands.
            size = stdin.seek(0, os.SEEK_END)
            script = f"head -c {size} | ({script}; s=$?; cat >/dev/null; exit $s)"
        self._send(os.fsencode(f"printf '\\n{mark}\\n'; {script}; printf '\\n{mark} %d\\n' $?\n"))
        start = f"{mark}\n".encode()
        if any(line == start for line in shell.stdout) and stdin:
            stdin.seek(0)
            self._send(stdin)
        for line in shell.stdout:
            if line.startswith(f"{mark} ".encode()) and line.endswith(b"\n"):
                return int(line.split()[1])
            on_line(line)
        self.close()
        raise Unreachable(
            f"the cluster cannot be reached: `{shlex.join([*self._prefix, *SHELL_COMMAND])}` "
            f"ended with status {shell.returncode}."
        )

    def output(self, script: str, stdin: IO[bytes] | None = None) -> str:
        """What a script prints. It must succeed."""
        lines: list[bytes] = []
        status = self.run(f"exec 2>&1; {script}", lines.append, stdin)
        text = os.fsdecode(b"".join(lines)[:-1])
        if status:
            cause = text.strip().rpartition("\0")[2][-500:] or f"exit status {status}"
            raise InputError(f"a command failed on the cluster: {cause}")
        return text

    def close(self) -> None:
        shell, self._shell = self._shell, None
        if shell:
            with suppress(OSError), shell:
                try:
                    shell.communicate(timeout=_CLOSE_S)
                except subprocess.TimeoutExpired:
                    shell.kill()

    def _send(self, content: bytes | IO[bytes]) -> None:
        assert self._shell and self._shell.stdin
        try:
            with suppress(BrokenPipeError):
                if isinstance(content, bytes):
                    self._shell.stdin.write(content)
                else:
                    shutil.copyfileobj(content, self._shell.stdin)
                self._shell.stdin.flush()
        except BaseException:
            # The shell would take the next command for the rest of this.
            self.close()
            raise

    def _open(self) -> "subprocess.Popen[bytes]":
        # Our own `iorig` comes first, for the testbed's prefix.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        program = shutil.which(self._prefix[0], path=path)
        if not program:
            raise InputError(f"the site's prefix starts with {self._prefix[0]}, which is not found")
        # It keeps the terminal, to ask for a password, but must outlive Ctrl-C to cancel the jobs.
        return subprocess.Popen(
            [program, *self._prefix[1:], *SHELL_COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        )
