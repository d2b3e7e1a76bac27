"""What a tuning has come to, for its page, its script and its JSON."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.race import Race
from iorig.model.rundir import RunDirectory
from iorig.model.tuning import DEFAULTS, Candidate, Tuning
from iorig.running.rounds import History
from iorig.tools.measuring import measurer_for
from iorig.tools.tune.source import TuningRounds


@dataclass(frozen=True)
class Tuned:
    tuning: Tuning
    findings: Findings
    source: TuningRounds
    race: Race
    finished: bool

    @classmethod
    def of(cls, run: RunDirectory, findings: Findings) -> "Tuned":
        tuning = findings.results.manifest.settings.tuning
        assert tuning is not None
        source, history = TuningRounds(run, measurer_for()), History(run)
        finished = not source.next_rounds(history)
        race = source.race(history)
        # Another margin may change the verdict, but not which rounds there were.
        rules = replace(race.rules, margin_percent=findings.margin_percent)
        race = Race(race.candidates, rules, race.results)
        return cls(tuning, findings, source, race, finished)

    @cached_property
    def ratio(self) -> Estimate | None:
        """The finalist's cost over the defaults', in the rounds of confirmation."""
        sequence = self.race.confirmation
        return sequence.estimate(FALSE_ALARM_RATE).exp() if sequence.count else None

    @property
    def winner(self) -> Candidate | None:
        """Only one whose gain is shown."""
        finalist = self.race.finalist
        is_shown = self.finished and self.race.verdict == "faster"
        return self.race.candidates[finalist] if finalist and is_shown else None

    @property
    def launches(self) -> int:
        status = self.findings.results.status
        return status.done + status.failed

    @cached_property
    def ranking(self) -> list[str]:
        """The candidates that the race measured, the best first."""
        raced = {arm for each in self.race.rounds_of("race") for arm in each.costs}
        return sorted(raced - {DEFAULTS}, key=self.race.standings.scores.__getitem__)

    @property
    def leader(self) -> str | None:
        """The race's, with any settings that the check has since taken out."""
        checks = self.race.rounds_of("check")
        return self.race.leader_of(checks[0]) if checks else self.race.finalist

    def seeming_ratio(self, arm: str) -> float:
        """By the race and the check. It flatters the leaders."""
        scores = self.race.standings.scores
        return math.exp(scores[arm] - scores.get(DEFAULTS, scores[arm]))

    @cached_property
    def dropped(self) -> dict[str, str]:
        """The candidates that were not beaten but fell out, each with the reason."""
        race, left_out = self.race, self.findings.results.manifest.left_out
        raced = (arm for arm, each in self.tuning.candidates.items() if each.raced)
        reasons = self.tuning.refused | {arm: left_out[arm] for arm in raced if arm in left_out}
        reasons |= {
            arm: reason
            for arm, reason in self.source.faults.items()
            if arm in race.candidates and arm != DEFAULTS
            if not race.can_run(arm) or (self.finished and arm not in race.standings.scores)
        }
        return reasons | {
            arm: f"{', '.join(sorted(names))} was not in force here, and was taken out"
            for arm, names in race.idle.items()
        }

    @property
    def untried(self) -> list[str]:
        launched = {arm for each in self.race.results for arm in each.arms}
        return [arm for arm in self.race.entrants if arm not in launched]
