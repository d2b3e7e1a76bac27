"""Copies a run, cleans the copy, checks that it still says the same, and packs it."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from iorig.analysis.findings import Findings, analyse
from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.report.blocks import Page
from iorig.report.figure_files import write_figures
from iorig.report.formats import Format, Report
from iorig.report.libraries import can_draw
from iorig.results.export import write_csv
from iorig.tools.bundling import archive
from iorig.tools.bundling.cleaning import anonymise, redact_secrets
from iorig.tools.bundling.contents import LeftOut, copy_run
from iorig.tools.bundling.readme import IMAGE_DIGEST, readme
from iorig.tools.repeating import IMAGE_FILE
from iorig.tools.reporting import run_page, write_page
from iorig.tools.runs import read_results

_FIGURES, _ANONYMOUS_FOLDER = Path("figures"), "anonymous-run"


@dataclass(frozen=True)
class Bundle:
    folder: str
    """The one at the top of the archive."""
    left_out: LeftOut
    redacted: bool
    ordinary_names: list[str]
    """Those that are also words, and were replaced only where they plainly name something."""


def write_bundle(run: RunDirectory, out: Path, *, anonymous: bool) -> Bundle:
    manifest = run.manifest()
    archive.check_target(out)
    with tempfile.TemporaryDirectory(prefix="iorig-bundle-") as folder:
        copy = RunDirectory(Path(folder))
        left_out = copy_run(run, copy.path, anonymous=anonymous)
        before = _findings(copy)
        redacted = redact_secrets(copy)
        ordinary = anonymise(copy, run) if anonymous else []
        if _substance(after := _findings(copy)) != _substance(before):
            raise InputError(
                "no bundle was written, because replacing names or secrets would change the "
                "results. One of them must also be a word of the output or of a pattern."
            )
        page = run_page(copy, after)
        _add_reports(copy, page, after)
        had_directory = any(each.directory for each in before.results.plan.configurations())
        text = readme(copy, page, left_out, redacted=redacted, had_directory=had_directory)
        _write(copy.path / "README.md", text)
        stem = out.name[: out.name.lower().rindex(".t")].strip(".")
        top = _ANONYMOUS_FOLDER if anonymous else stem or "run"
        archive.write_archive(copy.path, out, top, manifest.created)
    return Bundle(top, left_out, redacted, ordinary)


def _findings(run: RunDirectory) -> Findings:
    return analyse(read_results(run, summaries=True))


def _substance(findings: Findings) -> object:
    """All that was found, without any name."""
    results = findings.results
    return (
        results.status,
        [(m.round, [*m.values.values()], m.flags, m.caveats) for m in results.measurements],
        [(v.ratio, v.low, v.high, v.verdict, v.pairs) for v in findings.verdicts],
        [(each.verdict, each.rates) for each in findings.targets],
    )


def _add_reports(run: RunDirectory, page: Page, findings: Findings) -> None:
    write_page(run, page)
    drawn = write_figures(page, run.path / _FIGURES, "") if can_draw() else []
    report = Report(page, [], {}, [replace(each, folder=_FIGURES) for each in drawn])
    _write(run.path / "report.md", Format.markdown.render(report))
    _write(run.path / "report.tex", Format.latex.render(report))
    with (run.path / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(findings.results, file)
    stack = findings.results.manifest.stack
    if image := stack and stack.image:
        line = archive.checksum_line(image.sha256, IMAGE_FILE)
        (run.path / IMAGE_DIGEST).write_bytes(line)


def _write(file: Path, text: str) -> None:
    file.write_text(text, "utf-8", errors="backslashreplace")
