"""A few lines, in colour on a terminal."""

from rich.console import Console

from iorig.report.formats import Report


def render(report: Report) -> str:
    # Unwrapped, so that a path or a command can be copied and searched for.
    console = Console(soft_wrap=True, highlight=False)
    with console.capture() as captured:
        for line in report.lines:
            console.print(line)
    return captured.get()
