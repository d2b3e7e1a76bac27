"""Arranges imported files, which no plan foresaw, into points, arms and rounds."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct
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
from iorig.tools.importing.exports import ExportedPhase, as_exported
from iorig.tools.importing.points import (
    SOURCE_COLUMN,
    Entry,
    names_in,
    option_columns,
    pass_on_layouts,
    tell_apart,
)
from iorig.tools.importing.tables import parse_file

INDEX_NAME = "imported.json"
MOST_COLUMNS = 500
_BASELINE = "POSIX"


class Source(Struct, frozen=True, kw_only=True):
    """One imported file. Its copies are named relative to the run directory."""

    name: str
    """As the user knew it."""
    stdout: str
    stderr: str = ""
    parameters: dict[str, str] = {}
    """Of the JUBE workpackage that wrote the file: those swept, and those that flags need."""


def load_imported(run: RunDirectory, measurer: Measurer, *, summaries: bool = False) -> Results:
    def text(name: str) -> str:
        return read_text(run.path / name) if name else ""

    sources = read_record(run.inputs / INDEX_NAME, list[Source])
    outputs = [(source, parse_file(text(source.stdout), text(source.stderr))) for source in sources]
    plan, measurements, failures = arrange(outputs, measurer, summaries=summaries)
    return measurer.results(run, plan, Status.of(run.rounds()), measurements, failures)


def arrange(
    outputs: list[tuple[Source, Output]], measurer: Measurer, *, summaries: bool = False
) -> tuple[Plan, list[Measurement], list[Failure]]:
    by_source = [
        (source, [Entry.of(run, source.parameters) for run in output.runs])
        for source, output in outputs
    ]
    for _, group in by_source:
        pass_on_layouts(group)
    entries = [entry for _, group in by_source for entry in group if entry.accesses]
    labels = names_in(entry.labels for entry in entries)
    if len(names_in([[SOURCE_COLUMN], labels, *(each.options for each in entries)])) > MOST_COLUMNS:
        raise InputError(
            f"the files have more than {MOST_COLUMNS} different columns between them. "
            "Remove some, or import the files separately."
        )
    tell_apart(entries)
    columns = names_in([[SOURCE_COLUMN], option_columns(entries), labels])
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
        for each, evidence in zip(measurements, evidences, strict=True):
            if isinstance(evidence.phase, ExportedPhase):
                yield as_exported(each, evidence.phase, entry.facts, measurer)
            elif evidence.phase.is_mean:
                yield replace(each, flags=measurer.ordered((*each.flags, SUMMARY.code)))
            else:
                yield each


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
