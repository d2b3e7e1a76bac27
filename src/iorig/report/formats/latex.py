"""A whole document for pdflatex, whose tables and figures can be copied into another."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from iorig.report.blocks import Block, Figure, Listing, Table
from iorig.report.formats import Report
from iorig.report.manuscript import manuscript
from iorig.report.tex import escaped, title_text, typewritten
from iorig.report.tex_tables import SIDEWAYS, tables

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=18mm,bottom=24mm]{geometry}
\usepackage{array,graphicx,longtable,lscape}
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
# A longtable would leave the heading behind, at the foot of a page.
_SECTION = r"\par\ifdim\dimexpr\pagegoal-\pagetotal<16em\newpage\fi" + "\n\\subsection*{%s}"


def render(report: Report) -> str:
    title, subtitle = map(title_text, (report.page.title, report.page.subtitle))
    paragraphs = [
        "\n".join([_PREAMBLE, *_graphics_path(report), r"\begin{document}"]),
        f"{{\\Large\\bfseries\\raggedright {title}\\par}}",
        subtitle,
    ]
    for section in manuscript(report.page):
        if own := [text for block in section.blocks for text in _paragraphs(block, report)]:
            own.insert(own[0] == SIDEWAYS, _SECTION % title_text(section.title))
            paragraphs += own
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
        yield from tables(block)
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
            yield f"\\footnotesize\\figurecaption[]{{{title_text(caption)}}}"
        yield r"\end{minipage}\par\medskip"
