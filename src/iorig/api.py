"""The Python API. It imports what it needs when called, so that `import iorig` stays instant."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from iorig.model.measurement import Results

Directory = str | os.PathLike[str]
Record = dict[str, str | int | float | None]


def read_rows(
    directory: Directory | Iterable[Directory], *more: Directory, summaries: bool = False
) -> list[Record]:
    """The rows of `iorig export`, of one run or of several, ready for `pandas.DataFrame`.

    What is unknown is None. `summaries` adds the mean of each run that printed only a summary.
    Raises `iorig.InputError` if a directory is not a readable run directory.
    """
    from iorig.results.export import records

    runs = _read(directory, more, summaries=summaries, metric="")
    return _with_the_same_keys([row for results in runs for row in records(results)])


def read_verdicts(
    directory: Directory | Iterable[Directory],
    *more: Directory,
    margin: float | None = None,
    metric: str = "",
) -> list[dict[str, object]]:
    """The verdicts of `iorig report --json`, each with its run's `run_id`, `recipe` and `site`.

    `margin` (in per cent) and `metric` replace each run's own, as the options of `report` do.
    Raises `iorig.InputError` if a directory is not a readable run directory.
    """
    import json
    import math

    import msgspec

    from iorig.analysis.findings import analyse
    from iorig.model.errors import InputError
    from iorig.results.export import run_id

    if margin is not None and not (math.isfinite(margin) and margin >= 0):
        raise InputError(f"the margin is {margin}. Give a percentage of 0 or more, such as 5.")
    return [
        verdict | {"run_id": run_id(run), "recipe": run.recipe, "site": run.site.name}
        for results in _read(directory, more, summaries=True, metric=metric)
        for run in [results.manifest]
        for verdict in json.loads(msgspec.json.encode(analyse(results, margin).verdicts))
    ]


def _read(
    first: Directory | Iterable[Directory], more: Iterable[Directory], summaries: bool, metric: str
) -> "Iterator[Results]":
    from pathlib import Path

    from iorig.model.errors import InputError
    from iorig.model.rundir import RunDirectory
    from iorig.tools.runs import read_results

    for each in (*([first] if isinstance(first, str | os.PathLike) else first), *more):
        try:
            yield read_results(RunDirectory(Path(each)), summaries=summaries, metric=metric)
        except OSError as error:
            raise InputError(f"cannot read {error.filename or each}: {error.strerror}") from error


def _with_the_same_keys(rows: list[Record]) -> list[Record]:
    """Each recipe has columns of its own."""
    unknown: Record = dict.fromkeys(name for row in rows for name in row)
    return [row if len(row) == len(unknown) else unknown | row for row in rows]
