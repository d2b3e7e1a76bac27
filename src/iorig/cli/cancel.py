"""`iorig cancel`."""

import typer

from iorig.cli.runs import RunArgument


def register(app: typer.Typer) -> None:
    app.command()(cancel)


def cancel(directory: RunArgument) -> None:
    """End a run's jobs. Finished rounds are kept."""
    from iorig.model.rundir import RunDirectory
    from iorig.running import control
    from iorig.tools.hosts import host_of

    run = RunDirectory(directory)
    if ended := control.cancel(run, host_of(run)):
        print(f"Ended {' and '.join(ended)}. Finished rounds are kept, and `iorig resume` goes on.")
    else:
        print(f"No job, and no process on this machine, is at work on {directory}.")
