"""Delimited tables, with a row per phase (IOR's CSV and summary, our export) or per run (JUBE)."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace

from iorig.model.errors import InputError
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.csv_rows import pieces_moved
from iorig.programs.ior.parsing.prefixes import Line
from iorig.programs.ior.parsing.records import Output, Phase, Rounding, Run
from iorig.results.formulas import as_typed
from iorig.tools.importing.exports import export_columns, is_export
from iorig.tools.importing.locales import decimal_mark
from iorig.tools.importing.table_rows import Record, is_summary_setting, read_record
from iorig.tools.importing.titles import IGNORED, LABEL, UNSURE, Column, read_title

_HEADER_HINT = re.compile(r"bw|bandwidth|throughput|max|mean|avg|[kmgt]i?b|bytes")
_DELIMITERS = "|\t;,"
_RULE = " -|+=:"
_ACCESSES = ("write", "read")
_CSV_HEADER = re.compile(r'bw\(MiB/s\)"?[,;]')
_WIDEST = 1000
_TALLEST_ROW = 20
# Some builds of IOR print these in the titles alone, or in the rows alone.
_IORS_LAST = ("numTasks", "iter")
_MAY_BE_MISSING = ({"numtasks", "iter"}, {"iter"}, {"api", "refnum"})
_WHOLE_FIGURE = re.compile(r"\d+\.\d{4}")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*(?:[eE][-+]?\d+)?")


def parse_file(stdout: str, stderr: str = "") -> Output:
    """IOR's output, or any table of results as a spreadsheet may have saved it. Never raises."""
    return parse_output(stdout, stderr, _read_tables)


def _read_tables(lines: list[Line], output: Output) -> list[Run]:
    """Notes in `output` what it leaves out."""
    beside_text = any(run.has_results for run in output.runs)
    if beside_text and not any(_CSV_HEADER.search(line) for _, line in lines):
        return []
    tables: list[_Table] = []
    try:
        for number, line in _with_cells_whole(lines):
            if table := _table_under(line, output):
                tables.append(table)
            elif tables and line.strip(_RULE):
                tables[-1].add(number, line, is_last=number == len(lines))
        return [run for each in tables if each.per_phase or not beside_text for run in each.runs()]
    except InputError as error:
        output.fault = str(error)
        return []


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
        self.is_export = is_export(columns)
        if self.is_export:
            self.columns = export_columns(columns)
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
        if (access == "remove" and not self.is_export) or not (has_figures or access in _ACCESSES):
            return
        if not self._is_whole(cells, is_last=is_last):
            self.output.skipped.append(f"line {line}: the row is incomplete")
        elif self.per_phase and not self.is_export and access not in _ACCESSES:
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
                run.segments = pieces_moved(run, run.tasks * (run.block_bytes or 0))
            elif blocks := pieces_moved(run, run.block_bytes or 0):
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
        numeric = [place for place, column in enumerate(self.columns) if column.is_numeric]
        mark = decimal_mark(
            ((line, cells[place]) for line, cells in self.rows for place in numeric), self.delimiter
        )
        last, last_key = None, None
        repetitions: dict[str, float] = {}
        for line, cells in self.rows:
            record = read_record(line, self.columns, cells, mark)
            if self.is_export:
                record.labels = {title: as_typed(cell) for title, cell in record.labels.items()}
            for phase in self._phases(line, record):
                run, repetition = self._run(record, phase.access), record.get("iteration") or 0
                key = (repr(run), record.texts.get("round"), self.per_phase or line)
                # Within one run, repetitions count up, and each of IOR's writes before it reads.
                earlier = repetitions.get(phase.access, -1)
                if phase.access == "write" and not self.is_export:
                    earlier = max(earlier, repetitions.get("read", -1))
                if last is None or key != last_key or repetition <= earlier:
                    yield (last := run)
                    repetitions.clear()
                last.phases.append(phase)
                last_key, repetitions[phase.access] = key, repetition

    def _phases(self, line: int, record: Record) -> Iterator[Phase]:
        for access in [record.texts["access"].lower()] if self.per_phase else self.accesses:
            if phase := record.exported_phase() if self.is_export else record.phase(access):
                yield phase
            else:
                self.output.skipped.append(f"line {line}: the {access} has no bandwidth")

    def _run(self, record: Record, access: str) -> Run:
        run = record.run(access)
        run.engine = "ior" if self.is_from_ior or self.is_summary else ""
        run.rounding = Rounding.FOUR_DECIMALS if self.is_from_ior else Rounding.UNRELATED
        return run
