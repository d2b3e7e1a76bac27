"""Arranges imported files, which no plan foresaw, into points, arms and rounds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import read_record
from iorig.model.measurement import Failure, Measurement, Results
from iorig.model.plan import Configuration, Plan, Point
from iorig.model.program import LaunchOutput
from iorig.model.rundir import RunDirectory, Status
from iorig.programs.ior.evidence import Circumstances, evidence_by_run
from iorig.programs.ior.flags import SUMMARY
from iorig.programs.ior.parsing import read_text
from iorig.programs.ior.parsing.records import Output
from iorig.programs.ior.reading import METRICS, readings_of
from iorig.results.measuring import Measurer
from iorig.tools.importing import mdtest
from iorig.tools.importing.contents import Contents, Source
from iorig.tools.importing.exports import ExportedPhase, as_exported
from iorig.tools.importing.io500 import phases
from iorig.tools.importing.io500.gathering import Gathered, gather
from iorig.tools.importing.launches import measurements_of, points_of
from iorig.tools.importing.points import (
    SOURCE_COLUMN,
    Entry,
    names_in,
    option_columns,
    pass_on_layouts,
    tell_apart,
)

INDEX_NAME = "imported.json"
MOST_COLUMNS = 500
_BASELINE = "POSIX"


@dataclass(frozen=True)
class Arranged:
    plan: Plan
    measurements: list[Measurement]
    failures: list[Failure]
    runs: int
    io500: list[Gathered]
    warnings: list[str]


def load_imported(run: RunDirectory, measurer: Measurer, *, summaries: bool = False) -> Results:
    def text(name: str) -> str:
        return read_text(run.path / name) if name else ""

    sources = read_record(run.inputs / INDEX_NAME, list[Source])
    files = [
        (each, Contents.of(text(each.stdout), text(each.stderr), with_io500=each.has_io500))
        for each in sources
    ]
    found, status = arrange(files, measurer, summaries=summaries), Status.of(run.rounds())
    return measurer.results(run, found.plan, status, found.measurements, found.failures)


def arrange(
    files: list[tuple[Source, Contents]], measurer: Measurer, *, summaries: bool = False
) -> Arranged:
    """IOR's rows, points and columns come first, where earlier releases had them."""
    io500, logs = gather(files)
    outputs = [
        (source, replace(own.ior, runs=[run for run in own.ior.runs if id(run) not in logs]))
        for source, own in files
    ]
    mdtests, warnings = mdtest.distinct(
        [(source, run) for source, own in files for run in own.mdtest if id(run) not in logs]
    )
    metadata = mdtest.launches_of(mdtests)
    launches = metadata + phases.launches_of(io500)
    more_columns = names_in(each.options for each in launches)
    plan, measurements, failures = _arrange_ior(outputs, measurer, more_columns, summaries)
    failures += [
        _failure(source, "a run of mdtest ends before its first result.", {}, "")
        for source, run in mdtests
        if not mdtest.readings(run)
    ]
    iors = sum(run.has_results for _, output in outputs for run in output.runs)
    return Arranged(
        plan=replace(plan, points=[*plan.points, *points_of(launches)]),
        measurements=[*measurements, *measurements_of(launches, measurer, plan.columns)],
        failures=failures,
        runs=iors + len(metadata) + len(io500),
        io500=io500,
        warnings=warnings,
    )


def _arrange_ior(
    outputs: list[tuple[Source, Output]],
    measurer: Measurer,
    more_columns: list[str],
    summaries: bool,
) -> tuple[Plan, list[Measurement], list[Failure]]:
    by_source = [
        (source, [Entry.of(run, source.parameters) for run in output.runs])
        for source, output in outputs
    ]
    for _, group in by_source:
        pass_on_layouts(group)
    entries = [entry for _, group in by_source for entry in group if entry.accesses]
    labels = names_in(entry.labels for entry in entries)
    every = names_in([[SOURCE_COLUMN], labels, more_columns, *(each.options for each in entries)])
    if len(every) > MOST_COLUMNS:
        raise InputError(
            f"the files have more than {MOST_COLUMNS} different columns between them. "
            "Remove some, or import the files separately."
        )
    tell_apart(entries)
    columns = names_in([[SOURCE_COLUMN], option_columns(entries), labels, more_columns])
    rounds: Counter[object] = Counter()
    measurements = [
        each
        for source, group in by_source
        for each in _measurements(source, group, measurer, columns, rounds, summaries)
    ]
    failures = [
        _failure(source, f"run {number} ends before its first result.", entry.point, entry.arm)
        for source, group in by_source
        for number, entry in enumerate(group, start=1)
        if not entry.accesses
    ]
    # An earlier release may have imported a table that this one cannot trust.
    failures += [_failure(source, out.fault, {}, "") for source, out in outputs if out.fault]
    return Plan(points=_points(entries), columns=columns), measurements, failures


def _failure(source: Source, reason: str, point: dict[str, str], arm: str) -> Failure:
    reason = f"{source.name}: {reason}"
    return Failure(point=point, arm=arm, round=1, reason=reason, folder=source.stdout)


def _measurements(
    source: Source,
    entries: list[Entry],
    measurer: Measurer,
    columns: list[str],
    rounds: Counter[object],
    summaries: bool,
) -> Iterable[Measurement]:
    """Each run is a round of its own."""
    asked = Configuration(arm="", command="", parameters=source.parameters)
    file = Circumstances(LaunchOutput(configuration=asked), [entry.run for entry in entries])
    for entry, evidences in zip(entries, evidence_by_run(file, summaries=summaries), strict=True):
        values = entry.labels | entry.options | {SOURCE_COLUMN: source.name}
        keys = [(entry.key, entry.arm, access) for access in entry.accesses]
        number = max((rounds[key] for key in keys), default=0) + 1
        for key in keys:
            rounds[key] = number
        measurements = measurer.measurements(
            LaunchOutput(configuration=replace(asked, arm=entry.arm)),
            readings_of(evidences),
            # An export names its own metric.
            metric=METRICS[0] if entry.facts else measurer.choose(METRICS, ""),
            point=entry.point,
            round_number=number,
            parameters={name: values.get(name, "") for name in columns},
            paired=False,
        )
        notes = {"started": _iso_time(entry.run.began)}
        dated = (replace(each, notes=each.notes | notes) for each in measurements)
        for each, evidence in zip(dated, evidences, strict=True):
            if isinstance(evidence.phase, ExportedPhase):
                yield as_exported(each, evidence.phase, entry.facts, measurer)
            elif evidence.phase.is_mean:
                yield replace(each, flags=measurer.ordered((*each.flags, SUMMARY.code)))
            else:
                yield each


def _iso_time(ctime: str) -> str:
    try:
        return datetime.strptime(ctime, "%a %b %d %H:%M:%S %Y").isoformat()
    except ValueError:
        return ""


def _points(entries: list[Entry]) -> list[Point]:
    arms: dict[tuple[tuple[str, str], ...], dict[str, Configuration]] = defaultdict(dict)
    for entry in entries:
        if entry.arm not in arms[entry.key]:
            run = entry.run
            arms[entry.key][entry.arm] = Configuration(
                arm=entry.arm,
                command=run.command,
                api=run.api,
                nodes=run.nodes,
                tasks=run.tasks,
                transfer_bytes=run.transfer_bytes,
                block_bytes=run.block_bytes,
                segments=run.segments,
                repetitions=run.repetitions or 1,
                parameters=entry.labels | entry.options,
            )
    order = names_in([[_BASELINE], (entry.arm for entry in entries)])
    rank = {arm: place for place, arm in enumerate(order)}
    return [
        Point(
            values=dict(key),
            baseline=min(configurations, key=rank.__getitem__),
            configurations=list(configurations.values()),
        )
        for key, configurations in arms.items()
    ]
