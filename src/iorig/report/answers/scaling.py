"""The answer of `api-scaling`: the best task count and strategy, and what ties with them."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from iorig.analysis.cells import ACCESSES, Cell
from iorig.analysis.estimates import MIN_PAIRS
from iorig.analysis.findings import Findings
from iorig.analysis.leaders import Leaders, leaders
from iorig.report.answers import plain
from iorig.report.blocks import Answer, Badge, KeyFigure, Section, Table
from iorig.report.figures import TASKS, bandwidth_figure
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import GERUNDS, api_name, capitalised, count, listed, number

_STRATEGIES = {
    "master": "with one master",
    "shared": "on a shared file",
    "collective": "collectively on a shared file",
    "per-task": "with a file each",
}
_MOST_TIES_NAMED = 3
_METHOD = (
    "The fastest, all that cannot be told apart from it, and the best of each other strategy. "
    "The truly fastest is among the first two kinds in 19 runs of 20, however many are compared."
)


def answer(findings: Findings) -> Answer:
    cells = findings.measured_cells
    if not cells:
        return plain.answer(findings)
    found = {
        access: leaders(own, findings.margin_percent)
        for access in ACCESSES
        if (own := [cell for cell in cells if cell.access == access])
    }
    names = [
        name
        for name in naming_parameters(cell.point for cell in cells)
        if name not in ("nodes", *TASKS.parameters) and len({c.point[name] for c in cells}) > 1
    ]
    by_strategy = [
        replace(cell, point=cell.point | {"strategy": _strategy(cell)}, arm=api_name(_api(cell)))
        for cell in cells
    ]
    figure = bandwidth_figure(by_strategy, TASKS, one_scale=True)
    return Answer(
        sentence=capitalised(_sentence(list(found.values()), names, bool(findings.unjudged))),
        key_figures=[shown for each in found.values() for shown in _key_figures(each, names)],
        sections=[
            Section("Bandwidth", [figure] if figure else [], findings.caveats),
            Section("The best choices", [_table(list(found.values()), names)], findings.caveats),
        ],
        draws_bandwidth=True,
        data={
            access: {"best": _record(each.best), "tied": list(map(_record, each.tied))}
            for access, each in found.items()
        },
    )


def _strategy(cell: Cell) -> str:
    return cell.sample.parameters.get("strategy") or cell.arm


def _api(cell: Cell) -> str:
    """The engine calls every master's API MASTER, so it is taken from the arm."""
    return cell.arm.partition(" ")[0]


def _choice(cell: Cell, names: Sequence[str]) -> str:
    strategy = _STRATEGIES.get(_strategy(cell), _strategy(cell))
    choice = f"{count(cell.sample.tasks or 1, 'task')} {strategy} through {api_name(_api(cell))}"
    return ", ".join(filter(None, [choice, point_name(cell.point, names)]))


def _sentence(found: Sequence[Leaders], names: Sequence[str], some_unjudged: bool) -> str:
    clauses = []
    for each in found:
        clause = f"{GERUNDS[each.best.access]} is fastest for {_choice(each.best, names)}"
        if not (each.tied or each.slower):
            clause = (
                f"{GERUNDS[each.best.access]} has a result only for {_choice(each.best, names)}"
            )
        elif not each.tied:
            clause += ", ahead of every other choice" + " that counts" * some_unjudged
        elif not _too_early(each):
            clause += f", but {count(len(each.tied), 'other choice')} cannot be told apart from it"
        clauses.append(clause)
    return "so far, from too few rounds to tell, " * any(map(_too_early, found)) + "; ".join(
        clauses
    )


def _too_early(found: Leaders) -> bool:
    return bool(found.tied) and len(found.best.timings) < MIN_PAIRS


def _key_figures(found: Leaders, names: Sequence[str]) -> Iterator[KeyFigure]:
    best, tied = found.best, found.tied
    yield KeyFigure(f"best {best.access}", f"{number(best.bandwidth)} MiB/s", _choice(best, names))
    if tied and not _too_early(found):
        named = [_choice(cell, names) for cell in tied[:_MOST_TIES_NAMED]]
        more = [f"{len(tied) - len(named):,} more"] * (len(tied) > len(named))
        yield KeyFigure(f"tied {best.access}s", f"{len(tied):,}", listed([*named, *more]))


def _record(cell: Cell) -> dict[str, object]:
    return {
        "point": cell.point,
        "arm": cell.arm,
        "tasks": cell.sample.tasks,
        "strategy": _strategy(cell),
        "api": _api(cell),
        "bw_mib_s": cell.bandwidth,
    }


def _standings(found: Leaders) -> Iterator[tuple[Cell, Badge]]:
    yield (
        found.best,
        Badge("fastest so far", "inconclusive")
        if _too_early(found)
        else Badge("fastest", "faster"),
    )
    yield from ((cell, Badge("not told apart", "inconclusive")) for cell in found.tied)
    shown = {_strategy(cell) for cell in (found.best, *found.tied)}
    for cell in found.slower:
        if _strategy(cell) not in shown:
            shown.add(_strategy(cell))
            yield cell, Badge("slower", "slower")


def _table(found: Sequence[Leaders], names: Sequence[str]) -> Table:
    numeric = ["Nodes", "MiB/s", "Of the best"]
    return Table(
        caption=_METHOD,
        headings=["Access", "Choice", *numeric, "Standing"],
        numeric=numeric,
        rows=[
            [
                cell.access,
                _choice(cell, names),
                f"{cell.sample.nodes or 1:,}",
                number(cell.bandwidth),
                f"{(cell.bandwidth or 0) / (each.best.bandwidth or 1):.0%}",
                standing,
            ]
            for each in found
            for cell, standing in _standings(each)
        ],
    )
