"""What one row of a table says."""

import math
from dataclasses import dataclass, field

from msgspec.structs import asdict

from iorig.model.errors import InputError
from iorig.programs.ior.parsing.directives import directive, whole
from iorig.programs.ior.parsing.numbers import exact_size, shown_size
from iorig.programs.ior.parsing.options import SUMMARY_SETTINGS, USUAL_OPTIONS, read_options
from iorig.programs.ior.parsing.records import Phase, Run
from iorig.results.formulas import as_typed
from iorig.tools.importing.exports import ExportedPhase
from iorig.tools.importing.locales import read_number
from iorig.tools.importing.titles import FIGURE, LABEL, MEASURES, SIZES, Column, scale_of

_NO_VALUE = frozenset(("", "-", "na", "n/a", "#n/a", "none", "null"))
_FILE_LAYOUTS = {"file-per-process": "1", "single-shared-file": "0"}
_SUMMARY_TITLES = {title.lower(): title for title in SUMMARY_SETTINGS}


@dataclass
class Record:
    """One row's values by access and field. The access is empty for those of the whole row."""

    numbers: dict[tuple[str, str], float] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    summary: dict[str, str] = field(default_factory=dict)
    """The settings under the titles of IOR's summary."""

    def get(self, name: str, access: str = "") -> float | None:
        return self.numbers.get((access, name), self.numbers.get(("", name)))

    def count(self, name: str, access: str = "") -> int | None:
        return round(self.get(name, access) or 0) or None

    def size(self, name: str, access: str) -> int | None:
        # IOR's sizes are multiples of 8, which undoes most of its rounding to KiB.
        return round((self.get(name, access) or 0) / 8) * 8 or None

    def phase(self, access: str) -> Phase | None:
        return None if self.get("bw_mib_s", access) is None else self._phase(access)

    def exported_phase(self) -> ExportedPhase | None:
        texts = {name: as_typed(cell) for name, cell in self.texts.items()}
        access = texts["access"]
        is_iors = self.get("bw_mib_s") is not None and access.lower() in ("write", "read")
        if not is_iors and not (access and texts.get("metric")):
            return None
        figures = {
            name.removeprefix(FIGURE): value
            for (_, name), value in self.numbers.items()
            if name.startswith(FIGURE) and math.isfinite(value)
        }
        phase = self._phase(access.lower() if is_iors else access)
        return ExportedPhase(**asdict(phase), figures=figures, texts=texts)

    def _phase(self, access: str) -> Phase:
        bandwidth = self.get("bw_mib_s", access)
        return Phase(
            access=access,
            bw_mib_s=math.nan if bandwidth is None else bandwidth,
            iops=self.get("iops", access),
            open_s=self.get("open_s", access),
            xfer_s=self.get("xfer_s", access),
            close_s=self.get("close_s", access),
            total_s=self.get("total_s", access),
            is_mean=(self.count("repetitions") or 1) > 1,
        )

    def run(self, access: str) -> Run:
        nodes, tasks, per_node = map(self.count, ("nodes", "tasks", "taskspernode"))
        if per_node:
            tasks = tasks or (nodes and nodes * per_node)
            nodes = nodes or (tasks and -(-tasks // per_node))
        named = filter(None, (directive(title, cell) for title, cell in self.labels.items()))
        options = read_options(None, {}, self.summary) | {
            name: cell for name, cell in named if name in USUAL_OPTIONS and cell.isdecimal()
        }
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


def is_summary_setting(column: Column) -> bool:
    return column.key in _SUMMARY_TITLES


def read_record(line: int, columns: list[Column], cells: list[str], mark: str) -> Record:
    """`mark` is the table's decimal mark."""
    record = Record()
    ranks: dict[tuple[str, str], int] = {}
    for column, cell in zip(columns, cells, strict=False):
        key = (column.access, column.field)
        if is_summary_setting(column):
            record.summary[_SUMMARY_TITLES[column.key]] = whole(cell).replace(mark, ".")
        elif column.field == LABEL:
            record.labels[column.title] = cell
        elif not column.is_numeric:
            record.texts.setdefault(column.field, cell)
        elif cell.lower() not in _NO_VALUE and column.rank < ranks.get(key, 9):
            ranks[key] = column.rank
            record.numbers[key] = _value(line, column, cell, mark)
    return record


def _value(line: int, column: Column, cell: str, mark: str) -> float:
    # A cell may repeat its column's unit.
    figure, _, unit = cell.rpartition(" ")
    is_repeated = column.field in MEASURES and scale_of(column.field, unit) == column.scale
    number = read_number(figure if is_repeated and unit[:1].isalpha() else cell, mark)
    if number is not None:
        number *= column.scale
    elif column.field in SIZES:
        shown = shown_size(cell)
        number = shown[0] if shown else exact_size(cell.replace(" ", ""))
    if number is None or (not column.is_measure and not 0 <= number < 2**63):
        raise InputError(
            f"line {line}: {cell[:40]!r} under {column.title!r} is not a usable number. "
            "Correct it, or remove the row."
        )
    return number
