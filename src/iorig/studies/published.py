"""The table of recipes/published/ that the parameter `published` names, beside this run."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict
from iorig.model.errors import InputError, unknown_name
from iorig.model.files import read_record
from iorig.model.measurement import Measurement
from iorig.model.plan import CONTROL_ARM
from iorig.report.blocks import Block, Figure, LineChart, Sample, Section, Series, Table
from iorig.report.figures import TRANSFER_SIZE, line_chart
from iorig.report.points import naming_parameters, point_name, point_order
from iorig.report.study import Study
from iorig.report.wording import count, difference, interval, number, short_arm_name
from iorig.studies._ior import OF_BANDWIDTH
from iorig.system.resources import project_root
from iorig.system.units import KIB

_MATRIX = ("nodes", "taskspernode", "transferSize")
_MOST_VARIANTS_DRAWN = 4


class Layout(Struct, frozen=True):
    """An access by so many tasks: what one of the study's figures shows."""

    access: str
    nodes: int
    taskspernode: int


class Notes(Struct, frozen=True, kw_only=True):
    credit: str
    setting: str
    reading: str = ""
    figures: list[Layout] = []


class Place(NamedTuple):
    layout: Layout
    transfer_bytes: int


class Published(Struct, frozen=True):
    notes: Notes
    bandwidths: dict[Place, dict[str, float]]
    """In MiB/s, by API."""


def load_published(name: str) -> Published:
    tables = {file.name: file for file in (project_root() / "recipes/published").glob("*.csv")}
    if name not in tables:
        error = unknown_name("published table", name, tables)
        raise InputError(f"The published result is left out: {error}")
    bandwidths: dict[Place, dict[str, float]] = {}
    for row in csv.DictReader(tables[name].read_text(encoding="utf-8").splitlines()):
        for access, prefix in (("write", "WR"), ("read", "RD")):
            layout = Layout(access, int(row["nodes"]), int(row["taskspernode"]))
            place = Place(layout, int(row[f"{prefix}xfer[KiB]"]) * KIB)
            bandwidths.setdefault(place, {})[row["API"]] = float(row[f"{prefix}bw[MiB]"])
    return Published(read_record(tables[name].with_suffix(".json"), Notes), bandwidths)


def place_of(work: Measurement) -> Place | None:
    if not (work.nodes and work.tasks and work.transfer_bytes) or work.tasks % work.nodes:
        return None
    return Place(Layout(work.operation, work.nodes, work.tasks // work.nodes), work.transfer_bytes)


def published_section(findings: Findings) -> list[Section]:
    if not findings.parameter("published"):
        return []
    published = load_published(findings.parameter("published"))
    notes = published.notes
    introduction = (
        f"Published by {notes.credit}: {notes.setting}. {notes.reading} That was another "
        "machine, so compare the arms within each source, not the bandwidths across them."
    )
    tables = list(_tables(findings, published)) or ["No point of this run is in that table."]
    blocks = [introduction, *tables, *_figures(findings, published)]
    return [Section("Beside the published result", blocks, findings.caveats)]


def _tables(findings: Findings, published: Published) -> Iterator[Block]:
    """One for each arm that the published table has too."""
    names = naming_parameters(cell.point for cell in findings.cells)
    by_arm: dict[str, list[tuple[Contrast, Verdict]]] = {}
    for contrast, verdict in zip(findings.contrasts, findings.verdicts, strict=True):
        if verdict.arm != CONTROL_ARM:
            by_arm.setdefault(verdict.arm, []).append((contrast, verdict))
    for compared in by_arm.values():
        arm, baseline = compared[0][0].arm, compared[0][0].baseline
        numeric = [
            *(f"Published {name}" for name in (baseline.sample.api, arm.sample.api, "difference")),
            *(f"Our {short_arm_name(cell.arm, cell.caveats)}" for cell in (baseline, arm)),
            "Our difference",
            "95% interval",
        ]
        if rows := _rows(compared, published, names):
            yield Table(
                caption="MiB/s at the points with the same nodes, tasks and transfer size in both.",
                headings=["Point", "Access", *numeric],
                numeric=numeric,
                rows=rows,
            )


def _rows(
    compared: list[tuple[Contrast, Verdict]], published: Published, names: list[str]
) -> list[list[str]]:
    compared = sorted(compared, key=lambda pair: point_order(pair[1].point, names))
    rows = []
    for contrast, verdict in compared:
        arm, baseline = contrast.arm, contrast.baseline
        place = place_of(arm.sample)
        theirs = published.bandwidths.get(place, {}) if place else {}
        own, other = theirs.get(arm.sample.api), theirs.get(baseline.sample.api)
        if own and other:
            rows.append(
                [
                    point_name(arm.point, names),
                    arm.access,
                    *(number(other), number(own), difference(other / own)),
                    *(number(baseline.median), number(arm.median), difference(verdict.ratio)),
                    interval(verdict.estimate),
                ]
            )
    return rows


def _figures(findings: Findings, published: Published) -> Iterator[Block]:
    charts, absent = [], []
    for layout in published.notes.figures:
        title = f"{layout.access.capitalize()}, {count(layout.nodes, 'node')} of "
        title += count(layout.taskspernode, "task")
        ours = list(_our_charts(title, layout, findings.cells))
        theirs = _their_chart(title, layout, published)
        charts += [*([theirs] if theirs.series else []), *ours]
        if not ours:
            source = (
                "This run lacks it" if theirs.series else "Neither the table nor this run has it"
            )
            absent.append(
                f"{title}. {source}: it needs --set nodes={layout.nodes} "
                f"--set taskspernode={layout.taskspernode}, or --scale full."
            )
    if charts:
        yield Figure(caption="The study's figures. Published values are dashed.", charts=charts)
    yield from absent


def _our_charts(title: str, layout: Layout, cells: list[Cell]) -> Iterator[LineChart]:
    """One for each value of whatever else the run swept."""
    own = [
        cell
        for cell in cells
        if (place := place_of(cell.sample)) and place.layout == layout
        if cell.median and cell.arm != CONTROL_ARM
    ]
    swept = [name for name in naming_parameters(c.point for c in own) if name not in _MATRIX]
    variants: dict[str, list[Cell]] = {}
    for cell in own:
        variants.setdefault(point_name(cell.point, swept), []).append(cell)
    for variant, group in list(variants.items())[:_MOST_VARIANTS_DRAWN]:
        name = ", ".join(filter(None, [f"{title}: this run", variant]))
        yield line_chart(name, group, TRANSFER_SIZE)


def _their_chart(title: str, layout: Layout, published: Published) -> LineChart:
    lines: dict[str, list[Sample]] = {}
    for place, by_api in published.bandwidths.items():
        if place.layout == layout:
            for api, bandwidth in by_api.items():
                lines.setdefault(api, []).append(Sample(place.transfer_bytes, bandwidth))
    return LineChart(
        title=f"{title}: published",
        caveats=(),
        x_label=TRANSFER_SIZE.label,
        y_label="MiB/s",
        x_ticks={
            each.x: TRANSFER_SIZE.tick(int(each.x)) for line in lines.values() for each in line
        },
        series=[Series(api, line, dashed=True) for api, line in lines.items()],
    )


STUDY = Study(metrics=OF_BANDWIDTH, appendix=published_section)
