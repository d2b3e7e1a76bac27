"""Reads the run directories of a trend, and records the changes that the user accepts."""

import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import cache, partial
from pathlib import Path

from iorig.analysis.differences import Difference, differences
from iorig.analysis.trend import Key, Skipped, Snapshot, Trend, find_trend, key_of, snapshot
from iorig.model.errors import InputError
from iorig.model.files import read_record, write_record
from iorig.model.measurement import Results
from iorig.model.rundir import RunDirectory
from iorig.report.wording import count
from iorig.tools.hosts import bring_home
from iorig.tools.importing.files import display_name
from iorig.tools.runs import read_results

ACCEPTED_FILE = "accepted.json"
# It usually runs on a login node, which others share.
_MOST_PROCESSES = 8
_RUNS_WORTH_A_PROCESS = 20


@dataclass(frozen=True)
class _Read:
    path: Path
    recipe: str = ""
    time: datetime | None = None
    snapshot: Snapshot | None = None
    fault: str = ""


def read_trend(paths: list[Path], metric: str = "") -> Trend:
    # A link such as `latest` leads to a run that is named anyway.
    distinct = {os.path.realpath(path): path for path in sorted(paths, key=Path.is_symlink)[::-1]}
    found = _read_all(sorted(distinct.values()), metric)
    dated = sorted((each for each in found if each.time), key=lambda each: each.time or 0)
    # Of recipes with equally many runs, the latest.
    recipes = Counter(each.recipe for each in reversed(dated))
    recipe = max(recipes, key=recipes.__getitem__, default="")
    own = [each for each in dated if each.recipe == recipe]
    skipped = [
        Skipped(display_name(each.path), reason)
        for each in found
        if (reason := _why_skipped(each, recipe))
    ]
    runs = [each.snapshot for each in own if each.snapshot]
    if not runs:
        raise InputError(f"no run can be used. {skipped[0].run}: {skipped[0].reason}")
    places = {display_name(each.path): RunDirectory(each.path) for each in own}

    @cache
    def differing(*names: str) -> list[Difference]:
        return differences(*(read_results(places[name], summaries=True) for name in names))

    since = next(place for place, each in enumerate(reversed(own)) if each.snapshot)
    return find_trend(recipe, runs, differing, skipped, since)


def accept(trend: Trend) -> int:
    """Records each ongoing change for the worse in the latest run that measured its series."""
    keys = {key_of(each) for each in trend.changes if each.alerts}
    by_run: dict[str, list[Key]] = {}
    for history in trend.histories:
        if history.key in keys:
            latest = history.runs[-1]
            by_run.setdefault(latest.run, list(latest.accepted)).append(history.key)
    for run, accepted in by_run.items():
        write_record(Path(run) / ACCEPTED_FILE, accepted, durable=True)
    return len(keys)


def _why_skipped(read: _Read, recipe: str) -> str:
    if read.time and read.recipe != recipe:
        return f"it is a run of {read.recipe}, and most are of {recipe}."
    return read.fault


def _read_all(paths: list[Path], metric: str) -> list[_Read]:
    read = partial(_read, metric=metric)
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES, len(paths) // _RUNS_WORTH_A_PROCESS)
    if processes < 2:
        return list(map(read, paths))
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(read, paths, chunksize=4))


def _read(path: Path, metric: str) -> _Read:
    run, known = RunDirectory(path), _Read(path)
    try:
        manifest = run.manifest()
        if manifest.settings.tuning:
            return replace(known, fault="it is a tuning, whose rounds are chosen by their results.")
        known = replace(known, recipe=manifest.recipe, time=(time := _time(manifest.created)))
        results = read_results(run, summaries=True, metric=metric)
        if results.status.pending:
            bring_home(run)
            results = read_results(run, summaries=True, metric=metric)
        if manifest.imported_from:
            time = _measured_at(results) or time
        file = run.path / ACCEPTED_FILE
        accepted = read_record(file, frozenset[Key]) if file.exists() else frozenset()
    except (InputError, OSError) as error:
        return replace(known, fault=str(error))
    taken, status = snapshot(results, display_name(path), time, accepted), results.status
    # A run that stopped because nothing worked is the very thing to report.
    if status.pending and (taken.figures or not status.failed):
        left = f"{status.pending:,} of its {count(status.planned, 'launch')}"
        return replace(known, fault=f"it is unfinished: {left} have yet to run.")
    return replace(known, time=time, snapshot=taken)


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError as error:
        raise InputError(f"its date, {text!r}, cannot be read.") from error
    return time.replace(tzinfo=time.tzinfo or timezone.utc).astimezone(timezone.utc)


def _measured_at(results: Results) -> datetime | None:
    """Results may be imported long afterwards, and in any order."""
    first = min(
        filter(None, (each.notes.get("started") for each in results.measurements)), default=""
    )
    try:
        return _time(first)
    except InputError:
        return None
