"""Imported launches of programs other than IOR, and their places."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from iorig.model.measurement import Measurement
from iorig.model.metric import Metric
from iorig.model.plan import Configuration, Point
from iorig.model.program import LaunchOutput, Reading
from iorig.results.measuring import Measurer
from iorig.tools.importing.points import SOURCE_COLUMN, names_in, split


@dataclass(kw_only=True)
class Launch:
    source: str
    configuration: Configuration
    point: dict[str, str]
    options: dict[str, str]
    """Columns of the export. One that differs between would-be repeats joins the point."""
    readings: list[Reading]
    metrics: Sequence[Metric]
    """The first is judged."""
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def arm(self) -> str:
        return self.configuration.arm

    @property
    def accesses(self) -> set[str]:
        return {each.operation for each in self.readings}

    @property
    def key(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(self.point.items()))


def told_apart(launches: list[Launch]) -> list[Launch]:
    """Of one program."""
    for name in names_in(each.options for each in launches):
        split(launches, name, "options", across_arms=True)
    return launches


def measurements_of(
    launches: list[Launch], measurer: Measurer, columns: list[str]
) -> Iterator[Measurement]:
    """Each launch is a round of its own."""
    rounds: Counter[object] = Counter()
    for launch in launches:
        keys = [(launch.key, launch.arm, access) for access in launch.accesses]
        number = max(rounds[key] for key in keys) + 1
        for key in keys:
            rounds[key] = number
        values = launch.options | {SOURCE_COLUMN: launch.source}
        for each in measurer.measurements(
            LaunchOutput(configuration=launch.configuration),
            launch.readings,
            metric=measurer.choose(launch.metrics, ""),
            point=launch.point,
            round_number=number,
            parameters={name: values.get(name, "") for name in columns},
            paired=False,
        ):
            yield replace(each, notes=each.notes | launch.notes)


def points_of(launches: list[Launch]) -> Iterator[Point]:
    arms: dict[tuple[tuple[str, str], ...], dict[str, Configuration]] = {}
    for each in launches:
        parameters = each.configuration.parameters | each.options
        configuration = replace(each.configuration, parameters=parameters)
        arms.setdefault(each.key, {}).setdefault(each.arm, configuration)
    for key, own in arms.items():
        baseline = "POSIX" if "POSIX" in own else next(iter(own))
        yield Point(values=dict(key), baseline=baseline, configurations=list(own.values()))
