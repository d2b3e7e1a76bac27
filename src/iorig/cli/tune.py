"""`iorig tune`."""

from dataclasses import replace
from typing import Annotated

import typer

from iorig.cli import options
from iorig.cli.option_groups import with_option_groups
from iorig.cli.run import request_for, run_and_show


def register(app: typer.Typer) -> None:
    app.command()(tune)


@with_option_groups
def tune(
    context: typer.Context,
    recipe: options.Recipe,
    out: options.Out,
    over: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE[,VALUE...]",
            help="A parameter, hint.NAME or env.NAME, and the values to try. "
            "[default: settings that need no change to the program]",
        ),
    ] = None,
    *,
    given: options.RunOptions,
    output: options.OutputOptions,
) -> None:
    """Race settings, confirm the winner, and write DIR/settings.sh. The same command resumes.

    --rounds and --max-rounds count the rounds of the confirmation.
    """
    from iorig.model.tuning import Tuning
    from iorig.tools.tune.combinations import typed_values

    request = request_for(context, recipe, out, given)
    if over or not request.resumes:
        tuning = Tuning(over=typed_values(over or []))
        request = replace(request, settings=request.settings | {"tuning": tuning})
    run_and_show(request, out, output)
