"""The answer of `pdi-overhead`: microseconds per transfer, and per open and close."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from msgspec import Struct

from iorig.analysis.cells import Contrast, Quantity
from iorig.analysis.estimates import (
    MIN_PAIRS,
    Estimate,
    Measured,
    paired_shift,
    pool,
    pool_dependent,
    standard_error,
)
from iorig.analysis.findings import Findings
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
_UNRESOLVED = "shows no overhead above the noise"
_METHOD = (
    "Per transfer: the difference in transfer time within each round, over the transfers of one "
    "task. Per open and close: the difference in their summed time. Points are pooled by inverse "
    "variance, so those with many small transfers decide the first figure."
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


def overheads(contrasts: Sequence[Contrast]) -> list[Overhead]:
    by_arms: dict[tuple[str, str], list[Contrast]] = {}
    for contrast in contrasts:
        by_arms.setdefault((contrast.arm.arm, contrast.baseline.arm), []).append(contrast)
    return [
        Overhead(
            arm=arm,
            baseline=baseline,
            per_transfer_us=_cost(own, _seconds_for_all_transfers, _transfers_per_task),
            per_open_close_us=_cost(own, open_and_close_s, lambda _: 1),
        )
        for (arm, baseline), own in by_arms.items()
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


def _cost(
    contrasts: Sequence[Contrast],
    seconds: Quantity,
    calls: Callable[[Contrast], float | None],
) -> Cost:
    measured: dict[str, list[Measured]] = {access: [] for access in ACCESSES}
    bare: dict[str, list[float]] = {access: [] for access in ACCESSES}
    for contrast in contrasts:
        times = contrast.pairs(seconds)
        if not times or not (count := calls(contrast)):
            continue
        scale = _MICROSECONDS / count
        shift = paired_shift([(own - other) * scale for own, other in times])
        if shift.low is None or shift.high is None:
            bare[contrast.arm.access].append(shift.value)
            continue
        # Times that print alike give an interval of no width, which would take all the weight.
        rounding = _rounding_error(median(map(max, times))) * scale
        error = max(standard_error(shift.low, shift.high, len(times)), rounding)
        measured[contrast.arm.access].append(Measured(shift.value, error, len(times)))

    pooled = {access: pool(parts) for access, parts in measured.items() if parts}
    rough = {access: Estimate(median(values)) for access, values in bare.items() if values}
    if pooled:
        # A launch's write and read share its luck.
        overall: Estimate | None = pool_dependent(list(pooled.values()))
    else:
        overall = Estimate(median(bare["write"] + bare["read"])) if rough else None
    by_access = rough | pooled
    return Cost(overall=overall, write=by_access.get("write"), read=by_access.get("read"))


def _rounding_error(seconds: float) -> float:
    """The standard error of the difference of two such times, known to four digits or 1 µs."""
    return max(seconds * 1e-4, 1e-6) / math.sqrt(6)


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
        return f"no interval under {MIN_PAIRS} rounds"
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


STUDY = Study(answer, OF_BANDWIDTH)
