"""How commands that read a run name it and open it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from iorig.model.rundir import RunDirectory

RunArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A run directory.")]


def open_run(path: Path) -> "RunDirectory":
    """With all that its jobs have done so far, if they work on a copy in another place."""
    from iorig.model.rundir import RunDirectory
    from iorig.tools.hosts import bring_home

    run = RunDirectory(path)
    bring_home(run)
    return run
