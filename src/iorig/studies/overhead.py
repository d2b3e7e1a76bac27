"""The answer of `pdi-overhead`: microseconds per transfer, and per open and close."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import FALSE_ALARM_RATE
from iorig.analysis.findings import Findings
from iorig.analysis.pooling import Part
from iorig.analysis.stopping import Look
from iorig.model.plan import CONTROL_ARM
from iorig.programs.ior.reading import open_and_close_s
from iorig.report import plain
from iorig.report.blocks import Answer, Section
from iorig.report.study import Study
from iorig.report.wording import (
    arm_name,
    capitalised,
    short_arm_name,
)
from iorig.studies import _break_even_report
from iorig.studies._break_even import break_even
from iorig.studies._call_cost import (
    Cost,
    cost_of,
    needs_narrowing,
    parts_of,
    transfer_seconds,
    transfers_per_task,
)
from iorig.studies._call_cost_report import (
    UNRESOLVED,
    claim,
    key_figure,
    microseconds,
    table,
    with_method,
)
from iorig.studies._ior import OF_BANDWIDTH

_METHOD = (
    "Per transfer: the difference in transfer time within each round, over the transfers of one "
    "task. Per open and close: the difference in their summed time. Each round pools its points, "
    "weighted by the inverse square of their time for a call, so those with many small transfers "
    "decide the first figure."
)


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
            per_transfer_us=cost_of(transfer_parts(own), level),
            per_open_close_us=cost_of(parts_of(own, open_and_close_s, lambda _: 1), level),
        )
        for (arm, baseline), own in _by_arms(contrasts).items()
    ]


def transfer_parts(contrasts: Sequence[Contrast]) -> list[Part]:
    return parts_of(contrasts, transfer_seconds, transfers_per_task)


def needs(look: Look) -> Iterator[Cell]:
    for own in _by_arms(look.contrasts).values():
        yield from needs_narrowing(look, transfer_parts(own))


def answer(findings: Findings) -> Answer:
    return with_method(_answer(findings), findings)


def _answer(findings: Findings) -> Answer:
    measured = overheads(findings.contrasts) if findings.paired else []
    measured = [each for each in measured if any(cost.overall for _, cost in _costs(each))]
    arms = [each for each in measured if each.arm != CONTROL_ARM]
    if not arms:
        return plain.answer(findings)
    by_arms = _by_arms(findings.contrasts)
    sizes = (break_even(by_arms[each.arm, each.baseline], findings.margin_percent) for each in arms)
    break_evens = [each for each in sizes if each]

    def whose(arm: str, label: str) -> str:
        return label if len(arms) == 1 else f"{arm} {label}"

    key_figures = [
        key_figure(whose(each.arm, label), cost.overall)
        for each in arms
        for label, cost in _costs(each)
        if cost.overall
    ]
    key_figures += [
        _break_even_report.key_figure(each, whose(each.arm, "break-even size"))
        for each in break_evens
    ]
    key_figures += [
        key_figure("control, per transfer", floor)
        for each in measured
        if each.arm == CONTROL_ARM and (floor := each.per_transfer_us.overall)
    ]
    costs = (
        (short_arm_name(each.arm, findings.caveats), label, cost)
        for each in measured
        for label, cost in _costs(each)
    )
    return Answer(
        sentence=capitalised("; ".join(_clause(each, findings) for each in arms)),
        key_figures=key_figures,
        details=[
            Section("Cost per call", [table("Arm", costs, _METHOD)], findings.caveats),
            *_break_even_report.sections(break_evens, findings),
        ],
        data={"overheads": measured, "break_even": break_evens},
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
        costs = " and ".join(f"{microseconds(cost)} {label}" for label, cost in known)
        return f"too few rounds to tell: so far, {arm} differs from {overhead.baseline} by {costs}"
    by_verb: dict[str, list[str]] = {}
    for label, cost in known:
        verb, rest = claim(label, cost)
        by_verb.setdefault(verb, []).append(rest)
    claims = (
        f"{verb} {(' or ' if verb == UNRESOLVED else ' and ').join(own)}"
        for verb, own in by_verb.items()
    )
    return f"against {overhead.baseline}, {arm} {', and '.join(claims)}"


STUDY = Study(answer, OF_BANDWIDTH, needs=needs)
