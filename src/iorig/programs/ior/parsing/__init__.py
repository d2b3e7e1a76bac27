"""The one parser of IOR's output, 2.10 to 4.x, as text, JSON or CSV, and of JUBE's tables of it."""

import re
from pathlib import Path

from iorig.model.errors import InputError
from iorig.programs.ior.parsing.hints import ROMIO_HINT
from iorig.programs.ior.parsing.notices import read_notices
from iorig.programs.ior.parsing.prefixes import bare_lines
from iorig.programs.ior.parsing.records import Output
from iorig.programs.ior.parsing.scanner import scan
from iorig.programs.ior.parsing.tables import read_tables

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,32}[A-Za-z]")
_CSV_HEADER = re.compile(r'bw\(MiB/s\)"?[,;]')


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def read_text(path: Path) -> str:
    return decode(path.read_bytes())


def parse_output(stdout: str, stderr: str = "") -> Output:
    """Never raises: what could not be read is described in the result."""
    stdout = _COLOUR.sub("", stdout)
    lines = bare_lines(stdout)
    output = scan(lines)
    has_results = any(run.has_results for run in output.runs)
    if not has_results or _CSV_HEADER.search(stdout):
        try:
            output.runs += read_tables(lines, output, jube=not has_results)
        except InputError as error:
            output.fault = str(error)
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
