"""The answer of `api-scaling`: the best task count and strategy, and what ties with them."""

import math
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.analysis.levels import gate_level, judge, margin_bounds
from iorig.analysis.sequences import ConfidenceSequence, UnpairedSequence, first_interval_round
from iorig.analysis.stopping import Look, rough_medians
from iorig.model.plan import CONTROL_ARM
from iorig.programs.ior.reading import BANDWIDTH
from iorig.report import plain
from iorig.report.blocks import Answer, Badge, KeyFigure, Section, Table
from iorig.report.figures import TASKS, line_figure
from iorig.report.points import naming_parameters, point_name
from iorig.report.study import Study
from iorig.report.wording import capitalised, count, gerund, listed, number
from iorig.studies._ior import ACCESSES, OF_BANDWIDTH, api_name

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


class Leaders(Struct, frozen=True):
    best: Cell
    tied: list[Cell]
    """Not shown to be slower than the best, or slower by less than the margin. Fastest first."""
    slower: list[Cell]


def leaders(cells: Sequence[Cell], margin_percent: float) -> Leaders:
    """The fastest, and those that might be the fastest all the same.

    Whichever leads was partly lucky, so comparing each with it at 95% would drop the true best too
    often. This is subset selection: confidence sequences that share the 5% between them.
    """
    best, *others = sorted(cells, key=lambda cell: -(cell.median or 0))
    level, margin = gate_level(len(others)), math.log1p(margin_percent / 100)
    found = Leaders(best, [], [])
    for cell in others:
        low, high = _lead(best, cell).bounds(level)
        (found.slower if low > 0 and high > margin else found.tied).append(cell)
    return found


def _lead(best: Cell, other: Cell) -> ConfidenceSequence:
    """Of the logarithm of their ratio of bandwidths."""
    ahead, behind = (
        {n: math.log(rate) for n, rate in cell.values(BANDWIDTH).items()} for cell in (best, other)
    )
    # Points of one node count take turns within a job. Different jobs have no round in common.
    if best.sample.nodes == other.sample.nodes:
        return ConfidenceSequence(ahead[n] - behind[n] for n in ahead if n in behind)
    return UnpairedSequence(list(behind.values()), list(ahead.values()))


def needs(look: Look) -> Iterator[Cell]:
    """The leader's own figure, and whether each rival is slower or within the margin of it."""
    # The level is that of the whole plan, though jobs of other node counts are still to come.
    planned = sum(each.arm != CONTROL_ARM for each in look.plan.configurations(runnable_only=True))
    level, margin = gate_level(planned - 1), margin_bounds(look.margin_percent)
    for access in ACCESSES:
        cells = [cell for cell in look.cells if cell.access == access and cell.figures]
        if not cells:
            continue
        best, *rivals = sorted(cells, key=lambda cell: -(cell.median or 0))
        yield from rough_medians(look, [best])
        for rival in rivals:
            lead, rounds = _lead(best, rival), look.rounds_of(best, rival)
            undecided = judge(lead.bounds(level), margin) == "inconclusive"
            if undecided and rounds.may_decide(lead, level, margin):
                yield from _next_to_run(look, best, rival)


def _next_to_run(look: Look, *pair: Cell) -> list[Cell]:
    """Cells of different jobs only catch up, or the two jobs would take turns round by round."""
    tried = [look.rounds_of(cell).tried for cell in pair]
    if tried[0] != tried[1]:
        return [pair[tried.index(min(tried))]]
    return list(pair) if pair[0].sample.nodes == pair[1].sample.nodes else []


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
    figure = line_figure(by_strategy, TASKS, one_scale=True)
    return Answer(
        sentence=capitalised(_sentence(list(found.values()), names, bool(findings.unjudged))),
        key_figures=[shown for each in found.values() for shown in _key_figures(each, names)],
        sections=[
            Section("Bandwidth", [figure] if figure else [], findings.caveats),
            Section("The best choices", [_table(list(found.values()), names)], findings.caveats),
        ],
        draws_metric=True,
        data={
            access: {"best": _record(each.best), "tied": list(map(_record, each.tied))}
            for access, each in found.items()
        },
    )


def _strategy(cell: Cell) -> str:
    return cell.configuration.parameters.get("strategy", "")


def _api(cell: Cell) -> str:
    """The engine calls every master's API MASTER, so the recipe's comes first."""
    return cell.configuration.parameters.get("api") or cell.sample.api


def _choice(cell: Cell, names: Sequence[str]) -> str:
    strategy = _STRATEGIES.get(_strategy(cell), _strategy(cell))
    parts = [count(cell.sample.tasks or 1, "task"), strategy, f"through {api_name(_api(cell))}"]
    choice = " ".join(filter(None, parts))
    return ", ".join(filter(None, [choice, point_name(cell.point, names)]))


def _sentence(found: Sequence[Leaders], names: Sequence[str], some_unjudged: bool) -> str:
    clauses = []
    for each in found:
        clause = f"{gerund(each.best.access)} is fastest for {_choice(each.best, names)}"
        if not (each.tied or each.slower):
            clause = f"{gerund(each.best.access)} has a result only for {_choice(each.best, names)}"
        elif not each.tied:
            clause += ", ahead of every other choice" + " that counts" * some_unjudged
        elif not _too_early(each):
            clause += f", but {count(len(each.tied), 'other choice')} cannot be told apart from it"
        clauses.append(clause)
    return "so far, from too few rounds to tell, " * any(map(_too_early, found)) + "; ".join(
        clauses
    )


def _too_early(found: Leaders) -> bool:
    needed = first_interval_round(gate_level(len(found.tied) + len(found.slower)))
    return bool(found.tied) and len(found.best.figures) < needed


def _key_figures(found: Leaders, names: Sequence[str]) -> Iterator[KeyFigure]:
    best, tied = found.best, found.tied
    yield KeyFigure(f"best {best.access}", f"{number(best.median)} MiB/s", _choice(best, names))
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
        "bw_mib_s": cell.median,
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
                number(cell.median),
                f"{(cell.median or 0) / (each.best.median or 1):.0%}",
                standing,
            ]
            for each in found
            for cell, standing in _standings(each)
        ],
    )


STUDY = Study(answer, OF_BANDWIDTH, needs=needs)
