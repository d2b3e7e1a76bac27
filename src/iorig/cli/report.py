"""`iorig report`: the answer in a few lines, and as a page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, cast

import typer

from iorig.cli.option_groups import with_option_groups
from iorig.cli.options import Targets, checked_percentage, targets_in
from iorig.cli.runs import RunArgument, open_run
from iorig.cli.showing import FormatOptions, show
from iorig.cli.status import exit_unless_passed
from iorig.model.errors import InputError

if TYPE_CHECKING:
    from iorig.model.rundir import RunDirectory
    from iorig.model.target import Target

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
    targets: Targets = None,
    *,
    output: FormatOptions,
) -> None:
    """Print a run's answer, and write DIR/report.html."""
    wanted = targets_in(targets)
    verdicts = show_report(
        open_run(directory), output, margin_percent=margin, metric=metric, targets=wanted
    )
    exit_unless_passed(verdicts)


def show_report(
    run: "RunDirectory",
    output: FormatOptions,
    *,
    margin_percent: float | None = None,
    metric: str = "",
    targets: Sequence["Target"] = (),
) -> list[str]:
    """Returns the verdicts on `targets`, or else on the run's own."""
    from iorig.tools.reporting import run_report

    shown, unwritten = run_report(run, margin_percent, metric, targets)
    show(shown, output, run.path.resolve().name)
    if unwritten:
        raise InputError(
            f"cannot write {run.report_file}: {unwritten.strerror}. "
            "Copy the run directory to where you can write, and report on the copy."
        )
    return [each["verdict"] for each in cast("list[dict[str, str]]", shown.document["targets"])]
