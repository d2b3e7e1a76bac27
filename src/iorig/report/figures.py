"""The figures that every report has. A large matrix becomes small charts, most of them folded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import median, quantiles

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import Cell
from iorig.model.measurement import Measurement, operations
from iorig.report.blocks import Chart, Figure, LineChart, RatioChart, RatioRow, Sample, Series
from iorig.report.points import Values, naming_parameters, point_name, point_order, spread
from iorig.report.wording import metric_title, short_arm_name
from iorig.system.units import format_size, parse_size

_ROWS_IN_A_CHART = 24

Marker = tuple[float, float | None, float | None]
"""A value, and the ends of its bar."""


@dataclass(frozen=True)
class Axis:
    label: str
    parameters: tuple[str, ...]
    """The parameters of a point that move a cell along this axis."""
    value: Callable[[Measurement], int | None]
    tick: Callable[[int], str]


def _size_tick(size: int) -> str:
    return format_size(size).replace(" ", "").removesuffix("iB")


TRANSFER_SIZE = Axis("transfer size", ("transferSize",), lambda row: row.transfer_bytes, _size_tick)
TASKS = Axis("tasks", ("tasks", "taskspernode"), lambda row: row.tasks, "{:,}".format)


def parameter_axis(name: str) -> Axis:
    """For a parameter whose values are whole numbers or sizes."""
    tick = _size_tick if name.endswith("Size") else "{:,}".format
    return Axis(name, (name,), lambda each: parse_size(each.point.get(name, "")), tick)


@dataclass(frozen=True)
class Measure:
    """What a chart shows of a cell."""

    name: str
    unit: str
    legend: str
    spread: str
    marker: Callable[[Cell], Marker]


def _median_and_quartiles(cell: Cell) -> Marker:
    own = cell.figures
    low, _, high = quantiles(own, method="inclusive") if len(own) > 1 else (None,) * 3
    return median(own), low, high


def _medians(cells: Sequence[Cell]) -> Measure:
    metric = cells[0].metric.shown
    return Measure(
        metric_title(metric),
        metric.unit or metric.name,
        "A marker is the median over launches, and its bar spans their middle half.",
        "middle half of the launches",
        _median_and_quartiles,
    )


@dataclass(frozen=True, kw_only=True)
class PlacedRatio:
    """A row of a ratio figure, before it has a label."""

    point: Values
    access: str
    arm: str
    caveats: Sequence[str]
    row: RatioRow


def line_chart(
    title: str, cells: Sequence[Cell], axis: Axis, measure: Measure | None = None
) -> LineChart:
    """A line for each arm."""
    measure = measure or _medians(cells)
    samples: dict[str, list[Sample]] = {}
    for cell in sorted(cells, key=lambda cell: cell.arm != cell.baseline):
        if (x := axis.value(cell.sample)) and cell.figures:
            name = short_arm_name(cell.arm, cell.caveats)
            samples.setdefault(name, []).append(Sample(x, *measure.marker(cell)))
    return LineChart(
        title=title,
        caveats=merge_caveats(cell.caveats for cell in cells),
        x_label=axis.label,
        y_label=measure.unit,
        x_ticks={each.x: axis.tick(int(each.x)) for line in samples.values() for each in line},
        series=[Series(name, sorted(line, key=lambda s: s.x)) for name, line in samples.items()],
        spread=measure.spread,
    )


def line_figure(
    cells: Sequence[Cell],
    axis: Axis,
    measure: Measure | None = None,
    *,
    one_scale: bool = False,
) -> Figure | None:
    """None if nothing varies along this axis. `one_scale` holds for all charts of an access."""
    cells = [cell for cell in cells if cell.figures and axis.value(cell.sample)]
    if not cells:
        return None
    measure = measure or _medians(cells)
    accesses = operations(cell.access for cell in cells)
    names = [
        name
        for name in naming_parameters(cell.point for cell in cells)
        if name not in axis.parameters and not _follows(name, axis, cells)
    ]
    facets: dict[object, list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: point_order(cell.point, names)):
        facets.setdefault(point_order(cell.point, names), []).append(cell)
    reach = dict.fromkeys(accesses, 0.0)
    for cell in cells if one_scale else ():
        reach[cell.access] = max(reach[cell.access], *filter(None, measure.marker(cell)))

    def chart(access: str, own: Sequence[Cell]) -> LineChart:
        title = _title(access, point_name(own[0].point, names))
        return replace(line_chart(title, own, axis, measure), y_reach=reach[access])

    groups = [
        [
            chart(access, own)
            for access in accesses
            if (own := [cell for cell in facet if cell.access == access])
        ]
        for facet in facets.values()
        if len({axis.value(cell.sample) for cell in facet}) > 1
    ]
    caption = f"{measure.name} against {axis.label}. {measure.legend}"
    return _folded_figure(caption, groups, shown=4, drawn=30)


def ratio_label(against: str) -> str:
    return f"← faster or slower than {against} →"


def ratio_figure(
    ratios: Sequence[PlacedRatio], caption: str, x_label: str, margin_percent: float
) -> Figure | None:
    names = naming_parameters(each.point for each in ratios)
    several_arms = len({each.arm for each in ratios}) > 1
    ordered = sorted(ratios, key=lambda each: point_order(each.point, names))
    depth = next((n for n in range(len(names)) if _fits(_grouped(ordered, names[:n]))), len(names))
    depth = min(depth, max(len(names) - (not several_arms), 0))

    def chart(own: Sequence[PlacedRatio]) -> RatioChart:
        def label(each: PlacedRatio) -> str:
            place = point_name(each.point, names[depth:])
            arm = short_arm_name(each.arm, each.caveats) if several_arms or not place else ""
            return ", ".join(filter(None, [place, arm]))

        return RatioChart(
            title=_title(own[0].access, point_name(own[0].point, names[:depth])),
            caveats=merge_caveats(each.caveats for each in own),
            x_label=x_label,
            margin_percent=margin_percent,
            rows=[replace(each.row, label=label(each)) for each in own],
        )

    groups = [
        [chart(part) for own in facet if (part := own[start : start + _ROWS_IN_A_CHART])]
        for facet in _grouped(ordered, names[:depth])
        for start in range(0, max(map(len, facet)), _ROWS_IN_A_CHART)
    ]
    return _folded_figure(caption, groups, shown=2, drawn=12)


def _grouped(ratios: Sequence[PlacedRatio], names: Sequence[str]) -> list[list[list[PlacedRatio]]]:
    """By the values of these parameters, then by access."""
    facets: dict[object, dict[str, list[PlacedRatio]]] = {}
    accesses = operations(each.access for each in ratios)
    for each in ratios:
        facet = facets.setdefault(point_order(each.point, names), {a: [] for a in accesses})
        facet[each.access].append(each)
    return [list(facet.values()) for facet in facets.values()]


def _fits(facets: list[list[list[PlacedRatio]]]) -> bool:
    return all(len(own) <= _ROWS_IN_A_CHART for facet in facets for own in facet)


def _follows(name: str, axis: Axis, cells: Sequence[Cell]) -> bool:
    """The parameter only changes with the axis, as a block size may with the transfer size."""
    seen = {(axis.value(cell.sample), cell.point.get(name)) for cell in cells}
    return len(seen) == len(dict(seen))


def _title(access: str, place: str) -> str:
    return ", ".join(filter(None, [access.capitalize(), place]))


def _folded_figure(
    caption: str, groups: Sequence[Sequence[Chart]], *, shown: int, drawn: int
) -> Figure | None:
    if not groups:
        return None
    kept = spread(range(len(groups)), drawn)
    in_view = spread(kept, shown)
    if len(kept) < len(groups):
        caption += (
            f" {len(kept)} of {len(groups):,} groups of points are drawn, evenly spaced; "
            "the table has them all."
        )
    return Figure(
        caption=caption,
        charts=[chart for index in in_view for chart in groups[index]],
        folded=[chart for index in kept if index not in in_view for chart in groups[index]],
    )
