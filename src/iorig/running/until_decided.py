"""The source of rounds without `--rounds`: a point runs until enough is known of it."""

from collections.abc import Sequence

from iorig.analysis.cells import Cell, gather_cells
from iorig.analysis.stopping import Look, Rounds, Rule, counts_for_stopping
from iorig.model.manifest import FEWEST_ROUNDS
from iorig.model.measurement import Measurement, Results
from iorig.model.plan import Plan
from iorig.model.rundir import Round, RunDirectory, Status
from iorig.results.load import LaunchReader, Parsed
from iorig.results.measuring import Measurer
from iorig.running.rounds import FixedCount, History

_Tried = dict[int, list[Round]]
"""By point, the rounds that ran to their end, whether or not a launch failed."""


class UntilDecided:
    """Nothing of a decision is stored. A run is finished when a look at all of it wants no more.

    So a point runs again if later data take its verdict back, up to the most rounds allowed.
    """

    def __init__(
        self,
        run: RunDirectory,
        measurer: Measurer,
        rule: Rule,
        parsed: Parsed | None = None,
    ) -> None:
        """What is `parsed` already is not read again."""
        self._run, self._manifest = run, run.manifest()
        self._measurer, self._rule = measurer, rule
        self._reader = LaunchReader(run, measurer, summaries=True)
        self._every_round = FixedCount(run)
        self._parsed = dict(parsed or {})
        self._cells: dict[int, tuple[object, list[Cell]]] = {}
        self._open: dict[int, int] = {}
        """The points that the last look wanted, with the attempts that each then had."""

    def next_rounds(self, history: History) -> list[Round]:
        tried: _Tried = {i: [] for i, point in enumerate(history.points) if not point.skipped}
        for each in history.rounds():
            if each.current and each.point_index in tried:
                tried[each.point_index].append(each)
        if self._is_time_to_look(history, tried):
            self._open = {index: _attempts(tried[index]) for index in self._look(history, tried)}
        # A round that failed stays on the list, so that the failure is reported and retried.
        unfinished = self._every_round.next_rounds(history)
        return [each for each in unfinished if each.point_index in self._open or each.current]

    def _is_time_to_look(self, history: History, tried: _Tried) -> bool:
        """A look takes in every point, so it waits until a node count's have all had a turn."""
        turns: dict[int, list[int]] = {}
        for index, before in self._open.items():
            nodes = history.points[index].nodes
            turns.setdefault(nodes, []).append(_attempts(tried[index]) - before)
        return not turns or any(min(own) >= 1 or max(own) >= 2 for own in turns.values())

    def _look(self, history: History, tried: _Tried) -> list[int]:
        settings, points = self._manifest.settings, history.points
        rounds = {index: Rounds(len(own), settings.rounds) for index, own in tried.items()}
        if not any(each.left for each in rounds.values()):
            return []
        look = Look(
            plan=self._reader.plan,
            cells=[cell for index, own in tried.items() for cell in self._cells_of(index, own)],
            margin_percent=settings.margin_percent,
            targets=settings.targets,
            rounds={points[index].label: own for index, own in rounds.items()},
        )
        wanted = {cell.key[0] for cell in self._rule(look)}
        return [
            index
            for index, own in rounds.items()
            if own.left and (own.tried < FEWEST_ROUNDS or points[index].label in wanted)
        ]

    def _cells_of(self, index: int, rounds: list[Round]) -> list[Cell]:
        state = _attempts(rounds)
        if index not in self._cells or self._cells[index][0] != state:
            results = Results(
                manifest=self._manifest,
                plan=Plan(points=[self._reader.plan.points[index]]),
                status=Status(0),
                allocations=[],
                measurements=[row for each in rounds for row in self._read(each)],
                failures=[],
                flags=self._measurer.flags,
                caveats={},
            )
            self._cells[index] = state, list(filter(counts_for_stopping, gather_cells(results)))
        return self._cells[index][1]

    def _read(self, round_: Round) -> Sequence[Measurement]:
        attempt = round_.current
        assert attempt is not None
        if (key := (round_.point_index, round_.number, attempt.number)) not in self._parsed:
            # A job records its nodes after it has first asked for rounds.
            used = {each.outcome.allocation for each in attempt.launches if each.outcome}
            if used - {"", *self._reader.allocations}:
                self._reader.allocations = self._run.allocations()
            self._parsed[key] = self._reader.of_attempt(round_, attempt)
        return self._parsed[key]


def _attempts(rounds: list[Round]) -> int:
    return sum(each.current.number for each in rounds if each.current)
