"""Makes flagged rows of parsed runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from iorig.model.rows import Row
from iorig.programs.ior.evidence import Circumstances, Evidence
from iorig.programs.ior.parsing.records import Phase, Rounding, Run
from iorig.programs.ior.rules import flags_of
from iorig.programs.ior.timing import finite, moved_bytes, total_seconds, transfer_seconds


@dataclass(frozen=True)
class Place:
    """Where in an experiment a row belongs."""

    recipe: str
    point: dict[str, str]
    arm: str
    round: int
    parameters: dict[str, str]
    pdi_runtime: str = ""


def evidence_by_run(launch: Circumstances, *, summaries: bool) -> Iterator[list[Evidence]]:
    """For each repetition of each run, in the order printed."""
    writes: dict[str, Phase] = {}
    for run in launch.runs:
        found = []
        phases = [(run, phase, False) for phase in run.phases] or _means(run, wanted=summaries)
        for source, phase, is_summary in phases:
            if phase.access == "write":
                writes[run.test_file] = phase
            moved, write = moved_bytes(source, phase), writes.get(run.test_file)
            found.append(Evidence(launch, source, phase, moved, write, is_summary))
        yield found


def make_rows(place: Place, evidences: Iterable[Evidence]) -> Iterator[Row]:
    """Repetitions count from 1 for each access."""
    repetitions = {"write": 0, "read": 0}
    for evidence in evidences:
        repetitions[evidence.phase.access] += 1
        yield _row(place, repetitions[evidence.phase.access], evidence)


def _means(run: Run, *, wanted: bool) -> list[tuple[Run, Phase, bool]]:
    """The summary of a single repetition is that repetition."""
    means = replace(run, rounding=Rounding.UNRELATED)
    return [
        (means, summary.mean, summary.repetitions != 1)
        for summary in run.summaries
        if wanted or summary.repetitions == 1
    ]


def _pdi_runtime(run: Run, place: Place) -> str:
    if run.api_version.startswith("PDI "):
        return run.api_version.removeprefix("PDI ").strip()
    # Other rows take the engine's, but iorig-hpio is a program of its own, with no PDI.
    return "" if run.engine == "hpio" else place.pdi_runtime


def _row(place: Place, repetition: int, evidence: Evidence) -> Row:
    launch, run, phase = evidence.launch, evidence.run, evidence.phase
    asked = launch.configuration
    row = Row(
        recipe=place.recipe,
        point=place.point,
        arm=place.arm,
        round=place.round,
        repetition=repetition,
        access=phase.access,
        api=run.api or asked.api,
        nodes=run.nodes or asked.nodes,
        tasks=run.tasks or asked.tasks,
        transfer_bytes=run.transfer_bytes or asked.transfer_bytes,
        block_bytes=run.block_bytes or asked.block_bytes,
        segments=asked.segments if run.segments is None else run.segments,
        bw_mib_s=finite(phase.bw_mib_s),
        open_s=finite(phase.open_s),
        xfer_s=transfer_seconds(run, phase, evidence.moved_bytes),
        close_s=finite(phase.close_s),
        total_s=total_seconds(run, phase, evidence.moved_bytes),
        engine=run.engine,
        pdi_runtime=_pdi_runtime(run, place),
        filesystem=launch.filesystem,
        flags=flags_of(evidence),
        parameters=place.parameters,
        launch_s=launch.outcome.seconds if launch.outcome else None,
        mpi_io=launch.mpi_io.component(run),
        target_loads=launch.target_loads,
        striping=str(launch.striping),
        hints=tuple(sorted(f"{key}={value}" for key, value in run.romio_hints)),
        time_limit_s=evidence.time_limit_s,
    )
    return _with_sync(row, run.sync_s) if run.sync_s and phase.access == "write" else row


def _with_sync(row: Row, seconds: float) -> Row:
    """Counts a sync that followed the engine as IOR counts its own."""
    if not (row.total_s and row.bw_mib_s):
        return row
    return replace(
        row,
        bw_mib_s=float(f"{row.bw_mib_s * row.total_s / (row.total_s + seconds):.7g}"),
        xfer_s=None if row.xfer_s is None else round(row.xfer_s + seconds, 9),
        total_s=round(row.total_s + seconds, 9),
    )
