"""Shows how far a run is: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from iorig.model.rundir import RunDirectory
from iorig.running.journal import Launched, OnLaunch
from iorig.system.units import format_duration

_LOG_EVERY_S = 15
_STAGES = {"race": "racing", "check": "checking the settings", "confirm": "confirming"}


@contextmanager
def launch_progress(run: RunDirectory, total: int) -> Iterator[OnLaunch]:
    points, settings = run.plan().points, run.manifest().settings
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    # Points that are decided drop out, so the total is the most that may run.
    up_to = "up to " * settings.until_decided
    if stack := run.manifest().stack:
        engine = f", {stack.engine.kind} engine" if stack.engine else ""
        launches = f"{total:,} launch" if total == 1 else f"{total:,} launches"
        where = f"on {stack.filesystem} in {stack.scratch}"
        due = f"{launches} in this round" if settings.tuning else f"{up_to.capitalize()}{launches}"
        console.print(f"{due}{engine}, {where}")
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

    def on_launch(launch: Launched) -> None:
        nonlocal count, logged
        count += 1
        now, total = time.monotonic(), count + launch.left
        left_s = (now - started) / count * launch.left
        left_s = min(left_s, settings.budget_s or left_s)
        left = f"launches, {up_to}about {format_duration(left_s)} left"
        # A tuning knows only one round ahead.
        if stage := _STAGES.get(launch.outcome.stage):
            left = f"launches by the end of round {launch.round}, {stage}"
        bar.update(task, completed=count, total=total, description=left, refresh=True)
        if not console.is_terminal and now - logged > _LOG_EVERY_S:
            console.print(f"{count}/{total} {left}")
            logged = now
        if (reason := launch.outcome.reason) not in reasons_shown:
            reasons_shown.add(reason)
            point = points[launch.point]
            arm = point.configurations[launch.arm].arm
            console.print(f"failed: {arm} at {point.label}: {reason}")

    with bar:
        yield on_launch
