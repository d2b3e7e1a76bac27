"""`iorig versus`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from iorig.cli import options
from iorig.cli.option_groups import with_option_groups
from iorig.cli.output import note
from iorig.cli.run import run_and_show


class Better(Enum):
    lower = "lower"
    higher = "higher"


def register(app: typer.Typer) -> None:
    app.command()(versus)


@with_option_groups
def versus(
    commands: Annotated[
        list[str],
        typer.Argument(
            metavar="CMD CMD...",
            help="Shell commands. $IORIG_DATA is an empty scratch folder, and $launcher starts "
            "ranks on the nodes that --set nodes=N asks for.",
        ),
    ],
    out: options.Out,
    names: Annotated[
        list[str] | None, typer.Option("--name", metavar="NAME", help="Once for each command.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="REGEX", help="Its one group finds the figure to judge. [default: wall time]"
        ),
    ] = None,
    unit: Annotated[str, typer.Option("--unit", metavar="UNIT", help="Of the metric.")] = "",
    better: Annotated[
        Better, typer.Option(case_sensitive=False, help="Which way the metric is better.")
    ] = Better.lower,
    *,
    given: options.RunOptions,
    output: options.OutputOptions,
) -> None:
    """Judge shell commands against the first. The same command resumes."""
    import tempfile

    from iorig import registry
    from iorig.planning.experiment import plan_experiment
    from iorig.planning.sources import RECIPE_FOLDER
    from iorig.tools.versus import RECIPE_FILE, Versus

    comparison = Versus(commands, names or [], metric, unit, better.value)
    with tempfile.TemporaryDirectory(prefix="iorig-versus-") as folder:
        recipe = Path(folder, RECIPE_FILE)
        request = given.request(str(recipe))
        recipe.write_text(comparison.recipe(str(Path.cwd()), request.assignments), "utf-8")
        # A cluster behind a prefix does not have this machine's folders.
        if request.site != "local" and (
            plan_experiment(request, registry.programs()).manifest.site.prefix
        ):
            recipe.write_text(comparison.recipe("", request.assignments), "utf-8")
        run_and_show(request, out, output)
    note(f"The recipe is {out / 'inputs' / RECIPE_FOLDER / RECIPE_FILE}")
