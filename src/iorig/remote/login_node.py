"""The far side of `RemoteHost`: does to the copy what `run`, `status` and `cancel` do to a run."""

import dataclasses
import io
import select
import sys
from itertools import count
from pathlib import Path

import msgspec

from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.remote import archives
from iorig.remote.messages import Answer, Finished, Line, Said, Submitted, ToObserve
from iorig.running.context import Context
from iorig.running.host import ThisHost
from iorig.running.journal import Launched
from iorig.running.submission import Submission, jobs_of


class LoginNode:
    def __init__(self, context: Context, copy: Path) -> None:
        context = dataclasses.replace(
            context, tell=lambda message: _print(Said(message)), sleep=_sleep_while_wanted
        )
        self._host = ThisHost(context)
        self._run = RunDirectory(copy.resolve())

    def answer(self, command: str, *, wait: bool, seen: int) -> None:
        try:
            result = self._do(command, wait=wait, seen=seen)
        except (InputError, OSError, msgspec.ValidationError) as error:
            _print(Answer(error=str(error)))
        else:
            _print(Answer(msgspec.Raw(msgspec.json.encode(result))))

    def _do(self, command: str, *, wait: bool, seen: int) -> object:
        host, run = self._host, self._run
        match command:
            case "observe":
                asked = msgspec.json.decode(sys.stdin.buffer.read(), type=ToObserve)
                return host.observe(asked.manifest, asked.plan, asked.needed_bytes, run.path)
            case "jobs":
                jobs = host.jobs(run, wait=wait)
                # An empty list lets the copy be deleted, so it must be the scheduler's own word.
                return jobs_of(run, host.context.scheduler.jobs()) if jobs is None else jobs
            case "submit":
                host.submit(self._submission())
            case "follow":
                self._follow(seen)
            case "cancel":
                host.cancel(run)
            case "clean-up":
                host.clean_up(run)
            case _:
                raise InputError(f"the cluster's iorig has no `login-node {command}`")
        return None

    def _follow(self, seen: int) -> None:
        """The first `seen` launches were sent over an earlier connection."""
        numbers = count()

        def on_launch(launch: Launched) -> None:
            if next(numbers) >= seen:
                archive = io.BytesIO()
                archives.pack(self._run.path, archive, ["allocations", launch.folder])
                _print(Finished(launch, archive.getvalue()))

        submission = self._submission()
        self._host.submit_and_wait(submission, on_launch, lambda job: _print(Submitted(job)))

    def _submission(self) -> Submission:
        if not (submission := Submission.latest(self._host.context, self._run)):
            raise InputError(f"{self._run.path} has lost the folder of its jobs")
        return submission


def _sleep_while_wanted(seconds: float) -> None:
    """Our input stirs if the connection is lost, or if the next command has come after Ctrl-C."""
    if select.select([sys.stdin], [], [], seconds)[0]:
        sys.exit(0)


def _print(line: Line) -> None:
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(line) + b"\n")
    sys.stdout.buffer.flush()
