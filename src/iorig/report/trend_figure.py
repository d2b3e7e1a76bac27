"""Each series of a trend over time."""

from collections.abc import Callable, Iterable

from iorig.analysis.trend import Finding, History, Trend, key_of
from iorig.report.blocks import Figure, LineChart, Sample, Series
from iorig.report.points import spread
from iorig.report.wording import metric_title

_DAY_S = 86_400
_MOST_TICKS = 5
_MOST_MARKERS = 60
_MOST_CHARTS = 120


def time_figure(trend: Trend, name: Callable[[Finding], str]) -> Figure:
    """The series that are in a change for the worse come first."""
    first = trend.runs[0].time
    days = {each.run: (each.time - first).total_seconds() / _DAY_S for each in trend.runs}
    if span := max(days.values()):
        form = "%Y-%m-%d" if span > 4 else "%m-%d %H:%M" if span > 0.01 else "%H:%M:%S"
        ticks = {days[x.run]: x.time.strftime(form) for x in spread(trend.runs, _MOST_TICKS)}
    else:
        days = {run: place for place, run in enumerate(days, start=1)}
        ticks = {x: str(x) for x in spread(list(days.values()), _MOST_TICKS)}
    worse = {key_of(each) for each in trend.changes if each.alerts}
    histories = sorted(trend.histories, key=lambda each: each.key not in worse)
    charts = [
        LineChart(
            title=name(each.finding),
            caveats=trend.caveats,
            x_label="Start of the run (UTC)" if span else "Run",
            y_label=metric_title(metric) + f" ({metric.unit})" * bool(metric.unit),
            x_ticks=ticks,
            series=_series(each, days),
            log_x=False,
            wide=True,
        )
        for each in histories[:_MOST_CHARTS]
        for metric in [each.latest.metric]
    ]
    caption = (
        "The median of each run's valid launches. The limit follows the baseline, which moves "
        "only after a lasting improvement or an accepted change."
    )
    if len(charts) < len(histories):
        caption += f" These are {len(charts)} of {len(histories):,} series; --json has them all."
    return Figure(caption=caption, charts=charts)


def _series(history: History, days: dict[str, float]) -> list[Series]:
    """Every chart has them all, so that each keeps its colour."""
    course = history.course
    samples = [Sample(days[each.run], each.figures[history.key].value) for each in history.runs]

    def marked(name: str, indexes: Iterable[int]) -> Series:
        return Series(name, [samples[index] for index in indexes], drawn="markers")

    def changed(sign: int) -> Iterable[int]:
        own = (each for each in course.shifts if each.sign == sign)
        return (index for each in own for index in range(each.first, each.last + 1))

    limits = [
        Sample(sample.x, history.value_at(baseline.level + baseline.reach))
        for sample, baseline in zip(samples, course.baselines, strict=True)
        if baseline
    ]
    return [
        Series("run", samples, drawn="line" if len(samples) > _MOST_MARKERS else "both"),
        marked("change for the worse", changed(1)),
        marked("change for the better", changed(-1)),
        marked("dip", course.dips),
        Series("limit (dashed line)", limits, dashed=True, drawn="line"),
    ]
