"""The answer of `storage-efficiency`: bandwidth as a share of the site's stated peak."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import Cell
from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.sequences import median_estimate
from iorig.analysis.stopping import Look, rough_medians
from iorig.programs.ior.flags import CACHED, UNSYNCED
from iorig.report import plain
from iorig.report.blocks import Answer, Block, KeyFigure, Section, Table
from iorig.report.figures import TASKS, Marker, Measure, line_figure
from iorig.report.points import naming_parameters, point_name
from iorig.report.study import Study
from iorig.report.wording import UNKNOWN, count, listed, number
from iorig.studies._ior import ACCESSES, OF_BANDWIDTH

_ASK_FOR_PEAK = (
    "repeat the run's command with --set peak_mib_s=NUMBER, or put that in the site's "
    "platform.xml; nothing is measured again"
)
_OVER_THE_PEAK = "so either a cache was measured or that peak is too low"
_MARKERS = "A marker is the median over launches, and its bar the 95% interval."
_NUMERIC = ["Tasks", "MiB/s", "Of the peak", "95% interval"]


class Efficiency(Struct, frozen=True, kw_only=True):
    """Its fields are keys of the JSON."""

    point: dict[str, str]
    access: str
    arm: str
    tasks: int
    bw_mib_s: Estimate
    percent_of_peak: Estimate | None
    flags: tuple[str, ...]


def stated_peak(findings: Findings) -> float | None:
    return findings.results.manifest.site.usable_peak_mib_s


def efficiency_of(cell: Cell, peak_mib_s: float | None) -> Efficiency:
    return Efficiency(
        point=cell.point,
        access=cell.access,
        arm=cell.arm,
        tasks=cell.sample.tasks or 1,
        bw_mib_s=median_estimate(cell.figures),
        percent_of_peak=median_estimate(cell.figures).times(100 / peak_mib_s)
        if peak_mib_s
        else None,
        flags=cell.flags,
    )


def fastest_by_tasks(findings: Findings) -> list[Cell]:
    """For each access and task count, from the fewest tasks to the most."""
    ranked = sorted(
        findings.measured_cells, key=lambda cell: (cell.sample.tasks or 1, cell.median or 0)
    )
    return list({(cell.access, cell.sample.tasks): cell for cell in ranked}.values())


def at_full_load(findings: Findings) -> list[Efficiency]:
    """Writing and reading with the most tasks that were measured."""
    last = {cell.access: cell for cell in fastest_by_tasks(findings)}
    peak = stated_peak(findings)
    return [efficiency_of(last[access], peak) for access in ACCESSES if access in last]


def answer(findings: Findings) -> Answer:
    cells, peak = findings.measured_cells, stated_peak(findings)
    if not cells:
        return plain.answer(findings)
    full_load = at_full_load(findings)
    every = [efficiency_of(cell, peak) for cell in cells]
    names = naming_parameters(cell.point for cell in cells)
    table = Table(
        headings=["Point", "Arm", "Access", *_NUMERIC],
        numeric=_NUMERIC,
        rows=[[point_name(each.point, names), each.arm, *_entries(each)] for each in every],
    )
    figures = _figures(cells, (lambda _: peak) if peak else None)
    sentence = _clause(f"Site {_site(findings)}", findings)
    return Answer(
        sentence=sentence if peak else f"{sentence}: {_ASK_FOR_PEAK}",
        key_figures=list(_key_figures("", full_load)),
        sections=[Section("Efficiency", [*figures, table], findings.caveats)] if peak else [],
        draws_metric=bool(peak),
        data={"peak_mib_s": peak, "full_load": full_load, "efficiencies": every},
    )


def needs(look: Look) -> Iterator[Cell]:
    return rough_medians(look, look.cells)


def side_by_side(first: Findings, second: Findings) -> Answer:
    """Each against its own peak, so the two need have no point in common."""
    runs = {_site(first): first, _site(second): second}
    if len(runs) == 1:
        runs = {f"{_site(first)} (first run)": first, f"{_site(second)} (second run)": second}
    peaks = {name: peak for name, run in runs.items() if (peak := stated_peak(run))}
    full_loads = {name: at_full_load(run) for name, run in runs.items()}
    lines = [
        replace(cell, point={}, arm=name)
        for name, run in runs.items()
        for cell in fastest_by_tasks(run)
    ]
    table = Table(
        caption="At each site's largest task count.",
        headings=["Site", "Peak MiB/s", "Access", *_NUMERIC],
        numeric=["Peak MiB/s", *_NUMERIC],
        rows=[
            [name, number(peaks.get(name)), *_entries(each)]
            for name, own in full_loads.items()
            for each in own
        ],
    )
    complete = len(peaks) == len(runs)
    figures = _figures(lines, (lambda cell: peaks[cell.arm]) if complete else None)
    sentence = "Site " + "; ".join(_clause(name, run) for name, run in runs.items())
    caveats = merge_caveats(run.caveats for run in runs.values())
    return Answer(
        sentence=sentence if complete else f"{sentence}. To state a peak, {_ASK_FOR_PEAK}",
        key_figures=[f for name, own in full_loads.items() for f in _key_figures(name, own)],
        sections=[Section("Efficiency", [*figures, table], caveats)],
        data={
            "sites": [
                {"site": _site(run), "peak_mib_s": peaks.get(name), "full_load": full_loads[name]}
                for name, run in runs.items()
            ]
        },
    )


def _site(findings: Findings) -> str:
    return findings.results.manifest.site.name


def _clause(site: str, findings: Findings) -> str:
    peak, full_load = stated_peak(findings), at_full_load(findings)
    if len({each.tasks for each in full_load}) == 1:
        reached = listed(f"{each.access}s at {_value(each)}" for each in full_load)
        clause = f"{site}, with {count(full_load[0].tasks, 'task')}, {reached}"
    else:
        clause = f"{site} {listed(map(_reached, full_load))}"
    if not peak:
        return f"{clause}, but its efficiency needs the storage's peak bandwidth"
    clause += f" of its stated peak of {number(peak)} MiB/s"
    if any(each.bw_mib_s.value > peak for each in full_load):
        return f"{clause}, {_OVER_THE_PEAK}"
    every = (efficiency_of(cell, peak) for cell in findings.measured_cells)
    fastest = max(every, key=lambda each: each.bw_mib_s.value)
    if fastest.bw_mib_s.value > peak:
        return f"{clause}, but it {_reached(fastest)}, {_OVER_THE_PEAK}"
    if any({CACHED.code, UNSYNCED.code} & set(each.flags) for each in full_load):
        return f"{clause}, though a cache may have helped"
    return clause


def _reached(each: Efficiency) -> str:
    return f"{each.access}s with {count(each.tasks, 'task')} at {_value(each)}"


def _value(each: Efficiency) -> str:
    share = each.percent_of_peak
    return f"{number(share.value)}%" if share else f"{number(each.bw_mib_s.value)} MiB/s"


def _interval(estimate: Estimate | None, unit: str) -> str:
    if estimate is None or estimate.low is None:
        return "none"
    return f"{number(estimate.low)} to {number(estimate.high)}{unit}"


def _key_figures(site: str, full_load: Sequence[Efficiency]) -> Iterator[KeyFigure]:
    for each in full_load:
        share, rate = each.percent_of_peak, each.bw_mib_s
        ends = _interval(share, "%") if share else _interval(rate, " MiB/s")
        details = [f"{number(rate.value)} MiB/s"] * bool(share)
        details.append("no interval" if rate.low is None else f"95% interval {ends}")
        yield KeyFigure(f"{site} {each.access}".strip(), _value(each), "; ".join(details))


def _entries(each: Efficiency) -> list[str]:
    return [
        each.access,
        f"{each.tasks:,}",
        number(each.bw_mib_s.value),
        _value(each) if each.percent_of_peak else UNKNOWN,
        _interval(each.percent_of_peak, "%"),
    ]


def _figures(cells: Sequence[Cell], peak_of: Callable[[Cell], float] | None) -> list[Block]:
    def marker(cell: Cell) -> Marker:
        centre = median_estimate(cell.figures).times(100 / peak_of(cell) if peak_of else 1)
        return centre.value, centre.low, centre.high

    name, unit = ("Efficiency", "% of the peak") if peak_of else ("Bandwidth", "MiB/s")
    figure = line_figure(cells, TASKS, Measure(name, unit, _MARKERS, "95% interval", marker))
    return [figure] if figure else []


STUDY = Study(answer, OF_BANDWIDTH, side_by_side=side_by_side, needs=needs)
