"""A cost for each call in words, key figures and a table."""

from collections.abc import Iterable
from dataclasses import replace

from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.sequences import FEWEST_ROUNDS
from iorig.model.plan import Configuration
from iorig.programs.ior.flags import CACHED, UNSYNCED
from iorig.report.blocks import Answer, KeyFigure, Table
from iorig.report.wording import UNKNOWN, decimals_for, listed, number
from iorig.results.flags import NOISY, SHORT
from iorig.studies._call_cost import Cost

UNRESOLVED = "shows no overhead above the noise"
_ON_PURPOSE = {UNSYNCED.code: "writes are not synced", CACHED.code: "reads come from the cache"}


def with_method(answer: Answer, findings: Findings) -> Answer:
    expected = _expected_flags(findings)
    method = ""
    if expected:
        habits = listed(_ON_PURPOSE[code] for code in expected)
        method = f"This study times the call path and not the storage, so {habits}."
    return replace(
        answer,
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


def claim(label: str, cost: Estimate) -> tuple[str, str]:
    """A verb and the rest, saying no more than the interval supports."""
    if (cost.low or 0) <= 0 <= (cost.high or 0):
        return UNRESOLVED, f"{label} (at most {_signed(cost.high, cost).lstrip('+')} µs)".lstrip()
    amount = f"{microseconds(cost).lstrip('+-')} {label}".rstrip()
    return "adds" if cost.value > 0 else "saves", amount


def _signed(value: float | None, cost: Estimate) -> str:
    """With the decimals that give two digits of the interval's width."""
    if value is None or cost.low is None or cost.high is None:
        return number(value, signed=True, digits=2)
    return f"{value:+,.{decimals_for(cost.high - cost.low, digits=2)}f}"


def microseconds(cost: Estimate | None) -> str:
    return f"{_signed(cost.value, cost)} µs" if cost else UNKNOWN


def _ends(cost: Estimate) -> str:
    return f"{_signed(cost.low, cost)} to {_signed(cost.high, cost)}"


def _detail(cost: Estimate) -> str:
    if cost.low is None:
        return f"no interval under {FEWEST_ROUNDS} rounds"
    return f"95% interval {_ends(cost)} µs"


def key_figure(label: str, cost: Estimate) -> KeyFigure:
    return KeyFigure(label, microseconds(cost), _detail(cost))


def table(heading: str, costs: Iterable[tuple[str, str, Cost]], method: str) -> Table:
    """Each cost comes with its entry under `heading`, and its label."""

    def entry(cost: Estimate | None) -> str:
        return microseconds(cost) + (f" ({_ends(cost)})" if cost and cost.low is not None else "")

    accesses = ["Write", "Read", "Both"]
    return Table(
        caption=f"Time added, with 95% intervals. {method}",
        headings=[heading, "Cost", *accesses],
        numeric=accesses,
        rows=[
            [whose, label, *map(entry, (cost.write, cost.read, cost.overall))]
            for whose, label, cost in costs
        ],
    )
