"""`iorig replay`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.output import JsonFlag, note, print_json
from iorig.system.warning import warn


def register(app: typer.Typer) -> None:
    @app.command()
    def replay(
        log: Annotated[
            Path,
            typer.Argument(
                metavar="LOG", help="A log written by Darshan 3, or darshan-parser's text of it."
            ),
        ],
        out: Annotated[
            Path | None,
            typer.Option(
                metavar="RECIPE", help="Write the recipe here. Without it, only describe."
            ),
        ] = None,
        json: JsonFlag = False,
    ) -> None:
        """Turn a Darshan log into a recipe that imitates the application.

        The recipe tries alternatives beside the original pattern, so that one run says which
        change would help.
        """
        from iorig.studies.replay.description import describe
        from iorig.tools.replay.inference import infer
        from iorig.tools.replay.reading import read_log
        from iorig.tools.replay.recipe import write_recipe

        pattern = infer(read_log(log))
        if out:
            write_recipe(pattern, out)
        if json:
            print_json(pattern)
        else:
            print("\n".join(describe(pattern)), flush=True)
        for warning in pattern.warnings:
            warn(warning)
        if out:
            note(f"Wrote {out}. Next: iorig run {shlex.quote(str(out))} --out DIR")
        elif not json:
            note("Add --out replay.xml to write a recipe that imitates this.")
