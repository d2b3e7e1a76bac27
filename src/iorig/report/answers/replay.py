"""The answer of a replay: which alternative helps, and how close the imitation came."""

from collections.abc import Iterator
from dataclasses import dataclass

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict
from iorig.model.plan import Configuration, Point
from iorig.replay import pattern as patterns
from iorig.replay.description import calls_kind, layout, printable
from iorig.replay.pattern import Pattern, Phase
from iorig.replay.shapes import ARMS
from iorig.report.blocks import Answer, Badge, KeyFigure, Listing, Section, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import GERUNDS, UNKNOWN, change, count, number, percent, percent_interval
from iorig.units import MIB, format_size

_NEVER_IMITATED = (
    "Each phase runs by itself, with no computation between its calls, and with the striping and "
    "MPI-IO hints of this site."
)


@dataclass(frozen=True)
class _Replayed:
    """One point of the run, and the phase of the application that it imitates."""

    name: str
    phase: Phase
    point: Point
    imitation: Configuration
    cells: dict[str, Cell]
    """The imitation's, by access."""
    verdicts: list[Verdict]


def answer(findings: Findings) -> Answer:
    pattern = patterns.from_parameter(findings.parameter(patterns.PARAMETER))
    replayed = list(_replayed(findings, pattern))
    return Answer(
        sentence=_sentence(replayed),
        key_figures=[figure for each in replayed for figure in _key_figures(each)],
        sections=[
            _alternatives(replayed),
            _comparison(pattern, replayed),
            Section("What the replay does not imitate", [*pattern.warnings, _NEVER_IMITATED]),
        ],
        data={"original": pattern},
    )


def _replayed(findings: Findings, pattern: Pattern) -> Iterator[_Replayed]:
    points = findings.results.plan.points
    others = [name for name in naming_parameters(p.values for p in points) if name != "phase"]
    for index, phase in enumerate(pattern.phases, start=1):
        for point in points:
            imitation = next((c for c in point.configurations if c.arm == point.baseline), None)
            if point.values.get("phase") != str(index) or not imitation:
                continue
            yield _Replayed(
                name=", ".join(filter(None, [f"phase {index}", point_name(point.values, others)])),
                phase=phase,
                point=point,
                imitation=imitation,
                cells={
                    cell.access: cell
                    for cell in findings.cells
                    if cell.point == point.values and cell.arm == point.baseline
                },
                verdicts=[
                    verdict
                    for verdict in findings.arm_verdicts
                    if verdict.point == point.values and verdict.access in phase.accesses
                ],
            )


def _seconds(phase: Phase, access: str) -> float:
    return phase.write_s if access == "write" else phase.read_s


def _volume(phase: Phase, access: str) -> int:
    return phase.write_bytes if access == "write" else phase.read_bytes


def _sentence(replayed: list[_Replayed]) -> str:
    judged = [(each, v, ratio) for each in replayed for v in each.verdicts if (ratio := v.estimate)]
    if not judged:
        return "No alternative was measured beside the application's own pattern"
    faster = [(each, v, ratio) for each, v, ratio in judged if v.verdict == "faster"]
    if not faster:
        if all(ratio.low is None for _, _, ratio in judged):
            return "Too few rounds to say which change would help"
        sure = all(verdict.verdict != "inconclusive" for _, verdict, _ in judged)
        return f"No alternative {'is' if sure else 'was shown to be'} faster than the original"
    # What would save the application the most time, not the best ratio of a minor phase.
    each, verdict, ratio = max(
        faster, key=lambda f: (_seconds(f[0].phase, f[1].access) * (1 - f[2].value), -f[2].value)
    )
    sentence = (
        f"The change that helps most is {verdict.arm}, for {GERUNDS[verdict.access]} in "
        f"{each.name}: time {change(ratio)}"
    )
    for other in each.verdicts:
        if other.arm == verdict.arm and other.verdict == "slower":
            sentence += f", but {percent(other.ratio)} for {GERUNDS[other.access]}"
    return sentence


def _key_figures(each: _Replayed) -> Iterator[KeyFigure]:
    for access in each.phase.accesses:
        if (cell := each.cells.get(access)) and cell.bandwidth:
            detail = f"with {count(each.imitation.tasks or 1, 'task')}"
            if _seconds(each.phase, access):
                rate = _original_rate(each.phase, access)
                detail += f"; the original had {rate} with {each.phase.tasks:,}"
            yield KeyFigure(f"{each.name}, {access}", _rate(cell.bandwidth), detail)


def _rate(mib_s: float | None) -> str:
    return f"{number(mib_s)} MiB/s" if mib_s else UNKNOWN


def _original_rate(phase: Phase, access: str) -> str:
    seconds = _seconds(phase, access)
    return _rate(_volume(phase, access) / MIB / seconds if seconds else None)


def _comparison(pattern: Pattern, replayed: list[_Replayed]) -> Section:
    job = (
        f"The application: {count(pattern.tasks, 'task')} that wrote "
        f"{format_size(pattern.write_bytes)} and read {format_size(pattern.read_bytes)}."
    )
    tables = [
        Table(headings=[each.name.capitalize(), "Original", "Replay"], rows=list(_rows(each)))
        for each in replayed
    ]
    remark = (
        "The original's bandwidth is its bytes over the mean time that a task spent inside the "
        "calls, on the machine that wrote the log. The replay's includes opening and closing."
    )
    listing = Listing(printable(pattern.executable), job)
    return Section("The original beside the replay", [listing, *tables, remark])


def _rows(each: _Replayed) -> Iterator[list[str]]:
    phase, imitation = each.phase, each.imitation
    tasks = imitation.tasks or 1
    moved = tasks * (imitation.block_bytes or 0) * (imitation.segments or 0) * imitation.repetitions
    own_files, collective = (
        imitation.parameters.get(name) == "1" for name in ("filePerProc", "collective")
    )
    calls = len(phase.accesses) * moved // (imitation.transfer_bytes or 1)
    yield ["API", phase.api, imitation.api]
    yield ["Tasks", f"{phase.tasks:,}", f"{tasks:,}"]
    yield ["Files", layout(phase.tasks, phase.file_per_process), layout(tasks, own_files)]
    yield ["Kind of call", calls_kind(phase.collective), calls_kind(collective)]
    yield ["Transfer size", *_sizes(phase.transfer_bytes, imitation.transfer_bytes)]
    yield ["Contiguous block", *_sizes(phase.block_bytes, imitation.block_bytes)]
    yield ["Calls", f"{phase.calls:,}", f"{calls:,}"]
    yield ["Passes over a file", str(phase.passes), str(imitation.repetitions)]
    for access in phase.accesses:
        volume, cell, title = _volume(phase, access), each.cells.get(access), access.capitalize()
        yield [f"{title} volume", *_sizes(volume, moved)]
        yield [f"{title} volume per task", *_sizes(volume // phase.tasks, moved // tasks)]
        measured = _rate(cell.bandwidth if cell else None)
        yield [f"{title} bandwidth", _original_rate(phase, access), measured]


def _sizes(*sizes: int | None) -> list[str]:
    return [format_size(size) if size else UNKNOWN for size in sizes]


def _alternatives(replayed: list[_Replayed]) -> Section:
    rows: list[list[str | Badge]] = [
        [
            f"{each.name}, {verdict.access}",
            verdict.arm,
            _what_changes(verdict.arm, each),
            percent(verdict.ratio),
            percent_interval(verdict.estimate),
            Badge(verdict.verdict, verdict.verdict),
        ]
        for each in replayed
        for verdict in sorted(each.verdicts, key=lambda v: (v.access != "write", v.ratio or 1))
    ]
    headings = ["Phase", "Arm", "What changes", "Time", "95% interval", "Verdict"]
    table = Table(headings=headings, rows=rows, numeric=["Time", "95% interval"], prose=True)
    return Section("Which change would help", [table] if rows else [])


def _what_changes(arm: str, each: _Replayed) -> str:
    own = next(c for c in each.point.configurations if c.arm == arm)
    resized = own.transfer_bytes != each.imitation.transfer_bytes
    return (
        ARMS.get(arm, arm)
        + f", of {_sizes(own.transfer_bytes)[0]}" * resized
        + f", through {own.api}" * (own.api != each.imitation.api)
    )
