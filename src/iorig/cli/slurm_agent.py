"""`iorig slurm-agent`, which `iorig run` starts behind a site's command prefix."""

import typer


def register(app: typer.Typer) -> None:
    app.command("slurm-agent", hidden=True)(slurm_agent)


def slurm_agent() -> None:
    from iorig.remote.agent import serve

    serve()
