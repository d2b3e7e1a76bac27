"""`iorig import`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.output import JsonFlag, print_json
from iorig.system.warning import warn

_MOST_WARNINGS = 20


def register(app: typer.Typer) -> None:
    @app.command("import")
    def import_(
        files: Annotated[
            list[Path],
            typer.Argument(
                metavar="FILE...",
                help="The output of IOR (text, JSON or CSV) or mdtest, a file or folder of IO500's "
                "results, or a JUBE run directory or result table.",
            ),
        ],
        out: Annotated[Path, typer.Option(metavar="DIR", help="The run directory to make.")],
        as_json: JsonFlag = False,
    ) -> None:
        """Make a run directory of results from IOR, mdtest, IO500 or JUBE."""
        from iorig.model.rundir import RunDirectory
        from iorig.tools.importing.importer import import_results

        imported = import_results(files, RunDirectory(out))
        for warning in imported.warnings[:_MOST_WARNINGS]:
            warn(warning)
        if len(imported.warnings) > _MOST_WARNINGS:
            warn(f"{len(imported.warnings) - _MOST_WARNINGS} more. --json lists them all.")
        if as_json:
            print_json(imported)
            return
        for each in imported.io500:
            agrees = each.scores and all(score.agrees is not False for score in each.scores)
            check = ", which agrees with its phases" if agrees else ""
            print(f"{each.source}: IO500 printed {each.printed}{check}.")
        directory = shlex.quote(typer.format_filename(out))
        print(
            f"Imported {_count(imported.runs, 'run')} from {_count(imported.files, 'file')}: "
            f"{_count(imported.rows, 'row')} at {_count(imported.points, 'point')}.\n"
            f"Next: iorig report {directory}, or iorig export {directory}"
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
