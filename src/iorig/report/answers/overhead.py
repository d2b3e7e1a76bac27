"""The answer of `pdi-overhead`: microseconds per transfer, and per open and close."""

from iorig.analysis.estimates import MIN_PAIRS, Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.overhead import Cost, Overhead, overheads
from iorig.model.plan import CONTROL_ARM
from iorig.report.answers import plain
from iorig.report.blocks import Answer, KeyFigure, Section, Table
from iorig.report.wording import UNKNOWN, arm_name, capitalised, number, short_arm_name

_METHOD = (
    "Per transfer: the difference in transfer time within each round, over the transfers of one "
    "task. Per open and close: the difference in their summed time. Points are pooled by inverse "
    "variance, so those with many small transfers decide the first figure."
)


def answer(findings: Findings) -> Answer:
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
        sections=[Section("Cost per call", [_table(measured, findings)], findings.caveats)],
        data={"overheads": measured},
    )


def _costs(overhead: Overhead) -> list[tuple[str, Cost]]:
    return [
        ("per transfer", overhead.per_transfer_us),
        ("per open and close", overhead.per_open_close_us),
    ]


def _clause(overhead: Overhead, findings: Findings) -> str:
    known = [(label, cost.overall) for label, cost in _costs(overhead) if cost.overall]
    costs = " and ".join(f"{_claim(estimate)} {label}" for label, estimate in known)
    if all((estimate.low or 0) > 0 for _, estimate in known):
        costs = costs.replace(" and adds ", " and ")
    arm = arm_name(overhead.arm, findings.caveats)
    if any(estimate.low is None for _, estimate in known):
        return f"too few rounds to tell: so far, {arm} differs from {overhead.baseline} by {costs}"
    return f"against {overhead.baseline}, {arm} {costs}"


def _claim(cost: Estimate) -> str:
    """No more than the interval supports."""
    if cost.low is None or cost.high is None:
        return _microseconds(cost)
    if cost.low > 0:
        return f"adds {number(cost.value, digits=2)} µs"
    if cost.high < 0:
        return f"saves {number(-cost.value, digits=2)} µs"
    return f"adds at most {number(cost.high, digits=2)} µs"


def _microseconds(cost: Estimate | None) -> str:
    return f"{number(cost.value, signed=True, digits=2)} µs" if cost else UNKNOWN


def _ends(cost: Estimate) -> str:
    return " to ".join(number(end, signed=True, digits=2) for end in (cost.low, cost.high))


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
