"""The answer of `mpiio-vs-hdf5`: each library against MPI-IO, and the hints worth setting."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.report import plain
from iorig.report.blocks import Answer, Badge, Block, KeyFigure, Listing, Section, Table
from iorig.report.figures import TASKS, TRANSFER_SIZE, Measure, line_figure
from iorig.report.unjudged import no_verdict_note, noted
from iorig.report.wording import (
    capitalised,
    change,
    count,
    difference,
    gerund,
    interval,
    listed,
    span,
)
from iorig.studies._ior import ACCESSES, api_name
from iorig.studies.hints.effects import (
    Effect,
    Setup,
    best_hints,
    default_hints,
    hint_effects,
    hinted_in_vain,
    library_effects,
    overall_hint_effects,
)

HINTS_FILE = "romio-hints.txt"

_UP_TO_THE_BEST = Measure(
    "Bandwidth",
    "MiB/s",
    "A marker is the median over launches. Its bar reaches up to the best repetition, which is "
    "what the published study drew.",
    "up to the best repetition",
    lambda cell: (cell.median or 0, cell.median, _best_repetition(cell)),
)
_POOLED = "Each round counts once, by the geometric mean of its ratios."


def answer(findings: Findings) -> Answer:
    cells, margin = findings.measured_cells, findings.margin_percent
    if not cells:
        return plain.answer(findings)
    most_tasks = max(cell.sample.tasks or 1 for cell in cells)
    libraries = library_effects(cells, margin)
    overall, by_arm = overall_hint_effects(cells, margin), hint_effects(cells, margin)
    best = best_hints(overall)
    in_vain = _in_vain_clause(cells, some_judged=bool(overall))
    files = {}
    if _has_intervals([each for each in overall if not each.of_ompio]):
        notes = [in_vain, no_verdict_note(findings.unjudged, findings.points, findings.caveats)]
        files = {HINTS_FILE: _hints_file([each for each in best if not each.of_ompio], notes)}
    compared = [_library_clause(libraries, most_tasks), _hint_clause(overall, best)]
    opening = capitalised("; ".join(filter(None, compared))) or plain.answer(findings).sentence
    return Answer(
        sentence="; ".join(filter(None, [opening, in_vain])),
        key_figures=list(_key_figures(libraries, best)),
        sections=[
            Section("Bandwidth", _figures(cells), findings.caveats),
            Section("Against MPI-IO", _library_blocks(libraries, most_tasks), findings.caveats),
            noted(
                Section("Hints", _hint_blocks(by_arm, files), findings.caveats),
                capitalised(in_vain),
            ),
        ],
        draws_metric=True,
        files=files,
        data={
            "tasks": most_tasks,
            "libraries": libraries,
            "hints": by_arm,
            "best_hints": {key: value for each in best for key, value in each.hints.items()},
        },
    )


def _best_repetition(cell: Cell) -> float:
    return max(each.values.get("bw_mib_s", 0) for own in cell.launches.values() for each in own)


def _has_intervals(effects: Sequence[Effect]) -> bool:
    return any(each.ratio.low is not None for each in effects)


def _settings(effect: Effect) -> str:
    return " ".join(f"{key}={value}" for key, value in effect.hints.items())


def _library_clause(effects: Sequence[Effect], tasks: int) -> str:
    if not effects:
        return ""
    by_api: dict[str, list[Effect]] = {}
    for effect in effects:
        by_api.setdefault(effect.api, []).append(effect)
    claims = listed(f"{api_name(api)} {_claim(own)}" for api, own in by_api.items())
    return f"With {count(tasks, 'task')}, against MPI-IO, {claims}"


def _claim(effects: Sequence[Effect]) -> str:
    """No more than the intervals support."""
    found = span([each.ratio.value for each in effects])
    verdicts = {each.verdict for each in effects}
    if not _has_intervals(effects):
        return f"is {found} so far"
    if verdicts == {"equivalent"}:
        return "is equivalent"
    return f"is {found}" if verdicts & {"slower", "faster"} else "cannot be told apart"


def _hint_clause(overall: Sequence[Effect], best: Sequence[Effect]) -> str:
    if best:
        gains: dict[str, list[str]] = {}
        for each in best:
            gain = difference(each.ratio.value) + f" for {gerund(each.access)}" * each.of_ompio
            gains.setdefault(_settings(each), []).append(gain)
        return f"it pays to set {listed(f'{what} ({listed(own)})' for what, own in gains.items())}"
    if mixed := [each for each in overall if each.verdict == "faster"]:
        (other,) = set(ACCESSES) - {mixed[0].access}
        return f"{_settings(mixed[0])} helps {gerund(mixed[0].access)} but slows {gerund(other)}"
    if _has_intervals(overall):
        return "no hint was shown to help"
    return "there are too few rounds to judge the hints" if overall else ""


def _in_vain_clause(cells: Sequence[Cell], *, some_judged: bool) -> str:
    arms = dict.fromkeys(cell.arm for cell in cells if hinted_in_vain(cell))
    if not arms:
        return ""
    return f"the hints{f' of {listed(arms)}' * some_judged} cannot have had an effect"


def _key_figures(libraries: Sequence[Effect], best: Sequence[Effect]) -> Iterator[KeyFigure]:
    for each in [*sorted(libraries, key=lambda each: each.api), *best]:
        label = _settings(each) + f", {each.access}" * each.of_ompio
        if not label:
            label = f"{api_name(each.api)}, {each.calls} {each.access}"
            label += f", {each.mpi_io}" * _mixes_libraries(libraries)
        detail = f"{each.verdict}, 95% interval {interval(each.ratio)}"
        known = each.ratio.low is not None
        yield KeyFigure(label, difference(each.ratio.value), detail if known else "no interval")


def _mixes_libraries(effects: Sequence[Effect]) -> bool:
    return len({each.mpi_io for each in effects}) > 1


def _hints_file(best: Sequence[Effect], notes: Sequence[str]) -> str:
    lines = ["# For ROMIO_HINTS. Under Open MPI, also set OMPI_MCA_io=^ompio."]
    lines += [f"# {' '.join(capitalised(note).split())}." for note in notes if note]
    for access in ACCESSES:
        winner = next((each for each in best if each.access == access), None)
        reason = change(winner.ratio) if winner else "nothing was shown to beat these"
        hints = default_hints(access) | (winner.hints if winner else {})
        lines += [f"# To {access}: {reason}.", *(f"{key} {value}" for key, value in hints.items())]
    return "\n".join([*lines, ""])


def _figures(cells: Sequence[Cell]) -> list[Block]:
    several = len({Setup.of(cell).mpi_io for cell in cells}) > 1

    def by_calls(cell: Cell) -> Cell:
        setup = Setup.of(cell)
        line = ", ".join(
            [api_name(setup.api), *[setup.mpi_io] * several, *map("=".join, setup.hints)]
        )
        return replace(cell, point=cell.point | {"calls": setup.calls}, arm=line)

    lines = list(map(by_calls, cells))
    figures = (
        line_figure(lines, axis, _UP_TO_THE_BEST, one_scale=True) for axis in (TASKS, TRANSFER_SIZE)
    )
    return next(([figure] for figure in figures if figure), [])


def _library_blocks(effects: Sequence[Effect], tasks: int) -> list[Block]:
    caption = (
        f"Against MPI-IO with the same calls, at {count(tasks, 'task')}, with no hints, "
        f"over all transfer sizes. {_POOLED}"
    )
    return [_table(effects, caption)] if effects else []


def _hint_blocks(effects: Sequence[Effect], files: dict[str, str]) -> list[Block]:
    caption = f"Against the same calls with no hints, over all points. {_POOLED}"
    use = (
        "The hints that did best over all those rows. Give any program that uses ROMIO the "
        "variable ROMIO_HINTS, with the path of this file in the run directory: "
    )
    listings = [Listing(text, use + name) for name, text in files.items()]
    return [_table(effects, caption), *listings] if effects else []


def _table(effects: Sequence[Effect], caption: str) -> Table:
    numeric, several = ["Difference", "95% interval"], _mixes_libraries(effects)
    return Table(
        caption=caption,
        headings=["Access", "API", "Calls", "Hints", *numeric, "Verdict"],
        numeric=numeric,
        rows=[
            [
                each.access,
                api_name(each.api) + f", {each.mpi_io}" * several,
                each.calls,
                _settings(each) or "none",
                difference(each.ratio.value),
                interval(each.ratio),
                Badge(each.verdict, each.verdict),
            ]
            for each in effects
        ],
    )
