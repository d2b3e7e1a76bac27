"""Chooses a run's source of rounds, from what its run directory holds.

Compute nodes call this too, so it may not import Matplotlib or NumPy.
"""

from collections.abc import Iterator

from iorig import registry
from iorig.analysis.cells import Cell
from iorig.analysis.stopping import Look, lone_medians, open_comparisons
from iorig.analysis.targets import open_targets
from iorig.model.rundir import Round, RunDirectory
from iorig.results.load import Parsed
from iorig.running.budget import WithinBudget
from iorig.running.rounds import FixedCount, History, RoundSource, counted_rounds
from iorig.running.until_decided import UntilDecided
from iorig.tools.measuring import measurer_for
from iorig.tools.tune.source import TuningRounds


def source_for(run: RunDirectory, parsed: Parsed | None = None) -> RoundSource:
    settings = run.manifest().settings
    if settings.tuning:
        return TuningRounds(run, measurer_for())
    source = _wanted_rounds(run, parsed)
    return WithinBudget(source, settings.budget_s) if settings.budget_s else source


def rounds_that_count(
    run: RunDirectory, rounds: list[Round] | None = None, parsed: Parsed | None = None
) -> list[Round]:
    return counted_rounds(History(run, rounds), source_for(run, parsed))


def rounds_beyond_the_budget(run: RunDirectory) -> list[Round]:
    """For a run that is finished: those that a larger budget would allow."""
    settings = run.manifest().settings
    if not settings.budget_s or settings.tuning:
        return []
    return _wanted_rounds(run, None).next_rounds(History(run))


def _wanted_rounds(run: RunDirectory, parsed: Parsed | None) -> RoundSource:
    if not run.manifest().settings.until_decided:
        return FixedCount(run)
    return UntilDecided(run, measurer_for(), still_needed, parsed)


def still_needed(look: Look) -> Iterator[Cell]:
    """The rule for stopping: the targets, or else the study's answer and the verdicts."""
    if look.targets:
        yield from open_targets(look)
        return
    name = next(look.plan.configurations()).parameters.get("answer", "").strip()
    study = registry.studies().get(name)
    if study and study.needs and study.knows(cell.metric for cell in look.cells):
        yield from study.needs(look)
        if study.only_its_needs:
            return
    yield from open_comparisons(look)
    yield from lone_medians(look)
