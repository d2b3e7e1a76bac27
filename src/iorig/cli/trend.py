"""`iorig trend`: runs of one recipe over time."""

from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.option_groups import with_option_groups
from iorig.cli.output import note
from iorig.cli.report import MetricOption
from iorig.cli.showing import FormatOptions, show
from iorig.model.errors import InputError
from iorig.report.formats import Report
from iorig.system.paths import typed_path
from iorig.system.warning import warn


def register(app: typer.Typer) -> None:
    app.command()(trend)


@with_option_groups
def trend(
    directories: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs of one recipe, in any order.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page. Default: trend.html in the latest run."),
    ] = None,
    accept: Annotated[
        bool,
        typer.Option("--accept", help="Take the ongoing changes for the worse as the new normal."),
    ] = False,
    metric: MetricOption = "",
    *,
    output: FormatOptions,
) -> None:
    """Follow runs over time, and exit with 1 during a lasting change for the worse."""
    from iorig.model.files import publish, write_output
    from iorig.report.formats.html import page_file
    from iorig.report.trend import trend_document, trend_lines, trend_page
    from iorig.tools import trend as trends

    found = trends.read_trend(directories, metric)
    if accept and (accepted := trends.accept(found)):
        note(f"Accepted the change in {accepted:,} series.")
        found = trends.read_trend(directories, metric)
    elif accept:
        note("There is no ongoing change for the worse to accept.")
    page = trend_page(found)
    file = (typed_path(out) if out else Path(found.runs[-1].run) / "trend.html").absolute()
    written: Path | None = file
    try:
        (write_output if out else publish)(file, page_file(page))
    except OSError as error:
        message = f"cannot write {file}: {error.strerror}. Name another with --out."
        # The runs may be another user's, or their disk may be the very one that is in trouble.
        if out and not found.alerts:
            raise InputError(message) from error
        warn(message)
        written = None
    report = Report(page, trend_lines(page, found, written), trend_document(page, found, written))
    show(report, output, f"{Path(found.recipe).stem}-trend")
    if found.alerts:
        raise typer.Exit(1)
