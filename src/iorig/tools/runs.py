"""Reads any run directory, live or imported."""

from iorig.model.measurement import Results
from iorig.model.rundir import RunDirectory
from iorig.results.load import load_results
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
    return load_results(run, measurer, rounds_that_count, summaries=summaries)
