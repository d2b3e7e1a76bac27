"""`iorig cancel`."""

import typer

from iorig.cli.runs import RunArgument


def register(app: typer.Typer) -> None:
    app.command()(cancel)


def cancel(directory: RunArgument) -> None:
    """End a run's jobs. Finished rounds are kept."""
    from iorig.model.rundir import RunDirectory
    from iorig.schedulers.slurm import control

    if ended := control.cancel(RunDirectory(directory)):
        print(f"Ended {' and '.join(ended)}. Finished rounds are kept, and `iorig resume` goes on.")
    else:
        print(f"No job, and no process on this machine, is at work on {directory}.")
