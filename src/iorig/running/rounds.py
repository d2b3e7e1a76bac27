"""Which rounds a run still has to do. Everything that needs to know asks its `RoundSource`."""

from collections.abc import Iterable
from typing import Protocol

from iorig.model.rundir import Round, RunDirectory


class History:
    """A run's rounds, read once and then kept up to date by the loop that runs them."""

    def __init__(self, run: RunDirectory, rounds: list[Round] | None = None) -> None:
        """`rounds` spares reading them again."""
        self.run = run
        self.points = run.plan().points
        self._rounds = {(each.point_index, each.number): each for each in rounds or run.rounds()}

    def round(self, point_index: int, number: int) -> Round:
        """With its attempts so far, if it has any."""
        known = self._rounds.get((point_index, number))
        return known or Round(point_index, self.points[point_index], number, [])

    def rounds(self) -> Iterable[Round]:
        """Those that are planned or were begun."""
        return self._rounds.values()

    def record(self, round_: Round) -> None:
        self._rounds[round_.point_index, round_.number] = round_


class RoundSource(Protocol):
    def next_rounds(self, history: History) -> list[Round]:
        """The unfinished rounds that are wanted as things stand, the most urgent first.

        It is asked again after every round, and any of these may be the one that runs. The answer
        must follow from the run directory alone, so that every process arrives at the same.
        """


class FixedCount:
    """`--rounds N`. Points take turns, so that drift falls on all alike."""

    def __init__(self, run: RunDirectory) -> None:
        count = run.manifest().settings.rounds
        turns = sorted(
            (point.nodes, number, index)
            for index, point in enumerate(run.plan().points)
            if not point.skipped
            for number in range(1, count + 1)
        )
        self._turns = [(index, number) for _, number, index in turns]

    def next_rounds(self, history: History) -> list[Round]:
        rounds = (history.round(index, number) for index, number in self._turns)
        return [each for each in rounds if not each.finished]


def counted_rounds(history: History, source: RoundSource) -> list[Round]:
    """What a run's status counts: the rounds that are finished, skipped or still wanted.

    A round of a tuning also counts if a candidate failed in it.
    """
    wanted = source.next_rounds(history)
    places = {(each.point_index, each.number) for each in wanted}
    is_tuning = history.run.manifest().settings.tuning is not None
    return [
        each
        for each in history.rounds()
        if each.finished or each.point.skipped or (is_tuning and each.current)
        if (each.point_index, each.number) not in places
    ] + wanted


class Backlog:
    """What one `iorig run` has yet to try. A round that fails is left to the next `run`."""

    def __init__(
        self, run: RunDirectory, source: RoundSource, retry: Iterable[str] | None = None
    ) -> None:
        """`retry` names the rounds that had failed when this `run` began. By default, it is now."""
        self.history = History(run)
        self._source = source
        if retry is None:
            retry = (_name_of(each) for each in source.next_rounds(self.history) if each.current)
        self.retry = set(retry)

    def due(self) -> list[Round]:
        wanted = self._source.next_rounds(self.history)
        return [each for each in wanted if not each.current or _name_of(each) in self.retry]


def launches_in(rounds: Iterable[Round]) -> int:
    return sum(len(each.arms or each.point.configurations) for each in rounds)


def _name_of(round_: Round) -> str:
    attempt = round_.current.number if round_.current else 0
    return f"point-{round_.point_index}/round-{round_.number}.{attempt}"
