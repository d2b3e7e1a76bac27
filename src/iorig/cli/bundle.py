"""`iorig bundle`: one archive for a reviewer."""

from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.output import JsonFlag, note, print_json
from iorig.cli.runs import RunArgument, open_run
from iorig.system.paths import typed_path
from iorig.system.warning import warn


def register(app: typer.Typer) -> None:
    app.command()(bundle)


def bundle(
    directory: RunArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.tar.gz", help="The archive.")],
    anonymous: Annotated[
        bool,
        typer.Option("--anonymous", help="Replace user, host and account names, and paths."),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Pack a run with its figures, checksums, and the commands that repeat it."""
    from iorig.report.libraries import can_draw
    from iorig.tools.bundling.bundle import write_bundle
    from iorig.tools.bundling.readme import omissions

    out = typed_path(out).absolute()
    written = write_bundle(open_run(directory), out, anonymous=anonymous)
    for omission in omissions(written.left_out, named=True):
        note(omission)
    if not can_draw():
        warn("the bundle has no figures, which need Matplotlib: `pip install matplotlib`.")
    if written.redacted:
        note("The run holds passwords, tokens or keys, which the bundle leaves out.")
    if written.ordinary_names:
        note(
            "These names are also ordinary words, so they were replaced only where they plainly "
            f"name a user, host or account: {', '.join(sorted(written.ordinary_names))}."
        )
    if anonymous:
        note("Before you send it, read the recipe and the site for what only you would recognise.")
    if as_json:
        print_json({"bundle": str(out), "folder": written.folder, "left_out": written.left_out})
    else:
        print(f"Bundle: {out}")
