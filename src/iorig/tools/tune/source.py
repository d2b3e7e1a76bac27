"""A tuning's source of rounds. It reads the race from the launches, on a compute node too."""

import dataclasses
from itertools import count
from typing import cast

from msgspec.structs import replace

from iorig.analysis.race import Race, Result, Rules, Step
from iorig.model.launch import Launch
from iorig.model.metric import Metric
from iorig.model.plan import CONTROL_ARM, Plan
from iorig.model.program import program_of
from iorig.model.rundir import Round, RunDirectory
from iorig.model.tuning import DEFAULTS, Candidate, Stage
from iorig.results.load import LaunchReader
from iorig.results.measuring import Measurer
from iorig.running.rounds import History
from iorig.tools.tune.costs import adds_up, log_total, operation_costs
from iorig.tools.tune.in_force import idle_settings

Costs = dict[tuple[int, str], float]
"""By point and operation."""


class TuningRounds:
    def __init__(self, run: RunDirectory, measurer: Measurer) -> None:
        settings, plan = run.manifest().settings, run.plan()
        assert settings.tuning is not None
        self._measurer = measurer
        self._reader = LaunchReader(run, measurer)
        self._defaults = [point.configurations[0] for point in plan.points]
        self.candidates = _runnable(settings.tuning.candidates, plan)
        self.rules = Rules(
            seed=settings.seed,
            margin_percent=settings.margin_percent,
            budget_s=settings.budget_s,
            confirm_rounds=settings.tuning.confirm_rounds,
            most_confirm_rounds=settings.tuning.most_confirm_rounds,
            control=settings.control,
        )
        self.metrics: list[Metric] = [
            measurer.choose(program_of(each, measurer.programs).metrics(each), each.metric)
            for each in self._defaults
        ]
        self.adds_up = adds_up(self.metrics, self._defaults)
        self.faults: dict[str, str] = {}
        """Why an arm had no cost in some round."""
        self.operations: list[tuple[int, str]] = []
        """Those of the defaults, by point. A candidate must do the same."""
        self._results: dict[tuple[int, ...], Result] = {}

    def next_rounds(self, history: History) -> list[Round]:
        """One round of each point, since the next depends on it."""
        race = self.race(history)
        rounds = _at_every_point(history, len(race.results) + 1)
        if not (step := _begun(rounds) or race.next_step):
            return []
        return [
            _with_step(each, step, race.limit_s(step)) for each in rounds if not is_settled(each)
        ]

    def race(self, history: History) -> Race:
        results = []
        for number in count(1):
            rounds = _at_every_point(history, number)
            if not all(map(is_settled, rounds)):
                break
            key = (number, *(len(each.attempts) for each in rounds))
            if key not in self._results:
                self._results[key] = self._result(rounds)
            results.append(self._results[key])
        return Race(self.candidates, self._rules_after(history), results)

    def _rules_after(self, history: History) -> Rules:
        """Attempts that were interrupted or repeated have used the budget too."""
        if self.rules.budget_s is None:
            return self.rules
        lost = sum(
            _spent_s(launch)
            for each in history.rounds()
            for attempt in each.attempts
            if attempt is not each.current
            for launch in attempt.launches
        )
        return dataclasses.replace(self.rules, budget_s=self.rules.budget_s - lost)

    def _result(self, rounds: list[Round]) -> Result:
        step = _begun(rounds)
        assert step is not None
        costs, seconds, idle = {}, {}, {}
        for arm in sorted(step.arms, key=lambda arm: arm != DEFAULTS):
            own = [
                (each, launch)
                for each in rounds
                for launch in _launches(each)
                if launch.configuration.arm == arm
            ]
            seconds[arm] = sum(_spent_s(launch) for _, launch in own)
            if failed := [o for _, each in own if (o := each.outcome) and o.state == "failed"]:
                self.faults[arm] = failed[0].reason
                continue
            settings = self.candidates.get(arm, Candidate()).settings
            # A setting is idle if it is so at every point.
            idle[arm] = frozenset.intersection(
                *(idle_settings(settings, self._reader.output(launch)) for _, launch in own)
            )
            if measured := self._costs(arm, own):
                costs[arm] = log_total(measured, added=self.adds_up)
        return Result(step.stage, step.arms, costs, seconds, idle)

    def _costs(self, arm: str, launches: list[tuple[Round, Launch]]) -> Costs:
        costs: Costs = {}
        for each, launch in launches:
            measurements = list(self._reader.measurements(each, launch, paired=True))
            flags = (self._measurer.flags[code] for m in measurements for code in m.flags)
            if flag := next((flag for flag in flags if flag.invalidates), None):
                self.faults[arm] = f"flagged {flag.code}. {flag.meaning}"
                return {}
            defaults = self._defaults[each.point_index]
            own = operation_costs(measurements, launch.configuration, defaults)
            costs |= {(each.point_index, name): cost for name, cost in own.items()}
        if arm == DEFAULTS and not self.operations:
            self.operations = list(costs)
        if not costs or not costs.keys() >= set(self.operations):
            self.faults[arm] = "it gave no figure above zero for one of the recipe's operations"
            return {}
        return {place: costs[place] for place in self.operations}


def is_settled(round_: Round) -> bool:
    """A candidate may fail. If the defaults do, or every arm, the round has to be run again."""
    launches = _launches(round_)
    failed = [each for each in launches if each.outcome and each.outcome.state == "failed"]
    return len(failed) < len(launches) and not any(
        each.damaged or each.configuration.arm in (DEFAULTS, CONTROL_ARM) for each in failed
    )


def _spent_s(launch: Launch) -> float:
    return launch.outcome.spent_s if launch.outcome else 0


def _launches(round_: Round) -> list[Launch]:
    return round_.current.launches if round_.current else []


def _at_every_point(history: History, number: int) -> list[Round]:
    return [history.round(index, number) for index in range(len(history.points))]


def _begun(rounds: list[Round]) -> Step | None:
    """What one point has launched, the others must launch too."""
    for launches in map(_launches, filter(is_settled, rounds)):
        if outcome := launches[0].outcome:
            return Step(cast(Stage, outcome.stage), [each.configuration.arm for each in launches])
    return None


def _with_step(round_: Round, step: Step, limit_s: float | None) -> Round:
    places = enumerate(round_.point.configurations)
    arms = tuple(place for place, each in places if each.arm in step.arms)
    return dataclasses.replace(round_, arms=arms, stage=step.stage, limit_s=limit_s)


def _runnable(candidates: dict[str, Candidate], plan: Plan) -> dict[str, Candidate]:
    """Less the arms that the stack cannot run, which have left the plan."""
    arms = set.intersection(*({each.arm for each in point.configurations} for point in plan.points))
    return {
        arm: replace(each, without={n: other for n, other in each.without.items() if other in arms})
        for arm, each in candidates.items()
        if arm in arms
    }
