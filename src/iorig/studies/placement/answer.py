"""The answer of `balanced-placement`: the gain in bandwidth, and the balance behind it."""

from collections.abc import Iterator, Sequence

from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.model.plan import point_label
from iorig.report import plain
from iorig.report.blocks import (
    Answer,
    Badge,
    BarChart,
    Block,
    Figure,
    KeyFigure,
    Sample,
    Section,
    Series,
    Table,
)
from iorig.report.points import Values, naming_parameters, point_name
from iorig.report.wording import count, listed
from iorig.studies._ior import api_name
from iorig.studies.placement.balance import Balance, Improvement, balances, improvements

_IMPROVEMENT = (
    "The improvement is 100 * (bandwidth with placement / bandwidth without - 1), from paired "
    "launches."
)
_BALANCED_ALREADY = (
    "The default placement was as even as can be in every launch, so there was nothing to gain. "
    "That is usual on an idle file system: add a competing job with --set competitors=2."
)
_DIRECTORIES = (
    "The targets are directories, not Lustre's OSTs. Without placement all files stay on the "
    "scratch file system, which counts as the first directory on its device. Directories that "
    "share a device show the distribution, and cannot gain bandwidth."
)


def answer(findings: Findings) -> Answer:
    gains, loads = list(improvements(findings)), balances(findings)
    cells = findings.measured_cells
    if not gains and not loads:
        return plain.answer(findings)
    names = naming_parameters(cell.point for cell in cells)
    tasks = max(cell.sample.tasks or 1 for cell in cells)
    largest = [cell.point for cell in cells if (cell.sample.tasks or 1) == tasks]
    headline = [each for each in gains if each.point in largest and each.access == "write"]
    top_loads = [each for each in loads if each.point in largest]
    clauses = [_gain_clause(headline), _balance_clause(top_loads)]
    sentence = "; ".join(filter(None, clauses))
    return Answer(
        sentence=f"With {count(tasks, 'task')}, {sentence}"
        if sentence
        else plain.answer(findings).sentence,
        key_figures=[_key_figure(each, headline) for each in headline],
        sections=[
            Section("Improvement", list(_gain_blocks(gains, loads, names)), findings.caveats),
            Section(
                "Files per target",
                list(_balance_blocks(loads, top_loads, names, findings.caveats)),
                findings.caveats,
            ),
        ],
        data={"tasks": tasks, "improvements": gains, "balance": loads},
    )


def _percent(ratio: float) -> str:
    """The study's own measure is the change in bandwidth."""
    gain = 100 * (ratio - 1)
    return f"{gain:+,.{0 if abs(gain) >= 99.95 else 1}f}%"


def _percent_interval(ratio: Estimate) -> str:
    if ratio.low is None or ratio.high is None:
        return "none"
    return f"{_percent(ratio.low)} to {_percent(ratio.high)}"


def _route(gain: Improvement, among: Sequence[Improvement]) -> str:
    """As in "ADIOS2 over MPI-IO", with whatever else tells it from the others."""
    beneath = gain.point.get("interface", "")
    interface, library = api_name(beneath), api_name(gain.api) * (gain.api != beneath)
    others = [{k: v for k, v in each.point.items() if k != "interface"} for each in among]
    varies = any(each != others[0] for each in others)
    place = point_name(gain.point, naming_parameters(others)) if varies else ""
    return ", ".join(filter(None, [" over ".join(filter(None, [library, interface])), place]))


def _gain_clause(gains: Sequence[Improvement]) -> str:
    if not gains:
        return ""
    shown = [each for each in gains if each.verdict in ("faster", "slower")]
    if shown:
        changes = listed(
            f"{_percent(each.ratio.value)} (95% interval {_percent_interval(each.ratio)}) "
            f"for {_route(each, gains)}"
            for each in shown
        )
        unshown = len(gains) - len(shown)
        rest = f", with no change shown in {count(unshown, 'other case')}" if unshown else ""
        return f"placement changes write bandwidth by {changes}{rest}"
    if all(each.verdict == "equivalent" for each in gains):
        return "write bandwidth is equivalent with and without placement"
    ratios = sorted(each.ratio.value for each in gains)
    span = " to ".join(dict.fromkeys(map(_percent, (ratios[0], ratios[-1]))))
    if all(each.low is None for each in gains):
        return (
            f"placement changes write bandwidth by {span} so far (too few rounds for an interval)"
        )
    return f"placement was not shown to change write bandwidth (estimates of {span})"


def _span(loads: Sequence[Balance]) -> str:
    values = sorted(each.max_over_mean for each in loads)
    return " to ".join(dict.fromkeys(f"{value:.2f}" for value in (values[0], values[-1])))


def _balance_clause(loads: Sequence[Balance]) -> str:
    groups = {
        "without": [each for each in loads if not each.placed],
        "with": [each for each in loads if each.placed],
    }
    spans = [f"{_span(own)} {word}" for word, own in groups.items() if own]
    if not spans:
        return ""
    return f"max over mean files per {loads[0].kind} is {listed(spans)} placement"


def _key_figure(gain: Improvement, among: Sequence[Improvement]) -> KeyFigure:
    interval = (
        "no interval" if gain.low is None else f"95% interval {_percent_interval(gain.ratio)}"
    )
    return KeyFigure(_route(gain, among) or gain.arm, _percent(gain.ratio.value), interval)


def _gain_blocks(
    gains: Sequence[Improvement], loads: Sequence[Balance], names: Sequence[str]
) -> Iterator[Block]:
    if not gains:
        return
    numeric = ["Pairs", "Improvement", "95% interval"]
    yield Table(
        caption=_IMPROVEMENT,
        headings=["Point", "Access", "Arm", "Against", *numeric, "Verdict"],
        numeric=numeric,
        rows=[
            [
                point_name(each.point, names),
                each.access,
                each.arm,
                each.baseline,
                f"{each.pairs:,}",
                _percent(each.ratio.value),
                _percent_interval(each.ratio),
                Badge(each.verdict, each.verdict),
            ]
            for each in gains
        ],
    )
    unplaced = [each for each in loads if not each.placed]
    if any(each.kind == "directory" for each in loads):
        yield _DIRECTORIES
    elif unplaced and all(round(each.worst - each.least_possible, 9) <= 0 for each in unplaced):
        yield _BALANCED_ALREADY


def _balance_blocks(
    loads: Sequence[Balance], shown: Sequence[Balance], names: Sequence[str], caveats: Sequence[str]
) -> Iterator[Block]:
    if not loads:
        return
    points = {point_label(each.point): each.point for each in loads}.values()
    histograms = [(point, _histogram(point, loads, names, caveats)) for point in points]
    at_the_top = [each.point for each in shown] or list(points)
    yield Figure(
        caption="How many targets received so many files, on average over launches.",
        charts=[chart for point, chart in histograms if point in at_the_top],
        folded=[chart for point, chart in histograms if point not in at_the_top],
    )
    if shown:
        most = max(files for each in shown for files in each.files_per_target.values())
        yield Figure(
            caption="Each target's files, read back from the storage after the launch of median "
            "balance. A file counts on every target that it has a stripe on.",
            charts=[_per_target(each, most, names, caveats) for each in shown],
        )
    numeric = ["Launches", "Files", "Targets", "Max over mean", "Worst", "Least possible"]
    yield Table(
        caption="Max over mean is the median over launches, and counts targets without a file.",
        headings=["Point", "Arm", *numeric],
        numeric=numeric,
        rows=[
            [
                point_name(each.point, names),
                each.arm,
                f"{each.launches:,}",
                f"{sum(each.files_per_target.values()):,}",
                f"{len(each.files_per_target):,}",
                *(f"{x:.2f}" for x in (each.max_over_mean, each.worst, each.least_possible)),
            ]
            for each in loads
        ],
    )


def _histogram(
    point: Values, loads: Sequence[Balance], names: Sequence[str], caveats: Sequence[str]
) -> BarChart:
    own = [each for each in loads if each.point == point]
    return BarChart(
        title=point_name(point, names),
        caveats=caveats,
        x_label=f"Files per {own[0].kind}",
        y_label="Targets",
        series=[
            Series(each.arm, [Sample(files, targets) for files, targets in each.histogram.items()])
            for each in own
        ],
    )


def _per_target(load: Balance, most: int, names: Sequence[str], caveats: Sequence[str]) -> BarChart:
    samples = [Sample(target, files) for target, files in load.files_per_target.items()]
    return BarChart(
        title=f"{load.arm}, {point_name(load.point, names)}",
        caveats=caveats,
        x_label=f"Index of the {load.kind}",
        y_label="Files",
        series=[Series(load.arm, samples)],
        y_reach=most,
    )
