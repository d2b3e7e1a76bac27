"""The rules that procurement keeps in prose, each checked against what the launches showed."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.model.errors import InputError
from iorig.model.measurement import Measurement
from iorig.report.wording import capitalised, count, listed, number
from iorig.studies.acceptance.readings import ran_on_another_node
from iorig.system.units import MIB, format_size

_READING = ("read", "stat")
_MAKING = ("write", "create")
_MOST_NAMED = 5


class Rule(Struct, frozen=True):
    name: str
    rule: str
    state: Literal["met", "not met", "unknown", "does not apply"]
    observed: str


def rules(findings: Findings) -> Iterator[Rule]:
    cells = findings.measured_cells
    reading = [cell for cell in cells if cell.access in _READING]
    making = [cell for cell in cells if cell.access in _MAKING]
    yield _of_every_row(
        "synced",
        "Writing, creating and removing are synced to the storage before the clock stops.",
        [cell for cell in cells if cell.access not in _READING],
        lambda row: "unsynced" not in row.flags,
    )
    yield _of_every_row(
        "another node",
        "Where there are several nodes, data is read and examined on another than wrote it.",
        [cell for cell in reading if _nodes(cell) > 1],
        ran_on_another_node,
        otherwise="Nothing was read on more than one node.",
    )
    yield _of_every_row(
        "cold reads",
        "No read or stat can have come from a client's cache. The servers' caches cannot be seen.",
        reading,
        lambda row: "cached" not in row.flags,
    )
    yield _against_memory(findings, [cell for cell in making if cell.access == "write"])
    yield _of_every_row(
        "wear-out",
        "At the time limit the slower tasks catch up with the fastest, and that time counts.",
        [cell for cell in making if cell.time_limited],
        lambda row: "no-wear-out" not in row.flags,
        otherwise="There was no time limit, so every task did the same work.",
    )
    yield _duration(findings, making)
    yield _sizes(cells)
    yield _nothing_left_out(findings)


def _of_every_row(
    name: str,
    rule: str,
    cells: Sequence[Cell],
    holds: Callable[[Measurement], bool],
    otherwise: str = "Nothing of this kind was measured.",
) -> Rule:
    if not cells:
        return Rule(name, rule, "does not apply", otherwise)
    total = sum(1 for _ in _rows(cells))
    if broken := [cell for cell in cells if not all(map(holds, _rows([cell])))]:
        rows = sum(not holds(row) for row in _rows(broken))
        if rows == total:
            return Rule(name, rule, "not met", f"It held in none of {count(total, 'measurement')}.")
        where = f"{rows:,} of {count(total, 'measurement')}: {_named(broken, cells)}"
        return Rule(name, rule, "not met", f"It did not hold in {where}.")
    return Rule(name, rule, "met", f"It held in all {count(total, 'measurement')}.")


def _against_memory(findings: Findings, writes: Sequence[Cell]) -> Rule:
    factor = _setting(findings, "leastMemoryFactor")
    name, rule = "data size", f"The data written is over {factor:g} times the clients' memory."
    if not writes:
        return Rule(name, rule, "does not apply", "No data was written.")
    shares = []
    for cell in writes:
        memory = max(
            (
                each.memory_bytes * (1 if each.shared_host else _nodes(cell))
                for each in findings.results.allocations
                if len(each.nodes) >= _nodes(cell)
            ),
            default=0,
        )
        written = min(
            row.values.get("bw_mib_s", 0) * row.values.get("total_s", 0) * MIB
            for row in _rows([cell])
        )
        if not (memory and written):
            return Rule(name, rule, "unknown", "The memory or the amount was not recorded.")
        shares.append((written / memory, written, memory, cell))
    _, written, memory, cell = min(shares, key=lambda each: each[0])
    least = (
        f"The least was {format_size(written)} against {format_size(memory)} of memory, "
        f"in {_name(cell)}."
    )
    return _with_least(name, rule, writes, [each[3] for each in shares if each[0] <= factor], least)


def _duration(findings: Findings, making: Sequence[Cell]) -> Rule:
    seconds = _setting(findings, "leastSeconds")
    name, rule = "duration", f"Writing and creating last at least {seconds:g} s in each round."
    if not making:
        return Rule(name, rule, "does not apply", "Nothing was written or created.")
    times = [(min(row.values.get("total_s", 0) for row in _rows([cell])), cell) for cell in making]
    shortest, cell = min(times, key=lambda each: each[0])
    if not shortest:
        return Rule(name, rule, "unknown", f"No time was printed for {_name(cell)}.")
    least = f"The shortest took {number(shortest)} s, in {_name(cell)}."
    return _with_least(name, rule, making, [c for time, c in times if time < seconds], least)


def _with_least(
    name: str, rule: str, cells: Sequence[Cell], broken: Sequence[Cell], least: str
) -> Rule:
    if not broken:
        return Rule(name, rule, "met", least)
    where = "It held nowhere"
    if len(broken) < len(cells):
        where = f"It did not hold for {_named(broken, cells)}"
    return Rule(name, rule, "not met", f"{where}. {least}")


def _sizes(cells: Sequence[Cell]) -> Rule:
    by_workload: dict[str, set[int]] = {}
    for cell in cells:
        by_workload.setdefault(cell.arm, set()).add(_nodes(cell))
    is_met = all(1 in each and len(each) > 1 for each in by_workload.values())
    *fewer, most = sorted(set(map(_nodes, cells)))
    observed = f"The run used {listed([*map(str, fewer), count(most, 'node')])}."
    rule = "Each workload runs on one node and on many."
    return Rule("one node and many", rule, "met" if is_met else "not met", observed)


def _nothing_left_out(findings: Findings) -> Rule:
    name, rule = "every round", "No launch is left failed, and no measurement is dropped."
    results = findings.results
    left_out = sum(
        not results.is_valid(row) or "unpaired" in row.flags for row in results.measurements
    )
    faults = [f"{count(results.status.failed, 'launch')} failed"] * bool(results.status.failed)
    faults += [f"flags keep out {count(left_out, 'measurement')}"] * bool(left_out)
    if faults:
        return Rule(name, rule, "not met", f"{capitalised(listed(faults))}.")
    return Rule(name, rule, "met", f"It held for {count(results.status.done, 'launch')}.")


def _setting(findings: Findings, name: str) -> float:
    try:
        value = float(text := findings.parameter(name))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"the parameter {name} is {text!r}, and must be a number of 0 or more.")
    return value


def _rows(cells: Iterable[Cell]) -> Iterator[Measurement]:
    return (row for cell in cells for launch in cell.launches.values() for row in launch)


def _nodes(cell: Cell) -> int:
    return cell.sample.nodes or 1


def _name(cell: Cell) -> str:
    return f"{cell.arm} {cell.access} on {count(_nodes(cell), 'node')}"


def _named(some: Sequence[Cell], every: Sequence[Cell]) -> str:
    several = len(set(map(_nodes, every))) > 1
    names = list(dict.fromkeys(_name(c) if several else f"{c.arm} {c.access}" for c in some))
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return listed(names)
