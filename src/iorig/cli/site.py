"""`iorig site`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.output import note


class FabricChoice(str, Enum):
    ucx = "ucx"
    ofi = "ofi"
    tcp = "tcp"


def register(app: typer.Typer) -> None:
    site = typer.Typer(help="Describe a machine.", no_args_is_help=True, rich_markup_mode=None)
    site.command()(init)
    app.add_typer(site, name="site")


def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    partition: Annotated[
        str | None, typer.Option(metavar="NAME", help="Instead of Slurm's default one.")
    ] = None,
    scratch: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The file system under test, instead of $SCRATCH."),
    ] = None,
    fabric: Annotated[
        FabricChoice | None,
        typer.Option(case_sensitive=False, help="Instead of what this node's devices suggest."),
    ] = None,
) -> None:
    """Write a site from what this machine has, and say what is left to do."""
    import shlex

    from iorig.tools.siteinit.files import check_target, write_site
    from iorig.tools.siteinit.survey import survey

    check_target(directory)
    note("Looking at this machine...")
    machine = survey(partition, scratch, fabric.value if fabric else None)
    write_site(directory, machine)
    for title, lines in (("Found", machine.found), ("Left to you", machine.open_points)):
        if lines:
            print(f"{title}:", *(f"  - {line}" for line in lines), sep="\n")
    print(f"Wrote {directory}. To use it:")
    print(f"  export IORIG_SITE={shlex.quote(str(directory.resolve()))}")
