"""How a command shows a page: `--format`, `--json` and `--figures`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.output import JsonFlag, note
from iorig.model.errors import InputError
from iorig.report.formats import Format, Report
from iorig.report.libraries import can_draw, require_drawing
from iorig.system.paths import typed_path

FormatOption = Annotated[
    Format | None,
    typer.Option("--format", case_sensitive=False, help="What to print. [default: text]"),
]
FiguresOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Write every figure as PDF and SVG, and its data as CSV."),
]


@dataclass(frozen=True, kw_only=True)
class FormatOptions:
    format: FormatOption = None
    figures: FiguresOption = None
    as_json: JsonFlag = False

    def __post_init__(self) -> None:
        """Refuses before the command does any work."""
        if self.as_json and self.format not in (None, Format.json):
            raise InputError(f"--json and --format {self.chosen.value} conflict. Give only one.")
        if self.figures:
            require_drawing()
            if (folder := typed_path(self.figures)).exists() and not folder.is_dir():
                raise InputError(f"{folder} is a file. Give --figures a folder.")

    @property
    def chosen(self) -> Format:
        return self.format or (Format.json if self.as_json else Format.text)


def show(report: Report, options: FormatOptions, name: str) -> None:
    """The names of the figures' files begin with `name`."""
    from iorig.report.blocks import Figure
    from iorig.report.figure_files import write_figures
    from iorig.report.wording import count

    report = replace(report, document={**report.document, "method": report.page.method})
    if options.figures:
        files = write_figures(report.page, folder := typed_path(options.figures), name)
        paths = [str(each.path("pdf").absolute()) for each in files]
        report = replace(report, figures=files, document={**report.document, "figures": paths})
        note(f"Wrote {count(len(files), 'figure')} to {folder}, each as PDF, SVG and CSV.")
    sys.stdout.write(options.chosen.render(report))
    blocks = (block for section in report.page.sections for block in section.blocks)
    if not can_draw() and any(isinstance(block, Figure) for block in blocks):
        note("The page lacks its figures, which need Matplotlib: `pip install matplotlib`.")
