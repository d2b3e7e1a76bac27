"""The arms that were asked for and gave no verdict, each with the cause."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from iorig.analysis.cells import Cell, contrasts
from iorig.model.measurement import Results
from iorig.model.plan import CONTROL_ARM, point_label
from iorig.results.flags import FAILED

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
            lost: list[Cell | None] = [cell for cell in own if not cell.counts] if own else [None]
            found += [
                Unjudged(
                    point=point.values,
                    access=cell.access if cell else None,
                    arm=arm,
                    is_baseline=arm == point.baseline and len(arms) > 1,
                    causes=_causes(cell, failure, results),
                )
                for cell in lost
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


def _causes(cell: Cell | None, failure: str | None, results: Results) -> dict[str, str]:
    flags = [results.flags[code] for code in cell.flags] if cell else []
    causes = {flag.code: flag.meaning for flag in flags if flag.invalidates}
    if failure is not None:
        causes[FAILED.code] = failure
    missing = f"{cell.metric.label} above zero" if cell else "measurement"
    return causes or {"no result": f"The launches printed no {missing}."}
