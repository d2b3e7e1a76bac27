"""Chooses a run's source of rounds, from what its run directory holds."""

from iorig.model.rundir import Round, RunDirectory
from iorig.running.rounds import FixedCount, History, RoundSource, counted_rounds
from iorig.tools.measuring import measurer_for
from iorig.tools.tune.source import TuningRounds


def source_for(run: RunDirectory) -> RoundSource:
    """Compute nodes call this too, so it may not import Matplotlib or NumPy."""
    if run.manifest().settings.tuning:
        return TuningRounds(run, measurer_for())
    return FixedCount(run)


def rounds_that_count(run: RunDirectory, rounds: list[Round] | None = None) -> list[Round]:
    return counted_rounds(History(run, rounds), source_for(run))
