"""The options that commands share. One left out is None, for a stored run to fill."""

import math
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.planning.catalogue import SCALES, shipped_recipes, shipped_sites
from iorig.system.paths import typed_path

if TYPE_CHECKING:
    from iorig.planning.experiment import Request

MAX_ROUNDS = 10_000


class EngineChoice(str, Enum):
    auto = "auto"
    ior = "ior"
    builtin = "builtin"


def _positive(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value > 0):
        raise typer.BadParameter("give a number above 0")
    return value


def checked_percentage(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value >= 0):
        raise typer.BadParameter("give a percentage of 0 or more, such as 5.")
    return value


Recipe = Annotated[
    str,
    typer.Argument(
        metavar="RECIPE",
        help="A shipped name, a JUBE file, or a run directory to repeat.",
        autocompletion=lambda: list(shipped_recipes()),
    ),
]
Site = Annotated[
    str,
    typer.Option(
        "--site",
        metavar="SITE",
        envvar="IORIG_SITE",
        help="A shipped name or a folder.",
        autocompletion=lambda: list(shipped_sites()),
    ),
]
Scale = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(SCALES), help="[default: quick]", autocompletion=lambda: list(SCALES)
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE[,VALUE...]", help="Set or sweep a parameter."),
]
Rounds = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_ROUNDS, metavar="N", help="Launches per arm. [default: 10]"),
]
Scratch = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where data is written. [default: the site's]")
]
Engine = Annotated[
    EngineChoice | None,
    typer.Option(case_sensitive=False, help="Upstream IOR or iorig-bench. [default: auto]"),
]
Image = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Run every rank in this Apptainer image.")
]
Margin = Annotated[
    float | None,
    typer.Option(
        metavar="PCT",
        callback=checked_percentage,
        help="A difference within this many per cent is equivalent. [default: 5]",
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(min=0, max=2**53, metavar="N", help="Of the order of arms. [default: random]"),
]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", callback=_positive, help="For one launch. [default: 3600]"),
]
Keep = Annotated[bool, typer.Option("--keep", help="Leave the data files in the scratch space.")]
Control = Annotated[
    bool, typer.Option("--control", help="Run the baseline twice, to show the noise floor.")
]
SkipUnavailable = Annotated[
    bool,
    typer.Option("--skip-unavailable", help="Leave out arms that the engine or MPI cannot run."),
]


def settings_from(context: typer.Context) -> dict[str, object]:
    """The fields of Settings that a command was given through the options above."""
    given = context.params.get
    settings = {
        "scale": given("scale") and str(given("scale")).lower(),
        "rounds": given("rounds"),
        "seed": given("seed"),
        "margin_percent": given("margin"),
        "timeout_s": given("timeout"),
        "engine": given("engine") and EngineChoice(given("engine")).value,
        "scratch": _absolute(given("scratch")),
        "image": _absolute(given("image")),
        "keep": given("keep") or None,
        "control": given("control") or None,
        "skip_unavailable": given("skip_unavailable") or None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def request_from(context: typer.Context) -> "Request":
    from iorig.planning.experiment import Request

    given = context.params
    assignments = list(given["assignments"] or [])
    return Request(given["recipe"], given["site"], assignments, settings_from(context))


def _absolute(path: str | Path | None) -> str | None:
    return None if path is None else str(typed_path(path).absolute())
