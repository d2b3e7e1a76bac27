"""Whether a job has time for another round, judging by the rounds that were measured. Pure."""

from collections.abc import Iterable

from iorig.model.plan import Point
from iorig.model.rundir import Round

_SLOWER_THAN_EVER = 1.25
_CLEAN_UP_S = 2


class Pace:
    def __init__(self, earlier: Iterable[Round]) -> None:
        self._longest: dict[int, tuple[Point, float]] = {}
        for round_ in earlier:
            if round_.finished and round_.current:
                outcomes = [each.outcome for each in round_.current.launches if each.outcome]
                if not any(each.suspended for each in outcomes):
                    self.record(round_, sum(each.seconds or 0 for each in outcomes))

    def record(self, round_: Round, seconds: float) -> None:
        longest = max(seconds, self.measured(round_) or 0)
        self._longest[round_.point_index] = (round_.point, longest)

    def measured(self, round_: Round) -> float | None:
        """The longest round so far at this round's point."""
        known = self._longest.get(round_.point_index)
        return known[1] if known else None

    def expected(self, round_: Round) -> float:
        """For a point not yet run: the slowest other, scaled up if this one moves more bytes."""
        if (measured := self.measured(round_)) is not None:
            return measured
        work = _bytes(round_.point)
        return max(
            (
                seconds * max(1, work / _bytes(point) if _bytes(point) else 1)
                for point, seconds in self._longest.values()
                if point.nodes == round_.point.nodes
            ),
            default=0,
        )

    def fits(self, round_: Round, seconds_left: float, *, fresh_job: bool) -> bool:
        """A fresh job takes any real chance, since a follow-up job would have no more time."""
        if fresh_job:
            return (self.measured(round_) or 0) < seconds_left
        return self.expected(round_) * _SLOWER_THAN_EVER + _CLEAN_UP_S <= seconds_left


def _bytes(point: Point) -> int:
    return sum((each.bytes_per_pass or 0) * each.repetitions for each in point.configurations)
