"""Says which arms gave no verdict and why, wherever the other arms are shown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from iorig.analysis.unjudged import Unjudged
from iorig.model.plan import point_label
from iorig.model.program import WHOLE_RUN
from iorig.report.blocks import Answer, Block, Figure, Section, Table
from iorig.report.points import Values, naming_parameters, point_name
from iorig.report.wording import count, gerund, listed, short_arm_name
from iorig.results.flags import FAILED

_MOST_ARMS_NAMED = 4
_MOST_POINTS_NAMED = 3


def no_verdict_note(
    unjudged: Sequence[Unjudged], points: Sequence[Values], caveats: Sequence[str]
) -> str:
    """As in "no verdict for romio-4 (ineffective-hint)". Empty if every arm has one."""
    arms_by_cause: dict[str, list[str]] = {}
    by_arm = list(_by_arm(unjudged).values())
    for own in by_arm[:_MOST_ARMS_NAMED]:
        details = [listed(_causes(own)), _extent(own, len(points))]
        arms_by_cause.setdefault(", ".join(filter(None, details)), []).append(_arm(own, caveats))
    parts = [f"{listed(arms)} ({cause})" for cause, arms in arms_by_cause.items()]
    if rest := by_arm[_MOST_ARMS_NAMED:]:
        causes = _causes(each for own in rest for each in own)
        parts.append(f"{count(len(rest), 'more arm')} ({listed(causes)})")
    if not parts:
        return ""
    lost_baseline = any(each.is_baseline for each in unjudged)
    return f"no verdict for {listed(parts)}" + ", nor against that baseline" * lost_baseline


def noted_answer(answer: Answer, note: str) -> Answer:
    """`note` is a sentence without its full stop, or empty."""
    if not note:
        return answer
    return replace(
        answer,
        sentence=f"{answer.sentence}. {note}",
        sections=[noted(each, note) for each in answer.sections],
        details=[noted(each, note) for each in answer.details],
    )


def noted(section: Section, note: str) -> Section:
    """In every caption, since a figure or a table may be copied by itself."""

    def captioned(block: Block) -> Block:
        if note and isinstance(block, Figure | Table):
            return replace(block, caption=f"{block.caption} {note}.".lstrip())
        return block

    return replace(section, blocks=list(map(captioned, section.blocks)))


def no_verdict_table(
    unjudged: Sequence[Unjudged],
    points: Sequence[Values],
    caveats: Sequence[str],
    caption: str = "",
) -> Iterator[Table]:
    names = naming_parameters(points)
    rows = [
        [_arm(own, caveats), _places(hit, names), cause, meaning]
        for own in _by_arm(unjudged).values()
        for cause, meaning in _causes(own).items()
        if (hit := [each for each in own if cause in each.causes])
    ]
    if rows:
        headings = ["Arm", "Where", "Cause", "Why"]
        yield Table(caption=caption, headings=headings, rows=rows, prose=True)


def explanations(unjudged: Sequence[Unjudged]) -> Iterator[str]:
    """A sentence for each explanation. Failures have a line of their own."""
    for cause, meaning in dict.fromkeys(pair for each in unjudged for pair in each.causes.items()):
        if cause != FAILED.code:
            yield f"No verdict ({cause}): {meaning}"


def _by_arm(unjudged: Iterable[Unjudged]) -> dict[str, list[Unjudged]]:
    by_arm: dict[str, list[Unjudged]] = {}
    for each in sorted(unjudged, key=lambda each: not each.is_baseline):
        by_arm.setdefault(each.arm, []).append(each)
    return by_arm


def _arm(own: Sequence[Unjudged], caveats: Sequence[str]) -> str:
    return "the baseline " * own[0].is_baseline + short_arm_name(own[0].arm, caveats)


def _causes(unjudged: Iterable[Unjudged]) -> dict[str, str]:
    return {cause: meaning for each in unjudged for cause, meaning in each.causes.items()}


def _only_access(own: Sequence[Unjudged]) -> str:
    access, *others = {each.access for each in own}
    return gerund(access) if access and access != WHOLE_RUN and not others else ""


def _extent(own: Sequence[Unjudged], points: int) -> str:
    hit = len({point_label(each.point) for each in own})
    where = f"at {hit:,} of {count(points, 'point')}" * (
        hit < points and all(each.point for each in own)
    )
    return " ".join(filter(None, [_only_access(own), where]))


def _places(own: Sequence[Unjudged], names: Sequence[str]) -> str:
    places = list(dict.fromkeys(point_name(each.point, names) or "everywhere" for each in own))
    if more := places[_MOST_POINTS_NAMED:]:
        places[_MOST_POINTS_NAMED:] = [count(len(more), "more point")]
    return ": ".join(filter(None, [_only_access(own), "; ".join(places)]))
