"""The answer of a replay: which alternative helps, and how close the imitation came."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import Verdict
from iorig.model.measurement import Measurement
from iorig.model.plan import CONTROL_ARM, Configuration, Point
from iorig.programs.ior.reading import open_and_close_s
from iorig.report.blocks import Answer, Badge, KeyFigure, Listing, Section, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import UNKNOWN, change, count, difference, gerund, interval, number
from iorig.studies.replay import pattern as patterns
from iorig.studies.replay.description import calls_kind, layout, printable
from iorig.studies.replay.pattern import Pattern, Phase
from iorig.system.units import MIB, format_size

_NEVER_IMITATED = (
    "Each phase runs by itself, with no computation between its calls, and with the striping and "
    "MPI-IO hints of this site."
)
_FIXED_COSTS = "open and close decide"
_WHY_FIXED_COSTS = (
    f'"{_FIXED_COSTS.capitalize()}" means that they took half of the original\'s time or more, or '
    "made half of the difference. They cost the same however much is moved, so such a result says "
    "little about the application."
)
_SWITCHES = {
    "filePerProc": (
        "one shared file instead of a file for each task",
        "a file for each task instead of a shared one",
    ),
    "collective": (
        "independent calls instead of collective ones",
        "collective calls instead of independent ones",
    ),
}
_NEARLY_ALL = 0.9
"""Of the application's tasks and bytes. Filling nodes evenly can cost a few tasks."""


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
    by_fixed_costs: list[Verdict]
    """Those of `verdicts` that opening and closing decided, from which no advice follows."""

    def configuration(self, arm: str) -> Configuration:
        return next(each for each in self.point.configurations if each.arm == arm)

    @property
    def tasks(self) -> int:
        return self.imitation.tasks or 1

    @property
    def moved(self) -> int:
        """In one direction."""
        return (self.imitation.bytes_per_pass or 0) * self.imitation.repetitions

    @property
    def reduction(self) -> str:
        """How the replay is smaller than the original; empty if it is not."""
        volume = self.phase.write_bytes or self.phase.read_bytes
        shares = [
            (self.tasks, self.phase.tasks, f"{self.tasks:,} of {self.phase.tasks:,} tasks"),
            (self.moved, volume, f"{format_size(self.moved)} of {format_size(volume)}"),
        ]
        return " and ".join(text for part, whole, text in shares if part < _NEARLY_ALL * whole)


def answer(findings: Findings) -> Answer:
    pattern = patterns.from_parameter(findings.parameter(patterns.PARAMETER))
    replayed = list(_replayed(findings, pattern))
    advising = [v for each in replayed for v in each.verdicts if v not in each.by_fixed_costs]
    return Answer(
        sentence=_sentence(replayed, all_judged=not findings.unjudged),
        key_figures=[figure for each in replayed for figure in _key_figures(each)],
        withheld=[verdict for verdict in findings.verdicts if verdict not in advising],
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
            judged = [
                (verdict, contrast)
                for verdict, contrast in zip(findings.verdicts, findings.contrasts, strict=True)
                if verdict.point == point.values and verdict.access in phase.accesses
                if verdict.arm != CONTROL_ARM
            ]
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
                verdicts=[verdict for verdict, _ in judged],
                by_fixed_costs=[v for v, contrast in judged if _fixed_costs_decide(v, contrast)],
            )


def _fixed_costs_decide(verdict: Verdict, contrast: Contrast) -> bool:
    totals = contrast.pairs(lambda each: each.values.get("total_s")).values()
    fixed = contrast.pairs(_fixed_s).values()
    if not totals:
        return False
    if median(part[1] / whole[1] for part, whole in zip(fixed, totals, strict=True)) >= 0.5:
        return True
    gap, fixed_gap = (median(arm - original for arm, original in each) for each in (totals, fixed))
    return verdict.verdict in ("faster", "slower") and 2 * fixed_gap * gap >= gap * gap


def _fixed_s(each: Measurement) -> float | None:
    return open_and_close_s(each) or 0.0 if "total_s" in each.values else None


def _seconds(phase: Phase, access: str) -> float:
    return phase.write_s if access == "write" else phase.read_s


def _volume(phase: Phase, access: str) -> int:
    return phase.write_bytes if access == "write" else phase.read_bytes


def _sentence(replayed: list[_Replayed], *, all_judged: bool) -> str:
    measured = [(each, v, r) for each in replayed for v in each.verdicts if (r := v.estimate)]
    judged = [(each, v, ratio) for each, v, ratio in measured if v not in each.by_fixed_costs]
    withheld = [each for each, v, _ in measured if v in each.by_fixed_costs]
    if not measured:
        return "No alternative was measured beside the application's own pattern"
    if not judged:
        return "No advice: opening and closing the files decided the times" + _if_reduced(withheld)
    if faster := [(each, v, ratio) for each, v, ratio in judged if v.verdict == "faster"]:
        # What would save the application the most time, not the best ratio of a minor phase.
        each, verdict, ratio = max(
            faster,
            key=lambda f: (_seconds(f[0].phase, f[1].access) * (1 - f[2].value), -f[2].value),
        )
        sentence, concerned = _advice(each, verdict, ratio), [each]
    elif all(ratio.low is None for _, _, ratio in judged):
        return "Too few rounds to say which change would help"
    else:
        sure = (
            all_judged and not withheld and all(v.verdict != "inconclusive" for _, v, _ in judged)
        )
        sentence = f"No alternative {'is' if sure else 'was shown to be'} faster than the original"
        concerned = replayed
    if withheld:
        sentence += (
            f". Opening and closing decided {len(withheld)} of the {len(measured)} comparisons, "
            "which give no advice"
        )
    return sentence + _if_reduced(concerned)


def _advice(each: _Replayed, verdict: Verdict, ratio: Estimate) -> str:
    sentence = (
        f"The change that helps most is {verdict.arm}, for {gerund(verdict.access)} in "
        f"{each.name}: {change(ratio)}"
    )
    for other in each.verdicts:
        if other.arm == verdict.arm and other.verdict == "slower":
            sentence += f", but {difference(other.ratio)} for {gerund(other.access)}"
    return sentence


def _if_reduced(replayed: list[_Replayed]) -> str:
    for each in replayed:
        if each.reduction:
            return (
                f". This run was scaled down ({each.name} had {each.reduction}), so repeat it with "
                "--scale full, on a site that is large enough, before you act on it"
            )
    return ""


def _key_figures(each: _Replayed) -> Iterator[KeyFigure]:
    for access in each.phase.accesses:
        if (cell := each.cells.get(access)) and cell.median:
            detail = f"with {count(each.tasks, 'task')}"
            if _seconds(each.phase, access):
                rate = _original_rate(each.phase, access)
                detail += f"; the original had {rate} with {each.phase.tasks:,}"
            yield KeyFigure(f"{each.name}, {access}", _rate(cell.median), detail)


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
        "calls, on the machine that wrote the log. The replay's includes opening, closing and "
        "any sync."
    )
    listing = Listing(printable(pattern.executable), job)
    return Section("The original beside the replay", [listing, *tables, remark])


def _rows(each: _Replayed) -> Iterator[list[str]]:
    phase, imitation, tasks, moved = each.phase, each.imitation, each.tasks, each.moved
    own_files, collective, synced = (
        imitation.parameters.get(name) == "1" for name in ("filePerProc", "collective", "fsync")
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
    if phase.write_bytes:
        yield ["Writes synced", *("yes" if on else "no" for on in (phase.fsync, synced))]
    for access in phase.accesses:
        volume, cell, title = _volume(phase, access), each.cells.get(access), access.capitalize()
        yield [f"{title} volume", *_sizes(volume, moved)]
        yield [f"{title} volume per task", *_sizes(volume // phase.tasks, moved // tasks)]
        measured = _rate(cell.median if cell else None)
        yield [f"{title} bandwidth", _original_rate(phase, access), measured]


def _sizes(*sizes: int | None) -> list[str]:
    return [format_size(size) if size else UNKNOWN for size in sizes]


def _alternatives(replayed: list[_Replayed]) -> Section:
    rows: list[list[str | Badge]] = [
        [
            f"{each.name}, {verdict.access}",
            verdict.arm,
            _what_changes(each.configuration(verdict.arm), each.imitation),
            difference(verdict.ratio),
            interval(verdict.estimate),
            Badge(_FIXED_COSTS, "flag") if verdict in each.by_fixed_costs else Badge.of(verdict),
        ]
        for each in replayed
        for verdict in sorted(each.verdicts, key=lambda v: (v.access != "write", v.ratio or 1))
    ]
    headings = ["Phase", "Arm", "What changes", "Difference", "95% interval", "Verdict"]
    table = Table(headings=headings, rows=rows, numeric=["Difference", "95% interval"], prose=True)
    remarks = [_WHY_FIXED_COSTS] * any(each.by_fixed_costs for each in replayed)
    remarks += [
        f"{each.name.capitalize()} was scaled down to {each.reduction}."
        for each in replayed
        if each.reduction
    ]
    return Section("Which change would help", [table, *remarks] if rows else [])


def _what_changes(own: Configuration, original: Configuration) -> str:
    what = "the same calls"
    if own.transfer_bytes != original.transfer_bytes:
        what = f"the same bytes in fewer, larger calls, of {_sizes(own.transfer_bytes)[0]}"
    for name, words in _SWITCHES.items():
        if (value := own.parameters.get(name)) != original.parameters.get(name):
            what = words[value == "1"]
            break
    return what + f", through {own.api}" * (own.api != original.api)
