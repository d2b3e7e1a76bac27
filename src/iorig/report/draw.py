"""Charts as inline SVG. The only module that speaks to Matplotlib.

The axes have a fixed size, and each drawing is cut to what Matplotlib measures around them. Axes
are used again, since a large matrix has a hundred charts and making them anew is slow.
"""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Any, Literal, cast

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from iorig.analysis.estimates import Estimate
from iorig.report.blocks import NO_VERDICT, BarChart, Chart, Figure, LineChart, RatioChart, Series

_INK, _MUTED, _RULE, _CAVEAT, _BAND = "#1b2430", "#5b6675", "#e3e7ec", "#9a4b00", "#e4f2ea"
_CONTROL = "#aab2bd"
_JUDGEMENT_COLOURS = {
    "slower": "#c8431d",
    "faster": "#1769c2",
    "equivalent": "#1a7f4e",
    "inconclusive": "#5b6675",
}
# Told apart with any colour vision, and by marker in grey print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b")
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
_POINTS_PER_INCH, _TEXT_POINTS, _HEADING_POINTS = 72, 9, 9.5
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": _TEXT_POINTS,
    "text.color": _INK,
    "axes.edgecolor": _CONTROL,
    "axes.labelcolor": _MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "grid.color": _RULE,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
    "ytick.left": False,
}
_LINE_INCHES, _LONGEST_LABEL = 0.19, 56
# The page scales drawings to one width, so equal widths give equal sizes of text.
_PLOT_INCHES, _RATIO_INCHES = 3.25, 5.0
_RULER = RendererSVG(1, 1, io.StringIO())  # type: ignore[no-untyped-call]
_Weight = Literal["normal", "bold"]


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    name: str
    colour: str
    marker: str = "o"

    @property
    def glyph(self) -> str:
        return _MARKERS[self.marker]


@dataclass(frozen=True)
class Drawing:
    legend: list[Key]
    shown: list[str]
    folded: list[str]
    wide: bool


def draw(figure: Figure, name: str) -> Drawing:
    """`name` keeps the identifiers in these drawings apart from the page's others."""
    charts = [*figure.charts, *figure.folded]
    ratio_charts = [chart for chart in charts if isinstance(chart, RatioChart)]
    keys, limits = _series_keys(charts), _ratio_limits(ratio_charts)
    drawn = []
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser sets the text in its own fonts, so a glyph that ours lacks is no loss.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        line_axes, ratio_axes = _blank_axes("y"), _blank_axes("x")
        for index, chart in enumerate(charts):
            if isinstance(chart, LineChart):
                _lines(axes := line_axes, chart, keys)
            elif isinstance(chart, BarChart):
                _bars(axes := line_axes, chart, keys)
            else:
                _ratios(axes := ratio_axes, chart, limits)
            box = _add_heading(axes, chart, _RATIO_INCHES if axes is ratio_axes else _PLOT_INCHES)
            drawn.append(_svg(cast(Canvas, axes.figure), box, f"{name}-{index}"))
    return Drawing(
        legend=[*keys.values(), *_ratio_keys(ratio_charts)],
        shown=drawn[: len(figure.charts)],
        folded=drawn[len(figure.charts) :],
        wide=bool(ratio_charts),
    )


def _series_keys(charts: Sequence[Chart]) -> dict[str, Key]:
    plots = [chart for chart in charts if not isinstance(chart, RatioChart)]
    names = dict.fromkeys(series.name for chart in plots for series in chart.series)
    has_lines = any(isinstance(chart, LineChart) for chart in plots)
    looks = zip(names, cycle(_COLOURS), cycle(_MARKERS if has_lines else "s"))
    return {name: Key(name, colour, marker) for name, colour, marker in looks}


def _ratio_keys(charts: Sequence[RatioChart]) -> Iterator[Key]:
    rows = [row for chart in charts for row in chart.rows]
    for judgement, colour in _JUDGEMENT_COLOURS.items():
        if any(row.ratio and row.judgement == judgement for row in rows):
            yield Key(judgement, colour)
    if any(row.control for row in rows):
        yield Key("control: the baseline against itself", _CONTROL, "s")


def _blank_axes(grid: Literal["x", "y"]) -> Axes:
    axes = Canvas(dpi=_POINTS_PER_INCH).add_axes((0, 0, 1, 1))
    axes.grid(axis=grid)
    # A fixed place spares Matplotlib from measuring all labels for a title that stays empty.
    axes.set_title("", y=1)
    return axes


def _clear(axes: Axes, chart: Chart, width: float, height: float) -> None:
    """Also gives the axes this size in inches."""
    canvas = cast(Canvas, axes.figure)
    for artist in [*canvas.texts, *axes.texts, *axes.lines, *axes.patches]:
        artist.remove()
    canvas.set_size_inches(width, height)
    axes.set_xlabel(chart.x_label)


def _add_heading(axes: Axes, chart: Chart, least_width: float) -> Bbox:
    """Sets the title and caveats above the chart, and returns the box around all, in inches."""
    canvas = cast(Canvas, axes.figure)
    parts = [axes.bbox, *(each.get_tightbbox(_RULER) for each in (axes.xaxis, axes.yaxis))]
    box = Bbox.union([part for part in parts if part]).transformed(
        canvas.dpi_scale_trans.inverted()
    )
    width = max(box.width, least_width)
    lines: list[tuple[str, str, _Weight]]
    lines = [(line, _INK, "bold") for line in _wrapped(chart.title, width, "bold")]
    lines += [(line, _CAVEAT, "normal") for line in _wrapped(", ".join(chart.caveats), width)]
    top = box.y1 + _LINE_INCHES * (len(lines) + 0.3)
    for index, (line, colour, weight) in enumerate(lines):
        x, y = (box.x0, top - _LINE_INCHES * (index + 0.8)) / canvas.get_size_inches()
        canvas.text(x, y, line, color=colour, weight=weight, size=_HEADING_POINTS)
    return Bbox.from_extents(box.x0, box.y0, box.x0 + width, top).padded(0.05)


@lru_cache(maxsize=4096)
def _inches(text: str, points: float = _TEXT_POINTS, weight: _Weight = "normal") -> float:
    font = FontProperties(size=points, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] / _POINTS_PER_INCH


def _wrapped(text: str, width: float, weight: _Weight = "normal") -> list[str]:
    """Matplotlib's own wrapping breaks no long word, and takes dollar signs for mathematics."""
    lines = textwrap.wrap(text, len(text) or 1)
    while (widest := max((_inches(x, _HEADING_POINTS, weight) for x in lines), default=0)) > width:
        lines = textwrap.wrap(text, int(max(map(len, lines)) * width / widest))
    return lines


def _set_x_axis(axes: Axes, ticks: dict[float, str], limits: tuple[float, float]) -> None:
    """Keeps each tick whose label is clear of those before it."""
    per_inch = (limits[1] - limits[0]) / cast(Canvas, axes.figure).get_figwidth()
    kept: dict[float, str] = {}
    for x, label in ticks.items():
        if limits[0] <= x <= limits[1] and all(
            abs(x - other) >= per_inch * ((_inches(label) + _inches(text)) / 2 + 0.04)
            for other, text in kept.items()
        ):
            kept[x] = label
    axes.set_xticks(list(kept), list(kept.values()))
    axes.set_xlim(limits)


def _lines(axes: Axes, chart: LineChart, keys: dict[str, Key]) -> None:
    _clear(axes, chart, width=2.35, height=1.75)
    place = math.log2 if chart.log_x else float
    for series in chart.series:
        _line(axes, series, [place(sample.x) for sample in series.samples], keys[series.name])

    samples = [sample for series in chart.series for sample in series.samples]
    xs = [place(sample.x) for sample in samples] or [0]
    padding = (max(xs) - min(xs)) * 0.08 or 1
    ticks = {place(x): label for x, label in sorted(chart.x_ticks.items())}
    _set_x_axis(axes, ticks, (min(xs) - padding, max(xs) + padding))

    ys = [y for each in samples for y in (each.y, each.low, each.high) if y is not None]
    _set_y_axis(axes, chart, ys)


def _bars(axes: Axes, chart: BarChart, keys: dict[str, Key]) -> None:
    _clear(axes, chart, width=2.35, height=1.75)
    width = 0.8 / len(chart.series)
    for index, series in enumerate(chart.series):
        # One outline for all its bars, of which there may be a thousand.
        lefts = ((each.x - 0.4 + index * width, each.y) for each in series.samples)
        corners = [c for x, y in lefts for c in ((x, 0), (x, y), (x + width, y), (x + width, 0))]
        axes.fill(*zip(*corners, strict=True), color=keys[series.name].colour, linewidth=0)

    samples = [sample for series in chart.series for sample in series.samples]
    xs = [sample.x for sample in samples]
    levels = MaxNLocator(10, integer=True, min_n_ticks=1).tick_values(min(xs), max(xs) + 1)
    _set_x_axis(axes, {x: f"{x:,.0f}" for x in levels}, (min(xs) - 0.6, max(xs) + 0.6))
    _set_y_axis(axes, chart, [sample.y for sample in samples])


def _set_y_axis(axes: Axes, chart: LineChart | BarChart, values: list[float]) -> None:
    ys = [*values, 0, chart.y_reach]
    locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=isinstance(chart, BarChart))
    levels = list(locator.tick_values(min(ys) * 1.03, max(ys) * 1.03 or 1))
    axes.set_yticks(levels, [f"{level:,.9g}" for level in levels])
    axes.set_ylim(levels[0], levels[-1])
    axes.set_ylabel(chart.y_label)


def _line(axes: Axes, series: Series, xs: list[float], key: Key) -> None:
    bars = [
        end
        for x, sample in zip(xs, series.samples, strict=True)
        if sample.low is not None and sample.high is not None
        for end in ((x, sample.low), (x, sample.high), (math.nan, math.nan))
    ]
    axes.plot(*zip(*bars, strict=True), color=key.colour, alpha=0.35, linewidth=3)
    axes.plot(
        xs,
        [sample.y for sample in series.samples],
        color=key.colour,
        marker=key.marker,
        markersize=4.5,
        markerfacecolor="white" if series.dashed else key.colour,
        linestyle="--" if series.dashed else "-",
        linewidth=1.4,
    )


def _ratio_limits(charts: Sequence[RatioChart]) -> tuple[float, float]:
    """Logarithms, the same for every chart of a figure."""
    ends = [1 / 1.02, 1.02]
    for chart in charts:
        ends += [1 + chart.margin_percent / 100, 1 / (1 + chart.margin_percent / 100)]
        for ratio in (each for row in chart.rows for each in (row.ratio, row.control) if each):
            ends += [ratio.low or ratio.value, ratio.high or ratio.value]
    low, high = math.log(min(ends)), math.log(max(ends))
    return low - (high - low) / 16, high + (high - low) / 16


def _ratio_ticks(low: float, high: float) -> dict[float, str]:
    """Round amounts by which to be faster or slower, the most wanted first."""
    factors = [10, 100, 1000, 2, 4, 1.5, 1.25]
    if high - low < math.log(2):
        steps = MaxNLocator(6).tick_values(-100 * math.expm1(-low), 100 * math.expm1(high))
        factors = [1 + each / 100 for each in sorted(map(abs, steps)) if each]
    return {0.0: "0"} | {
        side * math.log(each): f"{each:,g}\N{MULTIPLICATION SIGN}"
        if each >= 2
        else f"{100 * (each - 1):g}%"
        for each in factors
        for side in (1, -1)
    }


def _ratios(axes: Axes, chart: RatioChart, limits: tuple[float, float]) -> None:
    labels = [_shortened(row.label) for row in chart.rows]
    width = max(_RATIO_INCHES - 0.2 - max(map(_inches, labels)), 2.6)
    _clear(axes, chart, width, height=0.23 * (len(labels) + 0.4))
    margin = chart.margin_percent / 100
    axes.axvspan(math.log(max(1 - margin, 1e-9)), math.log1p(margin), color=_BAND, zorder=0)
    axes.axvline(0, color=_MUTED, linewidth=0.8)
    for y, row in enumerate(chart.rows):
        if row.control:
            _interval(axes, y + 0.3, row.control, _CONTROL, "s", 2.5)
        if row.ratio:
            _interval(axes, y, row.ratio, _JUDGEMENT_COLOURS[row.judgement], "o", 5)
        else:
            axes.text(
                sum(limits) / 2,
                y,
                NO_VERDICT,
                color=_CAVEAT,
                ha="center",
                va="center",
                backgroundcolor="white",
            )
    _set_x_axis(axes, _ratio_ticks(*limits), limits)
    axes.set_yticks(range(len(labels)), labels, color=_INK)
    axes.set_ylim(len(labels) - 0.3, -0.7)


def _interval(axes: Axes, y: float, ratio: Estimate, colour: str, marker: str, size: float) -> None:
    value = math.log(ratio.value)
    axes.plot(
        [math.log(ratio.low or ratio.value), value, math.log(ratio.high or ratio.value)],
        [y] * 3,
        color=colour,
        linewidth=size / 3,
        marker=marker,
        markevery=[1],
        markersize=size,
        markerfacecolor="white" if ratio.low is None else colour,
    )


def _shortened(label: str) -> str:
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"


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
