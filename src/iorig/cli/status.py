"""`iorig status`."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli.output import JsonFlag, note, print_json
from iorig.cli.runs import RunArgument

if TYPE_CHECKING:
    from iorig.model.rundir import RunDirectory


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    directory: RunArgument,
    wait: Annotated[
        bool, typer.Option("--wait", help="First wait for the run to end, and exit as `run` would.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Count a run's launches by state."""
    from iorig.model.rundir import RunDirectory
    from iorig.running.control import describe_jobs, wait_for_owner
    from iorig.tools.hosts import host_of

    run = RunDirectory(directory)
    if wait:
        wait_for_owner(run, host_of(run))
        host_of(run).jobs(run, wait=True)
    about_jobs = describe_jobs(run, host_of(run))
    show_status(run, as_json=as_json)
    if not as_json:
        for line in about_jobs:
            print(f"  {line}")
    if wait:
        exit_unless_measured(run)


def exit_unless_measured(run: "RunDirectory") -> None:
    """Exits with 1 if launches are left, if none is valid, or if a target did not pass."""
    from iorig.analysis.cells import gather_cells
    from iorig.analysis.targets import standings
    from iorig.model.rundir import Status
    from iorig.running.rounds import History
    from iorig.tools.rounds import rounds_beyond_the_budget, source_for
    from iorig.tools.runs import read_results

    results, path = read_results(run, summaries=True), shlex.quote(str(run.path))
    left = counts = results.status
    if results.manifest.settings.tuning:
        # A candidate that failed has dropped out of its tuning, and is not launched again.
        left = Status.of(source_for(run).next_rounds(History(run)))
    if unfinished := left.failed + left.pending:
        note(
            f"{unfinished} of {counts.planned} launches did not finish. "
            f"`iorig status {path}` says why, and `iorig resume` tries them again."
        )
        raise typer.Exit(1)
    if cut_short := {each.point_index for each in rounds_beyond_the_budget(run)}:
        note(
            f"The budget ended the run with {len(cut_short)} point(s) unfinished. "
            f"`iorig resume {path} --budget TIME`, with a larger total, goes on."
        )
    rows, flags = results.measurements, results.flags
    if not any(
        row.values.get(metric.name, 0) > 0
        for row in filter(results.is_valid, rows)
        for metric in (row.judged, row.metric.shown)
    ):
        codes = sorted({code for row in rows for code in row.flags if flags[code].excludes})
        flagged = f": its rows are flagged {', '.join(codes)}" if codes else ""
        note(f"The run has no valid measurement{flagged}. `iorig report {path}` says what to do.")
        raise typer.Exit(1)
    if targets := results.manifest.settings.targets:
        exit_unless_passed([each.verdict for each in standings(targets, gather_cells(results))])


def exit_unless_passed(verdicts: Sequence[str]) -> None:
    if others := sum(each != "pass" for each in verdicts):
        note(f"Targets that did not pass: {others} of {len(verdicts)}.")
        raise typer.Exit(1)


def show_status(run: "RunDirectory", *, as_json: bool) -> None:
    from iorig.model.rundir import Status
    from iorig.tools.rounds import rounds_that_count

    rounds = rounds_that_count(run)
    counts = Status.of(rounds)
    if as_json:
        print_json(counts)
        return
    print(
        f"{run.manifest().recipe}: {counts.planned} launches planned: {counts.done} done, "
        f"{counts.failed} failed, {counts.skipped} skipped, {counts.pending} pending"
    )
    failed = [
        (launch.outcome.reason, launch.folder)
        for each in rounds
        if each.current
        for launch in each.current.launches
        if launch.outcome and launch.outcome.state == "failed"
    ]
    example = dict(failed)
    for reason, count in Counter(reason for reason, _ in failed).most_common(10):
        print(f"  {count} failed: {reason}\n    see {example[reason]}")
    limits = Counter(each.point.skipped for each in rounds for s in each.states if s == "skipped")
    for limit, count in limits.items():
        print(f"  {count} skipped: the site's {limit}")
