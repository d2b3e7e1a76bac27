"""Charts on Matplotlib's axes, for the page and for print.

The axes have a fixed size, and each drawing is cut to what Matplotlib measures around them. Axes
are used again, since a large matrix has a hundred charts and making them anew is slow.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from iorig.report.blocks import NO_VERDICT, BarChart, Chart, LineChart, RatioChart, Series

_INK, _MUTED, _RULE, _CAVEAT, BAND = "#1b2430", "#5b6675", "#e3e7ec", "#9a4b00", "#d9ece1"
_CONTROL = "#9aa3af"
# Told apart with any colour vision, and by marker or hatching in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b")
_MARKERS = dict(zip("os^DvPX*<>ph", "●■▲◆▼✚✖★◀▶⬟⬢", strict=True))
_HATCHES = ("", "//////", "xxxxxx", "......", "\\" * 6, "------", "||||||", "++++++")
_POINTS_PER_INCH = 72
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "hatch.linewidth": 0.5,
    "text.parse_math": False,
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
_RULER = RendererSVG(1, 1, io.StringIO())  # type: ignore[no-untyped-call]
_Weight = Literal["normal", "bold"]


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    name: str
    colour: str
    marker: str = "o"
    hatch: str = ""
    dashes: str = "-"
    half_filled: bool = False
    """Once the markers have all been used."""

    @property
    def glyph(self) -> str:
        return _MARKERS[self.marker]

    def look(self, *, hollow: bool = False) -> dict[str, Any]:
        return {
            "color": self.colour,
            "marker": self.marker,
            "markerfacecolor": "white" if hollow else self.colour,
            "fillstyle": "left" if self.half_filled else "full",
        }


_JUDGEMENTS = {
    "slower": Key("slower", "#c8431d", ">"),
    "faster": Key("faster", "#1769c2", "<"),
    "equivalent": Key("equivalent", "#1a7f4e", "o"),
    "inconclusive": Key("inconclusive", _MUTED, "D"),
}
SPREAD: dict[str, Any] = {"alpha": 0.35, "linewidth": 3}
_CONTROL_KEY = Key("control: the baseline against itself", _CONTROL, "s")


@contextmanager
def styled(points: float, **settings: Any) -> Iterator[None]:
    """Whatever the user's matplotlibrc says."""
    own: dict[Any, Any] = {"font.size": points, **settings}
    with matplotlib.style.context(["default", _STYLE, own]), warnings.catch_warnings():
        # A browser sets the text in its own fonts, so a glyph that ours lacks is no loss.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        yield


class Plotter:
    """Draws the charts of one figure, which share their keys and the scale of their ratios."""

    def __init__(self, charts: Sequence[Chart], *, in_grey: bool = False) -> None:
        self.keys = _series_keys(charts, in_grey)
        self._limits = _ratio_limits([each for each in charts if isinstance(each, RatioChart)])
        self._value_axes, self._ratio_axes = _blank_axes("y"), _blank_axes("x")

    def plot(self, chart: Chart, width: float, height: float) -> Axes:
        """The size is that of the axes alone, in inches."""
        axes = self._ratio_axes if isinstance(chart, RatioChart) else self._value_axes
        _clear(axes, chart, width, height)
        if isinstance(chart, LineChart):
            _lines(axes, chart, self.keys)
        elif isinstance(chart, BarChart):
            _bars(axes, chart, self.keys)
        else:
            _ratios(axes, chart, self._limits)
        return axes


def _series_keys(charts: Sequence[Chart], in_grey: bool) -> dict[str, Key]:
    plots = [chart for chart in charts if not isinstance(chart, RatioChart)]
    names = dict.fromkeys(series.name for chart in plots for series in chart.series)
    markers = cycle(_MARKERS if any(isinstance(chart, LineChart) for chart in plots) else "s")
    # Plain dashes are kept for a series that is `dashed`.
    hatches, dashes = (_HATCHES, ["-", ":", "-."]) if in_grey else ([""], ["-"])
    looks = zip(names, cycle(_COLOURS), markers, cycle(hatches), cycle(dashes))
    return {
        look[0]: Key(*look, half_filled=index // len(_MARKERS) % 2 == 1)
        for index, look in enumerate(looks)
    }


def ratio_keys(charts: Sequence[Chart]) -> Iterator[Key]:
    rows = [row for chart in charts if isinstance(chart, RatioChart) for row in chart.rows]
    for judgement, key in _JUDGEMENTS.items():
        if any(row.ratio and row.judgement == judgement for row in rows):
            yield key
    if any(row.control for row in rows):
        yield _CONTROL_KEY


def _blank_axes(grid: Literal["x", "y"]) -> Axes:
    axes = Canvas(dpi=_POINTS_PER_INCH).add_axes((0, 0, 1, 1))
    axes.grid(axis=grid)
    # A fixed place spares Matplotlib from measuring all labels for a title that stays empty.
    axes.set_title("", y=1)
    return axes


def canvas_of(axes: Axes) -> Canvas:
    return cast(Canvas, axes.figure)


def _clear(axes: Axes, chart: Chart, width: float, height: float) -> None:
    canvas = canvas_of(axes)
    for artist in [*canvas.texts, *canvas.artists, *axes.texts, *axes.lines, *axes.patches]:
        artist.remove()
    canvas.set_size_inches(width, height)
    axes.set_xlabel(chart.x_label)


def box_around(axes: Axes) -> Bbox:
    """With their ticks and labels, in inches."""
    parts = [axes.bbox, *(each.get_tightbbox(_RULER) for each in (axes.xaxis, axes.yaxis))]
    box = Bbox.union([part for part in parts if part])
    return box.transformed(canvas_of(axes).dpi_scale_trans.inverted())


def add_heading(axes: Axes, chart: Chart, box: Bbox) -> Bbox:
    """Sets the title and caveats above the box, and returns the box around all."""
    canvas, points = canvas_of(axes), matplotlib.rcParams["font.size"] + 0.5
    lines: list[tuple[str, str, _Weight]]
    lines = [(line, _INK, "bold") for line in wrapped(chart.title, box.width, points, "bold")]
    lines += [(x, _CAVEAT, "normal") for x in wrapped(", ".join(chart.caveats), box.width, points)]
    leading = 1.44 * points / _POINTS_PER_INCH
    top = box.y1 + leading * (len(lines) + 0.3)
    for index, (line, colour, weight) in enumerate(lines):
        x, y = (box.x0, top - leading * (index + 0.8)) / canvas.get_size_inches()
        canvas.text(x, y, line, color=colour, weight=weight, size=points)
    return Bbox.from_extents(box.x0, box.y0, box.x1, top)


def inches(text: str) -> float:
    return _inches(text, matplotlib.rcParams["font.size"], "normal")


@lru_cache(maxsize=4096)
def _inches(text: str, points: float, weight: _Weight) -> float:
    font = FontProperties(size=points, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] / _POINTS_PER_INCH


def wrapped(text: str, width: float, points: float, weight: _Weight = "normal") -> list[str]:
    """Matplotlib's own wrapping breaks no long word, and takes dollar signs for mathematics."""
    lines = textwrap.wrap(text, len(text) or 1)
    while (widest := max((_inches(x, points, weight) for x in lines), default=0)) > width:
        lines = textwrap.wrap(text, int(max(map(len, lines)) * width / widest))
    return lines


def shortened(label: str, length: int) -> str:
    half = length // 2
    return label if len(label) <= length else f"{label[:half]}…{label[1 - half :]}"


def _set_x_axis(axes: Axes, ticks: dict[float, str], limits: tuple[float, float]) -> None:
    """Keeps each tick whose label is clear of those before it."""
    per_inch = (limits[1] - limits[0]) / canvas_of(axes).get_figwidth()
    kept: dict[float, str] = {}
    for x, label in ticks.items():
        if limits[0] <= x <= limits[1] and all(
            abs(x - other) >= per_inch * ((inches(label) + inches(text)) / 2 + 0.04)
            for other, text in kept.items()
        ):
            kept[x] = label
    axes.set_xticks(list(kept), list(kept.values()))
    axes.set_xlim(limits)


def _lines(axes: Axes, chart: LineChart, keys: dict[str, Key]) -> None:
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
    width = 0.8 / len(chart.series)
    for index, series in enumerate(chart.series):
        # One outline for all its bars, of which there may be a thousand.
        lefts = ((each.x - 0.4 + index * width, each.y) for each in series.samples)
        corners = [c for x, y in lefts for c in ((x, 0), (x, y), (x + width, y), (x + width, 0))]
        axes.fill(*zip(*corners, strict=True), **bar_look(keys[series.name]))

    samples = [sample for series in chart.series for sample in series.samples]
    xs = [sample.x for sample in samples]
    levels = MaxNLocator(10, integer=True, min_n_ticks=1).tick_values(min(xs), max(xs) + 1)
    _set_x_axis(axes, {x: f"{x:,.0f}" for x in levels}, (min(xs) - 0.6, max(xs) + 0.6))
    _set_y_axis(axes, chart, [sample.y for sample in samples])


def bar_look(key: Key) -> dict[str, Any]:
    return {"facecolor": key.colour, "edgecolor": "white", "hatch": key.hatch, "linewidth": 0}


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
    axes.plot(*zip(*bars, strict=True), color=key.colour, **SPREAD)
    axes.plot(xs, [sample.y for sample in series.samples], **line_look(series, key))


def line_look(series: Series, key: Key) -> dict[str, Any]:
    return key.look(hollow=series.dashed) | {
        "markersize": 0 if series.drawn == "line" else 4.5,
        "linestyle": "" if series.drawn == "markers" else "--" if series.dashed else key.dashes,
        "linewidth": 1 if series.drawn == "line" else 1.4,
    }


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
    labels = [row.label for row in chart.rows]
    margin = chart.margin_percent / 100
    axes.axvspan(math.log(max(1 - margin, 1e-9)), math.log1p(margin), color=BAND, zorder=0)
    axes.axvline(0, color=_MUTED, linewidth=0.8)
    for y, row in enumerate(chart.rows):
        if row.control:
            _interval(axes, y + 0.3, row.control, _CONTROL_KEY, 2.5)
        if row.ratio:
            _interval(axes, y, row.ratio, _JUDGEMENTS[row.judgement], 5)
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


def _interval(axes: Axes, y: float, ratio: Estimate, key: Key, size: float) -> None:
    value = math.log(ratio.value)
    axes.plot(
        [math.log(ratio.low or ratio.value), value, math.log(ratio.high or ratio.value)],
        [y] * 3,
        **key.look(hollow=ratio.low is None),
        linewidth=size / 3,
        markevery=[1],
        markersize=size,
    )
