"""`--budget`: the rounds that a run has time for, shared evenly between its points."""

from collections import defaultdict
from statistics import fmean

from iorig.model.plan import Point
from iorig.model.rundir import Round
from iorig.running.rounds import History, RoundSource, launches_in


def spent_s(round_: Round) -> float:
    """Attempts that failed or were interrupted have used the budget too."""
    return sum(
        launch.outcome.spent_s
        for attempt in round_.attempts
        for launch in attempt.launches
        if launch.outcome
    )


class WithinBudget:
    """Every point gets its first round before any gets its second, whichever job it is in."""

    def __init__(self, source: RoundSource, budget_s: float) -> None:
        self._source = source
        self._budget_s = budget_s

    def next_rounds(self, history: History) -> list[Round]:
        begun = [each for each in history.rounds() if each.attempts]
        left_s = self._budget_s - sum(map(spent_s, begun))
        costs = _LaunchCosts(begun)
        affordable, out_of_time = [], set()
        for each in sorted(self._source.next_rounds(history), key=lambda each: each.number):
            # One that failed stays on the list, or the run would pass for a whole one.
            if each.current:
                affordable.append(each)
            elif each.point_index not in out_of_time:
                seconds = costs.of(each) * launches_in([each])
                if seconds <= left_s:
                    affordable.append(each)
                    left_s -= seconds
                else:
                    out_of_time.add(each.point_index)
        return affordable


class _LaunchCosts:
    """The seconds that a launch takes at each point."""

    def __init__(self, begun: list[Round]) -> None:
        seen: dict[int, list[float]] = defaultdict(list)
        for each in begun:
            launches = each.current.launches if each.current else []
            seen[each.point_index] += [own.outcome.spent_s for own in launches if own.outcome]
        self._known = {index: fmean(own) for index, own in seen.items() if own}
        points = {each.point_index: each.point for each in begun}
        self._typical_s = fmean(self._known.values() or [0])
        self._typical_bytes = fmean([_bytes_per_node(points[i]) for i in self._known] or [0])

    def of(self, round_: Round) -> float:
        """For a point not yet run: as the others, or more if each node moves more."""
        if round_.point_index not in self._known:
            more = _bytes_per_node(round_.point) / self._typical_bytes if self._typical_bytes else 1
            self._known[round_.point_index] = self._typical_s * max(more, 1)
        return self._known[round_.point_index]


def _bytes_per_node(point: Point) -> float:
    each_arm = ((each.bytes_per_pass or 0) * each.repetitions for each in point.configurations)
    return fmean(each_arm) / point.nodes
