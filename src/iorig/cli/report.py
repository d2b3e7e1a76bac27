"""`iorig report`: the answer in a few lines, and as a page."""

from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli.option_groups import with_option_groups
from iorig.cli.options import checked_percentage
from iorig.cli.runs import RunArgument, open_run
from iorig.cli.showing import FormatOptions, show
from iorig.model.errors import InputError

if TYPE_CHECKING:
    from iorig.model.rundir import RunDirectory

MetricOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        show_default=False,
        help="What to judge, such as open_s or iops for IOR. Default: the recipe's.",
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(report)


@with_option_groups
def report(
    directory: RunArgument,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="PCT",
            callback=checked_percentage,
            help="Differences within this percentage are equivalent. Default: the run's own.",
        ),
    ] = None,
    metric: MetricOption = "",
    *,
    output: FormatOptions,
) -> None:
    """Print a run's answer, and write DIR/report.html."""

    show_report(open_run(directory), output, margin_percent=margin, metric=metric)


def show_report(
    run: "RunDirectory",
    output: FormatOptions,
    *,
    margin_percent: float | None = None,
    metric: str = "",
) -> None:
    from iorig.tools.reporting import run_report

    shown, unwritten = run_report(run, margin_percent, metric)
    show(shown, output, run.path.resolve().name)
    if unwritten:
        raise InputError(
            f"cannot write {run.report_file}: {unwritten.strerror}. "
            "Copy the run directory to where you can write, and report on the copy."
        )
