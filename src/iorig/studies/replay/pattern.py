"""An application's I/O, in the terms of IOR."""

from urllib.parse import quote, unquote_to_bytes

import msgspec
from msgspec import Struct

from iorig.model.errors import InputError

PARAMETER = "answerOriginal"
"""The recipe parameter that carries the pattern to the report."""


class Phase(Struct, frozen=True, kw_only=True):
    """Accesses of one kind and about one size, wherever in the run they were made."""

    api: str
    tasks: int
    file_per_process: bool
    collective: bool
    transfer_bytes: int
    block_bytes: int
    """How much a task moves before it jumps elsewhere in the file."""
    write_bytes: int
    read_bytes: int
    calls: int
    passes: int
    """How many times a task went through a file: rewrites, or one file after another."""
    fsync: bool
    fsync_per_write: bool
    random: bool
    write_s: float
    """Inside the calls, as a mean over the phase's tasks."""
    read_s: float

    @property
    def accesses(self) -> list[str]:
        return ["write"] * bool(self.write_bytes) + ["read"] * bool(self.read_bytes)

    @property
    def bytes_per_task(self) -> float:
        """In one pass and one direction."""
        return (self.write_bytes or self.read_bytes) / (self.tasks * self.passes)


class Pattern(Struct, frozen=True, kw_only=True):
    """A whole job. The API, layout and size are those of its first phase, the main one."""

    executable: str
    tasks: int
    api: str
    file_per_process: bool
    collective: bool
    transfer_bytes: int
    write_bytes: int
    read_bytes: int
    phases: list[Phase]
    warnings: list[str]


def to_parameter(pattern: Pattern) -> str:
    """With no character that JUBE, XML or a shell gives a meaning to."""
    return quote(msgspec.json.encode(pattern), safe=":/")


def from_parameter(text: str) -> Pattern:
    try:
        return msgspec.json.decode(unquote_to_bytes(text), type=Pattern)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"the recipe's parameter {PARAMETER!r} is not as `iorig replay` wrote it ({error})"
        ) from error
