"""The table of formats. Each is the module of its name, whose `render` turns a Report into text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

    from iorig.report.blocks import Page
    from iorig.report.figure_files import FigureFile


@dataclass(frozen=True)
class Report:
    """All that a command has to show."""

    page: "Page"
    lines: "Sequence[Text]"
    """The answer in a few lines, for a terminal."""
    document: Mapping[str, object]
    """The same for a script."""
    figures: "Sequence[FigureFile]" = ()
    """Those that were written as files, for a manuscript to include."""


class Format(str, Enum):
    text = "text"
    json = "json"
    html = "html"
    markdown = "markdown"
    latex = "latex"

    def render(self, report: Report) -> str:
        return str(import_module(f"{__name__}.{self.value}").render(report))
