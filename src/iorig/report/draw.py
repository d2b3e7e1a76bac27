"""Charts as inline SVG. The only module that speaks to Matplotlib.

Margins are worked out from the text, since letting Matplotlib measure it doubles the time.
"""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from iorig.analysis.estimates import Estimate
from iorig.report.blocks import Chart, Figure, LineChart, RatioChart, Series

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
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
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
_CHARACTER_INCHES, _LINE_INCHES, _LONGEST_LABEL = 0.066, 0.19, 56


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
        for index, chart in enumerate(charts):
            canvas = _lines(chart, keys) if isinstance(chart, LineChart) else _ratios(chart, limits)
            drawn.append(_svg(canvas, f"{name}-{index}"))
    return Drawing(
        legend=[*keys.values(), *_ratio_keys(ratio_charts)],
        shown=drawn[: len(figure.charts)],
        folded=drawn[len(figure.charts) :],
        wide=bool(ratio_charts),
    )


def _series_keys(charts: Sequence[Chart]) -> dict[str, Key]:
    names = dict.fromkeys(
        series.name for chart in charts if isinstance(chart, LineChart) for series in chart.series
    )
    looks = zip(names, cycle(_COLOURS), cycle(_MARKERS))
    return {name: Key(name, colour, marker) for name, colour, marker in looks}


def _ratio_keys(charts: Sequence[RatioChart]) -> Iterator[Key]:
    rows = [row for chart in charts for row in chart.rows]
    for judgement, colour in _JUDGEMENT_COLOURS.items():
        if any(row.judgement == judgement for row in rows):
            yield Key(judgement, colour)
    if any(row.control for row in rows):
        yield Key("control: the baseline against itself", _CONTROL, "s")


def _frame(chart: Chart, left: float, width: float, height: float) -> tuple[Canvas, Axes]:
    """A canvas with the chart's title above axes of this size, in inches."""
    full_width, bottom = left + width + 0.22, 0.48
    columns = int(full_width / _CHARACTER_INCHES / 1.2)
    lines = [(line, _INK, "bold") for line in textwrap.wrap(chart.title, columns)]
    lines += [
        (line, _CAVEAT, "normal") for line in textwrap.wrap(", ".join(chart.caveats), columns)
    ]
    full_height = bottom + height + 0.14 + _LINE_INCHES * len(lines)
    canvas = Canvas(figsize=(full_width, full_height))
    for index, (line, colour, weight) in enumerate(lines):
        y = 1 - _LINE_INCHES * (index + 0.8) / full_height
        canvas.text(0.005, y, line, color=colour, weight=weight, size=9.5)
    box = (left / full_width, bottom / full_height, width / full_width, height / full_height)
    axes = canvas.add_axes(box)
    axes.set_xlabel(chart.x_label)
    axes.xaxis.set_label_coords(0.5, -0.3 / height)
    return canvas, axes


def _lines(chart: LineChart, keys: dict[str, Key]) -> Canvas:
    canvas, axes = _frame(chart, left=0.72, width=2.4, height=1.65)
    place = math.log2 if chart.log_x else float
    for series in chart.series:
        _line(axes, series, [place(sample.x) for sample in series.samples], keys[series.name])

    axes.margins(x=0.08)
    ticks = {place(x): label for x, label in sorted(chart.x_ticks.items())}
    left, right = axes.get_xlim()
    room = (right - left) / 2.4 * _CHARACTER_INCHES
    clear: list[float] = []
    for x, label in ticks.items():
        if not clear or x - clear[-1] >= room * ((len(label) + len(ticks[clear[-1]])) / 2 + 0.3):
            clear.append(x)
    axes.set_xticks(clear, [ticks[x] for x in clear])

    low, high = axes.get_ylim()
    levels = list(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(min(low, 0), max(high, 0)))
    axes.set_yticks(levels, [f"{level:,.9g}" for level in levels])
    axes.set_ylabel(chart.y_label)
    axes.yaxis.set_label_coords(-0.245, 0.5)
    axes.grid(axis="y")
    return canvas


def _line(axes: Axes, series: Series, xs: list[float], key: Key) -> None:
    for x, sample in zip(xs, series.samples, strict=True):
        if sample.low is not None and sample.high is not None:
            axes.plot([x, x], [sample.low, sample.high], color=key.colour, alpha=0.35, linewidth=3)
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
    """Round percentages, or round factors once the range is too lopsided for those."""
    if high - low < math.log(3):
        changes = MaxNLocator(5).tick_values(100 * math.expm1(low), 100 * math.expm1(high))
        ticks = {math.log1p(each / 100): f"{each:+g}%" for each in changes if each > -100}
    else:
        stride = math.ceil((high - low) / math.log(2) / 5)
        powers = range(-5 * stride, 6 * stride, stride)
        ticks = {power * math.log(2): f"{100 * (2.0**power - 1):+,.0f}%" for power in powers}
    return {x: label if abs(x) > 1e-9 else "0" for x, label in ticks.items() if low <= x <= high}


def _ratios(chart: RatioChart, limits: tuple[float, float]) -> Canvas:
    labels = [_shortened(row.label) for row in chart.rows]
    left = 0.15 + _CHARACTER_INCHES * max(map(len, labels))
    canvas, axes = _frame(chart, left, max(4.5 - left, 2.6), height=0.22 * (len(labels) + 0.4))
    margin = chart.margin_percent / 100
    axes.axvspan(math.log(max(1 - margin, 1e-9)), math.log1p(margin), color=_BAND, zorder=0)
    axes.axvline(0, color=_MUTED, linewidth=0.8)
    for y, row in enumerate(chart.rows):
        if row.control:
            _interval(axes, y + 0.3, row.control, _CONTROL, "s", 2.5)
        if row.ratio:
            _interval(axes, y, row.ratio, _JUDGEMENT_COLOURS[row.judgement], "o", 5)
    ticks = _ratio_ticks(*limits)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_yticks(range(len(labels)), labels, color=_INK)
    axes.set(xlim=limits, ylim=(len(labels) - 0.3, -0.7))
    axes.grid(axis="x")
    return canvas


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


def _svg(canvas: Canvas, salt: str) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        canvas.savefig(text, format="svg", metadata=nothing, transparent=True)
    svg = text.getvalue()
    svg = svg[svg.index("<svg") :]
    # Comments repeat the text, and every drawing gives its groups the same identifiers.
    svg = re.sub(r"<!--.*?-->|<style.*?</style>|(?<=<g) id=\"[^\"]*\"", "", svg, flags=re.DOTALL)
    return re.sub(r"\n\s*(?=<)", "", svg)
