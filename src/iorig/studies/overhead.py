"""The answer of `pdi-overhead`: microseconds per transfer, and per open and close."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast, Quantity
from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.pooling import Part, pooled
from iorig.analysis.sequences import FEWEST_ROUNDS
from iorig.analysis.stopping import Look, Rounds, open_pool
from iorig.model.measurement import Measurement
from iorig.model.plan import CONTROL_ARM, Configuration
from iorig.programs.ior.flags import CACHED, UNSYNCED
from iorig.programs.ior.reading import open_and_close_s, share_moved
from iorig.report import plain
from iorig.report.blocks import Answer, KeyFigure, Section, Table
from iorig.report.study import Study
from iorig.report.wording import (
    UNKNOWN,
    arm_name,
    capitalised,
    decimals_for,
    listed,
    number,
    short_arm_name,
)
from iorig.results.flags import NOISY, SHORT
from iorig.studies._ior import ACCESSES, OF_BANDWIDTH

_MICROSECONDS = 1e6
_SHORTEST_PRINTED_S = 1e-6
_UNRESOLVED = "shows no overhead above the noise"
_METHOD = (
    "Per transfer: the difference in transfer time within each round, over the transfers of one "
    "task. Per open and close: the difference in their summed time. Each round pools its points, "
    "weighted by the inverse square of their time for a call, so those with many small transfers "
    "decide the first figure."
)
_ON_PURPOSE = {UNSYNCED.code: "writes are not synced", CACHED.code: "reads come from the cache"}


class Cost(Struct, frozen=True, kw_only=True):
    """Microseconds more than the baseline takes. None where no pair gives the times."""

    overall: Estimate | None
    write: Estimate | None
    read: Estimate | None


class Overhead(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    per_transfer_us: Cost
    per_open_close_us: Cost


def _by_arms(contrasts: Sequence[Contrast]) -> dict[tuple[str, str], list[Contrast]]:
    by_arms: dict[tuple[str, str], list[Contrast]] = {}
    for contrast in contrasts:
        by_arms.setdefault((contrast.arm.arm, contrast.baseline.arm), []).append(contrast)
    return by_arms


def overheads(contrasts: Sequence[Contrast], level: float = FALSE_ALARM_RATE) -> list[Overhead]:
    return [
        Overhead(
            arm=arm,
            baseline=baseline,
            per_transfer_us=_cost(transfer_parts(own), level),
            per_open_close_us=_cost(_parts(own, open_and_close_s, lambda _: 1), level),
        )
        for (arm, baseline), own in _by_arms(contrasts).items()
    ]


def _seconds_for_all_transfers(each: Measurement) -> float | None:
    """For all that were asked for, even where a time limit allowed fewer."""
    seconds = each.values.get("xfer_s")
    return seconds / share_moved(each) if seconds and each.time_limited else seconds


def _transfers_per_task(contrast: Contrast) -> float | None:
    row = contrast.arm.sample
    if not (row.block_bytes and row.segments and row.transfer_bytes):
        return None
    return row.block_bytes * row.segments / row.transfer_bytes


def transfer_parts(contrasts: Sequence[Contrast]) -> list[Part]:
    return _parts(contrasts, _seconds_for_all_transfers, _transfers_per_task)


def _parts(
    contrasts: Sequence[Contrast], seconds: Quantity, calls: Callable[[Contrast], float | None]
) -> list[Part]:
    """Microseconds more for each call.

    Noise grows with the time that a call takes, and the weights follow that. Weights from the
    scatter of a few rounds would favour the lucky points, and make the interval too narrow.
    """
    parts = []
    for contrast in contrasts:
        if (times := contrast.pairs(seconds)) and (count := calls(contrast)):
            scale = _MICROSECONDS / count
            typical = max(median(map(sum, times.values())) / 2, _SHORTEST_PRINTED_S) * scale
            extra = {n: (own - other) * scale for n, (own, other) in times.items()}
            parts.append(Part(contrast.arm, extra, typical**-2))
    return parts


def _call_us(parts: Sequence[Part]) -> float:
    """The time of a call at the points that decide the figure."""
    return sum(math.sqrt(each.weight) for each in parts) / sum(each.weight for each in parts)


def pooled_cost(parts: Sequence[Part], level: float = FALSE_ALARM_RATE) -> Estimate | None:
    sequence = pooled(parts)
    if not sequence.count:
        return None
    cost = sequence.estimate(level)
    if cost.low is None or cost.high is None:
        return cost
    # Times that print alike are known to four digits, and not exactly.
    rounding = 1e-4 * _call_us(parts)
    low, high = min(cost.low, cost.value - rounding), max(cost.high, cost.value + rounding)
    return Estimate(cost.value, low, high)


def _cost(parts: Sequence[Part], level: float) -> Cost:
    write, read = ([each for each in parts if each.cell.access == own] for own in ACCESSES)
    return Cost(
        overall=pooled_cost(parts, level),
        write=pooled_cost(write, level),
        read=pooled_cost(read, level),
    )


def needs(look: Look) -> Iterator[Cell]:
    """The cost of a transfer, to within the margin of a transfer's time or twice that of itself."""

    def is_rough(parts: Sequence[Part], rounds: Rounds) -> bool:
        if not (cost := pooled_cost(parts)):
            return False
        aim = max(_call_us(parts), 2 * abs(cost.value)) * look.margin_percent / 100
        return rounds.should_narrow(cost, pooled(parts).count, aim)

    for own in _by_arms(look.contrasts).values():
        yield from open_pool(look, transfer_parts(own), is_rough)


def answer(findings: Findings) -> Answer:
    expected = _expected_flags(findings)
    method = ""
    if expected:
        habits = listed(_ON_PURPOSE[code] for code in expected)
        method = f"This study times the call path and not the storage, so {habits}."
    return replace(
        _answer(findings),
        method=method,
        expected_flags=expected,
        minor_flags=[SHORT.code, NOISY.code],
    )


def _expected_flags(findings: Findings) -> list[str]:
    """A read that was meant to be cold and was cached all the same is no part of the method."""
    found = {code for cell in findings.cells for code in cell.flags}
    cached = (cell.configuration for cell in findings.cells if CACHED.code in cell.flags)
    if any(map(_asks_for_cold_reads, cached)):
        found.remove(CACHED.code)
    return [code for code in _ON_PURPOSE if code in found]


def _asks_for_cold_reads(configuration: Configuration) -> bool:
    given = configuration.parameters
    return given.get("coldRead", "none") != "none" or given.get("directIO") == "1"


def _answer(findings: Findings) -> Answer:
    measured = overheads(findings.contrasts) if findings.paired else []
    measured = [each for each in measured if any(cost.overall for _, cost in _costs(each))]
    arms = [each for each in measured if each.arm != CONTROL_ARM]
    if not arms:
        return plain.answer(findings)
    key_figures = [
        KeyFigure(
            label if len(arms) == 1 else f"{each.arm} {label}",
            _microseconds(cost.overall),
            _detail(cost.overall),
        )
        for each in arms
        for label, cost in _costs(each)
        if cost.overall
    ]
    key_figures += [
        KeyFigure("control, per transfer", _microseconds(floor), _detail(floor))
        for each in measured
        if each.arm == CONTROL_ARM and (floor := each.per_transfer_us.overall)
    ]
    return Answer(
        sentence=capitalised("; ".join(_clause(each, findings) for each in arms)),
        key_figures=key_figures,
        details=[Section("Cost per call", [_table(measured, findings)], findings.caveats)],
        data={"overheads": measured},
    )


def _costs(overhead: Overhead) -> list[tuple[str, Cost]]:
    return [
        ("per transfer", overhead.per_transfer_us),
        ("per open and close", overhead.per_open_close_us),
    ]


def _clause(overhead: Overhead, findings: Findings) -> str:
    known = [(label, cost.overall) for label, cost in _costs(overhead) if cost.overall]
    arm = arm_name(overhead.arm, findings.caveats)
    if any(cost.low is None for _, cost in known):
        costs = " and ".join(f"{_microseconds(cost)} {label}" for label, cost in known)
        return f"too few rounds to tell: so far, {arm} differs from {overhead.baseline} by {costs}"
    by_verb: dict[str, list[str]] = {}
    for label, cost in known:
        verb, claim = _claim(label, cost)
        by_verb.setdefault(verb, []).append(claim)
    claims = (
        f"{verb} {(' or ' if verb == _UNRESOLVED else ' and ').join(own)}"
        for verb, own in by_verb.items()
    )
    return f"against {overhead.baseline}, {arm} {', and '.join(claims)}"


def _claim(label: str, cost: Estimate) -> tuple[str, str]:
    """A verb and the rest, saying no more than the interval supports."""
    if (cost.low or 0) <= 0 <= (cost.high or 0):
        return _UNRESOLVED, f"{label} (at most {_signed(cost.high, cost).lstrip('+')} µs)"
    return "adds" if cost.value > 0 else "saves", f"{_microseconds(cost).lstrip('+-')} {label}"


def _signed(value: float | None, cost: Estimate) -> str:
    """With the decimals that give two digits of the interval's width."""
    if value is None or cost.low is None or cost.high is None:
        return number(value, signed=True, digits=2)
    return f"{value:+,.{decimals_for(cost.high - cost.low, digits=2)}f}"


def _microseconds(cost: Estimate | None) -> str:
    return f"{_signed(cost.value, cost)} µs" if cost else UNKNOWN


def _ends(cost: Estimate) -> str:
    return f"{_signed(cost.low, cost)} to {_signed(cost.high, cost)}"


def _detail(cost: Estimate) -> str:
    if cost.low is None:
        return f"no interval under {FEWEST_ROUNDS} rounds"
    return f"95% interval {_ends(cost)} µs"


def _table(measured: list[Overhead], findings: Findings) -> Table:
    def entry(cost: Estimate | None) -> str:
        return _microseconds(cost) + (f" ({_ends(cost)})" if cost and cost.low is not None else "")

    accesses = ["Write", "Read", "Both"]
    return Table(
        caption=f"Time added, with 95% intervals. {_METHOD}",
        headings=["Arm", "Cost", *accesses],
        numeric=accesses,
        rows=[
            [
                short_arm_name(each.arm, findings.caveats),
                label,
                *map(entry, (cost.write, cost.read, cost.overall)),
            ]
            for each in measured
            for label, cost in _costs(each)
        ],
    )


STUDY = Study(answer, OF_BANDWIDTH, needs=needs)
