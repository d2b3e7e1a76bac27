"""The table of targets, with which the report of a run that has any opens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.targets import FLATTERING, Standing, fewest_rounds
from iorig.model.plan import Plan
from iorig.model.target import Target
from iorig.report.blocks import Answer, Badge, Section, Table
from iorig.report.wording import UNKNOWN, count, decimals_for, listed

_NUMERIC = ["Nodes", "At least", "Median", "Interval", "Best run", "Rounds"]
_MOST_DIGITS = 8
_MOST_NAMED = 6


def led_by_targets(answer: Answer, findings: Findings) -> Answer:
    """The study's own answer follows."""
    judged = findings.targets
    if not judged:
        return answer
    reasons = list(_reasons(answer, findings))
    own = [Section("Every rate", [answer.table], findings.caveats)] if answer.table else []
    # A table says all that its sentence does.
    said = "" if answer.table else f"{answer.sentence}."
    return replace(
        answer,
        sentence=_sentence(judged),
        table=_table(judged, findings.results.plan),
        notices=[*reasons, *answer.notices],
        method=" ".join(filter(None, [said, answer.method])),
        details=[*own, *answer.details],
    )


def planned_target(target: Target, plan: Plan) -> dict[str, object]:
    return {
        "workload": target.workload,
        "operation": target.operation,
        "nodes": _nodes(target, plan),
        "metric": target.metric,
        "at_least": target.at_least,
        "unit": target.unit.name,
    }


def planned_lines(targets: Sequence[Target], plan: Plan) -> Iterator[str]:
    if targets:
        yield f"{count(len(targets), 'target')}, for at least {fewest_rounds(len(targets))} rounds:"
    for each in targets:
        yield f"  {_name(each, plan)}: at least {_asked(each)}"


def target_documents(answer: Answer, findings: Findings) -> list[dict[str, object]]:
    """The figures are in the target's unit."""
    return [
        {
            **planned_target(each.target, findings.results.plan),
            "verdict": each.verdict,
            **estimate_document(each.estimate),
            "best": each.rates.best,
            "rounds": len(each.rates.values),
            "flattered_rounds": sum(each.rates.flattered),
            "flags": each.cell.flags if each.cell else (),
            "reason": _reason(each, answer, findings),
        }
        for each in findings.targets
    ]


def estimate_document(estimate: Estimate | None) -> dict[str, float | None]:
    return {name: getattr(estimate, name, None) for name in ("value", "low", "high")}


def rate_entries(
    estimate: Estimate | None, best: float | None, unit: str, *, beside: float | None = None
) -> list[str]:
    """The median, the interval and the best run. No bound is rounded to the figure `beside` it."""
    if estimate is None or best is None:
        return [UNKNOWN, "none", UNKNOWN]
    bounds = [each for each in (estimate.low, estimate.high) if each is not None]
    places = decimals_for(min([estimate.value, *bounds]), digits=3)
    while places < _MOST_DIGITS and any(round(each, places) == beside for each in bounds):
        places += 1
    median, single, *ends = (f"{each:,.{places}f}" for each in (estimate.value, best, *bounds))
    return [f"{median} {unit}", " to ".join(ends) or "none", single]


def _nodes(target: Target, plan: Plan) -> int:
    return next(point.nodes for point in plan.points if point.label == target.point)


def _name(target: Target, plan: Plan) -> str:
    name = f"{target.workload} {target.operation}"
    several = len({point.nodes for point in plan.points}) > 1
    return f"{name} on {count(_nodes(target, plan), 'node')}" if several else name


def _asked(target: Target) -> str:
    return f"{target.at_least:,.12g} {target.unit.name}"


def _sentence(judged: Sequence[Standing]) -> str:
    counts, total = Counter[str](each.verdict for each in judged), len(judged)
    words = {
        "fail": ("fails", "fail"),
        "undecided": ("is undecided", "are undecided"),
        "pass": ("passes", "pass"),
    }
    if len(counts) == 1:
        subject = {1: "The target", 2: "Both targets"}.get(total, f"All {total} targets")
        return f"{subject} {words[judged[0].verdict][total > 1]}"
    parts = [f"{n} {verbs[n > 1]}" for name, verbs in words.items() if (n := counts[name])]
    return f"Of {total} targets, {listed(parts)}"


def _table(judged: Sequence[Standing], plan: Plan) -> Table:
    rows: list[list[str | Badge]] = []
    for each in judged:
        target, unit = each.target, each.target.unit.name
        rows.append(
            [
                target.workload,
                target.operation,
                f"{_nodes(target, plan):,}",
                _asked(target),
                *rate_entries(each.estimate, each.rates.best, unit, beside=target.at_least),
                str(len(each.rates.values)),
                Badge(each.verdict + " *" * any(each.rates.flattered), each.verdict),
            ]
        )
    caption = (
        "A target passes if the whole interval of the median is above it, and fails if that is "
        "wholly below. The chance that any verdict here is wrong is at most 5%. The best run "
        "decides nothing."
    )
    if any(any(each.rates.flattered) for each in judged):
        caption += " * A cache may have helped some rounds, which count only against the target."
    return Table(
        headings=["Workload", "Operation", *_NUMERIC, "Verdict"],
        rows=rows,
        numeric=_NUMERIC,
        caption=caption,
    )


def _reasons(answer: Answer, findings: Findings) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for each in findings.targets:
        if reason := _reason(each, answer, findings):
            by_reason.setdefault(reason, []).append(_name(each.target, findings.results.plan))
    for reason, names in by_reason.items():
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
        yield f"Undecided: {listed(names)}. {reason}"


def _reason(standing: Standing, answer: Answer, findings: Findings) -> str:
    """Why a target is undecided, and what to do."""
    cell, rates, flags = standing.cell, standing.rates, findings.results.flags
    if standing.verdict != "undecided":
        return ""
    if not (cell and rates.values):
        codes = [code for code in cell.flags if flags[code].invalidates] if cell else []
        if codes:
            return (
                f"Every round is flagged {listed(codes)}, and none counts. {flags[codes[0]].advice}"
            )
        return "No round has measured it. `iorig status` says what is left to run."
    if standing.is_withheld or (
        all(rates.flattered) and min(rates.values) > standing.target.at_least
    ):
        codes = [code for code in FLATTERING if code in cell.flags]
        advice = answer.remedy(cell) or " ".join(flags[code].advice for code in codes)
        return (
            f"The figures are above the target, but are flagged {listed(codes)}: a cache may have "
            f"helped, so they cannot pass it. {advice}"
        )
    if len(rates.values) < (needed := fewest_rounds(len(findings.targets))):
        return (
            f"With {count(len(findings.targets), 'target')}, a verdict needs at least {needed} "
            f"rounds. Resume the run with --rounds {needed}."
        )
    return (
        "The interval includes the target. Resuming with a higher --rounds may decide it, "
        "unless the true rate is very near the target."
    )
