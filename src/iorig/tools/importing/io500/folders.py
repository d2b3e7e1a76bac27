"""Finds IO500's result folders, and the files in them that hold results."""

import re
from collections.abc import Iterator
from pathlib import Path

from iorig.tools.importing.files import Offered, is_text, read_bytes
from iorig.tools.importing.io500.parsing import PHASE_NAME

_OF_A_RESULT = re.compile(
    rf"(?:{PHASE_NAME}|config|io-?500|result|timestamp|system-information).*|.*\.(?:ini|sh)", re.I
)
# A submission keeps each result in results/DATE.
_PLACES = ("", "*/", "*/*/")


def read_folders(directory: Path) -> list[Offered]:
    """Empty if it holds no result."""
    summaries = (
        file for place in _PLACES for file in sorted(directory.glob(f"{place}result*.txt"))
    )
    folders = dict.fromkeys(
        file.parent for file in summaries if is_text(file.resolve()) and _read(file).contents.io500
    )
    return [each for folder in folders for each in _files(folder)]


def is_io500s(file: Path) -> bool:
    """By its name, so that a file of the user's own without results is still refused."""
    return bool(_OF_A_RESULT.fullmatch(file.name))


def _read(file: Path) -> Offered:
    return Offered(file, read_bytes(file))


def _files(folder: Path) -> Iterator[Offered]:
    """The per-rank tables and the configuration add no figure of the whole job."""
    files = sorted(folder.iterdir(), key=lambda file: (not file.name.startswith("result"), file))
    for file in files:
        if file.suffix not in (".csv", ".ini", ".sh") and is_text(file.resolve()):
            offered = _read(file)
            if offered.contents.is_a_programs:
                yield offered
