"""Puts a recipe's ranks into the image. Pure: JUBE's rows in, rows out."""

import re

from iorig.errors import InputError
from iorig.images.apptainer import EXEC
from iorig.model.plan import IMAGE_VARIABLE

Parameters = dict[str, str]


def with_image(rows: list[Parameters], *, given: bool) -> list[Parameters]:
    """A recipe that names the image chooses which arms use it. In any other, they all do."""
    if any(IMAGE_VARIABLE in row.get("command", "") for row in rows):
        return [_as_stated(row) for row in rows]
    return [_inside(row) for row in rows] if given else rows


def _as_stated(row: Parameters) -> Parameters:
    """The check before a job's rounds has to start its ranks as the command does."""
    words = (row.get("launcher", ""), row.get("container", ""))
    return row | {"launcher": " ".join(words).strip()}


def _inside(row: Parameters) -> Parameters:
    launcher = row.get("launcher", "")
    # Options that a recipe adds to the launcher are of the form --name=value.
    use = re.compile(rf"(?<![^\s(;&|]){re.escape(launcher)}(?:\s+-\S+)*(?=\s)")
    if not (launcher and use.search(row.get("command", ""))):
        raise InputError(
            f"--image would be ignored, as the arm {row.get('arm')!r} does not start its ranks "
            f'with $launcher. Use that, or write: apptainer exec "$${IMAGE_VARIABLE}" PROGRAM'
        )
    commands = {
        name: use.sub(rf"\g<0> {EXEC}", row[name]) for name in ("command", "prepare") if name in row
    }
    return row | commands | {"launcher": f"{launcher} {EXEC}"}
