"""The answer of `pdi-overhead`: microseconds per transfer, and per open and close."""

from dataclasses import replace

from iorig.analysis.estimates import MIN_PAIRS, Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.overhead import Cost, Overhead, overheads
from iorig.model.plan import CONTROL_ARM, Configuration
from iorig.report.answers import plain
from iorig.report.blocks import Answer, KeyFigure, Section, Table
from iorig.report.wording import (
    UNKNOWN,
    arm_name,
    capitalised,
    decimals_for,
    listed,
    number,
    short_arm_name,
)
from iorig.results.flags import CACHED, NOISY, SHORT, UNSYNCED

_UNRESOLVED = "shows no overhead above the noise"
_METHOD = (
    "Per transfer: the difference in transfer time within each round, over the transfers of one "
    "task. Per open and close: the difference in their summed time. Points are pooled by inverse "
    "variance, so those with many small transfers decide the first figure."
)
_ON_PURPOSE = {UNSYNCED.code: "writes are not synced", CACHED.code: "reads come from the cache"}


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
    meant_cold = {
        (point.label, "read", each.arm)
        for point in findings.results.plan.points
        for each in point.configurations
        if _asks_for_cold_reads(each)
    }
    found = {code for cell in findings.cells for code in cell.flags}
    if any(CACHED.code in cell.flags and cell.key in meant_cold for cell in findings.cells):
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
