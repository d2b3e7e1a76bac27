"""The page of a run, as `report` and `bundle` write it."""

from dataclasses import replace

from iorig import registry
from iorig.analysis.findings import Findings
from iorig.model.files import publish
from iorig.model.rundir import RunDirectory
from iorig.report.blocks import Listing, Page, Section
from iorig.report.formats.html import page_file
from iorig.report.method import run_method
from iorig.report.summary import report_page
from iorig.tools.repeating import repeat_command

REPEATING = "How to repeat it"


def run_page(run: RunDirectory, findings: Findings) -> Page:
    page = report_page(findings, registry.studies())
    where = "In the run directory:" if findings.paired else "Where the imported files are:"
    repeating = Section(REPEATING, [Listing(repeat_command(run, inside=True), where)])
    return replace(page, method=run_method(findings), sections=[*page.sections, repeating])


def write_page(run: RunDirectory, page: Page) -> None:
    publish(run.report_file, page_file(page))
    for name, text in page.answer.files.items():
        publish(run.report_file.with_name(name), text.encode())
