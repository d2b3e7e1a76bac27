"""A run's rows as flat records, and as CSV."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import TextIO

from iorig.model.plan import point_label
from iorig.model.rows import Results
from iorig.results.formulas import as_text

Value = str | int | float | None

FIXED_COLUMNS = (
    *("recipe", "point", "arm", "round", "repetition", "access", "api", "nodes", "tasks"),
    *("transfer_bytes", "block_bytes", "segments", "bw_mib_s", "open_s", "xfer_s", "close_s"),
    *("total_s", "engine", "pdi_runtime", "filesystem", "flags"),
)

_MPI_IO_COLUMN = "mpi_io"


def columns(results: Results) -> list[str]:
    return [*FIXED_COLUMNS, *_own_columns(results), *[_MPI_IO_COLUMN] * _knows_mpi_io(results)]


def records(results: Results) -> Iterator[dict[str, Value]]:
    """By column. What is unknown is None."""
    fixed, own = attrgetter(*FIXED_COLUMNS), _own_columns(results)
    knows_mpi_io = _knows_mpi_io(results)
    for row in results.rows:
        record: dict[str, Value] = dict(zip(FIXED_COLUMNS, fixed(row), strict=True))
        for name in ("api", "engine", "pdi_runtime", "filesystem"):
            record[name] = record[name] or None
        record["point"] = point_label(row.point)
        record["flags"] = ";".join(row.flags)
        for name in own:
            record[name] = row.parameters.get(name) or None
        if knows_mpi_io:
            record[_MPI_IO_COLUMN] = row.mpi_io or None
        yield record


@dataclass
class _UnixLines:
    """The csv module quotes a carriage return only if its lines end in one, so that goes later."""

    file: TextIO

    def write(self, row: str) -> None:
        self.file.write(row.removesuffix("\r\n") + "\n")


def write_csv(results: Results, file: TextIO) -> None:
    writer = csv.writer(_UnixLines(file))
    writer.writerow(map(_as_text, columns(results)))
    writer.writerows(map(_as_text, record.values()) for record in records(results))


def _own_columns(results: Results) -> list[str]:
    """A parameter named as a fixed column is what was asked; the column is what was seen."""
    return [name for name in results.plan.columns if name not in (*FIXED_COLUMNS, _MPI_IO_COLUMN)]


def _knows_mpi_io(results: Results) -> bool:
    return any(row.mpi_io for row in results.rows)


def _as_text(value: Value) -> Value:
    return as_text(value) if isinstance(value, str) else value
