"""Shows how far a run is: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from iorig.model.launch import Launch
from iorig.model.rundir import Round, RunDirectory
from iorig.running.rounds import OnLaunch
from iorig.system.units import format_duration

_LOG_EVERY_S = 15


@contextmanager
def launch_progress(run: RunDirectory, rounds: list[Round]) -> Iterator[OnLaunch]:
    total = sum(len(each.point.configurations) for each in rounds)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if stack := run.manifest().stack:
        engine = f", {stack.engine.kind} engine" if stack.engine else ""
        launches = f"{total:,} launch" if total == 1 else f"{total:,} launches"
        console.print(f"{launches}{engine}, on {stack.filesystem} in {stack.scratch}")
    # No thread redraws the bar: it would take a core from the ranks while they are timed.
    bar = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("launches", total=total)
    started = logged = time.monotonic()
    count = 0
    reasons_shown = {""}

    def on_launch(round_: Round, launch: Launch) -> None:
        nonlocal count, logged
        count += 1
        now = time.monotonic()
        left = format_duration((now - started) / count * max(total - count, 0))
        bar.update(task, completed=count, description=f"launches, about {left} left", refresh=True)
        if not console.is_terminal and now - logged > _LOG_EVERY_S:
            console.print(f"{count}/{total} launches, about {left} left")
            logged = now
        if launch.outcome and (reason := launch.outcome.reason) not in reasons_shown:
            reasons_shown.add(reason)
            console.print(f"failed: {launch.configuration.arm} at {round_.point.label}: {reason}")

    with bar:
        yield on_launch
