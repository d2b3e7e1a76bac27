"""Delimited tables: IOR's CSV, with a row per phase, and JUBE's results, with a row per run."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from iorig.errors import InputError
from iorig.results.parsing.numbers import decimal_mark, exact_size, read_number, shown_size
from iorig.results.parsing.records import Phase, Rounding, Run
from iorig.results.parsing.titles import COUNTS, LABEL, MEASURES, SIZES, Column, read_title

_HEADER_HINT = re.compile(r"bw|bandwidth|throughput|max|mean|avg|[kmg]i?b")
_DELIMITERS = "|\t;,"
_RULE = " -|+=:"
_ACCESSES = ("write", "read")
_NO_VALUE = frozenset(("", "-", "na", "n/a", "#n/a", "none", "null"))
_NUMERIC = frozenset(MEASURES + SIZES + COUNTS)
_SWITCHES = {"fileperproc": "filePerProc", "fsync": "fsync", "directio": "directIO"}
_FILE_LAYOUTS = {"file-per-process": "1", "single-shared-file": "0"}
_WIDEST = 1000


def read_tables(text: str, skipped: list[str], *, jube: bool) -> list[Run]:
    tables: list[_Table] = []
    for number, line in enumerate(text.splitlines(), start=1):
        if table := _table_under(line, skipped):
            tables.append(table)
        elif tables and line.strip(_RULE):
            tables[-1].add(number, line)
    return [run for table in tables if jube or table.per_phase for run in table.runs()]


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _table_under(line: str, skipped: list[str]) -> "_Table | None":
    if not _HEADER_HINT.search(line.lower()):
        return None
    for delimiter in _DELIMITERS:
        titles = _split(line, delimiter)
        while titles and not titles[-1]:
            titles.pop()
        if 1 < len(titles) <= _WIDEST:
            columns = [read_title(title) for title in titles]
            rates = [column for column in columns if column.field == "bw_mib_s"]
            if any(column.access for column in rates):
                return _Table(columns, delimiter, skipped, per_phase=False)
            if rates and any(column.field == "access" for column in columns):
                return _Table(columns, delimiter, skipped, per_phase=True)
    return None


@dataclass
class _Record:
    """One row's values by access and field. The access is empty for those of the whole row."""

    numbers: dict[tuple[str, str], float] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    def get(self, name: str, access: str = "") -> float | None:
        return self.numbers.get((access, name), self.numbers.get(("", name)))

    def count(self, name: str, access: str = "") -> int | None:
        return round(self.get(name, access) or 0) or None

    def size(self, name: str, access: str) -> int | None:
        # IOR's sizes are multiples of 8, which undoes most of its rounding to KiB.
        return round((self.get(name, access) or 0) / 8) * 8 or None

    def phase(self, access: str) -> Phase | None:
        bandwidth = self.get("bw_mib_s", access)
        if bandwidth is None:
            return None
        return Phase(
            access=access,
            bw_mib_s=bandwidth,
            iops=self.get("iops", access),
            open_s=self.get("open_s", access),
            xfer_s=self.get("xfer_s", access),
            close_s=self.get("close_s", access),
            total_s=self.get("total_s", access),
        )

    def run(self, access: str) -> Run:
        nodes, tasks, per_node = map(self.count, ("nodes", "tasks", "taskspernode"))
        if per_node:
            tasks = tasks or (nodes and nodes * per_node)
            nodes = nodes or (tasks and -(-tasks // per_node))
        switches = ((_SWITCHES.get(title.lower()), cell) for title, cell in self.labels.items())
        options = {name: cell for name, cell in switches if name and cell in ("0", "1")}
        if layout := _FILE_LAYOUTS.get(self.texts.get("access", "").lower()):
            options["filePerProc"] = layout
        return Run(
            api=self.texts.get("api", ""),
            nodes=nodes,
            tasks=tasks,
            transfer_bytes=self.size("transfer_bytes", access),
            block_bytes=self.size("block_bytes", access),
            segments=self.count("segments", access),
            options=options,
            reads_elsewhere=False if nodes == 1 else None,
            labels=self.labels,
        )


class _Table:
    def __init__(
        self, columns: list[Column], delimiter: str, skipped: list[str], *, per_phase: bool
    ) -> None:
        self.columns = columns
        self.delimiter = delimiter
        self.skipped = skipped
        self.per_phase = per_phase
        self.rows: list[tuple[int, list[str]]] = []
        self.is_from_ior = per_phase and any("wr/rd" in each.title.lower() for each in columns)
        rates = {column.access for column in columns if column.field == "bw_mib_s"}
        self.accesses = [access for access in _ACCESSES if access in rates]
        self.access_place = next(
            (place for place, column in enumerate(columns) if column.field == "access"), 0
        )

    def add(self, line: int, text: str) -> None:
        cells = _split(text, self.delimiter)
        access = "".join(cells[self.access_place :][:1]).lower() if self.per_phase else ""
        has_figures = sum(map(bool, cells)) > 1 and any(cell[:1].isdigit() for cell in cells)
        if access == "remove" or not (has_figures or access in _ACCESSES):
            return
        if len(cells) < len(self.columns):
            self.skipped.append(f"line {line}: the row is incomplete")
        elif self.per_phase and access not in _ACCESSES:
            self.skipped.append(f"line {line}: the row is neither a write nor a read")
        elif any(cells[len(self.columns) :]):
            raise InputError(
                f"line {line} has {len(cells)} cells under {len(self.columns)} titles. "
                f"Put quotes around any value that holds {self.delimiter!r}."
            )
        else:
            self.rows.append((line, cells))

    def runs(self) -> Iterator[Run]:
        if not self.rows:
            self.skipped.append("a table has titles but no rows")
            return
        for column in self.columns:
            column.check()
        numeric = [place for place, column in enumerate(self.columns) if column.field in _NUMERIC]
        mark = decimal_mark(
            ((line, cells[place]) for line, cells in self.rows for place in numeric), self.delimiter
        )
        last, last_key, last_place = None, None, (0.0, "")
        for line, cells in self.rows:
            record = self._record(line, cells, mark)
            for phase in self._phases(line, record):
                run = self._run(record, phase.access)
                key = (repr(run), self.per_phase or line)
                # Within one run, repetitions count up, and each one writes before it reads.
                place = (record.get("iteration") or 0, "a" if phase.access == "write" else "b")
                if last is None or key != last_key or place <= last_place:
                    yield (last := run)
                last.phases.append(phase)
                last_key, last_place = key, place

    def _phases(self, line: int, record: _Record) -> Iterator[Phase]:
        for access in [record.texts["access"].lower()] if self.per_phase else self.accesses:
            if phase := record.phase(access):
                yield phase
            else:
                self.skipped.append(f"line {line}: the {access} has no bandwidth")

    def _run(self, record: _Record, access: str) -> Run:
        run = record.run(access)
        run.engine = "ior" if self.is_from_ior else ""
        run.rounding = Rounding.FOUR_DECIMALS if self.is_from_ior else Rounding.UNRELATED
        return run

    def _record(self, line: int, cells: list[str], mark: str) -> _Record:
        record = _Record()
        ranks: dict[tuple[str, str], int] = {}
        for column, cell in zip(self.columns, cells, strict=False):
            key = (column.access, column.field)
            if column.field == LABEL:
                record.labels[column.title] = cell
            elif column.field not in _NUMERIC:
                record.texts.setdefault(column.field, cell)
            elif cell.lower() not in _NO_VALUE and column.rank < ranks.get(key, 9):
                ranks[key] = column.rank
                record.numbers[key] = _value(line, column, cell, mark)
        return record


def _value(line: int, column: Column, cell: str, mark: str) -> float:
    number = read_number(cell, mark)
    if number is not None:
        number *= column.scale
    elif column.field in SIZES:
        shown = shown_size(cell)
        number = shown[0] if shown else exact_size(cell.replace(" ", ""))
    if number is None or (column.field not in MEASURES and not 0 <= number < 2**63):
        raise InputError(
            f"line {line}: {cell[:40]!r} under {column.title!r} is not a usable number. "
            "Correct it, or remove the row."
        )
    return number
