"""A file offered for import: what it holds, or why it is of no use."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from iorig.model.errors import InputError
from iorig.programs.ior.parsing import decode
from iorig.programs.ior.parsing.records import Output, Run
from iorig.system.units import MIB, format_size
from iorig.tools.importing import mdtest
from iorig.tools.importing.contents import Contents
from iorig.tools.importing.other_kinds import Kind, kind_of

LARGEST_FILE_BYTES = 256 * MIB
_HEAD_BYTES = 4096

_OTHER_FORMATS = (
    ((b"\xff\xfe", b"\xfe\xff"), "it is UTF-16 text. Save it as UTF-8."),
    ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), "it is a workbook or a ZIP archive. Save it as CSV."),
    ((b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"), "it is compressed. Unpack it first."),
)


@dataclass
class Offered:
    path: Path
    stdout: bytes
    stderr: bytes = b""
    parameters: dict[str, str] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    """JUBE's parameters of one plain value, which matter if the file was edited between runs."""

    @property
    def name(self) -> str:
        return display_name(self.path)

    @cached_property
    def contents(self) -> Contents:
        return Contents.of(decode(self.stdout), decode(self.stderr))

    @property
    def output(self) -> Output:
        return self.contents.ior

    @property
    def has_results(self) -> bool:
        return self.contents.has_results

    @cached_property
    def other_kind(self) -> Kind | None:
        is_read = self.has_results or self.contents.mdtest or self.contents.io500
        is_iors = any(run.version for run in self.output.runs)
        return None if is_read or is_iors else kind_of(decode(self.stdout))

    def refusal(self) -> str:
        """Empty when the file can be imported."""
        if kind := self.other_kind:
            return f"{self.name} is {kind.name}. {kind.advice}"
        if fault := self.output.fault or self.output.doubt:
            return f"{self.name}: {fault}"
        return "" if self.has_results else f"{self.name} holds no results: {self._why_empty()}"

    def warnings(self) -> Iterator[str]:
        for skipped in self.output.skipped:
            yield f"{self.name}: {skipped}. It was left out."
        if titles := ", ".join(map(repr, dict.fromkeys(self.output.unused_columns))):
            yield f"{self.name}: these columns were left out: {titles}."
        for number, other in enumerate(self.contents.mdtest, start=1):
            for shortfall in mdtest.shortfalls(other):
                yield f"{self.name}: run {number} of mdtest {shortfall}"
        for number, run in enumerate(self.output.runs, start=1):
            if shortfall := _shortfall(run):
                yield f"{self.name}: run {number} {shortfall}"

    def _why_empty(self) -> str:
        if not self.stdout.strip():
            return "it is empty. Name the file that IOR's output went to."
        for signatures, reason in _OTHER_FORMATS:
            if self.stdout.startswith(signatures):
                return reason
        if b"\0" in self.stdout:
            return "it is binary or UTF-16. Name IOR's output, saved as UTF-8 text."
        if self.contents.io500:
            return "no phase of IO500 ended with a figure above zero. See why the run stopped."
        if self.contents.mdtest:
            return "mdtest's output has no rate of files or directories. See why the run stopped."
        if self.output.skipped:
            return f"{self.output.skipped[0]}. Import a complete copy."
        if self.output.runs or b"MPI Coordinated Test" in self.stdout:
            return "IOR's output ends before its first result. See why the run stopped."
        return (
            "it has neither a table of IOR's nor a column of write or read bandwidth. Name IOR's "
            "output (text, JSON or CSV), mdtest's output, a result of IO500, a JUBE run directory "
            "or a JUBE result table."
        )


def _shortfall(run: Run) -> str:
    if not run.has_results:
        return "ends before its first result."
    if not run.phases and any(summary.repetitions != 1 for summary in run.summaries):
        figures = ", ".join(
            f"{summary.mean.access} mean {summary.mean.bw_mib_s} and max {summary.max_mib_s} MiB/s"
            for summary in run.summaries
        )
        return (
            f"has only a summary ({figures}) and no row per repetition. "
            "`iorig export --summaries` gives its means."
        )
    accesses = [phase.access for phase in run.phases]
    printed = min(map(accesses.count, set(accesses)), default=0)
    if run.repetitions and 0 < printed < run.repetitions:
        return f"has only {printed} of its {run.repetitions} repetitions."
    return ""


def display_name(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def is_text(file: Path) -> bool:
    """IOR's data files often lie beside its output, and links lead to other workpackages."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_FILE_BYTES:
        return False
    with file.open("rb") as opened:
        return b"\0" not in opened.read(_HEAD_BYTES)


def read_bytes(path: Path) -> bytes:
    try:
        # A pipe has no size, so the read is bounded too.
        with path.open("rb") as file:
            fits = path.stat().st_size <= LARGEST_FILE_BYTES
            content = file.read(LARGEST_FILE_BYTES + 1) if fits else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    if not fits or len(content) > LARGEST_FILE_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {format_size(LARGEST_FILE_BYTES)}. "
            "Name IOR's output rather than its data file, or split the file between runs."
        )
    return content
