"""Which points need another round. A rule names the cells of which too little is known yet."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from iorig.analysis.cells import Cell, Contrast, contrasts
from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.levels import gate_level, judge, judge_family, margin_bounds
from iorig.analysis.pooling import Part, main_parts, pooled
from iorig.analysis.sequences import (
    Bounds,
    ConfidenceSequence,
    median_estimate,
    sign_rank,
    t_reach,
)
from iorig.analysis.verdicts import planned_comparisons
from iorig.model.plan import CONTROL_ARM, Plan
from iorig.model.target import Target

ROUNDS_BEFORE_GIVING_UP = 10
"""Before this, an interval is too wide to say much of what stays open."""

# What the rounds to come are allowed to bring: each happens about one time in ten.
_CALMER = 0.85
_LUCK = 1.28


@dataclass(frozen=True)
class Rounds:
    """Those of one point."""

    tried: int
    most: int

    @property
    def left(self) -> int:
        return max(self.most - self.tried, 0)

    @property
    def too_soon_to_give_up(self) -> bool:
        return self.tried < min(ROUNDS_BEFORE_GIVING_UP, self.most)

    def may_decide(self, sequence: ConfidenceSequence, level: float, margin: Bounds) -> bool:
        """Whether the rounds left have a fair chance to bring a verdict."""
        if not (sequence.count and self.left):
            return False
        final = sequence.count + self.left
        return (
            self.too_soon_to_give_up
            or _t_may_decide(sequence, final, level, margin)
            or _signs_may_decide(sequence, final, level, margin)
        )

    def should_narrow(self, estimate: Estimate, count: int, aim: float) -> bool:
        """Whether the interval of `count` values reaches beyond ± `aim`, and may yet not."""
        if estimate.low is None or estimate.high is None:
            return self.too_soon_to_give_up
        reach = (estimate.high - estimate.low) / 2
        now, final = (t_reach(n, FALSE_ALARM_RATE / 2) for n in (count, count + self.left))
        may_reach = self.left > 0 and _CALMER * reach * final / now <= aim
        return reach > aim and (self.too_soon_to_give_up or may_reach)


@dataclass(frozen=True, kw_only=True)
class Look:
    """What is known of a run between two rounds."""

    plan: Plan
    cells: Sequence[Cell]
    """Without the control's, which never keeps a point running."""
    margin_percent: float
    rounds: Mapping[str, Rounds]
    """By the point's label."""
    targets: Sequence[Target] = ()

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return contrasts(self.cells)

    def rounds_of(self, *cells: Cell) -> Rounds:
        """Of the one that has had the fewest."""
        return min((self.rounds[cell.key[0]] for cell in cells), key=lambda each: each.tried)


Rule = Callable[[Look], Iterable[Cell]]


def counts_for_stopping(cell: Cell) -> bool:
    return cell.arm != CONTROL_ARM or cell.baseline == CONTROL_ARM


def open_comparisons(look: Look) -> Iterator[Cell]:
    """Judged just as the report will judge them, so that the two cannot disagree."""
    return open_contrasts(look, look.contrasts, planned_comparisons(look.plan, look.cells))


def open_contrasts(look: Look, family: Sequence[Contrast], planned: int = 0) -> Iterator[Cell]:
    sequences = [ConfidenceSequence(each.log_ratios.values()) for each in family]
    rounds = [look.rounds_of(each.arm) for each in family]
    wanted = worth_a_round(sequences, rounds, look.margin_percent, planned)
    return (each.arm for each, is_wanted in zip(family, wanted, strict=True) if is_wanted)


def worth_a_round(
    family: Sequence[ConfidenceSequence],
    rounds: Sequence[Rounds],
    margin_percent: float,
    planned: int = 0,
) -> list[bool]:
    """For each comparison: it has no verdict, and may yet get one."""
    undecided = [
        each.verdict == "inconclusive" for each in judge_family(family, margin_percent, planned)
    ]
    level = gate_level(max(planned, len(family))) * (undecided.count(False) + 1)
    margin = margin_bounds(margin_percent)
    return [
        is_open and own.may_decide(sequence, level, margin)
        for sequence, own, is_open in zip(family, rounds, undecided, strict=True)
    ]


def lone_medians(look: Look) -> Iterator[Cell]:
    """Where nothing is compared, the figure itself is the answer."""
    compared = {each.arm.key[:2] for each in look.contrasts}
    return rough_medians(look, [cell for cell in look.cells if cell.key[:2] not in compared])


def rough_medians(look: Look, cells: Iterable[Cell]) -> Iterator[Cell]:
    """Those whose median is not yet known to within the margin."""
    for cell in cells:
        if figures := cell.figures:
            estimate = median_estimate(figures)
            aim = estimate.value * look.margin_percent / 100
            if look.rounds_of(cell).should_narrow(estimate, len(figures), aim):
                yield cell


def open_pools(look: Look, family: Sequence[Sequence[Part]]) -> Iterator[Cell]:
    """For a family of pooled log-ratios, each of which is to get a verdict."""
    margin = margin_bounds(look.margin_percent)

    def is_open(level: float, parts: Sequence[Part], rounds: Rounds) -> bool:
        sequence = pooled(parts)
        undecided = judge(sequence.bounds(level), margin) == "inconclusive"
        return undecided and rounds.may_decide(sequence, level, margin)

    rulings = judge_family(list(map(pooled, family)), look.margin_percent)
    for parts, ruling in zip(family, rulings, strict=True):
        if ruling.verdict == "inconclusive":
            yield from open_pool(look, parts, partial(is_open, ruling.level))


def open_pool(
    look: Look, parts: Sequence[Part], is_open: Callable[[Sequence[Part], Rounds], bool]
) -> Iterator[Cell]:
    """The cells that a pooled figure waits for, while it `is_open`.

    Node counts run in different jobs. So that those do not take turns round by round, each goes on
    until its own parts would do, and after that only catches up with the others.
    """
    main = [each.cell for each in main_parts(parts)]
    if not (main and is_open(parts, look.rounds_of(*main))):
        return
    longest = max(look.rounds_of(cell).tried for cell in main)
    for nodes in {cell.configuration.nodes for cell in main}:
        cells = [cell for cell in main if cell.configuration.nodes == nodes]
        own = [each for each in parts if each.cell.configuration.nodes == nodes]
        goes_on = is_open(own, look.rounds_of(*cells))
        yield from (cell for cell in cells if goes_on or look.rounds_of(cell).tried < longest)


def _t_may_decide(sequence: ConfidenceSequence, final: int, level: float, margin: Bounds) -> bool:
    reach = _CALMER * sequence.deviation * sequence.reach(final, level)
    shift = _LUCK * sequence.deviation * math.sqrt(1 / sequence.count - 1 / final)
    size = abs(sequence.mean)
    return size + shift > reach or max(size - shift, 0) + reach < margin[1]


def _signs_may_decide(
    sequence: ConfidenceSequence, final: int, level: float, margin: Bounds
) -> bool:
    """Should every round to come fall on the right side."""
    values = sequence.ordered
    against_a_difference = min(sum(x <= 0 for x in values), sum(x >= 0 for x in values))
    outside = max(sum(x < margin[0] for x in values), sum(x > margin[1] for x in values))
    return min(against_a_difference, outside) < sign_rank(final, level / 2)
