"""Calls the functions of login.py behind a command prefix, over one standing connection.

The far end is `iorig slurm-agent`. Its words need no quoting, so the prefix may be one that hands
them to a shell, as ssh does. Each message is a line of JSON.
"""

import atexit
import inspect
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ParamSpec, TypeVar, cast, get_type_hints

import msgspec

from iorig.model.errors import InputError
from iorig.schedulers.slurm import login
from iorig.schedulers.slurm.commands import QueueFull, SlurmError
from iorig.system.version import VERSION

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Tells a reply from whatever a login script prints.
_MARK = b"iorig-reply "
_ERRORS: dict[str, type[InputError]] = {each.__name__: each for each in (SlurmError, QueueFull)}


class Unreachable(SlurmError):
    """The prefix did not lead to an agent."""


class _Request(msgspec.Struct):
    version: str
    function: str
    arguments: list[Any]


class _Reply(msgspec.Struct):
    result: Any = None
    error: str = ""
    kind: str = ""


def serve() -> None:
    for line in sys.stdin.buffer:
        reply = _answer(msgspec.json.decode(line, type=_Request))
        sys.stdout.buffer.write(b"\n" + _MARK + msgspec.json.encode(reply) + b"\n")
        sys.stdout.buffer.flush()


def _answer(request: _Request) -> _Reply:
    if request.version != VERSION:
        return _Reply(error=_other_iorig(f"{VERSION} there, {request.version} here"))
    try:
        function = getattr(login, request.function)
        types = get_type_hints(function)
        given = zip(inspect.signature(function).parameters, request.arguments, strict=True)
        arguments = [msgspec.convert(value, types[name]) for name, value in given]
    except (AttributeError, ValueError, msgspec.ValidationError) as error:
        return _Reply(error=_other_iorig(error))
    try:
        return _Reply(function(*arguments))
    except (InputError, OSError) as error:
        return _Reply(error=str(error), kind=type(error).__name__)


def _other_iorig(evidence: object) -> str:
    return (
        f"the cluster has another iorig than this machine ({evidence}). Install the same on both; "
        "for the testbed, `iorig testbed up` does."
    )


@cache
def connection(prefix: tuple[str, ...]) -> "Connection":
    """One for each prefix: it may take seconds to open."""
    opened = Connection(list(prefix))
    atexit.register(opened.close)
    return opened


class Connection:
    """Opened by the first call, and again by the call after one that broke it."""

    def __init__(self, prefix: list[str]) -> None:
        self._prefix = prefix
        self._agent: subprocess.Popen[bytes] | None = None

    def call(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> Result:
        request = _Request(VERSION, function.__name__, list(arguments))
        try:
            reply = self._exchange(msgspec.json.encode(request))
        except BaseException:
            self.close()
            raise
        if reply.error:
            raise _ERRORS.get(reply.kind, InputError)(reply.error)
        try:
            return cast(Result, msgspec.convert(reply.result, get_type_hints(function)["return"]))
        except msgspec.ValidationError as error:
            raise InputError(_other_iorig(error)) from error

    def close(self) -> None:
        """Lets the agent finish what it was asked, so that no job is queued behind our back."""
        agent, self._agent = self._agent, None
        if agent:
            with suppress(OSError):
                agent.communicate()

    def _exchange(self, request: bytes) -> _Reply:
        agent = self._agent = self._agent or self._start()
        assert agent.stdin and agent.stdout
        with suppress(BrokenPipeError):
            agent.stdin.write(request + b"\n")
            agent.stdin.flush()
        for line in agent.stdout:
            if line.startswith(_MARK) and line.endswith(b"\n"):
                return msgspec.json.decode(line[len(_MARK) :], type=_Reply)
        raise Unreachable(
            f"the cluster cannot be reached: `{shlex.join(self._prefix)} iorig` ended with status "
            f"{agent.wait()}."
        )

    def _start(self) -> "subprocess.Popen[bytes]":
        # Our own `iorig` comes first, for the testbed's prefix.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        program = shutil.which(self._prefix[0], path=path)
        if not program:
            raise InputError(f"the site's prefix starts with {self._prefix[0]}, which is not found")
        # In a session of its own, Ctrl-C leaves it standing for the jobs to be cancelled through.
        return subprocess.Popen(
            [program, *self._prefix[1:], "iorig", "slurm-agent"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
