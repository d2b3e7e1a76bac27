"""What running a plan is handed from outside."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from iorig.model.program import Programs
from iorig.model.rundir import RunDirectory
from iorig.model.scheduler import Scheduler, SchedulerError
from iorig.running.rounds import RoundSource
from iorig.running.worker import Worker

Answer = TypeVar("Answer")

OUTAGE_LIMIT_S = 300


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True, kw_only=True)
class Context:
    scheduler: Scheduler
    programs: Programs
    source_for: Callable[[RunDirectory], RoundSource]
    job_command: Sequence[str]
    """What a job runs, followed by its submission's folder and its node count."""
    worker: type[Worker] = Worker
    tell: Callable[[str], None] = _to_stderr
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep

    def patiently(self, ask: Callable[[], Answer]) -> Answer:
        """Jobs outlive a restart of the scheduler or a broken connection, and so does this."""
        started, told = self.now(), False
        while True:
            try:
                return ask()
            except SchedulerError as error:
                if (waited := self.now() - started) > OUTAGE_LIMIT_S:
                    raise Outage(
                        f"{error}\nThat has lasted {OUTAGE_LIMIT_S} s. `iorig status` shows any "
                        "jobs that are still at work, and `iorig resume` then finishes the rest."
                    ) from error
                if not told:
                    self.tell(f"Waiting for the cluster to answer again: {error}")
                told = True
                self.sleep(pause_between_queries(waited))


class Outage(SchedulerError):
    """There was no answer for longer than a restart takes."""


def pause_between_queries(waited_s: float) -> float:
    """Short at first, for short runs; then a minute, to spare a busy scheduler."""
    return min(max(waited_s / 3, 2), 60)
