"""A whole document for pdflatex, whose tables and figures can be copied into another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from iorig.report.blocks import Block, Figure, Listing, Table
from iorig.report.formats import Report
from iorig.report.manuscript import cell_text, manuscript
from iorig.report.tex import escaped, typewritten, width_em

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=18mm,bottom=24mm]{geometry}
\usepackage{array,graphicx,longtable}
\makeatletter
\newcommand\figurecaption{\def\@captype{figure}\caption}
\makeatother
\setlength\parindent{0pt}
\setlength\parskip{0.6ex plus 0.3ex}
\setlength\emergencystretch{3em}
\setlength\LTcapwidth\textwidth
\setlength\tabcolsep{4pt}
\renewcommand\arraystretch{1.2}
\frenchspacing"""
# In the tables' type, which is \footnotesize.
_LINE_EM, _GAP_EM, _WIDEST_WORD_EM, _MOST_LINES_IN_A_CELL = 57.0, 0.95, 9.5, 40
_LONGEST_TITLE = 1000


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: Sequence[str]
    numeric: bool

    @property
    def natural_em(self) -> float:
        """With no cell wrapped."""
        return max(self.least_em, *map(width_em, self.cells), 0)

    @property
    def least_em(self) -> float:
        unbroken = self.cells if self.numeric else " ".join(self.cells).split()
        words = [*map(width_em, set(unbroken)), *(1.15 * width_em(w) for w in self.heading.split())]
        return min(max(words, default=1), _WIDEST_WORD_EM)


def render(report: Report) -> str:
    title, subtitle = (_cut(x, _LONGEST_TITLE) for x in (report.page.title, report.page.subtitle))
    paragraphs = [
        "\n".join([_PREAMBLE, *_graphics_path(report), r"\begin{document}"]),
        f"{{\\Large\\bfseries\\raggedright {escaped(title)}\\par}}",
        escaped(subtitle),
    ]
    for section in manuscript(report.page):
        if own := [text for block in section.blocks for text in _paragraphs(block, report)]:
            paragraphs += [f"\\subsection*{{{escaped(_cut(section.title, _LONGEST_TITLE))}}}", *own]
    return "\n\n".join([*filter(None, paragraphs), r"\end{document}"]) + "\n"


def _graphics_path(report: Report) -> Iterator[str]:
    """The folder as it was typed, and as it is seen from a document beside it."""
    for first in report.figures[:1]:
        folders = dict.fromkeys([first.folder, Path(first.folder.name)])
        paths = "".join(f"{{{_path(each)}/}}" for each in folders)
        if "\\" in paths:
            yield f"\\edef\\figurefolders{{{paths}}}"
            yield r"\expandafter\graphicspath\expandafter{\figurefolders}"
        else:
            yield f"\\graphicspath{{{paths}}}"


def _path(folder: Path) -> str:
    plain = re.fullmatch(r"[\w./+-]+", str(folder), re.ASCII)
    return str(folder) if plain else f"\\pdfunescapehex{{{bytes(folder).hex()}}}"


def _paragraphs(block: Block, report: Report) -> Iterator[str]:
    if isinstance(block, Table):
        for index, columns in enumerate(_parts(block)):
            caption = ("Further columns. " if index else "") + block.caption
            yield "\n".join(_table(columns, caption))
    elif isinstance(block, Listing):
        lines = (f"\\mbox{{}}{typewritten(line)}\\par" for line in block.text.rstrip().split("\n"))
        yield escaped(block.caption)
        yield "\n".join(
            [r"\begin{flushleft}\ttfamily\small\parskip=0pt", *lines, r"\end{flushleft}"]
        )
    elif isinstance(block, Figure):
        if names := [each.name for each in report.figures if each.is_shown_in(block)]:
            yield "\n".join(_figure(names, block.caption))
    else:
        yield escaped(block)


def _figure(names: Sequence[str], caption: str) -> Iterator[str]:
    """It does not float, as a report may have more figures than LaTeX can hold back."""
    for start in range(0, len(names), 2):
        # Hung from their tops, since their legends differ in height.
        charts = (
            f"\\raisebox{{-\\height}}{{\\includegraphics{{{n}.pdf}}}}" for n in names[start:][:2]
        )
        yield r"\begin{minipage}{\linewidth}\centering"
        yield "\\hfil\n".join(charts)
        if start + 2 >= len(names):
            yield f"\\footnotesize\\figurecaption[]{{{escaped(_cut(caption, _LONGEST_TITLE))}}}"
        yield r"\end{minipage}\par\medskip"


def _parts(table: Table) -> list[list[_Column]]:
    """A table too wide for the page becomes several, whose rows are numbered."""
    columns = [
        _Column(heading, [cell_text(row[index]) for row in table.rows], heading in table.numeric)
        for index, heading in enumerate(table.headings)
    ]
    if _spare_em(columns) >= 0:
        return [columns]
    numbers = _Column("Row", [str(n + 1) for n in range(len(table.rows))], numeric=True)
    parts = [[numbers]]
    for column in columns:
        if _spare_em([*parts[-1], column]) < 0:
            parts.append([numbers])
        parts[-1].append(column)
    return parts


def _spare_em(columns: Sequence[_Column]) -> float:
    return _LINE_EM + _GAP_EM - sum(each.least_em + _GAP_EM for each in columns)


def _widths_em(columns: Sequence[_Column]) -> list[float]:
    """The columns that need little get all of it, and the others share the rest."""
    widths, spare = [each.least_em for each in columns], _spare_em(columns)
    needs = sorted((each.natural_em - widths[n], n) for n, each in enumerate(columns))
    for served, (need, index) in enumerate(needs):
        widths[index] += (given := min(need, spare / (len(needs) - served)))
        spare -= given
    return widths


def _table(columns: Sequence[_Column], caption: str) -> Iterator[str]:
    widths = _widths_em(columns)
    kinds = "".join(
        f">{{\\ragged{'left' if each.numeric else 'right'}}}p{{{width:.1f}em}}"
        for each, width in zip(columns, widths, strict=True)
    )

    def row(cells: Sequence[str], style: str = "") -> str:
        # No cell can break across pages.
        fitted = (
            _cut(cell, int(len(cell) * width * _MOST_LINES_IN_A_CELL / (width_em(cell) or 1)))
            for cell, width in zip(cells, widths, strict=True)
        )
        return " & ".join(style + escaped(each) for each in fitted) + r" \tabularnewline"

    head = ["\\hline", row([each.heading for each in columns], "\\bfseries "), "\\hline"]
    yield f"{{\\footnotesize\\begin{{longtable}}{{@{{}}{kinds}@{{}}}}"
    yield f"\\caption[]{{{escaped(_cut(caption, _LONGEST_TITLE))}}}\\tabularnewline"
    yield from [*head, r"\endfirsthead", *head, r"\endhead", r"\hline\endfoot"]
    yield from map(row, zip(*(each.cells for each in columns), strict=True))
    yield r"\end{longtable}}"


def _cut(text: str, length: int) -> str:
    """The middle goes, since long names tend to differ at one end."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-(length // 4) - 1 :]}"
