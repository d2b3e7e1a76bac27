"""`iorig compare`: the change from one run to another, beside what differs between them."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli.option_groups import with_option_groups
from iorig.cli.options import checked_percentage
from iorig.cli.output import note
from iorig.cli.report import MetricOption
from iorig.cli.runs import open_run
from iorig.cli.showing import FormatOptions, show
from iorig.model.errors import InputError
from iorig.report.formats import Report
from iorig.system.warning import warn

if TYPE_CHECKING:
    from iorig.analysis.changes import Comparison
    from iorig.report.blocks import Answer, Section


def register(app: typer.Typer) -> None:
    app.command()(compare)


@with_option_groups
def compare(
    first: Annotated[Path, typer.Argument(metavar="FIRST", help="The run to compare against.")],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help="The run to judge.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The page. Default: SECOND/comparison.html."),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="PCT",
            callback=checked_percentage,
            help="Changes within this percentage are equivalent. Default: the second run's own.",
        ),
    ] = None,
    fail_if_slower: Annotated[
        float | None,
        typer.Option(
            metavar="PCT",
            callback=checked_percentage,
            help="Exit with 1 if any configuration is shown to be more than this much slower.",
        ),
    ] = None,
    metric: MetricOption = "",
    allow_stand_in: Annotated[
        bool, typer.Option("--allow-stand-in", help="Set the PDI stand-in against a real PDI.")
    ] = False,
    *,
    output: FormatOptions,
) -> None:
    """Show the change per configuration between two runs, and what differs between them."""

    comparison, joint, method = _compared(first, second, margin, metric)
    if not comparison.changes and (joint is None or fail_if_slower is not None):
        raise _nothing_in_common(comparison, first, second)
    if (it := comparison.mixed_stand_in) and not allow_stand_in:
        raise InputError(
            f"one run used the {it} stand-in and the other a real {it}, so the change would say "
            f"nothing of {it}. Run both with the same kind, or pass --allow-stand-in."
        )

    from rich.text import Text

    from iorig.model.files import publish, write_output
    from iorig.report.comparison import comparison_lines, comparison_page
    from iorig.report.document import comparison_document
    from iorig.report.formats.html import page_file

    page = comparison_page(comparison, first, second, joint)
    page = replace(page, method=method, sections=[*page.sections, _repeating(first, second)])
    file = (out or second / "comparison.html").absolute()
    try:
        (write_output if out else publish)(file, page_file(page))
    except OSError as error:
        raise InputError(
            f"cannot write {file}: {error.strerror}. Name another with --out."
        ) from error
    lines = [*comparison_lines(page, comparison), Text(f"Page: {file}")]
    report = Report(page, lines, comparison_document(page, comparison, file))
    show(report, output, f"{second.resolve().name}-against-{first.resolve().name}")
    if fail_if_slower is not None and _fails(comparison, fail_if_slower):
        raise typer.Exit(1)


def _compared(
    first: Path, second: Path, margin: float | None, metric: str
) -> tuple["Comparison", "Answer | None", str]:
    from iorig import registry
    from iorig.analysis import changes
    from iorig.analysis.findings import analyse
    from iorig.report.method import comparison_method
    from iorig.report.summary import joint_answer
    from iorig.tools.runs import read_results

    before, after = (
        read_results(open_run(each), summaries=True, metric=metric) for each in (first, second)
    )
    for folder, results in ((first, before), (second, after)):
        if results.manifest.settings.tuning:
            raise InputError(
                f"{folder} is a tuning, whose rounds are chosen by their results. Give its winner "
                "to `iorig run` with --set, and compare that run."
            )
    if margin is None:
        margin = after.manifest.settings.margin_percent
    both, comparison = (analyse(before), analyse(after)), changes.compare(before, after, margin)
    return comparison, joint_answer(*both, registry.studies()), comparison_method(*both, comparison)


def _repeating(first: Path, second: Path) -> "Section":
    from iorig.model.rundir import RunDirectory
    from iorig.report.blocks import Listing, Section
    from iorig.tools.repeating import repeat_command
    from iorig.tools.reporting import REPEATING

    listings = [
        Listing(repeat_command(RunDirectory(path), inside=True), f"In the {side} run's directory:")
        for side, path in (("first", first), ("second", second))
    ]
    return Section(REPEATING, listings)


def _nothing_in_common(comparison: "Comparison", first: Path, second: Path) -> InputError:
    for side, folder in (("first", first), ("second", second)):
        if not any(each.only_in == side for each in comparison.unmatched):
            return InputError(f"{folder} has no valid measurement. `iorig report` on it says why.")
    return InputError(
        f"{first} and {second} have no configuration in common. "
        "Compare runs that measured the same arms at the same points, by the same metric."
    )


def _fails(comparison: "Comparison", percent: float) -> bool:
    from iorig.report.comparison import configuration_name
    from iorig.report.points import naming_parameters
    from iorig.report.wording import change, count

    names = naming_parameters(each.point for each in comparison.changes)
    slower = [each for each in comparison.checks if each.slower_by_more_than(percent)]
    for each in slower:
        name = configuration_name(each.change, names, each.relative_to)
        note(f"over {percent:g}% slower: {name}: {change(each.ratio)}")
    if lost := comparison.lost:
        note(f"the second run lacks {count(len(lost), 'measurement')} that it planned.")
    doubtful = sum(
        (each.ratio.high or each.ratio.value) > 1 + percent / 100 for each in comparison.checks
    )
    if doubtful and not slower:
        warn(
            f"{count(doubtful, 'check')} could still hide a slowdown of more than "
            f"{percent:g}%. A higher --rounds for both runs narrows the intervals."
        )
    return bool(slower or lost)
