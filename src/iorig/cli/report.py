"""`iorig report`: the answer in a few lines, and as a page."""

from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli.options import checked_percentage
from iorig.cli.output import JsonFlag, print_json
from iorig.cli.runs import RunArgument, open_run
from iorig.model.errors import InputError
from iorig.system.warning import warn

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
    as_json: JsonFlag = False,
) -> None:
    """Print a run's answer, and write DIR/report.html."""
    from iorig.report.libraries import require_libraries

    require_libraries()
    show_report(open_run(directory), as_json=as_json, margin_percent=margin, metric=metric)


def show_report(
    run: "RunDirectory", *, as_json: bool, margin_percent: float | None = None, metric: str = ""
) -> None:
    """Without the libraries that a report needs it only warns, since the run itself succeeded."""
    from iorig.report.libraries import missing_libraries

    if message := missing_libraries():
        warn(message)
        if as_json:
            print_json({"report": None, "verdicts": None})
        return

    from iorig import registry
    from iorig.analysis.findings import analyse
    from iorig.model.files import publish
    from iorig.report.document import report_document
    from iorig.report.page import render
    from iorig.report.summary import report_page
    from iorig.report.terminal import print_lines, report_lines
    from iorig.tools.runs import read_results

    findings = analyse(read_results(run, summaries=True, metric=metric), margin_percent)
    page = report_page(findings, registry.studies())
    html, unwritten = render(page), None
    try:
        publish(run.report_file, html)
        for name, text in page.answer.files.items():
            publish(run.report_file.with_name(name), text.encode())
    except OSError as error:
        unwritten = error
    file = None if unwritten else run.report_file
    if as_json:
        print_json(report_document(page, findings, file))
    else:
        print_lines(report_lines(page, findings, file))
    if unwritten:
        raise InputError(
            f"cannot write {run.report_file}: {unwritten.strerror}. "
            "Copy the run directory to where you can write, and report on the copy."
        )
