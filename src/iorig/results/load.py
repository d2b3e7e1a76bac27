"""Reads a live run. Its raw output is parsed each time, so a better parser repairs old runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from iorig.model.launch import Launch
from iorig.model.measurement import Failure, Measurement, Results
from iorig.model.outcome import Allocation
from iorig.model.program import LaunchOutput, program_of
from iorig.model.rundir import Attempt, Round, RunDirectory, Status
from iorig.results.measuring import Measurer
from iorig.system.warning import warn

Parsed = Mapping[tuple[int, int, int], Sequence[Measurement]]
"""By the numbers of the point, the round and the attempt."""


class LaunchReader:
    def __init__(self, run: RunDirectory, measurer: Measurer, *, summaries: bool = False) -> None:
        self.plan, self.allocations = run.plan(), run.allocations()
        self._stack = run.manifest().stack
        self._commands = frozenset(each.command for each in self.plan.configurations())
        self._measurer, self._summaries = measurer, summaries

    def output(self, launch: Launch) -> LaunchOutput:
        allocation = self.allocations.get(launch.outcome.allocation) if launch.outcome else None
        machine = allocation or self._stack
        return LaunchOutput(
            configuration=launch.configuration,
            stdout=_printed(launch.stdout),
            stderr=_printed(launch.stderr),
            outcome=launch.outcome,
            allocation=allocation,
            stack=self._stack,
            filesystem=machine.filesystem if machine else "",
            commands=self._commands,
            summaries=self._summaries,
        )

    def of_attempt(self, each: Round, attempt: Attempt) -> list[Measurement]:
        return [
            measurement
            for launch in attempt.launches
            if launch.outcome
            for measurement in self.measurements(each, launch, paired=attempt is each.current)
        ]

    def measurements(self, each: Round, launch: Launch, *, paired: bool) -> Iterator[Measurement]:
        asked, output = launch.configuration, self.output(launch)
        program = program_of(asked, self._measurer.programs)
        return self._measurer.measurements(
            output,
            program.read(output),
            metric=self._measurer.choose(program.metrics(asked), asked.metric),
            point=each.point.values,
            round_number=each.number,
            parameters={name: asked.parameters.get(name, "") for name in self.plan.columns},
            paired=paired,
        )


def load_results(
    run: RunDirectory,
    measurer: Measurer,
    counted: Callable[[list[Round], Parsed], list[Round]],
    *,
    summaries: bool = False,
) -> Results:
    """`counted` picks the rounds that the status counts.

    `summaries` adds a mean for each launch that printed no single repetitions.
    """
    rounds, reader = run.rounds(), LaunchReader(run, measurer, summaries=summaries)
    parsed = {
        (each.point_index, each.number, attempt.number): reader.of_attempt(each, attempt)
        for each in rounds
        for attempt in each.attempts
    }
    measurements = [measurement for own in parsed.values() for measurement in own]
    failures = [failure for each in rounds for failure in _failures(run, each)]
    _warn_of_damage(run, rounds, reader.allocations)
    status = Status.of(counted(rounds, parsed))
    return measurer.results(run, reader.plan, status, measurements, failures)


def _failures(run: RunDirectory, each: Round) -> Iterator[Failure]:
    for launch in current.launches if (current := each.current) else ():
        if launch.outcome and launch.outcome.state == "failed":
            yield Failure(
                point=each.point.values,
                arm=launch.configuration.arm,
                round=each.number,
                reason=launch.outcome.reason,
                folder=str(launch.folder.relative_to(run.path)),
            )


def _warn_of_damage(
    run: RunDirectory, rounds: list[Round], allocations: dict[str, Allocation]
) -> None:
    for each in rounds:
        for launch in each.current.launches if each.current else ():
            if launch.damaged and launch.outcome:
                warn(f"{launch.folder}: {launch.outcome.reason}")
    for file in sorted(run.allocations_folder.glob("*.json")):
        if file.stem not in allocations:
            warn(f"{file} is damaged, so its rows lack the flags that depend on the nodes.")


def _printed(file: Path) -> str:
    """A launch that could not start has printed nothing."""
    try:
        return file.read_bytes().decode("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return ""
