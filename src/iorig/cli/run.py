"""`iorig run` and `iorig resume`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli import options
from iorig.cli.output import JsonFlag, note, warn
from iorig.cli.runs import RunArgument

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from iorig.model.rundir import Round, RunDirectory
    from iorig.planning.experiment import Experiment, Request
    from iorig.running.rounds import OnLaunch

INTERRUPTED = 130

Detach = Annotated[bool, typer.Option("--detach", help="Submit the jobs and return.")]
NoReport = Annotated[
    bool, typer.Option("--no-report", help="End with the status, and write no report.")
]


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(resume)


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
    detach: Detach = False,
    no_report: NoReport = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a study and report. The same command resumes it."""
    from dataclasses import replace

    from iorig.planning.experiment import earlier_run

    request = options.request_from(context)
    earlier = earlier_run(recipe)
    if earlier and earlier.path.resolve() == out.resolve():
        request = replace(request, site=_typed_site(context), resumes=True)
    _run(request, out, detach=detach, no_report=no_report, as_json=as_json)


def resume(
    context: typer.Context,
    directory: RunArgument,
    site: Annotated[
        str, typer.Option("--site", metavar="SITE", help="Instead of the run's own copy.")
    ] = "",
    assignments: options.Assignments = None,
    rounds: options.Rounds = None,
    timeout: options.Timeout = None,
    detach: Detach = False,
    no_report: NoReport = False,
    as_json: JsonFlag = False,
) -> None:
    """Finish a run, with its own recipe, site and environment."""
    from iorig.model.rundir import RunDirectory
    from iorig.planning.experiment import Request

    RunDirectory(directory).manifest()
    settings = options.settings_from(context)
    request = Request(str(directory.absolute()), site, assignments or [], settings, resumes=True)
    _run(request, directory, detach=detach, no_report=no_report, as_json=as_json)


def _typed_site(context: typer.Context) -> str:
    """Neither the default nor $IORIG_SITE may move a run to another site."""
    source = context.get_parameter_source("site")
    return str(context.params["site"]) if source and source.name == "COMMANDLINE" else ""


def _run(request: "Request", out: Path, *, detach: bool, no_report: bool, as_json: bool) -> None:
    from iorig.cli.progress import launch_progress
    from iorig.cli.report import show_report
    from iorig.cli.status import exit_unless_measured, show_status
    from iorig.model.rundir import RunDirectory
    from iorig.running.conductor import conduct
    from iorig.running.schedulers import scheduler_for

    for polite_end in (signal.SIGINT, signal.SIGTERM):
        signal.signal(polite_end, signal.default_int_handler)
    directory = RunDirectory(out)
    had_work = False

    def watch(rounds: "list[Round]") -> "AbstractContextManager[OnLaunch]":
        nonlocal had_work
        had_work = True
        return launch_progress(directory, rounds)

    try:
        experiment = _experiment(request, directory)
        scheduler = scheduler_for(experiment.manifest.site, detach=detach)
        conduct(directory, experiment, scheduler, watch)
    except KeyboardInterrupt:
        note("Interrupted. Finished rounds are kept, and the same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
    (show_status if detach or no_report else show_report)(directory, as_json=as_json)
    if not had_work:
        note(
            f"Nothing new was measured: {out}, begun on {directory.manifest().created[:10]}, was "
            "already finished. To measure again, give another --out; to add rounds, raise --rounds."
        )
    if not (detach and had_work):
        exit_unless_measured(directory)


def _experiment(request: "Request", directory: "RunDirectory") -> "Experiment":
    from iorig.planning.estimate import plan_warnings
    from iorig.planning.experiment import earlier_run, plan_experiment
    from iorig.running import restore
    from iorig.running.conductor import stored_settings

    if request.resumes:
        restore.enter_shell_of(directory)
    experiment = restore.with_this_shell(plan_experiment(request, stored_settings(directory)))
    earlier = earlier_run(request.recipe)
    experiment, lines = restore.with_io_variables(experiment, earlier, same_run=request.resumes)
    for line in lines:
        note(line)
    for warning in plan_warnings(experiment.plan, experiment.manifest.site):
        warn(warning)
    return experiment
