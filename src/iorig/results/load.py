"""Reads a run directory. Rows come from the raw output, so a better parser repairs old runs."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from iorig.model.launch import Launch
from iorig.model.manifest import Manifest
from iorig.model.outcome import Allocation
from iorig.model.plan import Plan
from iorig.model.rows import Failure, Results, Row
from iorig.model.rundir import Round, RunDirectory, Status
from iorig.programs.ior.evidence import Circumstances
from iorig.programs.ior.mpi_io import own_hints
from iorig.programs.ior.parsing import parse_output, read_text
from iorig.programs.ior.rows import Place, evidence_by_run, make_rows
from iorig.results.noise import flag_noise
from iorig.results.placement import left_files_unplaced, target_loads
from iorig.tools.importing.arranging import arrange, read_sources

_log = logging.getLogger(__name__)


def load_results(run: RunDirectory, *, summaries: bool = False) -> Results:
    """`summaries` adds a mean for each run that printed no row per repetition."""
    manifest, plan, rounds, allocations = (
        run.manifest(),
        run.plan(),
        run.rounds(),
        run.allocations(),
    )
    if manifest.imported_from:
        plan, rows, failures = arrange(manifest.recipe, read_sources(run), summaries=summaries)
    else:
        reader = _LaunchReader(manifest, plan, allocations, summaries=summaries)
        rows = [row for each in rounds for row in reader.rows_of_round(each)]
        failures = [failure for each in rounds for failure in _failures(run, each)]
        _warn_of_damage(run, rounds, allocations)
    return Results(
        manifest=manifest,
        plan=plan,
        status=Status.of(rounds),
        allocations=list(allocations.values()),
        rows=flag_noise(rows),
        failures=failures,
    )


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
                _log.warning("warning: %s: %s", launch.folder, launch.outcome.reason)
    for file in sorted(run.allocations_folder.glob("*.json")):
        if file.stem not in allocations:
            _log.warning(
                "warning: %s is damaged, so its rows lack the flags that depend on the nodes.", file
            )


def _printed(file: Path) -> str:
    """A launch that could not start has printed nothing."""
    try:
        return read_text(file)
    except FileNotFoundError:
        return ""


class _LaunchReader:
    def __init__(
        self,
        manifest: Manifest,
        plan: Plan,
        allocations: dict[str, Allocation],
        *,
        summaries: bool,
    ) -> None:
        self.recipe = manifest.recipe
        self.stack = manifest.stack
        self.filesystem = manifest.stack.filesystem if manifest.stack else ""
        self.pdi_runtime = manifest.stack.engine.pdi_runtime if manifest.stack else ""
        self.columns = plan.columns
        self.own_hints = own_hints([each.command for each in plan.configurations()])
        self.allocations = allocations
        self.summaries = summaries

    def rows_of_round(self, each: Round) -> Iterator[Row]:
        current = each.current
        for attempt in each.attempts:
            for launch in attempt.launches:
                yield from self._rows_of_launch(each, launch, paired=attempt is current)

    def _rows_of_launch(self, each: Round, launch: Launch, *, paired: bool) -> Iterator[Row]:
        if not launch.outcome:
            return
        configuration = launch.configuration
        allocation = self.allocations.get(launch.outcome.allocation)
        stdout, stderr = _printed(launch.stdout), _printed(launch.stderr)
        circumstances = Circumstances(
            configuration=configuration,
            runs=parse_output(stdout, stderr).runs,
            outcome=launch.outcome,
            allocation=allocation,
            filesystem=allocation.filesystem if allocation else self.filesystem,
            paired=paired,
            stack=self.stack,
            target_loads=target_loads(stdout),
            left_files_unplaced=left_files_unplaced(stderr),
            own_hints=self.own_hints[configuration.command],
        )
        place = Place(
            recipe=self.recipe,
            point=each.point.values,
            arm=configuration.arm,
            round=each.number,
            parameters={name: configuration.parameters.get(name, "") for name in self.columns},
            pdi_runtime=self.pdi_runtime,
        )
        by_run = evidence_by_run(circumstances, summaries=self.summaries)
        yield from make_rows(place, chain.from_iterable(by_run))
