"""The one parser of IOR's output, 2.10 to 4.x, as text, JSON or CSV, and of JUBE's tables of it."""

import re
from pathlib import Path

from iorig.errors import InputError
from iorig.results.parsing.notices import read_notices
from iorig.results.parsing.records import Output
from iorig.results.parsing.scanner import scan
from iorig.results.parsing.tables import read_tables

_CSV_HEADER = re.compile(r'bw\(MiB/s\)"?[,;]')


def read_text(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig", errors="replace")


def parse_output(stdout: str, stderr: str = "") -> Output:
    """Never raises: what could not be read is described in the result."""
    output = scan(stdout)
    has_results = any(run.phases or run.summaries for run in output.runs)
    if not has_results or _CSV_HEADER.search(stdout):
        try:
            output.runs += read_tables(stdout, output.skipped, jube=not has_results)
        except InputError as error:
            output.fault = str(error)
    if stderr:
        # A separate stream does not tell which run a warning is about.
        notices = read_notices(stderr)
        output.notices |= notices
        for run in output.runs:
            run.notices |= notices
    return output
