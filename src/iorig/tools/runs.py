"""Reads any run directory, live or imported."""

from iorig.model.rows import Results
from iorig.model.rundir import RunDirectory
from iorig.results.load import load_results


def read_results(run: RunDirectory, *, summaries: bool = False) -> Results:
    """`summaries` adds a mean for each launch that printed no single repetitions."""
    return load_results(run, summaries=summaries)
