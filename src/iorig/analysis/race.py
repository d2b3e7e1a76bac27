"""Decides what a tuning launches next, from the rounds so far alone.

- The race tries every candidate, and gives further rounds to the better ones only.
- The check runs the leader beside itself less each setting, and keeps the settings that matter.
- The confirmation sets what is left against the defaults. Nothing else gives a verdict.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from iorig.analysis.estimates import FALSE_ALARM_RATE
from iorig.analysis.levels import Judgement, judge, margin_bounds
from iorig.analysis.sequences import FEWEST_ROUNDS, ConfidenceSequence
from iorig.analysis.standings import Standings
from iorig.model.manifest import DEFAULT_MAX_ROUNDS
from iorig.model.plan import CONTROL_ARM
from iorig.model.tuning import DEFAULTS, Candidate, Stage

MOST_FAILURES = 2

_MOST_IN_A_BATCH = 40
"""A round has to fit in a job, and is lost if it is interrupted."""
_KEPT_SHARE = 0.36
_FEWEST_KEPT = (4, 4, 3, 3, 2, 1)
"""After each candidate's first, second, ... launch."""
_CHECK_ROUNDS = range(3, 11)
_LEAST_EFFECT = 0.01
_LIKELY, _CLEAR = 2.5, 3.2
"""In standard deviations."""
_FEWEST_CONFIRM_ROUNDS = 6
"""Stopping at the very first interval would leave it wide, and flatter the gain."""
_FEWEST_LAUNCHES_ALLOWED = 120
_LAUNCHES_PER_CANDIDATE = 10 / 3
_HOPELESSLY_SLOWER = 3
_SHORTEST_LIMIT_S = 5


@dataclass(frozen=True)
class Step:
    """A round to launch, at every point."""

    stage: Stage
    arms: Sequence[str]


@dataclass(frozen=True)
class Result(Step):
    costs: Mapping[str, float]
    """Logarithms. An arm that failed, or did the wrong work, has none."""
    seconds: Mapping[str, float]
    idle: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For an arm, those of its settings that were seen not to be in force."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    seed: int = 0
    margin_percent: float = 5
    budget_s: float | None = None
    confirm_rounds: int | None = None
    most_confirm_rounds: int | None = None
    control: bool = False


class Race:
    def __init__(
        self, candidates: Mapping[str, Candidate], rules: Rules, results: Sequence[Result]
    ) -> None:
        self.candidates, self.rules, self.results = candidates, rules, results
        self.standings = Standings([each.costs for each in results if each.stage != "confirm"])
        self.idle: dict[str, frozenset[str]] = {}
        self._seconds: dict[str, list[float]] = {}
        for each in results:
            self.idle |= {arm: names for arm, names in each.idle.items() if names}
            for arm in each.arms:
                self._seconds.setdefault(arm, []).append(each.seconds[arm])
        self.failures = Counter(
            arm for each in results for arm in each.arms if arm not in each.costs
        )

    @property
    def next_step(self) -> Step | None:
        """None once the tuning is over."""
        return self._state[0]

    @property
    def finalist(self) -> str | None:
        """The arm that is or was confirmed. None before that, and if every candidate failed."""
        return self._state[1]

    @cached_property
    def confirmation(self) -> ConfidenceSequence:
        """Of the finalist's cost over the defaults', in logarithms."""
        return ConfidenceSequence(self.confirmed(self._confirmed_arm or "").values())

    @property
    def verdict(self) -> Judgement:
        if not self.can_run(self._confirmed_arm or DEFAULTS):
            return "inconclusive"
        bounds = self.confirmation.bounds(FALSE_ALARM_RATE)
        return judge(bounds, margin_bounds(self.rules.margin_percent))

    @property
    def is_promising(self) -> bool:
        """A hopeful reading of the confirmation is a gain beyond the margin."""
        if not (sequence := self.confirmation).count:
            return False
        hope = sequence.centre - sequence.deviation / math.sqrt(sequence.count)
        return hope < margin_bounds(self.rules.margin_percent)[0]

    @property
    def out_of_budget(self) -> bool:
        """It ended with a confirmation that more time would have continued."""
        return bool(self.finalist) and not self.next_step and not self._is_confirmed()

    @cached_property
    def entrants(self) -> list[str]:
        """In the order in which they are first tried, less the settings that are not in force."""
        raced = [arm for arm, each in self.candidates.items() if each.raced]
        random.Random(self.rules.seed).shuffle(raced)
        return self._running(raced)

    def limit_s(self, step: Step) -> float | None:
        """After this a candidate's launch is ended, or one bad setting could use up the budget."""
        if self.rules.budget_s is None or step.stage == "confirm":
            return None
        share = self._left_s / max(len(step.arms), _FEWEST_CONFIRM_ROUNDS)
        known = self.standings.scores.keys() & {DEFAULTS, *step.arms}
        usual = max((fmean(self._seconds[arm]) for arm in known), default=0)
        return max(share, _HOPELESSLY_SLOWER * usual, _SHORTEST_LIMIT_S)

    def rounds_of(self, stage: Stage) -> list[Result]:
        return [each for each in self.results if each.stage == stage]

    def confirmed(self, arm: str) -> dict[int, float]:
        """Log-ratios over the defaults, by the number of the round of confirmation."""
        return {
            number: each.costs[arm] - each.costs[DEFAULTS]
            for number, each in enumerate(self.rounds_of("confirm"), start=1)
            if arm in each.costs and DEFAULTS in each.costs
        }

    def leader_of(self, check: Result) -> str:
        return max(check.arms, key=lambda arm: len(self.candidates[arm].settings))

    def losses(self, leader: str, simpler: str) -> list[float]:
        """Log-ratios of an arm that lacks some of the leader's settings, in the check."""
        return [
            each.costs[simpler] - each.costs[leader]
            for each in self.rounds_of("check")
            if self.leader_of(each) == leader and {leader, simpler} <= each.costs.keys()
        ]

    def is_worse(self, leader: str, simpler: str, deviations: float = _LIKELY) -> bool:
        if len(losses := self.losses(leader, simpler)) < 2:
            return False
        reach = self.standings.reach(deviations, len(losses))
        return ConfidenceSequence(losses).centre > max(reach, _LEAST_EFFECT)

    @cached_property
    def _state(self) -> tuple[Step | None, str | None]:
        """A stage that a later one has followed is over, even if the budget has since grown."""
        if self.results and DEFAULTS not in self.standings.scores and not self._confirmed_arm:
            return None, None
        if finalist := self._confirmed_arm:
            return self._confirm(finalist), finalist
        if checks := self.rounds_of("check"):
            leaders = self._running([self.leader_of(checks[-1]), *self._ranked(self.entrants)])
        else:
            arms = self._untried() or self._survivors()
            if arms and self._fits(arms, reserve=self._for_the_end()):
                return Step("race", arms), None
            leaders = self._ranked(self._last_field()) or self._ranked(self.entrants)
            leaders = leaders or [arm for arm in self.entrants if arm not in self._seconds]
        if not leaders:
            return None, None
        # Rounds too few for an interval would only tie a later, larger budget to this leader.
        rounds = min(self.rules.confirm_rounds or FEWEST_ROUNDS, FEWEST_ROUNDS)
        if not self._fits(self._confirming(leaders[0]) * rounds, counted=False):
            return None, leaders[0]
        step, finalist = self._check(leaders[0])
        return (step, None) if step else (self._confirm(finalist), finalist)

    @cached_property
    def _confirmed_arm(self) -> str | None:
        arms = (arm for each in self.rounds_of("confirm") for arm in each.arms)
        return next((arm for arm in arms if arm not in (DEFAULTS, CONTROL_ARM)), None)

    def _untried(self) -> list[str]:
        """The defaults run with each batch, which shows a machine that has changed or broken."""
        untried = [arm for arm in self.entrants if not self.standings.launches(arm)]
        # A second chance may be dear, and must not stand in the way of a first one.
        untried.sort(key=self.failures.__getitem__)
        del untried[_MOST_IN_A_BATCH:]
        if self.rules.budget_s is not None:
            # What a launch takes is learnt as it goes, and a candidate may be far slower.
            untried = untried[: max(2, len(self._seconds))]
            reserve = self._for_the_end()
            while untried and not self._fits([DEFAULTS, *untried], reserve=reserve):
                untried.pop()
        return [DEFAULTS, *untried] if untried else []

    def _last_field(self) -> list[str]:
        races = self.rounds_of("race")
        return self._running(races[-1].arms) if races and DEFAULTS not in races[-1].arms else []

    def _survivors(self) -> list[str]:
        """Those that deserve another launch. Empty once one is left."""
        ranked = self._ranked(self._last_field() or self.entrants)
        launches = 1 + sum(DEFAULTS not in each.arms for each in self.rounds_of("race"))
        if not ranked or launches >= len(_FEWEST_KEPT):
            return []
        kept = ranked[: max(math.ceil(len(ranked) * _KEPT_SHARE), _FEWEST_KEPT[launches - 1])]
        scores = self.standings.scores
        limit = scores[kept[0]] + self.standings.reach(_CLEAR, launches)
        kept = [arm for arm in kept if scores[arm] <= limit]
        reserve = self._for_the_end()
        while len(kept) > 1 and not self._fits(kept, reserve=reserve):
            kept.pop()
        return kept if len(kept) > 1 else []

    def _check(self, leader: str) -> tuple[Step | None, str]:
        """A simpler arm takes the lead unless it is shown to be worse."""
        while True:
            rivals = [arm for arm in self._simpler(leader) if self.can_run(arm)]
            unsettled = [arm for arm in rivals if not self._is_settled(leader, arm)]
            arms = [leader, *unsettled]
            if unsettled and self._fits(arms, reserve=self._for_confirming(leader)):
                return Step("check", arms), leader
            order = {
                arm: (len(self.candidates[arm].settings), self._seeming_loss(leader, arm))
                for arm in rivals
                if not self.is_worse(leader, arm)
            }
            if not order:
                return None, leader
            leader = min(order, key=order.__getitem__)

    def _seeming_loss(self, leader: str, simpler: str) -> float:
        """With no time for a check, by how the race's candidates with those settings did."""
        if losses := self.losses(leader, simpler):
            return fmean(losses)
        scores, settings = self.standings.scores, self.candidates[simpler].settings.items()
        alike = [scores[arm] for arm in scores if settings <= self.candidates[arm].settings.items()]
        return fmean(alike or [0]) - scores.get(leader, 0)

    def _simpler(self, leader: str) -> list[str]:
        """The leader less each setting in doubt, and less all of those at once.

        Two settings may each make up for the other, so all at once needs a test of its own.
        """
        needed = {
            name
            for arm in dict.fromkeys(map(self.leader_of, self.rounds_of("check")))
            for name, simpler in self.candidates[arm].without.items()
            if self.is_worse(arm, simpler, _CLEAR if arm == leader else _LIKELY)
        }
        without = self.candidates[leader].without
        doubted = without.keys() - needed
        arms = [simpler for name, simpler in without.items() if name in doubted]
        arms.append(self._less(leader, doubted))
        return [arm for arm in dict.fromkeys(arms) if arm not in (DEFAULTS, leader)]

    def _is_settled(self, leader: str, simpler: str) -> bool:
        losses = self.losses(leader, simpler)
        if self.is_worse(leader, simpler, _CLEAR) or len(losses) >= _CHECK_ROUNDS[-1]:
            return True
        if len(losses) < _CHECK_ROUNDS[0]:
            return False
        hope = fmean(losses) + self.standings.reach(0.5, len(losses))
        return hope < max(self.standings.reach(1, _CHECK_ROUNDS[-1]), _LEAST_EFFECT)

    def _confirm(self, finalist: str) -> Step | None:
        arms = self._confirming(finalist)
        # The number of launches gives way to a user who names the rounds.
        counted = not (self.rules.confirm_rounds or self.rules.most_confirm_rounds)
        if self._is_confirmed() or not self._fits(arms, counted=counted):
            return None
        return Step("confirm", arms)

    def _is_confirmed(self) -> bool:
        sequence, rules = self.confirmation, self.rules
        if self._confirmed_arm and not self.can_run(self._confirmed_arm):
            return True
        if rules.confirm_rounds:
            return sequence.count >= rules.confirm_rounds
        if len(self.rounds_of("confirm")) >= (rules.most_confirm_rounds or DEFAULT_MAX_ROUNDS):
            return True
        if sequence.count < _FEWEST_CONFIRM_ROUNDS:
            return False
        if not rules.most_confirm_rounds and self._launches_left < 2:
            return True
        return self.verdict != "inconclusive" or not self.is_promising

    def _confirming(self, finalist: str) -> list[str]:
        return [DEFAULTS, finalist, *[CONTROL_ARM] * self.rules.control]

    def _for_confirming(self, finalist: str) -> list[str]:
        return self._confirming(finalist) * (self.rules.confirm_rounds or _FEWEST_CONFIRM_ROUNDS)

    def _for_the_end(self) -> list[str]:
        """The launches that the race must leave for the check and the confirmation."""
        leader = (self._ranked(self.entrants) or self.entrants or [DEFAULTS])[0]
        settings = len(self.candidates[leader].settings)
        checks = (settings + 1) * _CHECK_ROUNDS[0] if settings > 1 else 0
        return [leader] * checks + self._for_confirming(leader)

    @cached_property
    def _launches_left(self) -> float:
        """Of a third of what ten rounds of every candidate would take."""
        raced = sum(each.raced for each in self.candidates.values())
        allowed = max(_FEWEST_LAUNCHES_ALLOWED, raced * _LAUNCHES_PER_CANDIDATE)
        allowed += 2 * (self.rules.confirm_rounds or 0)
        return allowed - sum(arm != CONTROL_ARM for each in self.results for arm in each.arms)

    def _fits(
        self, arms: Sequence[str], *, reserve: Sequence[str] = (), counted: bool = True
    ) -> bool:
        launches = [*arms, *reserve]
        if counted and sum(arm != CONTROL_ARM for arm in launches) > self._launches_left:
            return False
        if self.rules.budget_s is None or not self.results:
            return True
        spent = [seconds for each in self._seconds.values() for seconds in each]
        usual = max(fmean(spent), fmean(self._seconds.get(DEFAULTS, spent)))
        needed = sum(fmean(self._seconds.get(arm, [usual])) for arm in launches)
        return needed <= self._left_s

    @cached_property
    def _left_s(self) -> float:
        return (self.rules.budget_s or 0) - sum(map(sum, self._seconds.values()))

    def can_run(self, arm: str) -> bool:
        return arm not in self.idle and self.failures[arm] < MOST_FAILURES

    def _running(self, arms: Iterable[str]) -> list[str]:
        in_force = dict.fromkeys(map(self._in_force, arms))
        return [arm for arm in in_force if arm != DEFAULTS and self.can_run(arm)]

    def _in_force(self, arm: str) -> str:
        """What is left of an arm without its idle settings."""
        rest = self._less(arm, self.idle.get(arm, frozenset()))
        return arm if rest == arm else self._in_force(rest)

    def _less(self, arm: str, names: Iterable[str]) -> str:
        """A setting that another needs can go once that other has gone."""
        names = set(names)
        while droppable := sorted(names & self.candidates[arm].without.keys()):
            arm = self.candidates[arm].without[droppable[0]]
        return arm

    def _ranked(self, arms: Iterable[str]) -> list[str]:
        scores = self.standings.scores
        return sorted((arm for arm in arms if arm in scores), key=scores.__getitem__)
