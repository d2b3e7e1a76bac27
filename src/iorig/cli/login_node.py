"""`iorig login-node`, which iorig runs behind a site's command prefix. It prints lines of JSON."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command("login-node", hidden=True)(login_node)


def login_node(
    command: str,
    scheduler: str,
    directory: Path,
    wait: Annotated[bool, typer.Option("--wait")] = False,
    seen: int = 0,
) -> None:
    from iorig.remote.login_node import LoginNode
    from iorig.tools.hosts import context_for

    LoginNode(context_for(scheduler), directory).answer(command, wait=wait, seen=seen)
