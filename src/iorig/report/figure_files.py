"""Every chart of a page as files: PDF, SVG, and its data as CSV."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path

from iorig.analysis.estimates import Estimate
from iorig.model.files import publish
from iorig.report.blocks import NO_VERDICT, Chart, Figure, Page, RatioChart
from iorig.results.export import Value, write_rows

_LONGEST_PART = 48


@dataclass(frozen=True)
class FigureFile:
    figure: Figure
    chart: Chart
    folder: Path
    name: str
    """Only letters, digits and hyphens."""

    def path(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def is_shown_in(self, figure: Figure) -> bool:
        """As opposed to folded."""
        return any(chart is self.chart for chart in figure.charts)


def write_figures(page: Page, folder: Path, prefix: str) -> list[FigureFile]:
    """`prefix` keeps the figures of several runs apart in one folder."""
    from iorig.report.printed import printed

    files = list(_named(page, folder, prefix))
    folder.mkdir(parents=True, exist_ok=True)
    for _, group in groupby(files, lambda each: id(each.figure)):
        own = list(group)
        for file, drawn in zip(own, printed([each.chart for each in own]), strict=True):
            for suffix, content in (drawn | {"csv": _csv(file.chart)}).items():
                publish(file.path(suffix), content)
    return files


def _named(page: Page, folder: Path, prefix: str) -> Iterator[FigureFile]:
    taken: set[str] = set()
    for section in page.sections:
        for figure in (each for each in section.blocks if isinstance(each, Figure)):
            for chart in (*figure.charts, *figure.folded):
                stem = "-".join(filter(None, map(_slug, (prefix, section.title, chart.title))))
                names = (f"{stem or 'figure'}{f'-{n}' * (n > 1)}" for n in count(1))
                taken.add(name := next(each for each in names if each not in taken))
                yield FigureFile(figure, chart, folder, name)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:_LONGEST_PART].rstrip("-")


def _csv(chart: Chart) -> bytes:
    text = io.StringIO()
    write_rows(_rows(chart), text)
    return text.getvalue().encode(errors="backslashreplace")


def _rows(chart: Chart) -> Iterator[Sequence[Value]]:
    caveats = ";".join(chart.caveats)
    if isinstance(chart, RatioChart):
        ends = ["ratio", "low", "high"]
        yield ["label", *ends, "verdict", *(f"control_{each}" for each in ends), "caveats"]
        for row in chart.rows:
            verdict = row.judgement if row.ratio else NO_VERDICT
            yield [row.label, *_ends(row.ratio), verdict, *_ends(row.control), caveats]
    else:
        yield ["series", "x", "y", "low", "high", "x_label", "y_label", "caveats"]
        for series in chart.series:
            for each in series.samples:
                values = [each.x, each.y, each.low, each.high]
                yield [series.name, *values, chart.x_label, chart.y_label, caveats]


def _ends(ratio: Estimate | None) -> list[float | None]:
    return [ratio.value, ratio.low, ratio.high] if ratio else [None] * 3
