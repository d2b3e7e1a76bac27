"""`iorig run`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from iorig.cli import options
from iorig.cli.output import JsonFlag, note, warn

INTERRUPTED = 130


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    context: typer.Context,
    recipe: options.Recipe,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run directory.")],
    site: options.Site = "local",
    scale: options.Scale = None,
    assignments: options.Assignments = None,
    rounds: options.Rounds = None,
    scratch: options.Scratch = None,
    engine: options.Engine = None,
    image: options.Image = None,
    margin: options.Margin = None,
    seed: options.Seed = None,
    timeout: options.Timeout = None,
    keep: options.Keep = False,
    control: options.Control = False,
    skip_unavailable: options.SkipUnavailable = False,
    detach: Annotated[bool, typer.Option("--detach", help="Submit the jobs and return.")] = False,
    no_report: Annotated[
        bool, typer.Option("--no-report", help="End with the status, and write no report.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a study and report. The same command resumes it."""
    from iorig.cli.progress import launch_progress
    from iorig.cli.report import show_report
    from iorig.cli.status import show_status
    from iorig.model.rundir import RunDirectory, Status
    from iorig.planning.estimate import plan_warnings
    from iorig.planning.experiment import plan_experiment
    from iorig.running.conductor import conduct, stored_settings
    from iorig.running.schedulers import scheduler_for

    for polite_end in (signal.SIGINT, signal.SIGTERM):
        signal.signal(polite_end, signal.default_int_handler)
    directory = RunDirectory(out)
    try:
        experiment = plan_experiment(options.request_from(context), stored_settings(directory))
        for warning in plan_warnings(experiment.plan, experiment.manifest.site):
            warn(warning)
        scheduler = scheduler_for(experiment.manifest.site, detach=detach)
        conduct(directory, experiment, scheduler, lambda rounds: launch_progress(directory, rounds))
    except KeyboardInterrupt:
        note("Interrupted. Finished rounds are kept, and the same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
    (show_status if detach or no_report else show_report)(directory, as_json=as_json)
    if detach:
        return
    status = Status.of(directory.rounds())
    if unfinished := status.failed + status.pending:
        note(
            f"{unfinished} of {status.planned} launches did not finish. "
            f"`iorig status {out}` says why, and the same command tries them again."
        )
        raise typer.Exit(1)
