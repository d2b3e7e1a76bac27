"""The one parser of IOR's output, 2.10 to 4.x, as text, JSON or CSV."""

import re
from collections.abc import Callable
from pathlib import Path

from iorig.programs.ior.parsing.csv_rows import read_csv
from iorig.programs.ior.parsing.hints import ROMIO_HINT
from iorig.programs.ior.parsing.notices import read_notices
from iorig.programs.ior.parsing.prefixes import Line, bare_lines
from iorig.programs.ior.parsing.records import Output, Run
from iorig.programs.ior.parsing.scanner import scan

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,32}[A-Za-z]")


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def read_text(path: Path) -> str:
    return decode(path.read_bytes())


def parse_output(
    stdout: str, stderr: str = "", read_tables: Callable[[list[Line], Output], list[Run]] = read_csv
) -> Output:
    """Never raises: what could not be read is described in the result."""
    stdout = _COLOUR.sub("", stdout)
    lines = bare_lines(stdout)
    output = scan(lines)
    output.runs += read_tables(lines, output)
    if romio_hints := frozenset(ROMIO_HINT.findall(stdout)):
        for run in output.runs:
            run.romio_hints = romio_hints
    if stderr:
        # A separate stream does not tell which run a warning is about.
        notices = read_notices(stderr)
        output.notices |= notices
        for run in output.runs:
            run.notices |= notices
    return output
