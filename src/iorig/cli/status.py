"""`iorig status`."""

from collections import Counter
from typing import TYPE_CHECKING

import typer

from iorig.cli.output import JsonFlag, print_json
from iorig.cli.runs import RunArgument

if TYPE_CHECKING:
    from iorig.model.rundir import RunDirectory


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    directory: RunArgument,
    as_json: JsonFlag = False,
) -> None:
    """Count a run's launches by state."""
    from iorig.model.rundir import RunDirectory
    from iorig.slurm.outlook import outlook

    run = RunDirectory(directory)
    about_jobs = outlook(run)
    show_status(run, as_json=as_json)
    if not as_json:
        for line in about_jobs:
            print(f"  {line}")


def show_status(run: "RunDirectory", *, as_json: bool) -> None:
    from iorig.model.rundir import Status

    rounds = run.rounds()
    counts = Status.of(rounds)
    if as_json:
        print_json(counts)
        return
    print(
        f"{run.manifest().recipe}: {counts.planned} launches planned: {counts.done} done, "
        f"{counts.failed} failed, {counts.skipped} skipped, {counts.pending} pending"
    )
    failed = [
        (launch.outcome.reason, launch.folder)
        for each in rounds
        if each.current
        for launch in each.current.launches
        if launch.outcome and launch.outcome.state == "failed"
    ]
    example = dict(failed)
    for reason, count in Counter(reason for reason, _ in failed).most_common(10):
        print(f"  {count} failed: {reason}\n    see {example[reason]}")
    limits = Counter(each.point.skipped for each in rounds for s in each.states if s == "skipped")
    for limit, count in limits.items():
        print(f"  {count} skipped: the site's {limit}")
