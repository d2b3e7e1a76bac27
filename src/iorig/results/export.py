"""A run's measurements as flat records, and as CSV."""

import csv
import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import TextIO

from iorig.model.manifest import Manifest
from iorig.model.measurement import Measurement, Results
from iorig.model.plan import point_label
from iorig.results.formulas import as_text

Value = str | int | float | None
Column = Callable[[Measurement], Value]

PREFIX = "iorig_"
"""Before the name of a later column, where one of the recipe's own has taken that name."""

_SHAPE = ("nodes", "tasks", "transfer_bytes", "block_bytes", "segments")
_FIGURES = ("bw_mib_s", "open_s", "xfer_s", "close_s", "total_s")
_OPERATION_RATES = ("ops_per_s", "iops")
# The columns of these names say what came of the parameters.
_OBSERVED = ("mpi_io", "metric", "better")


def columns(results: Results) -> dict[str, Column]:
    """Scripts count columns, so a release adds its own after all that came before."""
    found: dict[str, Column] = {
        "recipe": lambda _: results.manifest.recipe,
        "point": lambda each: point_label(each.point),
        **{name: attrgetter(name) for name in ("arm", "round", "repetition")},
        "access": attrgetter("operation"),
        "api": lambda each: each.api or None,
        **{name: attrgetter(name) for name in _SHAPE},
        **{name: _value(name) for name in _FIGURES},
        **{name: _fact(name) for name in ("engine", "pdi_runtime", "filesystem")},
        "flags": lambda each: ";".join(each.flags),
    }
    # A parameter named as a fixed column is what was asked; the column is what was seen.
    own = [name for name in results.plan.columns if name not in (*found, *_OBSERVED)]
    found |= {name: _parameter(name) for name in own}
    if any(each.facts.get("mpi_io") for each in results.measurements):
        found["mpi_io"] = _fact("mpi_io")
    for name, column in _later_columns(results):
        found[PREFIX + name if name in found else name] = column
    return found


def records(results: Results) -> Iterator[dict[str, Value]]:
    """By column. What is unknown is None."""
    by_name = columns(results)
    for each in results.measurements:
        yield {name: column(each) for name, column in by_name.items()}


def run_id(manifest: Manifest) -> str:
    identity = f"{manifest.created} {manifest.recipe} {manifest.settings.seed}"
    # The prefix keeps a spreadsheet from taking an identifier such as 123e45 for a number.
    return f"run-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:12]}"


def _later_columns(results: Results) -> Iterator[tuple[str, Column]]:
    manifest = results.manifest
    yield "run_id", _note("run_id", run_id(manifest))
    yield "site", _note("site", manifest.site.name)
    yield "started", _note("started", "")
    yield "ops_per_s", lambda each: each.values.get("ops_per_s", each.values.get("iops"))
    judged: dict[str, Column] = {
        "metric": lambda each: each.judged.name,
        "value": lambda each: each.values.get(each.judged.name),
        "unit": lambda each: each.judged.unit or None,
        "better": lambda each: each.judged.better,
    }
    for name in dict.fromkeys(name for each in results.measurements for name in each.values):
        # A metric named as one of the last columns shows there when it is judged.
        if name not in (*_FIGURES, *_OPERATION_RATES, *judged):
            yield name, _value(name)
    patterns = (pattern for each in results.plan.configurations() for pattern in each.patterns)
    for name in dict.fromkeys(each.name for each in patterns if each.type == "string"):
        yield name, _fact(name)
    yield from judged.items()


def _value(name: str) -> Column:
    return lambda each: each.values.get(name)


def _fact(name: str) -> Column:
    return lambda each: each.facts.get(name) or None


def _parameter(name: str) -> Column:
    return lambda each: each.parameters.get(name) or None


def _note(name: str, default: str) -> Column:
    """An export that was imported keeps what it said of its origin."""
    return lambda each: each.notes.get(name, default) or None


@dataclass
class _UnixLines:
    """The csv module quotes a carriage return only if its lines end in one, so that goes later."""

    file: TextIO

    def write(self, row: str) -> None:
        self.file.write(row.removesuffix("\r\n") + "\n")


def write_csv(results: Results, file: TextIO) -> None:
    write_rows(chain([columns(results)], (each.values() for each in records(results))), file)


def write_rows(rows: Iterable[Iterable[Value]], file: TextIO) -> None:
    """No spreadsheet takes a cell for a formula."""
    csv.writer(_UnixLines(file)).writerows(map(_as_text, row) for row in rows)


def _as_text(value: Value) -> Value:
    return as_text(value) if isinstance(value, str) else value
