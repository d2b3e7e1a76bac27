"""Delimited tables, with a row per phase (IOR's CSV and summary, our export) or per run (JUBE)."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace

from iorig.model.errors import InputError
from iorig.programs.ior.parsing.numbers import decimal_mark
from iorig.programs.ior.parsing.prefixes import Line
from iorig.programs.ior.parsing.records import Output, Phase, Rounding, Run
from iorig.programs.ior.parsing.table_rows import NUMERIC, Record, is_summary_setting, read_record
from iorig.programs.ior.parsing.titles import IGNORED, LABEL, UNSURE, Column, read_title
from iorig.system.units import MIB

_HEADER_HINT = re.compile(r"bw|bandwidth|throughput|max|mean|avg|[kmgt]i?b|bytes")
_DELIMITERS = "|\t;,"
_RULE = " -|+=:"
_ACCESSES = ("write", "read")
_EXPORT_TITLES = frozenset(("arm", "access", "bw_mib_s", "flags"))
_EXPORT_LABELS = frozenset(
    ["recipe", "point", "arm", "engine", "pdi_runtime", "filesystem", "flags", "source", "mpi_io"]
)
_EXPORT_FIGURES = frozenset(
    """round repetition access api nodes tasks transfer_bytes block_bytes segments bw_mib_s open_s
    xfer_s close_s total_s""".split()  # noqa: SIM905
)
_WIDEST = 1000
_TALLEST_ROW = 20
# Some builds of IOR print these in the titles alone, or in the rows alone.
_IORS_LAST = ("numTasks", "iter")
_MAY_BE_MISSING = ({"numtasks", "iter"}, {"iter"}, {"api", "refnum"})
_WHOLE_FIGURE = re.compile(r"\d+\.\d{4}")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*(?:[eE][-+]?\d+)?")


def read_tables(lines: list[Line], output: Output, *, jube: bool) -> list[Run]:
    """Notes in `output` what it leaves out."""
    tables: list[_Table] = []
    for number, line in _with_cells_whole(lines):
        if table := _table_under(line, output):
            tables.append(table)
        elif tables and line.strip(_RULE):
            tables[-1].add(number, line, is_last=number == len(lines))
    return [run for table in tables if jube or table.per_phase for run in table.runs()]


def _with_cells_whole(lines: list[Line]) -> Iterator[Line]:
    """A quoted cell may hold line breaks."""
    resume = 0
    for place, (number, line) in enumerate(lines):
        if place < resume:
            continue
        parts = [line]
        if line.count('"') % 2 and re.search(r'(?:^|[,;\t])"[^"]*$', line):
            following = [each for _, each in lines[place + 1 : place + _TALLEST_ROW]]
            ends = (end for end, each in enumerate(following, start=1) if each.count('"') % 2)
            parts += following[: next(ends, 0)]
        resume = place + len(parts)
        yield number, " ".join(parts)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _table_under(line: str, output: Output) -> "_Table | None":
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
                return _Table(columns, delimiter, output, per_phase=False)
            if rates and any(column.field == "access" for column in columns):
                return _Table(columns, delimiter, output, per_phase=True)
    return None


class _Table:
    def __init__(
        self, columns: list[Column], delimiter: str, output: Output, *, per_phase: bool
    ) -> None:
        self.columns = columns
        self.delimiter = delimiter
        self.output = output
        self.per_phase = per_phase
        self.rows: list[tuple[int, list[str]]] = []
        titles = [column.key for column in columns]
        self.is_from_ior = per_phase and "wr/rd(s)" in titles
        self.is_summary = per_phase and "mean(mib)" in titles and "blksiz" in titles
        self.is_export = _EXPORT_TITLES.issubset(titles)
        for place, column in enumerate(columns if self.is_export else ()):
            if column.title and column.key not in _EXPORT_FIGURES:
                title = column.key if column.key in _EXPORT_LABELS else column.title
                columns[place] = Column(title, LABEL)
        if self.is_from_ior and titles[-1] == "total(s)":
            self.columns += map(read_title, _IORS_LAST)
        rates = {column.access for column in columns if column.field == "bw_mib_s"}
        self.accesses = [access for access in _ACCESSES if access in rates]
        self.access_place = next(
            (place for place, column in enumerate(columns) if column.field == "access"), 0
        )

    def add(self, line: int, text: str, *, is_last: bool) -> None:
        cells = _split(text, self.delimiter)
        access = "".join(cells[self.access_place :][:1]).lower() if self.per_phase else ""
        has_figures = sum(map(bool, cells)) > 1 and any(cell[:1].isdigit() for cell in cells)
        if access == "remove" or not (has_figures or access in _ACCESSES):
            return
        if not self._is_whole(cells, is_last=is_last):
            self.output.skipped.append(f"line {line}: the row is incomplete")
        elif self.per_phase and access not in _ACCESSES:
            self.output.skipped.append(f"line {line}: the row is neither a write nor a read")
        elif any(cells[len(self.columns) :]):
            raise InputError(
                f"line {line} has {len(cells)} cells under {len(self.columns)} titles. "
                f"Put quotes around any value that holds {self.delimiter!r}."
            )
        else:
            self.rows.append((line, cells + [""] * (len(self.columns) - len(cells))))

    def _is_whole(self, cells: list[str], *, is_last: bool) -> bool:
        missing = {column.key for column in self.columns[len(cells) :]}
        if not missing:
            return True
        if not (self.is_from_ior or self.is_summary) or missing not in _MAY_BE_MISSING:
            return False
        # Without a line end, the file may have been cut within its last figure.
        return not is_last or self.is_summary or bool(_WHOLE_FIGURE.fullmatch(cells[-1]))

    def runs(self) -> list[Run]:
        if not self.rows:
            self.output.skipped.append("a table has titles but no rows")
            return []
        self._settle_columns()
        runs = list(self._runs())
        for run in runs if self.is_from_ior else ():
            # Without its number of tasks, only the volume tells a run from a larger one.
            if run.tasks:
                run.segments = _pieces_moved(run, run.tasks * (run.block_bytes or 0))
            elif blocks := _pieces_moved(run, run.block_bytes or 0):
                run.labels["blocks"] = str(blocks)
        return runs

    def _settle_columns(self) -> None:
        if self.per_phase and any(column.key == "rank" for column in self.columns):
            raise InputError("the table has a row per rank. Import the output of the whole run.")
        for place, column in enumerate(self.columns):
            column.check()
            if column.field == UNSURE:
                # What is set is a whole number or a word, and what is measured has decimals.
                measured = any(_FRACTION.fullmatch(cells[place]) for _, cells in self.rows)
                self.columns[place] = replace(column, field=IGNORED if measured else LABEL)
            if column.lacks_unit:
                self.output.doubt = (
                    f"the column {column.title!r} has no unit. "
                    f"Add it to the title, as in '{column.title} [MiB/s]'."
                )
        self.output.unused_columns += self._unused()

    def _unused(self) -> Iterator[str]:
        chosen: dict[tuple[str, str], Column] = {}
        for column in sorted(self.columns, key=lambda column: column.rank):
            chosen.setdefault((column.access, column.field), column)
        for column in self.columns:
            is_used = column.field == LABEL or is_summary_setting(column)
            is_second = column.field == IGNORED or chosen[column.access, column.field] is not column
            is_expected = self.is_from_ior and column.key.startswith("latency")
            if column.title and is_second and not (is_used or is_expected):
                yield column.title

    def _runs(self) -> Iterator[Run]:
        numeric = [place for place, column in enumerate(self.columns) if column.field in NUMERIC]
        mark = decimal_mark(
            ((line, cells[place]) for line, cells in self.rows for place in numeric), self.delimiter
        )
        last, last_key, last_place = None, None, (0.0, "")
        for line, cells in self.rows:
            record = read_record(line, self.columns, cells, mark)
            flags = record.take_flags() if self.is_export else None
            for phase in self._phases(line, record):
                phase.flags = flags
                run = self._run(record, phase.access)
                key = (repr(run), record.texts.get("round"), self.per_phase or line)
                # Within one run, repetitions count up, and each one writes before it reads.
                place = (record.get("iteration") or 0, "a" if phase.access == "write" else "b")
                if last is None or key != last_key or place <= last_place:
                    yield (last := run)
                last.phases.append(phase)
                last_key, last_place = key, place

    def _phases(self, line: int, record: Record) -> Iterator[Phase]:
        for access in [record.texts["access"].lower()] if self.per_phase else self.accesses:
            if phase := record.phase(access):
                yield phase
            else:
                self.output.skipped.append(f"line {line}: the {access} has no bandwidth")

    def _run(self, record: Record, access: str) -> Run:
        run = record.run(access)
        run.engine = "ior" if self.is_from_ior or self.is_summary else ""
        run.rounding = Rounding.FOUR_DECIMALS if self.is_from_ior else Rounding.UNRELATED
        return run


def _pieces_moved(run: Run, piece_bytes: int) -> int | None:
    """None unless every phase moved the same whole number, which a time limit prevents."""
    counts: set[int | None] = set()
    for phase in run.phases:
        total = phase.total_s or 0
        count = phase.bw_mib_s * total * MIB / piece_bytes if piece_bytes else 0
        if not 0.5 < count < 2**63 or total <= 0:
            return None
        error = count * run.rounding.error(0) * (1 / phase.bw_mib_s + 1 / total) * 2
        counts.add(round(count) if abs(count - round(count)) <= error < 0.5 else None)
    return counts.pop() if len(counts) == 1 else None
