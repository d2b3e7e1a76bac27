"""What each job's script runs: python -m iorig.cli.job SUBMISSION_FOLDER NODES."""

import signal
import sys
from pathlib import Path
from types import FrameType

from iorig.model.rundir import RunDirectory
from iorig.running.job import BatchJob
from iorig.running.submission import Submission
from iorig.tools.hosts import context_for


def _interrupt_once(_number: int, _frame: FrameType | None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


def main(folder: Path, nodes: int) -> int:
    context = context_for(RunDirectory(folder.parent.parent).manifest().site.scheduler)
    if not (allocation := context.scheduler.allocation()):
        sys.exit("iorig: this script runs only inside a job. Use `iorig resume`.")
    job = BatchJob(Submission(context, folder), nodes, allocation)
    signal.signal(signal.SIGTERM, _interrupt_once)
    job.work()
    # The time limit must not strike between two jobs.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    job.finish()
    return job.exit_status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
