"""Charts as SVG for the page, which sets the legend itself."""

import io
import re
from dataclasses import dataclass, replace

import matplotlib
from matplotlib.figure import Figure as Canvas
from matplotlib.transforms import Bbox

from iorig.report import plots
from iorig.report.blocks import Chart, Figure, LineChart, RatioChart

_TEXT_POINTS, _LONGEST_LABEL = 9, 56
# The page scales drawings to one width, so equal widths give equal sizes of text.
_PLOT_INCHES, _WIDE_INCHES = 3.25, 5.0


@dataclass(frozen=True)
class Drawing:
    legend: list[plots.Key]
    shown: list[str]
    folded: list[str]
    wide: bool


def draw(figure: Figure, name: str) -> Drawing:
    """`name` keeps the identifiers in these drawings apart from the page's others."""
    charts = [*figure.charts, *figure.folded]
    with plots.styled(_TEXT_POINTS):
        plotter = plots.Plotter(charts)
        drawn = [_drawn(plotter, chart, f"{name}-{index}") for index, chart in enumerate(charts)]
    return Drawing(
        legend=[*plotter.keys.values(), *plots.ratio_keys(charts)],
        shown=drawn[: len(figure.charts)],
        folded=drawn[len(figure.charts) :],
        wide=any(map(_is_wide, charts)),
    )


def _is_wide(chart: Chart) -> bool:
    return isinstance(chart, RatioChart) or (isinstance(chart, LineChart) and chart.wide)


def _drawn(plotter: plots.Plotter, chart: Chart, salt: str) -> str:
    if isinstance(chart, RatioChart):
        rows = [replace(x, label=plots.shortened(x.label, _LONGEST_LABEL)) for x in chart.rows]
        width = max(_WIDE_INCHES - 0.2 - max(plots.inches(row.label) for row in rows), 2.6)
        axes = plotter.plot(replace(chart, rows=rows), width, 0.23 * (len(rows) + 0.4))
    else:
        axes = plotter.plot(chart, 4.1 if _is_wide(chart) else 2.35, 1.75)
    box = plots.box_around(axes)
    width = max(box.width, _WIDE_INCHES if _is_wide(chart) else _PLOT_INCHES)
    box = plots.add_heading(axes, chart, Bbox.from_bounds(box.x0, box.y0, width, box.height))
    return _svg(plots.canvas_of(axes), box.padded(0.05), salt)


def _svg(canvas: Canvas, box: Bbox, salt: str) -> str:
    text = io.StringIO()
    matplotlib.rcParams["svg.hashsalt"] = salt
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    canvas.savefig(text, format="svg", metadata=nothing, bbox_inches=box)
    svg = text.getvalue()
    svg = svg[svg.index("<svg") :]
    # Comments repeat the text, and every drawing gives its groups the same identifiers.
    svg = re.sub(r"<!--.*?-->|<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", svg, flags=re.DOTALL)
    return re.sub(r"\n\s*(?=<)", "", svg)
