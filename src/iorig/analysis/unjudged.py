"""The arms that were asked for and gave no verdict, each with the cause."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from iorig.analysis.cells import Cell, contrasts
from iorig.model.plan import CONTROL_ARM, point_label
from iorig.model.rows import Results
from iorig.results.flags import FAILED, FLAGS, UNPAIRED

_NO_RESULT = ("no result", "The launches printed no time and no bandwidth.")
_NO_PAIR = ("no pair", "In no round do both its launch and the baseline's count.")


class Unjudged(Struct, frozen=True, kw_only=True):
    """One arm at one point. Its fields are keys of the JSON."""

    point: dict[str, str]
    """Empty for an arm that was left out of the whole run."""
    access: str | None
    """None if the arm printed nothing at all."""
    arm: str
    is_baseline: bool
    """Then the point's other arms have nothing to be judged against."""
    causes: dict[str, str]
    """Each flag that kept it out, or else a few words, with a sentence that explains it."""


def unjudged(results: Results, cells: Sequence[Cell]) -> list[Unjudged]:
    """Those of which no launch counts. A point that has yet to finish a round has none."""
    reasons = {(point_label(f.point), f.arm): f.reason for f in reversed(results.failures)}
    by_arm: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        by_arm.setdefault((point_label(cell.point), cell.arm), []).append(cell)
    begun = {point for point, _ in (*by_arm, *reasons)}
    found = list(_left_out(results))
    for point in (each for each in results.plan.points if each.label in begun):
        arms = dict.fromkeys(each.arm for each in point.configurations if each.arm != CONTROL_ARM)
        for arm in arms:
            own, failure = by_arm.get((point.label, arm), []), reasons.get((point.label, arm))
            flags = {cell.access: cell.flags for cell in own if not cell.counts}
            found += [
                Unjudged(
                    point=point.values,
                    access=access,
                    arm=arm,
                    is_baseline=arm == point.baseline and len(arms) > 1,
                    causes=_causes(codes, failure),
                )
                for access, codes in (flags.items() if own else [(None, ())])
            ]
    return found


def never_paired(cells: Sequence[Cell]) -> Iterator[Unjudged]:
    """Those that count only in rounds in which their baseline does not."""
    for each in contrasts(cells):
        arm = each.arm
        if arm.counts and each.baseline.counts and not each.log_ratios and arm.arm != CONTROL_ARM:
            yield Unjudged(
                point=arm.point,
                access=arm.access,
                arm=arm.arm,
                is_baseline=False,
                causes=dict([_NO_PAIR]),
            )


def _left_out(results: Results) -> Iterator[Unjudged]:
    baselines = {point.baseline for point in results.plan.points}
    for arm, reason in results.manifest.left_out.items():
        yield Unjudged(
            point={},
            access=None,
            arm=arm,
            is_baseline=arm in baselines,
            causes={"unavailable": reason},
        )


def _causes(flags: Sequence[str], failure: str | None) -> dict[str, str]:
    causes = {c: FLAGS[c].meaning for c in flags if FLAGS[c].excludes and c != UNPAIRED.code}
    if failure is not None:
        causes[FAILED.code] = failure
    return causes or dict([_NO_RESULT])
