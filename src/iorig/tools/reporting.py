"""The page of a run, as `report` and `bundle` write it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from iorig import registry
from iorig.analysis.findings import Findings, analyse
from iorig.model.errors import InputError
from iorig.model.files import publish
from iorig.model.rundir import RunDirectory
from iorig.model.target import Target
from iorig.report.blocks import Listing, Page, Section
from iorig.report.document import report_document
from iorig.report.formats import Report
from iorig.report.formats.html import page_file
from iorig.report.method import run_method
from iorig.report.summary import report_page
from iorig.report.terminal import report_lines
from iorig.tools.repeating import repeat_command
from iorig.tools.runs import read_results
from iorig.tools.targets.binding import with_targets
from iorig.tools.tune.outcome import Tuned
from iorig.tools.tune.page import tuning_document, tuning_page

REPEATING = "How to repeat it"


def run_report(
    run: RunDirectory,
    margin_percent: float | None = None,
    metric: str = "",
    targets: Sequence[Target] = (),
) -> tuple[Report, OSError | None]:
    """Also writes the page. If that fails, it returns the error beside what there is to show."""
    if targets and run.manifest().settings.tuning:
        raise InputError(
            "a tuning's rounds are chosen by their results, so they cannot be held against "
            "targets. Give its winner to `iorig run --targets` with --set."
        )
    if metric and run.manifest().settings.tuning:
        judged = read_results(run).measurements
        if other := next((each.metric.name for each in judged if each.metric.name != metric), ""):
            raise InputError(
                f"this race was decided by {other}, so it says nothing of {metric}. Tune again "
                f"with --set metric={metric}."
            )
    results = read_results(run, summaries=True, metric=metric)
    if targets:
        manifest = with_targets(results.manifest, results.plan, registry.programs(), targets)
        results = msgspec.structs.replace(results, manifest=manifest)
    findings = analyse(results, margin_percent)
    tuned = Tuned.of(run, findings) if findings.results.manifest.settings.tuning else None
    page, unwritten = _page(run, findings, tuned), None
    try:
        write_page(run, page)
    except OSError as error:
        unwritten = error
    file, repeat = None if unwritten else run.report_file, repeat_command(run)
    findings = tuned.findings if tuned else findings
    document = report_document(page, findings, file) | {"repeat": repeat}
    document = tuning_document(tuned, document) if tuned else document
    return Report(page, report_lines(page, findings, file, repeat), document), unwritten


def run_page(run: RunDirectory, findings: Findings) -> Page:
    is_tuning = findings.results.manifest.settings.tuning
    return _page(run, findings, Tuned.of(run, findings) if is_tuning else None)


def _page(run: RunDirectory, findings: Findings, tuned: Tuned | None) -> Page:
    if tuned:
        page = tuning_page(tuned)
    else:
        page = replace(report_page(findings, registry.studies()), method=run_method(findings))
    where = "In the run directory:" if findings.paired else "Where the imported files are:"
    repeating = Section(REPEATING, [Listing(repeat_command(run, inside=True), where)])
    return replace(page, sections=[*page.sections, repeating])


def write_page(run: RunDirectory, page: Page) -> None:
    publish(run.report_file, page_file(page))
    _write_files(run, page)


def write_settings(run: RunDirectory) -> None:
    """A tuning's script, without its page."""
    findings = analyse(read_results(run, summaries=True))
    _write_files(run, tuning_page(Tuned.of(run, findings)))


def _write_files(run: RunDirectory, page: Page) -> None:
    for name, text in page.answer.files.items():
        publish(run.report_file.with_name(name), text.encode())
