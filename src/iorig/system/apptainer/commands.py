"""Puts a recipe's ranks into the image. Commands name Apptainer until they are run."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.plan import IMAGE_VARIABLE, Configuration
from iorig.system.apptainer.runtime import find_runtime

Parameters = dict[str, str]

EXEC = f'apptainer exec "${IMAGE_VARIABLE}"'
"""Shell words that run what follows them in a run's image."""

_WORD_START = r"(?<![^\s(;&|])"
_PROGRAM = re.compile(rf"{_WORD_START}apptainer(?=(?:\s+-\S+)*\s+(?:exec|run)\s)")
_ASSIGNMENT = re.compile(rf"{_WORD_START}APPTAINER(?=(?:ENV)?_\w+=)")


def with_image(rows: list[Parameters], *, given: bool, in_slot: bool = False) -> list[Parameters]:
    """A recipe that names the image chooses which arms use it. In any other, they all do.

    `in_slot` says that planning has put it into the commands that are made of slots.
    """
    if not in_slot and any(IMAGE_VARIABLE in row.get("command", "") for row in rows):
        return [_as_stated(row) for row in rows]
    return [_inside(row) for row in rows] if given else rows


def for_runtime(configuration: Configuration, environment: Mapping[str, str]) -> Configuration:
    """As this machine must run it: with `singularity` and its variables, if it has only that."""
    if not configuration.uses_image:
        return configuration
    runtime = find_runtime(environment)

    def reworded(text: str) -> str:
        return _ASSIGNMENT.sub(runtime.prefix, _PROGRAM.sub(runtime.name, text))

    return replace(
        configuration,
        command=reworded(configuration.command),
        prepare=reworded(configuration.prepare),
        launcher=reworded(configuration.launcher),
    )


def _as_stated(row: Parameters) -> Parameters:
    """The check before a job's rounds has to start its ranks as the command does."""
    words = (row.get("launcher", ""), row.get("container", ""))
    return row | {"launcher": " ".join(words).strip()}


def _inside(row: Parameters) -> Parameters:
    launcher = row.get("launcher", "")
    # Options that a recipe adds to the launcher are of the form --name=value.
    use = re.compile(
        rf"{_WORD_START}{re.escape(launcher)}(?:\s+-\S+)*(?=\s)(?!\s+{re.escape(EXEC)})"
    )
    commands = {
        name: use.sub(rf"\g<0> {EXEC}", row[name])
        for name in ("command", "prepare")
        if name in row and launcher
    }
    if EXEC not in (row | commands).get("command", ""):
        raise InputError(
            f"--image would be ignored, as the arm {row.get('arm')!r} does not start its ranks "
            f'with $launcher. Use that, or write: apptainer exec "$${IMAGE_VARIABLE}" PROGRAM'
        )
    return row | commands | {"launcher": f"{launcher} {EXEC}".strip()}
