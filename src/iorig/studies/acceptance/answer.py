"""The table of rates, what each workload did, and the rules."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import median

from iorig.analysis.cells import Cell
from iorig.analysis.estimates import FALSE_ALARM_RATE
from iorig.analysis.findings import Findings
from iorig.analysis.stopping import Look
from iorig.analysis.targets import FLATTERING, Rates
from iorig.model.plan import CONTROL_ARM, Configuration
from iorig.report.blocks import Answer, Badge, Listing, Section, Table
from iorig.report.points import naming_parameters, value_name
from iorig.report.targets import estimate_document, rate_entries
from iorig.report.wording import count, listed, number, quantity
from iorig.studies.acceptance.remedies import remedy
from iorig.studies.acceptance.rules import Rule, rules
from iorig.system.units import KIB, format_size

ROUNDS_WITHOUT_TARGETS = 10

_NUMERIC = ["Nodes", "Tasks", "Median", "Interval", "Best run", "At the limit", "Rounds"]
_IN_OTHER_COLUMNS = ("workload", "nodes", "taskspernode")
_STYLES = {"met": "pass", "not met": "flag"}
# The rules say what these do, workload by workload.
_IN_THE_RULES = (*FLATTERING, "short", "limit-not-reached")


def unfinished(look: Look) -> Iterator[Cell]:
    """Without targets there is nothing to decide, and ten rounds give each rate an interval."""
    return (cell for cell in look.cells if look.rounds_of(cell).tried < ROUNDS_WITHOUT_TARGETS)


def answer(findings: Findings) -> Answer:
    workloads = list(dict.fromkeys(each.arm for each in findings.results.plan.configurations()))
    cells = sorted(findings.measured_cells, key=lambda cell: workloads.index(cell.arm))
    if not cells:
        return Answer(sentence="No answer: no workload has a measurement that counts")
    checked = list(rules(findings))
    return Answer(
        sentence=_sentence(cells),
        table=_rate_table(cells),
        method=_setting(findings),
        notices=list(_unmet(checked)),
        sections=[
            Section("The rules", [_rule_table(checked)]),
            Section("The workloads", [_workload_table(findings), _commands(findings)]),
        ],
        minor_flags=(*_IN_THE_RULES, "noisy"),
        remedy=partial(remedy, findings),
        draws_metric=True,
        lists_points=True,
        data={"rates": list(map(_document, cells)), "rules": checked},
    )


def _rates(cell: Cell) -> Rates:
    return Rates.of(cell, cell.metric.shown.name)


def _sentence(cells: Sequence[Cell]) -> str:
    """Of the largest point, and of what a cache cannot have helped."""
    largest = max((cell.sample.nodes or 1, cell.sample.tasks or 1) for cell in cells)
    own = [cell for cell in cells if (cell.sample.nodes, cell.sample.tasks) == largest]
    sound = [cell for cell in own if not any(_rates(cell).flattered)]
    firsts = {cell.configuration.program: cell for cell in reversed(sound)}
    where = f"On {count(largest[0], 'node')}"
    if not firsts:
        return f"{where}, a cache may have helped every rate"
    clauses = (
        f"{cell.arm} {cell.access} reaches {quantity(cell.median, cell.metric.shown.unit)}"
        for cell in sound
        if cell is firsts[cell.configuration.program]
    )
    return f"{where}, {listed(clauses)}"


def _setting(findings: Findings) -> str:
    results = findings.results
    days = sorted({day for row in results.measurements if (day := row.notes["started"][:10])})
    if not (days and (stack := results.manifest.stack)):
        return ""
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    mount = f"{stack.filesystem}, mounted at {stack.mount_point}"
    return f"Measured {when} in {stack.scratch} ({mount})."


def _unmet(checked: Sequence[Rule]) -> Iterator[str]:
    if names := [each.name for each in checked if each.state in ("not met", "unknown")]:
        which = "One rule was" if len(names) == 1 else f"{len(names)} rules were"
        yield f"{which} not met: {'; '.join(names)}. See “The rules” in the report."


def _rate_table(cells: Sequence[Cell]) -> Table:
    swept = naming_parameters(cell.point for cell in cells)
    swept = [name for name in swept if name not in _IN_OTHER_COLUMNS]
    rows = []
    for cell in cells:
        rates, metric = _rates(cell), cell.metric.shown
        early = cell.values(metric.at_limit) if metric.at_limit else {}
        rows.append(
            [
                cell.arm,
                cell.access + " *" * any(rates.flattered),
                *(value_name(name, cell.point.get(name, "")) for name in swept),
                f"{cell.sample.nodes or 1:,}",
                f"{cell.sample.tasks or 1:,}",
                *rate_entries(rates.estimate(FALSE_ALARM_RATE), rates.best, metric.unit),
                number(median(early.values())) if early else "",
                str(len(rates.values)),
            ]
        )
    headings = ["Workload", "Operation", *swept, *_NUMERIC]
    filled = [place for place in range(len(headings)) if any(row[place] for row in rows)]
    caption = "The median of the rounds, with its own 95% interval, which needs 7 rounds."
    if headings.index("At the limit") in filled:
        caption += " The rate at the time limit leaves out the wear-out and the sync."
    if any(any(_rates(cell).flattered) for cell in cells):
        caption += " * A cache may have helped."
    return Table(
        headings=[headings[place] for place in filled],
        rows=[[row[place] for place in filled] for row in rows],
        numeric=_NUMERIC,
        caption=caption,
    )


def _rule_table(checked: Sequence[Rule]) -> Table:
    return Table(
        headings=["Rule", "What it asks", "State", "What was observed"],
        rows=[
            [
                each.name,
                each.rule,
                Badge(each.state, _STYLES.get(each.state, "undecided")),
                each.observed,
            ]
            for each in checked
        ],
        caption=(
            "A round that breaks the rule “synced”, “cold reads” or “wear-out” can fail a target, "
            "but never pass one. The other rules change no verdict: your contract says which of "
            "them bind."
        ),
        prose=True,
    )


def _workload_table(findings: Findings) -> Table:
    configurations = findings.results.plan.configurations(runnable_only=True)
    rows = dict.fromkeys(
        (each.arm, _description(each), _program(findings, each.arm))
        for each in configurations
        if each.arm != CONTROL_ARM
    )
    return Table(headings=["Workload", "What it does", "Measured by"], rows=list(rows), prose=True)


def _commands(findings: Findings) -> Listing:
    """From the program's name on. The launcher and the wrapper are the same for all."""
    configurations = findings.results.plan.configurations(runnable_only=True)
    lines = dict.fromkeys(
        f"# {each.arm}\n{' '.join(each.command.rpartition('::')[2].split())}"
        for each in configurations
        if each.arm != CONTROL_ARM
    )
    caption = (
        "Their flags. The writing or creating is a launch of its own, before the other phases."
    )
    return Listing("\n".join(lines), caption)


def _description(configuration: Configuration) -> str:
    def is_on(name: str) -> bool:
        return configuration.parameters.get(name) == "1"

    size = configuration.transfer_bytes or 0
    each = f"{size:,} bytes" if size % KIB else format_size(size)
    if configuration.program == "mdtest":
        place = "a directory per task" if is_on("dirPerTask") else "one directory"
        work = f"Files of {each}" if size else "Empty files"
    else:
        place = "a file per task" if is_on("filePerProc") else "one shared file"
        order = "at random offsets" if "-z" in configuration.command.split() else "in sequence"
        direct = ", with O_DIRECT" * ("--posix.odirect" in configuration.command)
        work = f"{configuration.api} transfers of {each} {order}{direct},"
    limit = configuration.stonewall
    return f"{work} in {place}" + (f", for up to {limit.seconds:,} s." if limit else ".")


def _program(findings: Findings, workload: str) -> str:
    cell = next((each for each in findings.cells if each.arm == workload), None)
    if cell is None:
        return "nothing yet"
    upstream, ours = ("IOR", "iorig-bench")
    if cell.configuration.program == "mdtest":
        upstream, ours = ("mdtest", "iorig-mdbench")
    return f"{ours}, not {upstream}" if cell.sample.facts.get("engine") == "builtin" else upstream


def _document(cell: Cell) -> dict[str, object]:
    rates = _rates(cell)
    return {
        "workload": cell.arm,
        "operation": cell.access,
        "point": cell.point,
        "nodes": cell.sample.nodes,
        "unit": cell.metric.shown.unit,
        **estimate_document(rates.estimate(FALSE_ALARM_RATE)),
        "best": rates.best,
        "rounds": len(rates.values),
        "flags": cell.flags,
    }
