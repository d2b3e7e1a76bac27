"""What is known of the comparisons that have no verdict of slower, faster or equivalent."""

import math
from collections.abc import Iterator, Sequence

from iorig.analysis.sequences import first_interval_round
from iorig.analysis.verdicts import Verdict
from iorig.report.wording import arm_name, count, listed, number

_MOST_ARMS_NAMED = 3


def open_remarks(verdicts: Sequence[Verdict]) -> Iterator[str]:
    undecided = [each for each in verdicts if each.verdict == "inconclusive" and each.pairs]
    bounded = [each for each in undecided if each.low is not None]
    if bounded:
        where = "Here" if len(verdicts) == 1 else "Where the verdict is inconclusive,"
        yield f"{where} {listed(_clauses(bounded))}."
    if early := [each for each in undecided if each.low is None]:
        needed = first_interval_round(min(each.level for each in early))
        if max(each.pairs for each in early) < needed:
            among = f" among {count(len(verdicts), 'comparison')}" * (len(verdicts) > 1)
            yield f"An interval{among} takes up to {needed} rounds."


def _clauses(verdicts: Sequence[Verdict]) -> Iterator[str]:
    by_arms: dict[tuple[str, str], list[Verdict]] = {}
    for each in verdicts:
        names = arm_name(each.arm, each.caveats), arm_name(each.baseline, each.caveats)
        by_arms.setdefault(names, []).append(each)
    if len(by_arms) > _MOST_ARMS_NAMED:
        by_arms = {("every arm", "its baseline"): list(verdicts)}
    for (arm, baseline), own in by_arms.items():
        factor = max(max(each.high or 1, 1 / (each.low or 1)) for each in own)
        yield f"{arm} is within {_rounded_up(factor)} of {baseline}"


def _rounded_up(factor: float) -> str:
    if factor < 2:
        return f"{math.ceil(100 * (factor - 1))}%"
    return f"a factor of {number(math.ceil(10 * factor) / 10, digits=2)}"
