"""The answer of `pdi-hdf5`: what reopening the file costs, and what PDI adds to that."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.findings import Findings
from iorig.analysis.pooling import Part
from iorig.analysis.stopping import Look
from iorig.model.plan import CONTROL_ARM
from iorig.report import plain
from iorig.report.blocks import Answer, KeyFigure, Section
from iorig.report.study import Study
from iorig.report.wording import arm_name, capitalised, listed, short_arm_name
from iorig.studies import _break_even_report, _call_cost_report
from iorig.studies._break_even import BreakEven, break_even
from iorig.studies._call_cost import (
    Cost,
    cost_of,
    needs_narrowing,
    parts_of,
    total_seconds,
    transfers_per_task,
)
from iorig.studies._ior import OF_BANDWIDTH

_LAYOUTS = {"0": ("shared", "on a shared file"), "1": ("per-task", "with a file per task")}
_PLAIN, _REOPENING, _PDI = "HDF5", "H5REOPEN", "PDI"
_METHOD = (
    "The difference in total time within each round, over the transfers of one task. Reopening is "
    "H5REOPEN against HDF5, and PDI's own cost is PDI against H5REOPEN. With a file per task, "
    "reopening includes the change from HDF5's MPI-IO driver to its serial one."
)


class Layout(Struct, frozen=True, kw_only=True):
    """Microseconds for each transfer. A cost whose arms did not both run has no estimates."""

    layout: str
    total_us: Cost
    reopening_us: Cost
    own_us: Cost
    break_even: BreakEven | None
    own_break_even: BreakEven | None


def _contrasts(cells: Sequence[Cell], per_task: str, api: str, against: str) -> list[Contrast]:
    def of(wanted: str) -> dict[tuple[str, str], Cell]:
        return {
            cell.key[:2]: cell
            for cell in cells
            if cell.arm != CONTROL_ARM and cell.configuration.api == wanted
            if cell.configuration.parameters.get("filePerProc") == per_task
        }

    own, other = of(api), of(against)
    return [Contrast(cell, other[key]) for key, cell in own.items() if key in other]


def _parts(contrasts: Sequence[Contrast]) -> list[Part]:
    # The arms open the file in different steps, so only their totals compare.
    return parts_of(contrasts, total_seconds, transfers_per_task)


def _layout(findings: Findings, per_task: str) -> Layout:
    total, reopening, own = (
        _contrasts(findings.cells, per_task, *apis)
        for apis in ((_PDI, _PLAIN), (_REOPENING, _PLAIN), (_PDI, _REOPENING))
    )
    return Layout(
        layout=_LAYOUTS[per_task][0],
        total_us=cost_of(_parts(total)),
        reopening_us=cost_of(_parts(reopening)),
        own_us=cost_of(_parts(own)),
        break_even=break_even(total, findings.margin_percent),
        own_break_even=break_even(own, findings.margin_percent),
    )


def needs(look: Look) -> Iterator[Cell]:
    for per_task in _LAYOUTS:
        own = _contrasts(look.cells, per_task, _PDI, _REOPENING)
        yield from needs_narrowing(look, _parts(own))


def answer(findings: Findings) -> Answer:
    return _call_cost_report.with_method(_answer(findings), findings)


def _answer(findings: Findings) -> Answer:
    layouts = {words: _layout(findings, per_task) for per_task, (_, words) in _LAYOUTS.items()}
    layouts = {words: each for words, each in layouts.items() if each.total_us.overall}
    if not (findings.paired and layouts):
        return plain.answer(findings)
    pdi = short_arm_name(_PDI, findings.caveats)
    costs = [
        (each.layout, label, cost)
        for each in layouts.values()
        for label, cost in (
            ("reopening", each.reopening_us),
            (f"{pdi} itself", each.own_us),
            (f"{pdi} in all", each.total_us),
        )
        if cost.overall
    ]
    found = [f for each in layouts.values() for f in (each.break_even, each.own_break_even) if f]
    clauses = (f"{words} {_clause(each, findings)}" for words, each in layouts.items())
    return Answer(
        sentence=capitalised("; ".join(clauses)),
        key_figures=[figure for each in layouts.values() for figure in _key_figures(each, pdi)],
        details=[
            Section(
                "Cost per transfer",
                [_call_cost_report.table("Layout", costs, _METHOD)],
                findings.caveats,
            ),
            *_break_even_report.sections(found, findings),
        ],
        data={"layouts": list(layouts.values())},
    )


def _clause(layout: Layout, findings: Findings) -> str:
    total, pdi = layout.total_us.overall, arm_name(_PDI, findings.caveats)
    assert total is not None
    if total.low is None:
        so_far = _call_cost_report.microseconds(total)
        return f"there are too few rounds to tell: so far, {pdi} differs by {so_far} per transfer"
    verb, amount = _call_cost_report.claim("per transfer", total)
    itself = f"{pdi} itself"
    shares = [
        " ".join((subject, *_call_cost_report.claim("", cost.overall)))
        for subject, cost in (("reopening", layout.reopening_us), (itself, layout.own_us))
        if cost.overall and cost.overall.low is not None
    ]
    parted = shares and verb != _call_cost_report.UNRESOLVED
    return f"and against HDF5, {pdi} {verb} {amount}" + (f": {listed(shares)}" if parted else "")


def _key_figures(layout: Layout, pdi: str) -> Iterator[KeyFigure]:
    for label, cost in (("reopening", layout.reopening_us), (f"{pdi} itself", layout.own_us)):
        if cost.overall:
            label_of_cost = f"{layout.layout}: {label}, per transfer"
            yield _call_cost_report.key_figure(label_of_cost, cost.overall)
    if layout.break_even:
        yield _break_even_report.key_figure(layout.break_even, f"{layout.layout}: break-even size")


STUDY = Study(answer, OF_BANDWIDTH, needs=needs)
