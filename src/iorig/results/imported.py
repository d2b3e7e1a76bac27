"""Arranges imported files, which no plan foresaw, into points, arms and rounds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec import Struct

from iorig.errors import InputError
from iorig.model.files import read_record
from iorig.model.plan import Configuration, Plan, Point
from iorig.model.rows import Failure, Row
from iorig.model.rundir import RunDirectory
from iorig.results.parsing import parse_output, read_text
from iorig.results.parsing.records import Output, Run
from iorig.results.rows import Place, evidence_by_run, make_rows
from iorig.results.rules import Circumstances

INDEX_NAME = "imported.json"
SOURCE_COLUMN = "source"
MOST_COLUMNS = 500
_BASELINE = "POSIX"
_UNKNOWN_ARM = "unknown"


class Source(Struct, frozen=True, kw_only=True):
    """One imported file. Its copies are named relative to the run directory."""

    name: str
    """As the user knew it."""
    stdout: str
    stderr: str = ""
    parameters: dict[str, str] = {}
    """Of the JUBE workpackage that wrote the file: those swept, and those that flags need."""


def read_sources(run: RunDirectory) -> list[tuple[Source, Output]]:
    def text(name: str) -> str:
        return read_text(run.path / name) if name else ""

    sources = read_record(run.inputs / INDEX_NAME, list[Source])
    return [(source, parse_output(text(source.stdout), text(source.stderr))) for source in sources]


@dataclass
class _Entry:
    """One run, on its way to a place."""

    source: Source
    run: Run
    arm: str
    labels: dict[str, str]
    point: dict[str, str]

    @classmethod
    def of(cls, source: Source, run: Run) -> "_Entry":
        labels = source.parameters | run.labels
        arm = labels.pop("arm", "") or run.api.upper() or _UNKNOWN_ARM
        return cls(source, run, arm, labels, _shape(run))

    @property
    def accesses(self) -> set[str]:
        phases = self.run.phases or [summary.mean for summary in self.run.summaries]
        return {phase.access for phase in phases}

    @property
    def key(self) -> tuple[tuple[str, str], ...]:
        return tuple(self.point.items())


def arrange(
    recipe: str, outputs: list[tuple[Source, Output]], *, summaries: bool = False
) -> tuple[Plan, list[Row], list[Failure]]:
    by_source = [[_Entry.of(source, run) for run in output.runs] for source, output in outputs]
    entries = [entry for group in by_source for entry in group if entry.accesses]
    options = _names(entry.run.options for entry in entries)
    columns = _names([[SOURCE_COLUMN], options, _names(entry.labels for entry in entries)])
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"the tables have more than {MOST_COLUMNS} different columns between them. "
            "Remove some, or import the tables separately."
        )
    # Arms are compared under equal options only, but a label may be what names the arm.
    _tell_apart(entries, lambda entry: entry.run.options, across_arms=True)
    _tell_apart(entries, lambda entry: entry.labels, across_arms=False)
    rounds: Counter[object] = Counter()
    rows = [row for group in by_source for row in _rows(recipe, group, columns, rounds, summaries)]
    failures = [
        Failure(
            point=entry.point,
            arm=entry.arm,
            round=1,
            reason=f"{entry.source.name}: run {number} ends before its first result.",
            folder=entry.source.stdout,
        )
        for group in by_source
        for number, entry in enumerate(group, start=1)
        if not entry.accesses
    ]
    return Plan(points=_points(entries), columns=columns), rows, failures


def _shape(run: Run) -> dict[str, str]:
    """The values that always identify a point, under the recipes' names for them."""
    evenly = run.nodes and run.tasks and run.tasks % run.nodes == 0
    values = {
        "nodes": run.nodes,
        "taskspernode": run.tasks // run.nodes if evenly and run.tasks and run.nodes else None,
        "tasks": None if evenly else run.tasks,
        "transferSize": run.transfer_bytes,
        "blockSize": run.block_bytes,
        "segmentCount": run.segments,
    }
    return {name: str(value) for name, value in values.items() if value is not None}


def _names(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))


def _tell_apart(
    entries: list[_Entry], values_of: Callable[[_Entry], dict[str, str]], *, across_arms: bool
) -> None:
    """Adds to the points each value that differs between runs that would otherwise be repeats."""
    for name in _names(map(values_of, entries)):
        stating = [entry for entry in entries if name in values_of(entry)]
        seen: dict[object, set[str]] = defaultdict(set)
        for entry in stating:
            for access in entry.accesses:
                seen[entry.key, access, across_arms or entry.arm].add(values_of(entry)[name])
        if any(len(values) > 1 for values in seen.values()):
            for entry in stating:
                entry.point[name] = values_of(entry)[name]


def _rows(
    recipe: str, entries: list[_Entry], columns: list[str], rounds: Counter[object], summaries: bool
) -> Iterable[Row]:
    """Each run is a round of its own."""
    if not entries:
        return
    asked = Configuration(arm="", command="", parameters=entries[0].source.parameters)
    launch = Circumstances(asked, [entry.run for entry in entries])
    for entry, evidences in zip(entries, evidence_by_run(launch, summaries=summaries), strict=True):
        values = entry.labels | entry.run.options | {SOURCE_COLUMN: entry.source.name}
        parameters = {name: values.get(name, "") for name in columns}
        keys = [(entry.key, entry.arm, access) for access in entry.accesses]
        number = max((rounds[key] for key in keys), default=0) + 1
        for key in keys:
            rounds[key] = number
        yield from make_rows(Place(recipe, entry.point, entry.arm, number, parameters), evidences)


def _points(entries: list[_Entry]) -> list[Point]:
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
                parameters=entry.labels | run.options,
            )
    order = _names([[_BASELINE], (entry.arm for entry in entries)])
    rank = {arm: place for place, arm in enumerate(order)}
    return [
        Point(
            values=dict(key),
            baseline=min(configurations, key=rank.__getitem__),
            configurations=list(configurations.values()),
        )
        for key, configurations in arms.items()
    ]
