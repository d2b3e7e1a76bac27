"""The break-even size in words, claiming no more than was measured."""

from collections.abc import Sequence

from iorig.analysis.findings import Findings
from iorig.report.blocks import KeyFigure, Section, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import decimals_for, short_arm_name
from iorig.studies._break_even import BreakEven, Crossing
from iorig.system.units import KIB, format_size

_METHOD = (
    "The transfer size above which the arm takes less than {margin:g}% longer than its baseline, "
    "with the same bytes for each task. The cost is taken to be fixed for each transfer and for "
    "each open and close, unless the larger sizes contradict that. Times are interpolated between "
    "the sizes measured."
)


def key_figure(found: BreakEven, label: str) -> KeyFigure:
    crossing = found.bytes
    detail = f"larger transfers cost under {found.margin_percent:g}%; " * (
        crossing.state == "found"
    )
    return KeyFigure(label, _value(crossing), detail + _detail(crossing, found.margin_percent))


def sections(found: Sequence[BreakEven], findings: Findings) -> list[Section]:
    names = naming_parameters(series.point for each in found for series in each.series)
    rows = [
        [
            short_arm_name(each.arm, findings.caveats),
            each.baseline,
            point_name(series.point, names),
            series.access,
            _value(series.bytes),
            _detail(series.bytes, each.margin_percent),
        ]
        for each in found
        for series in each.series
    ]
    table = Table(
        caption=_METHOD.format(margin=findings.margin_percent),
        headings=["Arm", "Against", "Point", "Operation", "Break-even", "What is known"],
        numeric=["Break-even"],
        rows=rows,
    )
    return [Section("Break-even size", [table], findings.caveats)] if rows else []


def _rough(size: int) -> str:
    """To two digits."""
    unit = KIB ** ((size.bit_length() - 1) // 10)
    return format_size(round(size / unit, min(decimals_for(size / unit, digits=2), 1)) * unit)


def _value(crossing: Crossing) -> str:
    if crossing.state == "found" and crossing.value:
        return _rough(crossing.value)
    words = {
        "below": f"under {format_size(crossing.smallest)}",
        "above": f"over {format_size(crossing.largest)}",
        "never": "never reached",
    }
    return words.get(crossing.state, "unknown")


def _detail(crossing: Crossing, margin_percent: float) -> str:
    if crossing.state == "too-few-rounds":
        return "too few rounds for an interval"
    if crossing.state == "never":
        return f"the cost does not fall to {margin_percent:g}% as transfers grow"
    remarks = {
        "below": "the smallest size measured; ",
        "unresolved": "the cost is not above the noise; ",
        "above": "the largest size measured"
        + (f", and about {_rough(crossing.value)} by extrapolation; " if crossing.value else "; "),
    }
    return remarks.get(crossing.state, "") + _interval(crossing)


def _interval(crossing: Crossing) -> str:
    if crossing.low and crossing.high:
        return f"95% interval {_rough(crossing.low)} to {_rough(crossing.high)}"
    if crossing.high:
        return f"95% interval up to {_rough(crossing.high)}"
    if crossing.low:
        return f"95% interval from {_rough(crossing.low)}, with no upper end"
    return "the noise allows any size"
