"""`iorig run` and `iorig resume`."""

import signal
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli import options
from iorig.cli.option_groups import with_option_groups
from iorig.cli.output import note
from iorig.cli.runs import RunArgument
from iorig.report.formats import Format
from iorig.system.warning import warn

if TYPE_CHECKING:
    from iorig.model.rundir import RunDirectory
    from iorig.model.target import Target
    from iorig.planning.experiment import Experiment, ExperimentSpec

INTERRUPTED = 130


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(resume)


@with_option_groups
def run(
    context: typer.Context,
    recipe: options.Recipe,
    out: options.Out,
    given: options.RunOptions,
    output: options.OutputOptions,
    targets: options.Targets = None,
) -> None:
    """Run a study and report. The same command resumes it."""
    run_and_show(request_for(context, recipe, out, given), out, output, options.targets_in(targets))


def request_for(
    context: typer.Context, recipe: str, out: Path, given: options.RunOptions
) -> "ExperimentSpec":
    from iorig.planning.experiment import earlier_run

    request = given.request(recipe)
    earlier = earlier_run(recipe)
    if earlier and earlier.path.resolve() == out.resolve():
        # Neither the default nor $IORIG_SITE may move a run to another site.
        site = given.site if _is_typed(context, "site") else ""
        request = replace(request, site=site, resumes=True)
    return request


@with_option_groups
def resume(
    directory: RunArgument,
    site: Annotated[
        str, typer.Option("--site", metavar="SITE", help="Instead of the run's own copy.")
    ] = "",
    *,
    given: options.ResumeOptions,
    output: options.OutputOptions,
    targets: options.Targets = None,
) -> None:
    """Finish a run, with its own recipe, site and environment."""
    from iorig.model.rundir import RunDirectory

    RunDirectory(directory).manifest()
    request = given.resume_request(directory, site)
    run_and_show(request, directory, output, options.targets_in(targets))


def _is_typed(context: typer.Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name == "COMMANDLINE"


def run_and_show(
    request: "ExperimentSpec",
    out: Path,
    output: options.OutputOptions,
    targets: Sequence["Target"] = (),
) -> None:
    from iorig.cli.progress import launch_progress
    from iorig.cli.report import show_report
    from iorig.cli.status import exit_unless_measured, show_status
    from iorig.model.rundir import RunDirectory
    from iorig.tools.hosts import run_experiment

    for polite_end in (signal.SIGINT, signal.SIGTERM):
        signal.signal(polite_end, signal.default_int_handler)
    directory = RunDirectory(out)
    try:
        experiment = _experiment(request, directory, targets)
        progress = partial(launch_progress, directory)
        had_work = run_experiment(directory, experiment, progress, detach=output.detach)
    except KeyboardInterrupt:
        note("Interrupted. Finished rounds are kept, and the same command resumes.")
        raise typer.Exit(INTERRUPTED) from None
    if output.reports:
        show_report(directory, output)
    else:
        show_status(directory, as_json=output.chosen is Format.json)
        if experiment.manifest.settings.tuning and not (output.detach and had_work):
            from iorig.tools.reporting import write_settings

            write_settings(directory)
    if not had_work:
        note(
            f"Nothing new was measured: {out}, begun on {directory.manifest().created[:10]}, was "
            "already finished. To measure again, give another --out; to add rounds, give --rounds "
            "with a higher number."
        )
    if not (output.detach and had_work):
        exit_unless_measured(directory)


def _experiment(
    request: "ExperimentSpec", directory: "RunDirectory", targets: Sequence["Target"]
) -> "Experiment":
    from iorig import registry
    from iorig.planning.estimate import plan_warnings
    from iorig.planning.experiment import earlier_run, expand_experiment
    from iorig.running import restore
    from iorig.running.start import stored_settings
    from iorig.tools.targets.binding import with_targets

    if request.resumes:
        restore.enter_shell_of(directory)
    expanded = expand_experiment(request, registry.programs(), stored_settings(directory))
    if expanded.manifest.settings.tuning:
        from iorig.tools.tune.planning import introduction, plan_tuning

        experiment = plan_tuning(request, expanded, directory)
        for line in [] if directory.exists() else introduction(experiment):
            note(line)
    else:
        experiment = expanded.experiment(registry.programs())
    manifest = with_targets(experiment.manifest, experiment.plan, registry.programs(), targets)
    experiment = restore.with_this_shell(replace(experiment, manifest=manifest))
    earlier = earlier_run(request.recipe)
    experiment, lines = restore.with_io_variables(experiment, earlier, same_run=request.resumes)
    for line in lines:
        note(line)
    for warning in plan_warnings(experiment.plan, experiment.manifest.site):
        warn(warning)
    return experiment
