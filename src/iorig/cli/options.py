"""The options that commands share. One left out is None, for a stored run to fill."""

import math
import os
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli.showing import FormatOptions
from iorig.model.errors import InputError
from iorig.planning.catalogue import SCALES, shipped_recipes, shipped_sites
from iorig.report.formats import Format
from iorig.system.paths import typed_path
from iorig.system.units import parse_duration

if TYPE_CHECKING:
    from iorig.model.target import Target
    from iorig.planning.experiment import ExperimentSpec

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
    typer.Option(min=1, max=MAX_ROUNDS, metavar="N", help="Exactly N launches of each arm."),
]
MaxRounds = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=MAX_ROUNDS,
        metavar="N",
        help="Without --rounds, a point stops once it is decided, or here. [default: 20]",
    ),
]
Budget = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="For the whole run, less time in a queue: 2h, 90m, 45s."),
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
Targets = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A CSV of workload, operation and at_least to judge by."),
]
Detach = Annotated[bool, typer.Option("--detach", help="Submit the jobs and return.")]
NoReport = Annotated[
    bool, typer.Option("--no-report", help="End with the status, and write no report.")
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The run directory.")]


@dataclass(frozen=True, kw_only=True)
class ResumeOptions:
    """What a run takes even after it has begun."""

    assignments: Assignments = None
    rounds: Rounds = None
    max_rounds: MaxRounds = None
    budget: Budget = None
    timeout: Timeout = None

    def settings(self) -> dict[str, object]:
        """The fields of Settings that the user gave."""
        if self.rounds and self.max_rounds:
            raise InputError(
                "--rounds asks for a fixed number of rounds, and --max-rounds for stopping once "
                "the answer is known. Give one of them."
            )
        rounds = self.rounds or self.max_rounds
        return _given(
            rounds=rounds,
            until_decided=bool(self.max_rounds) if rounds else None,
            budget_s=_budget_s(self.budget),
            timeout_s=self.timeout,
        )

    def resume_request(self, directory: Path, site: str) -> "ExperimentSpec":
        from iorig.planning.experiment import ExperimentSpec

        assignments = self.assignments or []
        return ExperimentSpec(
            str(directory.absolute()), site, assignments, self.settings(), resumes=True
        )


@dataclass(frozen=True, kw_only=True)
class PlanOptions(ResumeOptions):
    """All that decides what a run launches."""

    site: Site = "local"
    scale: Scale = None
    scratch: Scratch = None
    engine: Engine = None
    image: Image = None
    margin: Margin = None
    seed: Seed = None
    keep: Keep = False
    control: Control = False

    def settings(self) -> dict[str, object]:
        return super().settings() | _given(
            scale=self.scale and self.scale.lower(),
            seed=self.seed,
            margin_percent=self.margin,
            engine=self.engine and self.engine.value,
            scratch=_absolute(self.scratch),
            image=_absolute(self.image),
            keep=self.keep or None,
            control=self.control or None,
        )

    def request(self, recipe: str) -> "ExperimentSpec":
        from iorig.planning.experiment import ExperimentSpec

        return ExperimentSpec(recipe, self.site, self.assignments or [], self.settings())


@dataclass(frozen=True, kw_only=True)
class RunOptions(PlanOptions):
    skip_unavailable: SkipUnavailable = False

    def settings(self) -> dict[str, object]:
        return super().settings() | _given(skip_unavailable=self.skip_unavailable or None)


@dataclass(frozen=True, kw_only=True)
class OutputOptions(FormatOptions):
    """What a command that launches waits for and prints."""

    detach: Detach = False
    no_report: NoReport = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.reports and (self.figures or self.chosen not in (Format.text, Format.json)):
            raise InputError(
                "--detach and --no-report end with the status, in text or JSON. "
                "Give --figures or this --format to `iorig report` afterwards."
            )

    @property
    def reports(self) -> bool:
        return not (self.detach or self.no_report)


def targets_in(file: Path | None) -> list["Target"]:
    if file is None:
        return []
    from iorig.tools.targets.sheet import read_targets

    return read_targets(typed_path(file))


def _given(**settings: object) -> dict[str, object]:
    return {name: value for name, value in settings.items() if value is not None}


def _budget_s(text: str | None) -> float | None:
    if text is None:
        return None
    if not (seconds := parse_duration(text)):
        raise InputError(
            f"--budget {text!r} is not a time above zero with its unit. Write it as 2h, 90m, 45s, "
            "1h30m or 1:30:00."
        )
    return float(seconds)


def _absolute(path: Path | None) -> str | None:
    if path is None:
        return None
    text = str(typed_path(path).absolute())
    if os.fsencode(text).decode(errors="replace") != text:
        raise InputError(f"{text!r} is not UTF-8, and cannot be recorded. Use another name.")
    return text
