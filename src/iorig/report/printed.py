"""Charts for print: each one column wide, with its own legend, and legible in grey."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from iorig.report import plots
from iorig.report.blocks import BarChart, Chart, LineChart, RatioChart
from iorig.report.manuscript import code_point

# Inches. ACM's columns are 3.33 wide, and IEEE's 3.5.
_COLUMN, _PADDING, _PLOT_HEIGHT, _ROW_LABEL, _LEADING, _SWATCH = 3.33, 0.03, 1.6, 1.4, 0.14, 0.34
_WIDTH = _COLUMN - 2 * _PADDING
_POINTS, _LONGEST_NAME = 8, 160
_SETTINGS = {
    # Publishers refuse Type 3 fonts, which are Matplotlib's default.
    "pdf.fonttype": 42,
    "svg.hashsalt": "iorig",
    "axes.labelcolor": "black",
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "axes.edgecolor": "#555555",
}
# Without a date, the same run gives the same bytes.
_METADATA = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}

Swatch = Callable[[float, float, float, float], Artist]
"""From its left end, its middle height, its width and its height."""


def printed(charts: Sequence[Chart]) -> list[dict[str, bytes]]:
    """The files of each chart of one figure, by their suffix."""
    with plots.styled(_POINTS, **_SETTINGS):
        charts = [_legible(each) for each in charts]
        plotter = plots.Plotter(charts, in_grey=True)
        return [_files(plotter, each) for each in charts]


def _files(plotter: plots.Plotter, chart: Chart) -> dict[str, bytes]:
    axes = _fitted(plotter, chart)
    canvas, box = plots.canvas_of(axes), plots.box_around(axes)
    box = plots.add_heading(axes, chart, Bbox.from_bounds(box.x0, box.y0, _WIDTH, box.height))
    box = _add_legend(canvas, list(_legend(plotter, chart)), box).padded(_PADDING)
    files = {}
    for suffix, metadata in _METADATA.items():
        content = io.BytesIO()
        canvas.savefig(content, format=suffix, metadata=metadata, bbox_inches=box)
        files[suffix] = content.getvalue()
    return files


def _fitted(plotter: plots.Plotter, chart: Chart) -> Axes:
    """The axes get the width that their labels leave."""
    if isinstance(chart, RatioChart):
        rows = [replace(row, label=_folded(row.label, _ROW_LABEL)) for row in chart.rows]
        lines = 1 + max(row.label.count("\n") for row in rows)
        chart, height = replace(chart, rows=rows), (0.06 + 0.125 * lines) * (len(rows) + 0.4)
    else:
        chart, height = replace(chart, y_label=_folded(chart.y_label, _PLOT_HEIGHT)), _PLOT_HEIGHT
    labels = -plots.box_around(plotter.plot(replace(chart, x_label=""), _WIDTH, height)).x0
    # The last tick's label may reach past the axes.
    width = _WIDTH - max(labels, 0.15) - 0.15
    return plotter.plot(replace(chart, x_label=_folded(chart.x_label, width + 0.3)), width, height)


def _folded(text: str, width: float) -> str:
    return "\n".join(plots.wrapped(text, width, _POINTS))


def _legible(chart: Chart) -> Chart:
    chart = replace(chart, title=_text(chart.title), x_label=_text(chart.x_label))
    if isinstance(chart, RatioChart):
        return replace(chart, rows=[replace(row, label=_text(row.label)) for row in chart.rows])
    # The legend shortens a name. Until then, two long names must stay two.
    series = [replace(each, name=_in_our_font(each.name)) for each in chart.series]
    return replace(chart, y_label=_text(chart.y_label), series=series)


def _text(text: str) -> str:
    return plots.shortened(_in_our_font(text), _LONGEST_NAME)


def _in_our_font(text: str) -> str:
    return "".join(map(_character, " ".join(text.split())))


@cache
def _character(character: str) -> str:
    fonts = (get_font(findfont(FontProperties(weight=each))) for each in ("normal", "bold"))
    # Matplotlib embeds a character beyond 16 bits as a Type 3 glyph.
    usual = character.isprintable() and ord(character) < 1 << 16
    shown = usual and all(font.get_char_index(ord(character)) for font in fonts)
    return character if shown else code_point(character)


def _legend(plotter: plots.Plotter, chart: Chart) -> Iterator[tuple[str, Swatch]]:
    if isinstance(chart, BarChart):
        for each in chart.series:
            yield each.name, partial(_patch, plots.bar_look(plotter.keys[each.name]))
    elif isinstance(chart, LineChart):
        for each in chart.series:
            yield each.name, partial(_line, plots.line_look(each, plotter.keys[each.name]))
        if any(sample.high is not None for each in chart.series for sample in each.samples):
            yield chart.spread, _spread
    else:
        bare = {row.ratio.low is None for row in chart.rows if row.ratio}
        for key in plots.ratio_keys([chart]):
            yield key.name, partial(_marker, key.look(hollow=bare == {True}))
        if False in bare:
            yield "95% interval", partial(_line, {"color": "black", "linewidth": 1.4})
        if True in bare:
            yield "hollow: no interval", partial(_marker, plots.Key("", "black").look(hollow=True))
        yield f"margin of ±{chart.margin_percent:g}%", partial(_patch, {"color": plots.BAND})


def _line(look: dict[str, Any], x: float, y: float, width: float, _height: float) -> Artist:
    xs = [x, x + width / 2, x + width]
    return Line2D(xs, [y] * 3, **look, markevery=[1])


def _spread(x: float, y: float, width: float, height: float) -> Artist:
    ys = [y - height / 3, y + height / 3]
    return Line2D([x + width / 2] * 2, ys, color="black", **plots.SPREAD)


def _marker(look: dict[str, Any], x: float, y: float, width: float, _height: float) -> Artist:
    return Line2D([x + width / 2], [y], **look, markersize=4.5)


def _patch(look: dict[str, Any], x: float, y: float, width: float, height: float) -> Artist:
    return Rectangle((x, y - height / 2), width, height, **look)


def _add_legend(canvas: Canvas, entries: Sequence[tuple[str, Swatch]], box: Bbox) -> Bbox:
    """Below the box. Matplotlib's own legend wraps nothing, and hides a name such as `_x`."""
    across, up = canvas.get_size_inches()
    x, y, indent = box.x0, box.y0 - 0.9 * _LEADING, _SWATCH + 0.05
    bottom = box.y0
    for name, swatch in entries:
        lines = plots.wrapped(plots.shortened(name, _LONGEST_NAME), _WIDTH - indent, _POINTS)
        width = indent + max(map(plots.inches, lines), default=0)
        if x > box.x0 and (x + width > box.x1 or len(lines) > 1):
            x, y = box.x0, y - _LEADING
        canvas.add_artist(swatch(x / across, y / up, _SWATCH / across, 0.1 / up))
        for index, line in enumerate(lines):
            y -= _LEADING * bool(index)
            canvas.text((x + indent) / across, (y - 0.035) / up, line)
        x, bottom = box.x1 if len(lines) > 1 else x + width + 0.13, y - _LEADING / 2
    return Bbox.from_extents(box.x0, bottom, box.x1, box.y1)
