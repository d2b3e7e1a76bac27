"""`iorig export`."""

import sys
from typing import Annotated

import typer

from iorig.cli.runs import RunArgument, open_run


def register(app: typer.Typer) -> None:
    @app.command()
    def export(
        directory: RunArgument,
        summaries: Annotated[
            bool,
            typer.Option(
                "--summaries",
                help="Add the mean of each run that printed only a summary, as IOR 2.10 does.",
            ),
        ] = False,
    ) -> None:
        """Print a run's measurements as CSV, one row per repetition and access."""
        from iorig.results.export import write_csv
        from iorig.tools.runs import read_results

        results = read_results(open_run(directory), summaries=summaries)
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as file:
            write_csv(results, file)
