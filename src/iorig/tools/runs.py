"""Reads any run directory, live or imported."""

from iorig.model.measurement import Results
from iorig.model.rundir import Round, RunDirectory
from iorig.results.load import Parsed, load_results
from iorig.tools.importing.arranging import load_imported
from iorig.tools.measuring import measurer_for
from iorig.tools.rounds import rounds_that_count


def read_results(run: RunDirectory, *, summaries: bool = False, metric: str = "") -> Results:
    """`summaries` adds a mean for each launch that printed no single repetitions.

    `metric` is judged in place of the recipe's, wherever a program has it.
    """
    measurer = measurer_for(metric)
    if run.manifest().imported_from:
        return load_imported(run, measurer, summaries=summaries)

    def counted(rounds: list[Round], parsed: Parsed) -> list[Round]:
        # The run stopped by its own metric, whichever is asked for now.
        return rounds_that_count(run, rounds, None if metric else parsed)

    return load_results(run, measurer, counted, summaries=summaries)
