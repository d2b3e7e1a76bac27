"""A pattern in words."""

from iorig.studies.replay.pattern import Pattern, Phase
from iorig.system.units import format_size


def printable(text: str) -> str:
    """A log's text may hold line breaks and terminal escapes."""
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)


def layout(tasks: int, file_per_process: bool) -> str:
    if tasks == 1:
        return "one task alone"
    return "file per task" if file_per_process else "shared file"


def calls_kind(collective: bool) -> str:
    return "collective" if collective else "independent"


def describe(pattern: Pattern) -> list[str]:
    headings = ("phase", "api", "tasks", "files", "calls", "transfer", "written", "read", "passes")
    rows = [headings, *(_row(n, phase) for n, phase in enumerate(pattern.phases, start=1))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    tasks = f"{pattern.tasks:,} task{'s' * (pattern.tasks > 1)}"
    return [
        printable(pattern.executable) or "(the log names no program)",
        f"{tasks} wrote {format_size(pattern.write_bytes)} "
        f"and read {format_size(pattern.read_bytes)}.",
        "",
        *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
    ]


def _row(number: int, phase: Phase) -> tuple[str, ...]:
    return (
        str(number),
        phase.api,
        f"{phase.tasks:,}",
        layout(phase.tasks, phase.file_per_process),
        calls_kind(phase.collective),
        *map(format_size, (phase.transfer_bytes, phase.write_bytes, phase.read_bytes)),
        str(phase.passes),
    )
